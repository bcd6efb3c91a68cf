"""Where a chain ends and how long that takes, by conditioning on the first step."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from probcli.core.formula.expr import Expr, Num, Sym, sum_of
from probcli.core.formula.operators import equals
from probcli.core.markov import equations, ruin
from probcli.core.markov.chain import ByState, Chain
from probcli.core.markov.classes import names
from probcli.core.markov.equations import Substitution, Weights, term
from probcli.core.markov.layout import FEW, answer_pairs, column, grid, has_room_for_pairs
from probcli.core.markov.letters import added
from probcli.core.numeric.real import INF, Number
from probcli.core.solution.blocks import Cell, Deferred, say
from probcli.core.solution.tables import table
from probcli.core.solution.work import Work

_MOST_ENDS_WORKED = 4


def chances_of_ending(chain: Chain, ends: Sequence[Sequence[int]]) -> list[dict[int, Number]]:
    """For each of these closed classes, the chance of entering it from each state."""
    if len(chain.closed) == 1:
        return [dict.fromkeys(chain.positions, 1)]
    solved = equations.solve(_moves_among(chain, chain.transient), [_into(chain, end) for end in ends])
    return [{i: found.get(i, int(i in end)) for i in chain.positions} for end, found in zip(ends, solved, strict=True)]


def _moves_among(chain: Chain, states: Collection[int]) -> Weights:
    inside = set(states)
    return {i: {j: p for j, p in chain.rows[i].items() if j in inside} for i in sorted(inside)}


def _into(chain: Chain, end: Sequence[int]) -> ByState:
    """The chance of entering `end` in one step."""
    return {i: added(chain.rows[i].get(j, 0) for j in end) for i in chain.transient}


class Hitting(NamedTuple):
    """A chain that is followed until it is in one of the `stops`. Those and the `ends` are closed in it.

    `start` is where it starts, if that is known. `is_ruin` says that the formulas of gambler's ruin apply.
    """

    chain: Chain
    ends: Sequence[Sequence[int]]
    stops: Sequence[int]
    start: ByState | None
    is_ruin: bool

    @property
    def origins(self) -> list[int]:
        return sorted(set(self.chain.positions).difference(self.stops))

    @property
    def example(self) -> int:
        """The start; or failing that the middle of a walk, or the first state that is no stop."""
        if self.start and len(self.start) == 1:
            return next(iter(self.start))
        return self.origins[len(self.origins) // 2 if self.is_ruin else 0]

    @property
    def concluded(self) -> list[int]:
        """The states from which the final answer is stated. There are none if it is an average over the start."""
        if self.start:
            return [self.example] if len(self.start) == 1 else []
        transient = self.chain.transient or self.origins
        return transient if len(transient) * len(self.ends) <= FEW else [self.example]


def hitting(work: Work, problem: Hitting) -> None:
    """Offer `absorption`, `time` and `visits` as parts of the working."""
    chances = work.part(["absorption", "overall.absorption"], partial(_absorption, work, problem))
    work.part(["time", "overall.time"], partial(_times, work, problem, chances))
    work.part(["visits"], partial(_visits, work, problem))


def _absorption(work: Work, problem: Hitting) -> dict[str, ByState]:
    """The chances of each end, by its name."""
    chain, ends = problem.chain, problem.ends
    chances: dict[str, ByState] = dict(zip(map(chain.name, ends), chances_of_ending(chain, ends), strict=True))
    if problem.is_ruin:
        ruin.show_chance(work, chain, problem.example, chances[chain.states[-1]][problem.example])
    elif len(chain.closed) == 1:
        work.explain("Every state leads to {}, so the chain is certain to get there.", names(chain, ends[0]))
    else:
        _show_chances(work, chain, ends)
    rows = {i: {label: chance[i] for label, chance in chances.items()} for i in [*problem.origins, *problem.concluded]}
    for i, row in rows.items():
        for label, value in row.items():
            work.answer(("absorption", chain.states[i], label), value)
    title, header = "The chance of each end", ["From", *chances]
    _tabulate(work, problem, lambda: table(title, header, list(rows), lambda i: [chain.states[i], *rows[i].values()]))
    _conclude_chances(work, problem, chances)
    return chances


def _conclude_chances(work: Work, problem: Hitting, chances: Mapping[str, ByState]) -> None:
    if not problem.concluded:
        for label, chance in chances.items():
            work.result(_averaged(work, problem, "h", chance, f"P(end in {label})", ("overall", "absorption", label)))
    for i in problem.concluded:
        for label, chance in chances.items():
            work.conclude(Sym(f"P(end in {label} | X₀ = {problem.chain.states[i]})"), chance[i])


def _show_chances(work: Work, chain: Chain, ends: Sequence[Sequence[int]]) -> None:
    """The equations for each end, but for one that is the complement of the others."""
    has_complement = len(ends) == len(chain.closed)
    worked = ends[1:] if has_complement else ends
    for end in worked[:_MOST_ENDS_WORKED]:
        leading = chain.leading_to(end)
        hopeless = [i for i in chain.positions if i not in leading]
        work.explain(
            "Let h be the chance of ending in {}. It is 1 there, and 0 at {}, which cannot lead there.",
            names(chain, end),
            names(chain, hopeless),
        )
        weights = _moves_among(chain, leading.difference(end))
        _show_equations(work, chain, "h", weights, [])
        Substitution(chain, "h", weights, _into(chain, end)).show(work)
    if len(worked) > _MOST_ENDS_WORKED:
        work.explain("The other ends are worked in the same way.")
    elif has_complement:
        work.explain("The chain must end somewhere, so the rest is the chance of ending in {}.", names(chain, ends[0]))


def _show_equations(work: Work, chain: Chain, letter: str, unknowns: Collection[int], cost: list[Expr]) -> None:
    def row(i: int) -> list[Cell]:
        terms = [term(p, chain.symbol(letter, j)) for j, p in chain.rows[i].items()]
        return [chain.states[i], equals(chain.symbol(letter, i), sum_of([*cost, *terms]))]

    if unknowns:
        work.show(lambda: table("First-step equations", ["State", "Equation"], list(unknowns), row))


def _times(work: Work, problem: Hitting, chances: Callable[[], Mapping[str, ByState]]) -> None:
    """The mean is infinite from any state that leads to one with no way to the stops."""
    chain, stops = problem.chain, problem.stops
    endless = chain.leading_to(set(chain.positions) - chain.leading_to(stops))
    weights = _moves_among(chain, set(problem.origins) - endless)
    ones = dict.fromkeys(weights, 1)
    times = dict.fromkeys(stops, 0) | dict.fromkeys(endless, INF) | equations.solve(weights, [ones])[0]
    if problem.is_ruin:
        i = problem.example
        ruin.show_time(work, chain, i, chances()[chain.states[-1]][i], times[i])
    else:
        work.explain("Let t be the mean number of steps to reach {}. It is 0 there.", _either(problem))
        if endless:
            work.explain("From {} it may never get there, so t is infinite.", names(chain, sorted(endless)))
        _show_equations(work, chain, "t", weights, [Num(1)])
        Substitution(chain, "t", weights, ones).show(work)
    answers = {i: times[i] for i in [*problem.origins, *problem.concluded]}
    for i, time in answers.items():
        work.answer(("time", chain.states[i]), time)
    _tabulate(work, problem, lambda: column("Mean times", chain, "Steps", answers))
    meaning = say("The mean number of steps to reach {}.", _either(problem))
    if problem.concluded and problem.example in stops:
        meaning = say("It is there from the start. The mean time to come back is another answer, return_time.")
    if not problem.concluded:
        work.result(_averaged(work, problem, "t", times, "t", ("overall", "time")), meaning)
    for i in problem.concluded:
        work.conclude(chain.symbol("t", i), times[i], meaning if i == problem.concluded[-1] else None)


def _either(problem: Hitting) -> Cell:
    others, last = problem.stops[:-1], problem.chain.states[problem.stops[-1]]
    return say("{} or {}", names(problem.chain, others), last) if others else last


def _tabulate(work: Work, problem: Hitting, results: Deferred) -> None:
    """The results from every state are part of the working if they are asked for, and are too many for the answer."""
    if problem.concluded == problem.origins or (problem.start and problem.concluded):
        work.extra(results)
    else:
        work.show(results)


def _averaged(work: Work, problem: Hitting, letter: str, values: ByState, symbol: str, answer: tuple[str, ...]) -> Sym:
    assert problem.start
    terms = [Num(p) * Sym(problem.chain.symbol(letter, i).name, values[i]) for i, p in problem.start.items()]
    return work.let(symbol, sum_of(terms), "Average over the starting state", answer)


def _visits(work: Work, problem: Hitting) -> None:
    """The fundamental matrix. A recurrent state is visited endlessly if it can be reached at all."""
    chain, origins = problem.chain, problem.origins
    if not has_room_for_pairs(work, chain, "visits"):
        return
    solved = equations.solve(_moves_among(chain, chain.transient), [{j: 1} for j in chain.transient])
    columns: dict[int, ByState] = dict(zip(chain.transient, solved, strict=True))
    for j in set(origins).difference(chain.transient):
        columns[j] = dict.fromkeys(chain.leading_to([j]), INF)
    visits = {i: {j: columns[j].get(i, 0) for j in origins} for i in origins}
    work.state("Fundamental matrix", "N", (Sym("I") - Sym("Q")) ** -1, remark="Q is P among the transient states.")
    if origins != chain.transient:
        work.explain("A recurrent state that can be reached has infinitely many visits on average.")
    work.show(lambda: grid("Mean visits to each state, the start included", chain.states, visits))
    answer_pairs(work, chain, "visits", visits)
