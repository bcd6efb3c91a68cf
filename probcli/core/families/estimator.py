"""What `mle` needs to know of a family beyond its density, and the notation in which a family says it."""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any, Literal, NamedTuple, TypeAlias

from probcli.core.formula.expr import Expr, Operand, Operator, Sym
from probcli.core.formula.operators import big_sum
from probcli.core.numeric.real import Number

# Takes a symbol for each of the family's parameters, and gives formulas for some of them.
Formulas: TypeAlias = Callable[..., Mapping[Expr, Operand]]

# One observation; how many there are; and how many of them are not censored.
X, SIZE, EVENTS = Sym("xᵢ"), Sym("size"), Sym("d")

total = big_sum
least = Operator("least", None, "min #1", r"\min #1")
greatest = Operator("greatest", None, "max #1", r"\max #1")
median = Operator("median", None, "median(#1)")
# Half the distance between the quartiles, or where those are equal the standard deviation.
spread = Operator("spread")
# With divisor n.
variance = Operator("Var")


def mean(term: Expr) -> Expr:
    """The average of a term over the data."""
    return total(term) / SIZE


class Estimator(NamedTuple):
    """The score and the information come from the density, so a family states only what calculus cannot supply.

    Each formula may use the parameters that come before it, and those that are held fixed.
    """

    # The maximum in one parameter when the others are known. Where these cover all, the fit is in closed form.
    solved: Formulas = lambda *parameters: {}
    # Whether `solved` holds for censored data too.
    censored: bool = False
    # Where Newton's method starts. `solved` serves for a parameter left out.
    start: Formulas = lambda *parameters: {}
    # Other values at which to start, by the parameter's name, in case the first climb misses the highest peak.
    restarts: Mapping[str, tuple[int, ...]] = MappingProxyType({})
    # Whether the location may have a peak near every observation, given the values that are fixed.
    several_peaks: Callable[[Mapping[str, Number]], bool] = lambda fixed: False
    # The form in which a parameter is worked, if not its own: "variance".
    form: str = ""
    # Which exact intervals the family has; those for "normal" are of the term that `solved` averages.
    intervals: Literal["", "proportion", "poisson", "exponential", "normal"] = ""
    # For a parameter that is an end of the support: the other end of its exact interval. It takes the chance of
    # missing, and whether every parameter is free, before the estimates.
    reach: Formulas = lambda *parameters: {}
    # The expected information in a parameter in which the likelihood has corners, so no second derivative.
    information: Formulas = lambda *parameters: {}
    # An unbiased estimator, for a parameter whose estimate has no mean in closed form.
    unbiased: Formulas = lambda *parameters: {}
    # What to say when the likelihood rises without end towards a simpler family.
    limit: str = ""
    # A formula that is 0 or less exactly when it does so, if there is one.
    limit_unless: Callable[..., Expr] | None = None
    # ln P(X > x) as one formula, where the family's own `sf` has cases.
    log_tail: Callable[..., Expr] | None = None
    # ln P(X > x) over a float array, where the family's own `sf` has no derivative in closed form.
    # It takes the module scipy.special, x and the parameters.
    log_sf: Callable[..., Any] | None = None


def log_of(array: Any) -> Any:
    """The logarithm of a float array, for `log_sf`."""
    import numpy as np

    return np.log(array)


def until_successes(p: Expr, successes: Expr, trials: Expr) -> dict[Expr, Expr]:
    """The unbiased estimator of p from trials that went on until so many successes: the last one is left out."""
    return {p: (successes - 1) / (trials - 1)}
