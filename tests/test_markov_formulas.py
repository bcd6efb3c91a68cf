"""Chains with a letter for the number of steps, or for the ends of a walk, against SymPy's matrices."""

import pytest
import sympy

import probcli
from probcli.core.errors import InputError

R = sympy.Rational


@pytest.mark.parametrize(
    "matrix",
    [
        "1-a,a; b,1-b",
        "a/(a+b),b/(a+b); 1/2,1/2",
        "0,1; 1,0",
        "1/3,2/3; 1/3,2/3",
        "0,1/2,1/2; 1/2,0,1/2; 1/2,1/2,0",
        "1,0,0; 1/4,1/2,1/4; 0,0,1",
    ],
)
def test_a_formula_in_the_steps_is_the_power_of_the_matrix(matrix):
    result, at = probcli.markov(matrix=matrix, steps="n"), {"a": R(1, 5), "b": R(2, 7)}
    rows = sympy.Matrix([sympy.sympify(row) for row in matrix.split(";")]).subs(at)
    found = sympy.Matrix([[sympy.sympify(x) for x in row.values()] for row in result.formulas["power"].values()])
    for n in range("n ≥ 1" in result.render(), 6):
        assert found.subs({**at, "n": n}) == rows**n


@pytest.mark.parametrize(("low", "high", "start"), [("0", "m", "k"), ("-k", "m-k", "0"), ("0", "5", "k")])
@pytest.mark.parametrize("p", [R(1, 2), R(1, 3)])
@pytest.mark.parametrize("is_letter", [True, False])
def test_ruin_in_letters_solves_the_first_step_equations(low, high, start, p, is_letter):
    result = probcli.markov(walk=f"{low}..{high}", start=start, p="p" if is_letter else str(p))
    result.render()
    visits = (sympy.eye(4) - sympy.Matrix(4, 4, lambda i, j: {1: p, -1: 1 - p}.get(j - i, 0))).inv()
    formulas = [*result.formulas["absorption"][start].values(), result.formulas["time"][start]]
    for k in range(1, 5):
        found = [sympy.sympify(formula).subs({"k": k, "m": 5, "p": p}) for formula in formulas]
        assert found == [visits[k - 1, 0] * (1 - p), visits[k - 1, 3] * p, sum(visits[k - 1, :])]


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"matrix": "0,1,0; 0,0,1; 1,0,0", "steps": "n"}, "roots in them"),
        ({"matrix": "1/2,1/2,0; 0,1/2,1/2; 0,0,1", "steps": "n"}, "too few eigenvectors"),
        ({"matrix": "1-a,a,0; 0,1-b,b; 0,0,1", "steps": "n"}, "two eigenvalues meet"),
        ({"matrix": "1-n,n; 1,0", "steps": "n"}, "a letter of its own"),
        ({"walk": "0..N", "start": "N"}, "between the ends"),
        ({"walk": "0..N", "steps": 3}, "--steps"),
        ({"walk": "0..N", "p": 1}, "between 0 and 1"),
        ({"walk": "0..n", "p": "n"}, "a letter of its own"),
    ],
)
def test_what_has_no_formula_is_refused(options, reason):
    with pytest.raises(InputError, match=reason):
        probcli.markov(**options)


def test_the_constants_come_with_the_equations_that_fix_them():
    working = probcli.markov(matrix="1/2,1/2,0; 1/4,1/2,1/4; 0,1/2,1/2", start="1", steps="n").render()
    # The eigenvalues are 1, 0 and 1/2, and the chain is back at the start with chances 1, 1/2 and 1/4 + 1/8.
    for equation in ("c₁ + c₂ + c₃ = 1", "c₁ + c₃/2 = 1/2", "c₁ + c₃/4 = 3/8"):
        assert equation in working


def test_no_basis_of_eigenvectors_is_claimed_where_there_is_none():
    result = probcli.markov(matrix="1/2,1/2,0; 0,1/2,1/2; 0,0,1", start="2", steps="n")
    assert sympy.sympify(result.formulas["after"]["2"]) == R(1, 2) ** sympy.Symbol("n")
    assert "basis" not in result.render()
