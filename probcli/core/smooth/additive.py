"""Add-ε smoothing: Laplace's rule for ε = 1, and Lidstone's for any other."""

from fractions import Fraction

from probcli.core.errors import InputError
from probcli.core.formula.expr import Expr, Num, Operand, Sym, as_expr
from probcli.core.numeric.real import Number
from probcli.core.smooth.counts import Counts, SmoothedEstimate, how_many, symbol_for
from probcli.core.solution.blocks import Remark, say
from probcli.core.solution.work import Work


def add_epsilon(count: Operand, n: Operand, k: Operand, epsilon: Operand) -> Expr:
    """The estimate for a category seen `count` times in `n`, of `k` categories."""
    return (as_expr(count) + epsilon) / (n + as_expr(k) * epsilon)


def additive(work: Work, counts: Counts, n: Sym, epsilon: Number) -> SmoothedEstimate:
    """Add ε to every count, seen or not."""
    if not counts.n and not epsilon:
        raise InputError("Every count is 0, so with --epsilon 0 the estimate is 0/0. Give an --epsilon above 0.")
    k, added = Sym("k", counts.k), work.given("epsilon", "ε", epsilon, "added to each count")
    formula = add_epsilon(Sym("nᵢ", counts.by_label[counts.example]), n, k, added)
    remark = "The same for each category: add ε to its count, and so k·ε to the total."
    work.let(symbol_for(counts.example), formula, "Smoothed estimate", remark=remark)
    unseen, mass = None, as_expr(Fraction(0))
    if counts.unseen:
        mass = work.let("p̃₀", add_epsilon(0, n, k, added), "A category never seen")
        unseen = mass.value
    if counts.unseen > 1:
        mass = work.let("P₀", Sym("N₀", counts.unseen) * mass, "All the categories never seen", remark=how_many(counts))
    if epsilon:
        meaning = "This is the posterior's mean under a Dirichlet(ε = {}) prior, and mode under Dirichlet(ε + 1 = {})."
        work.extra(Remark(say(meaning, Num(epsilon), Num(epsilon + 1))))
    else:
        work.explain("With ε = 0 nothing is smoothed: this is the MLE.")
    return SmoothedEstimate(counts.at_each(formula, "nᵢ"), unseen, mass.value)
