"""`--approx`: a probability from a mean and a variance alone, by a limit theorem or by an inequality."""

from collections.abc import Mapping
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

from probcli.core.calc.language.statements import Statement
from probcli.core.calc.language.trees import (
    IF,
    ONE,
    QUESTIONS,
    VAR,
    E,
    any_of,
    fold,
    parts_of,
    questions_in,
    relation,
    variables,
    written,
)
from probcli.core.calc.laws.kinds import Named, between
from probcli.core.calc.methods.scope import NoValue
from probcli.core.calc.problem import Problem
from probcli.core.calc.regions.cells import Cell, cells
from probcli.core.dist.approximation import Approximation
from probcli.core.dist.charts import chart, compared
from probcli.core.errors import InputError, NoMethod
from probcli.core.families.distribution import Distribution
from probcli.core.families.event import Event
from probcli.core.formula import operators as ops
from probcli.core.formula.algebra import combination
from probcli.core.formula.closed import is_zero
from probcli.core.formula.conditions import COMPARISONS
from probcli.core.formula.expr import Call, Expr, Num, Sym, nodes, rewrite, substituted
from probcli.core.formula.polynomials import Polynomial
from probcli.core.numeric.numbers import divide, is_finite, is_lettered, is_whole, magnitude
from probcli.core.numeric.real import INF, Number
from probcli.core.solution.answers import Answer, Answers
from probcli.core.solution.blocks import Chart, say
from probcli.core.solution.work import Work

BOUNDS = {"chebyshev": "Chebyshev's inequality", "markov": "Markov's inequality"}
_THEOREMS = {"normal": "the normal approximation", "poisson": "the Poisson approximation", **BOUNDS}
_HALF = Fraction(1, 2)


class _Goal(NamedTuple):
    """P(event), where the event is about one quantity, Σ slope·variable, and is written in terms of `stand_in`."""

    name: str
    slopes: dict[Expr, Number]
    stand_in: Sym
    event: Expr

    @property
    def quantity(self) -> Expr:
        return combination((slope, variable) for variable, slope in self.slopes.items())

    def ranges(self, whole: bool = False) -> list[Cell]:
        found = cells(IF(self.event, 1, 0), self.stand_in.name, -INF, INF, whole)
        if any(cell.tree != ONE for cell in found):
            raise NoMethod(f"The event cannot be solved for {written(self.quantity)}.")
        return found


class Approximated(Problem):
    """A problem whose probabilities are approximated or bounded. Means and variances are exact, as ever."""

    def __init__(self, work: Work, letters: Mapping[str, Number], approx: Approximation) -> None:
        super().__init__(work, letters)
        self.approx, self.label = approx, ""

    def ask(self, question: Statement) -> Answer | Answers:
        self.label = ""
        if self.approx.kind in BOUNDS and questions_in(question.tree)[:1] not in ([], [question.tree]):
            raise InputError(f"--approx {self.approx.kind} bounds one probability, and not arithmetic on it.")
        value = super().ask(question)
        *earlier, last = self.work.take_conclusions()
        if self.label:
            last = last._replace(symbol=say(self.label, last.symbol), meaning=f"By {_THEOREMS[self.approx.kind]}.")
        for line in (*earlier, last):
            self.work.conclude(*line)
        return value

    def answer(self, question: Expr) -> Sym:
        if not (isinstance(question, Call) and question.name == "P"):
            return super().answer(question)
        goal = self._goal(question)
        mean = self._moment(E(goal.quantity))
        methods = {"normal": self._normal, "poisson": self._poisson, "chebyshev": self._chebyshev}
        return Sym(goal.name, methods.get(self.approx.kind, self._markov)(goal, mean))

    def _goal(self, question: Call) -> _Goal:
        def number(node: Expr) -> Expr | None:
            return Num(self.answer(node).value) if isinstance(node, Call) and node.name in QUESTIONS else None

        (event,), conditions = parts_of(question)
        if conditions:
            raise InputError("--approx takes no condition. Ask for P(A and B)/P(B).")
        stand_in = Sym(next(name for name in ("Y", "W", "V", "Y′") if name not in self.vocabulary.names))
        slopes: dict[Expr, Number] = {}
        event = fold(_in_terms_of(stand_in, slopes, fold(rewrite(event, number))))
        if not slopes or any(self.vocabulary.levels.get(name) for name in variables(*slopes)):
            raise InputError("--approx needs an event about a number, such as S > 100.")
        return _Goal(written(question), slopes, stand_in, event)

    def _moment(self, question: Call) -> Sym:
        with suppress(NoValue):
            if is_finite((found := self.answer(question)).value):
                return found
        raise InputError(f"--approx {self.approx.kind} needs {written(question)} to be finite.")

    def _is_whole(self, goal: _Goal) -> bool:
        laws = [self.scope.laws.get(name) for name in variables(*goal.slopes)]
        return all(law and law.is_whole for law in laws) and all(map(is_whole, goal.slopes.values()))

    def _is_never_negative(self, goal: _Goal) -> bool:
        def least(variable: Expr) -> Number:
            if (name := written(variable)) in self.scope.laws:
                return self.scope.laws[name].span(name)[0]
            return self.from_facts["number"].least(variable)  # type: ignore[union-attr]

        return all(slope > 0 and least(variable) >= 0 for variable, slope in goal.slopes.items())

    def _normal(self, goal: _Goal, mean: Sym) -> Number:
        sd = self.work.let("σ", ops.sqrt(self._moment(VAR(goal.quantity))), "Standard deviation")
        if is_zero(sd.value):
            raise InputError("--approx normal needs a variance above 0.")
        normal = Distribution.of("normal", mean=mean.value, sd=sd.value)
        remark = "By the central limit theorem, a sum or a mean of many independent terms is nearly normal."
        law = relation(goal.stand_in, "~", normal.written)
        self.work.state("A normal variable with the same mean and sd", law, remark=remark)
        if self._is_whole(goal) and self.approx.corrected:
            areas = [between(goal.stand_in, low - _HALF, high + _HALF) for low, high, _ in goal.ranges(whole=True)]
            remark = "Each whole number k stands for k − 0.5 to k + 0.5."
            return self._by(normal, goal._replace(event=any_of(areas or [Num(0)])), "Continuity correction", remark)
        if not goal.ranges():
            raise InputError("A normal curve has no area over a point: this needs the continuity correction.")
        return self._by(normal, goal, "With no continuity correction" if self._is_whole(goal) else "In its place")

    def _poisson(self, goal: _Goal, mean: Sym) -> Number:
        if not (self._is_whole(goal) and self._is_never_negative(goal)):
            raise InputError(f"--approx poisson is for counts, such as a binomial's, not for {written(goal.quantity)}.")
        poisson = Distribution.of("poisson", rate=mean.value)
        self.work.state("A Poisson variable with the same mean", relation(goal.stand_in, "~", poisson.written))
        return self._by(poisson, goal, "In its place")

    def _by(self, distribution: Distribution, goal: _Goal, title: str, remark: str | None = None) -> Number:
        """The probability of the event, where the stand-in has this distribution."""
        self.label, name = "{}, approximately", goal.stand_in.name
        self.work.state(title, relation(Sym(goal.name), "≈", Sym(f"P({written(goal.event)})")), remark=remark)
        law = Named((name,), distribution)
        value = self.scope.with_laws({name: law}).chance(goal.event).value
        if not law.has_letters and not is_lettered(value):
            self.work.show(lambda: self._chart_of(distribution, goal))
        return value

    def _chart_of(self, distribution: Distribution, goal: _Goal) -> Chart | None:
        """The curve, over the variable's own distribution if that is a family's."""
        ranges = goal.ranges(distribution.family.discrete)
        if len(ranges) != 1:
            return None
        event, own = Event(ranges[0].low, ranges[0].high), self.scope.laws.get(written(goal.quantity))
        if isinstance(own, Named):
            return compared(own.distribution, distribution, event)
        return chart(distribution, event, goal.stand_in.name, written(goal.event))

    def _chebyshev(self, goal: _Goal, mean: Sym) -> Number:
        ranges, mu = _plain_ranges(goal), mean.value
        around = [cell for cell in ranges if cell.low < mu < cell.high]
        if any(is_lettered(mu - end) for end in _ends(ranges)) and bool(around) != (len(_ends(ranges[:1])) == 2):
            raise InputError("Say on which side of the mean the event lies, as in 'a > 5'.")
        reach = min(magnitude(end - mu) for end in _ends(around or ranges))
        if is_zero(reach):
            raise InputError("Chebyshev's inequality says nothing of an event that ends at the mean.")
        variance = self._moment(VAR(goal.quantity))
        distance = self.work.let("ε", reach, "Distance from the mean to the nearest end of the event")
        far = relation(ops.absolute(goal.quantity - mean), ">=", distance)
        return self._bound(goal, far, variance / distance**2, is_upper=not around)

    def _markov(self, goal: _Goal, mean: Sym) -> Number:
        quantity = written(goal.quantity)
        if not self._is_never_negative(goal):
            hint = f" If it is not, add '{quantity} >= 0'." if quantity in self.vocabulary.free else ""
            raise InputError(f"Markov's inequality needs {quantity} to be known not to be negative.{hint}")
        ranges = [cell for cell in _plain_ranges(goal) if cell.high > 0]
        if len(ranges) != 1 or len(ends := [end for end in _ends(ranges) if end >= 0]) != 1 or is_zero(ends[0]):
            raise InputError(f"Markov's inequality is for one tail, such as {quantity} >= a for an a above 0.")
        level = Sym("a", ends[0])
        return self._bound(goal, relation(goal.quantity, ">=", level), mean / level, ranges[0].high == INF)

    def _bound(self, goal: _Goal, far: Expr, most: Expr, is_upper: bool) -> Number:
        """From P(far) ≤ most, where the event lies inside `far`, or else holds all that lies outside it."""
        self.label = "Upper bound on {}" if is_upper else "Lower bound on {}"
        chance = Sym(f"P({written(far)})")
        self.work.state(BOUNDS[self.approx.kind], relation(chance, "<=", most))
        if most.value > 1:
            most = ops.minimum(most, 1)
        bound = self.work.let("bound", most if is_upper else 1 - most, "With the numbers put in").value
        reason = "The event implies {}." if is_upper else "The event can fail only if {}."
        found = relation(Sym(goal.name), "<=" if is_upper else ">=", bound)
        self.work.state("So", found, remark=say(reason, substituted(far)))
        return bound


def _ends(ranges: list[Cell]) -> list[Number]:
    return [end for cell in ranges for end in (cell.low, cell.high) if is_finite(end)]


def _plain_ranges(goal: _Goal) -> list[Cell]:
    """A tail, two tails or an interval. Any other event might hold single points, which ranges leave out."""
    names = [node.name for node in nodes(goal.event) if isinstance(node, Sym | Call)]
    is_plain = sum(name in (goal.stand_in.name, "abs", "^") for name in names) <= 2
    if not is_plain or {"=", "!=", "in", "floor", "ceil", "mod"} & set(names) or not _ends(ranges := goal.ranges()):
        raise InputError("An inequality bounds a tail, two tails or an interval, such as |X − 50| >= 15.")
    return ranges


def _in_terms_of(stand_in: Sym, slopes: dict[Expr, Number], tree: Expr) -> Expr:
    """The tree with each linear part as a multiple of one quantity, whose `slopes` the first such part settles."""

    def replaced(node: Expr) -> Expr | None:
        if isinstance(node, Call) and node.name in COMPARISONS:
            left, right = node.args
            return node.operator(rewrite(left - right, replaced), 0) if all(map(variables, node.args)) else None
        part = Polynomial.of(node, expand=False)
        if set(map(type, part.atoms)) != {Sym}:
            return None
        if not slopes:
            slopes.update(part.slopes if len(part.atoms) > 1 else {part.atoms[0]: 1})
        return combination([(_multiple(part.slopes, slopes), stand_in), (part.constant,)])

    return rewrite(tree, replaced)


def _multiple(slopes: dict[Expr, Number], of: dict[Expr, Number]) -> Number:
    ratios = [divide(slopes.get(variable, 0), slope) for variable, slope in of.items()]
    if slopes.keys() != of.keys() or not all(is_zero(ratio - ratios[0]) for ratio in ratios):
        raise InputError("--approx needs an event about one quantity, such as S or X − Y.")
    return ratios[0]
