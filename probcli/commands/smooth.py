"""`probcli smooth`: where the counts come from, and which method smooths them."""

from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Annotated, Unpack

from probcli.commands import ngrams
from probcli.commands.data import DataOptions, File, open_source, refuse_data
from probcli.commands.groups import each_group
from probcli.commands.options import Option, refuse, require
from probcli.commands.result import Result
from probcli.commands.text import TextFile, Tokens
from probcli.core.errors import InputError, Limit
from probcli.core.numeric.real import Number
from probcli.core.smooth import counts as smoothing
from probcli.core.smooth.additive import additive
from probcli.core.smooth.counts import Counts, Method
from probcli.core.smooth.good_turing import good_turing, simple_good_turing
from probcli.core.smooth.tradeoff import tradeoff as trade_off
from probcli.core.smooth.witten_bell import witten_bell
from probcli.core.solution.precision import solve
from probcli.core.solution.work import Solver, Work
from probcli.inputs.options import values
from probcli.inputs.options.values import Value, Values

if TYPE_CHECKING:
    from probcli.inputs.source import Source

EPSILONS = Limit(1_000, "values of --epsilon")

_DISCOUNTS: dict[str, Method] = {
    "good-turing": good_turing,
    "simple-good-turing": simple_good_turing,
    "witten-bell": witten_bell,
}
_METHODS = ("additive", *_DISCOUNTS)
_NGRAMS = "N-grams"
_TRADEOFF = "Bias and variance"

Tally = Mapping[str, int]


def smooth(
    file: File = None,
    *,
    epsilon: Annotated[
        Values | None, Option("What is added to each count; default 1. A list with `--tradeoff`.", "E", "list")
    ] = None,
    categories: Annotated[
        Value | None, Option("How many categories there are, those never seen too.", "K", aliases=("--k", "-k"))
    ] = None,
    method: Annotated[
        str | None,
        Option("additive (default), good-turing, simple-good-turing or witten-bell.", "NAME", choices=_METHODS),
    ] = None,
    text: Annotated[bool, Option("FILE is running text: count its words.", kind="flag")] = False,
    tokens: Tokens = None,
    ngram: Annotated[
        Value | None, Option("With `--text`: an n-gram model, in which each line is a sentence.", "N", panel=_NGRAMS)
    ] = None,
    given: Annotated[str | None, Option("The probability of each word after this text.", "TEXT", panel=_NGRAMS)] = None,
    score: Annotated[str | None, Option("The probability and perplexity of a sentence.", "TEXT", panel=_NGRAMS)] = None,
    tradeoff: Annotated[
        bool, Option("Show the exact bias, variance and MSE for each ε.", kind="flag", panel=_TRADEOFF)
    ] = False,
    p: Annotated[Value | None, Option("The category's true probability.", "P", panel=_TRADEOFF)] = None,
    n: Annotated[Value | None, Option("The number of observations.", "N", panel=_TRADEOFF)] = None,
    digits: int = 17,
    **reading: Unpack[DataOptions],
) -> Result:
    """Probabilities from counts, with none left at zero: add-ε, Good-Turing or Witten-Bell.

    ```
    probcli smooth --counts bitcoin=0,meeting=6,lunch=4
    probcli smooth --counts a=3,b=1 --categories 10 --epsilon 0.5
    probcli smooth novel.txt --text --method simple-good-turing
    probcli smooth novel.txt --text --ngram 2 --score 'it was late'
    sort species.txt | uniq -c | probcli smooth --method good-turing
    probcli smooth --tradeoff --p 0.7 --n 10 --epsilon 0,1,1000
    ```

    FILE holds label and count columns, `uniq -c` output, a column of labels, or with `--text` running text.
    The main answer is `smoothed`; with `--score` it is `probability`, and with `--tradeoff` it is `mse`.
    """
    if ngram is None:
        refuse("without --ngram", given=given is not None, score=score is not None)
    if tradeoff:
        refuse("with --tradeoff", method=method not in (None, "additive"), text=text, tokens=tokens, ngram=ngram)
        refuse_data("with --tradeoff", file, reading)
        return Result(solve("smooth", _tradeoff(p, n, categories, epsilon), digits))
    refuse("without --tradeoff", p=p, n=n)
    name = "additive" if method is None else values.choice("--method", method, _METHODS)
    k = None if categories is None else values.whole("--categories", categories, 1)
    estimate = _estimator(name, epsilon, k)
    if not text:
        refuse("without --text", tokens=tokens, ngram=ngram)
        solver = _from_table(open_source(file, reading, hint="--counts a=3,b=0"), estimate, closed=k is not None)
    elif ngram is None:
        solver = _from_text(TextFile(file, reading, tokens), estimate)
    else:
        refuse("with --ngram, whose smoothing is additive", method=name != "additive")
        question = ngrams.NgramQuestion(values.whole("--ngram", ngram, 1), _epsilon(epsilon), k, given, score)
        solver = ngrams.solver_for(TextFile(file, reading, tokens), question)
    return Result(solve("smooth", solver, digits))


def _from_table(source: "Source", estimate: Callable[[Work, Tally], None], closed: bool) -> Solver:
    """Count a column of labels. `closed` says that the number of categories was given."""
    column = source.choose_labels(beside=True)
    tallies = source.tallies(column)

    def solver(work: Work) -> None:
        source.tell(work)
        if len(source.columns) > 1 and not source.counts:
            work.read("labels_from", column, "labels from")
            work.read("counts_from", source.weights or "one for each row", "counts from")
        if source.by is None:
            estimate(work, tallies[""])
            return
        each_group(work, source.by, tallies, estimate)
        every = len(set[str]().union(*tallies.values()))
        if not closed and min(map(len, tallies.values())) < every:
            work.note("Each group is smoothed over its own labels, not over all {} categories of the data.", every)

    return solver


def _estimator(name: str, epsilon: Values | None, k: int | None) -> Callable[[Work, Tally], None]:
    """What smooths one set of counts by the method of that name."""
    if name in _DISCOUNTS:
        refuse(f"with --method {name}", epsilon=epsilon)
    method = _DISCOUNTS.get(name) or partial(additive, epsilon=_epsilon(epsilon))

    def estimate(work: Work, tally: Tally) -> None:
        if name in _DISCOUNTS and not any(tally.values()):
            raise InputError(f"Every count is 0, so --method {name} has nothing to go on. Use --method additive.")
        work.read("method", name)
        smoothing.smooth(work, Counts(tally, k), method)

    return estimate


def _epsilon(typed: Values | None) -> Number:
    first, *more = values.items("--epsilon", 1 if typed is None else typed)
    if more:
        raise InputError("--epsilon takes one number, with a point for decimals. To compare several, use --tradeoff.")
    return values.positive("--epsilon", first, zero=True)


def _tradeoff(p: Value | None, n: Value | None, categories: Value | None, epsilon: Values | None) -> Solver:
    """Compare the values of --epsilon, for a category whose true probability is known."""
    require("--tradeoff", p=p, n=n)
    assert p is not None and n is not None
    typed = values.items("--epsilon", "0,0.5,1,2,10" if epsilon is None else epsilon)
    EPSILONS.check(len(typed))
    return partial(
        trade_off,
        chance=values.probability("--p", p),
        trials=values.whole("--n", n, 1),
        categories=values.whole("--categories", 2 if categories is None else categories, 2),
        epsilons={str(item): values.positive("--epsilon", item, zero=True) for item in typed},
    )


def _from_text(text: TextFile, estimate: Callable[[Work, Tally], None]) -> Solver:
    """Count the tokens of running text."""
    tally: Counter[str] = Counter()
    for piece in text.pieces:
        tally.update(text.split(piece))
    if not tally:
        raise InputError("--text: The text has no words, so there is no data to count.")

    def solver(work: Work) -> None:
        text.tell(work)
        estimate(work, tally)

    return solver
