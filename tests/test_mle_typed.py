"""`mle` on a model that is typed with letters. Expected values are worked by hand, or come from a search on a grid."""

import math
from fractions import Fraction

import numpy as np
import pytest
import sympy
from scipy import stats
from support import answers, document, exact, output, refusal, run

LOGS = math.log(0.2 * 0.5 * 0.9)


def estimates(model, options):
    return list(document(f"mle '{model}' {options}")["answers"]["estimate"].values())


@pytest.mark.parametrize(
    ("model", "data", "expected"),
    [
        ("pdf(theta*x^(theta-1), 0, 1)", "0.2,0.5,0.9", [-3 / LOGS]),
        ("pdf(cx^theta, 0, 1)", "0.2,0.5,0.9", [-3 / LOGS - 1]),
        ("pdf(theta*x^(theta-1), 0, 1), theta > 2", "0.2,0.5,0.9", [2]),
        ("pdf(if(x<1, t, 1-t), 0, 2)", "0.2,0.5,1,1.5,1.7", [0.4]),
        ("pdf(e^(t-x)*I(x>t), -inf, inf)", "0.5,2", [0.5]),
        ("pdf(2(t-x)/t^2, 0, t)", "1", [2]),
        ("bernoulli(Phi(t))", "1,0,0,1,1", [stats.norm.ppf(0.6)]),
        ("discrete(0=1-Φ(2t), 1=Φ(2t))", "1,0,0,0", [stats.norm.ppf(0.25) / 2]),
        ("bernoulli(1/2 + atan(t)/pi)", "1,0,1,1", [1]),
        ("pdf(l*e^(-l*x), 0, inf)", "1e-30,3e-30", [5e29]),
        ("pdf(exp(-|x-m|/b)/(2b), -inf, inf)", "2,1,7", [2, 2]),
        ("cdf(1-(a/x)^b, a, inf)", "2,3,7", [2, 3 / math.log(1.5 * 3.5)]),
        ("pmf(p(1-p)^(k-1), 1, inf)", "2,5,9", [3 / 16]),
        ("discrete(0=θ^2, 1=2θ(1-θ), 2=θ^2, 3=1-2θ)", "3,1,3,0,3,1,2,3", [(7 - 13**0.5) / 12]),
        ("discrete(0.2=t, 0.5=1-t)", "0.2,0.5,0.5", [1 / 3]),
        ("discrete(1=a, 2=b, 3=1-a-b)", "1,2,2,2", [0.25, 0.75]),
        ("discrete(AA=p^2, Aa=2p(1-p), aa=(1-p)^2)", "AA,Aa,AA,aa", [5 / 8]),
        ("uniform(-theta, theta)", "1,-4,2", [4]),
        ("uniform(m-a, m+a)", "3,4,6", [4.5, 1.5]),
        ("N(mu, sigma^2)", "1,2,6", [3, (14 / 3) ** 0.5]),
        ("die(m)", "1,2,5", [5]),
    ],
)
def test_estimates_worked_by_hand(model, data, expected):
    assert estimates(model, f"--data {data}") == pytest.approx(expected, rel=1e-14)


def triangle(x, t):
    return np.where(x < t, 2 * x / t, 2 * (1 - x) / (1 - t))


def trapezium(x, t):
    return np.minimum(np.minimum(x, 1 - x) / t, 1) / (1 - t)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("model", "density", "ends"),
    [
        ("pdf((1+a*(2x-1)), 0, 1)", lambda x, a: 1 + a * (2 * x - 1), (-1, 1)),
        ("pdf(6x(t-x)/t^3, 0, t)", lambda x, t: np.maximum(6 * x * (t - x) / t**3, 1e-300), (0.01, 3)),
        ("pdf(if(x<t, 2x/t, 2(1-x)/(1-t)), 0, 1)", triangle, (0.001, 0.999)),
        ("pdf(2min(x/t, (1-x)/(1-t)), 0, 1), 0<t<1", triangle, (0.001, 0.999)),
        ("pdf(min(x/t, 1, (1-x)/t)/(1-t), 0, 1), 0<t<1/2", trapezium, (0.001, 0.5)),
        ("pdf(max(t-|x|, 0)/t^2)", lambda x, t: np.maximum(t - abs(x), 1e-300) / t**2, (0.01, 3)),
        ("pdf(20/(pi*(1+400(x-t)^2)), -inf, inf)", lambda x, t: stats.cauchy.pdf(x, t, 0.05), (0, 1)),
        ("normal(mu, sd=2*mu)", lambda x, mu: stats.norm.pdf(x, mu, 2 * mu), (0.05, 2)),
    ],
)
def test_no_point_of_a_fine_grid_is_higher(model, density, ends, seed):
    x = np.random.default_rng(seed).uniform(0.05, 0.95, 6).round(2)
    found = answers(["mle", model, "--data", ",".join(map(str, x))])
    (estimate,) = (value for name, value in found.items() if name.startswith("estimate."))
    assert found["loglik"] == pytest.approx(np.log(density(x, estimate)).sum())
    assert np.log(density(x[:, None], np.linspace(*ends, 5_000))).sum(axis=0).max() <= found["loglik"] + 1e-9


@pytest.mark.parametrize(
    ("typed", "named"),
    [("gamma(a, rate=b)", "gamma"), ("pdf(l*e^(-l*x), 0, inf)", "exponential"), ("normal(m, var=v)", "normal")],
)
def test_a_typed_family_agrees_with_the_named_one(typed, named):
    ours, theirs = (document(["mle", model, "--data", "1,2,4,4.5"])["answers"] for model in (typed, named))
    for name in ("estimate", "se"):
        assert list(ours[name].values()) == pytest.approx(list(theirs[name].values())[:2], rel=1e-13)
    assert ours["aic"] == pytest.approx(theirs["aic"], rel=1e-14)


def test_a_table_gives_a_fraction_and_takes_every_option():
    command = "mle 'discrete(0=(1-t)/2, 1=1/2, 2=t/2)' --counts 0=20,1=30,2=50"
    assert exact(command)["estimate.t"] == Fraction(5, 7)
    found = answers(f"{command} --compare t=0.5 --verify --test-fit --ask 'E[X]'")
    assert found["se.t"] == pytest.approx(343**-0.5)
    assert found["compare.t=0.5.ratio"] == pytest.approx((4 / 7) ** 20 * (10 / 7) ** 50)
    assert found["numeric.t"] == pytest.approx(5 / 7, rel=1e-5)
    assert (found["fit.chi2"], found["fit.df"], found["value"]) == pytest.approx((16, 1, 17 / 14))
    assert "50(1 − t) = 20t" in output(command)


def test_an_estimate_has_a_closed_form():
    found = document("mle 'pdf(theta*x^(theta-1), 0, 1)' --data 0.2,0.5,0.9")["formulas"]["estimate"]["theta"]
    assert sympy.simplify(sympy.sympify(found) + 3 / sympy.log(sympy.Rational(9, 100))) == 0


def test_a_question_is_put_to_the_law_at_its_estimate():
    found = answers("mle 'pdf(c*x^theta, 0, 1), theta > 0' --data 0.2,0.5,0.9 --ask 'P(X > 0.5)'")
    assert found["value"] == pytest.approx(1 - 0.5 ** (-3 / LOGS))


def test_an_edge_has_an_exact_interval():
    assert answers("mle 'pdf(3x^2/t^3, 0, t)' --data 2,9,4")["high.t"] == pytest.approx(9 / 0.05 ** (1 / 9))
    assert answers("mle 'pdf(2e^(-2(x-t)), t, inf)' --data 3,4,5")["low.t"] == pytest.approx(3 + math.log(0.05) / 6)


def test_a_whole_edge_has_a_conservative_interval():
    assert answers("mle 'die(m)' --data 2,9,4")["high.m"] == max(m for m in range(9, 99) if (9 / m) ** 3 >= 0.05)


def test_an_estimate_that_is_not_unique_says_so():
    assert "from 0.9 to 1.2" in run("mle 'uniform(t, t+1)' --data 1.2,1.9 -q").err
    assert "from 49 to 50" in run("mle 'hypergeometric(population=N, successes=10, draws=20)' --data 4 -q").err


def test_groups_and_large_data(monkeypatch):
    rows = "g,x\na,0.5\nb,0.2\na,1.5\nb,0.7\nb,1.2\nb,0.1\n"
    command = "mle 'pdf(if(x<1, 2t*x, 1-t), 0, 2)' --by g -q"
    assert output(command, rows) == "a\t0.5\nb\t0.75\n"
    monkeypatch.setattr("probcli.inputs.files.bytes.stream.SMALL_BYTES", 0)
    assert output(command, rows) == "a\t0.5\nb\t0.75\n"


@pytest.mark.parametrize(
    ("model", "data", "words"),
    [
        ("pdf(theta*x^(theta-1), 0, 1)", "0.2,1.5", ["1.5", "support"]),
        ("uniform(t, t+1)", "1,3", ["outside the support"]),
        ("discrete(0=t, 2=1-t)", "0,1", ["1 is not among"]),
        ("discrete(0=t, 1=t)", "0,1", ["sum to 1", "2t"]),
        ("pdf(t*x^2-5, 0, 1), t < 1", "0.2", ["below 0"]),
        ("pdf(1/x^t, 0, inf)", "0.5", ["diverges"]),
        ("cdf(1-t*e^(-x), 0, inf)", "0.5", ["not the cdf"]),
        ("pdf(theta*x, 0, 1)", "0.2", ["nothing to estimate", "θ = 2"]),
        ("exponential(lambda)", "0,0", ["no single maximum"]),
        ("pdf(if(x<t, 1/(2t), 1/(2(1-t))), 0, 1)", "0.01,0.5,0.6", ["no single maximum"]),
        ("pdf(rate*x, 0, 1)", "1", ["'rate'", "letter"]),
        ("normal(mu, 2)", "1", ["sd=2"]),
        ("pmf(c*t^x, 1, 1000000000)", "1", ["limit"]),
    ],
)
def test_refusals_name_the_cause(model, data, words):
    message = refusal(["mle", model, "--data", data])
    assert all(word in message for word in words), message


@pytest.mark.parametrize(
    ("model", "data", "estimate"),
    [
        ("pdf(t, 0<x<1, 1-t, 1<=x<2)", "0.5,1.2,1.4", "1/3"),
        ("pmf(t(1-t)^(k-1), 1..inf)", "1,2,3", "1/2"),
        ("pdf(exp(-abs(x)/t)/(2t))", "1,-2,3", "2"),
        ("pmf(t^x*(1-t)^(1-x), {0,1})", "1,0,1", "2/3"),
        ("pmf(t^x, x in {0, 1})", "1,0,1", "2"),
        ("pmf((t/2)^abs(x)*(1-t)^(1-abs(x)), x = -1, 0, 1)", "1,0,-1,1", "3/4"),
    ],
)
def test_a_law_may_be_spelled_in_any_of_calcs_ways(model, data, estimate):
    assert output(["mle", model, "--data", data, "-q", "--exact"]).strip() == estimate
