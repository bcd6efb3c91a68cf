"""The steps that every problem in one unknown shares: the prior, the log-posterior and its derivative."""

from fractions import Fraction

from probcli.core.dist.steps import sentences
from probcli.core.formula import operators as ops
from probcli.core.formula.algebra import collected, expanded, terms, tree
from probcli.core.formula.calculus import derivative
from probcli.core.formula.closed import keeping_formulas
from probcli.core.formula.expr import Expr, Num, Operand, Operator, Sym, evaluate, nodes
from probcli.core.formula.notation import text_of
from probcli.core.map.formulas import varying_factors, varying_terms
from probcli.core.map.kernels import gathered
from probcli.core.map.posterior import Posterior
from probcli.core.map.prior import FLAT, JEFFREYS, UnknownParameter
from probcli.core.mle.derivation import state_likelihood
from probcli.core.mle.forms import without_denominators
from probcli.core.mle.report import hat
from probcli.core.numeric.numbers import is_finite
from probcli.core.numeric.real import Number, Real, real
from probcli.core.solution.blocks import Cell, say
from probcli.core.solution.tables import listed
from probcli.core.solution.work import Work

PRIOR, DATA = Operator("π"), Sym("data")
OBJECTIVE = Sym("g")
WHY_FLAT = "Under a flat prior the posterior is ∝ L, so the MAP is the MLE."

_LOG_PRIOR = Operator("ln π", latex=r"\ln\pi\left(#*\right)")
_SIMPLE_DENOMINATOR = 20


def posterior_of(*unknowns: Expr) -> Expr:
    """π(θ | data)."""
    return PRIOR(ops.given(ops.list_of(*unknowns), DATA))


def product_is(shape: Expr, unknown: Sym) -> Expr:
    """L(θ)·π(θ) ∝ `shape`."""
    return ops.RELATIONS["∝"](Operator("L")(unknown) * PRIOR(unknown), shape)


def state_density(work: Work, shape: Expr, remark: Cell, *unknowns: Sym) -> None:
    """The step that gives the prior's density, up to a factor."""
    work.state("Prior", ops.RELATIONS["∝"](PRIOR(*unknowns), shape), remark=remark)


def state_prior(work: Work, posterior: Posterior, with_log: bool = True) -> None:
    """The likelihood, `with_log` its logarithm too, and the prior that it is to be multiplied by."""
    state_likelihood(work, posterior.likelihood, with_log)
    prior, theta = posterior.prior, posterior.symbol
    shape = varying_factors(posterior.prior_density, theta)
    state_density(work, shape, _about_prior(posterior, shape), theta)
    state_substitution(work, posterior.unknown)
    if posterior.prior_share != 1:
        words = "The prior is cut to the values that {} can take, which hold {} of it."
        work.note(words, posterior.unknown.name, posterior.prior_share)
    if prior.penalty:
        with work.aside("lambda"):
            _state_penalty(work, posterior)


def _about_prior(posterior: Posterior, shape: Expr) -> Cell:
    if posterior.prior.kind == FLAT:
        return WHY_FLAT
    if posterior.prior.kind == JEFFREYS:
        which = ", here that of data with no censoring" if posterior.model.censored else ""
        return f"Jeffreys' prior is the square root of the Fisher information{which}."
    return _settings(posterior, shape)


def _settings(posterior: Posterior, shape: Expr) -> Cell:
    """The values of the prior's letters, and its range if that is narrower than the unknown's."""
    given = dict.fromkeys(node for node in nodes(shape) if isinstance(node, Sym) and node.bound is not None)
    facts: list[Cell] = [ops.equals(Sym(symbol.name), symbol.value) for symbol in given]
    (low, high), (least, greatest) = posterior.prior.support, posterior.domain
    if low > least or high < greatest:
        facts.append(say("{} runs from {} to {}", posterior.symbol, Num(low), Num(high)))
    return say("Here {}.", listed(facts)) if facts else None


def state_substitution(work: Work, unknown: UnknownParameter) -> None:
    """Where the prior is on another form of the parameter, how the two are related."""
    if text_of(unknown.formula) != unknown.parameter.symbol:
        substitution = ops.equals(Sym(unknown.parameter.symbol), unknown.formula)
        work.explain("The prior is on {}, so put {}.", unknown.symbol, substitution)


def _state_penalty(work: Work, posterior: Posterior) -> None:
    law, theta = posterior.prior.distribution, posterior.symbol
    assert law
    centre = law.median()
    gap = theta - Sym("μ₀") if centre else theta
    name = Sym("w" if Sym("λ") in posterior.model.symbols else "λ")
    if posterior.prior.penalty == "ridge":
        title, strength = "The Gaussian prior is an L2 penalty", 1 / Sym("σ₀²", law["variance"])
        penalty, effect = name / 2 * gap**2, "as in ridge regression. It pulls ever less as {} nears {}"
    else:
        title, strength = "The Laplace prior is an L1 penalty", 1 / Sym("b₀", law["scale"])
        penalty, effect = name * ops.absolute(gap), "as in the lasso. It pulls just as hard however near {} is to {}"
    words = f"The MAP minimises {{}}, the negative log-likelihood plus a penalty, {effect}."
    work.let(name.name, strength, title, "lambda", say(words, -Operator("ℓ")(theta) + penalty, theta, Num(centre)))


def _readable(formula: Expr, posterior: Posterior) -> Expr:
    """With the numbers put in and like terms gathered, if that leaves simple ones. Otherwise symbols read better."""
    numbers = posterior.with_numbers(formula)
    parts = terms(numbers)
    numbers = tree(collected(parts) if len(collected(parts)) < len(parts) else parts)
    values = [term.coefficient for term in expanded(terms(numbers))]
    values += [node.number for node in nodes(numbers) if isinstance(node, Num)]
    is_simple = all(not isinstance(x, Real) and Fraction(x).denominator <= _SIMPLE_DENOMINATOR for x in values)
    return numbers if is_simple else formula


def _objective(posterior: Posterior) -> Expr:
    formula = posterior.unknown.put_into(posterior.model.formula) + posterior.log_prior
    return _readable(varying_terms(formula, posterior.symbol), posterior)


def state_objective(work: Work, posterior: Posterior) -> None:
    """The log-posterior, with the numbers in if they are simple."""
    state_log_posterior(work, _objective(posterior), posterior.symbol)


def state_log_posterior(work: Work, formula: Expr, *unknowns: Sym) -> None:
    """The step that defines g, which the MAP maximises."""
    logs = Operator("ℓ")(*unknowns) + _LOG_PRIOR(*unknowns)
    remark = "The posterior is ∝ L·π, so the MAP maximises g. Constants are dropped."
    work.state("Log-likelihood plus log-prior", Operator("g")(*unknowns), logs, formula, remark=remark)


def integrand_of(posterior: Posterior) -> Cell:
    """What e^g is, with the numbers in: the function that is integrated."""
    theta = posterior.symbol
    return say("The integrand has {}.", ops.equals(Operator("g")(theta), _objective(posterior)))


def state_derivative(work: Work, posterior: Posterior, root: Number | None) -> None:
    """The derivative of g. If the mode is a `root` of it, the equation, and why that is a maximum."""
    theta, slope = posterior.symbol, posterior.slope_formula
    slope = _readable(gathered(slope, theta) if posterior.has_plain_slope else slope, posterior)
    if root is None:
        work.state("Derivative", ops.partial(OBJECTIVE, theta), slope)
        return
    remarks = [say("It is a maximum, as the derivative goes from positive to negative there.")]
    if posterior.has_plain_slope:
        curvature = derivative(slope, theta.name)
        bend = real(evaluate(posterior.with_numbers(curvature), {theta.name: root}))
        if bend < 0 and not bend.may_be_zero:
            second = ops.equals(Sym("g″"), curvature)
            remarks = [say("A maximum, as there {} < 0.", second)]
        if equation := without_denominators(slope):
            remarks.insert(0, say("So {}.", equation))
    title, remark = "Derivative, set to zero", sentences(remarks)
    work.state(title, ops.partial(OBJECTIVE, theta), slope, 0, remark=remark)


def state_mode(work: Work, posterior: Posterior, formula: Operand, why: Cell) -> Number:
    """The step that answers `map`."""
    symbol, answer = hat(posterior.symbol.name), ("map", posterior.unknown.name)
    with keeping_formulas():
        return work.let(symbol, formula, "MAP: the posterior's mode", answer, why, id="map_the_posteriors_mode").value


def at_an_end(posterior: Posterior, mode: Number, pole: bool) -> Cell:
    """Why the mode is where no derivative is zero."""
    parts = posterior.symbol, Num(mode)
    if pole:
        return say("The posterior density grows without bound as {} nears {}, so the mode is that end.", *parts)
    if mode in posterior.domain and is_finite(mode):
        who = "it can take"
    else:
        who = "the prior allows" if mode in posterior.prior.support else "the data allow"
    words = f"The posterior keeps rising as {{}} nears {{}}, the last value that {who}. So the mode is that end."
    return say(words, *parts)
