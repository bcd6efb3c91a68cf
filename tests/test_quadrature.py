from decimal import Decimal
from fractions import Fraction

import mpmath
import pytest

from probcli.core.numeric.digits import held_digits
from probcli.core.numeric.numbers import exp, ln, magnitude, power, sqrt
from probcli.core.numeric.quadrature import Diverges, integrate
from probcli.core.numeric.real import INF, Imprecise, working_digits

HALF, THIRD = Fraction(1, 2), Fraction(1, 3)

# The integrand, its range, the integral in closed form, and the digits that must hold.
CASES = {
    "polynomial": (lambda x: x * x, 0, 1, lambda: mpmath.mpf(1) / 3, 19),
    "backwards": (lambda x: x * x, 1, 0, lambda: -mpmath.mpf(1) / 3, 19),
    "bell": (lambda x: exp(-x * x), -INF, INF, lambda: mpmath.sqrt(mpmath.pi), 19),
    "far narrow bell": (lambda x: exp(-(x - 1000) * (x - 1000)), -INF, INF, lambda: mpmath.sqrt(mpmath.pi), 19),
    "heavy tail": (lambda x: 1 / (1 + x * x), -INF, 0, lambda: mpmath.pi / 2, 19),
    "very heavy tail": (lambda x: power(x, Fraction(-11, 10)), 1, INF, lambda: 10, 19),
    "poles at both ends": (lambda x: 1 / sqrt(x * (1 - x)), 0, 1, lambda: +mpmath.pi, 19),
    "strong pole": (lambda x: power(1 - x, Fraction(-19, 20)), 0, 1, lambda: 20, 19),
    "pole lost to rounding": (lambda x: 1 / sqrt(1 - x * x), 0, 1, lambda: mpmath.pi / 2, 11),
    "end that is no decimal": (lambda x: sqrt(x - THIRD), THIRD, 4 * THIRD, lambda: mpmath.mpf(2) / 3, 19),
    "logarithm": (ln, 0, 1, lambda: -1, 19),
    "tiny": (lambda x: exp(-x * x), 200, INF, lambda: mpmath.sqrt(mpmath.pi) * mpmath.erfc(200) / 2, 19),
    "sharp posterior": (lambda x: power(x, 7000) * power(1 - x, 3000), 0, 1, lambda: mpmath.beta(7001, 3001), 19),
    "factor that overflows": (lambda x: exp(x) * exp(-2 * x), 0, INF, lambda: 1, 19),
    "kink not named": (lambda x: magnitude(x - THIRD), 0, 1, lambda: mpmath.mpf(5) / 18, 4),
    "jump not named": (lambda x: int(x > THIRD), 0, 1, lambda: mpmath.mpf(2) / 3, 3),
}


@pytest.mark.parametrize("name", CASES)
def test_the_bound_covers_the_truth_and_is_tight(name):
    function, low, high, truth, digits = CASES[name]
    with working_digits(32), mpmath.workdps(50):
        found = integrate(function, low, high)
        assert abs(found.mid - Decimal(str(truth()))) <= found.error
        assert held_digits(found, digits) == digits


def test_a_break_makes_a_kink_smooth():
    with working_digits(32):
        found = integrate(lambda x: magnitude(x - THIRD), 0, 1, [THIRD, 7])
        assert magnitude(found - Fraction(5, 18)) <= found.error < 1e-20


def test_fifty_digits():
    with working_digits(65), mpmath.workdps(70):
        found = integrate(lambda x: exp(-x) * sqrt(x), 0, INF)
        assert abs(found.mid - Decimal(str(mpmath.gamma(1.5)))) <= found.error < 1e-52


@pytest.mark.parametrize(
    ("function", "low", "high"),
    [
        (lambda x: 1 / x, 0, 1),
        (lambda x: 1 / x, 1, INF),
        (lambda x: 1 / (1 - x * x), 0, 1),
        (lambda x: x / (1 + x * x), -INF, INF),
        (lambda x: 1 / (x * ln(x)), 2, INF),
        (lambda x: exp(x) * exp(-x), 0, INF),
        (lambda x: exp(x / 10**30 - ln(x) * ln(x)), 1, INF),
    ],
)
def test_divergence_is_refused(function, low, high):
    with working_digits(32), pytest.raises(Diverges):
        integrate(function, low, high)


def test_ends_that_round_to_one_decimal_ask_for_more_digits():
    with working_digits(32), pytest.raises(Imprecise):
        integrate(lambda x: x, THIRD, THIRD + Fraction(1, 10**50))
