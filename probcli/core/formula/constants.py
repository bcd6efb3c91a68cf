"""A formula with no letters in its simplest form: e⁻¹·e⁻¹ is e⁻², and 2/√(2π) is √(2/π).

It is multiplied out into terms whose factors are powers of primes, of π, of e and of whatever has no rule. Like terms
then meet, and each is written as a textbook does. None of this needs SymPy.
"""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import reduce

from probcli.core.formula import operators as ops
from probcli.core.formula.algebra import Term, alone, as_term, combined, signed_sum, tree
from probcli.core.formula.expr import Call, Expr, Num, sum_of
from probcli.core.numeric.numbers import bits, magnitude
from probcli.core.numeric.real import Number

Sum = list[Term]

_ONE, _HALF = Fraction(1), Fraction(1, 2)
_E = ops.exp(1)
_MOST_PRODUCTS, _MOST_BITS, _GREATEST_PRIME = 60, 400, 1_000


def simplified(formula: Expr) -> Expr:
    """`formula`, which has fractions for its numbers and no symbols."""
    return _written(_terms(formula))


def _terms(formula: Expr) -> Sum:
    match formula:
        case Num(int() | Fraction() as number):
            return combined([Term(Fraction(number))])
        case Call("+", addends):
            return combined(term for addend in addends for term in _terms(addend))
        case Call("-", (left, right)):
            return _terms(left + -right)
        case Call("neg", (operand,)):
            return _times([Term(-_ONE)], _terms(operand))
        case Call("*", factors):
            return reduce(_times, map(_terms, factors))
        case Call("/", (top, bottom)):
            return _quotient(_terms(top), _terms(bottom))
        case Call():
            return _function(formula.operator(*map(simplified, formula.args)))
    return [alone(formula)]


def _function(call: Call) -> Sum:
    """A function whose arguments are already simplified."""
    match call:
        case Call("sqrt", (square,)):
            return _power(_terms(square), _HALF)
        case Call("^", (base, Num(int() | Fraction() as exponent))):
            return _power(_terms(base), Fraction(exponent))
        case Call("exp", (exponent,)):
            return reduce(_times, map(_exponential, _terms(exponent)), [Term(_ONE)])
        case Call("ln", (operand,)):
            return _logarithm(operand)
        case Call("abs", (operand,)):
            return _terms(operand if operand.value >= 0 else -operand)
        case Call("min" | "max", operands):
            return _terms((min if call.name == "min" else max)(operands, key=lambda operand: operand.value))
    return _by_definition(call)


def _by_definition(call: Call) -> Sum:
    match call:
        case Call("Φ cdf", (Call("Φ quantile", (level,)),)):
            return _terms(level)
    if call.operator.definition and (elementary := call.operator.definition(*call.args)) is not None:
        return _terms(elementary)
    return _terms(Num(value)) if isinstance(value := call.value, int | Fraction) else [alone(call)]


def _times(left: Sum, right: Sum) -> Sum:
    if len(left) * len(right) > _MOST_PRODUCTS and min(len(left), len(right)) > 1:
        left, right = [alone(_written(left))], [alone(_written(right))]
    return combined(_reduced(a.times(b)) for a in left for b in right)


def _reduced(term: Term) -> Term:
    """With the whole powers of each prime taken into the coefficient: 2^(3/2) is 2·√2."""
    result = Term(term.coefficient)
    for factor, power in term.factors:
        if (
            isinstance(factor, Num)
            and isinstance(factor.number, int)
            and abs(Fraction(power)) * bits(factor.number) < _MOST_BITS
        ):
            result = result.times(Term(Fraction(factor.number) ** math.floor(power)))
            power -= math.floor(power)
        result = result.times(alone(factor, power))
    return result


def _quotient(top: Sum, bottom: Sum) -> Sum:
    if len(bottom) == 1:
        return _times(top, _power(bottom, -_ONE))
    for lead in top:
        ratio = _times([lead], _power(bottom[:1], -_ONE))
        if not combined([*top, *_times(_times(ratio, bottom), [Term(-_ONE)])]):
            return ratio
    # Both sides are scaled so that the denominator has whole coefficients, and no power of e that all its terms share.
    unit = tuple(pair for pair in max(bottom, key=_nearness_to_one).factors if pair[0] == _E)
    scale = _power([Term(_content(bottom), unit)], -_ONE)
    top, bottom = _times(top, scale), _times(bottom, scale)
    return _times(top if len(top) < 2 else [alone(_written(top))], [alone(_written(bottom), -_ONE)])


def _nearness_to_one(term: Term) -> float:
    """How well a term serves as the unit of a sum: 1 best, and then the one nearest to it."""
    return -sum(abs(float(power)) if factor == _E else math.inf for factor, power in term.factors)


def _content(terms: Sum) -> Fraction:
    coefficients = [Fraction(term.coefficient) for term in terms]  # type: ignore[arg-type]
    return Fraction(math.gcd(*(c.numerator for c in coefficients)), math.lcm(*(c.denominator for c in coefficients)))


def _power(base: Sum, exponent: Fraction) -> Sum:
    if len(base) != 1:
        if exponent == 2 and len(base) <= 2:
            return _times(base, base)
        return [alone(_written(base), exponent)] if base else []
    (term,) = base
    if exponent.denominator == 1 and abs(exponent) * bits(_content(base)) < _MOST_BITS:
        return [_reduced(term.raised(exponent))]
    if exponent.denominator == 1 or not _is_positive(term):
        return [alone(_written(base), exponent)]
    return [_reduced(Term(_ONE, tuple((factor, power * exponent) for factor, power in _in_primes(term).factors)))]


def _is_positive(term: Term) -> bool:
    return term.coefficient > 0 and all(factor.value > 0 for factor, _ in term.factors)


def _in_primes(term: Term) -> Term:
    """A positive term, with its coefficient among the factors."""
    ratio = _content([term])
    above = (alone(Num(prime)) for prime in _prime_factors(ratio.numerator))
    below = (alone(Num(prime), -_ONE) for prime in _prime_factors(ratio.denominator))
    return reduce(Term.times, [*above, *below], Term(_ONE, term.factors))


def _prime_factors(number: int) -> Iterator[int]:
    """With repeats. What is left after the small primes counts as one."""
    for divisor in range(2, min(number, _GREATEST_PRIME)):
        while number % divisor == 0:
            yield divisor
            number //= divisor
    if number > 1:
        yield number


def _exponential(term: Term) -> Sum:
    multiple = Fraction(term.coefficient)  # type: ignore[arg-type]
    match term.factors:
        case ((Call("ln", (operand,)), 1),):
            return _power(_terms(operand), multiple)
    return [alone(ops.exp(_written([Term(_ONE, term.factors)])), multiple)]


def _logarithm(operand: Expr) -> Sum:
    terms = _terms(operand)
    if len(terms) != 1 or not _is_positive(terms[0]):
        return [alone(ops.ln(operand))]
    return combined(
        part
        for factor, power in _in_primes(terms[0]).factors
        for part in _times([Term(power)], _terms(factor.args[0]) if _is_exp(factor) else [alone(ops.ln(factor))])  # type: ignore[attr-defined]
    )


def _is_exp(factor: Expr) -> bool:
    return isinstance(factor, Call) and factor.name == "exp"


def _written(terms: Sum) -> Expr:
    """Positive terms first, and among those the plain number."""
    if not any(term.factors for term in terms):
        return Num(sum((term.coefficient for term in terms), Fraction(0)))
    if len(terms) > 1:
        terms = sorted(terms, key=lambda term: (term.coefficient < 0, bool(term.factors), -_size(term)))
    return signed_sum((term.coefficient < 0, _unsigned(term)) for term in terms)


def _size(term: Term) -> Number:
    return magnitude(_unsigned(Term(_ONE, term.factors)).value)


def _unsigned(term: Term) -> Expr:
    """One term without its sign, with all its square roots under one sign and all its exponentials as one."""
    if not term.factors:
        return Num(_content([term]))
    term = _with_roots_below(Term(_content([term]), term.factors))
    exponentials = [pair for pair in term.factors if _is_exp(pair[0])]
    roots = [pair for pair in term.factors if abs(pair[1]) == _HALF and pair not in exponentials]
    others = Term(term.coefficient, tuple(pair for pair in term.factors if pair not in roots + exponentials))
    return tree([others.times(_under_one_root(roots)).times(_as_one_exponential(exponentials))])


def _with_roots_below(term: Term) -> Term:
    """√5/5 is 1/√5."""
    for factor, power in term.factors:
        prime = factor.number if isinstance(factor, Num) and power == _HALF else None
        if isinstance(prime, int) and _content([term]).denominator % prime == 0:
            term = term.times(Term(Fraction(prime), ((factor, -_ONE),)))
    return term


def _under_one_root(roots: list[tuple[Expr, Fraction | int]]) -> Term:
    """√2/√π is √(2/π), and 1/(√2·√π) is 1/√(2π)."""
    side = 1 if any(power > 0 for _, power in roots) else -1
    radicand = reduce(
        Term.times, (as_term(factor).raised(Fraction(2 * side * power)) for factor, power in roots), Term(_ONE)
    )
    return alone(ops.sqrt(tree([radicand])), side) if roots else Term(_ONE)


def _as_one_exponential(exponentials: list[tuple[Expr, Fraction | int]]) -> Term:
    exponent = sum_of(power * factor.args[0] for factor, power in exponentials if isinstance(factor, Call))
    return alone(ops.exp(simplified(exponent))) if exponentials else Term(_ONE)
