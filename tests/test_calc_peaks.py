"""A narrow peak in two variables must not fall between the nodes of a double integral."""

import math

import pytest
from scipy import integrate, stats
from support import answers, close, refusal

from probcli.core.calc.regions.peaks import Axis, narrow_peaks
from probcli.core.formula.parser import parse
from probcli.core.numeric.real import INF


@pytest.fixture(autouse=True)
def _sampled_at_once_and_to_few_digits(monkeypatch):
    monkeypatch.setattr("probcli.core.calc.methods.functions_of._MOST_NESTED", 0)
    monkeypatch.setattr("probcli.core.calc.methods.sampled._OUTER_DIGITS", 8)


def cuts(formula, low=0, high=1, whole=False):
    found = narrow_peaks([parse(formula)], Axis("x", low, high, whole=False), Axis("y", low, high, whole), [])
    return sorted(map(float, found))


@pytest.mark.parametrize(
    ("formula", "places"),
    [
        ("sqrt(1 + x*y + exp(-10^8*((x - 0.37)^2 + (y - 0.41)^2)))", [0.37]),
        ("2 - exp(-10^8*((x - 0.37)^2 + (y + 0.0001)^2))", [0.37]),
        ("1 + 1/(1 + 10^12*((x - y)^2 + (x + y - 0.74)^2))", [0.37]),
        ("exp(-10^8*(x - y)^2)*exp(-10^8*(x + y - 0.74)^2)", [0.37]),
        ("exp(-10^8*(x^2 - 0.74*x + 0.1369 + y^2 - y + 0.25))", [0.37]),
        ("exp(-10^13*((x - 0.00001)^2 + (y - 0.41)^2))", [0.00001]),
        ("exp(-10^8*(sin(7*x)^2 + (y - 0.3)^2))", [math.pi / 7, 2 * math.pi / 7]),
        ("y + (27*x*(1 - x)^2*y*(1 - y))^100000", [1 / 3]),
        # These are broad once y is integrated out.
        ("exp(-10^8*(x - y)^2)", []),
        ("sqrt(abs(x - y))*ln(x + y) + x^y", []),
    ],
)
def test_an_integral_is_cut_at_each_narrow_peak(formula, places):
    assert cuts(formula) == pytest.approx(places, rel=1e-5)


def test_a_peak_is_found_far_out_and_at_each_value_of_a_count():
    assert cuts("exp(-(x - 10000)^2 - (y + 2000)^2)", -INF, INF) == pytest.approx([10000])
    assert cuts("exp(-10^8*(x - 0.3*y - 0.1)^2)", 0, 2, whole=True) == pytest.approx([0.1, 0.4, 0.7])


def test_an_island_has_its_area():
    # Y is within ±√(ln(1/0.9)/10⁶ − (X − 0.37)²) of 0.41: a disc.
    problem = ["calc", "X, Y ~ uniform(0, 1)", "P(exp(-10^6*((X - 0.37)^2 + (Y - 0.41)^2)) > 0.9)"]
    assert close(answers(problem)["value"], math.pi * math.log(1 / 0.9) / 10**6, 1e-7)


def test_a_peak_in_a_parameter_counts():
    def gain(u):
        return stats.norm.cdf(math.exp(-(u**2))) - 0.5

    problem = ["calc", "X ~ uniform(0, 1)", "Y ~ normal(exp(-10^6*(X - 0.37)^2), 1)", "P(Y > 0)"]
    assert close(answers(problem)["value"], 0.5 + integrate.quad(gain, -9, 9)[0] / 1000, 1e-7)


def test_a_peak_too_narrow_to_place_is_refused():
    problem = ["calc", "X, Y ~ uniform(0, 1)", "E[sqrt(1 + 10^80*exp(-10^40*((X - 1/3)^2 + (Y - 0.41)^2)))]"]
    assert "peak at X = 0.3333333 is too narrow" in refusal(problem)
