"""Problems that are given by facts alone."""

import random
from fractions import Fraction as F
from itertools import product

import pytest
from support import refusal

import probcli
from probcli.core.errors import InputError


def solved(problem):
    return probcli.calc(*problem.split("; "))


@pytest.mark.parametrize(
    ("problem", "value"),
    [
        ("P(A) = P(B); P(A and not B) - P(B and not A)", 0),
        ("P(A or B) = 0.7; P(A and B) = 0.2; P(A) + P(B) - 1", -0.1),
        ("E[X] = E[Y] + 2; E[X] - E[Y]", 2),
        ("Var[X + Y] = 10; Var[X - Y] = 6; Var[X] + Var[Y]", 8),
    ],
)
def test_a_sum_may_be_settled_though_its_terms_are_open(problem, value):
    assert solved(problem).answers["value"] == value


@pytest.mark.parametrize(
    ("problem", "holds"),
    [
        ("P(A) = 0.5; P(B) = 0.4; P(A or B) = 0.7; independent(A, B)?", True),
        ("P(A) = 0.5; P(B) = 0.4; P(A or B) = 0.8; independent(A, B)?", False),
        ("P(A | B) = 0.5; P(A | not B) = 0.5; independent(A, B)?", True),
        ("P(A | B) = 0.5; P(A) = 0.4; independent(B, A)?", False),
        ("P(A) = 0.5; P(B) = 0.4; independent(A, B); independent(not A, B)?", True),
        ("P(A) = 0.5; P(B) = 0.4; exclusive(A, B); independent(A, B)?", False),
        ("P(A) = 0.5; P(B) = 0.4; P(A or B) = 0.9; exclusive(A, B)?", True),
        ("P(A) = 0.7; P(B) = 0.6; exclusive(A, B)?", False),
        ("P(A) = 0.5; P(B) = 0.4; exclusive(A, B); partition(A, B)?", False),
        ("Var[X] = 1; Var[Y] = 1; Var[X + Y] = 3; independent(X, Y)?", False),
        # Any two of these are independent, and all three are not.
        ("P(A) = P(B) = P(C) = 1/2; P(AB) = P(AC) = P(BC) = P(ABC) = 1/4; independent(A, C)?", True),
        ("P(A) = P(B) = P(C) = 1/2; P(AB) = P(AC) = P(BC) = P(ABC) = 1/4; independent(A, B, C)?", False),
    ],
)
def test_whether_a_declaration_holds(problem, holds):
    assert solved(problem).answers["value"] is holds


@pytest.mark.parametrize(
    ("problem", "words"),
    [
        ("P(A) = 0.5; P(B) = 0.4; independent(A, B)?", "open"),
        ("P(A) = 0.5; P(B) = 0.4; exclusive(A, B)?", "open"),
        ("Cov[X, Y] = 0; independent(X, Y)?", "open"),
        ("P(A) = 0.5; P(B) = 0.4; P(A or B) - P(A)", "from 0 to 0.4"),
        ("Corr[X, Y] = 0.9; Corr[Y, Z] = 0.9; Corr[X, Z] = -0.9; Corr[X, Y]", "contradict"),
        ("E[X^4] = -1; E[X^4]", "impossible"),
    ],
)
def test_refusals(problem, words):
    with pytest.raises(InputError, match=words):
        solved(problem)


def test_equations_are_shown_with_their_solution():
    # P(A) + P(B) = 0.9, so P(B) = 0.3, and B without A has 0.1.
    working = str(solved("P(A) = 2P(B); P(A or B) = 0.7; P(A and B) = 0.2; P(B)"))
    assert "p₁ + p₂ + p₃ = 0.7" in working
    assert "p₂ = 0.1" in working
    assert "Var[X] − 2" in str(solved("Var[X + Y] = 10; Var[X - Y] = 6; Cov[X, Y]"))


EVENTS = {
    "A": lambda a, b, c: a,
    "B": lambda a, b, c: b,
    "C": lambda a, b, c: c,
    "A'": lambda a, b, c: not a,
    "AB": lambda a, b, c: a and b,
    "B - C": lambda a, b, c: b and not c,
    "A or B": lambda a, b, c: a or b,
    "A'C": lambda a, b, c: c and not a,
    "AB or C": lambda a, b, c: (a and b) or c,
}


def test_whatever_is_answered_holds_in_the_model_that_gave_the_facts():
    rng, answered = random.Random(3), 0
    for _ in range(40):
        weights = {way: rng.randint(1, 9) for way in product([False, True], repeat=3)}
        truths = {}
        for event, given in product(EVENTS, ["", "A", "B", "C", "A'"]):
            ways = [way for way in weights if not given or EVENTS[given](*way)]
            chance = F(sum(weights[way] for way in ways if EVENTS[event](*way)), sum(map(weights.get, ways)))
            truths[f"P({event} | {given})" if given else f"P({event})"] = chance
        question, *facts = rng.sample(list(truths), 11)
        try:
            result = probcli.calc(*(f"{fact} = {truths[fact]}" for fact in ["P(C)", *facts]), question)
        except InputError as refusal:
            assert "open" in str(refusal)
        else:
            assert result.answers["value"] == pytest.approx(float(truths[question]))
            assert str(result)
            answered += 1
    assert answered > 20


@pytest.mark.parametrize(
    ("problem", "value"),
    [
        ("independent(A, B); P(A'B') = 1/9; P(AB') = P(A'B); P(A)", F(2, 3)),
        ("independent(A, B, C); P(A) = P(B) = P(C); P(A or B or C) = 19/27; P(A and B)", F(1, 9)),
        ("independent(A, B, C); P(AB') = 1/4; P(BC') = 1/12; P(AC) = 2/9; P(A or B or C)", F(5, 6)),
        ("independent(A, B); P(AB) = 0.12; P(A or B) = 0.58; a > 0.35; P(B)", F(3, 10)),
        (
            "independent(A, B); independent(A, C); independent(B, C); P(A) = P(B) = P(C); P(ABC) = 0; "
            "P(A or B or C) = 9/16; P(C)",
            F(1, 4),
        ),
    ],
)
def test_independent_events_whose_probabilities_are_unknown(problem, value):
    assert solved(problem).exact["value"] == value


@pytest.mark.parametrize("problem", ["independent(A, B); P(A or B) = 0.58; P(B)", "independent(A, B); P(A and B)"])
def test_independence_alone_leaves_them_open(problem):
    with pytest.raises(InputError, match="open"):
        solved(problem)


@pytest.mark.parametrize(
    ("problem", "value"),
    [
        ("independent(A, B, C); P(A) = 0.9; P(B) = 0.8; P(C) = 0.7; P(A + B + C = 1)", F(54 + 24 + 14, 1000)),
        ("P(A) = 0.5; P(B) = 0.4; P(AB) = 0.1; P(A > B)", F(4, 10)),
        ("P(A) = 0.5; P(B) = 0.4; E[10A - I(not B) + 1]", F(54, 10)),
    ],
)
def test_an_event_counts_as_one_where_it_holds(problem, value):
    assert solved(problem).exact["value"] == value


def test_part_of_a_null_event_is_null():
    result = solved("P(A) = P(B) = P(C) = 1/4; P(AB) = P(BC) = 0; P(AC) = 1/8; P(A or B or C)")
    assert result.exact["value"] == F(5, 8)
    assert "Inclusion and exclusion" in result.render()
    assert result.render().count("is read as") == 1


def test_a_capital_letter_as_a_parameter_gets_a_hint():
    with pytest.raises(InputError, match="small letter, such as l"):
        solved("X ~ uniform(0, L); E[X]")


@pytest.mark.parametrize(
    ("facts", "cause"),
    [
        (["P(A) = 1/4", "E[T + S] = 2", "E[S] = 1", "E[T | A] = 1", "E[T | not A] = 5"], "its cases make E[T] 4"),
        (["P(A) = 1/4", "E[T + S | A] = 2", "E[S | A] = 1", "E[T | A] = 5", "E[T | not A] = 5"], "its terms make"),
    ],
)
def test_conditional_means_that_contradict_each_other_are_refused(facts, cause):
    assert cause in refusal(["calc", *facts, "E[T]"])
