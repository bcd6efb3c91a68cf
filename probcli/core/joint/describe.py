"""The solution for a joint table: what is shown of it unasked, and the parts that wait to be asked for."""

import math
from functools import partial

from probcli.core.errors import Limit
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Sym
from probcli.core.joint import grids, independence, moments
from probcli.core.joint.conditionals import conditionals
from probcli.core.joint.table import Joint, probability_name
from probcli.core.solution.blocks import say
from probcli.core.solution.tables import listed
from probcli.core.solution.work import Work

CELLS = Limit(20_000, "cells in the table of two variables", "Choose columns with few different values, with -c.")

_TEST = ("chi2", "df", "p_value")
_MOST_CONCLUDED = 6
_PROBABILITIES = "Joint probabilities, with the marginals as totals"


def describe(work: Work, joint: Joint, has_question: bool) -> None:
    """With no question, the marginals and independence are the question; for counts, the test of it."""
    is_two_way = len(joint.names) == 2
    if is_two_way:
        CELLS.check(math.prod(map(len, joint.levels.values())))
    work.main = "value" if has_question else "marginal"
    if not has_question:
        _ask_of_independence(work, joint)
    _show_table(work, joint)
    work.part(["marginal"], partial(_marginals, work, joint))
    if is_two_way:
        work.part(["conditional"], partial(conditionals, work, joint))
    if len(joint.names) > 1:
        work.part(["independent"], partial(independence.independent, work, joint))
    if is_two_way:
        _two_way_parts(work, joint)


def _ask_of_independence(work: Work, joint: Joint) -> None:
    work.ask(*(_TEST if joint.counts else ["independent"]))
    if joint.counts and len(joint.names) == 2:  # A test's statistic is worked in decimals.
        work.style = "decimals"


def _show_table(work: Work, joint: Joint) -> None:
    for name, levels in joint.levels.items():
        work.read(name, list(levels), shown=False)
    if joint.counts:
        work.read("n", joint.size, "total count", "n")
    else:  # The working is written in fractions if these are.
        work.read("probabilities", list(joint.weights.values()), shown=False)
    if len(joint.names) != 2:
        work.show(lambda: grids.outcomes(joint))
    elif joint.counts:
        work.show(lambda: grids.with_margins(joint, "Counts", joint.size))
    else:
        work.show(lambda: grids.with_margins(joint, _PROBABILITIES, 1))


def _marginals(work: Work, joint: Joint) -> None:
    work.answer("marginal", joint.marginals)
    if len(joint.names) > 2:
        work.show(lambda: grids.marginals(joint))
    elif len(joint.names) == 2 and joint.counts:
        work.explain("Each marginal probability is its row's or column's total over n = {}.", joint.size)
        work.extra(lambda: grids.with_margins(joint, _PROBABILITIES, 1))
    for name, margin in list(joint.marginals.items())[:_MOST_CONCLUDED]:
        if len(joint.names) == 1 and len(margin) <= grids.MOST_COLUMNS:
            for level, p in margin.items():
                work.conclude(Sym(probability_name((name, level))), p)
        else:
            chances = [ops.equals(Sym(f"P({level})"), p) for level, p in margin.items()]
            work.conclude(say("Marginal of {}", name), listed(chances, _MOST_CONCLUDED))


def _two_way_parts(work: Work, joint: Joint) -> None:
    if joint.counts:
        work.part(_TEST, partial(independence.pearson_test, work, joint))
    work.part(["mutual_information"], partial(independence.mutual_information, work, joint))
    if len(joint.values) == 2:
        work.part(["mean", "variance", "cov", "corr"], partial(moments.moments, work, joint))
        work.part(["conditional_mean"], partial(moments.conditional_means, work, joint))
