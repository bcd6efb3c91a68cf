"""Conditions that fix a variable's value, and so change the others' laws instead of cutting down the outcomes."""

from collections.abc import Callable
from typing import NamedTuple

from probcli.core.calc.language.trees import ALWAYS, ONE, fold, tidy, variables, written
from probcli.core.calc.laws.kinds import Density, Law, Named, given, parents_of
from probcli.core.calc.methods.scope import Scope
from probcli.core.calc.methods.writing import any_outcome, density_name, with_dummy_variables
from probcli.core.calc.regions.cells import cells
from probcli.core.errors import Undefined
from probcli.core.families import find
from probcli.core.families.distribution import Distribution
from probcli.core.formula import operators as ops
from probcli.core.formula.algebra import combination
from probcli.core.formula.closed import require_whole
from probcli.core.formula.expr import Call, Expr, Num, Sym, sum_of
from probcli.core.formula.polynomials import Polynomial, is_linear
from probcli.core.numeric.numbers import divide, is_whole, total
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import say
from probcli.core.solution.tables import listed


class Observation(NamedTuple):
    """The laws once the condition holds, and what to put in for the variables that are gone."""

    laws: dict[str, Law]
    known: dict[str, Expr]


class _Equation(NamedTuple):
    """Σ slope·variable = value."""

    event: Expr
    slopes: dict[str, Number]
    value: Number


def impossible(event: Expr, certain: bool = True) -> Undefined:
    """The refusal of a condition that cannot hold."""
    zero = "= 0" if certain else "cannot be told from 0"
    return Undefined(f"P({written(event)}) {zero}, and nothing can be conditioned on an event of probability 0.")


def observe(scope: Scope, event: Expr) -> Observation | None:
    """The laws given a linear equation in variables that have no parents, where a rule gives them."""
    equation = _as_equation(event)
    if equation is None or any(scope.laws[name].parents for name in equation.slopes):
        return None
    return _one_value(scope, equation) if len(equation.slopes) == 1 else _given_their_sum(scope, equation)


def _as_equation(event: Expr) -> _Equation | None:
    match event:
        case Call("=", (left, right)) if is_linear(left - right):
            form = Polynomial.of(left - right, expand=False)
            slopes = {variables(atom)[0]: slope for atom, slope in form.slopes.items()}
            return _Equation(event, slopes, -form.constant) if slopes else None
    return None


def _given_their_sum(scope: Scope, equation: _Equation) -> Observation | None:
    laws = [scope.laws[name] for name in equation.slopes]
    members = [law.distribution for law in laws if isinstance(law, Named)]
    if len(members) < len(laws) or parents_of(scope.laws.values()) & set(equation.slopes):
        return None
    for family, rule in _GIVEN_THEIR_SUM.items():
        if all(member.family is find(family) for member in members):
            return rule(scope, equation, members)
    return None


def _one_value(scope: Scope, equation: _Equation) -> Observation | None:
    ((name, slope),) = equation.slopes.items()
    law, value = scope.laws[name], divide(equation.value, slope)
    is_parent = isinstance(law, Named) and name in parents_of(scope.laws.values())
    if not (is_parent or law.is_continuous):
        return None
    if not (_is_in_support(law, name, value) if law.is_continuous else scope.quiet.chance(equation.event).value):
        raise impossible(equation.event)
    known: dict[str, Expr] = {name: Num(value)}
    rest = given(scope.laws, known)
    if isinstance(law, Density) and len(law.names) > 1:
        conditional = _conditional_density(scope, law.section(known), equation.event)
        rest |= dict.fromkeys(conditional.names, conditional)
    return Observation(rest, known)


def _is_in_support(law: Law, name: str, value: Number) -> bool:
    """A typed density may be 0 on a stretch inside its range."""
    tree = fold(law.height) if isinstance(law, Density) else ONE
    return any(cell.low <= value <= cell.high for cell in cells(tree, name, *law.span(name), whole=False))


def _conditional_density(scope: Scope, section: Density, event: Expr) -> Density:
    formula, region = with_dummy_variables(section.formula), section.region
    sentence = "At {} the joint density is {}. Its integral over the rest is the marginal density."
    scope.work.explain(sentence, event, formula)
    marginal = scope.area(section, density_name(event))
    if not marginal.value:
        raise impossible(event)
    symbol = density_name(any_outcome(section.names), event)
    where = None if region == ALWAYS else say("For {}.", with_dummy_variables(tidy(region)))
    scope.work.state("Conditional density", symbol, formula / marginal, remark=where)
    return Density(section.names, fold(Num(divide(1, marginal.value)) * section.formula), region)


def _split_count(scope: Scope, equation: _Equation, members: list[Distribution]) -> Observation | None:
    """Two Poisson counts share out their sum as coin tosses do."""
    if list(equation.slopes.values()) != [1, 1]:
        return None
    (first, second), count, rates = equation.slopes, equation.value, [member["rate"] for member in members]
    require_whole(count)
    if not (is_whole(count) and count >= 0 and all(rates)):
        return None
    share = scope.work.let("p", Sym("λ₁", rates[0]) / (Sym("λ₁", rates[0]) + Sym("λ₂", rates[1])), "Share of the rate")
    law = Named((first,), Distribution.of("binomial", n=count, p=share.value))
    remark = say("Each of the {} events belongs to {} with probability p, independently.", count, Sym(first))
    statement = ops.RELATIONS["~"](ops.vector(ops.given(Sym(first), equation.event)), law.distribution.written)
    scope.work.state("Poisson counts, given their sum", statement, remark=remark)
    return Observation({**scope.laws, first: law}, {second: count - Sym(first)})


def _regress(scope: Scope, equation: _Equation, members: list[Distribution]) -> Observation:
    """Given a sum S of normal variables, the first is normal again, and the others share out what it leaves."""
    (first, slope), *_ = equation.slopes.items()
    terms = list(zip(equation.slopes.items(), members, strict=True))
    mean = Sym("E[S]", total(c * member["mean"] for (_, c), member in terms))
    variance = Sym("Var[S]", total(c * c * member["variance"] for (_, c), member in terms))
    covariance = Sym(f"Cov[{first}, S]", slope * members[0]["variance"])
    whole = combination((c, Sym(name)) for name, c in equation.slopes.items())
    facts = [ops.equals(Sym(each.name), each.value) for each in (mean, variance, covariance)]
    remark = say("{} has {}, {} and {}.", ops.equals(Sym("S"), whole), *facts)
    centre = Sym(f"E[{first}]", members[0]["mean"]) + covariance / variance * (equation.value - mean)
    centre = scope.work.let("μ", centre, "Conditional mean of a normal variable", remark=remark)
    spread = Sym(f"Var[{first}]", members[0]["variance"]) - covariance**2 / variance
    spread = scope.work.let("σ²", spread, "Its conditional variance")
    normal = Distribution.of("normal", mean=centre.value, variance=spread.value)
    statement = ops.RELATIONS["~"](ops.vector(ops.given(Sym(first), equation.event)), normal.written)
    scope.work.state(f"{first}, given the sum", statement)
    known = _shared_out(scope, terms[1:], equation.value - slope * Sym(first))
    return Observation({**scope.laws, first: Named((first,), normal)}, known)


def _shared_out(scope: Scope, terms: list[tuple[tuple[str, Number], Distribution]], whole: Expr) -> dict[str, Expr]:
    """Normal variables whose sum is to be `whole`: free copies, each moved by its regression on their own sum."""
    copies = {name: scope.define((scope.laws[name], "free"), name, scope.laws[name].renamed) for (name, _), _ in terms}
    gap = sum_of(c * copies[name] for (name, c), _ in terms) - whole
    variance = total(c * c * member["variance"] for (_, c), member in terms)
    known = {
        name: Polynomial.of(copies[name] - divide(c * member["variance"], variance) * gap).tree()
        for (name, c), member in terms
    }
    if len(terms) > 1:
        each = listed([ops.equals(Sym(name), tree) for name, tree in known.items()])
        scope.work.explain("With it {}, where a prime marks an independent copy of the variable as it was.", each)
    return known


_GIVEN_THEIR_SUM: dict[str, Callable[[Scope, _Equation, list[Distribution]], Observation | None]] = {
    "poisson": _split_count,
    "normal": _regress,
}
