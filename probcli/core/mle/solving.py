"""Equations solved for their letters, with statistics such as Σ xᵢ treated as constants."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from itertools import product, starmap
from typing import Any

from probcli.core.formula.algebra import Term, alone, as_term, combined, expanded, is_sum, terms, tree
from probcli.core.formula.expr import Call, Expr, Sym, nodes, rewrite, symbols
from probcli.core.formula.operators import sqrt
from probcli.core.formula.sympy_text import NoClosedForm
from probcli.core.mle.sums import is_statistic
from probcli.core.numeric.numbers import is_whole

# A root of more nodes than this, such as a cubic's, is no formula to hand in.
_LONGEST = 90
_ALGEBRAIC = ("+", "-", "*", "/", "neg", "sqrt")

Solution = dict[str, Expr]


def length(formula: Expr) -> int:
    """How many nodes a formula has."""
    return sum(1 for _ in nodes(formula))


def replaced(formula: Expr, swaps: Mapping[Any, Expr]) -> Expr:
    """The formula with some of its parts replaced."""
    return rewrite(formula, swaps.get)


def split_factors(term: Term, is_inside: Callable[[Expr], object]) -> tuple[Term, Expr]:
    """The term without the factors that pass a test, and the product of those: 2θ·xᵢ² as 2θ and xᵢ²."""
    inside = tuple(pair for pair in term.factors if is_inside(pair[0]))
    outside = tuple(pair for pair in term.factors if pair not in inside)
    return Term(term.coefficient, outside), tree([Term(Fraction(1), inside)])


def opened_terms(formula: Expr) -> list[Term]:
    """The formula's terms with every bracket opened, squares and cubes too, and (x/θ)ᵏ as xᵏ/θᵏ."""
    return list(_opened(terms(rewrite(formula, _power_of_each))))


def _power_of_each(node: Expr) -> Expr | None:
    """A power of a product as a product of powers, unless it is whole: `terms` takes those apart itself."""
    match node:
        case Call("^", (Call("*" | "/", factors) as base, power)) if symbols(power) or not is_whole(power.value):
            return base.operator(*(factor**power for factor in factors))
    return None


def _opened(parts: Iterable[Term]) -> Iterator[Term]:
    for term in expanded(parts):
        bracket = next((factor for factor, power in term.factors if power in (2, 3, 4) and is_sum(factor)), None)
        if bracket is None:
            yield term
        else:
            rest = term.times(alone(bracket, Fraction(-1)))
            yield from _opened(rest.times(inner) for inner in terms(bracket))


def roots(formula: Expr, name: str) -> list[Expr]:
    """The values of the letter at which `formula` is 0. Empty if there are none in closed form."""
    if (root := _linear_root(formula, name)) is not None:
        return [root]
    return [solution[name] for solution in solutions((formula,), (name,))]


def _linear_root(formula: Expr, name: str) -> Expr | None:
    """The root of a·letter + b, which needs no computer algebra."""
    per_letter = alone(Sym(name), Fraction(-1))
    parts = combined(expanded(terms(formula)))
    slope = tree(term.times(per_letter) for term in parts if name in symbols(tree([term])))
    rest = [term for term in parts if name not in symbols(tree([term]))]
    if name in symbols(slope) or len(rest) == len(parts):
        return None
    divisor = as_term(slope).raised(Fraction(-1)).times(Term(Fraction(-1)))
    return tree(sorted((term.times(divisor) for term in rest), key=lambda term: not term.factors))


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
    try:
        return [{name: replaced(found[name], statistics) for name in names} for found in _by_sympy(plain, names)]
    except NoClosedForm:
        return []


def _by_sympy(equations: Sequence[Expr], names: Sequence[str]) -> Iterator[Solution]:
    from probcli.core.symbolic.bridge import from_sympy, to_sympy
    from probcli.core.symbolic.forms import shortest_form
    from probcli.core.symbolic.roots import solutions

    unknowns, imaginary = [to_sympy(Sym(name)) for name in names], to_sympy(sqrt(-1))
    for solution in solutions(list(map(to_sympy, equations)), unknowns, checked=False):
        # A short complex root, as of y³ = u, is left out. A long one may be real after all, as a cubic's can be.
        found = {letter.name: from_sympy(shortest_form(value.subs(imaginary, 1))) for letter, value in solution.items()}
        if max(map(length, found.values())) > _LONGEST:
            raise NoClosedForm
        if len(found) == len(names) and not any(value.has(imaginary) for value in solution.values()):
            yield found


@lru_cache(256)
def simplified(formula: Expr, positive: frozenset[str] = frozenset(), thorough: bool = True) -> Expr:
    """The formula as a textbook would print it, given the letters that are `positive`."""
    from probcli.core.symbolic.bridge import from_sympy, to_sympy
    from probcli.core.symbolic.estimators import as_product, positive_symbols
    from probcli.core.symbolic.forms import shortest_form

    (plain,), statistics = _without_statistics([formula])
    with suppress(NoClosedForm):
        shortest = shortest_form(to_sympy(plain, positive_symbols(positive)), thorough)
        return rewrite(from_sympy(as_product(shortest) if thorough else shortest), statistics.get)
    return formula
