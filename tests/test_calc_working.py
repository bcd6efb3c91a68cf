"""The integrals, antiderivatives and terms that calc shows are themselves right, by mpmath."""

import itertools
import math
import random

import mpmath
import pytest
from support import close, output

import probcli
from probcli.core.formula.expr import Num, Sym
from probcli.core.numeric.numbers import to_float
from probcli.core.solution.blocks import Step, Table

FUNCTIONS = {"+": lambda *terms: sum(terms), "pieces": lambda *terms: sum(terms), "*": lambda *f: math.prod(f)}
FUNCTIONS |= {"-": lambda a, b: a - b, "neg": lambda a: -a, "^": pow, "exp": mpmath.exp}
FAR = mpmath.mpf(10) ** 9


def value_of(tree, point, variable):
    if isinstance(tree, Num):
        return mpmath.mpf(to_float(tree.number))
    if isinstance(tree, Sym):
        return point[tree.name]
    if tree.name not in ("∫", "between"):
        return FUNCTIONS[tree.name](*(value_of(arg, point, variable) for arg in tree.args))
    low, high = (value_of(end, point, variable) for end in tree.args[-2:])

    def at(x):
        return value_of(tree.args[0], point | {variable: min(max(x, -FAR), FAR)}, variable)

    return mpmath.quad(at, [low, high]) if tree.name == "∫" else at(high) - at(low)


def blocks(problem, kind):
    return [block for block in probcli.calc(*problem.split(";")).solution.blocks() if isinstance(block, kind)]


@pytest.mark.parametrize(
    ("problem", "count"),
    [
        ("X ~ exponential(2); Y ~ exponential(3); P(X < 2Y)", 2),
        ("X, Y ~ uniform(0, 1); P(|X - Y| < 1/4)", 5),
        ("X, Y, Z ~ uniform(0, 1); E[X*I(X + Y + Z < 1)]", 3),
        ("X, Y ~ pdf(x*y, 0 < x < y < 1); P(X + Y < 1)", 4),
        ("X ~ pdf(x*exp(-2x), 0, inf); P(X > 1)", 2),
    ],
)
def test_each_integral_equals_its_antiderivative_and_its_result(problem, count):

    steps = [step for step in blocks(problem, Step) if step.title.startswith("Integrate")]
    assert len(steps) == count
    for step in steps:
        variable = step.title[-1] if "over" in step.title else "x"
        links = step.formula if step.value is None else [*step.formula[1:], Num(step.value)]
        assert len(links) >= 3
        for first, second in itertools.pairwise(value_of(link, {"x": 0.2, "y": 0.3}, variable) for link in links):
            assert close(first, second, 1e-10)


def test_the_limits_of_the_region_are_shown():
    text = " ".join(output(["calc", "X, Y ~ pdf(8x*y, 0 < x < y < 1)", "P(X + Y < 1)"]).split())
    assert "∫ 8x·y dy dx over" in text
    assert "∫ 8x·y dy from x to 1 − x = [4x·y²] from x to 1 − x = 4x − 8x² For 0 < x < 0.5." in text


def test_a_series_states_its_pmf():
    assert "P(N = n) = 2.5ⁿ·exp(−2.5) / n!".replace(" ", "") in "".join(
        output(["calc", "N ~ poisson(2.5)", "E[1/(N + 2)]"]).split()
    )


def test_a_series_shows_its_first_terms_and_what_the_others_add():
    (terms,) = blocks("X ~ geometric(1/2); E[1/X]", Table)
    *first, others = terms.rows
    assert [(row[0], to_float(row[-1])) for row in first] == [(k, 1 / (k * 2**k)) for k in range(1, 9)]
    assert close(to_float(others[-1]), math.log(2) - sum(1 / (k * 2**k) for k in range(1, 9)), 1e-11)


DENSITIES = {
    "normal(1, sd=2)": lambda x: mpmath.npdf(x, 1, 2),
    "gamma(2.5, rate=2)": lambda x: 2**2.5 * x**1.5 * mpmath.exp(-2 * x) / mpmath.gamma(2.5),
    "lognormal(0, 1)": lambda x: mpmath.npdf(mpmath.log(x)) / x,
    "chi2(3)": lambda x: mpmath.sqrt(x / (2 * mpmath.pi)) * mpmath.exp(-x / 2),
    "beta(2.5, 2)": lambda x: x**1.5 * (1 - x) / mpmath.beta(2.5, 2),
}
PMFS = {
    "poisson(3)": lambda k: math.exp(-3) * 3**k / math.factorial(k),
    "binomial(300, 0.01)": lambda k: math.comb(300, k) * 0.01**k * 0.99 ** (300 - k),
}


@pytest.mark.parametrize("family", [*DENSITIES, *PMFS])
def test_moments_over_a_range(family):
    rng = random.Random(family)
    for degree in (1, 2, 4, 9):
        low, high = sorted(rng.sample(range(1, 10), 2))
        if family in DENSITIES:
            low, high = low / 10, high / 10
            want = mpmath.quad(lambda x, k=degree: (x + 2) ** k * DENSITIES[family](x), [low, high])
        else:
            want = sum((k + 2) ** degree * PMFS[family](k) for k in range(low, high + 1))
        found = probcli.calc(f"X ~ {family}", f"E[(X + 2)^{degree} * I({low} <= X <= {high})]")
        assert close(found.answers["value"], want, 1e-12)
