"""The score equations of a typed model, solved in closed form."""

from collections.abc import Mapping
from itertools import permutations, product

from probcli.core.families.parameters import Parameter
from probcli.core.formula.expr import Call, Expr, length, nodes, sum_of, swapped, symbols
from probcli.core.mle.model import Model
from probcli.core.mle.solving import roots, simplified, solutions

# A longer root, such as a quadratic's, is slow to rewrite and stays long.
_LONGEST_REWRITTEN = 40

Solved = dict[Parameter, Expr]


def closed_forms(model: Model, moving: tuple[Parameter, ...]) -> list[Solved]:
    """Every solution for the `moving` letters, each in terms of those before it if that can be."""
    if moving not in model.closed_forms:
        scores = {parameter: model.opened(model.partial(parameter), parameter) for parameter in moving}
        found = [] if _has_steps(scores) else _one_by_one(scores) or _together(model, scores)
        model.closed_forms[moving] = [{p: _in_fewest_counts(model, root) for p, root in one.items()} for one in found]
    return model.closed_forms[moving]


def _has_steps(scores: Mapping[Parameter, Expr]) -> bool:
    """Whether a score changes its formula as its letter passes an observation."""
    return any(
        isinstance(node, Call) and node.name in ("I", "sign") and parameter.symbol in symbols(node)
        for parameter, score in scores.items()
        for node in nodes(score)
    )


def _one_by_one(scores: Mapping[Parameter, Expr]) -> list[Solved]:
    """Each equation solved for its own letter, in an order in which each needs only the letters before it."""
    alone = {parameter: _tidy_roots(score, parameter, len(scores) > 1) for parameter, score in scores.items()}
    for order in permutations(scores):
        if all(_needs_none_of(alone[parameter], order[place:]) for place, parameter in enumerate(order)):
            return [dict(zip(order, choice, strict=True)) for choice in product(*map(alone.__getitem__, order))]
    return []


def _tidy_roots(score: Expr, parameter: Parameter, among_others: bool) -> list[Expr]:
    """Among other letters a root is simplified, as those may cancel out of it."""
    found = roots(score, parameter.symbol)
    return list(map(simplified, found)) if among_others else found


def _needs_none_of(formulas: list[Expr], parameters: tuple[Parameter, ...]) -> bool:
    return not any(parameter.symbol in symbols(formula) for formula in formulas for parameter in parameters)


def _together(model: Model, scores: Mapping[Parameter, Expr]) -> list[Solved]:
    equations = list(scores.values())
    for parameter in scores:
        equations = [model.opened(equation, parameter) for equation in equations]
    found = solutions(tuple(equations), tuple(parameter.symbol for parameter in scores))
    return [{parameter: solution[parameter.symbol] for parameter in scores} for solution in found]


def _in_fewest_counts(model: Model, root: Expr) -> Expr:
    """The shortest way to write a root, given that the counts of the pieces add up to n."""
    counts = list(model.counts.values())
    used = [count for count in counts if count.name in symbols(root)]
    if not used or length(root) > _LONGEST_REWRITTEN:
        return root
    ways = [swapped(root, {count: model.size - sum_of(c for c in counts if c != count)}) for count in used]
    return min((simplified(way, thorough=False) for way in [root, *ways]), key=length)
