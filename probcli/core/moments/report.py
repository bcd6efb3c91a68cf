"""What the solutions for data and for a random variable share: what is asked, shape, correlation and the answer."""

from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction

from probcli.core.errors import listing
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Sym
from probcli.core.moments.summary import PAIRED, MomentsQuestion, Summary, is_nil
from probcli.core.numeric.matrices import symmetric
from probcli.core.numeric.numbers import divide
from probcli.core.numeric.real import Number, Real
from probcli.core.solution.answers import Answer
from probcli.core.solution.blocks import Cell, Table, say
from probcli.core.solution.tables import listed, table
from probcli.core.solution.work import Work

SHAPE = ("skewness", "kurtosis")
USUAL = ("mean", "variance", "sd", "median", "quantile")

_MOST_ACROSS = 8
MOST_CONCLUDED = 6
_STATISTICS = {
    "mean": "Mean",
    "variance": "Variance",
    "sd": "Standard deviation",
    "variance_mle": "Variance with divisor n",
    "skewness": "Skewness",
    "kurtosis": "Excess kurtosis",
    "min": "Least",
    "max": "Greatest",
    "median": "Median",
}


def ask(work: Work, question: MomentsQuestion) -> None:
    """Say what is asked: the mean, the spread and how the terms vary together; or with --pca, what that needs."""
    work.main, work.bare = "mean", len(question.terms) == 1
    work.ask(*(("variance", "cov", "pca") if question.pca else ("variance", "sd", "cov", "corr")))
    if question.median:
        work.ask("median")
    if question.quantiles:
        work.ask("quantile")


def each_term(work: Work, names: Sequence[str], steps: Callable[[str], None], worked: int) -> None:
    """Take the same steps for every term. They are shown for all if there are up to `worked`, else for the first."""
    steps(names[0])
    shown = len(work.entries)
    for name in names[1:]:
        steps(name)
    if len(names) > worked:
        del work.entries[shown:]
        work.explain("The same steps give the rest of the table.")


def spread(work: Work, name: str, symbol: str, variance: Sym) -> None:
    """Answer `sd`."""
    value = variance.value
    if isinstance(value, Real) and value.may_be_zero:
        work.answer(("sd", name), Real(Decimal(0), (2 * value.error).sqrt(), value.rough))
    else:
        work.let(symbol, ops.sqrt(variance), "Standard deviation", ("sd", name))


def shape_and_range(
    work: Work, name: str, letter: str, central: Callable[[int], Sym], least: Number, greatest: Number
) -> None:
    """Answer `skewness`, `kurtosis`, `min` and `max`. `central(k)` takes the step for the k-th central moment."""

    def shape() -> None:
        if is_nil((second := central(2)).value):
            for key in SHAPE:
                work.answer((key, name), None)
            work.explain("With no variation in {}, the skewness and kurtosis are undefined.", name)
            return
        work.let(f"{letter}₁", central(3) / second ** Fraction(3, 2), "Skewness", ("skewness", name))
        remark = "A normal distribution has 0."
        work.let(f"{letter}₂", central(4) / second**2 - 3, "Excess kurtosis", ("kurtosis", name), remark)

    work.part(SHAPE, shape)
    work.answer(("min", name), least)
    work.answer(("max", name), greatest)


def answer_matrix(work: Work, key: str, names: Sequence[str], matrix: Sequence[Sequence[Answer]]) -> None:
    """Answer `key.<row>.<column>`."""
    work.answer(key, {a: dict(zip(names, row, strict=True)) for a, row in zip(names, matrix, strict=True)})


def matrix_table(title: Cell, names: Sequence[str], matrix: Sequence[Sequence[Answer]]) -> Table:
    """A wide matrix shows its first columns only."""
    folded = []
    if len(names) > _MOST_ACROSS:
        title, folded = say("{}, the first {} of {} columns", title, _MOST_ACROSS, len(names)), ["…"]
    header = ["", *names[:_MOST_ACROSS], *folded]
    return table(title, header, range(len(names)), lambda i: [names[i], *matrix[i][:_MOST_ACROSS], *folded])


def pairs(work: Work, summary: Summary, divisor: int, covariance: Callable[[], Sym], variances: Sequence[str]) -> None:
    """Answer `cov` and `corr`, for two terms or more.

    `covariance` takes the step for the first two terms, and `variances` are the symbols of their variances.
    """
    if not summary.cross:
        work.note("There is no cov or corr. {}", str(PAIRED.error()))
        return
    first = work.part(["cov"], lambda: _covariances(work, summary, divisor, covariance))
    work.part(["corr"], lambda: _correlations(work, summary, divisor, first(), variances))


def _give_matrix(work: Work, key: str, title: str, names: Sequence[str], entry: Callable[[int, int], Answer]) -> None:
    matrix = symmetric(len(names), entry)
    answer_matrix(work, key, names, matrix)
    (work.show if len(names) > 2 else work.extra)(lambda: matrix_table(f"{title} matrix", names, matrix))


def _covariances(work: Work, summary: Summary, divisor: int, step: Callable[[], Sym]) -> Sym | None:
    first, names, cross = step() if divisor else None, list(summary.columns), summary.cross
    _give_matrix(work, "cov", "Covariance", names, lambda i, j: divide(cross[i][j], divisor) if divisor else None)
    return first


def _correlations(work: Work, summary: Summary, divisor: int, covariance: Sym | None, variances: Sequence[str]) -> None:
    names, cross = list(summary.columns), summary.cross
    if flat := [name for i, name in enumerate(names) if is_nil(cross[i][i])]:
        work.explain("With no variation in {}, the correlation is undefined.", listing(flat, 10))
    if covariance and summary.correlation(0, 1) is not None:
        x, y = (Sym(variances[i], divide(cross[i][i], divisor)) for i in (0, 1))
        work.let(covariance.name.replace("Cov", "Corr", 1), covariance / ops.sqrt(x * y), "Correlation")
    _give_matrix(work, "corr", "Correlation", names, summary.correlation)


def overview(work: Work, names: Sequence[str], keys: Sequence[str] = tuple(_STATISTICS)) -> Table:
    """Those of the statistics in `keys` that were computed, for every term."""
    answers = {key: work.answers[key] for key in keys if key in work.answers}
    quantiles = {f"Quantile {q}": column for q, column in answers.pop("quantile", {}).items()}
    found = {_STATISTICS[key]: column for key, column in answers.items()} | quantiles
    if len(names) <= _MOST_ACROSS:
        return table(None, ["Statistic", *names], list(found), lambda label: [label, *found[label].values()])
    labels = list(found)[: 2 * _MOST_ACROSS]
    return table(None, ["Column", *labels], names, lambda name: [name, *(found[label][name] for label in labels)])


def in_a_line(answers: Mapping[str, Mapping[str, Answer]], name: str) -> Cell:
    """One term's mean, variance and sd."""
    return say("mean {}, variance {}, sd {}", *(answers[key][name] for key in ("mean", "variance", "sd")))


def conclude_each(work: Work, lines: Mapping[str, Cell]) -> None:
    """A line of the answer for each of the first few terms or groups."""
    for name in list(lines)[:MOST_CONCLUDED]:
        work.conclude(name, lines[name])
    if len(lines) > MOST_CONCLUDED:
        work.conclude("Not listed here", say("{} more", len(lines) - MOST_CONCLUDED))


def conclude_several(work: Work, names: Sequence[str], written: Sequence[str]) -> None:
    """The answer for two terms or more, which the working has `written` so."""
    with work.aside("sd"):
        conclude_each(work, {own: in_a_line(work.answers, name) for own, name in zip(written, names, strict=True)})
    for label, key in (("Cov", "cov"), ("Corr", "corr")):
        if len(names) == 2 and key in work.answers:
            with work.aside("corr"):
                work.conclude(Sym(f"{label}({written[0]}, {written[1]})"), work.answers[key][names[0]][names[1]])


def conclude_quantiles(work: Work, question: MomentsQuestion) -> None:
    """A line for each of the first few quantiles that were asked for."""
    for path in list(question.probabilities)[:MOST_CONCLUDED]:
        found = work.answers["median"] if path == ("median",) else work.answers["quantile"][path[1]]
        if len(found) == 1:
            work.conclude(" ".join(path), *found.values())
        else:
            work.conclude(" ".join(path), listed([say("{} {}", *entry) for entry in found.items()], MOST_CONCLUDED))
