"""ln Γ and its derivatives by Stirling's series, and π, on `Decimal` at the working precision.

mpmath has these, but loading it takes a quarter of a short run, and its polygamma is twenty times slower.
"""

from decimal import Decimal
from fractions import Fraction
from functools import cache
from itertools import accumulate
from math import factorial, prod

from probcli.core.numeric.real import precision, real, working_digits

_GUARD = 10


@cache
def pi(digits: int) -> Decimal:
    """By the Gauss-Legendre iteration, which doubles the right digits at each step."""
    with working_digits(digits + _GUARD):
        a, b, t = Decimal(1), Decimal("0.5").sqrt(), Decimal("0.25")
        for step in range(digits.bit_length() + 1):
            a, b, t = (a + b) / 2, (a * b).sqrt(), t - 2**step * ((a - b) / 2) ** 2
        return (a + b) ** 2 / (4 * t)


@cache
def _half_log_two_pi(digits: int) -> Decimal:
    return (2 * pi(digits)).ln() / 2


@cache
def _coefficients(order: int, digits: int) -> list[Decimal]:
    """B(k)·(k + order − 2)!/k! for even k, as far as an x of `digits` or more needs.

    Bernoulli's numbers come from the tangent numbers, which end every other row of Seidel's triangle.
    """
    row, found = [1], []
    for k in range(2, digits * 4 // 5 + 18):
        row = list(accumulate(reversed(row), initial=0))
        if not k % 2:
            bernoulli = Fraction((-1) ** (k // 2 + 1) * k * row[-1], 2**k * (2**k - 1))
            found.append(real(bernoulli * factorial(k + order - 2) / factorial(k)).mid)
    return found


def log_gamma_derivative(order: int, x: Decimal) -> Decimal:
    """For x > 0. Order 0 is ln Γ itself, 1 is ψ, and 2 is ψ′."""
    if not order and x in (1, 2):
        return Decimal(0)
    with working_digits(precision() + _GUARD):
        result = _series(order, x)
    if order < 2 and result.adjusted() < -3:
        # Beside a zero the terms cancel, by about as many digits as x has at most.
        with working_digits(precision() + _GUARD + len(x.as_tuple().digits)):
            result = _series(order, x)
    return +result


def _series(order: int, x: Decimal) -> Decimal:
    digits, sign = precision(), (-1) ** order
    # Γ(x + 1) = x·Γ(x) carries x up to where the series reaches every digit.
    steps = [x + j for j in range(digits - int(x))] if x < digits else []
    x += len(steps)
    total: Decimal
    if order:
        total = sign * factorial(order - 1) * (sum(step**-order for step in steps) + x**-order / 2)
        total += x.ln() if order == 1 else sign * factorial(order - 2) * x ** (1 - order)
    else:
        total = (x - Decimal("0.5")) * x.ln() - x + _half_log_two_pi(digits) - Decimal(prod(steps)).ln()
    power, square = sign * x ** (1 - order), x * x
    for coefficient in _coefficients(order, digits):
        power /= square
        before, total = total, total + coefficient * power
        if total == before:
            break
    return total
