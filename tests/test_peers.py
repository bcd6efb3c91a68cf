"""The printed SciPy and R calls give our answer, unless the table says that they may not."""

import shutil
import subprocess
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats
from support import output
from test_families import VECTORS, WRITTEN

from probcli.core.dist import peers
from probcli.core.families.event import Event
from probcli.core.numeric.real import working_digits
from probcli.inputs.options.distributions import read_distribution

POINTS = [(0, 1), (1, 3, 2), (Fraction(1, 5), Fraction(1, 2), Fraction(3, 10)), (0, 1)]


def tables():
    for text in WRITTEN:
        d = read_distribution("", text)
        for q, upper in ((Fraction(317, 1000), False), (Fraction(13, 100000), True)):
            x = d.upper_quantile(q) if upper else d.quantile(q)
            yield peers.quantile(d, q, upper, x), x
            x = Fraction(f"{float(x):.6g}")
            yield peers.value_at(d, x), d.density(x)
            for event in (Event(high=x, high_open=True), Event(x), Event(x - 1, x + Fraction(1, 2))):
                yield peers.probability(d, event), d.probability(event)
    for text, point in zip(VECTORS, POINTS, strict=True):
        d = read_distribution("", text)
        yield peers.value_at(d, point), d.density(point)


@pytest.fixture(scope="module")
def promised():
    with working_digits(25):
        return [(dict(table.rows), float(answer)) for table, answer in tables() if table and not table.title]


def test_scipy(promised):
    assert len(promised) > 250
    for calls, answer in promised:
        assert eval(calls["SciPy"], {"stats": stats, "np": np}) == pytest.approx(answer, rel=1e-6), calls


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_base_r(promised):
    cases = [(calls["R"], answer) for calls, answer in promised if "::" not in calls.get("R", "::")]
    script = "".join(f'cat(format({call}, digits=15), "\\n")\n' for call, _ in cases)
    printed = subprocess.run(["Rscript", "-"], input=script, capture_output=True, text=True, check=True).stdout
    for (call, answer), value in zip(cases, printed.split(), strict=True):
        assert float(value) == pytest.approx(answer, rel=1e-6), call


@pytest.mark.parametrize(
    "options",
    [
        "normal --gt 143",
        "normal --between 9,10",
        "normal --between 1,1.000000001",
        "binomial --n 1e18 --p 0.5 --le 5e17",
        "normal --quantile 1-1e-20",
        "binomial --n 2 --p 0.5 --quantile 0.25",
        "geometric --p 1 --quantile 0.5",
        "poisson --rate 3 --quantile 0",
        "beta --alpha 0.5 --beta 2 --at 0",
    ],
)
def test_a_call_that_floats_may_get_wrong_says_so(options):
    assert "calls" in output(f"dist {options} --full", columns=200)
