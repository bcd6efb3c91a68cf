"""The table from which a hand solution takes its sums: each row's deviations from the mean, squared and multiplied."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from probcli.core.data import Sample
from probcli.core.formula.expr import Expr, Sym, symbols
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import Cell, Table, say
from probcli.core.solution.tables import listed, table

_MOST_INPUTS = 3


class _Column(NamedTuple):
    """`cell` takes the place of a row, and `total` is written under the column."""

    header: Expr
    cell: Callable[[int], Number]
    total: Cell = ""


def bar(letter: str) -> str:
    """x̄ for x."""
    return letter + "\N{COMBINING MACRON}"


def table_of(sample: Sample, terms: Mapping[str, Expr], letters: Mapping[str, str]) -> Table:
    """For one term or two of an exact sample. `letters` stand for the terms."""
    lettered = {letters[name]: term for name, term in terms.items()}
    values = [_values(sample, letter, term) for letter, term in lettered.items()]
    gaps = [_gaps(sample, letter, term) for letter, term in lettered.items()]
    trees = list(terms.values())

    def products(i: int, j: int) -> _Column:
        header = gaps[i].header ** 2 if i == j else gaps[i].header * gaps[j].header
        return _Column(header, lambda row: gaps[i].cell(row) * gaps[j].cell(row), sample.comoment(trees[i], trees[j]))

    summed = [products(0, 0)] if len(trees) == 1 else [products(0, 0), products(1, 1), products(0, 1)]
    if sample.weighted:
        weights = _Column(Sym("w"), sample.weights().__getitem__, sample.n)
        bare = [column._replace(total="") for column in values]
        columns = [*bare, weights, *(_weighted(weights, column) for column in (*values, *summed))]
    else:
        columns = [*values, *gaps, *summed]
    if len(trees) == 1 and not isinstance(trees[0], Sym):
        inputs = symbols(trees[0])[:_MOST_INPUTS]
        columns[:0] = [_Column(Sym(name), sample.values(name).__getitem__) for name in inputs]
    return _table(columns, sample.rows, letters)


def _values(sample: Sample, letter: str, term: Expr) -> _Column:
    return _Column(Sym(letter), sample.values(term).__getitem__, sample.total(term))


def _gaps(sample: Sample, letter: str, term: Expr) -> _Column:
    values, mean = sample.values(term), sample.mean(term)
    return _Column(Sym(letter) - Sym(bar(letter)), lambda row: values[row] - mean, 0)


def _weighted(weights: _Column, column: _Column) -> _Column:
    return _Column(weights.header * column.header, lambda row: weights.cell(row) * column.cell(row), column.total)


def _table(columns: list[_Column], rows: int, letters: Mapping[str, str]) -> Table:
    meanings = [say("{} for {}", Sym(letter), name) for name, letter in letters.items() if name != letter]
    return table(
        say("Term by term, with {}", listed(meanings)) if meanings else "Term by term",
        ["", *(column.header for column in columns)],
        range(rows),
        lambda row: ["", *(column.cell(row) for column in columns)],
        ["Sum", *(column.total for column in columns)],
    )
