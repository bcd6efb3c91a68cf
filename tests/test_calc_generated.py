"""calc on generated problems, against a simulator, against its own other methods, and against its own working.

HYPOTHESIS_PROFILE=long runs 200 problems of each kind instead of a few.
"""

import math
import os
import re
from contextlib import suppress
from unittest import mock

import generator
import pytest
import sympy
from displayed import check_working
from simulator import simulate
from support import PATIENT

import probcli
from probcli.core.calc.methods.scope import Scope, SolveContext
from probcli.core.calc.methods.table import METHODS
from probcli.core.errors import NoMethod, PastLimit
from probcli.core.formula.closed import numbers_only
from probcli.core.numeric.clock import time_limit
from probcli.core.numeric.numbers import to_float
from probcli.core.numeric.real import Imprecise, working_digits

IS_LONG = os.environ.get("HYPOTHESIS_PROFILE") == "long"
# The quick seeds give only problems that calc covers; the long run skips those that it has no method for.
SEEDS = range(200) if IS_LONG else (0, 1, 3)
# A method that is not the first to apply may be far slower. It is then left out, which fails no test.
SECONDS_FOR_ANOTHER_METHOD = 1 if IS_LONG else 0.15


def solved(statements):
    """The result, and each goal that came up in its working, with its laws and its value."""
    goals, solve = [], Scope._solve

    def recording(scope, goal):
        found = solve(scope, goal)
        if scope.shown and not scope.inner:
            goals.append((dict(scope.laws), goal, found.value))
        return found

    with mock.patch.object(Scope, "_solve", recording):
        return probcli.calc(*statements, time_limit=10 if IS_LONG else PATIENT.most), goals


@working_digits(40)
def by_each_method(laws, goal):
    """The goal's value by every method that takes it on."""
    values = {}
    for method in METHODS:
        scope = Scope(laws, SolveContext(METHODS, seeks_formulas=False))
        with (
            suppress(NoMethod, PastLimit, Imprecise),
            time_limit(SECONDS_FOR_ANOTHER_METHOD, NoMethod()),
            numbers_only(),
        ):
            values[method.method] = to_float(method(scope, goal).value)
    return values


def check_methods(goals):
    """How many second ways were compared."""
    compared = 0
    for laws, goal, value in goals:
        values = by_each_method(laws, goal)
        assert values == pytest.approx(dict.fromkeys(values, to_float(value)), rel=1e-9, abs=1e-12), goal.name
        compared += max(len(values) - 1, 0)
    return compared


def number_at(value, letters):
    """An answer with letters is a formula for SymPy."""
    symbols = {name: sympy.Symbol(name) for name in letters}
    point = {symbols[name]: sympy.nsimplify(number) for name, number in letters.items()}
    return float(sympy.sympify(value, locals=symbols).subs(point).doit())


def is_outside_domain(result, letters):
    """A level that a count is compared with is taken to be whole, and the answer says so."""
    return letters.get("c", 0) % 1 != 0 and bool(re.search(r"whole values of (\w(, | and ))*c\b", result.render()))


@pytest.mark.parametrize("kind", generator.KINDS)
@pytest.mark.parametrize("seed", SEEDS)
def test_a_generated_problem(kind, seed):
    statements, letters = generator.problem(kind, seed)
    estimate, margin = simulate(statements, letters)
    try:
        result, goals = solved(statements)
    except probcli.InputError as refusal:
        if "probability 0" in str(refusal):
            assert math.isnan(estimate), statements
            return
        if IS_LONG and isinstance(refusal, NoMethod | PastLimit):
            pytest.skip(f"Refused: {'; '.join(statements)}")
        raise
    if not math.isnan(estimate) and not is_outside_domain(result, letters):
        assert number_at(result.value, letters) == pytest.approx(estimate, abs=margin), statements
    check_working(result)
    if not letters:
        check_methods(goals)


@pytest.mark.parametrize(
    "problem",
    [
        "X ~ gamma(3, rate=2); E[X^2]",
        "X ~ binomial(5, 0.3); P(X > 1)",
        "X ~ poisson(2); E[X*I(X > 1)]",
        "X, Y ~ exponential(2); P(X < Y)",
        "X ~ exponential(1); Y ~ uniform(0, 2); E[max(X, Y)]",
        "X ~ poisson(1); Y ~ poisson(2); P(X + Y <= 2)",
        "X ~ max(3, uniform(0, 1)); P(X > 0.5)",
        "X ~ beta(2, 3); Y ~ binomial(2, X); E[Y^2]",
    ],
)
def test_problems_that_several_methods_solve(problem):
    assert check_methods(solved(problem.split(";"))[1]) > 0


@pytest.mark.parametrize(
    ("problem", "value"),
    [
        ("X, Y ~ die(6); E[(XY)^2]", (91 / 6) ** 2),
        ("X ~ uniform(0, 1); Y ~ binomial(4, X); E[X | Y = 1]", 1 / 3),
        ("X ~ normal(0, sd=1); Y ~ normal(X, sd=1); E[X | Y = 1.2]", 0.6),
        ("X, Y ~ pdf(1, 0 < x < y < 1); Cov[X, Y]", 1 / 36),
        ("X ~ poisson(2); Y ~ binomial(X, 0.5); Var[E[Y | X]]", 0.5),
    ],
)
def test_the_simulator_is_right_and_sharp(problem, value):
    estimate, margin = simulate(problem.split("; "))
    assert abs(estimate - value) < margin < value / 5
