"""pdf, pmf, cdf, mgf and quantiles of expressions, independence, and laws given by a cdf.

The expected formulas are the textbooks', and the numbers come from SciPy or from going through the outcomes here.
"""

import itertools
import random
from collections import Counter
from fractions import Fraction

import pytest
import sympy
from scipy import integrate, stats
from support import answers, close, document, exact, output, refusal


def calc(problem, *options):
    return ["calc", *problem.split("; "), *options]


def formula(problem):
    return sympy.sympify(document(calc(problem))["formulas"]["value"])


def value_at(expression, **letters):
    return float(expression.subs({sympy.Symbol(name): sympy.Rational(str(x)) for name, x in letters.items()}))


@pytest.mark.parametrize(
    ("problem", "letter", "law", "points"),
    [
        ("X, Y ~ uniform(0, 1); pdf(X + Y)", "z", stats.triang(0.5, 0, 2).pdf, [-1, 0.3, 1.6, 3]),
        ("X ~ normal(0, 1); Y = X^2; pdf(Y)", "y", stats.chi2(1).pdf, [-1, 0.5, 4]),
        ("X ~ normal(0, 1); pdf(exp(X) = w)", "w", stats.lognorm(1).pdf, [-1, 0.5, 4]),
        ("X, Y ~ exponential(2); pdf(X - Y)", "z", stats.laplace(0, 0.5).pdf, [-1, 0.5]),
        ("X, Y ~ exponential(1); pdf(X/Y)", "z", stats.f(2, 2).pdf, [-1, 0.5, 7]),
        ("X, Y ~ normal(1, sd=2); pdf(3X - Y + 1)", "z", stats.norm(3, 40**0.5).pdf, [-4, 2]),
        ("M ~ max(5, uniform(0, 1)); cdf(M)", "m", stats.beta(5, 1).cdf, [-1, 0.7, 2]),
        ("X, Y ~ pdf(exp(-y), 0 < x < y); pdf(Y)", "y", stats.gamma(2).pdf, [-1, 3]),
        ("P ~ beta(2, 3); K ~ binomial(10, P); pdf(P | K = 7)", "p", stats.beta(9, 6).pdf, [-1, 0.6, 2]),
        ("X ~ exponential(1); pdf(X | X > 2)", "x", stats.expon(2).pdf, [1, 3]),
        ("X ~ geometric(1/3); cdf(X)", "x", stats.geom(1 / 3).cdf, [0.5, 1, 2.5]),
        ("N ~ poisson(6); K ~ binomial(N, 1/3); pmf(K)", "k", stats.poisson(2).pmf, [-1, 0, 3]),
        ("X, Y ~ geometric(1/4); pmf(X + Y)", "z", stats.nbinom(2, 0.25, loc=2).pmf, [1, 2, 6]),
    ],
)
def test_a_law_is_a_formula_that_holds_inside_and_outside_its_support(problem, letter, law, points):
    found = formula(problem)
    assert [value_at(found, **{letter: x}) for x in points] == pytest.approx([law(x) for x in points], rel=1e-11)


def test_a_sum_of_exponentials_has_a_piece_for_equal_rates():
    found = formula("X ~ exponential(a); Y ~ exponential(b); pdf(X + Y)")
    assert value_at(found, a=3, b=3, z=0.5) == pytest.approx(stats.gamma(2, scale=1 / 3).pdf(0.5))
    assert value_at(found, a=1, b=2, z=1) == pytest.approx(float(2 * (sympy.exp(-1) - sympy.exp(-2))))


def test_the_letter_of_a_law_is_never_one_of_its_parameters():
    assert {symbol.name for symbol in formula("N ~ binomial(n, 1/2); pmf(N)").free_symbols} == {"n", "z"}


@pytest.mark.parametrize(
    ("problem", "expected"),
    [
        ("X ~ poisson(a); mgf(X)", "exp(a*(exp(t) - 1))"),
        ("X ~ exponential(a); quantile(X, q)", "-log(1 - q)/a"),
        ("X ~ pdf(x, 0, a); median(X)", "a/sqrt(2)"),
        ("X, Y ~ pdf(x + y, 0, 1); E[X | Y]", "(3*y + 2)/(6*y + 3)"),
        ("X ~ cdf(1 - (a/x)^3, a, inf); E[X]", "3*a/2"),
    ],
)
def test_formulas_with_letters(problem, expected):
    letters = {"a": 1.5, "t": 0.25, "q": 0.3, "y": 0.4}
    assert value_at(formula(problem), **letters) == pytest.approx(value_at(sympy.sympify(expected), **letters))


@pytest.mark.parametrize(
    ("problem", "words"),
    [
        ("X ~ normal(0, 1); Y = X^2; pdf(Y)", ["y > 0", "Differentiate the cdf", "That is Chi"]),
        ("X, Y ~ uniform(0, 1); pdf(X + Y)", ["0 < z < 2", "Convolution", "∫_(z − 1)^1"]),
        ("X ~ uniform(0, 1); pdf(-ln(X))", ["That is Exponential(1)"]),
    ],
)
def test_the_working_has_the_support_the_method_and_the_family(problem, words):
    text = output(calc(problem), columns=200)
    assert [word for word in words if word not in text] == []


@pytest.mark.parametrize("problem", ["X, Y ~ uniform(0, 1); pdf(X + Y)", "X ~ die(4); pmf(X)"])
def test_a_law_has_a_chart(problem, tmp_path):
    pytest.importorskip("matplotlib")
    output(calc(problem, "--save-plot", tmp_path / "law.svg"))
    assert "<svg" in (tmp_path / "law.svg").read_text()


@pytest.mark.parametrize("seed", range(8))
def test_a_finite_pmf_its_quantiles_and_independence_agree_with_the_outcomes(seed):
    generator = random.Random(seed)
    first, second = generator.sample(["X + Y", "X*Y", "abs(X - Y)", "max(X, Y)", "X", "mod(X + Y, 2)"], 2)
    sides, q = generator.choice([2, 3, 4]), Fraction(generator.randint(1, 7), 8)
    outcomes = [
        {"X": x, "Y": y, "mod": lambda a, b: a % b} for x, y in itertools.product(range(1, sides + 1), repeat=2)
    ]
    pairs = Counter((eval(first, dict(names)), eval(second, dict(names))) for names in outcomes)
    left, right = (Counter(pair[side] for pair in pairs.elements()) for side in (0, 1))
    dice, total = f"X, Y ~ die({sides})", len(outcomes)

    table = exact(calc(f"{dice}; pmf({first})"))
    assert {x: table[f"value.{x}"] for x in left} == {x: Fraction(count, total) for x, count in left.items()}
    least = min(x for x in left if sum(count for y, count in left.items() if y <= x) >= q * total)
    assert answers(calc(f"{dice}; quantile({first}, {q})"))["value"] == least
    are_independent = all(pairs[a, b] * total == left[a] * right[b] for a in left for b in right)
    assert answers(calc(f"{dice}; independent({first}, {second})?"))["value"] is are_independent


@pytest.mark.parametrize(
    ("problem", "expected"),
    [
        ("X ~ normal(0, 1); pdf(X^2 = 0.5)", stats.chi2(1).pdf(0.5)),
        ("X, Y ~ uniform(0, 1); quantile(X + Y, 0.9)", stats.triang(0.5, 0, 2).ppf(0.9)),
        ("X ~ pdf(x^2*exp(-x), 0, inf); median(X)", stats.gamma(3).median()),
        ("X ~ exponential(1); quantile(X, 0.75) - quantile(X, 0.25)", float(sympy.log(3))),
        ("X ~ exponential(1); P(X > 2*median(X))", 0.25),
        ("X ~ geometric(0.1); median(2X + 1)", 2 * stats.geom(0.1).median() + 1),
        ("X ~ exponential(1); quantile(min(X, 1), 0.9)", 1),
        # The cdf is level from 1 to 2, and the median is where that starts.
        ("X ~ uniform(0, 1); B ~ bernoulli(1/2); median(X + 2B)", 1),
        ("X ~ poisson(2); Y ~ poisson(3); pmf(X = 1 | X + Y = 3)", stats.binom(3, 0.4).pmf(1)),
        ("X ~ cdf(x/2, 0, 1); P(X = 1)", 0.5),
        ("X ~ cdf(1 - exp(-x)/2, 0, inf); Var[X]", 0.75),
    ],
)
def test_numbers(problem, expected):
    assert close(answers(calc(problem))["value"], expected, rel=1e-12)


@pytest.mark.parametrize(
    ("problem", "expected"),
    [
        ("X, Y ~ pdf(x*y, 0, 1); independent(X, Y)?", True),
        ("X, Y ~ pdf(x*y, 0 < x < y < 1); independent(X, Y)?", False),
        ("X, Y ~ normal(0, 1); independent(X + Y, X - Y)?", True),
        ("X ~ normal(0, 1); independent(X, X^2)?", False),
        ("X ~ normal(0, 1); independent(X > 0, abs(X))?", True),
        ("X, Y ~ bernoulli(1/2); independent(X = 1, Y = 1, X = Y)?", False),
        ("X ~ die(6); exclusive(X < 3, X > 4)?", True),
        ("X ~ die(6); partition(X < 3, X > 4)?", False),
    ],
)
def test_independence_and_exclusion(problem, expected):
    assert answers(calc(problem))["value"] is expected


def test_joint_asks_about_independence():
    table = "a,b\nx,u\nx,v\ny,u\ny,v\n"
    assert answers(["joint", "-", "--ask", "independent(a, b)?"], table)["value"] is True


@pytest.mark.parametrize(
    ("problem", "words"),
    [
        ("X ~ normal(0, 1); pdf(max(X, 0))", "no density"),
        ("X ~ normal(0, 1); B ~ bernoulli(1/2); pdf(B*X)", "no density"),
        ("X ~ normal(0, 1); pmf(X)", "no pmf"),
        ("X ~ die(6); quantile(X, 25)", "from 0 to 1"),
        ("E[X] = 2; pdf(X)", "distribution"),
        ("X ~ cdf(sin(x), 0, 3); E[X]", "never falls"),
        ("X ~ cdf(x, 0, 2); E[X]", "never falls"),
        ("X ~ cdf(atan(x)/pi, -inf, inf); P(X < 0)", "tends to"),
    ],
)
def test_refusals(problem, words):
    assert words in " ".join(refusal(calc(problem)).split())


def test_a_median_whose_cdf_has_no_closed_form_is_searched_for():
    median = float(output(calc("X ~ gamma(3, scale=1); Y ~ normal(0, 1); median(X + Y)", "-q")))
    below, _ = integrate.quad(lambda x: stats.gamma.pdf(x, 3) * stats.norm.cdf(median - x), 0, 60)
    assert below == pytest.approx(0.5, abs=1e-9)


@pytest.mark.parametrize(
    ("problem", "expected"),
    [
        # The covariance matrix is the inverse of ((2, 1), (1, 2)).
        ("X, Y ~ pdf(c*exp(-(x^2 + x*y + y^2)), -inf, inf); E[XY]", "-1/3"),
        ("X, Y ~ pdf(c*exp(-(x^2 + x*y + y^2)), -inf, inf); pdf(X)", "exp(-3*x**2/4)/sqrt(4*pi/3)"),
        ("X ~ pdf(c/(1 + x^2), 0, 1); E[a*X^2]", "a*(4/pi - 1)"),
    ],
)
def test_quiet_output_keeps_the_formula_of_a_constant_that_later_steps_need(problem, expected):
    gap = sympy.sympify(output(calc(problem, "-q"))) - sympy.sympify(expected)
    assert abs(gap.subs({"x": 0.7, "a": 2}).evalf()) < 1e-12


POINTS = [Fraction(k, 12) for k in range(-15, 70)]


@pytest.mark.parametrize("question", ["pmf", "cdf"])
@pytest.mark.parametrize(
    ("problem", "count", "value"),
    [
        ("X ~ poisson(2); Y = 2X + 1", stats.poisson(2), lambda k: 2 * k + 1),
        ("X ~ geometric(p); Y = X/2 - 1/3", stats.geom(0.3), lambda k: Fraction(k, 2) - Fraction(1, 3)),
        ("X ~ binomial(n, p); Y = X/n", stats.binom(4, 0.3), lambda k: Fraction(k, 4)),
        ("X ~ binomial(3, p); Y = X/2", stats.binom(3, 0.3), lambda k: Fraction(k, 2)),
        ("X ~ binomial(n, p); Y = 2X - n", stats.binom(4, 0.3), lambda k: 2 * k - 4),
        ("Y ~ mean(n, poisson(p))", stats.poisson(1.2), lambda k: Fraction(k, 4)),
    ],
)
def test_the_law_of_a_scaled_count_holds_between_the_whole_numbers(question, problem, count, value):
    found = formula(f"{problem}; {question}(Y)").subs({"n": 4, "p": sympy.Rational(3, 10)})
    for y in POINTS[::2]:
        inside = [k for k in range(30) if (value(k) == y if question == "pmf" else value(k) <= y)]
        assert float(found.subs("y", y)) == pytest.approx(sum(count.pmf(inside)), abs=1e-12), y


@pytest.mark.parametrize("extreme", ["max", "min"])
def test_the_cdf_of_a_count_with_something_continuous_rises_between_the_whole_numbers(extreme):
    found = formula(f"X ~ bernoulli(1/3); U ~ uniform(0, 2); Y = {extreme}(X, U); cdf(Y)")
    for y in POINTS[::3]:
        first, second = stats.bernoulli(1 / 3).cdf(float(y)), stats.uniform(0, 2).cdf(float(y))
        expected = first * second if extreme == "max" else 1 - (1 - first) * (1 - second)
        assert float(found.subs("y", y)) == pytest.approx(expected)
    assert "real variable" in refusal(calc(f"X ~ poisson(2); U ~ exponential(1); cdf({extreme}(X, U))"))


def test_a_formula_is_given_though_one_of_its_checks_is_too_large_to_compute():
    assert sympy.simplify(formula("X ~ poisson(2); mgf(2X)") - sympy.sympify("exp(2*exp(2*t) - 2)")) == 0


def test_a_law_with_a_part_that_is_only_numerical_is_refused():
    assert "no formula here" in refusal(calc("X ~ normal(1, sd=2); pdf(X - floor(X) | X > 1/2)", "--time-limit", "60"))


def test_the_working_of_a_scaled_count_says_what_its_letter_is():
    assert "Each value of Y is 3k − 2 for a whole number k." in output(calc("X ~ geometric(1/4); Y = 3X - 2; pmf(Y)"))


def test_a_moment_names_only_the_methods_that_its_working_shows():
    assert "By exact integration." in output(calc("Z ~ normal(0, 1); E[Z^n]"))
