"""Bayes' theorem over any number of hypotheses that exclude each other."""

from collections.abc import Mapping, Sequence

from probcli.core.bayes.theorem import numbered
from probcli.core.errors import InputError, listing
from probcli.core.formula.expr import Expr, Sym, product_of, sum_of
from probcli.core.numeric.numbers import divide
from probcli.core.numeric.real import Number, real
from probcli.core.solution.bars import bar_chart
from probcli.core.solution.blocks import Cell, Chart, Table, say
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

    def joint(label: str) -> Expr:
        factors = [Sym(f"P({seen} | {label})", column[label]) for seen, column in zip(events, likelihoods, strict=True)]
        return product_of([*factors, Sym(f"P({label})", priors[label])])

    joints = {label: joint(label) for label in labels}
    evidence = work.let(f"P({event})", sum_of(joints.values()), "Total probability", "evidence")
    if evidence.value == 0:
        raise InputError(
            f"The evidence is impossible under every {kind}: P({event}) = 0, and nothing can be conditioned on an "
            f"event of probability 0. {advice}".strip()
        )
    weights = {label: product.value for label, product in joints.items()}
    posteriors = {label: divide(weight, evidence.value) for label, weight in weights.items()}
    work.answer("posterior", posteriors)
    best, *tied = leaders(posteriors)
    remark = say("The same for each {}: its product over the sum of the products.", kind)
    work.let(f"P({best} | {event})", joints[best] / evidence, "Bayes' theorem", remark=remark)
    headings = [Sym(f"P({seen} | H)") for seen in events[:_MOST_COLUMNS]]
    columns: dict[Cell, Mapping[str, Cell]] = {"Prior": priors, **dict(zip(headings, likelihoods, strict=False))}
    if len(likelihoods) > _MOST_COLUMNS:
        columns["…"] = dict.fromkeys(labels, "…")
    columns |= {"Product": weights, "Posterior": posteriors}
    work.show(lambda: _table(kind, labels, columns, evidence.value))
    work.extra(lambda: _chart(priors, posteriors))
    if tied:
        work.note("These are equally probable: {}. If one must be named, it is the first.", listing([best, *tied], 10))
    return best


def leaders(posteriors: Mapping[str, Number]) -> list[str]:
    """The most probable label, or those that tie for it."""
    top = max(posteriors.values())
    return [label for label, posterior in posteriors.items() if real(posterior - top).may_be_zero]


def conclude_best(work: Work, posteriors: Mapping[str, Number]) -> None:
    """The line of the answer that names the most probable label, or says that there is a tie."""
    found = leaders(posteriors)
    if len(found) == 1:
        work.conclude("Most probable", found[0])
    else:
        work.conclude("A tie for most probable", listing(found, 10))


def _table(kind: str, labels: list[str], columns: Mapping[Cell, Mapping[str, Cell]], evidence: Number) -> Table:
    header = [kind.capitalize() + " H", *columns]
    footer: list[Cell] = ["Sum", 1, *("" for _ in range(len(columns) - 3)), evidence, 1]
    return table(None, header, labels, lambda label: [label, *(column[label] for column in columns.values())], footer)


def _chart(priors: Mapping[str, Number], posteriors: Mapping[str, Number]) -> Chart:
    most = MOST_ROWS // 2
    labels = list(priors) if len(priors) <= most else sorted(priors, key=lambda h: -posteriors[h])[:most]
    title = f"Before and after, for the {most} most probable" if len(priors) > most else "Before and after"
    return bar_chart(title, {"prior": {h: priors[h] for h in labels}, "posterior": {h: posteriors[h] for h in labels}})


def among(work: Work, priors: Mapping[str, Number], likelihoods: Sequence[Mapping[str, Number]]) -> None:
    """The posterior of each hypothesis, after one piece of evidence or several."""
    several = len(likelihoods) > 1
    work.read("prior", dict(priors))
    for number, column in enumerate(likelihoods, 1):
        name = f"likelihood.{number}" if several else "likelihood"
        work.read(name, dict(column), name.replace(".", " "))
    work.main = "posterior"
    independence = "E is all the evidence. Its pieces are taken to be independent under each hypothesis."
    work.explain(independence if several else "E is the evidence.")
    best = weigh(work, priors, likelihoods)
    work.answer("best", best)
    posteriors = work.answers["posterior"]
    for label in list(priors) if len(priors) <= _MOST_COLUMNS else [best]:
        work.conclude(Sym(f"P({label} | E)"), posteriors[label])
    conclude_best(work, posteriors)
