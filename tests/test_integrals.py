"""Enclosures, and the integrals, series and sign changes that rest on them. True values are closed forms by mpmath."""

import random
import re
from contextlib import suppress
from fractions import Fraction

import mpmath
import pytest
from mpmath import mpf

from probcli.core.errors import InputError, Undefined
from probcli.core.families import cauchy, f, t
from probcli.core.families.functions import (
    beta_cdf,
    beta_quantile,
    beta_sf,
    beta_upper_quantile,
    gamma_cdf,
    gamma_quantile,
    gamma_sf,
    gamma_upper_quantile,
    normal_cdf,
    normal_quantile,
    normal_sf,
    normal_upper_quantile,
)
from probcli.core.formula.enclosure import Ray, enclose, sign_changes
from probcli.core.formula.expr import Num, Operator, Sym, evaluate
from probcli.core.formula.integrals import integral_of, series_of
from probcli.core.formula.notation import text_of
from probcli.core.formula.operators import (
    PI,
    RELATIONS,
    absolute,
    atan,
    both,
    choose,
    cos,
    exp,
    factorial,
    floor,
    gamma,
    ln,
    maximum,
    minimum,
    modulo,
    sin,
    sqrt,
    tan,
)
from probcli.core.formula.primitives import NoRule
from probcli.core.numeric.balls import arb, enough_bits
from probcli.core.numeric.bounds import intervals
from probcli.core.numeric.bounds.expansions import Order, Zone
from probcli.core.numeric.bounds.intervals import INFINITY, ONE, ZERO, Interval, constant
from probcli.core.numeric.digits import held_digits
from probcli.core.numeric.polynomials import real_roots, turns_and_meetings
from probcli.core.numeric.quadrature import Diverges
from probcli.core.numeric.real import INF, Real, real, working_digits

F = Fraction
x = k = Sym("x")
IF, below, equal = Operator("if"), RELATIONS["<"], RELATIONS["="]
mystery = Operator("mystery", lambda value: value)
BELL = exp(-(x**2) / 2) / sqrt(2 * PI)

INTEGRALS = {
    "polynomial": (x * x, 0, 1, "1/3"),
    "backwards": (x * x, 1, 0, "-1/3"),
    "bell": (x**2 * BELL, -INF, INF, "1"),
    "far narrow bell": (exp(-(((x - 10**6) * 1000) ** 2)), -INF, INF, "sqrt(pi)/1000"),
    "far bump": (exp(-x) + x**3000 * exp(-x) / factorial(3000), 0, INF, "2"),
    "dip": (1 - normal_cdf((31 - x) * 10) + normal_cdf((30 - x) * 10), 0, 100, "99"),
    "bump on a flat base": (1 + exp(-(((x - F(3, 10)) * 10**6) ** 2)), 0, 1, "1 + sqrt(pi)/10**6"),
    "bump on a slope": (exp(-x) + exp(-(((x - F(37, 10)) * 10**6) ** 2)), 0, INF, "1 + sqrt(pi)/10**6"),
    "heavy tail": (1 / (1 + x * x), -INF, 0, "pi/2"),
    "very heavy tail": ((1 + x) ** F(-1001, 1000), 0, INF, "1000"),
    "tail of logarithms": (1 / (x * ln(x) ** 2), 2, INF, "1/log(2)"),
    "poles at both ends": (1 / sqrt(x * (1 - x)), 0, 1, "pi"),
    "strong pole": ((1 - x) ** F(-999, 1000), 0, 1, "1000"),
    "pole lost to rounding": (1 / sqrt(1 - x * x), 0, 1, "pi/2"),
    "pole of a logarithm": (1 / sqrt(-ln(x)), 0, 1, "sqrt(pi)"),
    "end that is no decimal": (1 / sqrt(x - F(1, 3)), F(1, 3), F(4, 3), "2"),
    "logarithm": (ln(x), 0, 1, "-1"),
    "tiny": (exp(-x * x), 200, INF, "sqrt(pi)*erfc(200)/2"),
    "sharp posterior": (x**7000 * (1 - x) ** 3000, 0, 1, "beta(7001, 3001)"),
    "sharper posterior": (x**700_000 * (1 - x) ** 300_000, 0, 1, "beta(700001, 300001)"),
    "slow mgf": (exp(x) * exp(-x * F(10001, 10000)), 0, INF, "10000"),
    "lognormal mean": (exp(-(ln(x) ** 2) / 18), 0, INF, "3*sqrt(2*pi)*exp(9/2)"),
    "gumbel mean": (x * exp(-x - exp(-x)), -INF, INF, "euler"),
    "logistic variance": (x**2 * exp(-x) / (1 + exp(-x)) ** 2, -INF, INF, "pi**2/3"),
    "planck": (x**3 / (exp(x) - 1), 0, INF, "pi**4/15"),
    "inverse gamma": (x**-3 * exp(-1 / x), 0, INF, "1"),
    "irrational power": (x ** (PI - 1) * exp(-(x**PI)), 0, INF, "1/pi"),
    "kink": (absolute(x - F(1, 3)), 0, 1, "5/18"),
    "narrow step": (
        IF(both(below(F(1, 3), x), below(x, F(1, 3) + F(1, 10**9))), 10**9, x),
        0,
        1,
        "3/2 - (2/3 + 1/10**9)/2/10**9",
    ),
    "least of two": (minimum(x, 2) * exp(-x), 0, INF, "1 - exp(-2)"),
    "stairs": (floor(x) * x, 0, 3, "13/2"),
    "waves": (sin(x) ** 2 * exp(-x), 0, INF, "2/5"),
    "removable": (sin(x) / x, -1, 2, "si(1) + si(2)"),
    "greatest of three normals": (3 * x * BELL * normal_cdf(x) ** 2, -INF, INF, "3/(2*sqrt(pi))"),
    "normal survival": (normal_sf(x), 0, INF, "1/sqrt(2*pi)"),
    "gamma survival": (gamma_sf(x, F(5, 2)), 0, INF, "5/2"),
    "gamma race": (gamma_cdf(x, F(1, 2)) * exp(-x), 0, INF, "1/sqrt(2)"),
    "beta survival": (beta_sf(x, F(1, 2), F(5, 2)), 0, 1, "1/6"),
    "t survival": (t._sf(x, 3), 0, INF, "sqrt(3)/pi"),
    "t cdf": (t._cdf(x, 3), -1, 1, "1"),
    "f survival": (f._sf(x, 3, 5), 0, INF, "5/3"),
    "f both": (f._cdf(x, 3, 5) + f._sf(x, 3, 5), 1, 3, "2"),
    "cauchy survival": (cauchy._sf(x) / (1 + x**2), -INF, INF, "pi/2"),
    "tangent": (tan(x), 0, 1, "-log(cos(1))"),
    "large shape": (gamma_sf(x, 80), 0, INF, "80"),
    "varying shape": (gamma_sf(1, x), 1, 2, "quad(lambda a: gammainc(a, 1, regularized=True), [1, 2])"),
}

SERIES = {
    "geometric": (1 / 2**k, 1, INF, "1"),
    "slow geometric": (k * Num(F(99, 100)) ** k, 0, INF, "9900"),
    "poisson mean": (k * 3**k / factorial(k), 0, INF, "3*exp(3)"),
    "far poisson": (5000**k / factorial(k), 0, INF, "exp(5000)"),
    "basel": (1 / k**2, 1, INF, "pi**2/6"),
    "telescope": (1 / (k * (k + 1)), 1, INF, "1"),
    "slow power": (k ** F(-11, 10), 1, INF, "zeta(11/10)"),
    "both ways": (1 / (1 + k**2), -INF, INF, "pi*coth(pi)"),
    "alternating": ((-1) ** k / factorial(k), 0, INF, "exp(-1)"),
    "negative binomial": (choose(k + F(3, 2), k) / 3**k, 0, INF, "(3/2)**(5/2)"),
    "ratio of gammas": (gamma(k) / gamma(k + F(5, 2)), 1, INF, "1/(3/2*gamma(5/2))"),
    "even terms": (IF(equal(modulo(k, 2), 0), 1 / 2**k, 0), 0, INF, "4/3"),
    "far term": (1 / 2**k + IF(equal(k / 3, 10**6), 5, 0), 1, INF, "6"),
    "long binomial": (choose(10**4, k) / 2 ** Num(10**4), 0, 10**4, "1"),
    "poisson survival": (gamma_cdf(3, k + 1), 0, INF, "3"),
}


def truth(text):
    """The value of a closed form, with every number in it read at full precision."""
    return eval(re.sub(r"\b\d+\b", r"mpf(\g<0>)", text), vars(mpmath))


def assert_holds(found, text, digits=19):
    found = real(found)
    with mpmath.workdps(digits + 30):
        assert abs(mpf(str(found.mid)) - truth(text)) <= mpf(str(found.error))
    assert held_digits(found, digits) == digits


@pytest.mark.parametrize("name", INTEGRALS)
def test_an_integral_is_backed_and_tight(name):
    tree, low, high, text = INTEGRALS[name]
    with working_digits(32):
        found, backed = integral_of(tree, "x", low, high)
        assert backed
        assert_holds(found, text)


@pytest.mark.parametrize("name", SERIES)
def test_a_series_is_backed_and_tight(name):
    tree, low, high, text = SERIES[name]
    with working_digits(32):
        found, backed = series_of(tree, "x", low, high)
        assert backed
        assert_holds(found, text)


def test_fifty_digits():
    with working_digits(65):
        assert_holds(integral_of(sqrt(x) * exp(-x), "x", 0, INF)[0], "gamma(3/2)", 52)
        assert_holds(series_of(1 / (k**2 + k), "x", 1, INF)[0], "1", 52)


def test_a_short_sum_is_exact():
    assert series_of(1 / k, "x", F(1, 2), 4) == (F(25, 12), True)


def test_an_operator_with_no_rule_is_not_backed():
    assert enclose(mystery(x), {"x": (0, 1)}) is None
    with working_digits(32):
        for found, backed in (integral_of(mystery(exp(-x)), "x", 0, INF), series_of(mystery(1 / 2**k), "x", 1, INF)):
            assert not backed
            assert_holds(found, "1")


@pytest.mark.parametrize(
    ("tree", "low", "high"),
    [
        (x ** F(-1, 10) * exp(x / 100 - x ** F(9, 10)), 0, INF),
        (1 / (x * ln(x)), 2, INF),
        (x / (1 + x * x), -INF, INF),
        (exp(x / 10**30 - ln(x) ** 2), 1, INF),
        (exp(-x) + 1 / (10**40 * (1 + x)), 0, INF),
        (1 / (1 - x * x), 0, 1),
        (1 / x, -1, 1),
        (1 / (x - F(1, 3)) ** 2, 0, 1),
    ],
)
def test_a_divergent_integral_gets_no_value(tree, low, high):
    with working_digits(32), pytest.raises(Diverges):
        integral_of(tree, "x", low, high)


@pytest.mark.parametrize(
    "tree", [1 / k, 1 / (k * ln(k)), k / (k + 1), (-1) ** k, factorial(k) / 10 ** (9 * k), 1 / 2**k + 1 / (10**40 * k)]
)
def test_a_divergent_series_gets_no_value(tree):
    with working_digits(32), pytest.raises(Diverges):
        series_of(tree, "x", 2, INF)


def test_a_comparison_with_infinity_is_settled():
    assert enclose(below(x, INF) + below(x, -INF), {"x": (-INF, INF)}) == (1, 1)


@pytest.mark.parametrize("edge", [F(1, 2), F(3, 10)])
def test_an_integrand_with_no_value_is_refused(edge):
    with working_digits(32), pytest.raises(Undefined):
        integral_of(sqrt(x - edge), "x", 0, 1)


@pytest.mark.parametrize(
    ("tree", "low", "high", "roots"),
    [
        (x - cos(x), -INF, INF, ["findroot(lambda t: t - cos(t), 1)"]),
        (x * exp(-x) - F(1, 5), 0, INF, ["-lambertw(-1/5)", "-lambertw(-1/5, -1).real"]),
        (sin(x) - F(1, 2), 0, 10, ["pi/6", "5*pi/6", "13*pi/6", "17*pi/6"]),
        (x**3 - x, -INF, INF, ["-1", "0", "1"]),
        (ln(x) - x / 10**6, 0, INF, ["-10**6*lambertw(-1/10**6)", "-10**6*lambertw(-1/10**6, -1).real"]),
        ((x - 5) ** 2 - F(1, 10**20), 0, 7, ["5 - 1/10**10", "5 + 1/10**10"]),
        (exp(x) - x, -INF, INF, []),
    ],
)
def test_sign_changes(tree, low, high, roots):
    with working_digits(32):
        for found, text in zip(sign_changes(tree, "x", low, high), roots, strict=True):
            assert_holds(found, text)


def test_endless_sign_changes_are_not_listed():
    assert sign_changes(sin(x), "x", 0, INF) is None


@pytest.mark.parametrize(
    "tree",
    [
        *(each(x) for each in (normal_quantile, normal_upper_quantile)),
        *(each(x, 1 + x) for each in (gamma_cdf, gamma_sf, gamma_quantile, gamma_upper_quantile)),
        *(each(x, 1 + x, 70 - x) for each in (beta_cdf, beta_sf, beta_quantile, beta_upper_quantile)),
    ],
    ids=lambda tree: tree.name,
)
def test_tails_and_quantiles_are_enclosed_closely(tree):
    with working_digits(32):
        low, high = enclose(tree, {"x": (F(2, 100), F(2001, 100_000))})
        assert low < evaluate(tree, {"x": F(20005, 10**6)}) < high < low + F(1, 1000)


def random_tree(rng, depth):
    if not depth:
        return rng.choice([x, x, Num(F(rng.randint(-9, 9), rng.randint(1, 4)))])
    a, b = random_tree(rng, depth - 1), random_tree(rng, rng.randrange(depth))
    power = rng.choice([-2, -1, 2, 3, 7, F(1, 2), F(-4, 3)])
    of_one = [exp, ln, sqrt, absolute, sin, cos, atan, floor, gamma, normal_cdf, normal_sf]
    others = [a + b, a - b, a * b, a / b, a**power, a**b, minimum(a, b), maximum(a, b), modulo(a, 3)]
    return rng.choice(
        [*(each(a) for each in of_one), *others, *others[:5], gamma_sf(a, F(5, 2)), beta_cdf(a, F(1, 2), 3)]
    )


def values_at(tree, points):
    """The points at which the tree has a finite value of ordinary size, with that value."""
    for point in points:
        with suppress(InputError, ArithmeticError):
            value = real(evaluate(tree, {"x": point}) * 1)
            if value.mid.is_finite() and abs(value.mid.adjusted()) < 10**6 and value.error < abs(value.mid) / 10**9:
                yield point, value


@pytest.mark.parametrize("seed", range(4))
def test_an_enclosure_holds_every_value(seed):
    rng = random.Random(seed)
    for _ in range(100):
        tree = random_tree(rng, 3)
        low, high = sorted(F(rng.randint(-400, 400), 71) for _ in range(2))
        bounds = enclose(tree, {"x": (rng.choice([low, low, -INF]), rng.choice([high, high, INF]))})
        for point, value in values_at(tree, [low + (high - low) * F(i, 4) for i in range(5)]):
            slack = Real(value.error)
            assert bounds[0] <= value + slack and value - slack <= bounds[1], (text_of(tree), point)


@pytest.mark.parametrize("seed", range(4))
def test_an_expansion_holds_every_value(seed):
    rng = random.Random(seed)
    for _ in range(100):
        tree, power = random_tree(rng, 3), rng.choice([1, -1])
        with enough_bits(), suppress(NoRule):
            zone = Zone(arb(16), rng.choice([2, 5]))
            expansion = Ray(tree, "x", 0, 1, INFINITY).along(zone.term(ONE, Order(power)))
            for point, value in values_at(tree, [F(s) ** power for s in (16, F(171, 10), 301)]):
                s = constant(point**power)

                def at(terms, s=s):
                    sizes = (
                        intervals.power(s, constant(p)) * intervals.power(intervals.ln(s), constant(q))
                        for p, q in terms
                    )
                    return sum(map(Interval.__mul__, terms.values(), sizes), ZERO)

                bounds = sum((at(terms) * intervals.exp(at(exponent)) for terms, exponent in expansion.groups), ZERO)
                for found in (bounds, expansion.range()):
                    assert not (found + -constant(value)).sign, (text_of(tree), point)


def test_real_roots_are_exact_where_they_are_fractions():
    with working_digits(32):
        low, third, high = real_roots([-2, 12, -17, -6, 9])  # (3x − 1)²(x² − 2)
        assert third == F(1, 3)
        assert_holds(low, "-sqrt(2)")
        assert_holds(high, "sqrt(2)")
        assert real_roots([1, 0, 1]) == real_roots([3]) == real_roots([]) == []


def test_where_curves_turn_and_meet():
    circle = {(2, 0): 1, (0, 2): 1, (0, 0): -25}
    line, wall, hyperbola = {(0, 1): 1, (0, 0): -3}, {(1, 0): 2, (0, 0): -1}, {(1, 1): 1, (0, 0): -1}
    assert turns_and_meetings([circle, line, circle, wall]) == [-5, -4, F(1, 2), 4, 5]
    assert turns_and_meetings([hyperbola, line]) == [0, F(1, 3)]
