"""Laws that are given value by value: `discrete(1=0.2, 2=0.8)`, `{1, 2, 2}`, `coin`, or a joint table."""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from itertools import count

from probcli.core.calc.definitions.definer import Definer, value_of
from probcli.core.calc.facts.equations import fixes_letters
from probcli.core.calc.language.letters import letter_named
from probcli.core.calc.language.trees import Label, Value, equal_within_error, int_if_whole, literal, variables, written
from probcli.core.calc.laws.kinds import Dependent, FiniteLaw, Law, Row
from probcli.core.errors import InputError, Limit, listing
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Call, Expr, Num, Sym, operands
from probcli.core.formula.notation import text_of
from probcli.core.numeric.digits import plain
from probcli.core.numeric.numbers import total
from probcli.core.numeric.real import Number

ROWS = Limit(150_000, "outcomes of a pmf or a multinomial")
_HALF = Num(Fraction(1, 2))


def read(definer: Definer, names: Sequence[str], call: Call) -> list[Law]:
    """A joint law if each entry has a value for every name, as in (0, 1)=0.2, and otherwise a copy for each."""
    keys, weights = zip(*_entries(call), strict=True)
    typed = [operands(key, "list") for key in keys]
    own = tuple(names if len(typed[0]) > 1 else names[:1])
    if set(map(len, typed)) != {len(own)}:
        raise InputError(
            f"Each entry needs one value for each of {listing(own)}, as in X, Y ~ discrete((0, 1)=0.2, …)."
        )
    columns = [_values(definer, *column) for column in zip(own, zip(*typed, strict=True), strict=True)]
    rows, chances = list(zip(*columns, strict=True)), ops.vector(*map(definer.number, weights))
    if call.name != "set":
        _refuse_repeats(rows)

    def make(numbers: Expr) -> Law:
        return _table(own, rows, [*map(value_of, operands(numbers, "vector"))])

    if not variables(chances):
        law = make(chances)
    elif len(own) == 1:
        labels = tuple(value for value in columns[0] if isinstance(value, str))
        law = Dependent(own, chances, make, {}, labels, outcomes=tuple(columns[0]))
    else:
        raise InputError("The probabilities of a joint table must be constants.")
    return [law, *map(law.renamed, names[len(own) :])]


def _entries(call: Call) -> list[tuple[Expr, Expr]]:
    """The trees of each value and of its probability."""
    pairs = [(arg.args[0], arg.args[1]) for arg in call.args if isinstance(arg, Call) and arg.name == "="]
    match call:
        case Call("coin", args):
            return _coin(*args)
        case Call("set", members):
            return [(member, Num(Fraction(1, len(members)))) for member in members]
        case Call(_, (Call("=", (Sym("probs"), Call("list" | "set", entries))),)):
            return _entries(call.operator(*entries))
        case Call("categorical", chances) if not pairs:
            pairs = list(zip(map(Num, count(1)), chances, strict=False))
    if len(pairs) < max(1, len(call.args)):
        raise InputError(
            f"Write each entry as value=weight, as in {call.name}(1=…, 2=…); or {{1, 2}} if all are alike."
        )
    return pairs


def _coin(heads: Expr = _HALF, *extra: Expr) -> list[tuple[Expr, Expr]]:
    if extra:
        raise InputError("Write coin, or coin(p) with the probability of H.")
    return [(Label("H"), heads), (Label("T"), 1 - heads)]


def _values(definer: Definer, name: str, trees: Sequence[Expr]) -> list[Value]:
    """The values of one variable. A letter is a label, unless the problem does arithmetic with the variable."""
    vocabulary = definer.vocabulary
    labels = list(map(vocabulary.label, trees))
    if name in vocabulary.words.numeric and all(map(letter_named, filter(None, labels))):
        labels = [None] * len(trees)
    values = [_constant(definer, tree) if label is None else label for label, tree in zip(labels, trees, strict=True)]
    if set(labels) == {None}:
        return values
    return [text_of(literal(value)).replace("−", "-") for value in values]  # Where any value is a label, all are.


def _constant(definer: Definer, tree: Expr) -> Value:
    if variables(number := definer.number(tree)):
        raise definer.vocabulary.error(tree, "Expected a constant here")
    value: Value = int_if_whole(value_of(number))
    return value


def _refuse_repeats(rows: Sequence[Row]) -> None:
    row, times = Counter(rows).most_common(1)[0]
    if times > 1:
        raise InputError(f"The value {_written(row)} is there twice.")


def _table(names: Sequence[str], rows: Sequence[Row], chances: Sequence[Number]) -> FiniteLaw:
    weights = by_value(rows, chances)
    mass = total(weights.values())
    if not (equal_within_error(mass, 1) or fixes_letters("The probabilities sum to 1", mass)):
        raise InputError(f"The probabilities of {listing(names)} must sum to 1, but the sum is {plain(mass, 30)}.")
    return FiniteLaw.of(names, weights)


def by_value(rows: Sequence[Row], weights: Sequence[Number]) -> dict[Row, Number]:
    """The weight of each different row. None may be below 0."""
    found: dict[Row, Number] = {}
    for row, weight in zip(rows, weights, strict=True):
        if weight < 0:
            raise InputError(f"The value {_written(row)} has a weight below 0: {written(weight)}.")
        found[row] = found[row] + weight if row in found else weight
    return found


def _written(row: Row) -> str:
    return written(ops.list_of(*map(literal, row)))
