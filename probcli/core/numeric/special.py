"""Special functions of a `Number`. The rarer ones come from mpmath, which is imported on first use."""

import math
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from functools import partial

from probcli.core.errors import Undefined
from probcli.core.numeric import stirling
from probcli.core.numeric.numbers import EXACT_BITS, exp, floor, is_whole, ln
from probcli.core.numeric.real import Number, Real, inexact, precision, real, working_digits

_GUARD = 5


def _carried(at: Callable[..., Decimal]) -> Callable[..., Number]:
    """A function of decimals as one of numbers, whose errors are carried through by nudging each in turn."""

    def function(*values: Number) -> Number:
        with working_digits(precision() + _GUARD):
            arguments = [real(value) for value in values]
            middle = [x.mid for x in arguments]
            result, error = at(*middle), Decimal(0)
            for index, x in enumerate(arguments):
                if x.error:
                    error += 2 * abs(at(*middle[:index], x.mid + x.error, *middle[index + 1 :]) - result)
        return inexact(+result, error, any(x.rough for x in arguments))

    return function


def from_mpmath(name: str) -> Callable[..., Number]:
    """mpmath's function of that name."""

    def at(*arguments: Decimal) -> Decimal:
        import mpmath

        # An argument may hold more digits than the working precision, and all of them can matter.
        with mpmath.workdps(max([precision(), *(len(x.as_tuple().digits) for x in arguments)]) + _GUARD):
            result = getattr(mpmath, name)(*(mpmath.mpf(str(x)) for x in arguments))
            return Decimal(mpmath.nstr(result, precision()))

    return _carried(at)


pi = _carried(lambda: stirling.pi(precision()))
_log_gamma, digamma, trigamma, tetragamma = (
    _carried(partial(stirling.log_gamma_derivative, order)) for order in range(4)
)


def _small_whole(value: Number, most: int) -> bool:
    return not isinstance(value, Real) and is_whole(value) and 0 <= value <= most


def log_gamma(value: Number) -> Number:
    if value <= 0:
        raise Undefined("Γ(x) is only used for x > 0, and x! for x > −1.")
    return ln(math.factorial(floor(value) - 1)) if _small_whole(value, 100) else _log_gamma(value)


def gamma(value: Number) -> Number:
    if value > 0 and _small_whole(value, 1_500):
        return Fraction(math.factorial(floor(value) - 1))
    return exp(log_gamma(value))


def factorial(value: Number) -> Number:
    return gamma(value + 1)


def choose(n: Number, k: Number) -> Number:
    """The binomial coefficient. Where k is whole, n need not be."""
    if is_whole(k) and (k < 0 or (is_whole(n) and 0 <= n < k)):
        return Fraction(0)
    if not isinstance(n, Real) and not isinstance(k, Real) and is_whole(k):
        steps = floor(min(k, n - k) if is_whole(n) and n >= 0 else k)
        if is_whole(n) and n >= 0 and min(n, steps * n.numerator.bit_length()) <= EXACT_BITS:
            return Fraction(math.comb(n.numerator, steps))
        if steps * (n.numerator.bit_length() + steps.bit_length() + n.denominator.bit_length()) <= EXACT_BITS:
            falling = math.prod(n.numerator - i * n.denominator for i in range(steps))
            return Fraction(falling, n.denominator**steps * math.factorial(steps))
    return exp(log_gamma(n + 1) - log_gamma(k + 1) - log_gamma(n - k + 1))
