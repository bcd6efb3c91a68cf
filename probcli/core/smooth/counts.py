"""What the methods share: the counts, the estimate that a method returns, and its table and answers."""

from collections import Counter
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import cached_property
from operator import itemgetter
from typing import Any, NamedTuple

from probcli.core.errors import InputError
from probcli.core.formula.expr import Expr, Sym, evaluate, sum_of
from probcli.core.numeric.numbers import to_float, total
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import Cell, Chart, Series, Table, say
from probcli.core.solution.tables import MOST_ROWS, table
from probcli.core.solution.work import Work

_MOST_CONCLUSIONS = 6
_MOST_BARS = 8


class Counts:
    """`categories` is how many there are in all, where that is known; otherwise there are those listed."""

    def __init__(self, by_label: Mapping[str, int], categories: int | None = None) -> None:
        if categories is not None and categories < len(by_label):
            raise InputError(
                f"--categories {categories} is fewer than the {len(by_label):,} categories in the data. "
                "It counts them all, seen or not."
            )
        self.by_label = by_label
        self.closed = categories is not None
        self.k = categories or len(by_label)
        # Nᵣ, the number of categories seen r times. A method works on these few, not on every label.
        self.of_counts = {r: size for r, size in sorted(Counter(by_label.values()).items()) if r}
        self.n = sum(r * size for r, size in self.of_counts.items())
        self.seen = sum(self.of_counts.values())
        self.unseen = self.k - self.seen

    @cached_property
    def ranked(self) -> list[str]:
        """The labels by falling count."""
        return [label for label, _ in sorted(self.by_label.items(), key=itemgetter(1), reverse=True)]

    @property
    def example(self) -> str:
        """The label whose estimate is worked in full: the most frequent."""
        return self.ranked[0]

    def leading(self, most: int) -> list[str]:
        """Every label in the order given if there are few, and otherwise the most frequent."""
        return list(self.by_label) if len(self.by_label) <= most else self.ranked[:most]

    def at_each(self, formula: Expr, symbol: str) -> dict[int, Number]:
        """The value of `formula` with each count above 0 put in for `symbol`."""
        return {r: evaluate(formula, {symbol: r}) for r in self.of_counts}

    def mle(self, count: int) -> Number | None:
        """The unsmoothed estimate for a category with this count."""
        return Fraction(count, self.n) if self.n else None

    def labelled(self, of_count: Callable[[int], Number | None]) -> dict[str, Number | None]:
        """For each label, the value that goes with its count."""
        by_count = {r: of_count(r) for r in (0, *self.of_counts)}
        found: dict[str, Any] = dict(self.by_label)  # A copy has room for a million labels, and need not grow.
        found.update(zip(self.by_label, map(by_count.__getitem__, self.by_label.values()), strict=True))
        return found

    def mass(self, by_count: Mapping[int, Number]) -> Number:
        """The sum over the categories that were seen."""
        return total(size * by_count[r] for r, size in self.of_counts.items())


class SmoothedEstimate(NamedTuple):
    """The probability of a category for each count above 0; and of one unseen category, if any is known, and of all."""

    by_count: Mapping[int, Number]
    unseen: Number | None
    unseen_mass: Number

    def of(self, count: int) -> Number | None:
        """The probability of a category with this count, which may be 0."""
        return self.by_count[count] if count else self.unseen


Method = Callable[[Work, Counts, Sym], SmoothedEstimate]


def symbol_for(label: str) -> str:
    """The symbol of a category's smoothed probability."""
    return f"p̃({label})"


def share_unseen(work: Work, counts: Counts, mass: Sym) -> Number | None:
    """Split the mass that a method holds back among the unseen categories, if it is known how many they are."""
    if counts.unseen:
        return work.let("p̃₀", mass / Sym("N₀", counts.unseen), "Each unseen category", remark=how_many(counts)).value
    if counts.closed and mass.value:
        doubt = "All {} categories were seen, yet this method holds back {} for new ones. Additive smoothing does not."
        work.note(doubt, counts.k, mass.value)
    elif mass.value:
        work.explain("The number of categories is not given, so P₀ is not shared out among the unseen.")
    return None


def how_many(counts: Counts) -> Cell:
    """What N₀ stands for."""
    return say("N₀ = {} of the k = {} categories had no count.", counts.unseen, counts.k)


def smooth(work: Work, counts: Counts, method: Method) -> None:
    """The solution for one set of counts. Answers `smoothed.<label>`, and `mle.<label>` if that is wanted."""
    work.main = "smoothed"
    estimate = method(work, counts, _total(work, counts))
    work.answer("smoothed", counts.labelled(estimate.of))
    work.part(["mle"], lambda: work.answer("mle", counts.labelled(counts.mle)))
    work.answers |= {"n": counts.n, "k": counts.k, "unseen": estimate.unseen, "unseen_mass": estimate.unseen_mass}
    work.show(lambda: _table(counts, estimate))
    work.extra(lambda: _chart(counts, estimate))
    _conclude(work, counts, estimate)


def _total(work: Work, counts: Counts) -> Sym:
    """Record the counts, and return their total n. A few are added up in a step."""
    is_short = len(counts.by_label) <= MOST_ROWS
    if is_short:
        work.read("counts", dict(counts.by_label), symbol="nᵢ")
    work.given("k", "k", counts.k, "categories" if counts.closed else "categories in the data")
    if not is_short:
        return work.given("n", "n", counts.n, "total count")
    work.state("Total count", "n", "Σ nᵢ", sum_of(counts.by_label.values()), counts.n)
    return Sym("n", counts.n)


def _conclude(work: Work, counts: Counts, estimate: SmoothedEstimate) -> None:
    """The answer's lines: the leading labels, and what is left for the unseen."""
    for label in counts.leading(_MOST_CONCLUSIONS):
        count = counts.by_label[label]
        work.conclude(Sym(symbol_for(label)), estimate.of(count), _rescued(counts, count, estimate))
    if (more := len(counts.by_label) - _MOST_CONCLUSIONS) > 0:
        work.conclude("Not listed here", say("{} more", more))
    if counts.k > len(counts.by_label):
        work.conclude(Sym("p̃₀"), estimate.unseen, "for each category never seen")
    if estimate.unseen_mass and counts.unseen != 1:
        work.conclude(Sym("P₀"), estimate.unseen_mass, "the chance that the next one is of a category never seen")


def _rescued(counts: Counts, count: int, estimate: SmoothedEstimate) -> Cell:
    return "never seen, so the MLE calls it impossible" if counts.n and not count and estimate.unseen else None


def _table(counts: Counts, estimate: SmoothedEstimate) -> Table:
    """A row for each label, and then one, under None, for the categories that have no label."""

    def row(label: str | None) -> list[Cell]:
        if label is not None:
            count = counts.by_label[label]
            return [label, count, counts.mle(count), estimate.of(count)]
        if unlisted:
            return [say("never seen (×{})", unlisted), 0, counts.mle(0), estimate.unseen]
        return ["any new category", 0, counts.mle(0), estimate.unseen_mass]

    unlisted, is_folded = counts.k - len(counts.by_label), len(counts.by_label) > MOST_ROWS
    labels: list[str | None] = [*(counts.ranked if is_folded else counts.by_label)]
    if unlisted or (estimate.unseen_mass and not counts.unseen):
        labels.append(None)
    header: list[Cell] = ["Category", "Count", say("MLE {}", Sym("nᵢ/n")), say("Smoothed {}", Sym("p̃"))]
    footer: list[Cell] = ["Sum", counts.n, counts.mle(counts.n), counts.mass(estimate.by_count) + estimate.unseen_mass]
    return table("By falling count" if is_folded else None, header, labels, row, footer)


def _chart(counts: Counts, estimate: SmoothedEstimate) -> Chart:
    """The most frequent categories, and the other listed ones in one bar."""
    labels = counts.leading(_MOST_BARS)
    others = Counter(counts.by_label.values()) - Counter(counts.by_label[label] for label in labels)

    def bars(name: str, of_count: Callable[[int], Number | None]) -> Series:
        heights = [to_float(of_count(counts.by_label[label]) or 0) for label in labels]
        if not others:
            return Series(name, "bars", labels, heights)
        rest = sum(size * to_float(of_count(r) or 0) for r, size in others.items())
        return Series(name, "bars", [*labels, f"{others.total():,} more"], [*heights, rest])

    series = (bars("MLE", counts.mle), bars("smoothed", estimate.of))
    return Chart("Before and after smoothing", "", "probability", series if counts.n else series[1:])
