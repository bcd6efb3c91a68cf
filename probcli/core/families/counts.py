"""Poisson and binomial draws that stay right at sizes where numpy's own lose their variance to rounding.

Past these bounds a limit law serves, which differs from the true one by less than 1e-9 in total variation.
"""

from typing import Any

_WIDE, _RARE = 1e10, 1e-10
_LARGEST = 9e18


def poisson(rng: Any, rate: Any, size: int) -> Any:
    """`rate` is one number, or an array with one for each draw."""
    import numpy as np

    wide = rate > _WIDE
    if not np.any(wide):
        return rng.poisson(rate, size)
    return np.where(wide, _bell(rng, rate, rate, 1, size), rng.poisson(np.where(wide, 0, rate), size))


def binomial(rng: Any, n: Any, p: Any, size: int) -> Any:
    """Each of `n` and `p` is one number, or an array with one for each draw."""
    import numpy as np

    if np.max(n) <= _WIDE:
        return rng.binomial(n, p, size)
    n, rarer = np.asarray(n, dtype=np.int64), np.minimum(p, 1 - p)
    mean, variance = n * rarer, n * rarer * (1 - rarer)
    count = np.select(
        [variance > _WIDE, rarer < _RARE],
        [_bell(rng, mean, variance, 1 - 2 * rarer, size), poisson(rng, mean, size)],
        rng.binomial(np.where(variance > _WIDE, 0, n), rarer, size),
    )
    return np.where(p > 0.5, n - count, count)


def negative_binomial(rng: Any, r: float, p: float, size: int) -> Any:
    """The failures before the r-th success: a Poisson count whose rate has a gamma distribution."""
    if max(r, 1) * (1 - p) / p < _WIDE / 100:
        return rng.negative_binomial(r, p, size)
    return poisson(rng, rng.gamma(r, (1 - p) / p, size), size)


def multinomial(rng: Any, n: int, probs: Any, size: int) -> Any:
    """Each count is binomial, given those before it."""
    import numpy as np

    if n <= _WIDE:
        return rng.multinomial(n, probs, size)
    left, columns = np.full(size, n, dtype=np.int64), []
    for index, p in enumerate(probs):
        columns.append(binomial(rng, left, p and p / probs[index:].sum(), size))
        left = left - columns[-1]
    return np.column_stack(columns)


def _bell(rng: Any, mean: Any, variance: Any, lean: Any, size: int) -> Any:
    """Normal draws with Cornish and Fisher's term for skewness; `lean` is the third cumulant over the variance.

    The whole part of the mean is added as an integer, since floats of this size have no odd values.
    """
    import numpy as np

    if np.max(mean) > _LARGEST:
        raise OverflowError
    z, whole = rng.standard_normal(size), np.floor(mean)
    offset = np.rint(mean - whole + np.sqrt(variance) * z + lean * (z * z - 1) / 6)
    return np.asarray(whole).astype(np.int64) + offset.astype(np.int64)
