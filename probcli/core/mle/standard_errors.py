"""Standard errors from the observed information."""

from collections.abc import Sequence
from decimal import Decimal
from itertools import combinations_with_replacement

from probcli.core.families.parameters import Parameter
from probcli.core.formula import operators as ops
from probcli.core.formula.algebra import collected, terms, tree
from probcli.core.formula.calculus import derivative
from probcli.core.formula.expr import Call, Expr, Num, Sym, evaluate, nodes
from probcli.core.formula.notation import text_of
from probcli.core.mle.derivation import at_estimate, second
from probcli.core.mle.estimate import past_floats
from probcli.core.mle.fit import Fit, NoEstimate
from probcli.core.mle.likelihood import Likelihood, Point
from probcli.core.mle.report import Estimate, hat, report_errors
from probcli.core.numeric.digits import held_digits
from probcli.core.numeric.matrices import Matrix, NotPositiveDefinite, factorise
from probcli.core.numeric.numbers import magnitude, midpoint, sqrt
from probcli.core.numeric.real import Number, Real, real
from probcli.core.solution.blocks import Table, say
from probcli.core.solution.tables import listed
from probcli.core.solution.work import Work

_WIDEST_FORMULA = 46
_ENOUGH_DIGITS = 11
# An estimate is moved by this many times its error, so that the effect stands clear of rounding.
_NUDGE = 16


def standard_errors(work: Work, fit: Fit, estimates: Sequence[Estimate]) -> dict[Parameter, Number]:
    """The answer `se`, from the observed information. Returns the errors of those parameters that have one."""
    likelihood, inner = fit.likelihood, fit.inner
    _note_missing(work, fit)
    errors = _from_information(work, fit) if inner else {}
    by_name = {parameter.name: error for parameter, error in errors.items()}
    if (form := likelihood.model.estimator.form) in by_name:
        # By the chain rule, the error of the variance gives that of the sd.
        own, spelling = likelihood.family.spelling(form)
        slope = evaluate(derivative(spelling.to_parameter(Sym("θ")), "θ"), {"θ": fit.values[form]})
        by_name[own.name] = by_name[form] * magnitude(slope)
    report_errors(work, estimates, [by_name.get(estimate.label) for estimate in estimates])
    return errors


def _note_missing(work: Work, fit: Fit) -> None:
    """Say which parameters have no standard error, and why."""
    outer = [parameter for parameter in fit.likelihood.free if parameter not in fit.inner]
    if counted := [parameter.name for parameter in outer if fit.edges.get(parameter) == 0]:
        work.note("There is no standard error for {}: the likelihood has no rounded peak in it.", " or ".join(counted))
    if bounded := [parameter.name for parameter in outer if parameter.name not in counted]:
        why = "the estimate is on a boundary, where the likelihood has no rounded peak"
        work.note("There is no standard error for {}: {}.", " or ".join(bounded), why)


def _from_information(work: Work, fit: Fit) -> dict[Parameter, Number]:
    """The steps from the information to the errors: by a formula for one parameter, and otherwise by its matrix."""
    likelihood, model, inner = fit.likelihood, fit.likelihood.model, fit.inner
    formulas, information = _information(work, fit)
    spreads = _spreads(likelihood, information)
    if len(inner) == 1 and fit.solved:
        (parameter,) = inner
        formula = at_estimate(fit, formulas[0, 0])
        remark = say("This is {}: the sharper the peak, the surer the estimate.", -second(parameter, parameter))
        found = work.let("I", formula, "Observed information", remark=None if model.corners else remark)
        return {parameter: work.let("se", 1 / ops.sqrt(found), "Standard error").value}
    if fit.path and not (model.corners or model.numerical_part) and any(map(_is_loose, spreads)):
        spreads = _tightened(likelihood, fit, inner)
    errors = dict(zip(inner, spreads, strict=True))
    work.show(lambda: _information_table(likelihood, inner, formulas, information))
    shown = [say("{} ≈ {}", Sym(f"se({hat(p.symbol)})"), error) for p, error in errors.items()]
    work.explain("The standard errors are the square roots of the diagonal of I⁻¹: {}.", listed(shown))
    return errors


def _information(work: Work, fit: Fit) -> tuple[dict[tuple[int, int], Expr], list[list[Number]]]:
    """The formulas of the information matrix's upper triangle, and the matrix, for the inner parameters."""
    likelihood, model, inner = fit.likelihood, fit.likelihood.model, fit.inner
    pairs = combinations_with_replacement(range(len(inner)), 2)
    formulas = {(i, j): tree(collected(terms(-model.partial(inner[i], inner[j])))) for i, j in pairs}
    information = list(map(list, likelihood.slopes(fit.values, inner).information))
    for i, parameter in enumerate(inner):
        if parameter in model.corners:
            formulas[i, i] = model.corners[parameter]
            information[i][i] = likelihood.value_of(formulas[i, i], fit.values)
            work.explain(
                "ℓ has a corner at every value, so no second derivative in {}. Its expected value stands in.",
                Sym(parameter.symbol),
            )
            for j in range(i + 1, len(inner)) if not model.censored else ():
                formulas[i, j], information[i][j], information[j][i] = Num(0), 0, 0
    return formulas, information


def _spreads(likelihood: Likelihood, information: Matrix) -> list[Number]:
    """The square roots of the diagonal of the inverse."""
    try:
        return [sqrt(row[i]) for i, row in enumerate(factorise(information).inverse())]
    except NotPositiveDefinite:
        if not likelihood.sums.rows:
            raise past_floats() from None
        raise NoEstimate(
            f"The likelihood of {likelihood.family.name} is flat along a ridge: these data cannot tell its parameters "
            "apart. Give more distinct values, or hold a parameter with --fix."
        ) from None


def _is_loose(value: Number) -> bool:
    return isinstance(value, Real) and value.rough and held_digits(value, _ENOUGH_DIGITS) < _ENOUGH_DIGITS


def _tightened(likelihood: Likelihood, fit: Fit, inner: Sequence[Parameter]) -> list[Number]:
    """The standard errors, with the effect of the estimate's own error measured by moving it.

    Carried through the formulas, that error counts in full in each of several terms that nearly cancel.
    """
    centre = {**fit.values, **{parameter.name: midpoint(fit.values[parameter.name]) for parameter in inner}}

    def at(moved: Point) -> list[Number]:
        return _spreads(likelihood, likelihood.slopes({**centre, **moved}, inner).information)

    found = central = at({})
    for name in (parameter.name for parameter in inner):
        nudged = at({name: midpoint(centre[name] + Real(_NUDGE * real(fit.values[name]).error))})
        changes = [real(after - before) for after, before in zip(nudged, central, strict=True)]
        doubts = [Real(Decimal(0), 2 * (abs(change.mid) + change.error) / _NUDGE, rough=True) for change in changes]
        found = [value + doubt for value, doubt in zip(found, doubts, strict=True)]
    return found


def _information_table(
    likelihood: Likelihood,
    inner: Sequence[Parameter],
    formulas: dict[tuple[int, int], Expr],
    information: Sequence[Sequence[Number]],
) -> Table:
    entries = [(-second(inner[i], inner[j]), f, information[i][j]) for (i, j), f in formulas.items()]
    title = "Observed information I, at the estimate"
    if likelihood.model.numerical_part or any(len(text_of(f)) > _WIDEST_FORMULA for f in formulas.values()):
        return Table(title, ("Entry", "Value"), tuple((entry, value) for entry, _, value in entries))
    if any(isinstance(node, Call) and node.name == "ψ′" for formula in formulas.values() for node in nodes(formula)):
        title += " (ψ′ is the derivative of ψ)"
    return Table(title, ("Entry", "Formula", "Value"), tuple(entries))
