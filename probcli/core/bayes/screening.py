"""A test with a sensitivity and a specificity: one result, or several in turn."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from probcli.core.bayes.theorem import INDEPENDENCE, belief_chart, given_prior, numbered, update
from probcli.core.formula.expr import Call, Expr, Sym, product_of
from probcli.core.numeric.digits import rounded, shown
from probcli.core.numeric.numbers import is_whole, to_float, total
from probcli.core.numeric.real import INF, Number
from probcli.core.solution.blocks import Cell, Chart, Phrase, Series, Table, say
from probcli.core.solution.tables import table
from probcli.core.solution.work import Work

_SIGNS = {True: "+", False: "−"}
_WORKED_RESULTS = 4
_MEASURES = ("ppv", "npv", "lr_positive", "lr_negative")


class Test(NamedTuple):
    """`false_positives` says that the second number is P(+ | ¬H), and not the specificity."""

    sensitivity: Number
    second: Number
    false_positives: bool


class _Rates(NamedTuple):
    sensitivity: Sym
    specificity: Sym
    false_alarm: Sym


def ratio(formula: Expr) -> Number | None:
    """The value of a quotient that may have a zero below: ∞ for x/0, and undefined for 0/0."""
    assert isinstance(formula, Call)
    top, bottom = (part.value for part in formula.args)
    return formula.value if bottom else INF if top else None


def percent(probability: Number) -> str:
    """For the plain words beside an answer. It never rounds to a certainty that is not there."""
    digits = next((n for n in range(3, 12) if probability == 1 or rounded(probability, n) < 1), 12)
    return shown(100 * probability, digits) + "%"


def _rates(work: Work, test: Test, index: int, count: int) -> _Rates:
    """Read a test. The rate that was not given gets a step, which is shown if a result needs it."""
    plus, minus = (numbered(sign, index, count) for sign in "+−")
    key, label = (f".{index + 1}", f" of test {index + 1}") if count > 1 else ("", "")
    sensitivity = work.given(f"sens{key}", f"P({plus} | H)", test.sensitivity, f"sensitivity{label}")
    alarm, clear = f"P({plus} | ¬H)", f"P({minus} | ¬H)"
    with work.aside():
        if test.false_positives:
            false_alarm = work.given(f"fpr{key}", alarm, test.second, f"false-positive rate{label}")
            specificity = work.let(clear, 1 - false_alarm, f"Specificity{label}")
        else:
            specificity = work.given(f"spec{key}", clear, test.second, f"specificity{label}")
            false_alarm = work.let(alarm, 1 - specificity, f"False-positive rate{label}")
    return _Rates(sensitivity, specificity, false_alarm)


def in_turn(work: Work, prior: Number, tests: Sequence[Test], results: Sequence[bool], population: int | None) -> None:
    """One test with any number of results, or a result for each of several tests."""
    seen = [numbered(_SIGNS[positive], index, len(tests)) for index, positive in enumerate(results)]
    before = given_prior(work, prior, "H means that the condition is present, ¬H that it is not; + and − are results.")
    rates = [_rates(work, test, index, len(tests)) for index, test in enumerate(tests)]
    work.read("result", ["+" if positive else "-" for positive in results], shown=False)
    belief = _after_results(work, before, rates if len(tests) > 1 else rates * len(results), results, seen)
    meaning = say("The chance that the condition is present goes from {} to {}.", percent(prior), percent(belief.value))
    if len(tests) == 1 and (heads := _of_one_test(work, before, rates[0], results, population)):
        meaning = say("{} {}", meaning, heads)
    work.result(belief, meaning)


def _of_one_test(work: Work, prior: Sym, test: _Rates, results: Sequence[bool], population: int | None) -> Cell:
    """The head count and the test's measures, as parts. Gives a single result in people, if those read well."""
    people = population or _readable_population(prior.value)
    counts = work.part(["counts"], lambda: _count_heads(work, prior, test, people))
    work.part(_MEASURES, lambda: _measures(work, counts(), test))
    if "counts" in work.answers:  # Among the answers it comes after the measures.
        work.answers["counts"] = work.answers.pop("counts")
    if population:
        work.ask("counts")
    if len(results) > 1:
        return None
    with work.aside():
        heads = counts()
    work.extra(lambda: _picture(heads, results[0], people))
    # Nobody would count 0.4 people by hand.
    return _in_people(counts(), results[0]) if population or all(map(is_whole, heads.values())) else None


def _after_results(work: Work, prior: Sym, tests: Sequence[_Rates], results: Sequence[bool], seen: list[str]) -> Sym:
    """Bayes' theorem for each result in turn, with each posterior as the next prior. Gives the last."""
    belief, stages = prior, []
    for turn, (test, positive) in enumerate(zip(tests, results, strict=True), 1):
        page = work if turn <= _WORKED_RESULTS else Work()
        if len(results) > 1:
            page.heading("Result {}: {}", turn, "positive" if positive else "negative")
        if positive:
            hit, alarm = test.sensitivity, test.false_alarm
        else:
            hit = page.let(f"P({seen[turn - 1]} | H)", 1 - test.sensitivity, "False-negative rate")
            alarm = test.specificity
        evidence, belief = update(page, belief, hit, alarm, seen[:turn] if turn <= 6 else ["…", seen[turn - 1]])
        stages.append((evidence, belief))
    work.answer("posterior", belief)
    if len(results) > 1:
        _sequence(work, prior.value, seen, stages)
    return belief


def _sequence(work: Work, prior: Number, seen: list[str], stages: list[tuple[Sym, Sym]]) -> None:
    together = product_of(evidence for evidence, _ in stages)
    work.let("P(all results)", together, "Probability of these results", "evidence")
    rows = [(turn + 1, seen[turn], evidence.value, belief.value) for turn, (evidence, belief) in enumerate(stages)]
    header = ("Turn", "Result", "Its probability", "Posterior")
    show = work.show if len(seen) > _WORKED_RESULTS else work.extra
    show(table("Each posterior is the next prior", header, rows, list))
    after = {f"after {turn} ({result})": belief for turn, result, _, belief in rows}
    work.extra(belief_chart({"prior": prior, **after}))
    work.explain(INDEPENDENCE + " Repeats of one test on one person often are not.", "results")


def _readable_population(prior: Number) -> int:
    """A power of ten, from 10,000 up, in which the rarer side has at least ten people."""
    rarer = min(prior, 1 - prior)
    sizes: list[int] = [10**power for power in range(4, 21)]
    return next((size for size in sizes if not rarer or rarer * size >= 10), sizes[-1])


def _count_heads(work: Work, prior: Sym, test: _Rates, population: int) -> dict[str, Number]:
    people = Sym("N", population)
    cells = {
        "tp": people * prior * test.sensitivity,
        "fp": people * (1 - prior) * test.false_alarm,
        "fn": people * prior * (1 - test.sensitivity),
        "tn": people * (1 - prior) * test.specificity,
    }
    counts = {name: formula.value for name, formula in cells.items()}
    work.answer("counts", counts)
    work.show(lambda: head_count(say("Of {} people", population), counts))
    return counts


def _measures(work: Work, counts: dict[str, Number], test: _Rates) -> None:
    tp, fp, fn, tn = (Sym(name.upper(), count) for name, count in counts.items())
    measures = {
        "ppv": ("positive predictive value", tp / (tp + fp)),
        "npv": ("negative predictive value", tn / (tn + fn)),
        "lr_positive": ("likelihood ratio of +", test.sensitivity / test.false_alarm),
        "lr_negative": ("likelihood ratio of −", (1 - test.sensitivity) / test.specificity),
    }
    rows = []
    for name, (label, formula) in measures.items():
        work.answer(name, value := ratio(formula))
        rows.append((label, formula, value))
    work.show(Table(None, ("One test", "Formula", "Value"), tuple(rows)))
    if any(value in (None, INF) for *_, value in rows):
        work.explain(
            "A result that never comes without the condition has an infinite likelihood ratio: it settles the "
            "question. A measure of a result that never comes at all is undefined."
        )


def _picture(counts: dict[str, Number], positive: bool, population: int) -> Chart:
    """Those who get this result, as those who have the condition beside those who do not."""
    having, others = _with_result(counts, positive)
    labels = ["have the condition", "do not have it"]
    bars = Series("people", "bars", labels, [to_float(having), to_float(others)], [True, False])
    title = f"Of {population:,} people, those who test {'positive' if positive else 'negative'}"
    return Chart(title, "", "people", (bars,), "true positives" if positive else "false negatives")


def _with_result(counts: dict[str, Number], positive: bool) -> tuple[Number, Number]:
    return (counts["tp"], counts["fp"]) if positive else (counts["fn"], counts["tn"])


def head_count(title: Cell, counts: dict[str, Number]) -> Table:
    """The 2×2 table of the condition against the result, with its totals."""

    def heads(*names: str) -> Phrase:
        """A cell or a total. A large one is given to the nearest person, and so not as a power of ten."""
        count, label = total(counts[name] for name in names), "" if names[1:] else names[0].upper()
        if count >= 100_000 and not is_whole(count):
            return say(f"{label} ≈ {{}}".strip(), _nearest(count))
        return say(f"{label} = {{}}" if label else "{}", count)

    rows = (
        ("with the condition, H", heads("tp"), heads("fn"), heads("tp", "fn")),
        ("without it, ¬H", heads("fp"), heads("tn"), heads("fp", "tn")),
    )
    footer = ("Total", heads("tp", "fp"), heads("fn", "tn"), heads(*counts))
    return Table(None, (title, "Test +", "Test −", "Total"), rows, footer)


def _nearest(count: Number) -> int:
    return round(Fraction(rounded(count, 21)))


def _in_people(counts: dict[str, Number], positive: bool) -> Phrase:
    having, others = _with_result(counts, positive)

    def heads(count: Number) -> Phrase:
        return say("{}", count) if is_whole(count) or count < 1 else say("about {}", _nearest(count))

    result = "positive" if positive else "negative"
    return say("Of {} who test {}, {} have it.", heads(having + others), result, heads(having))
