"""The max or min of independent variables, by its cdf: it is at most t just if all of them are."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from functools import partial

from probcli.core.calc.language.trees import IF, ONE, P, fold, relation, variables, written
from probcli.core.calc.laws.copies import Copies
from probcli.core.calc.laws.extremes import at_least_one, extreme_count
from probcli.core.calc.laws.kinds import Density, Law, Named, between, by_name, parents_of
from probcli.core.calc.methods.functions_of import function_of
from probcli.core.calc.methods.moments import copy_of
from probcli.core.calc.methods.scope import Goal, Scope
from probcli.core.calc.methods.writing import dummy, in_pieces
from probcli.core.calc.regions.cells import Cell, cells
from probcli.core.errors import NoMethod
from probcli.core.families.distribution import Distribution
from probcli.core.formula.expr import (
    Call,
    Expr,
    Level,
    Num,
    Operator,
    Sym,
    nodes,
    product_of,
    substituted,
    sum_of,
    swapped,
)
from probcli.core.numeric.numbers import is_finite
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import say

# How many copies there are of each law.
Counts = Mapping[Law, Number]

# It reads as the textbook has it, and is computed without the cancellation.
_AT_LEAST_ONE = Operator(
    "at least one",
    at_least_one,
    "1 − (1 − #1)^#2",
    r"1 - \left(1 - #1\right)^{#2}",
    Level.SUM,
    (Level.PRODUCT, Level.ATOM),
    "1 - (1 - #1)**#2",
    lambda chance, count: 1 - (1 - chance) ** count,
)


def by_cdf(scope: Scope, goal: Goal) -> Sym:
    """P(a < max ≤ b) = F(b)ⁿ − F(a)ⁿ, and for a min the same with the upper tail."""
    law = goal.law
    if not (goal.is_probability and isinstance(law, Copies) and law.is_extreme and (law.is_whole or law.is_continuous)):
        raise NoMethod
    found = cells(goal.tree, law.names[0], *law.span(""), law.is_whole)
    if len(found) != 1 or found[0].tree != ONE:
        raise NoMethod
    formula = _between_ends(scope, law, *_ends_of(found[0], law))
    scope.use(f"the distribution of a {law.kind}")
    side = "at most" if law.kind == "max" else "above"
    remark = f"The {law.kind} is {side} t just if all n independent copies are."
    return scope.work.let(goal.name, formula, f"Distribution of the {law.kind}", remark=remark)


def _between_ends(scope: Scope, law: Copies, near: Number | None, far: Number | None) -> Expr:
    one, n = copy_of(scope, law, 1), Sym("n", law.count)
    inside, outside = ("<=", ">") if law.kind == "max" else (">", "<=")
    if near is not None and far is None:
        return _AT_LEAST_ONE(scope.chance(relation(one, outside, near)), n)
    reached = [scope.chance(relation(one, inside, end)) ** n for end in (far, near) if end is not None]
    return reached[0] - reached[1] if len(reached) == 2 else product_of(reached)


def _ends_of(cell: Cell, law: Copies) -> tuple[Number | None, Number | None]:
    """The t that not all copies are inside, and the t that all are. None where the range reaches the law's own end."""
    least, greatest = law.span("")
    before = None if cell.low == least else cell.low - law.is_whole
    last = None if cell.high == greatest else cell.high
    return (before, last) if law.kind == "max" else (last, before)


def as_one_variable(scope: Scope, goal: Goal) -> Sym:
    """Independent variables that occur only in one max or min become a single variable."""
    node = next((node for node in nodes(goal.tree) if isinstance(node, Call) and _is_lone_extreme(goal, node)), None)
    if node is None:
        raise NoMethod
    laws = [scope.laws[name] for name in variables(node)]
    first_alike = {law.blueprint: law for law in reversed(laws)}
    counts = Counter(first_alike[law.blueprint] for law in laws)
    known = {node: extreme_variable(scope, node, written(node), counts, node.name)}
    return scope.mean(swapped(goal.integrand, known), swapped(goal.event, known))


def _is_lone_extreme(goal: Goal, node: Call) -> bool:
    """Whether it is a max or min of variables that occur nowhere else, each with a distribution to itself."""
    if node.name not in ("max", "min") or goal.has_measure or any(type(arg) is not Sym for arg in node.args):
        return False
    joint = [name for law in goal.laws if len(law.names) > 1 for name in law.names]
    elsewhere = {*variables(swapped(goal.tree, {node: ONE})), *parents_of(goal.laws), *joint}
    return len(variables(node)) > 1 and elsewhere.isdisjoint(variables(node))


def extreme_variable(scope: Scope, key: Hashable, name: str, counts: Counts, kind: str) -> Sym:
    """Bring in the max or min of so many copies of each law as a variable. Raises `NoMethod`."""
    if not all(isinstance(law, Named | Density) and len(law.names) == 1 for law in counts):
        raise NoMethod
    scope.use(f"the distribution of a {kind}")
    return scope.define(key, name, partial(_extreme_law, scope, counts, kind))


def _extreme_law(scope: Scope, counts: Counts, kind: str, name: str) -> Law:
    t, sign = dummy(name), "<=" if kind == "max" else ">"
    each = [_raised(P(relation(Sym(law.names[0]), sign, t)), count) for law, count in counts.items()]
    all_inside = (P(relation(Sym(name), sign, t)), product_of(each))
    if kind == "min" and (least := _least_in_its_family(counts)):
        remark = say("That is the upper tail of {}.", least.written)
        scope.work.state("Distribution of the min", *all_inside, remark=remark)
        return Named((name,), least)
    if all(law.is_continuous for law in counts):
        return _continuous_extreme(scope, counts, kind, name, all_inside)
    named = _plain_counts(counts)
    scope.work.state(f"Distribution of the {kind}", *all_inside, remark="Call the cdf that this gives F.")
    return extreme_count(name, named, kind == "max")


def _plain_counts(counts: Counts) -> dict[Named, int]:
    """The same, if each is a family's count with no letters. Raises `NoMethod`."""
    named = {law: count for law, count in counts.items() if isinstance(law, Named) and isinstance(count, int)}
    if len(named) < len(counts) or any(law.is_continuous or law.has_letters for law in named):
        raise NoMethod
    return named


def _raised(base: Expr, count: Number) -> Expr:
    return base if count == 1 else base**count


def _least_in_its_family(counts: Counts) -> Distribution | None:
    members = [law.distribution for law in counts if isinstance(law, Named)]
    rule = members[0].family.minimum if len(members) == len(counts) else None
    if rule is None or not all(_share(member, members[0], rule.shared) for member in members):
        return None
    rows = [(Num(count), *member.symbols) for member, count in zip(members, counts.values(), strict=True)]
    return members[0].related(lambda *_: rule.member(rows))


def _share(first: Distribution, second: Distribution, parameters: Iterable[str]) -> bool:
    return first.family is second.family and all(first[key] == second[key] for key in parameters)


def _continuous_extreme(scope: Scope, counts: Counts, kind: str, name: str, all_inside: tuple[Expr, Expr]) -> Density:
    """Its density is the derivative of a product: one variable is at t, and all the others are inside."""
    pick, t = max if kind == "max" else min, Sym(name)
    low, high = (pick(law.span(law.names[0])[side] for law in counts) for side in (0, 1))
    inside = {law: _tail(scope, law, name, upper=kind == "min") for law in counts}

    def with_one_at_t(chosen: Law) -> Expr:
        weight = chosen.renamed(name).weight()
        assert weight is not None
        density, support = weight
        others = [_raised(inside[law], count - (law is chosen)) for law, count in counts.items()]
        return IF(support, product_of([counts[chosen], density, *others]), 0)

    def settled(tree: Expr) -> list[Cell]:
        return cells(fold(tree), name, low, high, whole=False)

    law = Density((name,), fold(sum_of(map(with_one_at_t, counts))), between(t, low, high))
    if scope.shown:
        product = product_of(_raised(inside[law], count) for law, count in counts.items())
        scope.work.state(f"Distribution of the {kind}", *all_inside, in_pieces(settled(product), name))
        scope.work.state(
            "Its density, by differentiating", f"f({dummy(name).name})", in_pieces(settled(law.formula), name)
        )
    return law


def _tail(scope: Scope, law: Law, name: str, upper: bool) -> Expr:
    """P(X ≤ t) or P(X > t) for any t, as a tree in `name`."""
    t, (low, high) = Sym(name), law.span(law.names[0])
    # Where a density has a corner, the record chooses the cdf's formula by the value of t.
    if isinstance(law, Named) and not law.family.kinks(*law.distribution.symbols):
        tail = fold(substituted(law.distribution.formula(law.family.sf if upper else law.family.cdf, t)))
    else:
        alone = Scope(by_name([law]), scope.context)
        event = partial(relation, Sym(law.names[0]), ">" if upper else "<=")
        tail = function_of(scope, name, low, high, False, lambda x: alone.with_laws(alone.laws).chance(event(x)).value)
    tail = IF(relation(t, ">", high), int(not upper), tail) if is_finite(high) else tail
    return IF(relation(t, "<", low), int(upper), tail) if is_finite(low) else tail
