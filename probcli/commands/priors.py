"""Reading `--prior` for `probcli map`."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from probcli.core.errors import InputError, listing, shorten
from probcli.core.families.distribution import Distribution
from probcli.core.families.estimator import X
from probcli.core.formula import operators as ops
from probcli.core.formula.calculus import derivative
from probcli.core.formula.expr import Call, Expr, Num, Operator, Sym
from probcli.core.formula.parser import parse
from probcli.core.map.discrete import VALUES
from probcli.core.map.prior import DIRICHLET, FLAT, JEFFREYS, NIG, PLACE, TYPED, Prior
from probcli.core.mle.forms import without_zeros
from probcli.core.mle.model import Model
from probcli.core.mle.typed.pieces import DensityPiece, at, cut
from probcli.core.numeric.numbers import floor, is_finite
from probcli.core.numeric.real import Number, working_digits
from probcli.inputs.options import values
from probcli.inputs.options.distributions import call_settings, called, from_settings
from probcli.inputs.options.values import blaming, constant

if TYPE_CHECKING:
    from probcli.core.mle.typed.family import TypedFamily

_NIG = ("mean", "weight", "shape", "scale")
# A prior's probabilities are worked out once, to more digits than any answer needs.
_DIGITS = 120


def read_prior(typed: str | Distribution, model: Model | None, letters: bool = False) -> Prior:
    """The prior on a `model`'s unknown, or with None on categories. With `letters`, it may hold some."""
    if isinstance(typed, Distribution):
        return _of_family(typed)
    with blaming(f"--prior {shorten(str(typed))}"):
        on, text = _subject(str(typed))
        return replace(_of_text(text, model, on, letters), on=on)


def _of_text(text: str, model: Model | None, on: str, letters: bool) -> Prior:
    tree = parse(text)
    name, arguments = called(tree) or ("", ())
    match name.lower():
        case kind if kind in (FLAT, JEFFREYS) and not arguments:
            return Prior(kind, Sym(kind))
        case "nig":
            return _nig(arguments)
        case "discrete":
            return Prior(TYPED, tree, table=_listed(arguments))
        case "pdf" | "pmf" if model:
            return _typed(text, tree, _names_of_unknown(model, on), letters)
    return _typed(text, tree, [], letters) if letters and arguments else _named(tree)


def _subject(typed: str) -> tuple[str, str]:
    """The name before any ~, and the law after it."""
    match parse(typed):
        case Call("~", (Sym(name), _)):
            return name, re.split("[~∼～]", typed, maxsplit=1)[1].strip()
        case Call("~"):
            raise InputError("Put one parameter's name before the ~, as in 'sd ~ exponential(1)'.")
    return "", typed


def _named(tree: Expr) -> Prior:
    family, settings = call_settings(tree)
    if not settings:
        needed = ", ".join(parameter.name for parameter in family.parameters)
        raise InputError(f"Give its parameters: {family.name}({needed}). For no preference, use flat or jeffreys.")
    if family.vector and "alpha" in settings:
        return _dirichlet(settings["alpha"])
    return _of_family(from_settings(family, settings, str))


@working_digits(_DIGITS)
def _of_family(law: Distribution) -> Prior:
    if law.family.vector or law.family.labelled:
        raise InputError(f"A prior is a law of one number, which {law.family.name} is not. Use discrete(0.2=0.5, …).")
    if law.family.discrete:
        table: dict[Number, Number] = {k: law.density(k) for k in _whole_numbers(*law.support)}
        return Prior(law.family.name, law.written, table=table)
    corners = [kink.value for kink in law.family.kinks(*law.symbols)]
    return Prior(law.family.name, law.written, support=law.support, corners=corners, distribution=law)


def _whole_numbers(low: Number, high: Number) -> range:
    if not is_finite(high - low):
        raise InputError("A prior must be a density, or have a last value: cut it off, as in pmf(2^-k, 1, 100).")
    VALUES.check(floor(high - low) + 1)
    return range(floor(low), floor(high) + 1)


def _names_of_unknown(model: Model, on: str) -> list[str]:
    """What a typed prior may call its variable, beside x."""
    form = model.family.spelling(on or model.free[0].name)[1]
    return [form.name, form.symbol, *form.aliases]


@working_digits(_DIGITS)
def _typed(text: str, written: Expr, variables: Sequence[str], letters: bool) -> Prior:
    """A law as `calc` writes it, in x or in one of the `variables`."""
    from probcli.core.mle.typed.reader import read_typed

    for name in variables:
        text = re.sub(rf"(?<![^\W\d]){re.escape(name)}(?![\w])", "x", text)
    family = read_typed(text, call_settings)
    if family.parameters and not letters:
        names = listing(parameter.name for parameter in family.parameters)
        raise InputError(f"With data, a prior has numbers and no letters: give {names} a value, or use --derive.")
    if family.discrete:
        return Prior(TYPED, written, table=_table_of(family))
    piece = _only_piece(family)
    if letters:
        return Prior(TYPED, written, formula=at(piece.formula, PLACE), lettered=family)
    corners = [part.low.value for part in cut(piece, {}, discrete=False, corners_too=True)[1:]]
    return Prior(TYPED, written, formula=at(piece.formula, PLACE), support=piece.ends({}), corners=corners)


def _only_piece(family: "TypedFamily") -> DensityPiece:
    piece, *more = family.law.pieces
    with suppress(KeyError):
        if derivative(piece.formula, X.name) and not more:
            return piece._replace(formula=without_zeros(piece.formula))
    raise InputError("A prior's density must be one formula that has a derivative. For corners, use abs, min or max.")


def _listed(entries: Sequence[Expr]) -> dict[Number, Number]:
    """The entries of discrete(…), in rising order of their values."""
    from probcli.core.mle.typed.letters import table_entries

    pairs = zip(*table_entries(entries, "discrete(0.2=1/2, 0.8=1/2)"), strict=True)
    table = {constant(value): values.probability("Each probability", constant(chance)) for value, chance in pairs}
    if len(table) < len(entries):
        raise InputError("A value is in the table twice.")
    values.check_total("The probabilities", table.values())
    return dict(sorted(table.items()))


def _table_of(family: "TypedFamily") -> dict[Number, Number]:
    if family.parameters:
        raise InputError("--derive takes a density for the prior. For a discrete one, give data.")
    return {x: at(piece.formula, Num(x)).value for piece in family.law.pieces for x in _values_of(piece)}


def _values_of(piece: DensityPiece) -> Sequence[Number]:
    return [piece.low.value] if piece.is_point else _whole_numbers(*piece.ends({}))


def _nig(arguments: Sequence[Expr]) -> Prior:
    found: dict[str, Expr] = {}
    for place, argument in zip(_NIG, arguments, strict=False):
        match argument:
            case Call("=", (Sym(name), value)):
                found[name.lower()] = value
            case _:
                found[place] = argument
    if len(arguments) != len(_NIG) or set(found) != set(_NIG):
        raise InputError("nig takes four numbers, as in nig(mean=0, weight=1, shape=2, scale=3).")
    settings = {
        name: (values.number if name == "mean" else values.positive)(name, constant(found[name])) for name in _NIG
    }
    return Prior(NIG, _written("NIG", settings), settings=settings, in_full=_written("NormalInverseGamma", settings))


def _written(title: str, settings: Mapping[str, Number]) -> Expr:
    return Operator(title)(*(ops.equals(Sym(name), value) for name, value in settings.items()))


def _dirichlet(typed: Any) -> Prior:
    alphas = {label: values.positive("Each alpha", alpha) for label, alpha in values.labelled("alpha", typed).items()}
    if values.has_labels(typed):
        return Prior(DIRICHLET, _written("Dirichlet", alphas), settings=alphas)
    return Prior(DIRICHLET, Operator("Dirichlet")(*alphas.values()), unlabelled=list(alphas.values()))


def with_labels(prior: Prior, labels: Sequence[str]) -> Prior:
    """A Dirichlet prior whose alphas came with no labels: one serves for all, or else they go with these in order."""
    alphas = prior.unlabelled
    if len(alphas) not in (1, len(labels)):
        raise InputError(
            f"--prior has {len(alphas)} alphas for {len(labels)} categories: {listing(labels)}. "
            "Give one for each, or one for all as in dirichlet(2)."
        )
    if len(set(alphas)) == 1:
        return replace(prior, settings=dict.fromkeys(labels, alphas[0]))
    settings = dict(zip(labels, alphas, strict=True))
    return replace(prior, settings=settings, written=_written("Dirichlet", settings))


def in_sorted_order(labels: Sequence[str]) -> list[str]:
    """By value if all are numbers, so that 10 comes after 2."""
    try:
        return sorted(labels, key=float)
    except ValueError:
        return sorted(labels)
