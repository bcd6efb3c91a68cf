"""What the solutions for data and for a random variable share: shape, correlation, tables and the answer."""

from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction

from probcli.core.errors import listing
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Expr, Sym
from probcli.core.moments.summary import PAIRED, Question, Summary, is_nil, symmetric
from probcli.core.numeric.numbers import divide, sqrt
from probcli.core.numeric.real import Number, Real
from probcli.core.solution.answers import Answer
from probcli.core.solution.blocks import Cell, Table, say
from probcli.core.solution.tables import table
from probcli.core.solution.work import Work

_MOST_ACROSS = 8
_MOST_CONCLUDED = 6
_STATISTICS = {"mean": "Mean", "variance": "Variance", "variance_mle": "Variance (MLE)", "sd": "sd"}
_STATISTICS |= {"skewness": "Skewness", "kurtosis": "Excess kurtosis", "min": "Least", "max": "Greatest"}


def each_term(work: Work, names: Sequence[str], steps: Callable[[str], None], worked: int = 1) -> None:
    """Take the same steps for every term, and show them for all if there are no more than `worked`."""
    work.main, work.bare = "mean", len(names) == 1
    for position, name in enumerate(names):
        shown = not position or len(names) <= worked
        if shown and len(names) > 1:
            work.heading("{}", name)
        start = len(work.entries)
        steps(name)
        if not shown:
            del work.entries[start:]
    if len(names) > worked:
        work.explain("The same steps give the rest of the table.")
    if flat := [name for name in names if work.answers["skewness"][name] is None]:
        lacking = "skewness, kurtosis and correlation" if len(names) > 1 else "skewness and kurtosis"
        work.explain("With no variation in {}, the {} are undefined.", listing(flat, 10), lacking)


def spread(work: Work, name: str, symbol: str, variance: Sym) -> None:
    value = variance.value
    if isinstance(value, Real) and value.may_be_zero:
        work.answer(("sd", name), Real(Decimal(0), (2 * value.error).sqrt(), value.rough))
    else:
        work.let(symbol, ops.sqrt(variance), "Standard deviation", ("sd", name))


def shape(work: Work, name: str, letters: tuple[str, str], moments: Mapping[int, Sym], remarks: Sequence[Cell]) -> None:
    """Skewness and excess kurtosis from the central moments."""
    second, third, fourth = (moments[k] for k in (2, 3, 4))
    if is_nil(second.value):
        work.answer(("skewness", name), None)
        work.answer(("kurtosis", name), None)
        return
    work.let(letters[0], third / second ** Fraction(3, 2), "Skewness", ("skewness", name), remarks[0])
    work.let(letters[1], fourth / second**2 - 3, "Excess kurtosis", ("kurtosis", name), remarks[1])


def answer_matrix(work: Work, name: str, names: Sequence[str], matrix: Sequence[Sequence[Answer]]) -> None:
    work.answer(name, {a: dict(zip(names, row, strict=True)) for a, row in zip(names, matrix, strict=True)})


def show_matrix(work: Work, title: Cell, names: Sequence[str], matrix: Sequence[Sequence[Answer]]) -> None:
    """Wide matrices show their first columns only."""
    more = ["…"] * (len(names) > _MOST_ACROSS)
    header = ["", *names[:_MOST_ACROSS], *more]
    title = say("{}, the first {} of {} columns", title, _MOST_ACROSS, len(names)) if more else title
    work.show(lambda: table(title, header, range(len(names)), lambda i: [names[i], *matrix[i][:_MOST_ACROSS], *more]))


def pairs(work: Work, summary: Summary, divisor: int, covariance: Callable[[], Expr | None], title: str) -> None:
    """Answer `cov` and `corr`. `covariance` takes the step for the first pair, if that has a value."""
    names, cross = list(summary.columns), summary.cross
    if len(names) < 2:
        return
    if not cross:
        work.note("There is no cov or corr past the limit of {} {}. {}", PAIRED.most, PAIRED.what, PAIRED.advice)
        return
    varies = [not is_nil(cross[i][i]) for i in range(len(names))]

    def correlation(i: int, j: int) -> Number | None:
        if not (varies[i] and varies[j]):
            return None
        return Fraction(1) if i == j else divide(cross[i][j], sqrt(cross[i][i] * cross[j][j]))

    work.heading("Together")
    first = covariance()
    if first and varies[0] and varies[1]:
        a, b = (Sym(f"sd({name})", work.answers["sd"][name]) for name in names[:2])
        work.let(f"Corr({names[0]}, {names[1]})", first / (a * b), "Correlation", remark="Pearson's, from −1 to 1.")
    covariances = symmetric(len(names), lambda i, j: divide(cross[i][j], divisor) if divisor else None)
    for name, heading, matrix in (
        ("cov", title, covariances),
        ("corr", "Correlation matrix", symmetric(len(names), correlation)),
    ):
        answer_matrix(work, name, names, matrix)
        show_matrix(work, heading, names, matrix)


def overview(work: Work, question: Question, definitions: Mapping[str, str]) -> Table:
    """Every statistic of every term. `definitions` adds to a statistic's name, and leaves out those it lacks."""
    answers, names = work.answers, list(question.terms)
    found = {f"{_STATISTICS[key]} {words}".strip(): answers[key] for key, words in definitions.items()}
    found |= {"Median": answers["median"]} if "median" in answers else {}
    found |= {f"Quantile {q}": column for q, column in answers.get("quantile", {}).items()}
    if len(names) <= _MOST_ACROSS:
        return table(None, ["Statistic", *names], list(found), lambda key: [key, *found[key].values()])
    keys = list(found)[: 2 * _MOST_ACROSS]
    return table(None, ["Column", *keys], names, lambda name: [name, *(found[key][name] for key in keys)])


def conclude(work: Work, question: Question) -> None:
    """A line for each term, where there are several."""
    answers, names = work.answers, list(question.terms)
    for name in names[:_MOST_CONCLUDED]:
        work.conclude(name, say("mean {}, variance {}, sd {}", *(answers[k][name] for k in ("mean", "variance", "sd"))))
    if len(names) > _MOST_CONCLUDED:
        work.conclude("…", say("{} more; --brief or -q lists them", len(names) - _MOST_CONCLUDED))
    if len(names) == 2:
        for label, key in (("Cov", "cov"), ("Corr", "corr")):
            work.conclude(Sym(f"{label}({names[0]}, {names[1]})"), answers[key][names[0]][names[1]])


def conclude_quantiles(work: Work, name: str) -> None:
    if "median" in work.answers:
        work.conclude("median", work.answers["median"][name])
    for q, column in list(work.answers.get("quantile", {}).items())[:_MOST_CONCLUDED]:
        work.conclude(f"quantile {q}", column[name])


def asked_quantiles(question: Question) -> dict[tuple[str, ...], Number]:
    """Each probability by the path of its answers."""
    found: dict[tuple[str, ...], Number] = {("median",): Fraction(1, 2)} if question.median else {}
    return found | {("quantile", name): q for name, q in question.quantiles.items()}
