"""Principal components: the directions in which the data vary most."""

from collections.abc import Sequence

from probcli.core.errors import listing
from probcli.core.formula import displays
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Num, Sym, sum_of
from probcli.core.moments import charts
from probcli.core.moments.summary import PAIRED, Summary, is_nil
from probcli.core.numeric.matrices import Eigenpair, Matrix
from probcli.core.numeric.numbers import divide, total
from probcli.core.numeric.real import Number, Real
from probcli.core.solution.blocks import Cell, Table, say
from probcli.core.solution.tables import listed, table
from probcli.core.solution.work import Work

_MOST_ACROSS = 6


def principal_components(work: Work, summary: Summary, divisor: int) -> None:
    """Answer `pca`: the eigenvalues of the covariance matrix, their shares of its trace, and their directions."""
    from probcli.core.numeric.eigen import eigenpairs

    names = list(summary.columns)
    PAIRED.check(len(names))
    if is_nil(total(row[i] for i, row in enumerate(summary.cross))):
        work.answer("pca", None)
        work.note("Every row is the same, so there are no principal components.")
        return
    covariance = [[divide(value, divisor) for value in row] for row in summary.cross]
    pairs = eigenpairs(covariance)
    work.heading("Principal components")
    why = "C is the covariance matrix, and λ the variance along the direction v."
    work.state("Eigenvectors of the covariance matrix", Sym("C") * Sym("v"), Sym("λ") * Sym("v"), remark=why)
    if len(names) == 2:
        pairs = _solve_by_hand(work, covariance, pairs)
    with work.aside():
        diagonal = sum_of(row[i] for i, row in enumerate(covariance))
        trace = work.let("T", diagonal, "Total variance, the trace of C", id="total_variance")
        work.let("share", Sym("largest λ", pairs[0].value) / trace, "Share of the first component")
    shares = [divide(pair.value, trace.value) for pair in pairs]
    _answer(work, names, pairs, shares)
    work.show(lambda: _variances(pairs, shares))
    work.show(lambda: _directions(names, pairs))
    work.extra(lambda: charts.scree(shares))
    direction = pairs[0].vector and say("in the direction ({})", listed(pairs[0].vector, _MOST_ACROSS))
    size = say("variance {}, a share of {}", pairs[0].value, shares[0])
    work.conclude("First principal component", size, direction or None)


def _solve_by_hand(work: Work, covariance: Matrix, pairs: Sequence[Eigenpair]) -> list[Eigenpair]:
    """The characteristic equation of a 2 × 2 matrix. Returns the `pairs`, with exact roots if those are fractions."""
    (a, b), (_, d) = ([*map(Num, row)] for row in covariance)
    unknown = Sym("λ")
    trace, determinant = Num((a + d).value), Num((a * d - b**2).value)
    work.state("The covariance matrix", ops.equals(Sym("C"), displays.matrix(covariance)))
    expanded = unknown**2 - trace * unknown + determinant
    work.state("Characteristic equation", "det(C − λI)", (a - unknown) * (d - unknown) - b**2, expanded, 0)
    root = ops.sqrt(trace**2 - 4 * determinant)
    roots = [(trace + root) / 2, (trace - root) / 2]
    if not isinstance(roots[0].value, Real):
        pairs = [Eigenpair(exact.value, pair.vector) for exact, pair in zip(roots, pairs, strict=True)]
    work.state("The larger root", "λ₁", roots[0], value=pairs[0].value)
    work.state("The smaller root", "λ₂", roots[1], value=pairs[1].value)
    if not is_nil(b.value):
        along = ops.vector(b, Num(pairs[0].value) - a)
        solved = ops.implies(ops.equals(Sym("(C − λ₁I)") * Sym("v"), 0), ops.RELATIONS["∝"](Sym("v"), along))
        why = "That is from its first row. Scale it to length 1. The second direction is at right angles to it."
        work.state("The first direction", solved, remark=why)
    return list(pairs)


def _answer(work: Work, names: Sequence[str], pairs: Sequence[Eigenpair], shares: Sequence[Number]) -> None:
    for position, (pair, share) in enumerate(zip(pairs, shares, strict=True), 1):
        work.answer(("pca", "variance", str(position)), pair.value)
        work.answer(("pca", "share", str(position)), share)
        entries = dict(zip(names, pair.vector, strict=True)) if pair.vector else dict.fromkeys(names)
        work.answer(("pca", "component", str(position)), entries)
    if tied := [position for position, pair in enumerate(pairs, 1) if not pair.vector]:
        work.note(
            "Components {} each tie with another in variance, to the precision of the data, so their directions "
            "are not unique and are left undefined.",
            listing(tied, 10),
        )


def _variances(pairs: Sequence[Eigenpair], shares: Sequence[Number]) -> Table:
    def row(k: int) -> list[Cell]:
        return [f"PC{k + 1}", pairs[k].value, shares[k], total(shares[: k + 1])]

    return table(None, ["Component", "Variance λ", "Share of Σ λ", "Cumulative"], range(len(pairs)), row)


def _directions(names: Sequence[str], pairs: Sequence[Eigenpair]) -> Table:
    shown = pairs[:_MOST_ACROSS]

    def row(i: int) -> list[Cell]:
        return [names[i], *(pair.vector[i] if pair.vector else None for pair in shown)]

    title = "Directions, of length 1" if len(shown) == len(pairs) else f"The first {len(shown)} directions, of length 1"
    return table(title, ["", *(f"PC{k + 1}" for k in range(len(shown)))], range(len(names)), row)
