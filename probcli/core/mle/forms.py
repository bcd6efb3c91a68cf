"""Formulas rewritten as a textbook prints them."""

from collections.abc import Mapping
from contextlib import suppress
from fractions import Fraction

from probcli.core.errors import InputError
from probcli.core.families.estimator import X
from probcli.core.families.moments import raised
from probcli.core.families.parameters import Parameter
from probcli.core.formula import constants
from probcli.core.formula import operators as ops
from probcli.core.formula.algebra import Term, common_denominator, is_sum, numerators, terms, tidied, tree
from probcli.core.formula.calculus import logarithm
from probcli.core.formula.expr import (
    Call,
    Expr,
    Level,
    Num,
    Operator,
    Sym,
    length,
    nodes,
    product_of,
    rewrite,
    sum_of,
    swapped,
    symbols,
)
from probcli.core.mle.fit import Fit, is_level
from probcli.core.mle.likelihood import Likelihood
from probcli.core.mle.model import Model
from probcli.core.mle.report import from_log
from probcli.core.mle.sums import CENSORED, OBSERVED, is_of_data, is_statistic, statistics_in
from probcli.core.mle.typed.pieces import at
from probcli.core.numeric.numbers import is_whole
from probcli.core.numeric.real import Number, Real

_E = ops.exp(1)
# A product over the data, in brackets so that it can be one factor among others.
_PRODUCT = Operator("(Π)", None, "(Π #1)", r"\left(\prod #1\right)", needs=(Level.PRODUCT,))
# A sum of more terms than this is not written out in a closed form; and in nodes, the longest one that is simplified.
_MOST_TERMS, _LONGEST_SIMPLIFIED = 12, 80


def without_zeros(formula: Expr) -> Expr:
    """|θ| for |θ − 0|."""

    def rule(node: Expr) -> Expr | None:
        match node:
            case Call("-", (rest, Num(0))):
                return without_zeros(rest)
        return None

    return rewrite(formula, rule)


def as_product(model: Model) -> Expr | None:
    """A likelihood as a product of powers, such as p^(Σ xᵢ)·(1 − p)^(n − Σ xᵢ), if it has that form."""
    if model.counts and all(piece.is_level for piece in model.law.pieces):
        pairs = zip(model.law.pieces, model.counts.values(), strict=True)
        return product_of(at(piece.formula, piece.low) ** count for piece, count in pairs)
    if model.censored or not (len(model.parameters) == 1 or model.estimator.intervals == "proportion"):
        return None
    product = _over_the_data(model, _exponents(model.without_z(model.density)))
    return None if product == _PRODUCT(model.density) else product


def _over_the_data(model: Model, exponents: Mapping[Expr, Expr]) -> Expr | None:
    """Π of each power: of its base if that holds xᵢ, and otherwise as Σ of its exponent. None if both hold xᵢ."""
    above: list[Expr] = []
    below: list[Expr] = []
    for base in sorted(exponents, key=is_sum):
        exponent = exponents[base]
        if X not in nodes(base):
            exponent = model.summed(exponent)
        elif X not in nodes(exponent):
            base = _PRODUCT(base)
        else:
            return None
        if base == _E:
            above.append(ops.exp(exponent))
        elif all(term.coefficient < 0 for term in terms(exponent)):
            below.append(raised(base, tidied(-exponent)))
        else:
            above.append(raised(base, exponent))
    return product_of(above) / product_of(below) if below else product_of(above)


def _exponents(formula: Expr) -> dict[Expr, Expr]:
    """The exponent of each base in a product of powers."""
    found: dict[Expr, Expr] = {}
    waiting: list[tuple[Expr, Expr]] = [(formula, Num(1))]
    while waiting:
        factor, exponent = waiting.pop()
        match factor:
            case Call("*", factors):
                waiting += [(inner, exponent) for inner in reversed(factors)]
            case Call("/", (top, bottom)):
                waiting += [(bottom, -exponent), (top, exponent)]
            case Call("^", (base, own)):
                waiting.append((base, own * exponent))
            case Call("exp", (own,)) if factor != _E:
                waiting.append((_E, own * exponent))
            case _ if factor != Num(1):
                found[factor] = tidied(found.get(factor, Num(0)) + exponent)
    return found


def multiplied_out(likelihood: Likelihood) -> list[Expr]:
    """The likelihood as a product of powers, then with the numbers in: p⁷⁰·(1 − p)³⁰. Empty if it is none."""
    formula, unknowns = as_product(likelihood.model), {parameter.symbol for parameter in likelihood.free}
    if formula is None:
        return []
    if likelihood.model.is_in_sums(*likelihood.free):
        return [formula]

    def number(node: Expr) -> Expr | None:
        if not isinstance(node, Call):
            return None if unknowns.intersection(symbols(node)) else Num(likelihood.value_of(node))
        if node.operator is _PRODUCT:
            return _product_over(likelihood, node.args[0]) or node
        is_kept = any(isinstance(part, Call) and part.name in ("^", _PRODUCT.name) for part in nodes(node))
        is_known = unknowns.isdisjoint(symbols(node)) and (is_statistic(node) or not is_kept)
        return Num(likelihood.value_of(node)) if is_known else None

    numbers = rewrite(formula, number)
    return [formula] if X in nodes(numbers) else [formula, numbers]


def _product_over(likelihood: Likelihood, factor: Expr) -> Expr | None:
    """Π `factor` over the data as a number, if it is not too large. For a lone count it stays as it is written: 11!."""
    if likelihood.n == 1:
        known = likelihood.known({}) | {X.name: likelihood.sums.extremes[0]}
        return swapped(factor, {Sym(name): Num(value) for name, value in known.items()})
    value = from_log(likelihood.value_of(ops.big_sum(logarithm(factor))))
    return Num(value) if value else None


def cleared(model: Model, parameter: Parameter, likelihood: Likelihood | None = None) -> Expr | None:
    """The score equation with its denominators multiplied away: 70(1 − p) = 30p. None if that shows nothing."""
    score = model.opened(model.partial(parameter), parameter)
    if any(parameter.symbol in symbols(call) for call in statistics_in([score])):
        return None
    return without_denominators(with_whole_numbers(score, likelihood) if likelihood else score)


def without_denominators(score: Expr) -> Expr | None:
    """The equation `score` = 0 with its denominators multiplied away, and the negative terms on the right."""
    parts = numerators(score)
    if len(parts) == 1:
        parts = terms(tree(parts))
    left = [term for term in parts if term.coefficient > 0]
    right = [term.times(Term(Fraction(-1))) for term in parts if term.coefficient < 0]
    return ops.equals(tree(left), tree(right)) if len(parts) > 1 else None


def with_whole_numbers(formula: Expr, likelihood: Likelihood) -> Expr:
    """The formula with the counts and sums put in, if all are whole. Otherwise symbols read better."""
    known = likelihood.known({})
    givens: list[Expr] = [Sym(name) for name in symbols(formula) if name in known]
    givens += [call for call in statistics_in([formula]) if is_of_data(call)]
    values = likelihood.values(givens)
    if any(isinstance(value, Real) or not is_whole(value) for value in values):
        return formula
    return swapped(formula, dict(zip(givens, map(Num, values), strict=True)))


def closed_form(fit: Fit, parameter: Parameter) -> Expr | None:
    """An estimate as a fraction, or else as its formula with the data written out: −2/(ln 0.2 + ln 0.5)."""
    likelihood, value = fit.likelihood, fit.values[parameter.name]
    if not isinstance(value, Real):
        return Num(value)
    if parameter not in fit.solved:
        return None
    formula = fit.solved[parameter]
    known: dict[Expr, Expr] = {Sym(name): Num(number) for name, number in likelihood.known(fit.values).items()}
    for other in fit.solved:
        if other.symbol in symbols(formula) and (earlier := closed_form(fit, other)):
            known[Sym(other.symbol)] = earlier
    statistics = statistics_in([formula])
    for call, number in zip(statistics, likelihood.values(statistics, fit.values), strict=True):
        spelled = (written_out(likelihood, call) or call) if isinstance(number, Real) else Num(number)
        known[call] = swapped(spelled, known)
    return exact_form(swapped(formula, known), value)


def exact_form(formula: Expr, value: Number) -> Expr | None:
    """A formula for the value in its simplest form, such as (7 − √13)/12. None unless all its numbers are exact."""
    if not isinstance(value, Real):
        return Num(value)
    if symbols(formula) or any(isinstance(node, Num) and isinstance(node.number, Real) for node in nodes(formula)):
        return None
    if length(formula) > _LONGEST_SIMPLIFIED:
        return formula
    with suppress(InputError):
        simplest = _over_one_denominator(constants.simplified(formula))
        if length(simplest) <= length(formula) and is_level(simplest.value, value):
            return simplest
    return formula


def _over_one_denominator(formula: Expr) -> Expr:
    parts = terms(formula)
    below = common_denominator(parts)
    return tree(term.times(Term(below)) for term in parts) / below if len(parts) > 1 and below > 1 else formula


def written_out(likelihood: Likelihood, statistic: Call) -> Expr | None:
    """A sum over the data term by term, if there are few. None for any other statistic."""
    rows = likelihood.sums.rows
    if statistic.name != "Σ" or not rows or len(rows) > _MOST_TERMS:
        return None
    parts = []
    for (x, seen), count in rows.items():
        term = swapped(statistic.args[0], {X: Num(x), OBSERVED: Num(int(seen)), CENSORED: Num(int(not seen))})
        parts.append(term if count == 1 else count * term)
    return sum_of(parts)
