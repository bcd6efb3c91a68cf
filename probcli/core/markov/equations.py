"""Equations xᵢ = cᵢ + Σ wᵢⱼ·xⱼ, as balance and first-step equations both are, solved by substitution."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from probcli.core.formula.expr import Expr, Num, Operand, as_expr, sum_of
from probcli.core.formula.notation import text_of
from probcli.core.formula.operators import equals, implies
from probcli.core.markov.chain import ByState, Chain
from probcli.core.markov.letters import added, reciprocal, tidy
from probcli.core.numeric.real import Number, Real
from probcli.core.solution.blocks import Cell, Table, say
from probcli.core.solution.work import Work

# The most unknowns that anyone would solve for by hand.
BY_HAND = 9
# The characters that fit on a line of the table.
_LINE = 64

# For each unknown, the weights of the unknowns on the right of its equation.
Weights = Mapping[int, ByState]


class Side(NamedTuple):
    """The right side of an equation."""

    constant: Number
    weights: ByState

    def putting_in(self, unknown: int, side: "Side") -> "Side":
        weights = dict(self.weights)
        factor = weights.pop(unknown)
        for j, weight in side.weights.items():
            weights[j] = added([weights.get(j, 0), factor * weight])
        return Side(added([self.constant, factor * side.constant]), weights)

    def solved_for(self, unknown: int) -> "Side":
        """From x = c + w·x + …, the side (c + …)/(1 − w)."""
        weights = dict(self.weights)
        scale = reciprocal(added([1, -weights.pop(unknown, 0)]))
        return Side(tidy(self.constant * scale), {j: tidy(weight * scale) for j, weight in weights.items()})


def solve(weights: Weights, constants: Sequence[ByState]) -> list[dict[int, Number]]:
    """The solution for each set of constants."""
    if not _suits_matrices(weights, constants):
        return [_put_back(_eliminate(weights, each)) for each in constants]
    from probcli.core.numeric.ball_matrices import solve_exactly

    matrix = [[(i == j) - row.get(j, 0) for j in weights] for i, row in weights.items()]
    solved = solve_exactly(matrix, [[each.get(i, 0) for each in constants] for i in weights])
    return [dict(zip(weights, values, strict=True)) for values in zip(*solved, strict=True)]


def _suits_matrices(weights: Weights, constants: Sequence[ByState]) -> bool:
    """Whether flint beats substitution, which is quick where each unknown is tied only to its neighbours."""
    numbers = (value for row in [*weights.values(), *constants] for value in row.values())
    if len(weights) <= BY_HAND or any(isinstance(value, Real) for value in numbers):
        return False
    return len(constants) > 2 or any(abs(i - j) > 2 for i, row in weights.items() for j in row)


class _Line(NamedTuple):
    """An unknown's equation with the later unknowns put in, and then solved for it."""

    collected: Side
    solved: Side


def _eliminate(weights: Weights, constants: ByState) -> dict[int, _Line]:
    """From the last unknown to the first, each in terms of those before it."""
    lines: dict[int, _Line] = {}
    for i in sorted(weights, reverse=True):
        side = Side(constants.get(i, 0), weights[i])
        while (j := max(side.weights, default=i)) > i:
            side = side.putting_in(j, lines[j].solved)
        lines[i] = _Line(side, side.solved_for(i))
    return lines


def _put_back(lines: Mapping[int, _Line]) -> dict[int, Number]:
    values: dict[int, Number] = {}
    for i, (_, side) in reversed(list(lines.items())):
        values[i] = added([side.constant, *(weight * values[j] for j, weight in side.weights.items())])
    return values


def term(weight: Number, factor: Operand) -> Expr:
    """weight·factor, with a weight of 1 left out."""
    return as_expr(factor) if weight == 1 else Num(weight) * factor


class Substitution(NamedTuple):
    """The solving of a set of equations, written out. With a `unit`, every constant is a multiple of that."""

    chain: Chain
    letter: str
    weights: Weights
    constants: ByState
    unit: Expr | None = None

    def show(self, work: Work) -> None:
        if len(self.weights) > BY_HAND:
            work.explain("These are {} linear equations, and Gaussian elimination solves them.", len(self.weights))
        elif self.weights:
            title = "Solve by substitution, from the last state up and back" if len(self.weights) > 1 else "Solve"
            work.show(lambda: Table(title, ("State", "Result"), tuple(self._rows())))

    def _rows(self) -> Iterator[tuple[Cell, Cell]]:
        lines = _eliminate(self.weights, self.constants)
        for i, (collected, solved) in lines.items():
            unknown = self.chain.symbol(self.letter, i)
            before, result = (equals(unknown, self._written(side)) for side in (collected, solved))
            if i not in collected.weights or collected.weights == self.weights[i]:
                yield self.chain.states[i], result
            elif len(text_of(implies(before, result))) <= _LINE:
                yield self.chain.states[i], implies(before, result)
            else:
                yield self.chain.states[i], before
                yield "", say("so {}", result)
        yield from self._rows_back(lines)

    def _rows_back(self, lines: Mapping[int, _Line]) -> Iterator[tuple[Cell, Cell]]:
        values = _put_back(lines)
        for i, value in values.items():
            unknown, side = self.chain.symbol(self.letter, i), lines[i].solved
            if side.weights and (self.unit or self.chain.has_letters):
                yield self.chain.states[i], equals(unknown, self._amount(value))
            elif side.weights:
                yield self.chain.states[i], say("{} = {}", equals(unknown, self._written(side, values)), Num(value))

    def _amount(self, value: Number) -> Expr:
        return Num(value) if self.unit is None else term(value, self.unit)

    def _written(self, side: Side, values: ByState | None = None) -> Expr:
        """A right side in symbols, or with their `values` put in."""
        terms = [self._amount(side.constant)] if side.constant else []
        for j in sorted(side.weights):
            terms.append(term(side.weights[j], values[j] if values else self.chain.symbol(self.letter, j)))
        return sum_of(terms)
