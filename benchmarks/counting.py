"""How long a bridge hand's shape takes, whole process, against R's start-up."""

from harness import PROBCLI, available, measure, report

RUNS = 20


def main() -> None:
    if not available("Rscript"):
        return
    ours = {
        "a bridge hand's shape": f"{PROBCLI} calc 'V ~ draw(13, deck)' 'P(shape(suits(V)) = (4, 4, 3, 2))'",
        "a full house": f"{PROBCLI} calc 'V ~ draw(5, deck)' 'P(shape(ranks(V)) = (3, 2))'",
        "a shared birthday": f"{PROBCLI} calc 'V ~ repeat(23, 1..365)' 'P(distinct(V) < 23)'",
    }
    costs = measure(ours | {"R": "Rscript -e 'pbinom(3,10,0.5)'"}, RUNS)
    for name in ours:
        report(f"{name} / R", costs[name].seconds, costs["R"].seconds, 1.1)


if __name__ == "__main__":
    main()
