"""Whatever the options, only an answer or a clear refusal comes out. A fault raises, as `run` sets PROBCLI_DEBUG."""

import json
import re
import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from problems import PROBLEMS, piped
from support import flatten, run

import probcli
from probcli.cli.build import options_of, spellings

NUMBERS = ["0", "1", "-1", "2", "0.5", "1/3", "1000", "1e9", "1e30", "1e-30", "1e400", "1e-400", "1e999999999"]
NUMBERS += ["1e-999999999", "0.999999999999999999999", "sqrt(2)", "sqrt(2)/2", "inf", "nan"]
WORDS = [*NUMBERS, "", " ", "x", "g", "a=1", "1,1", "1,2,3", "0,0", "9^9^9^9", "(", "[red]\x1b", "flat", "n=1..3"]
FORMS = ["", "-q", "--brief", "--json", "--format latex", "--format markdown", "--format csv", "--digits 50"]


@st.composite
def command_lines(draw, name):
    """A sound problem with some of its numbers or options disturbed."""
    words = draw(st.sampled_from(PROBLEMS[name])).split()
    options = options_of(getattr(probcli, name))
    extras = [(spellings(key, o)[0].split("/")[0], o.kind) for key, o in options.items() if "argument" not in o.kind]
    for change in draw(st.lists(st.sampled_from(["number"] * 4 + ["word", "add", "drop"]), min_size=1, max_size=3)):
        at = draw(st.integers(0, len(words) - 1))
        numbers = [(i, m) for i, word in enumerate(words) for m in re.finditer(r"(?<![\w.])[\d.]+(?!\w)", word)]
        if change == "number" and numbers:
            at, match = draw(st.sampled_from(numbers))
            words[at] = words[at][: match.start()] + draw(st.sampled_from(NUMBERS)) + words[at][match.end() :]
        elif change == "add":
            flag, kind = draw(st.sampled_from(extras or [("--exact", "flag")]))
            words += [flag] if kind == "flag" else [flag, draw(st.sampled_from(WORDS))]
        elif change == "drop" and len(words) > 2:
            del words[at : at + 2]
        elif not words[at].startswith("-"):
            words[at] = draw(st.sampled_from(WORDS))
    return [name, *words, *draw(st.sampled_from(FORMS)).split()]


def check(arguments):
    done = run(arguments, piped(arguments[0]))
    assert done.status in (0, 2), shlex.join(arguments)
    assert "\x1b" not in done.out + done.err
    if done.status == 2:
        assert done.err.startswith("Error: ") and not done.out
    elif not any("nan" in word for word in arguments):
        assert not re.search(r"\bnan\b", done.out, re.I)
    if done.status == 0 and "--json" in arguments:
        for name, value in flatten(json.loads(done.out)["answers"]).items():
            if re.match(r"(probability|posterior|accuracy|p_highest|smoothed|marginal)\b", name):
                assert value is None or 0 <= float(value) <= 1


@pytest.mark.parametrize("name", probcli.COMMANDS)
@settings(max_examples=settings().max_examples // 3)
@given(data=st.data())
def test_an_answer_or_a_refusal(name, data):
    check(data.draw(command_lines(name)))
