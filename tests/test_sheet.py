"""A problem sheet turned into its key."""

import shutil
import subprocess

import pytest
from support import ROOT, output, refusal

DICE = "probcli calc 'X, Y ~ die(6)' 'P(X > Y)'"


@pytest.fixture
def sheet(tmp_path):
    def written(text, *options):
        (tmp_path / "sheet.md").write_text(text, encoding="utf-8")
        return ["sheet", tmp_path / "sheet.md", *options]

    return written


def test_the_example_key_is_current():
    current = output(["sheet", ROOT / "examples/sheet.md"]) == (ROOT / "examples/key.md").read_text(encoding="utf-8")
    assert current, "Run probcli sheet examples/sheet.md > examples/key.md"


def test_problems_are_replaced_and_the_rest_is_kept(sheet):
    key = output(sheet(f"# Week *3*\n\nprobcli's sheet\n\n```sh\n$ {DICE}  # two dice\n```\n\n```\nx <- 1\n```\nEnd"))
    assert key.startswith("# Week *3*\n\nprobcli's sheet\n\nGiven") and key.endswith("```text\nx <- 1\n```\n\nEnd\n")
    assert r"\frac{5}{12}" in key and "two dice" not in key and key.count("```") == 2


def test_answers_only(sheet):
    key = output(sheet("probcli bayes --prior 1% \\\n  --sens 99% --spec 95%", "--answers-only", "--format", "text"))
    assert "1/6 ≈ 0.166667" in key and "0.0594" not in key


def test_paths_are_relative_to_the_sheet(sheet, tmp_path):
    (tmp_path / "a#b.txt").write_text("1\n2\n6\n")
    assert output(sheet("probcli moments a#b.txt -q", "--format", "text")) == "3\n"


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("probcli bayes --prior 2 --lr 3", "--prior"),
        ("probcli bayes --nothing", "--nothing"),
        ("probcli calc 'X ~ die(6)", "quotation"),
        (f"{DICE} > out.txt", "No shell"),
        ("probcli dist normal --save-plot out.png", "--save-plot"),
        (f"{DICE} --check 'value>0.5'", "does not hold"),
        ("probcli moments", "no data"),
        ("probcli bayes --help", "no problem"),
        ("probcli sheet sheet.md", "no problem"),
    ],
)
def test_a_refused_problem_stops_the_sheet(sheet, tmp_path, line, words):
    message = refusal(sheet(f"{DICE}\n\n{line}\n"), stdin="1\n2\n")
    assert "Line 3" in message and words in message
    assert [path.name for path in tmp_path.iterdir()] == ["sheet.md"]


def test_a_sheet_with_no_problem_is_refused(sheet):
    assert "no problem" in refusal(sheet("# Only words\n"))


@pytest.mark.parametrize(("program", "labels"), [("pdflatex", "café=0.5,b=0.5"), ("xelatex", "甲厂=0.5,завод=0.5")])
def test_the_latex_key_compiles_with_the_program_that_it_names(sheet, tmp_path, program, labels):
    text = f"# 50% & more\n1. \\input{{x}} $5\nprobcli bayes --prior {labels} --likelihood 0.1,0.2 --title 'A_b' --full"
    key = output(sheet(text, "--format", "latex"))
    assert ("XeLaTeX" in key.splitlines()[0]) == (program == "xelatex")
    assert r"\section*{50\% \& more}" in key and labels.split("=")[0] in key
    if not shutil.which(program):
        pytest.skip(f"needs {program}")
    (tmp_path / "key.tex").write_text(key, encoding="utf-8")
    command = [program, "-interaction=nonstopmode", "-halt-on-error", "key.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-1500:]
