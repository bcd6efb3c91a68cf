"""What is known of a family's member whose parameters are other variables, before those have values."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Overflow
from itertools import product

from probcli.core.calc.language.trees import fold, variables
from probcli.core.calc.laws.kinds import Dependent, Law, Laws
from probcli.core.calc.laws.values import bounds_of, is_count
from probcli.core.errors import InputError
from probcli.core.families.family import Family
from probcli.core.families.parameters import Domain
from probcli.core.formula.expr import Call, Expr, Num, Sym, as_expr, rewrite
from probcli.core.formula.polynomials import is_linear
from probcli.core.numeric.numbers import divide, is_finite, is_lettered
from probcli.core.numeric.real import INF, Number

_FAR, _MOST_PARENTS = 10**30, 4


def of_family(law: Dependent, family: Family, parameters: Sequence[Expr], laws: Laws) -> Dependent:
    """The law with the family's formulas, if its parameters are certain to be valid wherever the parents may lie.

    Without them each value of the parents is taken by itself, and an invalid one is refused when it is met.
    """
    formulas = _formulas(family, Sym(law.names[0]), parameters)
    low, high = bounds_of(formulas["low"], laws)[0], bounds_of(formulas["high"], laws)[1]
    law = replace(law, family=family, extent=(low, high))
    domains = [parameter.domain for parameter in family.parameters]
    return (
        replace(law, formulas=formulas)
        if is_always_valid(law, list(zip(parameters, domains, strict=True)), laws)
        else law
    )


def is_always_valid(law: Dependent, parameters: Sequence[tuple[Expr, Domain]], laws: Laws) -> bool:
    """Linear parameters are valid if they are so at the corners of the parents' ranges; others need an enclosure."""
    if not all(is_count(tree, laws) for tree, domain in parameters if domain.whole):
        return False
    curved = [(tree, domain) for tree, domain in parameters if not is_linear(tree)]
    if curved and not _are_inside(law, curved, laws):
        return False
    has_linear = any(variables(tree) and is_linear(tree) for tree, _ in parameters)
    return not has_linear or _is_valid_at_corners(law, laws)


def _are_inside(law: Dependent, parameters: Sequence[tuple[Expr, Domain]], laws: Laws) -> bool:
    """A rule that ties parameters together, such as low < high, cannot be checked on each by itself."""
    return not (law.family and law.family.check) and all(_is_inside(*pair, laws) for pair in parameters)


def _formulas(family: Family, variable: Sym, parameters: Sequence[Expr]) -> dict[str, Expr]:
    low, high = family.support(*parameters)
    trees = {"low": low, "high": high, "density": family.density(variable, *parameters)}
    order = fold(as_expr(family.moments_below(*parameters) or INF)) if family.moments_below else Num(INF)
    if isinstance(order, Num) and order.number > 2:
        moments = {"mean": family.mean(*parameters), "variance": family.variance(*parameters)}
        trees |= {key: tree for key, tree in moments.items() if tree is not None}
    return {key: fold(rewrite(as_expr(tree), _squared_root)) for key, tree in trees.items()}


def _squared_root(node: Expr) -> Expr | None:
    match node:
        case Call("^", (Call("sqrt", (inner,)), Num(2))):
            return inner
    return None


def _is_inside(tree: Expr, domain: Domain, laws: Laws) -> bool:
    """A discrete parent may reach an open end of the domain between its corners; a continuous one almost never does."""
    low, high = bounds_of(tree, laws)
    may_touch = not domain.low_open or all(laws[name].is_continuous for name in variables(tree))
    return (low > domain.low or (may_touch and low >= domain.low) or domain.low == -INF) and high <= domain.high


def _is_valid_at_corners(law: Dependent, laws: Laws) -> bool:
    if len(law.parents) > _MOST_PARENTS:
        return False
    for corner in product(*(_extremes(laws[parent], parent) for parent in law.parents)):
        try:
            law.given(dict(zip(law.parents, map(Num, corner), strict=True)))
        except (InputError, Overflow):
            return False
    return True


def _extremes(law: Law, name: str) -> list[Number]:
    """Values of a variable at the two ends of its range, or for a continuous one just inside them."""
    low, high = law.span(name)
    if not (is_finite(low) or is_finite(high)):
        return [-_FAR, _FAR]
    width = high - low if is_finite(high - low) else _FAR
    low, high = low if is_finite(low) else high - _FAR, high if is_finite(high) else low + _FAR
    inset = divide(width if is_lettered(width) else min(width, 1), _FAR) if law.is_continuous else 0
    return [low + inset, high - inset]
