"""`probcli moments`, against fractions worked here, mpmath, NumPy and SciPy."""

import random
import statistics
from decimal import Decimal
from fractions import Fraction as F

import mpmath
import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from support import answers, close, document, exact, output, refusal, run

import probcli
from probcli.core.solution.blocks import Chart

DIE = "--values 1,2,3,4,5,6 --probs 1/6,1/6,1/6,1/6,1/6,1/6"
SKEWED = "--values 1,2,3 --probs 0.2,0.3,0.5"
JOINT = "x,y,p\n0,0,0.1\n0,1,0.2\n1,0,0.3\n1,1,0.4\n"
GROUPS = "g,x,y\na,1,2\na,2,1\na,6,6\nb,10,3\nb,14,9\nc,4,4\n"


def csv(**columns):
    return "\n".join(",".join(map(str, row)) for row in [columns, *zip(*columns.values(), strict=True)]) + "\n"


def normal_columns(seed, rows, count):
    generator = np.random.default_rng(seed)
    data = generator.normal(size=(rows, count)) + generator.normal(size=(rows, 1)) + 10 * generator.random(count)
    return {f"c{i}": [f"{x:.3f}" for x in column] for i, column in enumerate(data.T)}


def printed(command, stdin):
    """What --get prints, as text, by name."""
    return dict(line.split("\t") for line in output(command, stdin).splitlines())


def assert_digits_hold(text, truth, least):
    shown = Decimal(text)
    assert abs(shown - Decimal(str(truth))) <= Decimal("0.5001").scaleb(shown.as_tuple().exponent), (text, truth)
    assert close(text, truth, 10.0**-least), (text, truth)


@pytest.fixture
def streamed(monkeypatch):
    return lambda: monkeypatch.setattr("probcli.inputs.files.bytes.stream.SMALL_BYTES", 0)


def test_a_die():
    found = exact(f"moments {DIE}")
    assert (found["mean.x"], found["variance.x"]) == (F(7, 2), F(35, 12))
    assert (answers(f"moments {DIE}")["skewness.x"], found["kurtosis.x"]) == (0, F(-222, 175))


@given(st.dictionaries(st.integers(-50, 50), st.integers(1, 9), min_size=2, max_size=8))
@settings(max_examples=25)
def test_a_random_variable_agrees_with_scipy(counts):
    masses = [F(count, sum(counts.values())) for count in counts.values()]
    found = probcli.moments(values=list(counts), probs=masses).answers
    wanted = stats.rv_discrete(values=(list(counts), [float(p) for p in masses])).stats(moments="mvsk")
    assert [found[key]["x"] for key in ("mean", "variance", "skewness", "kurtosis")] == pytest.approx(wanted, abs=1e-7)


def test_a_formula_is_worked_term_by_term_and_by_the_rules():
    solution = document(f"moments {SKEWED} --of 2*x+3")
    steps = {step["id"]: step["value"] for step in solution["steps"]}
    assert steps["mean.2*x+3"] == steps["linearity_of_expectation"] == 7.6
    assert steps["variance.2*x+3"] == steps["variance_of_a_linear_function"] == 2.44
    assert output(f"moments {SKEWED} --of x^2 -q") == "5.9\n"
    assert "Linearity" not in output(f"moments {SKEWED} --of x^2")


@pytest.mark.parametrize("formula", ["x+y", "x-2*y+1", "(3-x)/2", "-(x+y)*3", "2x-y-x", "pi*x", "x-x"])
@pytest.mark.parametrize(("options", "stdin"), [("--probs p", JOINT), ("", GROUPS), ("--ddof 0", GROUPS)])
def test_the_linear_rules_give_the_direct_answers(formula, options, stdin):
    steps = {step["id"]: step["value"] for step in document(f"moments {options} '--of={formula}'", stdin)["steps"]}
    assert steps["linearity_of_expectation"] == steps[f"mean.{formula}"]
    assert steps["variance_of_a_linear_function"] == steps[f"variance.{formula}"]


def test_a_joint_table():
    found = answers("moments --probs p", JOINT)
    assert (found["mean.x"], found["mean.y"], found["cov.x.y"]) == (0.7, 0.6, -0.02)
    assert close(found["corr.x.y"], -0.02 / (0.21 * 0.24) ** 0.5)


def test_an_impossible_value_does_not_count():
    found = answers("moments --probs 0=0,1=0.5,4=0.5 --of ln(x) --median")
    assert close(found["mean.ln(x)"], mpmath.log(2))
    assert found["min.ln(x)"] == found["median.ln(x)"] == 0


def test_quantiles_of_a_random_variable_are_its_least_values_that_reach_them():
    found = answers("moments --values 3,1,2 --probs 0.5,0.2,0.3 --quantiles 0,0.2,0.21,0.5,1")
    assert [found[f"quantile.{q}.x"] for q in ("0", "0.2", "0.21", "0.5", "1")] == [1, 1, 2, 2, 3]


def test_a_large_offset_costs_no_digit():
    data = ["700000000.3", *["700000000.2", "700000000.4"] * 400]
    assert output("moments --get mean --get sd", "\n".join(data)) == "700000000.3\n0.1\n"


@given(st.lists(st.tuples(st.integers(-999, 999), st.integers(-999, 999)), min_size=3, max_size=12), st.integers(0, 1))
@settings(max_examples=40)
def test_data_agree_with_the_definitions(rows, ddof):
    x, y = ([F(value, 10) for value in column] for column in zip(*rows, strict=True))
    result = probcli.moments(data={"x": x, "y": y}, ddof=ddof, quantiles="0.1,0.75", median=True)
    found, mean_x, mean_y = result.exact, statistics.mean(x), statistics.mean(y)
    assert found["mean"] == {"x": mean_x, "y": mean_y}
    assert found["variance"]["x"] == (statistics.variance if ddof else statistics.pvariance)(x)
    assert found["variance_mle"]["y"] == statistics.pvariance(y)
    assert found["cov"]["y"]["x"] == sum((a - mean_x) * (b - mean_y) for a, b in zip(x, y, strict=True)) / (
        len(x) - ddof
    )
    assert (found["min"]["x"], found["max"]["x"], found["median"]["x"]) == (min(x), max(x), statistics.median(x))
    floats = np.array([x, y], float)
    assert [result[f"quantile.{q}.x"] for q in (0.1, 0.75)] == pytest.approx(np.quantile(floats[0], [0.1, 0.75]))
    if len(set(x)) > 1 and len(set(y)) > 1:
        wanted = [stats.skew(floats[0]), stats.kurtosis(floats[0]), np.corrcoef(floats)[0, 1]]
        assert [result[name] for name in ("skewness.x", "kurtosis.x", "corr.x.y")] == pytest.approx(wanted, abs=1e-9)


def test_weights_are_repeated_rows():
    options = "--quantiles 0.3,0.9 --pca"
    weighted = answers(f"moments --weights w {options}", "x,y,w\n1,5,2\n9,9,0\n4,2,3\n6,7,1\n")
    assert weighted == answers(f"moments {options}", csv(x=[1, 1, 4, 4, 4, 6], y=[5, 5, 2, 2, 2, 7]))


def test_what_has_no_value_is_null():
    one = answers("moments --data 5")
    assert (one["mean.x"], one["variance.x"], one["variance_mle.x"], one["skewness.x"]) == (5, None, 0, None)
    flat = answers("moments", "x,y\n1,7\n2,7\n")
    assert (flat["cov.x.y"], flat["corr.x.y"], flat["corr.x.x"], flat["sd.y"]) == (0, None, 1, 0)
    assert answers("moments --data 5,5 --pca")["pca"] is None


def test_a_missing_value_is_reported_and_only_counts_in_a_column_that_is_used():
    stdin = "x,y\n1,NA\n3,4\n"
    done = run("moments --get n", stdin)
    assert done.out == "1\n"
    assert "missing" in done.err
    assert output("moments --of 2*x -q", stdin) == "4\n"


def test_x_stands_for_the_only_column():
    assert output("moments -c height --of x/100 -q", "height,age\n150,9\n170,30\n") == "1.6\n"


def test_groups_split_the_covariance():
    found = exact("moments --by g --ddof 0", GROUPS)
    assert (found["groups.a.mean.x"], found["groups.b.variance.x"], found["within.x.x"]) == (3, 4, F(14 + 8, 6))
    for pair in ("x.x", "x.y", "y.y"):
        assert found[f"within.{pair}"] + found[f"between.{pair}"] == found[f"cov.{pair}"]
    assert output("moments --by g -c x -q", GROUPS) == "a\t3\nb\t12\nc\t4\n"


def test_groups_pool_to_the_moments_of_all_the_rows():
    grouped, whole = answers("moments --by g --pca", GROUPS), answers("moments --pca", GROUPS)
    assert {name: grouped[name] for name in whole} == whole
    steps = {step["id"]: step["value"] for step in document("moments --by g", GROUPS)["steps"]}
    assert steps["law_of_total_expectation"] == whole["mean.x"]
    assert steps["law_of_total_variance"] == whole["variance_mle.x"]


def eigen_reference(columns):
    """Eigenvalues, falling, each with its vector."""
    data = [[mpmath.mpf(x) for x in column] for column in columns.values()]
    centred = mpmath.matrix([[x - mean for x in column] for column in data for mean in [sum(column) / len(column)]])
    values, vectors = mpmath.eigsy(centred * centred.T / (centred.cols - 1))
    for k in reversed(range(len(values))):
        vector = list(vectors[:, k])
        yield values[k], [x * mpmath.sign(max(vector, key=abs)) for x in vector]


@pytest.mark.parametrize(("count", "large", "least"), [(2, False, 29), (6, False, 29), (6, True, 8), (32, False, 6)])
def test_principal_components_print_only_digits_that_hold(count, large, least, streamed):
    columns = normal_columns(count, 45, count)
    if large:
        streamed()
    found = printed("moments --pca --get pca --digits 30", csv(**columns))
    with mpmath.workdps(40):
        for position, (value, vector) in enumerate(eigen_reference(columns), 1):
            assert_digits_hold(found[f"variance.{position}"], value, least)
            for name, entry in zip(columns, vector, strict=True):
                assert_digits_hold(found[f"component.{position}.{name}"], entry, least if abs(entry) > 0.1 else 2)


def test_a_small_component_keeps_its_digits_beside_a_huge_one():
    columns = {"a": ["1e40", "3e40", "2e40", "7e40"], "b": ["1e-9", "5e-9", "2e-9", "3e-9"]}
    with mpmath.workdps(200):
        wanted = list(eigen_reference(columns))[1][0]
    assert close(answers("moments --pca", csv(**columns))["pca.variance.2"], wanted)


def test_a_small_component_of_wide_data_keeps_its_digits():
    columns = normal_columns(7, 40, 31)
    columns["c0"], columns["c9"] = ([f"{x}e{power}" for x in columns[c]] for c, power in (("c0", 3), ("c9", -3)))
    with mpmath.workdps(40):
        wanted = list(eigen_reference(columns))[-1][0]
    assert_digits_hold(output("moments --pca --get pca.variance.31", csv(**columns)), wanted, 7)


def test_a_column_of_rounding_noise_does_not_blur_the_others(streamed):
    streamed()
    found = answers("moments --pca --of z-2*x --of x", "x,z\n0.1,0.2\n0.7,1.4\n0.4,0.8\n")
    assert close(found["pca.variance.1"], 0.09, 1e-9)


def test_directions_that_are_not_unique_are_undefined():
    stdin = "a,b,c\n1,0,3\n-1,0,3\n0,1,-3\n0,-1,-3\n"
    solution = document("moments --pca", stdin)
    assert solution["answers"]["pca"]["component"]["1"] == {"a": 0, "b": 0, "c": 1}
    assert solution["answers"]["pca"]["component"]["2"] == {"a": None, "b": None, "c": None}
    assert "not unique" in run("moments --pca -q", stdin).err


def test_collinear_columns_leave_a_variance_of_zero_and_a_tied_sign_goes_to_the_first():
    stdin = "a,b\n1,-1\n2,-2\n6,-6\n"
    assert run("moments --pca --get pca.variance", stdin) == (0, "1\t14\n2\t0\n", "")
    found = document("moments --pca", stdin)["answers"]["pca"]
    assert found["component"]["1"] == pytest.approx({"a": 0.5**0.5, "b": -(0.5**0.5)})


def test_streamed_data_print_the_digits_of_the_exact_answers(streamed):
    generator = random.Random(4)
    stdin = csv(**normal_columns(1, 300, 3), g=[generator.choice("abc") for _ in range(300)])
    command = "moments --by g --quantiles 0.25 --of c0 --of c1*c2 --of sqrt(abs(c1)) --format csv --digits"
    wanted = dict(line.split(",") for line in output(f"{command} 30", stdin).splitlines()[1:])
    streamed()
    found = dict(line.split(",") for line in output(f"{command} 17", stdin).splitlines()[1:])
    assert found.keys() == wanted.keys()
    for name, text in found.items():
        assert_digits_hold(text, wanted[name], 7)


def test_too_many_columns_for_a_matrix_still_have_their_means():
    stdin = csv(**{f"c{i}": [i, i + 2] for i in range(201)})
    done = run("moments --get mean.c200", stdin)
    assert done.out == "201\n"
    assert "limit of 200" in done.err
    assert "limit of 200" in refusal("moments --pca", stdin)


@pytest.mark.parametrize("form", ["text", "markdown", "latex"])
@pytest.mark.parametrize(
    "options", ["--by g --pca --median", "-c x --quantiles 0.1,0.2,0.3,0.4", "--of x+y --of x*y", "--weights y"]
)
def test_every_form_shows_the_working(options, form):
    command, stdin = f"moments {options} --format {form}", GROUPS + GROUPS[6:]
    assert "Skewness" in output(f"{command} --full", stdin)
    assert "Skewness" not in output(command, stdin)


def test_what_was_not_asked_for_is_not_computed(monkeypatch):
    monkeypatch.setattr("probcli.core.data.exact.ExactSample.central", lambda self, term, k: {2: F(26)}[k])
    assert output("moments --data 1,3,8 --get variance") == "13\n"


def test_an_option_brings_its_working():
    assert "are 2, 4, 5, 9." in output("moments --data 9,2,5,4 --median")
    assert "Central moment of order 3" in output("moments --data 9,2,5,4 --explain skewness")
    assert "Law of total variance" in output("moments --by g -c x --explain between", GROUPS)
    assert "Law of total variance" not in output("moments --by g -c x", GROUPS)


def test_two_columns_get_their_characteristic_equation():
    stdin = csv(h=[1, 2, 4, 5], m=[2, 1, 5, 4])  # C = [[10/3, 8/3], [8/3, 10/3]], whose roots are 10/3 ± 8/3.
    shown = output("moments --pca", stdin)
    assert all(piece in shown for piece in ("Characteristic equation", "λ₁ = ", "λ₂ = "))
    assert "Cov(h, m) = " in shown
    found = exact("moments --pca", stdin)
    assert (found["pca.variance.1"], found["pca.variance.2"], found["pca.share.1"]) == (6, F(2, 3), F(9, 10))


def test_values_and_probabilities_are_matched_by_their_labels():
    assert exact("moments --values a=1,b=10 --probs b=0.9,a=0.1")["mean.x"] == F(91, 10)
    assert "labels" in refusal("moments --values a=1,b=10 --probs b=0.9,c=0.1")


def test_a_file_of_fractions_is_worked_in_fractions():
    assert "1/144" in output("moments", "x\n1/2\n1/3\n")


def test_a_scatter_plot_has_every_point():
    blocks = probcli.moments(data={"x": list(range(1000)), "y": [k % 7 for k in range(1000)]}).solution.blocks()
    (chart,) = (block for block in blocks if isinstance(block, Chart))
    assert sorted(chart.series[0].x) == list(range(1000))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--values 1,2,3 --probs 0.2,0.3,0.4", "sum is 0.9"),
        ("--values 1,2,3 --probs 0.5,0.5", "same length"),
        ("--values 1,2 --probs 1.5,-0.5", "--probs must be a probability"),
        ("--values 1,2", "needs --probs"),
        ("--probs 0.5,0.5", "needs --values"),
        (f"{SKEWED} --ddof 0", "--ddof cannot be used"),
        (f"{SKEWED} --by g", "--by cannot be used"),
        (f"{SKEWED} --of y", "no variable 'y'"),
        (f"{SKEWED} --of 1/(x-2)", "x = 2"),
        ("--data 1,2 --of ln(x-1)", "x = 1"),
        ("--data 1,2 --of x,x^2", "Repeat --of"),
        ("--data 1,2 --of f(x)", "'f' cannot be used"),
        ("--data 1,2 --ddof 2", "--ddof must be"),
        ("--data 1,2 --quantiles 50", "50%"),
        ("-c y --of 2*x", "does not use"),
        ("--probs x", "line 3"),
    ],
)
def test_bad_input_is_refused(options, words):
    assert words in refusal(f"moments {options}", GROUPS)


def test_values_that_differ_only_far_down_have_a_variance():
    found = answers("moments --values 120,200 --probs 0.5,0.5 --of 1-exp(-x)")["variance.1-exp(-x)"]
    assert close(found, mpmath.exp(-240) / 4, 1e-12)
    assert output("moments --values -1,1 --probs 0.5,0.5 --of cos(x) --get variance") == "0\n"


@pytest.mark.parametrize("source", ["--data 1,2", "--values 1,2 --probs 0.5,0.5"])
@pytest.mark.parametrize(("formula", "mean"), [("(x^2+x)/x", "2.5"), ("x+ln(x)-ln(x)", "1.5")])
def test_a_linear_formula_need_have_no_value_at_zero(source, formula, mean):
    assert output(f"moments {source} --of {formula} -q") == f"{mean}\n"


@pytest.mark.parametrize("seed", range(10))
def test_a_direction_is_undefined_just_when_its_variance_is_a_repeated_root(seed):
    """Few rows of small whole numbers give constant and collinear columns, which tie at variance 0."""
    generator = np.random.default_rng(seed)
    x = np.c_[generator.integers(-1, 2, (3, 3)), [1, 1, 1], [0, 1, 3]]
    centred = sympy.Matrix(3 * x - x.sum(axis=0))
    roots = sympy.real_roots((centred.T * centred).charpoly())[::-1]
    found = document("moments --pca", csv(**{f"c{i}": column for i, column in enumerate(x.T)}))["answers"]["pca"]
    assert [one["c0"] is None for one in found["component"].values()] == [roots.count(root) > 1 for root in roots]
