"""The distribution after n steps as a formula in n: a sum of powers of the eigenvalues."""

from collections.abc import Sequence
from itertools import combinations

from probcli.core.errors import Limit, NoMethod
from probcli.core.formula.algebra import combination
from probcli.core.formula.closed import is_zero, spelled_out
from probcli.core.formula.expr import Expr, Num, Sym, evaluate, sum_of
from probcli.core.formula.notation import subscript
from probcli.core.formula.operators import equals
from probcli.core.markov.chain import ByState, Chain
from probcli.core.markov.equations import term
from probcli.core.markov.layout import answer_pairs, conclude_each, conclude_matrix
from probcli.core.markov.letters import added, reciprocal, tidy
from probcli.core.markov.steps import history, show_history, step
from probcli.core.numeric.numbers import sign
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import Cell, Table, say
from probcli.core.solution.tables import listed, table
from probcli.core.solution.work import Work
from probcli.core.symbolic.eigenvalues import eigenvalues
from probcli.core.symbolic.signs import Undecided

STATES = Limit(6, "states for a formula in the number of steps", "Give --steps a number.")


def after_any_steps(work: Work, chain: Chain, start: ByState | None, n: Sym) -> None:
    """The distribution after n steps. With no `start`, that from each state."""
    roots = _eigenvalues(chain)
    starts: list[ByState] = [start] if start else [{i: 1} for i in chain.positions]
    constants = [_constants(chain, roots, each) for each in starts]
    _show_constants(work, chain, roots, starts[0], constants[0], n)
    if any(map(is_zero, roots)):
        work.note("The formulas are for {} ≥ 1.", n)
    rows = [{j: _formula(roots, [part[j] for part in parts], n) for j in chain.positions} for parts in constants]
    if start is None:
        work.explain("That is from {}. The other rows are found in the same way.", chain.states[0])
        answer_pairs(work, chain, "power", dict(enumerate(rows)))
        conclude_matrix(work, f"P^{n.name}", dict(enumerate(rows)))
        return
    for j, formula in rows[0].items():
        work.answer(("after", chain.states[j]), formula)
    meaning = say("The distribution after {} steps.", n)
    conclude_each(work, chain, lambda j: Sym(f"P(X{subscript(n.name)} = {chain.states[j]})"), rows[0], meaning)


def _no_formula(reason: str) -> NoMethod:
    return NoMethod(f"There is no formula in the number of steps here, as {reason}. Give --steps a number.")


def _eigenvalues(chain: Chain) -> list[Number]:
    """With 1 first."""
    STATES.check(len(chain.states))
    found = eigenvalues([[row.get(j, 0) for j in chain.positions] for row in chain.rows])
    if found is None:
        raise _no_formula("the eigenvalues have roots in them")
    roots = sorted(found, key=lambda root: root != 1)
    try:
        for one, other in combinations(roots, 2):
            sign(one - other)
    except Undecided:
        raise _no_formula("two eigenvalues meet at some values of the letters") from None
    return roots


def _constants(chain: Chain, roots: Sequence[Number], start: ByState) -> list[ByState]:
    """For each eigenvalue λ, the vector that λⁿ multiplies: the start times (P − μ)/(λ − μ) for every other one μ."""
    parts = []
    for index, root in enumerate(roots):
        part: ByState = {j: start.get(j, 0) for j in chain.positions}
        for other in [*roots[:index], *roots[index + 1 :]]:
            scale = reciprocal(added([root, -other]))
            part = {j: tidy((p - other * part[j]) * scale) for j, p in step(chain, part).items()}
        parts.append(part)
    _check(chain, roots, start, parts)
    return parts


def _check(chain: Chain, roots: Sequence[Number], start: ByState, parts: Sequence[ByState]) -> None:
    """What agrees for as many steps as there are states agrees for ever, by the Cayley–Hamilton theorem."""
    for time, row in enumerate(history(chain, start, len(chain.states))):
        powers = _powers(roots, time)
        for j, p in row.items():
            if not is_zero(added([-p, *(part[j] * power for part, power in zip(parts, powers, strict=True))])):
                raise _no_formula("the matrix has too few eigenvectors")


def _powers(roots: Sequence[Number], time: int) -> list[Number]:
    return [evaluate(Num(root) ** time) if time else 1 for root in roots]


def _formula(roots: Sequence[Number], constants: Sequence[Number], n: Sym) -> Expr:
    terms = [(c, root) for c, root in zip(constants, roots, strict=True) if not (is_zero(c) or is_zero(root))]
    return spelled_out(combination((c,) if root == 1 else (c, Num(root) ** n) for c, root in terms))


def _show_constants(
    work: Work, chain: Chain, roots: Sequence[Number], start: ByState, constants: Sequence[ByState], n: Sym
) -> None:
    remark = say("Its roots are {}.", listed(list(map(Num, roots))))
    work.state("Eigenvalues", "det(P − λI)", 0, remark=remark)
    names = [Sym(f"c{subscript(index)}") for index in range(1, len(roots) + 1)]
    form = sum_of(c if root == 1 else c * Num(root) ** n for c, root in zip(names, roots, strict=True))
    remark = say("The starting distribution is a sum of eigenvectors of P, so each probability has this form.")
    work.state("The form of the solution", f"P(X{subscript(n.name)} = j)", form, remark=remark)
    if len(roots) > 1:
        first_steps = history(chain, start, len(roots) - 1)
        show_history(work, chain, first_steps)
        work.show(_equations(chain, roots, names, first_steps))
    rows = list(zip(names, constants, strict=True))
    work.show(lambda: table("The constants", ["j", *chain.states], rows, lambda r: [r[0], *map(Num, r[1].values())]))


def _equations(chain: Chain, roots: Sequence[Number], names: Sequence[Sym], first_steps: Sequence[ByState]) -> Table:
    """The form at each of the first steps, for one state that the chain has reached by then."""
    j = next(j for j, p in first_steps[-1].items() if p)

    def row(time: int) -> list[Cell]:
        terms = (term(power, c) for power, c in zip(_powers(roots, time), names, strict=True) if power != 0)
        return [time, equals(sum_of(terms), Num(first_steps[time][j]))]

    title = say("The first steps fix the constants: for j = {}, and the others likewise", chain.states[j])
    return table(title, ["Step", "Equation"], range(len(first_steps)), row)
