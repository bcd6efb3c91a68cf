"""Sums and integrals as they are shown. Nothing here is computed."""

import re
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from contextvars import ContextVar
from dataclasses import replace

from probcli.core.calc.language.trees import (
    ALWAYS,
    ONE,
    QUESTIONS,
    E,
    Label,
    P,
    all_of,
    ask,
    parts_of,
    tidy,
    variables,
    written,
)
from probcli.core.calc.laws.kinds import Density, Dependent, Law, Named, between, by_name
from probcli.core.calc.methods.scope import Goal, Scope, symbol_inside, unpacked
from probcli.core.calc.regions.cells import Cell
from probcli.core.context import holding
from probcli.core.formula import operators as ops
from probcli.core.formula.algebra import tidied
from probcli.core.formula.displays import piecewise
from probcli.core.formula.expr import Call, Expr, Level, Operator, Sym, operands, product_of, rewrite, sum_of, swapped
from probcli.core.formula.notation import subscript
from probcli.core.solution.blocks import Phrase, Step, say
from probcli.core.solution.graph import Entry, Written

BETWEEN = Operator("between", None, "[#1] from #2 to #3", r"\left[#1\right]_{#2}^{#3}", Level.SUM)
_PIECES = Operator("pieces", None, " + ", " + ", Level.SUM, (Level.NEGATION,))
_QUESTION = re.compile(r"(P\(|(E|Var|SD|Cov|Corr)\[).*[)\]]")
# A template has nine slots.
_MOST_STEPS = 7
_SPARE = "tsuvwrjihgml"
_letters: ContextVar[Sequence[str]] = ContextVar("letters", default=())


def added(pieces: Iterable[Expr]) -> Expr:
    """A sum whose terms are bracketed, so that an upper limit does not run into the next one."""
    terms = list(pieces)
    return _PIECES(*terms) if len(terms) > 1 else sum_of(terms)


def with_dummy_variables(tree: Expr, names: Sequence[str] = ()) -> Expr:
    """Under an integral or a sum, X is written x: all the variables, or just those named."""
    names = names or variables(tree)
    return swapped(tree, dict(zip(map(Sym, names), dummies(names), strict=True)))


def dummies(names: Sequence[str]) -> list[Sym]:
    """The names stay as they are if two of them would look alike."""
    lower = [*map(dummy, names)]
    return lower if len(set(lower)) == len(lower) else [*map(Sym, names)]


def dummy(name: str) -> Sym:
    """The letter for a variable's value. Where the problem has that letter, as in P(X ≤ x), it is a spare one."""
    wanted, taken = name.lower() if name.isalnum() else "t", sorted(_letters.get(), key=lambda letter: letter < "s")
    if wanted not in taken:
        return Sym(wanted)
    spare = [letter for letter in _SPARE if letter not in taken]
    return Sym(spare[taken.index(wanted) % len(spare)])


def avoiding(letters: Sequence[str]) -> AbstractContextManager[None]:
    """Inside, no variable's value is written with one of these letters either."""
    return holding(_letters, [*dict.fromkeys([*_letters.get(), *letters])])


def put_under_condition(entries: list[Entry], start: int, case: Expr) -> None:
    """Write P(Y > 1 | X = x) for P(Y > 1) in the steps from `start` on, which were all worked given that case."""

    def conditioned(node: Expr) -> Expr | None:
        if isinstance(node, Call) and node.name in QUESTIONS:
            return tidy(ask(node.operator, *parts_of(node)[0], given=all_of([*parts_of(node)[1], case])))
        if isinstance(node, Sym) and _QUESTION.fullmatch(node.name) and written(case) not in node.name:
            sign = " and " if " | " in node.name else " | "
            return replace(node, name=f"{node.name[:-1]}{sign}{written(case)}{node.name[-1]}")
        return None

    for index, entry in enumerate(entries[start:], start):
        if isinstance(step := entry.item, Step):
            links = tuple(rewrite(link, conditioned) for link in step.formula)
            entries[index] = entry._replace(item=step._replace(formula=links))
        elif isinstance(page := entry.item, Written):
            inside = list(page.entries)
            put_under_condition(inside, 0, case)
            entries[index] = entry._replace(item=page._replace(entries=inside))


def range_of(cell: Cell, name: str, whole: bool) -> Expr:
    """For print: the range of a cell, such as 0 < x < 1."""
    if cell.low == cell.high:
        return ops.equals(dummy(name), cell.low)
    inside = between(dummy(name), cell.low, cell.high, closed=whole)
    return Label(f"every {dummy(name).name}") if inside == ALWAYS else tidy(inside)


def in_pieces(found: Sequence[Cell], name: str) -> Expr:
    """For print: the cells' trees, each with its range if there are several."""
    trees = [with_dummy_variables(tidied(cell.tree)) for cell in found]
    if len(found) == 1:
        return trees[0]
    return piecewise(
        *(part for tree, cell in zip(trees, found, strict=True) for part in (tree, range_of(cell, name, False)))
    )


def total_law(goal: Goal) -> str:
    """The name of the law by which a goal is found from its conditional values."""
    return "total probability" if goal.is_probability else "total expectation"


def conditional_symbol(goal: Goal, case: Expr) -> Expr:
    """The goal given one case, such as P(Y < 1 | X = x)."""
    if goal.is_probability:
        return tidy(ask(P, goal.event, given=case))
    return tidy(ask(E, symbol_inside(goal.integrand, goal.event), given=case))


def total_law_formula(goal: Goal, law: Law) -> Expr:
    """The goal as the integral or sum of its conditional values, over all of a variable's range."""
    name, x = law.names[0], dummy(law.names[0])
    inside = Label(written(conditional_symbol(goal, any_outcome([name]))))
    if law.is_whole:
        return ops.sum_over(inside * mass_symbol([name]), x, *law.span(name))
    return ops.integral(inside * density_symbol(law), x, *law.span(name))


def density_symbol(law: Law, among: Sequence[Law] = ()) -> Expr:
    """f(x); the densities of the families in one integral are f, g and h."""
    named = [each for each in among if isinstance(each, Named)]
    index = named.index(law) if law in named else 0
    letter = "fgh"[index] if len(named) <= 3 else f"f{subscript(index + 1)}"
    return Label(f"{letter}({dummy(law.names[0]).name})")


def density_name(event: Expr, given: Expr = ALWAYS) -> str:
    """f_X(x) for the density of X = x; f_{X, Y}(x, y), f_{X | Y}(x | y), and f_X(x | X > 1) given any other event."""
    (names, values), (given_names, given_values) = map(_names_and_values, (event, given))
    of, at = " | ".join(filter(None, [names, given_names])), " | ".join(filter(None, [values, given_values]))
    return f"f_{of}({at})" if re.fullmatch(r"[A-Z]\d*", of) else f"f_{{{of}}}({at})"


def _names_and_values(event: Expr) -> tuple[str, str]:
    """The two sides of its equations as lists. Any other part of it comes after the values."""
    parts = [] if event == ALWAYS else operands(event, "and")
    sides = [part.args for part in parts if isinstance(part, Call) and part.name == "=" and variables(part.args[0])]
    others = [part for part in parts if not (isinstance(part, Call) and part.args in sides)]
    values = [*(value for _, value in sides), *([all_of(others)] if others else [])]
    return ", ".join(written(name) for name, _ in sides), ", ".join(map(written, values))


def given_parents(law: Dependent, *moments: str) -> Phrase:
    """Given N, S has mean 2N and variance N."""
    known = " and ".join(f"{moment} {{}}" for moment in moments)
    formulas = (law.formulas[moment] for moment in moments)
    return say(f"Given {{}}, {{}} has {known}.", ", ".join(law.parents), Sym(law.names[0]), *formulas)


def state_pmf(scope: Scope, law: Law) -> None:
    """A step with the formula of a family's pmf, once, for the numbers that are then taken from it."""
    is_plain = not (isinstance(law, Named) and law.has_moments) or law.family.flat or law.span() == (0, 1)
    if isinstance(law, Named) and not is_plain and scope.is_new(law, "pmf"):
        scope.work.state("The pmf", mass_symbol(law.names), with_dummy_variables(law.formula))


def any_outcome(names: Sequence[str]) -> Expr:
    """X = x and Y = y."""
    return all_of(map(ops.equals, map(Sym, names), dummies(names)))


def mass_symbol(names: Sequence[str]) -> Expr:
    """P(X = x and Y = y)."""
    return Label(written(P(any_outcome(names))))


def density_of(law: Named) -> Phrase:
    return say("{} is the density of {}.", Sym("f"), law.distribution.written if law.has_moments else Sym(law.names[0]))


def integrals(law: Law, found: Sequence[Cell]) -> list[Expr]:
    """For print: the integral over each cell. A family's density is written f."""

    def integrand(tree: Expr) -> Expr:
        factors = [with_dummy_variables(tidy(tree)), density_symbol(law) if isinstance(law, Named) else ONE]
        return product_of(factor for factor in factors if factor != ONE)

    terms = [ops.integral(integrand(tree), dummy(law.names[0]), low, high) for low, high, tree in found]
    return [added(terms)] if terms else []


def sums(law: Law, found: Sequence[Cell]) -> list[Expr]:
    """For print: the sum over each cell."""
    x, weight = dummy(law.names[0]), mass_symbol(law.names)

    def term(tree: Expr) -> Expr:
        return weight if tree == ONE else with_dummy_variables(symbol_inside(*unpacked(tree))) * weight

    terms = [ops.sum_over(term(cell.tree), x, cell.low, cell.high) for cell in found]
    return [added(terms)] if terms else []


def over_region(laws: Sequence[Law], g: Expr, event: Expr) -> Expr:
    """For print: an integral in several variables, of which the last is taken first."""
    weights = [law.formula if isinstance(law, Density) else density_symbol(law, laws) for law in laws]
    region = all_of([event, *(law.region for law in laws if isinstance(law, Density))])
    integrand = product_of(factor for factor in (g, *weights) if factor != ONE)
    where = with_dummy_variables(tidy(region)) if region != ALWAYS else Sym("all values")
    names = [*by_name(laws)][::-1]
    return _multiple_integral(len(names))(with_dummy_variables(integrand), where, *dummies(names))


def _multiple_integral(count: int) -> Operator:
    """Of an integrand, a region and the variables."""
    sign, latex = {2: ("∬", r"\iint"), 3: ("∭", r"\iiint")}.get(count, ("∫", r"\int"))
    steps = [f"d#{place}" for place in range(3, min(count, _MOST_STEPS) + 3)] + ["…"] * (count > _MOST_STEPS)
    text, latex = f"{sign} #1 {' '.join(steps)} over #2", r" \, ".join([latex + "_{#2} #1", *steps])
    return Operator("∬", None, text, latex, Level.SUM, (Level.NEGATION, Level.ANY))
