"""Naive Bayes on columns: a smoothed share for a column of labels, and a normal density for one of numbers."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple, TypeAlias

from probcli.core.classify.factors import Factor, show_factors
from probcli.core.classify.model import ROUNDING, Classifier, Scores, error_of, float_log, in_order, midpoint
from probcli.core.data import Sample
from probcli.core.errors import InputError, listing, shorten
from probcli.core.formula.expr import Expr, Sym, product_of
from probcli.core.formula.operators import PI, exp, sqrt
from probcli.core.numeric.numbers import divide, to_float, total
from probcli.core.numeric.real import Number, real
from probcli.core.solution.blocks import Cell, Table, say
from probcli.core.solution.tables import table
from probcli.core.solution.work import Work

# A label or a number for each feature.
Record: TypeAlias = Mapping[str, Any]


class ClassSums(NamedTuple):
    """What is kept of a class's `size` training rows: their numeric features in `parts`, and a tally of each other."""

    size: int
    parts: Sequence[Sample]
    tallies: Mapping[str, Mapping[str, int]]

    def mean(self, name: str) -> Number:
        """That of a numeric feature."""
        return divide(total(part.total(name) for part in self.parts), self.size)

    def comoment(self, x: str, y: str) -> Number:
        """Σ (x − x̄)(y − ȳ): that within the parts, and that of their means."""
        if len(self.parts) == 1:
            return self.parts[0].comoment(x, y)
        mean_x, mean_y = self.mean(x), self.mean(y)
        return total(p.comoment(x, y) + p.n * (p.mean(x) - mean_x) * (p.mean(y) - mean_y) for p in self.parts)


Examples: TypeAlias = Mapping[str, ClassSums]


class Labels:
    """One column of labels."""

    def __init__(self, name: str, examples: Examples, epsilon: Number) -> None:
        self.name, self.epsilon = name, epsilon
        self.counts = {label: Counter(sums.tallies[name]) for label, sums in examples.items()}
        self.levels = set[str]().union(*self.counts.values())
        classes = in_order(examples)
        self.logs = cache(lambda value: [float_log(self.symbol(value, label).value) for label in classes])

    def factor(self, value: str, label: str) -> Factor:
        """The smoothed share of the class's rows that have this value."""
        counts = self.counts[label]
        rows, k = Sym("N", counts.total()), Sym("k", len(self.levels))
        return Factor(f"{self.name} = {value}", label, counts[value], rows, k, self.epsilon)

    def symbol(self, value: str, label: str) -> Sym:
        factor = self.factor(value, label)
        return Sym(factor.name, factor.formula.value)


class Normals:
    """One column of numbers. `fits` holds the mean and the variance (divisor n) in each class."""

    def __init__(self, name: str, examples: Examples) -> None:
        self.name = name
        self.fits: dict[str, tuple[Number, Number]] = {}
        for label in in_order(examples):
            sums = examples[label]
            self.fits[label] = sums.mean(name), divide(sums.comoment(name, name), sums.size)
            if real(self.fits[label][1]).may_be_zero:
                raise InputError(
                    f"The column {shorten(name)} does not vary in the class '{shorten(label)}', so it has no normal "
                    "density there. Leave it out of --features, or use --model lda or --model categorical."
                )
        # Values are measured from one of the means, exactly, so that floats lose no digits that they all share.
        self._origin = midpoint(next(iter(self.fits.values()))[0])
        self._floats = [
            (to_float(mean - self._origin), to_float(sqrt(divide(1, variance)).value), float_log(variance))
            for mean, variance in self.fits.values()
        ]
        # A z-score is off by a rounding of its class's distance from the origin, and by any error in the fit.
        self._doubt = max(
            (1 + abs(offset) * scale) * ROUNDING
            + to_float(error_of(mean)) * scale
            + to_float(divide(error_of(variance), variance))
            for (mean, variance), (offset, scale, _) in zip(self.fits.values(), self._floats, strict=True)
        )

    def density(self, value: Number, label: str) -> Expr:
        """The class's normal density at `value`."""
        mean, variance = map(Sym, ("μ", "σ²"), self.fits[label])
        return exp(-((Sym("x", value) - mean) ** 2) / (2 * variance)) / sqrt(2 * PI * variance)

    def symbol(self, value: Number, label: str) -> Sym:
        return Sym(f"f({self.name} | {label})", self.density(value, label).value)

    def scores(self, value: Number) -> Scores:
        """The log-density of `value` in each class, in floats."""
        x = to_float(value - self._origin)
        terms = [(((x - mean) * scale) ** 2, log_variance) for mean, scale, log_variance in self._floats]
        size = max(square + abs(log_variance) for square, log_variance in terms)
        return Scores([-(square + log_variance) / 2 for square, log_variance in terms], self._doubt * (1 + size))


class NaiveBayes(Classifier[Record]):
    """`numeric` says of each feature whether it holds numbers."""

    def __init__(self, examples: Examples, numeric: Mapping[str, bool], epsilon: Number) -> None:
        super().__init__({label: sums.size for label, sums in examples.items()})
        self.labels = [Labels(name, examples, epsilon) for name in numeric if not numeric[name]]
        self.normals = [Normals(name, examples) for name in numeric if numeric[name]]

    def strangers(self, case: Record) -> list[str]:
        return [f"{each.name} = {case[each.name]}" for each in self.labels if case[each.name] not in each.levels]

    def _known_labels(self, case: Record) -> list[Labels]:
        return [feature for feature in self.labels if case[feature.name] in feature.levels]

    def likelihood(self, case: Record, label: str) -> Expr:
        features: list[Labels | Normals] = [*self._known_labels(case), *self.normals]
        return product_of(feature.symbol(case[feature.name], label) for feature in features)

    def scores(self, case: Record) -> Scores:
        densities = [each.scores(case[each.name]) for each in self.normals]
        shares = [each.logs(case[each.name]) for each in self._known_labels(case)]
        columns = [[0.0] * len(self.classes), *shares, *(density.by_class for density in densities)]
        error = ROUNDING * len(case) + sum(density.error for density in densities)
        return Scores([*map(math.fsum, zip(*columns, strict=True))], error)

    def explain(self, work: Work, case: Record, shown: Sequence[str]) -> None:
        for each in self.labels:
            if case[each.name] not in each.levels:
                work.note("In training, {} is one of: {}.", each.name, listing(in_order(each.levels), 10))
        known = self._known_labels(case)
        factors = [[each.factor(case[each.name], label) for label in shown] for each in known]
        remark = "The count is of the class's N rows that have this value, and the column takes k values."
        show_factors(work, factors, "Value v", {Sym("k"): [len(each.levels) for each in known]}, remark)
        if self.normals:
            first, label = self.normals[0], shown[0]
            remark = "μ and σ² are the column's mean and variance (divisor n) within the class."
            density = first.density(case[first.name], label)
            work.let(f"f({first.name} | {label})", density, "Normal density", remark=remark)
            work.show(lambda: self._densities(case, shown))

    def _densities(self, case: Record, shown: Sequence[str]) -> Table:
        def row(entry: tuple[str, Normals]) -> list[Cell]:
            label, feature = entry
            x = case[feature.name]
            return [label, feature.name, x, *feature.fits[label], feature.density(x, label).value]

        header: list[Cell] = ["Class", "Feature", Sym("x"), Sym("μ"), Sym("σ²"), say("Density {}", Sym("f"))]
        return table(None, header, [(label, feature) for label in shown for feature in self.normals], row)
