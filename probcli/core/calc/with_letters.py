"""A problem with letters: each question is solved in every case of their ranges, and the cases are put together.

Before a formula is shown, the problem is solved again with numbers for the letters, and the two must agree.
"""

from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from typing import NamedTuple, cast

from probcli.core.calc.derived.asking import AskedLaw
from probcli.core.calc.derived.describing import Description
from probcli.core.calc.language.letters import NewLetter, letter_named
from probcli.core.calc.language.statements import Statement
from probcli.core.calc.language.trees import variables
from probcli.core.calc.problem import Problem, numbered_questions
from probcli.core.errors import InputError, NoMethod, PastLimit
from probcli.core.formula.closed import settled, spelled_out
from probcli.core.formula.expr import Call, Expr, Num, evaluate, nodes
from probcli.core.numeric.numbers import is_finite
from probcli.core.numeric.real import Imprecise, Number
from probcli.core.solution.answers import Answer, Answers, Path, leaves
from probcli.core.solution.blocks import Cell, Conclusion, say
from probcli.core.solution.request import digits_only
from probcli.core.solution.work import Work
from probcli.core.symbolic.cases import Case, solve_in_cases, value_of
from probcli.core.symbolic.definite import is_near
from probcli.core.symbolic.letters import number_of
from probcli.core.symbolic.pieces import Pieces, assembled, domain_of
from probcli.core.symbolic.ranges import Point

# Makes the problem on a page, with these numbers for its letters.
SetUp = Callable[[Work, Mapping[str, Number]], Problem]

_CHECKS_OF_A_CASE, _MOST_CHECKS = 3, 12


class _Solved(NamedTuple):
    """One question in one case: the pages of the problem's set-up and of the question, and its values by name."""

    set_up: Work
    working: Work
    conclusion: Conclusion
    values: dict[Path, Answer]
    law: AskedLaw | None


def solve_with_letters(
    work: Work, set_up: SetUp, statements: Sequence[Statement], letters: Sequence[NewLetter]
) -> None:
    ordered = sorted(letters, key=lambda letter: _first_use(letter.name, statements))
    questions = [statement for statement in statements if statement.kind == "question"]
    found = [_Question(set_up, question, ordered) for question in questions]
    first = found[0].general.set_up
    work.inputs += first.inputs
    first.inputs.clear()
    work.include(first)
    for (number, _), question in zip(numbered_questions(work, statements), found, strict=True):
        question.write(work, number)


def _first_use(letter: str, statements: Sequence[Statement]) -> int:
    """A later letter's range is given in terms of the earlier ones, so the question's own letters come last."""
    trees = [statement.tree for statement in statements if statement.kind in ("variable", "definition", "fact")]
    questions = [statement.tree for statement in statements if statement.kind == "question"]
    conditions = [
        node.args[1] for tree in questions for node in nodes(tree) if isinstance(node, Call) and node.name == "|"
    ]
    names = variables(*trees, *conditions, *questions)
    return next((index for index, name in enumerate(names) if letter in (letter_named(name) or name)), len(names))


class _Question:
    def __init__(self, set_up: SetUp, question: Statement, letters: Sequence[NewLetter]) -> None:
        self.set_up, self.question, self.names = set_up, question, [letter.name for letter in letters]
        self.smooth = [letter.name for letter in letters if letter.smooth]
        # Whether the question has no answer in part of the range in which the problem makes sense.
        self.is_narrowed = False
        cases = solve_in_cases(
            self._solve, self.names, [letter.name for letter in letters if letter.whole], self.smooth
        )
        if not cases:
            raise InputError("No values of the letters meet all that is said of them.")
        with_values = [case for case in cases if all(map(_is_finite_number, case.outcome.values.values()))]
        self.is_narrowed |= 0 < len(with_values) < len(cases)
        self.cases = with_values or cases
        self.answers = {path: self._assembled(path) for path in self._paths()}
        self._check()

    def _solve(self) -> _Solved:
        page = Work()
        problem = self.set_up(page, {name: value_of(name) for name in self.names})
        set_up = page.torn_off()
        try:
            value = problem.ask(self.question)
        except InputError:
            self.is_narrowed = True
            raise
        finally:
            self.smooth += problem.laws.smooth.difference(self.smooth)
        problem.note_doubts()
        values = {path: settled(leaf) if isinstance(leaf, Number) else leaf for path, leaf in _leaves(value).items()}
        return _Solved(set_up, page, page.take_conclusions()[-1], values, problem.laws.asked)

    def _paths(self) -> list[Path]:
        paths = {tuple(case.outcome.values) for case in self.cases}
        if len(paths) > 1:
            raise InputError("The values that are possible depend on the letters. Say where they lie, as in 'a > 0'.")
        return list(paths.pop())

    def _with_values(self, path: Path) -> list[Case[Number]]:
        return [Case(case.ranges, cast(Number, case.outcome.values[path])) for case in self.cases]

    def _assembled(self, path: Path) -> Pieces | Answer:
        values = [case.outcome.values[path] for case in self.cases]
        if all(isinstance(value, Number) and not isinstance(value, bool) for value in values):
            return assembled(self._with_values(path), self.smooth)
        if len(set(values)) > 1:
            raise InputError(
                "The answer is not the same for all values of the letters. Say where they lie, or give them values."
            )
        return values[0]

    @property
    def general(self) -> _Solved:
        """A case in which no letter is fixed, and the answer is not 0, if there is one."""

        def speciality(case: Case[_Solved]) -> tuple[int, bool]:
            return sum(letter.value is not None for letter in case.ranges.letters), not any(
                case.outcome.values.values()
            )

        return min(self.cases, key=speciality).outcome

    def _check(self) -> None:
        """Each case is checked at a moderate point, one near the edges of its ranges, and one with equal letters."""
        formulas = {path: found for path, found in self.answers.items() if isinstance(found, Pieces)}
        if any(_is_left_undone(found.formula) for found in formulas.values()):
            return
        trials = [(index, case.ranges.trial_points) for index, case in enumerate(self.cases)]
        in_turn = (
            (index, points[turn]) for turn in range(_CHECKS_OF_A_CASE) for index, points in trials if turn < len(points)
        )
        checked = [self._check_at(formulas, *trial) for trial in islice(in_turn, max(_MOST_CHECKS, len(trials)))]
        if not any(checked):
            raise NoMethod("A formula was found, but no number to check it against, so it is not printed.")

    def _check_at(self, formulas: dict[Path, Pieces], index: int, point: Point) -> bool:
        """False if no number can be had at that point."""
        letters = {symbol.name: number_of(value) for symbol, value in point.items()}
        try:
            with digits_only():
                problem = self.set_up(Work(), letters)
                problem.laws.is_check = True
                numbers = _leaves(problem.ask(self.question))
            values = {path: _value_at(found, index, letters) for path, found in formulas.items()}
        except (NoMethod, PastLimit, Imprecise):
            return False
        for path, value in values.items():
            number = numbers.get(path, 0)
            if not (isinstance(number, Number) and (value == number or is_near(value, number))):
                raise InputError("The formula that was found fails its check against numbers, so it is not printed.")
        return True

    def write(self, work: Work, number: str) -> None:
        """Show the working of each piece, and give the answer."""
        whole, asked = self.answers.get(()), self.general.law
        law = Description(asked, whole, self._with_values(())) if asked and isinstance(whole, Pieces) else None
        if law:
            law.show_support(work)
        self._show_working(work, law)
        for path, found in self.answers.items():
            answer = law.for_every_value(_as_answer(found)) if law else _as_answer(found)
            work.answer(("value", *path), answer)
            work.answer(("values", number, *path), answer)
        symbol, value, meaning, _ = self.general.conclusion
        if isinstance(whole, Pieces):
            value, meaning = _as_answer(whole), self._with_domain(work, whole, meaning)
        if law:
            value, meaning = law.for_every_value(value), law.finish(work, meaning)
        work.conclude(symbol, value, meaning)
        work.notes += [note for note in self.general.working.notes if note not in work.notes]

    def _show_working(self, work: Work, law: Description | None) -> None:
        whole = self.answers.get(())
        if not isinstance(whole, Pieces) or len(whole.pieces) == 1:
            work.include(self.general.working)
            return
        pieces = [piece for piece in (law.varying if law else whole.pieces) if piece.bounds]
        for piece in pieces:
            if len(pieces) > 1 or not law:
                work.explain("For {}:", piece.condition)
            work.include(self.cases[piece.cases[0]].outcome.working)

    def _with_domain(self, work: Work, found: Pieces, meaning: Cell) -> Cell:
        if counts := [letter.name for letter in self.cases[0].ranges.letters if letter.whole]:
            meaning = say("{} {}", f"Here {' and '.join(counts)} must be whole.", meaning or "")
        if not found.domain:
            return meaning
        domain = domain_of(found.domain)
        if self.is_narrowed:
            work.note("{} has this value only for {}.", self.general.conclusion.symbol, domain)
        return say("For {}. {}", domain, meaning or "")


def _value_at(found: Pieces, case: int, letters: Mapping[str, Number]) -> Number:
    piece = next(piece for piece in found.pieces if case in piece.cases)
    return evaluate(spelled_out(Num(piece.value)), letters)


def _leaves(value: Answer | Answers) -> dict[Path, Answer]:
    return dict(leaves(value)) if isinstance(value, Mapping) else {(): value}


def _is_finite_number(value: Answer) -> bool:
    return value is not None and (not isinstance(value, Number) or is_finite(value))


def _is_left_undone(formula: Expr) -> bool:
    return any(getattr(node, "name", "") in ("∫", "Σ") for node in nodes(spelled_out(formula)))


def _as_answer(found: Pieces | Answer) -> Answer | Expr:
    """A formula of one piece is that piece's value, which may have no letters left in it."""
    if not isinstance(found, Pieces):
        return found
    return found.pieces[0].value if len(found.pieces) == 1 else spelled_out(found.formula)
