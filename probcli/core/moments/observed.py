"""Moments and quantiles of data."""

from collections.abc import Mapping
from functools import partial

from probcli.core.data import Sample
from probcli.core.formula.expr import Expr, Sym, symbols
from probcli.core.formula.notation import subscript, text_of
from probcli.core.moments import charts, deviations, report, rules
from probcli.core.moments.pca import principal_components
from probcli.core.moments.quantiles import of_data
from probcli.core.moments.summary import ColumnSummary, MomentsQuestion, Summary
from probcli.core.numeric.numbers import divide
from probcli.core.solution.blocks import Cell, say
from probcli.core.solution.tables import MOST_ROWS
from probcli.core.solution.work import Work

_OTHERS = ("variance_mle", *report.SHAPE, "min", "max")


def describe(work: Work, summary: Summary, question: MomentsQuestion, sample: Sample | None) -> None:
    """The solution for one set of rows. Groups taken together have no `sample`, and so no quantiles or PCA."""
    report.ask(work, question)
    work.answer("n", work.given("n", "n", summary.n, "observations"))
    steps = _Steps(work, summary, question, sample)
    names = list(question.terms)
    steps.show_deviations()
    has_formulas = any(not isinstance(term, Sym) for term in question.terms.values())
    report.each_term(work, names, steps.of_term, worked=3 if has_formulas else 2)
    if summary.n == question.ddof:
        work.note("With one observation n − 1 is 0, so the variance and sd are undefined. With divisor n, both are 0.")
    # Of three terms or more only the first is worked, so a table has the others.
    (work.show if len(names) > 2 else work.extra)(lambda: report.overview(work, names, report.USUAL))
    work.extra(lambda: report.overview(work, names, _OTHERS))
    if len(names) > 1:
        variances = [steps.symbol("s²", name) for name in names[:2]]
        report.pairs(work, summary, summary.n - question.ddof, steps.covariance, variances)
    _conclude(work, question)
    if sample:
        work.extra(lambda: charts.of_data(sample, question.terms))
        report.conclude_quantiles(work, question)
        if question.pca:
            principal_components(work, summary, summary.n - question.ddof)


def _conclude(work: Work, question: MomentsQuestion) -> None:
    name, *others = question.terms
    if others:
        report.conclude_several(work, [name, *others], [name, *others])
        return
    work.conclude(say("mean of {}", name), work.answers["mean"][name])
    work.conclude(f"variance (divisor {'n − 1' if question.ddof else 'n'})", work.answers["variance"][name])
    work.conclude("standard deviation", work.answers["sd"][name])


def _letters(terms: Mapping[str, Expr]) -> dict[str, str]:
    """The letter for each term: x, y or z for a column, and u, v or t for a formula; never another column's name."""
    taken = {symbol for term in terms.values() for symbol in symbols(term)}
    found = {}
    for name, term in terms.items():
        choices = "xyzuvt" if isinstance(term, Sym) else "uvtxyz"
        free = (letter for letter in choices if letter not in taken)
        found[name] = name if name in set(choices) else next(free, "g")
        taken.add(found[name])
    return found


def _bar(letter: str) -> str:
    """x̄ for x."""
    return letter + "\N{COMBINING MACRON}"


class _Steps:
    """The steps for each term of one set of rows."""

    def __init__(self, work: Work, summary: Summary, question: MomentsQuestion, sample: Sample | None) -> None:
        self.work, self.summary, self.question, self.sample = work, summary, question, sample
        self.letters = _letters(question.terms)
        self.n = Sym("n", summary.n)
        self.divisor = self.n - 1 if question.ddof else self.n
        self.sigma = "Σ w·" if sample and sample.weighted else "Σ "
        self.has_table = sample is not None and sample.exact and sample.rows <= MOST_ROWS and len(self.letters) <= 2

    def symbol(self, statistic: str, name: str) -> str:
        """s, or where there are several terms s(x)."""
        return statistic if len(self.letters) == 1 else f"{statistic}({self.letters[name]})"

    def show_deviations(self) -> None:
        """The table of terms, if there is one. A long one is left to the full working."""
        if self.sample and self.sample.weighted:
            self.work.explain("Each row counts w times, and n is the sum of the w.")
        if self.sample and self.sample.exact and len(self.letters) <= 2:
            terms = {Sym(self.letters[name]): term for name, term in self.question.terms.items()}
            means = [Sym(_bar(letter.name), self.sample.mean(term)) for letter, term in terms.items()]
            show = self.work.show if self.has_table else self.work.extra
            show(partial(deviations.table_of, self.sample, terms, means, Sym("w")))

    def of_term(self, name: str) -> None:
        """Answer every statistic of one term."""
        work, column, term = self.work, self.summary.columns[name], self.question.terms[name]
        self._mean(name, column)
        self._variance(name, column)
        if self.sample and rules.slopes_of(term):
            with work.aside():
                work.explain("The same follows from the moments of the columns themselves.")
                rules.state_rules(work, self.sample, term, self.divisor.value, text_of)
        report.shape_and_range(work, name, "g", partial(self._central, name), column.least, column.greatest)
        if self.sample:
            of_data(work, self.sample, name, self.question, self.letters[name])

    def _powers(self, name: str, k: int) -> Sym:
        """Σ (x − x̄)ᵏ."""
        x = self.letters[name]
        return Sym(f"{self.sigma}({x} − {_bar(x)}){'²³⁴'[k - 2]}", self.summary.columns[name].central(k))

    def _mean(self, name: str, column: ColumnSummary) -> None:
        x = self.letters[name]
        self.work.let(_bar(x), Sym(self.sigma + x, column.total) / self.n, "Mean", ("mean", name), self._meaning(name))

    def _meaning(self, name: str) -> Cell:
        """What a term's letter stands for, unless the table has said so."""
        letter = self.letters[name]
        return None if letter == name or self.has_table else say("{} stands for {}.", Sym(letter), name)

    def _variance(self, name: str, column: ColumnSummary) -> None:
        work, squares, sd = self.work, self._powers(name, 2), self.symbol("s", name)
        if self.divisor.value:
            variance = work.let(self.symbol("s²", name), squares / self.divisor, "Variance", ("variance", name))
            report.spread(work, name, sd, variance)
        else:
            work.answer(("variance", name), None)
            work.answer(("sd", name), None)
        if self.question.ddof:
            work.let("σ̂²", squares / self.n, "Variance with divisor n", ("variance_mle", name))
        else:
            work.answer(("variance_mle", name), divide(column.central(2), self.summary.n))

    def _central(self, name: str, k: int) -> Sym:
        return self.work.let("m" + subscript(k), self._powers(name, k) / self.n, f"Central moment of order {k}")

    def covariance(self) -> Sym:
        """The step for the first two terms."""
        (first, x), (second, y), *_ = self.letters.items()
        products = Sym(f"{self.sigma}({x} − {_bar(x)})({y} − {_bar(y)})", self.summary.cross[0][1])
        symbol, answer, remark = f"Cov({first}, {second})", ("cov", first, second), self._meaning(second)
        return self.work.let(symbol, products / self.divisor, "Covariance", answer, remark, id="covariance")
