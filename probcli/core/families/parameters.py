"""A family's parameters: their domains, and the other ways in which people give them."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from probcli.core.errors import InputError
from probcli.core.formula.expr import Expr
from probcli.core.numeric.digits import plain
from probcli.core.numeric.numbers import is_finite, is_lettered, is_whole
from probcli.core.numeric.real import INF, Number


class Domain(NamedTuple):
    """The values that a parameter, or each of its entries, may take. `words` completes "must be …"."""

    words: str
    low: Number = -INF
    high: Number = INF
    low_open: bool = False
    whole: bool = False

    def __contains__(self, value: object) -> bool:
        assert isinstance(value, Number)
        above = value > self.low if self.low_open else value >= self.low
        return is_finite(value) and above and value <= self.high and (is_whole(value) or not self.whole)


REAL = Domain("a finite number")
POSITIVE = Domain("above 0", 0, low_open=True)
NOT_NEGATIVE = Domain("0 or more", 0)
PROBABILITY = Domain("a probability, from 0 to 1", 0, 1)
POSITIVE_PROBABILITY = Domain("a probability, above 0 and at most 1", 0, 1, low_open=True)
WHOLE = Domain("a whole number", whole=True)
COUNT = Domain("a whole number, 0 or more", 0, whole=True)
POSITIVE_COUNT = Domain("a whole number, 1 or more", 1, whole=True)


class Form(NamedTuple):
    """Another quantity that fixes a parameter, as the variance does the sd. It has the parameter's domain."""

    name: str
    symbol: str
    meaning: str
    to_parameter: Callable[[Expr], Expr]
    from_parameter: Callable[[Expr], Expr]
    aliases: tuple[str, ...] = ()


def z_score(x: Expr, location: Expr, scale: Expr) -> Expr:
    """How many scales x lies above the location."""
    return (x - location) / scale


def reciprocal(name: str, symbol: str, meaning: str, *aliases: str) -> Form:
    """A form that is 1 over its parameter, as a scale is of a rate."""
    return Form(name, symbol, meaning, lambda value: 1 / value, lambda value: 1 / value, aliases)


class Parameter(NamedTuple):
    """`named` is set where textbooks disagree about its position, so that `gamma(2, 3)` must say what 3 is."""

    name: str
    symbol: str
    meaning: str
    domain: Domain
    default: Number | None = None
    aliases: tuple[str, ...] = ()
    forms: tuple[Form, ...] = ()
    named: bool = False
    shape: Literal["number", "vector", "matrix"] = "number"

    @property
    def spellings(self) -> tuple[Form, ...]:
        """The parameter itself as a `Form`, and then its other forms."""
        itself = Form(self.name, self.symbol, self.meaning, lambda value: value, lambda value: value, self.aliases)
        return (itself, *self.forms)


LOCATION = Parameter("loc", "μ", "the location", REAL, default=0, aliases=("location", "mu"))
SCALE = Parameter("scale", "s", "the scale", POSITIVE, default=1)
PROBS = Parameter("probs", "p", "the probability of each category", PROBABILITY, shape="vector")


def out_of_order(rule: str, bound: Number, value: Number) -> InputError:
    """The refusal of two parameters that don't go together: `rule` is such as "high must be above low"."""
    if is_lettered(bound) or is_lettered(value):
        return InputError(f"{rule}.")
    return InputError(f"{rule}, {plain(bound)}, not {plain(value)}.")
