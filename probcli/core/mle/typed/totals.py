"""Whether a typed formula is a distribution, and the constant that makes it one."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from decimal import Overflow

from probcli.core.errors import InputError, Undefined, listing
from probcli.core.families.estimator import X
from probcli.core.families.parameters import Parameter
from probcli.core.formula import operators as ops
from probcli.core.formula.algebra import as_term, tree
from probcli.core.formula.expr import Expr, Num, Sym, evaluate, sum_of, swapped, symbols
from probcli.core.formula.notation import text_of
from probcli.core.formula.sympy_text import NoClosedForm
from probcli.core.mle.solving import simplified
from probcli.core.mle.typed.accumulate import accumulate, is_close, mass
from probcli.core.mle.typed.family import TypedLaw
from probcli.core.mle.typed.pieces import DensityPiece, Values, with_positive_factors
from probcli.core.mle.typed.ranges import holds, typical_point
from probcli.core.numeric.digits import plain
from probcli.core.numeric.numbers import divide
from probcli.core.numeric.real import INF, Imprecise, Number


def _heights(law: TypedLaw, values: Values) -> Iterator[Number]:
    """The formula's values all over its range."""
    for piece in law.pieces:
        for x in piece.probes(values, law.discrete):
            yield evaluate(piece.formula, {**values, X.name: x})


def is_member(law: TypedLaw, values: Values) -> bool:
    """Whether the formula has a value all over its range, is nowhere below 0, and is somewhere above."""
    try:
        widths = [high - low for low, high in (piece.ends(values) for piece in law.pieces)]
        if not widths or min(widths) < 0 or not (law.discrete or max(widths) > 0):
            return False
        heights = list(_heights(law, values))
    except (InputError, Overflow):
        return False
    return min(heights) >= 0 and 0 < max(heights) < INF


def with_total_of_one(laws: Sequence[TypedLaw], kind: str) -> TypedLaw:
    """The first of these anchorings of one formula whose total is 1. Failing that, it is scaled if `calc` would."""
    finite = []
    for law in laws:
        if (found := mass(law.pieces, law.anchor, law.discrete)) is not None:
            if is_close(found, 1):
                return law
            finite.append((law, found))
    if not finite:
        raise InputError(f"This is not a distribution: its {'sum' if laws[0].discrete else 'integral'} diverges.")
    return _normalised(*finite[0], kind)


def _normalised(law: TypedLaw, found: Number, kind: str) -> TypedLaw:
    """A law whose total was `found` not to be 1: scaled if it is a formula, or a table with a constant to find."""
    if kind == "cdf":
        raise InputError(
            f"This is not the cdf of a density: it rises smoothly by {plain(found, 6)}{_where(law.anchor)}, and not "
            "from 0 to 1. A model with jumps is written with pmf or discrete."
        )
    constant = next((letter for letter in law.anchor if _only_multiplies(law, letter)), "")
    if kind == "discrete" and (not constant or len(law.anchor) == 1):
        whole = text_of(simplified(sum_of(piece.formula for piece in law.pieces)))
        raise InputError(f"This is not a distribution: the probabilities must sum to 1, but the sum is {whole}.")
    return _scaled(law, constant)


def _where(values: Values) -> str:
    return f" at {listing(f'{letter} = {plain(value, 6)}' for letter, value in values.items())}" if values else ""


def _scaled(law: TypedLaw, constant: str) -> TypedLaw:
    """The law divided by its total. The letter `constant`, if there is one, stood for that factor."""
    anchor = {letter: value for letter, value in law.anchor.items() if letter != constant}
    pieces = [piece._replace(formula=swapped(piece.formula, {Sym(constant): Num(1)})) for piece in law.pieces]
    factor = _reciprocal_of_total(pieces, law.discrete, anchor)
    scaled = (piece._replace(formula=tree([as_term(factor * piece.formula)])) for piece in pieces)
    pieces = [with_positive_factors(piece, anchor, law.discrete) for piece in scaled]
    return law._replace(pieces=pieces, anchor=anchor, constant=ops.equals(Sym(constant or "c"), factor))


def _reciprocal_of_total(pieces: Sequence[DensityPiece], discrete: bool, anchor: Values) -> Expr:
    from probcli.core.mle.typed.integrals import closed_total

    positive = frozenset(letter for letter, value in anchor.items() if value > 0)
    try:
        return simplified(1 / closed_total(pieces, discrete, [anchor], positive), positive)
    except NoClosedForm:
        if not anchor:
            return Num(divide(1, accumulate(pieces, {}, discrete)))
    raise InputError(
        "The formula's total is not 1, and the constant that would make it so has no closed form in the letters. "
        "Write that constant into the formula."
    )


def _only_multiplies(law: TypedLaw, letter: str) -> bool:
    """Whether doubling the letter doubles the formula, and leaves its range as it is."""
    doubled = {**law.anchor, letter: 2 * law.anchor[letter]}
    if any(letter in symbols(piece.low - piece.high) for piece in law.pieces) or not is_member(law, doubled):
        return False
    pairs = zip(_heights(law, doubled), _heights(law, law.anchor), strict=True)
    return all(is_close(after, 2 * before) for after, before in pairs)


def _no_distribution(values: Values, cause: str) -> InputError:
    return InputError(
        f"This is not a distribution{_where(values)}: {cause}. If the letters have a narrower range, "
        "state it after the law, as in '…, theta > 1'."
    )


def check_not_negative(law: TypedLaw, values: Values) -> None:
    """For an estimate, where the density may be too narrow or too far out for more than this to be checked."""
    with suppress(Undefined, Imprecise, Overflow):
        if min(_heights(law, values)) < 0:
            raise _no_distribution(values, "it is below 0 somewhere")


def check_total(law: TypedLaw, parameters: Sequence[Parameter]) -> None:
    """Try the law at other points of its letters' ranges than the one at which it was read."""
    for turn in (0, 2):
        point = typical_point(parameters, turn)
        if not holds(law.conditions, point):
            continue
        if not is_member(law, point):
            raise _no_distribution(point, "it is below 0 or has no value somewhere")
        found = 1 if law.base else mass(law.pieces, point, law.discrete)
        if found is None or not is_close(found, 1):
            raise _no_distribution(point, f"its total is {'infinite' if found is None else plain(found, 6)}, not 1")
