"""`probcli classify`: which model the options describe, its training rows, and the cases to classify."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from os import PathLike
from typing import TYPE_CHECKING, Annotated, Any, Unpack

from probcli.commands.data import FileOptions, open_source
from probcli.commands.examples import Columns, Occurrences, Reader, Text
from probcli.commands.options import Level, Option, refuse
from probcli.commands.result import Result
from probcli.commands.text import Tokeniser, Tokens
from probcli.core.classify import lda
from probcli.core.classify.evaluate import Trial, evaluate
from probcli.core.classify.features import NaiveBayes, Record
from probcli.core.classify.model import Model
from probcli.core.classify.predict import predict as predict_one
from probcli.core.classify.words import Bernoulli, Corpus, Multinomial
from probcli.core.errors import InputError, listing, shorten
from probcli.core.numeric.real import Number
from probcli.core.solution.precision import solve
from probcli.core.solution.work import Work
from probcli.inputs.options import values
from probcli.inputs.options.values import Value, Values

if TYPE_CHECKING:
    from probcli.inputs.source import Source

_FOR_WORDS = ("multinomial", "bernoulli")
_FOR_NUMBERS = ("gaussian", "lda")
_MODELS = (*_FOR_WORDS, "categorical", *_FOR_NUMBERS)
_MIXED = "categorical and gaussian"


def classify(
    train: Annotated[
        Any, Option("The training rows: a text, CSV, .gz or .xlsx file; `-` for standard input.", "TRAIN", "argument")
    ] = None,
    *,
    label: Annotated[str | int | None, Option("The column of classes.", "COL")] = None,
    text_column: Annotated[str | int | None, Option("The column of text.", "COL")] = None,
    features: Annotated[
        str | Iterable[str | int] | None, Option("Columns of labels or numbers, instead of text.", "COLS", "list")
    ] = None,
    predict: Annotated[Values | None, Option("A text, or a value for each of `--features` in order.", "CASE")] = None,
    test: Annotated[Any, Option("Rows to classify, with the same columns as TRAIN.", "FILE")] = None,
    model: Annotated[
        str | None,
        Option(
            "multinomial (default for text), bernoulli, categorical (for labels), gaussian (for numbers) or lda.",
            "NAME",
            choices=_MODELS,
        ),
    ] = None,
    epsilon: Annotated[Value | None, Option("What is added to each count; default 1.", "E")] = None,
    tokens: Tokens = None,
    level: Level = 0.95,
    digits: int = 17,
    **reading: Unpack[FileOptions],
) -> Result:
    """Naive Bayes and LDA, with every factor shown.

    ```
    probcli classify mail.csv --label kind --text-column text --predict 'free bitcoin'
    probcli classify mail.csv --label kind --text-column text --test new.csv
    probcli classify days.csv --label play --features sky,wind --predict sun,yes
    probcli classify fish.csv --label species --features length,mass --predict 31,420 --model lda
    ```

    The main answer is `label`. With `--test` it is `accuracy`, or `predictions` if that file has no classes.
    In Python, TRAIN and `test` may also be dicts of columns or data frames.
    """
    if (predict is None) == (test is None):
        raise InputError("Give one of --predict, for a single case, and --test, for a file of them.")
    if test == "-" and train in (None, "-"):
        raise InputError("TRAIN and --test cannot both be standard input. Save one of them in a file.")
    confidence = values.probability("--level", level, ends=False)
    added = values.positive("--epsilon", 1 if epsilon is None else epsilon, zero=True)
    if not (features is None or isinstance(features, str)):
        features = list(features)
    names = [label, text_column, features]

    source = _open(train, reading, names)
    target, inputs = _columns(source, label, text_column, features)
    name = _model_name(model, source, inputs, text_column is not None)
    if name in _FOR_NUMBERS:
        refuse(f"with the {name} model, which has no counts to smooth", epsilon=epsilon)
    if text_column is None:
        refuse("without --text-column", tokens=tokens)
    reader = _column_reader(name, source, inputs) if text_column is None else Text(Tokeniser(tokens, ""))
    case = None if predict is None else reader.from_option(predict)
    fit = _train(name, reader, reader.trials(source, target, {column: column for column in inputs}), added)

    # A short test file gives too little to judge its first row by.
    held_out = None if test is None else _open(test, reading, names, headless=not source.header)
    trials = [] if held_out is None else _test_rows(reader, held_out, source, target, inputs)

    def solver(work: Work) -> None:
        fitted = fit()
        if len(fitted.classes) < 2:
            raise InputError(
                f"--label {shorten(target)}: Every training row is of the class '{shorten(fitted.classes[0])}'. "
                "It takes two classes or more."
            )
        work.read("model", name)
        work.read("label", target, "classes from")
        work.read(*(("features", inputs) if text_column is None else ("text_column", inputs[0], "text from")))
        work.given("n", "n", fitted.n, "training rows")
        if name not in _FOR_NUMBERS:
            work.given("epsilon", "ε", added, "added to each count")
        source.tell(work)
        if name != "lda":
            parts = "features" if text_column is None else "words"
            work.explain("Naive Bayes takes the {} to be independent of each other within a class.", parts)
        if held_out is None:
            work.read("predict", shorten(str(predict), 200) if text_column is not None else case, "to classify", "x")
            predict_one(work, fitted, case)
            return
        for note in held_out.notes:
            work.note("--test: {}", note)
        if not trials[0].truth:
            work.note("{} has no column {}, so there are predictions but no accuracy.", held_out.name, target)
        evaluate(work, fitted, trials, confidence)

    return Result(solve("classify", solver, digits))


def _open(data: Any, reading: Mapping[str, Any], names: Sequence[object], headless: bool = False) -> "Source":
    if data is None or isinstance(data, str | PathLike):
        return open_source(data, {**reading, "header": False} if headless else reading, names, hint="")
    return open_source(None, {**reading, "data": data})


def _columns(source: "Source", label: object, text_column: object, features: object) -> tuple[str, list[str]]:
    """The column of classes, and those to go by."""
    choices = f"The columns of {source.name} are: {listing(source.columns)}."
    if label is None:
        raise InputError(f"Name the column of classes with --label. {choices}")
    if (text_column is None) == (features is None):
        raise InputError(f"Give one of --text-column, for text, and --features, for labels or numbers. {choices}")
    target = source.find("--label", label)
    inputs = (
        source.find_all("--features", features) if text_column is None else [source.find("--text-column", text_column)]
    )
    if target in inputs or not inputs:
        raise InputError(
            f"--label {shorten(target)} is what is to be predicted. Name other columns to go by. {choices}"
        )
    return target, inputs


def _model_name(typed: str | None, source: "Source", inputs: Sequence[str], is_text: bool) -> str:
    if typed is None:
        kinds = {"gaussian" if column in source.numeric else "categorical" for column in inputs}
        return "multinomial" if is_text else _MIXED if len(kinds) > 1 else kinds.pop()
    name = values.choice("--model", typed, _MODELS)
    if is_text and name not in _FOR_WORDS:
        raise InputError(f"--model {name} takes --features. For --text-column, use multinomial or bernoulli.")
    if name == "lda":
        lda.FEATURES.check(len(inputs))
    return name


def _column_reader(name: str, source: "Source", inputs: Sequence[str]) -> Columns:
    if name in _FOR_WORDS:
        return Occurrences(inputs)
    return Columns({column: column in source.numeric if name == _MIXED else name in _FOR_NUMBERS for column in inputs})


def _train(name: str, reader: Reader, rows: Iterator[Trial[Any]], epsilon: Number) -> Callable[[], Model[Any]]:
    """Read the training rows. The fit itself waits for the solver, which sets the precision."""
    features = reader.numeric if isinstance(reader, Columns) else {}
    if name in _FOR_WORDS:
        corpus = Corpus(((row.truth, row.case) for row in rows), presence=name == "bernoulli", known=features)
        return partial(Bernoulli if name == "bernoulli" else Multinomial, corpus, epsilon)
    examples: dict[str, list[Record]] = defaultdict(list)
    for row in rows:
        examples[row.truth].append(row.case)
    if name == "lda":
        return partial(lda.Discriminant, examples, list(features))
    return partial(NaiveBayes, examples, features, epsilon)


def _test_rows(reader: Reader, test: "Source", train: "Source", target: str, inputs: Sequence[str]) -> list[Trial[Any]]:
    """Columns are matched by name, or by position if either file has no header."""
    option = f"--test {shorten(test.name)}"
    if test.header and train.header:
        columns = {name: test.find(option, name) for name in inputs}
        labelled = target.casefold() in map(str.casefold, test.columns)
        return list(reader.trials(test, test.find(option, target) if labelled else None, columns))
    unlabelled = [column for column in train.columns if column != target]
    layout = train.columns if len(test.columns) == len(train.columns) else unlabelled
    if len(test.columns) != len(layout):
        raise InputError(
            f"{option} has {len(test.columns)} and {train.name} has {len(train.columns)} columns. "
            "Give both a header, or the same columns."
        )
    places = dict(zip(layout, test.columns, strict=True))
    return list(reader.trials(test, places.get(target), {name: places[name] for name in inputs}))
