"""What a search for the maximum of a likelihood finds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from probcli.core.errors import Undefined
from probcli.core.families.parameters import Parameter
from probcli.core.formula.expr import Expr
from probcli.core.mle.likelihood import Likelihood, Point
from probcli.core.numeric.real import Number, real


def is_level(first: Number, second: Number) -> bool:
    """Whether two numbers are equal as far as their error bounds can tell."""
    return real(first - second).may_be_zero


class NoEstimate(Undefined):
    """The likelihood has no maximum, or none was found. The message names the cause."""


@dataclass(frozen=True)
class Fit:
    """`values` holds the free parameters by name."""

    likelihood: Likelihood
    values: Point
    # The log-likelihood there, if a search has found it already.
    height: Number | None = None
    # Those that came from a closed form, in the order in which they were found.
    solved: dict[Parameter, Expr] = field(default_factory=dict)
    # Newton's iterations for the others.
    path: Sequence[tuple[Point, Number]] = ()
    # Those that lie at an end of the data, where the likelihood drops to 0, and so have no derivative.
    # Each has 1 if it is as small as the data allow, as the upper end of the support is, and −1 if as large.
    edges: Mapping[Parameter, int] = field(default_factory=dict)
    # The summits of other peaks, and their log-likelihoods.
    rivals: Sequence[tuple[Point, Number]] = ()

    # Why the maximum is at such a place, where it is not simply that ℓ rises towards an edge.
    reasons: Mapping[Parameter, str] = field(default_factory=dict)
    # For a parameter in which the likelihood may be level at its top: from where to where.
    ties: Mapping[Parameter, tuple[Expr, Expr]] = field(default_factory=dict)

    @cached_property
    def loglik(self) -> Number:
        """The log-likelihood at the estimate."""
        return self.likelihood.loglik(self.values) if self.height is None else self.height

    def is_on_boundary(self, parameter: Parameter) -> bool:
        """Whether the estimate is an end of the parameter's own range, as p̂ = 0 is."""
        return self.values[parameter.name] in (parameter.domain.low, parameter.domain.high)

    @property
    def inner(self) -> list[Parameter]:
        """The parameters in which the likelihood has a rounded peak."""
        free = self.likelihood.free
        return [p for p in free if p not in self.edges and not self.is_on_boundary(p) and not p.domain.whole]

    @property
    def smooth(self) -> list[Parameter]:
        """Those of the `inner` in which it has a second derivative too."""
        return [parameter for parameter in self.inner if parameter not in self.likelihood.model.corners]
