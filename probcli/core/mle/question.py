"""What the options ask of a fit, beyond its estimate."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from probcli.core.mle.intervals import Confidence
from probcli.core.mle.likelihood import NOTHING, Point
from probcli.core.mle.report import INTERVALS
from probcli.core.solution.work import Work


class FitQuestion(NamedTuple):
    """`others` are the values of --compare, as typed, and `asked` the answers that belong to the question."""

    confidence: Confidence
    others: Mapping[str, Point] = NOTHING
    asked: tuple[str, ...] = ()

    def pose(self, work: Work) -> None:
        """Tell the page what is asked: the estimate, and whatever the options add."""
        work.main, work.bare = "estimate", True
        work.ask(*self.asked)

    def if_asked(self, work: Work, name: str, write: Callable[[], object]) -> None:
        """Working that has an answer only when an option asks for it."""
        if name in self.asked:
            work.part([name], write)

    @property
    def is_interval(self) -> bool:
        """Whether an interval is all that is asked."""
        return bool(self.asked) and {*INTERVALS, "difference"}.issuperset(self.asked)
