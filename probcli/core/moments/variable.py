"""Moments of discrete random variables, term by term."""

from collections.abc import Callable, Mapping
from contextlib import nullcontext
from functools import partial

from probcli.core.errors import Limit
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Expr, Num, Sym, rewrite, substituted, sum_of, symbols
from probcli.core.formula.notation import subscript, text_of
from probcli.core.moments import charts, deviations, quantiles, report, rules
from probcli.core.moments.outcomes import Outcomes
from probcli.core.moments.pca import principal_components
from probcli.core.moments.summary import MomentsQuestion, summarise
from probcli.core.numeric.matrices import Vector
from probcli.core.solution.blocks import Step
from probcli.core.solution.work import Work

PRODUCTS = Limit(20_000, "for outcomes × variables² of a random variable", "Give counts with --weights instead.")

_MOST_DERIVED = 2
_P = Sym("p")


def random_variable(
    work: Work, variables: Mapping[str, Vector], probabilities: Vector, question: MomentsQuestion
) -> None:
    """The solution for terms in `variables`, which have a value for each of the `probabilities`."""
    report.ask(work, question)
    outcomes, names, trees = Outcomes(variables, probabilities), list(question.terms), list(question.terms.values())
    steps, summary = _Steps(work, outcomes, question), summarise(outcomes, question.terms)
    report.each_term(work, names, steps.of_term, worked=3)
    work.answer("n", len(probabilities))
    if len(names) > 1:
        show = work.show if len(names) > 3 else work.extra
        show(lambda: report.overview(work, names, report.USUAL))
        report.pairs(work, summary, 1, steps.covariance, [f"Var[{_written(term)}]" for term in trees[:2]])
        report.conclude_several(work, names, [*map(_written, trees)])
    else:
        work.extra(lambda: charts.mass(_written(trees[0]), outcomes.distribution(trees[0])))
        for symbol, key in (("E", "mean"), ("Var", "variance"), ("SD", "sd")):
            work.conclude(Sym(f"{symbol}[{_written(trees[0])}]"), work.answers[key][names[0]])
    report.conclude_quantiles(work, question)
    if question.pca:
        principal_components(work, summary, 1)


def _written(term: Expr) -> str:
    """With a capital for a variable of one letter, as textbooks have it."""
    return text_of(rewrite(term, lambda n: Sym(n.name.upper()) if isinstance(n, Sym) and len(n.name) == 1 else None))


def _letter(term: Expr) -> Sym:
    """What stands for the term's value in an outcome."""
    return term if isinstance(term, Sym) and len(term.name) == 1 and term != _P else Sym("g")


class _Steps:
    """The steps for each term."""

    def __init__(self, work: Work, outcomes: Outcomes, question: MomentsQuestion) -> None:
        self.work, self.outcomes, self.question = work, outcomes, question

    def of_term(self, name: str) -> None:
        """A linear function of one variable is worked by the rules, as a course would; any other term by term."""
        work, outcomes, term = self.work, self.outcomes, self.question.terms[name]
        count = len(rules.slopes_of(term))
        with work.aside() if count == 1 else nullcontext():
            variance = self._term_by_term(term, name, is_answer=count != 1)
        for key, value in (("mean", self._mean(term)), ("variance", variance), ("variance_mle", variance)):
            work.answer((key, name), value)
        if count == 1:
            self._by_rules(term)
        report.spread(work, name, f"SD[{_written(term)}]", variance)
        if count > 1:
            work.part([], partial(self._by_rules, term))
        central = partial(self._central, term)
        report.shape_and_range(work, name, "γ", central, outcomes.least(term), outcomes.greatest(term))
        if self.question.probabilities:
            quantiles.of_variable(work, outcomes.distribution(term), name, self.question)

    def covariance(self) -> Sym:
        """The steps for the first two terms."""
        (a, first), (b, second), *_ = self.question.terms.items()
        rows = zip(self.outcomes.values(first), self.outcomes.values(second), self.outcomes.weights(), strict=True)
        both = self._mean(first * second)
        self.work.state("Mean of the product", both.name, sum_of(Num(x) * y * p for x, y, p in rows), value=both.value)
        symbol, formula = f"Cov({_written(first)}, {_written(second)})", both - self._mean(first) * self._mean(second)
        return self.work.let(symbol, formula, "Covariance", ("cov", a, b), id="covariance")

    def _mean(self, term: Expr) -> Sym:
        return Sym(f"E[{_written(term)}]", self.outcomes.total(term))

    def _central(self, term: Expr, k: int) -> Sym:
        found = Sym("μ" + subscript(k), self.outcomes.central(term, k))
        formula = ops.big_sum((_letter(term) - self._mean(term)) ** k * _P)
        self.work.state(f"Central moment of order {k}", found.name, formula, value=found.value)
        return found

    def _term_by_term(self, term: Expr, name: str = "", is_answer: bool = False) -> Sym:
        """The table, the mean and the variance by their definitions. Returns the variance."""
        work, written, mean = self.work, _written(term), self._mean(term)
        variance = Sym(f"Var[{written}]", self.outcomes.central(term, 2))

        def step(key: str, title: str, found: Sym, summand: Callable[[Expr], Expr]) -> None:
            """Σ summand(x)·p, as a formula and with the numbers of each outcome."""
            pairs = zip(self.outcomes.values(term), self.outcomes.weights(), strict=True)
            formula = Sym(found.name), ops.big_sum(summand(_letter(term)) * _P)
            numbers = substituted(sum_of(summand(Num(x)) * p for x, p in pairs))
            work.show(Step(key, title, formula, (numbers,), found.value), key if is_answer else "")

        work.show(lambda: deviations.table_of(self.outcomes, {_letter(term): term}, [mean], _P))
        step(f"mean.{name}" if name else f"expectation_of_{written.lower()}", "Expectation", mean, lambda x: x)
        if isinstance(term, Sym) and variance.value:
            with work.aside():
                step("mean_square", "Mean square", square := self._mean(term**2), lambda x: x**2)
                work.let(variance.name, square - mean**2, "Variance by the shortcut", id="the_same_by_the_shortcut")
        key = f"variance.{name}" if name else f"variance_of_{written.lower()}"
        step(key, "Variance", variance, lambda x: (x - mean) ** 2)
        return variance

    def _by_rules(self, term: Expr) -> None:
        for name in symbols(term)[:_MOST_DERIVED]:
            self._term_by_term(Sym(name))
        rules.state_rules(self.work, self.outcomes, term, 1, _written)
