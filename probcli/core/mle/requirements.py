"""What a model asks of its data: the values that it allows, and the sums that must be gathered."""

from dataclasses import replace

from probcli.core.data import BINARY, Needs, ValueRule
from probcli.core.errors import listing
from probcli.core.families.estimator import X
from probcli.core.formula.algebra import tidied
from probcli.core.formula.expr import Call, Expr, evaluate, nodes, symbols
from probcli.core.mle.model import Model
from probcli.core.mle.sums import needs_of
from probcli.core.mle.typed.ranges import bounds_in_words
from probcli.core.numeric.digits import plain
from probcli.core.numeric.numbers import is_finite
from probcli.core.numeric.real import INF, Number


def needs_for(model: Model, column: str, observed: str | None) -> Needs:
    """The least that must be gathered from large data."""
    if model.family.discrete:
        return Needs(tally=True)
    if model.is_typed:
        return Needs(keep=True)
    estimator = model.estimator
    stated = [model.formulas(formulas).values() for formulas in (estimator.solved, estimator.start)]
    needs = needs_of([model.formula, *(formula for some in stated for formula in some)], column, observed)
    return replace(needs, keep=True) if model.censored and model.edges else needs


def rule_for(model: Model) -> ValueRule:
    """What every observation must be, whatever the free parameters are."""
    if model.binary:
        return replace(BINARY, what=f"{BINARY.what}; for other labels, give --success-label")
    if model.family.outcomes:
        listed = listing(map(plain, model.family.outcomes))
        return ValueRule(f"among the values of the table: {listed}", model.support[0].value, model.support[1].value)
    low, high = _known_end(model, model.support[0], -INF), _known_end(model, model.support[1], INF)
    # The likelihood has no value at an end of which it takes the logarithm.
    logarithms = {node.args[0] for node in nodes(model.formula) if isinstance(node, Call) and node.name == "ln"}
    open_low, open_high = X in logarithms and low in (0, -INF), tidied(1 - X) in logarithms and high == 1
    low, kind = 0 if open_low else low, "a whole number" if model.family.discrete else "a number"
    bounds = " and ".join(bounds_in_words(low, high, open_low, open_high))
    what = f"in the support of {model.family.name}: {kind}, {bounds}".removesuffix(", ")
    least, most = (end if is_finite(end) else None for end in (low, high))
    return ValueRule(what, least, most, open_low, open_high, model.family.discrete)


def _known_end(model: Model, end: Expr, otherwise: Number) -> Number:
    """An end of the support, unless it depends on a free parameter."""
    known = {p.symbol: model.fixed[p.name] for p in model.parameters if p.name in model.fixed}
    return evaluate(end, known) if known.keys() >= set(symbols(end)) else otherwise
