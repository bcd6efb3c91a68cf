"""The working of gambler's ruin, whose first-step equations have a solution in closed form."""

from collections.abc import Sequence

from probcli.core.formula.closed import is_zero
from probcli.core.formula.expr import Expr, Sym
from probcli.core.markov.chain import Chain
from probcli.core.solution.blocks import say
from probcli.core.solution.work import Work


def _symbols(chain: Chain) -> tuple[Sym, Sym, Sym]:
    """The chances of a step up and down, and the distance between the ends."""
    return Sym("p", chain.rows[1][2]), Sym("q", chain.rows[1][0]), Sym("N", len(chain.states) - 1)


def _chance(chain: Chain, i: int) -> Expr:
    p, q, n = _symbols(chain)
    k = Sym("k", i)
    return k / n if is_zero(p.value - q.value) else (1 - (q / p) ** k) / (1 - (q / p) ** n)


def show_chance(work: Work, chain: Chain, origins: Sequence[int]) -> None:
    """The chance of ending at the top, worked for the middle one of the `origins`."""
    p, q, n = _symbols(chain)
    bottom, top = chain.states[0], chain.states[-1]
    meaning = (
        "hₖ is the chance of ending at {} from k above {}, and q = 1 − p. It is 0 for k = 0, and 1 for k = N = {}."
    )
    recurrence = p * Sym("hₖ₊₁") + q * Sym("hₖ₋₁")
    work.state("First-step equation", "hₖ", recurrence, remark=say(meaning, top, bottom, n.value))
    differences = "So each difference hₖ₊₁ − hₖ is q/p times the one before, and the N of them sum to 1."
    i = _example(chain, origins)
    work.let(f"P(end in {top} | X₀ = {chain.states[i]})", _chance(chain, i), "Sum the differences", remark=differences)


def show_time(work: Work, chain: Chain, origins: Sequence[int]) -> None:
    """The mean duration, worked for the same state as the chance."""
    p, q, n = _symbols(chain)
    i = _example(chain, origins)
    k, h = Sym("k", i), Sym("hₖ", _chance(chain, i).value)
    duration = k * (n - k) if is_zero(p.value - q.value) else (k - n * h) / (q - p)
    remark = say("This solves tₖ = {}, and is 0 at both ends.", 1 + p * Sym("tₖ₊₁") + q * Sym("tₖ₋₁"))
    work.let(chain.symbol("t", i).name, duration, "Mean duration", remark=remark)


def _example(chain: Chain, origins: Sequence[int]) -> int:
    return origins[len(origins) // 2] if origins else len(chain.states) // 2
