"""The max or min of independent counts as one law, whose cdf or upper tail is the product of theirs."""

from collections.abc import Mapping
from dataclasses import dataclass

from probcli.core.calc.laws.kinds import Named
from probcli.core.families.distribution import Distribution
from probcli.core.families.family import Family
from probcli.core.formula.expr import Operator
from probcli.core.numeric.numbers import expm1, is_finite, log1p, power, product
from probcli.core.numeric.real import Number, Real


@dataclass(frozen=True)
class _Extreme:
    """`parts` are distributions with their numbers of copies. A copy is "inside" x if it is on the near side of it."""

    parts: list[tuple[Distribution, int]]
    greatest: bool

    def inside(self, distribution: Distribution, x: Number) -> Number:
        return distribution.cdf(x) if self.greatest else distribution.sf(x)

    def all_inside(self, x: Number) -> Number:
        return product(power(self.inside(distribution, x), count) for distribution, count in self.parts)

    def some_outside(self, x: Number) -> Number:
        """1 − `all_inside`, as a sum over the first variable that is outside, in which nothing cancels."""
        found: Number = 0
        all_before: Number = 1
        for distribution, count in self.parts:
            outside = distribution.sf(x) if self.greatest else distribution.cdf(x)
            found += all_before * at_least_one(outside, count)
            all_before *= power(self.inside(distribution, x), count)
        return found

    def cdf(self, x: Number) -> Number:
        return self.all_inside(x) if self.greatest else self.some_outside(x)

    def sf(self, x: Number) -> Number:
        return self.some_outside(x) if self.greatest else self.all_inside(x)

    def pmf(self, x: Number) -> Number:
        return self.cdf(x) - self.cdf(x - 1) if 2 * self.cdf(x) < 1 else self.sf(x - 1) - self.sf(x)


def at_least_one(chance: Number, count: Number) -> Number:
    """1 − (1 − chance)^count, with no digits lost where the chance is small."""
    if count > 1 and isinstance(chance, Real) and 2 * chance < 1:
        return -expm1(count * log1p(-chance))
    return chance if count == 1 else 1 - power(1 - chance, count)


def extreme_count(name: str, counts: Mapping[Named, int], greatest: bool) -> Named:
    """The max or min of so many copies of each law."""
    extreme = _Extreme([(law.distribution, count) for law, count in counts.items()], greatest)
    first, pick = next(iter(counts)).family, max if greatest else min
    low, high = pick(law.span()[0] for law in counts), pick(law.span()[1] for law in counts)
    family = Family(
        name="extreme",
        title=name,
        about="The greatest or least of independent variables.",
        example="",
        parameters=(),
        discrete=True,
        support=lambda: (low, high),
        density=Operator("f", extreme.pmf),
        cdf=Operator("F", extreme.cdf),
        sf=Operator("1-F", extreme.sf, "1 − F(#1)"),
        elementary=True,
        mean=lambda: None,
        variance=lambda: None,
        mode=lambda: pick(law.distribution.mode() or 0 for law in counts),
        sample=first.sample,
        scipy="",
        r="",
    )
    knots = sorted({end for law in counts for end in law.span() if is_finite(end)})
    return Named((name,), Distribution(family, {}), tuple(knots), has_moments=False)
