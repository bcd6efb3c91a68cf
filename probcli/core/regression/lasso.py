"""The lasso by an active-set method, which ends after finitely many steps and leaves exact zeros."""

from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from probcli.core.data.bounds import ROUNDING
from probcli.core.numeric.equations import Equations, prepare
from probcli.core.numeric.matrices import Matrix, NotPositiveDefinite, Vector, dot
from probcli.core.numeric.numbers import is_rough, magnitude, to_float
from probcli.core.numeric.real import Imprecise, Number, precision, real
from probcli.core.regression.degenerate import NEARLY_COLLINEAR, NoFit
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
    rows = [*matrix, target, [threshold] * len(target)]
    decimals = (lambda value: real(value).mid, Decimal(1).scaleb(1 - precision()))
    for convert, rounding in ((to_float, ROUNDING), decimals):
        signs = _proposed_signs(np.array([list(map(convert, row)) for row in rows]), rounding)
        if signs is not None and (optimum := _verified(matrix, target, threshold, signs)):
            return optimum
    raise NoFit(NEARLY_COLLINEAR) if any(is_rough(*row) for row in matrix) else Imprecise()


def _proposed_signs(table: Any, rounding: Any) -> dict[int, int] | None:
    """The sign of each weight that is not 0. `table` is the matrix, with the target and the thresholds under it."""
    with np.errstate(all="ignore"):
        proposal = descend(table[:-2], table[-2], table[-1], rounding)
    return None if proposal is None else {j: 1 if w > 0 else -1 for j, w in enumerate(proposal) if w}


def _equations(matrix: Matrix, chosen: list[int]) -> Equations | None:
    """Those of the chosen terms alone, or None if they are collinear."""
    try:
        return prepare([[matrix[i][j] for j in chosen] for i in chosen])
    except NotPositiveDefinite:
        return None


def _verified(matrix: Matrix, target: Vector, threshold: Number, signs: dict[int, int]) -> Optimum | None:
    """The minimum, if it has these signs."""
    if (equations := _equations(matrix, list(signs))) is None:
        return None
    solved = equations.solve([target[j] - sign * threshold for j, sign in signs.items()])
    weights: list[Number] = [Fraction(0)] * len(target)
    for j, weight in zip(signs, solved, strict=True):
        weights[j] = weight
    slopes, tight = [], []
    for j, row in enumerate(matrix):
        slopes.append(signs[j] * threshold if j in signs else target[j] - dot(row, weights))
        # A weight must have its sign, and the slope at a zero must be within the threshold.
        room = real(signs[j] * weights[j] if j in signs else threshold - magnitude(slopes[j]))
        if room.may_be_zero:
            tight.append(j)
        elif room < 0:
            return None
    return Optimum(weights, slopes, _twins(matrix, list(signs), tight))


def _twins(matrix: Matrix, active: list[int], tight: list[int]) -> list[int]:
    """The terms at zero whose slope is just at the threshold, if they are collinear with the `active` ones."""
    idle = [j for j in tight if j not in active]
    return idle if idle and _equations(matrix, [*active, *idle]) is None else []
