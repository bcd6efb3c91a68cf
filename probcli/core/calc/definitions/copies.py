"""`sum`, `mean`, `max` and `min` after `~`: of independent copies of a law, whose number may be a variable."""

from collections.abc import Sequence
from dataclasses import replace

from probcli.core.calc.definitions.definer import Definer, value_of, whole
from probcli.core.calc.language.trees import fold, variables, written
from probcli.core.calc.laws.copies import Copies
from probcli.core.calc.laws.dependent import is_always_valid
from probcli.core.calc.laws.kinds import Dependent, FiniteLaw, Law, involved
from probcli.core.calc.laws.outcomes import law_if_finite
from probcli.core.calc.methods.moments import variance_of
from probcli.core.calc.methods.scope import Scope
from probcli.core.calc.methods.sum_families import sum_of_copies
from probcli.core.errors import InputError
from probcli.core.families.parameters import COUNT
from probcli.core.formula.closed import require_whole
from probcli.core.formula.expr import Call, Expr, Sym
from probcli.core.numeric.numbers import is_finite, is_lettered, is_whole
from probcli.core.numeric.real import Number
from probcli.core.solution.work import Work


def read(definer: Definer, names: Sequence[str], call: Call) -> list[Law]:
    """Each name has copies of its own."""
    name, kind = names[0], call.name
    if len(call.args) != 2:
        raise InputError(f"Write {kind}(n, DISTRIBUTION), as in {kind}(10, die(6)).")
    count, base = definer.number(call.args[0]), _base(definer, name + "ᵢ", call.args[1])

    def make(count: Expr, work: Work | None = None) -> Law:
        n = _number_of_copies(value_of(count), kind)
        if n in (0, 1):
            return base.renamed(name) if n else FiniteLaw((name,), {(0,): 1}, 1)
        if kind in ("sum", "mean") and (closed := sum_of_copies(work or Work(), name, base, n, kind == "mean")):
            return closed
        return Copies((name,), kind, n, base)

    law = Dependent((name,), count, make, {}) if variables(count) else make(count, definer.scope.work)
    if kind == "sum" and isinstance(law, Dependent):
        law = _with_moments(definer.scope, law, base)
    return [law, *map(law.renamed, names[1:])]


def _number_of_copies(count: Number, kind: str) -> Number:
    """A letter stands for one copy or more, though a sum may be given none."""
    require_whole(count)
    if is_lettered(count) and is_whole(count) and count > 0:
        return count
    return whole(count, f"The n of {kind}(n, …)", least=0 if kind == "sum" else 1)


def _with_moments(scope: Scope, law: Dependent, base: Law) -> Dependent:
    """A random sum with its mean and variance given its number of terms, if a term has them."""
    term, count = Sym(base.names[0]), law.call
    if not is_always_valid(law, [(count, COUNT)], scope.laws):
        return law
    alone = Scope({term.name: base}, scope.context)
    try:
        mean, variance = alone.mean(term).value, variance_of(alone, term).value
    except InputError:
        return law
    formulas = {"mean": fold(count * mean), "variance": fold(count * variance)} if is_finite(variance) else {}
    return replace(law, formulas=formulas)


def _base(definer: Definer, name: str, tree: Expr) -> Law:
    """What is copied: a distribution, or a variable that has been defined."""
    is_variable = isinstance(tree, Sym) and tree.name in definer.vocabulary.names
    laws = [_law_of(definer, name, tree)] if is_variable else definer.laws([name], tree)
    if not laws:
        raise InputError("Copies need a distribution of single numbers. A cdf must have no jumps, or only jumps.")
    (law,) = laws
    has_labels = isinstance(law, FiniteLaw) and not all(isinstance(x, Number) for x in law.levels(name))
    if law.parents or len(law.names) > 1 or has_labels:
        raise InputError("Copies need a distribution of numbers, whose parameters are constants.")
    return law


def _law_of(definer: Definer, name: str, variable: Expr) -> Law:
    """The law of a defined variable, under another name."""
    subject = definer.number(variable)
    laws = involved(definer.scope.laws, variables(subject))
    if type(subject) is Sym and len(laws) == len(laws[0].names) == 1:
        return laws[0].renamed(name)
    if (finite := law_if_finite([subject], definer.scope.laws)) is None:
        raise InputError(f"Copies of {written(variable)} need it to be finite, or to have a distribution of its own.")
    return replace(finite, names=(name,))
