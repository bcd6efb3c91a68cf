"""How long a ruin chain of 200 states takes, whole process, against R's start-up."""

import tempfile
from pathlib import Path

from harness import PROBCLI, available, measure, report

RUNS = 20
STATES = 200


def main() -> None:
    if not available("Rscript"):
        return
    with tempfile.TemporaryDirectory() as folder:
        last, moves = STATES - 1, Path(folder, "ruin.csv")
        inner = "".join(f"{i},{i - 1},0.6\n{i},{i + 1},0.4\n" for i in range(1, last))
        moves.write_text(f"from,to,p\n0,0,1\n{inner}{last},{last},1\n")
        ours = {
            f"ruin, {STATES} states": f"{PROBCLI} markov --walk 0..{last} --p 0.4",
            "the same from a file of moves": f"{PROBCLI} markov {moves}",
            "two states, a billion steps": f"{PROBCLI} markov --matrix '0.9,0.1; 0.5,0.5' --start 1 --steps 1e9",
        }
        costs = measure(ours | {"R": "Rscript -e 'pbinom(3,10,0.5)'"}, RUNS)
    for name in ours:
        report(f"{name} / R", costs[name].seconds, costs["R"].seconds, 2)


if __name__ == "__main__":
    main()
