"""What every command shares: the forms of output, exit statuses, help and start-up."""

import json
import os
import subprocess
import sys
from decimal import Decimal

import pytest
from support import ROOT, document, output, refusal, run

import probcli

SCREEN = "bayes --prior 0.01 --sens 0.99 --spec 0.95"
HEAVY = {"rich", "flint", "sympy", "mpmath", "numpy", "scipy", "pyarrow", "matplotlib", "chardet", "pydantic", "typer"}


def process(arguments, stdin="", **environment):
    command = [sys.executable, *arguments]
    return subprocess.run(command, input=stdin, capture_output=True, text=True, env=os.environ | environment, cwd=ROOT)


@pytest.mark.parametrize(
    ("options", "printed"),
    [
        ("-q", "0.166666666666667\n"),
        ("-q --exact", "1/6\n"),
        ("-q --digits 30", "0.1" + "6" * 28 + "7\n"),
        ("--get evidence --get counts.tn", "0.0594\n9405\n"),
        ("--get counts", "tp\t99\nfp\t495\nfn\t1\ntn\t9405\n"),
    ],
)
def test_output_for_scripts(options, printed):
    assert output(f"{SCREEN} {options}") == printed


def test_csv_and_brief_hold_the_answers():
    assert output(f"{SCREEN} --format csv").startswith("name,value\nevidence,0.0594\nposterior,0.166666666666667\n")
    brief = output(f"{SCREEN} --brief")
    assert "1/6" in brief and "Total probability" not in brief


def test_json():
    found = document(SCREEN)
    assert (found["schema"], found["command"], found["inputs"]["prior"]) == (1, "bayes", 0.01)
    assert (found["answers"]["posterior"], found["exact"]["counts"]["tp"]) == (1 / 6, "99")
    assert document("bayes --prior 1e-400 --lr 1/3")["answers"]["posterior"] == "3.3333333333333333e-401"
    wide = json.loads(output(f"{SCREEN} --json --digits 20"), parse_float=Decimal)
    assert wide["answers"]["posterior"] == Decimal("0.16666666666666666667")


@pytest.mark.parametrize(
    ("check", "status"),
    [("posterior>0.5", 1), ("posterior <= 1/6", 0), ("posterior<1/6", 1), ("counts.tp=99", 0), ("ppv!=1/6", 1)],
)
def test_check_sets_the_status_and_still_prints(check, status):
    assert run([*SCREEN.split(), "-q", "--check", check])[:2] == (status, "0.166666666666667\n")


def test_check_compares_labels():
    assert run("bayes --prior a=0.5,b=0.5 --likelihood 0.1,0.2 --check best=b").status == 0


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (f"{SCREEN} --check posterior", "comparison"),
        (f"{SCREEN} --check 'counts>1'", "group"),
        (f"{SCREEN} --check 'postrior>1'", "'posterior'"),
        ("bayes --tp 0 --fp 3 --fn 0 --tn 30 --check 'sensitivity>0'", "undefined"),
        (f"{SCREEN} --get nothing", "counts.tp"),
        (f"{SCREEN} --digits 51", "limit of 50"),
        (f"{SCREEN} --digits 3 --digits 4", "more than once"),
        (f"{SCREEN} -q --json", "--json"),
        (f"{SCREEN} --format yaml", "markdown"),
        (f"{SCREEN} --level 95", "95%"),
        (f"{SCREEN} --sense 1", "--sens"),
        ("moments --data 1 2 3", "commas"),
        ("dist geometric --p 1e-5000 --le 3", "limit"),
        ("dist weibull --shape 1e400 --scale 1 --at 1", "limit"),
        ("baeys", "'bayes'"),
    ],
)
def test_bad_usage(command, words):
    assert words in refusal(command)


def test_a_fault_exits_3_with_no_traceback():
    script = "import probcli.commands.bayes as b, probcli.__main__ as m; b.vary = None; m.main()"
    done = process(["-c", script, *SCREEN.split()], PROBCLI_DEBUG="")
    assert done.returncode == 3
    assert "fault" in done.stderr and "Traceback" not in done.stderr


@pytest.mark.parametrize("name", ["", *probcli.COMMANDS])
def test_help_leads_with_examples(name):
    text = output(f"{name} -h")
    assert text.index(f"probcli {name}", text.index("\n", text.index("Usage"))) < text.index("Options")


def test_level_is_taken_by_commands_with_no_interval():
    assert output("dist normal --le 0 -q --level 0.9") == "0.5\n"
    assert "90%" in refusal("dist normal --level 90")


def test_version():
    assert output("--version") == output("dist normal --version") == f"probcli {probcli.__version__}\n"


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("ba", "bayes"),
        ("bayes --sensi", "--sensitivity"),
        ("dist binom", "binomial"),
        ("bayes --format ma", "markdown"),
    ],
)
def test_shell_completion(typed, offered):
    words = {"COMP_WORDS": f"probcli {typed}", "COMP_CWORD": str(len(typed.split()))}
    assert offered in process(["-m", "probcli"], _PROBCLI_COMPLETE="complete_bash", **words).stdout.split()


def test_a_closed_pipe_ends_quietly():
    command = [sys.executable, "-m", "probcli", "dist", "normal", "--sample", "10000000"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as writer:
        writer.stdout.readline()
        writer.stdout.close()
        assert (writer.stderr.read(), writer.wait()) == (b"", 0)


def test_an_ascii_terminal_gets_ascii():
    done = process(["-m", "probcli", *SCREEN.split(), "--result", "+,-"], LC_ALL="C", PYTHONIOENCODING="ascii")
    assert "P(+ | H)*P(H)" in done.stdout and "\\" not in done.stdout


def test_a_script_gets_its_labels_back_in_any_locale():
    done = process(["-m", "probcli", "smooth", "--counts", "é=1,λ=1", "-q"], PYTHONIOENCODING="ascii")
    assert done.stdout == "é\t0.5\nλ\t0.5\n"


def loaded(script, stdin=""):
    done = process(["-c", f"import sys\n{script}\nprint(*sys.modules, file=sys.stderr)"], stdin)
    assert done.returncode == 0, done.stderr
    return HEAVY & set(done.stderr.split())


@pytest.mark.parametrize(
    ("command", "allowed"),
    [
        (f"{SCREEN} -q", set()),
        (f"{SCREEN} --json", set()),
        (SCREEN, {"rich"}),
        ("dist normal --le 1.96 -q", {"flint"}),
        ("mle gaussian", {"rich", "chardet", "flint"}),
        ("moments -q", {"chardet"}),
        ("calc 'X,Y~die(6)' 'P(X>Y)' -q", set()),
        ("calc 'X~exponential(1)' 'P(X<2)'", {"rich"}),
        ("calc 'V~draw(13,deck)' 'P(shape(suits(V))=(4,4,3,2))' -q", set()),
    ],
)
def test_each_path_loads_only_what_it_needs(command, allowed):
    script = f"import shlex\nfrom probcli.cli.main import run\nassert run(shlex.split({command!r})) == 0"
    assert loaded(script, "1\n2\n4\n") <= allowed | {"typer"}


def test_the_python_api_loads_no_typer():
    assert not loaded("import probcli\n[getattr(probcli, name) for name in probcli.COMMANDS]")


def test_a_failed_check_says_which_and_its_value():
    done = run("moments --data 1,2,6 -q --check 'mean<2' --check 'mean>0'")
    assert (done.status, done.err) == (1, "--check 'mean<2' does not hold: mean is 3.\n")
    swept = run("dist binomial --n 2 --le 0 --sweep p=0.1,0.5 -q --check 'probability>0.5'")
    assert "probability is 0.25 for 0.5." in swept.err


def test_explain_adds_an_answer_with_its_working():
    text = output("mle bernoulli --successes 70 --trials 100 --explain aic")
    assert "124.173" in text.split("Answer")[-1]  # 2 − 2(70 ln 0.7 + 30 ln 0.3)
    assert "'aic'" in refusal("mle bernoulli --successes 70 --trials 100 --explain aicc2")


def test_title_and_fragment():
    assert output(f"{SCREEN} --title 'Problem 1'").startswith("Problem 1\n")
    fragment = output(f"{SCREEN} --format latex --fragment --title 50%")
    assert r"50\%" in fragment and "documentclass" not in fragment and "{document}" not in fragment
    assert "--format latex" in refusal(f"{SCREEN} --fragment")


def test_documents_have_charts_only_in_full():
    command = "dist binomial --n 7 --p 0.5 --le 2 --format markdown"
    assert "█" not in output(command) and "█" in output(f"{command} --full")


def test_closed_forms_for_scripts():
    assert document("calc 'X ~ die(6)' 'P(X > 4)'")["formulas"]["value"] == "1/3"
    assert output("calc 'X ~ die(6)' 'P(X > 4)' -q --formula") == "1/3\n"
    assert output("dist normal --le 1 -q --formula --digits 3") == "0.841\n"
    assert "-q" in refusal("dist normal --le 1 --formula")


def test_help_mentions_confidence_intervals():
    assert "confidence interval" in output("--help")


@pytest.mark.skipif(not os.access("/dev/full", os.W_OK), reason="needs /dev/full")
@pytest.mark.parametrize("redirected", [f"{SCREEN} >/dev/full", f"{SCREEN} -q >&-", "--help >/dev/full"])
def test_output_that_cannot_be_written_is_a_plain_error(redirected):
    done = in_shell(redirected)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1) and done.stderr.startswith("Error: ")


def test_notes_never_land_in_the_output():
    command = "moments --data 1,NA,3 -q"
    assert "Note" in run(command).err
    assert in_shell(f"{command} 2>&-").stdout == "2\n"


def in_shell(line):
    command = ["sh", "-c", f'exec "$0" -m probcli {line}', sys.executable]
    return subprocess.run(command, capture_output=True, text=True, cwd=ROOT)


@pytest.mark.parametrize(("terminal", "coloured"), [("xterm", True), ("dumb", False)])
def test_rich_decides_on_colour(terminal, coloured):
    done = process(["-m", "probcli", *SCREEN.split()], TERM=terminal, FORCE_COLOR="1", NO_COLOR="")
    assert ("\x1b[" in done.stdout) == coloured


def test_labels_survive_a_windows_console():
    command = [sys.executable, "-m", "probcli", "bayes", "--prior", "Müller=0.5,café=0.5", "--likelihood", "0.1,0.2"]
    done = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, cwd=ROOT)
    text = done.stdout.decode("cp1252")
    assert "Müller" in text and "café" in text and "\\" not in text


def test_a_plot_is_saved_whatever_matplotlib_is_set_to(tmp_path):
    (tmp_path / "matplotlibrc").write_text("text.usetex: True\nbackend: pgf\nfigure.dpi: 1\nsavefig.dpi: 1\n")
    command = ["-m", "probcli", "dist", "normal", "--le", "0", "-q", "--save-plot", tmp_path / "plot.png"]
    done = process(command, MPLBACKEND="absent", MATPLOTLIBRC=str(tmp_path))
    assert (done.stdout, done.returncode) == ("0.5\n", 0)
    assert int.from_bytes((tmp_path / "plot.png").read_bytes()[16:20]) == 1050  # Its width, in the PNG header.


def test_a_note_gives_the_get_for_what_an_option_asked():
    done = run("moments --data 1,2,6 --median -q")
    assert done.out == "3\n" and done.err.endswith("use --get median.\n")
    assert not run("moments --data 1,2,6 -q").err


def test_a_statement_may_start_with_a_minus_sign():
    assert output("calc 'X ~ uniform(a, 2)' '-1 < a < 1' 'E[2X]' -q") == "a + 2\n"
    assert output("calc -q 'X ~ die(3)' '-E[X]'") == "-2\n"
    assert output("calc 'X ~ normal(m, 1)' 'E[X]' --solve m --target -1.5 -q") == "-1.5\n"
    assert "No such option" in refusal("calc 'X ~ die(3)' 'E[X]' -z")
