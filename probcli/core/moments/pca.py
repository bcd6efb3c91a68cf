"""Principal components: the directions in which the data vary most."""

from collections.abc import Sequence

from probcli.core.errors import listing
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Sym
from probcli.core.moments import charts
from probcli.core.moments.summary import PAIRED, Summary, is_nil
from probcli.core.numeric.numbers import divide, total
from probcli.core.solution.blocks import Cell, say
from probcli.core.solution.tables import table
from probcli.core.solution.work import Work

_MOST_ACROSS = 6


def principal_components(work: Work, summary: Summary, divisor: int) -> None:
    from probcli.core.moments.eigen import eigenpairs

    names = list(summary.columns)
    PAIRED.check(len(names))
    whole = total(row[i] for i, row in enumerate(summary.cross))
    if is_nil(whole):
        work.answer("pca", None)
        work.note("Every row is the same, so there are no principal components.")
        return
    pairs = eigenpairs([[divide(value, divisor) for value in row] for row in summary.cross])
    work.heading("Principal components")
    work.state(
        "Eigenvectors of the covariance matrix",
        ops.equals(Sym("C") * Sym("v"), Sym("λ") * Sym("v")),
        remark="λ is the variance along the direction v, which has length 1 and its largest entry positive. "
        "The columns are not standardised, so their units matter.",
    )
    trace = work.let("Σ λ", Sym("trace(C)", divide(whole, divisor)), "Total variance")
    work.let("share", Sym("λ₁", pairs[0].value) / trace, "Share of the first component")
    shares = [divide(pair.value, trace.value) for pair in pairs]
    vectors: list[Sequence[Cell]] = [pair.vector or [None] * len(names) for pair in pairs]
    for position, (pair, share) in enumerate(zip(pairs, shares, strict=True), 1):
        work.answer(("pca", "variance", str(position)), pair.value)
        work.answer(("pca", "share", str(position)), share)
        entries = dict(zip(names, pair.vector, strict=True)) if pair.vector else dict.fromkeys(names)
        work.answer(("pca", "component", str(position)), entries)
    if tied := [position for position, pair in enumerate(pairs, 1) if not pair.vector]:
        work.note(
            "Components {} each have the same variance as another, to the precision of the data, so their directions "
            "are not unique and are left undefined.",
            listing(tied, 10),
        )

    def row(k: int) -> list[Cell]:
        return [k + 1, pairs[k].value, shares[k], total(shares[: k + 1])]

    shown = range(min(len(pairs), _MOST_ACROSS))
    title = "Directions" + f", the first {_MOST_ACROSS}" * (len(pairs) > _MOST_ACROSS)
    work.show(lambda: table(None, ["Component", "Variance λ", "Share", "Cumulative"], range(len(pairs)), row))
    header = ["", *(f"PC{k + 1}" for k in shown)]
    work.show(lambda: table(title, header, range(len(names)), lambda i: [names[i], *(vectors[k][i] for k in shown)]))
    work.show(lambda: charts.scree(shares))
    work.conclude("First principal component", say("variance {}, a share of {}", pairs[0].value, shares[0]))
