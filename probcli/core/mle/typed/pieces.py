"""A density or pmf as a formula on each of a few intervals."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cache
from itertools import groupby, pairwise
from typing import NamedTuple

from probcli.core.errors import InputError
from probcli.core.families.estimator import X
from probcli.core.formula import operators as ops
from probcli.core.formula.algebra import tidied
from probcli.core.formula.conditions import COMPARISONS, gaps, is_true, switches, without_sets
from probcli.core.formula.expr import (
    Call,
    Expr,
    Num,
    Operator,
    evaluate,
    length,
    product_of,
    rewrite,
    swapped,
    symbols,
)
from probcli.core.mle.solving import roots
from probcli.core.numeric.numbers import ceil, floor, is_finite, is_whole
from probcli.core.numeric.real import Number

# The values of letters, by their symbols.
Values = Mapping[str, Number]

# Written as x. Outside its piece a safe value stands in, so that the piece's formula has a value in every row.
WITHIN = Operator("within", lambda inside, x, safe: inside * x + (1 - inside) * safe, "#2", "#2")

_NO_COMPARISON = "Write the condition of an if as a comparison, such as x < 1."
_SHARES = [Fraction(k, 37) for k in (18, 1, 5, 11, 26, 32, 36)]


class DensityPiece(NamedTuple):
    """`formula` holds from `low` to `high`. `signs` are the relations of `low` to x and of x to `high`."""

    low: Expr
    high: Expr
    formula: Expr
    signs: tuple[str, str] = ("<=", "<=")

    def ends(self, values: Values) -> tuple[Number, Number]:
        """Its two ends, at these values of the letters."""
        return evaluate(self.low, values), evaluate(self.high, values)

    @property
    def is_point(self) -> bool:
        """Whether it is a single value, as an entry of a table is."""
        return self.low == self.high

    @property
    def is_level(self) -> bool:
        """Whether the formula has one value all over the piece."""
        return self.is_point or X.name not in symbols(self.formula)

    def probes(self, values: Values, discrete: bool) -> list[Number]:
        """Points all over the piece, the first of them near its middle."""
        points = [evaluate(between(self.low, self.high, share), values) for share in _SHARES]
        low, high = self.ends(values)
        return [min(max(floor(x + Fraction(1, 2)), low), high) for x in points] if discrete else points


def is_infinite(end: Expr) -> bool:
    """Whether an end is ±∞. One that holds a letter is finite."""
    return not symbols(end) and not is_finite(end.value)


def between(low: Expr, high: Expr, share: Fraction = Fraction(1, 2)) -> Expr:
    """The point a `share` of the way along. Towards an infinite end, the steps grow without bound."""
    up, down = 3 * share / (1 - share), 3 * (1 - share) / share
    if is_infinite(low):
        return Num((up - down) / 3) if is_infinite(high) else high - down
    return low + up if is_infinite(high) else low + share * (high - low)


def at(formula: Expr, x: Expr) -> Expr:
    """The formula with `x` in the place of xᵢ."""
    return swapped(formula, {X: x})


def _branch(formula: Expr, values: Values, corners_too: bool) -> Expr:
    """The formula with each `if` settled as it is at these values; with `corners_too`, each |u|, min and max."""

    def rule(node: Expr) -> Expr | None:
        match node:
            case Call("if", (condition, yes, no)):
                holds = is_true(condition, lambda side: evaluate(side, values), _NO_COMPARISON)
                return rewrite(yes if holds else no, rule)
            case Call("abs" | "min" | "max" as name) if corners_too and X.name in symbols(node):
                choices = [rewrite(choice, rule) for choice in _choices(node)]
                return (min if name == "min" else max)(choices, key=lambda choice: evaluate(choice, values))
        return None

    return rewrite(formula, rule)


def _choices(corner: Call) -> Sequence[Expr]:
    """What an absolute value, a min or a max can come to."""
    return (corner.args[0], tidied(-corner.args[0])) if corner.name == "abs" else corner.args


def crossings_of(formula: Expr, corners_too: bool) -> Iterator[Expr]:
    """The values of x at which a condition in the formula may change; with `corners_too`, or it may have a corner."""
    for switch in switches(without_sets(formula)):
        if corners_too or switch.name in COMPARISONS:
            found = [x for gap in gaps(switch) for form in _smooth_forms(gap) for x in roots(form, X.name)]
            if not found and switch.name in COMPARISONS:
                raise InputError("Each condition must be one on x that can be solved for x, such as 0 < x < theta.")
            yield from found


def _smooth_forms(formula: Expr) -> list[Expr]:
    """Each formula in xᵢ that this one can come to, on one side or another of its corners."""
    corner = next((switch for switch in switches(formula) if switch.name not in COMPARISONS), None)
    if corner is None:
        return [formula] if X.name in symbols(formula) else []
    return [form for choice in _choices(corner) for form in _smooth_forms(swapped(formula, {corner: choice}))]


def cut(whole: DensityPiece, values: Values, discrete: bool, corners_too: bool = False) -> list[DensityPiece]:
    """The pieces that the conditions of a formula cut its range into, in the order that they have at these values.

    Those at either end on which it is 0 are left out.
    """
    low, high = whole.ends(values)
    crossings = {evaluate(point, values): point for point in crossings_of(whole.formula, corners_too)}
    points = [whole.low, *(crossings[x] for x in sorted(crossings) if low < x < high), whole.high]
    cells = _whole_cells(whole, points, values) if discrete else _cells(whole, points)
    settled = [_settled(cell, values, discrete, corners_too) for cell in cells]
    pieces = [_joined(list(run)) for _, run in groupby(settled, key=lambda cell: cell.formula)]
    kept = [place for place, piece in enumerate(pieces) if piece.formula != Num(0)]
    return pieces[kept[0] : kept[-1] + 1] if kept else []


def _points_and_gaps(formula: Expr, points: Sequence[Expr]) -> list[DensityPiece]:
    """Each point on its own, as a condition may hold on either side of it, and the open intervals between them."""
    cells = [DensityPiece(points[0], points[0], formula)]
    for start, end in pairwise(points):
        cells += [DensityPiece(start, end, formula, ("<", "<")), DensityPiece(end, end, formula)]
    return cells


def _cells(whole: DensityPiece, points: Sequence[Expr]) -> list[DensityPiece]:
    """For a density, whose value at the two ends is that just inside them."""
    cells = _points_and_gaps(whole.formula, points)[1:-1]
    cells[0] = cells[0]._replace(signs=(whole.signs[0], "<"))
    cells[-1] = cells[-1]._replace(signs=(cells[-1].signs[0], whole.signs[1]))
    return cells


def _whole_cells(whole: DensityPiece, points: Sequence[Expr], values: Values) -> list[DensityPiece]:
    """For a pmf: those that hold a whole number."""
    cells = map(_whole_numbers, _points_and_gaps(whole.formula, points))
    ranges = ((cell, *cell.ends(values)) for cell in cells)
    return [cell for cell, low, high in ranges if low < high or (low == high and is_whole(low))]


def _whole_numbers(cell: DensityPiece) -> DensityPiece:
    """An open interval as the closed one with the same whole numbers in it."""
    if cell.signs[0] == "<=":
        return cell
    low = tidied(cell.low + 1) if symbols(cell.low) else _next(cell.low, lambda x: floor(x) + 1)
    high = tidied(cell.high - 1) if symbols(cell.high) else _next(cell.high, lambda x: ceil(x) - 1)
    return DensityPiece(low, high, cell.formula)


def _next(end: Expr, step: Callable[[Number], int]) -> Expr:
    """The whole number next to an end, unless that is infinite."""
    return end if is_infinite(end) else Num(step(end.value))


def _settled(cell: DensityPiece, values: Values, discrete: bool, corners_too: bool) -> DensityPiece:
    """The cell with each `if` in its formula replaced by the branch that holds there."""
    x = cell.probes(values, discrete)[0]
    formula = _branch(cell.formula, {**values, X.name: x}, corners_too)
    return cell._replace(formula=Num(0) if tidied(formula) == Num(0) else formula)


def _joined(run: Sequence[DensityPiece]) -> DensityPiece:
    return DensityPiece(run[0].low, run[-1].high, run[0].formula, (run[0].signs[0], run[-1].signs[1]))


def with_positive_factors(piece: DensityPiece, values: Values, discrete: bool) -> DensityPiece:
    """The same piece, with a formula whose every factor has a logarithm."""
    points = [{**values, X.name: x} for x in piece.probes(values, discrete)]
    return piece._replace(formula=in_positive_factors(piece.formula, points))


def in_positive_factors(formula: Expr, points: Sequence[Values]) -> Expr:
    """A formula that is 0 or more, as a product of factors that each are so at these points."""
    match formula:
        case Call("neg", (inner,)):
            return in_positive_factors(inner, points)
        case Call("*" | "/", factors):
            return formula.operator(*(in_positive_factors(factor, points) for factor in factors))
        case Call("^", (base, exponent)):
            return in_positive_factors(base, points) ** exponent
    heights = [evaluate(formula, point) for point in points]
    if min(heights) >= 0:
        return min(formula, tidied(formula), key=length)  # (θ + 1) − θ is 1.
    return tidied(-formula) if max(heights) <= 0 else ops.absolute(formula)


def factors_of(formula: Expr) -> Iterator[Expr]:
    """What must be 0 or more for a product of positive factors to be one."""
    match formula:
        case Call("*" | "/" | "sqrt" | "Γ" | "B", parts):
            for part in parts:
                yield from factors_of(part)
        case Call("^", (base, _)):
            yield from factors_of(base)
        case Call("exp" | "abs" | "choose" | "factorial"):
            pass
        case _:
            yield formula


@cache
def _indicator(signs: tuple[str, str], has_low: bool, has_high: bool) -> Operator:
    """1 where x is in the piece and 0 elsewhere, for a number or an array. It takes x and the two ends."""
    below, above = (COMPARISONS[sign] for sign in signs)
    low, high = (ops.RELATIONS[sign] for sign in signs)
    text, latex = (
        f"I({f'#2{getattr(low, form)}' if has_low else ''}#1{f'{getattr(high, form)}#3' if has_high else ''})"
        for form in ("text", "latex")
    )
    sympy = f"Piecewise((1, (#2 {signs[0]} #1) & (#1 {signs[1]} #3)), (0, True))"
    return Operator("I", lambda x, a, b: 1 * below(a, x) * above(x, b), text, latex, sympy=sympy)


_IS = Operator("I", lambda x, value: 1 * (x == value), "I(#1 = #2)", sympy="Piecewise((1, Eq(#1, #2)), (0, True))")


def indicators(pieces: Sequence[DensityPiece]) -> list[Expr]:
    """For each piece, whether xᵢ is in it."""
    return [
        _IS(X, piece.low)
        if piece.is_point
        else _indicator(piece.signs, place > 0, place < len(pieces) - 1)(X, piece.low, piece.high)
        for place, piece in enumerate(pieces)
    ]


def as_one_formula(pieces: Sequence[DensityPiece]) -> Expr:
    """The density as a product, in which each piece's formula is raised to its indicator."""
    if len(pieces) == 1:
        return pieces[0].formula
    factors = []
    for piece, inside in zip(pieces, indicators(pieces), strict=True):
        x = piece.low if piece.is_point else WITHIN(inside, X, between(piece.low, piece.high))
        factors.append(at(piece.formula, x) ** inside)
    return product_of(factors)
