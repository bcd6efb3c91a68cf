"""What the records say of moments, sums, minima and multiples, against SciPy's sums and integrals."""

from fractions import Fraction

import numpy as np
import pytest
from test_families import WRITTEN, in_scipy

from probcli.core import families
from probcli.core.families.distribution import Distribution
from probcli.core.formula.expr import Num, Sym, as_expr
from probcli.core.numeric.real import INF, working_digits
from probcli.inputs.options.distributions import read_distribution


@pytest.fixture(autouse=True)
def _precision():
    with working_digits(25):
        yield


def having(field):
    with working_digits(25):
        return [text for text in WRITTEN if getattr(read_distribution("", text).family, field)]


def expect(d, function):
    law = in_scipy(d)
    if not d.family.discrete:
        marks = law.ppf([0.01, 0.5, 0.99, 1 - 1e-9])
        return law.expect(function, lb=law.ppf(1e-30), ub=min(law.isf(1e-30), 1e4), points=marks)
    values = np.arange(-10.0, 400)
    return float(np.sum(function(values) * law.pmf(values)))


def near(value, expected):
    return float(value) == pytest.approx(expected, rel=1e-6)


def places(d):
    return [Fraction(x) for x in in_scipy(d).ppf([0.1, 0.5, 0.9])]


@pytest.mark.parametrize("text", having("raw_moment"))
def test_raw_moments(text):
    d = read_distribution("", text)
    for k in [1, 2, 3, 4] + ([Fraction(3, 2), Fraction(-1, 3)] if d.family.moments_above else []):
        assert near(d.raw_moment(k).value, expect(d, lambda x, k=k: x ** float(k)))


@pytest.mark.parametrize("text", having("mgf"))
def test_mgf(text):
    d = read_distribution("", text)
    low, high = (as_expr(end).value for end in d.family.mgf_range(*d.symbols))
    for t in (Fraction(-1, 5), Fraction(1, 10)):
        assert low < t < high
        assert near(d.formula(d.family.mgf, Num(t)).value, expect(d, lambda x, t=t: np.exp(float(t) * x)))


def test_moments_stop_where_the_tails_are_too_heavy():
    assert read_distribution("", "pareto(shape=3, scale=1)").raw_moment(3) is None
    assert read_distribution("", "gamma(2, rate=1)").raw_moment(-2) is None
    assert read_distribution("", "normal(0, 1)").raw_moment(Fraction(1, 2)) is None
    t, f = read_distribution("", "t(3)"), read_distribution("", "f(3, 2)")
    assert (t.mean(), t.variance(), t.skewness(), t.kurtosis()) == (0, 3, None, INF)
    assert (f.mean(), f.variance()) == (INF, None)


@pytest.mark.parametrize("text", having("scaled"))
def test_linear_functions(text):
    d = read_distribution("", text)
    factor, shift = (-3 if d.family.centre else 3), (2 if d.family.shifted else 0)
    other = d.transformed(factor, shift)
    for x in places(d):
        assert near(other.cdf(factor * x + shift), (in_scipy(d).cdf if factor > 0 else in_scipy(d).sf)(float(x)))


@pytest.mark.parametrize("text", having("size_biased"))
def test_size_bias(text):
    d = read_distribution("", text)
    other, law = d.related(d.family.size_biased), in_scipy(d)
    for x in places(d):
        density = law.pmf(float(x)) if d.family.discrete else law.pdf(float(x))
        assert near(other.density(x - d.family.discrete), float(x) * density / law.mean())


@pytest.mark.parametrize("text", having("minimum"))
def test_least_of_copies(text):
    d = read_distribution("", text)
    least = d.related(lambda *own: d.family.minimum.member([(Num(2), *own), (Num(1), *own)]))
    for x in places(d):
        assert near(least.sf(x), in_scipy(d).sf(float(x)) ** 3)


@pytest.mark.parametrize("text", [text for text in having("addend") if text in having("mgf")])
def test_sum_of_two_copies_has_the_squared_mgf(text):
    d = read_distribution("", text)
    term = d.family.addend(*d.symbols)
    family = families.find(term.family).counted(term.counting) if term.counting else families.find(term.family)
    values = {name: 2 * as_expr(tree).value for name, tree in term.summed.items()}
    total = Distribution.of(family, **values, **{name: as_expr(tree).value for name, tree in term.shared.items()})
    assert near(expect(total, lambda x: np.exp(-x / 5)), expect(d, lambda x: np.exp(-x / 5)) ** 2)


@pytest.mark.parametrize("family", [family for family in families.every() if not family.vector], ids=lambda f: f.name)
def test_formulas_take_letters(family):
    letters = [Sym(parameter.symbol) for parameter in family.parameters]
    formulas = [family.variance(*letters), family.mean(*letters)]
    formulas += [formula(Num(3), *letters) for formula in (family.raw_moment, family.mgf) if formula]
    assert all(formulas) or family.name == "cauchy"
