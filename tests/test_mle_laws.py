"""Laws that hold for the fit of every family. SciPy supplies the draws, the densities and a rival optimiser."""

import math
from functools import cache

import numpy as np
import pytest
from scipy import optimize, stats
from support import answers, close, flatten

import probcli
from probcli.commands.likelihoods import read_likelihoods
from probcli.core import families
from probcli.core.mle.estimate import maximum
from probcli.core.mle.forms import multiplied_out
from probcli.core.numeric.real import Real, real, working_digits
from probcli.core.solution.answers import leaves

# Each family's true parameters, and its distribution in SciPy.
TRUTH = {
    "bernoulli": ({"p": 0.3}, stats.bernoulli),
    "binomial": ({"n": 8, "p": 0.3}, stats.binom),
    "poisson": ({"rate": 2.5}, lambda rate: stats.poisson(rate)),
    "geometric": ({"p": 0.3}, stats.geom),
    "negbinomial": ({"r": 2, "p": 0.3}, lambda r, p: stats.nbinom(r, p)),
    "betabinomial": ({"n": 9, "alpha": 1, "beta": 2}, lambda n, alpha, beta: stats.betabinom(n, alpha, beta)),
    "discrete-uniform": ({"low": 10, "high": 400}, lambda low, high: stats.randint(low, high + 1)),
    "normal": ({"mean": 3, "sd": 2}, lambda mean, sd: stats.norm(mean, sd)),
    "lognormal": ({"meanlog": 1, "sdlog": 0.5}, lambda meanlog, sdlog: stats.lognorm(sdlog, scale=np.exp(meanlog))),
    "exponential": ({"rate": 2}, lambda rate: stats.expon(scale=1 / rate)),
    "gamma": ({"shape": 2.5, "rate": 3}, lambda shape, rate: stats.gamma(shape, scale=1 / rate)),
    "invgamma": ({"shape": 3, "scale": 2}, lambda shape, scale: stats.invgamma(shape, scale=scale)),
    "weibull": ({"shape": 1.7, "scale": 4}, lambda shape, scale: stats.weibull_min(shape, scale=scale)),
    "pareto": ({"shape": 2, "scale": 1.5}, lambda shape, scale: stats.pareto(shape, scale=scale * (1 - 1e-15))),
    "beta": ({"alpha": 2, "beta": 5}, lambda alpha, beta: stats.beta(alpha, beta)),
    "uniform": ({"low": 1, "high": 4}, lambda low, high: stats.uniform(low, (high - low) * (1 + 1e-15))),
    "t": ({"df": 1.5, "loc": 1, "scale": 2}, stats.t),
    "chi2": ({"df": 4}, stats.chi2),
    "f": ({"df1": 2, "df2": 3}, lambda df1, df2: stats.f(df1, df2)),
    "laplace": ({"loc": 1, "scale": 2}, stats.laplace),
    "logistic": ({"loc": 1, "scale": 2}, stats.logistic),
    "cauchy": ({"loc": 1, "scale": 2}, stats.cauchy),
    "gumbel": ({"loc": 1, "scale": 2}, stats.gumbel_r),
}
NOT_SMOOTH = ("discrete-uniform", "uniform", "pareto", "laplace")
CENSORED_KINDS = ("exponential", "weibull", "gamma", "uniform", "laplace")
CONTINUOUS = [name for name in TRUTH if not families.find(name).discrete]
PROBLEMS = [
    *((name, False, "") for name in TRUTH),
    *((name, True, "") for name in CONTINUOUS),
    *(
        (name, False, held)
        for name, (truth, _) in TRUTH.items()
        if len(truth.keys() - {"n"}) > 1
        for held in truth
        if held != "n"
    ),
]


def draw(name, size, seed):
    truth, distribution = TRUTH[name]
    return np.array([float(f"{x:.7g}") for x in distribution(**truth).rvs(size, random_state=seed)])


def fixed(name, held=""):
    return {key: value for key, value in TRUTH[name][0].items() if key in ("n", held)}


@cache
def problem(name, censored, held):
    """The options of a fit, and the log-likelihood by SciPy as a function of the free parameters."""
    x, seen, fix = draw(name, 30, 1), np.ones(30, bool), fixed(name, held)
    if censored:
        limit = np.maximum(np.roll(x, 1), np.roll(x, 2))
        x, seen = np.minimum(x, limit), x <= limit
    options = {"data": {"x": x.tolist(), "seen": (seen * 1).tolist()}, "column": "x", "fix": fix or None}
    free = [key for key in TRUTH[name][0] if key not in fix]

    def loglik(point):
        at = TRUTH[name][1](**fix, **dict(zip(free, point, strict=True)))
        with np.errstate(all="ignore"):
            found = (at.logpdf if name in CONTINUOUS else at.logpmf)(x[seen]).sum() + at.logsf(x[~seen]).sum()
        return found if np.isfinite(found) else -1e300

    return options | {"observed": "seen" if censored else None}, free, loglik


@cache
def fitted(name, censored, held):
    return probcli.mle(name, **problem(name, censored, held)[0])


def test_every_family_of_one_variable_has_an_estimator():
    assert {family.name for family in families.every() if family.estimator} == set(TRUTH)


@pytest.mark.parametrize(("name", "censored", "held"), PROBLEMS)
def test_the_fit_agrees_with_scipys_densities(name, censored, held):
    _, free, loglik = problem(name, censored, held)
    found = fitted(name, censored, held).answers
    best = np.array([found["estimate"][key] for key in free], float)
    assert found["loglik"] == pytest.approx(loglik(best), rel=1e-10)
    assert found["aic"] == pytest.approx(2 * len(free) - 2 * loglik(best), rel=1e-10)

    nudges = np.diag(1e-3 * np.array([found["se"][key] or 1000 * (name == "discrete-uniform") or 1 for key in free]))
    assert all(loglik(best + way * nudge) <= found["loglik"] + 1e-10 for nudge in nudges for way in (1, -1))
    if name not in NOT_SMOOTH:
        corners = [(a, b) for a in (1, -1) for b in (1, -1)]
        curvature = [
            [sum(a * b * loglik(best + a * u + b * v) for a, b in corners) / (4 * u.sum() * v.sum()) for v in nudges]
            for u in nudges
        ]
        errors = np.sqrt(np.diag(np.linalg.inv(-np.array(curvature))))
        assert [found["se"][key] for key in free] == pytest.approx(errors, rel=1e-4)


@pytest.mark.parametrize("name", CONTINUOUS)
def test_scipys_optimum_is_no_higher(name):
    _, free, loglik = problem(name, False, "")
    start = [TRUTH[name][0][key] for key in free]
    rival = optimize.minimize(lambda point: -loglik(point), start, method="Nelder-Mead", options={"maxfev": 30})
    assert -rival.fun <= fitted(name, False, "")["loglik"] + 1e-10


@pytest.mark.parametrize("name", TRUTH)
def test_the_score_as_shown_is_zero_at_the_estimate(name):
    likelihood = read_likelihoods(name, None, problem(name, False, "")[0]).groups[""]
    with working_digits(32):
        fit = maximum(likelihood)
        scores = [likelihood.model.partial(parameter) for parameter in likelihood.free if parameter not in fit.edges]
        assert all(abs(real(score).mid) < 1e-22 for score in likelihood.values(scores, fit.values))
        for product in multiplied_out(likelihood)[1:]:
            assert close(real(likelihood.values([product], fit.values)[0]).mid.ln(), real(fit.loglik).mid, 1e-25)


@pytest.mark.parametrize(
    ("name", "censored"), [*((name, False) for name in TRUTH), *((name, True) for name in CENSORED_KINDS)]
)
def test_large_data_agree_with_small_within_their_error_bounds(name, censored, tmp_path, monkeypatch):
    options = dict(problem(name, censored, "")[0])
    precise = dict(leaves(fitted(name, censored, "").solution.values))
    rows = zip(*options.pop("data").values(), strict=True)
    (path := tmp_path / "data.csv").write_text("x,seen\n" + "".join(f"{x},{seen}\n" for x, seen in rows))
    monkeypatch.setattr("probcli.inputs.files.bytes.stream.SMALL_BYTES", 0)
    result = probcli.mle(name, path, **options)
    assert result.solution.blocks()
    for key, value in leaves(result.solution.values):
        with working_digits(40):
            assert value == precise[key] or real(value - precise[key]).may_be_zero, key
            if isinstance(value, Real) and key[0] in ("estimate", "loglik"):
                assert value.error < abs(value.mid) / 10**9, key


def test_intervals_cover_the_truth_at_about_their_level(monkeypatch):
    # At a level of a half, few fits tell too wide from too narrow. Floats alone make them quick.
    monkeypatch.setattr("probcli.core.mle.likelihood._PRECISE_ROWS", 0)
    monkeypatch.setattr("probcli.core.mle.estimate._RESTARTED_ROWS", 0)
    fits, covered = 16, {}
    for seed, (name, (truth, _)) in enumerate(TRUTH.items()):
        size = 120 if name in ("t", "f", "negbinomial", "betabinomial") else 30
        data = {"x": draw(name, fits * size, seed).tolist(), "fit": [f"f{i}" for i in range(fits) for _ in range(size)]}
        groups = probcli.mle(name, data=data, by="fit", fix=fixed(name) or None, level=0.5)["groups"].values()
        for key in truth.keys() - {"n"}:
            covered[name, key] = sum(group["low"][key] <= truth[key] <= group["high"][key] for group in groups)
    assert {key: count for key, count in covered.items() if abs(count - fits / 2) > 3 * math.sqrt(fits / 4)} == {}
    assert sum(covered.values()) / (fits * len(covered)) == pytest.approx(0.5, abs=0.07)


@pytest.mark.parametrize("name", ["gamma", "weibull", "cauchy", "gumbel", "laplace"])
def test_the_scale_of_the_data_changes_no_digit(name):
    data, power = [1.2, 0.7, 3.1, 2.2, 0.4, 1.5, 9.9], -200
    plain = flatten(probcli.mle(name, data=data).answers)
    scaled = answers(f"mle {name} --data {','.join(f'{x}e{power}' for x in data)}")
    for key in (key for key in plain if key.startswith(("estimate", "se"))):
        factor = 10.0 ** (power * {"loc": 1, "scale": 1, "rate": -1}.get(key.split(".")[1], 0))
        assert close(scaled[key], plain[key] * factor), key
