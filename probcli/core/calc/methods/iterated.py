"""Total probability over one variable: a sum, a series or an integral of what is left once it has a value."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache

from probcli.core.calc.language.trees import (
    ALWAYS,
    ASSOCIATIVE,
    COMPARISONS,
    IF,
    INDICATOR,
    ONE,
    ZERO,
    E,
    Label,
    NoMethod,
    P,
    all_of,
    ask,
    compiled,
    fold,
    literal,
    outcome,
    require_value,
    tidy,
    variables,
    written,
)
from probcli.core.calc.laws.kinds import (
    Density,
    Dependent,
    FiniteLaw,
    Law,
    Named,
    given,
    involved,
    is_continuous,
    is_pair_of_wide_counts,
)
from probcli.core.calc.methods import series
from probcli.core.calc.methods.enumeration import OUTCOMES
from probcli.core.calc.methods.scope import Goal, Scope, unpacked
from probcli.core.calc.methods.writing import density_of, dummy, integrals, over_region, sums, with_dummy_variables
from probcli.core.calc.regions.cases import Cell, boundaries, cells, narrowed, projected_breakpoints, ranges, switches
from probcli.core.calc.regions.polynomials import Polynomial
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Call, Expr, Num, Sym, nodes, product_of, rewrite, sum_of
from probcli.core.numeric.numbers import floor, is_finite, is_whole, magnitude, sqrt, total
from probcli.core.numeric.quadrature import Diverges, integrate
from probcli.core.numeric.real import Number, Real, precision, real
from probcli.core.solution.blocks import Block
from probcli.core.solution.blocks import Table as Grid

# Each level of a double integral aims at fewer digits, as its cost is the product of the two.
_OUTER_DIGITS, _INNER_DIGITS, _TWO_TAILED_DIGITS = 15, 11, 8
# An integral that still fails at this working precision only gets slower at a higher one.
_MOST_DIGITS = 300
_MOST_SHOWN, _MOST_PERIOD, _MOST_INNER, _FEWEST_NODES = 3, 12, 5, 60
_REGULAR = (*ASSOCIATIVE, *COMPARISONS, "-", "neg", "/", "^", "abs", "not", "if", "I")
_TERMS_SHOWN = 8

Factor = Callable[[int], Number]
# A range of whole numbers, and what multiplies the probability of each.
Stretch = tuple[Number, Number, Factor]


def by_conditioning(scope: Scope, goal: Goal) -> Sym | None:
    parents = {name for law in goal.laws for name in law.parents}
    roots = [law for law in goal.laws if not law.parents and (not parents or parents & set(law.names))]
    tables = [] if is_pair_of_wide_counts(goal.laws) else [law.table for law in roots if law.table]
    if tables:
        if len(tables) == len(goal.laws) and not (len(tables) == 2 and any(isinstance(law, Named) for law in roots)):
            raise OUTCOMES.error()
        table = min(
            tables,
            key=lambda table: (any(isinstance(law, Named) and law.table is table for law in roots), len(table.rows)),
        )
        return _over_table(scope, goal, table.margin(dict.fromkeys([*variables(goal.tree), *parents])), bool(parents))
    usable = [law for law in roots if isinstance(law, Named | Density)]
    if not usable:
        return None
    in_g = variables(goal.g)

    def ease_inside(law: Law) -> tuple[bool, ...]:
        cheap = isinstance(law, Named) and law.family.name in ("uniform", "exponential", "laplace")
        quick_cdf = isinstance(law, Named) and (law.family.elementary or law.family.name == "normal")
        return is_continuous(law), isinstance(law, Named), law.names[0] not in in_g, cheap, quick_cdf

    return _over_range(scope, goal, min(usable, key=ease_inside))


def _inside(scope: Scope, goal: Goal, known: dict[str, Expr]) -> Scope:
    laws = {name: law for law in goal.laws for name in law.names}
    return Scope(given(laws, known), scope.context, inner=scope.inner)


def _over_table(scope: Scope, goal: Goal, table: FiniteLaw, has_children: bool) -> Sym:
    terms = []
    shared = scope if len(table.rows) <= _MOST_SHOWN else scope.quiet
    for row in table.rows:
        known, case = dict(zip(table.names, map(literal, row), strict=True)), outcome(table.names, row)
        g, event = fold(goal.g, known), fold(goal.event, known)
        if event == ZERO:
            continue
        found = (_inside(scope, goal, known) if has_children else shared).mean(g, event)
        subject = goal.g if goal.event == ALWAYS else goal.g * INDICATOR(goal.event)
        name = found.name or scope.name(
            ask(P, goal.event, given=case) if goal.g == ONE else ask(E, subject, given=case)
        )
        terms.append(Sym(name, found.value) * Sym(scope.name(P(case)), table.probability(row)))
    if len({term.value > 0 for term in terms if not is_finite(term.value)}) > 1:
        raise Diverges("Its cases have infinite means of both signs, so no value can be given.")
    law = "total probability" if goal.g == ONE else "total expectation"
    scope.use(f"the law of {law}")
    return scope.work.let(goal.name, sum_of(terms), f"Law of {law}, over {', '.join(table.names)}")


def _marks(law: Law, name: str) -> list[Expr]:
    """The values of an inner variable at which an integral over it changes its form."""
    if isinstance(law, Dependent):
        ends = [law.formulas[end] for end in ("low", "high") if end in law.formulas]
        return [end for end in ends if not isinstance(end, Num) or is_finite(end.number)]
    points = [*law.span(name), *(law.landmarks if isinstance(law, Named) else ())]
    if isinstance(law, Density):
        pieces = cells(IF(law.region, law.formula, 0), name, *law.span(name), whole=False)
        points += [cell.low for cell in pieces]
    return [Num(point) for point in points if is_finite(point)]


def _peaks(tree: Expr, name: str) -> list[Expr]:
    """Exponents in the variable: near their zeros or their vertex there may be a bump too narrow to be found."""
    exponents = (node.args[0] for node in nodes(tree) if isinstance(node, Call) and node.name == "exp")
    return [exponent for exponent in exponents if variables(exponent) == [name]]


def _over_range(scope: Scope, goal: Goal, law: Named | Density) -> Sym:
    name, *partners = law.names
    laws = {other: each for each in goal.laws for other in each.names}
    tree = goal.tree
    if isinstance(law, Density):
        tree = fold(IF(all_of([law.region, goal.event]), product_of([goal.g, law.formula]), 0))
        laws |= {other: Density((other,), ONE, ALWAYS, normalised=False) for other in partners}
    whole, found = not is_continuous(law), list[Cell]()
    values: list[Number] = []
    summed: list[Stretch] = []
    for cell in cells(tree, name, *law.span(name), whole):
        measures = [other for other, each in laws.items() if isinstance(each, Density) and not each.normalised]
        others = [
            other
            for each in involved(laws, variables(cell.tree) + measures)
            for other in each.names
            if other not in law.names
        ] + partners
        inner = {other: laws[other] for other in others}
        if len(inner) > (_MOST_INNER if whole else 1):
            raise _too_many()
        points = projected_breakpoints(
            [*boundaries(cell.tree), *_peaks(cell.tree, name)],
            name,
            {other: _marks(each, other) for other, each in inner.items()},
        )
        found.append(cell)
        if whole:
            assert isinstance(law, Named)
            box = {other: each.span(other) for other, each in inner.items()}
            for low, high in ranges(cell.low, cell.high, [*points, *law.landmarks], whole):
                part = narrowed(cell.tree, box | {name: (low, high)})
                if part != ZERO:
                    value, g = _series(scope, law, Cell(low, high, part), inner)
                    values.append(value)
                    summed.append((low, high, g))
        else:
            values.append(_integral(scope, law, cell, inner, points))
    return _shown(scope, goal, law, found, total(values), summed)


def _too_many() -> NoMethod:
    return NoMethod(
        "No method covers this: past the limit of 2 continuous or unbounded variables, a problem must come apart by "
        "independence, be a sum with a closed form, or have only linear events and uniform or exponential variables."
    )


def _function(scope: Scope, name: str, tree: Expr, inner: dict[str, Law], calls: int) -> Callable[[Number], Number]:
    """What is left to find, as a function of the outer variable's value. There will be at least so many `calls`."""
    direct, tick = None if inner else compiled(tree, [name]), scope.context.clock.pacer(calls)

    def at(x: Number) -> Number:
        tick()
        if direct:
            value: Number = require_value(direct([x]))
            return value
        # The exact methods need a fraction, and a node is one.
        known: dict[str, Expr] = {name: Num(Fraction(x.mid) if isinstance(x, Real) else x)}
        return Scope(given(inner, known), scope.context, inner=True).mean(fold(tree, known)).value

    return at


def _series(scope: Scope, law: Named, cell: Cell, inner: dict[str, Law]) -> tuple[Number, Factor]:
    if len(inner) > 1 and not is_finite(cell.high):
        raise _too_many()
    law = law.for_sums
    period = None if any(each.parents for each in inner.values()) else _period(cell.tree)
    is_summed = law.has_moments and (is_finite(cell.high) or not period)  # A recurrence needs few terms.
    bulk = 8 * sqrt(law.distribution.variance() or 0) if is_summed else 0
    calls = floor(min(cell.high - cell.low, bulk, series.TERMS.most))
    g = cache(_function(scope, law.names[0], cell.tree, inner, calls))
    return series.expectation(law.distribution, g, cell.low, cell.high, unpacked(cell.tree)[0] == ONE, period), g


def _period(tree: Expr) -> int | None:
    """After how many steps the tree's cases repeat, if it is certain that no others come later."""
    moduli, slopes = [1], [1]
    for node in nodes(tree):
        match node:
            case Call("mod", (value, Num(modulus))) if is_whole(modulus) and _whole_slopes(value) is not None:
                moduli.append(floor(magnitude(modulus)))
            case Call(name) if name not in _REGULAR:
                return None
    for boundary in boundaries(tree):
        if (found := _whole_slopes(boundary)) is None:
            return None
        slopes += found
    period = math.lcm(*moduli) * math.lcm(*slopes)
    return period if 0 < period <= _MOST_PERIOD else None


def _whole_slopes(tree: Expr) -> list[int] | None:
    """Those of a sum of variables, if they are whole; a sum of remainders has none."""
    slopes = Polynomial.of(tree, expand=False).slopes
    kinds = {type(atom) is Sym or (isinstance(atom, Call) and atom.name) for atom in slopes}
    if kinds <= {"mod"}:
        return []
    return list(map(floor, slopes.values())) if kinds == {True} and all(map(is_whole, slopes.values())) else None


def _integral(scope: Scope, law: Named | Density, cell: Cell, inner: dict[str, Law], points: list[Number]) -> Number:
    name = law.names[0]
    if precision() > _MOST_DIGITS:
        raise NoMethod("The numbers are too extreme for numerical integration.")
    for node in nodes(cell.tree):
        if isinstance(node, Call) and node.name in ("floor", "ceil", "mod") and name in variables(node):
            raise NoMethod(f"{node.name} of a continuous variable is covered only where it is linear in one variable.")
    for switch in switches(cell.tree):
        if variables(switch) == [name]:
            raise NoMethod(f"There is no method here to solve {written(switch)} for {name}.")
    g = _function(scope, name, cell.tree if inner else rewrite(cell.tree, _as_decimal), inner, _FEWEST_NODES)
    two_tailed = not any(map(is_finite, law.span(name)))
    digits = (_TWO_TAILED_DIGITS if two_tailed else _INNER_DIGITS) if scope.inner else _OUTER_DIGITS if inner else None
    if isinstance(law, Density):
        return integrate(g, cell.low, cell.high, points, digits)
    points = [*points, *law.landmarks]
    if law.landmarks and not any(cell.low < x < cell.high for x in points):  # Far out, the tail still has this scale.
        spread = law.landmarks[-1] - law.landmarks[0]
        points += [end + side * spread for end, side in ((cell.low, 1), (cell.high, -1)) if is_finite(end)]

    def integrand(x: Real) -> Number:
        height = law.density(x)
        return height * g(x) if height else height

    return integrate(integrand, cell.low, cell.high, points, digits)


def _as_decimal(node: Expr) -> Expr | None:
    """A fraction would be converted anew at every node; but as an exponent it has to stay exact."""
    if isinstance(node, Call) and node.name == "^":
        return rewrite(node.args[0], _as_decimal) ** node.args[1]
    return Num(real(node.number)) if isinstance(node, Num) else None


def _shown(
    scope: Scope, goal: Goal, law: Named | Density, found: Sequence[Cell], value: Number, summed: Sequence[Stretch]
) -> Sym:
    name, alone = law.names[0], goal.law is not None
    method = "quadrature" if is_continuous(law) else "a series"
    scope.use(method)
    if not scope.shown:
        return Sym("", value)
    x = dummy(name)
    case = ops.equals(Sym(name), x)
    subject = goal.g if goal.event == ALWAYS else goal.g * INDICATOR(tidy(goal.event))
    rest = Label(written(ask(P, goal.event, given=case) if goal.g == ONE else ask(E, subject, given=case)))
    pieces = found if alone else [cell._replace(tree=rest) for cell in found]
    if isinstance(law, Named) and law.family.discrete:
        if summed:
            factor = with_dummy_variables(tidy(subject if goal.g != ONE else INDICATOR(goal.event))) if alone else rest
            if law.has_moments:
                scope.work.state("The pmf", written(P(case)), with_dummy_variables(law.formula))
            scope.work.show(lambda: _first_terms(law, factor, summed, value))
        title = "Sum the series" if alone else f"Law of total {'probability' if goal.g == ONE else 'expectation'}"
        return scope.record(goal.name, title, value, *sums(law, pieces))
    if isinstance(law, Density):
        chain = integrals(law, found) if alone else [over_region(goal.laws, goal.g, goal.event)]
        return scope.record(goal.name, "Integrate numerically", value, *chain)
    title = "Integrate numerically" if alone else f"Condition on {name}, and integrate numerically"
    return scope.record(goal.name, title, value, *integrals(law, pieces), remark=density_of(law))


def _first_terms(law: Named, factor: Expr, summed: Sequence[Stretch], value: Number) -> Block:
    """A few terms from around the mode, and what all the others add."""
    start = min(law.distribution.mode() or 0, summed[-1][1]) - _TERMS_SHOWN // 2
    firsts = [(floor(max(low, start)), high, g) for low, high, g in summed]
    places = [(k, g) for first, high, g in firsts for k in range(first, first + _TERMS_SHOWN) if k <= high]
    rows: list[tuple[int, Number, Number, Number]] = []
    for k, g in places[:_TERMS_SHOWN]:
        if weight := law.distribution.density(k):
            rows.append((k, weight, g(k), weight * g(k)))
    x = dummy(law.names[0])
    header = (x, Sym(written(P(ops.equals(Sym(law.names[0]), x)))), factor, "Term")
    has_more = total(high - low + 1 for low, high, _ in summed) > len(rows)
    rest = value - total(row[-1] for row in rows)
    others = [("all others", "", "", "negligible" if isinstance(rest, Real) and rest.may_be_zero else rest)] * has_more
    return Grid("The terms of the sum", header, (*rows, *others), ("Total", "", "", value))
