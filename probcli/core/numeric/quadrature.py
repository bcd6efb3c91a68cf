"""Integrals in one dimension, by adaptive double-exponential quadrature on decimals.

It sees the function only at its nodes. For a formula, `probcli.core.formula.integrals` has a certain bound instead.

    integrate(lambda x: exp(-x * x), -INF, INF)
    integrate(posterior, 0, 1, breaks=[mode - 4 * sd, mode, mode + 4 * sd])

The nodes crowd towards the ends of each piece, so a pole at an end or at a break costs nothing, and the exponent is
unbounded, so an integrand of size 1e-5000 needs no scaling. A smooth piece takes 150 to 500 evaluations.
"""

import decimal
from collections.abc import Callable, Iterable
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise

from probcli.core.errors import InputError, Undefined
from probcli.core.numeric.numbers import is_finite
from probcli.core.numeric.real import INF, Imprecise, Number, Real, inexact, precision, real, working_digits

Integrand = Callable[[Real], Number]

_GUARD, _MOST_DIGITS = 11, 55
# At t = 9 a node is within 1e-5500 of a finite end, or past 1e2700 towards an infinite one.
_REACH, _FAR_REACH, _LEAST_REACH = 9, 7, 4
_FIRST_LEVEL, _SPLIT_LEVEL, _LAST_LEVEL = 3, 5, 8
_FAST, _SETTLED = Decimal("1e-3"), Decimal("1e-3")
_ZERO = Decimal(0)
# A node keeps every digit of its distance from the end, so that 1 − x is right next to 1.
_EXACT = decimal.Context(6_000, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX)


class Diverges(InputError):
    """An integral or series that does not settle: it is infinite, has no value, or converges too slowly to tell."""


class Unsettled(Diverges):
    """One that may only converge too slowly, and so is no proof that a mean does not exist."""


def integrate(
    function: Integrand,
    low: Number,
    high: Number,
    breaks: Iterable[Number] = (),
    digits: int | None = None,
    most_evaluations: int = 6_000,
) -> Number:
    """∫ function from `low` to `high`, which may be ±`INF`. Call it inside `precision.solve`.

    `breaks` are the places where the function has a jump, a kink, a pole or a narrow peak; those outside the range
    are ignored. The function is never called at an end or a break. A peak that is not named is found if the function
    slopes towards it, but not if it stands on other, larger values.

    The error bound is the change in the last halving of the step, plus the function's own error. It aims at `digits`
    digits of ∫|function|, by default as many as the answers need. If the caller set `digits`, or the evaluations
    run out, the result is rough, and only the digits that hold get printed. Raises `Diverges`.
    """
    if low >= high:
        return -integrate(function, high, low, breaks, digits, most_evaluations) if low > high else Fraction(0)
    if is_finite(low) and is_finite(high) and real(low).mid == real(high).mid:
        raise Imprecise(real(low).rough or real(high).rough)
    wanted = aimed_digits(digits)
    tolerance = Decimal(1).scaleb(-wanted)
    pieces = _first_pieces(function, [real(point) for point in cut_points(low, high, breaks)], tolerance)
    settled = _refine(pieces, tolerance, most_evaluations)
    return _added_up(pieces, rough=not settled or is_final(wanted))


def _first_pieces(function: Integrand, points: list[Real], tolerance: Decimal) -> list["_Piece"]:
    """One between each two points. An endless piece takes its scale from the span of the finite points."""
    finite = [point.mid for point in points if is_finite(point)]
    scale = finite[-1] - finite[0] or Decimal(1)
    return [_Piece(function, start, end, scale, tolerance) for start, end in pairwise(points)]


def _refine(pieces: list["_Piece"], tolerance: Decimal, most_evaluations: int) -> bool:
    """Work on the piece that is most in doubt until all are settled, which is True, or the evaluations run out."""
    spent = 0
    while sum(piece.doubt - tolerance * piece.mass - piece.noise for piece in pieces) > 0:
        if spent + sum(len(piece.terms) for piece in pieces) > most_evaluations:
            return False
        worst = max(pieces, key=lambda piece: piece.doubt)
        if worst.level < _SPLIT_LEVEL or (worst.converging and worst.level < _LAST_LEVEL):
            worst.halve_step()
        else:
            spent += len(worst.terms)
            pieces.remove(worst)
            pieces += worst.split()
    return True


def _added_up(pieces: list["_Piece"], rough: bool) -> Real:
    value = mass = doubt = noise = _ZERO
    for piece in pieces:
        value += piece.estimates[-1]
        mass += piece.mass
        doubt += piece.doubt + piece.cut_off
        noise += piece.noise
        rough |= piece.rough
    if doubt > _SETTLED * mass:
        raise _diverges()
    return inexact(value, doubt + noise, rough or abs(value) <= doubt + noise)


def aimed_digits(digits: int | None = None) -> int:
    """How many digits an integral or a series aims at: those that the answers need, or fewer if the caller says."""
    return min(digits or precision(), precision() - _GUARD, _MOST_DIGITS)


def is_final(digits: int) -> bool:
    """Whether a result that aimed at so many digits would gain none from a higher working precision."""
    return digits < precision() - _GUARD


def cut_points(low: Number, high: Number, breaks: Iterable[Number]) -> list[Number]:
    """The ends, and in order between them the breaks that can be told apart. No piece has two infinite ends."""
    points = [low]
    for point in sorted(point for point in breaks if low < point < high):
        if not any(is_finite(end) and real(real(point) - end).may_be_zero for end in (points[-1], high)):
            points.append(point)
    return [low, 0, high] if points[-1] == -INF and high == INF else [*points, high]


def _diverges() -> Diverges:
    return Unsettled("The integral diverges, or converges too slowly to be computed.")


@lru_cache(maxsize=20_000)
def _node(t: float, bounded: bool, digits: int) -> tuple[Decimal, Decimal]:
    """How far the node at t lies from its end, in units of the piece's size, and the derivative of that."""
    with working_digits(digits):
        growth = Decimal(abs(t) if bounded else t).exp()
        # 3/2 serves as well as the customary π/2.
        stretch, slope = (3 * (growth - 1 / growth) / 4).exp(), 3 * (growth + 1 / growth) / 4
        if not bounded:
            return stretch, stretch * slope
        share = 1 / (1 + stretch * stretch)
        return share, 2 * slope * share * (1 - share)


class _Piece:
    """The trapezoid rule in t on one interval, at most one of whose ends is infinite.

    Its `mass` is the integral of |function|. Its error has three parts: the `doubt` that a shorter step would reduce,
    the `noise` from the errors of the function and of the ends, and what is `cut_off` past the outermost nodes.
    """

    def __init__(self, function: Integrand, low: Real, high: Real, scale: Decimal, tolerance: Decimal) -> None:
        self.function, self.low, self.high, self.tolerance = function, low, high, tolerance
        self.bounded = is_finite(low) and is_finite(high)
        self.size = high.mid - low.mid if self.bounded else scale
        self.terms: dict[float, Real] = {}
        self.level, self.rough = 0, low.rough or high.rough
        self.estimates: list[Decimal] = []
        self._add(0.0)
        for side in (-1, 1):
            self._walk_out(side)
        self._total()
        while self.level < _FIRST_LEVEL:
            self.halve_step()

    def _point(self, t: float) -> Real:
        from_low = t <= 0 if self.bounded else self.low.mid.is_finite()
        end, offset = self.low if from_low else self.high, self.size * _node(t, self.bounded, precision())[0]
        return Real(_EXACT.add(end.mid, offset) if from_low else _EXACT.subtract(end.mid, offset), end.error)

    def _term(self, t: float) -> Real | None:
        """None where the node is too near an end for the function to be computed."""
        try:
            value = real(self.function(self._point(t)))
            weight = self.size * _node(t, self.bounded, precision())[1]
            term = Real(value.mid * weight, value.error * weight, value.rough)
        except decimal.Overflow:
            term = INF
        except (Imprecise, Undefined):
            if abs(t) < 2:
                raise
            return None
        if not is_finite(term) and abs(t) < 2:
            raise _diverges()
        return term if is_finite(term) else None

    def _add(self, t: float) -> bool:
        """Take in the node at t, and say whether the function has a value there."""
        if (term := self._term(t)) is not None:
            self.terms[t] = term
            self.rough |= term.rough
        return term is not None

    def _negligible(self) -> Decimal:
        return max(abs(term.mid) for term in self.terms.values()) * self.tolerance / 100

    def _walk_out(self, side: int) -> None:
        """Go on until the terms vanish; towards infinity further still, as they may grow again."""
        endless = side > 0 and not self.bounded
        for t in range(1, _REACH + 1):
            if not self._add(side * t):
                if endless:
                    self._look_before_overflow(t - 1, t)
                return
            last, before = (abs(self.terms[side * k].mid) for k in (t, t - 1))
            if t >= (_FAR_REACH if endless else _LEAST_REACH) and last <= min(before, self._negligible()):
                return
        raise _diverges()

    def _look_before_overflow(self, good: float, bad: float) -> None:
        """The function overflows at `bad`. That is harmless only if the terms are not growing on the way there."""
        for _ in range(8):
            middle = (good + bad) / 2
            term = self._term(middle)
            if term is not None and abs(term.mid) > max(self._negligible(), abs(self.terms[int(good)].mid)):
                raise _diverges()
            good, bad = (good, middle) if term is None else (middle, bad)

    def halve_step(self) -> None:
        """Add a node between each two, where the terms are not negligible."""
        negligible = self._negligible()
        significant = [t for t, term in self.terms.items() if abs(term.mid) > negligible]
        first, last = min([*significant, -2]), max([*significant, 2])
        self.level += 1
        steps = 2**self.level
        for k in range(int(first * steps) - 1, int(last * steps) + 2, 2):
            self._add(k / steps)
        self._total()

    def _total(self) -> None:
        steps, terms = 2**self.level, self.terms.values()
        self.estimates.append(sum((term.mid for term in terms), _ZERO) / steps)
        self.mass = sum((abs(term.mid) for term in terms), _ZERO) / steps
        # The ends may be inexact, and negligible terms are left out.
        blur = (self.low.error + self.high.error) / self.size + self.tolerance / 10
        self.noise = sum((term.error for term in terms), _ZERO) / steps + self.mass * blur
        self.cut_off = abs(self.terms[min(self.terms)].mid) + abs(self.terms[max(self.terms)].mid)
        if len(self.estimates) > 2:
            before, last = (abs(a - b) for a, b in pairwise(self.estimates[-3:]))
            self.converging = last <= _FAST * before or last <= self.noise + self.cut_off
            # Slow convergence is erratic, so one small change proves nothing.
            self.doubt = last if self.converging else 2 * (last + before)
            if self.cut_off < _SETTLED * self.mass:
                self.noise += self.cut_off

    def split(self) -> list["_Piece"]:
        """Two pieces that meet at the largest term, which brings a narrow peak to an end, where the nodes are."""
        middle = Real(self._point(max(self.terms, key=lambda t: abs(self.terms[t].mid))).mid)
        if not self.low < middle < self.high:  # The largest term is at an end, to within thousands of digits.
            raise _diverges()
        scale = min(middle.mid - self.low.mid, self.high.mid - middle.mid)
        halves = ((self.low, middle), (middle, self.high))
        return [_Piece(self.function, low, high, scale, self.tolerance) for low, high in halves]
