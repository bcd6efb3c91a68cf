"""Numbers that keep their formula, numbers with letters, and the time limit."""

import random
import threading
from fractions import Fraction

import pytest
import sympy

from probcli.core.errors import InputError, NoMethod
from probcli.core.formula.closed import compare, formula_of, keeping_formulas, settled
from probcli.core.formula.constants import simplified
from probcli.core.formula.expr import Num
from probcli.core.formula.parser import parse
from probcli.core.formula.sympy_text import NoClosedForm, sympy_text
from probcli.core.numeric.clock import time_limit
from probcli.core.numeric.real import working_digits
from probcli.core.symbolic.bridge import from_sympy, to_sympy
from probcli.core.symbolic.calculus import Divergent, integrate
from probcli.core.symbolic.cases import solve_in_cases, value_of
from probcli.core.symbolic.pieces import assembled
from probcli.core.symbolic.series import summation


@pytest.fixture(autouse=True)
def _with_formulas():
    with working_digits(32), keeping_formulas():
        yield


@pytest.mark.parametrize(
    ("typed", "text"),
    [
        ("1 - exp(-1)*exp(-1)", "1 - exp(-2)"),
        ("1 - exp(-3) - 3*exp(-3)", "1 - 4*exp(-3)"),
        ("sqrt(2)*sqrt(2)", "2"),
        ("sqrt(5)/5", "1/sqrt(5)"),
        ("sqrt(2)/sqrt(4*atan(1))", "sqrt(2/pi)"),
        ("(exp(-1) - exp(-3))/exp(-1)", "1 - exp(-2)"),
        ("(1 - exp(-2))/(2 - 2*exp(-2))", "1/2"),
        ("ln(12) - ln(3)", "2*log(2)"),
        ("exp(2*ln(3))", "9"),
        ("(215/216)^100000", "(215/216)**100000"),
    ],
)
def test_a_closed_form_is_written_as_a_textbook_writes_it(typed, text):
    assert sympy_text(Num(settled(parse(typed).value))) == text


def random_constant(rng, depth):
    """A positive constant, as text that both parsers read."""
    if not depth:
        return f"({rng.randint(1, 12)}/{rng.randint(1, 6)})"
    a, b = random_constant(rng, depth - 1), random_constant(rng, rng.randrange(depth))
    forms = [f"({a} + {b})", f"({a}*{b})", f"({a}/{b})", f"sqrt({a})", f"exp(-{b}/9)", f"log(1 + {a})", f"({a}**2)"]
    return rng.choice([*forms, f"({a}**(1/3))", f"abs({a} - {b} + 1/97)"])


@pytest.mark.parametrize("seed", range(150))
def test_simplifying_keeps_the_value(seed):
    typed = random_constant(random.Random(seed), 3)
    got, want = (sympy.sympify(text).evalf(40) for text in (sympy_text(simplified(parse(typed))), typed))
    assert abs(got - want) < 1e-30 * abs(want)


def test_a_near_tie_is_no_tie_and_a_true_one_is():
    assert compare(parse("1 - exp(-20000)").value, 1) == -1
    assert compare(parse("ln(2) + ln(3)").value, parse("ln(6)").value) == 0


def test_a_rounded_number_ends_the_formula():
    assert formula_of(parse("exp(1)").value + parse("1e-5000").value) is None


@pytest.mark.parametrize("text", ["-a - b", "a/(-a - b)", "-(p - 1)**3*x", "b**(n - k)*exp(-x)/sqrt(2*pi)", "erf(x)"])
def test_the_bridge_goes_there_and_back(text):
    expression = sympy.sympify(text)
    names = {symbol.name: symbol for symbol in expression.free_symbols}
    assert sympy.simplify(to_sympy(from_sympy(expression), names) - expression) == 0


def test_a_huge_power_never_reaches_sympy():
    with pytest.raises(NoClosedForm):
        to_sympy(parse("(1 + x^2)^(1000000001/2000000000)"))


x, a, b = sympy.symbols("x a b", positive=True)
k, n = sympy.symbols("k n", integer=True, positive=True)
POINT = {a: sympy.Rational(3, 2), b: sympy.Rational(2, 7), n: 4}


def sign_at_point(expression):
    return int(sympy.sign(expression.subs(POINT)))


@pytest.mark.parametrize(
    ("integrand", "low", "high"),
    [
        (x ** (a - 1) * sympy.exp(-b * x**2), 0, sympy.oo),
        (x**a * (1 - x) ** b, 0, 1),
        (x**2 * sympy.exp(-((x - a) ** 2) / b), -sympy.oo, sympy.oo),
        (x * sympy.exp(-a * x), b, sympy.oo),
        (sympy.cos(b * x) * sympy.exp(-a * x**2), -sympy.oo, sympy.oo),
        (x * sympy.erf(b * x) * sympy.exp(-a * x**2), -sympy.oo, sympy.oo),
        (x ** (a - 1) * sympy.log(x) ** 2, 0, 1),
    ],
)
def test_integrals_agree_with_quadrature(integrand, low, high):
    real = sympy.Symbol("x", real=True) if low == -sympy.oo else x
    integrand, limits = integrand.subs(x, real), (real, sympy.S(low), sympy.S(high))
    want = sympy.Integral(integrand, limits).subs(POINT).evalf(20)
    assert abs(integrate(integrand, *limits, sign_at_point).value.subs(POINT).evalf(20) - want) < 1e-12 * want


@pytest.mark.parametrize(
    ("term", "low", "high"),
    [(a**k / sympy.factorial(k + 1), 0, sympy.oo), (k * sympy.binomial(n, k) * b**k, 0, n), (k / 2**k, 1, sympy.oo)],
)
def test_sums_agree_with_their_terms(term, low, high):
    want = sum(term.subs(POINT).subs(k, j) for j in range(low, 5 if high == n else 90))
    assert abs(summation(term, k, sympy.S(low), high, sign_at_point).subs(POINT).evalf(20) - want) < 1e-15 * want


def test_a_divergent_sum_gets_no_formula():
    with pytest.raises(Divergent):
        summation(2**k, k, sympy.S(0), sympy.oo, sign_at_point)


def test_a_range_follows_from_use_and_equal_letters_are_a_case():
    def problem():
        a, b, z = map(value_of, "abz")
        if not (a > 0 and b > 0):
            raise InputError("A rate is positive.")
        return 0 if z < 0 else a * z if compare(a, b) == 0 else z / (a - b)

    found = assembled(solve_in_cases(problem, "abz", smooth="z"), smooth="z")
    formula = sympy.sympify(sympy_text(found.formula))
    for values, want in [((3, 1, 4), 2), ((1, 3, 4), -2), ((2, 2, 4), 8), ((2, 1, -1), 0)]:
        assert formula.subs(dict(zip("abz", values, strict=True))) == want
    assert {(bound.letter.name, bound.relation, bound.point) for bound in found.domain} == {
        ("a", ">", 0),
        ("b", ">", 0),
    }


def test_code_that_needs_digits_declines_a_letter():
    with pytest.raises(NoMethod, match="letter p"):
        solve_in_cases(lambda: float(value_of("p") + Fraction(1, 2)), "p")


def test_a_time_limit_holds_in_a_thread_and_inside_another():
    outcome = []

    def spin():
        with time_limit(60, InputError("outer")):
            try:
                with time_limit(0.01, InputError("inner")):
                    while True:
                        pass
            except InputError as error:
                outcome.append(str(error))

    thread = threading.Thread(target=spin, daemon=True)
    thread.start()
    thread.join(60)
    assert outcome == ["inner"]
