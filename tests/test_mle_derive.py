"""`mle --derive` and `--method moments`. Each expected formula was worked by hand; a simulation checks the moments."""

import numpy as np
import pytest
import sympy
from scipy import optimize, special, stats
from support import answers, exact, output, refusal

SAMPLE = [sympy.Rational(k, 11) for k in (3, 7, 8, 10, 6)]
COUNTS = [1, 3, 2, 2, 3]
LETTERS = {
    "θ": sympy.Rational(2, 7),
    "σ": 3,
    "μ": sympy.Rational(1, 9),
    "λ": 5,
    "β": 4,
    "m": 3,
    "p": sympy.Rational(1, 3),
}
# What the expected formulas call the sums of the sample.
SUMS = {"xbar": "Sum(x[i], (i, 1, n))/n", "logs": "Sum(log(x[i]), (i, 1, n))", "squares": "Sum(x[i]**2, (i, 1, n))"}


def value(formula, sample):
    for name, spelled in SUMS.items():
        formula = str(formula).replace(name, f"({spelled})")
    x = sympy.IndexedBase("x")
    known = {**LETTERS, "x": x, "n": len(sample), "x_min": min(sample), "x_max": max(sample)}
    found = sympy.sympify(formula, {name: sympy.sympify(one) for name, one in known.items()}).doit()
    return float(found.subs({x[place]: datum for place, datum in enumerate(sample, 1)}))


EXAM = [
    ("'pdf((theta+1)x^theta, 0, 1)'", {"estimate": "-1 - n/logs", "information": "1/(θ + 1)**2"}),
    ("'pdf((theta+1)x^theta, 0, 1)' --method moments", {"estimate": "(2*xbar - 1)/(1 - xbar)"}),
    (
        "'pdf(6x(theta-x)/theta^3, 0, theta)' --method moments",
        {"estimate": "2*xbar", "bias": "0", "sampling_variance": "θ**2/(5*n)"},
    ),
    ("'pdf(2e^(-2(x-theta)), theta, inf)'", {"estimate": "x_min", "bias": "1/(2*n)", "unbiased": "x_min - 1/(2*n)"}),
    ("'cdf(1 - x^(-beta), 1, inf)' --method moments", {"estimate": "xbar/(xbar - 1)"}),
    ("'cdf(1 - (theta/x)^2, theta, inf)'", {"estimate": "x_min", "expectation": "2*n*θ/(2*n - 1)"}),
    ("'pdf(if(x<1, theta, 1-theta), 0, 2)' --method moments", {"estimate": "3/2 - xbar"}),
    ("'pdf(if(x<1/2, 2theta, 2-2theta), 0, 1)'", {"estimate": "1/5", "sampling_variance": "θ*(1 - θ)/n"}),
    ("'pdf(if(x<theta, 1/(2theta), 1/(2(1-theta))), 0, 1)' --method moments", {"estimate": "2*xbar - 1/2"}),
    ("'pdf(lambda^2*x*e^(-lambda*x), 0, inf)'", {"estimate": "2/xbar", "unbiasing_factor": "(2*n - 1)/(2*n)"}),
    ("'normal(0, var=3theta)'", {"estimate": "squares/(3*n)", "bias": "0", "mse": "2*θ**2/n"}),
    ("'pdf(theta^2/x^3*e^(-theta/x), 0, inf)'", {"estimate": "2*n/Sum(1/x[i], (i, 1, n))"}),
    ("'cdf(1 - e^(-x^2/theta), 0, inf)'", {"estimate": "squares/n", "sampling_variance": "θ**2/n"}),
    ("'pdf(1/(1-theta), theta, 1)'", {"estimate": "x_min", "bias": "(1 - θ)/(n + 1)"}),
    ("'pdf(3x^2/theta^3, 0<x<theta)'", {"estimate": "x_max", "unbiasing_factor": "(3*n + 1)/(3*n)"}),
    ("'pdf(e^(-|x|/sigma)/(2sigma), -inf, inf)'", {"estimate": "xbar", "sampling_variance": "σ**2/n"}),
    ("'pdf(A*e^(-(x-mu)^2/(2sigma^2)), mu, inf)' --fix mu", {"estimate": "sqrt(Sum((x[i] - μ)**2, (i, 1, n))/n)"}),
    ("'cdf(1 - e^(-(t/theta)^3), 0, inf)'", {"estimate": "(Sum(x[i]**3, (i, 1, n))/n)**(1/3)"}),
    ("'uniform(-theta, theta)'", {"estimate": "x_max", "expectation": "n*θ/(n + 1)"}),
    ("'uniform(theta, 2theta)'", {"estimate": "x_max/2", "unbiasing_factor": "(2*n + 2)/(2*n + 1)"}),
    ("'pdf(sqrt(theta)*x^(sqrt(theta)-1), 0, 1)'", {"estimate": "n**2/logs**2"}),
    ("'normal(theta, var=theta)'", {"estimate": "(sqrt(1 + 4*squares/n) - 1)/2"}),
    ("exponential", {"estimate": "1/xbar", "bias": "λ/(n - 1)", "mse": "λ**2*(n + 2)/((n - 1)*(n - 2))"}),
]
OF_COUNTS = [
    ("'discrete(1=(1-theta)/2, 2=(1+theta)/4, 3=(1+theta)/4)'", {"estimate": "3/5", "mse": "(1 - θ**2)/n"}),
    ("'pmf((k-1)*theta^2*(1-theta)^(k-2), 2, inf)'", {"estimate": "2/xbar"}),
    ("'binomial(m, p)' --fix m", {"estimate": "xbar/m", "information": "m/(p*(1 - p))"}),
    ("'discrete-uniform(1, m)' --method moments", {"estimate": "2*xbar - 1", "mse": "(m**2 - 1)/(3*n)"}),
]


@pytest.mark.parametrize(
    ("options", "expected", "sample"), [*((*case, SAMPLE) for case in EXAM), *((*case, COUNTS) for case in OF_COUNTS)]
)
def test_exam_questions(options, expected, sample):
    found = {name.partition(".")[0]: text for name, text in answers(f"mle {options} --derive").items()}
    for name, formula in expected.items():
        assert value(found[name], sample) == pytest.approx(value(formula, sample), rel=1e-12), name


def test_the_normals_variance_is_biased_by_one_part_in_n():
    found = answers("mle normal --derive")
    assert value(found["estimate.variance"], SAMPLE) == pytest.approx(np.var(np.array(SAMPLE, float)))
    assert value(found["bias.variance"], SAMPLE) == pytest.approx(-9 / 5)
    assert value(found["sampling_variance.variance"], SAMPLE) == pytest.approx(2 * 4 * 81 / 25)


@pytest.mark.parametrize(
    ("model", "name", "draw", "estimator"),
    [
        ("pdf(theta*x^(theta-1), 0, 1)", "theta", stats.beta(2 / 7, 1), lambda x: -1 / np.log(x).mean(axis=1)),
        ("pdf(e^(-(x-mu)/sigma)/sigma, mu, inf)", "mu", stats.expon(1 / 9, 3), lambda x: x.min(axis=1)),
        ("cdf(1 - (m/x)^beta, m, inf)", "beta", stats.pareto(4, scale=3), lambda x: 1 / np.log(x.T / x.min(1)).mean(0)),
        ("normal(mu, sd=sigma)", "sigma", stats.norm(1 / 9, 3), lambda x: x.std(axis=1)),
    ],
)
def test_an_estimators_moments_agree_with_a_simulation(model, name, draw, estimator):
    found, estimates = answers(["mle", model, "--derive"]), estimator(draw.rvs((100_000, 10), random_state=1))
    assert value(found[f"expectation.{name}"], SAMPLE * 2) == pytest.approx(estimates.mean(), rel=0.01)
    assert value(found[f"sampling_variance.{name}"], SAMPLE * 2) == pytest.approx(estimates.var(), rel=0.05)


def test_the_working_argues_from_the_edge_and_says_where_a_moment_exists():
    shown = output("mle 'uniform(0, theta)' --derive")
    assert "θ ≥ max xᵢ" in shown
    assert "= 0" not in shown
    assert "for n > 2" in output("mle exponential --derive --explain bias")
    assert "bias" not in output("mle exponential --derive")
    assert "−n/(2σ̂⁴) < 0" in output("mle normal --fix mean --derive")


@pytest.mark.parametrize(
    ("model", "letter", "mean"),
    [("uniform(0, u)", "u", 5 * 4 / 6), ("uniform(0, y)", "y", 5 * 4 / 6), ("exponential(T)", "T", 5 * 4 / 4)],
)
def test_a_letter_may_be_one_that_the_working_has_a_use_for(model, letter, mean):
    found = answers(["mle", model, "--derive"])[f"expectation.{letter}"]
    assert value(found.replace(letter, "β"), SAMPLE) == pytest.approx(mean)
    assert "T = Σ" not in output(["mle", model, "--derive", "--full"])


def test_a_sum_has_another_index_where_i_is_a_letter():
    assert "Sum(log(x[j]), (j, 1, n))" in answers("mle 'gamma(i, rate=1)' --derive")["score.i"]


def test_a_known_letter_is_in_the_condition_for_a_moment():
    assert "for nα > 2" in output("mle gamma --fix shape --derive --explain bias")


@pytest.mark.parametrize(("options", "shift"), [("", 1), ("--counting failures", 0)])
def test_the_geometrics_unbiased_estimator_has_the_mean_p(options, shift):
    found, n, p = answers(f"mle geometric --derive {options}"), 4, 0.4
    assert found["bias.p"] is None
    failures = np.arange(45)
    estimates = [value(found["unbiased.p"], [shift] * (n - 1) + [shift + int(k)]) for k in failures]
    assert stats.nbinom(n, p).pmf(failures) @ estimates == pytest.approx(p)


def test_with_no_closed_form_the_equation_is_given():
    found = answers("mle gamma --fix rate=1 --derive")
    assert found["estimate.shape"] is None
    score = value(found["score.shape"].replace("α", "3"), SAMPLE)
    assert score == pytest.approx(np.log(np.array(SAMPLE, float)).sum() - 5 * special.digamma(3))


def test_moments_with_data():
    assert exact("mle gamma --data 1,2,3,4,10 --method moments")["estimate.shape"] == sympy.Rational(8, 5)
    table = "'discrete(0=θ^2, 1=2θ(1-θ), 2=θ^2, 3=1-2θ)' --data 3,1,3,0,3,1,2,3"
    assert output(f"mle {table} --method moments -q") == "0.25\n"
    # The mean is 0 whatever the letter, so the second moment is the lowest that settles it.
    assert answers("mle 'uniform(-a, a)' --data 1,-2,2 --method moments")["estimate.a"] == pytest.approx(3)


def test_moments_that_need_a_numerical_root():
    shape = optimize.brentq(lambda k: special.gamma(1 + 2 / k) / special.gamma(1 + 1 / k) ** 2 - 26 / 16, 0.5, 5)
    assert answers("mle weibull --data 1,2,3,4,10 --method moments")["estimate.shape"] == pytest.approx(shape)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("cauchy --data 1,2,4 --method moments", ["E[X]", "not finite"]),
        ("negbinomial --data 1,2,3 --method moments", ["outside its range"]),
        ("gamma --data 1,2 --method moments --level 0.9", ["--level"]),
        ("gamma --data 1,2 --derive", ["--data", "no data"]),
        ("binomial --derive", ["--trials"]),
        ("categorical --derive", ["one number"]),
    ],
)
def test_refusals_name_the_cause(options, words):
    message = refusal(f"mle {options}")
    assert all(word in message for word in words), message
