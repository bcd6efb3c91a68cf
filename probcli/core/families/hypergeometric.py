from probcli.core.families.family import Family
from probcli.core.families.functions import summed_tails
from probcli.core.families.parameters import COUNT, POSITIVE_COUNT, Parameter, out_of_order
from probcli.core.families.sums import hypergeometric_tail
from probcli.core.formula.expr import Expr, Num, Operand, has_letters
from probcli.core.formula.operators import choose, floor, maximum, minimum, sqrt
from probcli.core.numeric.real import Number

_cdf, _sf = summed_tails(hypergeometric_tail)


def _check(population: Number, successes: Number, draws: Number) -> None:
    for name, value in (("successes", successes), ("draws", draws)):
        if value > population:
            raise out_of_order(f"{name} must be at most the population", population, value)


def _variance(size: Expr, good: Expr, n: Expr) -> Operand:
    if not has_letters(size) and size.value == 1:  # The correction for a finite population would be 0/0.
        return 0
    return n * (good / size) * (1 - good / size) * ((size - n) / (size - 1))


def _skewness(size: Expr, good: Expr, n: Expr) -> Operand:
    if size.value == 2:
        return 0
    spread = n * good * (size - good) * (size - n)
    return (size - 2 * good) * (size - 2 * n) * sqrt(size - 1) / ((size - 2) * sqrt(spread))


def _kurtosis(size: Expr, good: Expr, n: Expr) -> Operand:
    if size.value <= 3:  # X then takes two neighbouring values, like a Bernoulli variable.
        return Num(1) / _variance(size, good, n) - 6
    spread = n * good * (size - good) * (size - n)
    top = (size - 1) * size**2 * (size * (size + 1) - 6 * good * (size - good) - 6 * n * (size - n))
    return (top + 6 * spread * (5 * size - 6)) / (spread * (size - 2) * (size - 3))


FAMILY = Family(
    name="hypergeometric",
    title="Hypergeometric",
    about="The number of successes in n draws without replacement from N items, of which K are successes.",
    example="--population 52 --successes 4 --draws 5 --ge 1",
    parameters=(
        Parameter("population", "N", "the number of items", POSITIVE_COUNT, aliases=("N",), named=True),
        Parameter("successes", "K", "the number of successes among the items", COUNT, aliases=("K", "M"), named=True),
        Parameter("draws", "n", "the number of draws", COUNT, aliases=("n",), named=True),
    ),
    called_k="successes",
    check=_check,
    discrete=True,
    support=lambda size, good, n: (maximum(0, n + good - size), minimum(n, good)),
    density=lambda k, size, good, n: choose(good, k) * choose(size - good, n - k) / choose(size, n),
    cdf=_cdf,
    sf=_sf,
    mean=lambda size, good, n: n * good / size,
    variance=_variance,
    mode=lambda size, good, n: floor((n + 1) * (good + 1) / (size + 2)),
    skewness=_skewness,
    kurtosis=_kurtosis,
    sample=lambda rng, count, size, good, n: rng.hypergeometric(good, size - good, n, count),
    scipy="hypergeom({population}, {successes}, {draws})",
    r="#hyper(m={successes}, n={population} - {successes}, k={draws})",
)
