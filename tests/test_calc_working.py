"""The integrals, antiderivatives and terms that calc shows are themselves right, by mpmath."""

import math
import random

import mpmath
import numpy as np
import pytest
from displayed import agree, check_step, check_working, plain, value_of
from scipy import stats
from support import close, output

import probcli
from probcli.core.numeric.numbers import to_float
from probcli.core.solution.blocks import Step, Table


def blocks(problem, kind):
    return [block for block in probcli.calc(*problem.split(";")).solution.blocks() if isinstance(block, kind)]


@pytest.mark.parametrize(
    ("problem", "equalities"),
    [
        ("X ~ exponential(2); Y ~ exponential(3); P(X < 2Y)", 5),
        ("X, Y ~ uniform(0, 1); P(|X - Y| < 1/4)", 4),
        ("X, Y, Z ~ uniform(0, 1); E[X*I(X + Y + Z < 1)]", 5),
        ("X, Y ~ pdf(8x*y, 0 < x < y < 1); P(X + Y < 1)", 5),
        ("X ~ pdf(4x*exp(-2x), 0, inf); P(X > 1)", 3),
    ],
)
def test_an_integral_is_one_chain_and_each_link_of_it_holds(problem, equalities):
    *_, step = blocks(problem, Step)
    assert step.title.startswith("Integrate")
    assert check_step(step) >= equalities


def stated(problem, title):
    """The steps with that title."""
    steps = [step for step in blocks(problem, Step) if step.title.startswith(title)]
    assert steps
    return steps


def at(step, **point):
    """The value of a step's last formula."""
    return value_of(plain(step.formula[-1]), point)


@pytest.mark.parametrize("kind", ["max", "min"])
@pytest.mark.parametrize("t", [0.3, 1.1, 1.9])
def test_the_stated_cdf_and_density_of_an_extreme(kind, t):
    problem, laws = (
        f"X ~ uniform(0, 2); Y ~ exponential(3); E[{kind}(X, Y)]",
        [stats.uniform(0, 2), stats.expon(0, 1 / 3)],
    )
    (tail,), (density,) = stated(problem, "Distribution of the"), stated(problem, "Its density")
    first, second = (law.cdf(t) if kind == "max" else law.sf(t) for law in laws)
    assert agree(at(tail, t=t), first * second)
    assert agree(at(density, t=t), laws[0].pdf(t) * second + first * laws[1].pdf(t))


@pytest.mark.parametrize(
    ("formula", "conditional"),
    [("x + y", lambda x: (x + 0.4) / 0.24), ("x*y", lambda x: x / 0.08), ("exp(-y)", lambda x: 2.5)],
)
def test_the_stated_conditional_density(formula, conditional):
    (step,) = stated(f"X, Y ~ pdf({formula}, 0 < x < y < 1); E[X | Y = 0.4]", "Conditional density")
    assert all(agree(at(step, x=x), conditional(x)) for x in (0.1, 0.3))
    assert [value_of(step.remark.parts[0], {"x": x}) for x in (-0.1, 0.2, 0.5)] == [False, True, False]


def test_the_stated_components_of_correlated_normals():
    steps = stated("X, Y ~ mvnormal(mean=(1, 2), cov=((4, 1), (1, 3))); P(X > Y)", "In terms of independent normals")
    means = np.array([float(at(step, **{"ε₁": 0, "ε₂": 0})) for step in steps])
    loadings = [[float(at(step, **{"ε₁": a, "ε₂": 1 - a})) for step in steps] - means for a in (1, 0)]
    variances = [4, 3 - 1 / 4]
    assert means == pytest.approx([1, 2])
    covariance = sum(variance * np.outer(row, row) for variance, row in zip(variances, loadings, strict=True))
    assert covariance == pytest.approx(np.array([[4, 1], [1, 3]]))


def test_steps_under_a_condition_carry_it():
    text = output(["calc", "X ~ uniform(0, 1)", "Y ~ uniform(0, X)", "P(Y < 1/2)"])
    assert text.count("P(Y < 1/2 | X = x) =") == 2


def test_an_integral_does_not_run_over_one_of_the_letters():
    assert "∫₀ˣ 2t dt" in output(["calc", "X ~ pdf(2x, 0, 1)", "P(X <= x)"])


def test_the_limits_of_the_region_are_shown():
    text = " ".join(output(["calc", "X, Y ~ pdf(8x*y, 0 < x < y < 1)", "P(X + Y < 1)"]).split())
    assert "∬ 8xy dy dx over x + y < 1 and 0 < x < y < 1" in text
    assert "∫₀^(1/2) ∫ₓ¹⁻ˣ 8xy dy dx = ∫₀^(1/2) [4xy²]ₓ¹⁻ˣ dx = ∫₀^(1/2) (4x − 8x²) dx" in text


@pytest.mark.parametrize(
    ("problem", "lines"),
    [
        ("X, Y, Z ~ die(6); E[X + Y + Z]", ["E[Y] = E[Z] = E[X] = 7/2"]),
        (
            "X, Y ~ poisson(2); Z ~ poisson(3); P(X > 0, Y > 0, Z > 0)",
            ["P(Y > 0) = P(X > 0)", "P(Z > 0) = 1 − P(Z = 0)"],
        ),
        (
            "X, Y, Z ~ die(6); P(X + Y + Z = 10)",
            ["(3, 6), (4, 5), (5, 4), (6, 3) 4", "(4 + 5 + 6 + 5 + 4 + 3)/(6·6·6)"],
        ),
        ("X, Y ~ die(4); E[abs(X - Y)]", ["1 0 1 2 3 2 1 0 1 2", "0·(1/4) + 1·(3/8) + 2·(1/4) + 3·(1/8)"]),
        ("X, Y, Z ~ die(6); E[max(X, Y, Z)]", ["5 (5/6)·(5/6)·(5/6) = 125/216 61/216"]),
        ("X, Y ~ die(3); E[min(X, Y)]", ["P(min(X, Y) ≥ v)", "2 (2/3)·(2/3) = 4/9 1/3"]),
        ("X ~ geometric(1/6); P(X is even)", ["(5/36)/(1 − 25/36) = 5/11"]),
        ("N ~ poisson(10); S ~ sum(N, die(6)); Var[S]", ["E[Var[S | N]] + Var[E[S | N]]", "(35/12)·10 + (49/4)·10"]),
        ("N ~ die(6); X ~ binomial(N, 1/2); P(X = 3)", ["5 1/6 C(5, 3)·(1/2)³", "= 5/16"]),
        ("X ~ normal(1, sd=2); Y ~ normal(0, sd=2); E[X | X + Y = 2]", ["(X | X + Y = 2) ~ Normal(3/2, variance = 2)"]),
        ("X ~ exponential(1); E[floor(X)]", ["k·P(k ≤ X < k + 1)", "1/(e − 1)"]),
    ],
)
def test_the_working_has_the_lines_of_a_hand_solution(problem, lines):
    text = " ".join(output(["calc", *problem.split("; ")]).split())
    assert [line for line in lines if line not in text] == []


def test_bayes_theorem_works_each_case_once():
    text = output(["calc", "B ~ {1, 2}", "X ~ exponential(B)", "P(B = 1 | X > 1)"])
    assert text.count("P(X > 1 | B = 1) =") == 1
    assert "P(B = 1 and X > 1) = P(X > 1 | B = 1)·P(B = 1)" in text


def test_an_inner_integral_has_a_letter_of_its_own():
    assert check_working(probcli.calc("X, Y ~ max(n, uniform(0, 1))", "P(X + Y >= 0 or X + Y > 1.5)")) > 0


def test_a_series_states_its_pmf():
    (step,) = stated("N ~ poisson(2.5); P(mod(N, 3) = 1)", "The pmf")
    assert all(agree(at(step, n=n), stats.poisson(2.5).pmf(n)) for n in range(5))


def test_a_series_shows_its_first_terms_and_what_the_others_add():
    (terms,) = blocks("X ~ geometric(1/2); Y ~ poisson(X); P(Y < X)", Table)
    *first, others = terms.rows
    wanted = [stats.poisson(k).cdf(k - 1) / 2**k for k in range(1, 80)]
    assert [row[0] for row in first] == list(range(1, 9))
    assert [to_float(row[-1]) for row in [*first, others]] == pytest.approx([*wanted[:8], sum(wanted[8:])], rel=1e-11)


DENSITIES = {
    "normal(1, sd=2)": lambda x: mpmath.npdf(x, 1, 2),
    "gamma(2.5, rate=2)": lambda x: 2**2.5 * x**1.5 * mpmath.exp(-2 * x) / mpmath.gamma(2.5),
    "lognormal(0, 1)": lambda x: mpmath.npdf(mpmath.log(x)) / x,
    "chi2(3)": lambda x: mpmath.sqrt(x / (2 * mpmath.pi)) * mpmath.exp(-x / 2),
    "beta(2.5, 2)": lambda x: x**1.5 * (1 - x) / mpmath.beta(2.5, 2),
}
PMFS = {
    "poisson(3)": lambda k: math.exp(-3) * 3**k / math.factorial(k),
    "binomial(300, 0.01)": lambda k: math.comb(300, k) * 0.01**k * 0.99 ** (300 - k),
}


@pytest.mark.parametrize("family", [*DENSITIES, *PMFS])
def test_moments_over_a_range(family):
    rng = random.Random(family)
    for degree in (1, 2, 4, 9):
        low, high = sorted(rng.sample(range(1, 10), 2))
        if family in DENSITIES:
            low, high = low / 10, high / 10
            want = mpmath.quad(lambda x, k=degree: (x + 2) ** k * DENSITIES[family](x), [low, high])
        else:
            want = sum((k + 2) ** degree * PMFS[family](k) for k in range(low, high + 1))
        found = probcli.calc(f"X ~ {family}", f"E[(X + 2)^{degree} * I({low} <= X <= {high})]")
        assert close(found.answers["value"], want, 1e-12)


def test_a_family_s_symbol_is_not_shown_where_it_is_another_letter_of_the_problem():
    assert "(1 − p)ᵏ⁻¹p" not in output("calc 'X ~ geometric(p)' 'Y ~ geometric(q)' 'P(X = Y)'")
    assert "1/p = 1/0.5" not in output("calc 'X ~ geometric(p)' 'Y ~ geometric(0.5)' 'E[X + Y]'")
