"""A model together with one group's data: the log-likelihood and its derivatives as numbers."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property, partial
from operator import add
from types import MappingProxyType
from typing import Any, NamedTuple

from probcli.core.data import Needs
from probcli.core.data.exact import ExactSample
from probcli.core.errors import InputError
from probcli.core.families.distribution import Distribution
from probcli.core.families.estimator import EVENTS, SIZE, X, total
from probcli.core.families.parameters import Parameter
from probcli.core.formula.closed import compare
from probcli.core.formula.expr import Expr, Sym, evaluate, rewrite
from probcli.core.formula.notation import text_of
from probcli.core.mle.model import EXPOSURE, Model
from probcli.core.mle.report import from_log
from probcli.core.mle.summary import NormalSummary
from probcli.core.mle.sums import SampleProgram, Sums, statistics_in
from probcli.core.mle.tail_slopes import Tail
from probcli.core.mle.typed.ranges import holds
from probcli.core.numeric.matrices import Matrix
from probcli.core.numeric.numbers import is_finite, power, product
from probcli.core.numeric.real import INF, Number, Real, precision, real
from probcli.core.solution.precision import JSON_DIGITS

# Values of parameters, by name. Those that are fixed may be left out.
Point = Mapping[str, Number]
NOTHING: Mapping[str, Any] = MappingProxyType({})

# So many distinct rows are summed at the working precision in about a tenth of a second.
_PRECISE_ROWS, _PATIENT_ROWS = 400, 3_000
_COST_OF_A_TAIL = 3
# Up to so many distinct rows, floats would not repay the import of numpy.
_FEW_ROWS = 25
_MOST_EXACT_FACTORS = 60


def _are_exact(values: Iterable[Number]) -> bool:
    return not any(isinstance(value, Real) for value in values)


class Slopes(NamedTuple):
    """The log-likelihood at a point, its first derivatives, and minus its second: the observed information."""

    height: Number
    score: list[Number]
    information: Matrix


class Likelihood:
    """Its methods compute at the working precision, so call them inside the solver.

    `family`, `free` and `fixed` are the model's. The normal's parameters are `mean` and `variance`.
    A fit that nobody will read to the last digit is made `roughly`: in floats, wherever those serve.
    """

    def __init__(self, model: Model, sums: Sums, roughly: bool = False) -> None:
        self.model, self.sums, self.roughly = model, sums, roughly
        self.family, self.free, self.fixed = model.family, model.free, model.fixed
        self.n = sums.sample.n

    def holding(self, point: Point) -> Likelihood:
        """The same data, with more parameters fixed."""
        return Likelihood(self.model.holding(point), self.sums, self.roughly)

    @cached_property
    def suits_floats(self) -> bool:
        """Whether floats hold the data's range, and tell the values apart."""
        low, high = self.sums.extremes
        size = max(-low, high)
        smallest = low if low > 0 else size
        return Fraction(1, 10**60) < smallest and size < 10**60 and (high - low) * 10**5 > size

    @property
    def is_costly(self) -> bool:
        """Whether a search is worth starting in floats."""
        return (self.sums.distinct > _FEW_ROWS or self.model.numerical_part is not None) and self.suits_floats

    @property
    def precise(self) -> bool:
        """Whether sums over the rows are taken at the working precision. If not, they are taken in floats."""
        if self.roughly and self.is_costly:
            return False
        if self.sums.sample.exact and self.sums.sample.rows <= _PRECISE_ROWS and not self.model.numerical_part:
            return True
        patient = precision() > 2 * JSON_DIGITS or not self.suits_floats or self.model.closed
        return self.sums.distinct + self._cost_of_tails <= (_PATIENT_ROWS if patient else _PRECISE_ROWS)

    @cached_property
    def _cost_of_tails(self) -> int:
        """What it takes to differentiate the censored rows numerically, as a number of ordinary rows."""
        censored = sum(not observed for _, observed in self.sums.rows or ()) if self.model.numerical_part else 0
        return _COST_OF_A_TAIL * censored * len(self.free) ** 2

    @property
    def summary(self) -> NormalSummary | None:
        """The data, if only their size, mean and sd were given."""
        return self.sums.sample if isinstance(self.sums.sample, NormalSummary) else None

    @property
    def up_to_constant(self) -> bool:
        """Whether the log-likelihood is known only up to a constant, as for a mean that comes with no sd."""
        return self.summary is not None and self.summary.sd is None

    @property
    def trials(self) -> Number:
        """How many trials there were in all, in a model of successes."""
        return self.n * self.fixed.get("n", 1)

    def known(self, point: Point) -> dict[str, Number]:
        """The value of every symbol that is not a statistic, by the symbol's name."""
        model, values = self.model, {**self.fixed, **point}
        return self._sizes | {p.symbol: values[p.name] for p in model.parameters if p.name in values}

    @cached_property
    def _sizes(self) -> dict[str, Number]:
        """How many observations there are: in all, not censored, and in each piece of a typed model."""
        model = self.model
        found: dict[str, Number] = {model.size.name: self.n, SIZE.name: self.n}
        if model.censored:
            found[EVENTS.name] = self.sums.events
        if model.exposure is not None:
            found[EXPOSURE.name] = model.exposure
        for inside, count in model.counts.items():
            found[count.name] = round(real(self.sums.run(SampleProgram([total(inside)]), {}, False, {})[0]).mid)
        return found

    def values(self, formulas: Sequence[Expr], point: Point = NOTHING, fast: bool = False) -> list[Number]:
        """Formulas in the parameters and in sums over the data, such as `total(ln(X))`. `fast` allows floats."""
        program, in_floats = self.model.program(formulas), fast or not self.precise
        return self.sums.run(program, self.known(point), in_floats, self.model.array_functions())

    def value_of(self, formula: Expr, point: Point = NOTHING, fast: bool = False) -> Number:
        """The same, for one formula."""
        return self.values([formula], point, fast)[0]

    def solved(self, formulas: Mapping[Parameter, Expr], known: Point = NOTHING) -> Point:
        """Every free parameter's value: by its formula, which may use those before it, or else as it is `known`."""
        point = dict(known)
        for parameter, formula in formulas.items():
            point[parameter.name] = self.value_of(formula, point)
        return {parameter.name: point[parameter.name] for parameter in self.free}

    def bind(self, formula: Expr, point: Point = NOTHING, names: Mapping[str, str] = NOTHING) -> Expr:
        """Such a formula for `work.let`: each sum becomes a symbol with its value. `names` renames symbols."""

        def symbol(node: Expr) -> Expr | None:
            if isinstance(node, Sym):
                return Sym(names.get(node.name, node.name), known.get(node.name, node.bound))
            return None

        known, names = self.known(point), {SIZE.name: self.model.size.name, **names}
        calls = statistics_in([formula])
        found = zip(calls, self.values(calls, point), strict=True)
        sums: dict[Expr, Expr] = {call: Sym(text_of(rewrite(call, symbol)), value) for call, value in found}
        return rewrite(formula, lambda node: sums.get(node) or symbol(node))

    def allows(self, point: Point) -> bool:
        """Whether every parameter is in its domain, and the data in the support."""
        values = {**self.fixed, **point}
        if not all(values[parameter.name] in parameter.domain for parameter in self.model.parameters):
            return False
        if self.model.is_typed and not holds(self.model.law.conditions, self.known(point)):
            return False
        low, high = (evaluate(end, self.known(point)) for end in self.model.support)
        least, greatest = self.sums.extremes
        # A censored value may lie below the support. Only then are the rows needed, to find the least observed one.
        is_below = compare(low, least) > 0 and compare(low, self.sums.least_observed) > 0
        return not (is_below or compare(greatest, high) > 0)

    def loglik(self, point: Point = NOTHING, fast: bool = False) -> Number:
        """The log-likelihood, with all its constants: −∞ where the data are impossible."""
        return self.value_of(self.model.formula, point, fast) if self.allows(point) else -INF

    def value(self, point: Point, loglik: Number) -> Number | None:
        """The likelihood itself, given its logarithm: a fraction where it is one."""
        known, rows = self.known(point), self.sums.rows
        is_short = self.family.discrete and self.sums.distinct <= _MOST_EXACT_FACTORS
        if rows and is_short and is_finite(loglik) and _are_exact(known.values()):
            masses = [evaluate(self.model.density, known | {X.name: x}) for x, _ in rows]
            if _are_exact(masses):
                return product(map(power, masses, rows.values()))
        return from_log(loglik)

    def distribution(self, point: Point) -> Distribution:
        """The distribution of one observation, or under an exposure of the count in one unit of time."""
        values = {**self.fixed, **point}
        return Distribution(self.family, {p.name: values[p.name] for p in self.model.parameters})

    def slopes(self, point: Point, parameters: Sequence[Parameter], fast: bool = False) -> Slopes:
        """The log-likelihood, the score and the observed information in these parameters, from one pass."""
        model, size = self.model, len(parameters)
        pairs = [(i, j) for i in range(size) for j in range(i + 1)]
        second = [model.partial(parameters[j], parameters[i]) for i, j in pairs]
        value, *rest = self.values([model.formula, *map(model.partial, parameters), *second], point, fast)
        score, curvature = rest[:size], dict(zip(pairs, rest[size:], strict=True))
        if model.numerical_part:
            in_floats = fast or not self.precise
            tail = Tail(model, self.sums, partial(self.value_of, fast=fast), point, in_floats)
            more_score, more_curvature = tail.derivatives({p: real(curvature[i, i]) for i, p in enumerate(parameters)})
            score = list(map(add, score, more_score))
            curvature = {pair: curvature[pair] + more_curvature[pair] for pair in pairs}
        return Slopes(value, score, [[-curvature[max(i, j), min(i, j)] for j in range(size)] for i in range(size)])


def tallied(model: Model, counts: Mapping[Any, int]) -> Likelihood:
    """The likelihood of values that were each seen so many times."""
    seen = {value: count for value, count in counts.items() if count}
    if not seen:
        raise InputError("The counts are all 0: there is no data.")
    sample = ExactSample({"x": list(seen)}, list(seen.values()))
    return Likelihood(model, Sums(sample, "x", None, Needs(tally=model.family.discrete)))
