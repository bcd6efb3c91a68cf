"""Naive Bayes on bags of words: by how often each occurs (multinomial), or by whether it does (Bernoulli)."""

import math
from abc import abstractmethod
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import TypeAlias

from probcli.core.classify.factors import Factor, work_one
from probcli.core.classify.model import ROUNDING, Classifier, Scores, float_log
from probcli.core.errors import InputError, shorten
from probcli.core.formula.expr import Expr, Num, Sym, product_of
from probcli.core.numeric.numbers import power, product
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import Cell, Table, say
from probcli.core.solution.tables import table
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
        return [word for word in case if word in self.vocabulary]

    def symbol(self, word: str, label: str) -> Sym:
        return Sym(f"P({word} | {label})", self.chance(label, self.counts[label][word]))

    def show_factors(self, work: Work, case: Bag, shown: Sequence[str], remark: Cell, repeats: bool) -> None:
        """Work one factor, and tabulate them all. `repeats` adds how often each word occurs in the case."""
        words = self.known(case)
        work_one(work, [self.factor(word, c, self.counts[c][word]) for word in words for c in shown], remark)

        def row(word: str) -> list[Cell]:
            cells = (cell for c in shown for cell in (self.counts[c][word], self.symbol(word, c).value))
            return [word, case[word], *cells] if repeats else [word, *cells]

        def factors() -> Table:
            columns = (cell for c in shown for cell in (say("In {}", c), Sym(f"P(w | {c})")))
            return table(None, ["Word w", "Times", *columns] if repeats else ["Word w", *columns], words, row)

        if words:
            work.show(factors)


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
        factors = ((self.symbol(word, label), case[word]) for word in self.known(case))
        return product_of(factor**times if times > 1 else factor for factor, times in factors)

    def scores(self, case: Bag) -> Scores:
        words = self.known(case)
        logs = [
            math.fsum([case[word] * self.log_chance(label, self.counts[label].get(word, 0)) for word in words])
            for label in self.classes
        ]
        return Scores(logs, ROUNDING * sum(case.values()))

    def explain(self, work: Work, case: Bag, shown: Sequence[str]) -> None:
        totals = (cell for label in shown for cell in (self.totals[label], label))
        remark = say(
            "The vocabulary has V = {} words. N is a class's total of words: "
            + ", ".join(["{} in {}"] * len(shown))
            + ".",
            len(self.vocabulary),
            *totals,
        )
        self.show_factors(work, case, shown, remark, repeats=any(times > 1 for times in case.values()))


class Bernoulli(WordModel):
    """A word's absence is evidence too. All are first taken as absent, and those of a document are then put right."""

    def __init__(self, corpus: Corpus, epsilon: Number) -> None:
        super().__init__(corpus, epsilon)
        self.log_miss = cache(lambda label, count: float_log(1 - self.chance(label, count)))
        self.of_counts = {label: Counter(self.counts[label].values()) for label in self.classes}
        self.all_absent: dict[str, float] = {}
        for label, sizes in self.of_counts.items():
            sizes[0] = len(self.vocabulary) - len(self.counts[label])
            logs = (size * self.log_miss(label, count) for count, size in sizes.items() if self._may_miss(label, count))
            self.all_absent[label] = math.fsum(logs)

    def _may_miss(self, label: str, count: int) -> bool:
        return bool(self.epsilon) or count < self.sizes[label]

    def factor(self, word: str, label: str, count: int) -> Factor:
        return Factor(word, label, count, Sym("N", self.sizes[label]), Num(2), self.epsilon)

    def _absent(self, case: Bag, label: str) -> Number:
        others = self.of_counts[label] - Counter(self.counts[label][word] for word in self.known(case))
        return product(power(1 - self.chance(label, count), size) for count, size in others.items())

    def likelihood(self, case: Bag, label: str) -> Expr:
        present = [self.symbol(word, label) for word in self.known(case)]
        return product_of([*present, Sym(f"P(rest | {label})", self._absent(case, label))])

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
        remark = "Of a class's N documents, count have the word. It is there or it is not, hence 2ε."
        self.show_factors(work, case, shown, remark, repeats=False)
        work.explain(
            "Absence is evidence too: {} is the product of {} over the other {} words of the vocabulary.",
            *(Sym("P(rest | class)"), 1 - Sym("P(w | class)"), len(self.vocabulary) - len(self.known(case))),
        )
