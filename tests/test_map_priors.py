"""Discrete and typed priors, typed models, derivations and differences, against fractions, SciPy and SymPy."""

import math
import random
from fractions import Fraction as F

import numpy as np
import pandas as pd
import pytest
import sympy
from scipy import integrate, optimize, stats

import probcli
from tests.support import answers, close, document, exact, output, refusal, run

COIN = "map bernoulli --successes 70 --trials 100 --prior 'beta(2,2)'"


def got(command, *names):
    """Only these answers are computed."""
    printed = output(command + "".join(f" --get {name}" for name in names))
    return [float(line.split("\t")[-1]) for line in printed.splitlines()]


def test_the_default_is_a_hand_solution():
    shown = output(COIN)
    assert len(shown.splitlines()) <= 40
    assert "∝ p⁷¹(1 − p)³¹" in shown
    assert "(72 − 1)/(72 + 32 − 2)" in shown
    assert "Derivative" not in shown
    assert all(piece in output(f"{COIN} --full") for piece in ("71(1 − p) = 31p", "< 0"))
    assert not any(word in shown for word in ("evidence", "interval", "next observation", "scaled to its peak"))
    assert "90% credible interval for p" in output(f"{COIN} --level 0.9")
    assert "Log evidence" in output(f"{COIN} --explain log_evidence")


@pytest.mark.parametrize("prior", ["flat", "beta(1,1)"])
def test_an_ab_test_is_short(prior):
    shown = output(f"map bernoulli --successes A=120,B=145 --trials 1000 --prior '{prior}'")
    assert len(shown.splitlines()) < 60
    assert "Beta(146, 856)" in shown
    assert "p_highest" not in shown


def test_what_is_not_asked_is_not_computed(monkeypatch):
    monkeypatch.setattr("probcli.core.map.integrals.Curve", None)
    assert got("map poisson --data 4,7 --prior 'lognormal(1,sdlog=0.5)'", "mle") == [5.5]


def test_ties_are_called_ties():
    assert "a tie" in output("map bernoulli --successes A=12,B=12 --trials 100 --prior flat")
    assert "9, 10 tie" in run("map binomial --fix p=0.3 --data 3 --prior 'discrete-uniform(1,20)' -q").err


@pytest.mark.parametrize("seed", range(5))
def test_a_discrete_prior_is_bayes_theorem(seed):
    rng = random.Random(seed)
    weights = {F(k, 10): rng.randint(1, 9) for k in sorted(rng.sample(range(11), 4))}
    prior, k = {p: F(w, sum(weights.values())) for p, w in weights.items()}, rng.randint(0, 6)
    joint = {p: chance * math.comb(6, k) * p**k * (1 - p) ** (6 - k) for p, chance in prior.items()}
    posterior = {p: share / sum(joint.values()) for p, share in joint.items()}
    typed = ",".join(f"{p}={chance}" for p, chance in reversed(prior.items()))
    found = exact(f"map binomial --successes {k} --trials 6 --prior 'discrete({typed})' --ask 'P(p <= 0.5)'")
    assert {p: found[f"posterior.{float(p):g}"] for p in prior} == posterior
    assert found["map.p"] == max(posterior, key=posterior.get)
    assert (
        found["posterior_mean.p"] == sum(p * chance for p, chance in posterior.items()) == found["predictive.mean"] / 6
    )
    assert found["probability"] == sum(chance for p, chance in posterior.items() if 2 * p <= 1)
    assert found["low.p"] == min(p for p in prior if sum(posterior[q] for q in prior if q <= p) >= F(1, 40))


def test_the_locomotive():
    problem = "map 'discrete-uniform(1, m)' --data 60 --prior"
    mode, mean = got(f"{problem} 'discrete-uniform(1, 1000)'", "map", "posterior_mean")
    assert mode == 60
    assert close(mean, 941 / sum(F(1, m) for m in range(60, 1001)))
    (mean,) = got(f"{problem} 'pmf(m, 1, 100)'", "posterior_mean")
    assert mean == 80


def test_a_discrete_prior_with_continuous_data():
    found = answers("map normal --data 1,3 --fix sd=1 --prior 'discrete(0=1/4,3=3/4)'")
    joint = [chance * stats.norm(mean).pdf([1, 3]).prod() for mean, chance in ((0, 0.25), (3, 0.75))]
    assert close(found["log_evidence"], math.log(sum(joint)), 1e-12)
    assert close(np.dot(joint, stats.norm([0, 3]).cdf(found["predictive.low"])) / sum(joint), 0.025, 1e-12)


@pytest.mark.parametrize(
    ("problem", "conjugate"),
    [
        ("bernoulli --successes 3 --trials 5 --prior 'pdf(2*p, 0, 1)'", {"alpha": 5, "beta": 3}),
        ("bernoulli --successes 3 --trials 5 --prior 'uniform(0, 1)'", {"alpha": 4, "beta": 3}),
        ("poisson --data 4,7 --prior 'exponential(2)'", {"shape": 12, "rate": 4}),
        ("exponential --data 1,2 --prior 'mean ~ invgamma(3,2)'", {"shape": 5, "scale": 5}),
        ("'normal(mu, sd=2)' --data 2,3 --prior 'normal(0,1)'", {"mean": F(5, 6), "variance": F(2, 3)}),
        ("'uniform(0, theta)' --data 2,3 --prior 'pareto(shape=2, scale=1)'", {"shape": 4, "scale": 3}),
        ("'discrete(0=(1-t)/2, 1=1/2, 2=t/2)' --counts 0=2,1=3,2=5 --prior 'beta(2,2)'", {"alpha": 7, "beta": 4}),
    ],
)
def test_a_posterior_is_recognised_whatever_it_is_called(problem, conjugate):
    for name, value in conjugate.items():
        assert F(output(f"map {problem} --get conjugate.{name} --exact")) == value


def test_a_typed_prior_with_a_corner():
    def weight(p):
        return 4 * min(p, 1 - p) * p**7 * (1 - p) ** 2

    mass, moment = (integrate.quad(lambda p, k=k: p**k * weight(p), 0, 1, points=[0.5])[0] for k in (0, 1))
    problem = "map bernoulli --successes 7 --trials 9 --prior 'pdf(min(p, 1-p), 0, 1)'"
    mode, mean, evidence = got(problem, "map", "posterior_mean", "log_evidence")
    assert mode == 0.7
    assert close(mean, moment / mass, 1e-12)
    assert close(evidence, math.log(mass), 1e-12)


def test_estimates_have_closed_forms():
    def formula(problem, name):
        return sympy.sympify(document(f"map {problem} --brief")["formulas"]["map"][name])

    assert formula("bernoulli --data 1,1,0 --prior 'beta(2,2)'", "p") == sympy.Rational(3, 5)
    assert formula("poisson --data 4,7 --prior 'normal(3,1)'", "rate").equals((1 + sympy.sqrt(45)) / 2)
    typed = "'pdf(theta*x^(theta-1), 0, 1)' --data 0.5,0.25 --prior 'gamma(2,rate=1)'"
    assert formula(typed, "theta").equals(3 / (1 + sympy.log(8)))


def test_a_gumbel_scale():
    def fall(s):
        return -stats.gumbel_r(0, s).logpdf([1, 2, 4]).sum() - stats.gamma(2).logpdf(s)

    found = answers("map gumbel --data 1,2,4 --fix loc=0 --prior 'scale ~ gamma(2,rate=1)'")
    assert close(found["map.scale"], optimize.minimize_scalar(fall, (0.5, 1.5, 5), tol=1e-12).x, 1e-7)
    below = integrate.quad(lambda s: math.exp(-fall(s)) * stats.gumbel_r(0, s).cdf(found["predictive.high"]), 0.05, 50)
    assert close(below[0] / math.exp(found["log_evidence"]), 0.975, 1e-8)


def test_sampled_integrals_say_so():
    problem = "map cauchy --fix scale=1 --prior 'normal(0,1)' --get posterior_mean --data"
    assert "sampled points" not in run(f"{problem} 1,2,3").err
    assert "sampled points" in run(f"{problem} {','.join(str(k / 10) for k in range(40))}").err


@pytest.mark.parametrize(
    ("problem", "mean", "half_width"),
    [
        ("poisson --events 0,0 --prior flat", 0, math.log(20)),
        ("normal --n 20,10 --mean 5,7 --fix sd=2 --prior flat", 2, stats.norm.ppf(0.975) * 0.6**0.5),
    ],
)
def test_the_difference_of_two_groups(problem, mean, half_width):
    assert got(f"map {problem}", "difference") == pytest.approx([mean, mean - half_width, mean + half_width], 1e-8)


def test_the_difference_of_two_proportions():
    mean, low, high = got("map bernoulli --successes A=1,B=30 --trials 5,40 --prior flat --level 0.9", "difference")
    a, b = stats.beta(2, 5), stats.beta(31, 11)
    assert close(mean, F(31, 42) - F(2, 7))
    for end, share in ((low, 0.05), (high, 0.95)):
        assert close(integrate.quad(lambda x, d=end: a.pdf(x) * b.cdf(x + d), 0, 1)[0], share, 1e-7)


def test_series_are_matched_by_label():
    successes, trials = pd.Series({"A": 10, "B": 30}), pd.Series({"B": 1000, "A": 20})
    found = probcli.map("bernoulli", successes=successes, trials=trials, prior="flat").exact["groups"]
    assert (found["A"]["map"]["p"], found["B"]["map"]["p"]) == (F(1, 2), F(3, 100))


def test_a_dirichlet_without_labels_ignores_the_order_of_rows():
    for data in ("b,a,a", "a,a,b"):
        assert exact(f"map categorical --data {data} --prior 'dirichlet(2,10)'")["map.a"] == F(3, 13)
    assert exact("map categorical --data 10,2,2 --prior 'dirichlet(2,10)'")["map.2"] == F(3, 13)
    assert "sorted order" in run("map categorical --data b,a,a --prior 'dirichlet(2,10)' -q").err
    assert exact("map categorical --counts b=1,a=2 --prior 'dirichlet(2,10)'")["map.a"] == F(11, 13)


# The model, the prior, and the mode by hand, in the sum s and the greatest value g of the data.
DERIVED = [
    ("bernoulli", "beta(a, b)", "(s + a - 1)/(n + a + b - 2)"),
    ("bernoulli", "uniform(a, b)", "Min(b, Max(a, s/n))"),
    ("poisson", "gamma(a, rate=b)", "(s + a - 1)/(n + b)"),
    ("exponential", "mean ~ invgamma(a, b)", "(s + b)/(n + a + 1)"),
    ("normal --fix sd=2", "normal(a, var=b)", "(a/b + s/4)/(1/b + n/4)"),
    ("normal --fix sd=1", "laplace(0, b)", "sign(s)*Max(Abs(s) - 1/b, 0)/n"),
    ("'uniform(0, theta)'", "pareto(shape=a, scale=b)", "Max(b, g)"),
    ("'uniform(0, theta)'", "gamma(a, rate=b)", "Max(g, (a - 1 - n)/b)"),
    ("'poisson(2*t)'", "pdf(t*exp(-t), 0, inf)", "(s + 1)/(2*n + 1)"),
]


@pytest.mark.parametrize(("model", "prior", "mode"), DERIVED)
def test_derived_modes(model, prior, mode):
    x = sympy.IndexedBase("x")
    derived = sympy.sympify(output(f"map {model} --prior '{prior}' --derive -q"), locals={"x": x})
    for data, a, b in (([1, 0, 1], 20, 30), ([0, 1], F(1, 10), F(1, 3)), ([1, 1, 1, 0], 9, F(1, 2))):
        letters = {"a": a, "b": b, "n": len(data)}
        found = derived.subs(letters | {"x_max": max(data)}).doit().subs({x[i]: v for i, v in enumerate(data, 1)})
        if a < b or "uniform(a" not in prior:
            assert found == sympy.sympify(mode).subs(letters | {"s": sum(data), "g": max(data)})


def test_a_derivation_gives_the_posterior_and_the_limit():
    found = answers("map uniform --fix low=0 --prior 'pareto(shape=k, scale=m)' --derive")
    assert sympy.sympify(found["conjugate.shape"]) == sympy.sympify("k + n")
    assert found["mle.high"] == "x_max"
    assert "a → 1, b → 1" in output("map bernoulli --prior 'beta(a, b)' --derive")
    assert "No closed form" in output("map cauchy --fix scale=1 --prior 'normal(m, sd=t)' --derive")


def test_a_false_formula_is_not_shown(monkeypatch):
    from probcli.core.map.kernels import KERNELS

    monkeypatch.setitem(KERNELS, "beta", KERNELS["beta"]._replace(parameters=lambda c, d, _: (c + 2, 1 - d)))
    found = answers("map bernoulli --prior 'beta(a, b)' --derive")
    assert found["map.p"] is None
    assert "conjugate.alpha" not in found


@pytest.mark.parametrize(
    ("problem", "words"),
    [
        ("bernoulli --data 1 --prior 'discrete(0.2=0.5,2=0.5)'", "the value 2"),
        ("bernoulli --data 1 --prior 'discrete(0.2=0.5,0.4=0.4)'", "sum to 1"),
        ("bernoulli --data 1 --prior 'discrete(0=1)'", "impossible"),
        ("bernoulli --data 1 --prior 'pdf(1,0,2)'", "reaches outside"),
        ("bernoulli --data 1 --prior 'pdf(p^a,0,1)'", "--derive"),
        ("bernoulli --data 1 --prior 'pdf(if(p<0.5,1,2),0,1)'", "one formula"),
        ("poisson --data 1 --prior 'discrete-uniform(1,1e9)'", "limit of 20,000"),
        ("'discrete-uniform(1,m)' --data 5 --prior 'exponential(1)'", "whole number"),
        ("bernoulli --data 1 --prior 'beta(a,b)' --derive", "takes no data"),
        ("poisson --prior 'gamma(n,rate=b)' --derive", "the letter n"),
    ],
)
def test_bad_input(problem, words):
    assert words in refusal(f"map {problem}")


@pytest.mark.parametrize(
    ("formula", "density"),
    [("Phi(3p)", lambda p: stats.norm.cdf(3 * p)), ("acos(p)", math.acos), ("asin(p)", math.asin)],
)
def test_a_prior_may_hold_an_arc_or_the_normal_cdf(formula, density):
    def loss(p):
        return -(p**3) * (1 - p) ** 7 * density(p)

    peak = optimize.minimize_scalar(loss, bounds=(0, 1), method="bounded", options={"xatol": 1e-10}).x
    found = answers(f"map bernoulli --successes 3 --trials 10 --prior 'pdf({formula}, 0, 1)'")
    mean = integrate.quad(lambda p: p * loss(p), 0, 1)[0] / integrate.quad(loss, 0, 1)[0]
    assert close(found["map.p"], peak, 1e-6)
    assert close(found["posterior_mean.p"], mean, 1e-6)
