"""Made-up data in the forms in which agencies and instruments publish theirs."""

from fractions import Fraction

import pytest
from support import answers, refusal, run
from test_reader import column_of, fractions, opened, tally_of, workbook
from test_reader_engines import engine, holds

from probcli.commands.data import open_source
from probcli.core.errors import InputError

STATION = """Hilltop (Farm)
Location 507800E 176700N, Lat 51.479 Lon -0.449, 25m amsl
Missing data (more than 2 days missing in month) is marked by  ---.
   yyyy  mm   tmax    rain     sun
              degC      mm   hours
   1948   1    8.9     1.0    ---
   1948   2    7.9     ---    ---
   1948   3   14.2     2.0    100.2
   1948   4   15.4     3.0    120.9
Site closed
"""
NOTES_AROUND = """"Population estimates 1 2"
"Frequency: Quarterly"
"Table: 17-10-0009-01"

"Geography","Q1 2024","Q2 2024"
,"Persons",
"East","1,000,000","1"
"West","3,000,000","2"
"North","2,000,000","3"

Footnotes:
1,"Estimates are based on the 2021 census counts."

"How to cite: Statistics Office. Table 17-10-0009-01"
https://example.org/t1?pid=17
"""
GERMAN = """Tabelle: 12411-0001
Bevölkerung: Stichtag;;
Land;Männer;Frauen
;Anzahl;Anzahl
Ost;1,0;12
West;2,0;-
Nord;3;...
__________
Ergebnisse auf Grundlage des Zensus 2011.
© Statistisches Amt, 2024
"""
RATES = '"Notes"\t"Year"\t"Deaths"\t"Rate"\n\t"2018"\t10\t1\n\t"2019"\t20\t2\n\t"2020"\t30\t3\n"Total"\t\t60\t2.3\n'


@pytest.mark.parametrize(
    ("text", "column"),
    [
        (STATION, "rain"),
        (NOTES_AROUND, "Q2 2024"),
        (GERMAN, "Männer"),
        (RATES + '"---"\n"Dataset: Causes, 1999-2020"\n"1. Rates are per 100,000 people."\n', "Rate"),
        ("Global Means\nYear,Jan,D-N\n1880,-.19,***\n1881,-.2,1\n1882,.16,2\n1883,.1,3\n", "D-N"),
        ('"Title","Output"\n"CDID","ABMI"\n"Notes",\n' + "".join(f'"195{n}","{n}"\n' for n in (1, 2, 3)), 2),
        ("geo\t2019 \t2020 \nAT\t1 \t5.5 \nBE\t: \t6.5 \nCZ\t2 \t3.0 \nDE\t3 \t3.0 \n", "2019"),
        ("数据库：年度数据\n指标,2023年\n总数,1\n男性,2\n女性,3\n注：按户籍统计。\n数据来源：统计局\n", "2023年"),
        ("Sample7\nAbsorbance\n400\t1\n410\t2\n420\t3\n>>>>>End Spectral Data<<<<<\n", 2),
        ("-BEGIN-\nDaily Data\nAt 2 metres\nFrom a model\nIn UTC\n-END-\nYEAR,T\n2020,1\n2021,2\n2022,3\n", "T"),
        ("Hill farm\nValues with a star are estimates.\nyear mm rain\n2001 1 1\n2001 2 2\n2001 3 3\n", "rain"),
        ("place,x\nA,1\nB,2\nC,3\nSource: the office, 2020\n", "x"),
        ("Daily values\n\n# STN,DAY,TG\n\n  260,1,   1\n  260,2,   2\n  260,3,   3\n", "TG"),
        ("id,n,x\nArea,Estimate,Margin\nA,5,1\nB,6,2\nC,7,3\n", "x"),
        ("lot,x\nA,1\nB,2\nC,3\n\nMean,2\nSD,1\nCount,3\n", "x"),
        ('id,note\n1,"aa\n""bb""\ncc"\n2,7\n3,8\n', "id"),
        ("Land;n;x\nOst;10;1\nWest;20;2\nNord;30;3\nInsgesamt;60;2,3\n______;;\nQuelle: das Amt;;\n", "x"),
        ("area,n,x\nA,10,1\nB,20,2\nC,30,3\nAll,60,2.3\n", "x"),
        ("area,n,x\nTotal,60,2.3\nA,10,1\nB,20,2\nC,30,3\n", "x"),
        ("area,x\nA,1\nB,2\nC,3\nTotal*,6\n* Without the islands\n", "x"),
        ('area,x\nA,1\nB,2\nC,3\n\nSymbol legend:\n"..","not available for a period"\n', "x"),
        ("area,n,x\nA,10412,1\nB,20733,2\nC,30181,3\nNation,61326,2.3\n", "x"),
        ("area,n,x\nNation,61326,2.3\nA,10412,1\nB,20733,2\nC,30181,3\n", "x"),
        ("lot,x\nA,1\nB,2\nC,3\n\nMin,1\nMedian,2\nMean,2\n", "x"),
        ("area,x\nEast,1\nEast,2\nEast Total,3\nWest,3\nWest Total,3\nGrand Total,6\n", "x"),
        ("loja;x\nA;R$ 1,00\nB;R$ 2,00\nC;R$ 3,00\n", "x"),
    ],
    ids=range(26),
)
def test_the_table_is_found_among_its_notes(text, column):
    assert column_of(opened(text, column=column)) == [1, 2, 3]


@pytest.mark.parametrize(
    ("text", "column", "tally"),
    [
        ("Survey,\nsmoker,region\nyes,n\nno,s\nyes,s\n", 1, {"yes": 2, "no": 1}),
        (
            "Survey,,\n,,\nsmoker,area,pet\nyes,n,cat\nno,s,dog\nyes,s,cat\nSource: us,,\n",
            "smoker",
            {"yes": 2, "no": 1},
        ),
        ("Survey of 2024\n\nanswer\nyes\nno\nyes\n\nSource: our own, 2024\n", None, {"yes": 2, "no": 1}),
        ("Survey\n\nsmokes\nyes\nno\nyes\n", "smokes", {"yes": 2, "no": 1}),
        (" answer\n--------\n yes\n no\n yes\n(3 rows)\n", None, {"yes": 2, "no": 1}),
        ("label\nnote: a\nnote: b\n", None, {"note: a": 1, "note: b": 1}),
        ('"pet" "home"\n"ann" "cat" "flat"\n"bo" "dog" "farm"\n', "pet", {"cat": 1, "dog": 1}),
        ("pet\thome\nann\tcat\tflat\nbo\tdog\tfarm\n", "pet", {"cat": 1, "dog": 1}),
    ],
)
def test_tables_of_labels(text, column, tally):
    assert tally_of(opened(text, column=column)) == tally


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("400,0.5\n410,0.7\n420,0.9\n430\n", 4),
        ("400,0.5\n410,0.7\n43O\n", 3),
        ("n,x\n1,2\nsee the note below\n3,4\n", 3),
        ("id,x,city\n1,2,New York\n2,3,Rome\nNew York\n", 4),
        ("text,x\nIt was a fine day.,1\nWe all went out to sea.,2\nAnd then it began to rain.\n", 4),
        ("town,x,cases\nAsh,1,10\nElm,3,60\nTotal,2.3,71\n", 4),
        ("a,x\nA,abc\nB,2\nC,3\n", 2),
    ],
)
def test_a_line_that_could_be_a_damaged_row_is_refused(text, line):
    with pytest.raises(InputError, match=f"line {line}"):
        column_of(opened(text, column=2))


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize(
    ("runs", "line"), [(("987", "1.250", "987"), 1502), (("1.250", "987", "1.250"), 2), (("12", "1.250", "2,5"), 1502)]
)
def test_a_point_that_may_mark_thousands_is_refused_anywhere(runs, line, large):
    content = "x\n" + "".join(f"{cell}\n" * 1500 for cell in runs)
    with engine(large, content, 1024), pytest.raises(InputError, match=rf"line {line}: '1\.250' could be"):
        open_source("-", {}).samples(["x"])


@pytest.mark.parametrize("large", [False, True])
def test_a_later_decimal_settles_the_point(large):
    with engine(large, "x\n" + "987\n" * 1500 + "1.250\n" * 500 + "2.5\n" + "1\n" * 500, 1024):
        assert holds(open_source("-", {}).samples(["x"])[""].total("x"), 987 * 1500 + 625 + Fraction(5, 2) + 500)


@pytest.mark.parametrize(("usual", "odd"), [("1", "1.00000000000000000001"), ("0.1", "0.10000000000000000001")])
@pytest.mark.parametrize("row", ["{}\n", '"a",{}\n'])
def test_values_that_floats_cannot_tell_apart_are_not_called_equal(usual, odd, row):
    with engine(True, "".join(map(row.format, ["x", *[usual] * 1500, odd, *[usual] * 499])), 1024):
        sample = open_source("-", {}).samples(["x"])[""]
        assert holds(sample.central("x", 2), Fraction(1999, 2000 * 10**40))
        assert holds(sample.total("x"), 1999 * Fraction(usual) + Fraction(odd))


@pytest.mark.parametrize("large", [False, True])
def test_a_total_row_with_an_overall_rate_is_left_out_at_any_size(large):
    content = "town,cases,rate\n" + "Ash,3,1.5\nElm,5,2.5\n" * 1000
    with engine(large, content + "Total,8000,2.1\n", 1024):
        source = open_source("-", {})
        assert holds(source.samples(["rate"])[""].mean("rate"), 2)
        assert source.notes == ["Left out 1 totals row (line 2002)."]
    for row in ("Total,9000,4500\n", "Total,4,2.1\n"):
        with engine(large, content + row, 1024), pytest.raises(InputError, match="line 2002"):
            open_source("-", {}).samples(["rate"])


def test_a_last_row_that_is_not_called_a_total_is_data():
    source = opened("state,people\n" + "".join(f"S{n},{n}\n" for n in range(10)) + "Nation,45\n")
    assert column_of(source) == [*range(10), 45]
    assert "Line 12 looks like the sum" in source.notes[0]
    for column in ([10_000, 15_000, 25_000, 50_000], [0, 0, 12_345, 12_345]):
        assert column_of(opened("name,x\n" + "".join(f"S{n},{x}\n" for n, x in enumerate(column)))) == column
    assert column_of(opened("x,remark\n1,\n2,\n3,\n6,\n")) == [1, 2, 3, 6]
    source = opened("name,x\nAnn,1\nBo,2\nMax,2\n")
    assert column_of(source) == [1, 2, 2]
    assert "Line 4 ('Max') is read as data" in source.notes[0]


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize(("place", "line"), [(0, 2), (2000, 2002)])
def test_a_row_that_sums_another_column_under_a_name_of_its_own_is_noted(place, line, large):
    rows = ["Ash,3,1.5", "Elm,5,2.5"] * 1000
    rows.insert(place, "Nation,8000,2")
    with engine(large, "\n".join(["town,cases,rate", *rows]), 1024):
        source = open_source("-", {})
        assert source.samples(["rate"])[""].n == 2001
        assert f"Line {line} looks like the sum" in source.notes[0]


@pytest.mark.parametrize("large", [False, True])
def test_an_outlier_in_another_column_is_no_total(large):
    with engine(large, "town,cases,rate\n" + "Ash,3,1.5\nElm,5,2.5\n" * 1000 + "Oak,90000,2\n", 1024):
        source = open_source("-", {})
        assert (source.samples(["rate"])[""].n, source.notes) == (2001, [])


@pytest.mark.parametrize(
    ("content", "words"),
    [(b'[{"x": 1},\n {"x": 2}]', "JSON Lines"), (b"PK\x03\x04" + bytes(40), "zip")],
)
def test_a_format_that_is_not_read_is_named(content, words):
    with pytest.raises(InputError, match=words):
        opened(content)


def test_a_workbook_s_numbers_mean_what_they_say():
    content = workbook(Sheet=[["mass", "text"], [1.125, "2,5"], [987, "3,5"], ["4,5", "1,25"]])
    assert column_of(opened(content, column="mass")) == fractions("1.125 987 4.5")
    assert column_of(opened(workbook(Sheet=[["x"], [1.125], [987]]), decimal=",")) == fractions("1.125 987")


def test_a_decimal_comma_in_one_column_bears_on_the_points_in_another():
    assert column_of(opened(workbook(Sheet=[["kg", "n"], ["2,5", "1.200"], ["3,5", 7]]), column="n")) == [1200, 7]
    with pytest.raises(InputError, match=r"line 2.*1\.200.*--decimal"):
        column_of(opened('kg,n\n"2,5",1.200\n"3,5",7\n', column="n"))


def test_what_is_not_used_of_a_workbook_does_not_stop_it(capfd):
    def far_off(book):
        book["Data"]["A2"].number_format = "yyyy-mm-dd"
        book["Vast"]["XFD1000000"] = 1

    content = workbook(far_off, Data=[["day", "x"], [-1e18, 1], [45_000, 2]], Vast=[[1]])
    assert column_of(opened(content, column="x")) == [1, 2]
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("encoding", "labels"),
    [
        ("cp1251", ["Москва столица", "Нижний Новгород", "Ростов на Дону"]),
        ("cp949", ["서울특별시 인구", "부산광역시 인구", "대구광역시 인구"]),
        ("big5", ["臺北市的人口", "高雄市的人口", "臺中市的人口"]),
    ],
)
def test_an_encoding_that_is_not_utf8_is_named(encoding, labels):
    source = opened("\n".join(["label", *labels * 3]).encode(encoding))
    assert tally_of(source) == dict.fromkeys(labels, 3)
    assert "--encoding" in source.notes[0]


def test_a_column_of_counts_is_used_with_a_note_unless_it_is_turned_off():
    text = "colour,size,Freq\nred,big,30\nred,small,50\nblue,big,20\n"
    for weights, tally in ((None, {"red": 80, "blue": 20}), ("none", {"red": 2, "blue": 1})):
        source = opened(text, column="colour", weights=weights)
        assert source.tallies(source.choose_labels())[""] == tally
        assert bool(source.notes) == (weights is None)


def test_lists_from_a_chinese_keyboard():
    assert answers("smooth --data 红、红、红、蓝 --epsilon 0")["smoothed.红"] == 0.75
    assert answers("smooth --counts 红＝3、蓝＝1 --epsilon 0")["smoothed.红"] == 0.75
    assert run("moments -c 甲、乙 -q", "甲,乙,丙\n1,2,3\n").out == "甲\t1\n乙\t2\n"
    assert "twice" in refusal("smooth --counts 红＝3，红=1")


PICNICS = "sun,yes\nsun,yes\nrain,no\nrain,no\nsun,no\nrain,yes\nsun,yes\n"


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize(
    "content",
    [f"sky,went\n{PICNICS}{last}\n" for last in ("Total,7", "Total,", '"Total","7"', "\nTotal: 7")]
    + ["sky\n" + "sun\n" * 4 + f"rain\nrain\nrain\n{last}\n" for last in ("Total: 7", "\nTOTAL 7", "n = 7", "Count=7")],
)
def test_a_count_under_a_table_of_labels_is_no_label(content, large):
    with engine(large, content):
        done = run("mle categorical -c sky -q --exact", content)
    assert done.out == "sun\t4/7\nrain\t3/7\n"
    assert "Left out 1 footnote" in done.err


@pytest.mark.parametrize("labels", [["a", "b", "total"], ["control", "n=10", "n=20"], ["S 1", "W 2", "N 3"]])
def test_labels_that_only_look_like_a_count_are_kept(labels):
    done = run("mle categorical -c k -q --exact", "\n".join(["k", *labels]))
    assert (done.out, done.err) == ("".join(f"{label}\t1/3\n" for label in labels), "")


@pytest.mark.parametrize("second", ["What was the weather like?,Did you go?", "(kind),(y/n)", "Response,Response"])
def test_a_second_header_over_labels_gets_a_note(second):
    assert "Line 2" in run("mle categorical -c sky -q", f"sky,went\n{second}\n{PICNICS}").err
    assert run("mle categorical -c sky -q", f"sky,went\nsnow,no\n{PICNICS}").err == ""


@pytest.mark.parametrize("first", ["# export", "```json"])
def test_json_lines_under_something_else_are_not_read_as_csv(first):
    assert "not one JSON object" in refusal("smooth -c 1", first + '\n{"a":"x","b":1}\n{"a":"y","b":2}\n')


@pytest.mark.parametrize("cell", ["1e", "1.5e+", "2.e"])
def test_half_an_exponent_is_refused(cell):
    assert f"'{cell}'" in refusal("moments -q", f"x\n1.5e3\n2.5\n{cell}\n")
