from fractions import Fraction

import mpmath
import pytest
from support import answers, close, exact, output, refusal

TEST = "bayes --sens 0.99 --spec 0.95"


def test_a_sweep_is_keyed_as_typed_and_labels_its_lines():
    assert exact(f"{TEST} --sweep prior=1%,1/2")["sweep.1%.posterior"] == Fraction(1, 6)
    assert output(f"{TEST} --sweep prior=0..0.02:0.01 -q --exact") == "0\t0\n0.01\t1/6\n0.02\t99/344\n"
    assert output(f"{TEST} --sweep prior=0.01,0.5 --get sweep.0.01.evidence") == "0.0594\n"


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
        (f"{TEST} --prior 0.1 --sweep prior=0.2,0.3", "leave out --prior"),
        (f"{TEST} --sweep prior=0.5,2", "prior = 2"),
        (f"{TEST} --sweep prior=0.1..0.5", "step"),
        (f"{TEST} --prior 0.1 --sweep population=1..1e99", "limit"),
    ],
)
def test_refusals(command, words):
    assert words in refusal(command)
