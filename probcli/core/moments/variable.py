"""Moments of discrete random variables, term by term."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from fractions import Fraction
from functools import cache, partial

from probcli.core.data.sample import no_value
from probcli.core.errors import Limit, Undefined
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Expr, Num, Sym, evaluate, rewrite, substituted, sum_of, symbols
from probcli.core.formula.notation import subscript, text_of
from probcli.core.moments import charts, quantiles, report, rules
from probcli.core.moments.pca import principal_components
from probcli.core.moments.summary import ColumnSummary, MomentsQuestion, Summary, symmetric
from probcli.core.numeric.matrices import Vector, dot
from probcli.core.numeric.numbers import is_finite, power, total
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import Cell, Step, Table
from probcli.core.solution.tables import table
from probcli.core.solution.work import Work

PRODUCTS = Limit(20_000, "for outcomes × variables² of a random variable", "Give counts with --weights instead.")

_MOST_DERIVED = 2
_MOST_INPUTS = 4


class _Outcomes:
    """Those that can happen: the value of each variable in each, and their probabilities."""

    def __init__(self, variables: Mapping[str, Vector], probabilities: Vector) -> None:
        kept = [index for index, p in enumerate(probabilities) if p != 0]
        self.probabilities = [probabilities[index] for index in kept]
        self.rows = [{name: values[index] for name, values in variables.items()} for index in kept]
        self.values, self.deviations = cache(self._values), cache(self._deviations)

    def _values(self, term: Expr) -> Vector:
        def at(row: Mapping[str, Number]) -> Number:
            try:
                if is_finite(value := evaluate(term, row)):
                    return value
            except Undefined:
                pass
            raise no_value({name: row[name] for name in symbols(term) or row})

        return [at(row) for row in self.rows]

    def _deviations(self, term: Expr) -> Vector:
        values, mean = self.values(term), self.mean(term)
        return [x - mean for x in values] if min(values) != max(values) else [Fraction(0)] * len(values)

    def mean(self, term: Expr) -> Number:
        return dot(self.values(term), self.probabilities)

    def central(self, term: Expr, k: int) -> Number:
        return dot([power(gap, k) for gap in self.deviations(term)], self.probabilities)

    def covariance(self, first: Expr, second: Expr) -> Number:
        products = [a * b for a, b in zip(self.deviations(first), self.deviations(second), strict=True)]
        return dot(products, self.probabilities)

    def column(self, term: Expr) -> ColumnSummary:
        values = self.values(term)
        return ColumnSummary(self.mean(term), cache(partial(self.central, term)), min(values), max(values))

    def distribution(self, term: Expr) -> list[tuple[Number, Number]]:
        """Each distinct value with its probability, in rising order."""
        masses: dict[Number, list[Number]] = defaultdict(list)
        for x, p in zip(self.values(term), self.probabilities, strict=True):
            masses[x].append(p)
        return [(x, total(masses[x])) for x in sorted(masses)]


def _written(term: Expr) -> str:
    """With a capital for a variable of one letter, as textbooks have it."""
    return text_of(rewrite(term, lambda n: Sym(n.name.upper()) if isinstance(n, Sym) and len(n.name) == 1 else None))


def random_variable(
    work: Work, variables: Mapping[str, Vector], probabilities: Vector, question: MomentsQuestion
) -> None:
    """The solution for terms in `variables`, which have a value for each of the `probabilities`."""
    report.ask(work, question)
    outcomes, terms = _Outcomes(variables, probabilities), question.terms
    names, trees = list(terms), list(terms.values())
    report.each_term(work, names, lambda name: _of_term(work, outcomes, name, question), worked=3)
    work.answer("n", len(probabilities))
    columns = {name: outcomes.column(term) for name, term in terms.items()}
    summary = Summary(1, columns, symmetric(len(trees), lambda i, j: outcomes.covariance(trees[i], trees[j])))
    if len(names) > 1:
        show = work.show if len(names) > 3 else work.extra
        show(lambda: report.overview(work, names, ("mean", "variance", "sd", *report.QUANTILES)))
        variances = [f"Var[{_written(term)}]" for term in trees[:2]]
        report.pairs(work, summary, 1, lambda: _covariance(work, outcomes, names, trees), variances)
        report.conclude_several(work, names)
    else:
        written = _written(trees[0])
        work.extra(lambda: charts.mass(written, outcomes.distribution(trees[0])))
        for symbol, key in (("E", "mean"), ("Var", "variance"), ("SD", "sd")):
            work.conclude(Sym(f"{symbol}[{written}]"), work.answers[key][names[0]])
    report.conclude_quantiles(work, question)
    if question.pca:
        principal_components(work, summary, 1)


def _of_term(work: Work, outcomes: _Outcomes, name: str, question: MomentsQuestion) -> None:
    """A linear function of one variable is worked by the rules, as a course would; any other term by term."""
    term = question.terms[name]
    form, column = rules.ruled(term), outcomes.column(term)
    by_rules = form is not None and len(form.slopes) == 1
    with work.aside() if by_rules else nullcontext():
        variance = _term_by_term(work, outcomes, term, name, is_answer=not by_rules)
    work.answer(("mean", name), column.total)
    work.answer(("variance", name), variance)
    work.answer(("variance_mle", name), variance)
    if form and by_rules:
        _by_rules(work, outcomes, term, form)
    report.spread(work, name, f"SD[{_written(term)}]", variance)
    if form and not by_rules:
        work.part([], partial(_by_rules, work, outcomes, term, form))

    def central(k: int) -> Sym:
        deviation = Sym(_letter(term)) - Sym(f"E[{_written(term)}]")
        step = Sym("μ" + subscript(k)), ops.big_sum(deviation**k * Sym("p"))
        work.state(f"Central moment of order {k}", *step, value=column.central(k))
        return Sym(step[0].name, column.central(k))

    work.part(report.SHAPE, partial(report.shape, work, name, ("γ₁", "γ₂"), central))
    work.answer(("min", name), column.least)
    work.answer(("max", name), column.greatest)
    if question.probabilities:
        quantiles.of_variable(work, outcomes.distribution(term), name, question)


def _letter(term: Expr) -> str:
    """What stands for the term's value in an outcome."""
    return term.name if isinstance(term, Sym) and len(term.name) == 1 and term.name != "p" else "g"


def _expectation(outcomes: _Outcomes, term: Expr, summand: Callable[[Expr], Expr], letter: str) -> tuple[Expr, Expr]:
    """Σ f(x)·p, as a formula and with the numbers of each outcome."""
    pairs = zip(outcomes.values(term), outcomes.probabilities, strict=True)
    return ops.big_sum(summand(Sym(letter)) * Sym("p")), sum_of(summand(Num(x)) * p for x, p in pairs)


def _term_by_term(work: Work, outcomes: _Outcomes, term: Expr, name: str, is_answer: bool) -> Sym:
    """The table, the mean and the variance by their definitions. Returns the variance."""
    written, letter = _written(term), _letter(term)
    mean, variance = Sym(f"E[{written}]", outcomes.mean(term)), Sym(f"Var[{written}]", outcomes.central(term, 2))

    def step(key: str, title: str, found: Sym, general: Expr, numbers: Expr) -> None:
        answer = f"{key}.{name}" if name else ""
        block = Step(
            answer or f"{title.lower()}_of_{written.lower()}",
            title,
            (Sym(found.name), general),
            (numbers,),
            found.value,
        )
        work.show(block, answer if is_answer else "")

    work.show(lambda: _terms_table(outcomes, term, letter))
    step("mean", "Expectation", mean, *_expectation(outcomes, term, lambda x: x, letter))
    if isinstance(term, Sym) and variance.value:
        with work.aside():
            square = Sym(f"E[{_written(term**2)}]", outcomes.mean(term**2))
            shortcut = square - mean**2
            work.state("Mean square", square.name, *_expectation(outcomes, term, lambda x: x**2, letter), square.value)
            work.let(variance.name, shortcut, "Variance by the shortcut", id="the_same_by_the_shortcut")
    general, numbers = _expectation(outcomes, term, lambda x: (x - mean) ** 2, letter)
    step("variance", "Variance", variance, general, substituted(numbers))
    return variance


def _terms_table(outcomes: _Outcomes, term: Expr, letter: str) -> Table:
    inputs = [] if isinstance(term, Sym) else symbols(term)[:_MOST_INPUTS]
    x, p, values, gaps = Sym(letter), Sym("p"), outcomes.values(term), outcomes.deviations(term)

    def row(i: int) -> Sequence[Cell]:
        weight, known = outcomes.probabilities[i], [outcomes.rows[i][name] for name in inputs]
        return [*known, values[i], weight, values[i] * weight, gaps[i], power(gaps[i], 2) * weight]

    gap = x - Sym(f"E[{_written(term)}]")
    header = [*map(Sym, inputs), x if x == term else ops.equals(x, term), p, x * p, gap, gap**2 * p]
    footer: list[Cell] = ["Sum", *("" for _ in inputs), 1, outcomes.mean(term), "", outcomes.central(term, 2)]
    return table("Term by term", header, range(len(values)), row, footer)


def _by_rules(work: Work, outcomes: _Outcomes, term: Expr, form: rules.Linear) -> None:
    """The moments of a linear formula, from those of its variables."""

    def mean(name: str) -> Sym:
        return Sym(f"E[{_written(Sym(name))}]", outcomes.mean(Sym(name)))

    def covariance(a: str, b: str) -> Sym:
        first, second = _written(Sym(a)), _written(Sym(b))
        return Sym(f"Var[{first}]" if a == b else f"Cov[{first}, {second}]", outcomes.covariance(Sym(a), Sym(b)))

    for name in list(form.slopes)[:_MOST_DERIVED]:
        _term_by_term(work, outcomes, Sym(name), "", is_answer=False)
    rules.mean_rule(work, _written(term), form, mean)
    rules.variance_rule(work, _written(term), form, covariance)


def _covariance(work: Work, outcomes: _Outcomes, names: Sequence[str], trees: Sequence[Expr]) -> Sym:
    """The steps for the first two terms."""
    first, second = trees[:2]
    rows = zip(outcomes.values(first), outcomes.values(second), outcomes.probabilities, strict=True)
    both = Sym(f"E[{_written(first * second)}]", outcomes.mean(first * second))
    work.state("Mean of the product", both.name, sum_of(Num(x) * y * p for x, y, p in rows), value=both.value)
    means = [Sym(f"E[{_written(term)}]", outcomes.mean(term)) for term in (first, second)]
    symbol, answer = f"Cov({names[0]}, {names[1]})", ("cov", *names[:2])
    return work.let(symbol, both - means[0] * means[1], "Covariance", answer, id="covariance")
