"""Sums and integrals over the pieces of a law, as numbers."""

from collections.abc import Callable, Iterable, Sequence
from decimal import Overflow
from fractions import Fraction

from probcli.core.errors import InputError, Limit, PastLimit
from probcli.core.formula.expr import Expr, evaluate
from probcli.core.mle.program import RowProgram
from probcli.core.mle.typed.pieces import DensityPiece, Values, crossings_of
from probcli.core.numeric.numbers import ceil, divide, floor, is_finite, magnitude, total
from probcli.core.numeric.quadrature import integrate
from probcli.core.numeric.real import Number, real, working_digits

VALUES = Limit(20_000, "values of a typed pmf", "For a range with no upper end, write inf.")

# An endless series is summed for so many terms, and the rest is taken as an integral.
_TERMS = 150
# A check needs few digits, and is quick at these.
CHECKED_DIGITS, _WORKING_DIGITS = 8, 24
_TOLERANCE = Fraction(1, 10**6)


def is_close(first: Number, second: Number) -> bool:
    """Whether a formula's value agrees with a numerical check."""
    return magnitude(first - second) <= _TOLERANCE * (magnitude(second) + _TOLERANCE * 100)


def accumulate(pieces: Iterable[DensityPiece], values: Values, discrete: bool, digits: int | None = None) -> Number:
    """The sum or the integral of the pieces' formulas. An endless sum is good to about 8 digits. Raises `Diverges`."""
    return total(_over(piece, values, discrete, digits) for piece in pieces)


def _over(piece: DensityPiece, values: Values, discrete: bool, digits: int | None) -> Number:
    program, (low, high) = RowProgram([piece.formula]), piece.ends(values)
    constants = program.constants(values)

    def height(x: Number) -> Number:
        found: Number = program.run({**constants, program.x: x})[0]
        return found

    if piece.is_point:
        return height(low) if discrete else 0
    if not discrete:
        corners = [evaluate(x, values) for x in crossings_of(piece.formula, corners_too=True)]
        return integrate(height, low, high, corners, digits)
    return _series(height, low, high, digits)


def _series(height: Callable[[Number], Number], low: Number, high: Number, digits: int | None) -> Number:
    """The sum over the whole numbers from `low` to `high`. An endless tail that matters is taken as an integral."""
    first = low if is_finite(low) else -_TERMS
    last = high if is_finite(high) else max(_TERMS, first + _TERMS)
    VALUES.check(floor(last - first))
    found = total(height(k) for k in range(ceil(first), floor(last) + 1))
    for edge, end, side in ((first, low, -1), (last, high, 1)):
        if not is_finite(end) and magnitude(real(height(edge))) * 10**14 > magnitude(found):
            found += side * integrate(height, edge + divide(side, 2), end, digits=digits)
    return found


@working_digits(_WORKING_DIGITS)
def mass(pieces: Sequence[DensityPiece], values: Values, discrete: bool) -> Number | None:
    """The pieces' sum or integral, to a few digits. None if it diverges."""
    try:
        found = accumulate(pieces, values, discrete, CHECKED_DIGITS)
    except PastLimit:
        raise
    except (InputError, Overflow):
        return None
    return found if is_finite(found) else None


def agree(first: Expr, second: Expr, points: Iterable[Values]) -> bool:
    """Whether two formulas both have a value at every point, and the same one."""
    try:
        return all(is_close(evaluate(first, point), evaluate(second, point)) for point in points)
    except InputError:
        return False
