"""Whether a typed formula is a distribution, and the constant that makes it one."""

from collections.abc import Sequence
from decimal import Overflow

from probcli.core.errors import InputError, listing
from probcli.core.families.estimator import X
from probcli.core.families.parameters import Parameter
from probcli.core.formula import operators as ops
from probcli.core.formula.algebra import as_term, tree
from probcli.core.formula.expr import Num, Sym, evaluate, rewrite, sum_of
from probcli.core.formula.notation import text_of
from probcli.core.formula.sympy_text import NoClosedForm
from probcli.core.mle.solving import simplified
from probcli.core.mle.typed.accumulate import accumulate, is_close, mass
from probcli.core.mle.typed.family import Law
from probcli.core.mle.typed.pieces import Values, with_positive_factors
from probcli.core.mle.typed.ranges import holds, typical
from probcli.core.numeric.digits import plain
from probcli.core.numeric.numbers import is_finite


def is_member(law: Law, values: Values) -> bool:
    """Whether the formula has a value all over its range, is nowhere below 0, and is somewhere above."""
    try:
        ends = [piece.ends(values) for piece in law.pieces]
        if not ends or any(low > high for low, high in ends) or not (law.discrete or ends[0][0] < ends[-1][1]):
            return False
        places = [(piece, x) for piece in law.pieces for x in piece.probes(values, law.discrete)]
        heights = [evaluate(piece.formula, {**values, X.name: x}) for piece, x in places]
    except (InputError, Overflow):
        return False
    return min(heights) >= 0 and max(heights) > 0 and is_finite(max(heights))


def with_total_of_one(laws: Sequence[Law], kind: str) -> Law:
    """The first of these anchorings of one formula whose total is 1. Failing that, a pdf or a pmf is scaled."""
    finite = []
    for law in laws:
        found = mass(law.pieces, law.anchor, law.discrete)
        if found is not None and is_close(found, 1):
            return law
        finite += [] if found is None else [(law, found)]
    if not finite:
        raise InputError(f"This is not a distribution: its {'sum' if laws[0].discrete else 'integral'} diverges.")
    law, found = finite[0]
    if kind == "discrete":
        whole = text_of(simplified(sum_of(piece.formula for piece in law.pieces)))
        raise InputError(f"This is not a distribution: the probabilities must sum to 1, but the sum is {whole}.")
    if kind == "cdf":
        raise InputError(
            f"This is not the cdf of a density: it rises smoothly by {plain(found, 6)}{_where(law.anchor)}, and not "
            "from 0 to 1. A model with jumps is written with pmf or discrete."
        )
    return _scaled(law)


def _where(values: Values) -> str:
    return f" at {listing(f'{letter} = {plain(value, 6)}' for letter, value in values.items())}" if values else ""


def _scaled(law: Law) -> Law:
    """The law divided by its total. A letter that only multiplies the whole formula is that constant."""
    from probcli.core.mle.typed.integrals import closed_total

    constant = next((letter for letter in law.anchor if _only_multiplies(law, letter)), None)
    anchor = {letter: value for letter, value in law.anchor.items() if letter != constant}
    pieces = [p._replace(formula=rewrite(p.formula, {Sym(constant or ""): Num(1)}.get)) for p in law.pieces]
    positive = frozenset(letter for letter, value in anchor.items() if value > 0)
    try:
        factor = simplified(1 / closed_total(pieces, law.discrete, [anchor], positive), positive)
    except NoClosedForm:
        if anchor:
            raise InputError(
                "The formula's total is not 1, and the constant that would make it so has no closed form in the "
                "letters. Write that constant into the formula."
            ) from None
        factor = Num((1 / Num(accumulate(pieces, {}, law.discrete))).value)
    scaled = [piece._replace(formula=tree([as_term(factor * piece.formula)])) for piece in pieces]
    scaled = [with_positive_factors(piece, anchor, law.discrete) for piece in scaled]
    return law._replace(pieces=scaled, anchor=anchor, constant=ops.equals(Sym(constant or "c"), factor))


def _only_multiplies(law: Law, letter: str) -> bool:
    doubled = {**law.anchor, letter: 2 * law.anchor[letter]}
    return all(
        piece.ends(doubled) == piece.ends(law.anchor)
        and is_close(
            evaluate(piece.formula, {**doubled, X.name: x}), 2 * evaluate(piece.formula, {**law.anchor, X.name: x})
        )
        for piece in law.pieces
        for x in piece.probes(law.anchor, law.discrete)
    )


def check_member(law: Law, values: Values, strictly: bool = True) -> None:
    """Refuse a law that is no distribution at these values of its letters.

    At an estimate the density may be too narrow or too far out to integrate, so there it is not checked `strictly`.
    """
    found = mass(law.pieces, values, law.discrete) if strictly and not law.base else 1
    if not is_member(law, values):
        cause = "it is below 0 or has no value somewhere"
    elif found is None or not is_close(found, 1):
        cause = f"its total is {'infinite' if found is None else plain(found, 6)}, not 1"
    else:
        return
    raise InputError(
        f"This is not a distribution{_where(values)}: {cause}. If the letters have a narrower range, "
        "state it after the law, as in '…, theta > 1'."
    )


def check_total(law: Law, parameters: Sequence[Parameter]) -> None:
    """Try the law at other points of its letters' ranges than the one at which it was read."""
    for turn in (0, 2):
        point = {p.symbol: typical(p.domain, turn, place) for place, p in enumerate(parameters)}
        if holds(law.conditions, point):
            check_member(law, point)
