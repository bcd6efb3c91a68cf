"""E[aX + bY + c] and Var[aX + bY + c], for a formula that is linear in its columns."""

from collections.abc import Callable, Mapping
from itertools import combinations

from probcli.core.formula.algebra import Summand, combination, expanded, terms, tree
from probcli.core.formula.expr import Call, Expr, Num, Sym, evaluate, symbols
from probcli.core.moments.summary import Rows
from probcli.core.numeric.numbers import divide, magnitude
from probcli.core.numeric.real import Number
from probcli.core.solution.work import Work

_MOST_COLUMNS = 8


def slopes_of(formula: Expr) -> dict[Sym, Number]:
    """What multiplies each column. Empty unless the formula is linear, and neither a bare column nor a long sum."""
    slopes: dict[Sym, Number] = {Sym(name): 0 for name in symbols(formula)}
    if not isinstance(formula, Call) or len(slopes) > _MOST_COLUMNS:
        return {}
    for term in expanded(terms(formula)):
        match [pair for pair in term.factors if symbols(pair[0])]:
            case [(Sym() as column, 1)]:
                slopes[column] += evaluate(tree([term]), {column.name: 1})
            case [_, *_]:
                return {}
    return slopes


def state_rules(work: Work, rows: Rows, formula: Expr, divisor: Number, write: Callable[[Expr], str]) -> None:
    """The steps for a linear formula's mean and variance, from those of its columns. `write` names each."""
    slopes = slopes_of(formula)
    means: list[Summand] = [(a, Sym(f"E[{write(x)}]", divide(rows.total(x), rows.n))) for x, a in slopes.items()]
    # Multiplied out first, as x²/x has no value at 0.
    if constant := evaluate(tree(expanded(terms(formula))), dict.fromkeys(symbols(formula), 0)):
        means.append((constant,))
    work.let(f"E[{write(formula)}]", combination(means), "Linearity of expectation")

    def covariance(x: Sym, y: Sym) -> Sym:
        name = f"Var[{write(x)}]" if x == y else f"Cov[{write(x)}, {write(y)}]"
        return Sym(name, divide(rows.comoment(x, y), divisor))

    if divisor:
        rule = "A shift changes nothing, and a factor is squared." if len(slopes) == 1 else None
        work.let(f"Var[{write(formula)}]", _variance(slopes, covariance), "Variance of a linear function", remark=rule)


def _variance(slopes: Mapping[Sym, Number], covariance: Callable[[Sym, Sym], Sym]) -> Expr:
    """a²·Var[X] + b²·Var[Y] + 2ab·Cov[X, Y]."""
    parts: list[Summand] = [
        (1, covariance(x, x) if a == 1 else Num(a) ** 2 * covariance(x, x)) for x, a in slopes.items()
    ]
    for (x, a), (y, b) in combinations(slopes.items(), 2):
        sizes: list[Expr] = [Num(size) for size in map(magnitude, (a, b)) if size != 1]
        factors = [*sizes, covariance(x, y)]
        parts.append((-2 if a * b < 0 else 2, *factors))
    return combination(parts)
