"""Sums and integrals over the pieces of a law, in closed form. Importing this module loads SymPy."""

from collections.abc import Sequence

from probcli.core.errors import InputError
from probcli.core.families.estimator import X
from probcli.core.formula.expr import Expr, Num, evaluate, sum_of
from probcli.core.formula.sympy_text import NoClosedForm
from probcli.core.mle.solving import simplified
from probcli.core.mle.typed.accumulate import is_close, mass
from probcli.core.mle.typed.pieces import DensityPiece, Values, at, cut
from probcli.core.symbolic.estimators import total_over


def closed_total(
    pieces: Sequence[DensityPiece], discrete: bool, points: Sequence[Values], positive: frozenset[str]
) -> Expr:
    """The pieces' sum or integral as a formula in the letters. Raises `NoClosedForm`.

    Cases are settled as they are at the first of the `points`. At each where the total is finite, it is checked.
    """
    smooth = [part for piece in pieces for part in cut(piece, points[0], discrete, corners_too=True)]
    formula = simplified(sum_of(_of_piece(piece, discrete, points[0], positive) for piece in smooth), positive)
    check(formula, pieces, discrete, points)
    return formula


def check(formula: Expr, pieces: Sequence[DensityPiece], discrete: bool, points: Sequence[Values]) -> None:
    """Raise `NoClosedForm` unless the formula is the total at the first point, and at others where that is finite."""
    for point in points:
        found = mass(pieces, point, discrete)
        try:
            agrees = point is not points[0] if found is None else is_close(evaluate(formula, point), found)
        except InputError:
            agrees = False
        if not agrees:
            raise NoClosedForm


def _of_piece(piece: DensityPiece, discrete: bool, point: Values, positive: frozenset[str]) -> Expr:
    if piece.is_point:
        return at(piece.formula, piece.low) if discrete else Num(0)
    return total_over(X, piece.low, piece.high, piece.formula, discrete, positive, point)
