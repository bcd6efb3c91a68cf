"""`argmin(w, …)` and `argmax(w, …)`: the letter's range is cut where the value turns, and the ends are compared.

A real letter has a slope to show that, and a whole one the ratio of each value to the one before.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import reduce
from typing import NamedTuple

from probcli.core.calc.language.letters import letter_named
from probcli.core.calc.language.statements import Statement
from probcli.core.calc.language.trees import equal_within_error, tidy, written
from probcli.core.calc.laws.kinds import between
from probcli.core.calc.problem import Problem
from probcli.core.errors import InputError, NoMethod, PastLimit
from probcli.core.formula import operators as ops
from probcli.core.formula.closed import compare, is_zero, settled, spelled_out
from probcli.core.formula.expr import Call, Num, Sym, evaluate
from probcli.core.numeric.numbers import is_finite, is_lettered, sign
from probcli.core.numeric.real import INF, Number
from probcli.core.solution.answers import Answer, Answers
from probcli.core.solution.blocks import Cell, say
from probcli.core.solution.work import Work
from probcli.core.symbolic.bridge import from_sympy, number_to_sympy
from probcli.core.symbolic.cases import Stretch, along
from probcli.core.symbolic.laws import ratio_to_next, slope
from probcli.core.symbolic.letters import RealForCount
from probcli.core.symbolic.ranges import Ranges, current_ranges, within

# The direction that leads towards the best value, and the word for that value.
_AIMS = {"argmin": (-1, "least"), "argmax": (1, "greatest")}
_VERBS = {1: "rises", -1: "falls"}


class _Worked(NamedTuple):
    """What is to be made best, for one value or one stretch of the letter. `change` is its slope or its ratio."""

    page: Work
    symbol: Cell
    value: Number
    change: Number = 0
    direction: int = 0


class _Candidate(NamedTuple):
    """The better end of a stretch, and the value there."""

    point: Number
    value: Number
    worked: _Worked


class WithBestValues(Problem):
    """A problem that can set itself up `again`, with another value for a letter."""

    def __init__(
        self, work: Work, letters: Mapping[str, Number], again: Callable[[Work, Mapping[str, Number]], Problem]
    ) -> None:
        super().__init__(work, letters)
        self.again = again

    def ask(self, question: Statement) -> Answer | Answers:
        match question.tree:
            case Call("argmin" | "argmax" as name, (Sym(typed), goal)) if letter := letter_named(typed):
                start, end = question.body.index(",") + 1, question.body.rindex(")")
                inner = question._replace(body=" " * start + question.body[start:end], tree=goal)
                self.title = question.source.strip()
                return _Search(self, letter, inner, *_AIMS[name]).best()
            case Call("argmin" | "argmax" as name):
                raise InputError(f"Write {name}(LETTER, QUESTION), as in {name}(w, Var[w*X + (1 - w)*Y]).")
        return super().ask(question)


class _Search:
    """For the value of one letter at which the answer to `goal` is least or greatest."""

    def __init__(self, problem: WithBestValues, letter: str, goal: Statement, aim: int, word: str) -> None:
        self.problem, self.letter, self.goal, self.aim, self.word = problem, letter, goal, aim, word
        self.is_whole = False
        self.refusal = InputError(f"'{goal.body.strip()}' is never a finite number.")

    def best(self) -> Number:
        """The point, with its working. Of two whole numbers that tie it is the larger, as ⌊λ⌋ is for a Poisson mode."""
        stretches = self._stretches()
        candidates = list(map(self._candidate, stretches))
        best = reduce(self._better, candidates)
        ties = [each.point for each in candidates if equal_within_error(each.value, best.value)]
        if not all(is_finite(x) and any(is_zero(best.point - x - gap) for gap in (0, self.is_whole)) for x in ties):
            raise InputError(f"There are several values of {self.letter} at which it is {self.word}.")
        if not self.is_whole and not self._has_value(best.point, best.value):
            nearing = f"{self.letter} goes to {written(best.point)}"
            raise InputError(f"There is no {self.word} value: it is only neared as {nearing}.")
        self._show(best, stretches)
        return best.point

    def _better(self, earlier: _Candidate, later: _Candidate) -> _Candidate:
        return earlier if compare(earlier.value, later.value) == self.aim else later

    def _worked(self, x: Number) -> _Worked | None:
        """None where the problem makes no sense."""
        page = Work()
        try:
            problem = self.problem.again(page, {**self.problem.vocabulary.letters, self.letter: x})
            page.torn_off()
            value = problem.ask(self.goal)
        except (NoMethod, PastLimit):
            raise
        except InputError as refusal:
            self.refusal = refusal
            return None
        if not isinstance(value, Number) or not is_finite(value):
            return None
        return _Worked(page, page.take_conclusions()[-1].symbol, value if self.is_whole else settled(value))

    def _has_value(self, x: Number, value: Number) -> bool:
        there = self._worked(x)
        return there is not None and equal_within_error(there.value, value)

    def _with_change(self, x: Number) -> _Worked | None:
        """For a whole letter, the direction is so far only the sign of the value."""
        worked = self._worked(x)
        if worked is None or str(x) != self.letter:
            return worked
        if self.is_whole:
            ratio = ratio_to_next(worked.value, x) if worked.value else 1
            return worked._replace(change=ratio, direction=sign(worked.value))
        change = settled(slope(worked.value, x))
        return worked._replace(change=change, direction=sign(change))

    def _stretches(self) -> list[Stretch[_Worked]]:
        """The ranges in which the value only rises or only falls."""
        others = Ranges(tuple(other for other in current_ranges().letters if other.name != self.letter))
        try:
            with within(others):
                found = along(self.letter, -INF, INF, self.is_whole, self._with_change)
                stretches = [Stretch(low, high, worked) for low, high, worked in found if worked]
                if self.is_whole:
                    stretches = [part for stretch in stretches for part in self._parts(*stretch)]
        except RealForCount:
            self.is_whole = True
            return self._stretches()
        except NoMethod as refusal:
            advice = f"To compare values of {self.letter}, ask the question alone with --sweep {self.letter}=1..20."
            raise NoMethod(f"{refusal} {advice}") from None
        if not stretches:
            raise self.refusal
        return stretches

    def _parts(self, low: Number, high: Number, worked: _Worked) -> Iterator[Stretch[_Worked]]:
        """Whole numbers are cut where the ratio passes 1. If that is at t, the value turns at ⌊t⌋ + 1."""

        def whole(end: Number) -> Number:
            return end if end in (low, high) else settled(ops.floor(end + 1).value)

        if worked.direction and is_finite(low) and is_zero(self._at(worked.change, low) - 1):  # The first two tie.
            low += 1
        if low == high or not worked.direction:
            yield Stretch(low, high, worked)
            return
        for start, end, side in along(self.letter, low, high, False, lambda x: compare(self._at(worked.change, x), 1)):
            yield Stretch(whole(start), whole(end), worked._replace(direction=side * worked.direction))

    def _at(self, formula: Number, x: Number) -> Number:
        return evaluate(from_sympy(number_to_sympy(formula)), {**self.problem.vocabulary.letters, self.letter: x})

    def _candidate(self, stretch: Stretch[_Worked]) -> _Candidate:
        low, high, worked = stretch
        if not worked.direction:
            return _Candidate(low if low == high else INF, worked.value, worked)
        point = high if worked.direction == self.aim else low
        if not is_finite(point):
            going = f"{self.letter} goes to {written(point)}"
            raise InputError(f"No {self.word} value is found: it gets better as {going}.")
        return _Candidate(point, self._at(worked.value, point), worked)

    def _show(self, best: _Candidate, stretches: list[Stretch[_Worked]]) -> None:
        work, x, worked = self.problem.work, Sym(self.letter), best.worked
        work.include(worked.page)
        if self.is_whole:
            ratio = Sym(f"g({x.name} + 1)") / Sym(f"g({x.name})")
            remark = say("Here {} is {}.", Sym(f"g({x.name})"), worked.symbol)
            work.state("The ratio of each value to the one before", ratio, settled(worked.change), remark=remark)
        else:
            work.state(f"Differentiate by {x.name}", f"d/d{x.name}", worked.change)
        work.let(x.name, best.point, f"Where it is {self.word}", remark=self._course(stretches))
        if self.is_whole and not is_lettered(best.point) and self._has_value(best.point - 1, best.value):
            work.note("It has the same value at {}.", ops.equals(x, best.point - 1))
        meaning = say("There {} is {}, at {}.", worked.symbol, self.word, spelled_out(Num(settled(best.value))))
        work.conclude(x, best.point, meaning)

    def _course(self, stretches: list[Stretch[_Worked]]) -> Cell:
        """Such as: It rises for 0 < x < 1, then falls for 1 < x."""
        runs: list[tuple[Number, Number, int]] = []
        for low, high, worked in stretches:
            is_same = runs and runs[-1][2] == worked.direction
            if low != high:
                runs.append((runs.pop()[0] if is_same else low, high, worked.direction))
        x = Sym(self.letter)
        parts = [say("{} for {}", _VERBS[way], tidy(between(x, a, b, self.is_whole))) for a, b, way in runs if way]
        return say("It " + ", then ".join(["{}"] * len(parts)) + ".", *parts) if parts else None
