"""A thousand binomial problems in one process, against an R script that reads and writes the same CSV."""

import random
import tempfile
from pathlib import Path

from harness import PROBCLI, available, measure, report

ROWS, RUNS = 1_000, 9


def main() -> None:
    if not available("Rscript"):
        return
    rng = random.Random(1)
    sizes = [rng.randint(5, 200) for _ in range(ROWS)]
    with tempfile.TemporaryDirectory() as folder:
        problems = Path(folder, "problems.csv")
        problems.write_text("n,p,le\n" + "".join(f"{n},{rng.randint(1, 99) / 100},{rng.randrange(n)}\n" for n in sizes))
        script = f'd <- read.csv("{problems}"); d$probability <- pbinom(d$le, d$n, d$p); write.csv(d, row.names=FALSE)'
        costs = measure({"ours": f"{PROBCLI} dist binomial --each {problems}", "R": f"Rscript -e '{script}'"}, RUNS)
    report("dist binomial --each, 1,000 rows / R", costs["ours"].seconds, costs["R"].seconds, 4)


if __name__ == "__main__":
    main()
