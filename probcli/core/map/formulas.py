"""The algebra of a log-posterior: the parts that hold the unknown, and its derivatives."""

from probcli.core.formula.algebra import Term, as_term, combined, terms, tree
from probcli.core.formula.calculus import derivative, tetragamma
from probcli.core.formula.expr import (
    Call,
    Expr,
    Num,
    Sym,
    evaluate,
    nodes,
    product_of,
    rewrite,
    symbols,
)
from probcli.core.map.prior import UnknownParameter
from probcli.core.mle.forms import without_zeros
from probcli.core.mle.likelihood import Likelihood
from probcli.core.mle.model import Model, Z
from probcli.core.mle.sums import STATISTICS, statistics_in


def varying_factors(density: Expr, theta: Sym) -> Expr:
    """A product without the factors that do not hold θ."""
    match density:
        case _ if theta.name not in symbols(density):
            return Num(1)
        case Call("*", factors):
            kept = [varying_factors(factor, theta) for factor in factors]
            return product_of(factor for factor in kept if factor != Num(1))
        case Call("/", (top, bottom)):
            top, bottom = varying_factors(top, theta), varying_factors(bottom, theta)
            return top if bottom == Num(1) else top / bottom
    return density


def varying_terms(formula: Expr, *unknowns: Sym) -> Expr:
    """A sum without the terms that hold no unknown."""

    def varies(term: Term) -> bool:
        return any(node in unknowns or node == Z for factor, _ in term.factors for node in nodes(factor))

    return tree(filter(varies, terms(formula)))


def joined(*formulas: Expr) -> Expr:
    """Their sum, with like terms added up."""
    return tree(combined(term for formula in formulas for term in terms(formula)))


def score_in(model: Model, unknown: UnknownParameter) -> Expr:
    """The derivative of the log-likelihood in the unknown, which is taken out of the sums where it can be."""
    score = model.opened(model.partial(unknown.parameter), unknown.parameter)
    chain = as_term(derivative(unknown.formula, unknown.symbol.name))
    return tree(term.times(chain) for term in terms(unknown.put_into(score)))


def _is_free_of(statistic: Expr, theta: Sym) -> bool:
    return {theta.name, Z.name}.isdisjoint(symbols(statistic))


def is_plain(slope: Expr, theta: Sym) -> bool:
    """Whether a slope is a smooth formula in the unknown and in statistics of the data alone."""
    names = {node.name for node in nodes(slope) if isinstance(node, Call)}
    smooth = names.isdisjoint(("∂", "sign", "I", tetragamma.name))
    return smooth and all(_is_free_of(statistic, theta) for statistic in statistics_in([slope]))


def with_numbers(formula: Expr, likelihood: Likelihood, theta: Sym) -> Expr:
    """With every part that does not hold θ worked out."""
    known = {name: value for name, value in likelihood.known({}).items() if name != theta.name}

    def folded(node: Expr) -> Expr | None:
        if isinstance(node, Call) and node.name in STATISTICS:
            return Num(likelihood.values([node])[0]) if _is_free_of(node, theta) else None
        letters = [leaf.name for leaf in nodes(node) if isinstance(leaf, Sym) and leaf.bound is None]
        return Num(evaluate(node, known)) if known.keys() >= set(letters) else None

    # The first pass works out the sums, and the second what is made of them.
    return without_zeros(rewrite(rewrite(formula, folded), folded))
