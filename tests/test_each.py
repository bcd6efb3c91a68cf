"""`--each`: one problem for each row."""

import csv
import io
import math
import random
from fractions import Fraction

import pandas as pd
import pytest
from support import close, document, output, refusal, run

import probcli

COINS = "dist binomial --p 0.5 --each -"


def rows(command, stdin):
    return list(csv.DictReader(io.StringIO(output(command, stdin))))


def test_a_row_keeps_its_cells_and_gains_the_answer():
    assert output(f"{COINS} --exact", "n,le\n10,3\n4,0\n") == "n,le,probability\n10,3,11/64\n4,0,1/16\n"
    printed = output("bayes --sens 99% --spec 95% --each - --digits 3", "ward,prior\nA,1%\nB,20%\n")
    assert printed == "ward,prior,posterior\nA,1%,0.167\nB,20%,0.832\n"


def test_random_rows_agree_with_the_sum_of_the_terms():
    rng = random.Random(1)
    cases = [(n, rng.randint(1, 99) / 100, rng.randint(0, n)) for n in (rng.randint(1, 300) for _ in range(150))]
    found = rows("dist binomial --each -", "n,p,ge\n" + "".join(f"{n},{p},{k}\n" for n, p, k in cases))
    for (n, p, k), row in zip(cases, found, strict=True):
        hits = round(100 * p)
        ways = sum(math.comb(n, j) * hits**j * (100 - hits) ** (n - j) for j in range(k, n + 1))
        assert close(row["probability"], Fraction(ways, 100**n))


def test_get_chooses_the_columns_and_a_group_spreads_out():
    assert output(f"{COINS} --get mean --get variance", "n,le\n10,3\n") == "n,le,mean,variance\n10,3,5,2.5\n"
    printed = output("bayes --prior a=0.5,b=0.5 --each - --exact", 'likelihood\n"0.1,0.3"\n')
    assert printed == 'likelihood,posterior.a,posterior.b\n"0.1,0.3",1/4,3/4\n'


def test_each_row_can_be_solved_for_its_own_target():
    found = rows(f"{COINS} --ge 1 --solve n", "target\n0.8\n0.99\n")
    assert [row["solution"] for row in found] == ["3", "7"]


def test_cells_are_read_as_the_file_writes_numbers():
    assert rows("dist binomial --each - --exact", "n;p;at\n2;0,25;2\n2;0,5;2\n")[0]["probability"] == "1/16"
    assert rows("dist binomial --each - --exact", "N,P,at\n2,1/6,2\n")[0]["probability"] == "1/36"


def test_a_cell_that_could_be_a_list_or_a_decimal_is_noted():
    assert "part of a number" in run("bayes --prior 0.5 --each -", 'id,lr\na,"2,3"\n').err
    assert rows("bayes --prior 0.5 --each - --exact", 'id,lr\na,"2, 3"\n')[0]["posterior"] == "6/7"


def test_copied_cells_stay_text():
    notes = ["=1+1", "007", "-2.5", "@x", "-1+2", "a\x1b[31m", "Total"]
    found = rows(f"{COINS} --le 1", "note,n\n" + "".join(f"{note},2\n" for note in notes))
    assert [row["note"] for row in found[:5]] == ["'=1+1", "007", "-2.5", "'@x", "'-1+2"]
    assert "\x1b" not in found[5]["note"]
    assert found[6]["note"] == "Total"


def test_a_column_that_replaces_an_option_is_noted():
    done = run(f"{COINS} --n 3 --le 0", "n\n2\n")
    assert (done.out, "given for n" in done.err) == ("n,probability\n2,0.25\n", True)


@pytest.mark.parametrize(
    ("stdin", "words"),
    [
        ("n,le\n10,3\n-4,0\n", "line 3"),
        ("n,le\n10,3\n4,\n5,1\n", "line 3"),
        ("n,le\n10,3\nfour,1\n", "line 3"),
        ("n,le\n10,3\n4\n", "line 3"),
        ("n,le\n10,3\n4,NA\n", "line 3"),
        ("size,most\n10,3\n", "No column"),
        ("n,N,le\n10,10,3\n", "Two columns"),
        ("n,le\n", "no data"),
    ],
)
def test_a_bad_row_stops_the_run(stdin, words):
    assert words in refusal(COINS, stdin)


def test_json_and_check_see_every_row():
    assert document(COINS, "n,le\n10,3\n4,0\n")["exact"]["each"]["2"]["probability"] == "1/16"
    assert [run(f"{COINS} --check 'probability>{bound}'", "n,le\n10,3\n4,0\n").status for bound in (0.01, 0.1)] == [
        0,
        1,
    ]


def test_python_takes_a_data_frame():
    result = probcli.dist("binomial", p=0.5, each=pd.DataFrame({"n": [10, 4], "le": [3, 0]}))
    assert result.value == [Fraction(11, 64), Fraction(1, 16)]
