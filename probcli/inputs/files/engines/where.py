"""`--where`: an event in `calc`'s language, whose variables are columns.

A comparison with a missing value is unknown. With false < unknown < true, `and` is then the least of its parts and
`or` the greatest, as in SQL.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from operator import eq, ge, gt, le, lt, ne
from typing import Any

from probcli.core.data.scaled import as_number
from probcli.core.errors import InputError, Undefined, shorten
from probcli.core.formula.expr import Call, Expr, Num, Sym, evaluate, nodes, rewrite
from probcli.core.formula.operators import floor
from probcli.core.formula.parser import parse
from probcli.core.numeric.real import Real
from probcli.inputs.files.cells.values import numbers_in
from probcli.inputs.files.table import Batch, Column, DataTable, find_column, matching_columns
from probcli.inputs.options.values import blaming, constant

FALSE, UNKNOWN, TRUE = 0, 1, 2
RELATIONS = {"=": eq, "!=": ne, "<": lt, "<=": le, ">": gt, ">=": ge}
_CONNECTIVES = {"and": "and", "list": "and", "or": "or", "not": "not"}
_CONSTANTS = (Sym("e"), Sym("pi"), Sym("π"))
_OF_LABELS = ("label", "row names")
_DATE = re.compile(r"\d{4}-\d\d(-\d\d([ T]\d\d:\d\d.*)?)?")
_QUOTING = 'Put quotes around a label or a name with spaces or signs in it: city = "New York".'


class NumberTest:
    """A comparison of two formulas, whose symbols are the names of `columns`."""

    def __init__(self, relation: str, left: Expr, right: Expr, columns: Sequence[Column]) -> None:
        self.relation, self.left, self.right, self.columns = RELATIONS[relation], left, right, columns
        self._names = [column.name for column in columns]
        # Decimals compare with fractions as they are, which is far quicker.
        self._is_bare = all(map(_is_plain, (left, right)))

    def truth(self, numbers: Sequence[Any]) -> int:
        """Of a row with these numbers in `columns`."""
        if any(number is None for number in numbers):
            return UNKNOWN
        values = dict(zip(self._names, numbers if self._is_bare else map(as_number, numbers), strict=True))
        try:
            return TRUE if self.relation(evaluate(self.left, values), evaluate(self.right, values)) else FALSE
        except Undefined:
            return UNKNOWN


class LabelTest:
    """A comparison of a column's labels with one label, with a number, or with those of an `other` column."""

    def __init__(self, relation: str, column: Column, other: Column | str | Num) -> None:
        self._relation, self._other = relation, other
        self.columns = [column, other] if isinstance(other, Column) else [column]
        self._asks_for_gaps = other in column.missing
        # A label that no row has had so far.
        self.unseen = other if isinstance(other, str) and relation in ("=", "!=") and not self._asks_for_gaps else None

    def truth(self, labels: Sequence[Any]) -> int:
        """Of a row with these labels in `columns`."""
        left: Any = labels[0]
        right: Any = labels[1] if len(labels) > 1 else self._other
        if self._asks_for_gaps:
            right = None
        elif None in labels:
            return UNKNOWN
        elif isinstance(right, Num):
            left, right = self.columns[0].grammar.read(left), right.number
        if left == self.unseen:
            self.unseen = None
        return self._compared(left, right)

    def _compared(self, left: Any, right: Any) -> int:
        if self._relation not in ("=", "!=") and not all(_DATE.fullmatch(label or "") for label in (left, right)):
            raise InputError(
                f"--where: '{shorten(str(left))}' {self._relation} '{shorten(str(right))}' compares labels, "
                "and only dates such as 2024-03-01 have an order."
            )
        return TRUE if RELATIONS[self._relation](left, right) else FALSE


Test = NumberTest | LabelTest
# A connective with its parts, or a single test.
Clause = tuple[str, list["Clause"]] | Test


class Condition:
    """The event that `text` states about each row of `table`."""

    def __init__(self, text: str, table: DataTable) -> None:
        self._text, self._table = text, table
        self.tests: list[Test] = []
        self._seen = self._kept = 0
        with blaming("--where"):
            self._event = self._read_event(_parsed(text))

    def truths(self, of_test: Callable[[Test], Any], elementwise: Callable[[str, list[Any]], Any]) -> Any:
        """The event's truth in each row, from those of its tests. `elementwise` applies a connective."""

        def of_event(event: Clause) -> Any:
            return elementwise(event[0], list(map(of_event, event[1]))) if isinstance(event, tuple) else of_test(event)

        return of_event(self._event)

    def sift(self, batch: Batch) -> Batch:
        """The rows where the event holds. Those where it is unknown are counted as having a missing value."""

        def of_test(test: Test) -> list[int]:
            rows = list(zip(*(self._values(batch, column, test) for column in test.columns), strict=True))
            known = {row: test.truth(row) for row in dict.fromkeys(rows)}
            return list(map(known.__getitem__, rows))

        truths = self.truths(of_test, _connect)
        if UNKNOWN in truths:
            self._table.notes.missing(truths.count(UNKNOWN), batch.lines[truths.index(UNKNOWN)])
        self.count(len(truths), truths.count(TRUE))
        return batch.only([truth == TRUE for truth in truths])

    def _values(self, batch: Batch, column: Column, test: Test) -> Sequence[Any]:
        is_text = isinstance(test, LabelTest)
        return column.labels(batch.cells(column)) if is_text else numbers_in(self._table, batch, column)

    def count(self, seen: int, kept: int) -> None:
        """Add to the rows that were seen, and to those where the event held."""
        self._seen, self._kept = self._seen + seen, self._kept + kept

    def report(self) -> None:
        """Note what came of it, once every row has been seen."""
        notes = self._table.notes
        notes.remark(f"Kept {self._kept:,} of {self._seen:,} rows, where {shorten(self._text, 200)}.")
        for test in self.tests:
            if isinstance(test, LabelTest) and test.unseen is not None:
                notes.remark(f"No row has the label '{shorten(test.unseen)}' in {test.columns[0].name}.")

    def _read_event(self, tree: Expr) -> Clause:
        """A parsed event as connectives over tests. `in` is spelled out as comparisons."""
        match tree:
            case Call(name, parts) if name in _CONNECTIVES:
                return _CONNECTIVES[name], list(map(self._read_event, parts))
            case Call("in", (left, Call("set", members))):
                return "or", [self._read_test("=", left, member) for member in members]
            case Call("in", (left, Call("..", (low, high)))):
                sides = (">=", low), ("<=", high), ("=", floor(left))
                return "and", [self._read_test(relation, left, right) for relation, right in sides]
            case Call(name, (left, right)) if name in RELATIONS:
                return self._read_test(name, left, right)
        raise InputError("Each part must compare a column, as in age >= 18, sex = f or site in {north, east}.")

    def _read_test(self, relation: str, left: Expr, right: Expr) -> Test:
        """One comparison, which is added to `tests`. A bare column goes on its left."""
        if self._column(right) and not self._column(left):
            relation, left, right = relation.translate(str.maketrans("<>", "><")), right, left
        test: Test | None = None
        if column := self._column(left):
            test = self._label_test(relation, column, right)
        self.tests.append(test or self._number_test(relation, left, right))
        return self.tests[-1]

    def _column(self, tree: Expr) -> Column | None:
        """The column that a bare name stands for."""
        if isinstance(tree, Sym) and matching_columns(self._table.columns, tree.name):
            return find_column(self._table.columns, tree.name)
        return None

    def _label_test(self, relation: str, column: Column, other: Expr) -> LabelTest | None:
        """None if the two are to be compared as numbers."""
        if isinstance(other, Sym):
            meant = self._meaning(other, column)
            return None if meant is None else LabelTest(relation, column, meant)
        if column.kind not in _OF_LABELS or relation not in ("=", "!="):
            return None
        if isinstance(other, Call) and other.name != "neg":
            raise InputError(f"{column.name} holds labels. {_QUOTING}")
        return LabelTest(relation, column, Num(constant(other)))

    def _meaning(self, name: Sym, beside: Column) -> Column | str | None:
        """A name that is compared with a column is another column, or a label, or (None) part of a formula."""
        is_quoted, second = self._text[name.column] in "\"'＂＇", self._column(name)
        if beside.kind in _OF_LABELS:
            if is_quoted or not second or second.kind == "number":
                return name.name
            self._table.notes.remark(f"In --where, {second.name} is the column. For the label, put it in quotes.")
            return second
        is_label = is_quoted or beside.kind == "empty" or name.name in beside.missing
        return name.name if is_label and not second else None

    def _number_test(self, relation: str, left: Expr, right: Expr) -> NumberTest:
        """With each name resolved to a column, and each part that has none worked out."""
        columns: dict[str, Column] = {}

        def resolved(node: Expr) -> Expr | None:
            if not any(self._column(part) or part not in _CONSTANTS for part in _names(node)):
                return Num(constant(node))
            if isinstance(node, Sym):
                column = find_column(self._table.columns, node.name)
                return Sym(columns.setdefault(column.name, column).name)
            return None

        left, right = rewrite(left, resolved), rewrite(right, resolved)
        if not columns:
            raise InputError("Each comparison needs a column.")
        return NumberTest(relation, left, right, list(columns.values()))


def _is_plain(side: Expr) -> bool:
    """Whether it is a column or a fraction."""
    return isinstance(side, Sym) or (isinstance(side, Num) and not isinstance(side.number, Real))


def _names(tree: Expr) -> list[Sym]:
    return [node for node in nodes(tree) if isinstance(node, Sym)]


def _parsed(text: str) -> Expr:
    try:
        return parse(text)
    except InputError as error:
        raise InputError(f"{error}\n{_QUOTING}") from None


def _connect(connective: str, parts: list[list[int]]) -> list[int]:
    if connective == "not":
        return [TRUE - truth for truth in parts[0]]
    return list(map(min if connective == "and" else max, zip(*parts, strict=True)))


def compared_names(text: str) -> Iterable[str]:
    """The first name in each comparison, which is a column's and so marks a header."""
    with blaming("--where"):
        calls = [node for node in nodes(_parsed(text)) if isinstance(node, Call)]
    return [name.name for call in calls if call.name in (*RELATIONS, "in") for name in _names(call)[:1]]
