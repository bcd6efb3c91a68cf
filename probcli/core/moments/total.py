"""Groups taken together: the laws of total expectation and total variance."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import partial
from itertools import product

from probcli.core.families.distribution import indexed
from probcli.core.formula.expr import sum_of
from probcli.core.moments import observed, report
from probcli.core.moments.pca import principal_components
from probcli.core.moments.summary import PAIRED, MomentsQuestion, Summary, is_nil, pool
from probcli.core.numeric.matrices import Matrix
from probcli.core.numeric.numbers import divide
from probcli.core.solution.bars import bar_chart
from probcli.core.solution.blocks import Cell, say
from probcli.core.solution.tables import table
from probcli.core.solution.work import Work

_MOST_CONCLUDED = 4


def across_groups(work: Work, by: str, groups: Mapping[str, Summary], question: MomentsQuestion) -> None:
    """Answer the moments of all the rows, and if they are wanted `within` and `between`."""
    names = list(question.terms)
    (whole, within, between), all_rows = pool(list(groups.values())), work.page()
    if not question.pca:
        _conclude_groups(work, by, names)
    observed.describe(all_rows, whole, question, None)
    work.answers |= all_rows.answers
    with work.aside("pca"):
        work.heading("All groups together")
    work.extra(lambda: report.overview(all_rows, names))
    work.part(["within", "between"], lambda: _split(work, by, groups, whole, {"within": within, "between": between}))
    means = {label: divide(group.columns[names[0]].total, group.n) for label, group in groups.items()}
    work.extra(lambda: bar_chart(f"Mean of {names[0]} by {by}", {"mean": means}, by, "mean"))
    if question.pca:
        work.ask("pca")
        principal_components(work, whole, whole.n - question.ddof)


def _conclude_groups(work: Work, by: str, names: Sequence[str]) -> None:
    """The mean and spread of each term in each group: in the answer, and in a table if they are too many for it."""
    groups = work.answers["groups"]
    cases = list(product(groups, names))

    def row(case: tuple[str, str]) -> list[Cell]:
        label, name = case
        return [label, name, groups[label]["n"], *(groups[label][key][name] for key in ("mean", "variance", "sd"))]

    if len(cases) > report.MOST_CONCLUDED:
        work.show(lambda: table(None, [by, "Column", "n", "Mean", "Variance", "sd"], cases, row))
    lines = {f"{name} where {by} = {label}": report.in_a_line(groups[label], name) for label, name in cases}
    report.conclude_each(work, lines)


def _split(work: Work, by: str, groups: Mapping[str, Summary], whole: Summary, parts: Mapping[str, Matrix]) -> None:
    """Answer `within` and `between`, the two parts of the covariance with divisor n."""
    if not whole.cross:
        work.note("There is no within or between. {}", str(PAIRED.error()))
        return
    names, n = list(whole.columns), whole.n
    work.heading("Within and between the groups")
    _laws(work, by, groups, names[0], n)
    for key, sums in parts.items():
        matrix = [[divide(value, n) for value in row] for row in sums]
        report.answer_matrix(work, key, names, matrix)
        if len(names) > 1:
            work.show(partial(report.matrix_table, f"Covariance {key} the groups (divisor n)", names, matrix))
    for name in names[:_MOST_CONCLUDED]:
        within, between = work.answers["within"][name][name], work.answers["between"][name][name]
        both = within + between
        share = None if is_nil(both) else say("A share of {} lies between the groups.", divide(between, both))
        work.conclude(name, say("variance {} = {} within + {} between", both, within, between), share)


def _laws(work: Work, by: str, groups: Mapping[str, Summary], name: str, n: int) -> None:
    """Worked for the first column."""
    shares = [Fraction(group.n, n) for group in groups.values()]
    means = [divide(group.columns[name].total, group.n) for group in groups.values()]
    variances = [divide(group.cross[0][0], group.n) for group in groups.values()]
    rows = list(zip(groups, [group.n for group in groups.values()], shares, means, variances, strict=True))
    header = [by, "n", "Share p", "Mean x̄", "Variance v (divisor n)"]
    work.show(lambda: table(say("X is {}, and G is {}", name, by), header, rows, list))
    lettered = list(zip(indexed("p", shares), indexed("x̄", means), indexed("v", variances), strict=True))
    law = "E[X] = E[E[X | G]]."
    mean = work.let("E[X]", sum_of(p * x for p, x, _ in lettered), "Law of total expectation", remark=law)
    within = work.let("E[Var[X | G]]", sum_of(p * v for p, _, v in lettered), "Within the groups")
    between = work.let("Var[E[X | G]]", sum_of(p * (x - mean) ** 2 for p, x, _ in lettered), "Between the groups")
    work.let("Var[X]", within + between, "Law of total variance", remark="This is the variance with divisor n.")
