"""The max or min of independent variables as one variable, whose cdf or upper tail is the product of theirs."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from probcli.core.calc.language.trees import P, relation, swapped, variables, written
from probcli.core.calc.laws.kinds import Named
from probcli.core.calc.methods.scope import Goal, Scope
from probcli.core.families.distribution import Distribution
from probcli.core.formula.expr import Call, Expr, Operator, Sym, nodes, product_of
from probcli.core.numeric.numbers import divide, expm1, is_finite, log1p, power, product, total
from probcli.core.numeric.real import Number, Real, real

_FEW = 12


def extreme_law(name: str, counts: Mapping[Named, int], greatest: bool) -> Named:
    """The max or min of so many copies of each law. They are all discrete, or all continuous."""
    laws, parts = list(counts), [(law.distribution, count) for law, count in counts.items()]
    discrete = laws[0].family.discrete

    def inside(d: Distribution, x: Number) -> Number:
        return d.cdf(x) if greatest else d.sf(x)

    def every(x: Number) -> Number:
        return product(power(inside(d, x), count) for d, count in parts)

    def some(x: Number) -> Number:
        """1 − every(x), as a sum over the first variable that is outside, in which nothing cancels."""
        found: Number = 0
        before: Number = 1
        for d, count in parts:
            within, outside = inside(d, x), d.sf(x) if greatest else d.cdf(x)
            whole = power(within, count)
            tiny = isinstance(outside, Real) and 2 * outside < 1
            found += before * (
                -expm1(count * log1p(-outside)) if tiny and count > 1 else outside if count == 1 else 1 - whole
            )
            before *= whole
        return found

    cdf, sf = (every, some) if greatest else (some, every)

    def density(x: Number) -> Number:
        if discrete:
            return cdf(x) - cdf(x - 1) if cdf(x) < divide(1, 2) else sf(x - 1) - sf(x)
        shares = [inside(d, x) if len(parts) > 1 or count > 1 else 1 for d, count in parts]
        return total(
            count * d.density(x) * product(power(shares[j], n - (i == j)) for j, (_, n) in enumerate(parts))
            for i, (d, count) in enumerate(parts)
        )

    def formula(letter: str, function: Callable[[Number], Number]) -> Callable[..., Expr]:
        return Operator(letter, function)

    pick = max if greatest else min
    low, high = (pick(law.span()[side] for law in laws) for side in (0, 1))
    family = replace(
        laws[0].family,
        name="extreme",
        title=name,
        parameters=(),
        low_open=False,
        standard=None,
        elementary=True,
        support=lambda: (low, high),
        density=formula("f", density),
        cdf=formula("F", cdf),
        sf=formula("S", sf),
        quantile=None,
        mode=lambda: pick(d.mode() or 0 for d, _ in parts),
    )
    marks = [x for law in laws for x in (*law.span(), *(() if discrete else law.landmarks))]
    if not discrete:  # Many copies put the bulk far into a tail.
        edge = Distribution.upper_quantile if greatest else Distribution.quantile
        marks += [Real(real(edge(d, divide(1, count))).mid) for d, count in parts if count > _FEW and d.family.quantile]
    return Named((name,), Distribution(family, {}), tuple(sorted(set(filter(is_finite, marks)))), has_moments=False)


def as_one_variable(scope: Scope, goal: Goal) -> Sym | None:
    if any(law.parents for law in goal.laws):
        return None
    for node in (node for tree in (goal.g, goal.event) for node in nodes(tree)):
        if not (isinstance(node, Call) and node.name in ("max", "min") and all(type(a) is Sym for a in node.args)):
            continue
        names = variables(node)
        laws = [law for name in names if isinstance(law := scope.laws[name], Named)]
        rest = variables(*(swapped(tree, {node: Sym("")}) for tree in (goal.g, goal.event)))
        if len(laws) == len(names) > 1 and len({law.family.discrete for law in laws}) == 1 and not {*names} & {*rest}:
            return _replaced(scope, goal, node, laws)
    return None


def _replaced(scope: Scope, goal: Goal, node: Call, laws: Sequence[Named]) -> Sym:
    greatest, t = node.name == "max", Sym("t")
    sign, tail = ("<=", "F(t)") if greatest else (">", "S(t)")
    each = product_of(P(relation(Sym(law.names[0]), sign, t)) for law in laws)
    scope.work.state(f"Distribution of the {node.name}", tail, P(relation(node, sign, t)), each)
    scope.use(f"the distribution of a {node.name}")
    alike: dict[Hashable, Named] = {}
    counts = Counter(
        alike.setdefault((law.family.name, law.family.counting, *law.distribution.given.items()), law) for law in laws
    )
    make = partial(extreme_law, counts=counts, greatest=greatest)
    known = {node: scope.define(node, written(node), make)}
    return scope.mean(swapped(goal.g, known), swapped(goal.event, known))
