import io
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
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


def test_a_series_keeps_its_labels():
    successes, trials = pd.Series({"A": 30, "B": 45}), pd.Series({"B": 300, "A": 100})
    fit = probcli.map("bernoulli", successes=successes, trials=trials, prior="beta(1,1)")
    assert (fit["groups.A.map.p"], fit["groups.B.map.p"]) == (0.3, 0.15)
    prior, likelihood = pd.Series({"a": 0.25, "b": 0.75}), pd.Series({"b": 0.1, "a": 0.3})
    assert probcli.bayes(prior=prior, likelihood=likelihood)["posterior.a"] == 0.5
    assert probcli.mle("poisson", counts=pd.Series([0, 0, 0, 4]).value_counts())["estimate.rate"] == 1
    assert probcli.bayes(prior=pd.Series([0.5, 0.5]), likelihood=[0.1, 0.3])["posterior.2"] == 0.75


def test_a_sorted_series_is_paired_with_the_default_labels_of_another():
    successes, trials = pd.Series([145, 120]).sort_values(), pd.Series([1000, 2000])
    fit = probcli.map("bernoulli", successes=successes, trials=trials, prior="beta(1,1)")
    assert (fit["groups.0.map.p"], fit["groups.1.map.p"]) == (0.145, 0.06)


def test_series_side_by_side_are_paired_by_label():
    x, y = pd.Series({"a": 1, "b": 2, "c": 4}), pd.Series({"c": 8, "a": 2, "b": 4})
    assert probcli.moments(data={"x": x, "y": y})["corr.x.y"] == 1
    with pytest.raises(probcli.InputError, match="labels"):
        probcli.moments(data={"x": x, "y": y.rename({"c": "d"})})


def test_frames_and_arrays_stand_where_a_file_does():
    frame = pd.DataFrame({"kind": ["a", "a", "b", "b"], "x": [1.0, 2, 8, 9]})
    assert probcli.moments(frame, where="kind = b")["mean.x"] == 8.5
    assert probcli.mle("gaussian", np.array([1, 3]))["estimate.mean"] == 2
    assert probcli.classify(frame, label="kind", features="x", test=frame).value == 1
    assert probcli.mle("linear", x=np.array([1, 2, 4]), y=np.array([3, 5, 9.5]))["n"] == 3
    table = pd.DataFrame({"hypothesis": list("abc"), "prior": np.ones(3) / 3, "likelihood": [0.1, 0.1, 0.2]})
    assert probcli.bayes(table).exact["posterior"]["c"] == Fraction(1, 2)
    assert probcli.joint(pd.DataFrame({"X": [1, 2, 6], "p": np.ones(3) / 3}), ask="E[X]").exact["value"] == 3


def test_a_frame_s_named_index_is_not_lost():
    frame = pd.DataFrame({"T": ["hot", "hot", "hot", "cold"], "C": ["g", "g", "w", "w"], "x": [1, 2, 3, 9]})
    assert probcli.joint(pd.crosstab(frame["T"], frame["C"]), ask="P(C = g | T = hot)").exact["value"] == Fraction(2, 3)
    assert probcli.moments(frame.set_index("T"), where="T = hot")["mean.x"] == 2


@pytest.mark.parametrize(
    "call",
    [
        probcli.moments,
        probcli.joint,
        lambda: probcli.mle("gaussian"),
        lambda: probcli.smooth(text=True),
        lambda: probcli.classify(label="a", features="b", predict="1"),
    ],
)
def test_standard_input_is_read_only_when_asked_for(call, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"1\n2\n")))
    with pytest.raises(probcli.InputError, match="'-'"):
        call()
    assert probcli.moments("-")["mean.x"] == 1.5


@pytest.mark.parametrize("kind", [np.float64, np.float32])
def test_floats_need_sum_to_one_only_within_their_rounding(kind):
    thirds = np.ones(3, kind) / 3
    assert probcli.bayes(prior=thirds, likelihood=[0.1, 0.1, 0.2]).exact["posterior"]["3"] == Fraction(1, 2)
    assert probcli.moments(values=[1, 2, 6], probs=thirds)["mean.x"] == 3
    assert probcli.dist("categorical", probs=thirds, at=1).exact["probability"] == Fraction(1, 3)
    drawn = np.random.default_rng(0).dirichlet(np.ones(50)).astype(kind)
    assert probcli.moments(values=range(50), probs=drawn)["mean.x"] == pytest.approx(drawn @ np.arange(50))
    with pytest.raises(probcli.InputError, match="sum to 1"):
        probcli.moments(values=[1, 2, 6], probs=np.array([0.333, 0.333, 0.333], kind))


def test_the_value_of_groups_or_of_a_sweep_is_each_ones():
    groups = probcli.map("bernoulli", successes="A=10,B=30", trials="B=100,A=20", prior="beta(1,1)").value
    assert groups == {"A": {"p": 0.5}, "B": {"p": 0.3}}
    assert probcli.dist("bernoulli", at=1, sweep="p=0.25,0.5").value == {"0.25": 0.25, "0.5": 0.5}
