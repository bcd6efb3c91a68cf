"""The algebra of a log-posterior: the parts that hold the unknown, and its derivatives."""

from probcli.core.formula.algebra import as_term, terms, tree
from probcli.core.formula.calculus import derivative, tetragamma
from probcli.core.formula.expr import Call, Expr, Num, Sym, nodes, product_of, symbols
from probcli.core.map.prior import UnknownParameter
from probcli.core.mle.model import Model, Z
from probcli.core.mle.sums import statistics_in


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
    return tree(term for term in terms(formula) if term.holds(Z.name, *(unknown.name for unknown in unknowns)))


def score_in(model: Model, unknown: UnknownParameter) -> Expr:
    """The derivative of the log-likelihood in the unknown, which is taken out of the sums where it can be."""
    score = model.opened(model.partial(unknown.parameter), unknown.parameter)
    chain = as_term(derivative(unknown.formula, unknown.symbol.name))
    return tree(term.times(chain) for term in terms(unknown.put_into(score)))


def is_free_of(statistic: Expr, theta: Sym) -> bool:
    """Whether a sum over the data can be worked out without θ."""
    return {theta.name, Z.name}.isdisjoint(symbols(statistic))


def is_plain(slope: Expr, theta: Sym) -> bool:
    """Whether a slope is a smooth formula in the unknown and in statistics of the data alone."""
    names = {node.name for node in nodes(slope) if isinstance(node, Call)}
    smooth = names.isdisjoint(("∂", "sign", "I", tetragamma.name))
    return smooth and all(is_free_of(statistic, theta) for statistic in statistics_in([slope]))
