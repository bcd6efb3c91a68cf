"""Copies with no table, put in terms of variables that the other methods know."""

from functools import partial

from probcli.core.calc.language.trees import fold
from probcli.core.calc.laws.copies import COPIES, SUM_SIZE, Copies
from probcli.core.calc.laws.kinds import Law, parents_of
from probcli.core.calc.methods.extremes import extreme_variable
from probcli.core.calc.methods.moments import copy_of
from probcli.core.calc.methods.scope import Goal, Scope
from probcli.core.calc.methods.sum_families import sum_of_copies
from probcli.core.errors import NoMethod
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import ADD, Expr, Sym


def spelled_out(scope: Scope, goal: Goal) -> Sym:
    """As their closed sum, as their max or min with a law of its own, or one by one."""
    law = next((law for law in goal.laws if isinstance(law, Copies) and not law.table), None)
    if law is None or law.names[0] in parents_of(goal.laws):
        raise NoMethod
    known = {law.names[0]: _as_one_variable(scope, law) or _one_by_one(scope, law)}
    return scope.restate(goal, "In terms of the copies", fold(goal.integrand, known), fold(goal.event, known))


def _as_one_variable(scope: Scope, law: Copies) -> Expr | None:
    """A sum that has a closed form was given it by its definition, but a mean of counts is in no family."""
    with scope.attempt():
        if law.is_extreme:
            return extreme_variable(scope, law, f"{law.kind}({law.base.names[0]})", {law.base: law.count}, law.kind)
        scope.use("a closed form for the sum")
        return scope.define(law, f"Σ {law.base.names[0]}", partial(_closed_sum, scope, law)) / law.count
    return None


def _closed_sum(scope: Scope, law: Copies, name: str) -> Law:
    total = sum_of_copies(scope.work, name, law.base, law.count, averaged=False)
    if total is None or law.kind != "mean":
        raise NoMethod
    return total


def _one_by_one(scope: Scope, law: Copies) -> Expr:
    if not isinstance(law.count, int):
        raise NoMethod(f"The {law.kind} of this many copies has no known law. Try --approx normal, or give n a value.")
    if law.count > COPIES.most:
        advice = "The mean and variance of a sum can still be asked for, and --approx normal uses them."
        raise (SUM_SIZE if law.base.table else COPIES)._replace(advice=advice).error()
    combine = {"max": ops.maximum, "min": ops.minimum}.get(law.kind, ADD)
    whole = combine(*(copy_of(scope, law, index + 1) for index in range(law.count)))
    return whole / law.count if law.kind == "mean" else whole
