"""`probcli mle` on particular problems. tests/test_mle_laws.py has what holds for every family."""

import math
import subprocess
import sys
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from scipy import stats
from support import answers, close, document, exact, output, refusal, run
from test_moments import assert_digits_hold

import probcli

# Weeks in remission, with a 0 for a patient still in remission at the end.
CENSORED = "weeks,relapsed\n3,1\n5,0\n6,1\n9,1\n11,0\n14,1\n20,0\n26,1\n"


def step_ids(command):
    return [step["id"] for step in document(command)["steps"]]


def test_the_gaussian_in_four_steps_with_both_variances():
    command = "mle gaussian --data 1,2,3,4,10"
    found = exact(command)
    assert (found["estimate.mean"], found["estimate.variance"], found["unbiased_variance"]) == (4, 10, Fraction(25, 2))
    assert step_ids(command)[:6] == [
        "likelihood",
        "log_likelihood",
        "derivative_in_the_mean_set_to_zero",
        "estimate_of_the_mean",
        "derivative_in_the_variance_set_to_zero",
        "estimate_of_the_variance",
    ]
    assert "∂ℓ/∂μ = Σ (xᵢ − μ) / σ² = 0" in output(command)


def test_the_gaussians_intervals_are_t_and_chi_squared():
    found = answers("mle gaussian --data 1,2,3,4,10 --level 0.9")
    assert (found["low.mean"], found["high.mean"]) == pytest.approx(stats.t.interval(0.9, 4, 4, math.sqrt(2.5)))
    assert found["high.variance"] == pytest.approx(50 / stats.chi2.ppf(0.05, 4))
    assert found["low.sd"] == pytest.approx(math.sqrt(50 / stats.chi2.ppf(0.95, 4)))


@pytest.mark.parametrize("held", ["sd=2", "sigma=2", "var=4", "Variance=2^2"])
def test_any_spelling_can_be_held_and_a_known_spread_gives_z(held):
    found = answers(f"mle normal --data 1,2,3,6 --fix {held}")
    assert (found["se.mean"], found["fixed.variance"]) == (1, 4)
    assert found["high.mean"] == pytest.approx(3 + stats.norm.ppf(0.975))
    assert output(f"mle normal --data 1,2,3,6 --fix {held} -q") == "3\n"


def test_a_known_mean_leaves_n_degrees_of_freedom():
    found = answers("mle normal --data 1,-2,3 --fix mean=0")
    assert found["low.variance"] == pytest.approx(14 / stats.chi2.ppf(0.975, 3))


def test_seventy_heads_in_a_hundred():
    command = "mle bernoulli --successes 70 --trials 100 --compare p=0.9 --compare p=1"
    found = answers(command)
    assert close(found["likelihood"], Fraction(7**70 * 3**30, 10**100))
    assert close(found["compare.p=0.9.ratio"], Fraction(7**70 * 3**30, 9**70))
    assert (found["compare.p=1.likelihood"], found["compare.p=1.ratio"]) == (0, "inf")
    assert "p⁷⁰(1 − p)³⁰" in output(command)
    assert "4.7 million times" in output(command)


def test_a_binomial_likelihood_has_its_coefficient():
    assert exact("mle binomial --successes 2 --trials 4")["likelihood"] == Fraction(6, 16)
    assert exact("mle binomial --data 1,3 --trials 4")["likelihood"] == Fraction(16, 256)


def test_compare_refits_what_it_leaves_out():
    found = answers("mle normal --data 1,2,6 --compare mean=0 --compare mean=3,sd=1")
    assert found["compare.mean=0.ratio"] == pytest.approx((41 / 14) ** 1.5)
    assert found["compare.mean=3,sd=1.likelihood"] == pytest.approx(stats.norm.pdf([1, 2, 6], 3).prod())
    assert answers("mle uniform --data 3,7 --compare high=5")["compare.high=5.likelihood"] == 0


@pytest.mark.parametrize("method", ["wilson", "exact"])
@pytest.mark.parametrize(
    ("side", "alternative"), [("", "two-sided"), ("--side upper", "less"), ("--side lower", "greater")]
)
@pytest.mark.parametrize("successes", [0, 17, 20])
def test_intervals_for_a_proportion(method, side, alternative, successes):
    found = answers(f"mle bernoulli --successes {successes} --trials 20 --interval {method} {side}")
    expected = stats.binomtest(successes, 20, alternative=alternative).proportion_ci(method=method)
    assert (found["low.p"], found["high.p"]) == pytest.approx(tuple(expected))
    assert (found["se.p"] is None) == (successes != 17)


def test_exact_intervals_for_rates():
    found = answers("mle poisson --events 11 --exposure 2")
    assert (found["low.rate"], found["high.rate"]) == pytest.approx(stats.gamma.ppf([0.025, 0.975], [11, 12]) / 2)
    assert found["loglik"] == pytest.approx(stats.poisson.logpmf(11, 11))
    assert answers("mle poisson --events 0 --side upper")["high.rate"] == pytest.approx(math.log(20))
    assert answers("mle exponential --data 1,4")["low.rate"] == pytest.approx(stats.gamma.ppf(0.025, 2) / 5)


def test_boundaries_have_no_standard_error():
    found = answers("mle uniform --data 2,9,4 --fix low=0")
    assert (found["se.high"], found["low.high"]) == (None, 9)
    assert found["high.high"] == pytest.approx(9 / 0.05 ** (1 / 3))
    assert "boundary" in run("mle pareto --data 2,9,4 --get se").err
    assert answers("mle geometric --data 1,1,1")["low.p"] == pytest.approx(0.025 ** (1 / 3))


def test_the_other_way_of_counting():
    assert exact("mle geometric --data 0,3 --counting failures")["estimate.p"] == Fraction(2, 5)
    assert exact("mle negbinomial --data 2,5 --counting trials --fix r=2")["estimate.p"] == Fraction(4, 7)


def test_fifty_digits_of_an_iterative_fit():
    with mpmath.workdps(60):
        gap = mpmath.log(mpmath.mpf(7) / 3) - mpmath.log(2)
        shape = mpmath.findroot(lambda a: mpmath.log(a) - mpmath.digamma(a) - gap, 3)
        assert close(output("mle gamma --data 1,2,4 --get estimate.shape --digits 50").strip(), shape, 1e-49)


def test_data_that_agree_in_ten_digits():
    with mpmath.workdps(80):
        data = [mpmath.mpf(10**10 + k) for k in (0, 1, 5)]
        gap = mpmath.log(sum(data) / 3) - sum(map(mpmath.log, data)) / 3
        found = answers("mle gamma --data 10000000000,10000000001,10000000005")
        assert close(found["estimate.shape"], 1 / (2 * gap) + mpmath.mpf(1) / 6)


def test_a_censored_gamma_to_full_precision():
    def loglik(a, b):
        seen = sum(mpmath.log(b**a * x ** (a - 1) * mpmath.exp(-b * x) / mpmath.gamma(a)) for x in (3, 6, 9, 14, 26))
        return seen + sum(mpmath.log(mpmath.gammainc(a, b * x, regularized=True)) for x in (5, 11, 20))

    found = answers("mle gamma --observed relapsed", CENSORED)
    with mpmath.workdps(25):
        point = [mpmath.mpf(found[f"estimate.{name}"]) for name in ("shape", "rate")]
        assert all(abs(mpmath.diff(loglik, point, order)) < 1e-11 for order in ((1, 0), (0, 1)))
        aa, ab, bb = (mpmath.diff(loglik, point, order) for order in ((2, 0), (1, 1), (0, 2)))
        assert close(found["se.shape"], mpmath.sqrt(-bb / (aa * bb - ab**2)), 1e-11)


def test_a_censored_exponential_is_events_over_time():
    assert exact("mle exponential --observed relapsed", CENSORED)["estimate.rate"] == Fraction(5, 94)


def test_a_censored_laplace_may_peak_beyond_the_data():
    # Each censored value pulls the location up by h/b, where h = q/(1 − q) and q = P(X ≤ x).
    found = answers("mle laplace --observed seen", "x,seen\n1,1\n2,0\n3,0\n4,0\n")
    below = stats.laplace.cdf([2, 3, 4], found["estimate.loc"], found["estimate.scale"])
    assert (below / (1 - below)).sum() == pytest.approx(1)


def test_the_highest_of_several_peaks():
    data = [-4.2, -2.85, -2.3, -1.02, 0.7, 0.98, 2.72, 3.5]
    grid = np.linspace(-5, 5, 20_001)
    highest = grid[stats.cauchy.logpdf(np.array(data)[:, None], grid, 0.1).sum(axis=0).argmax()]
    assert probcli.mle("cauchy", data=data, fix={"scale": 0.1})["estimate.loc"] == pytest.approx(highest, abs=1e-3)


def test_an_estimate_that_is_not_unique_says_so():
    assert "equally high peak" in run("mle cauchy --data -5,5 --fix scale=1 -q").err
    assert "from 2 to 5" in run("mle laplace --data 1,2,5,9 -q").err


def test_symmetric_data_have_a_location_of_exactly_zero():
    assert exact("mle logistic --data -1,0,1")["estimate.loc"] == 0


@pytest.mark.parametrize(
    ("options", "name", "expected"),
    [
        ("gumbel --data 1,2,4 --fix scale=0.0001", "loc", 1 + 0.0001 * math.log(3)),
        ("logistic --data 1,2,3 --fix scale=0.01", "loc", 2),
        ("gamma --data 1,2,4 --fix rate=1e20", "shape", 2e20),
    ],
)
def test_a_held_value_far_from_the_data(options, name, expected):
    assert answers(f"mle {options}")[f"estimate.{name}"] == pytest.approx(expected, rel=1e-12)


def test_counts_weights_and_repeats_are_the_same_data():
    repeated = answers("mle weibull --data 1,1,1,2.5,4,4")
    assert answers("mle weibull --counts 1=3,2.5=1,4=2") == repeated
    assert answers("mle weibull --weights w", "x,w\n1,3\n2.5,1\n4,2\n7,0\n") == repeated


def test_groups():
    assert output("mle bernoulli --successes A=120,B=145 --trials 1000 -q") == "A\t0.12\nB\t0.145\n"
    assert output("mle poisson --by shop -q", "shop,n\na,1\nb,4\na,2\n") == "a\t1.5\nb\t4\n"


def test_labels_of_success():
    assert output("mle bernoulli --success-label h -q", "flip\nH\nT\nH\nH\n") == "0.75\n"
    assert output("mle bernoulli -c won -q", "won\nyes\nNo\n") == "0.5\n"


def test_categories():
    found = exact("mle categorical --counts a=2,b=1,c=0 --compare a=1/2,b=1/4,c=1/4")
    assert (found["estimate.a"], found["likelihood"]) == (Fraction(2, 3), Fraction(4, 27))
    assert found["compare.a=1/2,b=1/4,c=1/4.ratio"] == Fraction(64, 27)
    assert output("mle categorical -q", "colour,count\nred,3\nblue,1\n") == "red\t0.75\nblue\t0.25\n"


def test_multinomial_draws():
    assert exact("mle multinomial --counts a=2,b=1")["likelihood"] == Fraction(4, 9)
    found = answers("mle multinomial", "a,b,c\n3,1,0\n2,2,5\n")
    expected = stats.multinomial.logpmf([[3, 1, 0], [2, 2, 5]], [4, 9], np.array([5, 3, 5]) / 13).sum()
    assert (found["loglik"], found["aic"]) == pytest.approx((expected, 4 - 2 * expected))


def test_mvnormal():
    rows = np.array([[1, 2], [2, 1], [4, 5], [7, 6], [3, 3]])
    found, cov = probcli.mle("mvnormal", data={"a": rows[:, 0], "b": rows[:, 1]}), np.cov(rows.T, bias=True)
    assert found["estimate.cov.a.b"] == pytest.approx(cov[0, 1])
    assert found["loglik"] == pytest.approx(stats.multivariate_normal.logpdf(rows, rows.mean(axis=0), cov).sum())
    assert found["low.mean.a"] == pytest.approx(stats.ttest_1samp(rows[:, 0], 0).confidence_interval().low)


@pytest.mark.parametrize(
    ("options", "stdin"),
    [
        ("normal --data 1,2,3,4,10", ""),
        ("gamma --data 1,2,4", ""),
        ("pareto --data 2,3,7", ""),
        ("discrete-uniform --data 1,2,3", ""),
        ("bernoulli --successes 0 --trials 5", ""),
        ("categorical --counts a=1,b=2,c=0,d=40,e=5,f=6", ""),
        ("mvnormal", "a,b\n1,2\n2,1\n4,5\n7,6\n"),
    ],
)
def test_verify_finds_the_same_maximum(options, stdin):
    found = answers(f"mle {options} --verify", stdin)
    estimates = {
        key.replace("estimate", "numeric"): value for key, value in found.items() if key.startswith("estimate")
    }
    assert {key: found[key] for key in estimates} == pytest.approx(estimates, rel=1e-4, abs=1e-6)


def test_best_ranks_by_aic_and_says_what_it_left_out():
    data = [0.5, 1.2, 1.9, 2.4, 7.5, 14.1]
    found = probcli.mle("best", data=data, families="normal,exponential,beta").answers
    assert (found["best"], list(found["families"])) == ("exponential", ["exponential", "normal"])
    assert found["families"]["normal"]["aic"] == pytest.approx(
        4 - 2 * stats.norm.logpdf(data, *stats.norm.fit(data)).sum()
    )
    assert "14.1 is not in the support" in found["left_out"]["beta"]


def test_best_takes_whole_numbers_for_counts():
    found = probcli.mle("best", counts={0: 109, 1: 65, 2: 22, 3: 3, 4: 1})
    assert found["best"] == "poisson"
    assert all(probcli.core.families.find(name).discrete for name in found["families"])
    assert "--trials" in found["left_out.binomial"]


@pytest.mark.parametrize(
    ("options", "stdin", "words"),
    [
        ("poisson", "x\n1\n2.5\n", ["line 3", "2.5", "whole"]),
        ("gamma --data 1,0,2", "", ["'0'", "above 0"]),
        ("uniform --data 3,7 --fix low=4", "", ["at least 4"]),
        ("binomial --data 3,7 --trials 5", "", ["'7'", "at most 5"]),
        ("binomial --data 3,7", "", ["--trials"]),
        ("bernoulli --successes 7 --trials 6", "", ["7", "6"]),
        ("bernoulli --successes 7 --trials 1,000", "", ["thousands"]),
        ("bernoulli --data H,T", "", ["--success-label"]),
        ("bernoulli --data H,T --success-label X", "", ["X", "H, T"]),
        ("normal --data 2,2,2", "", ["all equal"]),
        ("weibull --data 2", "", ["only one value"]),
        ("exponential --data 0,0", "", ["all equal"]),
        ("negbinomial --data 1,2,3", "", ["not overdispersed", "poisson"]),
        ("negbinomial --data 1,2,3 --fix p=1", "", ["p=1"]),
        ("betabinomial --data 2,3,2 --trials 5", "", ["not overdispersed", "binomial"]),
        ("t --data 1,2,3,4 --fix loc=2.5", "", ["df grows", "normal"]),
        ("cauchy --data 1,1,1,2", "", ["scale shrinks to 0"]),
        ("cauchy --data 1,2", "", ["did not converge"]),
        ("weibull --observed o", "x,o\n1,0\n2,0\n", ["censored"]),
        ("gamma --observed o", "x,o\n1,0\n2,1\n", ["all equal"]),
        ("weibull --observed o", "x,o\n1,1\n2,2\n", ["line 3", "censored"]),
        ("poisson --observed o", "x,o\n1,1\n", ["--observed", "poisson"]),
        ("gamma --data 1,2 --fix shape=-1", "", ["--fix", "above 0"]),
        ("gamma --data 1,2 --fix rate=1,scale=1", "", ["already set"]),
        ("gamma --data 1,2 --fix shape=1,rate=1", "", ["none is left"]),
        ("gamma --data 1,2 --interval exact", "", ["no exact interval"]),
        ("gamma --data 1,2 --y x", "", ["--y"]),
        ("categorical", "colour,size\nred,3\nblue,1\n", ["--weights size", "-c colour"]),
        ("categorical --counts a=0,b=0", "", ["no data"]),
        ("multinomial --counts a=2,b=1 --trials 4", "", ["sum to 3"]),
        ("mvnormal", "a,b\n1,2\n2,4\n4,8\n", ["b is collinear with a"]),
        ("best --data 1,2 --families gamma,poisson", "", ["pmf", "density"]),
        ("hypergeometric --data 1", "", ["binomial"]),
        ("gausian --data 1", "", ["gaussian"]),
    ],
)
def test_refusals_name_the_cause(options, stdin, words):
    message = refusal(f"mle {options}", stdin)
    assert all(word in message for word in words), message


def test_a_small_gaussian_loads_no_array_library():
    script = "import sys, probcli; repr(probcli.mle('gaussian', data=range(100))); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numpy", "scipy", "pyarrow"} & set(loaded)


def test_a_lone_count_keeps_its_factorial_in_the_likelihood():
    assert "λ¹¹·2¹¹·e^(−2λ)/11!" in output("mle poisson --events 11 --exposure 2")
    assert "C(10, 7)·p⁷(1 − p)³" in output("mle binomial --successes 7 --trials 10")


def test_standard_errors_on_a_narrow_ridge_keep_ten_digits_in_floats(monkeypatch):
    values = [f"{x:.4f}" for x in stats.norm(100, 15).rvs(200, random_state=1)]
    monkeypatch.setattr("probcli.inputs.files.bytes.stream.SMALL_BYTES", 0)
    printed = output("mle gamma --get se.shape", "\n".join(values)).strip()
    with mpmath.workdps(40):
        x = [mpmath.mpf(value) for value in values]
        gap = mpmath.log(sum(x) / 200) - sum(map(mpmath.log, x)) / 200
        shape = mpmath.findroot(lambda a: mpmath.log(a) - mpmath.digamma(a) - gap, 1 / (2 * gap))
        assert_digits_hold(printed, mpmath.sqrt(shape / (200 * (shape * mpmath.psi(1, shape) - 1))), 10)


def test_degrees_of_freedom_that_run_away_in_floats_are_named():
    values = "\n".join(f"{x:.4f}" for x in stats.gamma(2.5, scale=2).rvs(5000, random_state=1))
    assert "fit gamma or invgamma" in refusal("mle f", values)


def test_large_data_that_floats_cannot_tell_apart_blame_the_floats(monkeypatch):
    monkeypatch.setattr("probcli.inputs.files.bytes.stream.SMALL_BYTES", 0)
    assert "summed in floats" in refusal(
        "mle gamma --json", "\n".join(str(1_700_000_000 + 500 * i) for i in range(500))
    )


@pytest.mark.parametrize("family", ["weibull", "cauchy", "t"])
def test_verify_keeps_six_digits_in_floats(family):
    values = "\n".join(f"{x:.4f}" for x in stats.lognorm(0.5).rvs(300, random_state=1))
    found = answers(f"mle {family} --verify", values)
    for name in (name.removeprefix("numeric") for name in found if name.startswith("numeric")):
        assert close(found["numeric" + name], found["estimate" + name], 5e-6)


def test_the_default_is_a_hand_solution_and_an_option_brings_its_working():
    command = "mle bernoulli --successes 70 --trials 100"
    shown = output(command)
    assert "70(1 − p) = 30p" in shown
    assert "maximum" in shown
    assert not any(word in shown for word in ("AIC", "interval", "information"))
    assert "Wilson" in output(f"{command} --level 0.9")
    assert "AIC" in output(f"{command} --explain aic")


def test_the_second_group_is_worked_only_in_full():
    command = "mle poisson --events A=3,B=5"
    assert (output(command).count("Log-likelihood\n"), output(f"{command} --full").count("Log-likelihood\n")) == (1, 2)


def test_a_summary_gives_the_interval_of_the_data_it_sums_up():
    found = answers("mle normal --n 25 --mean 68 --sd 3")
    assert found["margin.mean"] == pytest.approx(stats.t.ppf(0.975, 24) * 0.6)
    assert answers("mle normal --n 3 --mean 2 --sd 1") == answers("mle normal --data 1,2,3")
    assert "0.6" in output("mle normal --n 25 --mean 68 --sd 3")


def test_a_known_sd_gives_z_and_no_likelihood():
    found = answers("mle normal --n 36 --mean 68 --fix sd=3 --level 0.9")
    assert (found["high.mean"], found["loglik"]) == (pytest.approx(68 + stats.norm.ppf(0.95) / 2), None)
    assert "--sd" in refusal("mle normal --n 36 --mean 68")
    assert "--sd" in refusal("mle normal --n 36 --mean 68 --fix sd=3 --compare mean=67")


def test_the_difference_of_two_means_is_welchs():
    first, second = [1, 4, 2, 8], [7, 9, 6, 12, 11]
    rows = "g,x\n" + "".join(f"{g},{x}\n" for g, xs in zip("AB", (first, second), strict=True) for x in xs)
    found, test = answers("mle normal --by g", rows), stats.ttest_ind(second, first, equal_var=False)
    assert (found["difference.low"], found["difference.high"]) == pytest.approx(tuple(test.confidence_interval()))
    assert found["difference.p_value"] == pytest.approx(test.pvalue)


def test_the_difference_of_two_proportions_is_newcombes():
    found = answers("mle bernoulli --successes A=48,B=56 --trials 80,70")
    (l1, u1), (l2, u2) = (stats.binomtest(*pair).proportion_ci(method="wilson") for pair in ((48, 80), (56, 70)))
    assert found["difference.low"] == pytest.approx(0.2 - math.hypot(0.8 - l2, u1 - 0.6))
    assert found["difference.high"] == pytest.approx(0.2 + math.hypot(u2 - 0.8, 0.6 - l1))
    table = stats.chi2_contingency([[48, 32], [56, 14]], correction=False)
    assert found["difference.p_value"] == pytest.approx(table.pvalue)


def test_the_chi_squared_test_pools_the_tail():
    found = answers("mle poisson --counts 0=109,1=65,2=22,3=3,4=1 --test-fit")
    expected = 200 * np.array([*stats.poisson.pmf([0, 1], 0.61), stats.poisson.sf(1, 0.61)])
    test = stats.chisquare([109, 65, 26], expected, ddof=1)
    assert (found["fit.chi2"], found["fit.df"], found["fit.p_value"]) == pytest.approx((test[0], 1, test[1]))
    assert answers("mle poisson --data 1,2,3 --test-fit")["fit.p_value"] is None


@pytest.mark.parametrize("seed", range(6))
def test_the_kolmogorov_distance_is_scipys(seed, monkeypatch):
    x = stats.gamma(2).rvs(150, random_state=seed).round(1 + seed % 3)
    if seed % 2:
        monkeypatch.setattr("probcli.inputs.files.bytes.stream.SMALL_BYTES", 0)
    found = answers("mle normal --test-fit", "\n".join(map(str, x)))
    assert found["fit.ks"] == pytest.approx(stats.kstest(x, stats.norm(x.mean(), x.std()).cdf).statistic)


def test_best_tries_both_ways_of_counting_and_owns_up_to_a_bad_winner():
    found = probcli.mle("best", counts={0: 50, 1: 25, 2: 12, 3: 7, 4: 3, 7: 1})
    assert (found["best"], found["families.geometric.counting"]) == ("geometric", "failures")
    assert "fits badly" in run("mle best --counts 0=60,1=3,9=30,10=40 -q").err
    assert "fits badly" not in run("mle best --counts 0=109,1=65,2=22,3=3,4=1 -q").err


def test_a_whole_number_of_successes_is_estimated():
    data = np.array([7, 9, 12, 8, 10, 14, 9, 11])
    heights = {r: stats.nbinom.logpmf(data - r, r, r / data.mean()).sum() for r in range(1, 8)}
    assert probcli.mle("negbinomial", data=data, counting="trials")["estimate.r"] == max(heights, key=heights.get)


def test_a_poisson_fit_notes_overdispersion():
    assert "overdispersed" in run("mle poisson --data 0,0,1,0,14,22,0,3 -q").err
    assert not run("mle poisson --data 2,4,3,1,5,3 -q").err


def test_a_question_is_put_to_the_fitted_law():
    assert answers("mle exponential --data 1,2,3,6 --ask 'P(X > 6)'")["value"] == pytest.approx(math.exp(-2))


def test_a_count_column_is_used_beside_a_chosen_one():
    assert output("mle categorical -c colour -q", "colour,count\nred,3\nblue,1\n") == "red\t0.75\nblue\t0.25\n"


def test_ranking_groups_in_floats_names_the_same_winners():
    generator = np.random.default_rng(3)
    draws = {"a": generator.gamma(3, 2, 40), "b": generator.lognormal(0, 1.5, 40), "c": generator.gumbel(9, 1, 40)}
    table = "g,x\n" + "".join(f"{label},{x:.3f}\n" for label, column in draws.items() for x in column)
    command = "mle best --by g --families gamma,lognormal,gumbel"
    found = answers(command, table)
    assert output(f"{command} -q", table).split() == [word for g in draws for word in (g, found[f"groups.{g}.best"])]


def test_at_a_level_near_zero_an_interval_shrinks_to_its_median():
    """The squared deviations sum to 14/3, and the median of chi-squared with 2 degrees of freedom is 2 ln 2."""
    found = answers("mle gaussian --data 1,2,4 --level 1e-400")
    assert [found["low.variance"], found["high.variance"]] == pytest.approx([14 / 3 / (2 * math.log(2))] * 2)
