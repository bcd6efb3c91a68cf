"""What is said of a pdf, pmf or cdf once all its pieces are known: its support, its family and its chart."""

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property

from probcli.core.calc.derived.asking import AskedLaw
from probcli.core.calc.derived.curves import Height, height_of, points_to_draw
from probcli.core.calc.language.trees import IF, tidy, variables, written
from probcli.core.errors import InputError
from probcli.core.families.distribution import Distribution
from probcli.core.formula.closed import is_zero, numbers_only, spelled_out
from probcli.core.formula.expr import Expr, Num
from probcli.core.numeric.numbers import to_float
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import Cell, Chart, Series, say
from probcli.core.solution.work import Work
from probcli.core.symbolic.cases import Case, value_of
from probcli.core.symbolic.laws import family_of, slope
from probcli.core.symbolic.pieces import Bound, Piece, Pieces, condition_of, domain
from probcli.core.symbolic.ranges import within

_MOST_BARS = 64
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
    def _inside(self) -> list[Bound]:
        """The bounds that hold in all the pieces that vary."""
        cases = [self.cases[index] for piece in self.varying for index in piece.cases]
        inside = [case.ranges for case in cases if self.asked.kind == "cdf" or not is_zero(case.outcome)]
        return domain(inside, [self.asked.letter])

    @property
    def support(self) -> list[Bound]:
        """Those on the law's own letter."""
        return [bound for bound in self._inside if bound.letter.name == self.asked.letter]

    @property
    def domain(self) -> list[Bound]:
        """Where the law is known. Outside the support, nothing was asked of the other letters."""
        own = [bound for bound in self.found.domain if bound.letter.name == self.asked.letter]
        return [bound for bound in self._inside if bound not in self.support] + own

    @property
    def _is_narrowed(self) -> bool:
        """Whether the problem itself says where the letter lies, so that the rest of the law is unknown."""
        return any(b.letter.name == self.asked.letter and b.relation != "!=" for b in self.found.domain)

    def show_support(self, work: Work) -> None:
        """Say where the law needs no working. On a lattice the answer's pieces say it, in the letter that counts."""
        if self.asked.stands_for:
            return
        kind, subject = self.asked.kind, self.asked.subject
        plain = [piece for piece in self.found.pieces if self.is_plain(piece) and piece.bounds]
        ends = [say("{} for {}", piece.value, tidy(piece.condition)) for piece in plain]
        if kind == "cdf" and ends:
            work.explain("The cdf of {} is " + ", and ".join(["{}"] * len(ends)) + ".", subject, *ends)
        elif kind != "cdf" and self.support and not self._is_narrowed:
            work.explain("The {} of {} is 0 outside {}.", kind, subject, tidy(condition_of(self.support)))

    def family_sentence(self) -> Cell:
        """What to say under the answer, if the law is a member of a family."""
        if not (member := self._family()):
            return None
        return say("{} is {}.", self.asked.subject if self.asked.stands_for else "That", member.written)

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

    def chart(self) -> Chart | None:
        """There is none while other letters are in it."""
        letter, kind, subject = self.asked.letter, self.asked.kind, written(self.asked.subject)
        if variables(spelled_out(self.found.formula)) != [letter] or self._is_narrowed:
            return None
        with numbers_only():
            height = self._function()
            xs = points_to_draw(height, self._corners(), kind == "cdf", self.is_whole)
            ys = [to_float(height(x)) for x in xs]
        are_bars = kind == "pmf" and len(xs) <= _MOST_BARS
        series = Series(subject, "bars" if are_bars else "curve", list(map(float, xs)), ys)
        return Chart(f"The {kind} of {subject}", letter, _Y_LABELS[kind], (series,))

    def _corners(self) -> list[Fraction]:
        return [Fraction(str(float(bound.point))) for piece in self.found.pieces for bound in piece.bounds]

    def _function(self) -> Height:
        tree: Expr = Num(0)
        for piece in reversed(self.found.pieces):
            value = spelled_out(Num(piece.value))
            tree = IF(piece.condition, value, tree) if piece.bounds else value
        return height_of(tree, self.asked.letter)
