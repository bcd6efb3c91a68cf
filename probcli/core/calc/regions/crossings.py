"""Where an expression of one variable can change its sign. A few points too many do no harm; one too few would."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import pairwise

from probcli.core.calc.language.trees import equal_within_error, fold, variables, written
from probcli.core.errors import InputError, NoMethod
from probcli.core.families.functions import normal_quantile
from probcli.core.formula import operators as ops
from probcli.core.formula.closed import compare
from probcli.core.formula.expr import Call, Expr, Num, Operand, Sym, as_expr, nodes
from probcli.core.formula.polynomials import Polynomial, is_linear
from probcli.core.numeric.numbers import ceil, divide, floor, is_finite, is_lettered, is_whole, magnitude, sign, total
from probcli.core.numeric.real import INF, Number, Real
from probcli.core.numeric.roots import find_root

Range = tuple[Number, Number]

EVERYWHERE: Range = (-INF, INF)
_MOST_DEGREE, _MOST_PERIODS = 24, 50
# Each increasing function's inverse, and the ends of its values.
_INVERSES: dict[str, tuple[Callable[[Number], Expr], Operand, Operand]] = {
    "exp": (ops.ln, 0, INF),
    "ln": (ops.exp, -INF, INF),
    "atan": (ops.tan, -ops.PI / 2, ops.PI / 2),
    "Φ cdf": (normal_quantile, 0, 1),
}


def distinct(points: Iterable[Number]) -> list[Number]:
    """In rising order, and once each."""
    found: list[Number] = []
    for point in sorted(points):
        if not found or not equal_within_error(point, found[-1]):
            found.append(point)
    return found


def extent(tree: Expr, box: Mapping[str, Range]) -> Range:
    """A range that holds the tree while each variable is in its own. For a linear tree it is the least such."""
    if is_linear(tree):
        line = Polynomial.of(tree, expand=False)
        spans = [sorted(end * slope for end in box[variables(atom)[0]]) for atom, slope in line.slopes.items()]
        return line.constant + total(low for low, _ in spans), line.constant + total(high for _, high in spans)
    from probcli.core.formula.enclosure import enclose

    try:
        return enclose(tree, box) or EVERYWHERE
    except InputError:  # It holds letters or labels.
        return EVERYWHERE


def edges(tree: Expr) -> Iterator[Expr]:
    """The expressions at whose zeros the tree has a pole, or stops having a value."""
    for node in nodes(tree):
        match node:
            case Call("^", (_, Num(power))) if is_whole(power) and power >= 0:
                pass
            case Call("/", (_, edge)) | Call("ln" | "sqrt", (edge,)) | Call("^", (edge, _)) if variables(edge):
                yield edge
            case Call("tan", (angle,)) if variables(angle):
                yield ops.cos(angle)


def crossings(tree: Expr, span: Range = EVERYWHERE, with_touches: bool = False) -> list[Number]:
    """Points that include every pole and change of sign within the span. Raises `NoMethod`.

    They are solved for where that can be done, and otherwise isolated by enclosures. `with_touches` they also include
    those at which the tree only touches 0.
    """
    points: list[Number] = []
    for part in (tree, *edges(tree)):
        try:
            points += _zeros(part, span)
        except NoMethod:
            if (found := _by_enclosures(part, span, with_touches)) is None:
                raise
            points += found
    return points


def _by_enclosures(tree: Expr, span: Range, with_touches: bool) -> list[Number] | None:
    """Where a tree touches 0, its derivative changes sign."""
    from probcli.core.formula.calculus import derivative
    from probcli.core.formula.enclosure import sign_changes

    name = variables(tree)[0]
    changes = sign_changes(tree, name, *span)
    if changes is None or not with_touches:
        return changes
    turns = sign_changes(derivative(tree, name), name, *span)
    return None if turns is None else changes + turns


def cleared(tree: Expr) -> Polynomial:
    """A polynomial with no quotients or square roots among its atoms, which is zero wherever the tree is."""
    polynomial = Polynomial.of(tree)
    for _ in range(_MOST_DEGREE):
        simpler = (_without(polynomial.in_powers_of(atom), atom) for atom in polynomial.atoms)
        if (found := next((form for form in simpler if form is not None), None)) is None:
            break
        polynomial = found
    return polynomial


def _without(coefficients: list[Polynomial], atom: Expr) -> Polynomial | None:
    """A polynomial in a quotient times a power of its denominator, or one in a root times its conjugate."""

    def series(terms: Sequence[Polynomial], top: Polynomial, bottom: Polynomial) -> Polynomial:
        return sum((term * top**k * bottom ** (len(terms) - 1 - k) for k, term in enumerate(terms)), Polynomial())

    one = Polynomial.of(Num(1))
    match atom:
        case Call("/", (top, bottom)):
            return series(coefficients, Polynomial.of(top), Polynomial.of(bottom))
        case Call("^", (base, Num(power))) if is_whole(power) and not is_lettered(power) and power < 0:
            return series(coefficients, one, Polynomial.of(base ** (-power)))
        case Call("sqrt", (inner,)):
            square = Polynomial.of(inner)
            even, odd = series(coefficients[::2], square, one), series(coefficients[1::2], square, one)
            return even * even - odd * odd * square if even.terms else odd * square
    return None


def _zeros(tree: Expr, span: Range) -> list[Number]:
    plain = Polynomial.of(tree, expand=False)
    if len(plain.atoms) == 1 and not (isinstance(plain.atoms[0], Call) and plain.atoms[0].name in ("*", "/", "sqrt")):
        return _solutions(plain.atoms[0], divide(-plain.constant, plain.slopes[plain.atoms[0]]), span)
    polynomial = cleared(tree)
    atoms = polynomial.atoms
    if len(atoms) == 1:
        roots = _roots([term.constant for term in polynomial.in_powers_of(atoms[0])])
        return [point for root in roots for point in _solutions(atoms[0], root, span)]
    for atom in atoms:
        first, *rest = polynomial.in_powers_of(atom)
        if not first.terms:  # The atom is a factor.
            quotient = sum((term * Polynomial.atom(atom) ** k for k, term in enumerate(rest)), Polynomial())
            return _solutions(atom, 0, span) + _zeros(quotient.tree(), span)
    if atoms:
        raise _unsolved(tree)
    return []


def _solutions(atom: Expr, value: Number, span: Range) -> list[Number]:
    """Where the atom has that value."""
    if isinstance(atom, Sym):
        return [value]
    inner, targets = _inverted(atom, value, span)
    return [point for target in targets for point in _zeros(fold(inner - target), span)]


def _inverted(atom: Expr, value: Number, span: Range) -> tuple[Expr, list[Number]]:
    """What is inside a function, and the values of that at which the function is `value`."""
    match atom:
        case Call(name, (inner,)) if name in _INVERSES:
            inverse, low, high = _INVERSES[name]
            return inner, [inverse(value).value] if as_expr(low).value < value < as_expr(high).value else []
        case Call("^", (Num(base), inner)) if base > 0:
            return inner, [(ops.ln(value) / ops.ln(base)).value] if value > 0 and base != 1 else []
        case Call("^", (inner, Num(power))):
            return inner, _radicals(value, power)
        case Call("sin" | "cos" | "tan", (inner,)):
            return inner, _angles(atom.name, value, _range_of_line(inner, span))
    raise _unsolved(atom)


def _radicals(value: Number, power: Number) -> list[Number]:
    """The x with x^power = value."""
    side = sign(value)
    if side == 0:
        return [0]
    is_whole_power = is_whole(power) and not is_lettered(power)
    is_even = is_whole_power and floor(power) % 2 == 0
    if side < 0 and (is_even or not is_whole_power):
        return []
    size = (ops.sqrt(side * value) if power == 2 else Num(side * value) ** divide(1, power)).value
    return [size, -size] if is_even else [side * size]


def _range_of_line(line: Expr, span: Range) -> Range:
    form = Polynomial.of(line, expand=False)
    if not all(isinstance(atom, Sym) for atom in form.atoms) or not all(map(is_finite, span)):
        raise _unsolved(line)
    low, high = sorted(end * form.slopes[form.atoms[0]] + form.constant for end in span)
    return low, high


def _angles(function: str, value: Number, within: Range) -> list[Number]:
    """The angles in a range, and a few beyond it, whose sine, cosine or tangent is `value`."""
    half_turn = ops.PI.value
    if function != "tan" and not -1 <= value <= 1:
        return []
    first = {"sin": ops.asin, "cos": ops.acos, "tan": ops.atan}[function](value).value
    second = {"sin": half_turn - first, "cos": -first, "tan": half_turn + first}[function]
    turns = range(floor(divide(within[0], 2 * half_turn)) - 1, ceil(divide(within[1], 2 * half_turn)) + 1)
    if len(turns) > _MOST_PERIODS:
        raise NoMethod(f"An angle goes through more than the limit of {_MOST_PERIODS} turns.")
    return [angle + 2 * turn * half_turn for turn in turns for angle in (first, second)]


def _unsolved(tree: Expr) -> NoMethod:
    return NoMethod(f"There is no method here to find where {written(tree)} passes a given value.")


def _roots(coefficients: Sequence[Number]) -> list[Number]:
    """The real roots of a polynomial, lowest power first: by a formula where there is a short one."""
    *lower, leading = coefficients
    if len(lower) < 2:
        return [divide(-constant, leading) for constant in lower]
    if not lower[0]:
        return [0, *_roots(coefficients[1:])]
    if not any(lower[1:]):
        return _radicals(divide(-lower[0], leading), len(lower))
    if len(lower) == 2:
        middle = divide(-lower[1], 2 * leading)
        return [middle + offset for offset in _radicals(middle * middle - divide(lower[0], leading), 2)]
    if len(lower) > _MOST_DEGREE:
        raise NoMethod(f"An event has a polynomial past the limit of degree {_MOST_DEGREE}.")
    exact = [Fraction(coefficient) for coefficient in coefficients if not isinstance(coefficient, Real)]
    from probcli.core.numeric.polynomials import real_roots

    return real_roots(exact) if len(exact) == len(coefficients) else _inexact_roots(coefficients)


def _inexact_roots(coefficients: Sequence[Number]) -> list[Number]:
    """A polynomial is monotone between the roots of its derivative."""
    if any(map(is_lettered, coefficients)):
        raise NoMethod("There is no formula here for the roots of a polynomial of degree 3 or more with letters.")

    def at(x: Number) -> Number:
        value: Number = 0
        for coefficient in reversed(coefficients):
            value = value * x + coefficient
        return value

    bound = 2 + max(magnitude(divide(coefficient, coefficients[-1])) for coefficient in coefficients)
    turns = distinct([-bound, 0, bound, *_roots([k * c for k, c in enumerate(coefficients)][1:])])
    signs = {point: compare(at(point), 0) for point in turns}
    crossed = [find_root(at, a, b) for a, b in pairwise(turns) if signs[a] * signs[b] < 0]
    return [point for point in turns if signs[point] == 0] + crossed
