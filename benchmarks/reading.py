"""Ten million piped rows of five columns into `mle gaussian -c x`, against datamash and polars.

Then other ways of reading a million rows, against `moments` on them.
"""

import shlex
import sys
import tempfile
from multiprocessing import get_context
from pathlib import Path

from harness import PROBCLI, PYTHON, available, measure, report

ROWS = 10_000_000
POLARS = "import sys, polars; x = polars.read_csv(sys.stdin.buffer, columns=['x'])['x']; print(x.mean(), x.var(ddof=0))"


def write(path: Path, rows: int) -> None:
    import numpy as np
    import pyarrow as pa
    from pyarrow import csv

    random = np.random.default_rng(0)
    table = pa.table(
        {
            "id": np.arange(rows),
            "x": random.normal(50, 10, rows).round(6),
            "y": random.lognormal(0, 1, rows).round(4),
            "k": random.poisson(3, rows),
            "group": pa.array(["north", "south", "east", "west"]).take(random.integers(4, size=rows)),
        }
    )
    with path.open("wb") as file:
        file.write(",".join(table.column_names).encode() + b"\n")
        csv.write_csv(table, file, csv.WriteOptions(include_header=False, quoting_style="none"))


def against_moments(million: Path, runs: int) -> None:
    exact = million.with_name("exact.csv")
    with million.open("rb") as file:
        exact.write_bytes(file.read(2 << 20).rpartition(b"\n")[0])
    large, small = shlex.quote(str(million)), shlex.quote(str(exact))
    others = {
        "joint on a million rows": (f"joint {large} -c k,group", 2),
        "A file just under 2 MiB": (f"moments {small} -c x", 1),
        "--where and two columns of --by": (f"moments {large} -c x --where 'y > 1 and group != east' --by group,k", 2),
    }
    commands = {name: f"{PROBCLI} {command} -q 2>/dev/null" for name, (command, _) in others.items()}
    costs = measure({"moments": f"{PROBCLI} moments {large} -c x -q", **commands}, runs)
    for name, (_, target) in others.items():
        report(f"{name} / moments", costs[name].seconds, costs["moments"].seconds, target)


def main(runs: int = 5) -> None:
    with tempfile.TemporaryDirectory() as folder:
        files = {rows: Path(folder, f"{rows}.csv") for rows in (ROWS, ROWS // 10)}
        # In another process, as a child's peak memory starts from that of its parent.
        with get_context("spawn").Pool(1) as writer:
            writer.starmap(write, [(path, rows) for rows, path in files.items()])
        pipe, short_pipe = (f"cat {shlex.quote(str(path))} |" for path in files.values())
        fit = f"{PROBCLI} mle gaussian -c x"
        commands = {"probcli": f"{pipe} {fit}", "a tenth": f"{short_pipe} {fit}"}
        if available("datamash"):
            commands["datamash"] = f"{pipe} datamash -t, --header-in mean 2 pvar 2"
        if available("polars", module=True):
            commands["polars"] = f"{pipe} {PYTHON} -c {shlex.quote(POLARS)}"
        costs = measure(commands, runs)
        against_moments(files[ROWS // 10], runs)
    ours = costs["probcli"]
    for peer, target in (("datamash", 0.35), ("polars", 1.5)):
        if peer in costs:
            report(f"10 million piped rows / {peer}", ours.seconds, costs[peer].seconds, target)
    report("Peak memory / 150 MB", ours.megabytes, 150, 1, "MB")
    report("Peak memory, 10 million rows / 1 million", ours.megabytes, costs["a tenth"].megabytes, 1.3, "MB")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
