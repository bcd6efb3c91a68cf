"""Textbook problems in letters. Each expected formula is the book's, and is compared at the edges of its range too."""

import math

import pytest
import sympy
from support import document, output, refusal, run


def calc(problem, *options):
    return ["calc", *problem.split("; "), *options]


def at(formula, point):
    pairs = (pair.split("=") for pair in point.split())
    return float(sympy.sympify(formula).subs({sympy.Symbol(name): sympy.Rational(x) for name, x in pairs}))


@pytest.mark.parametrize(
    ("problem", "expected", "points"),
    [
        ("M ~ max(2, die(n)); pmf(M)", "(2*m - 1)/n**2", ["n=6 m=1", "n=6 m=6", "n=1 m=1"]),
        ("X, Y ~ die(n); pmf(X + Y)", "Max(0, Min(z - 1, 2*n + 1 - z))/n**2", ["n=6 z=1", "n=6 z=8", "n=1 z=2"]),
        ("X ~ uniform(0, 1); Y ~ uniform(X, 1); E[X | Y]", "1 + y/log(1 - y)", ["y=0.4"]),
        ("X ~ binomial(n, p); P(X mod 2 = 0)", "(1 + (1 - 2*p)**n)/2", ["n=5 p=0.3", "n=4 p=0.8", "n=0 p=0.3"]),
        ("X ~ binomial(n, p); P(X <= c)", "1 - p**n*(n - c)", ["n=1 c=0 p=0.3", "n=1 c=1 p=0.3", "n=4 c=3 p=0.3"]),
        ("X ~ binomial(n, p); E[s^X]", "(1 - p + p*s)**n", ["n=4 p=0.3 s=0", "n=3 p=0.3 s=-2"]),
        ("X, Y ~ geometric(p); P(X = i | X + Y = n)", "1/(n - 1)", ["p=0.3 n=2 i=1", "p=0.3 n=5 i=4"]),
        ("X ~ exponential(a); E[floor(X)]", "1/(exp(a) - 1)", ["a=2"]),
        ("X ~ pdf(a*b^a/x^(a + 1), b, inf); E[ln(X)]", "log(b) + 1/a", ["a=2 b=3", "a=0.5 b=0.5"]),
        ("X ~ N(mu, 1); E[Phi(X)]", "(1 + erf(μ/2))/2", ["μ=1", "μ=-2"]),
        ("X, Y ~ N(mu, sigma^2); E[max(X, Y)]", "μ + σ/sqrt(pi)", ["μ=1 σ=2"]),
        ("X, Y ~ pdf(c, x^2 + y^2 <= r^2); r > 0; E[sqrt(X^2 + Y^2)]", "2*r/3", ["r=2"]),
        ("X, Y ~ pdf(c, x^2 + y^2 <= 1 and x > 0 and y > 0); cdf(X^2 + Y^2)", "z", ["z=0.3"]),
        ("X, Y ~ pdf(c, 0 < y < x < 1); pdf(X | Y = y)", "1/(1 - y)", ["x=0.5 y=0.25"]),
        ("N ~ geometric(p); S ~ sum(N, exponential(a)); pdf(S)", "a*p*exp(-a*p*s)", ["a=2 p=0.3 s=1"]),
        ("T ~ uniform(-pi/2, pi/2); pdf(tan(T))", "1/(pi*(1 + z**2))", ["z=-1", "z=300"]),
        ("R ~ uniform(0.04, 0.08); cdf(10000*exp(R))", "25*log(z/10000) - 1", ["z=10600"]),
        (
            "X ~ uniform(0, a); Y ~ uniform(0, b); P(X^2 > 5000*Y)",
            "Piecewise((a**2/(15000*b), a**2 < 5000*b), (1 - 2*sqrt(5000*b)/(3*a), True))",
            ["a=2 b=3", "a=200 b=1"],
        ),
        ("X ~ uniform(0, 1); P(X < (a - 50)^2 + b^2)", "Min(1, (a - 50)**2 + b**2)", ["a=50.1 b=3", "a=50.1 b=0.2"]),
        ("X ~ exponential(a); argmin(c, E[|X - c|])", "log(2)/a", ["a=3"]),
        ("X ~ poisson(a); argmax(k, P(X = k))", "floor(a)", ["a=0.5", "a=1", "a=7.2"]),
        ("X ~ binomial(n, p); argmax(k, P(X = k))", "floor((n + 1)*p)", ["n=1 p=0.5", "n=5 p=0.1", "n=5 p=0.95"]),
    ],
)
def test_a_formula_is_the_books(problem, expected, points):
    found = document(calc(problem))["formulas"]["value"]
    assert [at(found, point) for point in points] == pytest.approx([at(expected, point) for point in points])


@pytest.mark.parametrize(
    ("problem", "expected"),
    [
        ("X ~ exponential(97/4); argmin(c, E[|X - c|])", math.log(2) * 4 / 97),
        ("X ~ exponential(mean=20000); argmax(q, E[5*min(X, q) - 2*q])", 20000 * math.log(5 / 2)),
        ("X ~ binomial(n, 1/6); argmax(n, P(X = 2))", 12),
        ("X ~ N(2, s^2); P(2 < X < 4) = 0.3; P(X < 0)", 0.2),
    ],
)
def test_an_unknown_is_found_at_any_scale(problem, expected):
    assert float(output(calc(problem, "-q"))) == pytest.approx(expected, rel=1e-12)


def test_a_mixture_of_normal_cdfs_has_its_limits():
    problem = "X ~ cdf(0.3*Phi(x) + 0.7*Phi((x - 1)/2), -inf, inf); E[X]"
    assert float(output(calc(problem, "-q"))) == pytest.approx(0.7)


def test_a_slow_wave_is_not_taken_to_keep_its_sign():
    assert "sign of" in refusal(calc("X ~ uniform(0, 1); P(X < cos(a/1000))"))


def test_a_tie_for_the_mode_is_noted():
    done = run(calc("X ~ poisson(3); argmax(k, P(X = k))", "-q"))
    assert done.out == "3\n"
    assert "k = 2" in done.err


def test_a_sample_size_needs_no_value_for_the_mean():
    problem = "E[X] = mu; Var[X] = 4; M ~ mean(n, X); P(|M - mu| < 0.5)"
    assert output(calc(problem, "--approx", "normal", "--solve", "n", "--target", "0.95", "-q")) == "62\n"


def test_a_script_hears_that_a_letter_was_taken_to_be_whole():
    problem = "X ~ geometric(1/2); P(X > c)"
    assert "whole values of c" in run(calc(problem, "-q")).err
    assert any("whole values of c" in note for note in document(calc(problem))["notes"])


@pytest.mark.parametrize(
    ("problem", "text"),
    [
        ("X ~ N(mu, sigma^2); E[|X - mu|]", "σ*sqrt(2)/sqrt(pi)"),
        ("X ~ binomial(n, p); Cov[X, n - X]", "-n*p*(1 - p)"),
        ("X ~ binomial(n, p); P(X = 0 | X <= 1)", "(1 - p)/(n*p + 1 - p)"),
        ("X ~ binomial(n, p); E[1/(X + 1)]", "(1 - (1 - p)**(n + 1))/(p*(n + 1))"),
        ("X ~ pmf(k*x, 1, n); E[X]", "(2*n + 1)/3"),
    ],
)
def test_a_formula_has_the_books_form(problem, text):
    assert output(calc(problem, "-q")).strip() == text


def test_a_convolution_is_stated_once_with_where_its_integrand_lives():
    text = output(calc("X ~ uniform(0, 1); Y ~ uniform(0, 2); pdf(X + Y)"), columns=200)
    assert text.count("f_X(x)·f_Y(z − x) dx") == 1
    assert "0 < x < 1 and 0 < z − x < 2" in text


def test_givens_and_headings_are_typeset():
    text = output(calc("X ~ poisson(lambda); E(X); P(X >= 1)"), columns=200)
    assert [word for word in ("poisson(λ)", "Question 1: E[X]", "Question 2: P(X ≥ 1)") if word not in text] == []


@pytest.mark.parametrize("bound", ["0.3678 - a*exp(-a)", "0.735 - a*exp(-a) - b*exp(-b)"])
def test_a_narrow_dip_below_zero_gives_no_formula(bound):
    """The bound is below 0 only very near a = b = 1, where it would be no probability."""
    refusal(calc(f"X ~ uniform(0, 1); 0 < a < 3; 0 < b < 3; P(X < {bound})"))


@pytest.mark.parametrize(
    "problem",
    ["X ~ exponential(a); Y ~ binomial(3, p); E[XY | Y < 0]", "X, Y ~ geometric(p); P(Y > 1 | X + Y < 1.5)"],
)
def test_an_impossible_condition_is_the_cause_that_is_named(problem):
    assert "probability 0" in refusal(calc(problem))


def test_a_script_hears_that_the_question_narrowed_a_letter():
    assert "only for a > 0" in run(calc("X ~ uniform(a, b); E[ln(X)]", "-q")).err


@pytest.mark.parametrize(
    ("problem", "values"),
    [
        ("X ~ normal(0, 1); E[X^n]", {"n=0": 1, "n=3": 0, "n=6": 15}),
        ("X ~ uniform(-a, a); E[X^n]", {"a=2 n=1": 0, "a=2 n=4": 16 / 5}),
        ("X ~ uniform(-1, 2); E[X^n]", {"n=3": 15 / 12}),
    ],
)
def test_a_moment_of_a_variable_that_may_be_negative(problem, values):
    found = document(calc(problem))["formulas"]["value"]
    assert {point: at(found, point) for point in values} == pytest.approx(values)


@pytest.mark.parametrize(
    ("problem", "values", "with_pole"),
    [
        ("X ~ uniform(0, 1); E[1/(X - a)^2]", {"a=-1": 1 / 2, "a=3": 1 / 6}, "a=1/2"),
        ("X ~ uniform(0, 1); E[1/(X - a)]", {"a=-1": math.log(2), "a=2": -math.log(2)}, "a=1/4"),
        ("X ~ uniform(a, b); E[1/X^2]", {"a=1 b=2": 1 / 2, "a=-3 b=-1": 1 / 3}, "a=-1 b=2"),
    ],
)
def test_a_formula_has_no_value_where_the_range_holds_a_pole(problem, values, with_pole):
    found = document(calc(problem))["formulas"]["value"]
    assert {point: at(found, point) for point in values} == pytest.approx(values)
    assert math.isnan(at(found, with_pole))


def test_a_step_that_is_written_differently_in_two_cases_is_shown_in_each():
    working = output(calc("X, Y ~ pdf(c, x^2 + y^2 <= r^2); E[sqrt(X^2 + Y^2)]"))
    assert "= −2r/3" in working.partition("For r < 0:")[2]
    assert "= 2r/3" in working.partition("For r > 0:")[2]


def test_strips_with_letters_are_added_from_left_to_right():
    working = output(calc("X, Y ~ uniform(0, 1); 1/2 < w < 1; P(|X - Y| < w)"))
    places = [working.index(limits) for limits in ("∫₀^(1 − w)", "∫_(1 − w)^w", "∫_w^1")]
    assert places == sorted(places)
