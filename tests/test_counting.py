"""Counting, against the answers of textbooks and against a list of every outcome."""

import math
import random
from collections import Counter
from fractions import Fraction
from itertools import combinations, groupby, pairwise, permutations, product

import pytest
import sympy
from displayed import check_working

import probcli
from probcli.core.counting import statistics as of
from probcli.core.counting.count import all_cases, cases_in, count_by_hand, law_of, merged
from probcli.core.counting.experiment import DECK, ITSELF, RANK, SUIT, Experiment, Group
from probcli.core.counting.recurrence import by_recurrence
from probcli.core.errors import InputError
from probcli.core.formula.expr import evaluate

C, F = math.comb, math.factorial


def exact(problem):
    result = probcli.calc(*problem.split(";"))
    result.render()
    check_working(result)
    return result.exact["value"]


def working(problem):
    return " ".join(probcli.calc(*problem.split(";")).render().split())


def derangements(n):
    return sum((-1) ** k * F(n) // F(k) for k in range(n + 1))


TEXTBOOK = {
    "V ~ draw(5, deck); ways(shape(ranks(V)) = (3, 2))": 3744,
    "V ~ draw(5, deck); ways(shape(ranks(V)) in {(2, 1, 1, 1), (2, 2, 1)})": 1098240 + 123552,
    "V ~ draw(5, deck); ways(distinct(suits(V)) = 1 and distinct(ranks(V)) = 5)": 5148,
    "V ~ draw(5, deck); ways(straight(V))": 10 * 4**5,
    "V ~ draw(5, deck); ways(straight(V) and distinct(suits(V)) > 1)": 10200,
    "V ~ draw(5, deck); ways(straight(V) and distinct(suits(V)) = 1)": 40,
    "V ~ draw(5, deck); ways(distinct(suits(V)) = 1 and not straight(V))": 5108,
    "V ~ draw(5, deck); ways(distinct(ranks(V)) = 5 and distinct(suits(V)) > 1 and not straight(V))": 1302540,
    "V ~ draw(5, deck); ways(max(ranks(V)) <= jack)": C(40, 5),
    "V ~ repeat(5, die(6)); ways(straight(V))": 2 * F(5),
    "V ~ draw(5, deck); ways(straight(V) and count(V, heart) = 2)": 10 * C(5, 2) * 3**3,
    "V ~ draw(2, deck); P(count(V, ace) = 2 | ace of spades in V)": Fraction(3, 51),
    "V ~ draw(5, 1..8); ways(not (1 in V and 2 in V))": C(8, 5) - C(6, 3),
    "V ~ draw(13, deck); ways(max(shape(ranks(V))) = 4)": 13 * C(48, 9) - C(13, 2) * C(44, 5) + C(13, 3) * 40,
    "V ~ draw(13, deck); ways(max(shape(suits(V))) >= 7)": 4 * sum(C(13, k) * C(39, 13 - k) for k in range(7, 14)),
    "V ~ repeat(88, 1..365); ways(max(shape(V)) < 3)": sum(
        C(365, k) * C(365 - k, 88 - 2 * k) * F(88) // 2**k for k in range(45)
    ),
    "V ~ shuffle(deck); P(count(V[1..13], ace) = count(V[14..26], ace) = count(V[27..39], ace) = 1)": Fraction(
        13**4, C(52, 4)
    ),
    "V ~ shuffle(deck); P(shape(suits(V[14..26])) = (4, 3, 3, 3))": Fraction(4 * C(13, 4) * C(13, 3) ** 3, C(52, 13)),
    "V ~ shuffle(red=3, black=7); ways(first(V, red) is odd)": C(9, 2) + C(7, 2) + C(5, 2) + C(3, 2),
    "V ~ shuffle(red=20, blue=10); P(last(V, red) < last(V, blue))": Fraction(1, 3),
    "V ~ shuffle(good=7, bad=3); ways(last(V, bad) = 6)": C(5, 2),
    "V ~ draw(5, deck); Cov[count(V, ace), count(V, heart)]": 0,
    "V ~ repeat(5, 1..4); Cov[count(V, 1..2), count(V, 2..4)]": 5 * (Fraction(1, 4) - Fraction(3, 8)),
    "V ~ draw(2, red=3, blue=3); ways(first(V, red) > 2)": 3 * 2,
    "V ~ draw(3, deck); ways(first(V, ace) = 3)": 48 * 47 * 4,
    "V ~ draw(3, 1..9); A = 1 in V; B = 2 in V; P(A | B)": Fraction(2, 8),
    "V ~ shuffle(W=8, L=6); ways(runs(V, W) = 3)": C(7, 2) * C(7, 3),
    "V ~ repeat(500, coin); E[runs(V)]": Fraction(501, 2),
    "V ~ repeat(3, red=5, blue=6, green=8); ways(distinct(V) = 3)": 6 * 5 * 6 * 8,
    "V ~ draw(5, deck); ways(count(V, ace and red) = 2)": C(50, 3),
    "V ~ draw(5, deck); ways(count(V, 2..9) = 5)": C(32, 5),
    "V ~ draw(5, deck); Var[count(V, hearts)]": Fraction(5 * 13 * 39 * 47, 52 * 52 * 51),
    "V ~ draw(13, deck); ways(shape(suits(V)) = (5, 4, 4, 0))": 12 * C(13, 5) * C(13, 4) ** 2,
    "V ~ draw(2, deck); P(V[1] = ace and V[2] = heart)": Fraction(1, 52),
    "V ~ draw(2, deck); P(rank(V[1]) = rank(V[2]))": Fraction(1, 17),
    "V ~ draw(2, deck); P(V[2] != ace | V[1] in {ace, king})": Fraction(95, 102),
    "V ~ draw(4, 0..9); ways(V[1] != 0 and mod(V[4], 2) = 0)": 2296,
    "V ~ draw(3, 1..10); ways(V[1] = 1) / ways(V)": Fraction(1, 10),
    "V ~ draw(3, 1..10); A = V[1] = 1; ways(A) + ways(max(V) = 3)": 72 + 6,
    "V ~ draw(3, 1..1000); P(V[1] < V[2] < V[3])": Fraction(1, 6),
    "V ~ draw(6, 1..49); E[max(V)]": Fraction(6 * 50, 7),
    "V ~ repeat(2, 1..365); P(V[1] = V[2])": Fraction(1, 365),
    "V ~ repeat(100, 1..365); P(distinct(V) = 100)": Fraction(math.perm(365, 100), 365**100),
    "V ~ repeat(4, die(6)); ways(sum(V) = 14)": 146,
    "V ~ repeat(500, die(6)); Var[sum(V)]": Fraction(500 * 35, 12),
    "V ~ repeat(20, coin); ways(apart(V, H))": 17711,
    "V ~ repeat(5, coin(0.3)); P(first(V, H) = 3)": Fraction(147, 1000),
    "V ~ shuffle(MISSISSIPPI); ways(V)": 34650,
    "V ~ shuffle(MISSISSIPPI); ways(apart(V, S))": 7350,
    "V ~ shuffle(1..100); Var[matches(V)]": 1,
    "V ~ shuffle(1..30); ways(matches(V) = 2)": C(30, 2) * derangements(28),
    "V ~ circle(1..8); ways(apart(V, 1, 2) and apart(V, 3, 4) and apart(V, 5, 6) and apart(V, 7, 8))": 1488,
    "V ~ circle(boy=4, girl=4); P(apart(V, girl))": Fraction(F(3) * F(4), F(7)),
    "A, B, C, D ~ urn(ace=4, other=48); P(A = ace or B = ace or C = ace or D = ace)": 1 - Fraction(C(48, 4), C(52, 4)),
    "A, B ~ urn(52); Cov[A, B]": Fraction(-53, 12),
    "V ~ shuffle(deck); P(first(V, ace) < first(V, face))": Fraction(4, 16),
    "V ~ shuffle(1..9); ways(first(V, 1) < first(V, 2))": F(9) // 2,
    "V ~ shuffle(1..7); ways(together(V, 1, 2) and apart(V, 3, 4, 5))": F(3) * 2 * 4 * 3 * 2,
    "V ~ shuffle(boy=3, girl=3); P(apart(V, boy) and apart(V, girl))": Fraction(2, C(6, 3)),
    "V ~ draw(13, deck); P(count(V, ace) = 4 or count(V, king) = 4)": Fraction(2 * C(48, 9) - C(44, 5), C(52, 13)),
    "X ~ die(6); V ~ repeat(3, X); P(max(V) = 6)": Fraction(91, 216),
    "V ~ shuffle(a=2, b=1, c=2); ways(first(V, b) > first(V, a))": 30 * 2 // 3,
    "V ~ shuffle(deck); P(first(V, ace) = 1 and first(V, king) = 3)": Fraction(4 * 47 * 4, 52 * 51 * 50),
    "V ~ repeat(10, coin); ways(run(V) < 4)": 2 * 274,
    "X, Y ~ die(6); ways(X + Y = 7)": 6,
    "V, W ~ draw(2, 1..4); ways(max(V) = max(W))": 1 + 4 + 9,
    "V ~ draw(3, red=4, blue=5); X ~ die(6); P(count(V, red) > X)": Fraction(30 + 4 * 2, 84 * 6),
    "V ~ repeat(4, coin); Y ~ binomial(count(V, H), 1/2); P(Y = 1)": Fraction(4 * 27, 256),
    "V ~ repeat(4, coin); U ~ uniform(0, 4); P(U < count(V, H))": Fraction(1, 2),
    "V ~ draw(2, 1..4); E[E[max(V) | min(V)]]": Fraction(20, 6),
}


@pytest.mark.parametrize("problem", TEXTBOOK)
def test_textbook_problems(problem):
    assert exact(problem) == TEXTBOOK[problem]


@pytest.mark.parametrize(
    ("problem", "words"),
    [
        ("V ~ draw(5, deck); P(count(V, ace) = 2)", "Choose 2 of the 4 aces, C(4, 2); choose 3 of the other 48"),
        ("V ~ repeat(23, 1..365); P(distinct(V) < 23)", "1 − perm(365, 23)"),
        ("V ~ shuffle(boy=4, girl=3); P(apart(V, girl))", "3 of the 5 gaps"),
        ("V ~ shuffle(1..8); P(together(V, 1, 2))", "7!·2!"),
        ("V ~ repeat(10, coin); P(run(V, H) >= 3)", "a(n) = a(n − 1) + a(n − 2) + a(n − 3)"),
        ("V ~ shuffle(deck); E[first(V, ace)]", "indicator"),
        ("A, B, C ~ urn(ace=4, other=48); P(A = ace or B = ace or C = ace)", "1 − 48·47·46"),
        ("V ~ draw(5, 1..20); P(mod(sum(V), 2) = 0)", "2 odd, 3 even"),
        ("V ~ draw(5, 1..20); P(sum(V) = 50)", "recurrence"),
        ("V ~ draw(5, deck); P(straight(V))", "P(straight(V)) = 10·4⁵/C(52, 5)"),
        ("V ~ draw(5, deck); P(ace in V and king in V)", "C(44, 5)/C(52, 5)"),
        ("V ~ circle(man=5, woman=5); P(apart(V, man) and apart(V, woman))", "seat the 5 man round the table, 4!"),
    ],
)
def test_the_working_gives_its_reasons(problem, words):
    assert words in working(problem)


@pytest.mark.parametrize(
    ("problem", "words"),
    [
        ("V ~ draw(10, red=4, blue=5); ways(V)", "9 items, too few for 10"),
        ("V ~ draw(5, deck); P(count(V, acee) = 1)", "Did you mean 'ace'"),
        ("V ~ draw(5, deck); P(shape(ranks(V)) = (2, 2))", "add up to 5"),
        ("V ~ draw(5, deck); E[sum(V)]", "needs items that are numbers"),
        ("V ~ draw(5, deck); E[V]", "whole outcome"),
        ("V ~ draw(2, 1..9); P(V[3] = 1)", "only 2 positions"),
        ("V ~ draw(2, 1..9); E[distinct(suits(V))]", "Only cards"),
        ("V ~ shuffle(1..9); E[sum(V[5..2])]", "go upwards"),
        ("V ~ draw(5, deck); P(straight(suits(V)))", "ranks or of whole numbers"),
        ("V ~ circle(1..5); P(V[1] = 1)", "no positions"),
        ("V ~ circle(a=2, b=2); ways(V)", "not equally likely"),
        ("V ~ repeat(3, coin(0.3)); ways(V)", "not equally likely"),
        ("V ~ repeat(3, poisson(1)); ways(V)", "finitely many"),
        ("V ~ repeat(1e30, coin); ways(V)", "limit of 2,000"),
        ("V ~ repeat(3, 1..2000); P(V[1] + V[2] = V[3])", "steps of a recurrence"),
    ],
)
def test_refusals_name_their_cause(problem, words):
    with pytest.raises(InputError, match=words):
        exact(problem)


def test_a_trial_may_have_a_letter():
    formula = probcli.calc("V ~ repeat(3, coin(p))", "P(run(V, H) >= 2)").value
    assert sympy.expand(sympy.sympify(formula) - sympy.sympify("2*p**2 - p**3")) == 0


def neighbours(outcome, is_circle):
    pairs = list(pairwise(outcome))
    return [*pairs, (outcome[-1], outcome[0])] if is_circle and len(outcome) > 1 else pairs


def turns(outcome, is_circle):
    return [outcome[k:] + outcome[:k] for k in range(len(outcome) if is_circle else 1)]


def is_block(outcome, group):
    places = [place for place, item in enumerate(outcome) if item in group]
    return not places or places[-1] - places[0] < len(places)


def longest_run(outcome, key):
    return max((len(list(run)) for seen, run in groupby(outcome, key) if seen is not False), default=0)


def count_runs(outcome, group):
    return sum(is_in for is_in, _ in groupby(outcome, group.__contains__))


def random_experiment(rng):
    """Its text, its mode, the items as they are listed, and every outcome as often as it is likely."""
    mode = rng.choice(["draw", "repeat", "shuffle", "circle"])
    items = [rng.randint(1, 4) for _ in range(rng.randint(1, 6))]
    if rng.random() < 0.5:
        items = list(range(1, len(items) + 1))
    listed = ", ".join(map(str, items)) if len(items) > 1 else f"{items[0]}=1"
    if mode == "repeat":
        items, size = sorted(items[:4]), rng.randint(1, 5)
        law = "{" + ", ".join(map(str, items)) + "}"
        if rng.random() < 0.5:
            law = ", ".join(f"{item}={count}" for item, count in Counter(items).items())
        return f"repeat({size}, {law})", mode, list(dict.fromkeys(items)), list(product(items, repeat=size))
    size = rng.randint(1, len(items)) if mode == "draw" else len(items)
    text = f"draw({size}, {listed})" if mode == "draw" else f"{mode}({listed})"
    return text, mode, items, list(permutations(items, size))


def random_statistic(rng, mode, listed, size):
    """Its text, and its definition as a function of an outcome."""
    group = set(rng.choices(listed, k=rng.randint(1, 2)))
    named, place, is_circle = "{" + ", ".join(map(str, group)) + "}", rng.randint(1, size), mode == "circle"
    choices = {
        f"count(V, {named})": lambda o: sum(item in group for item in o),
        "distinct(V)": lambda o: len(set(o)),
        "sum(V)": sum,
        "min(V)": min,
        "max(V)": max,
        "max(shape(V))": lambda o: max(Counter(o).values()),
        "mod(sum(V), 3)": lambda o: sum(o) % 3,
        "I(straight(V))": lambda o: int(sorted(o) == list(range(min(o), min(o) + len(o)))),
        f"runs(V, {named})": lambda o: min(count_runs(t, group) for t in turns(o, is_circle)),
        "runs(V)": lambda o: min(len(list(groupby(t))) for t in turns(o, is_circle)),
        f"run(V, {named})": lambda o: max(longest_run(t, group.__contains__) for t in turns(o, is_circle)),
        "run(V)": lambda o: max(longest_run(t, None) for t in turns(o, is_circle)),
        f"I(together(V, {named}))": lambda o: int(any(is_block(t, group) for t in turns(o, is_circle))),
        f"I(apart(V, {named}))": lambda o: int(not any(a in group and b in group for a, b in neighbours(o, is_circle))),
    }
    if size > 1:
        shape = [size - size // 2, size // 2]
        choices[f"I(shape(V) = {tuple(shape)})"] = lambda o: int(sorted(Counter(o).values()) == shape[::-1])
    if not is_circle:
        choices[f"V[{place}]"] = lambda o: o[place - 1]
        choices[f"count(V[1..{place}], {named})"] = lambda o: sum(item in group for item in o[:place])
        choices[f"sum(V[{place}..{size}])"] = lambda o: sum(o[place - 1 :])
        choices[f"distinct(V[{place}..{size}])"] = lambda o: len(set(o[place - 1 :]))
        choices[f"last(V, {named})"] = lambda o: max((i for i, x in enumerate(o, 1) if x in group), default=0)
        choices["matches(V)"] = lambda o: sum(a == b for a, b in zip(o, listed, strict=False))
        choices[f"min(first(V, {named}), 9)"] = lambda o: next((i for i, x in enumerate(o, 1) if x in group), 9)
    names = list(choices)
    if rng.random() < 0.4:  # Statistics of one sort are what the shortcuts are for.
        names = [name for name in names if name.startswith(("V[", "I(to", "I(ap") if size % 2 else ("V[", "count"))]
    name = rng.choice(names)
    return name, choices[name]


def random_event(rng, mode, listed, outcomes, depth):
    if depth and rng.random() < 0.7:
        (a, first), (b, second) = (random_event(rng, mode, listed, outcomes, depth - 1) for _ in range(2))
        if rng.random() < 0.6:
            return f"({a} and {b})", lambda o: first(o) and second(o)
        return f"({a} or not ({b}))", lambda o: first(o) or not second(o)
    name, value = random_statistic(rng, mode, listed, len(outcomes[0]))
    level = value(rng.choice(outcomes))
    other, bound = str(level), lambda _: level
    if rng.random() < 0.25:
        other, bound = random_statistic(rng, mode, listed, len(outcomes[0]))
    sign, test = rng.choice([("=", int.__eq__), ("<=", int.__le__), (">", int.__gt__), ("!=", int.__ne__)])
    return f"{name} {sign} {other}", lambda o: test(value(o), bound(o))


def told_apart(law, mode, event, outcomes):
    """The outcomes that `ways` counts; None where they are not equally likely."""
    if mode == "draw":
        is_sequence = any(word in event for word in ("V[", "first", "last", "run", "together", "apart", "matches"))
        return Counter(outcomes), 1 if is_sequence else F(len(outcomes[0]))
    if mode == "repeat" and "=" in law:
        return Counter(outcomes), 1
    counts = Counter(min(turns(outcome, mode == "circle")) for outcome in outcomes)
    return (dict.fromkeys(counts, 1), 1) if len(set(counts.values())) == 1 else None


@pytest.mark.parametrize("seed", range(4))
def test_random_questions_agree_with_a_list_of_the_outcomes(seed):
    rng = random.Random(seed)
    for _ in range(25):
        law, mode, listed, outcomes = random_experiment(rng)
        event, holds = random_event(rng, mode, listed, outcomes, rng.choice([0, 0, 1, 2]))
        name, value = random_statistic(rng, mode, listed, len(outcomes[0]))
        inside = [outcome for outcome in outcomes if holds(outcome)]
        mean = Fraction(sum(map(value, outcomes)), len(outcomes))
        expected = {
            f"P({event})": Fraction(len(inside), len(outcomes)),
            f"E[{name}]": mean,
            f"Var[{name}]": Fraction(sum(value(o) ** 2 for o in outcomes), len(outcomes)) - mean**2,
        }
        if inside:
            expected[f"E[{name} | {event}]"] = Fraction(sum(map(value, inside)), len(inside))
        has_symmetry = mode == "circle" and len(set(listed)) > 1 and math.gcd(*Counter(listed).values()) > 1
        if not has_symmetry and (counted := told_apart(law, mode, event, outcomes)):
            expected[f"ways({event})"] = Fraction(sum(n for o, n in counted[0].items() if holds(o)), counted[1])
        for question, answer in expected.items():
            assert exact(f"V ~ {law}; {question}") == answer, (law, question)


def random_count(rng):
    """An experiment too large to list, and statistics for which a course has a count."""
    mode = rng.choice(["draw", "repeat", "shuffle", "circle"])
    copies = 1 if mode == "repeat" else rng.choice([1, 1, 2])
    weights = dict.fromkeys(range(1, rng.randint(4, 9) // copies + 2), copies)
    listed = tuple(item for item in weights for _ in range(copies))
    size = len(listed) if mode in ("shuffle", "circle") else rng.randint(2, 11 if mode == "repeat" else len(listed))
    first, second = (Group("a", "a", frozenset(items)) for items in ([1, 2], [3]))
    is_circle = mode == "circle"
    choices = [
        (of.HowMany(first), of.Distinct(ITSELF)),
        (of.Shape(ITSELF), of.HowMany(second)),
        (of.Distinct(ITSELF),),
        (of.Total(),),
        (of.Commonest(ITSELF),),
        (of.Runs(first, is_circle),),
        (of.Largest(),),
        (of.Together(first, is_circle), of.Apart(second, is_circle)),
        (of.Apart(first, is_circle),),
        (of.Run(first, is_circle),),
        (of.Run(ITSELF, is_circle),),
    ]
    if not is_circle:
        deals = of.Within(range(1, 2), of.HowMany(first)), of.Within(range(2, size + 1), of.HowMany(second))
        choices += [deals, (of.Last(first),)]
        choices += [(of.First(first),), (of.Matches(ITSELF, listed),), (of.At(1, first), of.At(2, ITSELF))]
    return Experiment(mode, size, weights, listed), rng.choice(choices)


def test_each_product_evaluates_to_its_count_and_agrees_with_the_recurrence():
    rng = random.Random(1)
    for _ in range(250):
        experiment, statistics = random_count(rng)
        table = by_recurrence(experiment, statistics)
        limit = rng.choice(table.cases).values
        count = count_by_hand(experiment, statistics, limit.__ge__, False, {}) or cases_in(table, limit.__ge__)
        inside = sum(case.ways for case in table.cases if case.values <= limit)
        assert Fraction(count.ways, count.space.total.ways) == Fraction(inside, table.space.total.ways)
        for case in [*merged(count.cases), *all_cases(experiment, statistics).cases[:30]]:
            assert case.sign * evaluate(case.product.formula) == case.ways
        total, rest = count.space
        assert evaluate(total.formula) == total.ways
        assert total.ways * (evaluate(rest.formula) if rest else 1) == experiment.sequences.total.ways
        assert rest is None or evaluate(rest.formula) == rest.ways


@pytest.mark.parametrize("is_cut", [False, True])
def test_ranks_and_suits_of_a_short_deck(is_cut):
    cards = [card for card in DECK[:16] if not (is_cut and card.rank == "2" and card.suit == "club")]
    hearts = Group("heart", "hearts", frozenset(card for card in cards if card.suit == "heart"))
    statistics = of.Shape(RANK), of.Distinct(SUIT), of.HowMany(hearts)
    hands = {frozenset(hand) for hand in permutations(cards, 4)}

    def values(hand):
        shape = sorted(Counter(card.rank for card in hand).values(), reverse=True)
        return f"({', '.join(map(str, shape))})", len({card.suit for card in hand}), len(hand & hearts.items)

    for kept in ([0], [1], [0, 1], [1, 2], [0, 1, 2]):
        law = law_of(Experiment("draw", 4, dict.fromkeys(cards, 1)), tuple(statistics[i] for i in kept))
        assert law == (Counter(tuple(values(hand)[i] for i in kept) for hand in hands), len(hands))


def number_of(card):
    return {"jack": 11, "queen": 12, "king": 13, "ace": 14}.get(card.rank) or int(card.rank)


def is_straight(hand):
    numbers = sorted(map(number_of, hand))
    ace_low = sorted(1 if number == 14 else number for number in numbers)
    return any(row == list(range(row[0], row[0] + len(row))) for row in (numbers, ace_low))


OF_CARDS = {
    "straight(V)": is_straight,
    "distinct(suits(V)) = 1": lambda hand: len({card.suit for card in hand}) == 1,
    "distinct(suits(V)) > 1": lambda hand: len({card.suit for card in hand}) > 1,
    "distinct(ranks(V)) = {size}": lambda hand: len({card.rank for card in hand}) == len(hand),
    "distinct(suits(V)) = {size}": lambda hand: len({card.suit for card in hand}) == len(hand),
    "ace in V": lambda hand: any(card.rank == "ace" for card in hand),
    "count(V, heart) = 1": lambda hand: sum(card.suit == "heart" for card in hand) == 1,
    "max(ranks(V)) < queen": lambda hand: max(map(number_of, hand)) < 12,
    "sum(ranks(V)) > 20": lambda hand: sum(map(number_of, hand)) > 20,
}


@pytest.mark.parametrize(("mode", "size"), [("draw", 3), ("repeat", 2)])
def test_random_events_of_cards_agree_with_a_list_of_the_hands(mode, size, rounds=12):
    rng = random.Random(size)
    hands = combinations(DECK, size) if mode == "draw" else product(DECK, repeat=size)
    patterns = Counter(tuple(holds(hand) for holds in OF_CARDS.values()) for hand in hands)
    for _ in range(rounds):
        wanted = {index: rng.random() < 0.7 for index in rng.sample(range(len(OF_CARDS)), rng.randint(1, 3))}
        word, joined = rng.choice([(" and ", all), (" and ", all), (" or ", any)])
        event = word.join(f"{'' if truth else 'not '}({list(OF_CARDS)[index]})" for index, truth in wanted.items())
        expected = sum(n for row, n in patterns.items() if joined(row[i] == truth for i, truth in wanted.items()))
        assert exact(f"V ~ {mode}({size}, deck); ways({event.format(size=size)})") == expected, event


@pytest.mark.parametrize(
    ("problem", "row"),
    [
        # RRBRBB and the like: 3·2 patterns end in blue, and each has 3!·3! orders.
        ("V ~ shuffle(red=3, blue=3); P(run(V, red) = 2)", "last other, longest 2 72 + 72 + 72 216"),
        ("V ~ circle(a=2, b=2, c=1); P(runs(V) = 4 and apart(V, a) and together(V, b))", "last c, runs 4"),
        ("V ~ repeat(4, 1..4); P(straight(V) and first(V, 1) < last(V, 2) and V[1] = 3)", "1 2 3 4"),
        ("V ~ repeat(4, 1..3); P(shape(V) = (2, 2) and run(V) = 1 and distinct(V[1..2]) = 2)", "1 × 2, 2 × 2"),
        ("V ~ draw(6, 1..49); P(sum(V) = 60)", "How the recurrence begins"),
    ],
)
def test_a_recurrence_shows_its_states(problem, row):
    assert row in " ".join(
        probcli.calc(*problem.split(";")).render("markdown").replace("|", " ").replace("$", "").split()
    )
