"""How good the predictions are: the confusion table, accuracy, precision, recall, F1 and AUC."""

from collections import Counter
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cmp_to_key, partial
from itertools import groupby

from probcli.core.classify.model import Case, Classifier, in_order
from probcli.core.classify.verdict import Verdict
from probcli.core.errors import listing
from probcli.core.families.intervals import critical_z, wilson
from probcli.core.formula.expr import Expr, Sym
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import Cell, Remark, Table, say
from probcli.core.solution.tables import table
from probcli.core.solution.work import Work

_MOST_COLUMNS = 10
_MEASURES = {"precision": "Precision", "recall": "Recall", "f1": "F1"}

# The number of rows, by their true class and then by the predicted one.
Confusion = Mapping[str, Mapping[str, int]]


def score(work: Work, model: Classifier[Case], verdicts: Sequence[Verdict[Case]], level: Number) -> None:
    """Answer `accuracy` and the other measures, and the interval of the accuracy if it is wanted."""
    work.main = "accuracy"
    work.ask(*_MEASURES, "auc")
    pairs = Counter((verdict.trial.truth, verdict.leaders[0]) for verdict in verdicts)
    truths = in_order({truth for truth, _ in pairs}.union(model.classes))
    if new := [truth for truth in truths if truth not in model.sizes]:
        work.note("These classes are not in the training data, so their rows count as wrong: {}.", listing(new, 10))
    confusion = {truth: {label: pairs[truth, label] for label in model.classes} for truth in truths}
    work.explain("Each test row is given its most probable class.")
    work.show(lambda: _confusion_table(confusion, model.classes))

    right, rows = sum(pairs[label, label] for label in model.classes), len(verdicts)
    accuracy = work.let("accuracy", Sym("rows right", right) / Sym("rows", rows), "Accuracy", "accuracy")
    work.result(accuracy, say("{} of {} right", right, rows))
    work.part(["low", "high"], partial(_interval, work, right, rows, level))
    work.answer("confusion", confusion)
    commonest = max(model.classes, key=model.sizes.__getitem__)
    baseline = Fraction(sum(confusion[commonest].values()), rows)
    work.extra(Remark(say("Always answering {}, the commonest class in training, scores {}.", commonest, baseline)))
    _by_class(work, confusion, model.classes[-1])
    if len(model.classes) == 2:
        _area_under_curve(work, model.classes, verdicts)


def _interval(work: Work, right: int, rows: int, level: Number) -> None:
    """Answer Wilson's interval for the accuracy."""
    z = critical_z(work, level)
    low, high = wilson(Sym("k", right), Sym("m", rows), z)
    work.let("low", low, "Wilson interval, lower end", ("low", "accuracy"), "k of the m test rows are right.")
    work.let("high", high, "Wilson interval, upper end", ("high", "accuracy"))
    work.conclude(say("{}% interval", 100 * level), say("{} to {}", low.value, high.value))


def _by_class(work: Work, confusion: Confusion, worked: str) -> None:
    """Answer `precision`, `recall` and `f1` for each class, with steps for the `worked` one. 0/0 is undefined."""
    measures = {label: _measures(confusion, label) for label in confusion}
    for key in _MEASURES:
        work.answer(key, {label: _value(found[key]) for label, found in measures.items()})
    work.explain("Of a class, TP rows are rightly given it, FP are wrongly given it, and FN are missed.")
    for key, title in _MEASURES.items():
        if (formula := measures[worked][key]) is not None:
            work.let(title, formula, f"{title} for {worked}", (key, worked))

    def row(label: str) -> list[Cell]:
        return [label, *(work.answers[key][label] for key in _MEASURES)]

    work.show(lambda: table(None, ["Class", *_MEASURES.values()], list(confusion), row))


def _measures(confusion: Confusion, label: str) -> dict[str, Expr | None]:
    """The formulas of a class's precision, recall and F1, with None for 0/0."""
    hits = Sym("TP", confusion[label].get(label, 0))
    false_alarms = Sym("FP", sum(row.get(label, 0) for row in confusion.values()) - hits.value)
    misses = Sym("FN", sum(confusion[label].values()) - hits.value)
    ratios = {
        "precision": (hits, hits + false_alarms),
        "recall": (hits, hits + misses),
        "f1": (2 * hits, 2 * hits + false_alarms + misses),
    }
    return {key: top / bottom if bottom.value else None for key, (top, bottom) in ratios.items()}


def _value(formula: Expr | None) -> Number | None:
    return None if formula is None else formula.value


def _area_under_curve(work: Work, classes: Sequence[str], verdicts: Sequence[Verdict[Case]]) -> None:
    """Answer `auc`: the share of pairs with a row of each class that the posteriors put in the right order."""
    first, second = classes
    by_odds = cmp_to_key(Verdict[Case].compare_odds)
    # Floats put nearly all in order, which leaves few comparisons for the exact sort.
    ranked = sorted(sorted(verdicts, key=lambda verdict: verdict.log_odds), key=by_odds)
    below: Counter[str] = Counter()
    right = tied = 0
    for _, equals in groupby(ranked, key=by_odds):
        here = Counter(verdict.trial.truth for verdict in equals)
        right += here[second] * below[first]
        tied += here[second] * here[first]
        below += here
    if not (below[first] and below[second]):
        work.answer("auc", None)
        return
    formula = (Sym("in order", right) + Sym("tied", tied) / 2) / Sym("pairs", below[first] * below[second])
    meaning = "A pair has a {} row and a {} row. It is in order if the {} row has the higher {}."
    remark = say(meaning, first, second, second, Sym(f"P({second} | x)"))
    work.result(work.let("AUC", formula, "Area under the ROC curve", "auc", remark))


def _confusion_table(confusion: Confusion, classes: Sequence[str]) -> Table:
    """With too many classes for a grid, each one's commonest mistake."""

    def grid(truth: str) -> list[Cell]:
        return [truth, *confusion[truth].values(), sum(confusion[truth].values())]

    def summary(truth: str) -> list[Cell]:
        count, label = max((count, label) for label, count in confusion[truth].items() if label != truth)
        mistake = say("{} ({})", label, count) if count else ""
        return [truth, sum(confusion[truth].values()), confusion[truth].get(truth, 0), mistake]

    if len(classes) > _MOST_COLUMNS:
        return table("By true class", ["Class", "Rows", "Right", "Most often mistaken for"], list(confusion), summary)
    return table("Confusion table", ["True \\ predicted", *classes, "Rows"], list(confusion), grid)
