"""`probcli dist`: its questions, their working, and what it refuses."""

import math
import subprocess
import sys
from fractions import Fraction as F

import mpmath
import numpy as np
import pytest
from scipy import stats
from support import answers, close, document, exact, output, refusal

import probcli
from probcli.core import families
from probcli.core.solution.blocks import Chart


def binomial(n, p, values):
    return sum(math.comb(n, k) * p**k * (1 - p) ** (n - k) for k in values)


def titles(command):
    return [step["title"] for step in document(command)["steps"]]


@pytest.mark.parametrize(
    ("question", "values"),
    [
        ("--at 3", [3]),
        ("-k 3", [3]),
        ("--le 3", range(4)),
        ("--cdf 3.7", range(4)),
        ("--lt 3", range(3)),
        ("--ge 4", range(4, 11)),
        ("--sf 4", range(5, 11)),
        ("--between 2,5", range(2, 6)),
        ("--between 1,9", range(1, 10)),
        ("--gt 2 --lt 5", [3, 4]),
        ("--gt 2 --lt 3", []),
        ("--at 2.5", []),
        ("--le -1", []),
        ("--ge -inf", range(11)),
        ("--le 'sqrt(2)^2'", range(3)),
        ("--lt 'sqrt(3)^2'", range(3)),
    ],
)
def test_each_bound_takes_the_right_whole_numbers(question, values):
    assert exact(f"dist binomial --n 10 --p 0.3 {question}")["probability"] == binomial(10, F(3, 10), values)


@pytest.mark.parametrize(
    ("question", "values"),
    [({"le": 100}, range(101)), ({"ge": 100}, range(100, 301)), ({"between": [70, 140]}, range(70, 141))],
)
def test_a_sum_too_long_to_show_is_still_exact(question, values):
    found = probcli.dist("binomial", n=300, p=0.3, **question)
    assert found.exact["probability"] == binomial(300, F(3, 10), values)


@pytest.mark.parametrize(
    ("command", "title"),
    [
        ("binomial --n 10 --p 0.5 --le 3", "Sum of the terms"),
        ("binomial --n 10 --p 0.5 --ge 2", "Complement"),
        ("poisson --rate 3 --gt 40", "Sum of the terms"),
        ("geometric --p 0.2 --gt 40", "Upper tail"),
        ("normal --mean 3 --var 16 --le 5", "Standardise"),
        ("exponential --rate 2 --le 1", "The area under the density"),
        ("binomial --n 100 --p 0.5 --le 45 --approx normal", "Continuity correction"),
    ],
)
def test_the_working_takes_the_textbook_route(command, title):
    assert title in titles(f"dist {command}")


@pytest.mark.parametrize(
    ("options", "shown", "left_out"),
    [
        ("poisson --rate 3 --ge 2", "1 − 4e⁻³", "E[X]"),
        ("poisson --rate 3 --gt 3", "1 − P(X ≤ 3)", "P(X ≥ 4)"),
        ("normal --mean 3 --var 16 --gt 5", "1 − Φ(0.5)", "∫"),
        ("binomial --n 7 --p 0.55 --ge 4", "C(7, 4)", "stats.binom"),
        ("binomial --n 7 --p 0.55 --ge 4 --explain variance", "Var[X]", "SD[X]"),
        ("poisson --rate 3", "Var[X]", "kurtosis"),
        ("poisson --rate 3 --explain skewness", "skewness", "stats.poisson"),
    ],
)
def test_the_working_is_a_hand_solution(options, shown, left_out):
    text = output(f"dist {options}")
    assert shown in text
    assert left_out not in text


def test_the_continuity_correction_can_be_left_out():
    command = "dist binomial --n 100 --p 1/2 --le 55 --approx normal --no-continuity"
    assert close(answers(command)["approximation"], "0.841344746068542949")  # Φ(1)
    assert "one value" in refusal(command.replace("--le", "--at"))
    assert "--approx normal" in refusal(command.replace("normal", "poisson"))


def test_the_working_shows_its_terms_and_names_its_functions():
    assert "C(10, 3)·0.3³·0.7⁷" in output("dist binomial --n 10 --p 0.3 --le 3")
    assert "incomplete gamma function" in output("dist chi2 --df 4 --gt 9.49")
    assert "68-95-99.7" in output("dist normal --within 1,2,3 --full")


@pytest.mark.parametrize(
    ("command", "want"),
    [
        ("normal --gt 143", "1.00374310088044314e-4443"),
        ("normal --between 1,1.000000001", "2.4197072439815798754e-10"),
        ("binomial --n 1e9 --p 0.5 --le 5e8", "0.50001261566260694688"),
        ("binomial --n 1e18 --p 0.5 --lt 5e17", "0.49999999960105772"),
        ("binomial --n 100000 --p 0.3 --le 20", "1.1421381589985300509e-15416"),
        ("binomial --n 1000 --p 1e-5000 --ge 1", "1e-4997"),
        ("geometric --p 1e-30 --le 1000", "1e-27"),
        ("gamma --shape 1e9 --rate 1 --gt 1000030000", "0.17139058740184138625"),
        ("beta --alpha 1e9 --beta 2e9 --quantile 0.025", "0.33331646475441836775"),
        ("betabinomial --n 1000000 --alpha 20 --beta 30 --le 350000", "0.23856824106632665917"),
        ("t --df 7 --between 500,501", "2.3472927036440763244e-19"),
        ("cauchy --le -1e200", "3.1830988618379067154e-201"),
    ],
)
def test_far_tails_large_parameters_and_narrow_intervals(command, want):
    assert close(output(f"dist {command} -q --digits 17").strip(), want)


def test_a_wide_beta_binomial_is_nearly_its_beta():
    got = answers("dist betabinomial --n 1e9 --alpha 0.5 --beta 2.5 --gt 2e8")["probability"]
    assert got == pytest.approx(stats.beta(0.5, 2.5).sf(0.2), rel=1e-8)


@pytest.mark.parametrize(
    ("command", "want"),
    [
        ("binomial --n 10 --p 0.5 --quantile 0.623046875", 5),
        ("binomial --n 10 --p 0.5 --quantile 0.623046875+1e-40", 6),
        ("binomial --n 2 --p 0.1 --upper-quantile 0.01", 1),
        ("binomial --n 10000 --p 4e-5 --upper-quantile 1e-20", 16),
        ("binomial --n 1e9+1 --p 0.5 --quantile 0.5", 500_000_000),
        ("betabinomial --n 1e9-1 --alpha 1 --beta 1 --quantile 0.25", 249_999_999),
        ("hypergeometric --population 1e9 --successes 1 --draws 1e8 --quantile 0.9", 0),
        ("geometric --p 0.5 --upper-quantile 0.5^900", 900),
        ("binomial --n 9 --p 0 --quantile 1", 0),
        ("categorical --probs 0.5,0.5,0 --quantile 1", 2),
    ],
)
def test_a_quantile_on_a_jump(command, want):
    assert answers(f"dist {command}")["quantile"] == want


def test_within_includes_its_ends():
    found = exact("dist binomial --n 16 --p 0.5 --within 1,1.5")
    assert (found["within.1"], found["within.1.5"]) == (
        binomial(16, F(1, 2), range(6, 11)),
        binomial(16, F(1, 2), range(5, 12)),
    )
    assert close(answers("dist 'normal(7, var=2)' --within 2")["within.2"], math.erf(math.sqrt(2)))


@pytest.mark.parametrize(
    ("question", "want"),
    [
        ("--le 45 --approx normal", stats.norm(50, 5).cdf(45.5)),
        ("--lt 45 --approx normal", stats.norm(50, 5).cdf(44.5)),
        ("--ge 55 --approx normal", stats.norm(50, 5).sf(54.5)),
        ("--at 50 --approx normal", stats.norm(50, 5).cdf(50.5) - stats.norm(50, 5).cdf(49.5)),
        ("--at 50.5 --approx normal", 0),
        ("--gt 55 --approx poisson", stats.poisson(50).sf(55)),
    ],
)
def test_approximations(question, want):
    assert close(answers(f"dist binomial --n 100 --p 0.5 {question}")["approximation"], want, 1e-12)


def test_the_entropy_of_a_wide_distribution():
    with mpmath.workdps(60):
        p = mpmath.mpf(10) ** -9
        geometric = -mpmath.log(p) - (1 - p) * mpmath.log(1 - p) / p
        assert close(output("dist negbinomial --r 1 --p 1e-9 --get entropy --digits 17").strip(), geometric, 1e-16)
    assert close(probcli.dist("betabinomial", n=9_999, alpha=1, beta=1)["entropy"], math.log(10_000))
    assert close(answers("dist binomial --n 1e9 --p 0.5")["entropy"], math.log(math.pi * math.e * 5e8) / 2)


def test_vectors_and_labels():
    found = exact("dist multinomial --n 7 --probs a=0.7,b=0.2,c=0.1 --at c=1,a=5,b=1")
    assert (found["probability"], found["mean.a"], found["cov.a.b"]) == (F("0.1411788"), F("4.9"), F("-0.98"))
    assert exact("dist categorical --probs sun=0.7,rain=0.3 --at rain")["probability"] == F(3, 10)
    assert exact("dist categorical --probs 10=0.75,-2=0.25 --ge 0") | {"sd": 0} == {
        "probability": F(3, 4),
        "mean": 7,
        "variance": 27,
        "sd": 0,
    }
    for n, probs in [(7, [0.7, 0.2, 0.1, 0]), (400, [0.5, 0.3, 0.2])]:
        assert close(
            probcli.dist("multinomial", n=n, probs=probs)["entropy"], stats.multinomial(n, probs).entropy(), 1e-11
        )
    assert answers("dist dirichlet --alpha 0.5,2 --at 0,1")["density"] == "inf"


SCALARS = [family for family in families.every() if not family.vector]
EXAMPLES = {f"{family.name} {family.example}" for family in families.every()}
SETTINGS = [f"{family.name} {family.example.rpartition(' --')[0]}" for family in SCALARS]
SETTINGS += ["'geometric(0.2, counting=failures)'", "'negbinomial(2, 1/3, counting=trials)'", "'t(3, 1, 2)'"]
SETTINGS += ["'exponential(1/3)'", "'gamma(2, scale=3)'", "'uniform(-1, 5)'", "'normal(1, var=2)'"]
SETTINGS += ["'categorical(0.2, 0.3, 0.4, 0.1)'"]
QUESTIONS = ["--at 2", "--lt 3", "--ge 2", "--between 2,3", "--quantile 0.35", "--upper-quantile 0.15"]


def peer_calls():
    """For many problems: the problem, probcli's answer, and the calls shown, by library."""
    for command in sorted(EXAMPLES) + [f"{setting} {question}" for setting in SETTINGS for question in QUESTIONS]:
        words = document(f"dist {command}")
        value = next(
            words["answers"][name] for name in ("probability", "density", "quantile") if name in words["answers"]
        )
        if calls := [table for table in words["tables"] if table["columns"][0] == "The same in"]:
            yield command, value, dict(calls[0]["rows"])


def test_the_scipy_call_shown_gives_the_same_answer():
    checked = 0
    for command, value, calls in peer_calls():
        peer = eval(calls["SciPy"], {"stats": stats, "np": np})
        assert float(np.squeeze(peer)) == pytest.approx(value, rel=1e-8, abs=1e-12), command
        checked += 1
    assert checked > 200


@pytest.mark.parametrize("family", SCALARS, ids=lambda family: family.name)
def test_every_family_has_help_and_a_summary_that_fits(family):
    assert family.example in " ".join(output(f"dist {family.name} --help", columns=200).split())
    page = output(f"dist {family.name} {family.example.rpartition(' --')[0]}")
    assert "┤" in page
    assert max(map(len, page.splitlines())) <= 80


def test_the_chart_marks_the_event():
    def marked(family, **options):
        (chart,) = (block for block in probcli.dist(family, **options).solution.blocks() if isinstance(block, Chart))
        return [x for x, mark in zip(chart.series[0].x, chart.series[0].marked, strict=True) if mark]

    assert marked("binomial(10, 0.5)", gt=2, le=5) == [3, 4, 5]
    area = marked("normal", gt=-0.37, lt=1.23)
    assert (area[0], area[-1]) == (-0.37, 1.23)


@pytest.mark.parametrize("text", ["t(1e-9)", "lognormal(-1e9, sdlog=1)", "pareto(shape=1e400, scale=3)"])
def test_a_chart_that_floats_cannot_draw_is_left_out(text):
    assert "┤" not in output(["dist", text, "--le", "4"])


def test_draws_are_seeded_and_streamed():
    command = "dist 'gamma(2, scale=3)' --sample 60000 --seed 7"
    draws = np.array(output(command).split(), float)
    assert len(draws) == 60_000
    assert stats.kstest(draws, stats.gamma(2, scale=3).cdf).pvalue > 0.001
    assert (probcli.dist("gamma", shape=2, scale=3, sample=60_000, seed=7).value == draws).all()
    assert set(output("dist categorical --probs a=0.5,b=0.5,c=0 --sample 50 --seed 1").split()) == {"a", "b"}
    assert all(sum(map(int, row.split(","))) == 7 for row in output("dist 'multinomial(7,.5,.5)' --sample 9").split())


def test_any_number_can_be_varied_or_solved_for():
    assert answers("dist binomial --p 0.005 --ge 1 --solve n --target 0.95")["solution"] == 598
    assert close(answers("dist poisson --at 0 --solve lambda --target 0.05")["solution"], math.log(20))
    assert close(answers("dist 'normal(0, 1)' --solve le --target 0.975")["solution"], stats.norm.ppf(0.975))
    assert exact("dist 'binomial(2, 0.5)' --sweep k=0..2")["sweep.1.probability"] == F(1, 2)
    assert exact("dist 'binomial(p=1/6)' --ge 1 --sweep n=1..3")["sweep.3.probability"] == 1 - F(5, 6) ** 3


@pytest.mark.parametrize(
    "spelling",
    [
        "normal --mean 3 --sd 4",
        "GAUSSIAN --mu 3 --sigma 4",
        "normal --mean 3 --variance 16",
        "'Normal(MEAN=3, Var=16)'",
        "'normal(3, sd=sqrt(16))'",
        "'normal(3)' --var 16",
    ],
)
def test_spellings(spelling):
    assert close(answers(f"dist {spelling} --le 5")["probability"], stats.norm.cdf(0.5))


def test_the_python_function_takes_numbers_lists_and_aliases():
    assert probcli.dist("binomial", n=10, p=0.5, cdf=3).exact["probability"] == F(11, 64)
    assert probcli.dist("discrete-uniform(1, 4)", x=2).value == 0.25
    density = probcli.dist("mvnormal", mean=np.zeros(2), cov=np.array([[2, 1], [1, 2]]), at=[1, 0]).value
    assert density == pytest.approx(stats.multivariate_normal([0, 0], [[2, 1], [1, 2]]).pdf([1, 0]))
    with pytest.raises(probcli.InputError, match="no poisson parameter 'sd'"):
        probcli.dist("poisson", rate=1, sd=2)


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("'normal(3,16)'", "normal(3, sd=16) or normal(3, variance=16)"),
        ("'gamma(2,3)'", "gamma(2, rate=3) or gamma(2, scale=3)"),
        ("'weibull(2,3)'", "weibull(shape=2, scale=3)"),
        ("'beta(2,3,4)'", "too many"),
        ("'beta(alpha=2,3)'", "name those after it"),
        ("'beta(2,alpha=3)'", "twice"),
        ("'binomial(10,0.5)' --n 3", "gives that already"),
        ("binomal", "Did you mean 'binomial'"),
        ("die", "die(6)"),
        ("binomial --n 10", "needs --p"),
        ("binomial --n 10 --p 50", "50% or 0.5"),
        ("binomial --n 10.5 --p 0.5", "whole number"),
        ("normal --sd 2 --var 9", "--sd and --variance"),
        ("uniform --low 2 --high 1", "above low"),
        ("hypergeometric --population 5 --successes 6 --draws 1", "at most the population"),
        ("gamma --k 2 --rate 1", "--shape"),
        ("normal --le 1 --lt 2", "cannot be used together"),
        ("normal --between 2,1", "above the upper end"),
        ("normal --between 1", "two numbers"),
        ("normal --between 1,1+1e-3000", "limit"),
        ("normal --at 1 --approx normal", "--approx"),
        ("normal --le 1 --approx poisson", "for counts"),
        ("normal --seed 1", "without --sample"),
        ("normal --sample 5 --le 1", "with --sample"),
        ("normal --gt 1e10", "limit"),
        ("poisson --rate 1e30 --sample 1", "limit"),
        ("cauchy --within 1", "finite mean"),
        ("categorical --probs a=0.5,b=0.4", "sum to 1"),
        ("categorical --probs a=0.5,b=0.5 --le 1", "in order"),
        ("categorical --probs a=0.5,b=0.5 --at c", "no category 'c'"),
        ("multinomial --n 7 --probs 0.5,0.5 --at 3,3", "sum to 7"),
        ("mvnormal --mean 0,0 --cov '1,2;2,1'", "positive definite"),
        ("mvnormal --mean 0,0 --cov '2,1;0,2'", "symmetric"),
    ],
)
def test_refusals(command, words):
    assert words in refusal(f"dist {command}")


def test_a_bare_answer_loads_one_family_and_nothing_heavy():
    script = (
        "import sys; from probcli.cli.main import run; run('dist normal --le 1.96 -q'.split()); print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert close(loaded[0], stats.norm.cdf(1.96))
    assert {"numpy", "scipy", "rich", "probcli.core.families.gamma"}.isdisjoint(loaded)


def test_k_is_the_count_once_the_parameter_of_that_name_is_given():
    assert output("dist hypergeometric --population 52 --successes 4 --draws 5 -k 2 -q --exact") == "2162/54145\n"
    assert output("dist negbinomial -r 3 -p 0.5 --counting trials -k 5 -q --exact") == "3/16\n"
    assert "ambiguous" in refusal("dist negbinomial -p 0.5 -k 5")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("uniform --low 2 --high 1", "--high must"),
        ("hypergeometric --population 5 --successes 6 --draws 5", "--successes must"),
        ("mvnormal --mean 0,0 --cov '1,2;2,1'", "--cov must"),
    ],
)
def test_a_rule_between_parameters_names_the_option(options, words):
    assert words in refusal(f"dist {options}")


def test_parameters_may_have_a_books_letters():
    one_success = F(math.comb(5, 1) * math.comb(15, 3), math.comb(20, 4))
    assert exact("dist hypergeometric --N 20 --K 5 --n 4 --k 1")["probability"] == one_success
    assert exact("dist 'hypergeometric(N=20, M=5, n=4)' --at 1")["probability"] == one_success
    assert exact("dist 'pareto(xm=2, alpha=3)' --gt 4")["probability"] == F(1, 8)


def test_an_approximation_comes_first_and_a_long_tail_is_a_sum():
    shown = output("dist binomial --n 200 --p 0.4 --le 70 --approx normal")
    assert shown.index("Continuity correction") < shown.index("C(200, 0)·0.4⁰·0.6²⁰⁰ + … + C(200, 70)")
    assert "incomplete" not in shown


def test_z_names_one_number_on_a_page():
    assert output("calc 'X ~ normal(100, sd=15)' 'P(X > 130 | X > 115)'").count("Standardise") == 1


@pytest.mark.parametrize("z", ["1e-20", "0.3", "1.96", "4.5", "6", "6.001"])
def test_a_normal_tail_has_every_digit(z):
    with mpmath.workdps(50):
        expected = mpmath.nstr(mpmath.ncdf(-mpmath.mpf(z)), 40)
    assert close(output(f"dist normal --gt {z} -q --digits 30").strip(), expected, 1e-29)


def test_a_standard_normal_bound_goes_straight_into_phi():
    assert "P(X > −1.5) = Φ(1.5) ≈ 0.933193" in output("dist normal --gt -1.5")
