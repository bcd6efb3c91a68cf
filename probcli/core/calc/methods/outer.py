"""The variable over which a mean is taken last, and what is left inside once it has a value."""

from dataclasses import dataclass, replace
from functools import cached_property

from probcli.core.calc.language.trees import ALWAYS, IF, ONE, all_of, fold, variables
from probcli.core.calc.laws.kinds import (
    Density,
    Law,
    Named,
    by_name,
    holds_letters,
    involved,
    is_measure,
    parents_of,
)
from probcli.core.calc.methods.scope import Goal
from probcli.core.calc.regions.cells import Cell, cells
from probcli.core.formula.expr import Expr, product_of


@dataclass(frozen=True)
class Outer:
    """The first variable of `law`. A typed density goes into the tree, and its other variables range freely."""

    goal: Goal
    law: Named | Density

    @property
    def name(self) -> str:
        return self.law.names[0]

    @property
    def weight(self) -> Expr:
        """The density or pmf that multiplies the cells' trees."""
        return self.law.weight()[0] if isinstance(self.law, Named) else ONE

    @cached_property
    def cells(self) -> list[Cell]:
        law, tree = self.law, self.goal.tree
        if isinstance(law, Density):
            tree = fold(IF(all_of([law.region, self.goal.event]), product_of([self.goal.integrand, law.formula]), 0))
        return cells(tree, self.name, *law.span(self.name), law.is_whole)

    @cached_property
    def has_letters(self) -> bool:
        return holds_letters(self.goal.laws, self.goal.tree)

    def inner_laws(self, cell: Cell) -> dict[str, Law]:
        """The laws of the other variables that matter in a cell."""
        free = [Density((name,), ONE, ALWAYS, normalised=False, whole=self.law.is_whole) for name in self.law.names[1:]]
        laws = by_name([*self.goal.laws, *free])
        names = variables(cell.tree) + [name for name, law in laws.items() if is_measure(law)]
        return by_name(law for law in involved(laws, names) if self.name not in law.names)


def roots_of(goal: Goal) -> list[Law]:
    """The laws that can be conditioned on first: those with no parent, and in a hierarchy those that are one."""
    parents = parents_of(goal.laws)
    return [law for law in goal.laws if not law.parents and (not parents or parents & set(law.names))]


def outer_variables(goal: Goal) -> list[Outer]:
    """The choices, the best first: counts, and then those that would be the hardest to integrate inside."""
    in_integrand = variables(goal.integrand)

    def ease_inside(law: Law) -> tuple[bool, ...]:
        family = law.family if isinstance(law, Named) else None
        has_short_cdf = family is not None and (family.elementary or family.squared_deviation is not None)
        return law.is_continuous, family is not None, law.names[0] not in in_integrand, has_short_cdf

    usable = [law for law in roots_of(goal) if isinstance(law, Named | Density)]
    reordered = [replace(law, names=law.names[::-1]) for law in usable if len(law.names) > 1]
    return [Outer(goal, law) for law in [*sorted(usable, key=ease_inside), *reordered]]
