"""The account of a chain's states: which lead to which, which are recurrent, and their periods."""

import math
from collections.abc import Sequence

from probcli.core.markov.chain import Chain
from probcli.core.solution.blocks import Cell, Phrase, say
from probcli.core.solution.tables import listed, table
from probcli.core.solution.work import Work


def classify_states(work: Work, chain: Chain) -> None:
    """Show the classes. `period` is that of the recurrent states, and is undefined if they differ in it."""
    periods = {members[0]: chain.period(members) for members in chain.classes}
    recurrent_periods = {periods[members[0]] for members in chain.closed}
    work.answer("irreducible", len(chain.classes) == 1)
    work.answer("period", recurrent_periods.pop() if len(recurrent_periods) == 1 else None)
    for number, members in enumerate(chain.classes, 1):
        for i in members:
            work.answer(("class", chain.states[i]), number)
            work.answer(("recurrent", chain.states[i]), members in chain.closed)

    def row(members: Sequence[int]) -> list[Cell]:
        return [names(chain, members), _kind(chain, members), periods[members[0]] or "none"]

    if len(chain.classes) == 1:
        work.explain("Every state leads to every other, so the chain is irreducible. {}", _on_period(chain))
    else:
        work.show(lambda: table("Classes of states", ["Class", "Kind", "Period"], chain.classes, row))


def names(chain: Chain, states: Sequence[int]) -> Phrase:
    """Some states in a sentence. Of many, the first few and the last."""
    labels = [chain.states[i] for i in states]
    return listed(labels if len(labels) <= 6 else [*labels[:3], "…", labels[-1]])


def _kind(chain: Chain, members: Sequence[int]) -> Cell:
    exits = sorted({j for i in members for j in chain.rows[i]}.difference(members))
    if exits:
        return say("transient: it can be left for {}", names(chain, exits))
    return "absorbing" if len(members) == 1 else "recurrent: it cannot be left"


def _on_period(chain: Chain) -> Phrase:
    """The period of an irreducible chain, and how to see it."""
    period = chain.period(chain.classes[0]) or 1
    if period > 1:
        return say("It can return to a state only in a multiple of {} steps, and has period {}.", period, period)
    for i, row in enumerate(chain.rows):
        if i in row:
            return say("It is aperiodic, since it can stay in state {}.", chain.states[i])
    returns: list[int] = []
    reached, steps = {0}, 0
    while math.gcd(*returns) != 1:
        reached, steps = set[int]().union(*(chain.rows[i] for i in reached)), steps + 1
        if 0 in reached and math.gcd(*returns, steps) != math.gcd(*returns):
            returns.append(steps)
    lengths = " or ".join(map(str, returns))
    return say("It is aperiodic, since it can return to state {} in {} steps.", chain.states[0], lengths)
