"""Laws whose definitions hold other variables or letters. The values were worked by hand."""

import pytest
import sympy

import probcli
from probcli.core.errors import InputError


@pytest.mark.parametrize(
    ("problem", "expected"),
    [
        ("N ~ die(3); X, Y, Z ~ multinomial(N, 0.2, 0.3, 0.5); Cov[X, Y]", "-2/25"),
        ("Q ~ uniform(0, 1); X, Y, Z ~ multinomial(4, Q/2, Q/2, 1 - Q); P(Z = 1)", "1/5"),
        ("M ~ normal(0, 1); X, Y ~ mvnormal(mean=(M, 2M), cov=((1, 0.5), (0.5, 1))); Cov[X, Y]", "5/2"),
        ("X ~ pdf(3x^2, 0, 1); Y ~ pdf(3y^2/X^3, 0, X); P(X > 2Y)", "1/8"),
        ("X ~ uniform(0, 1); Y ~ pdf(1/(1 - X), X < y < 1); E[Y]", "3/4"),
        ("X ~ exponential(1); Y ~ pdf(X*exp(-X*y), 0, inf); P(Y > 1)", "1/2"),
        ("X, Y ~ pmf(c*(x + y), 1, n); E[X]", "(7*n + 5)/12"),
        ("X, Y ~ pmf(exp(-2)/(x!*(y - x)!), 0 <= x <= y); E[Y]", "2"),
    ],
)
def test_values(problem, expected):
    result = probcli.calc(*problem.split("; "), time_limit=60)
    assert sympy.expand(sympy.sympify(result.formulas["value"]) - sympy.sympify(expected)) == 0


@pytest.mark.parametrize(
    ("problem", "words"),
    [
        ("X ~ uniform(0, 1); Y ~ pdf(2X, 0, 1); E[Y]", "total 1 for each value of X"),
        ("X ~ uniform(0, 1); Y ~ pdf((4y - X)/X^2, 0, X); E[Y]", "never below 0"),
        ("X ~ die(3); Y ~ pdf(1/X, 0, X); E[Y]", "density of its own"),
        ("X ~ uniform(0, 1); S ~ sum(3, pdf(1/X, 0, X)); E[S]", "constants"),
    ],
)
def test_refusals(problem, words):
    with pytest.raises(InputError, match=words):
        probcli.calc(*problem.split("; "))


def test_a_constant_is_found_from_the_total_probability():
    text = probcli.calc("X ~ pdf(c*x^2, 0, 2)", "P(X > 1)").render()
    assert text.index("cx² dx = 1") < text.index("1/c = ") < text.index("c = 3/8")


def test_a_typed_density_has_a_chart():
    assert "Density of X" in probcli.calc("X ~ pdf(c*x*exp(-x), 0, inf)", "P(X > 1)").render(full=True)
