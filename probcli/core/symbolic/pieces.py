"""The cases of a problem put together as one formula, with as few pieces and conditions as will do."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import sympy

from probcli.core.errors import InputError, NoMethod
from probcli.core.formula import operators as ops
from probcli.core.formula.closed import spelled_out
from probcli.core.formula.displays import piecewise
from probcli.core.formula.expr import Expr, Num, Sym, evaluate
from probcli.core.numeric.real import Number
from probcli.core.symbolic.bridge import Symbolic, from_sympy, number_to_sympy
from probcli.core.symbolic.cases import Case
from probcli.core.symbolic.letters import number_of
from probcli.core.symbolic.ranges import Ranges, Undecided

# The signs of letter − point that each relation allows, the most telling relation first.
_SIGNS = {"=": {0}, ">": {1}, "<": {-1}, ">=": {0, 1}, "<=": {-1, 0}, "!=": {-1, 1}}
_MIRRORED = {">": "<", ">=": "<="}


class Bound(NamedTuple):
    """A condition such as `z < 1`."""

    letter: Symbolic
    relation: str
    point: Symbolic

    def holds(self, ranges: Ranges) -> bool | None:
        """None where it holds in part of the ranges only."""
        fixed = {letter.symbol: letter.value for letter in ranges.letters if letter.value is not None}
        gap = (self.letter - self.point).xreplace(fixed)
        with suppress(Undecided, NoMethod):
            return ranges.sign(gap) in _SIGNS[self.relation]
        if gap.is_integer and self.relation in ("<=", ">="):  # n ≤ 0 is n < 1, which has one sign.
            side = 1 if self.relation == ">=" else -1
            with suppress(Undecided, NoMethod):
                return ranges.sign(gap + side) == side or None
        return None


# Whether each bound holds in each case.
Truth = dict[Bound, list[bool | None]]


class Piece(NamedTuple):
    """A value and where it holds. `cases` are the positions of those it covers, the one it came from first."""

    value: Number
    bounds: list[Bound]
    cases: list[int]

    @property
    def condition(self) -> Expr:
        return condition_of(self.bounds)


class Pieces(NamedTuple):
    """A formula in pieces, and the range of the letters outside which it says nothing."""

    pieces: list[Piece]
    domain: list[Bound]

    @property
    def formula(self) -> Expr:
        """A piece that is 0 comes last, as "otherwise"."""
        *others, last = self.pieces
        if not others:
            return Num(last.value)
        ending = [Num(0)] if last.value == 0 else [Num(last.value), last.condition]
        return piecewise(*(part for piece in others for part in (Num(piece.value), piece.condition)), *ending)


def assembled(cases: Sequence[Case[Number]], smooth: Collection[str] = ()) -> Pieces:
    """Cases with one formula share a piece, and a single point joins a neighbour whose formula holds there too.

    That single points of a `smooth` letter were not solved is no part of the domain.
    """
    bounds = dict.fromkeys(bound for case in cases for bound in _bounds_of(case.ranges))
    truth = {bound: [bound.holds(case.ranges) for case in cases] for bound in bounds}
    groups = _grouped(cases)
    pieces: list[Piece] = []
    for group in groups:
        value = cases[group[0]].outcome
        needs_no_condition = len(groups) == 1 or value == 0
        pieces += [Piece(value, [], group)] if needs_no_condition else _described(value, group, truth)
    pieces.sort(key=lambda piece: (piece.value == 0, _position(cases[piece.cases[0]].ranges)))
    return Pieces(_joined(pieces), _domain(truth, smooth))


def _domain(truth: Truth, smooth: Collection[str]) -> list[Bound]:
    everywhere = [bound for bound, holds in truth.items() if all(holds)]
    return _tightest([bound for bound in everywhere if bound.relation != "!=" or bound.letter.name not in smooth])


def _bounds_of(ranges: Ranges) -> Iterator[Bound]:
    for letter in ranges.letters:
        ends = [letter.low + 1, letter.high - 1] if letter.whole else [letter.low, letter.high]
        for point in ends if letter.value is None else [letter.value]:
            if point.is_finite is not False:
                relations = ("=", ">=", "<=", "!=") if letter.whole else _SIGNS
                yield from (Bound(letter.symbol, relation, point) for relation in relations)


def _grouped(cases: Sequence[Case[Number]]) -> list[list[int]]:
    """The cases with the fewest fixed letters give the formulas, those that are not 0 first."""

    def generality(index: int) -> tuple[int, bool]:
        return sum(letter.value is not None for letter in cases[index].ranges.letters), cases[index].outcome == 0

    groups: list[list[int]] = []
    for index in sorted(range(len(cases)), key=generality):
        alike = [group for group in groups if _covers(cases[group[0]].outcome, cases[index])]
        if alike:
            alike[0].append(index)
        else:
            groups.append([index])
    return groups


def _covers(value: Number, case: Case[Number]) -> bool:
    mine, its = number_to_sympy(value), number_to_sympy(case.outcome)
    if mine == its or not (mine.is_finite is not False and its.is_finite is not False):
        return bool(mine == its)
    if its == 0 and mine.has(sympy.binomial):  # A reader looks for 0 ≤ k ≤ n, though C(n, k) is 0 outside it.
        return False
    try:
        return case.ranges.is_zero(mine - its) and _has_value(value, case.ranges)
    except NoMethod:
        return False


def _has_value(value: Number, ranges: Ranges) -> bool:
    """SymPy takes 1/k! to be 0 for k < 0, where a reader finds no value."""
    letters = {symbol.name: number_of(number) for symbol, number in ranges.points[0].items()}
    try:
        evaluate(spelled_out(Num(value)), letters)
    except InputError:
        return False
    return True


def _described(value: Number, group: list[int], truth: Truth) -> list[Piece]:
    """One piece if some bounds hold on the group's cases and on no others, and otherwise a piece for each case."""
    common = _fewest_bounds(group, group, truth)
    if _separates(common, group, truth):
        return [Piece(value, common, group)]
    members: dict[tuple[Bound, ...], list[int]] = {}
    for member in group:
        members.setdefault(tuple(_fewest_bounds([member], group, truth)), []).append(member)
    return [Piece(value, list(bounds), cases) for bounds, cases in members.items()]


def _fewest_bounds(members: list[int], group: list[int], truth: Truth) -> list[Bound]:
    """The bounds that hold on the members, less those that are not needed to keep out the cases of other groups."""
    bounds = [bound for bound, holds in truth.items() if all(holds[member] for member in members)]
    for bound in sorted(bounds, key=lambda bound: -list(_SIGNS).index(bound.relation)):
        rest = [other for other in bounds if other != bound]
        bounds = rest if _separates(rest, group, truth) else bounds
    return bounds


def _separates(bounds: list[Bound], group: list[int], truth: Truth) -> bool:
    others = set(range(len(next(iter(truth.values()))))) - set(group)
    return all(any(truth[bound][other] is False for bound in bounds) for other in others)


def _position(ranges: Ranges) -> tuple[float, ...]:
    """For putting pieces in the order of their last letter."""
    letters = reversed(ranges.letters)
    return tuple(float(ranges.points[0][letter.symbol]) for letter in letters)


def _joined(pieces: list[Piece]) -> list[Piece]:
    """Where two pieces of a density meet at a point that is in neither, the first takes it."""
    starts = {bound._replace(relation="<") for piece in pieces for bound in piece.bounds if bound.relation == ">"}
    points = {bound._replace(relation="<") for piece in pieces for bound in piece.bounds if bound.relation == "="}
    return [
        piece._replace(bounds=[b._replace(relation="<=") if b in starts - points else b for b in piece.bounds])
        for piece in pieces
    ]


def _tightest(bounds: list[Bound]) -> list[Bound]:
    """Without the bounds that another on the same letter implies."""

    def implies(one: Bound, other: Bound) -> bool:
        gap = sympy.expand(one.point - other.point)
        if one == other or one.letter != other.letter or not gap.is_number:
            return False
        side = int(sympy.sign(gap))
        if side == 0:
            return _SIGNS[one.relation] < _SIGNS[other.relation]
        return -side not in _SIGNS[one.relation] and side in _SIGNS[other.relation]

    return [bound for bound in bounds if not any(implies(other, bound) for other in bounds)]


def domain_of(bounds: Sequence[Bound]) -> Expr:
    """The bounds as a list, letter by letter: 0 < p < 1, λ > 0."""
    letters = dict.fromkeys(bound.letter for bound in bounds)
    return ops.list_of(*(condition_of([bound for bound in bounds if bound.letter == letter]) for letter in letters))


def condition_of(bounds: Sequence[Bound]) -> Expr:
    """The bounds as one event, in which a letter's lower bound stands just before its upper one."""
    has_upper = {bound.letter for bound in bounds if bound.relation in _MIRRORED.values()}
    parts = []
    for letter, relation, point in sorted(bounds, key=lambda b: (b.letter.name, b.relation not in _MIRRORED)):
        if relation in _MIRRORED and letter in has_upper:
            parts.append(ops.RELATIONS[_MIRRORED[relation]](from_sympy(point), Sym(letter.name)))
        else:
            parts.append(ops.RELATIONS[relation](Sym(letter.name), from_sympy(point)))
    return ops.both(*parts) if len(parts) > 1 else parts[0]
