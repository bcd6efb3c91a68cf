"""Total probability over a count, with what is left worked out afresh for each term.

A series whose terms are bounded ends with a bound on its tail. Any other sees only the terms that it visits.
"""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import pairwise
from typing import NamedTuple

from probcli.core.calc.language.trees import ASSOCIATIVE, INDICATOR, ONE, ZERO, tidy
from probcli.core.calc.laws.kinds import Law, Named, parents_of
from probcli.core.calc.methods import series
from probcli.core.calc.methods.outer import Outer, breakpoints, too_many_variables, what_is_left, with_inner_symbol
from probcli.core.calc.methods.scope import Goal, Scope, unpacked
from probcli.core.calc.methods.writing import dummy, mass_symbol, state_pmf, sums, total_law, with_dummy_variables
from probcli.core.calc.regions.branches import boundaries, narrowed
from probcli.core.calc.regions.cells import Cell, ranges
from probcli.core.errors import NoMethod
from probcli.core.formula.closed import numbers_only
from probcli.core.formula.conditions import COMPARISONS
from probcli.core.formula.expr import Call, Expr, Num, Sym, nodes, sum_of
from probcli.core.formula.polynomials import Polynomial, is_polynomial
from probcli.core.numeric.numbers import divide, floor, is_finite, is_whole, magnitude, sqrt, total
from probcli.core.numeric.real import Number, Real
from probcli.core.solution.blocks import Block, Table

_MOST_PERIOD, _TERMS_SHOWN = 12, 8
_REGULAR = (*ASSOCIATIVE, *COMPARISONS, "-", "neg", "/", "^", "abs", "not", "if", "I")

Factor = Callable[[int], Number]


class _Term(NamedTuple):
    """A value of the count, its probability, and what multiplies that."""

    k: int
    weight: Number
    factor: Number

    @property
    def value(self) -> Number:
        return self.weight * self.factor


@dataclass
class SummedSeries:
    """A series that has been summed. Its step is written only if no closed form takes its place."""

    scope: Scope
    outer: Outer
    value: Number
    # Each range of whole numbers, and what multiplies the probability of each there.
    stretches: list[tuple[Number, Number, Factor]]

    @property
    def lacks_formula(self) -> bool:
        """Whether it is endless and came to no fraction, so that a closed form would say more."""
        return isinstance(self.value, Real) and not all(is_finite(high) for _, high, _ in self.stretches)

    def written(self) -> Sym:
        scope, goal, law = self.scope, self.outer.goal, self.outer.law
        assert isinstance(law, Named)
        scope.use("a series")
        if not scope.shown:
            return Sym("", self.value)
        state_pmf(scope, law)
        title = "Sum the series" if goal.law else f"Law of {total_law(goal)}, over {self.outer.name}"
        chain, terms = sums(law, with_inner_symbol(self.outer)), self._first_terms(law)
        if geometric := self._as_geometric([term for term in terms if term.value]):
            remark = "A geometric series comes to its first term over 1 less its ratio."
            return scope.record(goal.name, title, self.value, *chain, *geometric, remark=remark)
        if terms:
            scope.work.show(partial(self._table, terms))
        return scope.record(goal.name, title, self.value, *chain)

    def _as_geometric(self, terms: Sequence[_Term]) -> list[Expr]:
        """Its first terms and a/(1 − r), if it is such a series."""
        if isinstance(self.value, Real) or any(isinstance(term.value, Real) for term in terms):
            return []
        ratios = {divide(second.value, first.value) for first, second in pairwise(terms)}
        if len(ratios) != 1 or self.value * (1 - (ratio := ratios.pop())) != terms[0].value:
            return []
        first = [Num(term.weight) if term.factor == 1 else Num(term.factor) * term.weight for term in terms[:3]]
        return [sum_of([*first, Sym("…")]), Num(terms[0].value) / (1 - Num(ratio))]

    def _first_terms(self, law: Named) -> list[_Term]:
        """A few from around the mode."""
        weights = [(k, law.distribution.density(k), factor) for k, factor in self._places(law)[:_TERMS_SHOWN]]
        return [_Term(k, weight, factor(k)) for k, weight, factor in weights if weight]

    def _table(self, terms: Sequence[_Term]) -> Block:
        """The first terms, and what all the others add."""
        goal, name = self.outer.goal, self.outer.name
        subject = INDICATOR(goal.event) if goal.is_probability else goal.tree
        inside = with_dummy_variables(tidy(subject)) if goal.law else with_inner_symbol(self.outer)[0].tree
        rows: list[tuple[Number | str, ...]] = [(*term, term.value) for term in terms]
        if total(high - low + 1 for low, high, _ in self.stretches) > len(terms):
            rest = self.value - total(term.value for term in terms)
            rows.append(("all others", "", "", "negligible" if isinstance(rest, Real) and rest.may_be_zero else rest))
        header = (dummy(name), mass_symbol([name]), inside, "Term")
        return Table("The terms of the sum", header, tuple(rows), ("Total", "", "", self.value))

    def _places(self, law: Named) -> list[tuple[int, Factor]]:
        last = self.stretches[-1][1] if self.stretches else 0
        start = min(law.distribution.mode() or 0, last) - _TERMS_SHOWN // 2
        firsts = [(floor(max(low, start)), high, factor) for low, high, factor in self.stretches]
        return [(k, factor) for first, high, factor in firsts for k in range(first, first + _TERMS_SHOWN) if k <= high]


def bounded_series(scope: Scope, goal: Goal, outer: Outer) -> SummedSeries | None:
    """The series over a family's counts, if it is finite or of probabilities. Its tail then needs no formula."""
    if not (isinstance(outer.law, Named) and outer.law.is_whole) or outer.has_letters:
        return None
    is_finite_sum = all(is_finite(cell.high) for cell in outer.cells)
    if not (
        goal.is_probability or is_finite_sum or not outer.law.has_moments or all(_period(c.tree) for c in outer.cells)
    ):
        return None
    return summed_series(scope, goal, outer)


def summed_series(scope: Scope, goal: Goal, outer: Outer) -> SummedSeries:
    """The series over a family's counts, whatever its terms. Raises `NoMethod`."""
    law = outer.law
    if not isinstance(law, Named):
        raise NoMethod
    found = SummedSeries(scope, outer, 0, [])
    for cell in outer.cells:
        box = {name: inner.span(name) for name, inner in outer.inner_laws(cell).items()}
        for low, high in ranges(cell.low, cell.high, [*breakpoints(outer, cell), *law.knots], whole=True):
            if (tree := narrowed(cell.tree, box | {outer.name: (low, high)})) != ZERO:
                value, factor = _stretch(scope, outer, law.for_sums, Cell(low, high, tree))
                found.value += value
                found.stretches.append((low, high, factor))
    return found


def _stretch(scope: Scope, outer: Outer, law: Named, cell: Cell) -> tuple[Number, Factor]:
    """The sum over a range on which the tree has one form, and what multiplies each probability there."""
    inner, is_endless = set(outer.inner_laws(cell).values()), not is_finite(cell.high)
    if is_endless and _has_nested_series(inner):
        raise too_many_variables()
    period = None if parents_of(inner) else _period(cell.tree)
    calls = 0 if is_endless and period else _fewest_terms(law, cell)
    factor = cache(what_is_left(scope, outer, cell, calls))
    is_bounded = unpacked(cell.tree)[0] == ONE
    with numbers_only():
        value = series.expectation(law.distribution, factor, cell.low, cell.high, is_bounded, period)
    # A rational function of k times a pmf that falls geometrically has no far bump to miss.
    scope.context.has_sampled |= is_endless and not is_bounded and not period and not is_polynomial(cell.tree)
    return value, factor


def _has_nested_series(laws: Collection[Law]) -> bool:
    return len(laws) > 1 and not all(law.is_continuous or law.table for law in laws)


def _fewest_terms(law: Named, cell: Cell) -> int:
    """About how many terms the bulk of a law has."""
    bulk = 8 * sqrt(law.distribution.variance() or 0) if law.has_moments else 0
    return floor(min(cell.high - cell.low, bulk, series.TERMS.most))


def _period(tree: Expr) -> int | None:
    """After how many steps the tree's cases repeat, if it is certain that no others come later."""
    moduli = [1]
    for node in nodes(tree):
        match node:
            case Call("mod", (value, Num(modulus))) if is_whole(modulus) and _whole_slopes(value) is not None:
                moduli.append(floor(magnitude(modulus)))
            case Call(name) if name not in _REGULAR:
                return None
    slopes = [_whole_slopes(boundary) for boundary in boundaries(tree)]
    if None in slopes:
        return None
    period = math.lcm(*moduli) * math.lcm(1, *(slope for found in slopes for slope in found or ()))
    return period if 0 < period <= _MOST_PERIOD else None


def _whole_slopes(tree: Expr) -> Sequence[int] | None:
    """Those of a sum of variables, if they are whole; a sum of remainders has none."""
    slopes = Polynomial.of(tree, expand=False).slopes
    if all(isinstance(atom, Call) and atom.name == "mod" for atom in slopes):
        return []
    is_whole_line = all(type(atom) is Sym and is_whole(slope) for atom, slope in slopes.items())
    return [floor(slope) for slope in slopes.values()] if is_whole_line else None
