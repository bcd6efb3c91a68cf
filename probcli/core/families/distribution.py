"""A family with values for its parameters.

Its methods compute at the working precision, so call them inside `precision.solve` or `precision.refine`.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any, TypeAlias

from probcli.core.errors import InputError, Undefined
from probcli.core.families import find
from probcli.core.families.event import Event
from probcli.core.families.family import Family, Property
from probcli.core.families.functions import normal_quantile
from probcli.core.families.parameters import Form, Parameter
from probcli.core.families.relations import Member
from probcli.core.families.search import least_whole
from probcli.core.families.writing import are_positions, at_defaults, write
from probcli.core.formula.expr import Expr, Num, Sym, as_expr, evaluate, rewrite, symbols
from probcli.core.formula.notation import subscript, text_of
from probcli.core.numeric.digits import plain
from probcli.core.numeric.matrices import Matrix, Vector
from probcli.core.numeric.numbers import floor, is_finite, is_lettered, is_whole, sqrt, total
from probcli.core.numeric.real import INF, Number, precision

Setting: TypeAlias = Number | Vector | Matrix

_SUMMED_DIRECTLY = 8
_ORDERS = {"mean": 1, "variance": 2, "skewness": 3, "kurtosis": 4}


@dataclass(frozen=True, repr=False)
class Distribution:
    """`given` holds each parameter in the form in which it came, so that a variance of 2 stays exactly 2.

    `labels` name the components of a vector, or the categories. A vector has only `density`, `means`,
    `covariances` and `sample`.
    """

    family: Family
    given: Mapping[str, Any]
    labels: tuple[str, ...] = ()
    _symbols_by_precision: dict[int, list[Any]] = field(default_factory=dict, init=False, compare=False, repr=False)

    @classmethod
    def of(cls, family: Family | str, labels: tuple[str, ...] = (), /, **values: Setting) -> Distribution:
        """`Distribution.of("gamma", shape=2, scale=3)`: any spelling, with defaults filled in and domains checked."""
        family = find(family) if isinstance(family, str) else family
        given: dict[str, Any] = {}
        for parameter in family.parameters:
            name, value = _setting(family, parameter, values)
            check_domain(name, parameter, value)
            given[name] = value
            if parameter.shape == "vector" and not labels:
                labels = tuple(str(index + 1) for index in range(len(given[name])))
        if family.check:
            family.check(*given.values())
        return cls(family, given, labels)

    def __getitem__(self, name: str) -> Number:
        """A parameter that is one number, in any spelling: `normal["variance"]`, `gamma["scale"]`."""
        parameter, form = self.family.spelling(name)
        index = self.family.parameters.index(parameter)
        return self.formula(lambda *own: form.from_parameter(own[index])).value

    def entries(self, name: str) -> Any:
        """A parameter that is a vector or a matrix."""
        return self.given[self.family.spelling(name)[1].name]

    def __str__(self) -> str:
        return text_of(self.written)

    @cached_property
    def forms(self) -> list[tuple[Parameter, Form, Any]]:
        """Each parameter, with the form in which it was given and that value."""
        return [(*self.family.spelling(name), value) for name, value in self.given.items()]

    @property
    def at_defaults(self) -> bool:
        """Whether every parameter that has a default is at it."""
        return at_defaults(self.forms)

    @property
    def numbered(self) -> bool:
        """Whether the components have no labels but their positions."""
        return are_positions(self.labels)

    @property
    def written(self) -> Expr:
        """`Binomial(10, 0.5)`, or `Gamma(2, rate = 3)` where a bare position would be ambiguous."""
        return write(self.family, self.forms, self.labels)

    @property
    def symbols(self) -> list[Any]:
        """A bound `Sym` for each of the family's own parameters; tuples of them for a vector or matrix."""
        if precision() not in self._symbols_by_precision:
            self._symbols_by_precision[precision()] = [
                Sym(parameter.symbol, form.to_parameter(Num(value)).value)
                if parameter.shape == "number"
                else indexed(parameter.symbol, value)
                for parameter, form, value in self.forms
            ]
        return self._symbols_by_precision[precision()]

    def formula(self, formula: Property | None, *first: Any) -> Expr:
        """One of the family's formulas at these parameters: `d.formula(d.family.cdf, Sym("x", 3))`."""
        tree = self.optional(formula, *first)
        if tree is None:
            raise InputError(f"{self.family.name} is a distribution of vectors or labels, which have no order.")
        return tree

    def optional(self, formula: Property | None, *first: Any) -> Expr | None:
        """`formula`, for a quantity that may be undefined. The record's moments are checked for existence."""
        for name, order in _ORDERS.items():
            if formula is getattr(self.family, name) and not self.has_moment(order):
                return self._missing_moment(order)
        tree = formula(*first, *self.symbols) if formula else None
        return None if tree is None else self._as_given(as_expr(tree))

    def _as_given(self, tree: Expr) -> Expr:
        """The tree in terms of the forms that were given: σ² as the variance itself, not the square of its root."""
        as_given: dict[Expr, Expr] = {
            form.from_parameter(symbol): Sym(form.symbol, value)
            for symbol, (parameter, form, value) in zip(self.symbols, self.forms, strict=True)
            if form.name != parameter.name
        }
        return rewrite(tree, as_given.get) if as_given else tree

    def has_moment(self, order: Number) -> bool:
        """Whether E[|X|ᵒʳᵈᵉʳ] is finite, for an order above 0."""
        return self.family.moments_below is None or order < self.formula(self.family.moments_below).value

    def _missing_moment(self, order: int) -> Expr | None:
        """What a moment about the mean is where the tails are too heavy for it: infinite, or None for undefined."""
        if order % 2 and self.support[0] == -INF:  # The two tails give ∞ − ∞.
            return None
        # The variance needs a mean to be measured from, and skewness and kurtosis need a variance too.
        needed = min(order - 1, 2)
        return Num(INF) if needed == 0 or self.has_moment(needed) else None

    def moment(self, name: str) -> Expr | None:
        """The formula for the mean, variance, skewness or kurtosis: ∞ where it is infinite, None where undefined."""
        return self.optional(getattr(self.family, name))

    def raw_moment(self, k: Number) -> Expr | None:
        """The formula for E[Xᵏ]. None where the family has none for this k, or the moment is not finite."""
        family = self.family
        if family.raw_moment is None or not self.has_moment(k):
            return None
        holds = k > self.formula(family.moments_above).value if family.moments_above else is_whole(k) and k >= 1
        return self.formula(family.raw_moment, Num(k)) if holds else None

    def related(self, relation: Callable[..., Member], *first: Expr) -> Distribution:
        """The law that a field of the record names: `d.related(d.family.scaled, Num(2))` is that of 2X."""
        member = relation(*first, *self.symbols)
        family = find(member.family).counted(member.counting) if member.counting else find(member.family)
        values = {name: self._as_given(as_expr(tree)).value for name, tree in member.parameters.items()}
        return Distribution.of(family, **values)

    def transformed(self, factor: Number, shift: Number = 0) -> Distribution | None:
        """The law of factor·X + shift for a factor other than 0, where the record has it."""
        family = self.family
        if factor < 0:
            if family.centre is None:
                return None
            # By symmetry, −X has the law of X − 2·centre.
            return self.transformed(-factor, shift + 2 * factor * self.formula(family.centre).value)
        if factor != 1:
            return self.related(family.scaled, Num(factor)).transformed(1, shift) if family.scaled else None
        if shift != 0:
            return self.related(family.shifted, Num(shift)) if family.shifted else None
        return self

    def _value(self, formula: Property | None, *first: Any) -> Number | None:
        tree = self.optional(formula, *first)
        return None if tree is None else tree.value

    @property
    def support(self) -> tuple[Number, Number]:
        """The least and greatest value, which may be ±`INF`."""
        low, high = self.family.support(*self.symbols)
        return as_expr(low).value, as_expr(high).value

    def takes(self, x: Number) -> bool:
        """Whether x is in the support."""
        low, high = self.support
        if not (is_finite(x) and low <= x <= high) or (self.family.low_open and x == low):
            return False
        if self.family.outcomes:
            return x in self.family.outcomes
        return is_whole(x) or not self.family.discrete

    def density(self, x: Number | Vector) -> Number:
        """The density or pmf: 0 outside the support, and `INF` at a pole. A vector must have the right total."""
        if not all(map(self.takes, entries_of(x))):
            return Fraction(0)
        try:
            return self.formula(self.family.density, indexed("x", x)).value
        except Undefined:
            if any(entry in self.support for entry in entries_of(x)):
                return INF
            raise

    def density_in_x(self) -> Expr:
        """The density's formula in x, with the parameters' values in and its constants worked out."""
        tree = self.formula(self.family.density, Sym("x"))
        return rewrite(tree, lambda node: None if "x" in symbols(node) else Num(node.value))

    def density_function(self) -> Callable[[Number], Number]:
        """The density as a function that is quick for many x, each strictly inside the support."""
        if self.family.outcomes:
            return self.density
        tree = self.density_in_x()
        return lambda x: evaluate(tree, {"x": x})

    def cdf(self, x: Number) -> Number:
        """P(X ≤ x)."""
        return self._tail(x, upper=False)

    def sf(self, x: Number) -> Number:
        """P(X > x)."""
        return self._tail(x, upper=True)

    def _tail(self, x: Number, upper: bool) -> Number:
        low, high = self.support
        if x >= high or x < low or (x == low and not (self.family.discrete and is_finite(x))):
            return Fraction((x >= high) != upper)
        point = Sym("x", floor(x) if self.family.discrete and not is_whole(x) else x)
        return self.formula(self.family.sf if upper else self.family.cdf, point).value

    def probability(self, event: Event) -> Number:
        """P(X in the interval), from the pair of tails that cancels least."""
        inside = event.within(*self.support, whole=self.family.discrete)
        if inside is None:
            return Fraction(0)
        low, high = inside.low, inside.high
        if self.family.discrete and inside.size <= _SUMMED_DIRECTLY:
            return total(self.density(k) for k in range(floor(low), floor(high) + 1))
        before = low - 1 if self.family.discrete else low
        if high == self.support[1]:
            return self.sf(before)
        below = self.cdf(before)
        return self.cdf(high) - below if is_lettered(below) or 2 * below < 1 else self.sf(before) - self.sf(high)

    def quantile(self, q: Number) -> Number:
        """The least x with P(X ≤ x) ≥ q; for q = 0, the lower end of the support."""
        return self._quantile(q, upper=False)

    def upper_quantile(self, q: Number) -> Number:
        """The least x with P(X > x) ≤ q; for q = 1, the lower end of the support."""
        return self._quantile(q, upper=True)

    def _quantile(self, q: Number, upper: bool) -> Number:
        if self.family.discrete and self.variance() == 0:
            return self.formula(self.family.mean).value
        if q in (0, 1):
            possible = [k for k in self.family.outcomes if self.density(k)] or self.support
            return max(possible) if (q == 1) != upper else min(possible)
        if self.family.discrete:
            return self._searched(q, upper)
        return self.formula(self.family.upper_quantile if upper else self.family.quantile, Sym("q", q)).value

    def _searched(self, q: Number, upper: bool) -> int:
        """A discrete quantile. The Cornish-Fisher estimate is close just where a tail is costly: in a wide bell."""
        if 2 * q > 1:  # The smaller tail is the one whose digits are all known.
            return self._searched(1 - q, not upper)
        mean, sd, skewness = self.mean(), self.sd(), self.skewness()
        if mean is None or sd is None or skewness is None or not is_finite(sd):
            guess = self.support[0]
        else:
            z = normal_quantile(q).value * (-1 if upper else 1)
            guess = mean + sd * (z + skewness * (z * z - 1) * Fraction(1, 6)) + Fraction(1, 2)
        return least_whole(self.sf if upper else self.cdf, self.density, self.support, q, upper, guess)

    def mean(self) -> Number | None:
        """None where it is undefined, and `INF` where it is infinite; so too the other moments."""
        return self._value(self.family.mean)

    def variance(self) -> Number | None:
        """Var[X]."""
        return self._value(self.family.variance)

    def sd(self) -> Number | None:
        """The standard deviation."""
        variance = self.variance()
        return variance if variance is None or variance == INF else sqrt(variance)

    def median(self) -> Number:
        """The least x with P(X ≤ x) ≥ 1/2."""
        return self.quantile(Fraction(1, 2))

    def mode(self) -> Number | None:
        """None where the density is flat or has two peaks apart. Of two neighbours that tie, the greater."""
        return self._value(self.family.mode)

    def skewness(self) -> Number | None:
        """None, too, for a variable that does not vary."""
        return self._value(self.family.skewness) if self.variance() else None

    def kurtosis(self) -> Number | None:
        """The excess kurtosis."""
        return self._value(self.family.kurtosis) if self.variance() else None

    def means(self) -> list[Number | None]:
        """A vector's mean, in the order of `labels`."""
        return [self._value(self.family.mean, i) for i in range(len(self.labels))]

    def covariances(self) -> list[list[Number | None]]:
        """A vector's covariance matrix, in the order of `labels`."""
        size, family = range(len(self.labels)), self.family
        return [
            [self._value(family.variance, i) if i == j else self._value(family.covariance, i, j) for j in size]
            for i in size
        ]

    def sample(self, size: int, generator: Any) -> Any:
        """A numpy array of draws from a numpy `Generator`, with a row for each draw of a vector."""
        from probcli.core.families.sampling import draw

        return draw(self.family, self.symbols, size, generator, str(self))


def _setting(family: Family, parameter: Parameter, values: Mapping[str, Setting]) -> tuple[str, Setting]:
    """The form in which a parameter is given, and its value; or else its default."""
    names = [name for name in values if family.spelling(name)[0] is parameter]
    if len(names) > 1:
        raise InputError(f"{' and '.join(names)} set the same parameter of {family.name}. Give only one.")
    if names:
        return family.spelling(names[0])[1].name, values[names[0]]
    if parameter.default is None:
        raise InputError(f"{family.name} needs {parameter.name}, {parameter.meaning}.")
    return parameter.name, parameter.default


def check_domain(name: str, parameter: Parameter, value: Setting) -> None:
    """Refuse a value outside the parameter's domain; `name` is how the user spelled it."""
    for entry in entries_of(value):
        if entry not in parameter.domain:
            if is_lettered(entry):
                raise InputError(f"{name} must be {parameter.domain.words}.")
            hint = ""
            if parameter.domain.high == 1 and 1 < entry <= 100:
                hint = f" For a percentage write {plain(entry)}% or {plain(entry / Fraction(100))}."
            subject = name if parameter.shape == "number" else f"Each entry of {name}"
            raise InputError(f"{subject} must be {parameter.domain.words}, not {plain(entry)}.{hint}")


def indexed(symbol: str, value: Any) -> Any:
    """A bound symbol, or for a vector or matrix tuples of them with subscripts."""
    if isinstance(value, Number):
        return Sym(symbol, value)
    return tuple(indexed(symbol + subscript(index), entry) for index, entry in enumerate(value, 1))


def entries_of(value: Any) -> list[Number]:
    """The numbers of a vector or a matrix, or a lone number, in one list."""
    return [value] if isinstance(value, Number) else [entry for part in value for entry in entries_of(part)]
