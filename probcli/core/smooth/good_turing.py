"""Good-Turing: those seen r + 1 times tell how probable those seen r times are. Raw, and Gale and Sampson's."""

from collections.abc import Mapping
from fractions import Fraction
from itertools import takewhile

from probcli.core.errors import InputError
from probcli.core.formula.expr import Expr, Num, Sym, evaluate, sum_of
from probcli.core.formula.operators import absolute, equals, ln, sqrt
from probcli.core.numeric import numbers
from probcli.core.numeric.matrices import dot
from probcli.core.numeric.real import Number
from probcli.core.smooth.counts import Counts, SmoothedEstimate, share_unseen, symbol_for
from probcli.core.solution.blocks import Cell, Chart, Series, say
from probcli.core.solution.tables import MOST_ROWS, table
from probcli.core.solution.work import Work

# Gale and Sampson's own figure, which is not the normal quantile to more digits.
_CRITICAL = Fraction("1.96")

_R, _SIZE, _NEXT_SIZE = Sym("r"), Sym("Nᵣ"), Sym("Nᵣ₊₁")


def _symbols(counts: Counts, r: int) -> tuple[Sym, Sym, Sym]:
    """r, Nᵣ and Nᵣ₊₁, with their values."""
    return Sym(_R.name, r), Sym(_SIZE.name, counts.of_counts[r]), Sym(_NEXT_SIZE.name, counts.of_counts.get(r + 1, 0))


def _turing(r: Expr, size: Expr, next_size: Expr) -> Expr:
    """Turing's adjusted count r*."""
    return (r + 1) * next_size / size


def _margin(r: Expr, size: Expr, next_size: Expr) -> Expr:
    """How far Turing's r* may lie from the truth by chance."""
    return _CRITICAL * (r + 1) * sqrt(next_size * (1 + next_size / size)) / size


def _unseen(work: Work, counts: Counts, n: Sym) -> tuple[Sym, Number | None]:
    """The mass of all the unseen categories, and that of each if it is known how many they are."""
    remark = "Nᵣ is the number of categories seen exactly r times."
    mass = work.let("P₀", Sym("N₁", counts.of_counts.get(1, 0)) / n, "Mass for the unseen", remark=remark)
    if not mass.value:
        work.note("No category was seen exactly once, so Good-Turing leaves nothing for those never seen.")
    return mass, share_unseen(work, counts, mass)


def good_turing(work: Work, counts: Counts, n: Sym) -> SmoothedEstimate:
    """Turing's adjusted counts as they stand. They need not sum to n."""
    mass, unseen = _unseen(work, counts, n)
    sizes = counts.of_counts
    adjusted = {r: _turing(*_symbols(counts, r)).value if r + 1 in sizes else r for r in sizes}
    first = next((r for r in sizes if r + 1 in sizes), min(sizes))
    formula = _turing(*_symbols(counts, first)) if first + 1 in sizes else Sym("r", first)
    remark = "The same for each r. Where no category was seen r + 1 times, r is kept."
    estimate = work.let("r*", formula, f"Adjusted count, for r = {first}", remark=remark) / n
    work.let("p̃", estimate, "Smoothed estimate")
    by_count = {r: evaluate(estimate, {"r*": adjusted[r]}) for r in sizes}

    def row(r: int) -> list[Cell]:
        return [r, sizes[r], sizes.get(r + 1, 0), adjusted[r], "Turing" if r + 1 in sizes else "kept", by_count[r]]

    header: list[Cell] = [_R, _SIZE, _NEXT_SIZE, Sym("r*"), "From", Sym("p̃")]
    work.show(lambda: table("Counts of counts", header, list(sizes), row))
    if (whole := counts.mass(by_count) + mass.value) != 1:
        work.note("A count r with no r + 1 is kept, so the total is {}, not 1. Simple Good-Turing sums to 1.", whole)
    return SmoothedEstimate(by_count, unseen, mass.value)


def simple_good_turing(work: Work, counts: Counts, n: Sym) -> SmoothedEstimate:
    """Turing's adjusted counts while they are reliable, then those of a fitted line, scaled to sum to 1."""
    sizes = counts.of_counts
    if len(sizes) < 2:
        raise InputError(
            "--method simple-good-turing fits a line to the counts of counts, so it needs two different counts above "
            f"0, but every one is {min(sizes)}. Use --method additive or witten-bell."
        )
    mass, unseen = _unseen(work, counts, n)
    averaged = _averaged(work, counts)
    line = _from_line(work, counts, _slope(work, averaged))
    turing = {r: _turing(*_symbols(counts, r)).value for r in sizes if r + 1 in sizes}
    trusted = _trusted(work, counts, turing, line)
    adjusted = line | trusted

    count = counts.by_label[counts.example]
    terms = [sum_of(Num(sizes[r]) * adjusted[r] for r in sizes)] if len(sizes) <= MOST_ROWS else []
    whole = Sym("n*", counts.mass(adjusted))
    work.state("Total of the adjusted counts", "n*", "Σ Nᵣ·r*", *terms, value=whole.value)
    formula = (1 - mass) * Sym("r*", adjusted[count]) / whole
    remark = say("Here r = {}. The same for each category seen: together they share 1 − P₀.", count)
    work.let(symbol_for(counts.example), formula, "Smoothed estimate", remark=remark)
    by_count = {r: evaluate(formula, {"r*": adjusted[r]}) for r in sizes}

    def row(r: int) -> list[Cell]:
        return [r, sizes[r], averaged[r], turing.get(r, ""), line[r], "x" if r in trusted else "y", by_count[r]]

    candidates = say("Turing {}", Sym("x")), say("Line {}", Sym("y"))
    header: list[Cell] = [_R, _SIZE, Sym("Zᵣ"), *candidates, Sym("r*"), Sym("p̃")]
    work.show(lambda: table("Counts of counts", header, list(sizes), row))
    return SmoothedEstimate(by_count, unseen, mass.value)


def _trusted(work: Work, counts: Counts, turing: Mapping[int, Number], line: Mapping[int, Number]) -> dict[int, Number]:
    """Turing's adjusted counts, for as long as they differ from the line's by more than chance explains."""

    def differs(r: int) -> bool:
        return r in turing and numbers.magnitude(turing[r] - line[r]) > _margin(*_symbols(counts, r)).value

    trusted = {r: turing[r] for r in takewhile(differs, line)}
    rule = "The adjusted count r* is x for as long as {} exceeds {}, and y from then on: here from r = {}."
    remark = say(rule, absolute(Sym("x") - Sym("y")), _margin(_R, _SIZE, _NEXT_SIZE), list(line)[len(trusted)])
    work.state("Turing's adjusted count", equals(Sym("x"), _turing(_R, _SIZE, _NEXT_SIZE)), remark=remark)
    return trusted


def _averaged(work: Work, counts: Counts) -> dict[int, Number]:
    """Zᵣ: most large counts never occur, so each Nᵣ is spread over the gap around it."""
    seen = [0, *counts.of_counts]
    seen.append(2 * seen[-1] - seen[-2])
    formulas = {
        r: 2 * Sym("Nᵣ", counts.of_counts[r]) / (Sym("t", t) - Sym("q", q))
        for q, r, t in zip(seen, seen[1:], seen[2:], strict=False)
    }
    remark = "q and t are the nearest counts below and above r that occur. At the ends, q = 0 and t = 2r − q."
    work.let("Zᵣ", formulas[seen[1]], f"Averaged count of counts, for r = {seen[1]}", remark=remark)
    return {r: formula.value for r, formula in formulas.items()}


def _slope(work: Work, averaged: Mapping[int, Number]) -> Sym:
    """That of the line that fits ln Zᵣ against ln r."""
    log_r, log_z = [*map(numbers.ln, averaged)], [*map(numbers.ln, averaged.values())]
    formula = Sym("Cov[ln r, ln Zᵣ]", _covariance(log_r, log_z)) / Sym("Var[ln r]", _covariance(log_r, log_r))
    remark = say("The least-squares line {}.", equals(ln(Sym("Zᵣ")), Sym("a") + Sym("b") * ln(_R)))
    slope = work.let("b", formula, "Slope of the line", remark=remark)
    if slope.value >= -1:
        doubt = "The slope is {}, not below −1, so the counts are too few or too even to trust Simple Good-Turing."
        work.note(doubt, slope.value)
    work.extra(lambda: _chart([*map(float, log_r)], [*map(float, log_z)], float(slope.value)))
    return slope


def _covariance(x: list[Number], y: list[Number]) -> Number:
    mean_x, mean_y = (numbers.divide(numbers.total(values), len(values)) for values in (x, y))
    return numbers.divide(dot([a - mean_x for a in x], [b - mean_y for b in y]), len(x))


def _from_line(work: Work, counts: Counts, slope: Sym) -> dict[int, Number]:
    """The adjusted count for each r, if Nᵣ followed the line."""
    first = Sym("r", min(counts.of_counts))
    fitted = (first + 1) * (1 + 1 / first) ** slope
    work.let("y", fitted, f"Adjusted count from the line, for r = {first.value}")
    return counts.at_each(fitted, "r")


def _chart(x: list[float], y: list[float], slope: float) -> Chart:
    intercept, ends = (sum(y) - slope * sum(x)) / len(x), [x[0], x[-1]]
    line = Series("fitted line", "curve", ends, [intercept + slope * end for end in ends])
    return Chart("Counts of counts, on log scales", "ln r", "ln Zᵣ", (Series("observed", "points", x, y), line))
