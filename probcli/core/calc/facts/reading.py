"""A typed fact, read into equations and declarations whose names have their meaning."""

from itertools import pairwise

from probcli.core.calc.language.names import Vocabulary
from probcli.core.calc.language.statements import INDEPENDENT, is_declaration
from probcli.core.calc.language.trees import all_of, ask, fold, operands, parts_of, questions_in, variables, written
from probcli.core.calc.methods.scope import Scope
from probcli.core.errors import InputError
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Call, Expr, Num, Sym
from probcli.core.solution.work import Work


def read_facts(vocabulary: Vocabulary, scope: Scope, tree: Expr) -> list[Call]:
    """The facts in one statement, which are also listed among the givens. Each equation has a question on its left."""
    if is_declaration(tree):
        if _goes_without_saying(vocabulary, scope, tree):
            return []
        typed = read_declaration(vocabulary, tree)
        scope.work.read(written(typed), True, "fact", written(typed))
        facts = [typed.operator(*map(vocabulary.expanded, typed.args))]
    else:
        facts = [_equation(vocabulary, scope.work, *sides) for sides in _equal_pairs(vocabulary, tree)]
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
    if conditions or not all(isinstance(m, Sym) and m.name not in vocabulary.definitions for m in members):
        raise InputError("For variables, write independent(X, Y), with plain names and no condition.")
    return tree.operator(*map(vocabulary.number, members))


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


def _equation(vocabulary: Vocabulary, work: Work, left: Expr, right: Expr) -> Call:
    left, right = vocabulary.number(left), vocabulary.number(right)
    if not questions_in(left):
        left, right = right, left
    if not questions_in(left):
        raise InputError("A definition has one name before its =, and a fact has P, E, Var, SD, Cov or Corr in it.")
    value = vocabulary.expanded(right)
    if not questions_in(value):
        value = fold(value)
    work.read(written(left), value.number if isinstance(value, Num) else written(right), "fact", written(left))
    match left, value:
        case Call("P"), Num(chance) if not 0 <= chance <= 1:
            raise InputError(f"A probability is from 0 to 1, not {written(value)}. For a percentage add %.")
    return ops.equals(vocabulary.expanded(left), value)
