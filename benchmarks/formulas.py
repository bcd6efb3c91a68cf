"""How long a formula takes, whole process, against R's start and against SymPy."""

from harness import PROBCLI, PYTHON, available, measure, report

RUNS = 30
SYMPY_STATS = (
    "from sympy import Symbol, exp, simplify; from sympy.stats import E, Normal; "
    "print(simplify(E(exp(Normal('X', Symbol('mu', real=True), Symbol('sigma', positive=True))))))"
)
# Each problem, with its peer and the greatest ratio that is aimed at.
PROBLEMS = {
    "1 − e⁻² / R": ("'X ~ exponential(1)' 'P(X < 2)'", "Rscript -e 'pexp(2)'", 1),
    "E[exp X] with letters / sympy.stats": (
        "'X ~ normal(mu, sd=sigma)' 'E[exp(X)]'",
        f'{PYTHON} -c "{SYMPY_STATS}"',
        0.6,
    ),
    "density of Exp(a) + Exp(b) / import sympy": (
        "'X ~ exponential(a)' 'Y ~ exponential(b)' 'pdf(X + Y)'",
        f"{PYTHON} -c 'import sympy'",
        2,
    ),
}


def main() -> None:
    for name, (statements, peer, target) in PROBLEMS.items():
        if not peer.startswith("Rscript") or available("Rscript"):
            costs = measure({"ours": f"{PROBCLI} calc {statements}", "peer": peer}, RUNS)
            report(name, costs["ours"].seconds, costs["peer"].seconds, target)


if __name__ == "__main__":
    main()
