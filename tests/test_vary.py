from fractions import Fraction

import mpmath
import pytest
from support import answers, close, exact, output, refusal, run

import probcli

TEST = "bayes --sens 0.99 --spec 0.95"


def test_a_sweep_is_keyed_as_typed_and_labels_its_lines():
    assert exact(f"{TEST} --sweep prior=1%,1/2")["sweep.1%.posterior"] == Fraction(1, 6)
    assert output(f"{TEST} --sweep prior=0..0.02:0.01 -q --exact") == "0\t0\n0.01\t1/6\n0.02\t99/344\n"
    assert output(f"{TEST} --sweep prior=0.01,0.5 --get sweep.0.01.evidence") == "0.0594\n"


@pytest.mark.parametrize(
    ("command", "printed", "replaced"),
    [
        (f"{TEST} --prior 0.3 --sweep prevalence=1%", "1%\t1/6\n", "prior"),
        (f"{TEST} --prior 0.01 --solve fpr --target 0.9", "1/900\n", "spec"),
        ("dist 'binomial(10,0.5)' --ge 1 --solve n --target 0.99", "7\n", "n"),
        ("dist 'die(6)' --ge 5 --sweep high=6,8", "6\t1/3\n8\t1/2\n", "high"),
        ("dist binomial --n 2 --p 0.5 --at 0 --sweep k=1", "1\t1/2\n", "at"),
    ],
)
def test_a_number_that_is_given_can_be_varied_in_any_spelling(command, printed, replaced):
    done = run(f"{command} -q --exact")
    assert done.out == printed
    assert f"given for {replaced}." in done.err


def test_a_whole_solution_is_shown_beside_the_number_before():
    # 1 − 0.5² falls short of 0.8.
    assert "At n = 2 the probability is still 0.75." in output("dist binomial --p 0.5 --ge 1 --solve n --target 0.8")


def test_a_rational_solution_is_exact():
    assert exact(f"{TEST} --solve prior --target 0.5")["solution"] == Fraction(5, 104)


def test_an_irrational_solution_has_every_digit():
    with mpmath.workdps(60):
        printed = output("dist poisson --at 0 --solve rate --target 0.05 -q --digits 50")
        assert close(printed, mpmath.log(20), 1e-49)


@pytest.mark.parametrize(
    ("options", "solution"),
    [
        ("binomial --p 0.005 --ge 1 --solve n --target 0.95", 598),
        ("binomial --p 0.005 --le 0 --solve n --target 0.05", 598),
        ("binomial --p 0.5 --ge 1 --solve n --target 7/8", 3),
        ("binomial --p 0.99 --ge 1 --solve n --target 0.95", 1),
        ("hypergeometric --population 52 --successes 4 --ge 1 --solve draws --target 1", 49),
        ("uniform --low 3 --le 4 --solve high --target 0.8", 4.25),
        ("normal --sd 1 --le 1000 --solve mean --target 0.5", 1000),
    ],
)
def test_solutions(options, solution):
    assert answers(f"dist {options}")["solution"] == solution


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("dist poisson --at 3 --solve rate --target 0.1", "several"),
        ("dist poisson --at 3 --solve rate --target 0.5", "no solution"),
        ("dist binomial --p 0.5 --le 3 --solve n --target 2", "no solution"),
        (f"{TEST} --solve prior", "--target"),
        (f"{TEST} --solve pryor --target 0.5", "'prior'"),
        ("dist binomial --n 100 --quantile 0.5 --solve p --target 30", "several"),
        ("dist poisson --rate 4 --solve quantile --target 6", "several"),
        ("dist poisson --rate 4 --solve quantile --target 6.5", "jumps over"),
        ("dist binomial --p 0.5 --solve n --target 10", "one number"),
        (f"{TEST} --sweep prior=0.5,2", "prior = 2"),
        (f"{TEST} --sweep prior=0.1..0.5", "step"),
        (f"{TEST} --prior 0.1 --sweep population=1..1e99", "limit"),
    ],
)
def test_refusals(command, words):
    assert words in refusal(command)


@pytest.mark.parametrize(
    ("command", "line"),
    [
        ("dist binomial --p 0.005 --ge 1 --solve n --target 0.95", "n ≥ ln 0.05 / ln 0.995"),
        ("dist normal --sd 3 --gt 10 --solve mean --target 0.05", "μ = 10 − 3·Φ⁻¹(0.95)"),
        ("dist exponential --gt 10 --solve rate --target 0.5", "ln 0.5"),
        (f"{TEST} --solve prior --target 0.5", "0.52·P(H) = 0.025"),
        ("dist poisson --le 2 --solve rate --target 0.1", "No formula"),
    ],
)
def test_a_solution_is_derived_where_a_formula_gives_it(command, line):
    assert line in output(command, columns=200)


def test_a_search_passes_through_huge_powers():
    # exp(−1.5ᵏ) = 0.1
    with mpmath.workdps(30):
        shape = mpmath.log(mpmath.log(10)) / mpmath.log(1.5)
        assert close(probcli.dist("weibull", scale=2, gt=3, solve="shape", target=0.1).value, shape)
