"""The kinds of distribution that a variable can have. Variables with different laws are independent."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache, cached_property
from typing import Any, TypeAlias

from probcli.core.calc.clock import Clock
from probcli.core.calc.language.trees import Value, fold, int_if_whole, swapped, variables
from probcli.core.calc.regions.cases import Range, cells
from probcli.core.errors import PastLimit
from probcli.core.families.distribution import Distribution
from probcli.core.families.family import Family
from probcli.core.formula.expr import Expr, Sym, rewrite, substituted
from probcli.core.numeric.numbers import bits, divide, floor, is_finite, is_whole, total
from probcli.core.numeric.real import INF, Number, Real, real

Row: TypeAlias = tuple[Any, ...]

# A family with more values than this is summed or looked up in its cdf, and not written out.
_MOST_TABULATED = 1_200
# So is one with many values, if their probabilities are longer than this.
_MANY, _MOST_BITS = 200, 4_000


@dataclass(frozen=True, eq=False)
class Law:
    names: tuple[str, ...]

    @property
    def table(self) -> FiniteLaw | None:
        """All the outcomes, where they are few enough."""
        return None

    @property
    def parents(self) -> list[str]:
        return []

    def span(self, name: str) -> Range:
        """A range that holds every value."""
        return -INF, INF

    def renamed(self, name: str) -> Law:
        """An independent copy of a single variable."""
        return replace(self, names=(name,))


Laws: TypeAlias = Mapping[str, Law]


@dataclass(frozen=True, eq=False)
class FiniteLaw(Law):
    """Each row's probability is its weight over `denominator`. If `counted`, weights count equally likely outcomes."""

    rows: Mapping[Row, Number]
    denominator: int
    counted: bool = False

    @classmethod
    def of(cls, names: Iterable[str], probabilities: Mapping[Row, Number]) -> FiniteLaw:
        """Over a common denominator, as sums of whole numbers are much faster than sums of fractions."""
        possible = {tuple(map(int_if_whole, row)): p for row, p in probabilities.items() if p}
        denominator = math.lcm(*(p.denominator for p in possible.values() if not isinstance(p, Real)))
        rows = {row: int_if_whole(p * denominator) for row, p in possible.items()}
        return cls(tuple(names), rows, denominator, len(rows) == denominator and set(rows.values()) == {1})

    @property
    def table(self) -> FiniteLaw:
        return self

    def probability(self, row: Row) -> Number:
        return divide(self.rows[row], self.denominator)

    def levels(self, name: str) -> list[Value]:
        index = self.names.index(name)
        return list(dict.fromkeys(row[index] for row in self.rows))

    def span(self, name: str) -> Range:
        levels = [level for level in self.levels(name) if not isinstance(level, str)]
        return (min(levels), max(levels)) if levels else (-INF, INF)

    def slices(self, names: Sequence[str]) -> dict[Row, FiniteLaw]:
        """The law given each value of some of the variables, in one pass; none if the weights are inexact."""
        places, parts = [self.names.index(name) for name in names], dict[Row, dict[Row, Number]]()
        for row, weight in self.rows.items():
            parts.setdefault(tuple(row[place] for place in places), {})[row] = weight
        sizes = {key: size for key, rows in parts.items() if type(size := weight_of(rows.values())) is int}
        return {key: replace(self, rows=parts[key], denominator=size) for key, size in sizes.items()}

    def margin(self, names: Iterable[str]) -> FiniteLaw:
        """The law of some of the variables."""
        kept = tuple(name for name in names if name in self.names)
        if kept == self.names:
            return self
        places, rows = [self.names.index(name) for name in kept], dict[Row, Number]()
        for row, weight in self.rows.items():
            key = tuple(row[place] for place in places)
            rows[key] = rows.get(key, 0) + weight
        return replace(self, names=kept, rows=rows)


@dataclass(frozen=True, eq=False)
class Named(Law):
    """One of the families. `knots` are where its density is not smooth; `has_moments` says that formulas give those."""

    distribution: Distribution
    knots: tuple[Number, ...] = ()
    has_moments: bool = True

    @property
    def family(self) -> Family:
        return self.distribution.family

    def span(self, name: str = "") -> Range:
        return self.distribution.support

    @cached_property
    def table(self) -> FiniteLaw | None:
        low, high = self.span()
        if not self.family.discrete or high - low >= _MOST_TABULATED:
            return None
        parts = [value for value in self.distribution.given.values() if self.is_long and not is_whole(value)]
        if any(isinstance(value, Real) or (high - low) * bits(value) > _MOST_BITS for value in parts):
            return None
        values = Clock().paced(range(floor(low), floor(high) + 1))
        try:
            return FiniteLaw.of(self.names, {(k,): self.distribution.density(k) for k in values})
        except PastLimit:  # A series over the likely values may still be in time.
            return None

    @property
    def is_long(self) -> bool:
        """Whether it has so many values that their probabilities, though fractions, are too long to print."""
        low, high = self.span()
        return self.family.discrete and self.family.name != "discrete-uniform" and _MANY < high - low < INF

    @cached_property
    def for_sums(self) -> Named:
        """If it is long, with decimal parameters, which make its pmf and cdf many times quicker."""
        if not self.is_long:
            return self
        values = {key: value if is_whole(value) else real(value) for key, value in self.distribution.given.items()}
        return replace(self, distribution=replace(self.distribution, given=values))

    @cached_property
    def formula(self) -> Expr:
        """The density or pmf inside the support, in terms of the variable."""
        formula = substituted(self.distribution.formula(self.family.density, Sym("")))
        return swapped(formula, {Sym(""): Sym(self.names[0])})

    @cached_property
    def density(self) -> Callable[[Number], Number]:
        """Inside the support. An inner integral asks for the same nodes again and again."""
        return cache(self.distribution.density_function())

    @cached_property
    def landmarks(self) -> list[Number]:
        """The knots, or else points that bracket the bulk of a continuous distribution and mark a sharp peak."""
        if self.knots or self.family.discrete or (all(map(is_finite, self.span())) and self.family.elementary):
            return list(self.knots)
        first, last = (Real(real(self.distribution.quantile(Fraction(q, 1000))).mid) for q in (1, 999))
        low, high = self.span()
        peak = [self.distribution["loc"]] if self.family.name == "laplace" else []
        return [first if first - low > last - first else low, *peak, last if high - last > last - first else high]


@dataclass(frozen=True, eq=False)
class Density(Law):
    """A formula on a region. Unless `normalised`, it is a measure that counts even where its variables don't occur."""

    formula: Expr
    region: Expr
    normalised: bool = True

    def span(self, name: str) -> Range:
        found = cells(self.region, name, -INF, INF, whole=False)
        return (found[0].low, found[-1].high) if found else (0, 0)

    def renamed(self, name: str) -> Law:
        new = {self.names[0]: Sym(name)}
        return replace(self, names=(name,), formula=fold(self.formula, new), region=fold(self.region, new))


@dataclass(frozen=True, eq=False)
class Copies(Law):
    """The sum, mean, max or min of independent copies of a variable."""

    kind: str
    count: int
    base: Law

    @cached_property
    def table(self) -> FiniteLaw | None:
        from probcli.core.calc.methods.copies import tabulated

        return tabulated(self)

    def span(self, name: str) -> Range:
        low, high = self.base.span(self.base.names[0])
        return (low * self.count, high * self.count) if self.kind == "sum" else (low, high)


@dataclass(frozen=True, eq=False)
class Dependent(Law):
    """A distribution whose parameters depend on other variables. `make` reads `call` once they are numbers.

    `formulas` has those of its mean, variance, density, low and high that are known in terms of the parents.
    """

    call: Expr
    make: Callable[[Expr], Law]
    formulas: Mapping[str, Expr]
    labels: tuple[str, ...] = ()

    @property
    def parents(self) -> list[str]:
        return variables(self.call)

    def given(self, known: Mapping[str, Expr]) -> Law:
        call = rewrite(self.call, lambda node: known.get(node.name) if type(node) is Sym else None)
        if variables(call):
            return replace(self, call=call, formulas={key: fold(tree, known) for key, tree in self.formulas.items()})
        return self.make(call).renamed(self.names[0])


def given(laws: Laws, known: Mapping[str, Expr]) -> dict[str, Law]:
    """The laws of the other variables, once these have values."""
    return {
        name: law.given(known) if isinstance(law, Dependent) and known.keys() & set(law.parents) else law
        for name, law in laws.items()
        if name not in known
    }


def involved(laws: Laws, names: Iterable[str]) -> list[Law]:
    """The laws of the variables, and of all that they depend on."""
    found = list(dict.fromkeys(laws[name] for name in names))
    for law in found:
        found += [laws[name] for name in law.parents if laws[name] not in found]
    return list(dict.fromkeys(found))


def is_pair_of_wide_counts(laws: Sequence[Law]) -> bool:
    """Then a sum over one, with the other's cdf in each term, is far quicker than going through the pairs."""
    return len(laws) == 2 and all(isinstance(law, Named) and law.is_long for law in laws)


def is_continuous(law: Law) -> bool:
    if isinstance(law, Copies):
        return is_continuous(law.base)
    return isinstance(law, Density) or (isinstance(law, Named) and not law.family.discrete)


def weight_of(weights: Iterable[Number]) -> Number:
    """A sum of weights, which unlike `total` keeps whole numbers of any size whole."""
    listed = list(weights)
    return sum(listed) if all(type(weight) is int for weight in listed) else total(listed)
