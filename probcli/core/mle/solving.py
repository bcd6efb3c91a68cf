"""Equations solved for their letters, with statistics such as Σ xᵢ treated as constants."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import product, starmap

from probcli.core.formula.algebra import as_line, as_term, terms, tree
from probcli.core.formula.expr import Call, Expr, Num, Sym, rewrite, swapped, symbols
from probcli.core.mle.sums import is_statistic

_ALGEBRAIC = ("+", "-", "*", "/", "neg", "sqrt")

Solution = dict[str, Expr]


def roots(formula: Expr, name: str) -> list[Expr]:
    """The values of the letter at which `formula` is 0. Empty if there are none in closed form."""
    if (line := as_line(formula, name)) is None:
        return [solution[name] for solution in solutions((formula,), (name,))]
    slope, intercept = line
    if slope == Num(0):
        return []
    parts = (term.times(as_term(-1 / slope)) for term in terms(intercept))
    return [tree(sorted(parts, key=lambda term: not term.factors))]


def _without_statistics(formulas: Sequence[Expr]) -> tuple[list[Expr], dict[Expr, Expr]]:
    """The formulas with a symbol for each statistic, and what those symbols stand for."""
    slots: dict[Expr, Expr] = {}

    def slot(node: Expr) -> Expr | None:
        return slots.setdefault(node, Sym(f"Σ{len(slots)}")) if is_statistic(node) else None

    return [rewrite(formula, slot) for formula in formulas], {symbol: call for call, symbol in slots.items()}


def _is_transcendental(formula: Expr, name: str) -> bool:
    """Whether the letter stands both in a function and outside it, as in λ − exp(−λ), or in one with no inverse."""

    def hidden(node: Expr) -> Expr | None:
        is_power = isinstance(node, Call) and node.name == "^" and name not in symbols(node.args[1])
        if not isinstance(node, Call) or node.name in _ALGEBRAIC or is_power or name not in symbols(node):
            return None
        functions.add(node.name)
        return Sym("")

    functions: set[str] = set()
    is_outside = name in symbols(rewrite(formula, hidden))
    return bool(functions) and (is_outside or not functions <= {"exp", "ln", "^"})


@lru_cache(256)
def solutions(equations: tuple[Expr, ...], names: tuple[str, ...]) -> list[Solution]:
    """Where every formula may be 0, to be tried on numbers. Empty unless all are in closed form."""
    plain, statistics = _without_statistics(equations)
    in_statistics = {name for call in statistics.values() for name in symbols(call)}
    if in_statistics & set(names) or any(starmap(_is_transcendental, product(plain, names))):
        return []
    from probcli.core.symbolic.estimators import short_solutions

    return [{name: swapped(found[name], statistics) for name in names} for found in short_solutions(plain, names)]


@lru_cache(256)
def simplified(formula: Expr, positive: frozenset[str] = frozenset(), thorough: bool = True) -> Expr:
    """The formula as a textbook would print it, given the letters that are `positive`."""
    from probcli.core.symbolic.estimators import shortest

    (plain,), statistics = _without_statistics([formula])
    return swapped(shortest(plain, positive, thorough), statistics)
