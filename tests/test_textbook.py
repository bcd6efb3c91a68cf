"""The working is written as a textbook writes it, and still means what was computed."""

import re
import unicodedata
from decimal import Decimal
from fractions import Fraction

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from support import output
from sympy.parsing.sympy_parser import implicit_multiplication, parse_expr, standard_transformations

import probcli
from probcli.commands.result import Result
from probcli.core.formula.displays import matrix, piecewise
from probcli.core.formula.expr import Num, Sym
from probcli.core.formula.notation import symbol_text, text_of
from probcli.core.formula.operators import RELATIONS, both, exp, implies, integral, ln, sqrt, sum_over
from probcli.core.formula.parser import parse
from probcli.core.numeric.real import Real
from probcli.core.solution.precision import solve
from probcli.render.tex import TexWriter
from probcli.render.textbook import Textbook

p, x, z, rate, total = map(Sym, ["p", "x", "z", "λ", "Σ xᵢ"])
UNIT = both(RELATIONS[">"](z, 0), RELATIONS["<"](z, 1))


def page(solver, form="text", **options):
    return Result(solve("dist", solver, 17)).render(form, **options)


@pytest.mark.parametrize(
    ("formula", "text", "latex"),
    [
        (ln(p) * 140, "140 ln p", r"140 \ln p"),
        (ln(p) * total, "(Σ xᵢ) ln p", r"\left(\sum x_{i}\right) \ln p"),
        (Fraction(3, 8) * x**2, "3x²/8", r"\frac{3x^{2}}{8}"),
        (x * Fraction("4.6"), "4.6x", "4.6x"),
        (rate * exp(-rate * x), "λe^(−λx)", r"\lambda e^{-\lambda x}"),
        (1 - exp(-2), "1 − e⁻²", "1 - e^{-2}"),
        (exp(-x) * p * 2, "2e⁻ˣp", "2e^{-x}p"),
        (ln(x) / 2, "ln(x)/2", r"\frac{\ln x}{2}"),
        (Sym("f") * (1 - x), "f·(1 − x)", r"f \cdot (1 - x)"),
        (integral(x**2, x, 0, 2), "∫₀² x² dx", r"\int_{0}^{2} x^{2} \, dx"),
        (sum_over(x**2, x, 1, 6), "Σₓ₌₁⁶ x²", r"\sum_{x = 1}^{6} x^{2}"),
        (sum_over(z + 1, z, 1, p), "Σ_(z=1)^p (z + 1)", r"\sum_{z = 1}^{p} (z + 1)"),
        (p / (p + x), "p/(p + x)", r"\frac{p}{p + x}"),
        (total / (1 - p), "Σ xᵢ / (1 − p)", r"\frac{\sum x_{i}}{1 - p}"),
        (integral(z, z, x, Fraction(1, 3)), "∫ₓ^(1/3) z dz", r"\int_{x}^{\frac{1}{3}} z \, dz"),
        (1 - integral(z, z, p, 2), "1 − ∫_p^2 z dz", r"1 - \int_{p}^{2} z \, dz"),
        (RELATIONS["="](p, Fraction(5, 1040007)), "p ≈ 4.80766e-6", r"p \approx 4.80766 \times 10^{-6}"),
        (x * (8 * x * z), "x·8xz", r"x \cdot 8x z"),
        (x * x**2, "x·x²", r"x \cdot x^{2}"),
        (Sym("f_X(x)") * Sym("F_{X + Y}(z)"), "f_X(x)·F_{X + Y}(z)", r"f_{X}(x) \cdot F_{X+Y}(z)"),
        (Sym("P(a_b)"), "P(a_b)", r"P(a\_b)"),
        (UNIT, "0 < z < 1", "0 < z < 1"),
        (Num(Fraction("0.29184774609375")) - 1, "0.291848 − 1", "0.291848 - 1"),
    ],
)
def test_formulas(formula, text, latex):
    assert (Textbook().formula(formula), TexWriter().formula(formula)) == (text, latex)


def test_names_and_messages_keep_the_plain_notation():
    assert text_of(ln(p) * 140 + Fraction(3, 8) * x * exp(-2)) == "ln(p)·140 + 0.375·x·exp(-2)"


def formulas():
    """Trees, each with the same formula in SymPy."""
    letters = st.sampled_from("pxnk").map(lambda name: (Sym(name), sympy.Symbol(name)))
    numbers = st.fractions(-3, 3, max_denominator=8).map(lambda q: (Num(q), sympy.Rational(q)))
    unary = [(lambda a: -a, lambda a: -a), (exp, sympy.exp), (ln, sympy.log), (sqrt, sympy.sqrt)]
    binary = [lambda a, b: a + b, lambda a, b: a - b, lambda a, b: a / b, lambda a, b: a**b, *[lambda a, b: a * b] * 4]

    def grow(smaller):
        one = st.builds(lambda f, a: (f[0](a[0]), f[1](a[1])), st.sampled_from(unary), smaller)
        two = st.builds(lambda f, a, b: (f(a[0], b[0]), f(a[1], b[1])), st.sampled_from(binary), smaller, smaller)
        return one | two

    return st.recursive(letters | numbers, grow, max_leaves=5)


def read(text):
    """A line as a reader takes it, by rules that are written here and not shared with the writer."""
    text = re.sub("[⁰¹²³⁴-⁹⁺⁻ⁿᵏˣ]+", lambda raised: f"^({unicodedata.normalize('NFKC', raised[0])})", text)
    text = re.sub(r"(ln |√)([\d.]+|[pxnke](?!xp))", r"\1(\2)", text).replace("ln ", "ln")
    tokens = re.findall(r"exp|ln|[\d.]+|\S", text)
    spelled = {"−": "-", "·": "*", "^": "**", "e": "E", "ln": "log", "√": "sqrt"}
    source = " ".join(spelled.get(token, token) for token in tokens)
    return parse_expr(source, transformations=(*standard_transformations, implicit_multiplication))


@settings(max_examples=300, derandomize=True, deadline=None)
@given(formulas(), st.sampled_from(["fractions", "mixed"]))
def test_a_reader_gets_the_value_of_the_tree(case, style):
    tree, meant = case
    writer, point = Textbook(), dict(zip(sympy.symbols("p x n k"), [0.31, 1.27, 2.13, 0.83], strict=True))
    writer.style = style
    text, value = writer.formula(tree), meant.subs(point).evalf()
    if value.is_real and not re.search("√[le]", text):
        assert complex(read(text).subs(point)) == pytest.approx(complex(value), rel=1e-9, abs=1e-9), text


@pytest.mark.parametrize(
    ("gap", "line"),
    [
        ("3.1234567e-8", "r = 1 − q = 1 − 0.999999968765 ≈ 3.12346e-8"),
        ("7.1234567e-40", "r = 1 − q ≈ 7.12346e-40"),
    ],
)
def test_rounding_never_hides_a_difference(gap, line):
    assert line in page(lambda work: work.let("r", 1 - Sym("q", 1 - Fraction(gap)), "Complement"))


def test_the_logarithm_of_nearly_one_is_not_shown_as_that_of_one():
    assert Textbook().formula(ln(1 - Fraction(1, 10**30))) == "ln(1 − 1e-30)"


def test_a_number_that_was_given_is_never_rounded():
    assert "2·0.123456789 ≈ 0.246914" in page(lambda w: w.let("y", 2 * w.given("p", "p", Fraction("0.123456789")), "Y"))


def test_no_link_repeats_another():
    assert "   a = x + 1 = z\n" in page(lambda work: work.state("Same", "a", x + 1, z, x + 1, Sym("x + 1")))


def test_a_whole_number_to_all_known_digits_has_no_trailing_zeros():
    text = page(lambda work: work.conclude(x, Real(Decimal("6.0000000000001"), Decimal("1e-11"), rough=True)))
    assert "x ≈ 6 " in text


def test_the_working_follows_how_numbers_were_typed():
    assert "(1/2)·(1/4)" in probcli.bayes(prior="1/4", sens="1/2", spec="3/4").render()
    assert "0.5·0.25" in probcli.bayes(prior=0.25, sens=0.5, spec=0.75).render()
    assert re.search(r"a +1/3 +1/4 +1/12", probcli.bayes(prior="a=1/3,b=2/3", likelihood="1/4,1/2").render())


def test_an_answer_shows_its_closed_form():
    closed = 1 - exp(-2)
    assert "P(X < 2) = 1 − e⁻² ≈ 0.864665" in page(lambda w: w.conclude(Sym("P(X < 2)"), closed.value, formula=closed))


def test_cases_and_matrices_are_set_line_under_line():
    def solver(work):
        work.state("Chain", "P", matrix([[Fraction("0.9"), Fraction("0.1")], [1, 0]]))
        work.conclude(Sym("f(z)"), piecewise(2 * z, UNIT, 0))

    text = page(solver)
    assert "   P = ⎡ 0.9  0.1 ⎤\n       ⎣   1    0 ⎦" in text
    assert "│ f(z) = ⎧ 2z  if 0 < z < 1 │\n│        ⎩ 0   otherwise    │" in text
    for form in ("markdown", "latex"):
        assert r"\begin{cases} 2z & \text{if } 0 < z < 1 \\ 0 & \text{otherwise} \end{cases}" in page(solver, form)


def test_a_long_deduction_breaks_at_its_arrows():
    def solver(work):
        work.state("Solve", implies(*(RELATIONS["="](Sym(letter * 18), Sym("value")) for letter in "abc")))

    assert re.search(r"= value\n +⇒  b+ = value", page(solver))


def test_a_long_equation_breaks_in_latex_and_is_not_shrunk():
    terms = [Sym(f"P(X = {k})") for k in range(11)]
    latex = page(lambda work: work.state("Sum", "s", 1 - sum(terms[1:], terms[0])), "latex")
    assert latex.count(r"&\quad {} + P(X") >= 1 and "resizebox" not in latex and r"\left(" not in latex


def test_a_power_of_ten_in_a_symbol_is_no_subtraction():
    assert TexWriter().formula(Sym("P(X < 1e-20)")) == r"P(X< 1 \times 10^{-20})"


@pytest.mark.parametrize(
    ("typed", "name"), [("X*Y*Z", "XYZ"), ("X^2*Y", "X²Y"), ("2^X*Y", "2^X·Y"), ("TAX*Y", "TAX·Y"), ("X*Y1", "X·Y1")]
)
def test_a_product_of_variables_has_no_dot_where_none_is_needed(typed, name):
    assert symbol_text(parse(typed)) == name


def test_a_typed_density_is_typeset_and_a_name_with_a_hyphen_is_not():
    given = output(["calc", "X ~ pdf(3*x^2, 0, 1)", "Y ~ discrete-uniform(1, 2*3)", "E[X]"])
    assert "X ~ pdf(3x², 0, 1); Y ~ discrete-uniform(" in given


def test_an_explained_formula_is_in_the_answer_once():
    answer = output("mle 'uniform(0, theta)' --derive --explain bias").partition("─ Answer ─")[2]
    assert answer.count("bias(θ̂) = ") == 1


def test_an_explained_answer_with_letters_is_typeset():
    answer = output("markov --matrix '1-a^2,a^2;b,1-b' --explain return_time").partition("─ Answer ─")[2]
    assert "(a² + b)/b" in answer


def test_a_line_is_not_broken_inside_a_binomial_coefficient():
    working = output("calc 'V ~ repeat(12, 1..6)' 'P(distinct(V) = 6)'")
    assert all(f"C(6, {k})" in working for k in range(1, 6))


def test_no_link_only_divides_by_one():
    assert "λ¹e^(−λ)/1! = λe^(−λ)\n" in output("calc 'X ~ poisson(lambda)' 'P(X = 1)'")


def test_a_change_of_variable_has_no_double_minus():
    working = output("calc 'X, Y ~ exponential(1)' 'pdf(X/(X + Y))'")
    assert "Y = (1 − z)X/z" in working
    assert "−1·" not in working
