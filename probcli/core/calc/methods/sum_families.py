"""Sums of independent variables that stay in a family: normals, Poissons, gammas with one rate, and so on."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

from probcli.core.calc.language.trees import ZERO, fold, variables, written
from probcli.core.calc.laws.kinds import Law, Named, parents_of
from probcli.core.calc.laws.uniform_sums import MOST_TERMS, uniform_sum
from probcli.core.calc.methods.scope import Goal, Scope
from probcli.core.errors import NoMethod
from probcli.core.families import find
from probcli.core.families.distribution import Distribution
from probcli.core.families.relations import Addend
from probcli.core.formula import operators as ops
from probcli.core.formula.algebra import combination
from probcli.core.formula.conditions import COMPARISONS
from probcli.core.formula.expr import Call, Expr, Sym, as_expr, swapped
from probcli.core.formula.polynomials import Polynomial
from probcli.core.numeric.numbers import divide, magnitude
from probcli.core.numeric.real import Number
from probcli.core.solution.work import Work

# The factor that a summed parameter takes when its variable is multiplied by c.
_SCALING: dict[str, Callable[[Number], Number]] = {
    "mean": lambda c: c,
    "loc": lambda c: c,
    "variance": lambda c: c * c,
    "scale": magnitude,
}
_SYMBOLS = {"mean": "E[{}]", "variance": "Var[{}]"}
# So few uniform variables are integrated one by one, which shows more.
_FEW_UNIFORMS = 3


class Multiple(NamedTuple):
    """A multiple of a variable, and how the variable's family adds."""

    multiple: Number
    name: str
    addend: Addend


def _addend(law: Law) -> Addend | None:
    if not isinstance(law, Named) or law.family.addend is None:
        return None
    addend = law.family.addend(*law.distribution.symbols)
    summed, shared = (
        {key: law.distribution.formula(lambda *_, tree=tree: tree).value for key, tree in part.items()}
        for part in (addend.summed, addend.shared)
    )
    return Addend(addend.family, summed, shared, addend.counting)


def _is_stable(addend: Addend) -> bool:
    """Whether any multiples of the family's members add up to a member."""
    return all(key in _SCALING for key in addend.summed)


def _kind(addend: Addend) -> Hashable:
    return addend.family, addend.counting, *addend.shared.items()


def _added(work: Work, name: str, terms: Sequence[Multiple], copies: Number = 1) -> Distribution:
    """The law of the sum of `copies` of each term. Only a stable family takes a multiple other than 1."""
    first = terms[0].addend
    family = find(first.family).counted(first.counting) if first.counting else find(first.family)
    settings = {key: as_expr(value).value for key, value in first.shared.items()}
    for key in first.summed:
        _, form = family.spelling(key)
        symbol, scaling = _SYMBOLS.get(key, form.symbol + "({})"), _SCALING.get(key, lambda c: 1)
        formula = combination(
            (copies * scaling(multiple), Sym(symbol.format(variable), as_expr(addend.summed[key]).value))
            for multiple, variable, addend in terms
        )
        title = form.meaning.removeprefix("the ").partition(",")[0].capitalize()
        settings[key] = work.let(symbol.format(name), formula, title).value
    distribution = Distribution.of(family, **settings)
    alike = "".join(f", where they have the same {key}" for key in first.shared)
    remark = f"A sum of independent variables of this kind is {family.title}{alike}."
    work.state("Closed form of the sum", ops.RELATIONS["~"](Sym(name), distribution.written), remark=remark)
    return distribution


def sum_of_copies(work: Work, name: str, base: Law, count: Number, averaged: bool) -> Law | None:
    """The sum or mean of copies of a variable, where that has a closed form."""
    if isinstance(base, Named) and base.family.flat and base.is_continuous:
        return _sum_of_uniforms(name, base, count, averaged)
    addend = _addend(base)
    if addend is None or (averaged and not base.is_continuous):
        return None
    if not averaged or _is_stable(addend):
        return Named(
            (name,), _added(work, name, [Multiple(divide(1, count) if averaged else 1, base.names[0], addend)], count)
        )
    total = _added(work, f"Σ {base.names[0]}", [Multiple(1, base.names[0], addend)], count)
    mean = total.transformed(divide(1, count))
    assert mean is not None
    work.state("The mean is the sum over n", ops.RELATIONS["~"](Sym(name), mean.written))
    return Named((name,), mean)


def _sum_of_uniforms(name: str, base: Named, count: Number, averaged: bool) -> Law | None:
    if base.has_letters or not (isinstance(count, int) and _FEW_UNIFORMS < count <= MOST_TERMS):
        return None
    low, high = base.span()
    return uniform_sum(name, count, low, high) if averaged else uniform_sum(name, count, low * count, high * count)


def _forms(tree: Expr) -> Iterator[dict[Expr, Number]]:
    """The linear combinations through which the tree sees its variables."""
    if isinstance(tree, Call) and tree.name in COMPARISONS:
        tree = tree.args[0] - tree.args[1]
    form = Polynomial.of(tree, expand=False)
    yield form.slopes
    for atom in form.atoms:
        for arg in atom.args if isinstance(atom, Call) else ():
            yield from _forms(arg)


def multiples_that_add(laws: Sequence[Law], *trees: Expr) -> list[Multiple]:
    """Two or more variables that occur in the trees only as one combination, whose law is known. Raises `NoMethod`."""
    groups = _by_kind_and_use(laws, [form for tree in trees for form in _forms(tree)])
    group = next((members for members in groups if len(members) > 1), None)
    if group is None or parents_of(laws):
        raise NoMethod
    return [term._replace(multiple=divide(term.multiple, group[0].multiple)) for term in group]


def _by_kind_and_use(laws: Sequence[Law], forms: Sequence[dict[Expr, Number]]) -> list[list[Multiple]]:
    """Variables go together if their families add, and each form has them in the same proportions."""
    groups: dict[Hashable, list[Multiple]] = defaultdict(list)
    for law in laws:
        column = [form.get(Sym(law.names[0]), 0) for form in forms]
        if any(column) and (addend := _addend(law)):
            lead = next(filter(None, column))
            direction = [divide(entry, lead) for entry in column] if _is_stable(addend) else column
            groups[*direction, _kind(addend)].append(Multiple(lead, law.names[0], addend))
    return list(groups.values())


def as_one_sum(scope: Scope, terms: Sequence[Multiple]) -> dict[str, Expr]:
    """Bring in the sum as a variable, and give what to put in for the terms so that it takes their place."""
    whole = combination((term.multiple, Sym(term.name)) for term in terms)
    total = scope.define(whole, written(whole), lambda name: Named((name,), _added(scope.work, name, terms)))
    scope.use("a closed form for the sum")
    return {term.name: ZERO if index else total for index, term in enumerate(terms)}


def closed_sum(scope: Scope, goal: Goal) -> Sym:
    """Variables that only ever occur in one combination become a single variable."""
    if len(goal.laws) < 2:
        raise NoMethod
    known = as_one_sum(scope, multiples_that_add(goal.laws, goal.integrand, goal.event))
    return scope.restate(goal, "In terms of the sum", fold(goal.integrand, known), fold(goal.event, known))


def squares(scope: Scope, goal: Goal) -> Sym:
    """Centred variables that occur only squared become variables of their own, where the record has that law."""
    known: dict[Expr, Expr] = {}
    for law in goal.laws:
        square = Sym(law.names[0]) ** 2
        others = variables(swapped(goal.tree, {square: ZERO}))
        if isinstance(law, Named) and law.family.squared_deviation and law.names[0] not in others:
            distribution = law.distribution
            if distribution.formula(law.family.centre).value == 0:
                squared = distribution.related(law.family.squared_deviation)
                known[square] = scope.define(square, written(square), Named(("",), squared).renamed)
                scope.work.state("The law of a square", ops.RELATIONS["~"](square, squared.written))
    if len(known) < 2 or parents_of(goal.laws):
        raise NoMethod
    return scope.mean(swapped(goal.integrand, known), swapped(goal.event, known))
