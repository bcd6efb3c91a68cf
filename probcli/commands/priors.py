"""Reading `--prior` and `--ask` for `probcli map`."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from probcli.core.errors import InputError, listing, shorten, unknown
from probcli.core.families.distribution import Distribution
from probcli.core.families.event import Event
from probcli.core.families.family import Family
from probcli.core.formula.expr import Call, Expr, Sym, nodes
from probcli.core.formula.parser import parse
from probcli.core.map.prior import FLAT, JEFFREYS, Prior, Unknown, converted
from probcli.core.map.report import Ask
from probcli.core.numeric.real import INF, Number
from probcli.inputs.options import values
from probcli.inputs.options.distributions import call_settings, called, from_settings
from probcli.inputs.options.values import blaming, constant

_NIG = ("mean", "weight", "shape", "scale")
_ORDER = ("<", "<=", ">", ">=")


def read_prior(typed: str | Distribution) -> Prior:
    if isinstance(typed, Distribution):
        return _continuous(typed, "")
    with blaming(f"--prior {shorten(str(typed))}"):
        tree, on = parse(str(typed)), ""
        if isinstance(tree, Call) and tree.name == "~":
            subject, tree = tree.args
            if not isinstance(subject, Sym):
                raise InputError("Put one parameter's name before the ~, as in 'sd ~ exponential(1)'.")
            on = subject.name
        name, arguments = called(tree) or ("", ())
        if name.lower() in (FLAT, JEFFREYS) and not arguments:
            return Prior(name.lower(), on=on)
        if name.lower() == "nig":
            return Prior("nig", settings=_nig(arguments), on=on)
        family, settings = call_settings(tree)
        if family.name == "dirichlet" and "alpha" in settings:
            alphas = values.labelled("alpha", settings["alpha"])
            found = {label: values.positive("Each alpha", alpha) for label, alpha in alphas.items()}
            return Prior("dirichlet", settings=found, labelled=values.has_labels(settings["alpha"]), on=on)
        if not settings:
            needed = ", ".join(parameter.name for parameter in family.parameters)
            raise InputError(f"Give its parameters: {family.name}({needed}). For no preference, use flat or jeffreys.")
        return _continuous(from_settings(family, settings, str), on)


def _continuous(distribution: Distribution, on: str) -> Prior:
    if distribution.family.discrete or distribution.family.vector:
        raise InputError(
            f"A prior must be a density of one number, which {distribution.family.name} is not. "
            "For a prior over a list of values, use `probcli bayes` with one hypothesis for each."
        )
    return Prior(distribution.family.name, distribution, on=on)


def _nig(arguments: Sequence[Expr]) -> dict[str, Number]:
    found: dict[str, Expr] = {}
    for place, argument in zip(_NIG, arguments, strict=False):
        match argument:
            case Call("=", (Sym(name), value)):
                found[name.lower()] = value
            case _:
                found[place] = argument
    if len(arguments) != len(_NIG) or set(found) != set(_NIG):
        raise InputError("nig takes four numbers, as in nig(mean=0, weight=1, shape=2, scale=3).")
    return {name: (values.number if name == "mean" else values.positive)(name, constant(found[name])) for name in _NIG}


def ask_about_parameters(typed: str, family: Family, unknowns: Sequence[Unknown]) -> Ask:
    """The question may use any form of a free parameter, by name or by symbol: `sd`, `variance` or `σ`."""
    with blaming(f"--ask {shorten(str(typed))}"):
        written, event = _question(typed, unknowns[0].name)
        forms = {
            name: (form.name, one)
            for one in unknowns
            for form in family.spelling(one.name)[0].spellings
            for name in (form.name, *form.aliases, form.symbol)
        }
        name = _subject(event, forms, unknowns[0].name)
        form, one = forms[name]
        ends = (sorted(converted(family, form, one.name, end) for end in span) for span in _spans(event))
        return Ask(written, one.name, [Event(low, high) for low, high in ends])


def ask_about_labels(typed: str, labels: Sequence[str]) -> Ask:
    with blaming(f"--ask {shorten(str(typed))}"):
        written, event = _question(typed, labels[0])
        if contest := _contest(written, event, labels):
            return contest
        return Ask(written, _subject(event, labels, labels[0]), [Event(*span) for span in _spans(event)])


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


def _spans(event: Expr) -> list[tuple[Number, Number]]:
    """The intervals on which the event holds. Their ends have probability 0, so < and ≤ are alike."""
    cuts = sorted({_bound(node)[0] for node in nodes(event) if isinstance(node, Call) and node.name in _ORDER})
    spans: list[tuple[Number, Number]] = []
    for low, high in pairwise([-INF, *cuts, INF]):
        if _holds_above(event, low):
            spans.append((spans.pop()[0] if spans and spans[-1][1] == low else low, high))
    return spans


def _bound(comparison: Call) -> tuple[Number, bool]:
    """The number in a comparison, and whether the parameter is to lie above it."""
    left, right = comparison.args
    if not isinstance(left, Sym) and not isinstance(right, Sym):
        raise InputError("Put the parameter alone on one side of each comparison.")
    return constant(right if isinstance(left, Sym) else left), (">" in comparison.name) == isinstance(left, Sym)


def _holds_above(event: Expr, low: Number) -> bool:
    match event:
        case Call("and" | "or" as name, parts):
            return (all if name == "and" else any)([_holds_above(part, low) for part in parts])
        case Call("not", (part,)):
            return not _holds_above(part, low)
        case Call(name, _) if name in _ORDER:
            cut, above = _bound(event)
            return (low >= cut) == above
    raise InputError("Use < and >, with and, or and not. Any single value of a parameter has probability 0.")
