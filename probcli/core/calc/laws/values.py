"""What can be told of an expression's values from its form."""

from collections.abc import Iterable
from itertools import product

from probcli.core.calc.language.trees import Label, Value, compiled, is_event, literal, variables
from probcli.core.calc.laws.copies import Copies
from probcli.core.calc.laws.kinds import Dependent, Law, Laws
from probcli.core.calc.regions.crossings import Range, extent
from probcli.core.errors import Undefined
from probcli.core.formula.expr import Call, Expr, Num, Sym, nodes
from probcli.core.formula.polynomials import Polynomial
from probcli.core.numeric.numbers import ceil, divide, floor, is_lettered, is_whole
from probcli.core.numeric.real import Number

_ROUNDINGS = ("floor", "ceil", "round", "I")
_KEEP_WHOLE = ("+", "-", "*", "neg", "abs", "min", "max", "mod", "if")
# Values that are found one at a time, each by a sum or an integral.
_MOST_LISTED = 200


def _typical(law: Law) -> Law:
    """For a random number of copies, the law of two."""
    is_of_copies = isinstance(law, Dependent) and law.family is None and not law.outcomes
    return law.make(Num(2)) if isinstance(law, Dependent) and is_of_copies else law


def _value_parts(call: Call) -> tuple[Expr, ...]:
    return call.args[1:] if call.name == "if" else call.args


def _is_stepped(tree: Expr) -> bool:
    """Whether it is an event or a rounding."""
    return isinstance(tree, Call) and (is_event(tree) or tree.name in _ROUNDINGS)


def is_discrete(tree: Expr, laws: Laws) -> bool:
    """Whether nothing in it varies continuously."""
    if isinstance(tree, Call):
        return _is_stepped(tree) or all(is_discrete(arg, laws) for arg in _value_parts(tree))
    return type(tree) is not Sym or not _typical(laws[tree.name]).is_continuous


def is_count(tree: Expr, laws: Laws) -> bool:
    """Whether its values are known to be whole numbers."""
    match tree:
        case Num(number):
            return is_whole(number)
        case Call("^", (base, Num(power))):
            return is_count(base, laws) and not is_lettered(power) and is_whole(power) and power >= 0
        case Call(name) if name in _KEEP_WHOLE:
            return all(is_count(arg, laws) for arg in _value_parts(tree))
    return _is_stepped(tree) or (type(tree) is Sym and _typical(laws[tree.name]).is_whole)


def lattice_of(tree: Expr, laws: Laws) -> tuple[Number, Number] | None:
    """The a > 0 and the b for which its values are a·k + b with k whole, as those of 2X + 1 or a mean of counts are."""

    def spacing(atom: Expr) -> Number:
        law = laws[atom.name] if type(atom) is Sym else None
        if isinstance(law, Copies) and law.kind == "mean" and law.base.is_whole:
            return divide(1, law.count)
        return int(is_count(atom, laws))

    if any(isinstance(node, Call) and node.name == "/" and node.args[1] == Num(0) for node in nodes(tree)):
        raise Undefined("Division by zero has no value.")  # As X/n is, in the case n = 0.
    line = Polynomial.of(tree)
    steps = [slope * spacing(atom) for atom, slope in line.slopes.items()] if line.is_linear else []
    return (steps[0], line.constant) if len(set(steps)) == 1 and steps[0] > 0 else None


def may_have_atom(tree: Expr, laws: Laws) -> bool:
    """Whether an expression that is not discrete might take some one value with a probability above 0."""
    uses = [node.name for node in nodes(tree) if type(node) is Sym]
    if not (uses and all(laws[name].is_continuous for name in uses)):
        return True
    # A variable that occurs twice can cancel itself on part of its range, as in X + |X|.
    repeats = len(uses) > len(set(uses))
    return any(_is_stepped(node) or _is_clipped(node, repeats) for node in nodes(tree))


def _is_clipped(node: Expr, repeats: bool) -> bool:
    """As max(X, 0) is."""
    return (
        isinstance(node, Call)
        and node.name in ("min", "max", "abs")
        and (repeats or not all(map(variables, node.args)))
    )


def bounds_of(tree: Expr, laws: Laws) -> Range:
    """A range that holds every value of the tree."""
    if type(tree) is Sym:
        return laws[tree.name].span(tree.name)
    return extent(tree, {name: laws[name].span(name) for name in variables(tree)})


def holds_letters(laws: Iterable[Law], *trees: Expr) -> bool:
    """Whether any number in the laws or the trees has a letter in it."""
    parts = [*trees, *(tree for law in laws for tree in law.trees)]
    return any(isinstance(node, Num) and is_lettered(node.number) for tree in parts for node in nodes(tree))


def listed(tree: Expr, laws: Laws) -> list[Value] | None:
    """A short list that holds every value, if there is one."""
    if isinstance(tree, Num | Label):
        return [compiled(tree)(())]
    if is_event(tree):
        return [0, 1]
    if type(tree) is Sym and (own := _levels(laws[tree.name], tree.name)):
        return own
    low, high = bounds_of(tree, laws)
    if is_count(tree, laws) and not (is_lettered(low) or is_lettered(high)) and high - low < _MOST_LISTED:
        return list(range(ceil(low), floor(high) + 1))
    return _combined(tree, laws) if isinstance(tree, Call) else None


def _levels(law: Law, name: str) -> list[Value]:
    if isinstance(law, Dependent):
        return list(law.outcomes)
    return law.table.levels(name) if law.table else []


def _combined(call: Call, laws: Laws) -> list[Value] | None:
    """The call's value for every choice of its operands' values."""
    choices = [listed(arg, laws) or [] for arg in call.args]
    found = {compiled(call.operator(*map(literal, row)))(()) for row in product(*choices)} - {None}
    return list(found) if 0 < len(found) <= _MOST_LISTED else None
