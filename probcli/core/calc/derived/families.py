"""The family of an expression, where the records say it: sums, multiples, squares and minima of their members."""

from probcli.core.calc.language.trees import ALWAYS, fold, variables, written
from probcli.core.calc.laws.copies import Copies
from probcli.core.calc.laws.kinds import Dependent, Named, involved
from probcli.core.calc.methods.extremes import extreme_variable
from probcli.core.calc.methods.scope import Scope
from probcli.core.calc.methods.sum_families import as_one_sum, multiples_that_add
from probcli.core.errors import NoMethod
from probcli.core.families import NAMES, find
from probcli.core.families.distribution import Distribution
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Call, Expr, Num, Sym
from probcli.core.formula.polynomials import Polynomial
from probcli.core.numeric.real import INF
from probcli.core.solution.blocks import Cell, say


def known_family(scope: Scope, subject: Expr, given: Expr) -> Distribution | None:
    """The distribution of the subject, with the steps that show it. Where there is none, no steps are left."""
    with scope.attempt():
        return _member(scope, subject) if given == ALWAYS else None
    return None


def _member(scope: Scope, tree: Expr) -> Distribution:
    if type(tree) is Sym:
        return _of_variable(scope, tree)
    line = Polynomial.of(tree, expand=False)
    if not line.slopes or len(scope.independent_groups(line.slopes)) < len(line.slopes):
        raise NoMethod
    if line.atoms == [tree]:
        return _of_function(scope, tree)
    line = line.replaced({atom: Polynomial.atom(_as_variable(scope, atom)) for atom in line.atoms})
    if len(line.slopes) > 1:
        tree = line.tree()
        return _member(
            scope, fold(tree, as_one_sum(scope, multiples_that_add(involved(scope.laws, variables(tree)), tree)))
        )
    ((variable, factor),) = line.slopes.items()
    base = _member(scope, variable)
    found = base.transformed(factor, line.constant)
    remark = say("Scaling or shifting {} changes only the parameters.", base.written)
    return base if found is base else _stated(scope, "A linear function", line.tree(), found, remark)


def _as_variable(scope: Scope, atom: Expr) -> Expr:
    """A term of a sum as a variable of its own, whose law is its family."""
    if type(atom) is Sym and isinstance(scope.laws[atom.name], Named):
        return atom
    return scope.define((atom, "family"), written(atom), lambda name: Named((name,), _member(scope, atom)))


def _of_variable(scope: Scope, variable: Sym) -> Distribution:
    law = scope.laws[variable.name]
    if isinstance(law, Named) and law.family.name in NAMES and not law.family.labelled:
        return law.distribution
    if isinstance(law, Copies) and law.kind == "min":
        return _member(scope, extreme_variable(scope, law, f"min({law.base.names[0]})", {law.base: law.count}, "min"))
    if isinstance(law, Dependent) and law.family is find("binomial"):
        return _thinned(scope, variable, law)
    raise NoMethod


def _thinned(scope: Scope, variable: Sym, law: Dependent) -> Distribution:
    """So many of a Poisson count of trials succeed."""
    trials = law.formulas.get("high")
    if type(trials) is not Sym or law.parents != [trials.name]:
        raise NoMethod
    count, mean = _member(scope, trials), Polynomial.of(law.formulas["mean"])
    if count.family is not find("poisson") or not mean.is_linear:
        raise NoMethod
    n, k, rate, p = Sym("n"), Sym("k"), Num(count["rate"]), Num(mean.slopes[trials])
    thinned = Distribution.of(count.family, rate=(rate * p).value)
    term = find("binomial").density(k, n, p) * count.family.density(n, rate)
    first = (rate * p) ** k * ops.exp(-rate) / ops.factorial(k)
    series = ops.sum_over((rate * (1 - p)) ** (n - k) / ops.factorial(n - k), n, k, INF)
    chain = ops.sum_over(term, n, k, INF), first * series, first * ops.exp(rate * (1 - p))
    remark = say("The last sum is the exponential series. So {}.", ops.RELATIONS["~"](variable, thinned.written))
    scope.work.state(f"Law of total probability, over {trials.name}", f"P({variable.name} = k)", *chain, remark=remark)
    return thinned


def _of_function(scope: Scope, tree: Expr) -> Distribution:
    match tree:
        case Call("^", (base, Num(2))):
            inner = _member(scope, base)
            square = inner.family.squared_deviation
            if square and inner.formula(inner.family.centre).value == 0:
                return _stated(scope, "The law of a square", tree, inner.related(square))
        case Call("min", parts) if len(scope.independent_groups(parts)) == len(parts) and all(map(variables, parts)):
            counts = {scope.laws[variables(_as_variable(scope, part))[0]]: 1 for part in parts}
            return _member(scope, extreme_variable(scope, tree, written(tree), counts, "min"))
    raise NoMethod


def _stated(scope: Scope, title: str, subject: Expr, found: Distribution | None, remark: Cell = None) -> Distribution:
    if found is None:
        raise NoMethod
    scope.work.state(title, ops.RELATIONS["~"](subject, found.written), remark=remark)
    return found
