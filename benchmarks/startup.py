"""How long a small problem takes, whole process, against R and SciPy."""

import random
import tempfile
from pathlib import Path

from harness import PROBCLI, PYTHON, available, measure, report

RUNS = 30
BAYES = "bayes --prior 0.01 --sens 0.99 --spec 0.95"
AGAINST_R = {BAYES: 0.95, f"{BAYES} -q": 0.7, "dist normal --le 1.96 -q": 0.85}


def main() -> None:
    if available("Rscript"):
        commands = {name: f"{PROBCLI} {name}" for name in AGAINST_R}
        costs = measure(commands | {"R": "Rscript -e 'pbinom(3,10,0.5)'"}, RUNS)
        for name, target in AGAINST_R.items():
            report(f"{name.replace(BAYES, 'bayes')} / R", costs[name].seconds, costs["R"].seconds, target)

    with tempfile.TemporaryDirectory() as folder:
        draws, data = random.Random(1), Path(folder, "heights.csv")
        data.write_text("height\n" + "".join(f"{draws.gauss(170, 8):.1f}\n" for _ in range(100)))
        script = f"import numpy, scipy.stats; print(scipy.stats.norm.fit(numpy.loadtxt({str(data)!r}, skiprows=1)))"
        costs = measure({"ours": f"{PROBCLI} mle gaussian {data}", "scipy": f'{PYTHON} -c "{script}"'}, RUNS // 3)
        report("mle gaussian, 100 rows / scipy.stats", costs["ours"].seconds, costs["scipy"].seconds, 0.4)


if __name__ == "__main__":
    main()
