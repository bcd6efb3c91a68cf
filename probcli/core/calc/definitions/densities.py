"""A density that is given as a formula, up to a constant: `pdf(x^2, 0, 1)`, or `pdf(x + y, 0 < x < y < 1)` for two."""

from collections.abc import Sequence
from contextlib import suppress
from copy import copy
from fractions import Fraction

from probcli.core.calc.language.names import Vocabulary
from probcli.core.calc.language.trees import (
    IF,
    ONE,
    QUESTIONS,
    NoMethod,
    all_of,
    compiled,
    equal_within_error,
    fold,
    is_event,
    questions_in,
    relation,
    variables,
)
from probcli.core.calc.laws.kinds import Density, Law
from probcli.core.calc.methods.scope import Scope
from probcli.core.calc.methods.writing import with_dummy_variables
from probcli.core.calc.regions.cases import inner_point
from probcli.core.errors import InputError
from probcli.core.formula.expr import Call, Expr, Num, Sym, nodes
from probcli.core.numeric.numbers import is_finite
from probcli.core.numeric.quadrature import Diverges
from probcli.core.numeric.real import INF
from probcli.core.solution.blocks import say

_USAGE = "Write pdf(FORMULA, LOW, HIGH), as in pdf(x^2, 0, 1); or for two variables pdf(x + y, 0 < x < y < 1)."
_PROBES = 256


def read_formula(vocabulary: Vocabulary, names: Sequence[str], args: Sequence[Expr]) -> tuple[list[Expr], str]:
    """The arguments in terms of the variables, which may be written in lower case, and the name of the constant."""
    local = copy(vocabulary)
    local.definitions = {name: tree for name, tree in vocabulary.definitions.items() if not variables(tree)}
    called = [node.name for arg in args for node in nodes(arg) if isinstance(node, Call) and len(node.name) == 1]
    typed = [*variables(*args), *(name for name in called if name.isalpha() and name not in ("I", *QUESTIONS))]
    spelled = {
        spelling: name for name in names for spelling in (name.lower(), name) if spelling not in local.definitions
    }
    letters = dict.fromkeys(
        x for name in typed for x in (name if len(name) == 2 and set(name) & {"x", *spelled} else [name])
    )
    strangers = [x for x in letters if x not in (*spelled, *local.definitions, "e", "pi", "π", "inf", "infinity")]
    if strangers and not letters.keys() & spelled.keys():
        spelled[dummy := next((x for x in "xytk" if x in strangers), strangers[-1])] = names[0]
        strangers.remove(dummy)
    if len(strangers) > 1 or (strangers and strangers[0] in vocabulary.names):
        raise InputError(f"The formula may hold only its own variable and constants, not {strangers[-1]}.")
    local.levels, local.free, local.open = dict.fromkeys([*spelled, *strangers], ()), {}, set()
    trees = [fold(local.expanded(local.bound(arg)), {x: Sym(name) for x, name in spelled.items()}) for arg in args]
    if questions_in(*trees) or (isinstance(trees[0], Num) and not is_finite(trees[0].number)):
        raise InputError("The formula must be finite, and cannot hold a question.")
    for constant in strangers:
        if constant in variables(*trees[1:]) or not _is_factor(trees[0], Sym(constant)):
            raise InputError(f"'{constant}' has no value. Only a constant that multiplies the whole formula is found.")
    return [fold(tree, dict.fromkeys(strangers, ONE)) for tree in trees], next(iter(strangers), "c")


def _is_factor(tree: Expr, constant: Sym) -> bool:
    holders = [arg for arg in tree.args if constant.name in variables(arg)] if isinstance(tree, Call) else []
    if (
        isinstance(tree, Call)
        and len(holders) == 1
        and (tree.name == "*" or (tree.name == "/" and holders[0] is tree.args[0]))
    ):
        return _is_factor(holders[0], constant)
    return tree == constant


def read_density(vocabulary: Vocabulary, scope: Scope, names: Sequence[str], call: Call) -> list[Law]:
    """One joint law if the formula has several of the variables, and otherwise an independent copy for each."""
    if len(call.args) < 2:
        raise InputError(_USAGE)
    (formula, *limits), constant = read_formula(vocabulary, names, call.args)
    used = variables(formula, *limits)
    own = tuple(names if len(used) > 1 else used or names[:1])
    match limits:
        case [Num(low), Num(high)] if low < high:
            sides = [side for x in map(Sym, own) for side in ((Num(low), x), (x, Num(high)))]
            region = all_of(relation(a, "<", b) for a, b in sides if a != Num(-INF) and b != Num(INF))
        case _ if all(map(is_event, limits)):
            region = all_of(limits)
        case _:
            raise InputError(f"{_USAGE} LOW must be below HIGH.")
    measure = Density(own, formula, region, normalised=False)
    try:
        found = scope.area(measure, "area" if len(own) == 1 else "volume")
    except Diverges:
        raise Diverges("The formula's integral diverges, so no constant makes it a density.") from None
    if _is_negative_somewhere(Scope(dict.fromkeys(own, measure), scope.context), measure):
        raise InputError("The formula is below 0 on part of its range, and a density cannot be.")
    if equal_within_error(found.value, 0):
        raise InputError("The formula's integral is 0, so no constant makes it a density.")
    density = fold(Num((1 / found).value) * formula)
    remark = say("So the density is {}.", with_dummy_variables(density))
    scope.work.let(constant, 1 / found, "The constant that makes it 1", remark=remark)
    law = Density(own, density, region)
    return [law] if len(own) > 1 else [law.renamed(name) for name in names]


def _is_negative_somewhere(scope: Scope, measure: Density) -> bool:
    """By the integral over where it is negative; where that cannot be solved for, by looking along the range."""
    with suppress(NoMethod):
        return not equal_within_error(scope.chance(relation(measure.formula, "<", 0)).value, 0)
    if len(measure.names) > 1:
        raise NoMethod("There is no method here to tell whether this formula stays above 0.")
    low, high = measure.span(measure.names[0])
    shares = [Fraction(k, _PROBES) for k in range(1, _PROBES)]
    if is_finite(low) and is_finite(high):
        points = [low + (high - low) * share for share in shares]
    else:
        start = low if is_finite(low) else high if is_finite(high) else inner_point(low, high)
        points = [start + side * (share / (1 - share)) ** 2 for share in shares for side in (-1, 1)]
    height = compiled(IF(measure.region, measure.formula, 0), measure.names)
    return any((value := height([x])) is not None and value < 0 for x in points)
