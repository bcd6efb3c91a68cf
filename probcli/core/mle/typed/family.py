"""The record of a typed model: a `Family` like any other, whose parameters are the model's letters."""

from collections.abc import Callable, Mapping, Sequence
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
    Operand,
    Operator,
    Sym,
    as_expr,
    evaluate,
    rewrite,
    symbols,
)
from probcli.core.formula.notation import subscript
from probcli.core.mle.solving import replaced
from probcli.core.mle.typed.accumulate import accumulate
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
        return all(piece.low == piece.high for piece in self.pieces)

    def member(self, values: Values) -> Distribution:
        """The `base` family's distribution at these values of the letters."""
        assert self.base
        pairs = zip(self.base.parameters, self.arguments, strict=True)
        return Distribution(self.base, {parameter.name: evaluate(argument, values) for parameter, argument in pairs})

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


def under_one_root(node: Expr) -> Expr | None:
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
    whole = DensityPiece(first, last, rewrite(base.density(X, *arguments), under_one_root))
    return TypedLaw([whole], base.discrete, anchor, conditions, base=base, arguments=arguments)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class TypedFamily(Family):
    """Its name is the model as it was typed, and its title the law alone, without the ranges after it."""

    law: TypedLaw


def _not_offered(*arguments: Any) -> NoReturn:
    raise InputError("That is offered for the named families, and not for a typed model.")


def family_of(text: str, title: str, law: TypedLaw, parameters: Sequence[Parameter]) -> TypedFamily:
    """The record for a law that was typed as `text`, with its letters as the `parameters`."""
    letters = [Sym(parameter.symbol) for parameter in parameters]

    def formula(tree: Expr, *first: Sym) -> Formula:
        """The tree as a family's formula, which takes the `first` symbols and then the letters."""
        return lambda *given: replaced(tree, dict(zip([*first, *letters], map(as_expr, given), strict=True)))

    known = _of_base(law, letters) if law.base else _by_summing(law, letters)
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
        cdf=formula(known["cdf"], X),
        sf=formula(known["sf"], X),
        mean=formula(known["mean"]),
        variance=formula(known["variance"]),
        sample=_not_offered,
        scipy="",
        r="",
        estimator=Estimator(intervals=_exact_intervals(law)),
        law=law,
    )


def _exact_intervals(law: TypedLaw) -> Any:
    """A family keeps its exact intervals if its parameters are only renamed. A normal's second may be a variance."""
    kind = law.base.estimator.intervals if law.base and law.base.estimator else ""
    letters = [Sym(letter) for letter in law.anchor]
    if kind == "normal" and len(letters) == 2:
        return kind if list(law.arguments) in (letters, [letters[0], ops.sqrt(letters[1])]) else ""
    return kind if len(letters) == 1 and list(law.arguments) == letters else ""


def _lazily(name: str, compute: Callable[[Values], Number], letters: Sequence[Sym]) -> Expr:
    """A quantity that has no formula, and is computed from the values of the `letters`."""
    names = [letter.name for letter in letters]
    return Operator(name, lambda *values: compute(dict(zip(names, values, strict=True))))(*letters)


def _of_base(law: TypedLaw, letters: Sequence[Sym]) -> Mapping[str, Expr]:
    """The named family's formulas may look at values, so they are put together only once there are some."""
    base, member = law.base, law.member
    assert base

    def moment(value: Number | None) -> Number:
        if value is None:
            raise InputError(f"This {base.name} has no such moment.")
        return value

    return {
        "cdf": _lazily("F", lambda values: member(values).cdf(values[X.name]), [X, *letters]),
        "sf": _lazily("S", lambda values: member(values).sf(values[X.name]), [X, *letters]),
        "mean": _lazily("E", lambda values: moment(member(values).mean()), letters),
        "variance": _lazily("Var", lambda values: moment(member(values).variance()), letters),
    }


def _by_summing(law: TypedLaw, letters: Sequence[Sym]) -> Mapping[str, Expr]:
    def below(values: Values) -> Number:
        x = values[X.name]
        reached = [piece for piece in law.pieces if piece.ends(values)[0] <= x]
        parts = [piece._replace(high=Num(min(x, piece.ends(values)[1]))) for piece in reached]
        return accumulate(parts, values, law.discrete)

    def average(term: Operand) -> Expr:
        weighted = [piece._replace(formula=term * piece.formula) for piece in law.pieces]
        return _lazily("E", lambda values: accumulate(weighted, values, law.discrete, digits=8), letters)

    cdf = _lazily("F", below, [X, *letters])
    return {"cdf": cdf, "sf": 1 - cdf, "mean": average(X), "variance": average(X**2) - average(X) ** 2}
