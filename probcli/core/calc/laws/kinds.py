"""The kinds of distribution that a variable can have. Variables with different laws are independent."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache, cached_property
from typing import Any, TypeAlias

from probcli.core.calc.language.trees import (
    ALWAYS,
    IF,
    ONE,
    Label,
    Value,
    all_of,
    fold,
    int_if_whole,
    relation,
    variables,
)
from probcli.core.calc.regions.cells import cells
from probcli.core.calc.regions.crossings import EVERYWHERE, Range
from probcli.core.families.distribution import Distribution
from probcli.core.families.family import Family
from probcli.core.formula.expr import Call, Expr, Num, Operand, Sym, as_expr, rewrite, substituted, swapped
from probcli.core.numeric.clock import paced
from probcli.core.numeric.numbers import bits, divide, floor, is_finite, is_lettered, is_whole, total
from probcli.core.numeric.real import INF, Number, Real, real

Row: TypeAlias = tuple[Any, ...]

# A family with more values than this is summed or looked up in its cdf, and not written out.
_MOST_TABULATED = 1_200
# So is one with many values, if their probabilities are longer than this; or with a few, if those hold letters.
_MANY, _MOST_BITS, _MOST_WITH_LETTERS = 200, 4_000, 12


@dataclass(frozen=True, eq=False)
class Law:
    """The joint distribution of the variables with these `names`."""

    names: tuple[str, ...]

    @property
    def table(self) -> FiniteLaw | None:
        """All the outcomes, where they are few enough."""
        return None

    def margin(self, names: Iterable[str]) -> FiniteLaw | None:
        """The table of those of its variables that are among the names, if there is one."""
        return self.table.margin(names) if self.table else None

    @property
    def parents(self) -> list[str]:
        """The variables that its parameters depend on."""
        return []

    @property
    def is_continuous(self) -> bool:
        """Whether it is known to have a density."""
        return False

    @property
    def is_whole(self) -> bool:
        """Whether its values are known to be whole numbers."""
        return False

    def span(self, name: str) -> Range:
        """A range that holds every value."""
        return EVERYWHERE

    def weight(self) -> tuple[Expr, Expr] | None:
        """The formula of the density or pmf, in the variables and their parents, and the event on which it holds."""
        return None

    @property
    def trees(self) -> Sequence[Expr]:
        """Formulas that hold every number which the law depends on."""
        return self.weight() or ()

    @property
    def blueprint(self) -> Hashable:
        """What it has in common only with laws of the same distribution, whatever their names."""
        return self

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
        fractions = [p for p in possible.values() if not isinstance(p, Real)]
        denominator = math.lcm(*(p.denominator for p in fractions)) if len(fractions) == len(possible) else 1
        rows = {row: int_if_whole(p * denominator) for row, p in possible.items()}
        return cls(tuple(names), rows, denominator, len(rows) == denominator and set(rows.values()) == {1})

    @property
    def table(self) -> FiniteLaw:
        return self

    @property
    def is_whole(self) -> bool:
        return all(type(value) is int for row in self.rows for value in row)

    @property
    def trees(self) -> Sequence[Expr]:
        return [Num(entry) for row, weight in self.rows.items() for entry in (*row, weight) if isinstance(entry, Real)]

    @property
    def blueprint(self) -> Hashable:
        return self.denominator, *self.rows.items()

    def probability(self, row: Row) -> Number:
        return divide(self.rows[row], self.denominator)

    def levels(self, name: str) -> list[Value]:
        """The values that one of the variables takes."""
        index = self.names.index(name)
        return list(dict.fromkeys(row[index] for row in self.rows))

    def span(self, name: str) -> Range:
        levels = [level for level in self.levels(name) if not isinstance(level, str)]
        return (min(levels), max(levels)) if levels else EVERYWHERE

    def slices(self, names: Sequence[str]) -> dict[Row, FiniteLaw]:
        """The law given each value of some of the variables, in one pass; none if the weights are inexact."""
        places, parts = [self.names.index(name) for name in names], dict[Row, dict[Row, Number]]()
        for row, weight in self.rows.items():
            parts.setdefault(tuple(row[place] for place in places), {})[row] = weight
        sizes = {key: weight_of(rows.values()) for key, rows in parts.items()}
        return {key: replace(self, rows=parts[key], denominator=n) for key, n in sizes.items() if type(n) is int}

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
    """A member of a family. `knots` are where its density is not smooth.

    A family that calc makes up, such as that of a maximum, has no formulas for its moments: `has_moments` is False.
    """

    distribution: Distribution
    knots: tuple[Number, ...] = ()
    has_moments: bool = True

    @property
    def family(self) -> Family:
        return self.distribution.family

    @property
    def is_continuous(self) -> bool:
        return not self.family.discrete

    @property
    def is_whole(self) -> bool:
        return self.family.discrete

    @property
    def has_letters(self) -> bool:
        return any(map(is_lettered, (*self.distribution.given.values(), *self.span())))

    @property
    def blueprint(self) -> Hashable:
        return self.family, *self.distribution.given.items()

    def span(self, name: str = "") -> Range:
        return self.distribution.support

    def weight(self) -> tuple[Expr, Expr]:
        return fold(self.formula), between(Sym(self.names[0]), *self.span(), closed=self.family.discrete)

    @cached_property
    def table(self) -> FiniteLaw | None:
        low, high = self.span()
        if not self.family.discrete or is_lettered(low) or is_lettered(high):
            return None
        if high - low >= (_MOST_WITH_LETTERS if self.has_letters else _MOST_TABULATED):
            return None
        if self.is_long and any(_is_costly(value, high - low) for value in self.distribution.given.values()):
            return None
        values = paced(range(floor(low), floor(high) + 1))
        return FiniteLaw.of(self.names, {(k,): self.distribution.density(k) for k in values})

    @property
    def is_long(self) -> bool:
        """Whether it has so many values that their probabilities, though fractions, are too long to print."""
        if not self.family.discrete or self.family.flat or self.has_letters:
            return False
        low, high = self.span()
        return _MANY < high - low < INF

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
        """The knots, or else points that bracket the bulk of a continuous distribution and mark its corners."""
        low, high = self.span()
        if self.knots or self.family.discrete or (is_finite(low) and is_finite(high) and self.family.elementary):
            return list(self.knots)
        first, last = (Real(real(self.distribution.quantile(Fraction(q, 1000))).mid) for q in (1, 999))
        kinks = [kink.value for kink in self.family.kinks(*self.distribution.symbols)]
        return [first if first - low > last - first else low, *kinks, last if high - last > last - first else high]


@dataclass(frozen=True, eq=False)
class Density(Law):
    """A formula on a region: a density, or if the variables are `whole` a pmf.

    Unless `normalised` it is a measure, which counts even where its variables don't occur.
    """

    formula: Expr
    region: Expr
    normalised: bool = True
    whole: bool = False

    @property
    def is_continuous(self) -> bool:
        return not self.whole

    @property
    def is_whole(self) -> bool:
        return self.whole

    @property
    def blueprint(self) -> Hashable:
        return self.renamed("").weight(), self.whole

    def span(self, name: str) -> Range:
        found = cells(self.region, name, -INF, INF, self.whole)
        return (found[0].low, found[-1].high) if found else (0, 0)

    def weight(self) -> tuple[Expr, Expr]:
        return self.formula, self.region

    @property
    def height(self) -> Expr:
        """The formula on its region, and 0 outside."""
        return IF(self.region, self.formula, 0)

    def section(self, known: Mapping[str, Expr]) -> Density:
        """The formula in the other variables once these have values, before it is scaled to a total of 1."""
        others = tuple(name for name in self.names if name not in known)
        return Density(others, fold(self.formula, known), fold(self.region, known), normalised=False)

    def renamed(self, name: str) -> Law:
        new = {self.names[0]: Sym(name)}
        return replace(self, names=(name,), formula=fold(self.formula, new), region=fold(self.region, new))


@dataclass(frozen=True, eq=False)
class Dependent(Law):
    """A distribution whose parameters depend on other variables. `make` reads `call` once they are numbers.

    `formulas` has those of its mean, variance, density, low and high that are known in terms of the parents, and
    hold wherever those may lie. `extent` holds its values whatever the parents are.
    """

    call: Expr
    make: Callable[[Expr], Law]
    formulas: Mapping[str, Expr]
    labels: tuple[str, ...] = ()
    family: Family | None = None
    extent: Range = EVERYWHERE
    # Its values, where it is given value by value.
    outcomes: tuple[Value, ...] = ()

    @property
    def parents(self) -> list[str]:
        return variables(self.call)

    @property
    def trees(self) -> Sequence[Expr]:
        return [rewrite(self.call, _without_its_name)]

    @property
    def is_continuous(self) -> bool:
        return self.family is not None and not self.family.discrete

    @property
    def is_whole(self) -> bool:
        return self.family is not None and self.family.discrete

    def span(self, name: str) -> Range:
        return self.extent

    def weight(self) -> tuple[Expr, Expr] | None:
        if "density" not in self.formulas:
            return None
        ends = self.formulas["low"], self.formulas["high"]
        return self.formulas["density"], between(Sym(self.names[0]), *ends, closed=self.is_whole)

    def given(self, known: Mapping[str, Expr]) -> Law:
        """The law once some of the parents have values, or formulas in other variables."""
        call = rewrite(self.call, lambda node: known.get(node.name) if type(node) is Sym else None)
        if variables(call):
            return replace(self, call=call, formulas={key: fold(tree, known) for key, tree in self.formulas.items()})
        return self.make(call).renamed(self.names[0]) if len(self.names) == 1 else self.make(call)

    def renamed(self, name: str) -> Law:
        new = {self.names[0]: Sym(name)}
        return replace(self, names=(name,), formulas={key: fold(tree, new) for key, tree in self.formulas.items()})


def _is_costly(parameter: Number, count: Number) -> bool:
    """Whether so many probabilities would be too long to keep."""
    return not is_whole(parameter) and (isinstance(parameter, Real) or count * bits(parameter) > _MOST_BITS)


def _without_its_name(node: Expr) -> Expr | None:
    """The 2 of sd=2, which is no comparison."""
    match node:
        case Call("=", (Label(), value)):
            return value
    return None


def between(variable: Expr, low: Operand, high: Operand, closed: bool = False) -> Expr:
    """The event that a variable is between two ends, of which an infinite one is no condition."""
    if as_expr(high) == Num(INF) and as_expr(low) != Num(-INF):
        return relation(variable, ">=" if closed else ">", low)
    sign, sides = "<=" if closed else "<", [(as_expr(low), variable), (variable, as_expr(high))]
    return all_of(relation(a, sign, b) for a, b in sides if a != Num(-INF) and b != Num(INF))


def given(laws: Laws, known: Mapping[str, Expr]) -> dict[str, Law]:
    """The laws of the other variables, once these have values."""
    children = [
        law for law in dict.fromkeys(laws.values()) if isinstance(law, Dependent) and known.keys() & set(law.parents)
    ]
    new: dict[Law, Law] = {law: law.given(known) for law in children if not known.keys() >= set(law.names)}
    return {name: new.get(law, law) for name, law in laws.items() if name not in known}


def involved(laws: Laws, names: Iterable[str]) -> list[Law]:
    """The laws of the variables, and of all that they depend on."""
    found = list(dict.fromkeys(laws[name] for name in names))
    for law in found:
        found += [laws[name] for name in law.parents if laws[name] not in found]
    return list(dict.fromkeys(found))


def by_name(laws: Iterable[Law]) -> dict[str, Law]:
    """Each variable's law."""
    return {name: law for law in laws for name in law.names}


def parents_of(laws: Iterable[Law]) -> set[str]:
    """The variables that any of these laws depends on."""
    return {name for law in laws for name in law.parents}


def is_measure(law: Law) -> bool:
    """Whether a law is a formula whose total need not be 1."""
    return isinstance(law, Density) and not law.normalised


def is_pair_of_wide_counts(laws: Sequence[Law]) -> bool:
    """Then a sum over one, with the other's cdf in each term, is far quicker than going through the pairs."""
    return len(laws) == 2 and all(isinstance(law, Named) and law.is_long for law in laws)


def weight_of(weights: Iterable[Number]) -> Number:
    """A sum of weights, which unlike `total` keeps whole numbers of any size whole."""
    listed = list(weights)
    return sum(listed) if all(type(weight) is int for weight in listed) else total(listed)


def unweighted(name: str, whole: bool = False) -> Density:
    """A variable that is integrated or summed over all its values, with no density."""
    return Density((name,), ONE, ALWAYS, normalised=False, whole=whole)
