"""A root of a function of one number, to the working precision, by Chandrupatla's method."""

from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction

from probcli.core.numeric.real import Imprecise, Number, Real, precision, real

_SIMPLE_DENOMINATOR = 10**9
_SMALLEST_POWER = 2_000


def find_root(function: Callable[[Fraction], Number], low: Number, high: Number) -> Number:
    """The point between `low` and `high`, where the signs differ, at which the sign changes.

    It is a fraction if a simple one gives exactly zero, and otherwise a Real that covers the root.
    """

    def at(x: Decimal) -> Real:
        return real(function(Fraction(x)))

    a, b = real(low).mid, real(high).mid
    fa, fb = at(a).mid, at(b).mid
    tolerance, share = Decimal(1).scaleb(4 - precision()), Decimal("0.5")
    for _ in range(8 * precision() + 200):
        # A bracket that spans many powers of ten is halved in its logarithm.
        spread = a * b > 0 and not Decimal("0.01") < a / b < 100
        x = (a * b).sqrt().copy_sign(a) if spread else a + share * (b - a)
        if x and x.adjusted() < -_SMALLEST_POWER:
            break
        found = at(x)
        if found.may_be_zero:
            near, f_near = min((a, fa), (b, fb), key=lambda point: abs(point[0] - x))
            error = 4 * found.error * abs((near - x) / f_near) if f_near else abs(b - a)
            return _simplest(function, Real(x, min(error, abs(b - a)) + abs(x) * tolerance, found.rough))
        if (found.mid > 0) == (fa > 0):
            c, fc = a, fa
        else:
            c, fc, b, fb = b, fb, a, fa
        a, fa = x, found.mid
        if 2 * abs(a) * tolerance >= abs(b - a):
            return _simplest(function, Real(a, 2 * abs(a) * tolerance, found.rough))
        least = abs(a) * tolerance / abs(b - a)
        share = Decimal("0.5")
        if b != c != a and fa != fc and all(value.is_finite() for value in (fa, fb, fc)):
            along, rise = (a - b) / (c - b), (fa - fb) / (fc - fb)
            if rise**2 < along and (1 - rise) ** 2 < 1 - along:
                share = fa / (fb - fa) * fc / (fb - fc) + (c - a) / (b - a) * fa / (fc - fa) * fb / (fc - fb)
        share = min(max(share, least), 1 - least)
    if a * b <= 0:
        return _simplest(function, Real(Decimal(0), abs(b - a)))
    raise Imprecise


def _simplest(function: Callable[[Fraction], Number], root: Real) -> Number:
    candidate = Fraction(root.mid).limit_denominator(_SIMPLE_DENOMINATOR)
    if real(root - candidate).may_be_zero and not isinstance(value := function(candidate), Real) and value == 0:
        return candidate
    return root
