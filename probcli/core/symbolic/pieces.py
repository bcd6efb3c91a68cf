"""The cases of a problem put together as one formula, with as few pieces and conditions as will do."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

import sympy

from probcli.core.errors import InputError, NoMethod
from probcli.core.formula import operators as ops
from probcli.core.formula.closed import formula_of, is_zero, numbers_only, settled
from probcli.core.formula.displays import piecewise
from probcli.core.formula.expr import Expr, Num, Sym, evaluate
from probcli.core.numeric.real import Number
from probcli.core.symbolic.bridge import Symbolic, from_sympy, number_to_sympy
from probcli.core.symbolic.cases import Case
from probcli.core.symbolic.ranges import Ranges
from probcli.core.symbolic.signs import Undecided, is_positive_within, sign_within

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
            if self.relation in ("<=", ">="):
                return not is_positive_within(ranges, gap if self.relation == "<=" else -gap)
            return sign_within(ranges, gap) in _SIGNS[self.relation]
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
        """A piece with no bounds comes last, as "otherwise"."""
        if len(self.pieces) == 1:
            return Num(self.pieces[0].value)
        rows = ([Num(piece.value), *([piece.condition] if piece.bounds else [])] for piece in self.pieces)
        return piecewise(*chain(*rows))


def assembled(
    cases: Sequence[Case[Number]], smooth: Collection[str] = (), zero_last: bool = True, void: Sequence[Ranges] = ()
) -> Pieces:
    """Each piece starts from the most general case that is left, and takes in the others in which its formula holds.

    With `zero_last`, the formula is 0 "otherwise". No piece may reach into the `void` ranges, which have no value.
    """
    everywhere = domain([case.ranges for case in cases], smooth)
    # At a single point, as at a = b = 0 in a/(a + b), a formula shows by itself that it has no value.
    holes = [part for part in void if not part.fixed and all(bound.holds(part) is not False for bound in everywhere)]
    truth = _truth([*(case.ranges for case in cases), *holes])
    zeros = [index for index, case in enumerate(cases) if is_zero(case.outcome)]
    left = sorted(range(len(cases)), key=lambda index: (index in zeros, cases[index].ranges.fixed))
    pieces: list[Piece] = []
    while left and not (zero_last and not holes and left[0] in zeros):
        pieces.append(_piece(cases, left, truth, len(holes)))
        left = [index for index in left if index not in pieces[-1].cases]
    pieces.sort(key=lambda piece: _position(cases[piece.cases[0]].ranges))
    return Pieces(_joined(pieces, smooth) + [Piece(0, [], left)] * bool(left), everywhere)


def domain(cases: Sequence[Ranges], smooth: Collection[str] = ()) -> list[Bound]:
    """The bounds that hold in all these cases. That single points of a `smooth` letter were not solved is none."""
    everywhere = [bound for bound in _all_bounds(cases) if all(map(bound.holds, cases))]
    return _tightest([bound for bound in everywhere if bound.relation != "!=" or bound.letter.name not in smooth])


def _truth(cases: Sequence[Ranges]) -> Truth:
    return {bound: list(map(bound.holds, cases)) for bound in _all_bounds(cases)}


def _all_bounds(cases: Sequence[Ranges]) -> list[Bound]:
    return list(dict.fromkeys(chain(*map(_bounds_of, cases))))


def _bounds_of(ranges: Ranges) -> Iterator[Bound]:
    for letter in ranges.letters:
        for point in letter.ends:
            if point.is_finite is not False:
                relations = ("=", ">=", "<=", "!=") if letter.whole else _SIGNS
                yield from (Bound(letter.symbol, relation, point) for relation in relations)


def _piece(cases: Sequence[Case[Number]], left: list[int], truth: Truth, holes: int) -> Piece:
    """That of the first case left, with every other that can be described together with it.

    After the cases, `truth` has so many `holes` in the domain.
    """
    value, members = settled(cases[left[0]].outcome), left[:1]
    alike = [index for index in left[1:] if _covers(value, cases[index])]
    others = set(range(len(cases) + holes)).difference(members, alike)

    def separates(bounds: list[Bound]) -> bool:
        return all(any(truth[bound][other] is False for bound in bounds) for other in others)

    def common(indices: list[int]) -> list[Bound]:
        return [bound for bound, holds in truth.items() if all(holds[index] for index in indices)]

    for index in alike:
        members += [index] * separates(common([*members, index]))
    bounds = common(members)
    for bound in sorted(bounds, key=lambda bound: -list(_SIGNS).index(bound.relation)):
        rest = [other for other in bounds if other != bound]
        bounds = rest if separates(rest) else bounds
    return Piece(value, bounds, members)


def _covers(value: Number, case: Case[Number]) -> bool:
    """Whether a formula also gives a case's value."""
    mine, its = number_to_sympy(value), number_to_sympy(case.outcome)
    if mine == its or mine.has(sympy.Integral, sympy.oo, -sympy.oo) or its in (sympy.oo, -sympy.oo):
        return bool(mine == its)
    with suppress(InputError), numbers_only():
        # A reader looks for 0 ≤ k ≤ n, though C(n, k) is 0 outside it, and so is 1/Γ(k) for k ≤ 0.
        if its == 0 and (mine.has(sympy.uppergamma) or any(map(case.ranges.is_zero, mine.atoms(sympy.binomial)))):
            return False
        if not mine.has(sympy.Sum):  # SymPy takes 1/k! to be 0 for k < 0, where a reader finds no value.
            evaluate(formula_of(value) or Num(value), case.ranges.samples[0])
        # A single point that was left undone may take the general formula, which is then checked there.
        return case.ranges.fixed > 0 if its.has(sympy.Integral, sympy.Sum) else case.ranges.is_zero(mine - its)
    return False


def _position(ranges: Ranges) -> list[Number]:
    """For putting pieces in the order of their last letter."""
    return list(reversed(ranges.samples[0].values()))


def _joined(pieces: list[Piece], smooth: Collection[str]) -> list[Piece]:
    """Where two pieces of a density meet at a point that is in neither, the first takes it."""
    bounds = [bound for piece in pieces for bound in piece.bounds if bound.letter.name in smooth]
    starts = {bound._replace(relation="<") for bound in bounds if bound.relation == ">"}
    return [
        piece._replace(bounds=[b._replace(relation="<=") if b in starts else b for b in piece.bounds])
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


def as_list(bounds: Sequence[Bound]) -> Expr:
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
