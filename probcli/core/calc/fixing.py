"""Letters that the facts fix: the equations, their one solution, and the working.

The problem is set up with its letters, which gives the equations. They are solved by algebra or else by a search, and
a solution counts only if the problem can be set up with it: that rules out a rate below 0, and checks the algebra.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain, combinations, product
from typing import NamedTuple

from probcli.core.calc.facts.equations import Demand, Gathering, gathering
from probcli.core.calc.language.letters import letter_named
from probcli.core.calc.language.statements import Statement, is_declaration
from probcli.core.calc.language.trees import variables, written
from probcli.core.calc.with_letters import SetUp
from probcli.core.errors import InputError, NoMethod, listing
from probcli.core.formula import operators as ops
from probcli.core.formula.closed import is_zero, numbers_only, settled, spelled_out
from probcli.core.formula.expr import Expr, Num, Sym, evaluate, symbols
from probcli.core.formula.sympy_text import NoClosedForm
from probcli.core.numeric.digits import plain
from probcli.core.numeric.inverse import Range, crossings
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import say
from probcli.core.solution.request import digits_only
from probcli.core.solution.work import Work
from probcli.core.symbolic.cases import Case, solve_in_cases, value_of
from probcli.core.symbolic.equations import solved
from probcli.core.symbolic.ranges import Ranges
from probcli.core.unknown.isolate import Equation, peeled

# For each letter that is fixed, its formula in the letters that are not.
Fixed = dict[str, Expr]


class _System(NamedTuple):
    """The page that sets the problem up in one case of its letters' ranges, and the equations there."""

    page: Work
    demands: list[Demand]

    @property
    def equations(self) -> list[Equation]:
        return [(spelled_out(Num(settled(left))), spelled_out(Num(settled(right)))) for _, left, right in self.demands]


class _Solution(NamedTuple):
    fixed: Fixed
    system: _System
    by_search: bool = False

    @property
    def numbers(self) -> dict[str, Number]:
        return {name: tree.value for name, tree in self.fixed.items() if not symbols(tree)}

    @property
    def text(self) -> str:
        values = {name: plain(value, 6) for name, value in self.numbers.items()}
        return " and ".join(f"{name} = {values.get(name) or written(tree)}" for name, tree in self.fixed.items())

    def system_among(self, cases: Sequence[Case[_System]]) -> _System | None:
        """That of the case in whose ranges this solution lies."""
        return next((case.outcome for case in cases if case.ranges.holds(self.numbers)), None)


def with_values(set_up: SetUp, fixed: Fixed) -> SetUp:
    """The problem as a function of the letters that are left."""
    return lambda page, rest: set_up(page, {**rest, **{x: settled(evaluate(tree, rest)) for x, tree in fixed.items()}})


class Fixing:
    """The search for the values of a problem's letters."""

    def __init__(self, set_up: SetUp, statements: Sequence[Statement], names: Sequence[str]) -> None:
        self.set_up, self.names = set_up, list(names)
        facts = [tree for tree in _trees(statements, "fact") if not is_declaration(tree)]
        self.questions = _trees(statements, "question")
        asked = _letters_in(*(tree for tree in self.questions if all(map(letter_named, variables(tree)))))
        # Where there are more letters than equations, those that are asked for or are in a law are solved for.
        in_laws = _letters_in(*_trees(statements, "variable"))
        self.preferred = list(dict.fromkeys([*asked, *reversed(in_laws), *reversed(self.names)]))
        self.template = Gathering(self.names, len(facts), bool(asked))

    def fix(self, work: Work) -> Fixed:
        """The one solution, with its working; nothing if the problem has no equations for its letters."""
        try:
            cases = solve_in_cases(self._with_letters, self.names)
        except NoMethod:
            if not self.template.facts or len(self.names) > 1:
                raise
            return _show(work, _only(list(self._searched_by_setting_up(self.names[0])), []), [])
        general = [case for case in cases if not case.ranges.fixed] or cases
        if general and all(case.outcome.demands for case in general):
            return self._fix_from(work, general, cases)
        return self._nothing_fixed()

    def _nothing_fixed(self) -> Fixed:
        for question in self.questions:
            if isinstance(question, Sym) and letter_named(question.name) in self.names:
                raise InputError(f"The facts do not fix {question.name}. Add one that does, such as E[X] = 2.")
        return {}

    def _fix_from(self, work: Work, general: Sequence[Case[_System]], cases: Sequence[Case[_System]]) -> Fixed:
        found = {solution.text: solution for case in general for solution in self._solutions(case, cases)}
        valid = [solution for solution in found.values() if self._is_valid(solution.fixed)]
        # A solution at the edge of a range, such as a rate of 0, counts only where there is no other.
        inside = [solution for solution in valid if solution.system_among(cases)]
        solution = _only(inside or valid, list(found), general[0].outcome)
        system = solution.system_among(general) or solution.system
        del found[solution.text]
        rejected = [text for text in found if found[text].system.demands == system.demands]
        return _show(work, solution._replace(system=system), rejected)

    def _gathered(self, values: Mapping[str, Number]) -> _System:
        page = Work()
        with gathering(replace(self.template, demands=[])) as demands:
            self.set_up(page, values)
        return _System(page, demands)

    def _with_letters(self) -> _System:
        page, demands = self._gathered({name: value_of(name) for name in self.names})
        return _System(page, [each for each in demands if not is_zero(each.left - each.right)])

    def _solutions(self, case: Case[_System], cases: Sequence[Case[_System]]) -> list[_Solution]:
        system = case.outcome
        equations = [peeled(*equation)[-1] for equation in system.equations]
        letters = [symbols(left - right) for left, right in equations]
        if not all(letters):
            return []
        names = sorted(set(chain(*letters)), key=self.preferred.index)
        for unknowns in combinations(names, min(len(equations), len(names))):
            with suppress(NoClosedForm):
                if (found := solved(equations, unknowns)) or len(names) == len(unknowns) > 1:
                    return [_Solution(dict(sorted(fixed.items())), system) for fixed in found]
        alike = [other.ranges for other in cases if other.outcome.demands == system.demands]
        return [_Solution(fixed, system, by_search=True) for fixed in _searched(equations, names, alike)]

    def _searched_by_setting_up(self, name: str) -> Iterator[_Solution]:
        """Where the facts have no formula in the letter."""

        def gap(x: Number) -> Number | None:
            return next((left - right for _, left, right in self._gathered({name: x}).demands), None)

        for x in _roots(gap, name, whole=False):
            if self._is_valid({name: Num(x)}):
                yield _Solution({name: Num(x)}, _System(Work(), []), True)

    def _is_valid(self, fixed: Fixed) -> bool:
        rest, set_up = [name for name in self.names if name not in fixed], with_values(self.set_up, fixed)
        try:
            with digits_only():
                return bool(solve_in_cases(lambda: set_up(Work(), {x: value_of(x) for x in rest}), rest))
        except NoMethod:
            raise
        except InputError:
            return False


def _trees(statements: Sequence[Statement], kind: str) -> list[Expr]:
    return [statement.tree for statement in statements if statement.kind == kind]


def _letters_in(*trees: Expr) -> list[str]:
    """The names that are spelled as letters, in order of first use."""
    return list(filter(None, map(letter_named, variables(*trees))))


def _searched(equations: list[Equation], names: list[str], ranges: Sequence[Ranges]) -> Iterator[Fixed]:
    """The solutions in these ranges, by a search along one letter."""
    name, (left, right), branches = _down_to_one_letter(equations, names)

    def point(others: Fixed, x: Number) -> dict[str, Number]:
        return {name: x, **{other: evaluate(tree, {name: x}) for other, tree in others.items()}}

    def gap(others: Fixed, x: Number) -> Number | None:
        values = point(others, x)
        return evaluate(left - right, values) if any(part.holds(values) for part in ranges) else None

    for others in branches:
        for x in _roots(partial(gap, others), name, ranges[0][name].whole):
            yield {letter: Num(value) for letter, value in point(others, x).items()}


def _down_to_one_letter(equations: list[Equation], names: list[str]) -> tuple[str, Equation, list[Fixed]]:
    """A letter, an equation, and the ways in which the other equations give the other letters in terms of that one."""
    if len(names) == 1:
        return names[0], equations[0], [{}]
    for (index, equation), name in product(reversed(list(enumerate(equations))), names):
        others = [other for other in names if other != name]
        with suppress(NoClosedForm):
            branches = (
                solved(equations[:index] + equations[index + 1 :], others) if len(names) <= len(equations) else []
            )
            if branches and all(len(branch) == len(others) for branch in branches):
                return name, equation, branches
    raise NoMethod(f"No method here solves the facts for {listing(names)}. Give one of them a value.")


def _roots(gap: Callable[[Number], Number | None], name: str, whole: bool) -> list[Number]:
    with digits_only(), numbers_only(), suppress(InputError):
        return crossings(gap, name, Range(whole=whole), 0, ())[0]
    return []


def _only(valid: Sequence[_Solution], found: Sequence[str], system: _System | None = None) -> _Solution:
    if len(valid) == 1:
        return valid[0]
    if valid:
        example = valid[0].text.split(" and ")[0].replace("=", ">")
        raise InputError(
            f"The facts have several solutions: {'; '.join(each.text for each in valid)}. "
            f"Say which is meant by a range, as in '{example}'."
        )
    equations = "; ".join(written(ops.equals(*equation)) for equation in system.equations) if system else ""
    needs = f" They need {equations}." if equations else ""
    outside = f" That gives {' or '.join(found)}, which the problem rules out." if found else ""
    raise InputError(f"No values of the letters are found that fit the facts.{needs}{outside}")


def _show(work: Work, solution: _Solution, rejected: Sequence[str]) -> Fixed:
    fixed, system, by_search = solution
    system.page.inputs.clear()
    work.include(system.page)
    for (reason, _, _), equation in zip(system.demands, system.equations, strict=True):
        lines = [ops.equals(*line) for line in peeled(*equation) if not isinstance(line[0], Sym)]
        lines = lines or [ops.equals(*equation)]
        work.state(reason, ops.implies(*lines) if lines[1:] else lines[0])
    remark = say("The problem rules out {}.", " and ".join(rejected)) if rejected else None
    if by_search:
        remark = say("No formula gives it, so values are tried until the facts hold.")
    for name, tree in fixed.items():
        title = f"Solve for {name}"
        if symbols(tree):
            work.state(title, name, tree, remark=remark)
        else:
            work.let(name, settled(tree.value), title, remark=remark)
        remark = None
    return fixed
