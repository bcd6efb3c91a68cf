"""The ways to state a chain: by its matrix, by counts of moves, as a wait for patterns, or as gambler's ruin."""

from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import permutations
from typing import NamedTuple

from probcli.core.errors import InputError, Limit, shorten
from probcli.core.formula.expr import Expr, Operand, Sym, sum_of
from probcli.core.markov.layout import grid
from probcli.core.markov.letters import number_from
from probcli.core.numeric.numbers import total
from probcli.core.numeric.real import Number
from probcli.core.smooth.additive import add_epsilon
from probcli.core.solution.work import Work

STATES = Limit(500, "states in a Markov chain")


class ChainModel(NamedTuple):
    """A chain as it was stated. An entry is a formula where it has letters or is irrational.

    `introduce` writes the givens, and how the matrix comes from them. `start` is where the chain starts by its nature.
    """

    states: Sequence[str]
    rows: Sequence[Mapping[int, Operand]]
    introduce: Callable[[Work], None] = lambda work: None
    start: int | None = None
    is_estimated: bool = False
    is_ruin: bool = False
    # "fractions" or "mixed", where the options do not show how numbers are to be written.
    style: str = ""


def estimated(states: Sequence[str], counts: Sequence[Mapping[int, Number]], epsilon: Number) -> ChainModel:
    """The chain that fits how often each move was seen. Each row is smoothed as `smooth` does it."""
    totals = [total(row.values()) for row in counts]
    if not epsilon and 0 in totals:
        raise InputError(
            f"No move from '{shorten(states[totals.index(0)])}' was seen, so its row of the matrix would be 0/0. "
            "Give --epsilon 1 to smooth the counts."
        )

    def estimate(i: int, j: int) -> Expr:
        count, row_total = Sym("nᵢⱼ", counts[i].get(j, 0)), Sym("nᵢ", totals[i])
        return add_epsilon(count, row_total, Sym("k", len(states)), Sym("ε", epsilon)) if epsilon else count / row_total

    def introduce(work: Work) -> None:
        work.read("moves", total(totals), "moves seen")
        if epsilon:
            work.given("epsilon", "ε", epsilon, "added to each count")
        work.show(lambda: grid("Moves counted, from row to column", states, dict(enumerate(counts)), totals=True))
        example = max(counts[0], default=0)
        remark = "The same for each move: nᵢⱼ is its count, and nᵢ the total of its row."
        work.let(f"p({states[0]} → {states[example]})", estimate(0, example), "Estimate each move", remark=remark)

    every = range(len(states))
    rows = [{j: estimate(i, j).value for j in (every if epsilon else sorted(counts[i]))} for i in every]
    return ChainModel(states, rows, introduce, is_estimated=True)


def ruin(low: int, high: int, p: Operand) -> ChainModel:
    """A walk that goes up one with probability p, and otherwise down one, until it is at either end."""
    STATES.check(high - low + 1)
    last, q = high - low, 1 - p

    def introduce(work: Work) -> None:
        work.read("walk", f"{low}..{high}", "walk on")
        work.read("p", number_from(p), "chance of a step up", "" if p == Sym("p") else "p")
        work.explain("Each step is up 1 or down 1, and the walk stops at either end.")

    inner = [{i - 1: q, i + 1: p} for i in range(1, last)]
    return ChainModel([str(x) for x in range(low, high + 1)], [{0: 1}, *inner, {last: 1}], introduce, is_ruin=True)


Pattern = tuple[str, ...]


def waiting(patterns: Sequence[Pattern], chances: Mapping[str, Operand]) -> ChainModel:
    """Independent trials until a pattern appears. A state is the longest run of last outcomes that starts one."""
    joint = "" if set(map(len, chances)) == {1} else "-"
    runs = _runs(patterns)
    position = {run: i for i, run in enumerate(runs)}
    states = [joint.join(run) or "start" for run in runs]
    if len(set(states)) < len(states):
        raise InputError("--pattern: Two states would have the same name, such as 'start'. Rename an outcome.")

    def row(run: Pattern) -> Mapping[int, Operand]:
        if run in patterns:
            return {position[run]: 1}
        ways: dict[int, list[Operand]] = {}
        for outcome, chance in chances.items():
            ways.setdefault(position[_state_after((*run, outcome), patterns, position)], []).append(chance)
        return {j: sum_of(ways[j]) for j in sorted(ways)}

    def introduce(work: Work) -> None:
        work.read("patterns", states[-len(patterns) :], "waiting for")
        work.read("probs", {name: number_from(chance) for name, chance in chances.items()}, "chances")
        work.explain("The state is the longest run of last outcomes that begins a pattern, or start if there is none.")

    return ChainModel(states, list(map(row, runs)), introduce, start=0)


def _runs(patterns: Sequence[Pattern]) -> list[Pattern]:
    """The states: each beginning of a pattern in which none has appeared yet, and then the patterns."""
    STATES.check(max(len(patterns), *map(len, patterns)))
    for one, other in permutations(patterns, 2):
        if one[-len(other) :] == other:
            names = f"{shorten(''.join(one))} and {shorten(''.join(other))}"
            raise InputError(f"--pattern: {names} can end on the same trial, so the race may have no one winner.")
    beginnings = dict.fromkeys(pattern[:length] for pattern in patterns for length in range(len(pattern)))
    STATES.check(len(beginnings) + len(patterns))
    return [run for run in beginnings if not any(_holds(run, pattern) for pattern in patterns)] + list(patterns)


def _state_after(outcomes: Pattern, patterns: Sequence[Pattern], runs: Collection[Pattern]) -> Pattern:
    """The pattern that these outcomes end in, or else their longest ending that begins one."""
    endings = [outcomes[cut:] for cut in range(len(outcomes) + 1)]
    return next(end for choices in (patterns, runs) for end in endings if end in choices)


def _holds(run: Pattern, pattern: Pattern) -> bool:
    return any(run[at : at + len(pattern)] == pattern for at in range(len(run) - len(pattern) + 1))
