"""--where, --by, --na, --lines and --observed, and the formats: the same rows in every one, at any size."""

import bz2
import gzip
import io
import json
import lzma
import random
from collections import Counter, defaultdict
from fractions import Fraction

import pyarrow as pa
import pytest
from pyarrow import parquet
from support import answers, output, refusal, run
from test_reader_engines import engine, holds

from probcli.commands.data import open_source, open_table_or_text
from probcli.commands.text import lines_of
from probcli.core.data import BINARY, Needs
from probcli.core.errors import InputError

PEOPLE = "age,sex,site,kg\n17,f,n,50\n30,f,n,60\n40,m,s,80\n50,f,s,70\n60,f,s,-200\n"


def made_up_rows():
    rng = random.Random(1)

    def sometimes(value):
        return None if rng.random() < 0.05 else value

    return [
        {
            "a": sometimes(rng.randrange(1, 9) / 10),
            "b": rng.randrange(1, 4) / 10,
            "k": rng.randrange(4),
            "sex": sometimes(rng.choice("fm")),
            "site": rng.choice(["north", "New York"]),
            "day": f"2024-0{rng.randrange(1, 10)}-15",
            "x": sometimes(rng.choice([-200, *range(20)])),
        }
        for _ in range(300)
    ]


ROWS = made_up_rows()


def as_parquet(rows):
    content = io.BytesIO()
    parquet.write_table(pa.Table.from_pylist(rows), content, row_group_size=70)
    return content.getvalue()


def as_csv(rows):
    lines = [list(rows[0]), *(["NA" if cell is None else str(cell) for cell in row.values()] for row in rows)]
    return "".join(",".join(line) + "\n" for line in lines)


def as_json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def exactly(row, name):
    return Fraction(str(row[name]))


EVENTS = {
    "k >= 2 and sex = f": lambda row: row["k"] >= 2 and row["sex"] == "f",
    "a + b = 0.3": lambda row: row["a"] and exactly(row, "a") + exactly(row, "b") == Fraction(3, 10),
    "0.2 < a <= 1/2": lambda row: row["a"] and 0.2 < row["a"] <= 0.5,
    'not (sex = m or site = "New York")': lambda row: row["sex"] == "f" and row["site"] == "north",
    "a > b or k in {0, 3}": lambda row: row["k"] in (0, 3) or (row["a"] and row["a"] > row["b"]),
    'day >= "2024-05-01", SEX != NA': lambda row: row["day"] >= "2024-05-01" and row["sex"],
    "10a in 2..4 and 10b/4 != k": lambda row: row["a"] in (0.2, 0.3, 0.4),
    "k != 0 and b/k >= 0.1": lambda row: row["k"] and exactly(row, "b") / row["k"] >= Fraction(1, 10),
}


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize("written", [as_csv, as_json_lines, as_parquet, list])
@pytest.mark.parametrize("event", EVENTS)
def test_where_by_and_na_against_a_plain_loop(event, written, large):
    kept = [row for row in ROWS if EVENTS[event](row)]
    expected = defaultdict(list)
    for row in kept:
        if row["x"] not in (None, -200) and row["sex"]:
            expected[f"{row['sex']}/{row['site']}"].append(row["x"])
    content = written(ROWS)
    with engine(large, "" if written is list else content, 1024):
        source = open_source(content if written is list else "-", {"where": event, "by": "sex,site", "na": -200})
        found = {label: (sample.n, sample.total("x")) for label, sample in source.samples(["x"]).items()}
    assert source.small != large
    assert list(found.items()) == [(label, (len(xs), sum(xs))) for label, xs in expected.items()]
    assert f"Kept {len(kept)} of 300 rows, where {event}." in source.notes


@pytest.mark.parametrize("large", [False, True])
def test_one_pass_gives_samples_and_tallies_of_the_complete_rows(large):
    with engine(large, as_csv(ROWS), 1024):
        found = open_source("-", {}).summaries("site", ["a", "b"], ["sex", "k"], Needs(cross=False))
        for site, (_, (sample,), tallies, _) in found.items():
            rows = [row for row in ROWS if row["site"] == site and row["a"] and row["sex"]]
            mean = sum(exactly(row, "a") for row in rows) / len(rows)
            assert holds(sample.central("a", 2), sum((exactly(row, "a") - mean) ** 2 for row in rows))
            assert tallies == {name: Counter(str(row[name]) for row in rows) for name in ("sex", "k")}
    assert len(found) == 2


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize(("typed", "column", "value"), [("k=2.0", "k", 2), ("site = north", "site", "north")])
def test_a_value_that_means_observed(typed, column, value, large):
    with engine(large, as_csv(ROWS), 1024):
        source = open_source("-", {"where": "k > 0"}, [typed])
        name, rule = source.indicator("--observed", typed, BINARY)
        total = source.samples(["b", name], rules={name: rule})[""].total(name)
    assert total == sum(row[column] == value for row in ROWS if row["k"])


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_lines_keep_their_numbers(ending, large):
    content = ending.join(['junk, "junk', *["1,2,3"] * 99, "x", *map(str, range(500)), "oops", "7"])
    with engine(large, content):
        assert open_source("-", {"lines": "101..601"}).samples(["x"])[""].total("x") == 499 * 250
    with engine(large, content), pytest.raises(InputError, match="line 602: 'oops'"):
        open_source("-", {"lines": "101.."}).samples(["x"])


def test_every_way_of_reading_rows_is_filtered():
    assert answers("joint -c sex,site --where 'age > 20'", PEOPLE)["marginal.site.s"] == 0.75
    assert answers("smooth -c site --epsilon 0 --lines ..4", PEOPLE)["smoothed.n"] == pytest.approx(2 / 3)
    table = "x,p,kind\n1,0.5,a\n3,0.5,a\n9,1,b\n"
    assert output("moments --probs p --where 'kind = a' -q", table) == "2\n"
    assert output("moments --data 1,2,-9,3 --na -9 --where 'x > 1' -q") == "2.5\n"


def test_a_mark_is_missing_however_the_number_is_written_and_a_word_hides_no_column():
    assert output("moments -c x --na -200 -q", "g;x\na;1,5\nb;-200,0\nc;-200\nd;2,5\n") == "2\n"
    assert output("moments --na 'not taken' --na x -q", "g,v\na,not taken\nb,x\nc,x\nd,4\n") == "4\n"


def test_a_name_that_is_both_a_column_and_a_label():
    table = "a,b,x\nb,b,1\nx,y,2\nb,c,5\n"
    assert "put it in quotes" in run("moments -q --where 'a = b'", table).err
    assert [output(["moments", "-q", "--where", event], table) for event in ("a = b", 'a = "b"', "a = x")] == [
        "1\n",
        "3\n",
        "2\n",
    ]


def test_a_label_that_no_row_has_is_noted():
    assert "No row has the label 'F' in sex" in run("moments -c kg --where 'sex != F' -q", PEOPLE).err


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--where 'agee > 3'", "Did you mean 'age'"),
        ("--where 'age = kgs'", "Did you mean 'kg'"),
        ("--where 'age > 99'", "Kept 0 of 5"),
        ("--where sex", "must compare"),
        ("--where '1 < 2'", "needs a column"),
        ("--where 'sex > 3'", "line 2"),
        ("--where 'sex < m'", "only dates"),
        ("--where 'site != 2024-01-05'", "quotes"),
        ("--where 'site = New York'", "quotes"),
        ("--lines 5", "range"),
        ("--lines 5..2", "range"),
        ("--lines 50..", "no data"),
        ("--by sex,sex", "twice"),
    ],
)
def test_refusals(options, words):
    assert words in " ".join(refusal(f"moments -c kg {options}", PEOPLE).split())


def test_two_groups_never_share_a_label():
    assert "'a/b/c'" in refusal("moments --by g,h", "g,h,x\na/b,c,1\na,b/c,2\n")


def zstd(content):
    return pa.compress(content, "zstd", asbytes=True)


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, zstd])
def test_compressed_from_a_path_and_a_pipe(pack, tmp_path):
    (tmp_path / "data").write_bytes(pack(as_parquet([{"x": 1}, {"x": 4}])))
    assert output(["moments", "-q", tmp_path / "data"]) == "2.5\n"
    assert output("moments -q", pack(b"x\n1\n") + pack(b"4\n")) == "2.5\n"
    assert "Cannot read" in refusal("moments", pack(as_csv(ROWS).encode())[:-20])


@pytest.mark.parametrize("written", [as_json_lines, as_parquet])
@pytest.mark.parametrize("large", [False, True])
def test_typed_values_are_not_guessed_at(written, large):
    rows = [{"code": code, "x": x} for code, x in [("007", 1.125), ("NA", 987), ("7", 2), ("Total", 990.125)]]
    with engine(large, written(rows)):
        source = open_source("-", {"by": "code"})
        found = source.samples(source.choose_all())
        assert list(found) == ["007", "NA", "7", "Total"]
        assert holds(found["007"].total("x"), Fraction(9, 8))
    assert not source.notes


@pytest.mark.parametrize(
    ("content", "options", "words"),
    [
        ('{"x": 1}\n{"x": 2\n', "", "line 2"),
        ('{"x": 1}\n[2]\n', "", "line 2"),
        ('{"x": 1}\n\n{"x": "1,250"}\n', "", "line 3"),
        ('{"x": 1}\n{"x": Infinity}\n', "", "finite"),
        ('{"x": 1}\n', "--decimal ,", "--decimal"),
        (as_parquet([{"x": 1.0}, {"x": float("inf")}]), "", "row 2"),
        (as_parquet([{"x": 1}])[:-9], "", "Parquet"),
        (as_parquet([{"x": 1}]), "--sheet 1", "--sheet"),
    ],
    ids=range(8),
)
def test_refusals_of_typed_files(content, options, words):
    assert words in refusal(f"moments {options}", content)


def test_a_small_typed_file_may_come_in_pieces():
    assert output("moments -q", '{"x": 1}\n{"x": 2}') == "1.5\n"
    content = io.BytesIO()
    parquet.write_table(pa.table({"x": range(1, 70_001)}), content)
    assert output("moments -q --lines 65531..65541", content.getvalue()) == "65536\n"
    assert "no data" in refusal("moments --lines 80000..", content.getvalue())


def test_a_file_of_messages_is_a_table_only_if_it_names_the_column():
    with engine(False, "# hi, there\n\nNA\n"):
        assert list(lines_of(open_table_or_text("-", {}, "text").pieces)) == ["# hi, there", "", "NA"]
    with engine(False, "id,Text\n1,hi\n"):
        assert open_table_or_text("-", {}, "text").columns == ["id", "Text"]
