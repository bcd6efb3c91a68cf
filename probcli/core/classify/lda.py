"""Linear discriminant analysis: a normal distribution for each class, all with one covariance."""

from collections.abc import Sequence
from functools import cached_property

from probcli.core.classify.features import Examples, Record
from probcli.core.classify.model import ROUNDING, Classifier, Scores, error_of, midpoint
from probcli.core.errors import InputError, Limit, listing, shorten
from probcli.core.formula.expr import Expr, Num, Sym, sum_of
from probcli.core.formula.operators import PI, exp, sqrt
from probcli.core.moments.report import matrix_table
from probcli.core.numeric.equations import prepare
from probcli.core.numeric.matrices import NotPositiveDefinite, dot, symmetric
from probcli.core.numeric.numbers import divide, to_float, total
from probcli.core.numeric.real import Number, real
from probcli.core.solution.blocks import Cell, Remark, say
from probcli.core.solution.tables import listed, table
from probcli.core.solution.work import Work

FEATURES = Limit(100, "features for --model lda", "Choose fewer, or use --model gaussian.")


def _singular(fault: NotPositiveDefinite, features: Sequence[str]) -> InputError:
    """The refusal of a covariance with no inverse, which names the column at fault."""
    others = [name for name, weight in zip(features, fault.weights, strict=False) if not real(weight).may_be_zero]
    cause = f"is a linear function of {listing(others)}" if others else "does not vary"
    return InputError(
        f"Within the classes, the column {shorten(features[fault.index])} {cause}, so the pooled covariance "
        "has no inverse. Leave it out of --features."
    )


class Discriminant(Classifier[Record]):
    """`means` has each class's mean of the `features`, and `covariance` is pooled over the classes."""

    def __init__(self, examples: Examples, features: Sequence[str]) -> None:
        super().__init__({label: sums.size for label, sums in examples.items()})
        self.features, freedom = features, self.n - len(self.classes)
        if freedom < len(features):
            raise InputError(
                f"--model lda needs at least as many rows as there are classes and features together, "
                f"{len(self.classes) + len(features):,}, but there are {self.n:,}."
            )
        self.means = {label: [*map(examples[label].mean, features)] for label in self.classes}

        def pooled(i: int, j: int) -> Number:
            return divide(total(sums.comoment(features[i], features[j]) for sums in examples.values()), freedom)

        self.covariance = symmetric(len(features), pooled)
        try:
            self.equations = prepare(self.covariance)
        except NotPositiveDefinite as fault:
            raise _singular(fault, features) from None
        # Floats are measured from here, so that little cancels.
        self._origin = [*map(midpoint, self.means[self.classes[0]])]

    def _offset(self, case: Record, label: str) -> list[Number]:
        """x − μ, for the class's mean μ."""
        return [case[name] - mean for name, mean in zip(self.features, self.means[label], strict=True)]

    def likelihood(self, case: Record, label: str) -> Expr:
        offset = self._offset(case, label)
        distance, d = Sym("D²", self.equations.form(offset)), Sym("d", len(self.features))
        return exp(-distance / 2) / sqrt((2 * PI) ** d * Sym("det S", self.equations.determinant))

    @cached_property
    def _lines(self) -> list[list[tuple[float, float]]]:
        """Each class's linear score: its constant and then its weights, each with a bound on its error."""
        lines = []
        for mean in self.means.values():
            shift = [entry - origin for entry, origin in zip(mean, self._origin, strict=True)]
            weights = self.equations.solve(shift)
            line = [-divide(dot(weights, shift), 2), *weights]
            lines.append([(to_float(w), to_float(error_of(w)) + ROUNDING * abs(to_float(w))) for w in line])
        return lines

    def scores(self, case: Record) -> Scores:
        x = [1.0, *(to_float(case[name] - origin) for name, origin in zip(self.features, self._origin, strict=True))]
        logs = [sum(weight * entry for (weight, _), entry in zip(line, x, strict=True)) for line in self._lines]
        errors = [sum(error * abs(entry) for (_, error), entry in zip(line, x, strict=True)) for line in self._lines]
        return Scores(logs, sum(errors))

    def explain(self, work: Work, case: Record, shown: Sequence[str]) -> None:
        def row(at: int) -> list[Cell]:
            return [self.features[at], case[self.features[at]], *(self.means[label][at] for label in shown)]

        size = len(self.features)
        work.show(lambda: table("The class means μ", ["Feature", Sym("x"), *shown], range(size), row))
        title = say("The pooled covariance S, with divisor rows − classes = {}", self.n - len(self.classes))
        work.show(lambda: matrix_table(title, self.features, self.covariance))
        remark = say("S is {} × {}, so d = {}.", size, size, size)
        work.state("Its determinant", "det S", *self._expansion(), value=self.equations.determinant, remark=remark)
        for label in shown:
            self._explain_distance(work, self._offset(case, label), label)
        work.extra(Remark("The classes share S, so their quadratic terms cancel and the boundaries are linear."))

    def _expansion(self) -> list[Expr]:
        """ad − bc, where S is 2 × 2."""
        if len(self.features) != 2:
            return []
        (a, b), (_, d) = self.covariance
        return [Num(a) * d - Num(b) ** 2]

    def _explain_distance(self, work: Work, offset: Sequence[Number], label: str) -> None:
        solved, gap = self.equations.solve(offset), Sym("(x − μ)")
        terms = sum_of(Num(a) * b for a, b in zip(offset, solved, strict=True))
        remark = say("{} = ({}) and {} = ({}).", Sym("x − μ"), listed(offset), Sym("S⁻¹") * gap, listed(solved))
        chain = "D²", Sym("(x − μ)ᵀ") * Sym("S⁻¹") * gap, terms
        work.state(f"Squared Mahalanobis distance from {label}", *chain, value=dot(offset, solved), remark=remark)
