"""Sums of independent variables that stay in a family: normals, Poissons, gammas with one rate, and so on."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import NamedTuple

from probcli.core.calc.language.trees import COMPARISONS, ZERO, fold, swapped, variables, written
from probcli.core.calc.laws.kinds import Law, Named
from probcli.core.calc.methods.scope import Goal, Scope
from probcli.core.calc.regions.polynomials import Polynomial, combination
from probcli.core.families import find
from probcli.core.families.distribution import Distribution
from probcli.core.families.parameters import POSITIVE_COUNT, Parameter
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Call, Expr, Operator, Sym
from probcli.core.numeric.numbers import divide, floor, magnitude, power, total
from probcli.core.numeric.real import Number
from probcli.core.solution.work import Work

_MOST_UNIFORMS = 1_000


class Addend(NamedTuple):
    """A variable as a member of a family in which the `amounts` add up, among those with the same `fixed` ones."""

    family: str
    counting: str
    fixed: tuple[tuple[str, Number], ...]
    amounts: dict[str, Number]


def addend(d: Distribution) -> Addend | None:
    match d.family.name:
        case "normal":
            return Addend("normal", "", (), {"mean": d["mean"], "variance": d["variance"]})
        case "cauchy":
            return Addend("cauchy", "", (), {"loc": d["loc"], "scale": d["scale"]})
        case "poisson":
            return Addend("poisson", "", (), {"rate": d["rate"]})
        case "chi2":
            return Addend("gamma", "", (("rate", Fraction(1, 2)),), {"shape": divide(d["df"], 2)})
        case "exponential" | "gamma" as name:
            return Addend("gamma", "", (("rate", d["rate"]),), {"shape": d["shape"] if name == "gamma" else 1})
        case "bernoulli" | "binomial" as name:
            return Addend("binomial", "", (("p", d["p"]),), {"n": d["n"] if name == "binomial" else 1})
        case "geometric" | "negbinomial" as name:
            amounts = {"r": d["r"] if name == "negbinomial" else 1}
            return Addend("negbinomial", d.family.counting, (("p", d["p"]),), amounts)
    return None


# The factor that an amount takes when the variable is multiplied by c.
_SCALING: dict[str, Callable[[Number], Number]] = {
    "mean": lambda c: c,
    "loc": lambda c: c,
    "variance": lambda c: c * c,
    "scale": magnitude,
}
_STABLE = ("normal", "cauchy")


def added(work: Work, name: str, terms: Sequence[tuple[Number, str, Addend]], copies: int = 1) -> Named:
    """The law of Σ c·X, with `copies` of each term. Only a stable or gamma family takes a c other than 1."""
    kind, settings = terms[0][2], dict(terms[0][2].fixed)
    family = find(kind.family).counted(kind.counting) if kind.counting else find(kind.family)
    for key in kind.amounts:
        _, form = family.spelling(key)
        symbol = {"mean": "E[{}]", "variance": "Var[{}]"}.get(key, form.symbol + "({})")
        formula = combination(
            (copies * (_SCALING[key](c) if key in _SCALING else 1), Sym(symbol.format(variable), part.amounts[key]))
            for c, variable, part in terms
        )
        title = form.meaning.removeprefix("the ").partition(",")[0].capitalize()
        settings[key] = work.let(symbol.format(name), formula, title).value
    if kind.family == "gamma":
        settings["rate"] = divide(settings["rate"], terms[0][0])
    distribution = Distribution.of(family, **settings)
    remark = f"A sum of independent variables of this kind is {family.title}" + "".join(
        f", where they have the same {key}" for key, _ in kind.fixed
    )
    work.state("Closed form of the sum", ops.RELATIONS["~"](Sym(name), distribution.written), remark=remark + ".")
    return Named((name,), distribution)


def sum_of_copies(work: Work, name: str, base: Law, count: int, averaged: bool) -> Law | None:
    """The sum or mean of copies of a variable, where that has a closed form."""
    if not isinstance(base, Named):
        return None
    if base.family.name == "uniform" and 3 < count <= _MOST_UNIFORMS:
        low, high = (end * (1 if averaged else count) for end in base.span())
        knots = tuple(low + divide((high - low) * k, count) for k in range(1, count))
        return Named((name,), Distribution(_IRWIN_HALL, {"n": count, "low": low, "high": high}), knots)
    part = addend(base.distribution)
    if part is None or (averaged and base.family.discrete):
        return None
    return added(work, name, [(Fraction(1, count) if averaged else 1, base.names[0], part)], count)


def _alternating(order: int, u: Number, n: Number, lower: int) -> Number:
    """The density (order 1) or cdf (order 0) of the sum of n uniforms on (0, 1), at n·u. `lower` mirrors it."""
    count = floor(n)
    z, degree = count * (u if lower else 1 - u), count - order
    terms = ((-1) ** k * math.comb(count, k) * power(z - k, degree) for k in range(min(floor(z), count) + 1))
    return divide(total(terms), math.factorial(degree))


def _irwin_hall(name: str, order: int, lower: int, text: str) -> Callable[..., Expr]:
    function = Operator(name, partial(_alternating, order, lower=lower), text)
    return lambda x, n, a, b: function((x - a) / (b - a), n)


_UNIFORM = find("uniform")
_IRWIN_HALL = replace(
    _UNIFORM,
    name="irwin-hall",
    title="IrwinHall",
    parameters=(Parameter("n", "n", "the number of uniform terms", POSITIVE_COUNT), *_UNIFORM.parameters),
    support=lambda n, a, b: (a, b),
    density=lambda x, n, a, b: n * _irwin_hall("h", 1, 1, "h(#1; #2)")(x, n, a, b) / (b - a),
    cdf=_irwin_hall("H", 0, 1, "H(#1; #2)"),
    sf=_irwin_hall("1-H", 0, 0, "1 − H(#1; #2)"),
    mean=lambda n, a, b: (a + b) / 2,
    variance=lambda n, a, b: (b - a) ** 2 / (12 * n),
    kurtosis=lambda n, a, b: -6 / (5 * n),
)


def _forms(tree: Expr) -> Iterator[dict[Expr, Number]]:
    """The linear combinations through which the tree sees its variables."""
    compared = isinstance(tree, Call) and tree.name in COMPARISONS
    form = Polynomial.of(tree.args[0] - tree.args[1] if isinstance(tree, Call) and compared else tree, expand=False)
    yield form.slopes
    for atom in form.atoms:
        for arg in atom.args if isinstance(atom, Call) else ():
            yield from _forms(arg)


def squares(scope: Scope, goal: Goal) -> Sym | None:
    """Centred normals that occur only squared become gamma variables, whose sum has a closed form."""
    known: dict[Expr, Expr] = {}
    for law in goal.laws:
        if isinstance(law, Named) and law.family.name == "normal" and law.distribution["mean"] == 0:
            square = Sym(law.names[0]) ** 2
            if law.names[0] not in variables(*(swapped(tree, {square: ZERO}) for tree in (goal.g, goal.event))):
                gamma = Distribution.of("gamma", shape=Fraction(1, 2), scale=2 * law.distribution["variance"])
                known[square] = scope.define(square, written(square), Named(("",), gamma).renamed)
    if len(known) < 2 or any(law.parents for law in goal.laws):
        return None
    scope.work.explain("The square of a normal variable with mean 0 is gamma, with shape 1/2 and scale 2σ².")
    return scope.mean(swapped(goal.g, known), swapped(goal.event, known))


def closed_sum(scope: Scope, goal: Goal) -> Sym | None:
    """Variables that only ever occur in one combination become a single variable, where its law is known."""
    if len(goal.laws) < 2 or any(law.parents for law in goal.laws):
        return None
    forms = [*_forms(goal.g), *_forms(goal.event)]
    groups: dict[Hashable, list[tuple[Sym, Number, Addend]]] = defaultdict(list)
    for law in goal.laws:
        variable = Sym(law.names[0])
        column = [form.get(variable, 0) for form in forms]
        if isinstance(law, Named) and any(column) and (part := addend(law.distribution)):
            lead = next(filter(None, column))
            direction = tuple(divide(entry, lead) for entry in column) if part.family in _STABLE else tuple(column)
            groups[direction, part[:3]].append((variable, lead, part))
    group = next((members for members in groups.values() if len(members) > 1), None)
    if group is None:
        return None
    terms = [(divide(lead, group[0][1]), variable, part) for variable, lead, part in group]
    whole = combination((c, variable) for c, variable, _ in terms)
    lump = scope.define(
        whole, written(whole), lambda name: added(scope.work, name, [(c, x.name, p) for c, x, p in terms])
    )
    known = {variable.name: ZERO if index else lump for index, (_, variable, _) in enumerate(terms)}
    scope.use("a closed form for the sum")
    return scope.restate(goal, "In terms of the sum", fold(goal.g, known), fold(goal.event, known))
