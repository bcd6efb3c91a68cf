"""`classify --features` and `joint` on a million rows. Run as `python benchmarks/tables.py`."""

import math
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import PROBCLI, PYTHON, available, measure, once, report

ROWS = 1_000_000
FEATURES, CASE = "a,b,c,d", "0.5,1,1.5,2"

# In a process of its own, as a child's peak memory starts from its parent's.
WRITER = f"""
import sys, numpy as np
chance = np.random.default_rng(1)
kinds, sites = chance.integers(3, size={ROWS}), chance.integers(5, size={ROWS})
numbers = chance.normal(size=({ROWS}, 4)) + kinds[:, None]
with open(sys.argv[1], "w") as file:
    file.write("kind,site,{FEATURES}\\n")
    np.savetxt(file, np.column_stack([kinds, sites, numbers]), "k%d,s%d,%.4f,%.4f,%.4f,%.4f")
"""

PEER = f"""
import sys, pandas as pd
from sklearn.naive_bayes import GaussianNB
rows = pd.read_csv(sys.argv[1])
model = GaussianNB(var_smoothing=0).fit(rows["{FEATURES}".split(",")].to_numpy(), rows["kind"])
print(model.predict_proba([[{CASE}]])[0, 0])
"""


def classify(path: str) -> None:
    options = f"--label kind --features {FEATURES} --predict {CASE} --get posterior.k0 2>/dev/null"
    commands = {"ours": f"{PROBCLI} classify {path} {options}", "theirs": f"{PYTHON} -c {shlex.quote(PEER)} {path}"}
    ours, theirs = (float(subprocess.check_output(command, shell=True)) for command in commands.values())
    if not math.isclose(ours, theirs, rel_tol=1e-8):
        sys.exit(f"The posterior is {ours}, but scikit-learn's is {theirs}.")
    costs = measure(commands, runs=3)
    report("classify --features / pandas and scikit-learn", costs["ours"].seconds, costs["theirs"].seconds, 0.6)
    report("the same in CPU time", costs["ours"].cpu_seconds, costs["theirs"].cpu_seconds, 0.6)
    report("its memory / 200 MB", costs["ours"].megabytes, 200, 1, "MB")
    tenfold = once(f"(cat {path}; for _ in $(seq 9); do tail -n +2 {path}; done) | {PROBCLI} classify - {options}")
    report("its memory at ten times the rows / at 10⁶", tenfold.megabytes, costs["ours"].megabytes, 1.1, "MB")


def joint(path: str) -> None:
    commands = {"joint": f"{PROBCLI} joint {path} -c kind,site -q", "moments": f"{PROBCLI} moments {path} -c a,b -q"}
    costs = measure(commands, runs=3)
    report("joint / moments, two columns each", costs["joint"].seconds, costs["moments"].seconds, 2)
    report("the same in CPU time", costs["joint"].cpu_seconds, costs["moments"].cpu_seconds, 2)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        rows = Path(scratch, "rows.csv")
        subprocess.run([sys.executable, "-c", WRITER, rows], check=True)
        if available("sklearn", module=True) and available("pandas", module=True):
            classify(shlex.quote(str(rows)))
        joint(shlex.quote(str(rows)))
