"""The calls that give the same answer in SciPy and in R, whose conventions are easy to get wrong.

Both work in 16-digit floats. Where that may not be enough for our answer, the table says so.
"""

import re
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from probcli.core.families.distribution import Distribution, entries_of
from probcli.core.families.event import Event
from probcli.core.numeric.digits import fraction, is_exact_at, plain
from probcli.core.numeric.matrices import Vector
from probcli.core.numeric.numbers import is_finite, magnitude
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import Table

_DIGITS = 15
# Both give six digits for numbers between these sizes and within this ratio of each other, 1 − p counting as one.
# Above the larger, R's qf changes to an approximation.
_SMALL, _LARGE, _RATIO = Fraction(1, 10**7), 400_000, 10**9
_CAVEAT = "With numbers this extreme, these 16-digit calls may not give our answer."


def value_at(distribution: Distribution, x: Number | Vector) -> Table:
    """The calls for the pmf or density at x."""
    family = distribution.family
    scipy = f"{_scipy(distribution)}.{'pmf' if family.discrete else 'pdf'}({_python(x)})"
    caveat = _caveat(distribution, x, distribution.density(x))
    ends = () if family.discrete else distribution.support
    if any(entry in ends or not distribution.takes(entry) for entry in entries_of(x)):
        caveat = "At an end of the support, or off it, these calls have conventions of their own."
    return _table(scipy, _r(distribution, "d", _shifted(distribution, _in_r(x))), caveat)


def probability(distribution: Distribution, event: Event) -> Table | None:
    """Both libraries have only P(X ≤ x) and P(X > x), so a whole X ≥ 4 becomes X > 3."""
    (least, greatest), discrete = distribution.support, distribution.family.discrete
    inside = event.within(least, greatest, whole=discrete)
    if inside is None or (inside.low, inside.high) == (least, greatest):
        return None
    before, upper = inside.low - discrete, inside.high == greatest
    ends = inside.high if inside.low == least else before if upper else (before, inside.high)
    scipy = f"{_scipy(distribution)}.{'sf' if upper else 'cdf'}({_python(ends)})"
    r = _r(distribution, "p", _shifted(distribution, _in_r(ends)), upper)
    if isinstance(ends, tuple):
        scipy, r = f"np.diff({scipy})", r and f"diff({r})"
    return _table(scipy, r, _caveat(distribution, ends, distribution.probability(event)))


def quantile(distribution: Distribution, q: Number, upper: bool, answer: Number) -> Table:
    """The calls for the quantile at q, which is `answer`."""
    family = distribution.family
    caveat = _caveat(distribution, (q, 1 - q), answer)
    if q in (0, 1) or distribution.variance() == 0:
        caveat = "Where a probability is 0 or 1, these calls have conventions of their own."
    elif family.discrete and magnitude((distribution.sf if upper else distribution.cdf)(answer) - q) < _SMALL:
        caveat = "The probability is met at a step of the cdf, where rounding may move these calls by one."
    return _table(
        f"{_scipy(distribution)}.{'isf' if upper else 'ppf'}({_python(q)})", _r_quantile(distribution, q, upper), caveat
    )


def _r_quantile(distribution: Distribution, q: Number, upper: bool) -> str:
    call, shift = _r(distribution, "q", _python(q), upper), _filled(distribution, distribution.family.r_shift, _python)
    if "qbbinom" in call or ("qcat" in call and upper):  # The first does not exist; the second disagrees with pcat.
        return ""
    return f"{call} + {shift}" if shift else call


def summary(distribution: Distribution) -> Table:
    """The distribution itself in SciPy, and its density in R."""
    call = _r(distribution, "d", _shifted(distribution, "x"))
    return _table(_scipy(distribution), call, _caveat(distribution, (), 1))


def _caveat(distribution: Distribution, given: Any, answer: Number) -> str:
    """A warning, unless the parameters, the question's `given` numbers and the answer are all of ordinary size."""
    sizes = [*entries_of(given), answer]
    for parameter, _, value in distribution.forms:
        sizes += entries_of(value)
        if parameter.domain.high == 1:
            sizes += [1 - p for p in entries_of(value)]
    sizes = [magnitude(size) for size in sizes if size] or [1]
    least, greatest = min(sizes), max(sizes)
    return "" if least >= _SMALL and greatest <= min(_LARGE, least * _RATIO) else _CAVEAT


def _table(scipy: str, r: str, caveat: str) -> Table:
    rows = tuple(row for row in (("SciPy", scipy), ("R", r)) if row[1])
    return Table(caveat or None, ("The same in", "Call"), rows)


def _scipy(distribution: Distribution) -> str:
    return "stats." + _filled(distribution, distribution.family.scipy, _python)


def _r(distribution: Distribution, prefix: str, first: str, upper: bool = False) -> str:
    template = (distribution.at_defaults and distribution.family.r_at_defaults) or distribution.family.r
    call = _filled(distribution, template, _in_r).replace("#", prefix).replace("(", f"({first}, ", 1)
    return call[:-1] + ", lower.tail=FALSE)" if call and upper else call


def _shifted(distribution: Distribution, x: str) -> str:
    """A value of X as one of the variable that R counts."""
    shift = _filled(distribution, distribution.family.r_shift, _python)
    return f"{x} - {shift}" if shift else x


def _filled(distribution: Distribution, template: str, write: Callable[[Any], str]) -> str:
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
