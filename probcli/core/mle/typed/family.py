"""The record of a typed model: a `Family` like any other, whose parameters are the model's letters."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, NoReturn

from probcli.core.errors import InputError
from probcli.core.families.distribution import Distribution
from probcli.core.families.estimator import Estimator, X
from probcli.core.families.family import Family, Formula
from probcli.core.families.parameters import Parameter
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import (
    MULTIPLY,
    Call,
    Expr,
    Num,
    Operator,
    Sym,
    as_expr,
    evaluate,
    rewrite,
    swapped,
    symbols,
)
from probcli.core.formula.notation import subscript
from probcli.core.mle.typed.accumulate import CHECKED_DIGITS, accumulate
from probcli.core.mle.typed.pieces import DensityPiece, Values, as_one_formula, indicators
from probcli.core.numeric.numbers import is_finite
from probcli.core.numeric.real import Number

# What a parameter of a typed model means.
LETTER = "a letter of the model"


class TypedLaw(NamedTuple):
    """A law in terms of its letters. `anchor` is a point at which it is one, and it stays one while every one of
    the `conditions` is 0 or more.

    A table of `labels` has the values 0, 1, … for them. A family with formulas as `arguments` is the `base`.
    `constant` is the equation of what the formula was multiplied by, if it did not have a total of 1.
    """

    pieces: Sequence[DensityPiece]
    discrete: bool
    anchor: Values
    conditions: Sequence[Expr] = ()
    labels: tuple[str, ...] = ()
    base: Family | None = None
    arguments: Sequence[Expr] = ()
    constant: Expr | None = None

    @property
    def is_table(self) -> bool:
        """Whether it lists its values one by one."""
        return all(piece.is_point for piece in self.pieces)

    def member(self, values: Values) -> Distribution:
        """The `base` family's distribution at these values of the letters."""
        assert self.base
        pairs = zip(self.base.parameters, self.arguments, strict=True)
        return Distribution(self.base, {parameter.name: evaluate(argument, values) for parameter, argument in pairs})

    def cdf(self, values: Values, x: Number) -> Number:
        """P(X ≤ x), at these values of the letters."""
        if self.base:
            return self.member(values).cdf(x)
        reached = [piece for piece in self.pieces if piece.ends(values)[0] <= x]
        parts = [piece._replace(high=Num(min(x, piece.ends(values)[1]))) for piece in reached]
        return accumulate(parts, values, self.discrete)

    def sf(self, values: Values, x: Number) -> Number:
        """P(X > x)."""
        return self.member(values).sf(x) if self.base else 1 - self.cdf(values, x)

    def mean(self, values: Values, term: Expr = X) -> Number:
        """E[term], to a few digits: enough to start a search from."""
        weighted = [piece._replace(formula=term * piece.formula) for piece in self.pieces]
        return accumulate(weighted, values, self.discrete, CHECKED_DIGITS)

    def variance(self, values: Values) -> Number:
        """Var[X], to as few digits as the mean."""
        return self.mean(values, (X - self.mean(values)) ** 2)

    @property
    def counts(self) -> dict[Expr, Sym]:
        """The symbol for how many observations are in each piece, by its indicator, where the pieces don't move."""
        if len(self.pieces) == 1 or any(symbols(piece.low) or symbols(piece.high) for piece in self.pieces):
            return {}
        return dict(zip(indicators(self.pieces), map(Sym, self._names_of_counts()), strict=True))

    def _names_of_counts(self) -> list[str]:
        """By label, n(A); by value, n₀; or else by place, N₁."""
        if self.labels:
            return [f"n({label})" for label in self.labels]
        values = [piece.low.value for piece in self.pieces]
        if self.is_table and all(value in range(100) for value in values):
            return [f"n{subscript(value)}" for value in values]
        return [f"N{subscript(place)}" for place in range(1, len(values) + 1)]


def _under_one_root(node: Expr) -> Expr | None:
    """Tidy what writing the sd as √σ² leaves behind."""
    match node:
        case Call("^", (Call("sqrt", (square,)), Num(2))):
            return square
        case Call("*", (Call("sqrt", (first,)), Call("sqrt", (second,)))):
            return ops.sqrt(MULTIPLY(second, first))
    return None


def law_of(base: Family, arguments: Sequence[Expr], anchor: Values) -> TypedLaw:
    """A named family, with formulas for its parameters."""
    conditions = []
    for parameter, argument in zip(base.parameters, arguments, strict=True):
        low, high = parameter.domain.low, parameter.domain.high
        conditions += [gap for end, gap in ((low, argument - low), (high, high - argument)) if is_finite(end)]
    first, last = map(as_expr, base.support(*arguments))
    whole = DensityPiece(first, last, rewrite(base.density(X, *arguments), _under_one_root))
    return TypedLaw([whole], base.discrete, anchor, conditions, base=base, arguments=arguments)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class TypedFamily(Family):
    """Its name is the model as it was typed, and its title the law alone, without the ranges after it.

    `written` is the same as a formula, to be typeset.
    """

    law: TypedLaw
    written: Expr


def _not_offered(*arguments: Any) -> NoReturn:
    raise InputError("That is offered for the named families, and not for a typed model.")


def family_of(text: str, title: str, written: Expr, law: TypedLaw, parameters: Sequence[Parameter]) -> TypedFamily:
    """The record for a law that was typed as `text`, with its letters as the `parameters`."""
    letters = [Sym(parameter.symbol) for parameter in parameters]

    def formula(tree: Expr, *first: Sym) -> Formula:
        """The tree as a family's formula, which takes the `first` symbols and then the letters."""
        return lambda *given: swapped(tree, dict(zip([*first, *letters], map(as_expr, given), strict=True)))

    def computed(method: Callable[..., Number]) -> Formula:
        """A quantity that has no formula. `method` takes the values of the letters, after that of x if there is one."""

        def apply(*values: Number) -> Number:
            count = len(values) - len(letters)
            return method(dict(zip(law.anchor, values[count:], strict=True)), *values[:count])

        return Operator(method.__name__, apply)

    low, high = formula(law.pieces[0].low), formula(law.pieces[-1].high)
    return TypedFamily(
        name=text,
        title=title,
        about="A typed model.",
        example="",
        parameters=tuple(parameters),
        discrete=law.discrete,
        support=lambda *given: (low(*given), high(*given)),
        outcomes=tuple(piece.low.value for piece in law.pieces) if law.is_table else (),  # type: ignore[misc]
        density=formula(as_one_formula(law.pieces), X),
        cdf=computed(law.cdf),
        sf=computed(law.sf),
        mean=computed(law.mean),
        variance=computed(law.variance),
        sample=_not_offered,
        scipy="",
        r="",
        estimator=Estimator(intervals=_exact_intervals(law)),
        law=law,
        written=written,
    )


def _exact_intervals(law: TypedLaw) -> Any:
    """A family keeps its exact intervals if its parameters are only renamed. A normal's second may be a variance."""
    kind = law.base.estimator.intervals if law.base and law.base.estimator else ""
    letters = [Sym(letter) for letter in law.anchor]
    if kind == "normal" and len(letters) == 2:
        return kind if list(law.arguments) in (letters, [letters[0], ops.sqrt(letters[1])]) else ""
    return kind if len(letters) == 1 and list(law.arguments) == letters else ""
