"""What every solver produces: the problem as read, its working, and named answers."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextvars import Context
from itertools import islice
from typing import NamedTuple

from probcli.core.errors import InputError
from probcli.core.numeric.real import Number, precision, working_digits
from probcli.core.solution.answers import Answers, Formulas
from probcli.core.solution.blocks import Block, Cell, Conclusion, Deferred, Given, Remark, Step, say
from probcli.core.solution.graph import Shown, Written, everything, needed


class Working(NamedTuple):
    """The blocks to show, and the lines of the final answer."""

    blocks: list[Block]
    conclusions: list[Conclusion]


class Solution(NamedTuple):
    command: str
    digits: int
    inputs: tuple[Given, ...]
    page: Written
    # The precision and the letters' ranges with which the problem was solved, for building its tables and charts.
    context: Context
    values: Answers
    # The closed forms of those answers that have one, under the same names.
    formulas: Formulas
    notes: tuple[Cell, ...]
    # The answer that -q prints; empty for all of them.
    main: str
    # Whether -q and --get print a group of one as a bare value.
    bare: bool
    # The group that holds the answers once for each label, under --by or --sweep.
    repeated: str
    # Lines that take the place of all other output, such as random draws.
    stream: Callable[[], Iterable[str]] | None
    # "fractions" or "decimals", where a solver knows how the numbers in a file were typed.
    style: str
    # Whether every part of the working was computed.
    complete: bool

    def working(self, explained: Sequence[str] = (), full: bool = False) -> Working:
        """What the asked answers and the `explained` ones rest on, or with `full` everything."""
        items = list(everything(self.page) if full else needed(self.page, explained))
        blocks = [self._built(item) if callable(item) else item for item in items if not isinstance(item, Conclusion)]
        return Working([block for block in blocks if block], [item for item in items if isinstance(item, Conclusion)])

    def blocks(self) -> list[Block]:
        """Every block of the working."""
        return self.working(full=True).blocks

    def has_more(self, explained: Sequence[str] = ()) -> bool:
        """Whether the full working has steps or sentences that this one leaves out. A chart alone does not count."""

        def count(items: Iterable[Shown]) -> int:
            return sum(isinstance(item, Step | Remark) for item in items)

        return not self.complete or count(needed(self.page, explained)) < count(everything(self.page))

    def _built(self, deferred: Deferred) -> Block | None:
        try:
            return self.context.copy().run(working_digits(self.context.copy().run(precision))(deferred))
        except InputError as refusal:  # The answer stands without it.
            return Remark(say("A table or chart is left out. {}", str(refusal)))

    def numbers(self) -> Iterator[Number]:
        """The numbers of the problem as it was given; of a long list, the first few."""
        for given in self.inputs:
            value = given.value
            entries = (
                value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else [value]
            )
            yield from (entry for entry in islice(entries, 100) if isinstance(entry, Number))
