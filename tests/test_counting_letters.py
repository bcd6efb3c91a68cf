"""Counting with letters, against a list of every outcome at small values of the letters."""

import re
from fractions import Fraction
from itertools import groupby, pairwise, permutations, product

import pytest
import sympy

import probcli
from probcli.core.errors import InputError


def balls(r, b):
    return ["red"] * r + ["blue"] * b


def numbers(n):
    return range(1, n + 1)


# Every outcome in its order, with like items told apart. There are none where the sizes make no sense.
OUTCOMES = {
    "draw(k, red=r, blue=b)": lambda k, r, b: permutations(balls(r, b), k),
    "draw(2, red=r, blue=b)": lambda r, b: permutations(balls(r, b), 2),
    "draw(k, 1..n)": lambda k, n: permutations(numbers(n), k),
    "repeat(n, 1..m)": lambda n, m: product(numbers(m), repeat=n),
    "repeat(n, die(3))": lambda n: product(numbers(3), repeat=n),
    "shuffle(1..n)": lambda n: permutations(numbers(n)),
    "circle(1..n)": lambda n: permutations(numbers(n)),
    "shuffle(red=r, blue=b)": lambda r, b: permutations(balls(r, b)),
}


def matches(v):
    return sum(item == place for place, item in enumerate(v, 1))


def runs(v, item):
    return sum(key == item for key, _ in groupby(v))


def distance(v, first, second):
    return abs(v.index(first) - v.index(second))


# The quantity in one outcome: None where a condition fails, and an error where the question makes no sense.
QUESTIONS = {
    "draw(k, red=r, blue=b)": {
        "P(count(V, red) = j)": lambda v, j: v.count("red") == j,
        "P(count(V, red) >= 1)": lambda v: "red" in v,
        "P(distinct(V) = 2)": lambda v: len(set(v)) == 2,
        "P(V[j] = red and V[1] = red)": lambda v, j: dict(enumerate(v, 1))[j] == v[0] == "red",
        "Var[count(V, red)]": lambda v: v.count("red"),
        "P(V[1] = red and V[2] = blue)": lambda v: (v[1], v[0]) == ("blue", "red"),
        "P(V[1] = red | V[2] = red)": lambda v: v[0] == "red" if v[1] == "red" else None,
    },
    "draw(2, red=r, blue=b)": {"P(distinct(V) = 1)": lambda v: v[0] == v[1]},
    "draw(k, 1..n)": {
        "P(max(V) = j)": lambda v, j: max(v) == j,
        "E[max(V)]": lambda v: max(v),
        "E[min(V)]": lambda v: min(v),
        "Var[max(V)]": lambda v: max(v),
        "Var[sum(V)]": lambda v: sum(v),
        "E[V[1] * V[2]]": lambda v: v[0] * v[1],
        "P(V[1] < V[2])": lambda v: v[0] < v[1],
    },
    "repeat(n, 1..m)": {
        "P(distinct(V) < n)": lambda v: len(set(v)) < len(v),
        "P(distinct(V) = j)": lambda v, j: len(set(v)) == j,
        "P(distinct(V) = n - 1)": lambda v: len(set(v)) == len(v) - 1,
        "E[min(V)]": lambda v: min(v),
        "Var[distinct(V)]": lambda v: len(set(v)),
        "P(max(V) <= j)": lambda v, j: max(v) <= j,
        "P(count(V, 1) >= j)": lambda v, j: v.count(1) >= j,
        "E[2^count(V, 1)]": lambda v: 2 ** v.count(1),
    },
    "repeat(n, die(3))": {
        "E[max(V)]": lambda v: max(v),
        "P(min(V) = 1 and max(V) = 3)": lambda v: (min(v), max(v)) == (1, 3),
        "P(1 in V and 2 in V)": lambda v: 1 in v and 2 in v,
        "P(count(V, 1) = j and count(V, 2) = 1)": lambda v, j: (v.count(1), v.count(2)) == (j, 1),
        "P(first(V, 3) = 2)": lambda v: 3 in v and v.index(3) == 1,
    },
    "shuffle(1..n)": {
        "Var[matches(V)]": lambda v: matches(v),
        "P(matches(V) = j)": lambda v, j: matches(v) == j,
        "P(together(V, 1, 2))": lambda v: distance(v, 1, 2) == 1,
        "P(V[1] = 1 or V[2] = 2)": lambda v: v[1] == 2 or v[0] == 1,
        "P(V[n] = 1)": lambda v: v[-1] == 1,
    },
    "circle(1..n)": {"P(together(V, 1, 2))": lambda v: distance(v, 1, 2) in (1, len(v) - 1)},
    "shuffle(red=r, blue=b)": {
        "E[last(V, red)]": lambda v: len(v) - v[::-1].index("red"),
        "P(apart(V, red))": lambda v: ("red", "red") not in pairwise(v),
        "P(together(V, red))": lambda v: runs(v, "red") == 1,
        "P(runs(V, red) = j)": lambda v, j: runs(v, "red") == j,
    },
}


def letters_of(function):
    return function.__code__.co_varnames[: function.__code__.co_argcount]


def by_listing(question, quantities):
    mean = Fraction(sum(quantities), len(quantities))
    return sum((x - mean) ** 2 for x in quantities) / len(quantities) if question.startswith("Var") else mean


@pytest.mark.parametrize(("law", "question"), [(law, each) for law in QUESTIONS for each in QUESTIONS[law]])
def test_a_formula_agrees_with_a_list_of_the_outcomes(law, question):
    result = probcli.calc(f"V ~ {law}", question, time_limit=60)
    formula, quantity, checked = sympy.sympify(result.formulas["value"]), QUESTIONS[law][question], 0
    sizes, own = letters_of(OUTCOMES[law]), letters_of(quantity)[1:]
    small = range(1, 7 - len(sizes))
    for values in product(*[small] * len(sizes), *[range(-1, 5)] * len(own)):
        try:
            quantities = [quantity(v, *values[len(sizes) :]) for v in OUTCOMES[law](*values[: len(sizes)])]
        except (LookupError, ValueError):
            continue
        if quantities := [x for x in quantities if x is not None]:
            at = dict(zip(sympy.symbols([*sizes, *own]), values, strict=True))
            assert formula.subs(at).doit() == by_listing(question, quantities), at
            checked += 1
    assert checked >= 4


def working(problem):
    return re.sub(r"[\s│]+", " ", probcli.calc(*problem.split(";"), time_limit=60).render())


@pytest.mark.parametrize(
    ("problem", "shown"),
    [
        ("V ~ draw(k, red=r, blue=b); P(V[2] = red)", ["= r/(b + r)", "k ≥ 2"]),
        ("V ~ shuffle(1..n); P(together(V, 1, 2))", ["(n − 1)!·2!/n! = 2/n", "For n ≥ 2."]),
        ("V ~ shuffle(1..n); ways(together(V, 1..k))", ["(n + 1 − k)!·k!", "1 ≤ k ≤ n"]),
        ("V ~ shuffle(boy=b, girl=g); ways(apart(V, girl))", ["C(b + 1, g) if g ≤ b + 1", "g of the b + 1 gaps"]),
        ("V ~ repeat(n, coin(p)); Var[count(V, H)]", ["= np(1 − p)"]),
        ("V ~ shuffle(deck); P(V[k] = ace)", ["= 1/13", "1 ≤ k ≤ 52"]),
        ("A, B ~ urn(n); Cov[A, B]", ["−(n + 1)/12"]),
    ],
)
def test_the_working_is_a_books(problem, shown):
    text = working(problem)
    assert [part for part in shown if part not in text] == []


@pytest.mark.parametrize(
    "problem",
    [
        "V ~ repeat(n, coin); P(run(V, H) >= 3)",
        "V ~ draw(k, 1..n); P(sum(V) = 5)",
        "V ~ draw(3, 1..n); P(count(V, even) = 1)",
        "V ~ draw(3, 1..n); P(straight(V))",
        "V ~ shuffle(1..n); P(1 in V[1..k])",
        "V ~ shuffle(1..5); P(V[k] = 1 and matches(V) = 2)",
        "V ~ circle(boy=n, girl=n); ways(V)",
    ],
)
def test_what_has_no_formula_is_refused(problem):
    with pytest.raises(InputError, match="Counting needs a number here"):
        probcli.calc(*problem.split(";"), time_limit=60)
