"""The calls that give the same answer in SciPy and in R, whose conventions are easy to get wrong."""

import re
from typing import Any

from probcli.core.numeric.digits import fraction, is_exact_at, plain
from probcli.core.families.distribution import Distribution
from probcli.core.families.event import Event
from probcli.core.numeric.matrices import Vector
from probcli.core.numeric.numbers import is_finite
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import Table

_DIGITS = 15


def value_at(distribution: Distribution, x: Number | Vector) -> Table:
    method = "pmf" if distribution.family.discrete else "pdf"
    return _table(f"{_scipy(distribution)}.{method}({_python(x)})", _r(distribution, "d", _r_value(distribution, x)))


def probability(distribution: Distribution, event: Event) -> Table | None:
    """Both libraries have only P(X ≤ x) and P(X > x), so a whole X ≥ 4 becomes X > 3."""
    discrete = distribution.family.discrete
    inside = event.within(*distribution.support, whole=discrete)
    if inside is None or not (is_finite(inside.low) or is_finite(inside.high)):
        return None
    before, high = inside.low - discrete, inside.high
    frozen = _scipy(distribution)
    if not is_finite(event.high):
        return _table(f"{frozen}.sf({_python(before)})", _r(distribution, "p", _r_value(distribution, before), True))
    if not is_finite(event.low):
        return _table(f"{frozen}.cdf({_python(high)})", _r(distribution, "p", _r_value(distribution, high)))
    both = _r(distribution, "p", _r_value(distribution, (before, high)))
    return _table(f"np.diff({frozen}.cdf({_python((before, high))}))", both and f"diff({both})")


def quantile(distribution: Distribution, q: Number, upper: bool) -> Table:
    call, shift = _r(distribution, "q", _python(q), upper), _filled(distribution, distribution.family.r_shift, _python)
    # extraDistr has no qbbinom, and its qcat disagrees with its own pcat in the upper tail.
    call = "" if "qbbinom" in call or ("qcat" in call and upper) else f"{call} + {shift}" if shift else call
    return _table(f"{_scipy(distribution)}.{'isf' if upper else 'ppf'}({_python(q)})", call)


def summary(distribution: Distribution) -> Table:
    shift = _filled(distribution, distribution.family.r_shift, _python)
    return _table(_scipy(distribution), _r(distribution, "d", f"x - {shift}" if shift else "x"))


def _table(scipy: str, r: str) -> Table:
    return Table(None, ("The same in", "Call"), tuple(row for row in (("SciPy", scipy), ("R", r)) if row[1]))


def _scipy(distribution: Distribution) -> str:
    return "stats." + _filled(distribution, distribution.family.scipy, _python)


def _r(distribution: Distribution, prefix: str, first: str, upper: bool = False) -> str:
    template = (distribution.at_defaults and distribution.family.r_at_defaults) or distribution.family.r
    call = _filled(distribution, template, _in_r).replace("#", prefix).replace("(", f"({first}, ", 1)
    return call[:-1] + ", lower.tail=FALSE)" if call and upper else call


def _r_value(distribution: Distribution, x: Any) -> str:
    shift = _filled(distribution, distribution.family.r_shift, _python)
    return f"{_in_r(x)} - {shift}" if shift else _in_r(x)


def _filled(distribution: Distribution, template: str, write: Any) -> str:
    """`template` with each {parameter} put in. 1/{rate} is the scale itself, if that is what was given."""

    def field(match: re.Match[str]) -> str:
        before, name = match[1] or "", match[2]
        if distribution.family.spelling(name)[0].shape != "number":
            return before + str(write(distribution.entries(name)))
        if before == "1/" and name not in distribution.given:
            return str(write(1 / distribution[name]))
        text = str(write(distribution[name]))
        return f"{before}({text})" if before and ("/" in text or text.startswith("-")) else before + text

    return re.sub(r"(1/|- )?\{(\w+)\}", field, template)


def _python(value: Any) -> str:
    if not isinstance(value, Number):
        return f"[{', '.join(map(_python, value))}]"
    if not is_finite(value):
        return "np.inf" if value > 0 else "-np.inf"
    return (not is_exact_at(value, _DIGITS) and fraction(value, _DIGITS)) or plain(value, _DIGITS)


def _in_r(value: Any) -> str:
    if isinstance(value, Number):
        return _python(value).replace("np.inf", "Inf")
    return f"{'c' if isinstance(value[0], Number) else 'rbind'}({', '.join(map(_in_r, value))})"
