"""The law of a hand, a sequence or an arrangement. Its variables are the statistics that have been asked of it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from probcli.core.calc.language.trees import all_of, fold, relation
from probcli.core.calc.laws.kinds import Density, FiniteLaw, Law, Named
from probcli.core.calc.regions.crossings import EVERYWHERE, Range
from probcli.core.errors import InputError
from probcli.core.formula.expr import Sym
from probcli.core.numeric.numbers import divide

if TYPE_CHECKING:
    from probcli.core.counting.experiment import Experiment
    from probcli.core.counting.statistics import Statistic

# After the name of a draw, this marks it as a sequence and not a set.
IN_ORDER = " in order"


@dataclass(frozen=True, eq=False)
class Counted(Law):
    """`statistics` has what each of the names stands for. No table holds them all: `margin` makes one for a few."""

    experiment: Experiment
    statistics: Mapping[str, Statistic]

    def including(self, name: str, statistic: Statistic) -> Counted:
        """The same law with one more variable."""
        from probcli.core.counting.statistics import aligned

        return Counted((*self.statistics, name), *aligned(self.experiment, {**self.statistics, name: statistic}))

    def uses_order(self, name: str) -> bool:
        """Whether a name is of a statistic that uses positions, or of the whole outcome as a sequence."""
        return self.statistics[name].uses_order if name in self.statistics else name.endswith(IN_ORDER)

    def margin(self, names: Iterable[str]) -> FiniteLaw:
        from probcli.core.counting.count import law_of

        kept = tuple(name for name in names if name in self.statistics)
        rows, total = law_of(self.experiment, tuple(self.statistics[name] for name in kept))
        if self.experiment.has_letters:
            return FiniteLaw.of(kept, {row: divide(ways, total) for row, ways in rows.items()})
        if self.experiment.is_fair:
            return FiniteLaw(kept, rows, total)
        return FiniteLaw.of(kept, rows)

    def as_member(self, names: Iterable[str]) -> Named | Density:
        """The law of the one count, max or min among these names, as a formula. Anything else is refused."""
        from probcli.core.counting.experiment import needs_numbers
        from probcli.core.counting.ladders import law_of_extreme
        from probcli.core.counting.statistics import HowMany, Largest, Smallest
        from probcli.core.families import find
        from probcli.core.families.distribution import Distribution

        name, *others = [name for name in names if name in self.statistics]
        if not others and self.experiment.has_spans and isinstance(self.statistics[name], Largest | Smallest):
            pmf, low, high = law_of_extreme(self.experiment, self.statistics[name], Sym(name))
            region = all_of([relation(low, "<=", Sym(name)), relation(Sym(name), "<=", high)])
            return Density((name,), fold(pmf), region, whole=True)
        if others or not isinstance(self.statistics[name], HowMany):
            raise needs_numbers()
        size, stock = self.experiment.size, self.experiment.stock
        hits = self.experiment.weight_of(self.statistics[name].group.items)
        if self.experiment.replaces:
            return Named((name,), Distribution.of(find("binomial"), n=size, p=divide(hits, stock)))
        return Named((name,), Distribution.of(find("hypergeometric"), population=stock, successes=hits, draws=size))

    def span(self, name: str) -> Range:
        return EVERYWHERE if self.experiment.has_letters else self.margin([name]).span(name)

    def renamed(self, name: str) -> Law:
        if len(self.names) > 1:
            raise InputError("Only a single variable can be copied.")
        (statistic,) = self.statistics.values()
        return Counted((name,), self.experiment, {name: statistic})
