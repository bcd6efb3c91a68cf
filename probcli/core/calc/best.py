"""`argmin(w, …)` and `argmax(w, …)`: the letter's range is cut where the slope changes sign, and the ends compared."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

from probcli.core.calc.language.letters import letter_named
from probcli.core.calc.language.statements import Statement
from probcli.core.calc.language.trees import equal_within_error, tidy, written
from probcli.core.calc.laws.kinds import between
from probcli.core.calc.problem import Problem
from probcli.core.errors import InputError, NoMethod, PastLimit
from probcli.core.formula.closed import compare, settled, spelled_out
from probcli.core.formula.expr import Call, Num, Sym, evaluate
from probcli.core.numeric.numbers import is_finite, sign
from probcli.core.numeric.real import INF, Number
from probcli.core.solution.answers import Answer, Answers
from probcli.core.solution.blocks import Cell, say
from probcli.core.solution.work import Work
from probcli.core.symbolic.cases import Stretch, along
from probcli.core.symbolic.laws import slope as slope_of
from probcli.core.symbolic.letters import MustBeWhole
from probcli.core.symbolic.ranges import Ranges, current_ranges, within

# The sign of a slope that leads towards the best value, and the word for that value.
_AIMS = {"argmin": (-1, "least"), "argmax": (1, "greatest")}


class _Worked(NamedTuple):
    """What is to be made best, for one value or one stretch of the letter."""

    page: Work
    symbol: Cell
    value: Number
    slope: Number
    direction: int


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
                return self._best(letter, inner, *_AIMS[name])
            case Call("argmin" | "argmax" as name):
                raise InputError(f"Write {name}(LETTER, QUESTION), as in {name}(w, Var[w*X + (1 - w)*Y]).")
        return super().ask(question)

    def _worked(self, letter: str, goal: Statement, x: Number) -> _Worked | None:
        """None where the problem makes no sense."""
        page = Work()
        try:
            problem = self.again(page, {**self.vocabulary.letters, letter: x})
            page.torn_off()
            value = problem.ask(goal)
        except (NoMethod, PastLimit):
            raise
        except InputError as refusal:
            self._refusal = refusal
            return None
        if not isinstance(value, Number) or not is_finite(value):
            return None
        slope = settled(slope_of(value, x) if str(x) == letter else 0)
        return _Worked(page, page.take_conclusions()[-1].symbol, settled(value), slope, sign(slope))

    def _stretches(self, letter: str, goal: Statement) -> list[Stretch[_Worked]]:
        others = Ranges(tuple(other for other in current_ranges().letters if other.name != letter))
        self._refusal = InputError(f"'{goal.body.strip()}' is never a finite number.")
        advice = f"To compare values of {letter}, ask the question alone with --sweep {letter}=1..20."
        try:
            with within(others):
                found = along(letter, -INF, INF, False, partial(self._worked, letter, goal))
        except MustBeWhole as counts:
            if letter not in counts.names:
                raise
            raise NoMethod(f"{letter} is a whole number. {advice}") from None
        except NoMethod as refusal:
            raise NoMethod(f"{refusal} {advice}") from None
        if not (stretches := [Stretch(low, high, worked) for low, high, worked in found if worked]):
            raise self._refusal
        return stretches

    def _candidate(self, letter: str, stretch: Stretch[_Worked], aim: int, word: str) -> _Candidate:
        low, high, worked = stretch
        if not worked.direction:
            return _Candidate(INF, worked.value, worked)
        point = high if worked.direction == aim else low
        if not is_finite(point):
            raise InputError(f"No {word} value is found: it gets better as {letter} goes to {written(point)}.")
        value = evaluate(spelled_out(Num(worked.value)), {**self.vocabulary.letters, letter: point})
        return _Candidate(point, value, worked)

    def _best(self, letter: str, goal: Statement, aim: int, word: str) -> Number:
        stretches = self._stretches(letter, goal)
        candidates = [self._candidate(letter, stretch, aim, word) for stretch in stretches]
        best = candidates[0]
        for candidate in candidates[1:]:
            best = candidate if compare(candidate.value, best.value) == aim else best
        ties = [each.point for each in candidates if equal_within_error(each.value, best.value)]
        if not all(is_finite(point) and equal_within_error(point, best.point) for point in ties):
            raise InputError(f"There are several values of {letter} at which it is {word}.")
        there = self._worked(letter, goal, best.point)
        if there is None or not equal_within_error(there.value, best.value):
            raise InputError(f"There is no {word} value: it is only neared as {letter} goes to {written(best.point)}.")
        self._show(letter, best, stretches, word)
        return best.point

    def _show(self, letter: str, best: _Candidate, stretches: list[Stretch[_Worked]], word: str) -> None:
        work, x = self.work, Sym(letter)
        work.include(best.worked.page)
        work.state(f"Differentiate by {letter}", f"d/d{letter}", best.worked.slope)
        courses = [_course(x, stretch) for stretch in stretches]
        remark = say("It " + ", then ".join(["{}"] * len(courses)) + ".", *courses)
        work.let(letter, best.point, f"Where it is {word}", remark=remark)
        meaning = say("There {} is {}, at {}.", best.worked.symbol, word, spelled_out(Num(settled(best.value))))
        work.conclude(x, best.point, meaning)


def _course(x: Sym, stretch: Stretch[_Worked]) -> Cell:
    """Such as: rises for 0 < x < 1."""
    low, high, worked = stretch
    verb = {1: "rises", -1: "falls", 0: "is constant"}[worked.direction]
    return say("{} for {}", verb, tidy(between(x, low, high)))
