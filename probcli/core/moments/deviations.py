"""The table from which a hand solution takes its sums: each row's deviations from the mean, squared and multiplied."""

from collections.abc import Mapping, Sequence

from probcli.core.formula.expr import Expr, Sym, evaluate, symbols
from probcli.core.formula.notation import text_of
from probcli.core.moments.summary import Rows
from probcli.core.solution.blocks import Cell, Table, say
from probcli.core.solution.tables import listed, table

_MOST_INPUTS = 3


def table_of(rows: Rows, terms: Mapping[Sym, Expr], means: Sequence[Sym], weight: Sym) -> Table:
    """For one term or two, by their letters. The `weight` multiplies what is summed, if the rows have weights."""
    trees, gaps = list(terms.values()), [letter - mean for letter, mean in zip(terms, means, strict=True)]
    sums: dict[Expr, Cell] = {letter: rows.total(term) for letter, term in terms.items()}
    sums |= {} if rows.weighted else dict.fromkeys(gaps, 0)
    sums |= {gap**2: rows.comoment(term, term) for gap, term in zip(gaps, trees, strict=True)}
    if len(terms) > 1:
        sums[gaps[0] * gaps[1]] = rows.comoment(*trees)
    if rows.weighted:
        weighted = {part * weight: total for part, total in sums.items()}
        sums = {**dict.fromkeys(terms, ""), weight: rows.n, **dict.fromkeys([] if gaps[1:] else gaps, ""), **weighted}
    known = {letter.name: rows.values(term) for letter, term in terms.items()} | {weight.name: rows.weights()}
    inputs = [Sym(name) for name in symbols(trees[0])[:_MOST_INPUTS] if trees != [Sym(name)] and len(terms) == 1]

    def row(index: int) -> list[Cell]:
        own = {name: column[index] for name, column in known.items()}
        return ["", *(rows.values(name)[index] for name in inputs), *(evaluate(part, own) for part in sums)]

    meanings = [say("{} for {}", letter, text_of(term)) for letter, term in terms.items() if letter != term]
    title = say("Term by term, with {}", listed(meanings)) if meanings else "Term by term"
    footer = ["Sum", *("" for _ in inputs), *sums.values()]
    return table(title, ["", *inputs, *sums], range(len(known[weight.name])), row, footer)
