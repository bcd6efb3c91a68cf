"""The algebra of a law that is a formula in a letter: its slope, its inverse, and the family that it belongs to."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import sympy

from probcli.core.errors import InputError, NoMethod
from probcli.core.families import find
from probcli.core.families.distribution import Distribution
from probcli.core.families.family import Family
from probcli.core.formula.closed import is_zero, keeping_formulas
from probcli.core.formula.expr import Expr, Sym, as_expr
from probcli.core.formula.sympy_text import NoClosedForm
from probcli.core.numeric.real import Number
from probcli.core.symbolic.bridge import Symbolic, number_to_sympy, to_sympy
from probcli.core.symbolic.budget import within_budget
from probcli.core.symbolic.calculus import is_closed
from probcli.core.symbolic.cases import value_of
from probcli.core.symbolic.letters import Lettered, MustBeWhole, number_of
from probcli.core.symbolic.pieces import Bound
from probcli.core.symbolic.ranges import Ranges, current_ranges, within
from probcli.core.symbolic.roots import roots, solutions
from probcli.core.symbolic.series import term_ratio
from probcli.core.symbolic.signs import Undecided, sign_within

# The families that are known by the shape of their formula, each before any that it is a special case of.
_DENSITIES = ("uniform", "exponential", "chi2", "gamma", "normal", "lognormal", "beta", "pareto", "cauchy", "invgamma")
_PMFS = ("bernoulli", "discrete-uniform", "poisson", "geometric", "binomial", "negbinomial")
_SECONDS_TO_MATCH = 1.0


def is_bare_letter(value: Number) -> bool:
    return isinstance(value, Lettered) and bool(value.expression.is_Symbol)


def ends_of(letter: Number) -> list[Number]:
    """The finite ends of a letter's range, in the case that is being solved."""
    found = current_ranges()[number_to_sympy(letter).name]
    return [number_of(end) for end in (found.low, found.high) if end.is_finite is not False]


def slope(value: Number, letter: Number) -> Number:
    """The derivative of a formula in a letter."""
    found = sympy.diff(number_to_sympy(value), number_to_sympy(letter))
    if found.has(sympy.Derivative, sympy.Subs):
        raise NoMethod("The cdf has no derivative in closed form here.")
    return number_of(sympy.powsimp(found))


def ratio_to_next(value: Number, letter: Number) -> Number:
    """f(k + 1)/f(k), for a formula in a whole letter."""
    with suppress(NoClosedForm), within_budget():
        return number_of(_shape(number_to_sympy(value), number_to_sympy(letter)))
    raise NoMethod("There is no simple formula here for the ratio of one value to the one before.")


def limit(formula: Expr, name: str, point: Number, side: str) -> Number:
    """The limit of a formula at a point, from the side "+" or "-". It turns on the signs of letters in exponents."""
    x, ranges = sympy.Dummy(real=True), current_ranges()
    with suppress(NoClosedForm), within_budget():
        body, end = to_sympy(formula, {name: x}), number_to_sympy(point)
        for power in body.atoms(sympy.exp, sympy.Pow):
            for letter in power.exp.free_symbols - {x}:
                sign_within(ranges, letter)
        body, end = ranges.with_signs(body), ranges.with_signs(end)
        # An infinity is first simply put in, as SymPy's limit of erf(a·x + b) at −∞ can be wrong.
        if not (end.is_infinite and is_closed(found := body.subs(x, end))):
            found = sympy.limit(body, x, end, side)
        if is_closed(found) and not found.has(sympy.sign):
            return number_of(ranges.without_signs(found))
    raise InputError("The formula has no finite limit at an end of its range, or none was found.")


def inverses(formula: Expr, name: str, target: Number) -> list[Number]:
    """The values of `name` at which a formula is `target`, as far as they have closed forms. Some may be false."""
    x, ranges, found = sympy.Dummy(real=True), current_ranges(), []
    with suppress(NoClosedForm):
        for root in roots(ranges.with_signs(to_sympy(formula, {name: x}) - number_to_sympy(target)), x):
            with suppress(InputError):  # It needs a function that we lack.
                found += [] if root.has(sympy.I) else [number_of(ranges.without_signs(root))]
    return found


def family_of(density: Number, name: str, support: Sequence[Bound], ranges: Ranges) -> Distribution | None:
    """The member of a family that has this density or pmf in the letter `name`, on this support."""
    letter, ends = ranges[name], [-sympy.oo, sympy.oo]
    for bound in support:
        ends[bound.relation.startswith("<")] = bound.point
    families: list[Family] = []
    for family in map(find, _PMFS if letter.whole else _DENSITIES):
        families += [family, family.recounted()] if family.recounted else [family]
    with suppress(NoClosedForm, NoMethod), within_budget(_SECONDS_TO_MATCH), within(ranges), keeping_formulas():
        shape = _shape(number_to_sympy(density), letter.symbol)
        for family in families:
            with suppress(InputError, Undecided, MustBeWhole):
                for values in _parameters(family, shape, letter.symbol, ends):
                    with suppress(InputError):
                        member = Distribution.of(family, **values)
                        if is_zero(member.formula(family.density, Sym("x", value_of(name))).value - density):
                            return member
    return None


def _shape(density: Symbolic, x: Symbolic) -> Symbolic:
    """f′(x)/f(x), or for a count f(x + 1)/f(x). It has no constant factor, and is rational in x and ln x."""
    if x.is_integer:
        found = term_ratio(density, x)
    else:
        powers = (factor.as_base_exp() for factor in sympy.Mul.make_args(sympy.factor_terms(density)))
        found = sympy.Add(*((exponent * sympy.log(base)).diff(x) for base, exponent in powers))
    if found is None or not (found := found.xreplace({sympy.log(x): _LOG})).is_rational_function(x, _LOG):
        raise NoClosedForm
    return found


_LOG = sympy.Dummy("ln")


def _is_never_zero(gap: Symbolic) -> bool:
    return bool(gap.is_number or gap.has(sympy.oo, -sympy.oo))


def _parameters(family: Family, shape: Symbolic, x: Symbolic, ends: list[Symbolic]) -> Iterator[dict[str, Number]]:
    """The values of a family's parameters that give it this shape and these ends."""
    unknowns = {parameter.name: sympy.Dummy(parameter.name, real=True) for parameter in family.parameters}
    own_ends = [to_sympy(as_expr(end), unknowns) for end in family.support(*map(Sym, unknowns))]
    gaps = [own - end for own, end in zip(own_ends, ends, strict=True) if own != end]
    if any(map(_is_never_zero, gaps)):
        return
    own = _shape(to_sympy(family.density(Sym("\0"), *map(Sym, unknowns)), {"\0": x, **unknowns}), x)
    difference = sympy.Poly(sympy.numer(sympy.together(own - shape)), x, _LOG)
    for found in solutions([*gaps, *difference.coeffs()], list(unknowns.values()), checked=False):
        if len(found) == len(unknowns):
            yield {unknown.name: number_of(sympy.factor(value)) for unknown, value in found.items()}
