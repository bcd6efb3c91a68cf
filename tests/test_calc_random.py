"""calc against independent references, on seeded random problems."""

import itertools
import math
import random
from fractions import Fraction

import numpy as np
import pytest
from scipy import integrate, optimize, stats

import probcli


def random_number(rng, names, depth):
    """An expression as calc reads it and as a Python function of the outcome."""
    if depth == 0 or rng.random() < 0.2:
        if rng.random() < 0.25:
            value = rng.randint(0, 4)
            return str(value), lambda outcome: value
        name = rng.choice(names)
        return name, lambda outcome: outcome[name]
    (a, f), (b, g) = (random_number(rng, names, depth - 1) for _ in range(2))
    event, holds = random_event(rng, names, depth - 1)
    return rng.choice(
        [
            (f"({a} + {b})", lambda o: f(o) + g(o)),
            (f"({a} - {b})", lambda o: f(o) - g(o)),
            (f"({a} * {b})", lambda o: f(o) * g(o)),
            (f"({a} / 2)", lambda o: Fraction(f(o), 2)),
            (f"({a}^2)" if a.isalnum() else f"(-{a})", lambda o: f(o) ** 2 if a.isalnum() else -f(o)),
            (f"max({a}, {b})", lambda o: max(f(o), g(o))),
            (f"min({a}, {b})", lambda o: min(f(o), g(o))),
            (f"abs({a} - 2)", lambda o: abs(f(o) - 2)),
            (f"mod({a}, 3)", lambda o: f(o) % 3),
            (f"if({event}, {a}, {b})", lambda o: f(o) if holds(o) else g(o)),
            (f"({a} * I({event}))", lambda o: f(o) * holds(o)),
        ]
    )


def random_event(rng, names, depth):
    if depth and rng.random() < 0.4:
        (a, f), (b, g) = (random_event(rng, names, depth - 1) for _ in range(2))
        return rng.choice(
            [
                (f"({a} and {b})", lambda o: f(o) and g(o)),
                (f"({a} or {b})", lambda o: f(o) or g(o)),
                (f"(not {a})", lambda o: not f(o)),
            ]
        )
    (a, f), (b, g) = (random_number(rng, names, depth) for _ in range(2))
    return rng.choice(
        [
            (f"({a} < {b})", lambda o: f(o) < g(o)),
            (f"({a} >= {b})", lambda o: f(o) >= g(o)),
            (f"({a} = {b})", lambda o: f(o) == g(o)),
            (f"({a} != {b})", lambda o: f(o) != g(o)),
            (f"(0 < {a} <= 3)", lambda o: 0 < f(o) <= 3),
            (f"({a} in {{1, 2}})", lambda o: f(o) in (1, 2)),
        ]
    )


def random_law(rng):
    n, p = rng.randint(2, 4), rng.choice([Fraction(1, 2), Fraction(1, 3)])
    values, weights = rng.sample(range(-3, 6), n), [rng.randint(1, 5) for _ in range(n)]
    table = {value: Fraction(weight, sum(weights)) for value, weight in zip(values, weights, strict=True)}
    written = f"discrete({', '.join(f'{value}={share}' for value, share in table.items())})"

    def copies(combine):
        law = {}
        for a, b in itertools.product(table, repeat=2):
            law[combine(a, b)] = law.get(combine(a, b), 0) + table[a] * table[b]
        return law

    return rng.choice(
        [
            (f"die({n})", {k + 1: Fraction(1, n) for k in range(n)}),
            (f"bernoulli({p})", {0: 1 - p, 1: p}),
            (f"binomial({n}, {p})", {k: math.comb(n, k) * p**k * (1 - p) ** (n - k) for k in range(n + 1)}),
            (written, table),
            (f"sum(2, {written})", copies(lambda a, b: a + b)),
            (f"mean(2, {written})", copies(lambda a, b: Fraction(a + b, 2))),
            (f"min(2, {written})", copies(min)),
        ]
    )


@pytest.mark.parametrize("seed", range(100))
def test_finite_problems_equal_plain_enumeration(seed):
    rng = random.Random(seed)
    laws = {name: random_law(rng) for name in "XYZ"[: rng.randint(1, 3)]}
    names = list(laws)
    (a, f), (b, g) = (random_number(rng, names, 2) for _ in range(2))
    (event, holds), (condition, given) = (random_event(rng, names, 1) for _ in range(2))
    if seed % 2:
        condition, given = "", lambda outcome: True
    space = [
        (outcome, math.prod(p for _, p in choice))
        for choice in itertools.product(*(law.items() for _, law in laws.values()))
        if given(outcome := dict(zip(names, (value for value, _ in choice), strict=True)))
    ]
    bar = f" | {condition}" if condition else ""
    statements = [f"{name} ~ {text}" for name, (text, _) in laws.items()]
    statements += [f"P({event}{bar})", f"E[{a}{bar}]", f"Var[{a}{bar}]", f"Cov[{a}, {b}{bar}]"]
    if not space:
        with pytest.raises(probcli.InputError, match="probability 0"):
            probcli.calc(*statements)
        return

    def mean(h):
        return sum(h(outcome) * p for outcome, p in space) / sum(p for _, p in space)

    spreads = [mean(lambda o, h=h: f(o) * h(o)) - mean(f) * mean(h) for h in (f, g)]
    assert list(probcli.calc(*statements).exact["values"].values()) == [mean(holds), mean(f), *spreads], statements


CONTINUOUS = {
    "normal(1, sd=2)": stats.norm(1, 2),
    "exponential(0.5)": stats.expon(scale=2),
    "uniform(-1, 3)": stats.uniform(-1, 4),
    "gamma(2.5, rate=2)": stats.gamma(2.5, scale=0.5),
    "gamma(3, rate=1)": stats.gamma(3),
    "beta(2, 3)": stats.beta(2, 3),
    "beta(1.5, 2.5)": stats.beta(1.5, 2.5),
    "lognormal(0, sdlog=0.5)": stats.lognorm(0.5),
    "laplace(1, 1)": stats.laplace(1, 1),
    "weibull(shape=2, scale=3)": stats.weibull_min(2, scale=3),
    "t(6)": stats.t(6),
    "pdf(x, 0, 2)": stats.triang(1, 0, 2),
}
COUNTS = {
    "poisson(3)": stats.poisson(3),
    "geometric(0.3)": stats.geom(0.3),
    "negbinomial(2, 0.4)": stats.nbinom(2, 0.4),
}
FUNCTIONS = {
    "X^2": lambda x: x**2,
    "abs(X - 1)": lambda x: abs(x - 1),
    "max(X, 1)^3": lambda x: np.maximum(x, 1) ** 3,
    "1/(1 + X^2)": lambda x: 1 / (1 + x**2),
    "exp(-abs(X))": lambda x: np.exp(-abs(x)),
}


def integral(law, function, low, high, kinks):
    low, high = max(low, law.support()[0]), min(high, law.support()[1])
    cuts = [low, *sorted(x for x in {*kinks} if low < x < high), high]
    pieces = itertools.pairwise(cuts)
    return sum(integrate.quad(lambda x: function(x) * law.pdf(x), a, b, epsabs=0, epsrel=1e-10)[0] for a, b in pieces)


@pytest.mark.parametrize("seed", range(12))
def test_one_continuous_variable_agrees_with_scipy(seed):
    rng = random.Random(seed)
    (text, law), (g, function) = list(CONTINUOUS.items())[seed % 12], rng.choice(list(FUNCTIONS.items()))
    low = round(law.ppf(rng.uniform(0.05, 0.9)), 2)
    found = probcli.calc(f"X ~ {text}", f"E[{g} | X > {low}]").value
    assert found == pytest.approx(integral(law, function, low, math.inf, [0, 1]) / law.sf(low), rel=1e-8)


@pytest.mark.parametrize("seed", range(12))
def test_two_continuous_variables_agree_with_scipy(seed):
    rng = random.Random(seed)
    (first, x), (second, y) = list(CONTINUOUS.items())[seed % 12], rng.choice(list(CONTINUOUS.items()))
    slope = rng.choice([1, -1, 2, -0.5])
    level = round(y.median() + slope * x.ppf(rng.uniform(0.2, 0.8)), 1)
    found = probcli.calc(f"X ~ {first}", f"Y ~ {second}", f"P(Y + {slope}*X < {level})").value
    kinks = [1, *((level - end) / slope for end in (*y.support(), 1))]
    assert found == pytest.approx(integral(x, lambda t: y.cdf(level - slope * t), -math.inf, math.inf, kinks), rel=1e-8)


@pytest.mark.parametrize(("first", "second"), list(itertools.combinations_with_replacement(COUNTS, 2)))
def test_two_counts_agree_with_a_double_sum(first, second):
    x, y = np.meshgrid(np.arange(200), np.arange(200))
    weights = COUNTS[first].pmf(x) * COUNTS[second].pmf(y)
    questions = {"P(X > Y + 1)": x > y + 1, "P(X + 2Y = 7)": x + 2 * y == 7, "E[max(X, Y)]": np.maximum(x, y)}
    found = probcli.calc(f"X ~ {first}", f"Y ~ {second}", *questions).answers["values"]
    assert list(found.values()) == pytest.approx([(g * weights).sum() for g in questions.values()], rel=1e-11)


def random_proposition(rng, depth):
    if depth == 0 or rng.random() < 0.3:
        index = rng.randrange(3)
        return "ABC"[index], np.array([atom >> index & 1 for atom in range(8)], dtype=bool)
    (a, left), (b, right) = (random_proposition(rng, depth - 1) for _ in range(2))
    return rng.choice([(f"({a} and {b})", left & right), (f"({a} or {b})", left | right), (f"(not {a})", ~left)])


@pytest.mark.parametrize("seed", range(50))
def test_facts_give_the_true_value_or_the_range_of_a_linear_program(seed):
    rng = random.Random(seed)
    truth = np.array([rng.randint(1, 9) for _ in range(8)])
    everything = np.ones(8, dtype=bool)
    facts, rows = ["P(A or B or C or not A) = 1"], []
    for _ in range(rng.randint(2, 9)):
        (event, top), (condition, bottom) = random_proposition(rng, 1), random_proposition(rng, 1)
        bar, bottom = (f" | {condition}", bottom) if rng.random() < 0.4 else ("", everything)
        value = Fraction(int(truth[top & bottom].sum()), int(truth[bottom].sum()))
        facts.append(f"P({event}{bar}) = {value}")
        rows.append((top & bottom) - float(value) * bottom)
    question, mask = random_proposition(rng, 2)
    low, high = (
        side * optimize.linprog(side * mask, A_eq=[everything, *rows], b_eq=[1] + [0] * len(rows)).fun
        for side in (1.0, -1.0)
    )
    if high - low < 1e-9:
        found = probcli.calc(*facts, f"P({question})").exact["value"]
        assert found == Fraction(int(truth[mask].sum()), int(truth.sum()))
        return
    with pytest.raises(probcli.InputError, match="open") as refused:
        probcli.calc(*facts, f"P({question})")
    ends = str(refused.value).partition("anything from ")[2].partition(". Give")[0].split(" to ")
    assert [float(Fraction(end)) for end in ends] == pytest.approx([low, high], abs=1e-6)
