"""`probcli map` with conjugate priors: laws over the whole table of pairs, then groups and bad input."""

import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from scipy import stats

import probcli
from probcli.core.map.pairs import PAIRS
from tests.support import answers, close, document, exact, output, refusal, run
from tests.test_map_numerical import Reference, listed

BETA, GAMMA = ("beta(3,2)", stats.beta(3, 2)), ("gamma(3,rate=2)", stats.gamma(3, scale=0.5))
WAITS, COUNTS = [0.5, 1.25, 2, 3.5, 1, 0.75, 2.5], [2, 3, 3, 6, 2]

# By a pair's family, way of counting and unknown: options, data, one observation's distribution, prior, range.
EXAMPLES = {
    ("bernoulli", "", "p"): ("", [1, 0, 1, 1, 0], stats.bernoulli, BETA, (0, 1)),
    ("binomial", "", "p"): ("--trials 7", COUNTS, lambda p: stats.binom(7, p), BETA, (0, 1)),
    ("geometric", "trials", "p"): ("", COUNTS, stats.geom, BETA, (0, 1)),
    ("geometric", "failures", "p"): ("--counting failures", COUNTS, lambda p: stats.nbinom(1, p), BETA, (0, 1)),
    ("negbinomial", "trials", "p"): (
        "--fix r=2 --counting trials",
        COUNTS,
        lambda p: stats.nbinom(2, p, 2),
        BETA,
        (0, 1),
    ),
    ("negbinomial", "failures", "p"): ("--fix r=2.5", COUNTS, lambda p: stats.nbinom(2.5, p), BETA, (0, 1)),
    ("poisson", "", "rate"): ("", COUNTS, stats.poisson, GAMMA, (0, 20)),
    ("exponential", "", "rate"): ("", WAITS, lambda rate: stats.expon(scale=1 / rate), GAMMA, (0, 8)),
    ("gamma", "", "rate"): ("--fix shape=1.5", WAITS, lambda rate: stats.gamma(1.5, scale=1 / rate), GAMMA, (0, 8)),
    ("normal", "", "mean"): (
        "--fix sd=2",
        WAITS,
        lambda m: stats.norm(m, 2),
        ("normal(1,var=3)", stats.norm(1, 3**0.5)),
        (-8, 10),
    ),
    ("normal", "", "variance"): (
        "--fix mean=1",
        WAITS,
        lambda v: stats.norm(1, v**0.5),
        ("invgamma(9,8)", stats.invgamma(9, scale=8)),
        (0, 40),
    ),
    ("uniform", "", "high"): (
        "--fix low=0",
        WAITS,
        lambda b: stats.uniform(0, b),
        ("pareto(shape=9,scale=2)", stats.pareto(9, scale=2)),
        (3.5, 40),
    ),
}
SINGLE = [(pair.family, pair.counting, pair.unknown) for pair in PAIRS]
every_pair = pytest.mark.parametrize("key", SINGLE, ids="-".join)


def problem(key, prior):
    options, data, *_ = EXAMPLES[key]
    return f"map {key[0]} {options} --data {listed(data)} --prior '{prior}'"


@every_pair
def test_the_posterior_is_prior_times_likelihood(key):
    (_, data, law, (prior, density), ends), name = EXAMPLES[key], key[2]
    cut = max(ends[0], 0) + 0.6
    found = answers(f"{problem(key, prior)} --level 0.8 --ask 'P({name} < {cut})'")
    discrete = hasattr(law(0.5).dist, "logpmf")

    def log_joint(theta):
        one = law(theta)
        return density.logpdf(theta) + sum((one.logpmf if discrete else one.logpdf)(x) for x in data)

    reference, grid = Reference(log_joint, *ends), np.linspace(*ends, 20001)[1:-1]
    assert log_joint(found[f"map.{name}"]) >= log_joint(grid).max() - 1e-12
    assert close(found["log_evidence"], math.log(reference.mass), 1e-11)
    assert close(found[f"posterior_mean.{name}"], reference.mean(lambda x: x), 1e-11)
    assert close(found["predictive.mean"], reference.mean(lambda x: law(x).mean()), 1e-10)
    assert close(found["probability"], reference.mean(lambda x: 1, cut), 1e-9)
    for end, q in (("low", 0.1), ("high", 0.9)):
        assert close(reference.mean(lambda x: 1, found[f"{end}.{name}"]), q, 1e-9)
        at = found[f"predictive.{end}"]
        before, reached = (reference.mean(lambda x, k=k: law(x).cdf(k), corners=[k]) for k in (at - 1, at))
        assert before < q <= reached if discrete else close(reached, q, 1e-9)


@every_pair
def test_the_numerical_path_agrees(key, monkeypatch):
    """It takes Jeffreys' prior from its formula, and the mode from the derivative that the working shows."""
    closed = answers(problem(key, "jeffreys"))
    monkeypatch.setattr("probcli.core.map.problem.by_kernel", lambda *_: None)
    numerical = answers(problem(key, "jeffreys"))
    assert not any(name.startswith("conjugate") for name in numerical)
    differing = {name: value for name, value in numerical.items() if value != closed[name]}
    assert {name: value for name, value in differing.items() if not close(value, closed[name], 1e-9)} == {}


@every_pair
def test_a_flat_prior_gives_the_mle(key):
    found = exact(problem(key, "flat"))
    assert found[f"map.{key[2]}"] == found[f"mle.{key[2]}"]


def test_the_textbook_coin():
    command = "map bernoulli --successes 70 --trials 100 --prior 'beta(2,2)'"
    found = exact(command)
    assert (found["mle.p"], found["map.p"]) == (Fraction(7, 10), Fraction(71, 102))
    assert (found["conjugate.alpha"], found["conjugate.beta"]) == (72, 32)
    assert "71 ln p + 31 ln(1 − p)" in output(f"{command} --full")
    assert output(f"{command} -q --exact") == "71/102\n"


def test_exposure_and_censoring():
    found = answers("map poisson --events 11 --exposure 2 --prior 'gamma(10,rate=5)'")
    assert close(found["log_evidence"], stats.nbinom(10, 5 / 7).logpmf(11), 1e-12)
    found = exact("map exponential -c t --observed d --prior 'gamma(2,rate=1)'", "t,d\n1,1\n2,0\n4,1\n")
    assert (found["conjugate.shape"], found["conjugate.rate"]) == (4, 8)


def test_the_normal_with_both_unknown():
    data = np.array([1, 2, 6])
    found = answers("map gaussian --data 1,2,6 --prior 'nig(1,2,3,4)' --ask 'P(sd < 2)'")
    marginal = stats.multivariate_t([1, 1, 1], 4 / 3 * (np.eye(3) + 1 / 2), df=6)
    assert close(found["log_evidence"], marginal.logpdf(data), 1e-12)
    assert close(found["probability"], stats.invgamma(4.5, scale=13.4).cdf(4), 1e-12)
    assert close(found["map.variance"], 13.4 / 6)
    assert close(stats.t(9, 2.2, (13.4 * 6 / (4.5 * 5)) ** 0.5).sf(found["predictive.high"]), 0.025, 1e-12)
    vague = answers("map gaussian --data 1,2,6 --prior jeffreys")
    assert close(vague["low.mean"], stats.t(2, 3, stats.sem(data)).ppf(0.025), 1e-10)
    assert vague["log_evidence"] is None
    flat = exact("map gaussian --data 1,2,6,7 --prior flat")
    assert (flat["map.mean"], flat["map.variance"]) == (4, 6.5)


def test_a_map_without_an_mle():
    command = "map gaussian --data 5,5,5 --prior 'nig(5,1,2,3)'"
    found = answers(command)
    assert (found["mle.variance"], found["map.variance"]) == (None, 0.6)
    assert "There is no MLE" in output(command)


def test_add_epsilon_is_a_mean_and_a_mode():
    mean, mode = (exact(f"map categorical --counts a=3,b=0,c=1 --prior 'dirichlet({a})'") for a in ("1/3", "4/3"))
    for label, count in {"a": 3, "b": 0, "c": 1}.items():
        assert mean[f"posterior_mean.{label}"] == mode[f"map.{label}"] == (count + Fraction(1, 3)) / 5
    assert mean["map.b"] == 0
    shown = output("map categorical --counts a=3,b=1 --prior flat --full")
    assert "mode under Dirichlet(ε + 1)" in " ".join(shown.split())


def test_a_dirichlet_by_label():
    found = answers("map multinomial --counts a=3,b=1 --prior 'dirichlet(b=2,c=1,a=4)' --ask 'P(b > a)'")
    assert close(found["log_evidence"], stats.dirichlet_multinomial([4, 2, 1], 4).logpmf([3, 1, 0]), 1e-12)
    assert close(found["high.c"], stats.beta(1, 10).ppf(0.975), 1e-12)
    assert close(found["probability"], stats.beta(3, 7).sf(0.5), 1e-12)


@pytest.mark.parametrize(
    ("question", "chance"),
    [
        ("0.25 < p <= 0.5", "3/16"),
        ("p < 1/4 or p > 1/2", "13/16"),
        ("not 0.5 > p", "3/4"),
        ("p < 2", "1"),
        ("p > 1", "0"),
    ],
)
def test_questions(question, chance):
    found = document(f"map bernoulli --data 1 --prior flat --ask 'P({question})'")
    assert found["exact"]["probability"] == chance


def test_a_flat_prior_on_several_parameters_gives_the_mode_alone():
    found = answers("map gamma --data 3,7,5 --prior flat")
    assert close(found["map.shape"], stats.gamma.fit([3, 7, 5], floc=0)[0], 1e-8)
    assert found["posterior_mean.shape"] is None


def beaten(first, second):
    """P(second > first) for two betas with whole parameters, as a finite sum."""
    (a, b), (c, d), beta = first, second, mpmath.beta
    return mpmath.fsum(beta(a + i, b + d) / ((d + i) * beta(1 + i, d) * beta(a, b)) for i in range(c))


@pytest.mark.parametrize(("a", "b"), [(120, 145), (300, 60), (0, 1)])
def test_two_groups(a, b):
    found = answers(f"map bernoulli --successes A={a},B={b} --trials 1000 --prior flat")
    first, second = (a + 1, 1001 - a), (b + 1, 1001 - b)
    with mpmath.workdps(40):
        loss = second[0] * beaten(first, (b + 2, second[1])) - first[0] * beaten((a + 2, first[1]), second)
        assert close(found["p_highest.B"], beaten(first, second), 1e-9)
        assert close(found["expected_loss.A"], loss / 1002, 1e-9)


def test_a_chance_too_small_for_floats_gets_no_false_digits():
    assert answers("map bernoulli --successes 1e5,2e5 --trials 1e6 --prior flat")["p_highest.1"] == 0


def test_asking_about_two_of_three_groups():
    found = answers("map bernoulli --successes A=3,B=5,C=9 --trials 10 --prior flat --ask 'P(A < B)'")
    assert close(found["probability"], beaten((4, 8), (6, 6)), 1e-10)


def test_many_groups():
    """With no events, each rate is exponential, and the greatest of k has a harmonic mean."""
    found = answers(f"map poisson --events {listed([0] * 9)} --exposure 2 --prior flat")
    assert close(found["p_highest.4"], 1 / 9, 1e-10)
    assert close(found["expected_loss.9"], sum(1 / k for k in range(2, 10)) / 2, 1e-10)


def test_groups_with_ranges_of_their_own():
    found = answers("map uniform --by g --fix low=0 --prior jeffreys", "g,x\na,1\na,2\nb,3\nb,1\n")
    assert close(found["p_highest.a"], (2 / 3) ** 2 / 2, 1e-10)
    assert close(found["expected_loss.b"], 8 / 9, 1e-9)


def test_groups_with_poles():
    found = answers("map bernoulli --successes 5,5 --trials 5 --prior 'beta(0.01,0.01)'")
    assert close(found["p_highest.1"], 0.5, 1e-9)


def test_past_the_limit_the_groups_are_not_compared(monkeypatch):
    from probcli.core.map import groups

    monkeypatch.setattr(groups, "COMPARED", type(groups.COMPARED)(2, "groups"))
    assert "limit of 2" in run("map poisson --events 1,2,3 --prior flat -q").err


def test_from_python():
    assert probcli.map("poisson", data=np.array([4, 7]), prior="gamma(10,rate=5)").exact["map"]["rate"] == Fraction(
        20, 7
    )


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("bernoulli --data 1", "needs --prior"),
        ("bernoulli --successes 7 --trials 6 --prior flat", "more than"),
        ("bernoulli --data 1 --prior beta", "Give its parameters"),
        ("bernoulli --data 1 --prior beta(0,1)", "above 0"),
        ("bernoulli --data 1 --prior poisson(1)", "must be a density"),
        ("bernoulli --data 1 --prior dirichlet(1)", "for categorical"),
        ("bernoulli --data 1 --prior flat --ask P(q<1)", "no free parameter 'q'"),
        ("bernoulli --data 1 --prior flat --ask P(p=1)", "probability 0"),
        ("bernoulli --data 1 --prior flat --ridge 1", "--ridge"),
        ("normal --data 1,2 --prior normal(0,1)", "--fix variance="),
        ("normal --data 1,2 --fix sd=1 --prior sd~exponential(1)", "held fixed"),
        ("normal --data 1,2 --prior nig(0,1,2)", "four numbers"),
        ("normal --data 2,2 --prior jeffreys", "no spread"),
        ("normal --data 2 --prior jeffreys", "too few"),
        ("exponential --data 0,0 --prior flat", "every value is 0"),
        ("categorical --counts a=1,b=2 --prior dirichlet(1,2,3)", "3 alphas for 2"),
        ("categorical --counts a=1,b=2 --prior beta(1,2)", "dirichlet"),
        ("gamma --data 1,2 --prior flat --ask P(rate>1)", "--fix"),
    ],
)
def test_bad_input(command, words):
    assert words in refusal(["map", *command.split()])


def test_a_flat_prior_gives_the_mle_even_where_the_posterior_is_improper():
    found = answers("map gaussian --data 1,2,6 --prior flat")
    assert (found["map.mean"], found["posterior_mean.mean"]) == (3, None)
    assert close(found["map.variance"], Fraction(14, 3))
    assert "improper" in refusal("map gaussian --data 1,2,6 --prior flat --ask 'P(mean > 0)'")


def test_the_joint_prior_keeps_its_short_name_in_json_alone():
    command = "map gaussian --data 1,2,6 --prior 'nig(mean=0,weight=1,shape=2,scale=3)'"
    assert document(command)["inputs"]["prior"] == "NIG(mean = 0, weight = 1, shape = 2, scale = 3)"
    assert "NormalInverseGamma(" in output(command)


def test_the_formula_for_a_mode_on_an_edge_is_true_there():
    assert "max(aₖ − 1, 0)" in output("map categorical --counts a=3,b=0 --prior jeffreys")
