"""The law of a hand, a sequence or an arrangement. Its variables are the statistics that have been asked of it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from probcli.core.calc.laws.kinds import FiniteLaw, Law
from probcli.core.calc.regions.crossings import Range
from probcli.core.errors import InputError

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
        statistics = {**self.statistics, name: statistic}
        return Counted(tuple(statistics), self.experiment, statistics)

    def uses_order(self, name: str) -> bool:
        """Whether a name is of a statistic that uses positions, or of the whole outcome as a sequence."""
        return self.statistics[name].uses_order if name in self.statistics else name.endswith(IN_ORDER)

    def margin(self, names: Iterable[str]) -> FiniteLaw:
        from probcli.core.counting.count import law_of

        kept = tuple(name for name in names if name in self.statistics)
        rows, total = law_of(self.experiment, tuple(self.statistics[name] for name in kept))
        if self.experiment.is_fair:
            return FiniteLaw(kept, rows, total)
        return FiniteLaw.of(kept, rows)

    def span(self, name: str) -> Range:
        return self.margin([name]).span(name)

    def renamed(self, name: str) -> Law:
        if len(self.names) > 1:
            raise InputError("Only a single variable can be copied.")
        (statistic,) = self.statistics.values()
        return Counted((name,), self.experiment, {name: statistic})
