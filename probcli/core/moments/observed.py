"""Moments and quantiles of data."""

from collections.abc import Sequence

from probcli.core.data import Sample
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Expr, Sym, symbols
from probcli.core.formula.notation import subscript, text_of
from probcli.core.moments import charts, report, rules
from probcli.core.moments.pca import principal_components
from probcli.core.moments.summary import Column, Question, Summary
from probcli.core.numeric.numbers import divide, floor, power
from probcli.core.solution.blocks import Cell, Table, say
from probcli.core.solution.tables import MOST_ROWS, table
from probcli.core.solution.work import Work

_WORKED_QUANTILES = 3
_BAR = "\N{COMBINING MACRON}"


def _divisor(n: Sym, ddof: int) -> Expr:
    return n - ddof if ddof else n


def describe(work: Work, summary: Summary, question: Question, sample: Sample | None) -> None:
    """Everything about one set of rows. Groups taken together have no `sample`, and so no quantiles or PCA."""
    names, ddof = list(question.terms), question.ddof
    n = work.given("n", "n", summary.n, "observations")
    work.answer("n", n)
    over = "n − 1" if ddof else "n"

    def steps(name: str) -> None:
        term, column = question.terms[name], summary.columns[name]
        x, w = "x" if isinstance(term, Sym) else "u", "w·" * bool(sample and sample.weighted)
        if sample and sample.exact and (len(names) == 1 or sample.rows <= MOST_ROWS):
            work.show(lambda: _deviations(sample, name, term, column, x))
        _mean_and_variance(work, name, column, n, ddof, x, w)
        if sample:
            _rules(work, sample, term, ddof)
        _shape(work, name, column, summary.n, x, w)
        if sample:
            _quantiles(work, sample, name, question)

    def covariance() -> Expr | None:
        if summary.n == ddof:
            return None
        formula = Sym("Σ (x − x̄)(y − ȳ)", summary.cross[0][1]) / _divisor(n, ddof)
        return work.let(f"Cov({names[0]}, {names[1]})", formula, "Covariance")

    formulas = any(not isinstance(term, Sym) for term in question.terms.values())
    report.each_term(work, names, steps, worked=3 if formulas else 1)
    if summary.n == ddof:
        work.note("With one observation n − 1 is 0, so the variance and sd are undefined; --ddof 0 gives 0.")
    definitions = {"mean": "", "variance": f"({over})"} | ({"variance_mle": ""} if ddof else {})
    definitions |= {"sd": f"({over})", "skewness": "(g₁)", "kurtosis": "(g₂)", "min": "", "max": ""}
    work.show(lambda: report.overview(work, question, definitions))
    report.pairs(work, summary, summary.n - ddof, covariance, f"Covariance matrix (divisor {over})")
    if sample and len(names) <= 2:
        work.show(lambda: charts.of_data(sample, question.terms))
    if len(names) > 1:
        report.conclude(work, question)
    else:
        found = {key: work.answers[key][names[0]] for key in ("mean", "variance", "sd")}
        work.conclude(say("mean of {}", names[0]), found["mean"])
        work.conclude(f"variance (divisor {over})", found["variance"])
        work.conclude("sd", found["sd"])
        report.conclude_quantiles(work, names[0])
    if question.pca and sample:
        principal_components(work, summary, summary.n - ddof)


def _mean_and_variance(work: Work, name: str, column: Column, n: Sym, ddof: int, x: str, w: str) -> None:
    """`x` is the letter that stands for the term, and `w` any weight before it."""
    remark = "Each row counts w times, and n is the sum of the w." if w else None
    work.let(x + _BAR, Sym(f"Σ {w}{x}", column.total) / n, "Mean", ("mean", name), remark)
    squares = Sym(f"Σ {w}({x} − {x}{_BAR})²", column.central[2])
    if n.value == ddof:
        work.answer(("variance", name), None)
        work.answer(("sd", name), None)
    else:
        remark = "The divisor n − 1 makes it unbiased; --ddof 0 divides by n." if ddof else None
        variance = work.let("s²", squares / _divisor(n, ddof), "Variance", ("variance", name), remark)
        report.spread(work, name, "s", variance)
    if ddof:
        work.let("m₂", squares / n, "Variance with divisor n, the MLE", ("variance_mle", name))
    else:
        work.answer(("variance_mle", name), variance)


def _shape(work: Work, name: str, column: Column, n: int, x: str, w: str) -> None:
    moments = {k: Sym("m" + subscript(k), divide(value, n)) for k, value in column.central.items()}
    definition = ops.equals(Sym("mₖ"), Sym(f"Σ {w}({x} − {x}{_BAR})ᵏ") / Sym("n"))
    remarks: list[Cell] = [
        say("{}. This is SciPy's default; Excel's SKEW adds a correction for small samples.", definition),
        "A normal distribution has 0. There is no correction for small samples here either.",
    ]
    report.shape(work, name, ("g₁", "g₂"), moments, remarks)
    work.answer(("min", name), column.least)
    work.answer(("max", name), column.greatest)


def _deviations(sample: Sample, name: str, term: Expr, column: Column, letter: str) -> Table:
    inputs = [] if isinstance(term, Sym) else symbols(term)[:3]
    values, weights, mean = sample.values(term), sample.weights(), divide(column.total, sample.n)
    x, w, gap = Sym(letter), Sym("w"), Sym(letter) - Sym(letter + _BAR)

    def row(i: int) -> Sequence[Cell]:
        value, weight = values[i], weights[i]
        counted = [weight, weight * value] if sample.weighted else []
        known = [sample.values(name)[i] for name in inputs]
        return [i + 1, *known, value, *counted, value - mean, weight * power(value - mean, 2)]

    header: list[Cell] = [w, w * x, gap, w * gap**2] if sample.weighted else [gap, gap**2]
    footer: list[Cell] = ["", sample.n, column.total, ""] if sample.weighted else [column.total, 0]
    footer = ["Sum", *[""] * len(inputs), *footer, column.central[2]]
    title = "Term by term" if name == letter else say("Term by term, with {} standing for {}", x, name)
    return table(title, ["Row", *inputs, x, *header], range(sample.rows), row, footer)


def _rules(work: Work, sample: Sample, term: Expr, ddof: int) -> None:
    def mean(name: str) -> Sym:
        return Sym(f"E[{name}]", sample.mean(name))

    def covariance(a: str, b: str) -> Sym:
        return Sym(f"Var[{a}]" if a == b else f"Cov[{a}, {b}]", divide(sample.comoment(a, b), sample.n - ddof))

    if form := rules.ruled(term):
        rules.show_rules(work, text_of(term), form, mean, covariance if sample.n > ddof else None)


def _quantiles(work: Work, sample: Sample, name: str, question: Question) -> None:
    """Hyndman and Fan's type 7: between the two sorted values on either side of position 1 + (n − 1)·q."""
    if not (asked := report.asked_quantiles(question)):
        return
    below = {path: floor((sample.n - 1) * q) for path, q in asked.items()}
    ranks = sorted({min(rank + step, sample.n - 1) for rank in below.values() for step in (0, 1)})
    ordered = dict(zip(ranks, sample.ranked(question.terms[name], ranks), strict=True))

    def sorted_value(rank: int) -> Sym:
        return Sym("x" + subscript(rank + 1), ordered[rank])

    for position, (path, q) in enumerate(asked.items()):
        page = work if position < _WORKED_QUANTILES else Work()
        title, rank = " ".join(path).capitalize(), below[path]
        remark = "In the sorted data, interpolating as R and NumPy do by default." if not position else None
        h = page.let("h", 1 + (Sym("n", sample.n) - 1) * Sym("q", q), f"{title}: position", remark=remark)
        formula: Expr = sorted_value(rank)
        if h.value != rank + 1:
            formula += (h - (rank + 1)) * (sorted_value(rank + 1) - formula)
        work.answer((*path, name), page.let("Q", formula, title))
