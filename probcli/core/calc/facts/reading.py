"""A typed fact, read into equations and declarations whose names have their meaning."""

from itertools import pairwise

from probcli.core.calc.facts.equations import demand, is_gathering
from probcli.core.calc.language.names import Vocabulary
from probcli.core.calc.language.statements import AT_MOST, COPIES, INDEPENDENT, is_declaration, is_range
from probcli.core.calc.language.trees import VAR, E, all_of, ask, fold, parts_of, questions_in, variables, written
from probcli.core.calc.methods.scope import Scope
from probcli.core.calc.questions import Questions
from probcli.core.errors import InputError
from probcli.core.formula import operators as ops
from probcli.core.formula.closed import is_zero, require_whole
from probcli.core.formula.expr import Call, Expr, Num, Sym, operands
from probcli.core.numeric.numbers import is_finite, is_lettered, is_whole
from probcli.core.numeric.real import Number, real
from probcli.core.solution.work import Work


def read_facts(vocabulary: Vocabulary, scope: Scope, tree: Expr) -> list[Call]:
    """The facts in one statement, which are also listed among the givens. Each equation has a question on its left."""
    if is_declaration(tree):
        facts = _declared(vocabulary, scope, tree)
    elif isinstance(tree, Call) and tree.name == "~":
        facts = _copies(vocabulary, scope, tree)
    elif is_range(tree):
        facts = _bounds(vocabulary, scope.work, tree)
    else:
        equations = [_equation(vocabulary, scope, *sides) for sides in _equal_pairs(vocabulary, tree)]
        facts = [equation for equation in equations if equation is not None]
    for name in variables(*facts):
        if name in scope.laws:
            raise InputError(f"{name} has a distribution, which settles this. Ask for it, or leave it out.")
    return facts


def read_declaration(vocabulary: Vocabulary, tree: Call) -> Call:
    """`independent`, `exclusive` or `partition` with its members read as events, or the first also as variables."""
    members, conditions = parts_of(tree)
    if len(members) < 2 or (conditions and tree.name != INDEPENDENT):
        raise InputError(f"Write {tree.name}(A, B), with two or more names.")
    roles = [vocabulary.free.get(name) for name in variables(vocabulary.expanded(tree))]
    if tree.name != INDEPENDENT or "number" not in roles:
        return ask(tree.operator, *map(vocabulary.event, members), given=all_of(map(vocabulary.event, conditions)))
    if conditions or set(map(type, members)) != {Sym} or vocabulary.definitions.keys() & variables(tree):
        raise InputError("For variables, write independent(X, Y), with plain names and no condition.")
    return tree.operator(*map(vocabulary.number, members))


def _declared(vocabulary: Vocabulary, scope: Scope, tree: Call) -> list[Call]:
    if _goes_without_saying(vocabulary, scope, tree):
        return []
    typed = read_declaration(vocabulary, tree)
    scope.work.read(written(typed), True, "fact", written(typed))
    return [typed.operator(*map(vocabulary.expanded, typed.args))]


def _goes_without_saying(vocabulary: Vocabulary, scope: Scope, declaration: Call) -> bool:
    """Whether it declares the independence of variables that are defined apart."""
    members, conditions = parts_of(declaration)
    members = [vocabulary.expanded(member) for member in members]
    if declaration.name != INDEPENDENT or conditions or not scope.laws.keys() >= set(variables(*members)):
        return False
    return len(scope.independent_groups(members)) == len(members) > 1


def _equal_pairs(vocabulary: Vocabulary, tree: Expr) -> list[tuple[Expr, Expr]]:
    """The two sides of each equation. In P(A) = P(B) = 0.3, each is set equal to the last."""
    pairs = []
    for link in operands(tree, "and"):
        if not (isinstance(link, Call) and link.name == "="):
            raise vocabulary.error(tree, "A fact is an equation, such as P(A) = 0.3")
        pairs.append((link.args[0], link.args[1]))
    if all(first[1] == second[0] for first, second in pairwise(pairs)):
        return [(left, pairs[-1][1]) for left, _ in pairs]
    return pairs


def _equation(vocabulary: Vocabulary, scope: Scope, typed_left: Expr, typed_right: Expr) -> Call | None:
    """None for an equation that speaks of the letters, as one about a variable with a law does."""
    left, right = vocabulary.number(typed_left), vocabulary.number(typed_right)
    if questions_in(right) and not questions_in(left):
        left, right, typed_left, typed_right = right, left, typed_right, typed_left
    value = vocabulary.expanded(right)
    if not questions_in(value):
        value = fold(value)
    match left, value:
        case Call("P"), Num(chance) if not 0 <= chance <= 1:
            raise InputError(f"A probability is from 0 to 1, not {written(value)}. For a percentage add %.")
    fact = ops.equals(vocabulary.expanded(left), value)
    if vocabulary.letters and scope.laws.keys() >= set(variables(fact)):
        scope.work.read(written(typed_left), written(typed_right), "fact", written(typed_left))
        _about_letters(vocabulary, scope, fact, written(ops.equals(typed_left, typed_right)))
        return None
    if not questions_in(left):
        raise InputError("A definition has one name before its =, and a fact has P, E, Var, SD, Cov or Corr in it.")
    scope.work.read(written(left), value.number if isinstance(value, Num) else written(right), "fact", written(left))
    return fact


def _about_letters(vocabulary: Vocabulary, scope: Scope, fact: Call, text: str) -> None:
    """Write the fact down as an equation for the letters; or once they have values, check it."""
    from probcli.core.calc.derived.asking import LawQuestions

    scope = scope if is_gathering() else scope.quiet
    laws = LawQuestions(vocabulary, scope)
    left, right = (fold(Questions(scope).settled(laws.with_numbers(side))) for side in fact.args)
    if not (isinstance(left, Num) and isinstance(right, Num)):
        raise InputError("A fact must be about numbers, such as P(X > 1) or E[X].")
    match fact.args:
        case Call("P"), Call("P") if left == right == Num(0):  # Nobody means k = −5 by P(X = k) = P(X = k + 1).
            raise InputError("Both events are impossible.")
    if is_gathering():
        demand(f"From {text}", left.number, right.number)
    elif not _agree(left.number, right.number):
        raise InputError(f"This is false: its sides are {written(left)} and {written(right)}.")


def _agree(left: Number, right: Number) -> bool:
    gap = left - right
    return is_finite(gap) and (is_zero(gap) if is_lettered(gap) else real(gap).may_be_zero)


def _copies(vocabulary: Vocabulary, scope: Scope, tree: Call) -> list[Call]:
    """`S ~ sum(n, X)` for an X that is known only by its moments, as facts about those of S."""
    name, law = tree.args
    assert isinstance(law, Call)
    whole, count, one = (fold(vocabulary.expanded(vocabulary.number(part))) for part in (name, *law.args))
    scope.work.read(written(name), written(law), "variable", written(name))
    if variables(count) and law.name == "sum":
        return _random_sum(scope, whole, count, one)
    if isinstance(count, Num):
        require_whole(count.number)
    if not (isinstance(count, Num) and is_whole(count.number) and count.number > 0):
        raise InputError(f"The n of {law.name}(n, …) must be a whole number, 1 or more, not {written(count)}.")
    mean, variance = (count * E(one), count * VAR(one)) if law.name == "sum" else (E(one), VAR(one) / count)
    return [COPIES(whole, one, count), ops.equals(E(whole), mean), ops.equals(VAR(whole), variance)]


def _random_sum(scope: Scope, whole: Expr, count: Expr, one: Expr) -> list[Call]:
    """Wald's identities, for a number of terms that is random and independent of the terms."""
    mean: Expr = E(count)
    variance: Expr = VAR(count)
    if scope.laws.keys() >= set(variables(count)):
        mean, variance = map(Questions(scope).settled, (mean, variance))
    return [ops.equals(E(whole), mean * E(one)), ops.equals(VAR(whole), mean * VAR(one) + variance * E(one) ** 2)]


def _bounds(vocabulary: Vocabulary, work: Work, tree: Expr) -> list[Call]:
    """`X >= 0` and the like, for an X that is known only by its moments."""
    event = fold(vocabulary.expanded(vocabulary.event(tree)))
    work.read(written(event), True, "fact", written(event))
    links = [link for link in operands(event, "and") if isinstance(link, Call) and link.name != "!="]
    if not links or any({type(side) for side in link.args} != {Sym, Num} for link in links):
        raise InputError("Write a bound on one variable, such as X >= 0.")
    return [AT_MOST(*(link.args if "<" in link.name else link.args[::-1])) for link in links]
