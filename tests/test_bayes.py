import math
from fractions import Fraction
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from support import answers, close, document, exact, output, refusal

import probcli

SCREEN = "bayes --prior 0.01 --sens 0.99 --spec 0.95"
STUDY = "bayes --tp 731 --fp 270 --fn 78 --tn 1500"
chances = st.integers(1, 99).map(lambda hundredths: Fraction(hundredths, 100))


def test_the_screening_problem():
    found = exact(SCREEN)
    assert found["posterior"] == found["ppv"] == Fraction(1, 6)
    assert found["evidence"] == Fraction(594, 10000)
    assert [found[f"counts.{cell}"] for cell in ("tp", "fp", "fn", "tn")] == [99, 495, 1, 9405]
    assert (found["lr_positive"], found["lr_negative"]) == (Fraction(99, 5), Fraction(1, 95))


def test_the_steps_show_formula_numbers_and_value():
    steps = {step["id"]: step for step in document(SCREEN)["steps"]}
    assert steps["evidence"]["formula"] == "P(+) = P(+ | H)·P(H) + P(+ | ¬H)·(1 − P(H))"
    assert steps["evidence"]["substituted"] == "0.99·0.01 + 0.05·(1 − 0.01)"
    assert steps["evidence"]["value"] == 0.0594


@settings(max_examples=40)
@given(prior=chances, tests=st.lists(st.tuples(chances, chances, st.booleans()), min_size=1, max_size=5))
def test_tests_in_turn_match_the_joint_distribution(prior, tests):
    mass = {}
    for ill, *results in product([True, False], repeat=len(tests) + 1):
        rates = [sens if ill else 1 - spec for sens, spec, _ in tests]
        factors = [rate if result else 1 - rate for rate, result in zip(rates, results, strict=True)]
        mass[ill, *results] = (prior if ill else 1 - prior) * math.prod(factors)
    sens, spec, seen = zip(*tests, strict=True)
    found = probcli.bayes(prior=prior, sens=sens, spec=spec, result=seen).exact
    assert found["evidence"] == mass[True, *seen] + mass[False, *seen]
    assert found["posterior"] == mass[True, *seen] / found["evidence"]


@pytest.mark.parametrize(
    ("options", "posterior"),
    [
        ("--prior 1% --sens 90% --fpr 9%", Fraction(10, 109)),
        ("--prior 1% --sens 90% --fpr 9% --result -", Fraction(10, 9019)),
        ("--prior 0.01 --sens 0.99 --spec 0.95 --result + --result +,-", Fraction(99, 2474)),
        ("--prior 0.01 --likelihood 0.9 --evidence 0.1", Fraction(9, 100)),
        ("--prior 1/2 --likelihood 0.9 --fpr 0.3", Fraction(3, 4)),
        ("--prior 1/4 --lr 6", Fraction(2, 3)),
        ("--prior 1/4 --lr 6,1/2", Fraction(1, 2)),
        ("--prior 1 --lr 6", 1),
    ],
)
def test_each_form(options, posterior):
    assert exact(f"bayes {options}")["posterior"] == posterior


def test_a_rare_condition_gets_a_population_large_enough_to_read():
    found = exact("bayes --prior 1e-6 --sens 0.9 --spec 0.99")
    assert sum(found[f"counts.{cell}"] for cell in ("tp", "fp", "fn", "tn")) == 10_000_000


def test_hypotheses_match_by_label_and_take_more_evidence():
    command = "bayes --prior a=1/2,b=1/2 --likelihood b=0.14,a=0.2 --likelihood 0.2,0.1"
    assert exact(command)["posterior.a"] == Fraction(20, 27)
    assert answers(command)["best"] == "a"


def test_hypotheses_from_a_file():
    found = exact("bayes", "machine,likelihood,prior\nold,5%,0.2\nnew,3%,4/5\n")
    assert (found["posterior.old"], found["evidence"]) == (Fraction(5, 17), Fraction(34, 1000))
    assert "line 3" in refusal("bayes -", "h,prior,likelihood\na,0.5,0.1\nb,0.5,7\n")


def test_a_study_against_scipy_and_the_log_method():
    found = answers(f"{STUDY} --level 0.9")
    for name, k, n in [("sensitivity", 731, 809), ("npv", 1500, 1578), ("accuracy", 2231, 2579)]:
        low, high = stats.binomtest(k, n).proportion_ci(0.9, "wilson")
        assert close(found[name], k / n) and close(found[f"low.{name}"], low) and close(found[f"high.{name}"], high)
    low, high = stats.contingency.relative_risk(731, 809, 270, 1770).confidence_interval(0.9)
    assert close(found["low.lr_positive"], low) and close(found["high.lr_positive"], high)
    low, high = stats.contingency.relative_risk(78, 809, 1500, 1770).confidence_interval(0.9)
    assert close(found["low.lr_negative"], low) and close(found["high.lr_negative"], high)
    low, _ = stats.contingency.odds_ratio([[731, 270], [78, 1500]], kind="sample").confidence_interval(0.9)
    assert close(found["low.odds_ratio"], low)


def test_a_study_carried_to_another_prevalence():
    ill, well = Fraction(2, 100) * Fraction(731, 809), Fraction(98, 100) * Fraction(270, 1770)
    assert exact(f"{STUDY} --prior 2%")["posterior"] == ill / (ill + well)


def test_a_zero_cell_is_explained():
    command = "bayes --tp 10 --fp 0 --fn 2 --tn 30"
    found = answers(command)
    assert (found["lr_positive"], found["low.lr_positive"], found["high.specificity"]) == ("inf", None, 1)
    assert "FP is zero" in output(command)
    assert answers("bayes --tp 0 --fp 3 --fn 0 --tn 30")["sensitivity"] is None


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--prior 0.01 --sens 99 --spec 95", ["--sens", "99%"]),
        ("--prior 0.5 --likelihood 0.9 --evidence 0.1", ["--evidence", "450%"]),
        ("--prior 0.5 --likelihood 0.1 --evidence 0.9", ["--evidence", "0.55"]),
        ("--prior 0.5,0.4 --likelihood 0.1,0.2", ["sum", "0.9"]),
        ("--prior 0.5,0.5 --likelihood 0.1,0.2,0.3", ["length"]),
        ("--prior 0.5,0.5 --likelihood 0,0", ["impossible"]),
        ("--prior a=0.5,b=0.5 --likelihood a=0.1,c=0.2", ["labels"]),
        ("--prior 0 --sens 0.9 --spec 1", ["probability 0"]),
        ("--prior 0.1 --sens 0.9", ["--spec"]),
        ("--prior 0.1 --sens 0.9 --spec 0.9 --fpr 0.2", ["--spec", "--fpr"]),
        ("--prior 0.1 --sens 0.9,0.8 --spec 0.9,0.8 --result +", ["length"]),
        ("--prior 0.1 --lr 2 --sens 0.9", ["--sens"]),
        ("--tp -1 --fp 1 --fn 1 --tn 1", ["--tp", "-1"]),
        ("--tp 1,000 --fp 1 --fn 1 --tn 1", ["1000"]),
    ],
)
def test_refusals(options, words):
    message = refusal(f"bayes {options}")
    assert all(word in message for word in words), message


@pytest.mark.parametrize(
    "table",
    [
        "prior,likelihood,hypothesis\n0.5,0.2,0.25\n0.5,0.4,0.75\n",
        "coin,share,chance\n0.25,0.5,0.2\n0.75,0.5,0.4\n",
    ],
)
def test_a_files_columns_go_by_name_and_then_by_order(table):
    assert output("bayes -q --exact", table) == "0.25\t1/3\n0.75\t2/3\n"


def test_a_column_of_likelihoods_is_never_dropped_for_holding_text():
    table = "hypothesis,prior,likelihood1,likelihood2\na,0.5,0.2,high\nb,0.5,0.4,low\n"
    assert "line 2, column likelihood2" in refusal("bayes", table)


def test_a_large_head_count_is_in_people():
    # 9,999,990 · 0.999 = 9,989,990.01
    assert "TN ≈ 9,989,990" in output("bayes --prior 1e-6 --sens 0.99 --spec 0.999 --full")


def test_the_answer_says_when_hypotheses_tie():
    assert "A tie for most probable: a, b" in output("bayes --prior a=0.5,b=0.25,c=0.25 --likelihood 0.1,0.2,0.1")


@pytest.mark.parametrize("cells", ["--fp 2 --fn 0 --result -", "--fp 0 --fn 1", "--fp 2 --fn 0 --result - --prior 1%"])
def test_an_empty_cell_makes_nothing_certain(cells):
    text = output(f"bayes --tp 10 --tn 20 {cells}", columns=200)
    assert "estimate" in text
    assert "% chance" not in text


def test_the_working_of_intervals_comes_with_a_level():
    study = "bayes --tp 10 --fp 2 --fn 1 --tn 20"
    assert "Var[ln R]" not in output(study)
    assert "Var[ln R]" in output(f"{study} --level 0.9")


def test_people_are_counted_only_where_they_come_out_whole():
    assert "Of 10,000 people" in output("bayes --prior 1% --sens 99% --spec 95%")
    assert "people" not in output("bayes --prior 0.2% --sens 98% --spec 97%")


def test_results_are_matched_to_their_tests_by_label():
    having, others = (
        Fraction(1, 4) * Fraction(9, 10) * Fraction(2, 10),
        Fraction(3, 4) * Fraction(1, 100) * Fraction(7, 10),
    )
    found = probcli.bayes(
        prior=0.25, sens={"x": 0.9, "y": 0.8}, spec={"y": 0.7, "x": 0.99}, result={"y": "-", "x": "+"}
    )
    assert close(found.answers["posterior"], having / (having + others))
    assert "labels" in refusal("bayes --prior 0.25 --sens x=0.9,y=0.8 --spec 0.9,0.9 --result x=+,z=-")
