"""The words for a count: a sentence for a product of choices, and a table for several cases."""

from collections.abc import Callable, Sequence
from operator import attrgetter

from probcli.core.calc.language.trees import literal
from probcli.core.calc.laws.counted import Counted
from probcli.core.calc.methods.scope import Scope
from probcli.core.calc.methods.tallies import Tally
from probcli.core.counting.count import all_cases, merged
from probcli.core.counting.experiment import Experiment
from probcli.core.counting.factors import NO_CHOICE, Choice, Count, CountedCase, Reached, multiplied, number, signed_sum
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Expr, Num, Sym
from probcli.core.solution.blocks import Cell, Table, say
from probcli.core.solution.tables import MOST_ROWS, listed, table


def title_of(count: Count) -> str:
    """The heading of a count's step."""
    subject = "the complement" if count.is_complement else "the outcomes"
    return f"Count {subject}" if count.method == "counting" else f"Count {subject} by {count.method}"


def in_all(count: Count) -> Cell:
    """A sentence on all the outcomes."""
    total = count.space.total
    return say("In all there are {} ways to {}.", total.formula, total.reason)


def explained(scope: Scope, experiment: Experiment, tally: Tally) -> tuple[Choice, Cell]:
    """The sum of the cases, and the reasons for it. Several cases go in a table."""
    count, where = tally.found, "outside" if tally.found.is_complement else "in"
    cases = sorted(count.cases, key=attrgetter("values"))
    _show_recurrence(scope, count)
    if len(cases) > 1 and all(case.label and case.ways == 1 for case in cases):
        outcomes: list[Cell] = [f"({case.label})" for case in cases]
        return number(len(cases)), say("The outcomes {} the event are {}.", where, listed(outcomes, MOST_ROWS))
    return _explained_cases(scope, experiment, tally._replace(found=count._replace(cases=merged(cases))), where)


def _show_recurrence(scope: Scope, count: Count) -> None:
    def row(reached: Reached) -> list[Cell]:
        return [*reached, Num(reached.ways.value)]

    def states() -> Table | None:
        title, rows = count.table({case.values for case in count.cases}) if count.table else ("", [])
        return table(title, ["After", "State", "Σ N·w", "N"], rows, row) if rows else None

    if count.table:
        scope.work.show(states)


def _explained_cases(scope: Scope, experiment: Experiment, tally: Tally, where: str) -> tuple[Choice, Cell]:
    count = tally.found
    match count.cases:
        case []:
            return number(0), say("No outcome is {} the event.", where)
        case [only]:
            return only.product, count.remark or sentence(only, "For the complement, " if count.is_complement else "")
        case [first, less] if first.sign > less.sign:
            reasons = say("{} {}", sentence(first), sentence(less, "Less the ways to "))
            return signed_sum([(1, first.product), (-1, less.product)]), reasons
    opening = say("The table has the cases {} the event.", where)
    if any(case.sign < 0 for case in count.cases):
        opening = say("In the table, a term with a minus takes away what has been counted too often.")
    return _total(count.cases), say("{} {}", opening, _show_cases(scope, experiment, tally))


def _total(cases: Sequence[CountedCase]) -> Choice:
    if len(cases) > 2 and len({case.ways for case in cases}) == 1 and cases[0].sign > 0:
        return multiplied([number(len(cases)), number(cases[0].ways)])
    return signed_sum([(case.sign, number(case.sign * case.ways)) for case in cases])


def show_law(scope: Scope, law: Counted, names: list[str]) -> None:
    """Show how each value of these variables is counted."""
    count = all_cases(law.experiment, tuple(law.statistics[name] for name in names))
    count = count._replace(cases=sorted(count.cases, key=attrgetter("values")))
    scope.use(count.method)
    _show_recurrence(scope, count)
    reasons = _show_cases(scope, law.experiment, Tally(count, names), with_values=True)
    shares = say("{} A probability is a share of those.", in_all(count)) if law.experiment.is_fair else ""
    scope.work.explain("{} {}", reasons, shares)


def sentence(case: CountedCase, opening: str = "") -> Cell:
    """A sentence such as "Choose 2 of the 4 aces, C(4, 2); choose 3 of the other 48, C(48, 3)."."""
    first, *others = [factor.reason for factor in case.factors] or ["there is just one way"]
    first = opening + first if opening else first[:1].upper() + first[1:]
    if not others:
        return say("{}.", first)
    parts = [_with_number(reason, factor) for reason, factor in zip([first, *others], case.factors, strict=True)]
    return say("; ".join(["{}"] * len(parts)) + ".", *parts)


def _with_number(reason: str, factor: Choice) -> Cell:
    if factor.formula == NO_CHOICE:
        return reason
    if isinstance(factor.formula, Num) and type(factor.ways) is int:
        return say("{}, {} way" + ("" if factor.ways == 1 else "s"), reason, factor.formula)
    return say("{}, {}", reason, factor.formula)


def _show_cases(scope: Scope, experiment: Experiment, tally: Tally, with_values: bool = False) -> Cell:
    """Show a table of the cases, and give the reasons for one that has the most factors."""
    count, cases, subject = tally.found, list(tally.found.cases), _tuple(list(map(Sym, tally.names)))
    example = max(cases[len(cases) // 2 :] + cases, key=lambda case: len(case.factors))
    product, ways = ("Count", "Ways") if experiment.is_fair else ("Product", "Probability")
    columns: list[tuple[object, Cell, Callable[[CountedCase], Cell]]] = [
        (with_values or not example.label, subject, _values),
        (example.label and (example.label,) != example.values, "Case", attrgetter("label")),
        (not count.remark, product, attrgetter("product.formula")),
        (True, ways, lambda case: Num(case.ways)),
    ]
    header, cells = zip(*((head, cell) for is_shown, head, cell in columns if is_shown), strict=True)
    scope.work.show(lambda: table(None, header, cases, lambda case: [cell(case) for cell in cells]))
    which = example.label or ops.equals(subject, _values(example))
    return count.remark or say("For {}{}", which, sentence(example, ": "))


def _tuple(parts: Sequence[Expr]) -> Expr:
    return parts[0] if len(parts) == 1 else ops.vector(*parts)


def _values(case: CountedCase) -> Expr:
    return _tuple(list(map(literal, case.values))) if case.values else Sym("all")
