"""The equalities in a solution's steps, evaluated by mpmath. Only the shapes of the trees come from probcli."""

import itertools
import math
import operator

import mpmath

from probcli.core.formula.closed import spelled_out
from probcli.core.formula.expr import Call, Num, Sym, nodes, substituted
from probcli.core.numeric.numbers import is_lettered, to_float
from probcli.core.solution.blocks import Step

TOLERANCE = 1e-7
# A step may hold only on part of its letters' range, so it is tried at several points. A false one fails at all.
STARTS = (0.37, 1.37, 2, 3, -0.63, 2.63)
TERMS = 150


def _piecewise(*parts):
    cases = zip(parts[::2], [*parts[1::2], True], strict=False)
    return next((value for value, holds in cases if holds), 0)


FUNCTIONS = {
    **{
        name: getattr(mpmath, name)
        for name in ["exp", "ln", "sqrt", "floor", "ceil", "sin", "cos", "tan", "atan", "asin", "acos", "factorial"]
    },
    "+": lambda *terms: sum(terms),
    "pieces": lambda *terms: sum(terms),
    "*": lambda *factors: math.prod(factors),
    "-": operator.sub,
    "/": operator.truediv,
    "^": pow,
    "neg": operator.neg,
    "abs": abs,
    "min": min,
    "max": max,
    "mod": operator.mod,
    "pi": lambda: +mpmath.pi,
    "1-exp": lambda x: -mpmath.expm1(x),
    "log1p": mpmath.log1p,
    "choose": mpmath.binomial,
    "Γ": mpmath.gamma,
    "B": mpmath.beta,
    "Φ cdf": mpmath.ncdf,
    "Φ sf": lambda z: mpmath.ncdf(-z),
    "at least one": lambda chance, count: 1 - (1 - chance) ** count,
    "=": operator.eq,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "chain": lambda *sides: all(itertools.starmap(operator.lt, itertools.pairwise(sides))),
    "and": lambda *truths: all(truths),
    "or": lambda *truths: any(truths),
    "I": int,
    "if": lambda truth, yes, no: yes if truth else no,
    "piecewise": _piecewise,
}
BINDERS = ("∫", "Σ", "between")


class Unevaluable(Exception):
    """A symbol that only names something, or a sum or an integral that mpmath is not sure of."""


def plain(tree):
    """With the values of its symbols, and the formulas of its numbers with letters."""
    tree = substituted(tree)
    return spelled_out(tree) if any(isinstance(n, Num) and is_lettered(n.number) for n in nodes(tree)) else tree


def value_of(tree, point, variables=("x",)):
    """`variables` are those not yet integrated over, outermost first. An antiderivative is in the first of them."""
    if isinstance(tree, Num):
        return mpmath.mpf(to_float(tree.number))
    if isinstance(tree, Sym) and tree.name in point:
        return point[tree.name]
    if isinstance(tree, Call) and tree.name in FUNCTIONS:
        return FUNCTIONS[tree.name](*(value_of(arg, point, variables) for arg in tree.args))
    if isinstance(tree, Sym) or tree.name not in BINDERS or len(tree.args) < 3:
        raise Unevaluable
    low, high = (value_of(end, point) for end in tree.args[-2:])
    variable = variables[0] if tree.name == "between" else tree.args[1].name
    inner = [name for name in variables if name != variable]

    def at(x):
        return value_of(tree.args[0], point | {variable: mpmath.mpf(x)}, inner)

    if tree.name == "∫":
        return _integral(at, low, high, is_iterated=point.get("depth", 1) > 1)
    return {"Σ": _sum, "between": _between}[tree.name](at, low, high)


def _integral(function, low, high, is_iterated):
    """An iterated integral is smooth, and so needs few nodes."""
    method = "gauss-legendre" if is_iterated and mpmath.isfinite(high - low) else "tanh-sinh"
    ends = [low, 0, high] if low < 0 < high else [low, high]
    value, error = mpmath.quad(function, ends, error=True, maxdegree=5, method=method)
    if not error < TOLERANCE / 100:
        raise Unevaluable
    return value


def _sum(function, low, high):
    if not (mpmath.isint(low) and (mpmath.isint(high) or mpmath.isinf(high))):
        raise Unevaluable
    terms = [function(k) for k in range(int(low), int(min(high, low + TERMS)) + 1)]
    if high > low + TERMS and not 0 <= abs(terms[-1]) < TOLERANCE**2 * abs(sum(terms)):
        raise Unevaluable
    return sum(terms)


def _between(function, low, high):
    """Limits from inside, as an antiderivative such as x·ln x may have no value at an end."""
    with mpmath.workdps(120):
        step = mpmath.mpf(10) ** -40
        return function(min(high - step, 1 / step)) - function(max(low + step, -1 / step))


def links_of(step):
    """The things that a step says are equal."""
    return [*map(plain, [*step.formula, *step.working, *([] if step.value is None else [Num(step.value)])])]


def _letters(links):
    names = {node.name for link in links for node in nodes(link) if isinstance(node, Sym)}
    # A step's first link is its name.
    return sorted(name for name in names if len(name) == 1 and name.islower() and Sym(name) != links[0])


def _values_at(links, point):
    integrals = [node for link in links for node in nodes(link) if isinstance(node, Call) and node.name == "∫"]
    variables = list(dict.fromkeys(node.args[1].name for node in integrals)) or ["x"]
    is_endless = any(
        isinstance(end, Num) and math.isinf(to_float(end.number)) for node in integrals for end in node.args
    )
    values = []
    for link in links:
        depth = len({node.args[1].name for node in nodes(link) if isinstance(node, Call) and node.name == "∫"})
        if depth > 2 and is_endless:  # A million nodes.
            continue
        try:
            values.append(value_of(link, point | {"depth": depth}, variables))
        except (Unevaluable, ArithmeticError, TypeError, ValueError):
            continue
    return [value for value in values if mpmath.isfinite(value)]


def agree(first, second):
    return abs(first - second) <= TOLERANCE * (abs(first) + abs(second)) + TOLERANCE**2


def check_step(step, solved=()):
    """How many of its equalities were evaluated. It fails if they hold at none of the points.

    `solved` has the values of the unknowns, at which alone an equation holds.
    """
    links, failures = links_of(step), []
    letters = _letters(links)
    for start, stride in itertools.product(STARTS if letters else [0], (0.11, 1)):
        point = {name: mpmath.mpf(start + stride * index) for index, name in enumerate(letters)} | dict(solved)
        values = _values_at(links, point)
        if len(values) > 1 and all(itertools.starmap(agree, itertools.pairwise(values))):
            return len(values) - 1
        failures += [(point, values)] if len(values) > 1 else []
    assert not failures, f"{step.title}: {failures[0]}"
    return 0


def steps_of(result):
    return [block for block in result.solution.blocks() if isinstance(block, Step)]


def check_working(result):
    """How many equalities were evaluated in all the steps."""
    steps = steps_of(result)
    solving = [step for step in steps if step.title.startswith("Solve for") and step.value is not None]
    solved = {step.formula[0].name: mpmath.mpf(to_float(step.value)) for step in solving}
    return sum(check_step(step, solved) for step in steps)
