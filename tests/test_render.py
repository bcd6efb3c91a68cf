"""Every form of a solution: users' text stays text, nothing outgrows the screen, and LaTeX compiles."""

import csv
import io
import json
import re
import shutil
import subprocess
from decimal import Decimal
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from problems import EVERY, piped
from rich.cells import cell_len
from support import output, refusal

import probcli
from probcli.commands.result import Result
from probcli.core.numeric.real import Real
from probcli.core.solution.precision import solve
from probcli.render.characters import spelled_for
from probcli.render.text import TextPage

LABELS = [
    "[bold]a[/bold]",
    "E[x]",
    "50%_&$#{b}",
    "c|d",
    "=1+1",
    "\x1b[31mred",
    "<b>x</b>",
    "\\input{x}~^",
    "质量",
    "*`",
]
LABELS += ["²²ᵢⱼ²", "it's'", "x̂̂", "[1cm]"]

PAGES = [problem for problem in EVERY if "--sample" not in problem]


def labelled(labels):
    return probcli.bayes(prior=dict.fromkeys(labels, f"1/{len(labels)}"), likelihood=["1/2"] * len(labels))


def test_terminal_text_shows_markup_and_spells_out_controls():
    text = labelled(LABELS).render()
    assert "[bold]a[/bold]" in text and "E[x]" in text and "\\x1b[31mred" in text
    assert "\x1b" not in text


def test_markdown_keeps_its_tables_and_has_no_html():
    text = labelled(LABELS).render("markdown")
    assert "| c\\|d |" in text and "&lt;b&gt;x&lt;/b&gt;" in text
    rows = next(part for part in text.split("\n\n") if part.startswith("| Hypothesis")).splitlines()
    assert len({row.replace("\\|", "").count("|") for row in rows}) == 1


def test_csv_cells_never_open_a_formula():
    rows = dict(csv.reader(io.StringIO(labelled(["=1+1", "b"]).render("csv"))))
    assert (rows["best"], rows["posterior.=1+1"]) == ("'=1+1", "0.5")


@settings(max_examples=30)
@given(st.lists(st.text(min_size=1, max_size=8), min_size=2, max_size=4, unique=True))
def test_any_label_survives(labels):
    result = labelled(labels)
    assert list(json.loads(result.render("json"))["answers"]["posterior"]) == labels
    for form in ("text", "markdown", "latex", "csv"):
        assert not [c for c in result.render(form) if c < " " and c != "\n"]


@pytest.mark.parametrize("problem", PAGES)
def test_text_fits_the_screen(problem):
    with mock.patch.object(TextPage, "document", autospec=True, side_effect=TextPage.document) as written:
        text = output([*problem.split(), "--full"], piped(problem), columns=80)
    # The same solution again, as solving is the slow part.
    page, *solution = written.call_args.args
    narrow = TextPage(page.digits, 60).document(*solution)
    assert max(map(cell_len, text.splitlines())) <= 80 and max(map(cell_len, narrow.splitlines())) <= 60
    assert "is left out" not in text
    assert not re.search(r"\\[ux]", spelled_for("ascii", text)), "a sign has no ASCII form"


@pytest.mark.parametrize("width", [40, 60, 80])
def test_cases_that_are_too_wide_keep_their_brace(width):
    solution = probcli.calc("X ~ exponential(a)", "Y ~ exponential(b)", "pdf(max(X, Y))").solution
    box = TextPage(6, width).answer(solution.working().conclusions).splitlines()
    (first,), (last,) = ([n for n, line in enumerate(box) if sign in line] for sign in "⎧⎩")
    column = box[first].index("⎧")
    assert all(line[column] in "⎧⎪⎨⎩" for line in box[first : last + 1])
    assert "otherwise" in box[last]


def test_a_long_table_is_folded_and_says_so():
    text = labelled([f"h{i}" for i in range(100)]).render()
    assert "82 more rows" in text and "h99" in text


def test_a_wide_table_breaks_no_number():
    text = output("bayes --tp 731 --fp 270 --fn 78 --tn 1500 --digits 30", columns=60)
    assert "0.903584672435105067985166872682" in text.split("Measures")[1]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles(tmp_path):
    documents = [output([*problem.split(), "--format", "latex", "--full"], piped(problem)) for problem in PAGES]
    assert not any("XeLaTeX" in text for text in documents), "a sign has no LaTeX form"
    latin = [label for label in LABELS if label not in ("质量", "x̂̂")]
    documents += [
        labelled(latin).render("latex", full=True),
        *(labelled([label, "b"]).render("latex") for label in latin),
    ]
    # One run for all, as starting TeX is the slow part.
    preambles, bodies = zip(*(text.split("\\begin{document}") for text in documents), strict=True)
    whole = max(preambles, key=len) + "\\begin{document}" + "".join(bodies).replace("\\end{document}", "\\clearpage")
    (tmp_path / "all.tex").write_text(whole + "\\end{document}", encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "all.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-1500:]


@pytest.mark.parametrize(("suffix", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")])
def test_pictures(tmp_path, suffix, start):
    path = tmp_path / f"chart.{suffix}"
    assert output(f"dist normal --le 0 -q --save-plot {path}") == "0.5\n"
    assert path.read_bytes().startswith(start)


def test_a_picture_has_its_labels_as_they_are(tmp_path):
    labelled(["$a_$", "b"]).save_plot(tmp_path / "chart.svg")
    assert ">$a_$<" in (tmp_path / "chart.svg").read_text()


def test_a_picture_that_cannot_be_saved_is_refused(tmp_path):
    assert ".png" in refusal(f"dist normal --save-plot {tmp_path}/chart.bmp")
    assert "No such file" in refusal(f"dist normal --save-plot {tmp_path}/absent/chart.png")


def test_a_picture_says_when_no_font_has_a_label(tmp_path):
    with pytest.warns(UserWarning, match="No installed font has \U00100abc"):
        labelled(["a\U00100abc", "b"]).save_plot(tmp_path / "chart.png")


def test_only_an_asked_answer_gets_a_note_on_its_digits():
    def solver(work):
        work.main = "asked"
        work.answer("asked", Real(Decimal("0.123"), Decimal("1e-5"), rough=True))
        work.answer("other", Real(Decimal(0), Decimal("1e-9"), rough=True))

    result = Result(solve("dist", solver, 17))
    assert "printed: asked." in " ".join(result.render().split()) and "other" not in result.render()
    assert "Zero to within 2e-9: other." in result.render(full=True)
