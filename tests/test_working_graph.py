"""The rule for what a solution computes and shows."""

from fractions import Fraction

import pytest
import sympy

from probcli.core.formula.expr import Sym
from probcli.core.formula.operators import one_minus_exp, sqrt
from probcli.core.formula.parser import parse
from probcli.core.formula.sympy_text import sympy_text
from probcli.core.solution.blocks import Remark, Step
from probcli.core.solution.precision import solve
from probcli.core.solution.request import requesting


def coin(work):
    work.main = "estimate"
    heads, tosses = work.given("k", "k", 70), work.given("n", "n", 100)
    estimate = work.let("p̂", heads / tosses, "Estimate", "estimate")
    tails = work.let("q̂", 1 - estimate, "Tails")
    work.let("odds", estimate / tails, "Odds", "odds")

    def standard_error():
        work.explain("By the information.")
        return work.let("SE", sqrt(estimate * tails / tosses), "Standard error", "se")

    error = work.part(["se"], standard_error)
    work.part(["low"], lambda: work.let("L", estimate - 2 * error(), "Lower end", "low"))


def grouped(work):
    for label in "ab":
        page = work.page("groups", label)
        coin(page)
        work.answer(("groups", label), page.answers)
        work.include(page)
    work.main, work.repeated = "estimate", "groups"


def shown(solution, *explained):
    blocks = solution.working(explained).blocks
    return [block.title if isinstance(block, Step) else "remark" for block in blocks if type(block) in (Step, Remark)]


def test_the_working_is_what_the_asked_answers_rest_on():
    solution = solve("coin", coin, 6)
    assert shown(solution) == ["Estimate"]
    assert shown(solution, "odds") == ["Estimate", "Tails", "Odds"]
    assert shown(solution, "low") == ["Estimate", "Tails", "remark", "Standard error", "Lower end"]
    assert len(solution.blocks()) == 6


@pytest.mark.parametrize(
    ("names", "computed"),
    [([], []), (["se"], ["se"]), (["low"], ["se", "low"]), (["mistyped"], ["se", "low"])],
)
def test_a_part_is_computed_only_when_wanted(names, computed):
    with requesting(names):
        assert list(solve("coin", coin, 6).values) == ["estimate", "odds", *computed]


def test_a_group_is_asked_under_either_name():
    with requesting(["groups.b.se"]):
        groups = solve("coin", grouped, 6).values["groups"]
    assert ("se" in groups["a"], "se" in groups["b"]) == (False, True)
    solution = solve("coin", grouped, 6)
    assert shown(solution, "odds").count("Odds") == 2
    assert shown(solution, "groups.a.odds").count("Odds") == 1


@pytest.mark.parametrize(
    "typed", ["a/(b*c)", "a - (b - c)", "(-a)^2", "-a^2", "a^(b^c)", "(a^b)^c", "a*(-b)/c", "a^-b"]
)
def test_sympy_reads_the_text_as_it_was_meant(typed):
    assert sympy.sympify(sympy_text(parse(typed))) == sympy.sympify(typed.replace("^", "**"))


def test_a_template_keeps_its_brackets():
    assert sympy_text(Fraction(1, 2) * one_minus_exp(Sym("a") + 1)) == "1/2*(1 - exp(a + 1))"
