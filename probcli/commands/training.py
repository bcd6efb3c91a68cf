"""`classify`'s training rows: which model the options describe, and the one pass that keeps what it needs."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import chain, filterfalse, islice
from typing import TYPE_CHECKING, Any

from probcli.commands.examples import CLASSES, Columns, Occurrences, Reader, Text
from probcli.commands.options import refuse
from probcli.commands.text import Tokeniser
from probcli.core.classify import lda
from probcli.core.classify.features import ClassSums, NaiveBayes
from probcli.core.classify.model import Classifier
from probcli.core.classify.words import Bernoulli, Corpus, Multinomial
from probcli.core.data import Needs
from probcli.core.errors import InputError, listing, shorten
from probcli.core.numeric.numbers import is_whole
from probcli.core.solution.work import Work
from probcli.inputs.options import values
from probcli.inputs.options.values import Value

if TYPE_CHECKING:
    from probcli.inputs.files.table import Row
    from probcli.inputs.source import Source

_FOR_WORDS = ("multinomial", "bernoulli")
_FOR_NUMBERS = ("gaussian", "lda")
MODELS = (*_FOR_WORDS, "categorical", *_FOR_NUMBERS)
_MIXED = "categorical and gaussian"

# The tokens are chosen to suit the text of so many rows.
_JUDGED_ROWS = 200

# The fit itself waits for the solver, which sets the precision.
Fit = Callable[[], Classifier[Any]]


class Training:
    """The training rows, after they have been read.

    target, inputs: the column of classes, and those to go by.
    reader: makes a case for this model from a row of any file, or from --predict.
    tokeniser: that of a model for text, and otherwise None.
    """

    def __init__(
        self,
        source: "Source",
        columns: tuple[object, object, object],
        model: str | None,
        epsilon: Value | None,
        tokens: str | None,
    ) -> None:
        """`columns` are the values of --label, --text-column and --features."""
        is_text = columns[1] is not None
        self.source = source
        self.target, self.inputs = _find_columns(source, *columns)
        self.name = _model_name(model, source, self.inputs, is_text)
        self.epsilon = values.positive("--epsilon", 1 if epsilon is None else epsilon, zero=True)
        if self.name in _FOR_NUMBERS:
            refuse(f"with the {self.name} model, which has no counts to smooth", epsilon=epsilon)
        self.tokeniser: Tokeniser | None = None
        self.reader: Reader
        if is_text:
            self._fit = self._read_text(tokens)
            return
        refuse("without --text-column", tokens=tokens)
        if self.name in _FOR_WORDS:
            self.reader = Occurrences(self.inputs)
            self._fit = self._count_words(source.rows(), known=self.inputs)
        else:
            self._fit = self._sum_features()

    def fit(self, work: Work) -> Classifier[Any]:
        """Fit the model, and put what was given on the solution."""
        model = self._fit()
        if len(model.classes) < 2:
            raise InputError(
                f"--label {shorten(self.target)}: Every training row is of the class '{shorten(model.classes[0])}'. "
                "It takes two classes or more."
            )
        if self.name in (*_FOR_WORDS, "categorical") and is_whole(self.epsilon):
            work.style = "fractions"
        work.read("model", self.name)
        work.read("label", self.target, "classes in the column")
        if self.tokeniser:
            work.read("text_column", self.inputs[0], "text in the column")
            self.tokeniser.tell(work)
        else:
            work.read("features", self.inputs)
        work.given("n", "n", model.n, "training rows")
        if self.name not in _FOR_NUMBERS:
            work.given("epsilon", "ε", self.epsilon, "added to each count")
        self.source.tell(work)
        if self.name != "lda" and (self.tokeniser or len(self.inputs) > 1):
            parts = "words" if self.tokeniser else "features"
            work.explain("Naive Bayes takes the {} to be independent of each other within a class.", parts)
        return model

    def _read_text(self, tokens: str | None) -> Fit:
        rows = self.source.rows()
        first = list(islice(rows, _JUDGED_ROWS))
        self.tokeniser = Tokeniser(tokens, "\n".join(self.source.cell(row, self.inputs[0]) for row in first))
        self.reader = Text(self.tokeniser)
        return self._count_words(chain(first, rows), known=())

    def _count_words(self, rows: Iterable["Row"], known: Sequence[str]) -> Fit:
        trials = self.reader.trials(self.source, rows, self.target, {column: column for column in self.inputs})
        presence = self.name == "bernoulli"
        corpus = Corpus(((trial.truth, trial.case) for trial in trials), presence, known)
        return partial(Bernoulli if presence else Multinomial, corpus, self.epsilon)

    def _sum_features(self) -> Fit:
        """Only each class's sums and tallies are kept, so memory does not grow with the rows."""
        source = self.source
        numeric = {name: self._is_numeric(name) for name in self.inputs}
        self.reader = Columns(numeric)
        numbers, labels = list(filter(numeric.get, numeric)), list(filterfalse(numeric.get, numeric))
        found = source.summaries(self.target, numbers, labels, Needs(cross=self.name == "lda"))
        CLASSES.check(len(found))
        examples = {label: ClassSums(rows.n, rows.samples, rows.tallies) for label, rows in found.items()}
        if self.name == "lda":
            return partial(lda.Discriminant, examples, self.inputs)
        return partial(NaiveBayes, examples, numeric, self.epsilon)

    def _is_numeric(self, column: str) -> bool:
        return column in self.source.numeric if self.name == _MIXED else self.name in _FOR_NUMBERS


def _find_columns(source: "Source", label: object, text_column: object, features: object) -> tuple[str, list[str]]:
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
    """That of --model, or else the one that suits the columns."""
    if typed is None and is_text:
        return "multinomial"
    if typed is None:
        kinds = {"gaussian" if column in source.numeric else "categorical" for column in inputs}
        return _MIXED if len(kinds) > 1 else kinds.pop()
    name = values.choice("--model", typed, MODELS)
    if is_text and name not in _FOR_WORDS:
        raise InputError(f"--model {name} takes --features. For --text-column, use multinomial or bernoulli.")
    if name == "lda":
        lda.FEATURES.check(len(inputs))
    return name
