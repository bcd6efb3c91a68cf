"""Where an expression of one variable can change its sign. A few points too many do no harm; one too few would."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from probcli.core.calc.language.trees import NoMethod, equal_within_error, fold, variables, written
from probcli.core.calc.regions.polynomials import Polynomial
from probcli.core.formula.expr import Call, Expr, Num, Sym, nodes
from probcli.core.numeric import numbers
from probcli.core.numeric.numbers import divide, is_whole, magnitude
from probcli.core.numeric.real import Number
from probcli.core.numeric.roots import find_root

_MOST_DEGREE = 24


def distinct(points: Iterable[Number]) -> list[Number]:
    """In rising order, and once each."""
    found: list[Number] = []
    for point in sorted(points):
        if not found or not equal_within_error(point, found[-1]):
            found.append(point)
    return found


def edges(tree: Expr) -> Iterator[Expr]:
    """The expressions at whose zeros the tree has a pole, or stops having a value."""
    for node in nodes(tree):
        match node:
            case Call("^", (_, Num(power))) if is_whole(power) and power >= 0:
                pass
            case Call("/", (_, edge)) | Call("ln" | "sqrt", (edge,)) | Call("^", (edge, _)) if variables(edge):
                yield edge


def crossings(tree: Expr) -> list[Number]:
    return [point for part in (tree, *edges(tree)) for point in zeros(part)]


def cleared(tree: Expr) -> Polynomial:
    """A polynomial with no quotients or square roots among its atoms, which is zero wherever the tree is."""
    polynomial = Polynomial.of(tree)
    for _ in range(_MOST_DEGREE):
        for atom in polynomial.atoms:
            if (simpler := _without(polynomial.in_powers_of(atom), atom)) is not None:
                polynomial = simpler
                break
        else:
            break
    return polynomial


def _without(coefficients: list[Polynomial], atom: Expr) -> Polynomial | None:
    def series(terms: Sequence[Polynomial], top: Polynomial, bottom: Polynomial) -> Polynomial:
        return sum((term * top**k * bottom ** (len(terms) - 1 - k) for k, term in enumerate(terms)), Polynomial())

    one = Polynomial.of(Num(1))
    match atom:
        case Call("/", (top, bottom)):
            return series(coefficients, Polynomial.of(top), Polynomial.of(bottom))
        case Call("^", (base, Num(power))) if is_whole(power) and power < 0:
            return series(coefficients, one, Polynomial.of(base ** (-power)))
        case Call("sqrt", (inner,)):
            square = Polynomial.of(inner)
            even, odd = series(coefficients[::2], square, one), series(coefficients[1::2], square, one)
            return even * even - odd * odd * square if even.terms else odd * square
    return None


def zeros(tree: Expr) -> list[Number]:
    polynomial = cleared(tree)
    atoms = polynomial.atoms
    if len(atoms) == 1:
        roots = _roots([term.constant for term in polynomial.in_powers_of(atoms[0])])
        return [point for root in roots for point in _solutions(atoms[0], root)]
    for atom in atoms:
        first, *rest = polynomial.in_powers_of(atom)
        if not first.terms:  # The atom is a factor.
            quotient = sum((term * Polynomial.atom(atom) ** k for k, term in enumerate(rest)), Polynomial())
            return _solutions(atom, 0) + zeros(quotient.tree())
    if atoms:
        raise _unsolved(tree)
    return []


def _solutions(atom: Expr, value: Number) -> list[Number]:
    """Where the atom has that value."""

    def where(inner: Expr, *targets: Number) -> list[Number]:
        return [point for target in targets for point in zeros(fold(inner - target))]

    match atom:
        case Sym():
            return [value]
        case Call("exp", (inner,)):
            return where(inner, numbers.ln(value)) if value > 0 else []
        case Call("ln", (inner,)):
            return where(inner, numbers.exp(value))
        case Call("^", (Num(base), inner)) if base > 0:
            return where(inner, divide(numbers.ln(value), numbers.ln(base))) if value > 0 and base != 1 else []
        case Call("^", (inner, Num(power))):
            size = numbers.power(magnitude(value), divide(1, power)) if value else 0
            return where(inner, size, -size)
    raise _unsolved(atom)


def _unsolved(tree: Expr) -> NoMethod:
    return NoMethod(f"There is no method here to find where {written(tree)} passes a given value.")


def _roots(coefficients: Sequence[Number]) -> list[Number]:
    """The real roots of a polynomial, lowest power first: it is monotone between the roots of its derivative."""
    *lower, leading = coefficients
    if len(lower) < 2:
        return [divide(-constant, leading) for constant in lower]
    if not any(lower[1:]):
        size = numbers.power(magnitude(divide(lower[0], leading)), divide(1, len(lower))) if lower[0] else 0
        return [size, -size]
    if len(lower) == 2:
        middle = divide(-lower[1], 2 * leading)
        square = middle * middle - divide(lower[0], leading)
        if equal_within_error(square, 0) or square < 0:
            return [middle]
        far = middle + numbers.sqrt(square) * (1 if middle > 0 else -1)
        return [far, divide(lower[0], leading * far)]
    if len(lower) > _MOST_DEGREE:
        raise NoMethod(f"An event has a polynomial past the limit of degree {_MOST_DEGREE}.")

    def at(x: Number) -> Number:
        value: Number = 0
        for coefficient in reversed(coefficients):
            value = value * x + coefficient
        return value

    bound = 2 + max(magnitude(divide(coefficient, leading)) for coefficient in lower)
    turns = distinct([-bound, 0, bound, *_roots([k * c for k, c in enumerate(coefficients)][1:])])
    touching = [point for point in turns if equal_within_error(at(point), 0)]
    spans = [(a, b) for a, b in pairwise(turns) if a not in touching and b not in touching and at(a) * at(b) < 0]
    return touching + [find_root(at, a, b) for a, b in spans]
