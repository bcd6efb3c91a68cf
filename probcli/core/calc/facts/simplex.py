"""The points with no negative coordinate that satisfy some linear equations, by the simplex method.

The numbers are exact: fractions, closed forms, or formulas in letters.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import TypeAlias

from probcli.core.calc.facts.refusals import Contradiction
from probcli.core.formula.closed import is_zero, settled
from probcli.core.numeric.numbers import divide, is_lettered, total
from probcli.core.numeric.real import Number

# Coefficients by column; in an equation, the right-hand side is under _RIGHT.
Row: TypeAlias = dict[int, Number]

_RIGHT = -1
_ZERO = Fraction(0)


def _simplest(value: Number) -> Number:
    """With letters, an entry is most often a quotient of polynomials, and those have a quick way to cancel."""
    if is_lettered(value):
        from probcli.core.symbolic.rational import in_lowest_terms

        value = in_lowest_terms(value)
    return settled(value)


def _add_to(row: Row, factor: Number, other: Row) -> None:
    for column, entry in other.items():
        row[column] = _simplest(row.get(column, _ZERO) + factor * entry)
        if is_zero(row[column]):
            del row[column]


def combined(first: Row, factor: Number, second: Row) -> Row:
    """first + factor·second."""
    row = dict(first)
    _add_to(row, factor, second)
    return row


def multipliers(rows: Sequence[Row], target: Row) -> dict[int, Number] | None:
    """How many of each row, by its index, add up to the target; None if no combination does."""
    # Each row gains a negative column of its own, which keeps count of it through the elimination.
    solved = Polytope()
    for index, row in enumerate(rows):
        rest = solved.reduced({**row, ~index: Fraction(-1)})
        if max(rest) >= 0:
            solved.pivot(rest, max(rest))
    counts = solved.reduced(target)
    return None if max(counts, default=-1) >= 0 else {~column: counts[column] for column in sorted(counts)[::-1]}


def _growing_column(row: Row) -> int | None:
    return min((column for column, entry in row.items() if column != _RIGHT and entry > 0), default=None)


class Polytope:
    """Equations are kept solved for one column each. Ties go to the least column, which rules out cycles."""

    def __init__(self) -> None:
        self.rows: dict[int, Row] = {}
        # False while some solved column may be below 0.
        self._is_at_corner = True

    def fix(self, point: Row) -> None:
        """Start from a single point."""
        self.rows = {column: combined({column: Fraction(1)}, x, {_RIGHT: Fraction(1)}) for column, x in point.items()}

    def reduced(self, row: Row) -> Row:
        """The row with the solved columns eliminated."""
        row = dict(row)
        for column in [column for column in row if column in self.rows]:
            _add_to(row, -row[column], self.rows[column])
        return row

    def pivot(self, row: Row, column: int) -> None:
        """Solve the row for a column, and eliminate that from the others."""
        row = combined({}, divide(1, row[column]), row)
        self.rows = {key: combined(r, -r[column], row) if column in r else r for key, r in self.rows.items()}
        self.rows[column] = row

    def _tightest(self, column: int) -> tuple[Number, int] | None:
        """How far a column can grow, and the solved column that reaches 0 there."""
        return min(
            ((divide(r.get(_RIGHT, _ZERO), r[column]), key) for key, r in self.rows.items() if r.get(column, 0) > 0),
            default=None,
        )

    def add(self, coefficients: Row, right: Number = _ZERO) -> None:
        """Add an equation. Raises `Contradiction` if no point is left, though with letters perhaps only later.

        Each sign that is asked of letters may cut their ranges, so equations with letters are first solved together.
        """
        row = self.reduced(combined(coefficients, right, {_RIGHT: Fraction(1)}))
        columns = [column for column in row if column != _RIGHT]
        if columns and (not self._is_at_corner or any(map(is_lettered, row.values()))):
            self.pivot(row, min(columns, key=lambda column: is_lettered(row[column])))
            self._is_at_corner = False
        else:
            self._add_from_corner(row)

    def find_corner(self) -> None:
        """Move to a point with no negative coordinate. Raises `Contradiction` if there is none."""
        if not self._is_at_corner:
            rows, self.rows, self._is_at_corner = self.rows, {}, True
            for row in rows.values():
                self._add_from_corner(self.reduced(row))

    def _add_from_corner(self, row: Row) -> None:
        if row.get(_RIGHT, 0) < 0:
            row = combined({}, Fraction(-1), row)
        while _RIGHT in row:
            column = _growing_column(row)
            if column is None:
                raise Contradiction
            limit = self._tightest(column)
            if limit is None or divide(row[_RIGHT], row[column]) <= limit[0]:
                self.pivot(row, column)
                return
            self.pivot(self.rows.pop(limit[1]), column)
            row = self.reduced(row)
        if row:
            self.pivot(row, min(row))

    def value(self, form: Row) -> Number:
        """At the current corner."""
        terms = (entry * self.rows[c].get(_RIGHT, _ZERO) for c, entry in form.items() if c in self.rows)
        return _simplest(_ZERO + total(terms))

    def is_constant(self, form: Row) -> bool:
        """Whether the equations alone give the form its value."""
        return self.reduced(form).keys() <= {_RIGHT}

    def greatest(self, form: Row) -> Number:
        """Move to a corner where the form is greatest. The polytope must be bounded."""
        self.find_corner()
        row = self.reduced(form)
        while (column := _growing_column(row)) is not None:
            limit = self._tightest(column)
            assert limit is not None
            self.pivot(self.rows.pop(limit[1]), column)
            row = self.reduced(row)
        return self.value(form)

    def least(self, form: Row) -> Number:
        return -self.greatest(combined({}, Fraction(-1), form))

    def ratio_range(self, top: Row, bottom: Row) -> tuple[Number, Number] | None:
        """The least and greatest top/bottom, for 0 ≤ top ≤ bottom, by Dinkelbach's method; None if bottom is 0."""
        is_settled = self.is_constant(top) and self.is_constant(bottom)
        if not (self.value(bottom) if is_settled else self.greatest(bottom)):
            return None
        ends = [divide(self.value(top), self.value(bottom))] * 2
        for index, side in enumerate(() if is_settled else (Fraction(-1), Fraction(1))):
            while self.greatest(combined({}, side, combined(top, -ends[index], bottom))) > 0:
                ends[index] = divide(self.value(top), self.value(bottom))
        return settled(ends[0]), settled(ends[1])
