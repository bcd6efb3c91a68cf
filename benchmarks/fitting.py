"""`mle gamma` and `mle weibull` on a five-column CSV, against numpy.loadtxt with scipy.stats' fit; and
`mle gaussian --by` on many small groups, against a pandas groupby.

python benchmarks/fitting.py [ROWS]
"""

import shlex
import sys
import tempfile
from pathlib import Path

import numpy as np
from harness import PROBCLI, PYTHON, available, measure, report

# Each family's column, its name in SciPy, and the most of SciPy's time that it may take.
FITS = {"gamma": (0, "gamma", 0.5), "weibull": (1, "weibull_min", 0.25)}
GROWTH, PIECE = 10, 20_000
GROUPS, GROUP_SIZE = 10_000, 10


def write(path: Path, rows: int) -> str:
    """In pieces, as a child's peak memory starts from this process's."""
    rng = np.random.default_rng(1)
    with path.open("w") as file:
        file.write("gamma,weibull,a,b,c\n")
        for done in range(0, rows, PIECE):
            size = min(PIECE, rows - done)
            columns = [rng.gamma(2.5, 3, size), 40 * rng.weibull(1.7, size), *rng.normal(50, 10, (3, size))]
            file.write("%.7g,%.7g,%.7g,%.7g,%.7g\n" * size % tuple(np.transpose(columns).ravel().tolist()))
    return shlex.quote(str(path))


def scipy_fit(path: str, column: int, name: str) -> str:
    read = f"x = numpy.loadtxt(sys.argv[1], delimiter=',', skiprows=1, usecols={column})"
    script = f"import sys, numpy, scipy.stats; {read}; print(scipy.stats.{name}.fit(x, floc=0))"
    return f"{PYTHON} -c {shlex.quote(script)} {path}"


def many_groups(path: Path) -> None:
    values = np.random.default_rng(1).normal(50, 10, GROUPS * GROUP_SIZE)
    path.write_text("g,x\n" + "".join(f"g{row // GROUP_SIZE},{x:.5g}\n" for row, x in enumerate(values)))
    script = (
        "import sys, pandas; x = pandas.read_csv(sys.argv[1]).groupby('g').x; "
        "print(pandas.concat([x.mean(), x.var(ddof=0), x.std(ddof=0)], axis=1).to_csv())"
    )
    file = shlex.quote(str(path))
    commands = {
        "ours": f"{PROBCLI} mle gaussian {file} --by g -q",
        "pandas": f"{PYTHON} -c {shlex.quote(script)} {file}",
    }
    cost = measure(commands, runs=5)
    report(f"mle gaussian --by, {GROUPS:,} groups, against pandas", cost["ours"].seconds, cost["pandas"].seconds, 10)


def main(rows: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        if available("pandas", module=True):
            many_groups(Path(folder, "groups.csv"))
        small, large = write(Path(folder, "small.csv"), rows), write(Path(folder, "large.csv"), rows * GROWTH)
        for family, (column, name, target) in FITS.items():
            ours = f"{PROBCLI} mle {family} -c {family}"
            cost = measure({"ours": f"{ours} {small}", "scipy": scipy_fit(small, column, name)}, runs=11)
            grown = measure({"ours": f"{ours} {large}"}, runs=1)["ours"]
            report(f"mle {family}, {rows:,} rows, against SciPy", cost["ours"].seconds, cost["scipy"].seconds, target)
            report(f"  time at {GROWTH} times the rows", grown.seconds, cost["ours"].seconds, GROWTH)
            report(f"  memory at {GROWTH} times the rows", grown.megabytes, cost["ours"].megabytes, GROWTH, "MB")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
