"""Statistics of one sample, such as Σ ln xᵢ or Σ (xᵢ − μ)²: from what was streamed if that will do, else row by row."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, TypeGuard

from probcli.core.data import Needs, Sample
from probcli.core.families.estimator import X
from probcli.core.formula.expr import Call, Expr, Num, Sym, evaluate, nodes, swapped, symbols
from probcli.core.formula.operators import big_sum
from probcli.core.mle.program import Program, RowProgram
from probcli.core.numeric.numbers import affordable, divide, sqrt, total
from probcli.core.numeric.real import Number, Real, precision, real, rough

if TYPE_CHECKING:
    from probcli.core.mle.floats import FloatRows

# 1 where the value was observed, and 1 where it was censored.
OBSERVED, CENSORED = Sym("δᵢ"), Sym("(1 − δᵢ)")
STATISTICS = ("Σ", "least", "greatest", "median", "spread", "Var")

_ROW = {X.name, OBSERVED.name, CENSORED.name}
# More rows than this are not searched for repeats.
_MOST_TALLIED = 20_000

Values = Mapping[str, Number]
# Versions for float arrays of the operators that are one model's own, by name.
ArrayFunctions = Mapping[str, Callable[..., Any]]


def is_statistic(node: Expr) -> TypeGuard[Call]:
    """Whether the node is a sum over the data, or another function of all of them, such as their median."""
    return isinstance(node, Call) and node.name in STATISTICS


def statistics_in(formulas: Iterable[Expr]) -> list[Call]:
    """The statistics that these formulas hold, each once."""
    return list(dict.fromkeys(node for formula in formulas for node in nodes(formula) if is_statistic(node)))


def is_of_data(term: Expr) -> bool:
    """Whether no parameter is in it."""
    return _ROW.issuperset(symbols(term))


def _centred(term: Expr) -> tuple[Expr, Sym, int] | None:
    """t, μ and k, if `term` is (t − μ)ᵏ for k = 1 or 2, and so follows from the mean and variance of t."""
    match term:
        case Call("-", (inner, Sym() as centre)) if is_of_data(inner) and not is_of_data(centre):
            return inner, centre, 1
        case Call("^", (base, Num(2))) if (found := _centred(base)) and found[2] == 1:
            return found[0], found[1], 2
    return None


class DataSum:
    """A statistic such as Σ (xᵢ − μ)², taken apart once for all the samples and points at which it is computed."""

    def __init__(self, call: Call) -> None:
        self.name, self.term = call.name, call.args[0]
        self.of_data = is_of_data(call)
        self.centred = _centred(self.term) if call.name == "Σ" else None
        # True for a sum over the observed rows, False for one over the censored, and None for one over all.
        self.over = True if OBSERVED in nodes(call) else False if CENSORED in nodes(call) else None


statistic_of = lru_cache(1024)(DataSum)


@lru_cache(256)
def _row_program(statistics: tuple[DataSum, ...]) -> RowProgram:
    """What computes the terms of these sums, in the rows that they are over."""
    return RowProgram([swapped(statistic.term, {OBSERVED: Num(1), CENSORED: Num(1)}) for statistic in statistics])


class SampleProgram(Program):
    """Formulas in statistics and parameters, taken apart once for all groups and all points."""

    def __init__(self, formulas: Sequence[Expr]) -> None:
        super().__init__(formulas, is_statistic)
        self.statistics = {slot: statistic_of(part) for slot, part in self.inputs.items() if isinstance(part, Call)}


@lru_cache(256)
def _has_pieces(term: Expr) -> bool:
    """Whether the term holds the indicator of a typed model's piece, which a sample knows nothing of."""
    return any(isinstance(node, Call) and node.name == "I" for node in nodes(term))


@lru_cache(256)
def _in_columns(term: Expr, column: str, observed: str | None) -> Expr:
    flag = Sym(observed or "")
    return swapped(term, {X: Sym(column), OBSERVED: flag, CENSORED: 1 - flag})


def needs_of(formulas: Iterable[Expr], column: str, observed: str | None) -> Needs:
    """What the statistics in these formulas ask of large data."""
    statistics = statistics_in(formulas)
    summands = [(_centred(call.args[0]) or call.args)[0] for call in statistics]
    if not all(map(is_of_data, summands)) or any(call.name in ("median", "spread") for call in statistics):
        return Needs(keep=True)
    derived = (_in_columns(term, column, observed) for term in summands)
    return Needs([term for term in dict.fromkeys(derived) if not isinstance(term, Sym)])


class Sums:
    """`needs` are those with which the sample was read. Discrete data are summed over their distinct values."""

    def __init__(self, sample: Sample, column: str, observed: str | None, needs: Needs) -> None:
        self.sample, self.column, self.observed, self.needs = sample, column, observed, needs
        self._known: dict[tuple[object, ...], Number] = {}

    @cached_property
    def rows(self) -> dict[tuple[Number, bool], int] | None:
        """How often each value occurs, observed or not. None if the data are too large to be held exactly."""
        sample = self.sample
        if not self.needs.tally and not (sample.exact and sample.rows <= _MOST_TALLIED):
            return None
        if self.observed is None:
            return {(value, True): count for value, count in sample.tally(self.column).items()}
        found: Counter[tuple[Number, bool]] = Counter()
        values, flags = sample.values(self.column), sample.values(self.observed)
        for x, flag, weight in zip(values, flags, sample.weights(), strict=True):
            found[x, bool(flag)] += weight
        return found

    @property
    def distinct(self) -> float:
        """How many different rows there are; ∞ if the data are too large to tally."""
        return math.inf if self.rows is None else len(self.rows)

    @cached_property
    def floats(self) -> FloatRows:
        """The rows as arrays of floats."""
        from probcli.core.mle.floats import FloatRows

        if self.needs.tally and self.rows:
            return FloatRows.counted({x: count for (x, _), count in self.rows.items()})
        sample = self.sample
        flags = None if self.observed is None else sample.floats(self.observed)
        return FloatRows(sample.floats(self.column), sample.float_weights() if sample.weighted else None, flags)

    @cached_property
    def events(self) -> int:
        """How many observations are not censored."""
        return self.sample.n if self.observed is None else round(real(self.sample.total(self.observed)).mid)

    def run(self, program: SampleProgram, values: Values, fast: bool, functions: ArrayFunctions) -> list[Number]:
        """The program's formulas at these values of the parameters. With `fast`, rows are summed in floats."""
        found = self._statistics(program.statistics.values(), values, fast, functions)
        inputs = {slot: found[statistic] for slot, statistic in program.statistics.items()}
        inputs |= {slot: evaluate(part, values) for slot, part in program.inputs.items() if slot not in inputs}
        return program.run(inputs)

    def _statistics(
        self, statistics: Iterable[DataSum], values: Values, fast: bool, functions: ArrayFunctions
    ) -> dict[DataSum, Number]:
        """Those that are not ready share one pass over the rows that they are over."""
        found: dict[DataSum, Number] = {}
        by_rows: dict[bool | None, list[DataSum]] = {}
        for statistic in statistics:
            if (value := self._ready(statistic, values, fast)) is None:
                by_rows.setdefault(statistic.over, []).append(statistic)
            else:
                found[statistic] = value
        for over, together in by_rows.items():
            program = _row_program(tuple(together))
            if fast or self.rows is None:
                sums = self.floats.only(over).sums(program, program.constants(values), functions)
            else:
                sums = self._precisely(program, program.constants(values), over)
            for statistic, value in zip(together, sums, strict=True):
                found[statistic] = value
                if statistic.of_data:
                    self._known[statistic, 0 if fast else precision()] = value
        return found

    def _ready(self, statistic: DataSum, values: Values, fast: bool) -> Number | None:
        """The statistic, unless it takes a pass over the rows."""
        if statistic.centred and self._is_streamed(statistic.centred[0]):
            inner, centre, power = statistic.centred
            offset = self._streamed("mean", inner) - values[centre.name]
            if power == 1:
                return self.sample.n * offset
            squares = self._streamed("Σ²", inner)
            return squares if type(offset) is Fraction and not offset else squares + self.sample.n * offset * offset
        if statistic.name != "Σ" or (statistic.of_data and self._is_streamed(statistic.term)):
            return self._streamed(statistic.name, statistic.term)
        return self._known.get((statistic, precision()), self._known.get((statistic, 0)) if fast else None)

    def _is_streamed(self, term: Expr) -> bool:
        """Whether the sample has the term's sum itself, so that no pass over the rows is needed."""
        if self.needs.tally:
            return self.sample.exact and term == X
        if _has_pieces(term):
            return False
        if self.sample.exact:
            return not self.needs.keep or self.distinct <= _MOST_TALLIED
        return (isinstance(term, Sym) and term != CENSORED) or self._named(term) in self.needs.derived

    def _named(self, term: Expr) -> Expr:
        return _in_columns(term, self.column, self.observed)

    def _streamed(self, name: str, term: Expr) -> Number:
        """A statistic of a term with no parameter in it. Besides the `STATISTICS`, there are "mean" and "Σ²"."""
        key = (name, term, precision())
        if key not in self._known:
            self._known[key] = self._compute(name, term)
        return self._known[key]

    def _compute(self, name: str, term: Expr) -> Number:
        sample, named = self.sample, self._named(term)
        if name in ("least", "greatest"):
            return evaluate(term, {X.name: self.extremes[name == "greatest"]})
        if name == "median":
            return divide(total(self.middle), 2)
        if name == "spread":
            low, high = self.quantiles([Fraction(1, 4), Fraction(3, 4)])
            return divide(high - low, 2) if high > low else sqrt(self._streamed("Var", X))
        if name == "Var" and not self._is_streamed(term):
            return self._mean((term - Sym("mean")) ** 2, {"mean": self._mean(term, {})})
        if name in ("Var", "Σ²"):
            return divide(sample.comoment(named, named), sample.n if name == "Var" else 1)
        return sample.mean(named) if name == "mean" else sample.total(named)

    def _mean(self, term: Expr, values: Values) -> Number:
        return self.run(SampleProgram([big_sum(term) / self.sample.n]), values, False, {})[0]

    @cached_property
    def extremes(self) -> tuple[Number, Number]:
        """The least and the greatest value, censored or not."""
        if self.needs.tally and self.rows:
            return min(self.rows)[0], max(self.rows)[0]
        return self.sample.least(self.column), self.sample.greatest(self.column)

    @cached_property
    def least_observed(self) -> Number:
        """The least value that is not censored."""
        if self.observed is None:
            return self.extremes[0]
        return min(x for x, observed in self.rows if observed) if self.rows else rough(self.floats.only(True).x.min())

    @cached_property
    def middle(self) -> list[Number]:
        """The two values in the middle, which are one and the same if n is odd."""
        return self.sample.ranked(self.column, [(self.sample.n - 1) // 2, self.sample.n // 2])

    def quantiles(self, shares: Sequence[Fraction]) -> list[Number]:
        """The values that lie these shares of the way through the sorted data."""
        return self.sample.ranked(self.column, [round(share * (self.sample.n - 1)) for share in shares])

    def _precisely(self, program: RowProgram, constants: Mapping[int, Number], over: bool | None) -> list[Number]:
        """The sums of the program's formulas, row by row at the working precision."""
        assert self.rows is not None
        sums: list[Number] = [0] * len(program.outputs)
        # Fractions of fractions grow with every row, which is worth it only where the answer can be exact.
        exact = not any(isinstance(value, Real) for value in constants.values())
        for (x, observed), weight in self.rows.items():
            if over in (None, observed):
                row = program.run({**constants, program.x: x if exact else real(x)})
                terms = row if weight == 1 else [weight * value for value in row]
                sums = [affordable(so_far + term) for so_far, term in zip(sums, terms, strict=True)]
        return sums
