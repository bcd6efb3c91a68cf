"""The table from which a hand solution takes its sums: each row's deviations from the mean, squared and multiplied."""

from collections.abc import Mapping, Sequence

from probcli.core.formula.expr import Expr, Sym, evaluate, product_of, symbols
from probcli.core.formula.notation import text_of
from probcli.core.moments.summary import Rows
from probcli.core.solution.blocks import Cell, Table, say
from probcli.core.solution.tables import listed, table

_MOST_INPUTS = 3


def table_of(rows: Rows, terms: Mapping[Sym, Expr], means: Sequence[Sym], weight: Sym) -> Table:
    """For one term or two, by their letters. The `weight` multiplies what is summed, if the rows have weights."""
    sums, inputs = _columns(rows, terms, means, weight), _inputs(terms)
    known = {letter.name: rows.values(term) for letter, term in terms.items()} | {weight.name: rows.weights()}

    def row(index: int) -> list[Cell]:
        own = {name: column[index] for name, column in known.items()}
        return ["", *(rows.values(name)[index] for name in inputs), *(evaluate(heading, own) for heading in sums)]

    meanings = [say("{} for {}", letter, text_of(term)) for letter, term in terms.items() if letter != term]
    title = say("Term by term, with {}", listed(meanings)) if meanings else "Term by term"
    footer = ["Sum", *[""] * len(inputs), *sums.values()]
    return table(title, ["", *inputs, *sums], range(len(known[weight.name])), row, footer)


def _inputs(terms: Mapping[Sym, Expr]) -> list[Sym]:
    """The columns of the data that a lone formula is made of."""
    term, *others = terms.values()
    return [] if others or isinstance(term, Sym) else [*map(Sym, symbols(term)[:_MOST_INPUTS])]


def _columns(rows: Rows, terms: Mapping[Sym, Expr], means: Sequence[Sym], weight: Sym) -> dict[Expr, Cell]:
    """The formula at the head of each column, and the sum at its foot."""
    gaps = {letter - mean: term for (letter, term), mean in zip(terms.items(), means, strict=True)}
    totals: dict[Expr, Cell] = {letter: rows.total(term) for letter, term in terms.items()}
    products: dict[Expr, Cell] = {gap**2: rows.comoment(term, term) for gap, term in gaps.items()}
    if len(terms) == 2:
        products[product_of(gaps)] = rows.comoment(*terms.values())
    if not rows.weighted:
        return totals | dict.fromkeys(gaps, 0) | products

    def weighted(sums: Mapping[Expr, Cell]) -> dict[Expr, Cell]:
        return {heading * weight: total for heading, total in sums.items()}

    lone_gap = dict.fromkeys(gaps if len(terms) == 1 else (), "")
    return dict.fromkeys(totals, "") | {weight: rows.n} | weighted(totals) | lone_gap | weighted(products)
