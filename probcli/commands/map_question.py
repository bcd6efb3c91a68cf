"""Reading `--ask` for `probcli map`: a probability under the posterior."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from probcli.core.errors import InputError, listing, shorten, unknown
from probcli.core.families.event import Event
from probcli.core.families.family import Family
from probcli.core.formula.conditions import is_true
from probcli.core.formula.expr import Call, Expr, Num, Sym, nodes, swapped
from probcli.core.formula.parser import parse
from probcli.core.map.prior import UnknownParameter, converted
from probcli.core.map.report import Ask
from probcli.core.numeric.numbers import inside
from probcli.core.numeric.real import INF, Number
from probcli.inputs.options.values import blaming, constant

_ORDER = ("<", "<=", ">", ">=")


def ask_about_parameters(
    typed: str, family: Family, unknowns: Sequence[UnknownParameter], listed: Iterable[Number]
) -> Ask:
    """The question may use any form of a free parameter, by name or by symbol: `sd`, `variance` or `σ`.

    Under a discrete prior, its events are those of the `listed` values at which it holds.
    """
    with blaming(f"--ask {shorten(str(typed))}"):
        written, event = _question(typed, unknowns[0].name)
        forms = _forms_by_name(family, unknowns)
        name = _subject(event, forms, unknowns[0].name)
        form, one = forms[name]
        if listed:
            chosen = (x for x in listed if _holds(event, name, converted(family, one.name, form, x)))
            return Ask(written, one.name, [Event(x, x) for x in chosen])
        ends = (sorted(converted(family, form, one.name, end) for end in span) for span in _spans(event, name))
        return Ask(written, one.name, [Event(low, high) for low, high in ends])


def _forms_by_name(family: Family, unknowns: Sequence[UnknownParameter]) -> dict[str, tuple[str, UnknownParameter]]:
    """Each name that a question may use, with the form that it means and the unknown that it is a form of."""
    return {
        name: (form.name, one)
        for one in unknowns
        for form in family.spelling(one.name)[0].spellings
        for name in (form.name, *form.aliases, form.symbol)
    }


def ask_about_labels(typed: str, labels: Sequence[str]) -> Ask:
    """A question about one category's probability, or `P(a > b)` about two."""
    with blaming(f"--ask {shorten(str(typed))}"):
        written, event = _question(typed, labels[0])
        if contest := _contest(written, event, labels):
            return contest
        name = _subject(event, labels, labels[0])
        return Ask(written, name, [Event(*span) for span in _spans(event, name)])


def ask_about_groups(typed: str, labels: Sequence[str]) -> Ask | None:
    """`P(B > A)`. None for any other question, which is put to each group."""
    with blaming(f"--ask {shorten(str(typed))}"):
        return _contest(*_question(typed, "p"), labels)


def _contest(written: Expr, event: Expr, labels: Sequence[str]) -> Ask | None:
    match event:
        case Call(relation, (Sym(left), Sym(right))) if relation in _ORDER and left != right:
            if left in labels and right in labels:
                return Ask(written, left, rival=right) if ">" in relation else Ask(written, right, rival=left)
    return None


def _question(typed: str, example: str) -> tuple[Expr, Expr]:
    match parse(str(typed)):
        case Call("P" | "p" | "Pr", (event,)) as written:
            return written, event
    raise InputError(f"Ask for a probability, as in 'P({shorten(example)} < 0.5)'.")


def _subject(event: Expr, known: Iterable[str], example: str) -> str:
    names = list(dict.fromkeys(node.name for node in nodes(event) if isinstance(node, Sym)))
    if len(names) != 1:
        about = f", not {listing(names)}" if names else ""
        raise InputError(f"Ask about one parameter, as in 'P({shorten(example)} < 0.5)'{about}.")
    if names[0] not in known:
        raise unknown("free parameter", names[0], known)
    return names[0]


def _holds(event: Expr, name: str, value: Number) -> bool:
    """Whether the event holds when the parameter of that name has this value."""
    return is_true(swapped(event, {Sym(name): Num(value)}), constant, "Use comparisons, with and, or and not.")


def _spans(event: Expr, name: str) -> list[tuple[Number, Number]]:
    """The intervals on which the event holds. Their ends have probability 0, so < and ≤ are alike."""
    spans: list[tuple[Number, Number]] = []
    for low, high in pairwise([-INF, *sorted(set(_cuts(event))), INF]):
        if _holds(event, name, inside(low, high)):
            spans.append((spans.pop()[0] if spans and spans[-1][1] == low else low, high))
    return spans


def _cuts(event: Expr) -> list[Number]:
    """The numbers that the parameter is compared with."""
    match event:
        case Call("and" | "or" | "not", parts):
            return [cut for part in parts for cut in _cuts(part)]
        case Call(relation, (Sym(), bound) | (bound, Sym())) if relation in _ORDER:
            return [constant(bound)]
        case Call(relation) if relation in _ORDER:
            raise InputError("Put the parameter alone on one side of each comparison.")
    raise InputError("Use < and >, with and, or and not. Any single value of a parameter has probability 0.")
