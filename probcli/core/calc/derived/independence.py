"""Whether events or variables that have laws are independent, exclusive or a partition, and why."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import combinations, product, starmap
from typing import NamedTuple

from probcli.core.calc.derived.densities import own_density
from probcli.core.calc.derived.tables import finite_law, joint_table
from probcli.core.calc.language.statements import INDEPENDENT, PARTITION
from probcli.core.calc.language.trees import (
    ALWAYS,
    COV,
    ONE,
    Label,
    P,
    all_of,
    any_of,
    is_event,
    literal,
    relation,
    subgroups,
    variables,
    written,
)
from probcli.core.calc.laws.kinds import Named, Row, involved
from probcli.core.calc.laws.values import bounds_of, holds_letters, is_count
from probcli.core.calc.methods.densities import joint_density
from probcli.core.calc.methods.scope import Scope
from probcli.core.calc.methods.writing import density_name, dummy, range_of
from probcli.core.calc.questions import Questions
from probcli.core.calc.regions import cells
from probcli.core.errors import NoMethod
from probcli.core.families import find
from probcli.core.formula import operators as ops
from probcli.core.formula.closed import ClosedForm, compare, is_zero
from probcli.core.formula.expr import Expr, Num, Sym, product_of
from probcli.core.formula.notation import subscript
from probcli.core.formula.polynomials import Polynomial
from probcli.core.numeric import numbers
from probcli.core.numeric.numbers import is_lettered
from probcli.core.numeric.real import INF, Number, Real
from probcli.core.solution.blocks import Cell, say
from probcli.core.solution.tables import table
from probcli.core.solution.work import Work

Verdict = tuple[bool, Cell]


class _Comparison(NamedTuple):
    """The product rule in one case of the letters. It is general if no margin is constant there."""

    holds: bool
    is_general: bool
    page: Work
    where: list[Expr]


def whether(scope: Scope, claim: str, members: Sequence[Expr], given: Expr) -> Verdict:
    """Raises `NoMethod` if there is neither a proof nor a counterexample."""
    if claim != INDEPENDENT:
        return _are_exclusive(scope, members, must_cover=claim == PARTITION)
    if given == ALWAYS and len(scope.independent_groups(members)) == len(members):
        scope.work.state("They share no variable", *_product_rule_in_symbols(members))
        return True, "They depend on different variables, which are defined apart."
    if all(map(is_event, members)):
        for group in subgroups(members):
            if not _factorises(scope, group, given):
                return False, "The product rule fails."
        return True, "The product rule holds."
    for search in (_by_table, _by_covariance, _by_example):
        with scope.attempt():
            return search(scope, members, given)
    return _ByFormulas(scope, members, given).verdict()


def _product_rule_in_symbols(members: Sequence[Expr], sign: str = "<=") -> tuple[Expr, Expr]:
    events = [
        member if is_event(member) else relation(member, sign, Label("t" + subscript(index)))
        for index, member in enumerate(members, 1)
    ]
    return P(all_of(events)), product_of(map(P, events))


def _are_equal(left: Number, right: Number) -> bool:
    if compare(left, right) != 0:
        return False
    if any(isinstance(side, Real) and not isinstance(side, ClosedForm) for side in (left, right)):
        raise NoMethod("The two probabilities agree in every digit that is known, but that is no proof.")
    return True


def _are_exclusive(scope: Scope, events: Sequence[Expr], must_cover: bool) -> Verdict:
    for pair in combinations(events, 2):
        if not _are_equal((both := Questions(scope).find(P, all_of(pair))).value, 0):
            return False, say("{} is not 0.", both)
    if must_cover and not _are_equal((some := Questions(scope).find(P, any_of(events))).value, 1):
        return False, say("{} is not 1.", some)
    return True, "The probability that two happen together is 0" + (", and one is certain." if must_cover else ".")


def _factorises(scope: Scope, events: Sequence[Expr], given: Expr) -> bool:
    """Whether the probability of all the events is the product of theirs, with the steps."""
    *each, joint = (Questions(scope).find(P, event, given=given) for event in (*events, all_of(events)))
    multiplied = scope.work.let(scope.name(product_of(each)), product_of(each), "The product")
    holds = _are_equal(joint.value, multiplied.value)
    scope.work.state("Compare", relation(joint, "=" if holds else "!=", multiplied))
    return holds


def _refuted(scope: Scope, events: Sequence[Expr], given: Expr) -> Verdict:
    _factorises(scope, events, given)
    return False, say("The product rule fails for {}.", all_of(events))


def _by_table(scope: Scope, members: Sequence[Expr], given: Expr) -> Verdict:
    """Every cell of the joint table against the product of its margins."""
    joint = joint_table(scope.quiet, members, given)
    if joint is None:
        raise NoMethod
    margins = [finite_law(scope.quiet, member, given) or {} for member in members]
    for row in product(*margins):
        expected = numbers.product(margin[value] for margin, value in zip(margins, row, strict=True))
        if not _are_equal(joint.get(row, 0), expected):
            return _refuted(scope, [ops.equals(m, literal(x)) for m, x in zip(members, row, strict=True)], given)
    scope.work.state("In every cell", *_product_rule_in_symbols(members, "="))
    header: list[Cell] = [*members, "Joint probability", "Product of the margins"]

    def line(row: Row) -> list[Cell]:
        return [*map(literal, row), Num(joint[row]), product_of(m[x] for m, x in zip(margins, row, strict=True))]

    scope.work.show(table(None, header, list(product(*margins)), line))
    return True, "Every joint probability is the product of its margins."


def _by_covariance(scope: Scope, members: Sequence[Expr], given: Expr) -> Verdict:
    """Linear combinations of independent normals are independent just if they are uncorrelated."""

    def is_normal(atom: Expr) -> bool:
        return type(atom) is Sym and isinstance(law := scope.laws[atom.name], Named) and law.family is find("normal")

    if given != ALWAYS or not all(all(map(is_normal, Polynomial.of(m, expand=False).atoms)) for m in members):
        raise NoMethod
    for pair in combinations(members, 2):
        if not _are_equal((covariance := Questions(scope).find(COV, *pair)).value, 0):
            return False, say("{} is not 0.", covariance)
    return True, "They are jointly normal, and uncorrelated."


def _by_example(scope: Scope, members: Sequence[Expr], given: Expr) -> Verdict:
    """Look for events X ≤ a and Y ≤ b that are not independent."""

    def fails(events: Sequence[Expr]) -> bool:
        with suppress(NoMethod), scope.context.for_digits_alone():
            return not _factorises(scope.quiet, events, given)
        return False

    if holds_letters(involved(scope.laws, variables(*members, given))) and all(
        is_count(m, scope.laws) for m in members
    ):
        raise NoMethod  # Their pmfs are quicker to compare.
    for pair in combinations(members, 2):
        for events in filter(fails, product(*(_some_events(scope, member) for member in pair))):
            return _refuted(scope, events, given)
    raise NoMethod


def _some_events(scope: Scope, member: Expr) -> list[Expr]:
    if is_event(member):
        return [member]
    low, high = bounds_of(member, scope.laws)
    middle = cells.inner_point(low, high)
    return [relation(member, "<=", point) for point in (middle, cells.inner_point(middle, high))]


class _ByFormulas:
    """The joint density against the product of the marginal ones, case by case; or else the same with pmfs or cdfs."""

    def __init__(self, scope: Scope, members: Sequence[Expr], given: Expr) -> None:
        self.scope, self.members, self.given = scope, members, given
        self.law = scope.laws[variables(*members)[0]]
        are_its_variables = set(members) == set(map(Sym, self.law.names)) and self.law.is_continuous
        self.are_counts = all(is_count(member, scope.laws) for member in members)
        self.has_density = given == ALWAYS and are_its_variables

    def verdict(self) -> Verdict:
        shown = min(self._cases([]), key=lambda comparison: (comparison.holds, not comparison.is_general))
        self.scope.work.explain("For {}:", ops.list_of(*shown.where))
        self.scope.work.include(shown.page)
        what = "density" if self.has_density else "pmf" if self.are_counts else "cdf"
        if shown.holds:
            return True, f"The joint {what} is the product of the marginal ones, there and everywhere else."
        return False, say(f"The joint {what} is not the product of the marginal ones for {{}}.", all_of(shown.where))

    def _cases(self, values: list[Expr]) -> list[_Comparison]:
        """Give the next member a letter for its value. An event has none, and among three it may be left out."""
        if len(values) == len(self.members):
            return [self._compared(values)]
        member = self.members[len(values)]
        if not is_event(member):
            return self._along(member, values)
        choices = [member, ALWAYS] if len(self.members) > 2 else [member]
        return [comparison for choice in choices for comparison in self._cases([*values, choice])]

    def _along(self, member: Expr, values: list[Expr]) -> list[_Comparison]:
        from probcli.core.symbolic.cases import along, fresh_name

        letter = fresh_name(dummy(member.name if type(member) is Sym else "u").name)
        whole = is_count(member, self.scope.laws)
        low, high = bounds_of(member, self.scope.laws) if self.has_density or whole else (-INF, INF)
        found = []
        for stretch in along(letter, low, high, whole, lambda x: self._cases([*values, Num(x)])):
            where = range_of(cells.Cell(stretch.low, stretch.high, ONE), letter, whole)
            found += [comparison._replace(where=[where, *comparison.where]) for comparison in stretch.outcome]
        return found

    def _compared(self, values: list[Expr]) -> _Comparison:
        page = self.scope.work.page()
        scope, pairs = Scope(self.scope.laws, self.scope.context, page), list(zip(self.members, values, strict=True))
        if self.has_density:
            each = [joint_density(scope, ONE, ops.equals(*pair), density_name(ops.equals(*pair))) for pair in pairs]
            point = {written(member): value for member, value in pairs}
            joint = own_density(scope, density_name(all_of(starmap(ops.equals, pairs))), self.law, point)
        else:
            sign = "=" if self.are_counts else "<="
            events = [value if is_event(member) else relation(member, sign, value) for member, value in pairs]
            *each, joint = (Questions(scope).find(P, event, given=self.given) for event in (*events, all_of(events)))
        multiplied = page.let(written(product_of(each)), product_of(each), "The product")
        holds = is_zero(joint.value - multiplied.value)
        page.state("Compare", relation(joint, "=" if holds else "!=", multiplied))
        return _Comparison(holds, all(is_lettered(side.value) for side in each), page, [])
