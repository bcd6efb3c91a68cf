"""The steps that every one-parameter problem shares: the prior, the log-posterior and its derivative."""

from probcli.core.formula import operators as ops
from probcli.core.formula.algebra import collected, terms, tree
from probcli.core.formula.expr import Call, Expr, Num, Operator, Sym, evaluate, nodes, rewrite, symbols
from probcli.core.formula.notation import text_of
from probcli.core.map.posterior import Posterior, joined, kernel
from probcli.core.map.prior import FLAT, JEFFREYS
from probcli.core.mle.derivation import ELL, state_likelihood
from probcli.core.mle.forms import with_powers
from probcli.core.mle.likelihood import Likelihood
from probcli.core.mle.sums import STATISTICS
from probcli.core.numeric.numbers import is_finite
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import Cell, say
from probcli.core.solution.tables import listed
from probcli.core.solution.work import Work

proportional = ops.RELATIONS["∝"]
PRIOR, DATA = Operator("π"), Sym("data")
OBJECTIVE = Sym("g")
DROPPED = "By Bayes' theorem the posterior is ∝ L·π, so the MAP maximises g. Terms with no unknown in them are dropped."


def posterior_of(*unknowns: Expr) -> Expr:
    return PRIOR(ops.given(ops.list_of(*unknowns), DATA))


def with_numbers(formula: Expr, likelihood: Likelihood) -> Expr:
    """With every part that is known worked out."""
    known = likelihood.known({})
    unknown = {parameter.symbol for parameter in likelihood.free}

    def summed(node: Expr) -> Expr | None:
        ready = isinstance(node, Call) and node.name in STATISTICS and set(symbols(node)) <= {*known, "xᵢ", "δᵢ"}
        return Num(likelihood.values([node])[0]) if ready else None

    def folded(node: Expr) -> Expr | None:
        names = [leaf for leaf in nodes(node) if isinstance(leaf, Sym)]
        ready = all(leaf.bound is not None or leaf.name in known.keys() - unknown for leaf in names)
        return Num(evaluate(node, known)) if ready else None

    return rewrite(rewrite(rewrite(formula, summed), folded), _without_idle_parts)


def _without_idle_parts(node: Expr) -> Expr | None:
    match node:
        case Call("-", (rest, Num(0))) | Call("/", (rest, Num(1))) | Call("*", (Num(1), rest)):
            return rewrite(rest, _without_idle_parts)
    return None


def state_objective(work: Work, posterior: Posterior) -> None:
    likelihood, prior, theta = posterior.likelihood, posterior.prior, posterior.symbol
    state_likelihood(work, likelihood)
    if prior.kind == FLAT:
        why: Cell = "A flat prior favours no value. It adds only a constant to ℓ, so the MAP is the MLE."
    elif prior.kind == JEFFREYS:
        why = "Jeffreys' prior is the square root of the Fisher information" + (
            ", here that of data with no censoring." if posterior.model.censored else "."
        )
    else:
        bound = dict.fromkeys(n for n in nodes(posterior.prior_density) if isinstance(n, Sym) and n.bound is not None)
        why = say("Here {}.", listed([ops.equals(Sym(symbol.name), symbol.value) for symbol in bound]))
    work.state(
        "Prior", (proportional if prior.vague else ops.equals)(PRIOR(theta), posterior.prior_density), remark=why
    )
    if text_of(posterior.unknown.formula) != posterior.unknown.parameter.symbol:
        work.explain("The prior is on {}, so put {}.", theta, _substitution(posterior))
    log_prior = kernel(posterior.log_prior, theta)
    both = joined(kernel(posterior.in_unknown(posterior.model.formula), theta), log_prior)
    chain = dict.fromkeys([both, with_numbers(_gathered(both), likelihood)])
    sum_of_logs = Operator("ℓ")(theta) + ops.ln(PRIOR(theta))
    work.state("Log-likelihood plus log-prior", Operator("g")(theta), sum_of_logs, *chain, remark=DROPPED)
    _state_penalty(work, posterior)


def _substitution(posterior: Posterior) -> Expr:
    return ops.equals(Sym(posterior.unknown.parameter.symbol), posterior.unknown.formula)


def _gathered(formula: Expr) -> Expr:
    """With the terms in one logarithm put together, unless that would multiply out other brackets."""
    gathered = collected(parts := terms(formula))
    return tree(gathered) if len(gathered) < len(parts) else formula


def _state_penalty(work: Work, posterior: Posterior) -> None:
    law, theta = posterior.prior.distribution, posterior.symbol
    if law is None or law.family.name not in ("normal", "laplace"):
        return
    gaussian = law.family.name == "normal"
    centre = law["mean" if gaussian else "loc"]
    gap, name = theta - Sym("μ₀") if centre else theta, "λ" if Sym("λ") not in posterior.model.symbols else "w"
    penalty = Sym(name) / 2 * gap**2 if gaussian else Sym(name) * ops.absolute(gap)
    effect = "pulls ever less as {} nears {}" if gaussian else "pulls just as hard however near {} is to {}"
    remark = say(
        f"Maximising g is minimising {{}}: the negative log-likelihood plus an {'L2' if gaussian else 'L1'} penalty, "
        f"as in {'ridge regression' if gaussian else 'the lasso'}. It {effect}.",
        -Operator("ℓ")(theta) + penalty,
        theta,
        Num(centre),
    )
    strength = 1 / (Sym("σ₀²", law["variance"]) if gaussian else Sym("b₀", law["scale"]))
    title = "The Gaussian prior is an L2 penalty" if gaussian else "The Laplace prior is an L1 penalty"
    work.let(name, strength, title, answer="lambda", remark=remark)


def state_derivative(work: Work, posterior: Posterior, vanishes: bool) -> None:
    theta = posterior.symbol
    score = posterior.score_formula if not posterior.model.numerical_part else ops.partial(ELL, theta)
    slope = with_powers(joined(score, posterior.prior_slope))
    title = "Derivative, set to zero" if vanishes else "Derivative"
    work.state(title, ops.partial(OBJECTIVE, theta), slope, *[0] * vanishes)


def at_an_end(posterior: Posterior, mode: Number, pole: bool) -> Cell:
    """Why the mode is where no derivative is zero."""
    parts = posterior.symbol, Num(mode)
    if pole:
        return say("The posterior density grows without bound as {} nears {}, so the mode is that end.", *parts)
    law = posterior.prior.distribution
    who = "the prior allows" if law and mode in law.support else "the data allow"
    who = "it can take" if mode in posterior.domain and is_finite(mode) else who
    return say(
        f"g keeps rising as {{}} moves towards {{}}, the last value that {who}. So the mode is that end.", *parts
    )
