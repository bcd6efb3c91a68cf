"""The sum, mean, max or min of n independent copies of a variable."""

import math
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import accumulate, pairwise

from probcli.core.calc.language.trees import NoMethod, fold, int_if_whole
from probcli.core.calc.laws.kinds import Copies, FiniteLaw, Law, Named, Row
from probcli.core.calc.methods.enumeration import joint_law
from probcli.core.calc.methods.extremes import extreme_law
from probcli.core.calc.methods.identities import copy_of
from probcli.core.calc.methods.scope import Goal, Scope
from probcli.core.calc.methods.sum_families import addend, sum_of_copies
from probcli.core.errors import Limit
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import ADD, Expr, Sym
from probcli.core.numeric.numbers import divide, power
from probcli.core.numeric.real import Number, Real

SUM_SIZE = Limit(150_000_000, "bits in the exact distribution of a sum (about 3,000 dice)")
COPIES = Limit(100, "copies of a variable, where they have to be taken one by one")

# So few are written out, which may give an exact answer.
_FEW = 12


def tabulated(law: Copies) -> FiniteLaw | None:
    base, n = law.base.table, law.count
    if base is None:
        return None
    if law.kind in ("max", "min"):
        rows = _extreme(base, n, law.kind == "max")
    else:
        rows = _by_recurrence(base, n) or _one_by_one(base, n)
    if rows is None:
        return None
    if law.kind == "mean":
        rows = {(int_if_whole(divide(value, n)),): weight for (value,), weight in rows.items()}
    return FiniteLaw(law.names, rows, base.denominator**n, base.counted)


def _is_affordable(base: FiniteLaw, n: int, size: int) -> bool:
    return (
        size * (64 + n * base.denominator.bit_length()) <= SUM_SIZE.most and n * base.denominator.bit_length() < 10**5
    )


def _extreme(base: FiniteLaw, n: int, greatest: bool) -> dict[Row, Number] | None:
    """P(max ≤ x) = P(X ≤ x)ⁿ."""
    if not _is_affordable(base, n, len(base.rows)):
        return None
    rows = sorted(base.rows, reverse=not greatest)
    reached = [0, *(power(w, n) if isinstance(w, Real) else w**n for w in accumulate(base.rows[row] for row in rows))]
    return dict(sorted(zip(rows, (high - low for low, high in pairwise(reached)), strict=True)))


def _by_recurrence(base: FiniteLaw, n: int) -> dict[Row, Number] | None:
    """The coefficients of A = Pⁿ, each from those before it by A′·P = n·P′·A, for values on a grid."""
    weights = {value: weight for (value,), weight in base.rows.items() if type(weight) is int}
    if len(weights) < len(base.rows) or any(isinstance(value, Real) for value in weights):
        return None
    least = min(weights)
    scale = math.lcm(*(value.denominator for value in weights))
    step = int_if_whole(Fraction(math.gcd(*(int((value - least) * scale) for value in weights)) or 1, scale))
    terms = sorted((int((value - least) // step), weight) for value, weight in weights.items())
    size = n * terms[-1][0] + 1
    if not _is_affordable(base, n, size) or size * len(terms) > 3_000_000:
        return None
    (_, first), *rest = terms
    found = [first**n]
    for k in range(1, size):
        found.append(sum(((n + 1) * j - k) * weight * found[k - j] for j, weight in rest if j <= k) // (k * first))
    return {(int_if_whole(n * least + k * step),): weight for k, weight in enumerate(found) if weight}


def _one_by_one(base: FiniteLaw, n: int) -> dict[Row, Number] | None:
    if n > COPIES.most:
        return None
    tables = [replace(base, names=(str(i),)) for i in range(n)]
    try:
        return dict(sorted(joint_law([ADD(*(Sym(table.names[0]) for table in tables))], tables).rows.items()))
    except NoMethod:
        return None


def _closed(scope: Scope, base: Named, count: int, name: str) -> Law:
    total = sum_of_copies(scope.work, name, base, count, averaged=False)
    assert total is not None
    return total


def spelled_out(scope: Scope, goal: Goal) -> Sym | None:
    """Copies with no table are put in terms of their closed sum, their max or min, or variables of their own."""
    law = next((law for law in goal.laws if isinstance(law, Copies) and not law.table), None)
    if law is None or any(law.names[0] in other.parents for other in goal.laws):
        return None
    (name,), base, count = law.names, law.base, law.count
    whole: Expr
    if law.kind == "mean" and isinstance(base, Named) and addend(base.distribution):
        whole = scope.define(law, f"Σ {base.names[0]}", partial(_closed, scope, base, count)) / count
        scope.use("a closed form for the sum")
    elif law.kind in ("max", "min") and isinstance(base, Named) and count > _FEW:
        make = partial(extreme_law, counts={base: count}, greatest=law.kind == "max")
        whole = scope.define(law, f"{law.kind}({base.names[0]})", make)
        tail, sign = ("F(t)", "≤") if law.kind == "max" else ("S(t)", ">")
        scope.work.state(f"Distribution of the {law.kind}", tail, Sym(f"P({base.names[0]} {sign} t)") ** count)
    elif count > COPIES.most:
        advice = "The mean and variance of a sum can still be asked for, for a normal approximation."
        raise replace(SUM_SIZE if base.table else COPIES, advice=advice).error()
    else:
        whole = {"max": ops.maximum, "min": ops.minimum}.get(law.kind, ADD)(
            *(copy_of(scope, law, i + 1) for i in range(count))
        )
        whole = whole / count if law.kind == "mean" else whole
    known = {name: whole}
    return scope.restate(goal, "In terms of the copies", fold(goal.g, known), fold(goal.event, known))
