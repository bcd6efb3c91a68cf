"""`probcli markov`: where a chain comes from, and what is asked of it."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Unpack

from probcli.commands.data import File, FileOptions, open_source, refuse_data
from probcli.commands.options import Option, flags, refuse, supplied
from probcli.commands.result import Result
from probcli.core.errors import InputError, Limit
from probcli.core.solution.precision import solve
from probcli.core.solution.work import Work
from probcli.inputs.options import values
from probcli.inputs.options.values import Value, Values

if TYPE_CHECKING:
    from probcli.core.markov.models import ChainModel
    from probcli.core.markov.problem import ChainQuestion

SECONDS = Limit(10, "seconds of computing for one Markov chain", "Try fewer states, or numbers for the letters.")

_CHAIN, _QUESTION = "The chain", "Question"


def markov(
    file: File = None,
    *,
    matrix: Annotated[Any, Option("Rows that each sum to 1: `'0.9,0.1; 0.5,0.5'`.", "ROWS", panel=_CHAIN)] = None,
    states: Annotated[
        Values | None, Option("The states' names, in order. Default: 1, 2, ….", "LIST", "list", panel=_CHAIN)
    ] = None,
    pattern: Annotated[
        str | Iterable[str] | None,
        Option("Wait for this run of outcomes: `HTH`. Again for a race.", "RUN", "each", panel=_CHAIN),
    ] = None,
    probs: Annotated[
        Values | None, Option("The outcomes of `--pattern`. Default `H=1/2,T=1/2`.", "LIST", "list", panel=_CHAIN)
    ] = None,
    walk: Annotated[
        str | None, Option("Gambler's ruin between two ends: `0..10` or `0..N`.", "A..B", panel=_CHAIN)
    ] = None,
    p: Annotated[Value | None, Option("The chance that `--walk` steps up. Default 1/2.", "P", panel=_CHAIN)] = None,
    start: Annotated[
        Values | None, Option("A state, or each one's chance: `sun=0.3,rain=0.7`.", "STATE", "list", panel=_QUESTION)
    ] = None,
    steps: Annotated[
        Value | None, Option("The distribution after so many steps, or after `n`.", "N", panel=_QUESTION)
    ] = None,
    hit: Annotated[
        Values | None, Option("The time to reach one of these states, and which.", "LIST", "list", panel=_QUESTION)
    ] = None,
    path: Annotated[Values | None, Option("The probability of this path.", "LIST", "list", panel=_QUESTION)] = None,
    data: Annotated[Any, Option("A path that was observed: `a,b,a,a`.", "LIST", "list", panel="Data")] = None,
    column: Annotated[
        str | int | Iterable[str | int] | None,
        Option("A path's column; or those of from, to and weight.", "COL", "list", ("-c",), "Data"),
    ] = None,
    epsilon: Annotated[
        Value | None, Option("What is added to each move's count; default 0.", "E", panel="Data")
    ] = None,
    digits: int = 17,
    **reading: Unpack[FileOptions],
) -> Result:
    """A Markov chain: its long run, where it ends and when, and where it is after n steps.

    ```
    probcli markov --matrix '0.9,0.1; 0.5,0.5' --states sun,rain
    probcli markov --matrix '0.9,0.1; 0.5,0.5' --start 1 --steps 3
    probcli markov --matrix '1-a,a; b,1-b' --hit 2
    probcli markov --pattern HHT --pattern THH
    probcli markov --walk 0..10 --p 0.4 --start 5
    probcli markov --data a,b,a,a,b,b,a --epsilon 1
    ```

    FILE is a grid, or has a row for each move (from, to, and probability or count), or is a path in one column.

    The main answer is `stationary`, or `absorption` if there are absorbing states. With `--steps` it is `after`, with
    `--hit` it is `time`, and with `--path` it is `probability`. `--explain` works `return_time`, `reversible`, `limit`
    and `visits` too.
    """
    from probcli.core.markov.any_ruin import solve_walk
    from probcli.core.markov.letters import run_with_letters
    from probcli.core.markov.problem import solve_chain
    from probcli.core.numeric.clock import time_limit
    from probcli.inputs.options import chains

    refuse("with markov", **{name: name in reading for name in ("by", "counts", "weights")})
    data_options = {**reading, "column": column, "data": data}
    if pattern is None:
        refuse("without --pattern", probs=probs)
    if walk is None:
        refuse("without --walk", p=p)
    if stated := supplied(matrix=matrix, pattern=pattern, walk=walk):
        refuse_data(f"with {flags(stated[:1])}", file, data_options)
        refuse(f"with {flags(stated[:1])}", epsilon=epsilon, **dict.fromkeys(stated[1:], True))
        if walk is not None and (lettered := chains.walk_in_letters(walk, p, start)):
            refuse("with letters in --walk or --start", states=states, steps=steps, hit=hit, path=path)
            return Result(solve("markov", partial(solve_walk, walk=lettered), digits))
        model = _stated_model(matrix, states, pattern, probs, walk, p)
    else:
        model = _model_from_data(file, data_options, states, epsilon)
    question = _question(model, start, steps, hit, path)
    entries = (entry for row in (*model.rows, question.start or {}) for entry in row.values())
    with time_limit(SECONDS.most, SECONDS.error()):
        solver = partial(solve_chain, model=model, question=question)
        return Result(run_with_letters(entries, solver, partial(solve, "markov", digits=digits)))


def _stated_model(
    matrix: Any, states: Values | None, pattern: Any, probs: Values | None, walk: str | None, p: Value | None
) -> "ChainModel":
    from probcli.inputs.options import chains

    if hasattr(matrix, "columns") or isinstance(matrix, Mapping):
        rows = matrix if isinstance(matrix, Mapping) else matrix.to_dict("index")
        moves = [{"from": i, "to": j, "p": chance} for i, row in rows.items() for j, chance in row.items()]
        return _model_from_data(moves, {}, states, None)
    if matrix is not None:
        return chains.matrix_model(matrix, states)
    refuse("with --pattern or --walk, which name their own", states=states)
    return chains.pattern_model(pattern, probs) if walk is None else chains.walk_model(walk, p)


def _model_from_data(
    file: Any, reading: Mapping[str, Any], states: Values | None, epsilon: Value | None
) -> "ChainModel":
    from probcli.inputs.chain_table import read_chain

    smoothing = None if epsilon is None else values.positive("--epsilon", epsilon, zero=True)
    source = open_source(file, reading, ["from", "to"], hint="--matrix, --pattern, --walk or --data")
    model = read_chain(source, states, smoothing)

    def introduce(work: Work) -> None:
        source.tell(work)
        model.introduce(work)

    return model._replace(introduce=introduce)


def _question(
    model: "ChainModel", start: Values | None, steps: Value | None, hit: Values | None, path: Values | None
) -> "ChainQuestion":
    from probcli.core.markov.problem import ChainQuestion
    from probcli.inputs.options import chains

    begins = None if start is None else chains.start_distribution(start, model.states)
    if path is not None:
        refuse("with --path", steps=steps, hit=hit)
        visited = chains.positions("--path", path, model.states)
        if start is not None and chains.is_one_state(start, model.states):
            if begins != {visited[0]: 1}:
                raise InputError("--path must begin with the state of --start. Put that state first in it.")
            begins = None
        return ChainQuestion(begins, path=visited)
    count = None if steps is None else chains.step_count(steps, [*model.rows, begins or {}])
    targets = () if hit is None else tuple(dict.fromkeys(chains.positions("--hit", hit, model.states)))
    if len(targets) == len(model.states):
        raise InputError("--hit names every state, so the chain is there from the start. Leave one out.")
    return ChainQuestion(begins, count, targets)
