"""What stands after `~`: a family, a table of values, a formula, an urn, or copies of one of these."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any, TypeAlias

from probcli.core.calc.definitions import finite as tables
from probcli.core.calc.definitions.densities import read_density
from probcli.core.calc.language.names import Vocabulary, label_text
from probcli.core.calc.language.trees import Label, Value, compiled, fold, require_value, variables, written
from probcli.core.calc.laws.kinds import Copies, Dependent, FiniteLaw, Law, Named, involved
from probcli.core.calc.methods.enumeration import joint_law, tables_of
from probcli.core.calc.methods.hierarchy import checked
from probcli.core.calc.methods.identities import variance_of
from probcli.core.calc.methods.scope import Scope
from probcli.core.calc.methods.sum_families import sum_of_copies
from probcli.core.calc.questions import Questions
from probcli.core.calc.regions.polynomials import combination
from probcli.core.errors import InputError, unknown
from probcli.core.families import NAMES, canonical_name
from probcli.core.families.distribution import Distribution
from probcli.core.families.family import Family
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Call, Expr, Num, Operator, Sym, as_expr, rewrite
from probcli.core.formula.notation import subscript
from probcli.core.numeric.matrices import factorise
from probcli.core.numeric.numbers import is_finite
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import say
from probcli.core.solution.work import Work

# Reads a family's call, given the function that evaluates an argument.
CallReader: TypeAlias = Callable[[Expr, Callable[[Expr], Any]], tuple[Family, dict[str, Any]]]

_COPIES = ("sum", "mean", "max", "min")
_OWN = ("die", "coin", "discrete", "urn", "pdf", "pmf", *_COPIES)
_ABBREVIATIONS = {"n": "normal", "u": "uniform", "unif": "uniform", "exp": "exponential", "bin": "binomial"}
_ABBREVIATIONS |= {"poi": "poisson", "pois": "poisson", "ber": "bernoulli", "bern": "bernoulli", "geo": "geometric"}


def _call(tree: Expr) -> Call:
    """The parser reads a hyphen in a name as a minus."""
    match tree:
        case Call(name, args) if name.lower() in _ABBREVIATIONS:
            return Operator(_ABBREVIATIONS[name.lower()])(*args)
        case Sym(name):
            return Operator(name)()
        case Call("-", (Sym(first), Call(second, args))):
            return Operator(f"{first}-{second}")(*args)
        case Call(name) if name[0].isalpha():
            return tree
    raise InputError("After ~ write a distribution, such as die(6), normal(0, 1) or discrete(1=0.2, 2=0.8).")


def _scalar(tree: Expr) -> Expr:
    if isinstance(tree, Call) and tree.name in ("list", "set", "="):
        raise InputError(f"Expected one number, not {written(tree)}.")
    return tree


def _value(tree: Expr) -> Any:
    return require_value(compiled(_scalar(tree))(()))


class Definer:
    def __init__(self, vocabulary: Vocabulary, scope: Scope, read_call: CallReader) -> None:
        self.vocabulary, self.scope, self.read_call = vocabulary, scope, read_call

    def define(self, names: Sequence[str], tree: Expr) -> None:
        call = _call(tree)
        kind, laws = canonical_name(call.name) or call.name.lower(), list[Law]()
        if kind == "urn":
            laws = [tables.urn(names, [(key, _value(self._constant(count))) for key, count in self._entries(call)])]
        elif kind == "pdf":
            laws = read_density(self.vocabulary, self.scope, names, call)
        elif kind in ("mvnormal", "multinomial"):
            self._vector(names, self._distribution(self._resolved(call)))
        else:
            law = self._single(names[0], call)
            laws = [law, *map(law.renamed, names[1:])]
        for law in laws:
            self._add(law)

    def _add(self, law: Law) -> None:
        for name in law.names:
            self.scope.laws[name] = law
            levels = (
                law.levels(name) if isinstance(law, FiniteLaw) else law.labels if isinstance(law, Dependent) else ()
            )
            if isinstance(law, Named) and law.family.name == "bernoulli":
                self.vocabulary.binary.add(name)
            self.vocabulary.levels[name] = [level for level in levels if isinstance(level, str)]

    def _parameter(self, tree: Expr) -> Expr:
        match tree:
            case Call("list" | "set", parts):
                return tree.operator(*map(self._parameter, parts))
            case Call("=", (key, Sym(word))) if label_text(key).lower() == "counting":
                return ops.equals(Label("counting"), Label(word))
            case Call("=", (key, value)):
                return ops.equals(Label(label_text(key)), self._parameter(value))
        return self._number(tree)

    def _number(self, tree: Expr) -> Expr:
        number = self.vocabulary.expanded(self.vocabulary.number(tree))
        if strangers := [name for name in variables(number) if name not in self.scope.laws]:
            raise unknown("variable or constant", strangers[0], self.vocabulary.levels)
        return fold(Questions(self.scope).settled(number))

    def _constant(self, tree: Expr) -> Expr:
        if variables(found := self._number(tree)):
            raise self.vocabulary.error(tree, "Expected a constant here")
        return found

    def _resolved(self, call: Call) -> Call:
        return call.operator(*map(self._parameter, call.args))

    def _key(self, tree: Expr) -> Value:
        if isinstance(tree, Sym) and tree.name not in self.vocabulary.definitions:
            return tree.name
        value: Value = _value(self._constant(tree))
        return value

    def _entries(self, call: Call) -> list[tuple[Value, Expr]]:
        """The values of `discrete` and the like, each with the tree of its weight."""
        args = call.args
        if call.name == "set":
            counts = Counter(map(self._key, args))
            return [(key, Num(Fraction(count, len(args)))) for key, count in counts.items()]
        if call.name.lower() == "urn" and len(args) == 1 and not isinstance(args[0], Call):
            return [(k + 1, Num(1)) for k in range(tables.size(_value(self._constant(args[0]))))]
        match args:
            case (Call("=", (Sym("probs"), Call("list" | "set", inner))),):
                args = inner
        pairs = [arg.args for arg in args if isinstance(arg, Call) and arg.name == "="]
        if not pairs and canonical_name(call.name):
            return list(enumerate(args, 1))
        if not args or len(pairs) < len(args):
            raise InputError(
                f"Write each entry as value=weight, as in {call.name}(1=…, 2=…); or {{1, 2}} if all are alike."
            )
        return [(self._key(key), weight) for key, weight in pairs]

    def _single(self, name: str, call: Call) -> Law:
        kind = canonical_name(call.name) or call.name.lower()
        if kind == "pdf":
            return read_density(self.vocabulary, self.scope, [name], call)[0]
        if kind == "pmf":
            return tables.read_pmf(self.vocabulary, self.scope, name, call)
        if kind in _COPIES:
            return self._copies(name, kind, call)
        if kind in ("discrete", "categorical", "set", "coin"):
            if kind == "coin" and len(call.args) > 1:
                raise InputError("Write coin, or coin(p) with the probability of H.")
            heads = call.args[0] if call.args else Num(Fraction(1, 2))
            entries = [("H", heads), ("T", 1 - heads)] if kind == "coin" else self._entries(call)
            keys = [key for key, _ in entries]

            def make(weights: Expr) -> Law:
                assert isinstance(weights, Call)
                return tables.discrete(name, list(zip(keys, map(_value, weights.args), strict=True)))

            weights = ops.vector(*(self._number(weight) for _, weight in entries))
            labels = tuple(key for key in keys if isinstance(key, str))
            return Dependent((name,), weights, make, {}, labels) if variables(weights) else make(weights)
        if kind != "die" and kind not in NAMES:
            raise unknown("distribution", call.name, [*_OWN, *NAMES])
        call = self._resolved(call)
        if variables(call):
            law = Dependent((name,), call, partial(self._named, name), self._formulas(name, call))
            return checked(law, self.scope.laws)
        named = self._named(name, call)
        if named.family.counting:
            self.scope.work.explain("{}: {}", Sym(name), named.family.about)
        return named

    def _distribution(self, call: Expr) -> Distribution:
        family, settings = self.read_call(call, _value)
        plain = {key: tuple(v.values()) if isinstance(v, dict) else v for key, v in settings.items()}
        return Distribution.of(family, **plain)

    def _named(self, name: str, call: Expr) -> Named:
        distribution = self._distribution(call)
        if distribution.family.vector:
            raise InputError(f"{distribution.family.name} is a distribution of vectors, which is not covered here.")
        return Named((name,), distribution)

    def _formulas(self, name: str, call: Call) -> dict[str, Expr]:
        """The family's formulas in terms of the parents, as far as they don't need numbers."""
        if call.name.lower() == "die":
            call = Operator("discrete-uniform")(1, *call.args)
        family, settings = self.read_call(call, _scalar)
        given = {
            family.spelling(key)[0].name: family.spelling(key)[1].to_parameter(tree) for key, tree in settings.items()
        }
        symbols = [as_expr(given.get(parameter.name, parameter.default or 0)) for parameter in family.parameters]
        makers: dict[str, Callable[..., Any]] = {"mean": family.mean, "variance": family.variance}
        makers |= {"low": lambda *s: family.support(*s)[0], "high": lambda *s: family.support(*s)[1]}
        makers |= {"pmf": partial(family.density, Sym(name))} if family.discrete else {}
        formulas = {}
        for key, make in makers.items() if not family.vector else ():
            with suppress(InputError):
                if (tree := make(*symbols)) is not None:
                    formulas[key] = fold(rewrite(as_expr(tree), _squared_root))
        return formulas

    def _copies(self, name: str, kind: str, call: Call) -> Law:
        if len(call.args) != 2:
            raise InputError(f"Write {kind}(n, DISTRIBUTION), as in {kind}(10, die(6)).")
        count, base = self._number(call.args[0]), self._base(name + "ᵢ", call.args[1])

        def make(count: Expr, work: Work | None = None) -> Law:
            n = tables.whole(_value(count), f"The n of {kind}(n, …)", int(kind != "sum"))
            if n < 2:
                return base.renamed(name) if n else FiniteLaw((name,), {(0,): 1}, 1)
            closed = kind in ("sum", "mean") and sum_of_copies(work or Work(), name, base, n, kind == "mean")
            return closed or Copies((name,), kind, n, base)

        if not variables(count):
            return make(count, self.scope.work)
        formulas = {}
        with suppress(InputError):
            alone = Scope({base.names[0]: base}, self.scope.context)
            mean, variance = alone.mean(Sym(base.names[0])).value, variance_of(alone, Sym(base.names[0])).value
            if kind == "sum" and is_finite(variance):
                formulas = {"mean": fold(count * mean), "variance": fold(count * variance)}
        return checked(Dependent((name,), count, make, formulas), self.scope.laws)

    def _base(self, name: str, tree: Expr) -> Law:
        """What is copied: a distribution, or a variable that has been defined."""
        if isinstance(tree, Sym) and tree.name in self.vocabulary.names:
            subject = self._number(tree)
            laws = involved(self.scope.laws, variables(subject))
            if type(subject) is Sym and len(laws) == len(laws[0].names) == 1:
                return laws[0].renamed(name)
            if (finite := tables_of(laws, subject)) is None:
                raise InputError(f"Copies of {tree.name} need it to be finite, or to have a distribution of its own.")
            law: Law = replace(joint_law([subject], finite, self.scope.context.clock), names=(name,))
        else:
            law = self._single(name, _call(tree))
        if law.parents or (isinstance(law, FiniteLaw) and any(not isinstance(x, Number) for x in law.levels(name))):
            raise InputError("Copies need a distribution of numbers, whose parameters are constants.")
        return law

    def _vector(self, names: Sequence[str], distribution: Distribution) -> None:
        if len(names) != len(distribution.labels):
            raise InputError(
                f"This {distribution.family.name} has {len(distribution.labels)} components: give a name to each."
            )
        if distribution.family.name == "multinomial":
            self._add(tables.multinomial(names, distribution))
            return
        # Each component is its mean plus a combination of independent normals.
        factors, sources = factorise(distribution.entries("cov")), list[Sym]()
        for name, mean, row, variance in zip(
            names, distribution.entries("mean"), factors.lower, factors.diagonal, strict=True
        ):
            normal = Distribution.of("normal", variance=variance)
            source = self.scope.define(name, "ε" + subscript(len(sources) + 1), Named(("",), normal).renamed)
            tree = combination(term for term in [(mean,), *zip(row, sources, strict=True), (1, source)] if term[0])
            remark = say("{} is {}, independent of the other ε.", source, normal.written)
            self.scope.work.state("In terms of independent normals", name, tree, remark=remark)
            self.vocabulary.definitions[name] = tree
            self.scope.context.observable.add(source.name)
            sources.append(source)


def _squared_root(node: Expr) -> Expr | None:
    match node:
        case Call("^", (Call("sqrt", (inner,)), Num(2))):
            return inner
    return None
