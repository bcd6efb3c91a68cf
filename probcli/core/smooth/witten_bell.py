"""Witten-Bell: a new category is as likely as first sightings have been so far."""

from probcli.core.formula.expr import Sym
from probcli.core.smooth.counts import Counts, SmoothedEstimate, share_unseen, symbol_for
from probcli.core.solution.work import Work


def witten_bell(work: Work, counts: Counts, n: Sym) -> SmoothedEstimate:
    """Count each category's first sighting as one more event, whose share is left for the unseen."""
    seen = work.given("seen", "T", counts.seen, "categories seen")
    remark = "Each of the T categories was new once, and that counts as an event of its own."
    mass = work.let("P₀", seen / (n + seen), "Mass for the unseen", remark=remark)
    unseen = share_unseen(work, counts, mass)
    formula = Sym("nᵢ", counts.by_label[counts.example]) / (n + seen)
    work.let(symbol_for(counts.example), formula, "Smoothed estimate", remark="The same for each category seen.")
    return SmoothedEstimate(counts.at_each(formula, "nᵢ"), unseen, mass.value)
