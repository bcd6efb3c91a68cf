"""Random draws, through numpy's generators."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from probcli.core.errors import PastLimit
from probcli.core.numeric.numbers import floor, to_float
from probcli.core.numeric.real import Number

if TYPE_CHECKING:
    from probcli.core.families.distribution import Distribution


def draw(distribution: Distribution, size: int, generator: Any) -> Any:
    family = distribution.family
    past_limit = PastLimit(
        f"Draws from {distribution} are past the limit of sampling: 1e-308 to 1e308 in size, counts up to 9e18, "
        "and a hypergeometric's successes and failures below 1e9."
    )

    def machine(symbol: Any, whole: bool) -> Any:
        if isinstance(symbol, tuple):
            return np.array([machine(entry, whole) for entry in symbol])
        value: Number = symbol.value
        if value and not 0 < abs(to_float(value)) < np.inf:
            raise past_limit
        return floor(value) if whole else to_float(value)

    pairs = zip(distribution.symbols, family.parameters, strict=True)
    values = [machine(symbol, parameter.domain.whole) for symbol, parameter in pairs]
    try:
        with np.errstate(all="ignore"):
            draws = family.sample(generator, size, *values)
    except (ValueError, OverflowError):
        raise past_limit from None
    # numpy gives the greatest int64 for a count that does not fit.
    if not np.isfinite(draws).all() or (family.discrete and (draws == np.iinfo(np.int64).max).any()):
        raise past_limit
    return draws
