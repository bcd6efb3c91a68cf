from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from probcli.core.errors import InputError
from probcli.core.formula.expr import Num, Sym, evaluate
from probcli.core.formula.notation import Writer, text_of
from probcli.core.formula.parser import parse
from probcli.inputs.options.values import number
from probcli.render.tex import TexWriter

PIECES = [*"0123456789.e%!+-*/^()[]{},|<>=~ XYP\"'²−∪é\x1b", "sqrt", "ln", "exp", "choose", " and ", "not ", " in "]


@pytest.mark.parametrize(
    ("source", "reading"),
    [
        ("P(X>7 | Y>2)", "P(X > 7 | Y > 2)"),
        ("2 < X <= 5", "2 < X and X ≤ 5"),
        ("Var[2X - 3Y + 1]", "Var(2X − 3Y + 1)"),
        ("not A ∩ B ∪ C", "not A and B or C"),
        ("A and (B or C)", "A and (B or C)"),
        ("X in {2,4}", "X ∈ {2, 4}"),
        ("P(H | E, F)", "P(H | E, F)"),
        ("a-(b-c)", "a − (b − c)"),
        ("X²", "X²"),
        ("P(|X - 1| >= 2 | |Y| < 1)", "P(|X − 1| ≥ 2 | |Y| < 1)"),
        ("E[||X| - 1|^2 + 2*|Y|]", "E(||X| − 1|² + 2·|Y|)"),
        ("P(B | ~A & !C)", "P(B | not A and not C)"),
        ("X + Y is odd and X is even", "mod(X + Y, 2) = 1 and mod(X, 2) = 0"),
        ("2X + 1 mod 3 = 0", "mod(2X + 1, 3) = 0"),
        ("2 mod(X, 3)", "2·mod(X, 3)"),
        ("A ∖ B ⊂ C", "A − B ∈ C"),
        ("X < ∞", "X < inf"),
        ("P(not बारिश)", "P(not बारिश)"),
        ("X not in {1}", "not (X ∈ {1})"),
        ("P((A ∪ B)' ∩ Cᶜ | T='a b')", "P(not (A or B) and not C | T = a b)"),
    ],
)
def test_readings(source, reading):
    assert text_of(parse(source)) == reading


def test_a_syntax_error_points_at_its_column():
    with pytest.raises(InputError) as caught:
        parse("P(X > )")
    assert str(caught.value).splitlines()[1:] == ["  P(X > )", "        ^"]


def formulas():
    leaves = st.builds(lambda a, b: (Num(Fraction(a, b)), Fraction(a, b)), st.integers(-9, 9), st.integers(1, 9))

    def grow(smaller):
        pairs = st.tuples(smaller, smaller)
        return st.one_of(
            pairs.map(lambda p: (p[0][0] + p[1][0], p[0][1] + p[1][1])),
            pairs.map(lambda p: (p[0][0] - p[1][0], p[0][1] - p[1][1])),
            pairs.map(lambda p: (p[0][0] * p[1][0], p[0][1] * p[1][1])),
            pairs.filter(lambda p: p[1][1]).map(lambda p: (p[0][0] / p[1][0], p[0][1] / p[1][1])),
            smaller.map(lambda one: (-one[0], -one[1])),
            smaller.map(lambda one: (one[0] ** 2, one[1] ** 2)),
        )

    return st.recursive(leaves, grow, max_leaves=8)


@given(formulas())
def test_the_line_that_is_shown_has_the_value_that_is_computed(case):
    tree, value = case
    assert evaluate(tree) == value
    assert evaluate(parse(Writer().write(tree))) == value


def test_latex_needs_no_brackets_under_a_bar():
    x = Sym("x̄")
    assert TexWriter().write((x - 1) / (2 * Sym("σ²"))) == r"\frac{\bar{x} - 1}{2\sigma ^{2}}"


@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join) | st.text(max_size=20))
def test_any_text_is_a_number_or_a_refusal(text):
    try:
        assert text_of(number("--x", text))
    except InputError as refusal:
        assert str(refusal).startswith("--x")
