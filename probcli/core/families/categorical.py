import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from probcli.core.families.family import Family
from probcli.core.families.parameters import PROBS
from probcli.core.formula.expr import Expr, Sym, product_of, sum_of
from probcli.core.formula.operators import ln, sqrt

Symbols = Sequence[Expr]

FAMILY = Family(
    name="categorical",
    title="Categorical",
    about="One of several categories, each with its probability. Xᵢ is 1 for the category that comes up, else 0.",
    example="--probs sun=0.7,rain=0.2,cloud=0.1 --at rain",
    parameters=(PROBS,),
    discrete=True,
    labelled=True,
    support=lambda probs: (0, 1),
    total=lambda probs: 1,
    density=lambda x, probs: product_of(p**k for p, k in zip(probs, x, strict=True)),
    mean=lambda i, probs: probs[i],
    variance=lambda i, probs: probs[i] * (1 - probs[i]),
    covariance=lambda i, j, probs: -probs[i] * probs[j],
    entropy=lambda probs: -sum_of(p * ln(p) for p in probs),
    sample=lambda rng, size, probs: rng.choice(len(probs), size, p=probs),
    scipy="multinomial(1, {probs})",
    r="#multinom(size=1, prob={probs})",
)


def for_labels(labels: Sequence[str]) -> Family:
    """Categories labelled with whole numbers are the values of a number, which has a cdf and a single mean."""
    if not all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", label) for label in labels):
        return FAMILY
    outcomes = [int(label) for label in labels]

    return replace(
        FAMILY,
        about="One of several numbered categories, each with its probability.",
        support=lambda probs: (min(outcomes), max(outcomes)),
        outcomes=tuple(outcomes),
        total=None,
        density=partial(_mass, outcomes, operator.eq),
        cdf=partial(_mass, outcomes, operator.le),
        sf=partial(_mass, outcomes, operator.gt),
        mean=partial(_mean, outcomes),
        variance=partial(_central, outcomes, 2),
        covariance=None,
        mode=partial(_mode, outcomes),
        skewness=lambda probs: _central(outcomes, 3, probs) / sqrt(_variance(outcomes, probs)) ** 3,
        kurtosis=lambda probs: _central(outcomes, 4, probs) / _variance(outcomes, probs) ** 2 - 3,
        sample=lambda rng, size, probs: rng.choice(outcomes, size, p=probs),
        scipy=f"rv_discrete(values=({outcomes}, {{probs}}))",
        r="extraDistr::#cat(prob={probs})" if outcomes == list(range(1, len(outcomes) + 1)) else "",
    )


def _mass(outcomes: Sequence[int], relation: Callable[[Any, Any], bool], k: Expr, probs: Symbols) -> Expr:
    """The probability of the outcomes that stand in this relation to k."""
    return sum_of(p for x, p in zip(outcomes, probs, strict=True) if relation(x, k.value))


def _mean(outcomes: Sequence[int], probs: Symbols) -> Expr:
    return sum_of(x * p for x, p in zip(outcomes, probs, strict=True))


def _central(outcomes: Sequence[int], order: int, probs: Symbols) -> Expr:
    mu = Sym("μ", _mean(outcomes, probs).value)
    return sum_of((x - mu) ** order * p for x, p in zip(outcomes, probs, strict=True))


def _variance(outcomes: Sequence[int], probs: Symbols) -> Sym:
    return Sym("σ²", _central(outcomes, 2, probs).value)


def _mode(outcomes: Sequence[int], probs: Symbols) -> int | None:
    top = max(p.value for p in probs)
    peaks = [x for x, p in zip(outcomes, probs, strict=True) if p.value == top]
    return peaks[0] if len(peaks) == 1 else None
