"""A family's log-likelihood and its derivatives as formulas, worked out from the density before any data are seen."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from probcli.core.errors import InputError
from probcli.core.families.estimator import EVENTS, SIZE, Estimator, Formulas, X, total
from probcli.core.families.family import Family
from probcli.core.families.parameters import Parameter
from probcli.core.formula import operators as ops
from probcli.core.formula.algebra import (
    Term,
    alone,
    as_term,
    collected,
    combined,
    expanded,
    numerators,
    opened_terms,
    terms,
    tidied,
    tree,
)
from probcli.core.formula.calculus import derivative, differentiate, logarithm
from probcli.core.formula.conditions import gaps, switches
from probcli.core.formula.expr import (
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
from probcli.core.formula.notation import text_of
from probcli.core.mle.sums import CENSORED, OBSERVED, ArrayFunctions, SampleProgram, statistics_in
from probcli.core.mle.typed.family import TypedFamily, TypedLaw, law_of
from probcli.core.mle.typed.pieces import as_one_formula, factors_of
from probcli.core.numeric.numbers import is_finite, ln
from probcli.core.numeric.real import Number

Z, EXPOSURE = Sym("zᵢ"), Sym("t")
_DATA = {X.name, Z.name, OBSERVED.name, CENSORED.name}
_MOST_PROGRAMS = 200


@dataclass(frozen=True)
class Model:
    """A family of one variable, with the parameters that are `fixed`, by their names in `parameters`.

    A `single` observation needs no n in the formulas. With an `exposure`, it is a Poisson count over so long a time.
    The `lettered` parameters are known but stay letters, in a derivation: their fixed values only serve for checks.
    """

    family: Family
    fixed: Mapping[str, Number] = field(default_factory=dict)
    censored: bool = False
    single: bool = False
    exposure: Number | None = None
    lettered: frozenset[str] = frozenset()

    @cached_property
    def estimator(self) -> Estimator:
        """What the family's record says about fitting it."""
        assert self.family.estimator
        return self.family.estimator

    @property
    def is_typed(self) -> bool:
        """Whether the user typed the law, as in `uniform(0, theta)`, and did not just name a family."""
        return isinstance(self.family, TypedFamily)

    @cached_property
    def law(self) -> TypedLaw:
        """The law of one observation, in terms of `symbols`."""
        return self.family.law if isinstance(self.family, TypedFamily) else law_of(self.family, self.arguments, {})

    @cached_property
    def counts(self) -> dict[Expr, Sym]:
        """The symbol for how many observations are in each piece of a typed model, by the piece's indicator."""
        return self.law.counts

    @cached_property
    def closed_forms(self) -> dict[tuple[Parameter, ...], list[dict[Parameter, Expr]]]:
        """The solutions of a typed model's score equations that have been found so far, which all groups share."""
        return {}

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        """The family's own, except that the normal's second is its variance."""
        own = self.family.parameters
        if not self.estimator.form:
            return own
        other, form = self.family.spelling(self.estimator.form)
        worked = Parameter(form.name, form.symbol, form.meaning, other.domain)
        return tuple(worked if parameter is other else parameter for parameter in own)

    @cached_property
    def free(self) -> list[Parameter]:
        """The parameters that are to be estimated."""
        return [parameter for parameter in self.parameters if parameter.name not in self.fixed]

    @cached_property
    def symbols(self) -> list[Sym]:
        """A symbol for each of the `parameters`."""
        return [Sym(parameter.symbol) for parameter in self.parameters]

    @cached_property
    def arguments(self) -> list[Expr]:
        """What the family's formulas take, in terms of `symbols`."""
        forms = (self.family.spelling(parameter.name)[1] for parameter in self.parameters)
        own = [form.to_parameter(symbol) for form, symbol in zip(forms, self.symbols, strict=True)]
        return own if self.exposure is None else [own[0] * EXPOSURE]

    @cached_property
    def size(self) -> Sym:
        """The number of observations is n, unless a parameter is."""
        return self.spare("nN")

    def spare(self, letters: str) -> Sym:
        """The first of these letters that is no parameter, for the working to use."""
        return next(Sym(letter) for letter in letters if Sym(letter) not in self.symbols)

    def spelled(self, name: str, value: Expr) -> tuple[Parameter, Expr]:
        """The parameter that a name in any spelling sets, and its formula given that name's `value`."""
        own, form = self.family.spelling(name)
        parameter = self.parameters[self.family.parameters.index(own)]
        worked = self.family.spelling(parameter.name)[1]
        return parameter, value if worked.name == form.name else worked.from_parameter(form.to_parameter(value))

    def holding(self, values: Mapping[str, Number]) -> Model:
        """The same model, with more parameters fixed."""
        return replace(self, fixed={**self.fixed, **values})

    def checked(self, whole: bool = False) -> Model:
        """Itself, if there is something in it that can be estimated. With `whole`, a number of trials can."""
        name = self.family.name
        if "trials" in self.family.spellings and "n" not in self.fixed and not whole:
            raise InputError(
                f"{name} needs the number of trials, which is not estimated: give --trials 10 or --fix n=10."
            )
        if self.is_typed and not self.parameters:
            constant = f", as {text_of(self.law.constant)}" if self.law.constant else ""
            raise InputError(f"There is nothing to estimate in {name}{constant}. Write a letter for what is unknown.")
        if not self.free:
            raise InputError(
                f"--fix holds every parameter of {name}, so none is left to estimate. Try --compare instead."
            )
        for held, value in (("n", 0), ("p", 1)):
            if self.fixed.get(held) == value and not self.is_typed:
                raise InputError(
                    f"--fix {held}={value} leaves {name} only one possible value, and nothing to estimate."
                )
        return self

    def formulas(self, stated: Formulas, *first: object) -> dict[Parameter, Expr]:
        """Some of the estimator's formulas, for the free parameters."""
        size = EXPOSURE if self.exposure is not None else Num(1) if self.single else self.size
        names = {SIZE: size, EVENTS: EVENTS if self.censored else size}
        by_symbol: dict[Expr, Parameter] = {Sym(parameter.symbol): parameter for parameter in self.free}
        found = stated(*first, *self.symbols).items()
        named = {by_symbol[key]: swapped(as_expr(formula), names) for key, formula in found if key in by_symbol}
        return {parameter: tidied(formula) for parameter, formula in named.items()} if self.single else named

    @cached_property
    def solved(self) -> dict[Parameter, Expr]:
        """The maximum in each free parameter for which the family has a formula, when the others are known."""
        return self.formulas(self.estimator.solved)

    @cached_property
    def closed(self) -> bool:
        """Whether the estimator's formulas give every free parameter, each from those before it."""
        unknown = {parameter.symbol for parameter in self.free}
        for parameter, formula in self.solved.items():
            if unknown.isdisjoint(symbols(formula)):
                unknown.remove(parameter.symbol)
        return not self.free or (not unknown and (self.estimator.censored or not self.censored))

    @cached_property
    def standard(self) -> Expr | None:
        """What zᵢ stands for, in a family whose formulas are shorter and safer for it."""
        standard = self.family.standard
        return standard(X, *self.arguments) if standard and self.estimator.start(*self.symbols) else None

    def _with_z(self, expr: Expr) -> Expr:
        return swapped(expr, {self.standard: Z}) if self.standard else expr

    def without_z(self, expr: Expr) -> Expr:
        """The formula with zᵢ spelled out."""
        return swapped(expr, {Z: self.standard}) if self.standard else expr

    @cached_property
    def density(self) -> Expr:
        """The density or pmf of one observation."""
        return self._with_z(as_one_formula(self.law.pieces))

    @cached_property
    def log_survival(self) -> Expr:
        """ln P(X > xᵢ), which a censored observation contributes."""
        sf, start = self.family.sf, self.support[0]
        assert sf
        if self.estimator.log_tail:
            return self.estimator.log_tail(X, *self.arguments)
        if self.estimator.log_sf is None:
            point = ops.maximum(X, start) if symbols(start) else X
            return self._with_z(logarithm(sf(point, *self.arguments)))
        names = [symbol.name for symbol in (X, *self.symbols)]
        formula = sf(X, *self.arguments)

        def at(*values: Number) -> Number:
            return ln(evaluate(formula, dict(zip(names, values, strict=True))))

        return Operator("ln S", at, "ln S(#1)", r"\ln S\left(#1\right)")(X, *self.symbols)

    @cached_property
    def support(self) -> list[Expr]:
        """The least and the greatest value that an observation can have."""
        return [self.law.pieces[0].low, self.law.pieces[-1].high]

    @property
    def binary(self) -> bool:
        """Whether an observation is 0 or 1: a failure or a success."""
        return self.family.discrete and self.support == [Num(0), Num(1)] and not self.counts

    @property
    def is_normal(self) -> bool:
        """Whether an observation is itself normal, and not just its logarithm."""
        return self.estimator.intervals == "normal" and not is_finite(evaluate(self.support[0])) and not self.is_typed

    @cached_property
    def edges(self) -> dict[Parameter, int]:
        """The free parameters that are an end of the support: −1 for the lower, 1 for the upper."""
        ends = dict(zip(self.support, (-1, 1), strict=True))
        return {p: ends[symbol] for p in self.solved if (symbol := Sym(p.symbol)) in ends}

    @cached_property
    def formula(self) -> Expr:
        """The log-likelihood. Its Σ nodes are sums over the data, which a `Likelihood` evaluates."""
        parts = combined(expanded(terms(logarithm(self.density))))
        if self.censored:
            tail = combined(expanded(terms(self.log_survival)))
            # What an observed and a censored row have in common is summed over all rows.
            parts = [
                *(term if term in tail else alone(OBSERVED).times(term) for term in parts),
                *(alone(CENSORED).times(term) for term in tail if term not in parts),
            ]
        summed = collected(self._summed(parts))
        return tree(sorted(summed, key=lambda term: term.holds(*_DATA)))

    def _summed(self, parts: Iterable[Term]) -> Iterator[Term]:
        """Σ of each term, with whatever is the same in every row taken outside."""
        for term in parts:
            outside, summand = term.split(*_DATA)
            count = {Num(1): self.size, OBSERVED: EVENTS, **self.counts}.get(summand, total(summand))
            yield outside if self.single and summand == Num(1) else alone(count).times(outside)

    def is_in_sums(self, *parameters: Parameter) -> bool:
        """Whether any of these is inside a sum over the data in the log-likelihood."""
        inside = {name for call in statistics_in([self.formula]) for name in symbols(call)}
        return any(parameter.symbol in inside for parameter in parameters)

    def opened(self, expr: Expr, parameter: Parameter) -> Expr:
        """`expr` with the parameter taken out of each sum that is a polynomial in it: Σ (xᵢ − μ) is Σ xᵢ − nμ."""

        def rule(node: Expr) -> Expr | None:
            if isinstance(node, Call) and node.operator is total and parameter.symbol in symbols(node):
                return self.opened_sum(node.args[0])
            return None

        return rewrite(expr, rule)

    def summed(self, term: Expr) -> Expr:
        """Σ `term`, with whatever is the same in every row taken outside."""
        return tree(self._summed(expanded(terms(term))))

    def opened_sum(self, term: Expr) -> Expr:
        """The same, with squares and cubes multiplied out too."""
        return tree(self._summed(opened_terms(term)))

    @cached_property
    def moving_corners(self) -> list[Expr]:
        """Formulas in xᵢ that are 0 at a corner or a jump of the density, inside its support."""
        # A factor max(u, 0) has its corner where the support ends.
        ends = [factor for factor in factors_of(self.density) if isinstance(factor, Call) and Num(0) in factor.args]
        corners = [switch for switch in switches(self.density) if X.name in symbols(switch) and switch not in ends]
        limits = [end for piece in self.law.pieces for end in (piece.low, piece.high) if end not in self.support]
        found = [tree(numerators(gap)) for corner in corners for gap in gaps(corner)] + [X - limit for limit in limits]
        return list(dict.fromkeys(found))

    def slope(self, expr: Expr, parameter: Parameter) -> Expr:
        """∂`expr`/∂`parameter`. A sum of ln S, which has no derivative in closed form, counts as constant."""

        def known(node: Expr) -> list[Term] | None:
            if node == Z and self.standard:
                return terms(-Z / Sym(name) if parameter.name == "scale" else derivative(self.standard, name))
            if isinstance(node, Call) and node.name in ("ln S", "I", "within"):
                return []
            if isinstance(node, Call) and node.operator is total:
                return list(self._summed(differentiate([as_term(node.args[0])], name, known)))
            return None

        name = parameter.symbol
        return derivative(expr, name, known)

    @cached_property
    def _slopes(self) -> dict[tuple[Parameter, ...], Expr]:
        return {(): self.formula}

    def partial(self, *parameters: Parameter) -> Expr:
        """The log-likelihood differentiated in each of these in turn: one gives a score, and two a curvature."""
        if parameters not in self._slopes:
            self._slopes[parameters] = self.slope(self.partial(*parameters[:-1]), parameters[-1])
        return self._slopes[parameters]

    @cached_property
    def numerical_part(self) -> Expr | None:
        """The term of the log-likelihood that `partial` leaves out, to be differentiated numerically."""
        return total(CENSORED * self.log_survival) if self.censored and self.estimator.log_sf else None

    @cached_property
    def corners(self) -> dict[Parameter, Expr]:
        """The expected information in each free parameter in which the log-likelihood has corners."""
        found = self.formulas(self.estimator.information)
        if not self.censored:
            return found
        return {p: known + total(CENSORED * self.slope(self.log_survival, p) ** 2) for p, known in found.items()}

    @cached_property
    def _programs(self) -> dict[tuple[int, ...], tuple[SampleProgram, tuple[Expr, ...]]]:
        return {}

    def program(self, formulas: Sequence[Expr]) -> SampleProgram:
        """What computes these formulas. All groups share it."""
        # By the formulas' identity, as comparing them costs more than computing them. Holding them keeps it theirs.
        key = tuple(map(id, formulas))
        if key not in self._programs:
            if len(self._programs) > _MOST_PROGRAMS:
                self._programs.clear()
            self._programs[key] = SampleProgram([self.without_z(formula) for formula in formulas]), tuple(formulas)
        return self._programs[key][0]

    def array_functions(self) -> ArrayFunctions:
        """Float versions of the operators that are this model's own."""
        log_sf = self.estimator.log_sf
        if not self.censored or log_sf is None:
            return {}

        def function(*arrays: Any) -> Any:
            import scipy.special

            return log_sf(scipy.special, *arrays)

        return {"ln S": function}
