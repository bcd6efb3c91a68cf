"""What is regressed on what, the penalty, and the sums of products that a linear fit needs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from math import comb
from typing import Literal

from probcli.core.data import Sample
from probcli.core.errors import InputError, Limit, listing
from probcli.core.formula.expr import Expr, Sym, sum_of
from probcli.core.formula.notation import text_of
from probcli.core.numeric.matrices import Matrix, NotPositiveDefinite, Vector
from probcli.core.numeric.numbers import magnitude
from probcli.core.numeric.real import Number, real
from probcli.core.regression.equations import NEARLY_COLLINEAR, Equations, NoEstimate, prepare, unit_vector

TERMS = Limit(150, "terms in a regression", "Choose fewer columns with --x, or a lower --degree.")
DEGREE = Limit(20, "for --degree")
FITTED = Limit(4_000, "coefficients over all the groups of a regression")
INTERCEPT = "intercept"


@dataclass(frozen=True)
class Design:
    """`y` on the powers of each of `columns` up to `degree`, fitted once for each of so many `groups`.

    A column in `origins` is measured from there, as floats cannot tell apart the powers of one far from 0.
    """

    y: str
    columns: Sequence[str]
    degree: int = 1
    intercept: bool = True
    groups: int = 1
    origins: Mapping[str, Fraction] = field(default_factory=dict)

    def __post_init__(self) -> None:
        DEGREE.check(self.degree)
        TERMS.check(len(self.columns) * self.degree)
        FITTED.check(self.groups * len(self.names))
        if len(set(self.names)) < len(self.columns) * self.degree + self.intercept:
            clash = next(name for name in self.columns if name == INTERCEPT or name.rpartition("^")[0] in self.columns)
            raise InputError(f"The column '{clash}' has the name of another term. Rename it, or leave it out of --x.")

    @cached_property
    def terms(self) -> dict[str, Expr]:
        bases = {name: Sym(name) - self.origins[name] if name in self.origins else Sym(name) for name in self.columns}
        return {
            column + f"^{power}" * (power > 1): base**power if power > 1 else base
            for column, base in bases.items()
            for power in range(1, self.degree + 1)
        }

    @property
    def names(self) -> list[str]:
        """Those of the coefficients, in order."""
        return [INTERCEPT] * self.intercept + list(self.terms)

    def suited_to(self, sample: Sample) -> "Design":
        """With only those origins that lie nearer to all the data than 0 does."""

        def helps(name: str, origin: Fraction) -> bool:
            return all(magnitude(end - origin) < magnitude(end) for end in (sample.least(name), sample.greatest(name)))

        return replace(self, origins={name: origin for name, origin in self.origins.items() if helps(name, origin)})

    def expansion(self) -> list[list[Number]]:
        """The matrix that takes the coefficients to those of the plain powers, by the binomial theorem."""
        lines = [unit_vector(len(self.names), index) for index in range(len(self.names))]
        for name, origin in self.origins.items():
            before = self.columns.index(name) * self.degree
            for power in range(1, self.degree + 1):
                for lower in range(power):
                    line = lines[before + lower if lower else 0]
                    line[before + power] = comb(power, lower) * (-origin) ** (power - lower)
        return lines


@dataclass(frozen=True)
class Penalty:
    """`value` is what was `given`: λ itself, or a parameter of the prior."""

    kind: Literal["ridge", "lasso"]
    given: Literal["strength", "sd", "variance", "scale"]
    value: Number

    @property
    def symbol(self) -> Sym:
        return Sym({"strength": "λ", "sd": "τ", "variance": "τ²", "scale": "β"}[self.given], self.value)

    @property
    def formula(self) -> Expr:
        """For λ."""
        return {"strength": self.symbol, "sd": 1 / self.symbol**2}.get(self.given, 1 / self.symbol)

    @property
    def strength(self) -> Number:
        return self.formula.value


class Sums:
    """Sums of products of the terms and y: about their means if there is an intercept, and otherwise about 0."""

    def __init__(self, design: Design, sample: Sample) -> None:
        self.design, self.sample = design, sample
        terms = [*design.terms.values(), Sym(design.y)]
        means = [sample.mean(term) for term in terms]

        def product(i: int, j: int) -> Number:
            centred = sample.comoment(terms[i], terms[j])
            return centred if design.intercept else centred + sample.n * means[i] * means[j]

        half = [[product(i, j) for j in range(i + 1)] for i in range(len(terms))]
        size = range(len(design.terms))
        self.means: Vector = means[:-1]
        self.xx: Matrix = [[half[max(i, j)][min(i, j)] for j in size] for i in size]
        self.xy: Vector = half[-1][:-1]
        self.mean_y, self.yy = means[-1], half[-1][-1]

    def normal_equations(self) -> Equations:
        """Ready to solve, or refused with the reason that they have no single solution."""
        count, rows = len(self.design.names), self.sample.rows
        if rows < count:
            raise NoEstimate(
                f"There are {count} coefficients to estimate from {rows} row{'s' * (rows > 1)} of data, so many fits "
                "are equally good. Use fewer terms, or a prior: map with --ridge 1."
            )
        try:
            return prepare(self.xx)
        except NotPositiveDefinite as fault:
            raise NoEstimate(self._dependence(fault.index, fault.weights)) from None

    def _dependence(self, index: int, weights: Vector) -> str:
        names = list(self.design.terms)
        name, used = names[index], [(j, w) for j, w in enumerate(weights) if not real(w).may_be_zero]
        nearly = "" if self.sample.exact else ", as far as floating point can tell"
        if not used:
            what = "the same in every row, and so collinear with the intercept" if self.design.intercept else "all 0"
            return f"'{name}' is {what}{nearly}: it has no estimate of its own. Leave it out of --x."
        if not self.sample.exact and self.design.degree > 1:
            return NEARLY_COLLINEAR
        offset = self.means[index] - sum(w * self.means[j] for j, w in used)
        parts: list[Expr | Number] = [Sym(names[j]) if w == 1 else w * Sym(names[j]) for j, w in used]
        relation = text_of(sum_of(parts + [offset] * (not real(offset).may_be_zero)))
        lower = "Lower --degree, leave" if self.design.degree > 1 else "Leave"
        return (
            f"The terms {listing([*(names[j] for j, _ in used), name])} are collinear{nearly}: {name} = {relation} in "
            f"every row, so many fits are equally good. {lower} one out of --x, or use a prior: map with --ridge 1."
        )
