"""A prior, the quantity that it is on, and its density as a formula."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TYPE_CHECKING

from probcli.core.errors import InputError
from probcli.core.families.distribution import Distribution
from probcli.core.families.family import Family
from probcli.core.families.parameters import Parameter
from probcli.core.formula.algebra import is_sum, tidied
from probcli.core.formula.expr import Expr, Num, Sym, as_expr, evaluate, rewrite, substituted, swapped, symbols
from probcli.core.mle.model import Model
from probcli.core.numeric.numbers import is_finite
from probcli.core.numeric.real import INF, Number

if TYPE_CHECKING:
    from probcli.core.mle.typed.family import TypedFamily

FLAT, JEFFREYS, DIRICHLET, NIG, TYPED = "flat", "jeffreys", "dirichlet", "nig", "typed"

# Stands for the unknown in a density.
PLACE = Sym("the unknown")


class Improper(InputError):
    """A posterior that cannot integrate to 1."""


@dataclass(frozen=True)
class Prior:
    """`kind` is one of the names above, or a family's. `on` is the quantity that `sd ~ …` names.

    A continuous prior is a family's `distribution`, or a typed `formula` in `PLACE`. It is smooth on its `support`
    but at its `corners`. A discrete prior has a `table` of probabilities. Dirichlet and nig have `settings`.
    """

    kind: str
    written: Expr
    on: str = ""
    # What the working shows, where `written` has an abbreviation.
    in_full: Expr | None = None
    distribution: Distribution | None = None
    formula: Expr | None = None
    support: tuple[Number, Number] = (-INF, INF)
    corners: Sequence[Number] = ()
    # For a derivation: the typed law, whose parameters are its letters.
    lettered: "TypedFamily | None" = None
    table: Mapping[Number, Number] = field(default_factory=dict)
    settings: Mapping[str, Number] = field(default_factory=dict)
    # A Dirichlet's alphas, before they are matched to the categories.
    unlabelled: Sequence[Number] = ()

    @property
    def vague(self) -> bool:
        """Whether it is flat or Jeffreys', and so known only up to a factor."""
        return self.kind in (FLAT, JEFFREYS)

    @property
    def penalty(self) -> str:
        """`ridge` or `lasso`, if its logarithm is such a penalty."""
        return self.distribution.family.penalty if self.distribution else ""

    def quantiles(self, *shares: Fraction) -> list[Number]:
        """Those of a family's distribution, to say where its mass lies; none for any other prior."""
        return [self.distribution.quantile(share) for share in shares] if self.distribution else []


@dataclass(frozen=True)
class UnknownParameter:
    """What a prior is on: a free parameter in one of its forms. `formula` gives the parameter from `symbol`."""

    name: str
    symbol: Sym
    parameter: Parameter
    formula: Expr

    @classmethod
    def of(cls, model: Model, name: str) -> "UnknownParameter":
        """The model's parameter in the form that has this name, such as `sd` or `variance`."""
        form = model.family.spelling(name)[1]
        return cls(form.name, Sym(form.symbol), *model.spelled(name, Sym(form.symbol)))

    def point(self, value: Number) -> dict[str, Number]:
        """The model's own parameter, when the unknown has this value."""
        return {self.parameter.name: evaluate(self.formula, {self.symbol.name: value})}

    def put_into(self, formula: Expr) -> Expr:
        """A formula of the model's, written in the unknown."""
        own = Sym(self.parameter.symbol)
        return formula if self.formula == self.symbol else tidied(swapped(formula, {own: self.formula}))


def converted(family: Family, source: str, target: str, value: Number) -> Number:
    """One form of a parameter as another: an sd as a variance, or a rate as a mean. Such parameters are positive."""
    first, second = family.spelling(source)[1], family.spelling(target)[1]
    if first.name == second.name:
        return value
    if value <= 0 or not is_finite(value):
        return INF if (value > 0) == (converted(family, source, target, 4) > 1) else 0
    return second.from_parameter(first.to_parameter(Num(value))).value


def density_of(distribution: Distribution, symbol: Sym) -> Expr:
    """The density at `symbol`, with a 0 on each parameter to tell it from the likelihood's."""

    def rule(node: Expr) -> Expr | None:
        if node == PLACE:
            return symbol
        return Sym(f"{node.name[0]}₀{node.name[1:]}", node.bound) if isinstance(node, Sym) else None

    return rewrite(distribution.formula(distribution.family.density, PLACE), rule)


def density_with_numbers(distribution: Distribution, symbol: Sym) -> Expr:
    """The density at `symbol` with the parameters' values put in, and exponents such as α − 1 worked out."""
    density = substituted(density_of(distribution, symbol))
    return rewrite(density, lambda node: Num(node.value) if is_sum(node) and not symbols(node) else None)


def prior_density(prior: Prior, model: Model, unknown: UnknownParameter) -> Expr:
    """That of a vague prior is known only up to a factor."""
    if prior.distribution:
        return density_of(prior.distribution, unknown.symbol)
    if prior.formula is not None:
        return swapped(prior.formula, {PLACE: unknown.symbol})
    return Num(1) if prior.kind == FLAT else _jeffreys(model, unknown)


def _jeffreys(model: Model, unknown: UnknownParameter) -> Expr:
    """The family's own. A parameter with other forms is a scale, for which 1/θ holds in every form."""
    own = [unknown.symbol if p == unknown.parameter else Sym(p.symbol) for p in model.parameters]
    density = model.family.jeffreys(*own).get(unknown.symbol)
    if density is None:
        raise InputError(
            f"--prior jeffreys is not offered for the {unknown.name} of {model.family.name}. "
            "Give a distribution, such as --prior 'gamma(2, rate=0.1)'."
        )
    return as_expr(density)
