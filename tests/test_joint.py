import itertools
import math
import random
from fractions import Fraction

import pytest
from scipy import stats
from support import answers, close, exact, output, refusal, run

import probcli

GRID = "T\\C,Green,White\nHot,0.45,0.05\nCold,0.15,0.35\n"


def test_a_grid():
    found = answers("joint --ask 'P(T=Hot | C=Green)'", GRID)
    assert (found["value"], found["marginal.C.Green"], found["independent"]) == (0.75, 0.6, False)
    assert (found["conditional.T.Cold.C.White"], found["conditional.C.White.T.Cold"]) == (0.875, 0.7)
    cells = [(0.45, 0.3), (0.05, 0.2), (0.15, 0.3), (0.35, 0.2)]
    assert close(found["mutual_information"], sum(p * math.log(p / q) for p, q in cells))


def test_the_cell_that_breaks_independence_is_shown():
    assert "P(T = Hot, C = Green) is 0.45, not 0.3." in output("joint", GRID)


def test_the_main_answer():
    assert output("joint -q", GRID).splitlines()[0] == "T.Hot\t0.5"
    assert output("joint -q --ask 'P(T != Hot)'", GRID) == "0.5\n"


@pytest.mark.parametrize(
    ("options", "text"),
    [
        ("", "T\\C,Green,White\nHot,9,1\nCold,3,7\n"),
        ("", "T \\ C,Green,White,Total\nHot,9,1,10\nCold,3,7,10\nTotal,12,8,20\n"),
        ("", "T\\C,Green,White,合计\nHot,45%,5%,50%\nCold,15%,35%,50%\n合计,60%,40%,\n"),
        ("--names T,C", ",Green,White,All\nHot,9,1,10\nCold,3,7,10\nAll,12,8,20\n"),
        ("", "T\\C,Green,White,Row total\nHot,9,1,10\nCold,3,7,10\nColumn total,12,8,\n"),
        ("", "T＼C,Total,Green,White\nTotal,20,12,8\nHot,10,9,1\nCold,10,3,7\n"),
        ("", '"",T,C,Freq\n"1",Hot,Green,9\n"2",Hot,White,1\n"3",Cold,Green,3\n"4",Cold,White,7\n'),
        ("", "T\\C;Green;White\nHot;0,45;0,05\nCold;0,15;0,35\n"),
        ("--names T,C", ",Green,White\nHot,9/20,1/20\nCold,3/20,7/20\n"),
        ("", "T,C,Freq\nHot,Green,9\nHot,White,1\nCold,Green,3\nCold,White,7\n"),
        (
            "--weights w -c T,C",
            "w,T,C,D\n4,Hot,Green,a\n5,Hot,Green,b\n1,Hot,White,a\n3,Cold,Green,a\n7,Cold,White,a\n",
        ),
        ("", "T,C\n" + "Hot,Green\n" * 9 + "Hot,White\n" + "Cold,Green\n" * 3 + "Cold,White\n" * 7 + "Hot,\n"),
    ],
)
def test_every_layout_gives_the_same_table(options, text):
    found = exact(f"joint {options}", text)
    assert {name: found[name] for name in found.keys() - {"chi2", "df"}} == exact("joint", GRID)


def test_independence_is_decided_exactly():
    found = answers("joint --names A,B", ",u,v\na,0.03,0.27\nb,0.07,0.63\n")
    assert (found["independent"], found["mutual_information"]) == (True, 0)
    nearly = "A\\B,u,v\na,1000000000000000001,1000000000000000000\nb,1000000000000000000,1000000000000000000\n"
    assert answers("joint", nearly)["independent"] is False


def test_three_variables_can_be_independent_in_pairs_only():
    text = "X,Y,Z\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n"
    assert answers("joint", text)["independent"] is False
    assert answers("joint -c X,Z", text)["independent"] is True


def test_numbers():
    text = "X,Y,p\n-2,2,1/5\n-1,1,1/5\n0,0,1/5\n1,1,1/5\n2,2.0,1/5\n"
    found = answers("joint --ask 'S = X^2' --ask 'E[S | Y > 0]'", text)
    assert (found["value"], found["cov.X.Y"], found["independent"], found["marginal.Y.2"]) == (2.5, 0, False, 0.4)


@pytest.mark.parametrize(("options", "corner"), [("", "X\\Y"), ("--names X,Y", "")])
def test_a_grid_of_numbers(options, corner):
    found = exact(f"joint {options}", f"{corner},1,2\n0,1,2\n1,3,4\n")
    assert found["cov.Y.X"] == Fraction(11, 10) - Fraction(7, 10) * Fraction(16, 10)
    assert found["conditional_mean.X.Y.2"] == Fraction(2, 3)


def test_labels_in_any_script_and_with_spaces():
    text = "天气,age group,count\n晴,18-25,3\n雨,18-25,1\n晴,over 25,4\n"
    assert answers(["joint", "--ask", "P(天气=晴 | 'age group' = 18-25)"], text)["value"] == 0.75
    assert answers(["joint", "--ask", "P('age group' = 'over 25')"], text)["value"] == 0.5


@pytest.mark.parametrize("level", ["+", "A+", "1st", "New York", "in", "धूप", "ร้อน", "<5"])
def test_names_and_levels_need_no_quotes(level):
    text = f"eye colour,B,count\n{level},u,1\nother,u,3\nother,v,4\n"
    asked = [f"P(eye colour={level}|B=u)", f"P(eye colour in {{{level}}} or B = v)", f"P(`eye colour` != '{level}')"]
    found = answers(["joint", *(f"--ask={question}" for question in asked)], text)
    assert [found[f"values.{k}"] for k in "123"] == [1 / 4, 5 / 8, 7 / 8]


def test_a_line_that_only_sounds_like_a_total_is_a_level():
    done = run("joint --get marginal.A.All", "A\\B,u,v\nSome,1,2\nFew,1,1\nAll,2,1\n")
    assert (done.out, "read as a level" in done.err) == ("0.375\n", True)


def test_a_name_may_be_a_level_too():
    text = "smoker,sex\n" + "smoker,m\nnever,f\nnever,m\nnever,f\n"
    assert answers("joint", text)["marginal.smoker.smoker"] == 0.25


def test_levels_are_numbers_as_the_file_writes_them():
    text = 'X,Y\n"1,250",2\n"2,500",3\n'
    assert "line 2" in refusal("joint", text)
    assert answers("joint --decimal ,", text)["mean.X"] == 1.875
    assert "'5+' (standard input, line 3)" in run("joint -q", "X,Y\n1,2\n5+,3\n3,1\n").err
    for slip in ("9.O", "Inf", "#DIV/0!"):
        assert "line 3" in refusal("joint", f"X,Y\n1,2\n{slip},3\n3,1\n")


def test_a_variable_of_zeros_and_ones_is_an_event():
    assert answers("joint --ask 'P(A | B)'", "A,B,p\n1,0,0.5\n0,1,0.375\n1,1,0.125\n")["value"] == 0.25


def test_a_question_shows_its_terms_and_is_answered_first():
    text = output("joint --ask 'P(T = Hot | C = Green)'", GRID)
    assert "0.45 + 0.15 = 0.6" in text
    assert "P(T = Hot | C = Green) = 3/4" in text.partition("Answer")[2].splitlines()[1]


def test_a_level_that_never_occurs():
    text = "A\\B,u,v\na,1,0\nb,1,0\n"
    assert answers("joint", text)["conditional.A.a.B.v"] is None
    assert "probability 0" in run("joint --get conditional", text).err
    assert "probability 0" in refusal("joint --ask 'P(A=a | B=v)'", text)


def grid_of(counts):
    lines = [["A\\B", *(f"c{j}" for j in range(len(counts[0])))], *([f"r{i}", *row] for i, row in enumerate(counts))]
    return "".join(",".join(map(str, line)) + "\n" for line in lines)


@pytest.mark.parametrize("seed", range(8))
def test_pearsons_test_agrees_with_scipy(seed):
    chance = random.Random(seed)
    width = chance.randint(2, 5)
    counts = [
        [chance.randint(1, 10 ** chance.randint(1, 3)) for _ in range(width)] for _ in range(chance.randint(2, 4))
    ]
    wanted, found = stats.chi2_contingency(counts, correction=False), answers("joint", grid_of(counts))
    assert found["df"] == wanted.dof
    assert close(found["chi2"], wanted.statistic, 1e-12)
    assert float(found["p_value"]) == pytest.approx(wanted.pvalue, rel=1e-9, abs=1e-300)


def test_empty_rows_and_columns_take_no_part_in_the_test():
    found = exact("joint", grid_of([[20, 0, 30], [0, 0, 0], [35, 0, 15]]))
    assert (found["chi2"], found["df"]) == (Fraction(100, 11), 1)
    assert answers("joint", grid_of([[2, 3], [0, 0]]))["p_value"] is None


def test_noise_is_not_announced_as_dependence():
    text = grid_of([[26, 24], [25, 25]])
    shown = output("joint", text)
    assert "consistent with independence" in shown
    assert "(26 − 25.5)²/25.5" in shown
    assert "independent: no" not in shown
    assert answers("joint", text)["independent"] is False


def test_small_expected_counts_are_flagged_and_probabilities_are_not_tested():
    assert "2 of the 4 cells" in run("joint --get p_value", grid_of([[9, 1], [8, 2]])).err
    assert "chi2" not in answers("joint", GRID)


def test_only_what_was_asked_is_worked():
    text = "X\\Y,0,1\n0,1/4,1/3\n1,1/3,1/12\n"
    asked, plain, full = (output(f"joint {options}", text) for options in ("--ask 'P(X = 1)'", "", "--full"))
    for words in ("Mutual information", "Covariance", "each cell over", "total expectation"):
        assert (words in asked, words in plain, words in full) == (False, False, True)
    assert ("Independence" in asked, "Independence" in plain) == (False, True)
    assert "Cov[X, Y] = " in output("joint --explain cov", text)


def test_python():
    result = probcli.joint(data={"X": [0, 0, 1, 1], "Y": ["a", "b", "a", "a"]}, ask="E[X | Y = a]")
    assert result.exact["value"] == Fraction(2, 3)


@pytest.mark.parametrize(
    ("options", "text", "words"),
    [
        ("--ask 'P(T=Warm)'", GRID, "Hot, Cold"),
        ("--ask 'P(Q=Hot)'", GRID, "T, C"),
        ("--ask 'E[T]'", GRID, "labels"),
        ("-c T", GRID, "T"),
        ("--names A", GRID, "two different names"),
        ("", GRID.replace("0.45", "0.35"), "0.9"),
        ("", GRID.replace("0.45", "-0.45"), "line 2"),
        ("", GRID.replace("0.05", ""), "line 2"),
        ("", GRID.replace("Cold", "Hot"), "twice"),
        ("", GRID.replace("T\\C", ""), "--names"),
        ("", GRID + "Total,0.6,0.5\n", "sum to 0.4"),
        ("", "A,B,C\n1,b,\n2,d,\n", "no row with a value for each of A, B, C"),
        ("", "A,B,count\na,b,0\n", "above 0"),
        ("", "A,B\n" + "".join(f"a{k},b{k}\n" for k in range(200)), "limit"),
    ],
)
def test_refusals(options, text, words):
    assert words in " ".join(refusal(f"joint {options}", text).split())


def test_a_question_keeps_to_the_time_limit(monkeypatch):
    clock = itertools.count()
    monkeypatch.setattr("time.process_time", lambda: next(clock))
    table = "X\\Y,0,1\n0,1,2\n1,3,4\n"
    asked = ["joint", "--ask", "S ~ sum(200, die(6))", "--ask", "P(S*S > X + Y)", "--time-limit", "0.5"]
    assert "0.5 seconds" in refusal(asked, table)


def test_pearsons_sum_is_over_the_quotients():
    assert r"\sum \frac{(O - E)^{2}}{E}" in run("joint --format latex", "X\\Y,0,1\n0,10,20\n1,30,45\n").out


def test_a_table_of_fractions_is_worked_in_fractions():
    assert "P(0) = 3/8, P(1) = 5/8" in output("joint", "X\\Y,0,1\n0,1/8,1/4\n1,1/8,1/2\n")
