"""The record that describes a family. Options, help, the reference page and the tests all derive from it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypeAlias

from probcli.core.errors import InputError, unknown
from probcli.core.families.estimator import Estimator, Formulas
from probcli.core.families.parameters import Form, Parameter
from probcli.core.families.relations import Addend, Member, Minimum
from probcli.core.formula.expr import Expr, Operand
from probcli.core.numeric.real import INF

# Takes an `Expr` for each parameter, in order, after x, k or q where there is one. A vector is a tuple of them.
Formula: TypeAlias = Callable[..., Expr]
# The same, but it may look at the parameters' values, and gives None where the quantity is undefined.
Property: TypeAlias = Callable[..., Operand | None]

_GREEK = {"α": "alpha", "β": "beta", "λ": "lambda", "μ": "mu", "µ": "mu", "σ": "sigma", "σ²": "variance"}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Family:
    """All that is known of a family. Other code asks these fields, and never its name."""

    name: str
    # As in X ~ Binomial(10, 0.5).
    title: str
    # What X is, in a sentence that settles the convention.
    about: str
    # Options for a typical problem, for --help and the reference.
    example: str
    parameters: tuple[Parameter, ...]
    # The parameter that some books call k, so that --k cannot stand for a value of X.
    called_k: str = ""
    # Raises InputError for values that are each in their domain but don't go together.
    check: Callable[..., None] | None = None
    discrete: bool = False
    # The least and greatest value of X, or of each component.
    support: Callable[..., tuple[Operand, Operand]]
    # Whether the density has no value at the lower end, where it tends to 0.
    low_open: bool = False
    # The only values that X takes, where those are not all the whole numbers of its support.
    outcomes: tuple[int, ...] = ()
    # Whether a draw is one of the labels, and not a number or a vector.
    labelled: bool = False
    # What the components of a vector must sum to.
    total: Property | None = None

    # The density or pmf inside the support. It never looks at values, so its symbols may be unbound.
    density: Formula
    # P(X ≤ x) and P(X > x) inside the support, each free of cancellation. A vector has neither.
    cdf: Formula | None = None
    sf: Formula | None = None
    # Whether those two are trees of the shared operators that never look at values, as `density` is.
    elementary: bool = False
    # For 0 < q < 1. A discrete family has neither: its quantiles are searched for.
    quantile: Formula | None = None
    upper_quantile: Formula | None = None
    # The z-score of x, where the tails are written in terms of one: the working makes it a step of its own.
    # For a vector, the squared Mahalanobis distance.
    standard: Formula | None = None

    # Whether the density or pmf is the same all over the support.
    flat: bool = False
    # The point about which every member is symmetric.
    centre: Formula | None = None
    # The points inside the support at which the density has a corner.
    kinks: Callable[..., tuple[Expr, ...]] = lambda *parameters: ()

    # E[|X|ᵏ] is finite only for k below this; without it, for every k > 0. The formulas for moments, from `mean` to
    # `raw_moment`, hold only that far and don't check it: `Distribution.moment` and `Distribution.raw_moment` do.
    moments_below: Property | None = None
    # A vector's mean, variance and mode take the index of a component first, and its covariance two.
    mean: Property
    variance: Property
    covariance: Property | None = None
    mode: Property | None = None
    skewness: Property | None = None
    kurtosis: Property | None = None
    # In nats. Without it, a discrete family's is summed.
    entropy: Property | None = None

    # From here to `squared_deviation` nothing looks at the parameters' values, so they may be letters.
    # E[Xᵏ], for any k above `moments_above`. Without that field, k must be a `Num` that is whole and at least 1.
    raw_moment: Formula | None = None
    moments_above: Property | None = None
    # E[exp(tX)], which is finite just for t strictly inside `mgf_range`. At t = 0 a flat family's formula is 0/0.
    mgf: Formula | None = None
    mgf_range: Callable[..., tuple[Operand, Operand]] = lambda *parameters: (-INF, INF)
    # How independent members add, and the law of the least of them.
    addend: Callable[..., Addend] | None = None
    minimum: Minimum | None = None
    # The laws of c·X for c > 0, and of X + d. They take c or d first.
    scaled: Callable[..., Member] | None = None
    shifted: Callable[..., Member] | None = None
    # The law whose density is x·f(x)/E[X]. For a count, that law less 1.
    size_biased: Callable[..., Member] | None = None
    # The law of (X − centre)².
    squared_deviation: Callable[..., Member] | None = None

    # Jeffreys' prior for each parameter with the others held, up to a factor: the root of the Fisher information.
    jeffreys: Formulas = lambda *parameters: {}
    # The penalty that its log-density is, as a prior.
    penalty: Literal["", "ridge", "lasso"] = ""

    # Takes a numpy Generator, a size, and the parameters as floats (ints where their domain is whole).
    sample: Callable[..., Any]
    # The frozen distribution in scipy.stats, and R's function with # for its d, p or q. Both take {parameter}.
    scipy: str
    r: str
    # A function of base R that serves where no parameter is off its default.
    r_at_defaults: str = ""
    # What to take from X to get the variable that R counts.
    r_shift: str = ""

    # How `mle` fits a family of one variable.
    estimator: Estimator | None = None

    # What X counts, for a family with two conventions, and the family under the other one.
    counting: str = ""
    recounted: Callable[[], Family] | None = None

    @property
    def vector(self) -> bool:
        """Whether a draw has several components, or is a label."""
        return self.covariance is not None

    @cached_property
    def spellings(self) -> dict[str, tuple[Parameter, Form]]:
        """Every name under which a parameter may be given."""
        return {
            name: (parameter, form)
            for parameter in self.parameters
            for form in parameter.spellings
            for name in (form.name, *form.aliases)
        }

    def spelling(self, name: str) -> tuple[Parameter, Form]:
        """The parameter that a name sets, and the form in which: `var` gives the normal's sd, as a variance."""
        key = name if name in self.spellings else _GREEK.get(name, name.lower())
        if key not in self.spellings:
            raise unknown(f"{self.name} parameter", name, self.spellings)
        return self.spellings[key]

    def counted(self, counting: str) -> Family:
        """This family with X counting `trials` or `failures`."""
        if self.recounted is None:
            raise InputError(f"Only geometric and negbinomial have a choice of counting, not {self.name}.")
        choices = {family.counting: family for family in (self, self.recounted())}
        if counting.lower() not in choices:
            raise unknown("way of counting", counting, choices)
        return choices[counting.lower()]
