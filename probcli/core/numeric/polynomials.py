"""The real roots of polynomials whose coefficients are fractions. Importing this module loads python-flint."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import combinations
from typing import Any, TypeAlias

import flint

from probcli.core.numeric.balls import enough_bits, from_ball, from_fmpq, to_fmpq
from probcli.core.numeric.real import Number

# The coefficient of xⁱ·yʲ, by (i, j). The curve is where that polynomial is zero.
Curve: TypeAlias = Mapping[tuple[int, int], int | Fraction]


def real_roots(coefficients: Sequence[int | Fraction]) -> list[Number]:
    """The distinct real roots of c₀ + c₁x + c₂x² + …, in order. Those that are fractions are exact."""
    return _roots([flint.fmpq_poly([to_fmpq(c) for c in coefficients])])


def turns_and_meetings(curves: Iterable[Curve]) -> list[Number]:
    """Every x, in order, at which a curve turns back, runs off to infinity or is vertical, or two of them meet.

    Between two neighbours each curve is a fixed number of smooth arcs, which do not cross. There may be more
    points than are needed, as curves can also meet at a complex y.
    """
    plane: Any = flint.fmpq_mpoly_ctx.get(("x", "y"))
    parts = _irreducible(plane.from_dict({powers: to_fmpq(c) for powers, c in curve.items()}) for curve in curves)
    verticals = [part for part in parts if not part.degrees()[1]]
    arcs = [part for part in parts if part.degrees()[1]]
    turns = [arc.resultant(arc.derivative("y"), "y") for arc in arcs]
    meetings = [one.resultant(other, "y") for one, other in combinations(arcs, 2)]
    return _roots(_in_x(polynomial) for polynomial in verticals + turns + meetings)


def _in_x(polynomial: Any) -> Any:
    return flint.fmpq_poly([polynomial[i, 0] for i in range(polynomial.degrees()[0] + 1)])


def _irreducible(polynomials: Iterable[Any]) -> list[Any]:
    """The distinct factors of the polynomials. No two of them share a root or an arc."""
    found: list[Any] = []
    for polynomial in polynomials:
        found += [factor for factor, _ in polynomial.factor()[1] if factor not in found]
    return found


def _roots(polynomials: Iterable[Any]) -> list[Number]:
    found: list[Number] = []
    for factor in _irreducible(polynomials):
        if factor.degree() == 1:
            found.append(from_fmpq(-factor[0] / factor[1]))
        else:
            with enough_bits():
                found += [from_ball(root.real) for root, _ in factor.complex_roots() if root.imag.is_zero()]
    return sorted(found)
