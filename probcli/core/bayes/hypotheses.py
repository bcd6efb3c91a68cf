"""Bayes' theorem over any number of hypotheses that exclude each other."""

from collections.abc import Mapping, Sequence

from probcli.core.bayes.theorem import numbered
from probcli.core.errors import InputError, listing
from probcli.core.formula.expr import Sym, product_of, sum_of
from probcli.core.numeric.numbers import divide, to_float
from probcli.core.numeric.real import Number, real
from probcli.core.solution.blocks import Cell, Chart, Series, say
from probcli.core.solution.tables import MOST_ROWS, table
from probcli.core.solution.work import Work

_MOST_COLUMNS = 6


def weigh(
    work: Work,
    priors: Mapping[str, Number],
    likelihoods: Sequence[Mapping[str, Number]],
    kind: str = "hypothesis",
    event: str = "E",
    advice: str = "",
) -> str:
    """Answer `evidence` and `posterior.<label>`, and return the most probable label.

    There is a mapping of likelihoods for each piece of evidence. `advice` ends the refusal of impossible evidence.
    """
    labels = list(priors)
    events = [numbered(event, index, len(likelihoods)) for index in range(len(likelihoods))]
    joints = {
        label: product_of(
            [
                *(Sym(f"P({seen} | {label})", column[label]) for seen, column in zip(events, likelihoods, strict=True)),
                Sym(f"P({label})", priors[label]),
            ]
        )
        for label in labels
    }
    evidence = work.let(f"P({event})", sum_of(joints.values()), "Total probability", "evidence")
    if evidence.value == 0:
        raise InputError(
            f"The evidence is impossible under every {kind}: P({event}) = 0, and nothing can be conditioned on an "
            f"event of probability 0. {advice}".strip()
        )
    weights = {label: joint.value for label, joint in joints.items()}
    posteriors = {label: divide(weight, evidence.value) for label, weight in weights.items()}
    work.answer("posterior", posteriors)
    best = max(labels, key=lambda label: weights[label])
    work.let(
        f"P({best} | {event})",
        joints[best] / evidence,
        "Bayes' theorem",
        remark=say("The same for each {}: its product over the sum of the products.", kind),
    )

    def row(label: str) -> list[Cell]:
        factors = [column[label] for column in likelihoods[:_MOST_COLUMNS]]
        return [label, priors[label], *factors, *more, weights[label], posteriors[label]]

    more = ["…"] * (len(likelihoods) > _MOST_COLUMNS)
    columns = [Sym(f"P({seen} | H)") for seen in events[:_MOST_COLUMNS]]
    header: list[Cell] = [kind.capitalize() + " H", "Prior", *columns, *more, "Product", "Posterior"]
    footer: list[Cell] = ["Sum", 1, *[""] * len(columns + more), evidence.value, 1]
    work.show(lambda: table(None, header, labels, row, footer))
    work.show(lambda: _chart(priors, posteriors))
    tied = [label for label in labels if real(weights[label] - weights[best]).may_be_zero]
    if len(tied) > 1:
        work.note("These are equally probable: {}. The first is given as the best.", listing(tied, 10))
    return tied[0]


def _chart(priors: Mapping[str, Number], posteriors: Mapping[str, Number]) -> Chart:
    most = MOST_ROWS // 2
    labels = list(priors) if len(priors) <= most else sorted(priors, key=lambda h: -to_float(posteriors[h]))[:most]
    series = tuple(
        Series(name, "bars", labels, [to_float(values[label]) for label in labels])
        for name, values in (("prior", priors), ("posterior", posteriors))
    )
    title = "Before and after" + f", for the {most} most probable" * (len(priors) > most)
    return Chart(title, "", "probability", series)


def among(work: Work, priors: Mapping[str, Number], likelihoods: Sequence[Mapping[str, Number]]) -> None:
    work.read("prior", dict(priors))
    for index, column in enumerate(likelihoods):
        several = len(likelihoods) > 1
        work.read("likelihood" + f".{index + 1}" * several, dict(column), "likelihood" + f" {index + 1}" * several)
    work.main = "posterior"
    best = weigh(work, priors, likelihoods)
    work.answer("best", best)
    if len(likelihoods) > 1:
        work.explain("This assumes that the pieces of evidence are independent of each other under each hypothesis.")
    posteriors = work.answers["posterior"]
    for label in list(priors) if len(priors) <= _MOST_COLUMNS else [best]:
        work.conclude(Sym(f"P({label} | E)"), posteriors[label])
    work.conclude("Most probable", best)
