"""Moments of discrete random variables, term by term."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import cache
from itertools import accumulate

from probcli.core.data.sample import no_value
from probcli.core.errors import Limit, Undefined
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Expr, Sym, evaluate, rewrite, sum_of, symbols
from probcli.core.formula.notation import subscript, text_of
from probcli.core.moments import charts, report, rules
from probcli.core.moments.pca import principal_components
from probcli.core.moments.summary import Column, Question, Summary, is_nil, symmetric
from probcli.core.numeric.matrices import Vector, dot
from probcli.core.numeric.numbers import is_finite, power, total
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import Cell, Table, say
from probcli.core.solution.tables import table
from probcli.core.solution.work import Work

PRODUCTS = Limit(20_000, "for outcomes × variables² of a random variable", "Give counts with --weights instead.")

_MOST_DERIVED = 2
_DEFINITIONS = {"mean": "", "variance": "", "sd": "", "skewness": "", "kurtosis": "", "min": "", "max": ""}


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

    def expectation(self, term: Expr, letter: str, summand: Callable[[Expr], Expr]) -> Expr:
        """The sum written out, with the term's value in each outcome as x₁, x₂, …."""
        pairs = enumerate(zip(self.values(term), self.probabilities, strict=True), 1)
        return sum_of(summand(Sym(letter + subscript(i), x)) * Sym("p" + subscript(i), p) for i, (x, p) in pairs)

    def distribution(self, term: Expr) -> list[tuple[Number, Number]]:
        """Each distinct value with its probability, in rising order."""
        masses: dict[Number, list[Number]] = defaultdict(list)
        for x, p in zip(self.values(term), self.probabilities, strict=True):
            masses[x].append(p)
        return [(x, total(masses[x])) for x in sorted(masses)]


def _written(term: Expr) -> str:
    """With a capital for a variable of one letter, as textbooks have it."""
    return text_of(rewrite(term, lambda n: Sym(n.name.upper()) if isinstance(n, Sym) and len(n.name) == 1 else None))


def random_variable(work: Work, variables: Mapping[str, Vector], probabilities: Vector, question: Question) -> None:
    outcomes, terms, columns = _Outcomes(variables, probabilities), question.terms, dict[str, Column]()
    names, trees = list(terms), list(terms.values())

    def steps(name: str) -> None:
        columns[name] = _moments(work, outcomes, name, terms[name])
        _quantiles(work, outcomes, name, question)

    def covariance() -> Expr:
        first, second = map(_written, trees[:2])
        means = Sym(f"E[{first}]", outcomes.mean(trees[0])) * Sym(f"E[{second}]", outcomes.mean(trees[1]))
        both = trees[0] * trees[1]
        formula = Sym(f"E[{_written(both)}]", outcomes.mean(both)) - means
        return work.let(f"Cov({names[0]}, {names[1]})", formula, "Covariance")

    report.each_term(work, names, steps, worked=3)
    work.answer("n", len(probabilities))
    summary = Summary(1, columns, symmetric(len(trees), lambda i, j: outcomes.covariance(trees[i], trees[j])))
    if len(names) > 1:
        work.show(lambda: report.overview(work, question, _DEFINITIONS))
        report.pairs(work, summary, 1, covariance, "Covariance matrix")
        report.conclude(work, question)
    else:
        name, written = names[0], _written(trees[0])
        work.show(lambda: charts.mass(written, outcomes.distribution(trees[0])))
        for symbol, key in (("E", "mean"), ("Var", "variance"), ("SD", "sd")):
            work.conclude(Sym(f"{symbol}[{written}]"), work.answers[key][name])
        report.conclude_quantiles(work, name)
    if question.pca:
        principal_components(work, summary, 1)


def _moments(work: Work, outcomes: _Outcomes, name: str, term: Expr) -> Column:
    written, values = _written(term), outcomes.values(term)
    letter = "x" if isinstance(term, Sym) else "g"
    work.show(lambda: _terms_table(outcomes, term, letter))
    remark = say("g is {}, worked out for each outcome.", term) if letter == "g" else None
    expectation = outcomes.expectation(term, letter, lambda x: x)
    mean = work.let(f"E[{written}]", expectation, "Expectation", ("mean", name), remark)
    mu, constant = Sym("μ", mean.value), min(values) == max(values)
    squares = Sym("0", 0) if constant else outcomes.expectation(term, letter, lambda x: (x - mu) ** 2)
    variance = work.let(f"Var[{written}]", squares, "Variance", ("variance", name), say("μ is {}.", Sym(mean.name)))
    work.answer(("variance_mle", name), variance)
    if letter == "x" and not constant:
        square = Sym(f"E[{_written(term**2)}]", outcomes.mean(term**2))
        work.let(variance.name, square - mu**2, "The same by the shortcut")
    report.spread(work, name, "σ", variance)
    _rules(work, outcomes, term)
    central = {2: variance.value, 3: outcomes.central(term, 3), 4: outcomes.central(term, 4)}
    moments = {k: Sym("μ" + subscript(k), value) for k, value in central.items()}
    remarks: list[Cell] = [
        say("{}.", ops.equals(Sym("μₖ"), Sym(f"Σ ({letter} − μ)ᵏ·p"))),
        "A normal distribution has 0.",
    ]
    report.shape(work, name, ("γ₁", "γ₂"), moments, remarks)
    work.answer(("min", name), min(values))
    work.answer(("max", name), max(values))
    return Column(mean.value, central, min(values), max(values))


def _terms_table(outcomes: _Outcomes, term: Expr, letter: str) -> Table:
    inputs = symbols(term)[:4] if letter == "g" else []
    x, p, values, gaps = Sym(letter), Sym("p"), outcomes.values(term), outcomes.deviations(term)

    def row(i: int) -> Sequence[Cell]:
        weight = outcomes.probabilities[i]
        return [
            *(outcomes.rows[i][name] for name in inputs),
            values[i],
            weight,
            values[i] * weight,
            gaps[i],
            power(gaps[i], 2) * weight,
        ]

    header = [*inputs, ops.equals(x, term) if inputs else x, p, x * p, x - Sym("μ"), (x - Sym("μ")) ** 2 * p]
    footer: list[Cell] = ["Sum", *[""] * len(inputs), 1, outcomes.mean(term), "", outcomes.central(term, 2)]
    return table("Term by term", header, range(len(values)), row, footer)


def _rules(work: Work, outcomes: _Outcomes, term: Expr) -> None:
    def mean(name: str) -> Sym:
        return Sym(f"E[{_written(Sym(name))}]", outcomes.mean(Sym(name)))

    def covariance(a: str, b: str) -> Sym:
        first, second = _written(Sym(a)), _written(Sym(b))
        return Sym(f"Var[{first}]" if a == b else f"Cov[{first}, {second}]", outcomes.covariance(Sym(a), Sym(b)))

    if form := rules.ruled(term):
        for name in list(form.slopes)[:_MOST_DERIVED]:
            expected, itself = mean(name), Sym(name)
            work.let(
                expected.name, outcomes.expectation(itself, name, lambda x: x), f"Expectation of {_written(itself)}"
            )
            square = Sym(f"E[{_written(itself**2)}]", outcomes.mean(itself**2))
            work.let(covariance(name, name).name, square - expected**2, f"Variance of {_written(itself)}")
        rules.show_rules(work, _written(term), form, mean, covariance)


def _quantiles(work: Work, outcomes: _Outcomes, name: str, question: Question) -> None:
    if not (asked := report.asked_quantiles(question)):
        return
    values, masses = zip(*outcomes.distribution(question.terms[name]), strict=True)
    below = list(accumulate(masses, lambda so_far, p: total([so_far, p])))
    rows = []
    for path, q in asked.items():
        index = bisect_left(below, q, hi=len(below) - 1)
        index -= index > 0 and is_nil(below[index - 1] - q)  # An irrational tie may have rounded either way.
        work.answer((*path, name), values[index])
        rows.append((q, values[index], below[index]))
    title = "Quantiles: the least x with P(X ≤ x) ≥ q"
    work.show(lambda: table(title, [Sym("q"), Sym("x"), Sym("P(X ≤ x)")], rows, lambda row: row))
