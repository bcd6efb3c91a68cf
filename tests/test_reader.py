"""Files as people save them: each gives the clean file's values, or a refusal that names the place."""

import gzip
import io
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from unittest import mock

import openpyxl
import pytest
from support import run

from probcli.commands.data import open_source, open_text
from probcli.core.data import BINARY, COUNT, POSITIVE
from probcli.core.errors import InputError

FILES = Path(__file__).parent / "files"
MASSES = "12.5 7.25 9 14.75 11.5"


@contextmanager
def piped(content):
    raw = content.encode() if isinstance(content, str) else content
    with mock.patch("sys.stdin", io.TextIOWrapper(io.BytesIO(raw))):
        yield


def opened(content, names=(), **reading):
    with piped(content):
        return open_source("-", reading, names)


def column_of(source, rule=None):
    column = source.choose()
    return list(source.samples([column], rules={column: rule} if rule else None)[""].values(column))


def fractions(text):
    return [Fraction(word) for word in text.split()]


def tally_of(source):
    return source.tallies(source.choose(labels=True))[""]


@pytest.mark.parametrize(
    ("name", "column", "values"),
    [
        ("bom-first-column.csv", "mass", MASSES),
        ("comments-and-blank-lines.txt", None, MASSES),
        ("cp1252-semicolons.csv", "größe", "1.72 1.85 1.64 1.9"),
        ("decimal-comma-one-column.csv", None, MASSES),
        ("decimal-comma-quoted.csv", None, MASSES),
        ("excel-empty-cells.csv", None, MASSES),
        ("full-width-commas.txt", None, MASSES),
        ("full-width-digits.csv", None, "12.5 -7 9 14.75"),
        ("gbk-excel.csv", "成绩", "88 92.5 79 85"),
        ("na-spellings.csv", None, MASSES),
        ("no-header.txt", "x", MASSES),
        ("one-line-spaces.txt", None, MASSES),
        ("percent.csv", None, "0.125 0.4 0.075"),
        ("r-write-csv.csv", None, MASSES),
        ("repeated-header.csv", None, "12.5 7.25 9"),
        ("sep-line.csv", "masse", MASSES),
        ("shift-jis.csv", "点数", "71 64.5 90"),
        ("thousands-comma.csv", None, "1204.5 987 23410.25 1000000"),
        ("thousands-dot.csv", None, "1204.5 987 23410.25 1000000"),
        ("totals-row.csv", None, MASSES),
        ("trailing-delimiter.csv", "mass", MASSES),
        ("unicode-minus.csv", None, "-3.5 2 -0.25 6.5"),
        ("uniq-c.txt", None, "12 7 3 1"),
        ("utf16-excel-tabs.txt", "质量", MASSES),
        ("year-header.csv", "2023", MASSES),
    ],
)
def test_sample_files_from_a_path_a_pipe_and_gzip(name, column, values):
    content = (FILES / name).read_bytes()
    assert column_of(open_source(FILES / name, {"column": column})) == fractions(values)
    assert column_of(opened(content, column=column)) == fractions(values)
    assert column_of(opened(gzip.compress(content), column=column)) == fractions(values)


@pytest.mark.parametrize(
    ("text", "reading", "values"),
    [
        ("x\r1\r2\r", {}, "1 2"),
        ("x\r\r\n1\r\r\n2\r\r\n", {}, "1 2"),
        ("5\n", {}, "5"),
        ("BMI\n22.5\n", {}, "22.5"),
        ("mass\n1.5\n2.5\n".encode("utf-16-le"), {}, "1.5 2.5"),
        ("[1, 2.5, 3]\n", {}, "1 2.5 3"),
        ("c(1,2)", {}, "1 2"),
        ("Heights\n1 2 3 4\n# end\n", {}, "1 2 3 4"),
        ("n\n1,234,567\n", {}, "1234567"),
        ("a: 1\nb: 2\n", {}, "1 2"),
        ("   x    y\n0  1  2.5\n1  3  4.5\n", {"column": "x"}, "1 3"),
        ("1,2,3", {}, "1 2 3"),
        ("100,200,300\n", {}, "100 200 300"),
        ("1,5 2,5 3\n", {}, "1.5 2.5 3"),
        ("1,5; 2,5; 3\n", {}, "1.5 2.5 3"),
        ("1.5, 2.5, NA, 3\n", {}, "1.5 2.5 3"),
        ("1.5,\n2.5,\n", {}, "1.5 2.5"),
        ("1,2.5\n2,3\n", {"column": 2}, "2.5 3"),
        ("1,0\n0,1\n", {"column": 2}, "0 1"),
        ("12,5\n7,25\n", {"decimal": ","}, "12.5 7.25"),
        ("12,5\n7,25\n", {"delimiter": ",", "column": 1}, "12 7"),
        ("1,204.5\n987\n", {"decimal": "."}, "1204.5 987"),
        ("x\n1,204.5\n987\n1,000\n", {}, "1204.5 987 1000"),
        ("x\n1 204,5\n12 000\n", {}, "1204.5 12000"),
        ("x\n1'204.5\n1,23,456\n", {}, "1204.5 123456"),
        ("x\n1.250\n2.375\n", {}, "1.25 2.375"),
        ("a;b\n1.250;2,5\n2.375;3\n", {"column": "a"}, "1250 2375"),
        ("x\n$5\n-$1.50\n", {}, "5 -1.5"),
        ("mass\n5 kg\n1.5 kg\n", {}, "5 1.5"),
        ("x\n(2.5)\n3-\n1/4\n.5\n1e-2\n5 %\n", {}, "-2.5 -3 0.25 0.5 0.01 0.05"),
        ("body mass\n1\n2\n", {}, "1 2"),
        ("a   b\n1   2.5\n10  3\n", {"column": "B"}, "2.5 3"),
        ("a b\n1,5 2,5\n3 4,5\n", {"column": "b"}, "2.5 4.5"),
        ("     1     2.5\n    10     3\n", {"column": 2}, "2.5 3"),
        ('"a" "b"\n"r 1" 1 2\n"r 2" 3 4\n', {"column": "b"}, "2 4"),
        ("mpg\twt\nFiat\t1\t2\nOpel\t3\t4\n", {"column": "mpg"}, "1 3"),
        (",x\n0,5\n1,6\n", {}, "5 6"),
        ("| lot | x |\n|---|---|\n| A | 1 |\n| B | 2 |\n", {}, "1 2"),
        (" lot | x\n-----+---\n A   | 1\n B   | 2\n(2 rows)\n", {}, "1 2"),
        ("id,tags\n1,a;b\n2,c;d\n", {}, "1 2"),
        ("# a,b\n1,2.5\n3,4\n", {"column": "b"}, "2.5 4"),
        ("tag,x\n#a,1\n#b,2\n# off,3\n", {}, "1 2"),
        ('a,x\n"two\nlines",1\n "so ""q"", ok" ,2\n5" nail,3\n', {}, "1 2 3"),
        ('"lot\nname",x\nA,1\nB,2\n', {}, "1 2"),
        ("Weighing, March\n\nlot,mass\nA,1\nB,3\n", {}, "1 3"),
        ("Weighing\nlot;mass\nA;1,5\nB;3\n", {}, "1.5 3"),
        ("Weighing in March\nmass\n1\n3\n", {}, "1 3"),
        ("Run,3\nOperator,Bo\n\nlot,mass\nA,1\nB,3\nC,4\n", {}, "1 3 4"),
        ("lot,mass\n,(kg)\nA,1\nB,3\n", {}, "1 3"),
        ("lot,mass\nA,1\nB,3\n\nWeighed by the night shift\n", {}, "1 3"),
        ("lot,mass\nA,1\nB,3\nSubtotal,4\nC,2\nD,4\nSubtotal,6\nTotal,10\nMean,2.5\n", {}, "1 3 2 4"),
        ("lot,mass\nA,1.26\nB,3.26\nTotal,4.5\n", {}, "1.26 3.26"),
        ("lot,mass\nA,1\nB,3\nC,2\n,6\n", {}, "1 3 2"),
        ("Results, 2024\nlot,mass\n1,2\n2,4\n", {"column": "2"}, "2 4"),
        ("firm,sales\nBP,1\nTotal,7\nShell,2\n", {}, "1 7 2"),
        ("rating,n\ngood,1\npoor,3\naverage,7\n", {}, "1 3 7"),
        ("\ufeffa,x\nA,1\n\ufeffa,x\nB,2\n", {}, "1 2"),
        ("2021,2022\n1,2.5\n3,4\n", {"column": 2}, "2.5 4"),
        ("2021\n2022\n2019\n2000\n", {}, "2021 2022 2019 2000"),
        ("7\n1\n2\n", {"header": True}, "1 2"),
        ('"a, b",c\n1,2\n', {"column": "a, b"}, "1"),
        ("1.5,,3\n2,,4\n", {"column": 3}, "3 4"),
        ("x,n\n-1,0\n2,3\n", {"weights": "n"}, "2"),
    ],
)
def test_layouts(text, reading, values):
    assert column_of(opened(text, **reading)) == fractions(values)


@pytest.mark.parametrize(
    ("content", "reading", "words"),
    [
        ((FILES / "ambiguous-comma-no-header.txt").read_bytes(), {}, ["line 1", "12,5", "--decimal", "--delimiter"]),
        ((FILES / "ambiguous-three-digits.csv").read_bytes(), {}, ["line 2", "1,250", "--decimal"]),
        ((FILES / "typo-in-number.csv").read_bytes(), {}, ["line 4", "9.O"]),
        ((FILES / "ragged-row.csv").read_bytes(), {"column": "mass"}, ["line 3", "4 cells"]),
        ((FILES / "header-only.csv").read_bytes(), {}, ["no data"]),
        ("", {}, ["no data", "--data"]),
        ("\n\n# nothing\n", {}, ["no data"]),
        ("x\nNA\n", {}, ["no data", "missing"]),
        ("a;x\nA;1.250\nB;2.375\n", {}, ["line 2", "1.250", "--decimal"]),
        ("x\n1.250\n987\n", {}, ["line 2", "1.250", "--decimal"]),
        ("a;x\nA;1,5\nB;2,5\nC;3.5\n", {}, ["line 4", "3.5"]),
        ("lot,mass\nA,12,5\nB,7,25\n", {}, ["line 2", "3 cells"]),
        ("a,x\nA,1\nB\nC,2\n", {}, ["line 3"]),
        ("a,x\nA,1\nB,2\nNew York", {}, ["line 4"]),
        ("1,2.5\n3\n4,5.5\n", {"column": 1}, ["line 2"]),
        ('a,x\n"A,1\nB,2\n', {}, ["line 2", "quote"]),
        ('a,x\nA,1\n"B,2\n"C",3\n', {}, ["line 3", "quote"]),
        ("2.5\na,12,5\n", {"column": 2}, ["line 1"]),
        pytest.param("x\n" + "1.250\n" * 1500 + "2,5\n", {}, ["line 1502", "--decimal"], id="late comma"),
        ("1 9.O", {}, ["value 2"]),
        ("a,b\n1,1,5\n2,2,5\n", {}, ["line 2", "3 cells"]),
        ("region,10,20\nn,1.5,2\ns,2,3\n", {}, ["--header"]),
        ("9.O\n1\n2\n", {}, ["line 1", "9.O"]),
        ("about 9\n1\n2\n", {}, ["line 1"]),
        ("x\nabc\n1\n2\n", {}, ["line 2", "abc"]),
        ("x\n1\n-inf\n2\n", {}, ["line 3", "finite"]),
        ("x\n1\n#DIV/0!\n2\n", {}, ["line 3"]),
        ("x\n1\n1_000\n2\n", {}, ["line 3"]),
        ("x\n1\n10²\n2\n", {}, ["line 3"]),
        ("x\n5 kg\n6 kg\n7 g\n", {}, ["line 4"]),
        ("x\n1\n1e999999999\n", {}, ["line 3", "limit", "300"]),
        ("lot,mass\nA,1\nB,3\nTotal,5\n", {}, ["line 4", "sum to 4"]),
        ("a,b\n1,2\n3,4\n\nc,d\n5,6\n", {"column": 1}, ["line 5"]),
        ("2023\n1\n2\n3\n", {}, ["--header"]),
        ("a,b\n1,2\n", {}, ["a, b", "-c"]),
        ("a,b\nu,v\n", {}, ["no column of numbers"]),
        ("lot,mass\nA,1\n", {"column": "mas"}, ["mass"]),
        ("x,x\n1,2\n", {"column": "x"}, ["x (1)", "x (2)"]),
        ("x,n\n1,2.5\n", {"weights": "n"}, ["line 2", "count"]),
        ("x\n1\n", {"encoding": "base64"}, ["--encoding"]),
        (b"x\n1\n\xff\n", {"encoding": "utf-8"}, ["line 3", "--encoding"]),
        ("x\n1\n", {"sheet": "a"}, ["--sheet"]),
        ("x\n1\n", {"delimiter": "ab"}, ["--delimiter"]),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), {}, ["line 1", "--encoding"]),
        (gzip.compress(b"x\n1\n2\n", mtime=0)[:-6], {}, ["Cannot read"]),
        (b"PK\x03\x04 and no more", {}, ["workbook"]),
        pytest.param("x\n1\n" + "a" * 2_000_001, {}, ["line 3", "limit"], id="long line"),
        pytest.param("1.5," * 20_001 + "\n" + "1.5," * 20_001, {}, ["limit", "20,000"], id="many columns"),
    ],
)
def test_refusals(content, reading, words):
    with pytest.raises(InputError) as refusal, piped(content):
        column_of(open_source("-", reading))
    assert all(word in str(refusal.value) for word in words), refusal.value


def test_notes_name_all_that_was_left_out():
    source = opened("Report\n\na,x\nA,1\n# aside\nB,NA\n\na,x\nC,2\nD,\nTotal,3\nSource: the lab\n")
    assert column_of(source) == [1, 2]
    assert source.notes == [
        "Left out 1 title line (line 1).",
        "Left out 1 comment line (line 5).",
        "Left out 2 rows with a missing value (the first is line 6).",
        "Left out 1 blank line (line 7).",
        "Left out 1 repeated header (line 8).",
        "Left out 1 totals row (line 11).",
        "Left out 1 footnote (line 12).",
    ]


def test_rules_name_the_cell_and_take_words():
    with pytest.raises(InputError, match=r"line 3: '2\.5' is not a count"):
        column_of(opened("x\n1\n2.5\n"), COUNT)
    with pytest.raises(InputError, match="line 2: '0' is not a number above 0"):
        column_of(opened("x\n0\n1\n"), POSITIVE)
    assert column_of(opened("ok\nYes\nfalse\n1\n", column="ok"), BINARY) == [1, 0, 1]


@pytest.mark.parametrize(
    ("text", "tally"),
    [
        ("flip\nH\nT\nH\nH\n", {"H": 3, "T": 1}),
        ("T\nH\nH\nH\n", {"T": 1, "H": 3}),
        ("no\nyes\nyes\n", {"no": 1, "yes": 2}),
        ("won\nyes\nno\nyes\n", {"yes": 2, "no": 1}),
        ("ok\nTRUE\nFALSE\n", {"TRUE": 1, "FALSE": 1}),
        ("red\nblue\nred\n", {"red": 2, "blue": 1}),
        ("pear\nfig\nplum\nfig\n", {"pear": 1, "fig": 2, "plum": 1}),
        ("word\nnone\nnull\n", {"none": 1, "null": 1}),
        ("word\n\x1b[31mred\n", {"\x1b[31mred": 1}),
        ("H T H\n", {"H": 2, "T": 1}),
        ("room\nRoom 1\nRoom 2\nRoom 1\n", {"Room 1": 2, "Room 2": 1}),
        ("city\nNew York\nParis, Texas\nNew York\n", {"New York": 2, "Paris, Texas": 1}),
        ('word\n"Hello\nthere\nbye"\n', {'"Hello': 1, "there": 1, 'bye"': 1}),
        ("id,colour\n1,red\n2,red\n3,NA\n", {"red": 2}),
        ("      2 NA\n      1 total\n      5 a, b\n", {"NA": 2, "total": 1, "a, b": 5}),
        ("      2 a\n      1 total\n", {"a": 2, "total": 1}),
        ("      4 1\n     12 2\n", {"1": 4, "2": 12}),
        ("12 the\n7 of the\n3 a\n", {"the": 12, "of the": 7, "a": 3}),
    ],
)
def test_labels(text, tally):
    assert tally_of(opened(text)) == tally


def test_a_corpus_with_stray_quotes_loses_no_line():
    messages = ['"Hello there', 'bye"', '"Hi" she said', 'a 5" nail', "# 1 fan", '"last']
    source = opened("".join(f"{'ham' if at % 2 else 'spam'}\t{text}\n" for at, text in enumerate(messages)))
    assert source.header is None
    assert [row.cells[1] for row in source.rows()] == messages


def test_a_first_row_of_labels_is_never_taken_for_a_header_in_silence():
    assert "--no-header" in opened("spam\twin\nham\tsee\nham\tok\n").notes[0]
    assert "--no-header" in opened("flip\nH\nT\nH\nH\n").notes[0]
    assert not opened("sky\twind\nsun\tno\nsun\tno\n").notes


def test_a_spreadsheet_s_cell_of_several_lines_stays_one_cell_between_tabs():
    source = opened('label\ttext\nham\t"one\ntwo"\nspam\tthree\n')
    assert [tuple(row) for row in source.rows()] == [(2, ["ham", "one\ntwo"]), (4, ["spam", "three"])]


def test_an_example_is_known_before_the_rows_are_read():
    source = opened("lot;mass\nA;NA\nB;2,5\nC;3\n")
    assert (source.example("mass"), source.example("lot")) == (2.5, None)


@pytest.mark.parametrize(("cell", "expected"), [("1/3", True), ("0.5", False), ("N/A", False)])
def test_a_source_knows_whether_its_numbers_were_written_as_fractions(cell, expected):
    source = opened(f"x\n1\n{cell}\n")
    column_of(source)
    assert source.has_fractions == expected


def test_a_total_above_the_rows_is_left_out_if_it_adds_up():
    assert run("moments -q", "lot,mass\nTotal,4\nA,1\nB,3\n")[1:] == ("2\n", "Note: Left out 1 totals row (line 2).\n")
    named = run("moments -q", "firm,sales\nTotal,5\nBP,1\nShell,3\n")
    assert named.out == "3\n" and "not a sum of the rest" in named.err


def test_a_grid_keeps_its_corner_and_totals():
    source = opened("T\\C;0;1;Total\nHot;0,5;1/4;0,75\nTotal;0,5;1/4;0,75\n")
    first, last = source.rows(totals=True)
    assert source.header == ("T\\C", "0", "1", "Total")
    assert (source.number(first, "0"), source.number(last, "1")) == (Fraction(1, 2), Fraction(1, 4))
    with pytest.raises(InputError, match=r"line 2, column T\\C: 'Hot' is not a number"):
        source.number(first, "T\\C")


def workbook(alter=lambda book: None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    content = io.BytesIO()
    alter(book)
    book.save(content)
    return content.getvalue()


def test_workbooks():
    content = workbook(
        Cover=[["About this file"]],
        March=[["Weighing"], [], [None, "lot", "mass"], [None, "A", 0.1 + 0.2], [None, "B", 1.25]],
        April=[["mass"], [4], ["oops"], [5]],
    )
    source = opened(content)
    assert column_of(source) == fractions("0.3 1.25")
    assert "March" in source.notes[0]
    with pytest.raises(InputError, match="line 3: 'oops'"):
        column_of(opened(content, sheet="april"))
    with pytest.raises(InputError, match="Cover, March, April"):
        opened(content, sheet="May")


def test_running_text():
    with piped("Größe zählt.\r\nJa".encode("cp1252")):
        assert "".join(open_text("-", {"encoding": "cp1252"}).pieces) == "Größe zählt.\nJa"


def test_a_terminal_is_not_waited_on_and_options_leave_standard_input_alone():
    with mock.patch("sys.stdin") as terminal:
        terminal.isatty.return_value = True
        with pytest.raises(InputError, match=r"no data.*--data"):
            open_source("-", {})
        assert column_of(open_source(None, {"data": "1,1/3,2^3,5%"})) == fractions("1 1/3 8 0.05")
    terminal.buffer.read.assert_not_called()


@pytest.mark.parametrize(
    ("file", "reading", "words"),
    [
        ("2", {"data": "1"}, "commas"),
        (None, {"data": "1 2"}, "commas"),
        (None, {"data": "1,x,3"}, "value 2: 'x'"),
        (None, {"data": "1", "header": False}, "--header"),
        (None, {"data": []}, "no data"),
        (None, {"data": [[1, 2], [3]]}, "row 2"),
        (None, {"data": {"a": [1], "b": [1, 2]}}, "length"),
        (None, {"data": [1, float("inf")]}, "finite"),
        (None, {"counts": "144,91"}, "value=count"),
        (None, {"counts": "1=2.5"}, "whole"),
        (None, {"counts": "1=2", "by": "x"}, "--by"),
        (None, {"dta": [1]}, "--dta"),
        ("no-such-file.csv", {}, "no-such-file.csv"),
    ],
)
def test_refusals_of_options(file, reading, words):
    with pytest.raises(InputError, match=words):
        column_of(open_source(file, reading))


def test_counts():
    assert tally_of(open_source(None, {"counts": "a=3,NA=1,1+1=0"})) == {"a": 3, "NA": 1, "1+1": 0}
    sample = open_source(None, {"counts": "2=3,-1=0,0=1"}).samples(["x"], rules={"x": COUNT})[""]
    assert (sample.n, sample.tally("x")) == (4, {0: 1, 2: 3})


def test_python_data():
    import numpy as np

    for data in ([0.1, None, 2], np.array([0.1, np.nan, 2], np.float32), iter(["0.1", "2"]), {"a": [0.1, 2]}):
        assert column_of(open_source(None, {"data": data})) == fractions("0.1 2")
    masked = np.ma.array([[5, 0.1], [5, 7], [5, 2]], mask=[[0, 0], [0, 1], [0, 0]])
    for data in (masked, [(5, 0.1), (5, 2)], [{"a": 5, "b": 0.1}, {"a": 5, "b": 2}]):
        assert column_of(open_source(None, {"data": data, "column": 2})) == fractions("0.1 2")
    assert column_of(open_source(None, {"data": np.array([True, False])})) == [1, 0]
