"""The maximum-likelihood estimator with no data: the likelihood, each score equation solved, and why it is a maximum.

A typed model's formulas are those that the search finds on made-up samples, where they are checked as numbers. They
are shown only if every sample gives the same.
"""

from collections.abc import Collection
from contextlib import suppress
from fractions import Fraction
from itertools import combinations_with_replacement, pairwise

from probcli.core.errors import InputError
from probcli.core.families.estimator import X
from probcli.core.families.parameters import Parameter
from probcli.core.formula import operators as ops
from probcli.core.formula.algebra import terms, tree
from probcli.core.formula.expr import Expr, Sym, evaluate, swapped, symbols
from probcli.core.mle.derivation import HESSIAN, estimate_title, hatted, second, state_edge, state_formulas, state_score
from probcli.core.mle.derive.answers import answer
from probcli.core.mle.derive.expectations import Expectations
from probcli.core.mle.estimate import maximum
from probcli.core.mle.fit import Fit, NoEstimate
from probcli.core.mle.forms import as_product, cleared
from probcli.core.mle.likelihood import tallied
from probcli.core.mle.model import Model
from probcli.core.mle.report import hat
from probcli.core.mle.solving import roots
from probcli.core.mle.sums import statistics_in
from probcli.core.mle.typed.pieces import DensityPiece, Values, between
from probcli.core.numeric.numbers import divide, floor
from probcli.core.numeric.real import Number, real
from probcli.core.solution.blocks import Cell, say
from probcli.core.solution.tables import listed
from probcli.core.solution.work import Work

_CELLS, _MOST_WEIGHT, _FEWEST_VALUES = 14, 40, 3
_NEARER_END = (
    "Where the formula leaves the values of {} that the model and the data allow, the nearer end is taken. "
    "A mean or a variance that is given is that of the formula alone."
)


def _made_up(law: Expectations, point: Values) -> dict[Number, int]:
    """A sample that looks like the model at this point: values all over its support, each about as often as due."""
    weights: dict[Number, Number] = {}
    for piece in law.law.pieces:
        for x, width in _cells(piece, point, law.law.discrete):
            weights[x] = width * evaluate(piece.formula, {**point, X.name: x})
    likeliest = sorted((x for x in weights if weights[x] > 0), key=lambda x: -weights[x])
    counts = {x: floor(divide(_MOST_WEIGHT * weights[x], weights[likeliest[0]])) for x in likeliest}
    always = likeliest if law.law.is_table else likeliest[:_FEWEST_VALUES]
    return {x: count + 1 for x, count in counts.items() if count or x in always}


def _cells(piece: DensityPiece, point: Values, discrete: bool) -> list[tuple[Number, Number]]:
    """Points in the piece, each with the width that it stands for."""
    if discrete:
        return [(x, 1) for x in piece.probes(point, discrete)]
    shares = [Fraction(2 * k + 1, 2 * _CELLS + 2) for k in range(_CELLS + 1)]
    places = (evaluate(between(piece.low, piece.high, share), point) for share in shares)
    edges = [Fraction(real(x).mid).limit_denominator(10**6) for x in places]
    return [((a + b) / 2, b - a) for a, b in pairwise(edges)]


def _agreed_fit(law: Expectations) -> Fit | None:
    """The fit of a made-up sample, if on every one the same formulas give the maximum, for the same reasons."""
    fits = []
    for point in law.points:
        with suppress(NoEstimate):
            fits.append(maximum(tallied(law.model, _made_up(law, point))))
    # A sample may lie where the range of a letter cuts the formula off, which says nothing against the formula.
    inside = [fit for fit in fits if not any(map(fit.is_on_boundary, law.model.free))]
    is_agreed = inside and all((fit.solved, fit.edges) == (inside[0].solved, inside[0].edges) for fit in inside)
    return inside[0] if is_agreed else None


def derive_estimator(work: Work, law: Expectations) -> dict[Parameter, Expr]:
    """Write the derivation, and return the formulas that there are. Each may use the parameters before it."""
    model, product = law.model, as_product(law.model)
    fit = _agreed_fit(law) if model.closed or model.is_typed else None
    solved = _general(fit) if fit else model.solved
    state_formulas(work, model, [product] if product else [])
    for parameter in dict.fromkeys([*(solved if fit else ()), *model.free]):
        reason = _argue(work, model, fit, parameter, parameter in solved)
        if parameter in solved:
            work.state(
                estimate_title(parameter), hat(parameter.symbol), hatted(model, solved[parameter]), remark=reason
            )
    if fit and len(solved) == len(model.free):
        _why_a_maximum(work, law, fit)
    else:
        _leave_open(work, model, solved)
    return solved


def _argue(work: Work, model: Model, fit: Fit | None, parameter: Parameter, is_solved: bool) -> Cell:
    """The step that leads to a parameter's estimate. For one at an edge, returns why it is there."""
    if fit and is_solved and parameter in fit.edges:
        if parameter in fit.ties and all(map(symbols, fit.ties[parameter])):
            work.note("The estimate is not unique: any value from {} to {} is as likely.", *fit.ties[parameter])
        return state_edge(work, fit, parameter)
    if parameter.domain.whole:
        work.explain("{} is a whole number, so L is compared at each in turn until it falls.", Sym(parameter.symbol))
    else:
        state_score(work, model, parameter, cleared(model, parameter) if is_solved else None)
    return None


def _general(fit: Fit) -> dict[Parameter, Expr]:
    """The formulas that hold for any data, and not just for this sample."""
    return {
        parameter: formula
        for parameter, formula in fit.solved.items()
        if symbols(formula) and not (fit.edges.get(parameter) and parameter in fit.reasons)
    }


def _leave_open(work: Work, model: Model, solved: Collection[Parameter]) -> None:
    """Answer `score` for each parameter that has no formula, and say so."""
    unsolved = [parameter for parameter in model.free if parameter not in solved]
    for parameter in unsolved:
        if not parameter.domain.whole:
            answer(work, ("score", parameter.name), model, model.partial(parameter))
    ends = [end for end in (*model.support, *model.moving_corners) if any(p.symbol in symbols(end) for p in unsolved)]
    places = " Its roots are compared with the places where an observation meets an end or a corner." if ends else ""
    letters = listed([Sym(parameter.symbol) for parameter in unsolved])
    work.note("There is no closed form for {}: with data, the equation is solved numerically.{}", letters, places)


def _why_a_maximum(work: Work, law: Expectations, fit: Fit) -> None:
    """The second-derivative test, and where a typed model's formula holds only for some data."""
    model = law.model
    if len(fit.smooth) == 1:
        _state_curvature(work, law, fit, fit.smooth[0])
    elif fit.smooth:
        pairs = combinations_with_replacement(fit.smooth, 2)
        work.explain(HESSIAN, listed([ops.equals(second(*pair), model.partial(*pair)) for pair in pairs]))
    for parameter in model.free if model.is_typed else ():
        moves_support = parameter in fit.smooth and any(parameter.symbol in symbols(end) for end in model.support)
        if moves_support or _may_leave_range(law, fit, parameter):
            work.note(_NEARER_END, Sym(parameter.symbol))


def _state_curvature(work: Work, law: Expectations, fit: Fit, parameter: Parameter) -> None:
    """The second derivative is negative as it stands, or else once the score equation is put into it."""
    model, formula = law.model, law.model.partial(parameter, parameter)
    symbol, below = second(parameter, parameter), ops.RELATIONS["<"]
    if max(fit.likelihood.values([tree([term]) for term in terms(formula)], fit.values)) <= 0:
        work.state("Second derivative", symbol, below(formula, 0), remark="So it is a maximum.")
        return
    there, equation = model.opened(formula, parameter), model.opened(model.partial(parameter), parameter)
    for statistic in statistics_in([equation])[-1:]:
        for root in roots(swapped(equation, {statistic: Sym("#")}), "#")[:1]:
            there = law.simplified(swapped(there, {statistic: root}))
    there = hatted(model, there)
    remark = say("At the estimate that is {}, so it is a maximum.", below(there, 0))
    work.state("Second derivative", symbol, formula, remark=remark)


def _may_leave_range(law: Expectations, fit: Fit, parameter: Parameter) -> bool:
    """Whether the formula falls outside the letter's range when all the data are at one end of the support."""
    values = sorted(_made_up(law, law.points[0]))
    for x in (values[0], values[-1]):
        with suppress(InputError):
            found = tallied(law.model, {x: 3}).value_of(fit.solved[parameter], fit.values)
            if not parameter.domain.low <= found <= parameter.domain.high:
                return True
    return False
