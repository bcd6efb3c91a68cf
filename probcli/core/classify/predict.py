"""One case, worked: priors, each class's likelihood, and Bayes' theorem."""

from collections.abc import Mapping, Sequence
from functools import partial

from probcli.core.bayes.hypotheses import conclude_best, weigh
from probcli.core.classify.model import Case, Classifier
from probcli.core.errors import PastLimit, listing
from probcli.core.formula.expr import Sym
from probcli.core.formula.operators import ln
from probcli.core.numeric.real import EXPONENT, Number, Real
from probcli.core.solution.tables import table
from probcli.core.solution.work import Work

RESCUE = "Each class has a factor of 0. Give an --epsilon above 0."
_MOST_SHOWN = 3


def predict(work: Work, model: Classifier[Case], case: Case) -> None:
    """Answer `label`, `posterior` and `evidence`, and `loglik` if it is wanted."""
    work.main = "label"
    work.ask("posterior")
    formulas = {label: model.likelihood(case, label) for label in model.classes}
    likelihoods = {label: formula.value for label, formula in formulas.items()}
    if any(map(has_underflowed, likelihoods.values())):
        raise PastLimit(f"--predict: The case lies too far from the training data. {EXPONENT.error()}")
    ranked = sorted(model.classes, key=lambda label: likelihoods[label] * model.priors[label], reverse=True)
    shown = sorted(ranked[:_MOST_SHOWN], key=model.classes.index)

    _priors(work, model, shown)
    if strangers := model.strangers(case):
        work.note("Left out, as never seen in training: {}.", listing(strangers))
    model.explain(work, case, shown)
    for label in shown:
        work.let(f"P(x | {label})", formulas[label], f"Likelihood of {label}")
    work.answer("label", None)  # Holds its place at the top.
    work.answer("label", weigh(work, model.priors, [likelihoods], "class", "x", RESCUE))
    work.part(["loglik"], partial(_logarithms, work, likelihoods, shown))
    for label in shown:
        work.conclude(Sym(f"P({label} | x)"), work.answers["posterior"][label])
    conclude_best(work, work.answers["posterior"])


def has_underflowed(likelihood: Number) -> bool:
    """Whether it is too small to be held, though it is not 0."""
    return isinstance(likelihood, Real) and bool(likelihood.error) and not likelihood


def _priors(work: Work, model: Classifier[Case], shown: Sequence[str]) -> None:
    """A step for each of the `shown` classes, and a table of all."""
    for label in shown:
        share = Sym("rows in the class", model.sizes[label]) / Sym("n", model.n)
        work.let(f"P({label})", share, f"Prior of {label}", id="prior" if label == shown[0] else "")
    rows = [(label, model.sizes[label], model.priors[label]) for label in model.classes]
    priors = table(None, ["Class", "Rows", "Prior"], rows, lambda row: row)
    if len(shown) == len(model.classes):
        work.extra(priors)
    else:
        work.show(priors)
        work.explain("The {} most probable of the {} classes are worked here.", len(shown), len(model.classes))


def _logarithms(work: Work, likelihoods: Mapping[str, Number], shown: Sequence[str]) -> None:
    """Answer `loglik` for every class, with steps for the `shown` ones."""
    for label, likelihood in likelihoods.items():
        formula = ln(Sym(f"P(x | {label})", likelihood))
        if label in shown:
            work.let(f"ℓ({label})", formula, f"Log-likelihood of {label}", ("loglik", label))
        else:
            work.answer(("loglik", label), formula.value)
