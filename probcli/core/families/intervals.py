"""Intervals that several commands share."""

from fractions import Fraction
from functools import lru_cache

from probcli.core.families.functions import normal_quantile
from probcli.core.formula.expr import Expr, Level, Operand, Operator, Sym, as_expr
from probcli.core.formula.operators import sqrt
from probcli.core.numeric.real import Number, precision
from probcli.core.solution.work import Work

plus_minus = Operator("±", None, " ± ", r" \pm ", Level.SUM, (Level.SUM, Level.PRODUCT))


def quantile_operator(family: str, text: str, latex: str, *names: str) -> Operator:
    """A family's quantile as an operator, which takes q and then the parameters with these `names`."""

    # Groups of one size all ask for the same quantiles.
    @lru_cache(256)
    def at(digits: int, q: Number, *values: Number) -> Number:
        from probcli.core.families.distribution import Distribution

        return Distribution.of(family, **dict(zip(names, values, strict=True))).quantile(q)

    return Operator(f"{family} quantile", lambda *values: at(precision(), *values), text, latex)


t_quantile = quantile_operator("t", "T⁻¹(#1; #2)", r"T^{-1}\left(#1; #2\right)", "df")


def critical_z(work: Work, level: Number, sides: int = 2) -> Sym:
    """The step that finds z for an interval, or with one side for a bound."""
    covered = Sym("level", level)
    return work.let("z", normal_quantile((1 + covered) / 2 if sides == 2 else covered), "Critical value")


def _wilson_parts(k: Expr, n: Expr, z: Expr) -> tuple[Expr, Expr, Expr]:
    return k + z**2 / 2, z * sqrt(k * (n - k) / n + z**2 / 4), n + z**2


def wilson(successes: Operand, trials: Operand, z: Operand) -> tuple[Expr, Expr]:
    """The formulas of Wilson's lower and upper bound on a proportion; exactly 0 or 1 at the edges."""
    k, n = as_expr(successes), as_expr(trials)
    centre, half, scale = _wilson_parts(k, n, as_expr(z))
    positive = as_expr(z).value > 0
    return (
        as_expr(Fraction(0)) if positive and k.value == 0 else (centre - half) / scale,
        as_expr(Fraction(1)) if positive and k.value == n.value else (centre + half) / scale,
    )


def wilson_formula() -> Expr:
    """Both bounds in one formula, for k successes in n trials."""
    centre, half, scale = _wilson_parts(Sym("k"), Sym("n"), Sym("z"))
    return plus_minus(centre, half) / scale
