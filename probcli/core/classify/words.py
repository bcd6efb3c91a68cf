"""Naive Bayes on bags of words: by how often each occurs (multinomial), or by whether it does (Bernoulli)."""

import math
from abc import abstractmethod
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import TypeAlias

from probcli.core.classify.factors import Factor, show_factors
from probcli.core.classify.model import ROUNDING, Classifier, Scores, float_log
from probcli.core.errors import InputError, shorten
from probcli.core.formula.expr import Expr, Num, Sym, product_of
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import Cell, say
from probcli.core.solution.tables import listed
from probcli.core.solution.work import Work

# How often each word of a document occurs, which is at least once.
Bag: TypeAlias = Mapping[str, int]


class Corpus:
    """The words of each class, counted in one pass: with `presence`, once for each document that has them.

    The vocabulary is `known`, and every word seen.
    """

    def __init__(self, examples: Iterable[tuple[str, Bag]], presence: bool, known: Iterable[str] = ()) -> None:
        self.sizes: Counter[str] = Counter()
        self.counts: dict[str, Counter[str]] = defaultdict(Counter)
        for label, bag in examples:
            self.sizes[label] += 1
            self.counts[label].update(bag.keys() if presence else bag)
        self.vocabulary = set(known).union(*self.counts.values())


class WordModel(Classifier[Bag]):
    """What the two models share: a smoothed probability for each word in each class."""

    part = "word"

    def __init__(self, corpus: Corpus, epsilon: Number) -> None:
        if not corpus.vocabulary:
            raise InputError("The training text has no words. Check that --text-column names the column of text.")
        super().__init__(corpus.sizes)
        self.counts, self.vocabulary, self.epsilon = corpus.counts, corpus.vocabulary, epsilon
        # Thousands of words share a few counts.
        self.chance = cache(lambda label, count: self.factor("", label, count).formula.value)
        self.log_chance = cache(lambda label, count: float_log(self.chance(label, count)))

    @abstractmethod
    def factor(self, word: str, label: str, count: int) -> Factor:
        """The estimate for a word that was seen `count` times in the class."""

    def strangers(self, case: Bag) -> list[str]:
        return [word for word in case if word not in self.vocabulary]

    def known(self, case: Bag) -> list[str]:
        """The words of a case that training saw."""
        return [word for word in case if word in self.vocabulary]

    def symbol(self, word: str, label: str) -> Sym:
        """P(word | class), with its value."""
        return Sym(f"P({word} | {label})", self.chance(label, self.counts[label][word]))

    def factors(self, case: Bag, shown: Sequence[str]) -> list[list[Factor]]:
        """For each known word of the case, its factor in each of the `shown` classes."""
        return [[self.factor(word, label, self.counts[label][word]) for label in shown] for word in self.known(case)]


class Multinomial(WordModel):
    """A document is a run of words, each drawn anew from its class's distribution."""

    def __init__(self, corpus: Corpus, epsilon: Number) -> None:
        super().__init__(corpus, epsilon)
        self.totals = {label: self.counts[label].total() for label in self.classes}
        if not epsilon and (empty := [label for label in self.classes if not self.totals[label]]):
            raise InputError(f"The class '{shorten(empty[0])}' has no words, so it needs an --epsilon above 0.")

    def factor(self, word: str, label: str, count: int) -> Factor:
        return Factor(word, label, count, Sym("N", self.totals[label]), Sym("V", len(self.vocabulary)), self.epsilon)

    def likelihood(self, case: Bag, label: str) -> Expr:
        return product_of(_raised(self.symbol(word, label), case[word]) for word in self.known(case))

    def scores(self, case: Bag) -> Scores:
        words = self.known(case)
        logs = [
            math.fsum([case[word] * self.log_chance(label, self.counts[label].get(word, 0)) for word in words])
            for label in self.classes
        ]
        return Scores(logs, ROUNDING * sum(case.values()))

    def explain(self, work: Work, case: Bag, shown: Sequence[str]) -> None:
        totals = listed([say("{} in {}", self.totals[label], label) for label in shown])
        remark = say("There are V = {} different words. N is a class's total: {}.", len(self.vocabulary), totals)
        times = [case[word] for word in self.known(case)]
        repeats: dict[Cell, list[int]] = {"Times": times} if sum(times) > len(times) else {}
        show_factors(work, self.factors(case, shown), "Word w", repeats, remark)


class Bernoulli(WordModel):
    """A word's absence is evidence too. All are first taken as absent, and those of a document are then put right."""

    def __init__(self, corpus: Corpus, epsilon: Number) -> None:
        super().__init__(corpus, epsilon)
        self.log_miss = cache(lambda label, count: float_log(1 - self.chance(label, count)))
        # For each class, how many words have each count, and the log of the chance that every word is absent.
        self.of_counts = {label: Counter(self.counts[label].values()) for label in self.classes}
        self.all_absent: dict[str, float] = {}
        for label, sizes in self.of_counts.items():
            sizes[0] = len(self.vocabulary) - len(self.counts[label])
            logs = (size * self.log_miss(label, count) for count, size in sizes.items() if self._may_miss(label, count))
            self.all_absent[label] = math.fsum(logs)

    def _may_miss(self, label: str, count: int) -> bool:
        """Unsmoothed, a word that every document of a class has cannot be absent."""
        return bool(self.epsilon) or count < self.sizes[label]

    def factor(self, word: str, label: str, count: int) -> Factor:
        return Factor(word, label, count, Sym("N", self.sizes[label]), Num(2), self.epsilon)

    def _absent(self, case: Bag, label: str) -> Expr:
        """The chance that the rest of the vocabulary is absent. Words with the same count share a factor."""
        others = self.of_counts[label] - Counter(self.counts[label][word] for word in self.known(case))
        return product_of(_raised(1 - Num(self.chance(label, count)), size) for count, size in sorted(others.items()))

    def likelihood(self, case: Bag, label: str) -> Expr:
        present = [self.symbol(word, label) for word in self.known(case)]
        return product_of([*present, Sym(f"P(rest | {label})", self._absent(case, label).value)])

    def scores(self, case: Bag) -> Scores:
        words = self.known(case)

        def score(label: str) -> float:
            counts = [self.counts[label].get(word, 0) for word in words]
            always = self.sizes[label]
            if not self.epsilon and counts.count(always) < self.of_counts[label][always]:
                return -math.inf
            misses = [-self.log_miss(label, count) for count in counts if self._may_miss(label, count)]
            return math.fsum([self.all_absent[label], *misses, *(self.log_chance(label, count) for count in counts)])

        return Scores([*map(score, self.classes)], ROUNDING * (len(self.vocabulary) - min(self.all_absent.values())))

    def explain(self, work: Work, case: Bag, shown: Sequence[str]) -> None:
        remark = "The count is of the class's N documents that have the word. It is there or it is not, hence 2ε."
        show_factors(work, self.factors(case, shown), "Word w", {}, remark)
        meaning = "Absence is evidence too: each of the other {} words of the vocabulary gives a factor {}."
        work.explain(meaning, len(self.vocabulary) - len(self.known(case)), 1 - Sym("P(w | class)"))
        for label in shown:
            work.let(f"P(rest | {label})", self._absent(case, label), f"The absent words, for {label}")


def _raised(factor: Expr, times: int) -> Expr:
    return factor**times if times > 1 else factor
