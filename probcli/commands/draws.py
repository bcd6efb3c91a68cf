"""`dist --sample`: random draws, made as they are written."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from probcli.commands.result import Result
from probcli.core.dist.steps import read_parameters
from probcli.core.errors import InputError, Limit
from probcli.core.families.distribution import Distribution
from probcli.core.solution.precision import JSON_DIGITS, solve
from probcli.core.solution.work import Work
from probcli.inputs.options import values
from probcli.inputs.options.values import Value

DRAWS = Limit(10**9, "draws in a sample")

_NUMBERS_AT_ONCE = 50_000


class Draws(Result):
    """A random sample. The command line streams it; in Python, `value` is an array of the draws."""

    def __init__(self, distribution: Distribution, size: Value, seed: Value | None, digits: int) -> None:
        if digits > JSON_DIGITS:
            raise InputError(f"--digits {digits} is past the limit of {JSON_DIGITS} digits in a random draw.")
        self.digits = digits
        self.distribution, self.size = distribution, values.whole("--sample", size, least=1)
        DRAWS.check(self.size)
        self.seed = np.random.SeedSequence(None if seed is None else values.whole("--seed", seed))
        super().__init__(solve("dist", self._describe, JSON_DIGITS))

    @cached_property
    def value(self) -> Any:
        return np.concatenate(list(self._chunks()))

    def _describe(self, work: Work) -> None:
        read_parameters(work, self.distribution)
        work.read("sample", self.size, "draws, in .value")
        work.stream = self._lines

    def _chunks(self) -> Iterator[Any]:
        generator, labels = np.random.default_rng(self.seed), np.array(self.distribution.labels)
        rows = _NUMBERS_AT_ONCE // max(1, len(labels))
        for start in range(0, self.size, rows):
            draws = self.distribution.sample(min(rows, self.size - start), generator)
            yield labels[draws] if self.distribution.family.vector and draws.ndim == 1 else draws

    def _lines(self) -> Iterator[str]:
        for chunk in self._chunks():
            rounded = chunk.dtype.kind == "f" and self.digits < JSON_DIGITS
            write: Callable[[Any], str] = f"{{:.{self.digits}g}}".format if rounded else str
            rows = chunk.tolist()
            yield "\n".join(map(write, rows) if chunk.ndim == 1 else (",".join(map(write, row)) for row in rows)) + "\n"
