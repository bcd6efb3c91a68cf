"""The incomplete gamma and beta functions against mpmath, their definitions against their values, and matrices."""

import math
import random
from fractions import Fraction

import mpmath
import pytest
import sympy
from mpmath import mpf

from probcli.core.families import functions
from probcli.core.formula.expr import Num, Operator
from probcli.core.formula.sympy_text import sympy_text
from probcli.core.numeric import matrices
from probcli.core.numeric.ball_matrices import Inverse, solve_exactly, times_power
from probcli.core.numeric.incomplete import beta_tail, gamma_inverse, gamma_tail, odds_inverse, odds_tail
from probcli.core.numeric.numbers import sqrt
from probcli.core.numeric.real import real, working_digits

F = Fraction


def mp(value):
    return mpf(value.numerator) / value.denominator if isinstance(value, int | F) else mpf(str(value.mid))


def assert_holds(found, truth, digits=28):
    found = real(found)
    assert abs(mp(found) - truth) <= mpf(str(found.error)) + abs(truth) / 10**50
    assert found.error <= abs(found.mid) / 10**digits


def shape(rng):
    return F(10 ** rng.uniform(-3, 3.3))


@pytest.mark.parametrize("seed", range(3))
def test_both_tails_at_random_points(seed):
    rng = random.Random(seed)
    for _ in range(20):
        a, b = shape(rng), shape(rng)
        x, p = a * F(10 ** rng.gauss(0, rng.choice([0.02, 1]))), F(rng.choice([rng.random(), float(a / (a + b))]))
        with working_digits(30), mpmath.workdps(60):
            assert_holds(gamma_tail(x, a), mpmath.gammainc(mp(a), 0, mp(x), regularized=True))
            assert_holds(gamma_tail(x, a, upper=True), mpmath.gammainc(mp(a), mp(x), regularized=True))
            assert_holds(beta_tail(p, a, b), mpmath.betainc(mp(a), mp(b), 0, mp(p), regularized=True))
            assert_holds(beta_tail(p, a, b, True), mpmath.betainc(mp(b), mp(a), 0, mp(1 - p), regularized=True))


@pytest.mark.parametrize("size", [10**5, 10**19, 10**60])
@pytest.mark.parametrize("z", [-7, -1, 2, 7])
def test_a_huge_shape_against_the_integral_of_the_density(size, z):
    sd = math.isqrt(size)
    with working_digits(30), mpmath.workdps(45):

        def density(t):
            with mpmath.extradps(70):
                x = size + t * sd
                return sd * mpmath.exp((size - 1) * mpmath.log(x) - x - mpmath.loggamma(size))

        truth = abs(mpmath.quad(density, [z + k * (1 if z > 0 else -1) for k in (0, 3, 16)], method="gauss-legendre"))
        assert abs(mp(gamma_tail(size + z * sd, size, upper=z > 0)) / truth - 1) < 1e-28


def test_inverses_far_in_a_tail():
    q = F(1, 10**96)
    with working_digits(30), mpmath.workdps(150):
        assert_holds(gamma_inverse(q, 1, upper=True), 96 * mpmath.log(10))
        assert_holds(gamma_inverse(q, F(1, 2)), mpmath.erfinv(mp(q)) ** 2)
        # With b = 1 the lower tail is xᵃ.
        assert_holds(odds_inverse(q, 10**55, 1), 1 / mpmath.expm1(-mpmath.log(mp(q)) / 10**55))
        assert odds_tail(3, 2, 1) == F(9, 16)


OPERATORS = {name: each for name, each in vars(functions).items() if isinstance(each, Operator)}
OPERANDS = {"normal": [F(3, 10)], "ln": [F(3, 10)], "gamma": [F(3, 10), 3], "beta": [F(3, 10), F(1, 2), 2]}


def test_each_operator_has_a_name_of_its_own():
    assert len({operator.name for operator in OPERATORS.values()}) == len(OPERATORS)


@pytest.mark.parametrize(
    "call",
    [
        *(each(*OPERANDS[name.split("_")[0]]) for name, each in OPERATORS.items() if "_" in name and each.sympy),
        functions.beta(F(1, 2), F(5, 2)),
        functions.normal_cdf(Num(-2)),
        functions.gamma_sf(2, F(1, 2)),
        functions.EULER,
    ],
    ids=lambda call: call.name,
)
def test_other_spellings_have_the_same_value(call):
    with working_digits(30):
        definition = call.operator.definition and call.operator.definition(*call.args)
        for spelling in (call, definition or call):
            assert float(sympy.sympify(sympy_text(spelling)).evalf()) == pytest.approx(float(call.value), rel=1e-12)


@pytest.mark.parametrize("size", [1, 4, 12])
def test_exact_matrices_against_sympy(size):
    rng = random.Random(size)
    matrix = [[F(rng.randint(1, 9), rng.randint(1, 3)) for _ in range(size)] for _ in range(size)]
    matrix[0][0] *= size == 1  # The first pivot has to be looked for.
    target = [F(rng.randint(-9, 9)) for _ in range(size)]
    peer = sympy.Matrix(matrix)
    assert solve_exactly(matrix, matrices.identity(size)) == peer.inv().tolist()
    assert times_power(matrices.identity(size), matrix, 5) == (peer**5).tolist()
    assert solve_exactly(matrix, [[value] for value in target]) == peer.LUsolve(sympy.Matrix(target)).tolist()
    gram = [[F(entry.p, entry.q) for entry in row] for row in (peer.T * peer).tolist()]
    assert matrices.factorise(gram).inverse() == sympy.Matrix(gram).inv().tolist()
    with working_digits(40):
        balls, solved = Inverse(gram), sympy.Matrix(gram).LUsolve(sympy.Matrix(target))
        found = [*balls.solve(target), balls.form(target), balls.determinant]
        for value, truth in zip(found, [*solved, solved.dot(target), peer.det() ** 2], strict=True):
            assert real(value - F(truth.p, truth.q)).may_be_zero and real(value).error <= abs(truth) / 10**35


def test_a_matrix_of_inexact_numbers():
    with working_digits(30), mpmath.workdps(60):
        first, second = Inverse([[sqrt(2), 1], [1, sqrt(8)]]).solve([3, 0])
        assert_holds(first, mpmath.sqrt(8), 26)
        assert_holds(second, mpf(-1), 26)
