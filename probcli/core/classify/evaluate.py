"""Many cases: a prediction for each, with its posteriors or its score against the true classes."""

from collections import Counter
from collections.abc import Sequence

from probcli.core.classify.metrics import score
from probcli.core.classify.model import Case, Classifier
from probcli.core.classify.verdict import Trial, Verdict
from probcli.core.errors import listing
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import say
from probcli.core.solution.precision import JSON_DIGITS
from probcli.core.solution.tables import table
from probcli.core.solution.work import Work

_MOST_CONCLUDED = 10
# Up to so many rows, posteriors are computed as those of a single case are.
_MOST_EXACT = 500


def evaluate(work: Work, model: Classifier[Case], trials: Sequence[Trial[Case]], level: Number) -> None:
    """Answer `predictions.<row>`, and where the true classes are known, how good the predictions are."""
    verdicts = _judge(work, model, trials)
    predictions = {str(verdict.trial.row): verdict.leaders[0] for verdict in verdicts}
    if trials[0].truth:
        score(work, model, verdicts, level)
    else:
        work.main = "predictions"
        for label, count in Counter(predictions.values()).most_common(_MOST_CONCLUDED):
            work.conclude(say("Predicted {}", label), say("{} of {}", count, len(trials)))
    work.answer("predictions", predictions)
    work.show(lambda: table(None, ["Row", "Predicted"], list(predictions.items()), lambda row: row), "predictions")


def label_each(work: Work, model: Classifier[Case], trials: Sequence[Trial[Case]], digits: int) -> None:
    """Answer `label` and `posterior.<class>` for each row, under `each.<row>`."""
    work.repeated = "each"
    exactly = len(trials) <= _MOST_EXACT or digits > JSON_DIGITS
    for verdict in _judge(work, model, trials):
        label = verdict.leaders[0]
        posteriors = dict(zip(model.classes, verdict.posteriors(exactly), strict=True))
        work.answer(("each", str(verdict.trial.row)), {"label": label, "posterior": posteriors})


def _judge(work: Work, model: Classifier[Case], trials: Sequence[Trial[Case]]) -> list[Verdict[Case]]:
    """A verdict on each case, with notes on what training never saw and on ties."""
    verdicts = [Verdict(model, trial) for trial in trials]
    if strangers := Counter(part for trial in trials for part in model.strangers(trial.case)):
        noun = model.part if len(strangers) == 1 else f"{model.part}s"
        commonest = listing((part for part, _ in strangers.most_common()), 5)
        work.note("Left out {} {} never seen in training: {}.", len(strangers), noun, commonest)
    if ties := [verdict.trial.row for verdict in verdicts if len(verdict.leaders) > 1]:
        work.note("Where classes tie, the first in sorted order is given. Rows: {}.", listing(ties, 5))
    return verdicts
