"""The rules that break a mean into simpler ones: linearity, independence, and a family's known moments."""

from collections.abc import Callable
from functools import partial

from probcli.core.calc.language.trees import (
    ALWAYS,
    NEVER,
    ONE,
    VAR,
    ZERO,
    E,
    NoMethod,
    all_of,
    any_of,
    compiled,
    is_event,
    operands,
    require_value,
    variables,
    written,
)
from probcli.core.calc.laws.kinds import Copies, Density, Law, Named
from probcli.core.calc.methods.scope import Goal, NoValue, Scope, symbol_for
from probcli.core.calc.regions.polynomials import Polynomial, combination, factors_of
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Call, Expr, Num, Sym, product_of, rewrite
from probcli.core.formula.notation import subscript
from probcli.core.numeric.numbers import floor, is_finite, is_whole
from probcli.core.numeric.quadrature import Diverges
from probcli.core.solution.blocks import say

# With more terms than this, each is found without its own steps.
MOST_SHOWN = 6
_MOST_POWER, _SMALL_DIE = 30, 12


def _is_measure(goal: Goal) -> bool:
    return any(isinstance(law, Density) and not law.normalised for law in goal.laws)


def constant(scope: Scope, goal: Goal) -> Sym | None:
    if goal.event == NEVER or goal.g == ZERO:
        return Sym("", 0)
    if goal.laws:
        return None
    value = require_value(compiled(goal.tree)(()))
    return scope.work.let(goal.name, value, "Nothing here is random")


def linearity(scope: Scope, goal: Goal) -> Sym | None:
    if goal.event != ALWAYS or _is_measure(goal):
        return None
    form = Polynomial.of(goal.g, expand=False)
    if form.tree() == goal.g and form.atoms == [goal.g]:
        is_flat = isinstance(goal.law, Named) and goal.law.family.name == "uniform"
        if is_flat or isinstance(goal.law, Density) or all(law.table for law in goal.laws):
            return None
        form = Polynomial.of(goal.g)
        if list(form.terms.values()) == [1] or not all(type(a) is Sym for a in form.atoms):
            return None
    source = scope if len(form.terms) <= MOST_SHOWN else scope.quiet
    parts = [(c, product_of(factors_of(monomial))) for monomial, c in form.terms.items() if monomial]
    try:
        means = [(c, Sym(scope.name(E(part)), source.mean(part).value)) for c, part in parts]
    except (NoValue, Diverges) as reason:
        if len(scope.independent_groups(part for _, part in parts)) == len(parts):
            raise
        raise NoMethod(str(reason)) from None  # Terms that share a variable may cancel each other's tails.
    if len({(c > 0) == (mean.value > 0) for c, mean in means if not is_finite(mean.value)}) > 1:
        raise Diverges("Its terms have infinite means of both signs, so no value can be given.")
    scope.use("linearity of expectation")
    formula = combination([*means, *[(form.constant,)] * bool(form.constant)])
    return scope.work.let(goal.name, formula, "Linearity of expectation")


def moment(scope: Scope, law: Law, variance: bool) -> Sym | None:
    """A step for a single variable's mean or variance, where a formula gives it."""
    variable, which = Sym(law.names[0]), "variance" if variance else "mean"
    name = scope.name((VAR if variance else E)(variable))
    if isinstance(law, Named) and law.has_moments:
        formula = law.distribution.optional(law.family.variance if variance else law.family.mean)
        if formula is None:
            raise NoValue(f"{law.distribution} has no {which}: its tails are too heavy.")
        scope.use("the family's formula")
        return scope.work.let(name, formula, f"{which.capitalize()} of {law.distribution}")
    if not isinstance(law, Copies) or law.kind not in ("sum", "mean"):
        return None
    one, n = copy_of(scope, law, 1), Sym("n", law.count)
    each = (variance_of if variance else Scope.mean)(scope, one)
    scope.use("the rules for sums")
    formula = n * each if law.kind == "sum" else each / n if variance else each
    return scope.work.let(name, formula, f"{which.capitalize()} of a {law.kind} of independent copies")


def copy_of(scope: Scope, law: Copies, index: int) -> Sym:
    return scope.define((law, index), law.names[0] + subscript(index), law.base.renamed)


def variance_of(scope: Scope, g: Expr) -> Sym:
    """Of a variable by its formula, and otherwise from two means."""
    key = (VAR(g), ALWAYS)
    if key not in scope.found:
        known = moment(scope, scope.laws[g.name], variance=True) if type(g) is Sym else None
        scope.found[key] = known or from_means(scope, scope.name(VAR(g)), scope.mean, g)
    return scope.found[key]


def from_means(scope: Scope, name: str, mean: Callable[[Expr], Sym], g: Expr) -> Sym:
    centre = mean(g)
    if not is_finite(centre.value):
        raise NoValue(f"{written(g)} has an infinite mean, and so no variance.")
    return scope.work.let(name, mean(g if is_event(g) else g**2) - centre**2, "Variance from the first two moments")


def known_moment(scope: Scope, goal: Goal) -> Sym | None:
    law = goal.law
    if goal.event != ALWAYS or not (isinstance(law, Copies) or (isinstance(law, Named) and law.has_moments)):
        return None
    variable = Sym(law.names[0])
    if isinstance(law, Named) and law.family.name == "discrete-uniform" and law.span()[1] - law.span()[0] < _SMALL_DIE:
        return None  # The sum over a die's faces says more than a formula.
    match goal.g:
        case Sym():
            return moment(scope, law, variance=False)
        case Call("^", (Sym(), Num(2))) if isinstance(law, Named) or law.kind in ("sum", "mean"):
            try:
                formula = variance_of(scope, variable) + scope.mean(variable) ** 2
            except NoValue:
                raise Diverges("The integral diverges: the tails are too heavy.") from None
            return scope.work.let(goal.name, formula, "Second moment from the variance")
        case Call("^", (Sym(), Num(k))) if isinstance(law, Named) and is_whole(k) and 2 < k <= _MOST_POWER:
            if law.family.name in _RAW_MOMENTS:
                scope.use("the family's formula")
                formula = law.distribution.formula(partial(_RAW_MOMENTS[law.family.name], floor(k)))
                return scope.work.let(goal.name, formula, f"Moment of {law.distribution}")
    return None


def _rising(start: Expr, count: int, step: int = 1) -> Expr:
    return product_of([start, *(start + i * step for i in range(1, count))])


def _poisson_moment(k: int, rate: Expr) -> Expr:
    """The coefficients are Stirling's numbers of the second kind."""
    row = [1]
    for _ in range(k):
        row = [j * here + before for j, (here, before) in enumerate(zip([*row, 0], [0, *row], strict=True))]
    return combination((count, rate**j if j > 1 else rate) for j, count in enumerate(row) if count)


def _normal_moment(k: int, mu: Expr, sigma: Expr) -> Expr:
    def term(j: int) -> tuple[Expr, ...]:
        return (*[mu ** (k - j)] * (j < k), *[sigma**j] * (j > 0))

    pairings = {j: ops.choose(k, j).value * product_of(range(1, j, 2)).value for j in range(0, k + 1, 2)}
    return combination((count, *term(j)) for j, count in pairings.items())


_RAW_MOMENTS: dict[str, Callable[..., Expr]] = {
    "normal": _normal_moment,
    "poisson": _poisson_moment,
    "gamma": lambda k, a, b: _rising(a, k) / b**k,
    "chi2": lambda k, df: _rising(df, k, 2),
    "beta": lambda k, a, b: _rising(a, k) / product_of(a + b + i for i in range(k)),
    "lognormal": lambda k, mu, sigma: ops.exp(k * mu + k * k * sigma**2 / 2),
}


def _factors(g: Expr) -> list[Expr]:
    match g:
        case Call("*", factors):
            return [part for factor in factors for part in _factors(factor)]
        case Call("/", (top, bottom)) if variables(top):
            return [*_factors(top), 1 / bottom]
        case Call("exp", (Call("+", terms),)):
            return [ops.exp(term) for term in terms]
        case Call("^", (Call("*", factors), Num(power))) if is_whole(power):
            return [factor**power for factor in factors]
    return [g]


def _one_by_one(node: Expr) -> Expr | None:
    """max(X, Y) < t says that both are, and max(X, Y) > t that either is."""
    match node:
        case Call("<" | "<=" | ">" | ">=", (left, right)) if isinstance(left, Num) or isinstance(right, Num):
            extreme, first = (left, True) if isinstance(right, Num) else (right, False)
            if isinstance(extreme, Call) and extreme.name in ("max", "min"):
                every = (extreme.name == "max") == (node.name.startswith("<") == first)
                parts = [node.operator(arg, right) if first else node.operator(left, arg) for arg in extreme.args]
                return all_of(parts) if every else any_of(parts)
    return None


def independence(scope: Scope, goal: Goal) -> Sym | None:
    """Factors and events that share no variable multiply."""
    if len(goal.laws) < 2 or _is_measure(goal):
        return None
    event = rewrite(goal.event, _one_by_one)
    factors, events = [f for f in _factors(goal.g) if f != ONE], [e for e in operands(event, "and") if e != ALWAYS]
    groups = scope.independent_groups([*factors, *events])
    either = goal.g == ONE and len(events) == 1
    if either:
        groups = scope.independent_groups(operands(event, "or"))
    if sum(bool(variables(*group)) for group in groups) < 2:
        return None
    source = scope if len(groups) <= MOST_SHOWN else scope.quiet

    def part(group: list[Expr]) -> Expr:
        g = ONE if either else product_of(tree for tree in group if not is_event(tree))
        within = any_of(group) if either else all_of(filter(is_event, group))
        if not variables(*group):
            return g
        return Sym(scope.name(symbol_for(g, within)), source.mean(g, within).value)

    parts = [part(group) for group in groups]
    if not all(is_finite(found.value) for found in parts):
        raise Diverges("One of its factors has an infinite mean.")
    scope.use("independence")
    if either:
        remark = say("It fails only if each of these independent events fails.")
        return scope.work.let(goal.name, 1 - product_of(1 - p for p in parts), "At least one", remark=remark)
    return scope.work.let(goal.name, product_of(parts), "Product rule for independent variables")
