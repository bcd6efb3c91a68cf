"""P, E, Var, SD, Cov and Corr of variables with known laws, by the rules that turn each into means."""

from collections.abc import Sequence
from functools import partial
from itertools import combinations, product

from probcli.core.calc.conditional import as_function, levels_of
from probcli.core.calc.language.trees import (
    ALWAYS,
    COV,
    ONE,
    QUESTIONS,
    VAR,
    E,
    all_of,
    ask,
    fold,
    is_event,
    parts_of,
    tidy,
    variables,
)
from probcli.core.calc.laws.kinds import Dependent, Row
from probcli.core.calc.methods.densities import has_density, joint_density, weighted_symbol
from probcli.core.calc.methods.moments import variance_from_means, variance_of
from probcli.core.calc.methods.observing import impossible, observe
from probcli.core.calc.methods.rules import MOST_SHOWN
from probcli.core.calc.methods.scope import NoValue, Scope
from probcli.core.calc.methods.writing import density_name, given_parents, put_under_condition
from probcli.core.errors import InputError, NoMethod
from probcli.core.formula import operators as ops
from probcli.core.formula.algebra import Summand, combination
from probcli.core.formula.closed import is_zero
from probcli.core.formula.expr import Call, Expr, Num, Operator, Sym, operands, product_of, rewrite, substituted
from probcli.core.formula.polynomials import Polynomial, factors_of
from probcli.core.numeric.numbers import is_finite, is_lettered
from probcli.core.numeric.quadrature import Diverges
from probcli.core.numeric.real import INF, Number, Real, real
from probcli.core.solution.work import Work

# The values that an answer to each question can have.
_POSSIBLE: dict[str, tuple[Number, Number]] = {"P": (0, 1), "Var": (0, INF), "Corr": (-1, 1)}
_APART = "Independent terms have covariance 0."


def is_random(question: Call) -> bool:
    """Whether it is conditioned on a variable, as E[X | Y] is, and so is a random variable itself."""
    return not all(map(is_event, parts_of(question)[1]))


class Questions:
    """Answers to questions about the variables of a scope, with their steps on its page."""

    def __init__(self, scope: Scope) -> None:
        self.scope, self.work = scope, scope.work

    def answer(self, question: Call) -> Sym:
        """The value of a question that is a number. Raises `NoValue` if it does not exist."""
        name = self.scope.name(question)
        return self.scope.once(question, lambda: Sym(name, _within_bounds(question, self._answer(question).value)))

    def find(self, question: Operator, *subjects: Expr, given: Expr = ALWAYS) -> Sym:
        """`answer`, from the question's parts."""
        return self.answer(ask(question, *subjects, given=given))

    def settled(self, tree: Expr) -> Expr:
        """The tree with each question inside it replaced by its value, or by the function that gives it."""

        def settle(node: Expr) -> Expr | None:
            if not (isinstance(node, Call) and node.name in QUESTIONS):
                return None
            return self.random_variable(node) if is_random(node) else Num(self.answer(node).value)

        return rewrite(tree, settle)

    def levels(self, question: Call) -> dict[Row, Number]:
        """The values that the variables after the bar can take, with their probabilities; none unless finite."""
        return levels_of(self.scope, self._with_parts_settled(question))

    def random_variable(self, question: Call) -> Expr:
        """E[X | Y] and the like, as a function of the variables after the bar."""
        if question not in self.scope.functions:
            settled = self._with_parts_settled(question)
            self.scope.functions[question] = as_function(
                self.scope, settled, lambda scope, q: Questions(scope).answer(q)
            )
        return self.scope.functions[question]

    def _with_parts_settled(self, question: Call) -> Call:
        """The E[Y] in E[(Y − E[Y])² | Y] is one number, which must not be found anew for each value of Y."""
        subjects, conditions = ([fold(self.settled(part)) for part in parts] for parts in parts_of(question))
        return ask(question.operator, *subjects, given=ops.list_of(*conditions))

    def _answer(self, question: Call) -> Sym:
        if question.name == "ways":
            from probcli.core.calc.methods.counting import ways

            return ways(self.scope, question.operator(*map(self.settled, question.args)))
        if by_tower := self._by_total_expectation(question):
            return by_tower
        name, subjects = self.scope.name(question), [fold(self.settled(part)) for part in parts_of(question)[0]]
        typed = all_of(map(self.settled, parts_of(question)[1]))
        given = fold(typed)
        if given != ALWAYS and (simpler := self._without_condition(name, question.operator, subjects, typed)):
            return simpler
        return self._by_its_rule(question.name, name, subjects, given)

    def _by_its_rule(self, kind: str, name: str, subjects: list[Expr], given: Expr) -> Sym:
        match kind:
            case "P" | "E":
                return self.mean(name, subjects[0], given)
            case "Var":
                return self.variance(name, subjects[0], given)
            case "SD":
                return self.work.let(name, ops.sqrt(self.find(VAR, *subjects, given=given)), "Standard deviation")
            case "Cov":
                return self.covariance(name, subjects[0], subjects[1], given)
        covariance = self.find(COV, *subjects, given=given)
        return correlation(self.work, name, covariance, [self.find(VAR, subject, given=given) for subject in subjects])

    def _by_total_expectation(self, question: Call) -> Sym | None:
        """E[E[X | Y]] is E[X], if that exists. Over a finite Y the sum itself says more."""
        match question:
            case Call("E", (Call("E" | "P") as inner,)) if is_random(inner):
                if not any(map(is_event, parts_of(inner)[1])) and not self.levels(inner):
                    (subject,), _ = parts_of(inner)
                    with self.scope.attempt(NoValue, Diverges):
                        self.scope.use("the law of total expectation")
                        self.work.state(
                            "Law of total expectation", self.scope.name(question), tidy(inner.operator(subject))
                        )
                        return self.find(inner.operator, subject)
        return None

    def _without_condition(self, name: str, question: Operator, subjects: list[Expr], typed: Expr) -> Sym | None:
        """The answer, where the condition changes the laws or changes nothing. An impossible one is refused."""
        scope, given = self.scope, fold(typed)
        if not scope.inner and self._is_about_one_variable(*subjects, given):
            _require_possible(typed, scope.chance(given).value)
        elif observed := self._observed(name, question, subjects, given):
            return observed
        else:
            _require_possible(typed, self._weight(ONE, given).value)
        if len(scope.independent_groups([ops.list_of(*subjects), given])) == 1:
            return None
        self.work.state("The condition is independent of the rest", name, tidy(question(*subjects)))
        scope.use("independence")
        return self.find(question, *subjects)

    def _is_about_one_variable(self, *trees: Expr) -> bool:
        names = variables(*trees)
        return len(names) == 1 and len(self.scope.laws[names[0]].names) == 1

    def _observed(self, name: str, question: Operator, subjects: list[Expr], given: Expr) -> Sym | None:
        """The answer under new laws, if a part of the condition gives such."""
        for event in operands(given, "and"):
            if observation := observe(self.scope, event):
                rest = fold(all_of(other for other in operands(given, "and") if other != event), observation.known)
                reduced = ask(question, *(fold(subject, observation.known) for subject in subjects), given=rest)
                whole = self.scope.name(ask(question, *parts_of(reduced)[0], given=all_of([rest, event])))
                self.work.explain("The next steps are all given {}.", event)
                if (
                    set(operands(given, "and")) - set(operands(rest, "and")) != {event}
                    or parts_of(reduced)[0] != subjects
                ):
                    self.work.state("With the condition", name, whole)
                start = len(self.work.entries)
                value = Questions(self.scope.with_laws(observation.laws)).answer(reduced).value
                put_under_condition(self.work.entries, start, event)
                return Sym(name, value)
        return None

    def _weight(self, subject: Expr, given: Expr) -> Sym:
        """E[subject·I(given)], or where the condition has probability 0 its density."""
        scope = self.scope
        if not has_density(scope, given):
            return scope.mean(subject, given)
        if subject == ONE or is_event(subject):
            name = density_name(all_of([subject, given]))
        else:
            name = scope.name(weighted_symbol(scope, subject, given))
        return scope.once((subject, given, "density"), partial(joint_density, scope, subject, given, name))

    def mean(self, name: str, subject: Expr, given: Expr) -> Sym:
        """E[subject | given], which for an event is its probability."""
        if given == ALWAYS:
            return self.scope.mean(subject)
        title = "Conditional probability" if is_event(subject) else "Conditional expectation"
        return self.work.let(name, self._weight(subject, given) / self._weight(ONE, given), title)

    def _are_independent(self, first: Expr, second: Expr, given: Expr) -> bool:
        return given == ALWAYS and len(self.scope.independent_groups([first, second])) > 1

    def _covariances(self, given: Expr, terms: Sequence[tuple[Expr, Expr]]) -> list[Sym]:
        """Those of the terms of a sum, with their own steps only if they are few. Cov[X, X] is written Var[X]."""
        source = self if len(terms) <= MOST_SHOWN else Questions(self.scope.quiet)
        questions = [ask(COV if len(set(term)) > 1 else VAR, *dict.fromkeys(term), given=given) for term in terms]
        return [Sym(self.scope.name(each), source.answer(each).value) for each in questions]

    def variance(self, name: str, subject: Expr, given: Expr) -> Sym:
        """By the rule for a sum where its terms have variances, and otherwise from the first two moments."""
        slopes = Polynomial.of(subject, expand=False).slopes
        if list(slopes) != [subject] and (given == ALWAYS or len(slopes) < 2):
            pairs = [pair for pair in combinations(slopes, 2) if not self._are_independent(*pair, given)]
            if not pairs:
                return self._variance_of_sum(name, slopes, pairs, given)
            # Terms that share a variable may cancel each other's tails.
            with self.scope.attempt(NoValue, Diverges):
                return self._variance_of_sum(name, slopes, pairs, given)
        if given != ALWAYS:
            return variance_from_means(self.scope, name, partial(self.find, E, given=given), subject)
        with self.scope.attempt(NoValue, Diverges):
            return self._total_variance(name, subject)
        return variance_of(self.scope, subject)

    def _total_variance(self, name: str, child: Expr) -> Sym:
        """For a variable whose mean and variance are formulas in its parents, where both parts are finite."""
        law = self.scope.laws[child.name] if type(child) is Sym else None
        if not (isinstance(law, Dependent) and law.formulas.keys() >= {"mean", "variance"}):
            raise NoMethod
        mean, variance = (Polynomial.of(law.formulas[key]) for key in ("mean", "variance"))
        parts = [*self._mean_by_terms(variance), *self._variance_by_terms(mean)]
        if not all(is_finite(combination([part]).value) for part in parts):
            raise NoMethod
        formula, parents = combination(parts), ops.list_of(*map(Sym, law.parents))
        rule = E(ask(VAR, child, given=parents)) + VAR(ask(E, child, given=parents))
        self.scope.use("the law of total variance")
        chain = rule, E(variance.tree()) + VAR(mean.tree()), formula, substituted(formula)
        return self.scope.record(
            name, "Law of total variance", formula.value, *chain, remark=given_parents(law, "mean", "variance")
        )

    def _mean_by_terms(self, form: Polynomial) -> list[Summand]:
        return [(c, self.scope.mean(product_of(factors_of(term)))) if term else (c,) for term, c in form.terms.items()]

    def _variance_by_terms(self, form: Polynomial) -> list[Summand]:
        if len(form.atoms) < 2 and form.is_linear:
            return [(c * c, self.find(VAR, atom)) for atom, c in form.slopes.items()]
        return [(1, self.find(VAR, form.tree()))]

    def _variance_of_sum(
        self, name: str, slopes: dict[Expr, Number], pairs: list[tuple[Expr, Expr]], given: Expr
    ) -> Sym:
        variances = self._covariances(given, [(atom, atom) for atom in slopes])
        if pairs and not all(is_finite(variance.value) for variance in variances):
            raise NoMethod
        squares = [
            (1, variance if slope in (1, -1) else Num(slope) ** 2 * variance)
            for slope, variance in zip(slopes.values(), variances, strict=True)
        ]
        covariances = zip(pairs, self._covariances(given, pairs), strict=True)
        crossed = [(2 * slopes[first] * slopes[second], covariance) for (first, second), covariance in covariances]
        self.scope.use("the rules for variance")
        title = "Variance of a sum" if len(slopes) > 1 else "Variance under scaling and shifting"
        remark = _APART if 2 * len(pairs) < len(slopes) * (len(slopes) - 1) else None
        return self.work.let(name, combination([*squares, *crossed]), title, remark=remark)

    def covariance(self, name: str, first: Expr, second: Expr, given: Expr) -> Sym:
        """Term by term where those have covariances, and otherwise as E[XY] − E[X]·E[Y]."""
        if first == second:
            return self.work.let(name, self.find(VAR, first, given=given), "Covariance of a variable with itself")
        left, right = (Polynomial.of(side, expand=False).slopes for side in (first, second))
        if given == ALWAYS and ([first], [second]) != (list(left), list(right)):
            with self.scope.attempt(NoValue, Diverges):
                return self._bilinear(name, left, right)
        is_apart = self._are_independent(first, second, given)
        source = Questions(self.scope.quiet) if is_apart else self
        means = [source.find(E, side, given=given) for side in (first, second)]
        if not all(is_finite(mean.value) for mean in means):
            raise NoValue("A variable with an infinite mean has no covariance.")
        if is_apart:
            self.scope.use("independence")
            return self.work.let(name, 0, "Independent variables have covariance 0")
        return self.work.let(name, self.find(E, first * second, given=given) - product_of(means), "Covariance")

    def _bilinear(self, name: str, left: dict[Expr, Number], right: dict[Expr, Number]) -> Sym:
        pairs = [pair for pair in product(left, right) if not self._is_zero_by_independence(*pair)]
        covariances = self._covariances(ALWAYS, pairs)
        if len(pairs) > 1 and not all(is_finite(covariance.value) for covariance in covariances):
            raise NoMethod
        self.scope.use("the rules for covariance")
        formula = combination((left[a] * right[b], found) for (a, b), found in zip(pairs, covariances, strict=True))
        remark = _APART if len(pairs) < len(left) * len(right) else None
        return self.work.let(name, formula, "Covariance is linear in each argument", remark=remark)

    def _is_zero_by_independence(self, first: Expr, second: Expr) -> bool:
        """Raises `NoValue` if they are independent and have no covariance."""
        is_apart = self._are_independent(first, second, ALWAYS)
        return is_apart and Questions(self.scope.quiet).find(COV, first, second).value == 0


def correlation(work: Work, name: str, covariance: Expr, variances: Sequence[Expr]) -> Sym:
    """The step from a covariance and two variances. Raises `NoValue`."""
    if any(is_zero(variance.value) or not is_finite(variance.value) for variance in variances):
        raise NoValue("A variable whose variance is 0 or infinite has no correlation.")
    return work.let(name, covariance / ops.sqrt(product_of(variances)), "Correlation")


def _require_possible(condition: Expr, chance: Number) -> None:
    """A number that only may be 0 at this precision is left for a higher one to settle."""
    if is_zero(chance) and (not isinstance(chance, Real) or is_lettered(chance) or chance.rough):
        raise impossible(condition, certain=not isinstance(chance, Real))


def _within_bounds(question: Call, value: Number) -> Number:
    """A probability above 1 or a variance below 0 can only come from a numerical method that has missed something."""
    low, high = _POSSIBLE.get(question.name, (-INF, INF))
    if is_lettered(value) or not is_finite(value):
        return value
    slack = Real(real(value).error)
    if real(value) + slack < low or real(value) - slack > high:
        raise InputError(f"The numerical methods gave {question.name} a value that it cannot have, so none is printed.")
    return value
