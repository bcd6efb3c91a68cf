from fractions import Fraction

import mpmath
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import close

from probcli.core.formula import operators as ops
from probcli.core.formula.algebra import collected, expanded, terms, tidied, tree
from probcli.core.formula.calculus import derivative, logarithm, softplus, trigamma
from probcli.core.formula.expr import Num, Sym, evaluate
from probcli.core.formula.notation import text_of
from probcli.core.numeric.real import real, working_digits

X, A = Sym("x"), Sym("a")
POINT = {"x": Fraction(7, 10), "a": Fraction(13, 4)}

rational_formulas = st.recursive(
    st.sampled_from([X, A, Num(2), Num(Fraction(-1, 3))]),
    lambda inner: st.one_of(
        st.builds(lambda u, v: u + v, inner, inner),
        st.builds(lambda u, v: u - v, inner, inner),
        st.builds(lambda u, v: u * v, inner, inner),
        st.builds(lambda u, v: u / (1 + v**2), inner, inner),
        st.builds(lambda u: -(u**2), inner),
    ),
    max_leaves=8,
)


def value(formula):
    with working_digits(30):
        return real(evaluate(formula, POINT)).mid


@settings(max_examples=150, derandomize=True, deadline=None)
@given(rational_formulas)
def test_rearranging_a_formula_keeps_its_value(formula):
    rearranged = tidied(formula), tree(expanded(terms(formula))), tree(collected(terms(formula)))
    assert {evaluate(other, POINT) for other in rearranged} == {evaluate(formula, POINT)}


@pytest.mark.parametrize(
    ("formula", "function"),
    [
        ((X / A) ** A * ops.ln(X), lambda x, a: (x / a) ** a * mpmath.log(x)),
        (ops.log_gamma(A + X) - ops.digamma(A / 2), lambda x, a: mpmath.loggamma(a + x) - mpmath.digamma(a / 2)),
        (softplus(-A * X) / ops.sqrt(A + X), lambda x, a: mpmath.log1p(mpmath.exp(-a * x)) / mpmath.sqrt(a + x)),
        (ops.log1p(X**2 / A) * ops.absolute(X - A), lambda x, a: mpmath.log1p(x**2 / a) * abs(x - a)),
        (ops.one_minus_exp(-A) * ops.maximum(X, A**2), lambda x, a: (1 - mpmath.exp(-a)) * max(x, a**2)),
        (ops.maximum(X, 2 * A, A**2) + ops.minimum(A), lambda x, a: max(x, 2 * a, a**2) + a),
        (ops.minimum(A, 2 * A, X) + ops.minimum(9, 2 * A, 3 * A), lambda x, a: min(a, x) + min(9, 2 * a)),
    ],
)
def test_derivatives_agree_with_mpmath(formula, function):
    with mpmath.workdps(40):
        expected = mpmath.diff(lambda a: function(mpmath.mpf("0.7"), a), mpmath.mpf("3.25"))
        assert close(value(derivative(formula, "a")), expected, 1e-22)


@pytest.mark.parametrize(
    "formula",
    [
        A**X * ops.exp(-A) / ops.factorial(X),
        ops.choose(X + A - 1, X) * ops.sqrt(A) / (2 * ops.PI * ops.gamma(A)),
        (1 + ops.exp(X)) ** -A * (1 + X / A),
    ],
)
def test_the_expanded_logarithm_is_the_logarithm(formula):
    assert close(value(logarithm(formula)), value(ops.ln(formula)), 1e-22)


@pytest.mark.parametrize("x", ["1e-20", "0.3", "63.9", "1e30"])
@pytest.mark.parametrize("digits", [20, 130])
def test_trigamma(x, digits):
    with mpmath.workdps(digits + 10), working_digits(digits):
        found = trigamma(Fraction(x)).value
        assert abs(mpmath.mpf(str(found.mid)) - mpmath.psi(1, mpmath.mpf(x))) <= mpmath.mpf(str(found.error))


def test_terms_that_share_a_function_are_put_together():
    assert text_of(tree(collected(terms(logarithm(X**A / X))))) == "(a − 1)·ln(x)"
