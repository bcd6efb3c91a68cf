"""Linear discriminant analysis: a normal distribution for each class, all with one covariance."""

from collections.abc import Sequence
from functools import cached_property

from probcli.core.classify.features import Examples, Record
from probcli.core.classify.model import Model, Scores
from probcli.core.data.exact import ExactSample
from probcli.core.errors import InputError, Limit, listing, shorten
from probcli.core.formula.expr import Expr, Sym
from probcli.core.formula.operators import PI, exp, sqrt
from probcli.core.numeric.matrices import Factors, Matrix, NotPositiveDefinite, dot, factorise
from probcli.core.numeric.numbers import divide, to_float, total
from probcli.core.numeric.real import Number, precision, real, working_digits
from probcli.core.solution.blocks import Cell, Table, say
from probcli.core.solution.tables import table
from probcli.core.solution.work import Work

FEATURES = Limit(100, "features for --model lda", "Choose fewer, or use --model gaussian.")
_MOST_COLUMNS = 8
# Past so many features the fractions of a factorisation cost more than guard digits do.
_MOST_EXACT = 20


def _factorise(covariance: Matrix) -> Factors:
    if len(covariance) <= _MOST_EXACT:
        return factorise(covariance)
    with working_digits(precision() + 2 * len(covariance)):
        return factorise([[*map(real, row)] for row in covariance])


class Discriminant(Model[Record]):
    def __init__(self, examples: Examples, features: Sequence[str]) -> None:
        super().__init__({label: len(rows) for label, rows in examples.items()})
        self.features, freedom = features, self.n - len(self.classes)
        if freedom < len(features):
            raise InputError(
                f"--model lda needs at least as many rows as there are classes and features together, "
                f"{len(self.classes) + len(features):,}, but there are {self.n:,}."
            )
        samples = {
            c: ExactSample({name: [row[name] for row in examples[c]] for name in features}) for c in self.classes
        }
        self.means = {label: [sample.mean(name) for name in features] for label, sample in samples.items()}
        lower = [
            [divide(total(sample.comoment(a, b) for sample in samples.values()), freedom) for b in features[: i + 1]]
            for i, a in enumerate(features)
        ]
        size = range(len(features))
        self.covariance = [[lower[max(i, j)][min(i, j)] for j in size] for i in size]
        try:
            self.factors = _factorise(self.covariance)
        except NotPositiveDefinite as fault:
            others = [
                name for name, weight in zip(features, fault.weights, strict=False) if not real(weight).may_be_zero
            ]
            cause = f"is a linear function of {listing(others)}" if others else "does not vary"
            raise InputError(
                f"Within the classes, the column {shorten(features[fault.index])} {cause}, so the pooled covariance "
                "has no inverse. Leave it out of --features."
            ) from None

    def _offset(self, case: Record, label: str) -> list[Number]:
        return [case[name] - mean for name, mean in zip(self.features, self.means[label], strict=True)]

    def _distance(self, case: Record, label: str) -> Number:
        offset = self._offset(case, label)
        return dot(offset, self.factors.solve(offset))

    def likelihood(self, case: Record, label: str) -> Expr:
        distance, d = Sym("D²", self._distance(case, label)), Sym("d", len(self.features))
        return exp(-distance / 2) / sqrt((2 * PI) ** d * Sym("det S", self.factors.determinant))

    @cached_property
    def _lines(self) -> list[tuple[list[float], float]]:
        """Each class's weights and constant. The origin is the first class's mean, so that little cancels."""
        lines = []
        for mean in self.means.values():
            shift = self._offset(dict(zip(self.features, mean, strict=True)), self.classes[0])
            weights = self.factors.solve(shift)
            lines.append(([*map(to_float, weights)], -to_float(dot(weights, shift)) / 2))
        return lines

    def scores(self, case: Record) -> Scores:
        x = [*map(to_float, self._offset(case, self.classes[0]))]
        terms = [[constant, *(w * v for w, v in zip(weights, x, strict=True))] for weights, constant in self._lines]
        return Scores([*map(sum, terms)], sum(abs(term) for row in terms for term in row))

    def explain(self, work: Work, case: Record, shown: Sequence[str]) -> None:
        places = range(len(self.features))

        def means() -> Table:
            def row(i: int) -> list[Cell]:
                return [self.features[i], case[self.features[i]], *(self.means[label][i] for label in shown)]

            return table("The class means μ", ["Feature", Sym("x"), *shown], places, row)

        def covariance() -> Table:
            def row(i: int) -> list[Cell]:
                return [self.features[i], *self.covariance[i][:_MOST_COLUMNS], *more]

            more = ["…"] * (len(places) > _MOST_COLUMNS)
            title = say("The pooled covariance S, with divisor n − K = {}", self.n - len(self.classes))
            return table(title, ["", *self.features[:_MOST_COLUMNS], *more], places, row)

        work.show(means)
        work.show(covariance)
        for label in shown:
            formula = Sym("(x − μ)ᵀ") * Sym("S⁻¹") * Sym("(x − μ)")
            work.state(f"Squared Mahalanobis distance from {label}", "D²", formula, self._distance(case, label))
        work.explain("The classes share S, so their quadratic terms cancel and the boundaries are linear.")
