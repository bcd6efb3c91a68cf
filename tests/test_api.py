from contextlib import suppress
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

import probcli


def test_answers_are_plain_numbers_with_the_fractions_beside():
    result = probcli.bayes(prior=0.01, sens=0.99, spec=0.95)
    assert result.value == result.answers["posterior"] == 1 / 6
    assert (result["counts.tp"], result.exact["posterior"]) == (99, Fraction(1, 6))


def test_numbers_that_no_float_holds_are_decimals():
    assert probcli.bayes(prior="1e-400", lr="1/3").value == Decimal("3.3333333333333333e-401")
    assert probcli.bayes(prior=0.25, lr=1.5, digits=25).value == Decimal("0." + "3" * 25)


def test_lists_arrays_and_mappings_are_data():
    assert probcli.mle("gaussian", data=np.array([1, 2, 3, 4, 10.0]))["estimate.variance"] == 10
    assert probcli.moments(data={"a": [1, 2, 3], "b": [2, 4, 6]})["corr.a.b"] == 1
    assert probcli.bayes(prior={"a": 0.5, "b": 0.5}, likelihood=np.array([0.1, 0.3]))["posterior.b"] == 0.75
    assert probcli.dist("poisson", rate=2, at=0).value == pytest.approx(np.exp(-2), rel=1e-15)
    assert probcli.calc("X ~ die(6)", "P(X > 4)").exact["value"] == Fraction(1, 3)


def test_a_notebook_gets_mathematics_and_a_console_gets_text():
    result = probcli.bayes(prior=0.01, sens=0.99, spec=0.95)
    assert r"\frac{0.99 \cdot 0.01}{0.0594}" in result._repr_markdown_()
    assert "P(H | +) = 1/6" in str(result)


def test_bad_input_is_a_value_error():
    with pytest.raises(ValueError, match="--sens"):
        probcli.bayes(prior=0.01, sens=99, spec=0.95)
    with pytest.raises(probcli.InputError, match="limit"):
        probcli.bayes(prior=0.01, lr=2, digits=99)


def test_formulas_as_text_and_for_sympy():
    import sympy

    result = probcli.calc("X ~ die(6)", "P(X > 4)")
    assert (result.formulas["value"], result.sympy()) == ("1/3", sympy.Rational(1, 3))
    with pytest.raises(probcli.InputError, match="no closed form"):
        probcli.mle("gamma", data=[1, 2, 4]).sympy("estimate.shape")


@pytest.mark.parametrize("form", ["text", "json", "markdown", "latex", "csv"])
def test_whole_numbers_too_long_for_python_to_print(form):
    assert "e+5070" in probcli.calc("7^6000").render(form).replace(" \\times 10^{", "e+")
    with suppress(probcli.InputError):
        assert probcli.smooth(counts={"a": 7**6000, "b": 1})["smoothed.a"] == 1
