"""Random draws, through numpy's generators."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from probcli.core.errors import PastLimit
from probcli.core.families.family import Family
from probcli.core.formula.expr import Sym, as_expr
from probcli.core.numeric.numbers import floor, magnitude, sqrt, to_float

# Below this share of their size, the spread of the draws is a few dozen floats, and rounding shows in their variance.
_FINEST = Fraction(1, 10**14)


def draw(family: Family, symbols: Sequence[Any], size: int, generator: Any, name: str) -> Any:
    """Draws at the parameters' bound `symbols`. They are refused where machine numbers cannot hold them."""
    try:
        pairs = zip(symbols, family.parameters, strict=True)
        values = [_machine(symbol, parameter.domain.whole) for symbol, parameter in pairs]
        if _loses_its_spread(family, symbols):
            raise PastLimit(f"Draws from {name} are past the limit of sampling: 16 digits cannot hold their spread.")
        with np.errstate(all="ignore"):
            draws = family.sample(generator, size, *values)
        # numpy gives the greatest int64 for a count that does not fit.
        if np.isfinite(draws).all() and not (family.discrete and (draws == np.iinfo(np.int64).max).any()):
            return draws
    except PastLimit:
        raise
    except (ValueError, OverflowError):
        pass
    raise PastLimit(
        f"Draws from {name} are past the limit of sampling: 1e-308 to 1e308 in size, counts up to 9e18, "
        "and a hypergeometric's successes and failures below 1e9."
    )


def _machine(symbol: Any, whole: bool) -> Any:
    if isinstance(symbol, tuple):
        return np.array([_machine(entry, whole) for entry in symbol])
    if symbol.value and not 0 < abs(to_float(symbol.value)) < np.inf:
        raise OverflowError
    return floor(symbol.value) if whole else to_float(symbol.value)


def _loses_its_spread(family: Family, symbols: Sequence[Any]) -> bool:
    """Whether rounding to floats would change the variance: of the draws, or of a p that is very near 1."""
    if not family.discrete:
        return any(width < _FINEST * magnitude(centre) for centre, width in _places(family, symbols))
    if family.vector or family.outcomes:
        return False
    pairs = zip(symbols, family.parameters, strict=True)
    rounded = [own if kind.domain.whole else Sym(own.name, Fraction(to_float(own.value))) for own, kind in pairs]
    true, drawn = (as_expr(family.variance(*each) or 0).value for each in (symbols, rounded))
    return magnitude(drawn - true) > Fraction(1, 10**9) + true * Fraction(1, 1000)


def _places(family: Family, symbols: Sequence[Any]) -> list[tuple[Any, Any]]:
    """Where each component of a continuous family lies, and about how widely."""

    def value(formula: Any, *first: Any) -> Any:
        return as_expr(formula(*first, *symbols)).value

    if family.vector:
        return [(value(family.mean, i), sqrt(value(family.variance, i))) for i in range(len(symbols[0]))]
    if family.moments_below is None or value(family.moments_below) > 2:
        return [(value(family.mean), sqrt(value(family.variance)))]
    if family.centre is None:  # So heavy a tail from a finite end is as wide as it is far out.
        return []
    centre = value(family.centre)
    return [(centre, 1 / value(family.density, Sym("x", centre)))]
