"""Whether the variables are independent: exactly, by Pearson's test of sampled counts, and how far from it."""

from fractions import Fraction
from itertools import product

from probcli.core.calc.language.trees import equal_within_error
from probcli.core.families.functions import gamma_sf
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Num, Sym, product_of, substituted, sum_of
from probcli.core.formula.notation import text_of
from probcli.core.joint.grids import grid
from probcli.core.joint.table import Joint, Outcome, probability_name
from probcli.core.numeric.numbers import divide, magnitude
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import Cell, say
from probcli.core.solution.tables import listed
from probcli.core.solution.work import Work

# Below this expected count, the χ² distribution is a poor guide by the usual rule.
_FEWEST_EXPECTED = 5
_SIGNIFICANCE = Fraction(5, 100)


def independent(work: Work, joint: Joint) -> None:
    """Answer `independent`: whether every cell is the product of its marginals.

    Only the outcomes that occur are compared. If they all agree, their products sum to 1, and so the rest are 0.
    """

    def gap(outcome: Outcome) -> Number:
        return magnitude(joint.chance(outcome) - joint.product_of_marginals(outcome))

    worst = max(joint.weights, key=lambda outcome: (gap(outcome), joint.weights[outcome]))
    holds = equal_within_error(gap(worst), 0)
    pairs = list(zip(joint.names, worst, strict=True))
    cell, chance = Sym(probability_name(*pairs)), Num(joint.chance(worst))
    margins = product_of(Sym(probability_name((name, level)), joint.marginals[name][level]) for name, level in pairs)
    if holds:
        remark = say("This equals {}, and so it is in every cell.", cell)
    else:
        remark = say("But {}, and one such cell rules independence out.", ops.equals(cell, chance))
    title = "Independence: is each cell the product of its marginals?"
    work.state(title, margins, substituted(margins), value=margins.value, remark=remark)
    work.answer("independent", holds)

    proof = None if holds else say("{} is {}, not {}.", cell, chance, Num(margins.value))
    if joint.counts:
        work.explain("That is about this table as it stands. A sample from independent variables rarely fits exactly.")
        work.conclude("Every cell is the product of its marginals", holds, proof)
    else:
        work.conclude(say("{} and {} independent", listed(joint.names[:-1]), joint.names[-1]), holds, proof)


def pearson_test(work: Work, joint: Joint) -> None:
    """Answer `chi2`, `df` and `p_value` for a two-way table of counts. Empty rows and columns take no part."""
    rows, columns = ([level for level, p in margin.items() if p] for margin in joint.marginals.values())
    if min(len(rows), len(columns)) < 2:
        work.answers |= {"chi2": 0, "df": 0, "p_value": None}
        work.explain("A test of independence needs counts in two rows and in two columns.")
        return
    cells: list[Outcome] = list(product(rows, columns))
    expected = {cell: joint.size * joint.product_of_marginals(cell) for cell in cells}
    title = say("Expected counts, {}", Sym("E = row total × column total / n"))
    work.show(lambda: grid(joint, title, lambda *cell: expected.get(cell, 0)))
    terms = sum_of((Num(joint.weights.get(cell, 0)) - count) ** 2 / count for cell, count in expected.items())
    chi2 = terms.value
    formula = ops.big_sum((Sym("O") - Sym("E")) ** 2 / Sym("E"))
    work.state("Pearson's statistic", "χ²", formula, terms, value=chi2, remark="O is the observed count.", id="chi2")
    work.answer("chi2", chi2)
    freedom = (Sym("rows", len(rows)) - 1) * (Sym("columns", len(columns)) - 1)
    df = work.let("df", freedom, "Degrees of freedom", "df").value
    p_value = gamma_sf(divide(chi2, 2), divide(df, 2)).value
    tail = Sym(f"P(χ² ≥ {text_of(Num(chi2))})")
    remark = say("Under independence, the statistic is about chi-squared with df = {}.", df)
    work.state("The p-value", "p", tail, value=p_value, remark=remark, id="p_value")
    work.answer("p_value", p_value)
    if few := sum(count < _FEWEST_EXPECTED for count in expected.values()):
        warn = work.note if {"", "p_value"} & set(work.request) else work.explain
        warn("The p-value is rough, as {} of the {} cells expect fewer than 5.", few, len(expected))
    work.conclude(Sym("χ²"), chi2, say("with df = {}", df))
    work.conclude("p-value", p_value, _verdict(joint, p_value))


def _verdict(joint: Joint, p_value: Number) -> Cell:
    if p_value < _SIGNIFICANCE:
        return say("At the 5% level, the counts are evidence that {} and {} are related.", *joint.names)
    return "At the 5% level, the counts are consistent with independence."


def mutual_information(work: Work, joint: Joint) -> None:
    """Answer `mutual_information`, for two variables."""
    (first, down), (second, across) = joint.marginals.items()
    cells = [(Num(joint.chance((a, b))), Num(down[a]), across[b]) for (a, b), count in joint.weights.items() if count]
    formula = sum_of(p * ops.ln(p / (row * column)) for p, row, column in cells)
    summand = Sym("p·ln(p / product of marginals)")
    remark = say("The sum over the cells of {}, in nats. It is 0 only under independence.", summand)
    found = work.let(f"I({first}; {second})", formula, "Mutual information", "mutual_information", remark)
    work.result(found, "The mutual information, in nats.")
