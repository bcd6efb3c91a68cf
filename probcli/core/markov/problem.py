"""A question put to a chain: what is checked, which answer is the main one, and the order of the working."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from probcli.core.errors import InputError, shorten
from probcli.core.formula.closed import is_zero
from probcli.core.formula.expr import Operand, Sym
from probcli.core.formula.notation import text_of
from probcli.core.markov import steps
from probcli.core.markov.chain import ByState, Chain
from probcli.core.markov.classes import classify_states
from probcli.core.markov.hitting import Hitting, hitting
from probcli.core.markov.layout import FEW, answer_pairs, conclude_matrix, grid
from probcli.core.markov.letters import added, number_from
from probcli.core.markov.long_run import long_run
from probcli.core.markov.models import ChainModel
from probcli.core.numeric.numbers import is_lettered
from probcli.core.numeric.real import Number
from probcli.core.solution.work import Work


class ChainQuestion(NamedTuple):
    """States go by their positions. `start` is a distribution, which may be all on one state."""

    start: Mapping[int, Operand] | None = None
    steps: int | Sym | None = None
    hit: Sequence[int] = ()
    path: Sequence[int] = ()


def solve_chain(work: Work, model: ChainModel, question: ChainQuestion) -> None:
    """Answer the question. All else that can be said of the chain is there too, as parts that may be asked for."""
    chain, start = _checked_chain(model), _checked_start(model, question)
    stopped = chain.stopped_at(question.hit) if question.hit else chain
    problem = _hitting_problem(stopped, question.hit, start, model.is_ruin)
    work.style = model.style
    _choose_answers(work, chain, question, problem)
    model.introduce(work)
    _tell_question(work, chain, question, start)
    _show_matrix(work, chain, model, question)
    # Where a chain can end in a class of several states, its absorption rests on the classes too.
    ending = ["absorption"] if len(chain.absorbing) < len(chain.closed) else []
    with work.aside("irreducible", "period", "class", "recurrent", "stationary", "class_stationary", "limit", *ending):
        classify_states(work, chain)
    if question.path:
        steps.path_probability(work, chain, question.path, start)
    if question.steps is not None:
        _after_steps(work, stopped, question.hit, start, question.steps)
    if problem:
        hitting(work, problem)
    long_run(work, chain)
    charted = None if isinstance(question.steps, Sym) else question.steps
    work.extra(partial(steps.chart, stopped, start or {problem.example if problem else 0: 1}, charted))


def _after_steps(work: Work, chain: Chain, hit: Sequence[int], start: ByState | None, count: int | Sym) -> None:
    if hit:
        work.explain("The chain is stopped once it is in {}.", chain.name(hit))
    if isinstance(count, Sym):
        from probcli.core.markov.any_steps import after_any_steps

        after_any_steps(work, chain, start, count)
    else:
        steps.after_steps(work, chain, start, count)


def _checked_chain(model: ChainModel) -> Chain:
    states = model.states
    rows = [_probabilities(f"Row {shorten(state)}", row) for state, row in zip(states, model.rows, strict=True)]
    for state, row in zip(states, rows, strict=True):
        if not is_zero((mass := added(row.values())) - 1):
            problem = f"Each row must sum to 1, but row {shorten(state)} sums to {text_of(mass)}."
            raise InputError(f"{problem} {_hint(rows, mass)}".strip())
    return Chain(states, rows)


def _probabilities(place: str, entries: Mapping[int, Operand]) -> dict[int, Number]:
    """The entries that are not 0, as numbers."""
    values = {j: number_from(entry) for j, entry in entries.items()}
    for value in values.values():
        if not is_zero(value) and value < 0:
            raise InputError(f"{place} has {text_of(value)}, but a probability is from 0 to 1.")
    return {j: value for j, value in values.items() if not is_zero(value)}


def _hint(rows: Sequence[ByState], mass: Number) -> str:
    if all(is_zero(added(row.get(j, 0) for row in rows) - 1) for j in range(len(rows))):
        return "The columns do sum to 1, so transpose the matrix: a row holds the moves from one state."
    if is_lettered(mass):
        return "Write one entry as what the others leave, as in p,1-p."
    return "Write thirds and the like as fractions: 1/3." if 0.98 < float(min(mass, 2)) < 1.02 else ""


def _checked_start(model: ChainModel, question: ChainQuestion) -> ByState | None:
    if question.start is None:
        return None if model.start is None or question.path else {model.start: 1}
    values = _probabilities("--start", question.start)
    if not is_zero((mass := added(values.values())) - 1):
        raise InputError(f"--start must sum to 1, but the sum is {text_of(mass)}.")
    return values


def _hitting_problem(chain: Chain, hit: Sequence[int], start: ByState | None, is_ruin: bool) -> Hitting | None:
    """The chain runs until it hits a target; with none, an absorbing state; and with none of those, a closed class."""
    if not hit and not chain.transient:
        return None
    ends = [[i] for i in hit] or chain.closed
    stops = list(hit) or chain.absorbing or sorted(set().union(*chain.closed))
    has_formulas = is_ruin and sorted(stops) == [0, chain.positions[-1]] and len(chain.rows[1]) == 2
    return Hitting(chain, ends, stops, start, has_formulas)


def _choose_answers(work: Work, chain: Chain, question: ChainQuestion, problem: Hitting | None) -> None:
    """Set the main answer, and ask for those that a solution would give beside it."""
    if question.path:
        work.main = "probability"
    elif question.steps is not None:
        work.main = "after" if question.start or (problem and problem.start) else "power"
    elif problem and (question.hit or chain.absorbing):
        _choose_for_hitting(work, question, problem)
    elif len(chain.closed) == 1:
        work.main = "stationary"
    else:
        work.main = "class_stationary"
        work.ask("absorption", "limit")


def _choose_for_hitting(work: Work, question: ChainQuestion, problem: Hitting) -> None:
    """With --start, the main answer is only the part that is from there."""
    work.main = "time" if question.hit else "absorption"
    if question.start and problem.concluded:
        work.main += "." + problem.chain.states[problem.example]
    elif question.start:
        work.main = "overall." + work.main
    work.ask("time")
    if len(problem.chain.closed) > 1:
        work.ask("absorption")


def _tell_question(work: Work, chain: Chain, question: ChainQuestion, start: ByState | None) -> None:
    work.read("states", list(chain.states), shown=False)
    if start and question.start:
        work.read("start", chain.name(list(start)) if len(start) == 1 else chain.by_name(start), "start")
    if isinstance(question.steps, int):
        work.given("steps", "n", question.steps, "steps")
    for name, label, states in (("hit", "target", question.hit), ("path", "path", question.path)):
        if states:
            work.read(name, [chain.states[i] for i in states], label)


def _show_matrix(work: Work, chain: Chain, model: ChainModel, question: ChainQuestion) -> None:
    rows = dict(enumerate(chain.rows))
    matrix = partial(grid, "Transition matrix P, from row to column", chain.states, rows)
    if model.is_ruin and len(rows) > FEW // 2:
        work.extra(matrix)
    else:
        work.show(matrix)

    def transitions() -> None:
        answer_pairs(work, chain, "transition", {i: {j: row.get(j, 0) for j in rows} for i, row in rows.items()})
        conclude_matrix(work, "P", rows)

    if model.is_estimated or model.start is not None:
        work.part(["transition"], transitions)
    if model.is_estimated and question == ChainQuestion():
        work.ask("transition")
