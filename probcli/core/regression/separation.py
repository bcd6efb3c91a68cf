"""Classes that a line or plane separates, for which the logistic likelihood rises without end."""

from typing import Any

import numpy as np

from probcli.core.data import Sample
from probcli.core.errors import listing
from probcli.core.numeric.digits import plain
from probcli.core.regression.degenerate import NoFit
from probcli.core.regression.design import Design
from probcli.core.regression.rows import ScaledRows
from probcli.core.regression.sweep import sweep

# Under separation Newton's method adds about 1 to the log-odds of the nearest separated rows at every step.
_MOVING, _RESTING = 0.1, 0.001


def _separated(completely: bool, cause: str) -> NoFit:
    return NoFit(
        f"The classes are {'completely' if completely else 'quasi-completely'} separated: {cause}. The likelihood "
        "keeps rising as the coefficients grow, so there is no finite estimate. A prior gives one: "
        "map logistic with --ridge 1."
    )


def check_terms(design: Design, sample: Sample, rows: ScaledRows) -> None:
    """Refuse data that a single term separates at some value."""
    if not design.intercept:
        return
    for (name, term), z in zip(design.terms.items(), rows.terms[1:], strict=True):
        for upper in (1, 0):
            above = (rows.signs > 0) == upper
            top, bottom = z[~above].max(), z[above].min()
            if top <= bottom:
                ranks = [int(rows.weights[z < edge].sum()) for edge in (top, bottom)]
                low, high = map(plain, sample.ranked(term, ranks))
                sides = [
                    f"{design.y} is {outcome} wherever {name} {signs[bool(top < bottom)]} {edge}"
                    for outcome, signs, edge, some in (
                        (1 - upper, "<≤", low, z.min() < bottom),
                        (upper, ">≥", high, z.max() > top),
                    )
                    if some
                ]
                raise _separated(top < bottom, ", and ".join(sides))


def check_step(design: Design, rows: ScaledRows, coefficients: Any, step: Any) -> None:
    """Refuse the data if the coefficients so far, or Newton's next step, lead to a proof of separation."""
    direction, beside = coefficients, np.ones(len(rows.signs), bool)
    if not _clears(rows, direction, beside):
        moves = rows.margins(step).astype(float)
        beside = moves > _MOVING
        if beside.all() or not beside.any() or abs(moves[~beside]).max() > _RESTING:
            return
        direction = _along_boundary(rows, step, ~beside)
        drift = abs(rows.margins(direction)[~beside]).max()
        if not _clears(rows, direction, beside) or float(drift) > float(rows.rounding) ** 0.75:
            return
    sizes = abs(direction[design.intercept :])
    names = [name for name, size in zip(design.terms, sizes, strict=True) if 10**6 * size > sizes.max()]
    cause = f"a combination of {listing(names)}" if len(names) > 1 else names[0]
    on_boundary = int((~beside).sum())
    which = f"but the {on_boundary:,} on its boundary" * bool(on_boundary)
    raise _separated(not on_boundary, f"{cause} predicts {design.y} without error in every row {which}".strip())


def _clears(rows: ScaledRows, direction: Any, chosen: Any) -> bool:
    """Whether the chosen rows are all on their own side, by more than rounding."""
    margins = rows.margins(direction)[chosen]
    return bool((margins > 0).all() and (margins > rows.drift(direction)[chosen]).all())


def _along_boundary(rows: ScaledRows, step: Any, resting: Any) -> Any:
    """`step`, corrected so that it moves none of the resting rows: all zeros if only that can be done."""
    boundary = rows.terms[:, resting]
    table = boundary @ boundary.T
    floors, bound = 10_000 * rows.rounding * table.diagonal(), np.zeros(len(table), bool)
    for index, floor in enumerate(floors):
        if table[index, index] > floor:
            sweep(table, index)
            bound[index] = True
    direction = step * ~bound
    direction[bound] = -(table @ direction)[bound]
    return direction
