"""The questions that are about a whole law, such as pdf(X + Y) and median(X)."""

from typing import TypeGuard

from probcli.core.formula.expr import Call, Expr, Operator

# Their operands are a subject and, if it was typed, a value of it or a quantile's probability.
LAW_QUESTIONS = {name: Operator(name) for name in ("pdf", "pmf", "cdf", "mgf", "quantile", "median")}
# The three that can also define a variable, after ~.
FORMULAS = ("pdf", "pmf", "cdf")
# What a pdf and a pmf come to once they have a value: f(Y = y | condition) and P(Y = y | condition).
DENSITY = Operator("density", None, "f(#1)", r"f\left(#1\right)")
MASS = Operator("mass", None, "P(#1)", r"P\left(#1\right)")


def is_about_law(tree: Expr) -> TypeGuard[Call]:
    return isinstance(tree, Call) and (tree.name in LAW_QUESTIONS or tree.name in (DENSITY.name, MASS.name))


def is_typed_formula(tree: Expr) -> bool:
    """Whether it is a pdf, pmf or cdf after ~. In one, x stands for the value of X, and is no letter."""
    return isinstance(tree, Call) and tree.name.lower() in FORMULAS
