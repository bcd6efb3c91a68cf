"""Every question comes down to means E[g·I(event)]. A scope finds them, by the first method that applies."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property, partial

from probcli.core.calc.language.trees import (
    ALWAYS,
    IF,
    INDICATOR,
    ONE,
    ZERO,
    E,
    P,
    all_of,
    fold,
    is_event,
    tidy,
    variables,
    written,
)
from probcli.core.calc.laws.kinds import Density, Law, Laws, by_name, involved, is_measure
from probcli.core.calc.regions.crossings import Range
from probcli.core.errors import InputError, NoMethod
from probcli.core.formula.closed import LETTERS
from probcli.core.formula.expr import Call, Expr, Operand, Sym, operands, product_of, swapped
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import Cell, Step
from probcli.core.solution.request import formulas_are_wanted
from probcli.core.solution.work import Work

_LIKEWISE = "Likewise, as the distributions are the same"


class NoValue(InputError):
    """A quantity that is known not to exist, such as a Cauchy variable's mean. The answer is `undefined`.

    `infinite` is the mean that is to blame, if no step has shown it yet.
    """

    def __init__(self, reason: str, infinite: Expr | None = None) -> None:
        super().__init__(reason)
        self.infinite = infinite


@dataclass(frozen=True)
class Goal:
    """E[integrand·I(event)], with the symbol for it and the laws that it involves. For P(event) the integrand is 1."""

    integrand: Expr
    event: Expr
    name: str
    laws: list[Law]

    @property
    def tree(self) -> Expr:
        """The integrand inside the event, and 0 outside."""
        return fold(IF(self.event, self.integrand, 0))

    @property
    def law(self) -> Law | None:
        """The law of the only variable, if there is just one."""
        return self.laws[0] if len(self.laws) == 1 and len(self.laws[0].names) == 1 else None

    @property
    def is_probability(self) -> bool:
        return self.integrand == ONE

    @property
    def has_measure(self) -> bool:
        """Whether it is an integral against something that is no probability, to which the rules don't all apply."""
        return any(map(is_measure, self.laws))

    @property
    def box(self) -> dict[str, Range]:
        """A range for each variable."""
        return {name: law.span(name) for name, law in by_name(self.laws).items()}


# A method gives the goal's value, having written its steps, or declines by raising `NoMethod`.
Method = Callable[["Scope", Goal], Sym]


@dataclass
class SolveContext:
    """What the scopes of one problem share."""

    methods: Sequence[Method]
    # The names of the methods that the current question has used.
    used: dict[str, None] = field(default_factory=dict)
    # Whether a value has been taken from sampled points, with no enclosure behind it.
    has_sampled: bool = False
    # Whether an integral or a sum that has a number is also worth a search for its closed form.
    # Beside letters it always is, as a rounded number can be no part of a formula.
    seeks_formulas: bool = field(default_factory=lambda: formulas_are_wanted() or bool(LETTERS.get()))
    # How many variables are letters at present, one inside another.
    nested: int = 0

    def with_variable_as_letter(self) -> AbstractContextManager[None]:
        """Inside, a number with no formula would be of no use."""
        return self._for_a_while(nested=self.nested + 1, seeks_formulas=True, used={})

    def for_formulas(self) -> AbstractContextManager[None]:
        """Inside, closed forms are sought even if none will be printed."""
        return self._for_a_while(seeks_formulas=True)

    def for_digits_alone(self) -> AbstractContextManager[None]:
        """Inside, no closed form is sought, and the methods that are used are not named under the answer."""
        return self._for_a_while(seeks_formulas=False, used={})

    @contextmanager
    def _for_a_while(self, **fields: object) -> Iterator[None]:
        before = {name: getattr(self, name) for name in fields}
        vars(self).update(fields)
        try:
            yield
        finally:
            vars(self).update(before)


def symbol_for(integrand: Expr, event: Expr) -> Expr:
    """P(event), E[integrand] or E[integrand·I(event)]."""
    return P(event) if integrand == ONE else E(symbol_inside(integrand, event))


def symbol_inside(integrand: Expr, event: Expr) -> Expr:
    """integrand·I(event), without a factor that is 1."""
    return product_of(
        [*([] if integrand == ONE else [integrand]), *([] if event == ALWAYS else [INDICATOR(tidy(event))])]
    )


def unpacked(tree: Expr) -> tuple[Expr, Expr]:
    """The integrand and the event of a tree that is 0 outside an event."""
    if isinstance(tree, Call) and tree.name == "if" and tree.args[2] == ZERO:
        integrand, event = unpacked(tree.args[1])
        return integrand, all_of([tree.args[0], event])
    factors = [part.args[0] if isinstance(part, Call) and part.name == "I" else part for part in operands(tree, "*")]
    return product_of(part for part in factors if not is_event(part)), all_of(filter(is_event, factors))


class Scope:
    """Variables with their laws, and what has been found about them.

    Without a `work`, the steps are thrown away. `inner` marks the inside of a sum or an integral.
    """

    def __init__(self, laws: Laws, context: SolveContext, work: Work | None = None, inner: bool = False) -> None:
        self.laws, self.context, self.inner = dict(laws), context, inner
        self.shown, self.work = work is not None, work or Work()
        self.found: dict[Hashable, Sym] = {}
        self.functions: dict[Call, Expr] = {}
        self._hidden: dict[Hashable, str] = {}

    @cached_property
    def quiet(self) -> Scope:
        """The same variables, with no steps written."""
        twin = Scope({}, self.context, inner=self.inner)
        twin.laws, twin._hidden = self.laws, self._hidden
        return twin if self.shown else self

    def with_laws(self, laws: Laws) -> Scope:
        """Other variables, whose steps go on the same page."""
        return Scope(laws, self.context, self.work if self.shown else None, self.inner)

    def name(self, tree: Expr) -> str:
        """The tree as the name of a symbol, which is not worth writing unless it is shown."""
        return written(tree) if self.shown else ""

    def use(self, method: str) -> None:
        """Name a method in the answer's "By …"."""
        self.context.used[method] = None

    def mean(self, integrand: Expr, event: Expr = ALWAYS, name: str = "") -> Sym:
        """E[integrand·I(event)], under that symbol unless a `name` is given."""
        integrand, also = unpacked(fold(integrand))
        name = name or self.name(symbol_for(integrand, fold(all_of([also, event]))))
        # The condition is settled first, as it may be what gives the rest a value.
        event = fold(all_of([fold(event), also]))

        def find() -> Sym:
            names = variables(integrand, event) + [name for name, law in self.laws.items() if is_measure(law)]
            return self._solve(Goal(integrand, event, name, involved(self.laws, names)))

        return self.once_for_all_alike(E(integrand, event), name, find)

    def once(self, key: Hashable, find: Callable[[], Sym]) -> Sym:
        """What `find` gives. Its steps are written only the first time."""
        if key not in self.found:
            self.found[key] = find()
        return self.found[key]

    def is_new(self, *key: Hashable) -> bool:
        """True only the first time, for something that is to be said once."""
        is_new = key not in self.found
        self.found[key] = Sym("")
        return is_new

    def once_for_all_alike(self, question: Expr, name: str, find: Callable[[], Sym]) -> Sym:
        """`once`, and with no more than a "Likewise" for other variables that have the same distributions."""
        if question in self.found or (pattern := self._pattern(question)) is None:
            return self.once(question, find)
        if pattern in self.found:
            return self.once(question, partial(self._likewise, name, self.found[pattern]))
        steps, found = len(self.work.entries), self.once(question, find)
        if len(self.work.entries) > steps:
            self.found[pattern] = found
        return found

    def _pattern(self, question: Expr) -> Hashable:
        """The question with distributions in place of its variables. None unless they are independent."""
        names = variables(question) if self.shown and not any(map(is_measure, self.laws.values())) else []
        laws = [self.laws[name] for name in names]
        if not laws or any(law.parents or len(law.names) > 1 for law in laws):
            return None
        places = {Sym(name): Sym(str(place)) for place, name in enumerate(names)}
        return swapped(question, places), *(law.blueprint for law in laws)

    def _likewise(self, name: str, first: Sym) -> Sym:
        """A run of these is one step: E[Y] = E[Z] = E[X]."""
        last, others = self.work.entries[-1].item, list[Expr]()
        if isinstance(last, Step) and last.title == _LIKEWISE and last.formula[-1] == Sym(first.name):
            others = list(last.formula[:-1])
            self.work.entries.pop()
        self.work.state(_LIKEWISE, *others, name, first.name, value=first.value, id="likewise")
        return Sym(name, first.value)

    def chance(self, event: Expr) -> Sym:
        """P(event)."""
        return self.mean(ONE, event)

    def area(self, measure: Density, name: str) -> Sym:
        """The integral or sum of a formula over its region."""
        return self.with_laws(by_name([measure])).mean(ONE, name=name)

    def _solve(self, goal: Goal) -> Sym:
        reason = NoMethod("No method covers this problem.")
        for method in self.context.methods:
            try:
                with self.undone_if_declined():
                    return Sym(goal.name, method(self, goal).value)
            except NoMethod as refusal:
                reason = refusal if str(refusal) else reason
        raise reason

    @contextmanager
    def undone_if_declined(self, *also: type[InputError]) -> Iterator[None]:
        """A method that declines half-way leaves no steps, and no results whose steps are gone.

        The errors in `also` count as declining.
        """
        steps, used, has_sampled = len(self.work.entries), dict(self.context.used), self.context.has_sampled
        found, hidden = len(self.found), len(self._hidden)
        declining: tuple[type[InputError], ...] = (NoMethod, *also)
        try:
            yield
        except declining as refusal:
            if self.shown:
                del self.work.entries[steps:]
                self._forget(found, hidden)
            self.context.used, self.context.has_sampled = used, has_sampled
            raise NoMethod(str(refusal)) from None

    @contextmanager
    def attempt(self, *also: type[InputError]) -> Iterator[None]:
        """If the code inside declines, it leaves no trace, and the code after it goes on."""
        with suppress(NoMethod), self.undone_if_declined(*also):
            yield

    def _forget(self, found: int, hidden: int) -> None:
        for key in list(self.found)[found:]:
            del self.found[key]
        for key in list(self._hidden)[hidden:]:
            del self.laws[self._hidden.pop(key)]
            self.quiet.found.clear()

    def record(self, name: str, title: str, value: Number, *chain: Operand, remark: Cell = None) -> Sym:
        """A step whose formula is an integral or a long sum, which the caller has computed."""
        self.work.state(title, name, *chain, remark=remark, value=value)
        return Sym(name, value)

    def restate(self, goal: Goal, title: str, integrand: Expr, event: Expr, remark: Cell = None) -> Sym:
        """Show that the goal equals another, and find that. A mean ends under the goal's own symbol."""
        integrand, event = fold(integrand), fold(event)
        if self.shown and self.name(symbol_for(integrand, event)) != goal.name:
            self.work.state(title, goal.name, tidy(symbol_for(integrand, event)), remark=remark)
        return self.mean(integrand, event, "" if unpacked(integrand)[0] == ONE else goal.name)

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
            members = [member for used, group in groups if used & laws for member in group]
            laws = laws.union(*(used for used, _ in groups if used & laws))
            groups = [*(group for group in groups if not group[0] & laws), (laws, [*members, tree])]
        return [members for _, members in groups]
