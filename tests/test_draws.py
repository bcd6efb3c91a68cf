"""Random draws keep their mean and variance at sizes where floats run short."""

import numpy as np
import pytest
from support import refusal

import probcli

SIZE = 200_000


@pytest.mark.parametrize(
    ("family", "mean", "variance"),
    [
        *((f"poisson(1e{power})", 10**power, 10**power) for power in (10, 11, 15, 18)),
        ("binomial(1e18, 0.5)", 5 * 10**17, 2.5e17),
        ("binomial(1e18, 1e-9)", 10**9, 1e9),
        ("binomial(1e18, 1e-17)", 10, 10),
        ("binomial(1e15, 0.75)", 75 * 10**13, 1.875e14),
        ("binomial(1e12, 1 - 2^-38)", 10**12 - 10**12 / 2**38, 10**12 / 2**38),
        ("negbinomial(1e17, 0.5)", 10**17, 2e17),
        ("geometric(1e-16)", 10**16, 1e32),
        ("geometric(1e-16, counting=failures)", 10**16, 1e32),
        ("betabinomial(1e17, 1e18, 1e18)", 5 * 10**16, 2.625e16),
        ("multinomial(1e18, 0.25, 0.25, 0.5)", 25 * 10**16, 1.875e17),
        ("hypergeometric(population=1.8e9, successes=9e8, draws=9e8)", 45 * 10**7, 1.125e8),
        ("gamma(1e20, rate=1)", 10**20, 1e20),
        ("chi2(1e18)", 10**18, 2e18),
        ("beta(1e18, 1e18)", 0.5, 1.25e-19),
        ("t(1e18)", 0, 1),
        ("f(1e18, 1e18)", 1, 4e-18),
    ],
)
def test_mean_and_variance(family, mean, variance):
    draws = probcli.dist(family, sample=SIZE, seed=1).value
    draws = draws[:, 0] if draws.ndim > 1 else draws
    gaps = (draws - (mean if draws.dtype.kind == "i" else float(mean))).astype(float)
    assert abs(gaps.mean()) < 5 * np.sqrt(variance / SIZE)
    assert gaps.var() == pytest.approx(variance, rel=0.03, abs=0)


def test_huge_counts_are_as_often_odd_as_even():
    assert (probcli.dist("poisson(1e18)", sample=SIZE, seed=1).value % 2).mean() == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize(
    "family",
    ["normal(1e17, sd=1)", "cauchy(1e17, 1)", "gamma(1e32, rate=1)", "binomial(1e18, 1 - 1e-17)", "poisson(1e19)"],
)
def test_draws_that_floats_cannot_hold_are_refused(family):
    assert "limit of sampling" in refusal(["dist", family, "--sample", "5"])
