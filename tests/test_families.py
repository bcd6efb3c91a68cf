"""Laws that every family must obey, and agreement with SciPy and with a reference in mpmath."""

import random
import shlex
from fractions import Fraction
from itertools import pairwise

import dist_reference
import numpy as np
import pytest
from scipy import integrate, stats
from support import answers, close

from probcli.core import families
from probcli.core.dist import peers
from probcli.core.families.distribution import Distribution
from probcli.core.families.event import Event
from probcli.core.formula.expr import Num, Sym, evaluate
from probcli.core.numeric.real import INF, working_digits
from probcli.inputs.options.distributions import from_settings, read_distribution

# With every parameter off its default, and tails light enough for four moments.
WRITTEN = [
    "bernoulli(0.3)",
    "binomial(12, 0.35)",
    "poisson(4.5)",
    "geometric(0.3)",
    "geometric(0.3, counting=failures)",
    "negbinomial(2.5, 0.4)",
    "negbinomial(3, 0.4, counting=trials)",
    "hypergeometric(population=30, successes=22, draws=12)",
    "hypergeometric(population=3, successes=1, draws=2)",
    "betabinomial(14, 2.5, 4)",
    "betabinomial(14, 3, 2)",
    "discrete-uniform(-2, 7)",
    "categorical(0.2, 0.5, 0.3)",
    "categorical(7=0.2, -1=0.45, 3=0.35)",
    "normal(3, sd=2)",
    "normal(-1, var=2)",
    "lognormal(0.5, sdlog=0.3)",
    "exponential(1/3)",
    "exponential(mean=4)",
    "gamma(2.5, rate=3)",
    "gamma(4, scale=0.3)",
    "invgamma(11, 2)",
    "weibull(shape=1.7, scale=3)",
    "pareto(shape=12, scale=2)",
    "beta(2.5, 4)",
    "uniform(-1, 2.5)",
    "t(11.5, 2, 3)",
    "chi2(5)",
    "f(5, 23)",
    "laplace(1, 2)",
    "logistic(-1, 0.5)",
    "cauchy(2, 3)",
    "gumbel(3, 2)",
]
VECTORS = ["categorical(a=0.2, b=0.8)", "multinomial(6, 0.2, 0.5, 0.3)", "dirichlet(2, 3.5, 4)"]
VECTORS += ["mvnormal((1, -2), ((2, 0.6), (0.6, 1)))"]
LEVELS = [Fraction(1, 1000), Fraction(31, 100), Fraction(93, 100)]


@pytest.fixture(autouse=True)
def _precision():
    with working_digits(32):
        yield


@pytest.fixture(params=WRITTEN)
def d(request):
    return read_distribution("", request.param)


def in_scipy(distribution):
    return eval(peers.summary(distribution).rows[0][1], {"stats": stats, "np": np})


def expectation(d, function):
    """By summing or integrating the density alone."""
    low, high = map(float, d.support)
    if d.family.discrete:
        return sum(function(k) * float(d.density(k)) for k in range(int(low), int(min(high, 150)) + 1))
    density = d.density_function()
    pieces = pairwise([low, float(d.median()), high])
    return sum(integrate.quad(lambda x: function(x) * float(density(Fraction(x))), *ends)[0] for ends in pieces)


def test_the_laws_cover_every_family():
    covered = {read_distribution("", text).family.name for text in WRITTEN + VECTORS}
    assert covered == set(families.NAMES)
    assert len(covered) == 28


def test_the_mass_is_one_and_the_mean_matches_the_density(d):
    assert expectation(d, lambda x: 1) == pytest.approx(1, rel=1e-7)
    if d.mean() is not None:
        assert expectation(d, lambda x: x) == pytest.approx(float(d.mean()), rel=1e-7)


def test_the_summary_agrees_with_scipy(d):
    found, peer = answers(["dist", str(d)]) if not d.family.outcomes else None, in_scipy(d)
    ours = [d.mean(), d.variance(), d.skewness(), d.kurtosis()]
    theirs = peer.stats(moments="mvsk") if d.given.get("population") != 3 else stats.bernoulli(2 / 3).stats("mvsk")
    assert [np.nan if x is None else float(x) for x in ours] == pytest.approx(theirs, rel=1e-9, abs=1e-12, nan_ok=True)
    if found:
        assert found["entropy"] == pytest.approx(peer.entropy(), rel=1e-9)
        assert found["median"] == pytest.approx(peer.median(), rel=1e-9)


def test_the_tails_sum_to_one_and_grow_by_the_density(d):
    for x in map(d.quantile, LEVELS):
        assert close(float(d.cdf(x) + d.sf(x)), 1)
        step = 1 if d.family.discrete else Fraction(1, 10**12)
        assert close(float((d.cdf(x) - d.cdf(x - step)) / step), float(d.density(x)), 1e-7)


def test_quantiles_round_trip(d):
    for q in LEVELS:
        x, y = d.quantile(q), d.upper_quantile(q)
        if d.family.discrete:
            assert d.cdf(x - 1) < q <= d.cdf(x)
            assert d.sf(y) <= q < d.sf(y - 1)
        else:
            assert close(float(d.cdf(x)), q)
            assert close(float(d.sf(y)), q)


def test_the_mode_is_the_peak(d):
    if (mode := d.mode()) is None:
        assert d.family.name in ("uniform", "discrete-uniform")
    else:
        step = 1 if d.family.discrete else Fraction(1, 1000)
        assert all(d.density(mode) >= d.density(x) for x in [mode - step, mode + step, *map(d.quantile, LEVELS)])


def test_the_edges_of_the_support(d):
    low, high = d.support
    assert (d.cdf(low - 1), d.sf(low - 1), d.cdf(high), d.sf(high), d.density(low - 1)) == (0, 1, 1, 0, 0)
    assert (d.quantile(0), d.quantile(1), d.upper_quantile(0), d.upper_quantile(1)) == (low, high, high, low)
    assert d.probability(Event()) == 1


def test_an_interval_is_the_sum_of_its_parts(d):
    a, b = d.quantile(LEVELS[1]), d.quantile(LEVELS[2])
    parts = [Event(high=a, high_open=True), Event(a, b), Event(b, low_open=True)]
    assert close(float(sum(map(d.probability, parts))), 1)


def test_formulas_need_no_values_to_be_built(d):
    if not d.family.outcomes:
        x = d.quantile(LEVELS[1])
        values = {symbol.name: symbol.value for symbol in d.symbols} | {"x": x}
        unbound = [Sym("x"), *(Sym(symbol.name) for symbol in d.symbols)]
        assert close(float(evaluate(d.family.density(*unbound), values)), float(d.density(x)))
        assert not d.family.elementary or close(float(evaluate(d.family.sf(*unbound), values)), float(d.sf(x)))


def test_draws_follow_the_distribution(d):
    draws = d.sample(20_000, np.random.default_rng(1))
    for x in map(d.quantile, LEVELS[1:]):
        assert np.mean(draws <= float(x)) == pytest.approx(float(d.cdf(x)), abs=0.015)


@pytest.mark.parametrize("text", VECTORS)
def test_a_vector_agrees_with_scipy_and_with_its_draws(text):
    d = read_distribution("", text)
    draws = d.sample(40_000, np.random.default_rng(1))
    draws = np.eye(len(d.labels))[draws] if draws.ndim == 1 else draws
    assert np.array(d.means(), float) == pytest.approx(draws.mean(axis=0), abs=0.03)
    assert np.array(d.covariances(), float) == pytest.approx(np.cov(draws.T), rel=0.05)
    peer = in_scipy(d)
    assert float(d.density([Fraction(x) for x in draws[0].tolist()])) == pytest.approx(
        (peer.pmf if d.family.discrete else peer.pdf)(draws[0])
    )
    if d.family.entropy:
        assert float(d.formula(d.family.entropy).value) == pytest.approx(peer.entropy())


@pytest.mark.parametrize("family", families.every(), ids=lambda family: family.name)
def test_a_record_is_consistent(family):
    assert all(families.find(name.upper()) is family for name in (family.name, *families.NAMES[family.name]))
    assert answers(f"dist {family.name} {family.example}")
    words = shlex.split(family.example)[:-2]
    d = from_settings(family, {name[2:]: value for name, value in zip(words[::2], words[1::2], strict=True)}, str)
    for parameter in family.parameters:
        for form in parameter.forms:
            assert close(float(form.to_parameter(Num(d[form.name])).value), float(d[parameter.name]))


@pytest.mark.parametrize("family", [*dist_reference.DISCRETE, *dist_reference.CONTINUOUS])
def test_random_problems_agree_with_the_reference(family):
    # The reference is slow to integrate, so a density gets 50 digits only where a special function is at stake.
    digits = 50 if family in (*dist_reference.DISCRETE, "normal", "gamma") else 17
    assert list(dist_reference.faults(family, random.Random(family), 1e7, digits)) == []


@pytest.mark.parametrize(
    ("text", "moments"),
    [
        ("t(1)", (None, None, None, None)),
        ("t(2)", (0, INF, None, None)),
        ("t(4)", (0, 2, 0, INF)),
        ("pareto(shape=1, scale=1)", (INF, None, None, None)),
        ("invgamma(3, 2)", (1, 1, INF, INF)),
        ("f(2, 4)", (2, INF, None, None)),
        ("binomial(5, 0)", (0, 0, None, None)),
    ],
)
def test_moments_that_are_infinite_or_undefined(text, moments):
    d = read_distribution("", text)
    assert (d.mean(), d.variance(), d.skewness(), d.kurtosis()) == moments


def test_a_variance_that_was_given_stays_exact():
    d = Distribution.of("normal", var=2)
    assert all(isinstance(value, int | Fraction) and value == 2 for value in (d.variance(), d["variance"]))
