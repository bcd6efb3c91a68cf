"""What a model asks of its data: the values that it allows, and the sums that must be gathered."""

from dataclasses import replace

from probcli.core.data import BINARY, Needs, ValueRule
from probcli.core.errors import listing
from probcli.core.families.estimator import X
from probcli.core.formula.algebra import tidied
from probcli.core.formula.expr import Call, Expr, evaluate, nodes, symbols
from probcli.core.mle.model import Model
from probcli.core.mle.sums import needs_of
from probcli.core.numeric.digits import plain
from probcli.core.numeric.numbers import is_finite
from probcli.core.numeric.real import Number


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
    low, high = (_known_end(model, end) for end in model.support)
    logarithms = {node.args[0] for node in nodes(model.formula) if isinstance(node, Call) and node.name == "ln"}
    open_low, open_high = X in logarithms and not low, tidied(1 - X) in logarithms and high == 1
    rule = ValueRule("", 0 if open_low else low, high, open_low, open_high, model.family.discrete)
    return replace(rule, what=f"in the support of {model.family.name}: {_in_words(rule)}")


def _known_end(model: Model, end: Expr) -> Number | None:
    """An end of the support, unless it is infinite or depends on a free parameter."""
    known = {p.symbol: model.fixed[p.name] for p in model.parameters if p.name in model.fixed}
    value = evaluate(end, known) if known.keys() >= set(symbols(end)) else None
    return value if value is not None and is_finite(value) else None


def _in_words(rule: ValueRule) -> str:
    bounds = []
    if rule.low is not None:
        bounds.append(f"{'above' if rule.open_low else 'at least'} {plain(rule.low)}")
    if rule.high is not None:
        bounds.append(f"{'below' if rule.open_high else 'at most'} {plain(rule.high)}")
    kind = "a whole number" if rule.whole else "a number"
    return f"{kind}, {' and '.join(bounds)}" if bounds else kind
