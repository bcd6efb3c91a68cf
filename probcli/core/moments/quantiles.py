"""Medians and quantiles, of data and of a random variable."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from itertools import accumulate

from probcli.core.data import Sample
from probcli.core.formula.expr import Expr, Num, Sym
from probcli.core.formula.notation import subscript
from probcli.core.moments.summary import MomentsQuestion, is_nil
from probcli.core.numeric.numbers import floor, total
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import Remark, say
from probcli.core.solution.tables import MOST_ROWS, listed, table
from probcli.core.solution.work import Work

_MOST_WORKED = 3


def of_data(work: Work, sample: Sample, name: str, question: MomentsQuestion, letter: str) -> None:
    """Hyndman and Fan's type 7: between the two sorted values on either side of position 1 + (n − 1)·q."""
    if not (asked := question.probabilities):
        return
    term, last = question.terms[name], sample.n - 1
    below = [floor(last * q) for q in asked.values()]
    ranks = sorted({*below, *(min(rank + 1, last) for rank in below)})
    ordered = dict(zip(ranks, sample.ranked(term, ranks), strict=True))

    def at(position: int) -> Sym:
        return Sym(letter + subscript(position), ordered[position - 1])

    def in_order() -> Remark:
        if sample.n > MOST_ROWS:
            return Remark(say("{} are now the values in rising order.", Sym(f"{letter}₁, {letter}₂, …")))
        values = [*map(Num, sample.ranked(term, range(sample.n)))]
        return Remark(say("In rising order, {} are {}.", Sym(f"{letter}₁, {letter}₂, …"), listed(values, MOST_ROWS)))

    work.show(in_order)
    for number, (path, q) in enumerate(asked.items()):
        page = work if number < _MOST_WORKED else Work()
        work.answer((*path, name), _interpolate(page, " ".join(path).capitalize(), Sym("n", sample.n), q, at))


def _interpolate(work: Work, title: str, n: Sym, q: Number, at: Callable[[int], Sym]) -> Sym:
    """The steps for one quantile. `at` gives the sorted value at a position from 1."""
    is_median = title == "Median"
    h = work.let("h", (n + 1) / 2 if is_median else 1 + (n - 1) * Sym("q", q), f"{title}: position")
    whole = floor(h.value)
    formula: Expr = at(whole)
    if h.value != whole and is_median:
        formula = (at(whole) + at(whole + 1)) / 2
    elif h.value != whole:
        formula = at(whole) + (h - whole) * (at(whole + 1) - at(whole))
    return work.let("median" if is_median else "Q", formula, title)


def of_variable(
    work: Work, distribution: Sequence[tuple[Number, Number]], name: str, question: MomentsQuestion
) -> None:
    """The least value whose cumulative probability reaches q. `distribution` is in rising order of value."""
    values, masses = zip(*distribution, strict=True)
    cumulative = list(accumulate(masses, lambda so_far, p: total([so_far, p])))
    rows = []
    for path, q in question.probabilities.items():
        index = bisect_left(cumulative, q, hi=len(cumulative) - 1)
        if index and is_nil(cumulative[index - 1] - q):  # An irrational tie may have rounded either way.
            index -= 1
        work.answer((*path, name), values[index])
        rows.append((q, values[index], cumulative[index - 1] if index else 0, cumulative[index]))
    title = say("Quantiles: the least x with {}", Sym("P(X ≤ x) ≥ q"))
    header = [Sym("q"), Sym("x"), Sym("P(X < x)"), Sym("P(X ≤ x)")]
    work.show(lambda: table(title, header, rows, lambda row: row))
