"""The chain in time: its distribution after so many steps, the probability of a path, and the chart."""

import math
from collections.abc import Sequence
from itertools import pairwise

from probcli.core.errors import Limit
from probcli.core.formula.expr import Num, Sym, product_of, sum_of
from probcli.core.formula.notation import subscript, superscript
from probcli.core.markov.chain import ByState, Chain
from probcli.core.markov.layout import FEW, answer_pairs, conclude_each, conclude_matrix, grid
from probcli.core.markov.letters import added
from probcli.core.numeric.numbers import is_lettered, to_float
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import Chart, Series, say
from probcli.core.solution.tables import table
from probcli.core.solution.work import Work

STEPS = Limit(10**15, "steps of a Markov chain")
LETTERED_STEPS = Limit(20, "steps of a Markov chain with letters", "Give the letters values.")

_STEPS_BY_HAND, _STEPS_CHARTED, _STATES_CHARTED = 10, 200, 5


def step(chain: Chain, now: ByState) -> dict[int, Number]:
    """The distribution one step later: the row vector `now` times P."""
    arriving: dict[int, list[Number]] = {j: [] for j in chain.positions}
    for i, weight in now.items():
        for j, p in chain.rows[i].items():
            arriving[j].append(weight * p)
    return {j: added(terms) for j, terms in arriving.items()}


def history(chain: Chain, start: ByState, steps: int) -> list[ByState]:
    """The distribution at the start and after each step."""
    rows: list[ByState] = [{i: start.get(i, 0) for i in chain.positions}]
    for _ in range(steps):
        rows.append(step(chain, rows[-1]))
    return rows


def _has_letters(chain: Chain, starts: Sequence[ByState]) -> bool:
    return chain.has_letters or any(is_lettered(p) for start in starts for p in start.values())


def _is_stepped(chain: Chain, starts: Sequence[ByState], steps: int) -> bool:
    """Whether to go step by step, and not by powers of the matrix."""
    if _has_letters(chain, starts):
        LETTERED_STEPS.check(steps)
        return True
    return steps <= _STEPS_BY_HAND and len(chain.states) <= FEW


def _later(chain: Chain, starts: Sequence[ByState], steps: int) -> list[ByState]:
    """Each of these distributions after so many steps."""
    if _is_stepped(chain, starts, steps):
        return [history(chain, start, steps)[-1] for start in starts]
    from probcli.core.numeric.ball_matrices import times_power

    vectors, matrix = ([[row.get(j, 0) for j in chain.positions] for row in rows] for rows in (starts, chain.rows))
    return [dict(enumerate(row)) for row in times_power(vectors, matrix, steps)]


def _power(chain: Chain, steps: int) -> dict[int, ByState]:
    return dict(enumerate(_later(chain, [{i: 1} for i in chain.positions], steps)))


def _power_name(steps: int) -> str:
    return "P" + superscript(steps) if steps < 10_000 else "Pⁿ"


def after_steps(work: Work, chain: Chain, start: ByState | None, steps: int) -> None:
    """The distribution after so many steps. With no `start`, that from each state."""
    if start is None:
        _matrix_power(work, chain, steps)
        return
    (after,) = _later(chain, [start], steps)
    if steps and _is_stepped(chain, [start], steps) and len(chain.states) <= FEW:
        show_history(work, chain, history(chain, start, steps))
    elif steps:
        remark = "μ is the distribution as a row vector, and the power comes from squaring P again and again."
        work.state("Take all the steps at once", "μₙ", Sym("μ₀") * Sym("P") ** Sym("n"), remark=remark)
        if len(chain.states) <= FEW:
            work.show(lambda: grid(_power_name(steps), chain.states, _power(chain, steps)))
    for i, p in after.items():
        work.answer(("after", chain.states[i]), p)
    time = subscript(steps if steps < 10_000 else "n")
    meaning = say("The distribution after {} {}.", steps, "step" if steps == 1 else "steps")
    conclude_each(work, chain, lambda i: Sym(f"P(X{time} = {chain.states[i]})"), after, meaning)


def show_history(work: Work, chain: Chain, history: Sequence[ByState]) -> None:
    """The table of the steps, and the sum behind one of its last entries."""
    before, steps = history[-2], len(history) - 1
    j = next(j for j, p in history[-1].items() if p)
    terms = [Num(before[i]) * row[j] for i, row in enumerate(chain.rows) if before[i] and j in row]

    def row(time: int) -> list[Number]:
        return [time, *history[time].values()]

    title = "The distribution step by step: each row is the one above times P"
    work.show(lambda: table(title, ["Step", *chain.states], range(steps + 1), row))
    symbol = f"P(X{subscript(steps)} = {chain.states[j]})"
    work.state("For example, in the last row", symbol, sum_of(terms), value=history[-1][j])


def _matrix_power(work: Work, chain: Chain, steps: int) -> None:
    """Pⁿ: the chance of going from each state to each in so many steps."""
    power, name = _power(chain, steps), _power_name(steps)
    work.explain("The matrix for n steps is Pⁿ. Each of its rows is the distribution after n steps from one state.")
    if 1 < steps <= _STEPS_BY_HAND and len(chain.states) <= FEW:
        work.explain("Here is the first, from {}.", chain.states[0])
        show_history(work, chain, history(chain, {0: 1}, steps))
    work.show(lambda: grid(name, chain.states, power))
    answer_pairs(work, chain, "power", power)
    conclude_matrix(work, name, power)


def path_probability(work: Work, chain: Chain, path: Sequence[int], start: ByState | None) -> None:
    """The probability that the chain takes this path: given its first state, unless `start` has a chance for that."""
    labels = [chain.states[i] for i in path]
    factors = [Sym(f"p({chain.states[i]} → {chain.states[j]})", chain.rows[i].get(j, 0)) for i, j in pairwise(path)]
    event = " → ".join(labels) if len(path) <= 5 else "path"
    if start is None:
        event += f" | X₀ = {labels[0]}"
    else:
        factors.insert(0, Sym(f"P(X₀ = {labels[0]})", start.get(path[0], 0)))
    work.result(work.let(f"P({event})", product_of(factors), "Multiply along the path", "probability"))


def chart(chain: Chain, start: ByState, steps: int | None) -> Chart | None:
    """The distribution over time. Of many states the transient ones go together, and the likeliest are drawn."""
    if _has_letters(chain, [start]):
        return None
    history = _rough_history(chain, start, steps)
    curves = dict(zip(chain.states, zip(*history, strict=True), strict=True))
    if len(curves) > _STATES_CHARTED and len(chain.transient) > 1:
        transient = [curves.pop(chain.states[i]) for i in chain.transient]
        curves["any transient state"] = tuple(map(sum, zip(*transient, strict=True)))
    likeliest = sorted(curves, key=lambda name: -sum(curves[name]))[:_STATES_CHARTED]
    series = tuple(Series(name, "curve", range(len(history)), ys) for name, ys in curves.items() if name in likeliest)
    title = "The distribution over time" if len(series) == len(curves) else "The likeliest states over time"
    return Chart(
        f"{title}, from {chain.name(list(start))}" if len(start) == 1 else title, "step", "probability", series
    )


def _rough_history(chain: Chain, start: ByState, steps: int | None) -> list[list[float]]:
    """In floats: for so many steps if they are few enough to draw, and otherwise until little changes."""
    moves = [(i, j, to_float(p)) for i, row in enumerate(chain.rows) for j, p in row.items()]
    history = [[to_float(start.get(i, 0)) for i in chain.positions]]
    is_cut_short = not steps or steps > _STEPS_CHARTED
    for time in range(min(steps or 20 * len(chain.states), _STEPS_CHARTED)):
        now, later = history[-1], [0.0] * len(chain.states)
        for i, j, p in moves:
            later[j] += now[i] * p
        history.append(later)
        if is_cut_short and time >= _STEPS_BY_HAND and math.dist(now, later) < 1e-3:
            break
    return history
