"""One case, worked: priors, each class's likelihood, and Bayes' theorem."""

from probcli.core.bayes.hypotheses import weigh
from probcli.core.classify.model import Case, Model
from probcli.core.errors import PastLimit, listing
from probcli.core.formula.expr import Sym
from probcli.core.numeric.numbers import ln
from probcli.core.numeric.real import EXPONENT, Real
from probcli.core.solution.blocks import say
from probcli.core.solution.tables import listed, table
from probcli.core.solution.work import Work

RESCUE = "Each class has a factor of 0. Give an --epsilon above 0."
_MOST_SHOWN = 3
_LEAST_FLOAT_LOG = -745


def predict(work: Work, model: Model[Case], case: Case) -> None:
    work.main = "label"
    formulas = {label: model.likelihood(case, label) for label in model.classes}
    likelihoods = {label: formula.value for label, formula in formulas.items()}
    if any(isinstance(value, Real) and value.error and not value for value in likelihoods.values()):
        raise PastLimit(f"--predict: The case lies too far from the training data. {EXPONENT.error()}")
    ranked = sorted(model.classes, key=lambda label: likelihoods[label] * model.priors[label], reverse=True)
    shown = [label for label in model.classes if label in ranked[:_MOST_SHOWN]]

    share = Sym("rows in the class", model.sizes[shown[0]]) / Sym("n", model.n)
    work.let(f"P({shown[0]})", share, "Prior", remark="Each class's prior is its share of the training rows.")
    work.show(
        lambda: table(None, ["Class", "Rows", "Prior"], model.classes, lambda c: [c, model.sizes[c], model.priors[c]])
    )
    if len(shown) < len(model.classes):
        work.explain("The {} most probable of the {} classes are worked here.", len(shown), len(model.classes))
    if strangers := model.strangers(case):
        work.note("Left out, as never seen in training: {}.", listing(strangers))
    model.explain(work, case, shown)
    for label in shown:
        work.let(f"P(x | {label})", formulas[label], f"Likelihood of {label}")

    work.answer("label", None)  # Holds its place at the top.
    best = weigh(work, model.priors, [likelihoods], "class", "x", RESCUE)
    work.answer("label", best)
    logs = {label: ln(likelihood) for label, likelihood in likelihoods.items()}
    work.answer("loglik", logs)
    if logs[best] < _LEAST_FLOAT_LOG:
        work.explain(
            "In floating point these products would underflow to 0, so programs add their logarithms: {}.",
            listed([say("{} = {}", Sym(f"ln P(x | {label})"), logs[label]) for label in shown]),
        )
    posteriors = work.answers["posterior"]
    for label in shown:
        work.conclude(Sym(f"P({label} | x)"), posteriors[label])
    work.conclude("Most probable", best)
