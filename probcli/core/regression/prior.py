"""A prior on the slopes as the penalty that it is: Gaussian gives ridge, and Laplace gives lasso."""

from collections.abc import Callable, Sequence

from probcli.core.errors import listing
from probcli.core.families.intervals import critical_z
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Expr, Operand, Operator, Sym, as_expr
from probcli.core.numeric.digits import plain
from probcli.core.numeric.matrices import Vector
from probcli.core.numeric.real import Number
from probcli.core.regression import report
from probcli.core.regression.degenerate import NoFit
from probcli.core.regression.design import Design, Penalty
from probcli.core.solution.blocks import Cell, say
from probcli.core.solution.work import Work

SPREADS = ("posterior_sd", "low", "high")
_W = Sym("wⱼ")


def _cost(penalty: Penalty, strength: Expr, add: Callable[[Callable[[Expr], Expr]], Expr]) -> Expr:
    return strength / 2 * add(lambda w: w**2) if penalty.kind == "ridge" else strength * add(ops.absolute)


def state_prior(work: Work, design: Design, penalty: Penalty) -> Sym:
    """From the prior to the objective. Returns λ."""
    ridge = penalty.kind == "ridge"
    scale = Sym("τ" if ridge else "β")
    exponent, strength = (_W**2 / (2 * scale**2), 1 / scale**2) if ridge else (ops.absolute(_W) / scale, 1 / scale)
    free = " The intercept is free." if design.intercept else ""
    meaning = ops.equals(Sym("λ"), strength)
    why = say("Its negative logarithm is the {} penalty, with {}.{}", penalty.kind, meaning, free)
    density = ops.RELATIONS["∝"](Sym("p(wⱼ)"), ops.exp(-exponent))
    work.state(f"{'Gaussian' if ridge else 'Laplace'} prior on each slope", density, remark=why)
    if penalty.given == "strength":
        found = work.given(penalty.kind, "λ", penalty.strength, f"{penalty.kind} penalty")
        work.answer("lambda", found)
    else:
        work.given(f"prior_{penalty.given}", penalty.symbol.name, penalty.value, f"prior {penalty.given}")
        found = work.let("λ", penalty.formula, "Strength of the penalty", "lambda")
    cost = _cost(penalty, Sym("λ"), lambda size: ops.big_sum(size(_W)))
    remark = "Up to a constant. The MAP is at its minimum."
    work.state("Negative log-posterior", "J", -Sym("ℓ") + cost, remark=remark)
    return found


def objective(work: Work, design: Design, penalty: Penalty, found: Vector, loglik: Sym) -> None:
    """The step for J: the negative log-likelihood plus the penalty, at the MAP."""
    slopes = [Sym(name, w) for name, w in zip(report.slopes(design), found[design.intercept :], strict=True)]
    cost = _cost(penalty, Sym("λ", penalty.strength), lambda size: report.short_sum(size(_W), [*map(size, slopes)]))
    work.let("J", -loglik + cost, "The minimum", "objective")


def posterior_intervals(work: Work, design: Design, found: Vector, spreads: Vector, level: Number, kind: str) -> None:
    """Answer `posterior_sd`, and `low` and `high` for a normal posterior."""
    report.answer(work, "posterior_sd", design, spreads)
    columns = {"MAP": found, **report.intervals(work, design, found, spreads, critical_z(work, level), "sd")}
    work.show(lambda: report.coefficients(say("Coefficients, with {}% {}", plain(100 * level), kind), design, columns))


def beside_mle(work: Work, design: Design, found: Vector, fit: Callable[[], Vector]) -> Callable[[], dict[str, Vector]]:
    """The part that answers `mle` with the unpenalised `fit`. It gives both fits by name, or the MAP alone."""

    def compare() -> dict[str, Vector]:
        try:
            fits = {"MLE": fit(), "MAP": found}
        except NoFit as reason:
            report.answer(work, "mle", design, [None] * len(design.names))
            work.explain("There is no MLE to compare with. {}.", str(reason).split(". ")[0])
            return {"MAP": found}
        report.answer(work, "mle", design, fits["MLE"])
        work.show(lambda: report.coefficients("Without the prior, and with it", design, fits))
        return fits

    return work.part(["mle"], compare)


def state_conditions(work: Work, slope: Expr, threshold: Expr, how: Cell) -> None:
    """What holds at the lasso's minimum, for this `slope` of the fit's own part. `how` says how it is found."""
    active = ops.equals(Sym("gⱼ"), threshold * Operator("sign")(_W))
    idle = ops.RELATIONS["<="](ops.absolute(Sym("gⱼ")), threshold)
    why = say("At the minimum {} for every slope that is not 0, and {} for every slope that is. {}", active, idle, how)
    work.state("Conditions for the minimum", "gⱼ", slope, remark=why)


def note_twins(work: Work, design: Design, twins: Sequence[int]) -> None:
    """Say if the lasso's solution is not unique. `twins` are the places of terms that could take weight."""
    if twins:
        names = listing(list(design.terms)[j] for j in twins)
        work.note("Other coefficients may fit equally well: weight can move to {} from collinear terms.", names)


def in_scikit_learn(work: Work, design: Design, name: str, formula: Operand, call: str) -> None:
    """`call` is the estimator's, with {} for this argument and no closing bracket."""
    setting = f"{name}={plain(as_expr(formula).value, 6)}".replace("inf", "np.inf")
    remark = f"{call.format(setting)}{'' if design.intercept else ', fit_intercept=False'}) gives the same fit."
    work.let(name, formula, "In scikit-learn", ("sklearn", name), remark)


def meaning(design: Design, penalty: Penalty, found: Vector) -> Cell:
    """What the prior has done to the fit, for the final answer."""
    if penalty.strength == 0:
        return "With λ = 0 the prior is flat, so the MAP is the MLE."
    if penalty.kind == "ridge":
        return say("The Gaussian prior shrinks the slopes towards 0: ridge, with λ = {}.", penalty.strength)
    zeros = [name for name, w in zip(design.terms, found[design.intercept :], strict=True) if w == 0]
    effect = f"sets to exactly 0: {listing(zeros, 12)}" if zeros else "sets no slope to 0"
    return say("The Laplace prior (lasso, with λ = {}) {}.", penalty.strength, effect)
