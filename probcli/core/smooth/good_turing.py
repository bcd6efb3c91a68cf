"""Good-Turing: those seen r + 1 times tell how probable those seen r times are. Raw, and Gale and Sampson's."""

import math
from collections.abc import Callable
from fractions import Fraction
from itertools import takewhile

from probcli.core.errors import InputError
from probcli.core.formula.expr import Expr, Sym, evaluate
from probcli.core.formula.operators import absolute, equals, ln, sqrt
from probcli.core.numeric import numbers
from probcli.core.numeric.matrices import dot
from probcli.core.numeric.real import Number, rough
from probcli.core.smooth.counts import Counts, SmoothedEstimate, share_unseen, symbol_for
from probcli.core.solution.blocks import Cell, Chart, Series, say
from probcli.core.solution.tables import table
from probcli.core.solution.work import Work

# Gale and Sampson's own figure, which is not the normal quantile to more digits.
_CRITICAL = Fraction("1.96")
# Past so many distinct counts, logarithms and powers are taken in floats.
_MOST_PRECISE = 5_000
_FLOAT_ERROR = 2.0**-50

_R, _SIZE, _NEXT_SIZE = Sym("r"), Sym("Nᵣ"), Sym("Nᵣ₊₁")


def _symbols(counts: Counts, r: int) -> tuple[Sym, Sym, Sym]:
    return Sym(_R.name, r), Sym(_SIZE.name, counts.of_counts[r]), Sym(_NEXT_SIZE.name, counts.of_counts.get(r + 1, 0))


def _turing(r: Expr, size: Expr, next_size: Expr) -> Expr:
    return (r + 1) * next_size / size


def _margin(r: Expr, size: Expr, next_size: Expr) -> Expr:
    """How far Turing's r* may lie from the truth by chance."""
    return _CRITICAL * (r + 1) * sqrt(next_size * (1 + next_size / size)) / size


def _unseen(work: Work, counts: Counts, n: Sym) -> tuple[Sym, Number | None]:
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
        work.note(
            "A count r with no r + 1 is kept, so the total is {}, not 1. Simple Good-Turing sums to 1.",
            whole,
        )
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
    line = _from_line(work, counts, averaged)
    turing = {r: _turing(*_symbols(counts, r)).value for r in sizes if r + 1 in sizes}

    def differs(r: int) -> bool:
        return r in turing and numbers.magnitude(turing[r] - line[r]) > _margin(*_symbols(counts, r)).value

    trusted = {r: turing[r] for r in takewhile(differs, sizes)}
    adjusted = line | trusted
    work.state(
        "Turing's adjusted count",
        equals(Sym("x"), _turing(_R, _SIZE, _NEXT_SIZE)),
        remark=say(
            "The adjusted count r* is x for as long as {} exceeds {}, and y from then on: here from r = {}.",
            absolute(Sym("x") - Sym("y")),
            _margin(_R, _SIZE, _NEXT_SIZE),
            list(sizes)[len(trusted)],
        ),
    )
    count = counts.by_label[counts.example]
    formula = (1 - mass) * Sym("r*", adjusted[count]) / Sym("Σ Nᵣ·r*", counts.mass(adjusted))
    remark = "The same for each category seen: together they share 1 − P₀."
    work.let(symbol_for(counts.example), formula, "Smoothed estimate", remark=remark)
    by_count = {r: evaluate(formula, {"r*": adjusted[r]}) for r in sizes}

    def row(r: int) -> list[Cell]:
        return [r, sizes[r], averaged[r], turing.get(r, ""), line[r], "x" if r in trusted else "y", by_count[r]]

    header: list[Cell] = [
        _R,
        _SIZE,
        Sym("Zᵣ"),
        say("Turing {}", Sym("x")),
        say("Line {}", Sym("y")),
        Sym("r*"),
        Sym("p̃"),
    ]
    work.show(lambda: table("Counts of counts", header, list(sizes), row))
    return SmoothedEstimate(by_count, unseen, mass.value)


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


def _from_line(work: Work, counts: Counts, averaged: dict[int, Number]) -> dict[int, Number]:
    """The adjusted count for each r, if Nᵣ followed the line that fits ln Zᵣ against ln r."""
    precise = len(averaged) <= _MOST_PRECISE
    slope = _slope(work, averaged, numbers.ln if precise else _float_ln)
    first = Sym("r", min(averaged))
    fitted = (first + 1) * (1 + 1 / first) ** slope
    work.let("y", fitted, f"Adjusted count from the line, for r = {first.value}")
    return counts.at_each(fitted, "r") if precise else {r: _float_fitted(r, slope.value) for r in averaged}


def _slope(work: Work, averaged: dict[int, Number], log: Callable[[Number], Number]) -> Sym:
    def centred(logs: list[Number]) -> list[Number]:
        mean = numbers.divide(numbers.total(logs), len(logs))
        return [value - mean for value in logs]

    log_r, log_z = [*map(log, averaged)], [*map(log, averaged.values())]
    x, y = centred(log_r), centred(log_z)
    slope = work.let(
        "b",
        Sym("Cov[ln r, ln Zᵣ]", numbers.divide(dot(x, y), len(x)))
        / Sym("Var[ln r]", numbers.divide(dot(x, x), len(x))),
        "Slope of the line",
        remark=say("The least-squares line {}.", equals(ln(Sym("Zᵣ")), Sym("a") + Sym("b") * ln(_R))),
    )
    if slope.value >= -1:
        work.note(
            "The slope is {}, not below −1, so the counts are too few or too even to trust Simple Good-Turing.",
            slope.value,
        )
    work.extra(lambda: _chart([*map(float, log_r)], [*map(float, log_z)], float(slope.value)))
    return slope


def _chart(x: list[float], y: list[float], slope: float) -> Chart:
    intercept, ends = (sum(y) - slope * sum(x)) / len(x), [x[0], x[-1]]
    line = Series("fitted line", "curve", ends, [intercept + slope * end for end in ends])
    return Chart("Counts of counts, on log scales", "ln r", "ln Zᵣ", (Series("observed", "points", x, y), line))


def _float_ln(value: Number) -> Number:
    assert isinstance(value, int | Fraction)
    top, bottom = math.log(value.numerator), math.log(value.denominator)
    return rough(top - bottom, (top + bottom) * _FLOAT_ERROR)


def _float_fitted(r: int, slope: Number) -> Number:
    step = math.log1p(1 / r)
    return (r + 1) * numbers.exp(slope * rough(step, step * _FLOAT_ERROR))
