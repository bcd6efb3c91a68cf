"""What the methods share: the counts, the estimate that a method returns, and its table and answers."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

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
        return sorted(self.by_label, key=self.by_label.__getitem__, reverse=True)

    @property
    def example(self) -> str:
        """The label whose estimate is worked in full: the most frequent."""
        return self.ranked[0]

    def leading(self, most: int) -> list[str]:
        """Every label in the order given if there are few, and otherwise the most frequent."""
        if len(self.by_label) <= most:
            return list(self.by_label)
        return self.ranked[:most]

    def at_each(self, formula: Expr, symbol: str) -> dict[int, Number]:
        """The value of `formula` with each count above 0 put in for `symbol`."""
        return {r: evaluate(formula, {symbol: r}) for r in self.of_counts}

    def labelled(self, by_count: Mapping[int, Number | None]) -> dict[str, Number | None]:
        """For each label, the value that goes with its count."""
        return dict(zip(self.by_label, map(by_count.__getitem__, self.by_label.values()), strict=True))

    def mass(self, by_count: Mapping[int, Number]) -> Number:
        """The sum over the categories that were seen."""
        return total(size * by_count[r] for r, size in self.of_counts.items())


@dataclass(frozen=True)
class SmoothedEstimate:
    """The probability of a category for each count above 0; and of one unseen category, if any is known, and of all."""

    by_count: Mapping[int, Number]
    unseen: Number | None
    unseen_mass: Number


Method = Callable[[Work, Counts, Sym], SmoothedEstimate]


def symbol_for(label: str) -> str:
    """The symbol of a category's smoothed probability."""
    return f"p̃({label})"


def share_unseen(work: Work, counts: Counts, mass: Sym) -> Number | None:
    """Split the mass that a method holds back among the unseen categories, if it is known how many they are."""
    if counts.unseen:
        return work.let("p̃₀", mass / Sym("N₀", counts.unseen), "Each unseen category", remark=_how_many(counts)).value
    if counts.closed and mass.value:
        work.note(
            "All {} categories were seen, yet this method holds back {} for new ones. Additive smoothing does not.",
            counts.k,
            mass.value,
        )
    elif mass.value:
        work.explain("The number of categories is not given, so P₀ is not shared out among the unseen.")
    return None


def _how_many(counts: Counts) -> Cell:
    return say("N₀ = {} of the k = {} categories had no count.", counts.unseen, counts.k)


def smooth(work: Work, counts: Counts, method: Method) -> None:
    """The solution for one set of counts. Answers `smoothed.<label>`, and `mle.<label>` if that is wanted."""
    work.main = "smoothed"
    estimate = method(work, counts, _total(work, counts))
    smoothed = {0: estimate.unseen, **estimate.by_count}
    mle = {r: Fraction(r, counts.n) if counts.n else None for r in smoothed}
    work.answer("smoothed", counts.labelled(smoothed))
    work.part(["mle"], lambda: work.answer("mle", counts.labelled(mle)))
    work.answers |= {"n": counts.n, "k": counts.k, "unseen": estimate.unseen, "unseen_mass": estimate.unseen_mass}
    work.show(lambda: _table(counts, estimate, mle, smoothed))
    work.extra(lambda: _chart(counts, mle, smoothed))
    _conclude(work, counts, estimate, smoothed)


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


def _conclude(work: Work, counts: Counts, estimate: SmoothedEstimate, smoothed: Mapping[int, Number | None]) -> None:
    for label in counts.leading(_MOST_CONCLUSIONS):
        count = counts.by_label[label]
        work.conclude(Sym(symbol_for(label)), smoothed[count], _rescued(counts, count, estimate))
    if (more := len(counts.by_label) - _MOST_CONCLUSIONS) > 0:
        work.conclude("Not listed here", say("{} more", more))
    if counts.k > len(counts.by_label):
        work.conclude(Sym("p̃₀"), estimate.unseen, "for each category never seen")
    if estimate.unseen_mass and counts.unseen != 1:
        work.conclude(Sym("P₀"), estimate.unseen_mass, "the chance that the next one is of a category never seen")


def _rescued(counts: Counts, count: int, estimate: SmoothedEstimate) -> Cell:
    return "never seen, so the MLE calls it impossible" if counts.n and not count and estimate.unseen else None


def _table(
    counts: Counts, estimate: SmoothedEstimate, mle: Mapping[int, Number | None], smoothed: Mapping[int, Number | None]
) -> Table:
    def row(label: str | None) -> list[Cell]:
        if label is None:
            return [say("never seen (×{})", unlisted), 0, mle[0], estimate.unseen] if unlisted else new
        count = counts.by_label[label]
        return [label, count, mle[count], smoothed[count]]

    unlisted = counts.k - len(counts.by_label)
    new: list[Cell] = ["any new category", 0, mle[0], estimate.unseen_mass]
    folded = len(counts.by_label) > MOST_ROWS
    labels: list[str | None] = [*(counts.ranked if folded else counts.by_label)]
    if unlisted or (estimate.unseen_mass and not counts.unseen):
        labels.append(None)
    header: list[Cell] = ["Category", "Count", say("MLE {}", Sym("nᵢ/n")), say("Smoothed {}", Sym("p̃"))]
    footer: list[Cell] = [
        "Sum",
        counts.n,
        1 if counts.n else None,
        counts.mass(estimate.by_count) + estimate.unseen_mass,
    ]
    return table("By falling count" if folded else None, header, labels, row, footer)


def _chart(counts: Counts, mle: Mapping[int, Number | None], smoothed: Mapping[int, Number | None]) -> Chart:
    """The most frequent categories, and the other listed ones in one bar."""
    labels = counts.leading(_MOST_BARS)
    others = Counter(counts.by_label.values()) - Counter(counts.by_label[label] for label in labels)

    def bars(name: str, by_count: Mapping[int, Number | None]) -> Series:
        heights = [to_float(by_count[counts.by_label[label]] or 0) for label in labels]
        if not others:
            return Series(name, "bars", labels, heights)
        rest = sum(size * to_float(by_count[r] or 0) for r, size in others.items())
        return Series(name, "bars", [*labels, f"{others.total():,} more"], [*heights, rest])

    series = (bars("MLE", mle), bars("smoothed", smoothed))
    return Chart("Before and after smoothing", "", "probability", series if counts.n else series[1:])
