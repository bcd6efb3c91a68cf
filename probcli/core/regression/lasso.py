"""The lasso by an active-set method, which ends after finitely many steps and leaves exact zeros."""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from probcli.core.data.bounds import ROUNDING
from probcli.core.numeric.matrices import Matrix, NotPositiveDefinite, Vector, dot
from probcli.core.numeric.numbers import magnitude, to_float
from probcli.core.numeric.real import Imprecise, Number, precision, real
from probcli.core.regression.equations import NEARLY_COLLINEAR, NoEstimate, prepare
from probcli.core.regression.sweep import sweep


def descend(matrix: Any, target: Any, thresholds: Any, rounding: Any) -> Any:
    """The w that minimises ½·wᵀ·A·w − bᵀ·w + Σ tⱼ·|wⱼ|, for arrays of floats or Decimals; None if rounding prevails.

    The coefficient whose slope most exceeds its threshold grows, while the others follow so as to stay optimal.
    One that reaches zero on the way leaves the active set.
    """
    table, sizes, w = matrix.copy(), abs(matrix), 0 * target
    signs = np.zeros(len(w), int)
    for _ in range(20 * len(w)):
        slopes = target - matrix @ w
        excess = abs(slopes) - thresholds
        excess[(signs != 0) | (excess <= 100 * rounding * (abs(target) + sizes @ abs(w)))] = 0
        new = int(excess.argmax())
        if excess[new] == 0:
            return w
        way, left = 1 if slopes[new] > 0 else -1, excess[new]
        while not signs[new]:
            move, pivot = -way * table[:, new] * (signs != 0), table[new, new]
            move[new] = way
            closing = np.flatnonzero((signs * move < 0) & (thresholds > 0))
            reach, changed = min(((abs(w[i] / move[i]), i) for i in closing), default=(None, new))
            if reach is None or pivot * reach >= left:
                if not pivot > 0:
                    return None
                w, changed, signs[new] = w + left / pivot * move, new, way
            else:
                w, left, signs[changed] = w + reach * move, left - pivot * reach, 0
                w[changed] *= 0
            sweep(table, int(changed))
    return None


@dataclass(frozen=True)
class Optimum:
    """`slopes` are b − A·w. Each of `twins` is at zero, but is collinear with the rest and could share their weight."""

    weights: list[Number]
    slopes: list[Number]
    twins: list[int]


def lasso(matrix: Matrix, target: Vector, threshold: Number) -> Optimum:
    """The same minimum as `Number`s: a search proposes the signs, and the conditions for a minimum check them."""
    arithmetics: list[tuple[Callable[[Number], Any], Any]] = [
        (to_float, ROUNDING),
        (lambda value: real(value).mid, Decimal(1).scaleb(1 - precision())),
    ]
    for convert, rounding in arithmetics:
        table = np.array([[convert(x) for x in row] for row in (*matrix, target, [threshold] * len(target))])
        with np.errstate(all="ignore"):
            proposal = descend(table[:-2], table[-2], table[-1], rounding)
        if proposal is not None:
            signs = {j: 1 if w > 0 else -1 for j, w in enumerate(proposal) if w}
            if optimum := _verified(matrix, target, threshold, signs):
                return optimum
    raise NoEstimate(NEARLY_COLLINEAR) if any(real(x).rough for row in matrix for x in row) else Imprecise()


def _verified(matrix: Matrix, target: Vector, threshold: Number, signs: dict[int, int]) -> Optimum | None:
    def block(chosen: list[int]) -> Matrix:
        return [[matrix[i][j] for j in chosen] for i in chosen]

    try:
        solved = prepare(block(list(signs))).solve([target[j] - sign * threshold for j, sign in signs.items()])
    except NotPositiveDefinite:
        return None
    active = dict(zip(signs, solved, strict=True))
    slopes = [
        signs[i] * threshold if i in signs else target[i] - dot([row[j] for j in signs], solved)
        for i, row in enumerate(matrix)
    ]
    room = {j: threshold - magnitude(slope) for j, slope in enumerate(slopes) if j not in signs}
    conditions = [*room.values(), *(signs[j] * w for j, w in active.items())]
    if any(value < 0 and not real(value).may_be_zero for value in conditions):
        return None
    twins = []
    if tight := [j for j, value in room.items() if real(value).may_be_zero]:
        try:
            prepare(block([*signs, *tight]))
        except NotPositiveDefinite:
            twins = tight
    return Optimum([active.get(j, Fraction(0)) for j in range(len(target))], slopes, twins)
