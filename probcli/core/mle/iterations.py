"""The working of a fit by Newton's method."""

from collections.abc import Sequence

from probcli.core.families.parameters import Parameter
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Num, Operator, Sym
from probcli.core.mle.fit import Fit, is_level
from probcli.core.mle.likelihood import Point
from probcli.core.numeric.numbers import magnitude
from probcli.core.solution.blocks import Cell, Table
from probcli.core.solution.tables import listed, table
from probcli.core.solution.work import Work

_BECOMES = Operator("←", None, " ← ", r" \leftarrow ")


def place_of(fit: Fit, point: Point) -> Cell:
    """A point in words: loc = 1, scale = 2."""
    return listed([ops.equals(Sym(p.name), Num(point[p.name])) for p in fit.likelihood.free])


def state_iterations(work: Work, fit: Fit) -> None:
    """The rule, the table of its steps, and any lower peaks."""
    model = fit.likelihood.model
    moving = [parameter for parameter in model.free if parameter not in fit.edges]
    symbols = ", ".join(parameter.symbol for parameter in moving)
    theta, step = Sym(symbols), Sym(f"ℓ′({symbols})") / Sym(f"ℓ″({symbols})")
    remarks = ["There is no solution in closed form, so a rough first guess is improved step by step."]
    if len(moving) > 1:
        theta, step = Sym(f"({symbols})"), Sym("H⁻¹") * Sym("∇ℓ")
        remarks.append("∇ℓ holds the derivatives above, and H the second derivatives.")
    remarks.append("A positive parameter is stepped on the log scale, and a step is shortened until ℓ rises.")
    remarks.append("The steps end where ℓ is level and concave, so at a maximum.")
    if model.numerical_part:
        remarks.append("The derivatives of ln S are taken numerically.")
    work.state("Newton's method", _BECOMES(theta, theta - step), remark=" ".join(remarks))
    work.show(lambda: _iterations_table(fit, moving))
    for point, height in fit.rivals:
        if not is_level(fit.loglik, height):
            work.explain("The likelihood has another, lower peak at {}, where ℓ = {}.", place_of(fit, point), height)


def _iterations_table(fit: Fit, moving: Sequence[Parameter]) -> Table:
    def is_there(index: int) -> bool:
        point = fit.path[index][0]
        gaps = ((point[p.name] - fit.values[p.name], fit.values[p.name]) for p in moving)
        return all(magnitude(gap) * 10**9 <= magnitude(value) or is_level(gap, 0) for gap, value in gaps)

    def row(index: int) -> list[Cell]:
        point, height = fit.path[index]
        rise = height - fit.path[index - 1][1] if index else ""
        return [index, *(point[parameter.name] for parameter in moving), height, rise]

    last = next(filter(is_there, range(len(fit.path))), len(fit.path) - 1)
    return table(None, ["Iteration", *(Sym(p.symbol) for p in moving), Sym("ℓ"), "Rise"], range(last + 1), row)
