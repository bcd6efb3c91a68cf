"""Counts of orders: blocks for items that stay together, gaps for those kept apart, and matches."""

import math
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from itertools import combinations, compress, product

from probcli.core.counting.experiment import Experiment, Group
from probcli.core.counting.factors import (
    Choice,
    Count,
    CountedCase,
    Event,
    choose,
    factorial,
    multiplied,
    number,
    power,
    signed_sum,
)
from probcli.core.counting.statistics import Apart, Matches, Runs, Statistic, Together
from probcli.core.formula.expr import Expr, Sym, sum_of

_MOST_BLOCKS, _MOST_TERMS, _MOST_ALIKE, _MOST_NAMED = 12, 5, 120, 3


def _groups(statistics: Sequence[Statistic], asked: type[Statistic]) -> list[Group]:
    return [statistic.group for statistic in statistics if isinstance(statistic, asked)]


def _arrange(experiment: Experiment, blocks: int, loose: int, which: str) -> Choice:
    """The orders of some blocks and single items. With no blocks the items are `which`, such as "all"."""
    what = f"{which} {loose}"
    if blocks:
        what = ("the block" if blocks == 1 else f"the {blocks} blocks") + (f" and the other {loose}" if loose else "")
    if experiment.is_circle:
        return factorial(blocks + loose - 1).to(f"seat {what} round the table")
    return factorial(blocks + loose).to(f"order {what}")


def _order(experiment: Experiment, group: Group, where: str) -> Choice:
    size = experiment.weight_of(group.items)
    return factorial(size).to(f"order the {size} {group.plural} {where}")


def by_gaps(experiment: Experiment, statistics: Sequence[Statistic], holds: Event) -> Count | None:
    """No two of a group side by side: order the others, some of them as blocks, and put the group in the gaps."""
    apart, blocks = _groups(statistics, Apart), _groups(statistics, Together)
    if len(apart) != 1 or not _are_separate(experiment, [*apart, *blocks], len(statistics)):
        return None
    is_complement = _only_when_all(len(statistics), lambda values: not holds(values))
    if not (is_complement or _only_when_all(len(statistics), holds)):
        return None
    size = experiment.weight_of(apart[0].items)
    loose = experiment.size - size - sum(experiment.weight_of(block.items) for block in blocks)
    gaps = loose + len(blocks) + (0 if experiment.is_circle else 1)
    factors = [
        _arrange(experiment, len(blocks), loose, "the other"),
        *(_order(experiment, block, "within their block") for block in blocks),
        choose(gaps, size).to(f"choose {size} of the {gaps} gaps"),
        _order(experiment, apart[0], "in those"),
    ]
    return Count("gaps", experiment.sequences, [CountedCase("", factors)], is_complement=is_complement)


def by_alternating(experiment: Experiment, statistics: Sequence[Statistic], holds: Event) -> Count | None:
    """Two groups that are all the items, and are both kept apart, must alternate."""
    groups = _groups(statistics, Apart)
    sizes = [experiment.weight_of(group.items) for group in groups]
    if len(groups) != 2 or sum(sizes) != experiment.size or not _are_separate(experiment, groups, len(statistics)):
        return None
    if not _only_when_all(2, holds):
        return None
    surplus = abs(sizes[0] - sizes[1])
    patterns = number(max(0, 2 - experiment.is_circle - surplus)).to("choose a pattern in which they alternate")
    first, second = (_order(experiment, group, "in their places") for group in groups)
    if experiment.is_circle:
        first = factorial(sizes[0] - 1).to(f"seat the {sizes[0]} {groups[0].plural} round the table")
    return Count("the multiplication rule", experiment.sequences, [CountedCase("", [patterns, first, second])])


def by_runs(experiment: Experiment, statistics: Sequence[Statistic]) -> Count | None:
    """A case for each number of runs of a group in a shuffle: cut it into pieces, and put those among the others."""
    match statistics:
        case [Runs(groups=[group])] if experiment.mode == "shuffle" and group.items:
            hits = experiment.weight_of(group.items)
        case _:
            return None
    possible = range(1, min(hits, experiment.size - hits + 1) + 1)
    cases = [CountedCase("", in_runs(experiment, group, runs), (runs,)) for runs in possible]
    return Count("gaps", experiment.places_of(group), cases)


def in_runs(experiment: Experiment, group: Group, runs: int) -> list[Choice]:
    """The choices that put a group in so many runs of a shuffle."""
    hits = experiment.weight_of(group.items)
    gaps = experiment.size - hits + 1
    return [
        choose(hits - 1, runs - 1).to(f"cut the row of {hits} {group.plural} into {runs} runs"),
        choose(gaps, runs).to(f"put them in {runs} of the {gaps} gaps that the others leave"),
    ]


def by_yes_or_no(experiment: Experiment, statistics: Sequence[Statistic]) -> Count | None:
    """The two cases of one group's being together, or apart."""
    if len(statistics) != 1 or not isinstance(statistics[0], Together | Apart):
        return None
    is_block = isinstance(statistics[0], Together)
    if experiment.uses_all and len(statistics[0].group.items) == len(experiment.weights):
        every_order = CountedCase("", [experiment.sequences.total], (int(is_block or experiment.size < 2),))
        return Count("counting", experiment.sequences, [every_order])
    found = (by_blocks if is_block else by_gaps)(experiment, statistics, all)
    if found is None:
        return None
    yes = found.cases[0]._replace(label="", values=(1,))
    no = CountedCase("", [signed_sum([(1, found.space.total), (-1, yes.product)]).to("take the rest")], (0,))
    return found._replace(cases=[case for case in (yes, no) if case.ways])


def _are_separate(experiment: Experiment, groups: Sequence[Group], asked: int) -> bool:
    """Whether all that is asked is about these groups, which share no item and have neither none nor all."""
    if not experiment.uses_all or not 0 < len(groups) == asked <= _MOST_BLOCKS:
        return False
    are_proper = all(0 < experiment.weight_of(group.items) < experiment.size for group in groups)
    return are_proper and not any(a.items & b.items for a, b in combinations(groups, 2))


def _only_when_all(count: int, holds: Event) -> bool:
    return [values for values in product((0, 1), repeat=count) if holds(values)] == [(1,) * count]


def by_blocks(experiment: Experiment, statistics: Sequence[Statistic], holds: Event) -> Count | None:
    """Any event about separate groups being together, by inclusion and exclusion over those that are made blocks."""
    groups = _as_blocks(experiment, statistics)
    if not _are_separate(experiment, groups, len(statistics)):
        return None
    alike: dict[tuple[int, tuple[int, ...]], list[list[Group]]] = {}
    for glued, times in _inclusion_and_exclusion(statistics, holds).items():
        blocks = list(compress(groups, glued))
        sizes = tuple(sorted((experiment.weight_of(block.items) for block in blocks), key=str))
        alike.setdefault((times, sizes), []).append(blocks)
    cases = [_with_blocks(experiment, choices, times, len(groups)) for (times, _), choices in alike.items()]
    if len(cases) == 2 and (1, ()) in alike and cases[1].sign < 0:
        return Count("blocks", experiment.sequences, [cases[1]._replace(sign=1)], is_complement=True)
    return Count("blocks" if len(cases) < 2 else "blocks, with inclusion and exclusion", experiment.sequences, cases)


def _as_blocks(experiment: Experiment, statistics: Sequence[Statistic]) -> list[Group]:
    """The groups of which it is asked whether they are together. Two items are apart just when they are not."""
    asked = [statistic for statistic in statistics if isinstance(statistic, Together | Apart)]
    return [each.group for each in asked if isinstance(each, Together) or experiment.weight_of(each.group.items) == 2]


def _inclusion_and_exclusion(statistics: Sequence[Statistic], holds: Event) -> dict[tuple[int, ...], int]:
    """How many times the event counts "these groups are together, whatever the rest do", for each set of groups."""
    flips = [isinstance(statistic, Apart) for statistic in statistics]
    times = {
        glued: int(holds(tuple(bit ^ flip for bit, flip in zip(glued, flips, strict=True))))
        for glued in sorted(product((0, 1), repeat=len(flips)), key=sum)
    }
    for index in range(len(flips)):
        for glued in times:
            if glued[index]:
                times[glued] -= times[(*glued[:index], 0, *glued[index + 1 :])]
    return {glued: count for glued, count in times.items() if count}


def _with_blocks(experiment: Experiment, choices: Sequence[Sequence[Group]], times: int, groups: int) -> CountedCase:
    """One term of the sum: any of the `choices` from so many groups, which have the same sizes, made into blocks."""
    blocks = choices[0]
    sizes = Counter(experiment.weight_of(group.items) for group in blocks)
    factors = [_arrange(experiment, len(blocks), experiment.size - sum(sizes.elements()), "all")]
    if len(choices) == 1 and len(blocks) <= _MOST_NAMED:
        label = ", ".join(group.name for group in blocks)
        factors += [_order(experiment, group, "within their block") for group in blocks]
    else:
        label = f"{len(blocks)} of {groups}"
        factors[:0] = _which_groups(groups, len(blocks), len(choices))
        factors += [power(factorial(size), n).to(f"order each block of {size}") for size, n in sizes.items()]
    if abs(times) > 1:
        factors.insert(0, number(abs(times)).to("count the term so many times"))
    return CountedCase(f"{label} together" if blocks else "any order", factors, sign=times // abs(times))


def _which_groups(groups: int, blocks: int, choices: int) -> list[Choice]:
    chosen = choose(groups, blocks) if math.comb(groups, blocks) == choices else number(choices)
    return [chosen.to(f"choose {blocks} of the groups to keep together")] if choices > 1 else []


def by_matches(experiment: Experiment, statistics: Sequence[Statistic]) -> Count | None:
    """A case for each number of matches, by inclusion and exclusion over the places that are made to match."""
    match statistics:
        case [Matches() as matches] if experiment.mode == "shuffle":
            copies = list(experiment.weights_by(matches.key).values())
        case _:
            return None
    size = experiment.size
    if max(copies) == 1:
        cases = _with_derangements(size)
    elif size <= _MOST_ALIKE:
        cases = _with_copies(size, copies)
    else:
        return None
    return Count("inclusion and exclusion", experiment.sequences, [case for case in cases if case.ways])


def _with_derangements(size: int) -> list[CountedCase]:
    deranged = [1]
    for n in range(1, size + 1):
        deranged.append(n * deranged[-1] + (-1) ** n)
    cases = []
    for matched in range(size + 1):
        n = size - matched
        formula = factorial(n).formula * _alternating(n, Fraction(deranged[n], math.factorial(n)))
        moved = Choice(formula, deranged[n], f"order {'the other' if matched else 'all'} {n} with none in its place")
        chosen = choose(size, matched).to(f"choose the {matched} that match")
        cases.append(CountedCase("", [chosen, moved] if matched and n else [moved if n else chosen], (matched,)))
    return cases


def _alternating(n: int, value: Fraction) -> Expr:
    """1 − 1/1! + 1/2! − …, up to 1/n!."""
    if n > _MOST_TERMS:
        return Sym(f"1 − 1/1! + 1/2! − … {'−' if n % 2 else '+'} 1/{n}!", value)
    terms = [1 / factorial(j).formula for j in range(1, n + 1)]
    return sum_of([1, *(term if index % 2 else -term for index, term in enumerate(terms))])


def _with_copies(size: int, copies: Sequence[int]) -> list[CountedCase]:
    forced = [1]
    for count in copies:
        own = [math.comb(count, k) * math.perm(count, k) for k in range(count + 1)]
        longer = [0] * (len(forced) + count)
        for (i, before), (k, ways) in product(enumerate(forced), enumerate(own)):
            longer[i + k] += before * ways
        forced = longer
    reason = "by inclusion and exclusion, where each term makes some places match and orders the rest freely"

    def exactly(matched: int) -> Choice:
        def term(j: int) -> Choice:
            return multiplied([*([choose(j, matched)] if matched else []), number(forced[j]), factorial(size - j)])

        terms = [((-1) ** (j - matched), term(j)) for j in range(matched, size + 1)]
        return signed_sum(terms).to(f"have just {matched} match, {reason}" if matched else f"have none match, {reason}")

    return [CountedCase("", [exactly(k)], (k,)) for k in range(size + 1)]
