"""The working of gambler's ruin, whose first-step equations have a solution in closed form."""

from probcli.core.formula.closed import is_zero
from probcli.core.formula.expr import Expr, Sym, substituted
from probcli.core.markov.chain import Chain
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import Cell, say
from probcli.core.solution.work import Work


def _symbols(chain: Chain, state: int) -> tuple[Sym, Sym, Sym, Sym]:
    """The chances of a step up and down, and how far above the bottom the `state` and the top are."""
    return Sym("p", chain.rows[1][2]), Sym("q", chain.rows[1][0]), Sym("k", state), Sym("N", len(chain.states) - 1)


def show_chance(work: Work, chain: Chain, state: int, chance: Number) -> None:
    """The chance of ending at the top, with the numbers of one state."""
    p, q, k, n = _symbols(chain, state)
    top = chain.states[-1]
    state_chance_equation(work, chain.states[0], top, n.value)
    is_fair = is_zero(p.value - q.value)
    r = q / p if is_fair or chain.has_letters else work.let("r", q / p, "Their ratio")
    symbol = f"P(end in {top} | X₀ = {chain.states[state]})"
    _worked(work, chain, "Sum the first k differences", symbol, chance_formula(is_fair, r, k, n), chance)


def chance_formula(is_fair: bool, r: Expr, k: Expr, n: Expr) -> Expr:
    """The chance of ending at N from k, where r is q/p."""
    return k / n if is_fair else (1 - r**k) / (1 - r**n)


def time_formula(is_fair: bool, drift: Expr, k: Expr, n: Expr, chance: Expr) -> Expr:
    """The mean duration, where the drift is q − p."""
    return k * (n - k) if is_fair else (k - n * chance) / drift


def state_chance_equation(work: Work, bottom: str, top: str, length: Cell) -> None:
    """The first-step equation for the chance, as far as its differences."""
    p, q = Sym("p"), Sym("q")
    work.explain("Let hₖ be the chance of ending at {} from k steps above {}.", top, bottom)
    top_end = length if length == Sym("N") else say("N = {}", length)
    remark = say("Here q = 1 − p. At the ends, h is 0 for k = 0 and 1 for k = {}.", top_end)
    work.state("First-step equation", "hₖ", p * Sym("hₖ₊₁") + q * Sym("hₖ₋₁"), remark=remark)
    remark = say("They form a geometric sequence, and the N of them sum to 1.")
    work.state("The differences", Sym("hₖ₊₁") - Sym("hₖ"), q / p * (Sym("hₖ") - Sym("hₖ₋₁")), remark=remark)


def state_time_equation(work: Work) -> None:
    """The first-step equation for the duration."""
    remark = "The mean duration tₖ is 0 at both ends. Putting in the formula below shows that it is the solution."
    equation = 1 + Sym("p") * Sym("tₖ₊₁") + Sym("q") * Sym("tₖ₋₁")
    work.state("First-step equation", "tₖ", equation, remark=remark, id="first_step_time")


def show_time(work: Work, chain: Chain, state: int, chance: Number, time: Number) -> None:
    """The mean duration from a state that has this chance of ending at the top."""
    p, q, k, n = _symbols(chain, state)
    state_time_equation(work)
    formula = time_formula(is_zero(p.value - q.value), q - p, k, n, Sym("hₖ", chance))
    _worked(work, chain, "Mean duration", chain.symbol("t", state).name, formula, time)


def _worked(work: Work, chain: Chain, title: str, symbol: str, formula: Expr, value: Number) -> None:
    if chain.has_letters:
        work.state(title, symbol, formula, value=value, remark="The first form needs p ≠ q, and the last does not.")
    else:
        work.state(title, symbol, formula, substituted(formula), value=value)
