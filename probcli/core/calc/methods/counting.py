"""Questions about hands, sequences and arrangements. The counting is imported only once there is one."""

from collections.abc import Iterable, Sequence

from probcli.core.calc.language.trees import ALWAYS, variables
from probcli.core.calc.laws.counted import Counted
from probcli.core.calc.laws.kinds import Density, Law, Named, by_name, parents_of
from probcli.core.calc.methods.scope import Goal, Scope
from probcli.core.calc.methods.writing import dummy
from probcli.core.errors import NoMethod
from probcli.core.formula.expr import Call, Num, Sym, swapped
from probcli.core.solution.blocks import say


def counting(scope: Scope, goal: Goal) -> Sym:
    """A probability is counted, and a mean found by indicators. Anything else goes on with the counted law."""
    counted = [law for law in goal.laws if isinstance(law, Counted)]
    if not counted:
        raise NoMethod
    if any(law.experiment.has_letters for law in counted):
        with scope.attempt():
            return _counted(scope, goal, counted)
        return _with_families(scope, goal, counted)
    return _counted(scope, goal, counted)


def _counted(scope: Scope, goal: Goal, counted: Sequence[Counted]) -> Sym:
    if len(goal.laws) == 1 and goal.is_probability:
        from probcli.core.calc.methods.ways import chance

        return chance(scope, goal.name, counted[0], goal.event)
    if len(goal.laws) == 1 and goal.event == ALWAYS and (mean := _by_indicators(scope, goal, counted[0])):
        return mean
    return _with_tables(scope, goal, counted)


def _by_indicators(scope: Scope, goal: Goal, law: Counted) -> Sym | None:
    from probcli.core.counting.indicators import mean_of, mean_product_of, mean_square_of

    match goal.integrand:
        case Sym(name):
            mean = mean_of(law.experiment, law.statistics[name])
        case Call("^", (Sym(name), Num(2))):
            mean = mean_square_of(law.experiment, law.statistics[name])
        case Call("*", (Sym(first), Sym(second))):
            mean = mean_product_of(law.experiment, law.statistics[first], law.statistics[second])
        case _:
            mean = None
    if mean is None:
        return None
    scope.use(mean.method)
    return scope.work.let(goal.name, mean.formula, mean.method.capitalize(), remark=mean.reason)


def _names_in(goal: Goal) -> list[str]:
    return list(dict.fromkeys([*variables(goal.integrand, goal.event), *sorted(parents_of(goal.laws))]))


def _with_families(scope: Scope, goal: Goal, counted: Sequence[Counted]) -> Sym:
    """Where letters leave no table, a count is still binomial or hypergeometric, and a max or min has a pmf."""
    members = [law.as_member(_names_in(goal)) for law in counted]
    for member in members:
        if scope.is_new("member", member.names):
            _show_member(scope, member)
    laws = {name: law for name, law in scope.laws.items() if law not in counted}
    return scope.with_laws(laws | by_name(members)).mean(goal.integrand, goal.event)


def _show_member(scope: Scope, member: Named | Density) -> None:
    (name,) = member.names
    if isinstance(member, Named):
        scope.work.explain("{} is {}.", Sym(name), member.distribution.family.name)
        return
    value = dummy(name)
    remark = say("These are the outcomes that reach {} and go no further, out of all.", value)
    pmf = swapped(member.formula, {Sym(name): value})
    scope.work.state("Count the outcomes", f"P({name} = {value.name})", pmf, remark=remark)


def _with_tables(scope: Scope, goal: Goal, counted: Sequence[Counted]) -> Sym:
    names = _names_in(goal)
    show_laws(scope, counted, names)
    laws = {name: law for name, law in scope.laws.items() if law not in counted}
    return scope.with_laws(laws | by_name(law.margin(names) for law in counted)).mean(goal.integrand, goal.event)


def show_laws(scope: Scope, laws: Iterable[Law], names: Sequence[str]) -> None:
    """Show how the law of these variables is counted, once, for each of the laws that is counted."""
    for law in laws:
        kept = [name for name in names if name in law.names]
        if isinstance(law, Counted) and scope.shown and scope.is_new("counted", *kept):
            from probcli.core.calc.methods.count_working import show_law

            show_law(scope, law, kept)


def ways(scope: Scope, question: Call) -> Sym:
    from probcli.core.calc.methods import ways

    return ways.ways(scope, question)
