"""One of many cases, weighed quickly in floats, and exactly wherever floats cannot tell."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Generic, NamedTuple

from probcli.core.classify.model import ROUNDING, Case, Classifier
from probcli.core.classify.predict import RESCUE, has_underflowed
from probcli.core.errors import InputError
from probcli.core.numeric.numbers import divide, exp, total
from probcli.core.numeric.real import Number, real, rough
from probcli.core.solution.precision import JSON_DIGITS, refine

# Floats decide only by so many times the bound on their error.
_MARGIN = 1_000
# Posteriors are taken from floats only if they would hold about nine digits.
_LARGEST_ERROR = 1e-10


class Trial(NamedTuple, Generic[Case]):
    """`row` counts the rows of data from 1, and `truth` is empty where it is not known."""

    row: int
    case: Case
    truth: str


class Verdict(Generic[Case]):
    """`logs` are ln(prior × likelihood) for each class, less a constant, to within `error`."""

    def __init__(self, model: Classifier[Case], trial: Trial[Case]) -> None:
        self.model, self.trial = model, trial
        try:
            logs, error = model.scores(trial.case)
        except OverflowError:
            logs, error = model.log_priors, math.inf
        self.logs = [log + prior for log, prior in zip(logs, model.log_priors, strict=True)]
        self.error = error + ROUNDING * (1 + sum(abs(log) for log in self.logs if log != -math.inf))

    @cached_property
    def leaders(self) -> list[str]:
        """The most probable class, or those that tie."""
        bar = max(self.logs) - _MARGIN * self.error
        # Written so that a bar of nan, from an overflow, lets every class through.
        close = [label for label, log in zip(self.model.classes, self.logs, strict=True) if not log < bar]
        if len(close) == 1:
            return close
        weights = self._weights(close)
        most = max(weights)
        if not most:
            cause = "lies too far from the training data." if has_underflowed(most) else ""
            raise self._refusal(cause or f"is impossible under every class. {RESCUE}")
        return [label for label, weight in zip(close, weights, strict=True) if real(weight - most).may_be_zero]

    def posteriors(self, exactly: bool) -> list[Number]:
        """The probability of each class: at the working precision if `exactly`, or if floats would not do."""
        if exactly or not self.error < _LARGEST_ERROR:
            weights = [self.model.weight(self.trial.case, label) for label in self.model.classes]
            if any(map(has_underflowed, weights)):
                raise self._refusal("lies too far from the training data.")
            evidence = total(weights)
            return [divide(weight, evidence) for weight in weights]
        top = max(self.logs)
        log_evidence = top + math.log(math.fsum(math.exp(log - top) for log in self.logs))
        return [_exp(log - log_evidence, 3 * self.error) for log in self.logs]

    @property
    def log_odds(self) -> float:
        """Of the second class against the first."""
        return self.logs[1] - self.logs[0]

    def compare_odds(self, other: "Verdict[Case]") -> int:
        """1 if this case is the likelier of the two to be of the second class, −1 if the other is, and 0 for a tie."""
        gap = self.log_odds - other.log_odds
        if abs(gap) > _MARGIN * (self.error + other.error):
            return 1 if gap > 0 else -1
        if self.trial.case == other.trial.case:
            return 0
        (against, in_favour), (other_against, other_in_favour) = self._all_weights, other._all_weights
        difference = in_favour * other_against - other_in_favour * against
        if real(difference).may_be_zero:
            return 0
        return 1 if difference > 0 else -1

    @cached_property
    def _all_weights(self) -> list[Number]:
        return self._weights(self.model.classes)

    def _weights(self, labels: Sequence[str]) -> list[Number]:
        def weigh() -> list[Number]:
            return [self.model.weight(self.trial.case, label) for label in labels]

        return refine(weigh, lambda found: [max(found)], 2 * JSON_DIGITS)

    def _refusal(self, cause: str) -> InputError:
        return InputError(f"Of the cases to classify, row {self.trial.row} {cause}")


def _exp(log: float, error: float) -> Number:
    """e to a power that is known to within `error`."""
    if log == -math.inf:
        return 0
    value = math.exp(log)
    return rough(value, 2 * error * value) if value > 1e-280 else exp(rough(log, error))
