"""Whole-process times and memory, as ratios to a peer measured in the same run."""

import os
import shlex
import shutil
import statistics
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

PYTHON = shlex.quote(sys.executable)
PROBCLI = shlex.quote(str(Path(sys.executable).with_name("probcli")))


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def once(command: str) -> Cost:
    """Run a shell command. The memory is the peak of its largest process."""
    started = time.perf_counter()
    process = subprocess.Popen(command, shell=True, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"Exit status {process.returncode} from: {command}")
    kilobytes = usage.ru_maxrss / (1024 if sys.platform == "darwin" else 1)
    return Cost(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, kilobytes / 1024)


def measure(commands: dict[str, str], runs: int) -> dict[str, Cost]:
    """Each command's median cost, after a warm-up. They take turns, so that a busy spell slows all alike."""
    rounds = [{name: once(command) for name, command in commands.items()} for _ in range(runs + 1)][1:]
    return {
        name: Cost(*map(statistics.median, zip(*(costs[name] for costs in rounds), strict=True))) for name in commands
    }


def available(peer: str, module: bool = False) -> bool:
    """Whether a program or Python module is installed; says so if it is not."""
    found = bool(find_spec(peer) if module else shutil.which(peer))
    if not found:
        print(f"{peer} is not installed, so the comparison with it is skipped.")
    return found


def report(what: str, ours: float, theirs: float, target: float, unit: str = "s") -> None:
    ratio = ours / theirs
    verdict = "met" if ratio <= target else "MISSED"
    print(f"{what:<52} {ours:7.3f} / {theirs:7.3f} {unit:<2} = {ratio:5.2f}   target {target:g}: {verdict}")
