"""Which kind of statement each argument is."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, TypeGuard

from probcli.core.calc.language.trees import questions_in, variables
from probcli.core.errors import InputError, Limit
from probcli.core.formula.conditions import COMPARISONS
from probcli.core.formula.expr import Call, Expr, Operator, Sym, operands
from probcli.core.formula.operators import RELATIONS, negation
from probcli.core.formula.parser import error_at, parse, read
from probcli.core.formula.tokens import Splitter, tokens_of

STATEMENTS = Limit(300, "statements in a calc problem")

EXCLUSIVE, PARTITION, INDEPENDENT = DECLARATIONS = "exclusive", "partition", "independent"
# The facts that a variable is made of so many independent copies of another, and that one side never exceeds the other.
COPIES, AT_MOST = Operator("copies"), RELATIONS["<="]

_SPELLINGS = {INDEPENDENT: INDEPENDENT, PARTITION: PARTITION}
_SPELLINGS |= dict.fromkeys((EXCLUSIVE, "disjoint", "mutually_exclusive"), EXCLUSIVE)
_DEFINITION = re.compile(r"\s*([^\W\d][\w.]*)\s*[=＝](?!=)")
_QUESTION_MARK = re.compile(r"(?:[=＝]\s*)?[?？]\s*$")
_PLAIN = re.compile(r"(?!(?:and|or|not|in)$)[^\W\d]\w*|[-+]?[\d.]+(?:/\d+)?", re.IGNORECASE)


class Statement(NamedTuple):
    """`X, Y ~ tree`, `Z = tree`, or a tree that is a fact, a letter's range or a question.

    `body` is the source with all but the tree's text blanked out, so that its columns are those of the source.
    The tree has every word as one name until the statement is `reread`.
    """

    kind: Literal["variable", "definition", "fact", "range", "question"]
    source: str
    body: str
    tree: Expr
    names: tuple[str, ...] = ()

    def reread(self, split: Splitter) -> tuple["Statement", list[str]]:
        """The statement with its words taken apart, and the places where it could have been read another way."""
        tree, doubts = read(self.body, split)
        return self._replace(tree=tree if self.names else _respelled(tree)), doubts


def read_statements(sources: Sequence[object]) -> list[Statement]:
    """Parse each source, and tell its kind. At least one must be a question."""
    STATEMENTS.check(len(sources))
    statements = [read_statement(source) for source in sources if isinstance(source, str)]
    if len(statements) < len(sources):
        raise InputError("Give each statement as a string of its own: calc('X ~ die(6)', 'P(X > 4)').")
    if not any(statement.kind == "question" for statement in statements):
        if statements and statements[-1].kind == "range":
            raise InputError(f"There is no question. Ask for a probability, as in P({statements[-1].source.strip()}).")
        raise InputError("There is no question. Add one, as in: probcli calc 'X ~ die(6)' 'P(X > 4)'.")
    known = _known_by_moments(statements)
    return [_as_fact(statement, known) for statement in statements]


def _known_by_moments(statements: Sequence[Statement]) -> set[str]:
    """The names with no definition whose moments are in facts, but for letters such as the n of E[n·X]."""
    names = set[str]()
    for question in questions_in(*(statement.tree for statement in statements if statement.kind == "fact")):
        if question.name != "P":
            names.update(name for name in variables(question) if question.args == (Sym(name),) or not name.islower())
    return names.difference(*(statement.names for statement in statements))


def _as_fact(statement: Statement, known: set[str]) -> Statement:
    """`X >= 0` and `S ~ sum(20, X)` are facts if X is `known` only by its moments, as S then is."""
    match statement.kind, statement.tree:
        case "variable", Call("sum" | "mean", (_, Sym(copied))) if copied in known and len(statement.names) == 1:
            known.update(statement.names)
            return Statement("fact", statement.source, statement.source, parse(statement.source))
        case "range", tree if known.intersection(variables(tree)):
            return statement._replace(kind="fact")
    return statement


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


def is_declaration(tree: Expr) -> TypeGuard[Call]:
    """Whether it is `independent(…)`, `exclusive(…)` or `partition(…)`."""
    return isinstance(tree, Call) and tree.name in DECLARATIONS


def of_kind(name: str, facts: Iterable[Call]) -> list[Call]:
    """The facts that are equations, or declarations of independence, and so on."""
    return [fact for fact in facts if fact.name == name]


def _respelled(tree: Expr) -> Expr:
    """A declaration under its usual name. A ⊂ B says that A and not B are exclusive."""
    match tree:
        case Call(name, args) if name.lower() in _SPELLINGS:
            return Operator(_SPELLINGS[name.lower()])(*args)
        case Call("in" | "subset", (part, whole)) if not (isinstance(whole, Call) and whole.name in ("set", "..")):
            return Operator(EXCLUSIVE)(part, negation(whole))
    return tree


def _blanked(source: str, start: int) -> str:
    return " " * start + source[start:]


def read_statement(source: str) -> Statement:
    """One statement. A question mark at its end makes it a question, even `independent(A, B)?`."""
    if mark := _QUESTION_MARK.search(source):
        body = source[: mark.start()]
        return Statement("question", source, body, _respelled(parse(body)))
    tree = _respelled(parse(source))
    if head := _DEFINITION.match(source):
        # Parsed whole, A = X > 3 would be a chain of two comparisons.
        body = _blanked(source, head.end())
        return Statement("definition", source, body, parse(body), (head[1],))
    match tree:
        case Call("~", (left, right)):
            tilde = next(token for token in tokens_of(source) if token.is_sign("~"))
            return Statement("variable", source, _blanked(source, tilde.end), right, _names(source, left))
        case Call("=") | Call("and", (Call("="), *_)):
            return Statement("fact", source, source, tree)
        case Call("<" | "<=" | ">" | ">=" | "!=" | "and") if is_range(tree):
            return Statement("range", source, source, tree)
    return Statement("fact" if is_declaration(tree) else "question", source, source, tree)


def is_range(tree: Expr) -> bool:
    """Whether it is comparisons with a name and no question in them, such as 0 < x < 1."""
    signs = COMPARISONS.keys() - {"="}
    are_comparisons = all(isinstance(link, Call) and link.name in signs for link in operands(tree, "and"))
    return are_comparisons and bool(variables(tree)) and not questions_in(tree)


def _names(source: str, listed: Expr) -> tuple[str, ...]:
    names = []
    for item in operands(listed, "list"):
        if not isinstance(item, Sym):
            raise error_at(source, item.column, "Expected a name before ~")
        names.append(item.name)
    return tuple(names)
