"""A problem with letters: each question is solved in every case of their ranges, and the cases are put together.

Before a formula is shown, the problem is solved again with numbers for the letters, and the two must agree.
"""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from decimal import Overflow
from functools import cached_property, partial
from itertools import takewhile
from operator import itemgetter
from time import process_time
from typing import NamedTuple, cast

from probcli.core.calc.derived.asking import AskedLaw
from probcli.core.calc.derived.describing import Description
from probcli.core.calc.language.law_questions import is_typed_formula
from probcli.core.calc.language.letters import letter_named
from probcli.core.calc.language.statements import Statement
from probcli.core.calc.language.trees import ZERO, tidy, variables
from probcli.core.calc.methods.writing import avoiding
from probcli.core.calc.problem import Problem, answer_in_turn
from probcli.core.errors import InputError, NoMethod, PastLimit, listing
from probcli.core.formula import operators as ops
from probcli.core.formula.closed import spelled_out
from probcli.core.formula.displays import piecewise
from probcli.core.formula.expr import Call, Expr, Num, Sym, evaluate, has_letters, nodes, swapped
from probcli.core.numeric.numbers import is_finite
from probcli.core.numeric.quadrature import Diverges
from probcli.core.numeric.real import INF, Imprecise, Number
from probcli.core.solution.answers import Answer, Answers, Path, leaves
from probcli.core.solution.blocks import Cell, Conclusion, Step, say
from probcli.core.solution.request import digits_only
from probcli.core.solution.work import Work
from probcli.core.symbolic.cases import Case, solve_in_cases, value_of
from probcli.core.symbolic.definite import is_near, summed_at
from probcli.core.symbolic.letters import MustBeWhole, number_of
from probcli.core.symbolic.pieces import Bound, Piece, Pieces, as_list, assembled, condition_of
from probcli.core.symbolic.ranges import Point, Ranges, current_ranges

# Makes the problem on a page, with these numbers for its letters.
SetUp = Callable[[Work, Mapping[str, Number]], Problem]

_MOST_CHECKS, _SECONDS_TO_CHECK = 12, 1.5


class _Solved(NamedTuple):
    """One question in one case: the pages of the problem's set-up and of the question, and its values by name."""

    problem: Problem
    set_up: Work
    conclusion: Conclusion
    values: dict[Path, Answer]


def solve_with_letters(work: Work, set_up: SetUp, statements: Sequence[Statement], letters: Sequence[str]) -> None:
    """Write the answer to each question as a formula in the letters."""
    names = _in_order_of_use(statements)
    ordered = sorted(letters, key=lambda letter: [*names, letter].index(letter))
    found = [_Question(set_up, statement, ordered) for statement in statements if statement.kind == "question"]
    first = found[0].general.set_up
    work.inputs += first.inputs
    first.inputs.clear()
    work.include(first)
    answer_in_turn(work, [partial(question.write, work) for question in found])


def _in_order_of_use(statements: Sequence[Statement]) -> list[str]:
    """A later letter's range is given in terms of the earlier ones, so the question's own letters come last."""
    givens = [
        swapped(given.tree, {Sym(name.lower()): ZERO for name in given.names if is_typed_formula(given.tree)})
        for given in statements
        if given.kind in ("variable", "definition", "fact")
    ]
    questions = ops.list_of(*(statement.tree for statement in statements if statement.kind == "question"))
    conditions = [node.args[1] for node in nodes(questions) if isinstance(node, Call) and node.name == "|"]
    return list(filter(None, map(letter_named, variables(*givens, *conditions, questions))))


class _Question:
    """One question, solved in every case and checked. `cases` are those in which it has a value."""

    def __init__(self, set_up: SetUp, question: Statement, names: Sequence[str]) -> None:
        self.set_up, self.question, self.names = set_up, question, names
        self.smooth: set[str] = set()
        self.real: set[str] = set()
        # The letter of a pdf, pmf or cdf, and those that only the question has made whole.
        self.law: AskedLaw | None = None
        self.made_whole: set[str] = set()
        # Where the problem makes sense, and the answer is infinite or does not exist.
        self.without_value: list[Ranges] = []
        # Where the problem makes sense, and the question is refused for another reason.
        self.refused: list[Ranges] = []
        cases = solve_in_cases(self._solve, self.names, self.smooth, self.real)
        if not cases:
            raise InputError("No values of the letters meet all that is said of them.")
        self.cases = [case for case in cases if all(map(_is_finite_number, case.outcome.values.values()))] or cases
        self.without_value += [case.ranges for case in cases if case not in self.cases]
        self.answers = {path: self._assembled(path) for path in self._paths()}
        self._check()

    def _solve(self) -> _Solved:
        page = Work()
        with avoiding([name for name in self.names if not self.law or name != self.law.letter]):
            problem = self.set_up(page, {name: value_of(name) for name in self.names})
        set_up = page.torn_off()
        try:
            with avoiding(self.names):
                value = problem.ask(self.question)
        except MustBeWhole as counts:
            self.made_whole |= counts.names - problem.laws.real
            self.without_value, self.refused = [], []
            raise
        except InputError as refusal:
            (self.without_value if isinstance(refusal, Diverges) else self.refused).append(current_ranges())
            raise
        finally:
            self.smooth |= problem.laws.smooth
            self.real |= problem.laws.real
            self.law = problem.laws.asked or self.law
        problem.note_doubts()
        return _Solved(problem, set_up, page.take_conclusions()[-1], _leaves(value))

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
            return assembled(self._with_values(path), self.smooth, zero_last=not self._is_cdf, void=self.without_value)
        if len(set(values)) > 1:
            raise InputError(
                "The answer is not the same for all values of the letters. Say where they lie, or give them values."
            )
        return values[0]

    @property
    def _is_cdf(self) -> bool:
        return self.law is not None and self.law.kind == "cdf"

    @cached_property
    def general(self) -> _Solved:
        """A case in which no letter is fixed, and the answer is not 0, if there is one."""
        return min(self.cases, key=lambda case: (case.ranges.fixed, not any(case.outcome.values.values()))).outcome

    def _check(self) -> None:
        """Each case is checked at the first of its trial points, and as many as time allows at the others."""
        formulas = {path: found for path, found in self.answers.items() if isinstance(found, Pieces)}
        if not formulas or any(_is_left_undone(found.formula) for found in formulas.values()):
            return
        is_checked, deadline = False, process_time() + _SECONDS_TO_CHECK
        for turn, index, point in self._trials():
            if not (turn and is_checked and process_time() > deadline):
                is_checked |= self._check_at(formulas, index, point)
        if not is_checked:
            raise NoMethod("A formula was found, but no number to check it against, so it is not printed.")

    def _trials(self) -> list[tuple[int, int, Point]]:
        """Each with its turn and its case. Every case has its first turn before any has a second."""
        points = [case.ranges.trial_points for case in self.cases]
        trials = [(turn, index, point) for index, own in enumerate(points) for turn, point in enumerate(own)]
        return sorted(trials, key=itemgetter(0))[: max(_MOST_CHECKS, len(self.cases))]

    def _check_at(self, formulas: dict[Path, Pieces], index: int, point: Point) -> bool:
        """False if no number can be had at that point."""
        letters = {symbol.name: number_of(value) for symbol, value in point.items()}
        try:
            with digits_only():
                problem = self.set_up(Work(), letters)
                problem.laws.is_check = True
                numbers = _leaves(problem.ask(self.question))
            values = {path: _value_at(found, index, letters) for path, found in formulas.items()}
        except (NoMethod, PastLimit, Imprecise, Overflow):
            return False
        for path, value in values.items():
            number = numbers.get(path, 0)
            if not (isinstance(number, Number) and (value == number or is_near(value, number))):
                raise InputError("The formula that was found fails its check against numbers, so it is not printed.")
        return True

    def write(self, work: Work, number: str) -> Cell:
        """Show the working of each piece, and give the answer. Returns the question's title."""
        symbol, value, meaning, _ = self.general.conclusion
        whole = self.answers.get(())
        if isinstance(whole, Pieces):
            value, meaning = self._write_formula(work, whole, meaning)
        else:
            work.include(self.general.problem.work)
        for path, found in self.answers.items():
            for group in (("value",), ("values", number)):
                work.answer((*group, *path), self._for_every_value(found) if isinstance(found, Pieces) else found)
        work.conclude(symbol, value, meaning)
        work.notes += [note for note in self.general.problem.work.notes if note not in work.notes]
        return self.general.problem.title

    def _write_formula(self, work: Work, found: Pieces, methods: Cell) -> tuple[Cell, Cell]:
        """The working. Gives the formula for the answer's box, and what to say under it."""
        pieces, domain, family = found.pieces, found.domain, None
        if self.law:
            law = Description(self.law, found, self._with_values(()))
            law.show_support(work)
            work.extra(law.chart)
            pieces, domain, family = law.varying, law.domain, law.family_sentence()
        self._show_pieces(work, pieces)
        self._note_conditions(work, found)
        said = list(
            filter(None, [family, say("For {}.", as_list(domain)) if domain else None, self._counts(), methods])
        )
        is_in_own_letter = self.law is not None and self.law.stands_for is None
        formula = self._for_every_value(found) if self._is_cdf and is_in_own_letter else _as_answer(found)
        return tidy(formula) if isinstance(formula, Expr) else formula, say(" ".join(["{}"] * len(said)), *said)

    def _note_conditions(self, work: Work, found: Pieces) -> None:
        """What the question asks of the letters, beyond what the problem does. A script must hear it too."""
        if conditions := _keeping_out([*self.without_value, *self.refused], found):
            work.note("{} has this value only for {}.", self.general.conclusion.symbol, as_list(conditions))
        if assumed := self.made_whole - {self.law.letter if self.law else ""}:
            work.note("{}", f"The formula is for whole values of {listing(sorted(assumed))}.")

    def _counts(self) -> Cell:
        counts = [x.name for x in self.cases[0].ranges.letters if x.whole and x.name not in self.made_whole]
        return f"Here {listing(counts)} {'is' if len(counts) == 1 else 'are'} whole." if counts else None

    def _show_pieces(self, work: Work, pieces: list[Piece]) -> None:
        """The steps that they share are shown once, and then the rest of each under its condition."""
        pieces = [piece for piece in pieces if piece.bounds] or pieces[:1]
        pages = [self.cases[piece.cases[0]].outcome.problem.work for piece in pieces]
        rows = zip(*([_as_shown(entry.item) for entry in page.entries] for page in pages), strict=False)
        shared = len(list(takewhile(lambda items: items.count(items[0]) == len(items), rows)))
        for page in pages[:1]:
            work.include(_part_of(page, slice(shared)))
        if any(page.entries[shared:] for page in pages):
            for piece, page in zip(pieces, pages, strict=True):
                work.explain("For {}:", tidy(piece.condition))
                work.include(_part_of(page, slice(shared, None)))

    def _for_every_value(self, found: Pieces) -> Answer | Expr:
        """The formula as a script gets it, with no words beside it: it holds everywhere, or says where."""
        formula, conditions = spelled_out(found.formula), _keeping_out(self.without_value, found)
        if self.law and self.cases[0].ranges[self.law.letter].whole:
            formula = _between_whole_numbers(formula, self.law)
        if not has_letters(formula):
            return _as_answer(found)
        return piecewise(formula, condition_of(conditions)) if conditions else formula


def _keeping_out(cases: Sequence[Ranges], found: Pieces) -> list[Bound]:
    """The bounds of a formula's domain that keep out these cases."""
    return [bound for bound in found.domain if not all(map(bound.holds, cases))]


def _between_whole_numbers(formula: Expr, law: AskedLaw) -> Expr:
    """A count's cdf keeps its value there. A pmf is said to be 0 there only if its values are not the whole numbers."""
    letter = Sym(law.letter)
    count = spelled_out(law.stands_for or letter)
    if law.kind == "cdf":
        return swapped(formula, {letter: ops.floor(count)})
    if law.stands_for is None:
        return formula
    return piecewise(swapped(formula, {letter: count}), ops.equals(ops.modulo(count, 1), 0), 0)


def _as_shown(item: object) -> object:
    """A step that ends in |r| is the same in two cases, but is written with r in one and −r in the other."""
    return item._replace(working=tuple(map(spelled_out, item.working))) if isinstance(item, Step) else item


def _part_of(page: Work, entries: slice) -> Work:
    part = copy(page)
    part.entries = page.entries[entries]
    return part


def _value_at(found: Pieces, case: int, letters: Mapping[str, Number]) -> Number:
    piece = next(piece for piece in found.pieces if case in piece.cases)
    formula = spelled_out(Num(piece.value))
    if any(isinstance(node, Call) and node.name == "Σ" for node in nodes(formula)):
        return summed_at(piece.value, letters)
    return evaluate(formula, letters)


def _leaves(value: Answer | Answers) -> dict[Path, Answer]:
    return dict(leaves(value)) if isinstance(value, Mapping) else {(): value}


def _is_finite_number(value: Answer) -> bool:
    return value is not None and (not isinstance(value, Number) or is_finite(value))


def _is_left_undone(formula: Expr) -> bool:
    """Whether it holds an integral or an endless sum."""
    calls = (node for node in nodes(spelled_out(formula)) if isinstance(node, Call))
    return any(call.name == "∫" or (call.name == "Σ" and {Num(INF), Num(-INF)} & set(call.args)) for call in calls)


def _as_answer(found: Pieces) -> Answer | Expr:
    """A formula of one piece is that piece's value, which may have no letters left in it."""
    return found.pieces[0].value if len(found.pieces) == 1 else spelled_out(found.formula)
