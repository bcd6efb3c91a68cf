"""What is said of a pdf, pmf or cdf once all its pieces are known: its support, its family and its chart."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import TypeVar

from probcli.core.calc.derived.asking import AskedLaw
from probcli.core.calc.language.trees import compiled, swapped, tidy, variables, written
from probcli.core.errors import InputError
from probcli.core.families.distribution import Distribution
from probcli.core.formula import operators as ops
from probcli.core.formula.closed import numbers_only, spelled_out
from probcli.core.formula.expr import Expr, Num, Sym
from probcli.core.numeric.numbers import is_lettered, to_float
from probcli.core.numeric.real import Number, real
from probcli.core.solution.blocks import Cell, Chart, Series, say
from probcli.core.solution.work import Work
from probcli.core.symbolic.cases import Case, value_of
from probcli.core.symbolic.laws import family_of, slope
from probcli.core.symbolic.pieces import Bound, Piece, Pieces, assembled, condition_of
from probcli.core.symbolic.ranges import within

Shown = TypeVar("Shown")

_POINTS, _MOST_BARS, _ZOOMS = 80, 64, 3
# A stretch with less than this share of the likeliest stretch's probability is left off the chart.
_FAINT = Fraction(1, 300)
_Y_LABELS = {"pdf": "density", "pmf": "probability", "cdf": "probability"}


class Description:
    def __init__(self, asked: AskedLaw, found: Pieces, cases: Sequence[Case[Number]]) -> None:
        self.asked, self.found, self.cases = asked, found, cases
        self.is_whole = cases[0].ranges[asked.letter].whole
        self.varying = [piece for piece in found.pieces if not self.is_plain(piece)]

    def is_plain(self, piece: Piece) -> bool:
        """Whether a piece lies outside the support, and so needs no working."""
        return piece.value == 0 or (self.asked.kind == "cdf" and piece.value == 1 and len(self.found.pieces) > 2)

    @cached_property
    def support(self) -> list[Bound]:
        """The bounds on the letter that hold in all the pieces that vary."""
        inside = [self.cases[index] for piece in self.varying for index in piece.cases]
        inside = [Case[Number](case.ranges, 1) for case in inside if case.outcome != 0 or self.asked.kind == "cdf"]
        bounds = assembled(inside).domain if inside else []
        return [bound for bound in bounds if bound.letter.name == self.asked.letter and bound.relation != "!="]

    @property
    def _is_narrowed(self) -> bool:
        """Whether the problem itself says where the letter lies, so that the rest of the law is unknown."""
        return any(b.letter.name == self.asked.letter and b.relation != "!=" for b in self.found.domain)

    def show_support(self, work: Work) -> None:
        if self.support and not self._is_narrowed:
            outside = "0 below that range, and 1 above it" if self.asked.kind == "cdf" else "0 elsewhere"
            where = tidy(condition_of(self.support))
            work.explain(
                "The values of {} lie in {}. Its {} is {}.", self.asked.subject, where, self.asked.kind, outside
            )

    def for_every_value(self, formula: Shown) -> Shown | Expr:
        """A count's cdf is found at whole numbers, and stays level between them."""
        tree = spelled_out(Num(formula)) if isinstance(formula, Number) and is_lettered(formula) else formula
        if not (self.asked.kind == "cdf" and self.is_whole and isinstance(tree, Expr)):
            return formula
        return swapped(tree, {Sym(self.asked.letter): ops.floor(Sym(self.asked.letter))})

    def finish(self, work: Work, meaning: Cell) -> Cell:
        """Add the chart, and give what to say under the answer."""
        work.extra(self._chart)
        if self.is_whole and self.asked.kind == "pmf":
            meaning = say("For whole {}. {}", Sym(self.asked.letter), meaning or "")
        member = self._family()
        return say("That is {}. {}", member.written, meaning or "") if member else meaning

    def _family(self) -> Distribution | None:
        if len(self.varying) != 1 or self._is_narrowed or (self.asked.kind == "cdf" and self.is_whole):
            return None
        (piece,), letter = self.varying, self.asked.letter
        ranges = self.cases[piece.cases[0]].ranges
        if ranges[letter].value is not None:
            return None
        with suppress(InputError), within(ranges):
            density = slope(piece.value, value_of(letter)) if self.asked.kind == "cdf" else piece.value
            return family_of(density, letter, self.support, ranges)
        return None

    def _chart(self) -> Chart | None:
        """There is none while other letters are in it."""
        letter, kind, subject = self.asked.letter, self.asked.kind, written(self.asked.subject)
        if variables(spelled_out(self.found.formula)) != [letter] or self._is_narrowed:
            return None
        with numbers_only():
            height = self._function()
            xs = _window(height, kind == "cdf", self.is_whole, self._corners())
            ys = [to_float(height(x)) for x in xs]
        are_bars = kind == "pmf" and len(xs) <= _MOST_BARS
        series = Series(subject, "bars" if are_bars else "curve", list(map(float, xs)), ys)
        return Chart(f"The {kind} of {subject}", letter, _Y_LABELS[kind], (series,))

    def _corners(self) -> list[Fraction]:
        return [Fraction(str(float(bound.point))) for piece in self.found.pieces for bound in piece.bounds]

    def _function(self) -> Callable[[Fraction], Number]:
        names = [self.asked.letter]
        pieces = [
            (
                compiled(piece.condition if piece.bounds else Num(1), names),
                compiled(spelled_out(Num(piece.value)), names),
            )
            for piece in self.found.pieces
        ]
        return lambda x: next((formula([x]) or 0 for holds, formula in pieces if holds([x])), 0)


def _window(height: Callable[[Fraction], Number], is_cdf: bool, whole: bool, corners: list[Fraction]) -> list[Fraction]:
    """Points across the bulk of a law, which is found by zooming in from a grid that reaches far out."""
    reach = [side * Fraction(2) ** power for power in range(0 if whole else -12, 21) for side in (-1, 1)]
    xs = sorted({centre + step for centre in {Fraction(0), *corners} for step in (Fraction(0), *reach)})
    for _ in range(_ZOOMS):
        ys = [real(height(x)) for x in xs]
        masses = [
            b - a if is_cdf else (a + b) * (v - u) for (a, b), (u, v) in zip(pairwise(ys), pairwise(xs), strict=True)
        ]
        kept = [index for index, mass in enumerate(masses) if mass >= _FAINT * max(masses)]
        low, high = xs[kept[0]], xs[kept[-1] + 1]
        grid = [low + (high - low) * Fraction(step, _POINTS) for step in range(-2, _POINTS + 3)]
        xs = sorted({Fraction(round(x)) if whole else Fraction(str(float(x))) for x in grid})
    return xs
