"""The two engines: a file means the same on both, and every statistic lies within its stated bound."""

import io
import random
import re
import subprocess
import sys
import threading
from contextlib import contextmanager
from decimal import Decimal
from fractions import Fraction
from unittest import mock

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from probcli.commands.data import open_source
from probcli.core.data import COUNT, Needs
from probcli.core.data.exact import ExactSample
from probcli.core.errors import InputError
from probcli.core.formula.expr import Sym
from probcli.core.formula.operators import ln, sqrt
from probcli.core.numeric.digits import held_digits
from probcli.core.numeric.real import Real, working_digits
from probcli.inputs import progress
from probcli.inputs.files.cells import scanner

X, Y = Sym("x"), Sym("y")


@contextmanager
def engine(large, content="", block=256):
    """A pipe for the small engine, or for the large one in blocks of a few rows."""
    sizes = {"SMALL_BYTES": 0, "BLOCK_BYTES": block} if large else {"BLOCK_BYTES": block}
    raw = content.encode() if isinstance(content, str) else content
    with (
        mock.patch("sys.stdin", io.TextIOWrapper(io.BytesIO(raw))),
        mock.patch.multiple("probcli.inputs.files.bytes.stream", **sizes),
        mock.patch("probcli.inputs.files.cells.text._TAIL_BYTES", 100),
        working_digits(40),
    ):
        yield


def holds(number, truth):
    if not isinstance(number, Real):
        return number == truth
    return abs(Fraction(number.mid) - truth) <= Fraction(number.error)


def outcome(large, content, reading, labels=False):
    """All that a reading yields, or its refusal."""
    with engine(large, content):
        try:
            source = open_source("-", reading)
            if labels:
                found = [(group, list(tally.items())) for group, tally in source.tallies(source.choose()).items()]
            else:
                columns = source.choose_all()
                samples = source.samples(columns, Needs(keep=True))
                found = [
                    (group, s.n, [s.floats(c).tolist() for c in columns], s.float_weights().tolist())
                    for group, s in samples.items()
                ]
        except InputError as error:
            return str(error)
    return found, source.notes


STYLES = [
    lambda x: f"{x:.2f}",
    lambda x: f"{x:.2f}".replace(".", ","),
    lambda x: f"{x:,.2f}",
    lambda x: f"{x:.1f}%",
    lambda x: f"${x:.1f}",
    lambda x: f"{x:.0f}",
    lambda x: f"{x:e}",
]
ODD_CELLS = ["", "NA", " NA ", "nan", "NAN", "inf", "9.O", "1,250", "1.250", "1_0", "0x1", "−2", " 3 ", "+4", "1e400"]
ODD_CELLS += ["1e-310", "1/3", "#N/A", "#REF!", '"5"', '"6', '7"', "1e", "-", "５", "nan(1)", "1e-400"]
ODD_LABELS = ["", "NA", '"a"', '"p\nq"', '"p""q"', '5"', '"open', " a", "é", "Total", "#1", "# a", "g", '"u,v"', "a\0"]
ODD_LINES = ["", "  ", "# aside", '# it"s', "HEADER", "GAPS", "-----", "lone", "LONG", "\ufeffHEADER", "SUBTOTAL"]


@st.composite
def files(draw):
    """Tables of g, x and w in many styles, with a few oddities anywhere."""
    rng = random.Random(draw(st.integers(0, 10**6)))
    delimiter, style = rng.choice(",,;\t |"), rng.choice(STYLES)
    quoting, trailing = rng.random() < 0.2, rng.choice(["", "", delimiter])

    def cell(text):
        return f'"{text}"' if quoting or delimiter in text else text

    rows = [[cell(rng.choice("abc")), cell(style(rng.uniform(-50, 3000))), str(rng.randrange(4))] for _ in range(90)]
    for _ in range(draw(st.integers(0, 2))):
        rng.choice(rows)[0] = draw(st.sampled_from(ODD_LABELS))
    if draw(st.booleans()):
        rng.choice(rows)[rng.choice([1, 1, 2])] = draw(st.sampled_from(ODD_CELLS))
    header = delimiter.join("gxw") + trailing
    lines = [delimiter.join(row) + trailing for row in rows]
    for odd in draw(st.lists(st.sampled_from(ODD_LINES), max_size=2)):
        made = {"GAPS": delimiter * 2, "LONG": delimiter.join("a123"), "SUBTOTAL": delimiter.join(["Total", "1", "1"])}
        lines.insert(rng.randrange(len(lines)), made.get(odd, odd.replace("HEADER", header)))
    ending = rng.choice(["\n", "\n", "\r\n", "\r"])
    return ending.join([header, *lines]) + rng.choice(["", ending])


@given(
    files(),
    st.sampled_from([{"column": "x"}, {"column": "x,w", "by": "g"}, {"column": "x", "weights": "w"}, {"column": "g"}]),
    st.sampled_from([{}, {}, {"where": "w > 0 and g != a"}, {"where": "x/2 > 5 or w = 1"}, {"na": ["2", "b", "9.O"]}]),
)
def test_a_file_means_the_same_on_both_engines(content, reading, choice):
    reading = reading | choice
    small, large = (
        outcome(size, content, reading | {"encoding": "utf-8"}, reading["column"] == "g") for size in (0, 1)
    )
    # Of several faults, either engine may meet another first.
    assert small == large or (isinstance(small, str) and isinstance(large, str) and "line" in small and "line" in large)


@given(st.text('0123456789,,;.\t\n\n\n\r "#-eabNA%', max_size=60), st.booleans())
def test_any_text_is_read_or_refused_alike(content, labels):
    small, large = (outcome(size, content, {"column": 1, "encoding": "utf-8"}, labels) for size in (0, 1))
    assert small == large


@pytest.mark.parametrize("delimiter", [",", "\t", "  ", ";"])
@pytest.mark.parametrize("cell", ["{}.5", '"{}.5"', "NA", "{}.5%"])
def test_ordinary_blocks_take_the_fast_path(delimiter, cell):
    if (delimiter, cell[0]) == ("  ", '"'):
        delimiter = " "
    content = f"g{delimiter}x\n" + "".join(f"a{delimiter}{n}.25\nb{delimiter}{cell.format(n)}\n" for n in range(500))
    with engine(True, content), mock.patch.object(scanner, "decode", wraps=scanner.decode) as slow:
        assert open_source("-", {"by": "g"}).samples(["x"])["a"].n == 500
    assert slow.call_count == 2


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("a,9.O", "9.O"),
        ("a,inf", "finite"),
        ("a,1e-400", "1e-400"),
        ("a,2.5", "count"),
        ("a,1,2", "3 cells"),
        ('"a,1', "quote"),
        ('a,"1,250"', "--decimal"),
    ],
)
def test_a_late_fault_is_refused_by_its_line(row, words):
    content = "g,x\n" + '"two\nlines",1\n' * 1500 + row + "\na,1" * 300
    with engine(True, content, 1024), pytest.raises(InputError, match=f"line 3002.*{words}"):
        open_source("-", {}).samples(["x"], rules={"x": COUNT})


@pytest.mark.parametrize(("label", "words"), [(b"a\0", "NUL"), (b"a\xff", "UTF-8"), (b'"a', "quote")])
def test_a_late_fault_in_another_column_is_refused_among_bare_numbers(label, words):
    content = b"g,x\n" + b"a,1\n" * 3000 + label + b",1\n" + b"a,1\n" * 300
    with engine(True, content, 1024), pytest.raises(InputError, match=f"line 3002.*{words}"):
        open_source("-", {"encoding": "utf-8"}).samples(["x"])


@pytest.mark.parametrize(
    "odd", ["      2 Total", "      1 ", "      4", "", '      3 "open', "     x y", "      1 # a"]
)
def test_uniq_output_means_the_same_on_both_engines(odd):
    lines = [f"{n % 12:7} word {n % 7}" for n in range(1200)]
    content = "\n".join([*lines[:1100], odd, *lines[1100:]])
    assert outcome(False, content, {"column": 2}, labels=True) == outcome(True, content, {"column": 2}, labels=True)


def test_a_totals_row_is_checked_against_every_block():
    content = "g,x\n" + "a,1.5\n" * 2000
    assert outcome(True, content + "Total,3000\n", {})[1] == ["Left out 1 totals row (line 2002)."]
    assert "line 2002" in outcome(True, content + "Total,3001\n", {})


def test_subtotals_named_for_their_groups_are_left_out_on_both_engines():
    content = "g,x\n" + "".join(f"G{n},1.5\n" * 700 + f"G{n} Total,1050\n" for n in range(3))
    assert outcome(True, content, {}) == outcome(False, content, {})
    assert outcome(True, content, {})[1] == ["Left out 3 totals rows (the first is line 702)."]


def test_input_past_the_head_is_streamed_in_any_encoding(tmp_path):
    path = tmp_path / "wide.txt"
    path.write_text("名前\t値\n" + "あいうえおかきくけこ\t1\nさしすせそたちつてと\t2\n" * 50_000, encoding="utf-16")
    source = open_source(path, {"by": "名前"})
    assert not source.small
    assert [(s.n, s.total("値")) for s in source.samples(["値"]).values()] == [(50_000, 50_000), (50_000, 100_000)]


def test_one_long_line_of_numbers_is_streamed():
    with engine(True, " ".join(map(str, range(500_000))), 1 << 20):
        assert open_source("-", {}).samples(["x"])[""].total("x") == 499_999 * 250_000


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize(("centre", "digits"), [(0, 11), (100, 12), (10**9, 5)])
def test_statistics_against_fractions(large, centre, digits):
    rng = random.Random(centre)
    rows = [
        (rng.choice("ab"), f"{centre + rng.expovariate(1):.6f}", f"{rng.gauss(5, 1):.3f}", rng.randint(1, 3))
        for _ in range(600)
    ]
    derived = 2 * X * Y - X**2 / 3
    with engine(large, "g,x,y,w\n" + "".join(",".join(map(str, row)) + "\n" for row in rows), 1024):
        source = open_source("-", {"by": "g", "weights": "w"})
        samples = source.samples(["x", "y"], Needs([derived], higher=True, tally=True, keep=True))
        for group, sample in samples.items():
            pairs = [(Fraction(x), Fraction(y)) for g, x, y, w in rows if g == group for _ in range(w)]
            n, xs = len(pairs), sorted(x for x, _ in pairs)
            mean_x, mean_y = sum(xs) / n, sum(y for _, y in pairs) / n
            others = [2 * x * y - x**2 / 3 for x, y in pairs]
            assert (sample.n, sample.exact, sum(sample.tally("x").values())) == (n, not large, n)
            assert sum(weight for _, weight in sample.sketch("y")) == pytest.approx(n)
            assert holds(sample.mean("x"), mean_x)
            assert holds(sample.comoment("x", "y"), sum((x - mean_x) * (y - mean_y) for x, y in pairs))
            assert all(holds(sample.central("x", k), sum((x - mean_x) ** k for x in xs)) for k in (2, 3, 4))
            assert holds(sample.central(derived, 2), sum(z * z for z in others) - sum(others) ** 2 / n)
            assert holds(sample.least("x"), xs[0]) and holds(sample.greatest(derived), max(others))
            assert all(map(holds, sample.ranked("x", [0, n // 2, n - 1]), [xs[0], xs[n // 2], xs[-1]]))
            assert held_digits(sample.central("x", 2), 30) >= (digits if large else 30)


@pytest.mark.parametrize(("large", "count", "digits"), [(False, 200, 30), (False, 3000, 11), (True, 3000, 11)])
def test_irrational_terms_against_mpmath(large, count, digits):
    rng = random.Random(1)
    cells = [f"{rng.uniform(0.5, 9):.8f}" for _ in range(count)]
    terms = {ln(X): mpmath.log, 1 / X: lambda x: 1 / x, sqrt(X + 1) - 1: lambda x: mpmath.sqrt(x + 1) - 1}
    with engine(large, "\n".join(cells), 4096), mpmath.workdps(60):
        sample = open_source("-", {}).samples(["x"], Needs(list(terms), higher=True))[""]
        for term, function in terms.items():
            values = [function(mpmath.mpf(cell)) for cell in cells]
            mean = mpmath.fsum(values) / count
            truths = [mean, *(mpmath.fsum((value - mean) ** k for value in values) for k in (2, 4))]
            for found, truth in zip(
                [sample.mean(term), *(sample.central(term, k) for k in (2, 4))], truths, strict=True
            ):
                assert abs(Fraction(found.mid if isinstance(found, Real) else found) - Fraction(str(truth))) <= (
                    Fraction(getattr(found, "error", 0)) + Fraction(1, 10**50)
                )
                assert held_digits(found, 30) >= digits


def test_a_term_is_computed_again_at_a_higher_precision():
    sample = ExactSample({"x": [Decimal(2), Decimal(3)]})
    for digits in (20, 80):
        with working_digits(digits):
            assert held_digits(sample.mean(ln(X)), 100) >= digits - 4


@pytest.mark.parametrize("large", [False, True])
def test_whole_numbers_and_constants_are_exact(large):
    with engine(large, "x,y\n" + "".join(f"{n},0.1\n" for n in range(1000))):
        sample = open_source("-", {}).samples(["x", "y"])[""]
        found = [sample.mean("x"), sample.central("x", 2), sample.greatest("x"), sample.central("y", 2)]
    assert found == [Fraction(999, 2), Fraction(1000 * (1000**2 - 1), 12), 999, 0]
    assert not any(isinstance(value, Real) for value in found)


@pytest.mark.parametrize("large", [False, True])
def test_a_term_with_no_value_is_refused(large):
    with engine(large, "x\n" + "1\n" * 300 + "-2\n" + "1\n" * 300), pytest.raises(InputError, match="x = -2"):
        open_source("-", {}).samples(["x"], Needs([ln(X)]))[""].mean(ln(X))


def test_large_arrays_from_python():
    values = np.arange(400_000.0)
    values[7] = np.nan
    source = open_source(None, {"data": values})
    sample = source.samples(["x"])[""]
    assert (sample.exact, sample.total("x")) == (False, 399_999 * 200_000 - 7)
    assert source.notes == ["Left out 1 row with a missing value (value 8)."]
    sketch = sample.sketch("x")
    assert len(sketch) <= 20_000
    assert sum(x * weight for x, weight in sketch) / sample.n == pytest.approx(200_000, rel=0.01)


@pytest.mark.parametrize("terminal", [False, True])
def test_progress_shows_only_on_a_terminal_and_is_wiped(terminal):
    screen, written = io.StringIO(), threading.Event()
    screen.isatty, screen.flush = lambda: terminal, written.set
    meter = progress.Progress()
    meter.task = "Reading: 200 MB"
    with mock.patch("sys.stderr", screen), mock.patch.object(progress, "_PATIENCE", 0), meter.shown():
        assert written.wait(60 if terminal else 0.05) == terminal
    assert re.fullmatch(r"(\rReading: 200 MB, \d+ s\r)+\r {20,}\r" if terminal else "", screen.getvalue())


def test_small_input_loads_no_array_library():
    script = (
        "import sys; from probcli.commands.data import open_source;"
        "open_source('-', {}).samples(['x'])[''].central('x', 4);"
        "print({'numpy', 'pyarrow'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], input=b"x\n1\n2\n").strip() == b"set()"


@pytest.mark.parametrize("large", [False, True])
def test_an_accent_is_one_label_however_it_is_encoded_and_lookalikes_get_a_note(large):
    rows = "café\n" * 150 + "cafe\u0301\n" + "café\n" * 149 + "Café\n"
    with engine(large, "label\n" + rows):
        source = open_source("-", {})
        assert source.tallies("label") == {"": {"café": 300, "Café": 1}}
        assert "'café' and 'Café'" in " ".join(source.notes)
