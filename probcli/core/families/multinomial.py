from collections.abc import Sequence

from probcli.core.families import counts
from probcli.core.families.family import Family
from probcli.core.families.parameters import COUNT, PROBS, Parameter
from probcli.core.formula.expr import Expr, product_of
from probcli.core.formula.operators import factorial


def _density(x: Sequence[Expr], n: Expr, probs: Sequence[Expr]) -> Expr:
    ways = factorial(n) / product_of(factorial(count) for count in x)
    return product_of([ways, *(p**count for p, count in zip(probs, x, strict=True))])


FAMILY = Family(
    name="multinomial",
    title="Multinomial",
    about="How many of n independent trials fall in each category.",
    example="--n 7 --probs 0.7,0.2,0.1 --at 5,1,1",
    parameters=(Parameter("n", "n", "the number of trials", COUNT, aliases=("trials",)), PROBS),
    discrete=True,
    support=lambda n, probs: (0, n),
    total=lambda n, probs: n,
    density=_density,
    mean=lambda i, n, probs: n * probs[i],
    variance=lambda i, n, probs: n * probs[i] * (1 - probs[i]),
    covariance=lambda i, j, n, probs: -n * probs[i] * probs[j],
    sample=lambda rng, size, n, probs: counts.multinomial(rng, n, probs, size),
    scipy="multinomial({n}, {probs})",
    r="#multinom(size={n}, prob={probs})",
)
