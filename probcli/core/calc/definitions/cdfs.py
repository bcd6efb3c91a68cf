"""A law that is given by its cdf: `cdf(1 - exp(-x^2), 0, inf)`. It is 0 below LOW and 1 from HIGH on, and may jump."""

from collections.abc import Sequence
from dataclasses import replace

from probcli.core.calc.definitions.definer import Definer
from probcli.core.calc.definitions.densities import is_negative_somewhere
from probcli.core.calc.definitions.formulas import read_formula
from probcli.core.calc.facts.equations import fixes_letters, is_gathering
from probcli.core.calc.language.trees import IF, ZERO, P, compiled, fold, literal, written
from probcli.core.calc.laws.kinds import Density, FiniteLaw, Law, between
from probcli.core.calc.laws.values import holds_letters
from probcli.core.calc.methods.scope import Scope
from probcli.core.calc.methods.writing import dummy, in_pieces
from probcli.core.calc.regions.cells import Cell, cells, inner_point
from probcli.core.errors import InputError, NoMethod
from probcli.core.formula import operators as ops
from probcli.core.formula.calculus import derivative
from probcli.core.formula.closed import compare, is_zero, settled
from probcli.core.formula.expr import Call, Expr, Num, Sym, sum_of
from probcli.core.numeric.numbers import divide, is_finite, total
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import say


def read(definer: Definer, names: Sequence[str], call: Call) -> list[Law]:
    """An independent copy for each name, with the steps that find the jumps and the density."""
    name, work = names[0], definer.scope.work
    measure, constant = read_formula(definer.vocabulary, [name], call)
    formula, (low, high) = measure.formula, measure.span(name)
    if constant:
        found = work.let(constant, 1 / Num(_at(formula, name, high, "-")), "The constant that makes the cdf reach 1")
        definer.vocabulary.found[constant], formula = found.value, fold(Num(found.value) * formula)
    pieces = cells(formula, name, low, high, whole=False)
    jumps = _jumps(name, pieces, high)
    for point, jump in jumps.items():
        work.state("A jump of the cdf", P(ops.equals(Sym(name), point)), value=jump)
    share = settled(1 - total(jumps.values()))
    finite = FiniteLaw.of([name], {(x,): divide(jump, 1 - share) for x, jump in jumps.items()}) if jumps else None
    continuous = _density(definer.scope, name, pieces, share)
    if not (finite and continuous):
        return [law.renamed(name) for law in filter(None, (finite, continuous)) for name in names]
    for name in names:
        _define_mixture(definer, name, finite, continuous, share)
    return []


def _define_mixture(definer: Definer, name: str, jumps: FiniteLaw, continuous: Density, share: Number) -> None:
    """A law with both jumps and a density is a choice between two hidden variables, the second with chance `share`."""

    def hidden(letter: str, law: Law) -> Sym:
        return definer.scope.define((name, letter), letter + "′", law.renamed)

    coin, smooth = hidden("B", FiniteLaw.of(["B"], {(0,): 1 - share, (1,): share})), hidden("C", continuous)
    points = jumps.levels(jumps.names[0])
    jump = literal(points[0]) if len(points) == 1 else hidden("J", jumps)
    tree = definer.vocabulary.definitions[name] = IF(ops.equals(coin, 1), smooth, jump)
    words = "{} is 1 with probability {}, and {} has that derivative, scaled, as its density."
    definer.scope.work.state("As a mixture", name, tree, remark=say(words, coin, Num(share), smooth))


def _at(formula: Expr, name: str, point: Number, side: str) -> Number:
    """The formula's value, or where that is in doubt its limit from one side."""
    is_plain = is_finite(point) and not holds_letters([], formula)
    value: Number | None = compiled(formula, [name])([point]) if is_plain else None
    if value is None:
        from probcli.core.symbolic.laws import limit

        return limit(formula, name, point, side)
    return value


def _jumps(name: str, pieces: Sequence[Cell], high: Number) -> dict[Number, Number]:
    """The size of each jump. Where a problem seeks its letters, they are what leaves the cdf with none."""
    steps: dict[Number, Number] = {}
    for piece in pieces:
        steps[piece.low] = steps.get(piece.low, 0) + _at(piece.tree, name, piece.low, "+")
        steps[piece.high] = steps.get(piece.high, 0) - _at(piece.tree, name, piece.high, "-")
    steps[high] = steps.get(high, 0) + 1
    jumps = {}
    for point, step in steps.items():
        if is_zero(step) or fixes_letters(f"The cdf has no jump at {written(point)}", step, 0):
            continue
        if not is_finite(point):
            raise InputError(f"A cdf tends to {int(point > 0)} at {written(point)}, and this formula does not.")
        if compare(step, 0) < 0:
            raise InputError(
                f"A cdf never falls, but this one does at {written(point)}. It is 0 below LOW, and 1 from HIGH on."
            )
        jumps[point] = settled(step)
    return jumps


def _falls(scope: Scope, law: Density, slopes: Sequence[Cell], share: Number) -> bool:
    """A look at one point of each piece comes first, as that also settles the signs of letters."""
    heights = (compiled(tree, law.names)([inner_point(low, high)]) for low, high, tree in slopes)
    if not share > 0 or any(height is None or height < 0 for height in heights):
        return True
    return is_negative_somewhere(scope, law)


def _density(scope: Scope, name: str, pieces: Sequence[Cell], share: Number) -> Density | None:
    try:
        slopes = [piece._replace(tree=fold(derivative(piece.tree, name))) for piece in pieces]
    except KeyError as function:
        raise NoMethod(f"A cdf cannot hold {function} here. For a count, give its pmf(…).") from None
    slopes = [piece for piece in slopes if piece.tree != ZERO]
    if not slopes:
        return None
    x = Sym(name)
    scope.work.state("The derivative of the cdf", f"f({dummy(name).name})", in_pieces(slopes, name))
    formula = sum_of(IF(between(x, low, high), tree, 0) for low, high, tree in slopes) if slopes[1:] else slopes[0].tree
    law = Density((name,), fold(formula), between(x, slopes[0].low, slopes[-1].high), normalised=False)
    if not is_gathering() and _falls(scope, law, slopes, share):
        raise InputError("A cdf never falls, but this formula does on part of its range.")
    return replace(law, formula=fold(Num(divide(1, share)) * formula), normalised=True)
