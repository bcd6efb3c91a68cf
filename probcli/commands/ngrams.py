"""`probcli smooth --ngram`: a text's lines as sentences, and the question put to their model."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from probcli.commands.text import TextFile, Tokeniser, lines_of
from probcli.core.errors import InputError, Limit
from probcli.core.numeric.real import Number
from probcli.core.smooth.ngrams import END, START, Context, Estimates, LanguageModel, context_of, ngrams_of
from probcli.core.solution.work import Solver, Work

ORDER = Limit(20, "tokens in an n-gram")

# Textbooks write these around their sentences. The model adds its own.
_MARKERS = re.compile(f"{START}|{END}")


class NgramQuestion(NamedTuple):
    """The values of --ngram, --epsilon, --categories, --given and --score."""

    order: int
    epsilon: Number
    categories: int | None
    given: str | None
    score: str | None


def solver_for(text: TextFile, question: NgramQuestion) -> Solver:
    """Count the text's n-grams, of which only those that the question needs are kept."""
    ORDER.check(question.order)
    split = text.split
    context, scored = _context(split, question), _scored(split, question)
    wanted = {before for sentence in scored for before, _ in ngrams_of(sentence, question.order)}
    if context is not None:
        wanted.add(context)
    model = LanguageModel(_sentences(split, text.pieces), question.order, wanted or None, question.categories)

    def solver(work: Work) -> None:
        text.tell(work)
        estimates = Estimates(work, model, question.epsilon)
        if context is not None:
            estimates.next_word(context)
        if scored:
            estimates.score(scored)
        if not wanted:
            estimates.every_ngram()

    return solver


def _sentences(split: Tokeniser, pieces: Iterable[str]) -> Iterator[list[str]]:
    """The tokens of each line that has any."""
    return filter(None, (split(_MARKERS.sub(" ", line)) for line in lines_of(pieces)))


def _context(split: Tokeniser, question: NgramQuestion) -> Context | None:
    """The context whose next word is asked for. A unigram model has only the empty one."""
    if question.given is None:
        return () if question.order == 1 and question.score is None else None
    last_sentence = _MARKERS.split(question.given)[-1]
    return context_of(split(last_sentence), question.order)


def _scored(split: Tokeniser, question: NgramQuestion) -> list[list[str]]:
    if question.score is None:
        return []
    if sentences := list(_sentences(split, [question.score])):
        return sentences
    raise InputError("--score: The sentence has no words.")
