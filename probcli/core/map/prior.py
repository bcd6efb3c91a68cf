"""A prior, the quantity that it is on, and its density as a formula."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from probcli.core.errors import InputError
from probcli.core.families.distribution import Distribution
from probcli.core.families.family import Family
from probcli.core.families.parameters import Parameter
from probcli.core.formula.algebra import tidied
from probcli.core.formula.calculus import trigamma
from probcli.core.formula.expr import Expr, Num, Operator, Sym, evaluate, rewrite
from probcli.core.formula.operators import equals, sqrt
from probcli.core.mle.model import Model
from probcli.core.numeric.numbers import is_finite
from probcli.core.numeric.real import INF, Number

FLAT, JEFFREYS = "flat", "jeffreys"

_PLACE = Sym("the unknown")


class Improper(InputError):
    """A posterior that cannot integrate to 1."""


@dataclass(frozen=True)
class Prior:
    """`kind` is flat, jeffreys or a family's name. `on` is the quantity that `sd ~ …` names.

    Dirichlet and nig have `settings` in place of a `distribution`: the former by label, or under "" if symmetric.
    """

    kind: str
    distribution: Distribution | None = None
    settings: Mapping[str, Number] = field(default_factory=dict)
    labelled: bool = True
    on: str = ""

    @property
    def vague(self) -> bool:
        return self.kind in (FLAT, JEFFREYS)

    @property
    def written(self) -> Expr:
        if self.distribution:
            return self.distribution.written
        if self.vague:
            return Sym(self.kind)
        parts = [equals(Sym(name), value) if self.labelled else value for name, value in self.settings.items()]
        return Operator("NIG" if self.kind == "nig" else "Dirichlet")(*parts)


@dataclass(frozen=True)
class Unknown:
    """What a prior is on: a free parameter in one of its forms. `formula` gives the parameter from `symbol`."""

    name: str
    symbol: Sym
    parameter: Parameter
    formula: Expr

    @classmethod
    def of(cls, model: Model, name: str) -> "Unknown":
        form = model.family.spelling(name)[1]
        return cls(form.name, Sym(form.symbol), *model.spelled(name, Sym(form.symbol)))

    def point(self, value: Number) -> dict[str, Number]:
        return {self.parameter.name: evaluate(self.formula, {self.symbol.name: value})}


def converted(family: Family, source: str, target: str, value: Number) -> Number:
    """One form of a parameter as another: an sd as a variance, or a rate as a mean. Such parameters are positive."""
    first, second = family.spelling(source)[1], family.spelling(target)[1]
    if first.name == second.name:
        return value
    if value <= 0 or not is_finite(value):
        return INF if (value > 0) == (converted(family, source, target, 4) > 1) else 0
    return second.from_parameter(first.to_parameter(Num(value))).value


def marked(symbol: str, mark: str) -> str:
    """σ² as σ₀² for the prior, or σₙ² for the posterior."""
    return symbol[0] + mark + symbol[1:]


def density_of(distribution: Distribution, symbol: Sym, mark: str = "₀") -> Expr:
    """The density at `symbol`, with a mark on each parameter to tell it from the likelihood's."""

    def rule(node: Expr) -> Expr | None:
        if node == _PLACE:
            return symbol
        return Sym(marked(node.name, mark), node.bound) if isinstance(node, Sym) else None

    return rewrite(distribution.formula(distribution.family.density, _PLACE), rule)


def prior_density(prior: Prior, model: Model, unknown: Unknown) -> Expr:
    """That of a vague prior is known only up to a factor."""
    if prior.distribution:
        return density_of(prior.distribution, unknown.symbol)
    return Num(1) if prior.kind == FLAT else _jeffreys(model, unknown)


def _jeffreys(model: Model, unknown: Unknown) -> Expr:
    """The square root of the Fisher information, which is level for a location and 1/θ for a scale."""
    theta, symbols = unknown.symbol, model.symbols
    match model.family.name, unknown.parameter.name:
        case "bernoulli" | "binomial", _:
            return 1 / sqrt(theta * (1 - theta))
        case "geometric" | "negbinomial", "p":
            return 1 / (theta * sqrt(1 - theta))
        case "poisson", _:
            return 1 / sqrt(theta)
        case "uniform", _:
            return 1 / tidied(symbols[1] - symbols[0])
        case _, "mean" | "meanlog" | "loc":
            return Num(1)
        case (_, "scale" | "rate" | "variance" | "sdlog") | ("weibull" | "pareto", "shape"):
            return 1 / theta
        case "gamma" | "invgamma", "shape":
            return sqrt(trigamma(theta))
        case "chi2", _:
            return sqrt(trigamma(theta / 2))
        case "beta", _:
            return sqrt(trigamma(theta) - trigamma(symbols[0] + symbols[1]))
    raise InputError(
        f"--prior jeffreys is not offered for the {unknown.name} of {model.family.name}. "
        "Give a distribution, such as --prior 'gamma(2, rate=0.1)'."
    )
