"""Letters in facts, letters that facts fix, best values, and limit theorems. Expected values are by hand or SciPy's."""

import math
import random
from fractions import Fraction

import pytest
import sympy
from scipy import optimize, stats

import probcli
from probcli.core.errors import InputError

Z = stats.norm


def calc(problem, **options):
    return probcli.calc(*problem.split(";"), **options)


@pytest.mark.parametrize(
    ("problem", "formula"),
    [
        ("P(A) = p;P(B) = q;independent(A, B);P(A | A or B)", "p/(p + q - p*q)"),
        ("P(D) = p;P(T | D) = 0.99;P(T | not D) = 0.05;P(D | T)", "99*p/(94*p + 5)"),
        ("E[X] = m;SD[X] = s;M ~ mean(n, X);E[M^2]", "m**2 + s**2/n"),
        ("X ~ exponential(a);E[X] = m;P(X > 1)", "exp(-1/m)"),
        ("X ~ discrete(0=p, 1=q);E[X]", "1 - p"),
        ("Var[X] = a;Var[Y] = b;Cov[X, Y] = 0;argmin(w, Var[w*X + (1 - w)*Y])", "b/(a + b)"),
    ],
)
def test_facts_with_letters_give_formulas(problem, formula):
    assert sympy.simplify(sympy.sympify(calc(problem).value) - sympy.sympify(formula)) == 0


@pytest.mark.parametrize(
    ("problem", "value"),
    [
        ("X ~ poisson(lambda);P(X = 1) = P(X = 2);P(X = 4)", 2 * math.exp(-2) / 3),
        ("X ~ poisson(2);P(X = k) = P(X = k + 1);k", 1),
        ("X ~ normal(mu, sd=2);P(X > 10) = 0.2;mu", 10 - 2 * Z.isf(0.2)),
        ("X ~ normal(mu, sd=s);P(X > 10) = 0.2;P(X < 3) = 0.1;s", 7 / (Z.isf(0.2) - Z.ppf(0.1))),
        ("X ~ discrete(-1=1/2, 0=1-2q, 1=q^2);q", 1 - math.sqrt(0.5)),
        ("X ~ pdf(a*x + b, 0, 1);E[X] = 7/12;b", 0.5),
        ("X ~ cdf(a + b*exp(-2x), 0, inf);b", -1),
        ("X ~ binomial(n, p);E[X] = 2.4;Var[X] = 1.44;n", 6),
        ("X ~ binomial(n, 1/2);P(X = 1) = P(X = 2);n", 3),
        ("X ~ binomial(10, p);Var[X] = 2.1;p > 0.5;p", 0.7),
        ("X ~ uniform(a, b);a + b = 4;Var[X] = 3;b", 5),
        ("X ~ exponential(a);median(X) = 2;a", math.log(2) / 2),
        ("X ~ poisson(m);P(X <= 2) = 0.5;m", stats.gamma.median(3)),
        (
            "X ~ gamma(shape=a, rate=b);E[X] = 2;P(X < 1) = 0.2;a",
            optimize.brentq(lambda a: stats.gamma.cdf(a / 2, a) - 0.2, 1, 9),
        ),
        ("P(A) = p;P(B) = p;P(C) = p;independent(A, B, C);P(A or B or C) = 0.5;p", 1 - 0.5 ** (1 / 3)),
        ("P(A) = p;P(B | A) = 0.9;P(B | not A) = 0.2;P(B) = 0.48;P(A | B)", 0.75),
        ("Var[X] = 4;Var[Y] = 9;Corr[X, Y] = r;Var[X + Y] = 19;r", 0.5),
        ("P(A) = p;E[T | A] = 1;E[T | not A] = 3;E[T] = 2.5;p", 0.25),
        ("P(A) = 0.25;E[T | A] = 1;E[T] = 2.5;E[2T + 1 | not A]", 7),
        ("partition(A,B,C);P(A)=1/3;P(B)=1/3;E[T | A] = 3;E[T | B] = 5 + E[T];E[T | C] = 7 + E[T];E[T]", 15),
        # A geometric wait, whose variance is q/p².
        (
            "P(A)=1/4;E[T | A]=1;E[T^2 | A]=1;E[T | not A] = 1 + E[T];E[T^2 | not A] = 1 + 2E[T] + E[T^2];Var[T]",
            12,
        ),
        ("E[X] = 4;Var[X] = 1;N ~ poisson(3);S ~ sum(N, X);Var[S]", 51),
        ("E[X] = 4;Var[X] = 1;E[N] = 3;Var[N] = 2;S ~ sum(N, X);Var[S]", 35),
        ("X ~ binomial(10, p);argmax(p, P(X = 3))", 0.3),
        ("X ~ exponential(1);argmin(c, E[|X - c|])", math.log(2)),
        ("X ~ uniform(2000, 4000);argmax(y, E[3*min(X, y) - max(y - X, 0)])", 3500),
    ],
)
def test_unknowns(problem, value):
    assert calc(problem).value == pytest.approx(value, rel=1e-10)


def test_conditional_means_agree_with_a_population():
    generator = random.Random(3)
    for _ in range(10):
        groups = {name: [Fraction(generator.randint(-9, 9)) for _ in range(generator.randint(1, 5))] for name in "ABC"}
        everyone = [x for group in groups.values() for x in group]
        facts = ["partition(A, B, C)"]
        for name, group in groups.items():
            mean = sum(group) / len(group)
            facts += [f"P({name}) = {len(group)}/{len(everyone)}", f"E[T | {name}] = {mean}"]
            facts.append(f"Var[T | {name}] = {sum((x - mean) ** 2 for x in group) / len(group)}")
        assert probcli.calc(*facts, "Var[T]").value == pytest.approx(stats.moment([*map(float, everyone)], 2))


@pytest.mark.parametrize(
    ("problem", "kind", "value"),
    [
        ("E[X] = 172;SD[X] = 29;S ~ sum(20, X);P(S > 3600)", "normal", Z.sf(160 / 29 / 20**0.5)),
        ("S ~ sum(10, die(6));P(S <= 25)", "normal", Z.cdf(-9.5 / (350 / 12) ** 0.5)),
        ("X ~ binomial(100, 0.5);P(X = 50)", "normal", 2 * Z.cdf(0.1) - 1),
        ("E[X] = 5;Var[X] = 4;M ~ mean(8, X);N ~ mean(8, X);P(M > N + 1)", "normal", Z.sf(1)),
        ("X ~ binomial(1000, 0.002);P(X <= 2)", "poisson", 5 * math.exp(-2)),
        ("E[X] = 50;SD[X] = 5;P(|X - 50| >= 15)", "chebyshev", 1 / 9),
        ("E[X] = 50;SD[X] = 5;P(40 < X < 70)", "chebyshev", 3 / 4),
        ("E[X] = 50;SD[X] = 5;P(X > 52)", "chebyshev", 1),
        ("E[X] = m;SD[X] = s;P(|X - m| >= 3s)", "chebyshev", 1 / 9),
        ("E[X] = 4;X >= 0;P(X >= 10)", "markov", 0.4),
        ("E[X] = 4;X >= 0;S ~ sum(2, X);P(S < 10)", "markov", 0.2),
    ],
)
def test_limit_theorems(problem, kind, value):
    assert calc(problem, approx=kind)["bound" if kind in ("markov", "chebyshev") else "approximation"] == pytest.approx(
        value
    )


def test_the_exact_value_is_beside_an_uncorrected_approximation():
    result = calc("X ~ binomial(100, 0.5);P(X <= 55)", approx="normal", no_continuity=True)
    assert result.value == pytest.approx(Z.cdf(1))
    assert result["value"] == pytest.approx(stats.binom.cdf(55, 100, 0.5))


def test_a_bound_is_on_the_side_that_it_says():
    generator = random.Random(5)
    for _ in range(20):
        low, high = sorted(generator.sample(range(1, 40, 2), 2))
        event = generator.choice([f"{low} < X < {high}", f"X < {low} or X >= {high}", f"X > {high}", f"X <= {low}"])
        result = calc(f"X ~ binomial(40, 0.4);P({event})", approx="chebyshev")
        is_upper = "Upper bound" in result.render()
        assert result["bound"] >= result["value"] if is_upper else result["bound"] <= result["value"]


@pytest.mark.parametrize(
    ("problem", "options", "words"),
    [
        ("X ~ binomial(10, p);Var[X] = 2.1;p", {}, "p = 0.3; p = 0.7"),
        ("X ~ discrete(1=0.6, 2=p, 3=0.5);E[X]", {}, "rules out"),
        ("X ~ poisson(a);E[X] = 2;Var[X] = 3;a", {}, "No values"),
        ("P(A) = 0.5;E[T | A] = 1;E[T | not A] = 3;E[T] = 5;E[T]", {}, "contradict"),
        ("P(A) = 0.5;E[T | A] = 1;E[T | not A] = 1 + E[T];E[T] = 5;E[T]", {}, "contradict"),
        ("P(A) = 0.5;E[T | A] = 1;E[T | not A] = 1 + 2E[T];E[T]", {}, "below 1"),
        ("E[X] = -1;X >= 0;E[X]", {}, "contradict"),
        ("X ~ normal(mu, sd=1);P(X < mu) = 0.5;mu", {}, "do not fix mu"),
        ("X ~ exponential(1);argmax(a, P(X < a))", {}, "No greatest value"),
        ("E[X] = 4;P(X >= 10)", {"approx": "markov"}, "negative"),
        ("E[X] = 4;SD[X] = 1;P(X > 9 or X = 4)", {"approx": "chebyshev"}, "tail"),
        ("E[X] = 4;SD[X] = 1;1 - P(X > 9)", {"approx": "chebyshev"}, "one probability"),
        ("X ~ exponential(1);P(X > 2)", {"approx": "poisson"}, "counts"),
        ("X ~ cauchy(0, 1);P(X > 1)", {"approx": "normal"}, "to be finite"),
        ("X ~ exponential(a);P(X > t)", {"solve": "a", "target": 0.5}, "no other letter"),
        ("X ~ die(6);P(X > 2)", {"sweep": "n=1..3"}, "no letter"),
    ],
)
def test_refusals(problem, options, words):
    with pytest.raises(InputError, match=words):
        calc(problem, **options)


def test_solve_for_a_count_shows_the_algebra():
    result = calc("X ~ binomial(n, 1/216);P(X >= 1)", solve="n", target=0.5)
    assert result.value == math.ceil(math.log(0.5) / math.log(215 / 216))
    assert "n ≥ ln" in result.render()


def test_sweep_and_each_give_letters_their_values():
    problem = "X ~ poisson(lambda);P(X <= k)"
    rows = calc(problem, each={"λ": [2, 3.5], "k": [1, 2]})
    assert rows.value == pytest.approx(stats.poisson.cdf([1, 2], [2, 3.5]))
    assert calc(f"k = 0;{problem}", sweep="lambda=1..3")["sweep.3.value"] == pytest.approx(math.exp(-3))


@pytest.mark.parametrize(("question", "is_shown"), [("E[T]", False), ("E[T | not A]", True)])
def test_a_first_step_mean_is_put_back_only_where_that_is_needed(question, is_shown):
    working = probcli.calc("P(A) = 1/4", "E[T | A] = 1", "E[T | not A] = 1 + E[T]", question).render()
    assert ("1 + 4 = 5" in working) == is_shown
