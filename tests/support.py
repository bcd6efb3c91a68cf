"""Running probcli in process, as a shell would."""

import io
import json
import os
import shlex
from contextlib import redirect_stderr, redirect_stdout
from decimal import MAX_EMAX, MIN_EMIN, Decimal, localcontext
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from probcli.cli.main import run as run_cli
from probcli.core.errors import Limit

ROOT = Path(__file__).parent.parent
PATIENT = Limit(300, "seconds in a test")


class Run(NamedTuple):
    status: int
    out: str
    err: str


def run(command, stdin="", columns=80):
    """`command` is the text after `probcli`, or a list of arguments. `stdin` is text or bytes."""
    arguments = shlex.split(command) if isinstance(command, str) else [str(word) for word in command]
    piped = io.TextIOWrapper(io.BufferedReader(io.BytesIO(stdin.encode() if isinstance(stdin, str) else stdin)))
    out, err = (io.TextIOWrapper(io.BytesIO(), encoding="utf-8", errors="backslashreplace") for _ in range(2))
    with (
        mock.patch("sys.stdin", piped),
        mock.patch.dict(os.environ, COLUMNS=str(columns), PROBCLI_DEBUG="1"),
        redirect_stdout(out),
        redirect_stderr(err),
    ):
        status = run_cli(arguments)
    return Run(status, *(stream.detach().getvalue().decode() for stream in (out, err)))


def output(command, stdin="", columns=80):
    # Whether an answer is right must not depend on how fast the machine is.
    with mock.patch("probcli.core.calc.solving.SECONDS", PATIENT), mock.patch("probcli.commands.vary.SECONDS", PATIENT):
        done = run(command, stdin, columns)
    assert done.status == 0, done.err
    return done.out


def document(command, stdin=""):
    """The JSON of a command that succeeds."""
    return json.loads(output(f"{command} --json" if isinstance(command, str) else [*command, "--json"], stdin))


def flatten(tree, prefix=""):
    flat = {}
    for name, value in tree.items():
        flat |= flatten(value, f"{prefix}{name}.") if isinstance(value, dict) else {prefix + name: value}
    return flat


def answers(command, stdin=""):
    """The answers by dotted name."""
    return flatten(document(command, stdin)["answers"])


def exact(command, stdin=""):
    """The exact answers by dotted name, as Fractions."""
    return {name: Fraction(text) for name, text in flatten(document(command, stdin)["exact"]).items()}


def refusal(command, stdin=""):
    """The message of a command that is refused as it should be: status 2, and no output."""
    done = run(command, stdin)
    assert (done.status, done.out) == (2, ""), done
    return done.err


def close(got, want, rel=1e-14):
    """Relative agreement at any exponent. Either side may be a string."""
    with localcontext(prec=80, Emax=MAX_EMAX, Emin=MIN_EMIN):
        got, want = (
            Decimal(x.numerator) / x.denominator if isinstance(x, Fraction) else Decimal(str(x)) for x in (got, want)
        )
        return got == want or abs(got - want) <= abs(want) * Decimal(str(rel))
