"""The promise to scripts: no command, flag, Python argument, answer name or JSON key that was released goes away.

`python tests/test_promise.py` adds whatever is new to promised.json. It removes nothing.
"""

import inspect
import json
from pathlib import Path

import pytest
from problems import EVERY, piped
from support import document, flatten

import probcli
from probcli.cli.build import options_of
from probcli.cli.main import app
from probcli.core.families import NAMES

PINS = Path(__file__).with_name("promised.json")


def flags(words):
    command = app()
    for word in words.split()[1:]:
        command = command.commands[word]
    spellings = [flag for option in command.params for flag in (*option.opts, *option.secondary_opts)]
    return [flag for flag in spellings if flag.startswith("-")] + list(getattr(command, "commands", ()))


def arguments(name):
    found = getattr(probcli, name)
    if inspect.isclass(found):
        return [member for member in vars(found) if not member.startswith("_")]
    parameters = inspect.signature(found).parameters.values()
    return [*(p.name for p in parameters if p.kind != p.VAR_KEYWORD), *options_of(found)]


def answer_names(problem):
    return list(flatten(document(problem.split(), piped(problem))["answers"]))


def json_keys(problem):
    found = document(problem.split())
    return [*found, *(f"{part}.{key}" for part in ("steps", "tables") for key in found[part][0])]


FAMILIES = [name for family, aliases in NAMES.items() for name in (family, *aliases)]
KINDS = {
    "flags": (
        flags,
        ["probcli", *(f"probcli {name}" for name in [*probcli.COMMANDS, "sheet", *(f"dist {f}" for f in FAMILIES)])],
    ),
    "python": (arguments, [*probcli.COMMANDS, "Result"]),
    "answers": (answer_names, [problem for problem in EVERY if "--sample" not in problem]),
    "json": (json_keys, EVERY[:1]),
}


@pytest.mark.parametrize("kind", KINDS)
def test_what_was_released_is_still_there_and_what_is_new_is_pinned(kind):
    offered, subjects = KINDS[kind]
    pinned = json.loads(PINS.read_text(encoding="utf-8"))[kind]
    for subject in {*pinned, *subjects}:
        promised, found = set(pinned.get(subject, "").split()), set(offered(subject))
        assert promised <= found, f"{subject} no longer has what scripts rely on"
        assert found <= promised, f"{subject} has something new: run python tests/test_promise.py"


if __name__ == "__main__":
    pins = json.loads(PINS.read_text(encoding="utf-8"))
    for kind, (offered, subjects) in KINDS.items():
        pinned = pins.setdefault(kind, {})
        for subject in dict.fromkeys([*pinned, *subjects]):
            pinned[subject] = " ".join(sorted({*pinned.get(subject, "").split(), *offered(subject)}))
    PINS.write_text(json.dumps(pins, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
