"""Conditions that fix a variable's value, and so change the others' laws instead of cutting down the outcomes."""

from typing import NamedTuple

from probcli.core.calc.language.trees import fold, written
from probcli.core.calc.laws.kinds import Density, Law, Named, given, is_continuous
from probcli.core.calc.methods.scope import Scope
from probcli.core.calc.methods.writing import dummies, with_dummy_variables
from probcli.core.calc.regions.polynomials import Polynomial
from probcli.core.errors import Undefined
from probcli.core.families.distribution import Distribution
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Call, Expr, Num, Sym
from probcli.core.numeric.numbers import divide, is_whole, total
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import say


class Observation(NamedTuple):
    """The laws once the condition holds, and what to put in for the variables that are gone."""

    laws: dict[str, Law]
    known: dict[str, Expr]


def impossible(event: Expr, certain: bool = True) -> Undefined:
    zero = "= 0" if certain else "cannot be told from 0"
    return Undefined(f"P({written(event)}) {zero}, and nothing can be conditioned on an event of probability 0.")


def observe(scope: Scope, event: Expr, anything: bool) -> Observation | None:
    """A continuous variable's value is accepted where others are defined in terms of it, or else if `anything`."""
    if not (isinstance(event, Call) and event.name == "="):
        return None
    form = Polynomial.of(event.args[0] - event.args[1], expand=False)
    slopes = {atom.name: slope for atom, slope in form.slopes.items() if type(atom) is Sym}
    if not slopes or len(slopes) < len(form.slopes):
        return None
    laws = [scope.laws[name] for name in slopes]
    parents = {name for law in scope.laws.values() for name in law.parents}
    families = {law.distribution.family.name if isinstance(law, Named) else "" for law in laws}
    if families == {"poisson"} and list(slopes.values()) == [1, 1] and not parents & set(slopes):
        return _split_count(scope, list(slopes), -form.constant)
    anything = anything or all(name in parents or name in scope.context.observable for name in slopes)
    if families == {"normal"} and len(slopes) > 1 and anything and not parents & set(slopes):
        return _regress(scope, slopes, form.tree())
    law = laws[0]
    is_parent = isinstance(law, Named) and law.names[0] in parents
    if len(slopes) > 1 or not (is_parent or (is_continuous(law) and (anything or len(law.names) > 1))):
        return None
    ((name, slope),) = slopes.items()
    value = divide(-form.constant, slope)
    known: dict[str, Expr] = {name: Num(value)}
    low, high = law.span(name)
    if not low <= value <= high or (not is_continuous(law) and not scope.quiet.chance(event).value):
        raise impossible(event)
    rest = given(scope.laws, known)
    if isinstance(law, Density) and len(law.names) > 1:
        others = tuple(other for other in law.names if other != name)
        formula, region = fold(law.formula, known), fold(law.region, known)
        measure = Density(others, formula, region, normalised=False)
        if scope.shown:
            sentence = "At {} the joint density is {}. Its integral over the rest is the marginal density."
            scope.work.explain(sentence, event, with_dummy_variables(formula))
        marginal = scope.area(measure, f"f({scope.name(event)})")
        if not marginal.value:
            raise impossible(event)
        density = fold(Num(divide(1, marginal.value)) * formula)
        if scope.shown:
            symbol = f"f({', '.join(x.name for x in dummies(others))} | {written(event)})"
            scope.work.state(
                "Conditional density", symbol, with_dummy_variables(formula) / marginal, with_dummy_variables(density)
            )
        rest |= dict.fromkeys(others, Density(others, density, region))
    return Observation(rest, known)


def _split_count(scope: Scope, names: list[str], count: Number) -> Observation | None:
    first, second = (law.distribution["rate"] for name in names if isinstance(law := scope.laws[name], Named))
    if not (is_whole(count) and count >= 0 and first and second):
        return None
    share = scope.work.let("p", Sym("λ₁", first) / (Sym("λ₁", first) + Sym("λ₂", second)), "Share of the rate")
    law = Named((names[0],), Distribution.of("binomial", n=count, p=share.value))
    remark = say("Each of the {} events belongs to {} with probability p, independently.", count, Sym(names[0]))
    scope.work.state(
        "Poisson counts, given their sum", ops.RELATIONS["~"](Sym(names[0]), law.distribution.written), remark=remark
    )
    return Observation({**scope.laws, names[0]: law}, {names[1]: count - Sym(names[0])})


def _regress(scope: Scope, slopes: dict[str, Number], gap: Expr) -> Observation:
    """What is left of each normal after its regression on the observed sum is independent of that sum."""
    variances = {name: law.distribution["variance"] for name in slopes if isinstance(law := scope.laws[name], Named)}
    spread = total(slope * slope * variances[name] for name, slope in slopes.items())
    known = {name: Sym(name) - divide(slope * variances[name], spread) * gap for name, slope in slopes.items()}
    return Observation(scope.laws, {name: Polynomial.of(tree).tree() for name, tree in known.items()})
