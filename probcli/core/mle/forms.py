"""Formulas rewritten as a textbook prints them."""

from fractions import Fraction

from probcli.core.families.estimator import X
from probcli.core.formula import operators as ops
from probcli.core.formula.algebra import alone, terms, tree
from probcli.core.formula.expr import Call, Expr, Num, Operator, Sym, evaluate, nodes, product_of, rewrite
from probcli.core.mle.likelihood import Likelihood
from probcli.core.mle.report import from_log
from probcli.core.numeric.numbers import power
from probcli.core.numeric.real import Number

_POWER_LAWS = ("proportion", "poisson", "exponential")
_BRACKETS = Operator("brackets", None, "(#1)", r"\left(#1\right)")
_DOUBLED: dict[Number, str] = {2: "⁴", 3: "⁶"}


def with_powers(formula: Expr) -> Expr:
    """With σ⁴ for (σ²)²."""

    def rule(node: Expr) -> Expr | None:
        match node:
            case Call("^", (Sym(name, value), Num(k))) if k in _DOUBLED and name.endswith("²") and len(name) <= 3:
                return Sym(name[:-1] + _DOUBLED[k], value and power(value, k))
        return None

    return rewrite(formula, rule)


def multiplied_out(likelihood: Likelihood) -> list[Expr]:
    """A likelihood in one parameter as a product of powers, then with the numbers in: p^70·(1 − p)^30.

    The list is empty for a likelihood that has no such form.
    """
    model = likelihood.model
    if (
        len(model.free) > 1
        or model.censored
        or not (model.estimator.intervals in _POWER_LAWS or model.family.name == "geometric")
    ):
        return []
    unknown = Sym(model.free[0].symbol)
    top: list[Expr] = []
    bottom: list[Expr] = []
    constants: dict[Expr, Expr | None] = {}
    for term in terms(model.formula):
        whole = tree([term])
        match [factor for factor, _ in term.factors if isinstance(factor, Call) and factor.name in ("ln", "Σ")]:
            case [Call("ln", (base,)) as logarithm, *_] | [_, Call("ln", (base,)) as logarithm]:
                top.append(base ** tree([term.times(alone(logarithm, Fraction(-1)))]))
            case [Call("Σ", (Call("ln C" | "ln !" as name, operands),)) as logarithm]:
                factor = (ops.choose if name == "ln C" else ops.factorial)(*operands)
                constant = _BRACKETS(ops.big_product(factor))
                constants[constant] = _constant(likelihood, factor, logarithm)
                (top if name == "ln C" else bottom).insert(0, constant)
            case _:
                top.append(ops.exp(whole))

    def number(node: Expr) -> Expr | None:
        if unknown in nodes(node) or (isinstance(node, Call) and node.name == "^"):
            return None
        return constants.get(node) or Num(likelihood.values([node])[0])

    formula = product_of(top) / bottom[0] if bottom else product_of(top)
    return [formula, rewrite(formula, number)] if all(constants.values()) else [formula]


def _constant(likelihood: Likelihood, factor: Call, logarithm: Expr) -> Expr | None:
    """Π `factor` with the numbers in. For a lone count it stays as a textbook leaves it: 11!, or C(10, 7)."""
    if likelihood.n == 1:
        known = likelihood.known({}) | {X.name: likelihood.sums.extremes[0]}
        return factor.operator(*(evaluate(operand, known) for operand in factor.args))
    value = from_log(likelihood.values([logarithm])[0])
    return Num(value) if value else None
