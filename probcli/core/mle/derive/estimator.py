"""The maximum-likelihood estimator with no data: the likelihood, each score equation solved, and why it is a maximum.

A typed model's formulas are those that the search finds on made-up samples, where they are checked as numbers. They
are shown only if every sample gives the same.
"""

from collections.abc import Collection, Sequence
from fractions import Fraction
from itertools import pairwise

from probcli.core.dist.steps import sentences
from probcli.core.errors import InputError
from probcli.core.families.estimator import X
from probcli.core.families.parameters import Parameter
from probcli.core.formula import operators as ops
from probcli.core.formula.algebra import terms, tree
from probcli.core.formula.expr import Expr, Sym, evaluate, symbols
from probcli.core.mle.derivation import ELL, legends, noun, second, state_formulas, state_slope, why_at_edge
from probcli.core.mle.derive.answers import answer
from probcli.core.mle.derive.expectations import Expectations
from probcli.core.mle.estimate import maximum
from probcli.core.mle.fit import Fit, NoEstimate
from probcli.core.mle.forms import as_product, cleared, with_powers
from probcli.core.mle.likelihood import tallied
from probcli.core.mle.model import Model
from probcli.core.mle.report import hat
from probcli.core.mle.solving import replaced, roots
from probcli.core.mle.sums import statistics_in
from probcli.core.mle.typed.pieces import DensityPiece, Values, between
from probcli.core.numeric.numbers import divide, floor
from probcli.core.numeric.real import Number, real
from probcli.core.solution.blocks import Cell, say
from probcli.core.solution.tables import listed
from probcli.core.solution.work import Work

_CELLS, _MOST_WEIGHT, _FEWEST_VALUES = 14, 40, 3


def _made_up(law: Expectations, point: Values) -> dict[Number, int]:
    """A sample that looks like the model at this point: values all over its support, each about as often as due."""
    weights: dict[Number, Number] = {}
    for piece in law.law.pieces:
        for x, width in _cells(piece, point, law.law.discrete):
            weights[x] = width * evaluate(piece.formula, {**point, X.name: x})
    likeliest = sorted((x for x in weights if weights[x] > 0), key=lambda x: -weights[x])
    counts = {x: floor(divide(_MOST_WEIGHT * weights[x], weights[likeliest[0]])) for x in likeliest}
    return {
        x: counts[x] + 1 for place, x in enumerate(likeliest) if counts[x] or place < _FEWEST_VALUES or law.law.is_table
    }


def _cells(piece: DensityPiece, point: Values, discrete: bool) -> list[tuple[Number, Number]]:
    """Points in the piece, each with the width that it stands for."""
    if discrete:
        return [(x, 1) for x in piece.probes(point, discrete)]
    shares = [Fraction(2 * k + 1, 2 * _CELLS + 2) for k in range(_CELLS + 1)]
    edges = [
        Fraction(real(evaluate(between(piece.low, piece.high, share), point)).mid).limit_denominator(10**6)
        for share in shares
    ]
    return [((a + b) / 2, b - a) for a, b in pairwise(edges)]


def _agreed_fit(law: Expectations) -> Fit | None:
    """The fit of a made-up sample, if on every one the same formulas give the maximum, for the same reasons."""
    fits = []
    for point in law.points:
        try:
            fits.append(maximum(tallied(law.model, _made_up(law, point))))
        except NoEstimate:
            continue
    # A sample may lie where the range of a letter cuts the formula off, which says nothing against the formula.
    inside = [fit for fit in fits if not any(map(fit.is_on_boundary, law.model.free))]
    is_agreed = inside and all((fit.solved, fit.edges) == (inside[0].solved, inside[0].edges) for fit in inside)
    return inside[0] if is_agreed else None


def derive_estimator(work: Work, law: Expectations) -> dict[Parameter, Expr]:
    """Write the derivation, and return the formulas that there are. Each may use the parameters before it."""
    model = law.model
    fit = _agreed_fit(law) if model.closed or model.is_typed else None
    product = as_product(model)
    state_formulas(work, model, [product] if product else [])
    if fit:
        return _with_closed_forms(work, law, fit)
    solved, explained = {} if model.is_typed else model.solved, set[str]()
    for parameter in model.free:
        _state_score(work, model, parameter, solved.get(parameter), explained)
    _leave_open(work, model, solved)
    return solved


def _with_closed_forms(work: Work, law: Expectations, fit: Fit) -> dict[Parameter, Expr]:
    """The steps for each parameter, in the order in which the `fit` of a made-up sample solved for them."""
    model, solved, explained = law.model, _general(fit), set[str]()
    for parameter in dict.fromkeys([*solved, *model.free]):
        if parameter in fit.edges and parameter in solved:
            _state_estimate(work, model, parameter, solved[parameter], _state_edge(work, fit, parameter))
        else:
            _state_score(work, model, parameter, solved.get(parameter), explained)
    if len(solved) == len(model.free):
        _why_a_maximum(work, law, fit)
    else:
        _leave_open(work, model, solved)
    return solved


def _general(fit: Fit) -> dict[Parameter, Expr]:
    """The formulas that hold for any data, and not just for this sample."""
    return {
        parameter: formula
        for parameter, formula in fit.solved.items()
        if symbols(formula) and not (fit.edges.get(parameter) and parameter in fit.reasons)
    }


def _state_edge(work: Work, fit: Fit, parameter: Parameter) -> Cell:
    side = fit.edges[parameter]
    if side and not parameter.domain.whole:
        state_slope(work, fit.likelihood.model, parameter, side)
    if parameter in fit.ties and all(map(symbols, fit.ties[parameter])):
        work.note("The estimate is not unique: any value from {} to {} is as likely.", *fit.ties[parameter])
    return fit.reasons.get(parameter) or why_at_edge(parameter.symbol, side)


def _state_score(work: Work, model: Model, parameter: Parameter, root: Expr | None, explained: set[str]) -> None:
    """The score equation, and its `root` if it has one."""
    symbol = Sym(parameter.symbol)
    if parameter.domain.whole:
        work.explain("{} is a whole number, so L is compared at one after another until it falls.", symbol)
        return
    score, equation = model.partial(parameter), root and cleared(model, parameter)
    remarks: list[Cell] = [say("So {}.", equation)] if equation else []
    remark = sentences([*remarks, *legends(score, explained)])
    work.state(
        f"Derivative in {noun(parameter)}, set to zero", ops.partial(ELL, symbol), with_powers(score), 0, remark=remark
    )
    if root:
        _state_estimate(work, model, parameter, root)


def _state_estimate(work: Work, model: Model, parameter: Parameter, formula: Expr, remark: Cell = None) -> None:
    hats = {Sym(other.symbol): Sym(hat(other.symbol)) for other in model.free}
    work.state(f"Estimate of {noun(parameter)}", hat(parameter.symbol), replaced(formula, hats), remark=remark)


def _leave_open(work: Work, model: Model, solved: Collection[Parameter]) -> None:
    unsolved = [parameter for parameter in model.free if parameter not in solved]
    for parameter in unsolved:
        if not parameter.domain.whole:
            answer(work, ("score", parameter.name), model, model.partial(parameter))
    ends = [end for end in (*model.support, *model.moving_corners) if any(p.symbol in symbols(end) for p in unsolved)]
    places = " Its roots are compared with the places where an observation meets an end or a corner." if ends else ""
    work.note(
        "There is no closed form for {}: with data, the equation is solved numerically.{}",
        listed([Sym(parameter.symbol) for parameter in unsolved]),
        places,
    )


def _why_a_maximum(work: Work, law: Expectations, fit: Fit) -> None:
    model = law.model
    smooth = [parameter for parameter in fit.inner if parameter not in model.corners]
    if len(smooth) == 1:
        _state_curvature(work, law, fit, smooth[0])
    elif smooth:
        work.explain("It is a maximum, as the Hessian is negative definite there.")
    if model.is_typed:
        _note_ranges(work, law, fit, smooth)


def _note_ranges(work: Work, law: Expectations, fit: Fit, smooth: Sequence[Parameter]) -> None:
    """Say where a typed model's formula holds only for some data."""
    model = law.model
    for parameter in model.free:
        moves_support = parameter in smooth and any(parameter.symbol in symbols(end) for end in model.support)
        if moves_support or _may_leave_range(law, fit, parameter):
            work.note(
                "Where the formula leaves the values of {} that the model and the data allow, the nearer end is taken.",
                Sym(parameter.symbol),
            )


def _state_curvature(work: Work, law: Expectations, fit: Fit, parameter: Parameter) -> None:
    """The second derivative is negative as it stands, or else once the score equation is put into it."""
    model, formula = law.model, law.model.partial(parameter, parameter)
    symbol, below = second(parameter, parameter), ops.RELATIONS["<"]
    if max(fit.likelihood.values([tree([term]) for term in terms(formula)], fit.values)) <= 0:
        work.state("Second derivative", symbol, below(with_powers(formula), 0), remark="So it is a maximum.")
        return
    there, equation = model.opened(formula, parameter), model.opened(model.partial(parameter), parameter)
    for statistic in statistics_in([equation])[-1:]:
        for root in roots(replaced(equation, {statistic: Sym("#")}), "#")[:1]:
            there = law.simplified(replaced(there, {statistic: root}))
    there = replaced(with_powers(there), {Sym(parameter.symbol): Sym(hat(parameter.symbol))})
    remark = say("At the estimate that is {}, so it is a maximum.", below(there, 0))
    work.state("Second derivative", symbol, with_powers(formula), remark=remark)


def _may_leave_range(law: Expectations, fit: Fit, parameter: Parameter) -> bool:
    """Whether the formula falls outside the letter's range when all the data are at one end of the support."""
    values = sorted(_made_up(law, law.points[0]))
    for x in (values[0], values[-1]):
        try:
            found = tallied(law.model, {x: 3}).values([fit.solved[parameter]], fit.values)[0]
        except InputError:
            continue
        if not parameter.domain.low <= found <= parameter.domain.high:
            return True
    return False
