"""Groups taken together: the laws of total expectation and total variance."""

from collections.abc import Mapping, Sequence
from fractions import Fraction

from probcli.core.formula.expr import Sym, sum_of
from probcli.core.formula.notation import subscript
from probcli.core.moments import charts, observed, report
from probcli.core.moments.pca import principal_components
from probcli.core.moments.summary import PAIRED, Question, Summary, is_nil, pool
from probcli.core.numeric.numbers import divide
from probcli.core.solution.blocks import Cell, say
from probcli.core.solution.tables import table
from probcli.core.solution.work import Work

_MOST_CONCLUDED = 4


def across_groups(work: Work, by: str, groups: Mapping[str, Summary], question: Question) -> None:
    """Answer `within`, `between`, and the moments of all the rows."""
    pooled, overall = pool(list(groups.values())), Work()
    names, n = list(question.terms), pooled.summary.n
    observed.describe(overall, pooled.summary, question, None)
    work.answers |= overall.answers
    work.heading("All groups together")
    over = "(n − 1)" if question.ddof else "(n)"
    work.show(lambda: report.overview(overall, question, {"mean": "", "variance": over, "sd": over}))
    if not pooled.within:
        work.note("There is no within or between past the limit of {} {}.", PAIRED.most, PAIRED.what)
        return
    _laws(work, by, groups, names[0], n)
    matrices = {}
    for key, sums in (("within", pooled.within), ("between", pooled.between)):
        matrices[key] = [[divide(value, n) for value in row] for row in sums]
        report.answer_matrix(work, key, names, matrices[key])
        if len(names) > 1:
            report.show_matrix(work, f"Covariance {key} the groups (divisor n)", names, matrices[key])
    if len(names) > 1:
        work.explain("The two matrices sum to the covariance matrix of all the rows, with divisor n.")
    work.show(lambda: charts.group_means(by, names[0], {label: group.means[0] for label, group in groups.items()}))
    for i, name in enumerate(names[:_MOST_CONCLUDED]):
        within, between = matrices["within"][i][i], matrices["between"][i][i]
        whole = within + between
        parts = say("variance {} = {} within + {} between", whole, within, between)
        share = say("A share of {} lies between the groups.", divide(between, whole)) if not is_nil(whole) else None
        work.conclude(name, parts, share if len(names) == 1 else None)
    if question.pca:
        principal_components(work, pooled.summary, n - question.ddof)


def _laws(work: Work, by: str, groups: Mapping[str, Summary], name: str, n: int) -> None:
    """Worked for the first column."""
    labels = list(groups)
    shares, means, variances = [], [], []
    for position, group in enumerate(groups.values(), 1):
        index = subscript(position)
        shares.append(Sym("p" + index, Fraction(group.n, n)))
        means.append(Sym("x̄" + index, divide(group.columns[name].total, group.n)))
        variances.append(Sym("v" + index, divide(group.cross[0][0], group.n)))

    def row(i: int) -> Sequence[Cell]:
        return [labels[i], groups[labels[i]].n, shares[i].value, means[i].value, variances[i].value]

    header = [by, "n", "Share p", "Mean x̄", "Variance v (divisor n)"]
    work.show(lambda: table(say("X is {}, and G is {}", name, by), header, range(len(labels)), row))
    weighted = sum_of(p * x for p, x in zip(shares, means, strict=True))
    mean = Sym("x̄", work.let("E[X]", weighted, "Law of total expectation", remark="E[X] = E[E[X | G]].").value)
    within = work.let(
        "E[Var[X | G]]", sum_of(p * v for p, v in zip(shares, variances, strict=True)), "Within the groups"
    )
    gaps = sum_of(p * (x - mean) ** 2 for p, x in zip(shares, means, strict=True))
    between = work.let("Var[E[X | G]]", gaps, "Between the groups")
    work.let("Var[X]", within + between, "Law of total variance", remark="This is the variance with divisor n.")
