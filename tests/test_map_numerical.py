"""Posteriors with no closed form, against SciPy's densities and its own quadrature."""

import math

import numpy as np
import pytest
from scipy import integrate, optimize, stats

from tests.support import answers, close, document, exact, output, refusal, run

GAMMA, LOGNORMAL = ("gamma(3,rate=2)", stats.gamma(3, scale=0.5)), ("lognormal(0,sdlog=0.6)", stats.lognorm(0.6))
NORMAL, LAPLACE = ("normal(1,sd=2)", stats.norm(1, 2)), ("laplace(0.5,0.7)", stats.laplace(0.5, 0.7))
WAITS, COUNTS, SHARES = [0.4, 1.1, 1.3, 2.9, 3.5], [1, 2, 2, 5], [0.2, 0.5, 0.55, 0.9]

# The options, the unknown, the data, one observation's distribution, the prior, and the posterior's range.
PROBLEMS = [
    ("poisson", "rate", COUNTS, stats.poisson, LOGNORMAL, (0, 60)),
    (
        "binomial --trials 6",
        "p",
        COUNTS,
        lambda p: stats.binom(6, p),
        ("uniform(0.3,0.9)", stats.uniform(0.3, 0.6)),
        (0.3, 0.9),
    ),
    ("negbinomial --fix p=0.4", "r", COUNTS, lambda r: stats.nbinom(r, 0.4), GAMMA, (0, 30)),
    ("normal --fix sd=2", "mean", WAITS, lambda m: stats.norm(m, 2), LAPLACE, (-12, 14)),
    ("normal --fix mean=1", "sd", WAITS, lambda s: stats.norm(1, s), ("sd ~ exponential(1)", stats.expon()), (0, 50)),
    ("gamma --fix rate=1", "shape", WAITS, stats.gamma, LOGNORMAL, (0, 30)),
    ("weibull --fix shape=2", "scale", WAITS, lambda s: stats.weibull_min(2, scale=s), GAMMA, (0, 30)),
    ("beta --fix beta=2", "alpha", SHARES, lambda a: stats.beta(a, 2), GAMMA, (0, 30)),
    ("laplace --fix scale=1", "loc", WAITS, stats.laplace, NORMAL, (-12, 14)),
    ("uniform --fix low=0", "high", WAITS, lambda b: stats.uniform(0, b), GAMMA, (3.5, 40)),
]


@pytest.fixture(autouse=True)
def _numerical_but_for_the_slow_predictive_interval(request, monkeypatch):
    monkeypatch.setattr("probcli.core.map.problem.by_kernel", lambda *_: None)
    if request.function is not test_against_independent_integration:
        monkeypatch.setattr("probcli.core.map.predictive.predictive_bounds", lambda *_: [None, None])


def listed(data):
    return ",".join(map(str, data))


class Reference:
    """A fixed Gauss rule on many small cells, with an edge at every place where a density may have a corner."""

    def __init__(self, log_joint, low, high, corners=()):
        self.log_joint, self.low, self.high, self.corners = log_joint, low, high, [*corners]
        self.mass = 1
        self.mass = self.mean(lambda x: 1)

    def mean(self, function, high=None, corners=()):
        high = self.high if high is None else high
        near = self.low + (high - self.low) * np.logspace(-12, -2, 40)
        inner = [x for x in (*self.corners, *corners) if self.low < x < high]
        edges = np.unique([*np.linspace(self.low, high, 200), *near, *inner])
        nodes, weights = np.polynomial.legendre.leggauss(20)
        halves = np.diff(edges)[:, None] / 2
        x = edges[:-1, None] + halves * (1 + nodes)
        with np.errstate(all="ignore"):
            return (np.exp(self.log_joint(x)) * function(x) * halves * weights).sum() / self.mass


@pytest.mark.parametrize(("options", "name", "data", "law", "prior", "ends"), PROBLEMS, ids=[p[0] for p in PROBLEMS])
def test_against_independent_integration(options, name, data, law, prior, ends):
    found = answers(f"map {options} --data {listed(data)} --prior '{prior[0]}' --level 0.9 --ask 'P({name} < 0.8)'")
    discrete = data is COUNTS

    def log_joint(theta):
        one = law(theta)
        return prior[1].logpdf(theta) + sum((one.logpmf if discrete else one.logpdf)(x) for x in data)

    reference = Reference(log_joint, *ends, corners=[0.5, *data])
    grid = np.linspace(*ends, 20001)[1:-1]
    with np.errstate(all="ignore"):
        assert log_joint(found[f"map.{name}"]) >= log_joint(grid).max() - 1e-12
    assert close(found["log_evidence"], math.log(reference.mass), 1e-10)
    assert close(found[f"posterior_mean.{name}"], reference.mean(lambda x: x), 1e-10)
    assert close(found["probability"], reference.mean(lambda x: 1, 0.8) if ends[0] < 0.8 else 0, 1e-9)
    assert close(found["predictive.mean"], reference.mean(lambda x: law(x).mean()), 1e-10)
    for end, q in (("low", 0.05), ("high", 0.95)):
        assert close(reference.mean(lambda x: 1, found[f"{end}.{name}"]), q, 1e-8)
        at = found[f"predictive.{end}"]
        before, reached = (reference.mean(lambda x, k=k: law(x).cdf(k), corners=[k]) for k in (at - 1, at))
        assert before < q <= reached if discrete else close(reached, q, 1e-8)


@pytest.mark.parametrize(("scale", "mode"), [("0.5", "4/3"), ("1/6", "0"), ("0.1", "0"), ("1/5", "1/3")])
def test_a_laplace_prior_soft_thresholds_exactly(scale, mode):
    found = document(f"map gaussian --data 1,2,3 --fix sd=1 --prior 'laplace(0,{scale})'")
    assert found["exact"]["map"]["mean"] == mode


def test_the_penalties_are_named():
    problem = "map gaussian --data 1,2,3 --fix sd=1 --prior"
    assert "L1 penalty" in output(f"{problem} 'laplace(0,0.1)'")
    assert "L2 penalty" in output(f"{problem} 'normal(0,sd=2)' --explain lambda")
    assert exact(f"{problem} 'normal(0,sd=2)'")["lambda"] == 0.25


def test_the_highest_of_several_peaks_is_found():
    centre, near = 1, 10
    found = answers(f"map cauchy --data -10,10 --fix scale=0.1 --prior 'normal({centre},sd=20)'")

    def fall(x):
        return (x - centre) ** 2 / 800 + sum(math.log1p(((x - seen) / 0.1) ** 2) for seen in (-10, 10))

    assert close(found["map.loc"], optimize.minimize_scalar(fall, (near - 0.1, near, near + 0.1)).x, 1e-7)
    mass = [
        integrate.quad(lambda x, k=k: x**k * math.exp(-fall(x)), -200, 200, points=[-10, 10], limit=200)[0]
        for k in (0, 1)
    ]
    assert close(found["posterior_mean.loc"], mass[1] / mass[0], 1e-6)


def test_a_narrow_prior_far_from_the_data_keeps_its_peak():
    found = answers("map normal --data 100 --fix sd=30 --prior 'cauchy(0,0.001)'")
    assert 0 < found["map.mean"] < 1e-6


def test_a_sharp_peak_from_a_billion_trials():
    found = answers("map bernoulli --successes 3e8 --trials 1e9 --prior 'p ~ uniform(0.1,0.9)'")
    law = stats.beta(3e8 + 1, 7e8 + 1)
    assert found["map.p"] == 0.3
    assert close(found["posterior_mean.p"], law.mean(), 1e-14)
    assert close(found["low.p"], law.ppf(0.025), 1e-11)


def test_a_prior_is_cut_to_the_domain_and_says_so():
    problem = "map bernoulli --successes 2 --trials 3 --prior 'uniform(-1,1)'"
    assert close(answers(problem)["log_evidence"], math.log(1 / 12), 1e-11)
    assert "is cut" in run(f"{problem} -q").err


def test_a_small_probability_keeps_its_digits():
    found = answers("map poisson --data 4,7 --prior 'chi2(4)' --ask 'P(rate > 60)'")
    assert close(found["probability"], stats.gamma(13, scale=1 / 2.5).sf(60), 1e-9)


def test_modes_at_an_end_and_at_a_pole():
    assert "last value that the prior allows" in " ".join(
        output("map bernoulli --successes 9 --trials 10 --prior 'uniform(0,0.5)'").split()
    )
    problem = "map poisson --data 0,0 --prior 'chi2(1)'"
    found = answers(problem)
    assert found["map.rate"] == 0
    assert close(found["high.rate"], stats.gamma(0.5, scale=1 / 2.5).ppf(0.975), 1e-10)
    assert "without bound" in output(problem)


def test_means_that_do_not_exist():
    assert answers("map cauchy --data 1,2,4 --fix loc=0 --prior 'exponential(1)'")["predictive.mean"] is None
    assert answers("map exponential --data 1,2 --prior 'mean ~ flat'")["posterior_mean.mean"] == "inf"
    assert answers("map pareto --data 2,3,4 --fix scale=1 --prior 'gamma(2,rate=1)'")["predictive.mean"] == "inf"


def test_a_mean_that_barely_exists_is_not_called_infinite():
    done = run("map exponential --data 1 --prior 'mean ~ invgamma(0.02,1)' --get posterior_mean")
    assert "is finite" in done.err
    assert "inf" not in done.out


def test_a_likelihood_with_a_corner_at_every_value():
    data = np.round(np.random.default_rng(5).laplace(3, 1, 40), 3)
    found = answers(f"map laplace --data {listed(data)} --fix scale=1 --prior '{NORMAL[0]}'")
    reference = Reference(lambda m: NORMAL[1].logpdf(m) - sum(abs(x - m) for x in data), 0, 6, data)
    assert found["map.loc"] == np.sort(data)[19]
    assert close(found["posterior_mean.loc"], reference.mean(lambda x: x), 1e-10)


def test_censored_data():
    found = answers("map weibull -c t --observed d --fix shape=1 --prior 'invgamma(3,2)'", "t,d\n1,1\n2,0\n4,1\n")
    assert close(found["map.scale"], 9 / 6)
    assert close(found["low.scale"], stats.invgamma(5, scale=9).ppf(0.025), 1e-10)


@pytest.mark.parametrize(
    ("problem", "words"),
    [
        ("t --data 1,2,9,-3 --fix loc=0,scale=1 --prior flat --ask 'P(df > 1)'", "improper"),
        ("laplace --data 1 --fix loc=0 --prior flat --ask 'P(scale > 1)'", "improper"),
        ("normal --data 1,1,1 --fix mean=1 --prior 'exponential(1)'", "no spread"),
        ("uniform --data 1,5 --fix low=0 --prior 'uniform(0,4)'", "the data allow"),
        ("poisson --data 1 --prior 'uniform(-2,-1)'", "no probability"),
        ("poisson --data 4 --prior 'lognormal(1e9,1)'", "limit of 1,000"),
        ("poisson --events 4 --exposure 1e999999 --prior flat", "limit of 1,000"),
        ("bernoulli --successes 3 --trials 1e400 --prior 'normal(0,1)'", "limit of 30"),
    ],
)
def test_a_posterior_that_does_not_exist_or_is_past_a_limit_is_refused(problem, words):
    assert words in refusal(f"map {problem}")
