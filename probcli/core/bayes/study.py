"""A 2×2 study of a test: every measure with its interval, and what a result means at another prevalence."""

from fractions import Fraction

from probcli.core.bayes.screening import head_count, percent, ratio
from probcli.core.bayes.theorem import belief_chart, update
from probcli.core.errors import InputError
from probcli.core.families.intervals import critical_z, wilson, wilson_formula
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Expr, Sym
from probcli.core.numeric.numbers import is_finite
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import Cell, Table, say
from probcli.core.solution.work import Work

Bounds = tuple[Number, Number] | tuple[None, None]

_USUAL_LEVEL = Fraction(95, 100)
_CELLS = {"tp": "true positives", "fp": "false positives", "fn": "false negatives", "tn": "true negatives"}
_LABELS = {
    "ppv": "predictive value of +",
    "npv": "predictive value of −",
    "lr_positive": "likelihood ratio of +",
    "lr_negative": "likelihood ratio of −",
    "odds_ratio": "odds ratio",
}


def study(work: Work, counts: dict[str, Number], prior: Number | None, positive: bool, level: Number | None) -> None:
    """Every measure of the test, and the posterior after one result: at `prior`, or at the study's own prevalence.

    A `level` that is given asks for the working of the intervals.
    """
    if level is not None:
        work.ask("low", "high")
    level = level or _USUAL_LEVEL
    tp, fp, fn, tn = cells = [work.given(name, name.upper(), counts[name], label) for name, label in _CELLS.items()]
    work.main = "posterior"
    work.show(head_count("The study", counts))
    everyone = work.let("N", tp + fp + fn + tn, "Everyone in the study")
    if not everyone.value:
        raise InputError("--tp, --fp, --fn and --tn are all 0: the study has no data.")
    sens, spec = _proportion(work, "sensitivity", tp, tp + fn), _proportion(work, "specificity", tn, tn + fp)
    with work.aside("low", "high"):
        z = critical_z(work, level)
        rows = _proportions(work, cells, everyone, z) + _ratios(work, cells, sens, spec, z)
    header = ("Measure", "Value", "Low", "High", "Formula")
    title = say("Measures, with {} intervals: Wilson's, and for the ratios by the log method", percent(level))
    work.show(Table(title, header, tuple(rows)))
    _note_empty(work, cells)
    having, others = (tp, fp) if positive else (fn, tn)
    if prior is None:
        posterior, bounds = _at_own_prevalence(work, having, others, z, positive)
    else:
        posterior, bounds = _carried(work, prior, sens, spec, positive)
    work.answer(("low", "posterior"), bounds[0])
    work.answer(("high", "posterior"), bounds[1])
    prevalence = work.answers["prevalence"] if prior is None else prior
    work.extra(belief_chart({"before the test": prevalence, "after it": posterior.value}))
    meaning = _meaning(prevalence, posterior.value, positive, prior)
    if bounds[0] is not None:
        meaning += f" The {percent(level)} interval is {percent(bounds[0])} to {percent(bounds[1])}."
    work.result(posterior, meaning)


def _note_empty(work: Work, cells: list[Sym]) -> None:
    if empty := [cell.name for cell in cells if not cell.value]:
        work.note(
            "The count of {} is zero. A ratio with a zero below it is infinite (undefined for 0/0), and the log "
            "method gives no interval for a ratio with a zero cell. Nothing was added to the cells.",
            " and ".join(empty),
        )


def _meaning(prevalence: Number, posterior: Number, positive: bool, prior: Number | None) -> str:
    """The posterior in words. A cell that happens to be empty makes nothing certain."""
    result = "positive" if positive else "negative"
    if posterior in (0, 1) and prior not in (0, 1):
        who = "Everyone" if posterior else "No one"
        return f"{who} in the study with a {result} result had the condition. That is an estimate, not a certainty."
    chance = f"the chance of the condition is {percent(posterior)}"
    return f"At a prevalence of {percent(prevalence)}, {chance} after a {result} result."


def _proportions(work: Work, cells: list[Sym], everyone: Sym, z: Sym) -> list[tuple[Cell, ...]]:
    tp, fp, fn, tn = cells
    proportions = {
        "sensitivity": (tp, tp + fn),
        "specificity": (tn, tn + fp),
        "ppv": (tp, tp + fp),
        "npv": (tn, tn + fn),
        "accuracy": (tp + tn, everyone),
        "prevalence": (tp + fn, everyone),
    }
    work.state("Wilson's interval for k out of n", "bounds", wilson_formula())
    return [
        _measure(work, name, k / n, ratio(k / n), _values(wilson(k, n, z)) if n.value else (None, None))
        for name, (k, n) in proportions.items()
    ]


def _ratios(work: Work, cells: list[Sym], sens: Sym, spec: Sym, z: Sym) -> list[tuple[Cell, ...]]:
    """The likelihood ratios and the odds ratio. An interval needs every cell that its variance divides by."""
    tp, fp, fn, tn = cells
    ill, well = 1 / (tp + fn), 1 / (fp + tn)
    ratios = {
        "lr_positive": (sens / (1 - spec), (tp, fp), 1 / tp - ill + 1 / fp - well),
        "lr_negative": ((1 - sens) / spec, (fn, tn), 1 / fn - ill + 1 / tn - well),
        "odds_ratio": (tp * tn / (fp * fn), (tp, fp, fn, tn), 1 / tp + 1 / fp + 1 / fn + 1 / tn),
    }
    work.state("The log method for a ratio R", "bounds", Sym("R") * ops.exp(Sym("±z") * ops.sqrt(Sym("Var[ln R]"))))
    rows, variances = [], []
    for name, (formula, needed, variance) in ratios.items():
        value = ratio(formula) if None not in (sens.bound, spec.bound) else None
        bounds: Bounds = None, None
        if all(cell.value for cell in needed):
            spread = z * ops.sqrt(variance)
            bounds = _values((formula * ops.exp(-spread), formula * ops.exp(spread)))
            variances.append((_LABELS[name], variance, variance.value))
        rows.append(_measure(work, name, formula, value, bounds))
    if variances:
        work.show(Table(None, ("R", Sym("Var[ln R]"), "Value"), tuple(variances)))
    return rows


def _proportion(work: Work, name: str, k: Expr, n: Expr) -> Sym:
    return work.let(name[:4], k / n, name.capitalize()) if n.value else Sym(name[:4])


def _values(bounds: tuple[Expr, Expr]) -> Bounds:
    return bounds[0].value, bounds[1].value


def _measure(work: Work, name: str, formula: Expr, value: Number | None, bounds: Bounds) -> tuple[Cell, ...]:
    work.answer(name, value)
    work.answer(("low", name), bounds[0])
    work.answer(("high", name), bounds[1])
    return _LABELS.get(name, name), value, *bounds, formula


def _at_own_prevalence(work: Work, having: Sym, others: Sym, z: Sym, positive: bool) -> tuple[Sym, Bounds]:
    everyone = having + others
    if not everyone.value:
        raise InputError(
            f"--{having.name.lower()} and --{others.name.lower()} are both 0, so that result has probability 0 "
            "in this study, and nothing can be conditioned on it."
        )
    symbol = "P(H | +)" if positive else "P(H | −)"
    posterior = work.let(symbol, having / everyone, "Posterior at the study's prevalence", "posterior")
    return posterior, _values(wilson(having, everyone, z))


def _carried(work: Work, prevalence: Number, sens: Sym, spec: Sym, positive: bool) -> tuple[Sym, Bounds]:
    if None in (sens.bound, spec.bound):
        raise InputError("--prior needs a study with people both with and without the condition, but one row is 0.")
    prior = work.given("prior", "P(H)", prevalence, "prevalence to carry to")
    work.heading("Carried to a prevalence of {}", percent(prevalence))
    hit, alarm = (sens, 1 - spec) if positive else (1 - sens, spec)
    _, posterior = update(work, prior, hit, alarm, ["+" if positive else "−"])
    low, high = (work.answers[end]["lr_positive" if positive else "lr_negative"] for end in ("low", "high"))
    if low is None or not is_finite(high):
        return posterior, (None, None)
    with work.aside("low", "high"):
        work.explain("The interval comes from putting the likelihood ratio's bounds through Bayes' theorem.")
    return posterior, _values((prior * low / (prior * low + 1 - prior), prior * high / (prior * high + 1 - prior)))
