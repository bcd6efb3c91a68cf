"""Equations xᵢ = cᵢ + Σ wᵢⱼ·xⱼ, as balance and first-step equations both are, solved by substitution."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from probcli.core.formula.expr import Expr, Num, Operand, as_expr, sum_of
from probcli.core.formula.operators import equals, implies
from probcli.core.markov.chain import ByState, Chain
from probcli.core.markov.letters import added, reciprocal
from probcli.core.numeric import matrices
from probcli.core.numeric.real import Number, Real
from probcli.core.solution.blocks import Cell, Table
from probcli.core.solution.work import Work

# The most unknowns that anyone would solve for by hand.
BY_HAND = 9

# For each unknown, the weights of the unknowns on the right of its equation.
Weights = Mapping[int, ByState]


class Side(NamedTuple):
    """The right side of an equation."""

    constant: Number
    weights: ByState

    def putting_in(self, unknown: int, side: "Side") -> "Side":
        if unknown not in self.weights:
            return self
        weights = dict(self.weights)
        factor = weights.pop(unknown)
        for j, weight in side.weights.items():
            weights[j] = added([weights.get(j, 0), factor * weight])
        return Side(added([self.constant, factor * side.constant]), weights)

    def solved_for(self, unknown: int) -> "Side":
        """From x = c + w·x + …, the side (c + …)/(1 − w)."""
        weights = dict(self.weights)
        scale = reciprocal(added([1, -weights.pop(unknown, 0)]))
        return Side(added([self.constant * scale]), {j: added([weight * scale]) for j, weight in weights.items()})


def solve(weights: Weights, constants: Sequence[ByState]) -> list[dict[int, Number]]:
    """The solution for each set of constants."""
    is_rational = not any(isinstance(x, Real) for row in [*weights.values(), *constants] for x in row.values())
    is_banded = all(abs(i - j) <= 2 for i, row in weights.items() for j in row)
    if len(weights) <= BY_HAND or not is_rational or (is_banded and len(constants) <= 2):
        return [_put_back(_eliminate(weights, each)) for each in constants]
    matrix = [[(i == j) - row.get(j, 0) for j in weights] for i, row in weights.items()]
    solved = matrices.solve(matrix, [[each.get(i, 0) for each in constants] for i in weights])
    return [dict(zip(weights, values, strict=True)) for values in zip(*solved, strict=True)]


class _Line(NamedTuple):
    """An unknown's equation with the later unknowns put in, and then solved for it."""

    collected: Side
    solved: Side


def _eliminate(weights: Weights, constants: ByState) -> dict[int, _Line]:
    """From the last unknown to the first, each in terms of those before it."""
    lines: dict[int, _Line] = {}
    for i in reversed(list(weights)):
        side = Side(constants.get(i, 0), weights[i])
        for j, line in lines.items():
            side = side.putting_in(j, line.solved)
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


def show_solving(
    work: Work, chain: Chain, letter: str, weights: Weights, constants: ByState, unit: Expr | None = None
) -> None:
    """The substitution line by line, if it is short. With a `unit`, every constant is a multiple of that."""
    if len(weights) > BY_HAND:
        work.explain("These are {} linear equations, and Gaussian elimination solves them.", len(weights))
    elif weights:
        rows = partial(_substitution, chain, letter, weights, constants, unit)
        work.show(lambda: Table("Solve by substitution, from the last state up", ("From", "Result"), tuple(rows())))


def _substitution(
    chain: Chain, letter: str, weights: Weights, constants: ByState, unit: Expr | None
) -> Iterator[tuple[Cell, Cell]]:
    def amount(value: Number) -> Expr:
        return Num(value) if unit is None else term(value, unit)

    def equation(i: int, side: Side) -> Expr:
        terms = [term(side.weights[j], chain.symbol(letter, j)) for j in sorted(side.weights)]
        return equals(chain.symbol(letter, i), sum_of([amount(side.constant), *terms] if side.constant else terms))

    lines = _eliminate(weights, constants)
    for i, (collected, solved) in lines.items():
        is_news = i in collected.weights and collected.weights.keys() != weights[i].keys()
        result = equation(i, solved)
        yield chain.states[i], implies(equation(i, collected), result) if is_news else result
    for i, value in _put_back(lines).items():
        if lines[i].solved.weights:
            yield "back to " + chain.states[i], equals(chain.symbol(letter, i), amount(value))
