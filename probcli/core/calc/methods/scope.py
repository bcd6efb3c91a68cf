"""Every question comes down to means E[g·I(event)]. A scope finds them, by the first method that applies."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from probcli.core.calc.clock import Clock
from probcli.core.calc.language.trees import (
    ALWAYS,
    IF,
    INDICATOR,
    ONE,
    ZERO,
    E,
    NoMethod,
    P,
    all_of,
    fold,
    is_event,
    operands,
    tidy,
    variables,
    written,
)
from probcli.core.calc.laws.kinds import Density, Law, Laws, involved
from probcli.core.errors import InputError
from probcli.core.formula.expr import Call, Expr, Operand, Sym, product_of
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import Cell
from probcli.core.solution.work import Work


class NoValue(InputError):
    """A quantity that is known not to exist, such as a Cauchy variable's mean. The answer is `undefined`."""


@dataclass(frozen=True)
class Goal:
    """E[g·I(event)], with the symbol for it and the laws that it involves."""

    g: Expr
    event: Expr
    name: str
    laws: list[Law]

    @property
    def tree(self) -> Expr:
        return fold(IF(self.event, self.g, 0))

    @property
    def law(self) -> Law | None:
        """The law of the only variable, if there is just one."""
        return self.laws[0] if len(self.laws) == 1 and len(self.laws[0].names) == 1 else None


Method = Callable[["Scope", Goal], Sym | None]


@dataclass
class SolveContext:
    """What the scopes of one problem share."""

    methods: Sequence[Method]
    # The continuous variables whose value may be a condition.
    observable: set[str] = field(default_factory=set)
    used: dict[str, None] = field(default_factory=dict)
    clock: Clock = field(default_factory=Clock)


def symbol_for(g: Expr, event: Expr) -> Expr:
    return P(event) if g == ONE else E(g if event == ALWAYS else g * INDICATOR(tidy(event)))


def unpacked(tree: Expr) -> tuple[Expr, Expr]:
    """The g and the event of a tree that is 0 outside an event."""
    if isinstance(tree, Call) and tree.name == "if" and tree.args[2] == ZERO:
        g, event = unpacked(tree.args[1])
        return g, all_of([tree.args[0], event])
    factors = [part.args[0] if isinstance(part, Call) and part.name == "I" else part for part in operands(tree, "*")]
    return product_of(part for part in factors if not is_event(part)), all_of(filter(is_event, factors))


class Scope:
    """Without a `work`, the steps are thrown away. `inner` marks the inside of a sum or an integral."""

    def __init__(self, laws: Laws, context: SolveContext, work: Work | None = None, inner: bool = False) -> None:
        self.laws, self.context, self.inner = dict(laws), context, inner
        self.shown, self.work = work is not None, work or Work()
        self.found: dict[Hashable, Sym] = {}
        self.functions: dict[Call, Call] = {}
        self._hidden: dict[Hashable, str] = {}

    @cached_property
    def quiet(self) -> Scope:
        twin = Scope({}, self.context, inner=self.inner)
        twin.laws, twin._hidden = self.laws, self._hidden
        return twin if self.shown else self

    def name(self, tree: Expr) -> str:
        return written(tree) if self.shown else ""

    def use(self, method: str) -> None:
        self.context.used[method] = None

    def mean(self, g: Expr, event: Expr = ALWAYS) -> Sym:
        g, also = unpacked(fold(g))
        # The condition is settled first, as it may be what gives the rest a value.
        name = self.name(symbol_for(g, fold(all_of([also, event]))))
        event = fold(all_of([fold(event), also]))
        if (g, event) not in self.found:
            self.context.clock.check()
            names = variables(g, event) + [
                n for n, law in self.laws.items() if isinstance(law, Density) and not law.normalised
            ]
            self.found[g, event] = self._solve(Goal(g, event, name, involved(self.laws, names)))
        return self.found[g, event]

    def chance(self, event: Expr) -> Sym:
        return self.mean(ONE, event)

    def area(self, measure: Density, name: str) -> Sym:
        """The integral of a formula over its region, with the steps on this scope's page."""
        laws = dict.fromkeys(measure.names, measure)
        alone = Scope(laws, self.context, self.work if self.shown else None, self.inner)
        return alone._solve(Goal(ONE, ALWAYS, name, [measure]))

    def _solve(self, goal: Goal) -> Sym:
        reason: InputError = NoMethod("No method covers this problem.")
        for method in self.context.methods:
            steps, used = len(self.work.entries), dict(self.context.used)
            try:
                if (found := method(self, goal)) is not None:
                    return Sym(goal.name, found.value)
            except NoMethod as refusal:
                reason = refusal
                del self.work.entries[steps:]
                self.context.used = used
        raise reason

    def record(self, name: str, title: str, value: Number, *chain: Operand, remark: Cell = None) -> Sym:
        """A step whose formula is an integral or a long sum, which the caller has computed."""
        self.work.state(title, name, *chain, remark=remark, value=value)
        return Sym(name, value)

    def restate(self, goal: Goal, title: str, g: Expr, event: Expr, remark: Cell = None) -> Sym:
        """Show that the goal equals another, and find that."""
        g, event = fold(g), fold(event)
        if self.shown and self.name(symbol_for(g, event)) != goal.name:
            self.work.state(title, goal.name, tidy(symbol_for(g, event)), remark=remark)
        return self.mean(g, event)

    def define(self, key: Hashable, name: str, make: Callable[[str], Law]) -> Sym:
        """A variable that a method brings in, made once and under a name that is free."""
        if key not in self._hidden:
            while name in self.laws:
                name += "′"
            self.laws[name] = make(name)
            self._hidden[key] = name
        return Sym(self._hidden[key])

    def independent_groups(self, trees: Iterable[Expr]) -> list[list[Expr]]:
        """The trees, gathered so that no two groups share a law."""
        groups: list[tuple[set[Law], list[Expr]]] = []
        for tree in trees:
            laws = set(involved(self.laws, variables(tree)))
            joined = [group for group in groups if group[0] & laws]
            groups = [group for group in groups if not group[0] & laws]
            groups.append((laws.union(*(used for used, _ in joined)), [*(t for _, ts in joined for t in ts), tree]))
        return [members for _, members in groups]
