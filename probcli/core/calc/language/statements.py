"""Which kind of statement each argument is."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from probcli.core.calc.facts.atoms import EXCLUSIVE, INDEPENDENT, PARTITION
from probcli.core.calc.language.trees import operands
from probcli.core.errors import InputError, Limit
from probcli.core.formula.expr import Call, Expr, Operator, Sym
from probcli.core.formula.parser import error_at, parse

STATEMENTS = Limit(300, "statements in a calc problem")

_DECLARATIONS = {INDEPENDENT: INDEPENDENT, PARTITION: PARTITION}
_DECLARATIONS |= dict.fromkeys((EXCLUSIVE, "disjoint", "mutually_exclusive"), EXCLUSIVE)
_DEFINITION = re.compile(r"\s*([^\W\d][\w.]*)\s*[=＝](?!=)")

_PLAIN = re.compile(r"(?!(?:and|or|not|in)$)[^\W\d]\w*|[-+]?[\d.]+(?:/\d+)?", re.IGNORECASE)


class Statement(NamedTuple):
    """`X, Y ~ tree`, `Z = tree`, or a tree that is a fact or a question."""

    kind: Literal["variable", "definition", "fact", "question"]
    source: str
    tree: Expr
    names: tuple[str, ...] = ()


def read_statements(sources: Sequence[object]) -> list[Statement]:
    STATEMENTS.check(len(sources))
    read = [_statement(source) for source in sources if isinstance(source, str)]
    if len(read) < len(sources):
        raise InputError("Give each statement as a string of its own: calc('X ~ die(6)', 'P(X > 4)').")
    if not any(statement.kind == "question" for statement in read):
        raise InputError("There is no question. Add one, as in: probcli calc 'X ~ die(6)' 'P(X > 4)'.")
    return read


def with_quotes(source: str, names: Iterable[str], levels: Iterable[str]) -> str:
    """The statement with quotes around the names and levels that need them, such as `eye colour`, `A+` or `1st`."""

    def choice(words: Iterable[str]) -> str:
        odd = {word for word in words if word in source and not _PLAIN.fullmatch(word)}
        return "|".join(map(re.escape, sorted(odd, key=len, reverse=True))) or "(?!)"

    def quoted(match: re.Match[str]) -> str:
        word = match["level"] or match["name"]
        return f"{match['before'] or ''}`{word}`" if word else match[0]

    level = rf"(?P<before>[=≠{{,]\s*)(?P<level>{choice(levels)})(?=\s*(?:[])}},|∩∪&]|$)|\s+(?:and|or)\b)"
    return re.sub(rf"""{level}|(?<!\w)(?:(?P<name>{choice(names)})(?!\w)|"[^"]*"|'[^']*'|`[^`]*`)""", quoted, source)


def _statement(source: str) -> Statement:
    # Parsed whole, A = X > 3 would be a chain of two comparisons.
    if (head := _DEFINITION.match(source)) and parse(source):
        return Statement("definition", source, parse(" " * head.end() + source[head.end() :]), (head[1],))
    match tree := parse(source):
        case Call("~", (left, right)):
            names = operands(left, "list")
            if odd := [name for name in names if not isinstance(name, Sym)]:
                raise error_at(source, odd[0].column, "Expected a name before ~")
            return Statement("variable", source, right, tuple(name.name for name in names if isinstance(name, Sym)))
        case Call(name, args) if name.lower() in _DECLARATIONS:
            return Statement("fact", source, Operator(_DECLARATIONS[name.lower()])(*args))
        case Call("=") | Call("and", (Call("="), *_)):
            return Statement("fact", source, tree)
    return Statement("question", source, tree)
