"""Textbook notation is read as it is meant, and where it has two readings a note says which was taken."""

import math
import random
from fractions import Fraction as F

import pytest

import probcli
from probcli.core.errors import InputError
from probcli.core.formula import operators as ops
from probcli.core.formula.constants import simplified
from probcli.core.formula.expr import MULTIPLY, Call, Num, Sym, evaluate, product_of
from probcli.core.formula.notation import text_of
from probcli.core.formula.parser import parse, read
from probcli.render.textbook import Textbook

EVENTS = "P(A) = 0.5; P(B) = 0.4; P(A and B) = 0.1; "


def solved(problem):
    return probcli.calc(*problem.split("; "))


@pytest.mark.parametrize(
    ("problem", "value"),
    [
        ("X, Y ~ die(6); E[(XY)^2]", F(91, 6) ** 2),
        ("X, Y ~ die(6); E[XY^2]", F(7, 2) * F(91, 6)),
        ("X1, X2 ~ die(6); E[X1X2²]", F(7, 2) * F(91, 6)),
        ("X ~ die(3); E[X(X - 1)^2]", F(0 + 2 + 12, 3)),
        ("X ~ die(3); E[X[X - 1]]", F(0 + 2 + 6, 3)),
        ("1 - (35/36)²⁴", 1 - F(35, 36) ** 24),
        ("n = 4; 2⁻² + 3ⁿ⁻¹ + 2^{n + 1}", F(1, 4) + 27 + 32),
        ("n = 5; p = 1/4; np(1 - p) + n(n - 1)^2", F(15, 16) + 80),
        ("p = 1/4; q = 3/4; 2pq", F(3, 8)),
        ("X ~ die(6); n = 2; nE[X] + 2P(X > 3)", 8),
        ("choose(12, 3, 4, 5) + perm(5, 2) + 3!4!", 27720 + 20 + 144),
        ("perm(2, 5) + ⌊5/2⌋", 2),
        ("140 ln 2 + sin(pi/6) + atan(1)", 140 * math.log(2) + 0.5 + math.pi / 4),
        ("Phi(1) - Φ(0)", math.erf(0.5**0.5) / 2),
        (EVENTS + "P(AB')", 0.4),
        (EVENTS + "P(A'B)", 0.3),
        (EVENTS + "P(ĀB)", 0.3),
        (EVENTS + "P((AB)')", 0.9),
        (EVENTS + "P(A'B')", 0.2),
        (EVENTS + "P(A - B)", 0.4),
        (EVENTS + "P(A + B)", 0.8),
        (EVENTS + "C = A - B; P(C)", 0.4),
        (EVENTS + "P(A | A + B)", F(5, 8)),
        ("X ~ die(6); A = X > 2; B = X < 5; C = AB; P(C)", F(1, 3)),
        ("partition(A, B, AB, O); P(A) = 0.4; P(B) = 0.1; P(AB) = 0.05; P(O)", 0.45),
        ("A, B ~ die(2); G ~ {AB, A, B, O}; P(G = AB)", F(1, 4)),
        ('S, T ~ coin(0.7); P(S = "T")', 0.3),
        ("X ~ B(10, 0.5); D(X) + P{X ≤ 3}", 2.5 + 176 / 1024),
        ("B ~ uniform(0, 1); X ~ B(10, B); E[X] = ?", 5),
        ("X ~ N(3, 2^2); Var[X]", 4),
        ("s = 1; d = 2; X ~ normal(0, sd=d); sd(X)", 2),
        ("X ~ binomial(n=2, p=0.5); p(X > 0)", 0.75),
        ("t = 2; X ~ t(5); Var[X]", F(5, 3)),
        ("X ~ 1..6; E[X]", 3.5),
        ("X ~ pdf(c, 0, 2); E[X]", 1),
        ("X ~ pdf(xe^-x, 0, inf); E[X]", 2),
        ("X, Y ~ pdf(kxy^2, 0, 1); E[Y]", F(3, 4)),
        ("X ~ pmf(ck^2, 1, 3); E[X]", F(36, 14)),
    ],
)
def test_text_with_one_reading(problem, value):
    result = solved(problem)
    assert result.answers["value"] == pytest.approx(float(value), rel=1e-12)
    assert not result.notes


@pytest.mark.parametrize(
    ("problem", "value", "note"),
    [
        ("X, Y, Z ~ die(2); E[X/YZ]", F(3, 2) * F(3, 4) ** 2, "divisor is read as YZ"),
        ("X ~ die(6); E[1/2X]", F(7, 4), "divisor is read as 2."),
        ("n = 5; k = 2; n!/k!(n - k)!", 10, "divisor is read as k!(n - k)!"),
        ("n = 5; k = 2; p = 1/4; p^k(1 - p)^(n - k)", F(27, 1024), "exponent is read as k."),
        ("λ = 2; t = 3; e^-λt", math.exp(-6), "exponent is read as -λt"),
        ("X ~ pdf(e^-2x, 0, inf); E[X]", 0.5, "exponent is read as -2x"),
        ("exclusive(A, C); P(AB) = 1/2; P(C) = 1/3; P(AB | not C)", 0.75, "AB is read as A and B"),
        ("P(A) = 0.5; P(AB') = 0.3; P(AB)", 0.2, "AB is read as A and B"),
        ("P(CA) = 0.01; P(A | CA) = 0.9; P(A | not CA) = 0.1; P(CA | A)", F(1, 12), "CA is read as one event"),
        ("U, V ~ pdf(x^2*y, 0, 1); E[V]", F(2, 3), "x, y stand for U, V"),
        ("X, Y ~ pdf(2*y, 0, 1); E[X]", F(2, 3), "each with this density"),
        ("t = 2; T ~ pdf(exp(-t), 0, inf); E[T]", 1, "t is the variable"),
        ("X ~ pdf(k, 0, 2); E[X]", 1, "k is a constant"),
        ("X ~ {18-25, 1}; E[X]", -3, "subtraction"),
        ("S, T ~ coin(0.7); P(S = T)", 0.58, "T is the variable"),
        ("X ~ {1,000, 3}; E[X]", F(4, 3), "two numbers"),
        ("X, Y ~ uniform(0, 2); P(0 < X, Y < 1)", 0.5, "two inequalities"),
    ],
)
def test_text_with_two_readings(problem, value, note):
    result = solved(problem)
    assert result.answers["value"] == pytest.approx(float(value), rel=1e-12)
    assert note in " ".join(result.notes)


@pytest.mark.parametrize(
    ("problem", "words"),
    [
        ("X ~ N(3, 4); E[X]", "sd=4"),
        ("X ~ pdf(x*y, 0, 1); E[X]", "not y"),
        ("choose(12, 3, 4)", "add up"),
        ("5!!", "factorial of a factorial"),
        ("X ~ die(6); E[X[1]]", "sequence"),
        ("X ~ die(6); Y ~ die(2); P(X % Y = 0)", "mod"),
        ("X, Y ~ die(6); D = X - Y; D(X)", "A variance is Var"),
        ("N ~ die(6); X, Y ~ mvnormal(mean=(0, 0), cov=((N, 0), (0, 1))); E[X]", "must be constants"),
    ],
)
def test_refusals(problem, words):
    with pytest.raises(InputError, match=words):
        solved(problem)


def test_a_mean_inside_a_condition_is_not_worked_out_again():
    assert solved("Y ~ {1, 2, 3}; m = E[Y]; E[(Y - m)^2 | Y]").answers["value"] == {"1": 1, "2": 0, "3": 1}


def into_letters(word, before_bracket):
    return list(word) if set(word) <= set("abxyeλπ") else []


def test_ranges_and_positions_have_nodes_of_their_own():
    assert parse("1..365") == ops.range_of(1, 365)
    assert parse("a - 1..b + 1") == ops.range_of(Sym("a") - 1, Sym("b") + 1)
    assert read("x[1]", into_letters).tree == ops.item_at(Sym("x"), 1)
    assert read("x(1)", into_letters).tree == Sym("x") * 1


def random_tree(rng, depth):
    if depth == 0 or rng.random() < 0.15:
        return Sym(rng.choice("abxyλ")) if rng.random() < 0.6 else Num(rng.randint(2, 30))
    left, right = random_tree(rng, depth - 1), random_tree(rng, depth - 1)
    function = rng.choice([ops.sqrt, ops.ln, ops.exp, ops.absolute, ops.sin, ops.floor])
    power = rng.choice([Num(2), Num(24), -Num(2), Sym("a"), right])
    return rng.choice([left + right, left - right, left * right, left / right, -left, left**power, function(left)])


def flattened(tree):
    """With the brackets that make no difference taken out: a + (b + c), a·(b·c), (−a)·b and a + (−b)."""
    if not isinstance(tree, Call):
        return tree
    args = [flattened(arg) for arg in tree.args]
    if tree.name == "-":
        return flattened(args[0] + -args[1])
    if tree.name == "neg":
        return flattened(MULTIPLY(-1, *args))
    if tree.name == "/" and isinstance(args[0], Call) and args[0].name == "*" and args[0].args[0] == Num(-1):
        rest = args[0].args[1:]
        return flattened(MULTIPLY(-1, product_of(rest) / args[1]))
    if tree.name in ("+", "*"):
        args = [part for arg in args for part in (arg.args if getattr(arg, "name", "") == tree.name else [arg])]
    return tree.operator(*args)


def test_a_printed_tree_is_parsed_as_the_same_tree():
    rng = random.Random(11)
    for _ in range(1500):
        tree = random_tree(rng, 4)
        assert flattened(parse(text_of(tree))) == flattened(tree), text_of(tree)


def as_float(tree, point):
    functions = {"+": lambda *terms: sum(terms), "*": lambda *factors: math.prod(factors), "^": math.pow, "abs": abs}
    functions |= {"-": lambda a, b: a - b, "/": lambda a, b: a / b, "neg": lambda a: -a, "ln": math.log}
    if isinstance(tree, Call) and tree.name == "^" and tree.args[0] == Sym("e"):
        return math.exp(as_float(tree.args[1], point))
    if isinstance(tree, Call):
        return (functions.get(tree.name) or getattr(math, tree.name))(*(as_float(arg, point) for arg in tree.args))
    return float(tree.number) if isinstance(tree, Num) else point[tree.name]


def test_the_textbook_form_is_parsed_as_the_same_function():
    """That writer reorders factors, so the trees are compared by their values."""
    rng, compared = random.Random(12), 0
    point = {"a": 1.3, "b": 0.7, "x": 2.1, "y": 0.4, "λ": 1.9, "e": math.e}
    for _ in range(1500):
        tree = random_tree(rng, 3)
        try:
            value = as_float(tree, point)
        except (ArithmeticError, ValueError):
            continue
        text = Textbook().formula(tree)
        assert as_float(read(text, into_letters).tree, point) == pytest.approx(value, rel=1e-6, abs=1e-9), text
        compared += 1
    assert compared > 1000


@pytest.mark.parametrize("name", ["sin", "cos", "tan"])
def test_the_special_angles_have_closed_forms(name):
    for degrees in [*range(-360, 361, 30), *range(-315, 316, 90)]:
        if name != "tan" or degrees % 180 != 90:
            form = simplified(getattr(ops, name)(F(degrees, 180) * ops.PI))
            assert name not in text_of(form)
            assert float(evaluate(form)) == pytest.approx(getattr(math, name)(math.radians(degrees)), abs=1e-12)


@pytest.mark.parametrize(
    ("tree", "value"),
    [
        (ops.atan(ops.sqrt(3)), math.pi / 3),
        (ops.atan(-1 / ops.sqrt(3)), -math.pi / 6),
        (ops.atan(-1), -math.pi / 4),
        (ops.gamma(F(7, 2)), math.gamma(3.5)),
        (ops.log_gamma(F(1, 2)), math.lgamma(0.5)),
    ],
)
def test_other_closed_forms(tree, value):
    form = simplified(tree)
    assert tree.name not in text_of(form)
    assert float(evaluate(form)) == pytest.approx(value)
