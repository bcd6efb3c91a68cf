"""Every command that the README, the docs and the examples show is run, and must print what is shown."""

import doctest
import inspect
import os
import re
import subprocess
import sys
from pathlib import Path

import generate_docs
import pytest
from support import ROOT, output, run

import probcli

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), ROOT / "examples/README.md"]


def blocks(language):
    for page in PAGES:
        text = page.read_text(encoding="utf-8")
        for block in re.finditer(rf"^```{language}\n(.*?)^```$", text, re.M | re.S):
            line = text.count("\n", 0, block.start()) + 1
            yield pytest.param(block[1], id=f"{page.relative_to(ROOT)}:{line}")


@pytest.mark.parametrize("block", list(blocks("console")))
def test_shown_commands_print_what_is_shown(block, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "COLUMNS": "80", "PYTHONUTF8": "1"}
    for command, shown in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block, re.M):
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        done = subprocess.run(["bash", "-c", command], cwd=tmp_path, env=environment, encoding="utf-8", **streams)
        lines = shown.rstrip("\n").splitlines()
        pattern = "".join(r"(?:.*\n)*?" if line == "..." else re.escape(line) + r"\n" for line in lines)
        assert re.fullmatch(pattern, done.stdout), f"$ {command}\n{done.stdout}"


@pytest.mark.parametrize("block", list(blocks("pycon")))
def test_shown_python_prints_what_is_shown(block):
    example = doctest.DocTestParser().get_doctest(block, {"probcli": probcli}, "docs", None, 0)
    assert doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example).failed == 0


@pytest.mark.parametrize("name", probcli.COMMANDS)
def test_the_examples_in_help_run(name):
    examples = re.findall(r"^probcli ((?:.*\\\n)*.*)", inspect.getdoc(getattr(probcli, name)), re.M)
    assert examples
    for example in examples:
        if not re.search(r"\.(csv|tsv|txt|xlsx)\b| \| (probcli|sort|head)", example):
            done = run(re.sub(r"\\\n|\s+#.*", " ", example))
            assert done.status == 0 or "--check" in example, (example, done.err)


@pytest.mark.parametrize("name", generate_docs.PAGES)
def test_generated_pages_are_current(name):
    current = (ROOT / "docs" / name).read_text(encoding="utf-8") == generate_docs.page(name)
    assert current, "Run python scripts/generate_docs.py"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(encoding="utf-8"), flags=re.S)
    assert [link for link in re.findall(r"\]\(([^)#:]+)[)#]", prose) if not (page.parent / link).exists()] == []


@pytest.mark.parametrize("line", re.findall(r"^probcli ([^#\n]*)", (ROOT / "docs/course.md").read_text("utf-8"), re.M))
def test_every_line_of_the_course_is_worked(line):
    assert "Answer" in output(line)
