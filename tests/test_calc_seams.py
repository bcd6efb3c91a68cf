"""Problems at the seams between calc's methods: notation with two readings, rules near the edge of their conditions,
and features that fall between the nodes of an integral. The values are worked by hand, or by mpmath.
"""

import math
import operator
from fractions import Fraction
from itertools import product

import pytest
from scipy import stats
from support import PATIENT, answers, exact, refusal

import probcli

VALUES = {
    "X, Y ~ die(6); E[(XY)^2]": 230.02777777777777,
    "P(A) = 0.5; P(B) = 0.4; P(A and B) = 0.1; P(AB')": 0.4,
    "P(A) = 0.5; P(B) = 0.4; P(A and B) = 0.1; P(A'B)": 0.3,
    "1 - (35/36)²⁴": 0.49140387613090325,
    "exclusive(A, C); P(AB) = 1/2; P(C) = 1/3; P(AB | not C)": 0.75,
    "P(CA) = 0.01; P(A | CA) = 0.9; P(A | not CA) = 0.1; P(CA | A)": 0.08333333333333333,
    "P(A) = P(B); P(A and not B) - P(B and not A)": 0.0,
    "U, V ~ pdf(x^2*y, 0, 1); E[V]": 0.6666666666666666,
    "S, T ~ coin(0.7); P(S = T)": 0.58,
    "X, Y ~ uniform(0, 1); P(floor(X + Y) = 1)": 0.5,
    "X, Y ~ uniform(0, 1); P(E[X | Y] = 0.5)": 1.0,
    "M ~ min(20, exponential(1)); N ~ min(20, exponential(2)); E[max(M, N)]": 0.058333333333333334,
    "X ~ cauchy(0, 1); Y ~ normal(X, 1); Var[Y - X]": 1.0,
    "X ~ die(6); P(1 - exp(-20X) < 1)": 1.0,
    "X ~ uniform(0, 100); Y ~ normal(X, sd=0.1); P(Y < 30 or Y > 31)": 0.99,
    "X ~ uniform(0, 100); Y ~ poisson(if(40 < X < 41, 5, 1)); P(Y = 0)": 0.36426802622971877,
    "X, Y ~ uniform(0, 100); P((X-37)^4 + (Y-41)^4 < 1)": 0.00037081493546027436,
    "X ~ pdf(exp(-x) + x^3000*exp(-x)/factorial(3000), 0, inf); E[X]": 1501.0,
    "X ~ exponential(1); P(floor(X) = 800 | X >= 800)": 0.6321205588285577,
    "X ~ uniform(0, 1); Y ~ coin(X); P(Y = H)": 0.5,
    "X, Y ~ pdf(1, 0<x<y<1); E[ln(Y)]": -0.5,
    "X ~ normal(0, 1); Y ~ normal(X, 1); E[X | Y = 1]": 0.5,
    "B ~ bernoulli(0.5); Y ~ normal(2B, 1); P(B = 1 | Y = 1.5)": 0.7310585786300049,
    "X, Y ~ normal(0, 1); E[X | X + Y = 2]": 1.0,
    "X ~ uniform(0, 1); Y ~ uniform(0, X); Z ~ uniform(0, Y); E[Z]": 0.125,
    "L ~ exponential(1); A, B ~ poisson(L); P(B = 0 | A = 0)": 0.6666666666666666,
    "X, Y, Z ~ normal(0, 1); P(X < Y < Z)": 0.16666666666666666,
    "X ~ pmf(1/2^k, 1, inf); E[X]": 2.0,
    "N ~ discrete-uniform(1, 1000); X ~ discrete-uniform(1, N); E[N | X = 60]": 333.4198932637077,
    "X ~ uniform(0, 3); Y ~ poisson(X); P(Y < X)": (2 + 4 / math.e + 10 / math.e**2 - 27 / math.e**3) / 6,
    "X ~ cauchy(0, 1); Y ~ uniform(0, 1); E[X*I(Y > 2)]": 0,
    "X ~ exponential(1); Y ~ poisson(X); P(Y >= 2)": 1 / 4,
    "X ~ normal(0, 1); Y ~ bernoulli(1/(1 + exp(-X))); P(Y = 1)": 1 / 2,
    "X ~ normal(0, 1); Y ~ normal(X, 1); Z ~ normal(2Y, 1); P(Z > 1)": stats.norm.sf(1 / 3),
    "X ~ uniform(0, 3); k ~ die(2); P(floor(X) = k)": 1 / 3,
    "X ~ uniform(-1, 1); P(cos(X) < 1)": 1,
    "X ~ uniform(-1, 1); P(exp(X) > 1 + X)": 1,
    "X ~ poisson(2); P(exp(X) > 1 + X)": 1 - math.exp(-2),
    "X ~ poisson(2); P(2^X > X^2)": 1 - stats.poisson(2).pmf([2, 3, 4]).sum(),
    "X, Y ~ normal(0, 1); B ~ bernoulli(0.5); P(B = 1 | X + B*Y = 1)": 1 / (1 + math.sqrt(2) * math.exp(-1 / 4)),
    "X ~ uniform(0, 1); Y ~ uniform(0, 2); B ~ bernoulli(0.5); P(B = 1 | if(B = 1, X, Y) = 0.5)": 2 / 3,
    "X, Y ~ pdf(exp(-x/y)*exp(-y)/y, 0, inf); E[X]": 1,
    "X ~ exponential(2); E[ceil(X)]": 1 / (1 - math.exp(-2)),
    "X ~ exponential(2); E[X mod 1]": 1 / 2 - 1 / (math.exp(2) - 1),
    "X, Y, Z ~ normal(1, sd=2); Cov[Y, Z | X + Y + Z = 2]": -4 / 3,
    "X, Y, Z ~ normal(0, 1); E[X | X + Y = 1, X + Z = 2]": 1,
    "N ~ pmf(1/k^3, 1, inf); Y ~ normal(1, sd=N); E[Y]": 1,
    "X ~ pdf(1/(x^2*ln(x)^2), e, inf); Y ~ normal(1, sd=X); E[Y]": 1,
    # ∫₀¹ (1 − t)·e⁻ᵗ/2 dt − ∫ eᵗ/2 dt over t < 0.
    "X ~ laplace(0, 1); Y ~ uniform(0, 1); E[min(X, Y)]": 1 / (2 * math.e) - 1 / 2,
    "X ~ exponential(1/2); P(floor(X) is even)": 1 / (1 + math.exp(-1 / 2)),
    "X ~ exponential(1); E[X*I(floor(X) is odd)]": sum((k + 1 - (k + 2) / math.e) / math.e**k for k in range(1, 60, 2)),
    "X ~ poisson(2); P(sqrt((X - 2)^2) = X - 2)": 1 - 3 * math.exp(-2),
    "X ~ poisson(2); P((X^2 - 1)/(X + 1) = X - 1)": 1,
    "X ~ normal(0, 1); P(Phi(X) < 0.3)": 0.3,
    # Signs that change only between the sample points: near an end, with the parity of N, and past N = 447.
    "X, Y ~ uniform(0, 1); P(Y < X*exp(X)/2.718)": 0.367917583772956,
    "X, Y, Z ~ uniform(0, 1); P(Z < 1.001*sqrt(X*Y))": 0.44488888822371975,
    "N ~ poisson(3); X ~ exponential(1); P(X < (-1)^N)": (1 - 1 / math.e) * math.exp(-3) * math.cosh(3),
    "N ~ poisson(500); X ~ uniform(0, 1); E[N*I(X < choose(N, 2)/10^5)]": 499.878819097721,
    "X ~ geometric(1/100); P(2^X < X^20)": sum(0.01 * 0.99 ** (k - 1) for k in range(1, 500) if 2**k < k**20),
    "Y ~ geometric(0.5); P(Y - floor(Y) = 1)": 0,
    # The range of X ends at the root of cos x = x, which has no closed form.
    "X, Y ~ uniform(0, 1); P(cos(X) > X and Y < X^2)": 0.7390851332151607**3 / 3,
}


def solved(problem):
    return probcli.calc(*problem.split("; "), time_limit=PATIENT.most)


@pytest.mark.parametrize("problem", VALUES)
def test_values(problem):
    assert solved(problem).value == pytest.approx(VALUES[problem], rel=1e-12)


def test_a_mean_is_not_found_anew_inside_a_condition():
    assert answers(["calc", "Y ~ {1, 2, 3}", "m = E[Y]", "E[(Y - m)^2 | Y]"])["value.1"] == 1


def test_a_mean_that_does_not_exist_is_not_0_by_symmetry():
    result = solved("U ~ uniform(0, 1); X ~ normal(0, sd=1/U); E[X]")
    assert result.value is None
    assert "E[|X|] = ∞" in result.render()


def test_an_answer_says_which_letters_are_whole():
    assert "whole values of c" in solved("X ~ geometric(p); P(X > c)").render()


@pytest.mark.parametrize(
    ("problem", "reason"),
    [
        ("Q ~ uniform(0, 1); K ~ bernoulli(8Q(1-Q)); E[K]", "probability"),
        ("X ~ weibull(shape=0.9, scale=1); E[exp(0.01X)]", "diverges"),
        # E[|Y|] is finite, as ∫ dx/(x·ln²x) is. That it is too slow to compute does not make the mean undefined.
        ("X ~ pdf(1/(x^2*ln(x)^2), e, inf); Y ~ uniform(-X, X); E[min(Y, 2Y)]", "too slowly"),
        ("X ~ pdf(I(x < 1) + I(x > 2), 0, 3); Y ~ normal(X, 1); E[Y | X = 1.5]", "probability 0"),
    ],
)
def test_refusals(problem, reason):
    assert reason in " ".join(refusal(["calc", *problem.split("; ")]).split())


def test_a_formula_with_a_factorial_is_not_claimed_below_0():
    thinned = solved("N ~ poisson(3); K ~ binomial(N, 1/3); P(K = k)")
    assert thinned.value == "Piecewise((exp(-1)/factorial(k), k >= 0), (0, True))"


def test_a_sum_over_rounded_values_is_the_same_where_its_steps_are_not_shown():
    # Past six terms, linearity finds each without its steps. E[⌊kU⌋] is (k − 1)/2.
    terms = " + ".join(f"floor({k}U)" for k in range(2, 6)) + " + U + U^2 + U^3"
    assert exact(["calc", "U ~ uniform(0, 1)", f"E[{terms}]"])["value"] == 5 + Fraction(13, 12)


@pytest.mark.parametrize("extreme", [max, min])
@pytest.mark.parametrize("constant", [1, 2, 3])
@pytest.mark.parametrize(
    ("sign", "holds"), [("<", operator.lt), ("<=", operator.le), (">", operator.gt), (">=", operator.ge)]
)
def test_a_constant_among_the_members_of_a_max_or_min(extreme, constant, sign, holds):
    event = f"{extreme.__name__}({constant}, Y, Z) {sign} 2"
    outcomes = [(y, z) for y, z in product((1, 2, 3), repeat=2) if holds(extreme(constant, y, z), 2)]
    expected = {f"P({event})": len(outcomes), f"E[Y*Z*I({event})]": sum(y * z for y, z in outcomes)}
    for question, ninths in expected.items():
        assert exact(["calc", "Y, Z ~ die(3)", question])["value"] == Fraction(ninths, 9)
