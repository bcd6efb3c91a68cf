"""Linear and logistic regression, against mpmath at high precision, SciPy, and the conditions for a minimum."""

import random
from fractions import Fraction as F

import mpmath
import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats
from support import answers, close, document, exact, output, refusal, run
from test_moments import assert_digits_hold, csv, printed

import probcli

LINE = "x,y\n1,2\n2,4\n3,7\n"
MIXED = "x,y\n1,0\n2,1\n3,0\n4,0\n5,1\n6,1\n"
SEPARATED = "x,y\n1,0\n2,0\n3,1\n4,1\n"


@pytest.fixture(autouse=True)
def many_digits():
    with mpmath.workdps(120):
        yield


@pytest.fixture
def streamed(monkeypatch):
    return lambda: monkeypatch.setattr("probcli.inputs.files.bytes.stream.SMALL_BYTES", 0)


def made_up(seed, rows, count, binary=False):
    generator = np.random.default_rng(seed)
    x = generator.normal(size=(rows, count)) + generator.normal(size=(rows, 1))
    y = x @ generator.normal(size=count) / count**0.5 + generator.logistic(size=rows)
    columns = {f"c{i}": [f"{value:.2f}" for value in column + i] for i, column in enumerate(x.T)}
    return columns | {"y": [int(value > 0) if binary else f"{value:.2f}" for value in y]}


def matrices(columns, degree=1, intercept=True):
    *terms, y = ([mpmath.mpf(x) for x in column] for column in columns.values())
    lines = [[1] * len(y)] * intercept + [[x**k for x in term] for term in terms for k in range(1, degree + 1)]
    return mpmath.matrix(lines).T, mpmath.matrix(y)


def least_squares(x, y):
    inverse = (x.T * x) ** -1
    w = inverse * (x.T * y)
    variance = mpmath.norm(y - x * w) ** 2 / (x.rows - x.cols)
    return list(w), [mpmath.sqrt(variance * inverse[j, j]) for j in range(x.cols)]


def logistic(x, y, ridge=0):
    w, penalty = mpmath.zeros(x.cols, 1), mpmath.diag([0] + [ridge] * (x.cols - 1))
    for _ in range(12):
        p = (x * w).apply(mpmath.sigmoid)
        weighted = mpmath.matrix([[x[i, j] * p[i] * (1 - p[i]) for i in range(x.rows)] for j in range(x.cols)])
        inverse = (weighted * x + penalty) ** -1
        w += inverse * (x.T * (y - p) - penalty * w)
    loglik = sum(mpmath.log(p[i] if y[i] else 1 - p[i]) for i in range(x.rows))
    return list(w), [mpmath.sqrt(inverse[j, j]) for j in range(x.cols)], loglik


def assert_group_holds(command, name, stdin, wanted, least):
    found = printed(f"{command} --y y --digits 30 --get {name}", stdin)
    for text, truth in zip(found.values(), wanted, strict=True):
        assert_digits_hold(text, truth, least)


def test_a_line_agrees_with_scipy():
    x, y = [1, 2, 4, 5, 9], [2.5, 3, 7, 6.5, 13]
    found, wanted = answers("mle linear --y y --level 0.9", csv(x=x, y=y)), stats.linregress(x, y)
    residuals = np.array(y) - wanted.intercept - wanted.slope * np.array(x)
    loglik = stats.norm.logpdf(residuals, scale=residuals.std()).sum()
    expected = {"coef.x": wanted.slope, "se.x": wanted.stderr, "se.intercept": wanted.intercept_stderr, "n": 5}
    expected |= {"r2": wanted.rvalue**2, "high.x": wanted.slope + stats.t.ppf(0.95, 3) * wanted.stderr}
    expected |= {"loglik": loglik, "aic": 6 - 2 * loglik, "bic": 3 * np.log(5) - 2 * loglik}
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=1e-9)


def test_no_intercept_has_an_uncentred_r2():
    found = exact("mle linear --y y --no-intercept", LINE)
    assert (found["coef.x"], found["r2"]) == (F(31, 14), F(31 * 31, 14 * 69))


def test_a_polynomial_that_defeats_floats_keeps_every_digit():
    generator = random.Random(1)
    columns = {"x": [f"{generator.uniform(5, 9):.8f}" for _ in range(40)]}
    columns["y"] = [f"{generator.random():.4f}" for _ in range(40)]
    for degree in (10, 16):
        coefficients, errors = least_squares(*matrices(columns, degree))
        assert_group_holds(f"mle linear --degree {degree}", "coef", csv(**columns), coefficients, 29)
        assert_group_holds(f"mle linear --degree {degree}", "se", csv(**columns), errors, 29)


@pytest.mark.parametrize(("count", "large", "least"), [(3, False, 29), (36, False, 29), (3, True, 9), (12, True, 7)])
def test_least_squares_prints_only_digits_that_hold(count, large, least, streamed):
    columns = made_up(count, 50, count)
    coefficients, errors = least_squares(*matrices(columns))
    if large:
        streamed()
    assert_group_holds("mle linear", "coef", csv(**columns), coefficients, least)
    assert_group_holds("mle linear", "se", csv(**columns), errors, least)


@pytest.mark.parametrize("count", [2, 36])
def test_a_perfect_fit_is_exact(count):
    columns = made_up(0, 45, count)
    columns["y"] = [3 + 2 * F(x) for x in columns["c1"]]
    found = answers("mle linear --y y", csv(**columns))
    assert (found["coef.intercept"], found["coef.c0"], found["coef.c1"]) == (3, 0, 2)
    assert (found["se.c1"], found["r2"], found["loglik"]) == (0, 1, "inf")


def test_two_points_leave_no_standard_error():
    found = answers("mle linear --y y", "x,y\n1,2\n2,5\n")
    assert (found["coef.x"], found["se.x"], found["residual_sd"]) == (3, None, None)


@pytest.mark.parametrize("command", ["mle linear", "mle logistic", "map linear --lasso 1", "map logistic --ridge 2"])
def test_weights_are_repeated_rows_and_groups_are_separate_fits(command):
    repeated = answers(f"{command} --y y", MIXED + "1,0\n5,1\n5,1\n")
    rows = [f"{g},{row},{w}" for g in "ab" for row, w in zip(MIXED.split()[1:], (2, 1, 1, 1, 3, 1), strict=True)]
    grouped = answers(f"{command} --y y --weights w --by g", "\n".join(["g,x,y,w", *rows]))
    assert {name: grouped[f"groups.b.{name}"] for name in repeated} == repeated


def test_columns_of_text_are_left_out_with_a_note():
    assert "name" in run("mle linear --y y -q", "name,x,y\na,1,2\nb,2,4\nc,3,7\n").err


def test_ridge_is_a_gaussian_prior():
    found = exact("map linear --y y --prior normal(0,sd=2) --noise-sd 3", LINE)
    assert (found["lambda"], found["sklearn.alpha"]) == (F(1, 4), F(9, 4))
    assert (found["coef.x"], found["mle.x"]) == (5 / (2 + F(9, 4)), F(5, 2))
    assert exact("map linear --y y --prior normal(0,var=2)", LINE)["coef.x"] == 2
    assert exact("map linear --y y --prior flat", LINE)["coef.x"] == F(5, 2)


def test_ridge_has_a_normal_posterior_even_where_there_is_no_mle():
    columns = made_up(2, 4, 6)
    x, y = matrices(columns)
    covariance = (x.T * x / 4 + mpmath.diag([0] + [3] * 6)) ** -1
    command, stdin = "map linear --ridge 3 --noise-sd 2", csv(**columns)
    assert_group_holds(command, "coef", stdin, covariance * x.T * y / 4, 29)
    assert_group_holds(command, "posterior_sd", stdin, [mpmath.sqrt(covariance[j, j]) for j in range(7)], 29)
    assert answers(f"{command} --y y", stdin)["mle.c0"] is None


@pytest.mark.parametrize(("strength", "slope"), [("1", F(2)), ("4.99", F(1, 200)), ("5", 0), ("50", 0)])
def test_the_lasso_of_one_column_is_a_soft_threshold(strength, slope):
    found = exact(f"map linear --y y --lasso {strength}", LINE)
    assert (found["coef.x"], found["sklearn.alpha"]) == (slope, F(strength) / 3)


@pytest.mark.parametrize("seed", range(30))
def test_the_lasso_meets_the_conditions_for_a_minimum_exactly(seed):
    """Small whole numbers give ties, collinear columns and more columns than rows."""
    generator = np.random.default_rng(seed)
    x = generator.integers(-2, 3, (generator.integers(3, 9), generator.integers(2, 9)))
    y, strength = generator.integers(-9, 10, len(x)), F(int(generator.integers(1, 12)), 4)
    data = {f"c{i}": column for i, column in enumerate(x.T)} | {"y": y}
    intercept, *slopes = probcli.map("linear", data=data, y="y", lasso=strength).exact["coef"].values()
    residuals = y.astype(object) - intercept - x.astype(object) @ slopes
    assert residuals.sum() == 0
    for slope, pull in zip(slopes, x.T.astype(object) @ residuals, strict=True):
        assert pull == strength * np.sign(slope) if slope else abs(pull) <= strength


@pytest.mark.parametrize("model", ["linear", "logistic"])
def test_a_lasso_with_twin_columns_says_that_it_is_not_unique(model):
    stdin = csv(a=[1, 2, 3, 4], b=[1, 2, 3, 4], y=[0, 0, 1, 1])
    assert "equally well" in run(f"map {model} --y y --lasso 0.1 -q", stdin).err
    assert not run(f"map {model} --y y --lasso 0.1 --x a -q", stdin).err


@pytest.mark.parametrize(("large", "least"), [(False, 29), (True, 8)])
@pytest.mark.parametrize("seed", range(3))
def test_logistic_fits_print_only_digits_that_hold(seed, large, least, streamed):
    columns = made_up(seed, 40, seed + 1, binary=True)
    stdin = csv(**columns)
    if large:
        streamed()
    coefficients, errors, loglik = logistic(*matrices(columns))
    assert_group_holds("mle logistic", "coef", stdin, coefficients, least)
    assert_group_holds("mle logistic", "se", stdin, errors, least)
    assert_digits_hold(output("mle logistic --y y --get loglik --digits 30", stdin), loglik, least)
    assert_group_holds("map logistic --ridge 2", "coef", stdin, logistic(*matrices(columns), ridge=2)[0], least)


def test_a_binary_predictor_gives_the_log_odds_ratio():
    found = answers("mle logistic --y sick --weights n", "exposed,sick,n\n1,yes,30\n1,No,70\n0,TRUE,10\n0,false,90\n")
    assert close(found["odds_ratio.exposed"], F(30 * 90, 70 * 10))
    assert close(found["se.exposed"], (1 / 30 + 1 / 70 + 1 / 10 + 1 / 90) ** 0.5)
    assert close(found["aic"], 4 - 2 * found["loglik"])


def test_a_coefficient_that_symmetry_makes_zero_is_zero():
    assert run("mle logistic --y y --get coef.intercept", "x,y\n-2,0\n-1,1\n1,0\n2,1\n") == (0, "0\n", "")


@pytest.mark.parametrize("large", [False, True])
def test_the_logistic_lasso_meets_the_conditions_for_a_minimum(large, streamed):
    columns = made_up(5, 60, 6, binary=True)
    if large:
        streamed()
    found = document("map logistic --y y --prior laplace(0,0.25)", csv(**columns))["answers"]
    x, y = matrices(columns)
    w = list(found["coef"].values())
    pulls = x.T * (y - (x * mpmath.matrix(w)).apply(mpmath.sigmoid))
    assert (found["sklearn"]["C"], abs(pulls[0]) < 1e-6, 0 < w.count(0) < 6) == (0.25, True, True)
    for slope, pull in zip(w[1:], list(pulls)[1:], strict=True):
        assert abs(pull - 4 * np.sign(slope)) < 1e-6 if slope else abs(pull) <= 4


@pytest.mark.parametrize("large", [False, True])
def test_separation_is_found_just_when_a_linear_program_finds_it(large, streamed):
    if large:
        streamed()
    generator, kinds = np.random.default_rng(0), set()
    for _ in range(60):
        x, y = generator.integers(0, 3, (10, 3)), np.r_[0, 1, generator.integers(0, 2, 8)]
        margins = np.c_[np.ones(10), x] * (2 * y - 1)[:, None]
        if np.linalg.matrix_rank(margins) < 4:
            continue
        separable = optimize.linprog(-margins.sum(0), -margins, np.zeros(10), bounds=(-1, 1)).fun < -1e-7
        stdin = csv(a=x[:, 0], b=x[:, 1], c=x[:, 2], y=y)
        kinds.add(bool(separable))
        if separable:
            assert "separated:" in refusal("mle logistic --y y", stdin), stdin
        else:
            w = np.array(list(document("mle logistic --y y", stdin)["answers"]["coef"].values()))
            assert margins.T @ (1 / (1 + np.exp(margins @ w))) == pytest.approx(np.zeros(4), abs=1e-7)
    assert kinds == {False, True}


@pytest.mark.parametrize("large", [False, True])
def test_a_far_outlier_is_not_separation(large, streamed):
    wanted = answers("mle logistic --y y", MIXED)["coef.x"]
    if large:
        streamed()
    assert close(answers("mle logistic --y y", MIXED + "1e9,1\n")["coef.x"], wanted, 1e-8)


def test_a_prior_gives_separated_classes_an_estimate():
    found = answers("map logistic --y y --ridge 1", SEPARATED)
    assert close(found["coef.x"], logistic(*matrices({"x": [1, 2, 3, 4], "y": [0, 0, 1, 1]}), ridge=1)[0][1])
    assert found["mle.x"] is None


def test_powers_that_floats_cannot_tell_apart_are_refused(streamed):
    streamed()
    stdin = csv(x=[2000 + i / 4 for i in range(40)], y=[i * i % 7 for i in range(40)])
    assert "limit of floating point" in refusal("mle linear --y y --degree 7 --no-intercept", stdin)


@pytest.mark.parametrize("start", [1990, -2020.5, 0])
def test_powers_of_years_keep_their_digits_in_large_data(start, streamed):
    years = [str(start + (i * 7 + 12) % 31) for i in range(60)]
    columns = {"year": years} | made_up(2, 60, 1)
    coefficients, errors = least_squares(*matrices(columns, degree=3))
    streamed()
    assert_group_holds("mle linear --degree 3", "coef", csv(**columns), coefficients, 7)
    assert_group_holds("mle linear --degree 3", "se", csv(**columns), errors, 8)


@pytest.mark.parametrize("form", ["text", "latex"])
@pytest.mark.parametrize("terms", ["--x c0", "--x c0 --degree 2 --no-intercept", ""])
@pytest.mark.parametrize("command", ["mle", "map --ridge 1", "map --lasso 1"])
@pytest.mark.parametrize("model", ["linear", "logistic"])
def test_every_form_shows_the_working(model, command, terms, form):
    stdin = csv(**made_up(2, 30, 4, binary=True))
    assert "Log-likelihood" in output(f"{command} {model} --y y {terms} --format {form}", stdin)


@pytest.mark.parametrize(
    ("command", "stdin", "words"),
    [
        ("mle logistic", SEPARATED, "are completely separated: y is 0 wherever x ≤ 2, and y is 1 wherever x ≥ 3"),
        ("mle logistic", "x,y\n0,0\n0,1\n1,0\n", "quasi-completely separated: y is 0 wherever x > 0"),
        ("mle logistic", "a,b,y\n1,3,1\n3,1,1\n0,3,0\n3,0,0\n2,1,0\n", "combination of a, b"),
        ("mle logistic --no-intercept", "x,y\n1,1\n-2,0\n", "separated: x predicts"),
        ("mle logistic", "x,y\n1,1\n2,1\n3,1\n", "needs both outcomes"),
        ("mle logistic", "x,y\n1,1\n2,2\n", "line 3"),
        ("mle logistic", "a,b,y\n1,2,0\n2,4,1\n3,6,0\n", "b = 2a"),
        ("map logistic --ridge 1e-80", SEPARATED, "did not converge"),
        ("map logistic --ridge 1 --noise-sd 2", MIXED, "--noise-sd cannot"),
        ("mle linear", "c,k,f,y\n0,1,32,1\n10,5,50,3\n20,2,68,2\n30,2,86,5\n", "f = 1.8·c + 32"),
        ("mle linear", "x,k,y\n1,7,1\n2,7,3\n3,7,2\n", "'k' is the same in every row"),
        ("mle linear --degree 3", LINE, "4 coefficients to estimate from 3 rows"),
        ("mle linear --degree 21", LINE, "limit of 20"),
        ("mle linear --degree 0", LINE, "--degree must be"),
        ("mle linear", csv(**{f"c{i}": [1, 2] for i in range(151)}, y=[1, 2]), "limit of 150"),
        ("mle linear", "intercept,y\n1,2\n2,3\n", "Rename"),
        ("mle linear --x x,y", LINE, "predicted from itself"),
        ("mle linear -c x", LINE, "cannot be used"),
        ("map linear", LINE, "Give one of"),
        ("map linear --ridge 1 --lasso 1", LINE, "Give one of"),
        ("map linear --ridge -1", LINE, "0 or more"),
        ("map linear --prior normal(1,sd=2)", LINE, "normal(0,sd=s)"),
    ],
)
def test_bad_input_is_refused_with_its_cause(command, stdin, words):
    assert words in refusal(f"{command} --y y", stdin)


def test_wide_collinear_columns_are_named():
    columns = made_up(3, 45, 36)
    columns["c30"] = [F(a) - F(b) for a, b in zip(columns["c2"], columns["c7"], strict=True)]
    assert "The terms c2, c7, c30 are collinear" in refusal("mle linear --y y", csv(**columns))


@pytest.mark.parametrize("form", ["{}", "{}.1"])
def test_a_logistic_fit_on_years_keeps_nine_digits_in_floats(form, streamed):
    columns = {"year": [form.format(1990 + i * 7 % 31) for i in range(60)], "y": made_up(1, 60, 1, binary=True)["y"]}
    coefficients, errors, _ = logistic(*matrices(columns))
    streamed()
    assert_group_holds("mle logistic", "coef", csv(**columns), coefficients, 9)
    assert_group_holds("mle logistic", "se", csv(**columns), errors, 9)


def labelled_frame(seed, rows=60):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"x": rng.normal(size=rows).round(2), "g": rng.choice(["c", "a", "b"], rows)})
    frame["y"] = (frame.x + (frame.g == "b") + rng.normal(size=rows)).round(2)
    return frame, np.column_stack([np.ones(rows), frame.x, frame.g == "b", frame.g == "c"])


@pytest.mark.parametrize("large", [False, True])
def test_labels_p_values_and_a_prediction(large, streamed):
    if large:
        streamed()
    frame, terms = labelled_frame(1)
    found = answers("mle linear --y y --x x,g --predict x=0.5,g=c", frame.to_csv(index=False))
    coefficients, (rss,), *_ = np.linalg.lstsq(terms, frame.y)
    covariance, law = rss / 56 * np.linalg.inv(terms.T @ terms), stats.t(56)
    tests = 2 * law.sf(abs(coefficients) / covariance.diagonal() ** 0.5)
    for name, coefficient, test in zip(["intercept", "x", "g=b", "g=c"], coefficients, tests, strict=True):
        assert close(found[f"coef.{name}"], coefficient, 1e-10)
        assert close(found[f"p_value.{name}"], test, 1e-9)
    row = np.array([1, 0.5, 0, 1])
    assert close(found["prediction"], row @ coefficients, 1e-10)
    for name, noise in (("mean_interval", 0), ("prediction_interval", rss / 56)):
        margin = law.ppf(0.975) * (row @ covariance @ row + noise) ** 0.5
        assert close(found[f"{name}.high"], row @ coefficients + margin, 1e-9)


def test_a_logistic_fit_on_labels_is_each_level_s_odds():
    table = "g,y,count\na,1,10\na,0,30\nb,1,15\nb,0,5\n"
    found = answers("mle logistic --y y --x g --weights count --predict b", table)
    assert close(found["odds_ratio.g=b"], 9)
    assert close(found["prediction"], 0.75)
    error = (1 / 10 + 1 / 30 + 1 / 15 + 1 / 5) ** 0.5
    assert close(found["p_value.g=b"], 2 * stats.norm.sf(np.log(9) / error), 1e-12)


def test_with_no_intercept_every_level_has_a_term():
    found = exact("mle linear --y y --x g --no-intercept", "g,y\nb,1\na,2\nb,4\na,3\n")
    assert (found["coef.g=a"], found["coef.g=b"]) == (F(5, 2), F(5, 2))


def test_the_prediction_is_the_main_answer():
    done = run("mle linear --y y --predict x=4 -q --exact", LINE)
    assert done.out == "28/3\n"
    assert "extrapolation" in done.err


@pytest.mark.parametrize(
    ("options", "words"),
    [("--x x,g --predict x=1", "x=…,g=…"), ("--x g --predict g=z", "no g level 'z'"), ("--x x,one", "in every row")],
)
def test_bad_labels_and_predictions(options, words):
    assert words in refusal(f"mle linear --y y {options}", "x,g,one,y\n1,a,k,2\n2,b,k,4\n3,a,k,7\n5,b,k,7\n")


def test_x_and_y_as_arrays(monkeypatch):
    monkeypatch.setattr("sys.stdin", None)
    frame, terms = labelled_frame(2)
    slope = stats.linregress(frame.x, frame.y).slope
    for x, y in ((frame.x.to_numpy(), frame.y.to_numpy()), (list(frame.x), list(frame.y)), (frame.x, frame.y[::-1])):
        assert close(probcli.mle("linear", x=x, y=y).answers["coef"]["x"], slope, 1e-12)
    last = np.linalg.lstsq(terms, frame.y)[0][-1]
    assert close(probcli.mle("linear", x=terms[:, 1:], y=frame.y).answers["coef"]["x3"], last, 1e-12)
    assert close(probcli.mle("linear", x=frame[["x", "g"]], y=frame.y).answers["coef"]["g=c"], last, 1e-12)


def test_inference_is_shown_when_it_is_asked():
    assert not any(word in output("mle linear --y y", LINE) for word in ("AIC", "Standard error", "p-value"))
    assert "Coefficients, with 90% intervals" in output("mle linear --y y --level 0.9", LINE)
