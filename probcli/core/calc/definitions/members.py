"""A member of a family after `~`, whose parameters may hold other variables."""

import math
from collections.abc import Sequence
from functools import partial
from itertools import combinations, pairwise

from probcli.core.calc.definitions.definer import READERS, Definer, scalar, value_of
from probcli.core.calc.language.trees import ZERO, Label, equal_within_error, fold, variables
from probcli.core.calc.language.words import label_text
from probcli.core.calc.laws.kinds import Dependent, FiniteLaw, Law, Named
from probcli.core.errors import InputError, unknown
from probcli.core.families import NAMES, canonical_name
from probcli.core.families.distribution import Distribution, check_domain
from probcli.core.families.parameters import Parameter
from probcli.core.formula import operators as ops
from probcli.core.formula.algebra import combination
from probcli.core.formula.closed import require_whole
from probcli.core.formula.expr import Call, Expr, Num, Operator, Sym, as_expr, swapped
from probcli.core.formula.notation import subscript
from probcli.core.numeric.digits import plain
from probcli.core.numeric.numbers import floor, is_lettered, total
from probcli.core.numeric.real import INF, Number
from probcli.core.solution.blocks import say

_COUNTED = {"trials": "trials, the last success included", "failures": "failures before the last success"}


def read(definer: Definer, names: Sequence[str], call: Call) -> list[Law]:
    """The names are independent copies, or the components of a multinomial or a multivariate normal."""
    family = canonical_name(call.name)
    if not family and call.name != "die":
        raise unknown("distribution", call.name, dict.fromkeys(["die", *sorted(READERS.keys() - {"set"}), *NAMES]))
    call = call.operator(*(_parameter(definer, arg) for arg in call.args))
    if family == "multinomial":
        counts = partial(_multinomial, definer, names)
        return [Dependent(tuple(names), call, counts, {}, extent=(0, INF)) if variables(call) else counts(call)]
    if family == "mvnormal":
        _define_normals(definer, names, call)
        return []
    law = (_dependent if variables(call) else _named)(definer, names[0], call)
    if isinstance(law, Named) and law.family.counting and definer.scope.is_new("counts", law.family.counting):
        definer.scope.work.explain("{} counts the {}.", Sym(names[0]), _COUNTED[law.family.counting])
    return [law, *map(law.renamed, names[1:])]


def _parameter(definer: Definer, tree: Expr) -> Expr:
    """An argument of a family, with its numbers worked out and its names kept as labels."""
    match tree:
        case Call("list" | "set", parts):
            return tree.operator(*(_parameter(definer, part) for part in parts))
        case Call("=", (key, word)) if label_text(key).lower() == "counting":
            return ops.equals(Label("counting"), Label(label_text(word)))
        case Call("=", (key, value)):
            return ops.equals(Label(label_text(key)), _parameter(definer, value))
        case Call("^", (base, Num(2))):  # It stays a square, which marks a variance: N(3, 2^2).
            return definer.number(base) ** 2
    return definer.number(tree)


def _check_parameter(name: str, parameter: Parameter, value: Number) -> None:
    """This is also how a letter gets its range from its use."""
    if parameter.domain.whole:
        require_whole(value)
    check_domain(name, parameter, value)


def _spelled_out(call: Expr) -> Expr:
    """A die with sides that are not a plain number, as the member of a family that it is."""
    match call:
        case Call("die", (sides,)) if variables(sides) or is_lettered(value_of(sides)):
            return Operator("discrete-uniform")(1, sides)
    return call


def _distribution(definer: Definer, call: Expr) -> Distribution:
    family, settings = definer.read_call(_spelled_out(call), value_of)
    for key, value in settings.items():
        if isinstance(value, Number):
            _check_parameter(key, family.spelling(key)[0], value)
    return Distribution.of(
        family, **{key: tuple(v.values()) if isinstance(v, dict) else v for key, v in settings.items()}
    )


def _named(definer: Definer, name: str, call: Expr) -> Law:
    distribution = _distribution(definer, call)
    if distribution.family.vector:
        raise InputError(f"{distribution.family.name} is a distribution of vectors, which is not covered here.")
    return Named((name,), distribution)


def _dependent(definer: Definer, name: str, call: Expr) -> Law:
    from probcli.core.calc.laws.dependent import of_family

    law = Dependent((name,), call, partial(_named, definer, name), {})
    family, settings = definer.read_call(_spelled_out(call), scalar)
    if family.vector:
        return law
    given = {}
    for key, tree in settings.items():
        parameter, form = family.spelling(key)
        given[parameter.name] = form.to_parameter(tree)
        if isinstance(constant := fold(tree), Num):
            _check_parameter(key, parameter, constant.number)
    parameters = [as_expr(given.get(parameter.name, parameter.default or 0)) for parameter in family.parameters]
    return of_family(law, family, [fold(tree) for tree in parameters], definer.scope.laws)


def _with_components(names: Sequence[str], distribution: Distribution) -> Distribution:
    """The distribution, if it has one component for each name."""
    if len(names) != len(distribution.labels):
        raise InputError(
            f"This {distribution.family.name} has {len(distribution.labels)} components: give a name to each."
        )
    return distribution


def _multinomial(definer: Definer, names: Sequence[str], call: Expr) -> FiniteLaw:
    """The joint law of the counts, which are listed by stars and bars."""
    from probcli.core.calc.definitions.tables import ROWS

    distribution = _with_components(names, _distribution(definer, call))
    if not equal_within_error(mass := total(distribution.entries("probs")), 1):
        raise InputError(f"The probabilities must sum to 1, but the sum is {plain(mass, 30)}.")
    bars = len(names) - 1
    places = floor(distribution["n"]) + bars
    ROWS.check(10 * math.comb(places, bars))  # Each row's probability is a long product, so it counts as ten.
    rows = (tuple(b - a - 1 for a, b in pairwise([-1, *at, places])) for at in combinations(range(places), bars))
    return FiniteLaw.of(names, {row: distribution.density(row) for row in rows})


def _define_normals(definer: Definer, names: Sequence[str], call: Call) -> None:
    """Define each component as its mean plus a combination of independent normals."""
    from probcli.core.numeric.matrices import factorise

    _, trees = definer.read_call(call, scalar)
    if parents := variables(*(entry for row in trees.get("cov", ()) for entry in row)):
        raise InputError(f"The covariances of mvnormal must be constants, and {parents[0]} is a variable.")
    means = list(typed.values()) if isinstance(typed := trees.get("mean", ()), dict) else typed
    centred = swapped(call, {mean: ZERO for mean in means if variables(mean)})
    distribution = _with_components(names, _distribution(definer, centred))
    factors, sources = factorise(distribution.entries("cov")), list[Sym]()
    for name, mean, row, variance in zip(names, means, factors.lower, factors.diagonal, strict=True):
        normal = Distribution.of("normal", variance=variance)
        source = definer.scope.define(name, "ε" + subscript(len(sources) + 1), Named(("",), normal).renamed)
        tree = combination(
            term for term in [(int(mean != ZERO), mean), *zip(row, sources, strict=True), (1, source)] if term[0]
        )
        remark = say("{} is {}, independent of the other ε.", source, normal.written)
        definer.scope.work.state("In terms of independent normals", name, tree, remark=remark)
        definer.vocabulary.definitions[name] = tree
        sources.append(source)
