"""`probcli classify`: the cases to classify, which are one, a file to score, or a file to label."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Annotated, Any, Unpack

from probcli.commands.data import FileOptions, RunningText, how_to_read, open_source, open_table_or_text, open_text
from probcli.commands.options import LEVEL, Option
from probcli.commands.result import Result
from probcli.commands.text import Tokens, lines_of
from probcli.commands.training import MODELS, Training
from probcli.core.classify.evaluate import evaluate, label_each
from probcli.core.classify.model import Classifier
from probcli.core.classify.predict import predict as predict_one
from probcli.core.classify.verdict import Trial
from probcli.core.data.tokens import is_unspaced
from probcli.core.errors import InputError, shorten
from probcli.core.solution.precision import solve
from probcli.core.solution.work import Solver, Work
from probcli.inputs.options import values
from probcli.inputs.options.values import Value, Values

if TYPE_CHECKING:
    from probcli.inputs.source import Source

_MODEL_HELP = "multinomial (default for text), bernoulli, categorical (for labels), gaussian (for numbers) or lda."

# The header and the cells of a file to label, and its cases.
_Unlabelled = tuple[Sequence[str], list[list[str]], list[Trial[Any]]]


def classify(
    train: Annotated[Any, Option("A file of training rows; `-` for standard input.", "TRAIN", "argument")] = None,
    *,
    label: Annotated[str | int | None, Option("The column of classes.", "COL")] = None,
    text_column: Annotated[str | int | None, Option("The column of text.", "COL")] = None,
    features: Annotated[
        str | Iterable[str | int] | None, Option("Columns of labels or numbers, instead of text.", "COLS", "list")
    ] = None,
    predict: Annotated[
        Values | None, Option("A text (`-` to read it from a pipe), or a value for each of `--features`.", "CASE")
    ] = None,
    test: Annotated[Any, Option("Rows to classify and score, with the same columns as TRAIN.", "FILE")] = None,
    predict_file: Annotated[
        Any, Option("Rows or lines to classify: prints them as CSV with label and posteriors.", "FILE")
    ] = None,
    model: Annotated[str | None, Option(_MODEL_HELP, "NAME", choices=MODELS)] = None,
    epsilon: Annotated[Value | None, Option("What is added to each count; default 1.", "E")] = None,
    tokens: Tokens = None,
    level: Annotated[Value | None, LEVEL] = None,
    digits: int = 17,
    **reading: Unpack[FileOptions],
) -> Result:
    """Naive Bayes and LDA, with every factor shown.

    ```
    probcli classify mail.csv --label kind --text-column text --predict 'free bitcoin'
    probcli classify mail.csv --label kind --text-column text --test new.csv
    cat inbox.txt | probcli classify mail.csv --label kind --text-column text --predict-file -
    probcli classify days.csv --label play --features sky,wind --predict sun,yes
    probcli classify fish.csv --label species --features length,mass --predict 31,420 --model lda
    ```

    The main answer is `label`. With `--test` it is `accuracy`, or `predictions` if that file has no classes.
    In Python, TRAIN, `test` and `predict_file` may also be dicts of columns or data frames.
    """
    cases = [given for given in (predict, test, predict_file) if given is not None]
    if len(cases) != 1:
        raise InputError("Give one of --predict, for a single case, --test, to score a file, and --predict-file.")
    is_value = predict is not None and features is not None
    if _is_dash(cases[0]) and not is_value and (train is None or _is_dash(train)):
        raise InputError("TRAIN and the cases cannot both be standard input. Save one of them in a file.")
    if not (features is None or isinstance(features, str)):
        features = list(features)
    columns = (label, text_column, features)
    training = Training(open_source(train, reading, columns, hint=""), columns, model, epsilon, tokens)
    if predict is not None:
        return Result(solve("classify", _one_case(training, predict, how_to_read(reading)), digits))
    if test is not None:
        return Result(solve("classify", _tested(training, test, how_to_read(reading), level), digits))
    return _labelled(training, predict_file, how_to_read(reading), digits)


def _is_dash(given: object) -> bool:
    return isinstance(given, str) and given == "-"


def _open_cases(data: Any, reading: Mapping[str, Any], training: Training) -> "Source":
    """The rows of --test or --predict-file."""
    if not isinstance(data, str | PathLike):
        return open_source(data, {"na": reading.get("na")})
    # A short file gives too little to judge its first row by, so it has a header only if the training rows do.
    settings = reading if training.source.header else {**reading, "header": False}
    return open_source(data, settings, [training.target, training.inputs], hint="")


def _one_case(training: Training, typed: Values, reading: Mapping[str, Any]) -> Solver:
    """Work the one case of --predict."""
    notes: list[str] = []
    if training.tokeniser and _is_dash(typed):
        pieces, notes = open_text("-", {"encoding": reading.get("encoding")})
        typed = "".join(pieces).strip()
    case = training.reader.from_option(typed)

    def solver(work: Work) -> None:
        model = _fitted(work, training, [case], "--predict", notes)
        if not training.tokeniser and _is_dash(typed) and model.strangers(case):
            raise InputError("--predict - reads a text. For rows of --features from a pipe, use --predict-file -.")
        work.read("predict", shorten(str(typed), 200) if training.tokeniser else case, "to classify", "x")
        predict_one(work, model, case)

    return solver


def _fitted(work: Work, training: Training, cases: Sequence[Any], option: str, notes: list[str]) -> Classifier[Any]:
    """The model for the `cases` of this option, with the notes on reading them."""
    model = training.fit(work)
    _check_tokens(training, model, cases)
    for note in notes:
        work.note(option + ": {}", note)
    return model


def _check_tokens(training: Training, model: Classifier[Any], cases: Sequence[Any]) -> None:
    """Refuse to judge most cases by the priors alone, only because whole clauses were taken for words."""
    tokeniser = training.tokeniser
    if tokeniser is None or tokeniser.was_chosen or tokeniser.kind != "words":
        return
    unknown = [case for case in cases if len(model.strangers(case)) == len(case)]
    if 2 * sum(any(map(is_unspaced, case)) for case in unknown) > len(cases):
        raise InputError(
            "The text has no spaces between its words, and training saw none of it as a word. "
            "Give --tokens chars, or --tokens words to go by the priors alone."
        )


def _tested(training: Training, test: Any, reading: Mapping[str, Any], level: Value | None) -> Solver:
    """Score the rows of --test."""
    confidence = values.probability("--level", "0.95" if level is None else level, ends=False)
    source = _open_cases(test, reading, training)
    target, columns = _matching_columns("--test", source, training)
    trials = list(training.reader.trials(source, source.rows(), target, columns))

    def solver(work: Work) -> None:
        model = _fitted(work, training, [trial.case for trial in trials], "--test", source.notes)
        if target is None:
            work.note("{} has no column {}, so there are predictions but no accuracy.", source.name, training.target)
        if level is not None:
            work.ask("low", "high")
        evaluate(work, model, trials, confidence)

    return solver


def _labelled(training: Training, file: Any, reading: Mapping[str, Any], digits: int) -> Result:
    """--predict-file. A row with a missing value keeps its place in the output, with no label."""
    from probcli.commands.each import Rows

    if training.tokeniser and isinstance(file, str | PathLike):
        source = open_table_or_text(file, reading, training.inputs[0])
    else:
        source = _open_cases(file, reading, training)
    header, cells, trials = _lines(training, source) if isinstance(source, RunningText) else _rows(training, source)

    def solver(work: Work) -> None:
        model = _fitted(work, training, [trial.case for trial in trials], "--predict-file", source.notes)
        label_each(work, model, trials, digits)

    return Rows(solve("classify", solver, digits), header, cells)


def _lines(training: Training, text: RunningText) -> _Unlabelled:
    """A text with a message on each line."""
    lines = list(lines_of(text.pieces))
    trials = [Trial(row, training.reader.from_option(line), "") for row, line in enumerate(lines, 1) if line.strip()]
    if not trials:
        raise InputError("--predict-file: There is no text to classify.")
    return training.inputs, [[line] for line in lines], trials


def _rows(training: Training, source: "Source") -> _Unlabelled:
    """A table with the training rows' columns."""
    rows = list(source.rows())
    _, columns = _matching_columns("--predict-file", source, training)
    trials = list(training.reader.trials(source, rows, None, columns))
    return source.header or source.columns, [row.cells for row in rows], trials


def _matching_columns(option: str, source: "Source", training: Training) -> tuple[str | None, dict[str, str]]:
    """The source's column of classes, if any, and its column for each input: by name, or with no header by position."""
    option, train, target = f"{option} {shorten(source.name)}", training.source, training.target
    if source.header and train.header:
        is_labelled = target.casefold() in map(str.casefold, source.columns)
        columns = {name: source.find(option, name) for name in training.inputs}
        return source.find(option, target) if is_labelled else None, columns
    unlabelled = [column for column in train.columns if column != target]
    layout = train.columns if len(source.columns) == len(train.columns) else unlabelled
    if len(source.columns) != len(layout):
        raise InputError(
            f"{option} has {len(source.columns)} and {train.name} has {len(train.columns)} columns. "
            "Give both a header, or the same columns."
        )
    places = dict(zip(layout, source.columns, strict=True))
    return places.get(target), {name: places[name] for name in training.inputs}
