"""P, E, Var, SD, Cov and Corr of variables with known laws, by the rules that turn each into means."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache, partial
from itertools import combinations, product

from probcli.core.calc.language.trees import (
    ALWAYS,
    COV,
    QUESTIONS,
    VAR,
    E,
    Value,
    all_of,
    ask,
    fold,
    is_event,
    literal,
    operands,
    parts_of,
    tidy,
    variables,
    written,
)
from probcli.core.calc.laws.kinds import FiniteLaw, Row, involved
from probcli.core.calc.methods import (
    areas,
    copies,
    enumeration,
    exact_integrals,
    extremes,
    hierarchy,
    identities,
    iterated,
    rounding,
)
from probcli.core.calc.methods import sum_families as closure
from probcli.core.calc.methods.observing import impossible, observe
from probcli.core.calc.methods.scope import Method, NoValue, Scope
from probcli.core.calc.regions.polynomials import Polynomial, combination
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Call, Expr, Num, Operator, Sym, product_of, rewrite
from probcli.core.numeric.numbers import divide, is_finite
from probcli.core.numeric.real import Number, Real, real
from probcli.core.solution.blocks import Cell
from probcli.core.solution.tables import table
from probcli.core.solution.work import Work

METHODS: Sequence[Method] = (
    identities.constant,
    identities.linearity,
    identities.known_moment,
    identities.independence,
    closure.closed_sum,
    copies.spelled_out,
    areas.by_cdf,
    enumeration.enumeration,
    hierarchy.by_formulas,
    rounding.by_rounding,
    exact_integrals.exact_integral,
    extremes.as_one_variable,
    closure.squares,
    iterated.by_conditioning,
)


def is_random(question: Call) -> bool:
    """Whether it is conditioned on a variable, as E[X | Y] is, and so is a random variable itself."""
    return not all(map(is_event, parts_of(question)[1]))


class Questions:
    def __init__(self, scope: Scope) -> None:
        self.scope, self.work = scope, scope.work

    def answer(self, question: Call, observed: bool = False) -> Sym:
        """`observed` lets a continuous variable's value be a condition."""
        if question not in self.scope.found:
            self.scope.found[question] = Sym(self.scope.name(question), self._answer(question, observed).value)
        return self.scope.found[question]

    def find(self, question: Operator, *subjects: Expr, given: Expr) -> Sym:
        return self.answer(ask(question, *subjects, given=given))

    def _answer(self, question: Call, observed: bool) -> Sym:
        scope, name = self.scope, self.scope.name(question)
        subjects, conditions = parts_of(question)
        match question:
            case Call("E", (Call("E" | "P") as inner,)) if is_random(inner) and not self.levels(inner):
                (subject,), after = parts_of(inner)
                if not any(map(is_event, after)):
                    scope.use("the law of total expectation")
                    self.work.state("Law of total expectation", name, tidy(inner.operator(subject)))
                    return self.find(inner.operator, subject, given=ALWAYS)
        subjects = [fold(self.settled(subject)) for subject in subjects]
        typed = all_of(map(self.settled, conditions))
        given = fold(typed)
        for event in operands(given, "and"):
            if observation := observe(scope, event, observed):
                inner_scope = Scope(observation.laws, scope.context, self.work if scope.shown else None, scope.inner)
                rest = fold(all_of(other for other in operands(given, "and") if other != event), observation.known)
                reduced = ask(question.operator, *(fold(s, observation.known) for s in subjects), given=rest)
                self.work.explain("The next steps are all given {}. There the question is {}.", event, tidy(reduced))
                return scope.record(name, "With the condition", Questions(inner_scope).answer(reduced, observed).value)
        if (
            given != ALWAYS
            and (chance := real(scope.chance(given).value)).may_be_zero
            and (chance.rough or not chance.error)
        ):
            raise impossible(typed, certain=not chance.error)
        if given != ALWAYS and len(scope.independent_groups([ops.list_of(*subjects), given])) > 1:
            self.work.state("The condition is independent of the rest", name, tidy(question.operator(*subjects)))
            scope.use("independence")
            return self.find(question.operator, *subjects, given=ALWAYS)
        match question.name:
            case "P" | "E":
                return self.mean(name, subjects[0], given)
            case "Var":
                return self.variance(name, subjects[0], given)
            case "SD":
                return self.work.let(name, ops.sqrt(self.find(VAR, *subjects, given=given)), "Standard deviation")
            case "Cov":
                return self.covariance(name, subjects[0], subjects[1], given)
        return correlation(
            self.work, name, self.find(COV, *subjects, given=given), [self.find(VAR, s, given=given) for s in subjects]
        )

    def mean(self, name: str, subject: Expr, given: Expr) -> Sym:
        if given == ALWAYS:
            return self.scope.mean(subject)
        title = "Conditional probability" if is_event(subject) else "Conditional expectation"
        return self.work.let(name, self.scope.mean(subject, given) / self.scope.chance(given), title)

    def _are_independent(self, first: Expr, second: Expr, given: Expr) -> bool:
        return given == ALWAYS and len(self.scope.independent_groups([first, second])) > 1

    def _terms(self, question: Operator, given: Expr, terms: Sequence[tuple[Expr, ...]]) -> list[Sym]:
        source = self if len(terms) <= identities.MOST_SHOWN else Questions(self.scope.quiet)
        return [
            Sym(self.scope.name(ask(question, *term, given=given)), source.find(question, *term, given=given).value)
            for term in terms
        ]

    def variance(self, name: str, subject: Expr, given: Expr) -> Sym:
        slopes = Polynomial.of(subject, expand=False).slopes
        if list(slopes) == [subject] or (given != ALWAYS and len(slopes) > 1):
            if given == ALWAYS:
                return identities.variance_of(self.scope, subject)
            return identities.from_means(self.scope, name, partial(self.find, E, given=given), subject)
        pairs = [pair for pair in combinations(slopes, 2) if not self._are_independent(*pair, given)]
        variances = self._terms(VAR, given, [(atom,) for atom in slopes])
        terms = [
            (1, found if slope in (1, -1) else Num(slope) ** 2 * found)
            for slope, found in zip(slopes.values(), variances, strict=True)
        ]
        covariances = zip(pairs, self._terms(COV, given, pairs), strict=True)
        crossed = [(2 * slopes[first] * slopes[second], found) for (first, second), found in covariances]
        self.scope.use("the rules for variance")
        title = "Variance of a sum" if len(slopes) > 1 else "Variance under scaling and shifting"
        remark = "Independent terms have covariance 0." if 2 * len(pairs) < len(slopes) * (len(slopes) - 1) else None
        return self.work.let(name, combination([*terms, *crossed]), title, remark=remark)

    def covariance(self, name: str, first: Expr, second: Expr, given: Expr) -> Sym:
        if first == second:
            return self.work.let(name, self.find(VAR, first, given=given), "Covariance of a variable with itself")
        left, right = (Polynomial.of(side, expand=False).slopes for side in (first, second))
        if given == ALWAYS and ([first], [second]) != (list(left), list(right)):
            pairs = list(product(left, right))
            terms = zip(pairs, self._terms(COV, given, pairs), strict=True)
            self.scope.use("the rules for covariance")
            formula = combination((left[a] * right[b], found) for (a, b), found in terms)
            return self.work.let(name, formula, "Covariance is linear in each argument")
        apart = self._are_independent(first, second, given)
        means = [
            (Questions(self.scope.quiet) if apart else self).find(E, side, given=given) for side in (first, second)
        ]
        if not all(is_finite(mean.value) for mean in means):
            raise NoValue("A variable with an infinite mean has no covariance.")
        if apart:
            self.scope.use("independence")
            return self.work.let(name, 0, "Independent variables have covariance 0")
        return self.work.let(name, self.find(E, first * second, given=given) - product_of(means), "Covariance")

    def settled(self, tree: Expr) -> Expr:
        """The tree with each question inside it replaced by its value, or by the function that gives it."""

        def settle(node: Expr) -> Expr | None:
            if not (isinstance(node, Call) and node.name in QUESTIONS):
                return None
            return self.random_variable(node) if is_random(node) else Num(self.answer(node).value)

        return rewrite(tree, settle)

    def _keys(self, question: Call) -> list[Expr]:
        return [fold(self.settled(part)) for part in parts_of(question)[1] if not is_event(part)]

    def levels(self, question: Call) -> dict[Row, Number]:
        """The values that the variables after the bar can take, with their probabilities; none unless finite."""
        keys, event = self._keys(question), all_of(fold(self.settled(p)) for p in parts_of(question)[1] if is_event(p))
        tables = enumeration.tables_of(involved(self.scope.laws, variables(*keys, event)), *keys, event)
        if tables is None:
            return {}
        law = enumeration.joint_law([*keys, event], tables, self.scope.context.clock)
        rows = [row for row in law.rows if row[-1] and None not in row]
        ordered = rows if any(isinstance(value, str) for row in rows for value in row) else sorted(rows)
        return {row[:-1]: divide(law.rows[row], law.denominator) for row in ordered}

    def random_variable(self, question: Call) -> Call:
        """E[X | Y] and the like, as a function of the variables after the bar."""
        if (known := self.scope.functions.get(question)) is not None:
            return known
        subjects, conditions = parts_of(question)
        keys, events = self._keys(question), [part for part in conditions if is_event(part)]

        @cache
        def at(*values: Value) -> Number:
            # The exact methods need a fraction, and a node of an integral is one.
            exact = [Fraction(v.mid) if isinstance(v, Real) and not levels else v for v in values]
            case = all_of([*(ops.equals(key, literal(v)) for key, v in zip(keys, exact, strict=True)), *events])
            if part := slices.get(values):
                laws = {**self.scope.laws, **dict.fromkeys(part.names, part)}
                within = ask(question.operator, *subjects, given=all_of(events))
                return Questions(Scope(laws, self.scope.context)).answer(within).value
            tree = ask(question.operator, *subjects, given=case)
            return Questions(self.scope.quiet).answer(tree, observed=True).value

        def row(values: Row) -> list[Cell]:
            return [*map(literal, values), Num(levels[values]), Num(at(*values))]

        name, levels = written(question), self.levels(question)
        source = self.scope.laws[keys[0].name] if type(keys[0]) is Sym else None
        is_column = isinstance(source, FiniteLaw) and set(keys) <= set(map(Sym, source.names))
        slices = source.slices(variables(*keys)) if isinstance(source, FiniteLaw) and is_column else {}
        if levels:
            header: list[Cell] = [*keys, "Probability", Sym(name)]
            self.work.show(table(None, header, list(levels), row) if self.scope.shown else lambda: None)
        text = written(ask(question.operator, *subjects, given=ops.list_of(Sym("\0"), *events)))
        function = Operator(name, at, text.replace("#", "＃").replace("\0", "#*"))(*keys)
        self.scope.functions[question] = function
        return function


def correlation(work: Work, name: str, covariance: Expr, variances: Sequence[Expr]) -> Sym:
    if not all(variance.value and is_finite(variance.value) for variance in variances):
        raise NoValue("A variable whose variance is 0 or infinite has no correlation.")
    return work.let(name, covariance / ops.sqrt(product_of(variances)), "Correlation")
