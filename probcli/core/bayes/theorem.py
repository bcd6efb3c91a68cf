"""One hypothesis against its negation: the theorem itself, and its odds form."""

from collections.abc import Sequence

from probcli.core.errors import InputError
from probcli.core.formula.expr import Expr, Sym
from probcli.core.formula.notation import subscript
from probcli.core.numeric.digits import plain
from probcli.core.numeric.real import Number
from probcli.core.solution.bars import bar_chart
from probcli.core.solution.blocks import Chart, Phrase, say
from probcli.core.solution.work import Work

INDEPENDENCE = "This assumes that the {} are independent of each other, both when H is true and when it is not."


def given_prior(work: Work, prior: Number, legend: str = "H is the hypothesis, and E the evidence.") -> Sym:
    """Open a problem on one hypothesis: say what its letters mean, and read the prior."""
    work.main = "posterior"
    work.explain(legend)
    return work.given("prior", "P(H)", prior)


def numbered(symbol: str, index: int, count: int) -> str:
    """A symbol with its position, where there are several."""
    return symbol + subscript(index + 1) if count > 1 else symbol


def update(work: Work, prior: Sym, hit: Expr, false_alarm: Expr, seen: Sequence[str]) -> tuple[Sym, Sym]:
    """The probability of the last of the events `seen`, given those before it, and the posterior after it."""
    earlier = f" | {', '.join(seen[:-1])}" if seen[:-1] else ""
    symbol = f"P({seen[-1]}{earlier})"
    evidence = work.let(symbol, hit * prior + false_alarm * (1 - prior), "Total probability", "evidence")
    if evidence.value == 0:
        raise InputError(
            f"The evidence is impossible whether H is true or not: {symbol} = 0, "
            "and nothing can be conditioned on an event of probability 0."
        )
    return evidence, work.let(f"P(H | {', '.join(seen)})", hit * prior / evidence, "Bayes' theorem", "posterior")


def _conclude(work: Work, prior: Number, posterior: Sym) -> None:
    work.extra(belief_chart({"prior": prior, "posterior": posterior.value}))
    work.result(posterior, _shift(prior, posterior.value))


def _shift(prior: Number, posterior: Number) -> Phrase:
    if posterior == prior:
        return say("The evidence leaves the probability of H as it was.")
    verb = "raises" if posterior > prior else "lowers"
    return say("The evidence {} the probability of H from {} to {}.", verb, prior, posterior)


def belief_chart(stages: dict[str, Number]) -> Chart:
    """A bar for the probability of H at each stage."""
    return bar_chart("The probability of H", {"probability of H": stages})


def with_evidence(work: Work, prior: Number, likelihood: Number, evidence: Number) -> None:
    """The theorem where P(E) is given."""
    before = given_prior(work, prior)
    hit = work.given("likelihood", "P(E | H)", likelihood)
    seen = work.given("evidence", "P(E)", evidence)
    if evidence == 0:
        raise InputError("--evidence is 0, and nothing can be conditioned on an event of probability 0.")
    with work.aside():
        joint = work.let("P(H ∩ E)", hit * before, "Multiplication rule")
    least, most = joint.value, joint.value + 1 - prior
    if not least <= evidence <= most:
        too_large = f"the posterior would be {plain(100 * (joint / seen).value, 6)}%"
        effect = too_large if evidence < least else "P(E | not H) would be over 100%"
        raise InputError(
            f"--evidence {plain(evidence)} is impossible: {effect}. "
            f"With this --prior and --likelihood, P(E) lies from {plain(least)} to {plain(most)}."
        )
    after = work.let("P(H | E)", hit * before / seen, "Bayes' theorem", "posterior")
    work.answer("evidence", evidence)
    _conclude(work, prior, after)


def with_false_alarm(work: Work, prior: Number, likelihood: Number, false_alarm: Number) -> None:
    """The theorem where P(E | H) and P(E | not H) are given."""
    before = given_prior(work, prior)
    hit = work.given("likelihood", "P(E | H)", likelihood)
    alarm = work.given("fpr", "P(E | ¬H)", false_alarm, "likelihood if H is false")
    _, after = update(work, before, hit, alarm, ["E"])
    _conclude(work, prior, after)


def with_odds(work: Work, prior: Number, ratios: Sequence[Number]) -> None:
    """The theorem in odds: each likelihood ratio multiplies them."""
    before = given_prior(work, prior, "H is the hypothesis, E the evidence, and O stands for odds.")
    factors = [
        work.given(numbered("lr", i, len(ratios)), numbered("LR", i, len(ratios)), ratio, "likelihood ratio")
        for i, ratio in enumerate(ratios)
    ]
    if prior == 1:
        if not all(ratios):
            raise InputError("--prior 1 makes H certain and --lr 0 rules it out, so the evidence has probability 0.")
        after = work.let("P(H | E)", before, "Certainty", "posterior", "The odds are infinite, and stay so.")
    else:
        odds = work.let("O(H)", before / (1 - before), "Prior odds")
        seen = [numbered("E", index, len(ratios)) for index in range(len(ratios))]
        for index, factor in enumerate(factors):
            odds = work.let(f"O(H | {', '.join(seen[: index + 1])})", odds * factor, "Bayes' theorem in odds")
        after = work.let("P(H | E)", odds / (1 + odds), "Back to a probability", "posterior")
    if len(ratios) > 1:
        work.explain(INDEPENDENCE, "pieces of evidence")
    _conclude(work, prior, after)
