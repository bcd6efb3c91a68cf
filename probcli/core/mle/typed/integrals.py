"""Sums and integrals over the pieces of a law, in closed form. Importing this module loads SymPy."""

from collections.abc import Sequence

from probcli.core.errors import InputError
from probcli.core.families.estimator import X
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Call, Expr, Num, evaluate, nodes, rewrite, sum_of, symbols
from probcli.core.formula.sympy_text import NoClosedForm
from probcli.core.mle.solving import replaced, simplified
from probcli.core.mle.typed.accumulate import is_close, mass
from probcli.core.mle.typed.pieces import DensityPiece, Values, at, cut, is_infinite
from probcli.core.numeric.numbers import is_finite, ln, sign
from probcli.core.numeric.real import INF
from probcli.core.symbolic import calculus, series
from probcli.core.symbolic.bridge import Symbolic, from_sympy, to_sympy
from probcli.core.symbolic.estimators import positive_symbols


def closed_total(
    pieces: Sequence[DensityPiece], discrete: bool, points: Sequence[Values], positive: frozenset[str]
) -> Expr:
    """The pieces' sum or integral as a formula in the letters. Raises `NoClosedForm`.

    Cases are settled as they are at the first of the `points`. At each where the total is finite, it is checked.
    """
    smooth = [part for piece in pieces for part in cut(piece, points[0], discrete, signs_too=True)]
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
    if piece.low == piece.high:
        return at(piece.formula, piece.low) if discrete else Num(0)

    def sign_of(expression: Symbolic) -> int:
        try:
            return sign(evaluate(from_sympy(expression), point))
        except InputError:
            raise NoClosedForm from None

    if discrete:
        return from_sympy(series.summation(*_in_sympy(piece, positive), sign_of))
    piece = _substituted(piece, point)
    known = positive | {X.name} if piece.ends(point)[0] >= 0 else positive
    return rewrite(from_sympy(calculus.integrate(*_in_sympy(piece, known), sign_of).value), _power_of_zero)


def _in_sympy(piece: DensityPiece, positive: frozenset[str]) -> tuple[Symbolic, Symbolic, Symbolic, Symbolic]:
    known = positive_symbols(positive)
    formula, x, low, high = (to_sympy(tree, known) for tree in (piece.formula, X, piece.low, piece.high))
    return formula, x, low, high


def _power_of_zero(node: Expr) -> Expr | None:
    """SymPy leaves 0ᵏ where it cannot tell that k > 0, which it is wherever the integral converges."""
    return Num(0) if isinstance(node, Call) and node.name == "^" and node.args[0] == Num(0) else None


def _substituted(piece: DensityPiece, point: Values) -> DensityPiece:
    """The same integral, brought if it can be to the range from 0 to ∞, where many are known by heart."""
    low, high = piece.ends(point)
    has_power_tail = low > 0 and not is_finite(high) and not _has_exponential(piece)
    if has_power_tail or (low >= 0 and ops.ln(X) in nodes(piece.formula)):
        piece = _on_the_log_scale(piece)
    if not _has_exponential(piece) or is_infinite(piece.low) == is_infinite(piece.high):
        return piece
    moved = piece.high - X if is_infinite(piece.low) else piece.low + X
    return DensityPiece(Num(0), Num(INF), at(piece.formula, moved))


def _on_the_log_scale(piece: DensityPiece) -> DensityPiece:
    """The same integral in u = ln x."""
    low, high = (ops.ln(end) if symbols(end) or 0 < end.value < INF else Num(ln(end.value)) for end in piece[:2])
    return DensityPiece(low, high, replaced(piece.formula, {ops.ln(X): X, X: ops.exp(X)}) * ops.exp(X))


def _has_exponential(piece: DensityPiece) -> bool:
    return any(isinstance(node, Call) and node.name == "exp" for node in nodes(piece.formula))
