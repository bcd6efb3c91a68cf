"""A Real's error bound must cover the truth, which mpmath supplies at a far higher precision."""

import gc
from decimal import Decimal
from fractions import Fraction

import mpmath
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import output

from probcli.core.errors import InputError
from probcli.core.numeric import numbers, special
from probcli.core.numeric.clock import time_limit
from probcli.core.numeric.digits import held_digits, plain, shown, typed
from probcli.core.numeric.matrices import NotPositiveDefinite, factorise
from probcli.core.numeric.real import INF, Real, real, rough, working_digits
from probcli.core.numeric.roots import find_root
from probcli.inputs.options.values import number

sizes = st.builds(
    lambda digits, power: Fraction(digits, 7) * Fraction(10) ** power, st.integers(1, 10**6), st.integers(-40, 2)
)


def mp(value):
    return mpmath.mpf(value.numerator) / value.denominator


def covers(value, truth):
    ball = real(value)
    return abs(mpmath.mpf(str(ball.mid)) - truth) <= mpmath.mpf(str(ball.error)) + abs(truth) * mpmath.mpf(10) ** -150


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (numbers.exp, mpmath.exp),
        (numbers.expm1, mpmath.expm1),
        (numbers.ln, mpmath.log),
        (numbers.log1p, mpmath.log1p),
        (numbers.sqrt, mpmath.sqrt),
        (special.log_gamma, mpmath.loggamma),
        (special.digamma, mpmath.digamma),
        (lambda x: numbers.ln(1 + x), mpmath.log1p),
        (lambda x: numbers.power(x, Fraction(-7, 3)), lambda x: x ** (mpmath.mpf(-7) / 3)),
        (lambda x: numbers.power(1 / (1 + x), 10**6), lambda x: (1 + x) ** -(10**6)),
        (lambda x: numbers.power(numbers.sqrt(x) - 3, 5), lambda x: (mpmath.sqrt(x) - 3) ** 5),
        (lambda x: 1 - numbers.exp(-x) / numbers.sqrt(1 + x), lambda x: 1 - mpmath.exp(-x) / mpmath.sqrt(1 + x)),
    ],
)
@given(x=sizes)
def test_the_error_bound_covers_the_truth(ours, theirs, x):
    with working_digits(25), mpmath.workdps(200):
        assert covers(ours(x), theirs(mp(x)))


@given(x=sizes)
def test_small_arguments_lose_no_digits(x):
    with working_digits(25):
        assert held_digits(numbers.expm1(-x), 17) == held_digits(numbers.log1p(x), 17) == 17


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("0.05", Fraction(1, 20)),
        ("5%", Fraction(1, 20)),
        ("5e-2", Fraction(1, 20)),
        ("1-0.95", Fraction(1, 20)),
        ("−１／２", Fraction(-1, 2)),
        ("-2^2", -4),
        ("2^3^2", 512),
        ("2^-1*4", 2),
        ("8^(2/3)", 4),
        ("sqrt(9/4)", Fraction(3, 2)),
        ("choose(52,5)", 2598960),
        ("choose(2.5,2)", Fraction(15, 8)),
        ("5!", 120),
        ("mod(-7,3)", 2),
        (0.1, Fraction(1, 10)),
        (Decimal("1E-400"), Fraction(1, 10**400)),
    ],
)
def test_numbers_are_read_exactly(text, value):
    assert number("--x", text) == value
    assert isinstance(number("--x", text), Fraction)


def test_cancellation_raises_the_precision():
    assert plain(number("--x", "1-exp(-1e-300)"), 50) == "1e-300"
    assert plain(number("--x", "sqrt(2)"), 50) == "1.4142135623730950488016887242096980785696718753769"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("1/9^9^9^9", "limit"),
        ("exp(-1e30)", "limit"),
        ("1e" + "9" * 30, "limit"),
        ("(" * 500 + "1" + ")" * 500, "limit"),
        ("1" + "-1" * 500, "limit"),
        ("9" * 5000, "limit"),
        ("1/0", "zero"),
        ("nan", "not a number"),
        ("sqrt(-1)", "negative"),
        ("1,000", "1000"),
        ("0,5", "point"),
        ("1 + * 2", "column 5"),
    ],
)
def test_bad_numbers_name_the_option_and_the_cause(text, words):
    with pytest.raises(InputError, match=f"^--x.*{words}"):
        number("--x", text)


@given(truth=st.floats(1e-9, 1e9), size=st.floats(1e-14, 1e-3), share=st.floats(-1, 1))
def test_a_rough_value_prints_only_digits_of_the_truth(truth, size, share):
    value = rough(truth * (1 + size * share), truth * size * 1.1)
    digits = held_digits(value, 15)
    assert digits == 1 or Decimal(plain(value, 15)) == Decimal(f"{truth:.{digits - 1}e}")


def test_numerals():
    assert plain(Fraction(1, 6)) == "0.166666666666667"
    assert plain(Fraction(1234567), 3) == "1234567"
    assert plain(Fraction(1, 10**5), 6) == "1e-5"
    assert shown(1 - Fraction(1, 10**9), 6) == "1.00000"
    assert (plain(INF), shown(-INF, 6)) == ("inf", "-∞")
    assert typed(Fraction("1000000000.002")) == "1000000000.002"
    assert [typed(Fraction(1, 6), 6, style) for style in ("mixed", "decimals")] == ["1/6", "0.166667"]
    assert plain(Real(Decimal("1e-40"), Decimal("1e-30"))) == "0"


def test_roots_are_exact_where_they_can_be():
    with working_digits(60), mpmath.workdps(200):
        assert find_root(lambda x: 343 * x**3 - 27, 0, 10) == Fraction(3, 7)
        root = find_root(lambda x: numbers.ln(x) + 500, Fraction(1, 10**300), 1)
        assert covers(root, mpmath.exp(-500))
        assert held_digits(root, 50) == 50


def test_symmetric_systems_are_solved_exactly():
    hilbert = [[Fraction(1, i + j + 1) for j in range(4)] for i in range(4)]
    factors = factorise(hilbert)
    assert factors.determinant == Fraction(1, 6048000)
    assert factors.inverse()[3] == [-140, 1680, -4200, 2800]
    with pytest.raises(NotPositiveDefinite) as caught:
        factorise([[1, 0, 2], [0, 1, 3], [2, 3, 13]])
    assert (caught.value.index, caught.value.singular, caught.value.weights) == (2, True, [2, 3])


@given(st.integers(-(10**6), 10**6), st.integers(0, 3000), st.sampled_from([3, 10]), st.integers(0, 3000))
def test_a_long_fraction_is_rounded_within_its_bound(factor, up, base, down):
    value = Fraction(factor * 7**up, base**down)
    with working_digits(25):
        ball = real(value)
    assert abs(Fraction(ball.mid) - value) <= Fraction(ball.error) <= abs(value) / 10**23
    assert not ball.error or (up, base) != (0, 10)


@pytest.mark.parametrize("digits", [17, 55, 300])
@pytest.mark.parametrize("order", range(4))
def test_log_gamma_and_its_derivatives_hold_every_digit(order, digits):
    beside_zeros = ["1." + "0" * 40 + "1", "1." + "9" * 70, "1.461632144968362341262659542325721328468196204"]
    for x in ["1e-400", "0.001", "0.5", "1", "2", "16.9", "26.5", "12345.678", "1e9", "3e400", *beside_zeros]:
        with working_digits(digits), mpmath.workdps(digits + 100):
            truth = mpmath.psi(order - 1, mpmath.mpf(x)) if order else mpmath.loggamma(mpmath.mpf(x))
            function = (special.log_gamma, special.digamma, special.trigamma, special.tetragamma)[order]
            found = mpmath.mpf(str(real(function(Fraction(x))).mid))
            assert abs(found - truth) <= abs(truth) * mpmath.mpf(10) ** (1 - digits), x


@pytest.mark.parametrize("digits", [1, 31, 32, 63, 2000])
def test_pi(digits):
    with working_digits(digits + 1), mpmath.workdps(digits + 20):
        assert abs(mpmath.mpf(str(special.pi().mid)) - mpmath.pi) < mpmath.mpf(10) ** -digits


@pytest.mark.parametrize("name", ["sin", "cos", "tan", "atan"])
def test_trigonometry_is_exact_at_zero_and_holds_every_digit_elsewhere(name):
    function = getattr(special, name)
    assert type(function(0)) is Fraction
    assert function(0) == (name == "cos")
    for x in ["1e-400", "-0.3", "1.5707963267948966192313216916397514", "355", "1e60"]:
        with working_digits(30), mpmath.workdps(150):
            found, truth = function(Fraction(x)), getattr(mpmath, name)(mpmath.mpf(x))
            assert abs(mpmath.mpf(str(found.mid)) - truth) <= mpmath.mpf(str(found.error)) < abs(truth) * 1e-28


@pytest.mark.parametrize(
    ("command", "wanted"),
    [
        ("calc 'floor(sqrt(1000)^2)'", 1000),
        ("calc 'floor(1 - exp(-120))'", 0),
        ("calc 'ceil(1 + exp(-120))'", 2),
        ("calc 'mod(floor(exp(100)), 1000)'", 118),
        ("calc 'X ~ die(300)' 'E[floor(ln(X)/ln(2))]'", Fraction(sum(k.bit_length() - 1 for k in range(1, 301)), 300)),
        ("moments --data 2,4,8,16,32,64,128,256,512,1024 --of 'floor(ln(x)/ln(2))'", Fraction(11, 2)),
        ("moments --values 3,9,27,81 --probs 1/4,1/4,1/4,1/4 --of 'ceil(ln(x)/ln(3))'", Fraction(5, 2)),
        ("dist binomial --n 10 --p 0.5 --at 'ln(8)/ln(2)'", Fraction(120, 1024)),
    ],
)
def test_a_jump_falls_on_the_right_side_of_an_irrational_formula(command, wanted):
    assert Fraction(output(f"{command} -q --exact").strip()) == wanted


def test_a_time_limit_holds_though_the_garbage_collector_swallows_it(monkeypatch):
    swallowed = []

    def spin(*_):
        while not swallowed:
            pass

    monkeypatch.setattr("sys.unraisablehook", swallowed.append)
    with pytest.raises(InputError, match="late"), time_limit(0.01, InputError("late")):
        gc.callbacks.append(spin)
        gc.collect(0)
        while True:
            pass
    gc.callbacks.remove(spin)
    assert swallowed
