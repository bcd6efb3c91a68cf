"""An n-gram language model with add-ε smoothing: the next word after a context, and the probability of a sentence."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from typing import TypeAlias

from probcli.core.errors import InputError, listing, shorten
from probcli.core.formula.expr import Expr, Num, Sym, product_of
from probcli.core.numeric.numbers import is_whole
from probcli.core.numeric.real import INF, Number
from probcli.core.smooth.additive import add_epsilon
from probcli.core.solution.blocks import Cell, say
from probcli.core.solution.tables import table
from probcli.core.solution.work import Work

START, END = "<s>", "</s>"
_MOST_CONCLUDED = 6

# The tokens before a word.
Context: TypeAlias = tuple[str, ...]
Ngram: TypeAlias = tuple[Context, str]


def ngrams_of(sentence: Sequence[str], order: int) -> Iterator[Ngram]:
    """Each token of a sentence, and then its end, with the `order` − 1 tokens before it."""
    padded = (*(START for _ in range(order - 1)), *sentence, END)
    for at in range(len(sentence) + 1):
        yield padded[at : at + order - 1], padded[at + order - 1]


def context_of(tokens: Sequence[str], order: int) -> Context:
    """The last `order` − 1 tokens. If there are fewer, they are the start of a sentence."""
    *_, (context, _) = ngrams_of(tokens, order)
    return context


class LanguageModel:
    """The counts of a text, from one pass. Only the `wanted` contexts are counted, or with None every one.

    `k` is the size of the vocabulary: `categories`, or else the number of distinct tokens with the end of a sentence.
    """

    def __init__(
        self, sentences: Iterable[Sequence[str]], order: int, wanted: Collection[Context] | None, categories: int | None
    ) -> None:
        self.order, self.vocabulary = order, dict[str, None]()
        self.after: dict[Context, Counter[str]] = defaultdict(Counter)
        for sentence in sentences:
            self.vocabulary.update(dict.fromkeys(sentence))
            for context, word in ngrams_of(sentence, order):
                if wanted is None or context in wanted:
                    self.after[context][word] += 1
        if not self.vocabulary:
            raise InputError("--text: The text has no words, so there is no data to count.")
        self.vocabulary[END] = None
        self.totals = Counter({context: words.total() for context, words in self.after.items()})
        self.k = categories or len(self.vocabulary)
        if self.k < len(self.vocabulary):
            raise InputError(
                f"--categories {self.k} is fewer than the {len(self.vocabulary):,} tokens of the text, with {END}."
            )

    def count(self, context: Context, word: str) -> int:
        """How often the word follows the context."""
        return self.after[context][word] if context in self.after else 0


def _name(context: Context, word: str) -> str:
    return f"P({word} | {' '.join(context)})" if context else f"P({word})"


class Estimates:
    """A model's smoothed probabilities, written on one page."""

    def __init__(self, work: Work, model: LanguageModel, epsilon: Number) -> None:
        self.work, self.model = work, model
        work.read("method", "additive")
        work.read("ngram", model.order, "n-grams of length", "N")
        self.k = work.given("k", "K", model.k, "vocabulary size")
        self.epsilon = work.given("epsilon", "ε", epsilon, "added to each count")
        work.answer("k", model.k)
        work.style = "fractions" if is_whole(epsilon) else ""
        # Many n-grams share a few counts.
        self._value = cache(lambda count, total: add_epsilon(count, total, self.k, self.epsilon).value)

    def chance(self, context: Context, word: str) -> Number:
        """P(word | context)."""
        total = self.model.totals[context]
        if not (total or self.epsilon.value):
            raise InputError(
                f"The text never has '{shorten(' '.join(context))}', so with --epsilon 0 what follows it is 0/0. "
                "Give an --epsilon above 0."
            )
        return self._value(self.model.count(context, word), total)

    def _formula(self, context: Context, word: str) -> Expr:
        count = Sym(f"C({' '.join((*context, word))})", self.model.count(context, word))
        total = Sym(f"C({' '.join(context)})" if context else "n", self.model.totals[context])
        return add_epsilon(count, total, self.k, self.epsilon)

    def _show(self, ngrams: Sequence[Ngram]) -> None:
        """Work the first of these n-grams, and tabulate them all."""

        def row(ngram: Ngram) -> list[Cell]:
            context, word = ngram
            counts = self.model.count(context, word), self.model.totals[context]
            return [" ".join(context), word, *counts, Num(self.chance(context, word))]

        first = ngrams[0]
        self.chance(*first)  # Refuses 0/0 in plain words.
        remark = "C counts occurrences in the text." if first[0] else "C is a token's count, and n their total."
        self.work.let(_name(*first), self._formula(*first), "Smoothed estimate", remark=remark)
        header = ["Context", "Word", "Count together", "Count of context", "Probability"]
        self.work.show(lambda: table(None, header, ngrams, row))

    def _show_likeliest(self, ngrams: Sequence[Ngram]) -> None:
        """Show the n-grams by falling count, and conclude with the first few."""
        ranked = sorted(ngrams, key=lambda ngram: -self.model.count(*ngram))
        self._show(ranked)
        for ngram in ranked[:_MOST_CONCLUDED]:
            self.work.conclude(Sym(_name(*ngram)), self.chance(*ngram))
        if len(ranked) > _MOST_CONCLUDED:
            self.work.conclude("Not listed here", say("{} more", len(ranked) - _MOST_CONCLUDED))

    def every_ngram(self) -> None:
        """Answer `smoothed.<context>.<word>` for each n-gram of the text."""
        self.work.main = "smoothed"
        for context, words in self.model.after.items():
            self.work.answer(("smoothed", " ".join(context)), {word: self.chance(context, word) for word in words})
        self._show_likeliest([(context, word) for context, words in self.model.after.items() for word in words])

    def next_word(self, context: Context) -> None:
        """Answer `smoothed.<word>` for each word of the vocabulary, after the context."""
        work, words = self.work, self.model.vocabulary
        work.main = "smoothed"
        if context:
            work.read("given", " ".join(context), "context")
        work.answer("smoothed", {word: self.chance(context, word) for word in words})
        if not self.model.totals[context]:
            work.note("The text never has '{}', so every word is equally likely after it.", " ".join(context))
        self._show_likeliest([(context, word) for word in words])

    def score(self, sentences: Sequence[Sequence[str]]) -> None:
        """Answer `probability` and `perplexity`, by the chain rule. The end of a sentence is a factor too."""
        work = self.work
        work.main = "probability"
        ngrams = [ngram for sentence in sentences for ngram in ngrams_of(sentence, self.model.order)]
        work.read("score", shorten(" ".join(word for _, word in ngrams), 200), "sentence")
        unknown = list(dict.fromkeys(word for _, word in ngrams if word not in self.model.vocabulary))
        if len(unknown) > self.model.k - len(self.model.vocabulary):
            work.note("Not in the text, and so given a count of 0 though K leaves no room: {}.", listing(unknown, 10))
        self._show(ngrams)
        factors = product_of(Sym(_name(*ngram), self.chance(*ngram)) for ngram in ngrams)
        chance = work.let("P", factors, "The chain rule", "probability")
        work.conclude("probability", chance.value)
        if chance.value:
            formula = chance ** -(1 / Sym("m", len(ngrams)))
            work.let("PP", formula, "Perplexity", "perplexity", say("m counts the factors, with {}.", END))
        else:
            work.answer("perplexity", INF)
        work.ask("perplexity")
        work.conclude("perplexity", work.answers["perplexity"])
