"""What is regressed on what, the penalty, and the sums of products that a linear fit needs."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from math import comb
from typing import Literal

from probcli.core.data import Sample
from probcli.core.errors import InputError, Limit, listing
from probcli.core.formula.expr import Expr, Sym, evaluate, sum_of
from probcli.core.formula.notation import text_of
from probcli.core.numeric.equations import Equations, prepare
from probcli.core.numeric.matrices import Matrix, NotPositiveDefinite, Vector, identity, symmetric
from probcli.core.numeric.numbers import magnitude
from probcli.core.numeric.real import Number, real
from probcli.core.regression.degenerate import NEARLY_COLLINEAR, NoFit

TERMS = Limit(150, "terms in a regression", "Choose fewer columns with --x, or a lower --degree.")
DEGREE = Limit(20, "for --degree")
FITTED = Limit(4_000, "coefficients over all the groups of a regression")
INTERCEPT = "intercept"


def indicator(column: str, level: str) -> str:
    """The name of the column that is 1 where `column` has this level, and 0 elsewhere."""
    return f"[{column}={level}]"


@dataclass(frozen=True)
class Design:
    """`y` on the powers of each of `columns` up to `degree`, fitted once for each of so many `groups`.

    A column in `levels` holds labels, and has a term for each level but the first.
    A column in `origins` is measured from there, as floats cannot tell apart the powers of one far from 0.
    """

    y: str
    columns: Sequence[str]
    degree: int = 1
    intercept: bool = True
    groups: int = 1
    origins: Mapping[str, Fraction] = field(default_factory=dict)
    levels: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        DEGREE.check(self.degree)
        for column, levels in self.levels.items():
            if len(levels) == 1:
                raise InputError(f"'{column}' is {levels[0]} in every row, and predicts nothing. Leave it out of --x.")
        names = [name for column in self.columns for name in self._terms_of(column)]
        TERMS.check(len(names))
        FITTED.check(self.groups * len(self.names))
        name, times = Counter([*names, INTERCEPT] if self.intercept else names).most_common(1)[0]
        if times > 1:
            raise InputError(f"The column '{name}' has the name of another term. Rename it, or leave it out of --x.")

    @cached_property
    def terms(self) -> dict[str, Expr]:
        """Each term by the name of its coefficient, as a formula in the sample's columns."""
        return {name: term for column in self.columns for name, term in self._terms_of(column).items()}

    def _terms_of(self, column: str) -> dict[str, Expr]:
        if column in self.levels:
            levels = self.levels[column][1:] if column in self.baselines else self.levels[column]
            return {f"{column}={level}": Sym(indicator(column, level)) for level in levels}
        base = Sym(column) - self.origins[column] if column in self.origins else Sym(column)
        return {column: base} | {f"{column}^{power}": base**power for power in range(2, self.degree + 1)}

    @property
    def derived(self) -> list[Expr]:
        """What must be summed in a pass over large data: the terms, both from 0 and from the origins."""
        return [*replace(self, origins={}).terms.values(), *self.terms.values()]

    @property
    def baselines(self) -> dict[str, str]:
        """The level against which the others are measured. With no intercept, the first column of labels needs none."""
        columns = list(self.levels) if self.intercept else list(self.levels)[1:]
        return {column: self.levels[column][0] for column in columns}

    @property
    def names(self) -> list[str]:
        """Those of the coefficients, in order."""
        return [INTERCEPT, *self.terms] if self.intercept else list(self.terms)

    def terms_at(self, row: Mapping[str, Number | str]) -> list[Number]:
        """The value of each term, for a row with a number or a level in every column."""
        known = {column: value for column, value in row.items() if not isinstance(value, str)}
        for column, levels in self.levels.items():
            known |= {indicator(column, level): int(level == row[column]) for level in levels}
        return [evaluate(term, known) for term in self.terms.values()]

    def suited_to(self, sample: Sample) -> "Design":
        """With only those origins that lie nearer to all the data than 0 does."""

        def helps(name: str, origin: Fraction) -> bool:
            return all(magnitude(end - origin) < magnitude(end) for end in (sample.least(name), sample.greatest(name)))

        return replace(self, origins={name: origin for name, origin in self.origins.items() if helps(name, origin)})

    def expansion(self) -> list[list[Number]]:
        """The matrix that takes the coefficients to those of the plain powers, by the binomial theorem."""
        lines = identity(len(self.names))
        for name, origin in self.origins.items():
            before = list(self.terms).index(name)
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
        """What was given, under its own letter."""
        return Sym({"strength": "λ", "sd": "τ", "variance": "τ²", "scale": "β"}[self.given], self.value)

    @property
    def formula(self) -> Expr:
        """For λ."""
        return {"strength": self.symbol, "sd": 1 / self.symbol**2}.get(self.given, 1 / self.symbol)

    @property
    def strength(self) -> Number:
        """λ."""
        return self.formula.value


@dataclass(frozen=True)
class Inference:
    """The `level` of the intervals, and a `row` whose outcome is to be predicted, if there is one."""

    level: Number
    row: Mapping[str, Number | str] | None = None


class CrossProducts:
    """Sums of products of the terms and y: about their means if there is an intercept, and otherwise about 0."""

    def __init__(self, design: Design, sample: Sample) -> None:
        self.design, self.sample = design, sample
        terms = [*design.terms.values(), Sym(design.y)]
        means = [sample.mean(term) for term in terms]

        def product(i: int, j: int) -> Number:
            centred = sample.comoment(terms[i], terms[j])
            return centred if design.intercept else centred + sample.n * means[i] * means[j]

        *rows, last = symmetric(len(terms), product)
        self.means: Vector = means[:-1]
        self.xx: Matrix = [row[:-1] for row in rows]
        self.xy: Vector = last[:-1]
        self.mean_y, self.yy = means[-1], last[-1]

    def normal_equations(self) -> Equations:
        """Ready to solve, or refused with the reason that they have no single solution."""
        count, rows = len(self.design.names), self.sample.rows
        if rows < count:
            raise NoFit(
                f"There are {count} coefficients to estimate from {rows} row{'s' * (rows > 1)} of data, so many fits "
                "are equally good. Use fewer terms, or a prior: map with --ridge 1."
            )
        try:
            return prepare(self.xx)
        except NotPositiveDefinite as fault:
            raise NoFit(self._dependence(fault.index, fault.weights)) from None

    def _dependence(self, index: int, weights: Vector) -> str:
        names = list(self.design.terms)
        name = names[index]
        used = {j: weight for j, weight in enumerate(weights) if not real(weight).may_be_zero}
        nearly = "" if self.sample.exact else ", as far as floating point can tell"
        if real(self.xx[index][index]).may_be_zero:
            what = "the same in every row, and so collinear with the intercept" if self.design.intercept else "all 0"
            return f"'{name}' is {what}{nearly}: it has no estimate of its own. Leave it out of --x."
        if not used or (not self.sample.exact and self.design.degree > 1):
            return NEARLY_COLLINEAR
        lower = "Lower --degree, leave" if self.design.degree > 1 else "Leave"
        return (
            f"The terms {listing([*(names[j] for j in used), name])} are collinear{nearly}: "
            f"{self._relation(index, used)} in every row, so many fits are equally good. "
            f"{lower} one out of --x, or use a prior: map with --ridge 1."
        )

    def _relation(self, index: int, weights: Mapping[int, Number]) -> str:
        """One term as a sum of others with these weights: f = 1.8·c + 32."""
        names = list(self.design.terms)
        parts: list[Expr | Number] = [Sym(names[j]) if w == 1 else w * Sym(names[j]) for j, w in weights.items()]
        offset = self.means[index] - sum(w * self.means[j] for j, w in weights.items())
        if not real(offset).may_be_zero:
            parts.append(offset)
        return f"{names[index]} = {text_of(sum_of(parts))}"
