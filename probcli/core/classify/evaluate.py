"""Many cases: a prediction for each, and where the true classes are known, the confusion table and the accuracy."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Generic, NamedTuple

from probcli.core.classify.model import Case, Model, float_log, in_order
from probcli.core.classify.predict import RESCUE
from probcli.core.errors import InputError, listing
from probcli.core.families.intervals import critical_z, wilson
from probcli.core.formula.expr import Sym
from probcli.core.numeric.numbers import divide
from probcli.core.numeric.real import Number, real
from probcli.core.solution.blocks import Cell, Table, say
from probcli.core.solution.precision import JSON_DIGITS, refine
from probcli.core.solution.tables import table
from probcli.core.solution.work import Work

# Far above the rounding error of a score, relative to the size of its terms.
_TOO_CLOSE = 1e-9
_MOST_COLUMNS = 10


class Trial(NamedTuple, Generic[Case]):
    """`row` counts the rows of data from 1, and `truth` is empty where it is not known."""

    row: int
    case: Case
    truth: str


def evaluate(work: Work, model: Model[Case], trials: Sequence[Trial[Case]], level: Number) -> None:
    log_priors = [*map(float_log, model.priors.values())]
    winners = [_most_probable(model, log_priors, trial) for trial in trials]
    predictions = [tied[0] for tied in winners]
    if strangers := Counter(part for trial in trials for part in model.strangers(trial.case)):
        work.note(
            "Left out {} never seen in training: {}.",
            say("{} " + model.part + "s" * (len(strangers) > 1), len(strangers)),
            listing((part for part, _ in strangers.most_common()), 5),
        )
    if ties := [trial.row for trial, tied in zip(trials, winners, strict=True) if len(tied) > 1]:
        work.note("Where classes are equally probable the first in sorted order is given. Rows: {}.", listing(ties, 5))

    if trials[0].truth:
        _score(work, model, Counter(zip((trial.truth for trial in trials), predictions, strict=True)), level)
    else:
        work.main = "predictions"
        rows = [(trial.row, label) for trial, label in zip(trials, predictions, strict=True)]
        work.show(lambda: table(None, ["Row", "Predicted"], rows, lambda row: row))
        for label, count in Counter(predictions).most_common(_MOST_COLUMNS):
            work.conclude(say("Predicted {}", label), say("{} of {}", count, len(trials)))
    work.answer("predictions", {str(trial.row): label for trial, label in zip(trials, predictions, strict=True)})


def _most_probable(model: Model[Case], log_priors: Sequence[float], trial: Trial[Case]) -> list[str]:
    """The winning class, or those that tie. Floats decide, unless the call is close or they overflow."""
    close = model.classes
    try:
        logs, size = model.scores(trial.case)
    except OverflowError:
        size = math.inf
    if math.isfinite(size):
        scores = [log + prior for log, prior in zip(logs, log_priors, strict=True)]
        best = max(scores)
        bar = best - _TOO_CLOSE * (1 + size + abs(best))
        close = [label for label, score in zip(model.classes, scores, strict=True) if score >= bar]
    if len(close) == 1:
        return close

    def weigh() -> dict[str, Number]:
        return {label: model.likelihood(trial.case, label).value * model.priors[label] for label in close}

    weights = refine(weigh, lambda found: [max(found.values())], 2 * JSON_DIGITS)
    most = max(weights.values())
    if not most:
        raise InputError(f"--test, row {trial.row}: The evidence is impossible under every class. {RESCUE}")
    return [label for label in close if real(weights[label] - most).may_be_zero]


def _score(work: Work, model: Model[Case], pairs: Counter[tuple[str, str]], level: Number) -> None:
    work.main = "accuracy"
    truths = in_order({truth for truth, _ in pairs}.union(model.classes))
    if new := [truth for truth in truths if truth not in model.sizes]:
        work.note("These classes are not in the training data, so their rows count as wrong: {}.", listing(new, 10))
    confusion = {truth: {label: pairs[truth, label] for label in model.classes} for truth in truths}
    work.explain("Each test row is given its most probable class. --predict shows the working for one.")
    work.show(lambda: _confusion(confusion, model.classes))

    right, n = Sym("k", sum(pairs[label, label] for label in model.classes)), Sym("m", pairs.total())
    accuracy = work.let("accuracy", right / n, "Accuracy", "accuracy", "k of the m test rows are classified rightly.")
    z = critical_z(work, level)
    low, high = (
        work.let(end, formula, f"Wilson interval, {name} end", (end, "accuracy")).value
        for end, name, formula in zip(("low", "high"), ("lower", "upper"), wilson(right, n, z), strict=True)
    )
    work.answer("confusion", confusion)
    commonest = max(model.classes, key=model.sizes.__getitem__)
    work.explain(
        "For comparison, always answering {}, the commonest class in training, scores {}.",
        commonest,
        divide(sum(confusion[commonest].values()), n.value),
    )
    meaning = say("{} of {} right; {}% interval {} to {}", right.value, n.value, 100 * level, low, high)
    work.result(accuracy, meaning)


def _confusion(confusion: dict[str, dict[str, int]], classes: Sequence[str]) -> Table:
    """With too many classes for a grid, each one's commonest mistake."""

    def recall(truth: str) -> list[Cell]:
        size = sum(confusion[truth].values())
        return [size, divide(confusion[truth].get(truth, 0), size) if size else None]

    def grid(truth: str) -> list[Cell]:
        return [truth, *confusion[truth].values(), *recall(truth)]

    def summary(truth: str) -> list[Cell]:
        count, label = max((count, label) for label, count in confusion[truth].items() if label != truth)
        return [truth, *recall(truth), say("{} ({})", label, count) if count else ""]

    if len(classes) > _MOST_COLUMNS:
        return table("By true class", ["Class", "Rows", "Recall", "Most often mistaken for"], list(confusion), summary)
    return table("Confusion table", ["True \\ predicted", *classes, "Rows", "Recall"], list(confusion), grid)
