"""What stands after `~`: a family, a table of values, a formula, or copies of one of these."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any, TypeAlias

from probcli.core.calc.definitions import finite as tables
from probcli.core.calc.definitions.cdfs import Mixture, read_cdf
from probcli.core.calc.definitions.densities import read_density
from probcli.core.calc.language.law_questions import is_about_law
from probcli.core.calc.language.names import Vocabulary, as_word, label_text
from probcli.core.calc.language.trees import (
    IF,
    Label,
    Value,
    compiled,
    fold,
    literal,
    require_value,
    variables,
    written,
)
from probcli.core.calc.laws.copies import Copies
from probcli.core.calc.laws.dependent import is_always_valid, of_family
from probcli.core.calc.laws.kinds import Dependent, FiniteLaw, Law, Named, involved
from probcli.core.calc.laws.outcomes import joint_law, tables_of
from probcli.core.calc.methods.moments import variance_of
from probcli.core.calc.methods.scope import Scope
from probcli.core.calc.methods.sum_families import sum_of_copies
from probcli.core.calc.questions import Questions
from probcli.core.errors import InputError, unknown
from probcli.core.families import NAMES, canonical_name, find
from probcli.core.families.distribution import Distribution, check_domain
from probcli.core.families.family import Family
from probcli.core.families.parameters import COUNT, Parameter
from probcli.core.formula import operators as ops
from probcli.core.formula.algebra import combination
from probcli.core.formula.closed import require_whole
from probcli.core.formula.expr import Call, Expr, Num, Operator, Sym, as_expr, nodes
from probcli.core.formula.notation import subscript
from probcli.core.numeric.matrices import factorise
from probcli.core.numeric.numbers import is_finite, is_lettered, is_whole
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import say
from probcli.core.solution.work import Work

# Reads a family's call, given the function that evaluates an argument.
CallReader: TypeAlias = Callable[[Expr, Callable[[Expr], Any]], tuple[Family, dict[str, Any]]]

_COPIES = ("sum", "mean", "max", "min")
_OWN = ("die", "coin", "discrete", "urn", "draw", "repeat", "shuffle", "circle", "pdf", "pmf", "cdf", *_COPIES)
_ABBREVIATIONS = {"n": "normal", "u": "uniform", "unif": "uniform", "exp": "exponential", "bin": "binomial"}
_ABBREVIATIONS |= {"poi": "poisson", "pois": "poisson", "ber": "bernoulli", "bern": "bernoulli", "geo": "geometric"}
_ABBREVIATIONS |= {"b": "binomial"}
_COUNTED = {"trials": "trials, the last success included", "failures": "failures before the last success"}


def as_call(tree: Expr) -> Call:
    """What stands after `~` as a call with its family's name, however the parser took it."""
    match as_word(tree):
        case Call(name, args) if name.lower() in _ABBREVIATIONS:
            return Operator(_ABBREVIATIONS[name.lower()])(*args)
        case Sym(name):
            return Operator(name)()
        case Call("-", (Sym(first), Call(second, args))):  # discrete-uniform(1, 6)
            return Operator(f"{first}-{second}")(*args)
        case Call("*", (*letters, argument)) if all(isinstance(letter, Sym) for letter in letters):
            return as_call(Operator("".join(map(label_text, letters)))(argument))  # t(5), where t is also a number
        case Call("[]", (Sym(name), argument)):
            return as_call(Operator(name)(argument))
        case Call("..", ends) | Call("set", (Call("..", ends),)):
            return Operator("discrete-uniform")(*ends)
        case Call(name) as call if name[0].isalpha():
            return call
    raise InputError("After ~ write a distribution, such as die(6), normal(0, 1) or discrete(1=0.2, 2=0.8).")


def _kind(call: Call) -> str:
    return canonical_name(call.name) or call.name.lower()


def _scalar(tree: Expr) -> Expr:
    if isinstance(tree, Call) and tree.name in ("list", "set", "="):
        raise InputError(f"Expected one number, not {written(tree)}.")
    return tree


def _value(tree: Expr) -> Any:
    return require_value(compiled(_scalar(tree))(()))


class Definer:
    """Gives names their laws, in the scope and in the vocabulary."""

    def __init__(self, vocabulary: Vocabulary, scope: Scope, read_call: CallReader) -> None:
        self.vocabulary, self.scope, self.read_call = vocabulary, scope, read_call

    def define(self, names: Sequence[str], tree: Expr) -> None:
        """Read `names ~ tree`. Several names are independent copies, unless the law is a joint one."""
        call = as_call(tree)
        match _kind(call):
            case "pdf":
                self._add(*read_density(self.vocabulary, self.scope, names, call))
            case "cdf":
                mixture = read_cdf(self.vocabulary, self.scope, names[0], call)
                for name in names:
                    self._mixed(name, mixture)
            case "multinomial":
                self._add(tables.multinomial(names, self._of_vectors(names, call)))
            case "mvnormal":
                self._correlated_normals(names, self._of_vectors(names, call))
            case _:
                law = self._single(names[0], call)
                self._add(law, *map(law.renamed, names[1:]))

    def _add(self, *laws: Law) -> None:
        for law in laws:
            for name in law.names:
                self.scope.laws[name] = law
                self.vocabulary.levels[name] = _labels(law, name)
                if isinstance(law, Named) and law.family is find("bernoulli"):
                    self.vocabulary.binary.add(name)

    def _parameter(self, tree: Expr) -> Expr:
        """An argument of a family, with its numbers worked out and its names kept as labels."""
        match tree:
            case Call("list" | "set", parts):
                return tree.operator(*map(self._parameter, parts))
            case Call("=", (key, word)) if label_text(key).lower() == "counting":
                return ops.equals(Label("counting"), Label(label_text(word)))
            case Call("=", (key, value)):
                return ops.equals(Label(label_text(key)), self._parameter(value))
            case Call("^", (base, Num(2))):  # It stays a square, which marks a variance: N(3, 2^2).
                return self._number(base) ** 2
        return self._number(tree)

    def _number(self, tree: Expr) -> Expr:
        """A number, or a formula in the variables that have been defined."""
        number = self.vocabulary.expanded(self.vocabulary.number(tree))
        if any(map(is_about_law, nodes(number))):
            raise InputError("A parameter cannot hold a pdf, a quantile or the like. Ask for it, and type its value.")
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
        """A value in a table of values: a label, or a number."""
        word = as_word(tree)
        if isinstance(word, Sym) and word.name not in self.vocabulary.definitions:
            return word.name
        match tree:
            case Call("-", (Num(), Num())):
                text = label_text(tree)
                self.vocabulary.doubts.append(f'{text} is read as a subtraction. For a label, write "{text}".')
        value: Value = _value(self._constant(tree))
        return value

    def _pairs(self, call: Call) -> list[tuple[Value, Expr]]:
        """The values of `discrete(a=0.2, b=0.8)` and the like, each with the tree of its weight."""
        pairs = [arg.args for arg in call.args if isinstance(arg, Call) and arg.name == "="]
        if not pairs or len(pairs) < len(call.args):
            raise InputError(
                f"Write each entry as value=weight, as in {call.name}(1=…, 2=…); or {{1, 2}} if all are alike."
            )
        return [(self._key(key), weight) for key, weight in pairs]

    def _outcomes(self, call: Call) -> list[tuple[Value, Expr]]:
        """The values of a law that is given value by value, each with the tree of its probability."""
        match _kind(call), call.args:
            case "coin", ():
                return [("H", Num(Fraction(1, 2))), ("T", Num(Fraction(1, 2)))]
            case "coin", (heads,):
                return [("H", heads), ("T", 1 - heads)]
            case "coin", _:
                raise InputError("Write coin, or coin(p) with the probability of H.")
            case "set", members:
                counts = Counter(map(self._key, members))
                return [(key, Num(Fraction(count, len(members)))) for key, count in counts.items()]
            case _, (Call("=", (Sym("probs"), Call("list" | "set", entries))),):
                return self._outcomes(call.operator(*entries))
            case "categorical", chances if not any(isinstance(p, Call) and p.name == "=" for p in chances):
                return list(enumerate(chances, 1))
        return self._pairs(call)

    def _single(self, name: str, call: Call) -> Law:
        """The law of one variable."""
        kind = _kind(call)
        if kind == "pdf":
            return read_density(self.vocabulary, self.scope, [name], call)[0]
        if kind == "cdf":
            jumps, continuous, _ = read_cdf(self.vocabulary, self.scope, name, call)
            if law := (None if jumps and continuous else jumps or continuous):
                return law
            raise InputError("Copies need a cdf that has no jumps, or only jumps.")
        if kind == "pmf":
            return tables.read_pmf(self.vocabulary, self.scope, name, call)
        if kind in _COPIES:
            return self._copies(name, kind, call)
        if kind in ("discrete", "categorical", "set", "coin"):
            return self._listed(name, self._outcomes(call))
        if kind == "die" or kind in NAMES:
            return self._of_family(name, self._resolved(call))
        raise unknown("distribution", call.name, [*_OWN, *NAMES])

    def _listed(self, name: str, outcomes: Sequence[tuple[Value, Expr]]) -> Law:
        values = [value for value, _ in outcomes]
        chances = ops.vector(*(self._number(chance) for _, chance in outcomes))

        def make(numbers: Expr) -> Law:
            assert isinstance(numbers, Call)
            return tables.discrete(name, list(zip(values, map(_value, numbers.args), strict=True)))

        if not variables(chances):
            return make(chances)
        labels = tuple(value for value in values if isinstance(value, str))
        return Dependent((name,), chances, make, {}, labels, outcomes=tuple(values))

    def _of_family(self, name: str, call: Call) -> Law:
        if variables(call):
            return self._dependent(name, call)
        named = self._named(name, call)
        if named.family.counting:
            self.scope.work.explain("{} counts the {}.", Sym(name), _COUNTED[named.family.counting])
        return named

    def _distribution(self, call: Expr) -> Distribution:
        if call.name.lower() == "die" and len(call.args) == 1 and is_lettered(_value(call.args[0])):  # type: ignore[attr-defined]
            call = Operator("discrete-uniform")(1, *call.args)  # type: ignore[attr-defined]
        family, settings = self.read_call(call, _value)
        for key, value in settings.items():
            if isinstance(value, Number):
                _check_parameter(key, family.spelling(key)[0], value)
        plain = {key: tuple(v.values()) if isinstance(v, dict) else v for key, v in settings.items()}
        return Distribution.of(family, **plain)

    def _named(self, name: str, call: Expr) -> Named:
        distribution = self._distribution(call)
        if distribution.family.vector:
            raise InputError(f"{distribution.family.name} is a distribution of vectors, which is not covered here.")
        return Named((name,), distribution)

    def _dependent(self, name: str, call: Call) -> Dependent:
        """A member of a family whose parameters hold other variables."""
        law = Dependent((name,), call, partial(self._named, name), {})
        spelled = Operator("discrete-uniform")(1, *call.args) if call.name.lower() == "die" else call
        family, settings = self.read_call(spelled, _scalar)
        if family.vector:
            return law
        given = {}
        for key, tree in settings.items():
            parameter, form = family.spelling(key)
            given[parameter.name] = form.to_parameter(tree)
            if isinstance(constant := fold(tree), Num):
                _check_parameter(key, parameter, constant.number)
        parameters = [as_expr(given.get(parameter.name, parameter.default or 0)) for parameter in family.parameters]
        return of_family(law, family, [fold(tree) for tree in parameters], self.scope.laws)

    def _copies(self, name: str, kind: str, call: Call) -> Law:
        """The sum, mean, max or min of independent copies. Their number may be a variable."""
        if len(call.args) != 2:
            raise InputError(f"Write {kind}(n, DISTRIBUTION), as in {kind}(10, die(6)).")
        count, base = self._number(call.args[0]), self._base(name + "ᵢ", call.args[1])

        def make(count: Expr, work: Work | None = None) -> Law:
            n = _number_of_copies(_value(count), kind)
            if n in (0, 1):
                return base.renamed(name) if n else FiniteLaw((name,), {(0,): 1}, 1)
            if kind in ("sum", "mean") and (closed := sum_of_copies(work or Work(), name, base, n, kind == "mean")):
                return closed
            return Copies((name,), kind, n, base)

        if not variables(count):
            return make(count, self.scope.work)
        law = Dependent((name,), count, make, {})
        if kind == "sum" and is_always_valid(law, [(count, COUNT)], self.scope.laws):
            return replace(law, formulas=self._random_sum_moments(count, base))
        return law

    def _random_sum_moments(self, count: Expr, base: Law) -> dict[str, Expr]:
        """The mean and variance of a sum given its number of terms, if a term has them."""
        term = Sym(base.names[0])
        alone = Scope({term.name: base}, self.scope.context)
        try:
            mean, variance = alone.mean(term).value, variance_of(alone, term).value
        except InputError:
            return {}
        return {"mean": fold(count * mean), "variance": fold(count * variance)} if is_finite(variance) else {}

    def _base(self, name: str, tree: Expr) -> Law:
        """What is copied: a distribution, or a variable that has been defined."""
        if isinstance(tree, Sym) and tree.name in self.vocabulary.names:
            law = self._law_of(name, tree)
        else:
            law = self._single(name, as_call(tree))
        if law.parents or (isinstance(law, FiniteLaw) and any(not isinstance(x, Number) for x in law.levels(name))):
            raise InputError("Copies need a distribution of numbers, whose parameters are constants.")
        return law

    def _law_of(self, name: str, variable: Sym) -> Law:
        """The law of a defined variable, under another name."""
        subject = self._number(variable)
        laws = involved(self.scope.laws, variables(subject))
        if type(subject) is Sym and len(laws) == len(laws[0].names) == 1:
            return laws[0].renamed(name)
        if (finite := tables_of(laws, subject)) is None:
            raise InputError(f"Copies of {variable.name} need it to be finite, or to have a distribution of its own.")
        return replace(joint_law([subject], finite), names=(name,))

    def _of_vectors(self, names: Sequence[str], call: Call) -> Distribution:
        """A distribution with one component for each name."""
        call = self._resolved(call)
        if parents := variables(call):
            raise InputError(
                f"The parameters of {call.name} must be constants, and {parents[0]} is a variable. "
                "Define the components one by one, each with the earlier ones in its parameters."
            )
        distribution = self._distribution(call)
        if len(names) != len(distribution.labels):
            raise InputError(f"This {call.name} has {len(distribution.labels)} components: give a name to each.")
        return distribution

    def _mixed(self, name: str, mixture: Mixture) -> None:
        """A law with both jumps and a density is defined as a choice between two hidden variables."""
        jumps, continuous, share = mixture
        if not (jumps and continuous):
            self._add(*(law.renamed(name) for law in (jumps, continuous) if law))
            return
        choice = FiniteLaw.of(["B"], {(0,): 1 - share, (1,): share})
        coin, smooth = (
            self.scope.define((name, key), key + "′", law.renamed) for key, law in (("B", choice), ("C", continuous))
        )
        points = jumps.levels(jumps.names[0])
        jump = literal(points[0]) if len(points) == 1 else self.scope.define((name, "J"), "J′", jumps.renamed)
        tree = self.vocabulary.definitions[name] = IF(ops.equals(coin, 1), smooth, jump)
        remark = say(
            "{} is 1 with probability {}, and {} has that derivative, scaled, as its density.", coin, Num(share), smooth
        )
        self.scope.work.state("As a mixture", name, tree, remark=remark)

    def _correlated_normals(self, names: Sequence[str], distribution: Distribution) -> None:
        """Define each component as its mean plus a combination of independent normals."""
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
            sources.append(source)


def _check_parameter(name: str, parameter: Parameter, value: Number) -> None:
    """This is also how a letter gets its range from its use."""
    if parameter.domain.whole:
        require_whole(value)
    check_domain(name, parameter, value)


def _number_of_copies(count: Number, kind: str) -> Number:
    """A letter stands for one copy or more, though a sum may be given none."""
    require_whole(count)
    if is_lettered(count) and is_whole(count) and count > 0:
        return count
    return tables.whole(count, f"The n of {kind}(n, …)", least=0 if kind == "sum" else 1)


def _labels(law: Law, name: str) -> list[str]:
    """The values of a variable that are words."""
    if isinstance(law, FiniteLaw):
        return [level for level in law.levels(name) if isinstance(level, str)]
    return list(law.labels) if isinstance(law, Dependent) else []
