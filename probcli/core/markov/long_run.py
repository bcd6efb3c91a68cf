"""The long run: stationary distributions, return times, reversibility, and the limit of Pⁿ."""

from collections.abc import Sequence
from functools import partial

from probcli.core.formula.closed import is_zero
from probcli.core.formula.expr import Num, Sym, sum_of
from probcli.core.formula.operators import equals, implies
from probcli.core.markov import equations
from probcli.core.markov.chain import ByState, Chain
from probcli.core.markov.classes import names
from probcli.core.markov.equations import Substitution, term
from probcli.core.markov.hitting import chances_of_ending
from probcli.core.markov.layout import FEW, answer_pairs, column, conclude_each, grid, has_room_for_pairs
from probcli.core.markov.letters import added, reciprocal, tidy
from probcli.core.numeric.real import INF, Number
from probcli.core.solution.blocks import Cell, say
from probcli.core.solution.tables import table
from probcli.core.solution.work import Work


def long_run(work: Work, chain: Chain) -> None:
    """Offer each answer on the long run as a part of the working."""
    name = "stationary" if len(chain.closed) == 1 else "class_stationary"
    shares = work.part([name], partial(_stationary, work, chain, name))
    work.part(["return_time"], lambda: _return_times(work, chain, shares()))
    work.part(["reversible"], lambda: _reversible(work, chain, shares()))
    if has_limit(chain):
        work.part(["limit"], lambda: _limit(work, chain, shares()))


def has_limit(chain: Chain) -> bool:
    """Whether Pⁿ converges."""
    return all(chain.period(members) == 1 for members in chain.closed)


def _stationary(work: Work, chain: Chain, name: str) -> ByState:
    """Each recurrent state's share of the time in its own class, and 0 for a transient state."""
    shares: dict[int, Number] = dict.fromkeys(chain.positions, 0)
    if chain.transient:
        work.explain("A stationary distribution is 0 on the transient states: {}.", names(chain, chain.transient))
    for members in chain.closed:
        shares |= _within_class(work, chain, members)
    for i, share in shares.items():
        work.answer((name, chain.states[i]), share)
    if len(chain.closed) == 1:
        meaning = "The long-run share of time, and the limit from any start."
        if not has_limit(chain):
            meaning = "The long-run share of time. The chain is periodic, so Pⁿ has no limit."
        conclude_each(work, chain, partial(chain.symbol, "π"), shares, meaning)
        return shares
    for members in chain.closed[:FEW]:
        within = say("The stationary distribution within the class of {}.", names(chain, members))
        conclude_each(work, chain, partial(chain.symbol, "π"), {i: shares[i] for i in members}, within)
    meaning = "The long run depends on the start." if has_limit(chain) else "A class is periodic, so Pⁿ has no limit."
    work.conclude("Stationary distributions", say("any mixture of the {} classes' own", len(chain.closed)), meaning)
    return shares


def _within_class(work: Work, chain: Chain, members: Sequence[int]) -> ByState:
    """Solve πP = π on a closed class: first each π as a multiple of the first state's, and then their sum."""
    first, *rest = members
    if not rest:
        return {first: 1}
    inflows = _inflows(chain, members)
    pi = partial(chain.symbol, "π")

    def balance(j: int) -> list[Cell]:
        return [chain.states[j], equals(pi(j), sum_of(term(p, pi(i)) for i, p in inflows[j].items()))]

    work.show(lambda: table("Balance equations, π = πP", ["State", "Equation"], members, balance))
    weights = {j: {i: p for i, p in inflows[j].items() if i != first} for j in rest}
    Substitution(chain, "π", weights, chain.rows[first], pi(first)).show(work)
    multiples = {first: 1, **equations.solve(weights, [chain.rows[first]])[0]}
    share = reciprocal(added(multiples.values()))
    summed = equals(sum_of(term(multiple, pi(first)) for multiple in multiples.values()), 1)
    remark = say("The others are the multiples of {} above.", pi(first))
    work.state("The probabilities sum to 1", implies(summed, equals(pi(first), share)), remark=remark)
    return {i: tidy(multiple * share) for i, multiple in multiples.items()}


def _inflows(chain: Chain, members: Sequence[int]) -> dict[int, ByState]:
    """The columns of P for a closed class."""
    return {j: {i: chain.rows[i][j] for i in members if j in chain.rows[i]} for j in members}


def _return_times(work: Work, chain: Chain, shares: ByState) -> None:
    times = {i: reciprocal(share) if share else INF for i, share in shares.items()}
    remark = "From a transient state the chain may never return, so its mean is infinite." if chain.transient else None
    work.state("Mean time to return to a state", "mᵢ", 1 / Sym("πᵢ"), remark=remark)
    work.show(lambda: column("Mean return times", chain, "Steps", times))
    for i, time in times.items():
        work.answer(("return_time", chain.states[i]), time)


def _reversible(work: Work, chain: Chain, shares: ByState) -> None:
    """Detailed balance, which is asked of a chain with one stationary distribution."""
    if len(chain.closed) > 1:
        work.answer("reversible", None)
        return
    title = "Reversibility: is the flow between two states the same both ways?"
    for i, row in enumerate(chain.rows):
        for j in row:
            there, back = Num(shares[i]) * row[j], Num(shares[j]) * chain.rows[j].get(i, 0)
            if not is_zero(there.value - back.value):
                one, other = chain.states[i], chain.states[j]
                remark = say("But from {} to {} it is {}.", other, one, equals(back, tidy(back.value)))
                work.state(title, f"flow({one} → {other})", there, value=tidy(there.value), remark=remark)
                work.answer("reversible", False)
                return
    work.state(title, Sym("πᵢ") * Sym("pᵢⱼ"), Sym("πⱼ") * Sym("pⱼᵢ"), remark="This holds for every pair of states.")
    work.answer("reversible", True)


def _limit(work: Work, chain: Chain, shares: ByState) -> None:
    if not has_room_for_pairs(work, chain, "limit"):
        return
    chances = chances_of_ending(chain, chain.closed)
    limit: dict[int, dict[int, Number]] = {i: dict.fromkeys(chain.positions, 0) for i in chain.positions}
    for members, chance in zip(chain.closed, chances, strict=True):
        for i, row in limit.items():
            row |= {j: shares[j] if chance[i] == 1 else tidy(chance[i] * shares[j]) for j in members}
    if len(chain.closed) == 1:
        work.explain("There is one closed class, and it is aperiodic, so each row of Pⁿ tends to π.")
    else:
        work.explain("Each entry of the limit is the chance of ending in a state's class, times that state's π in it.")
    work.show(lambda: grid("The limit of Pⁿ", chain.states, limit))
    answer_pairs(work, chain, "limit", limit)
