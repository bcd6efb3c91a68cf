"""calc's methods, in the order in which they are tried.

Each one checks its own condition, and declines by raising `NoMethod`. The order is a course's: a rule that shortens the
problem comes before a sum or an integral, an exact method before a numerical one, and a cheap one before SymPy.
"""

from dataclasses import dataclass
from importlib import import_module

from probcli.core.calc.laws.kinds import Named
from probcli.core.calc.methods.scope import Goal, Method, Scope
from probcli.core.errors import NoMethod
from probcli.core.formula.expr import Sym


@dataclass(frozen=True)
class Row:
    """`method` names a module of this folder and a function in it. It is loaded only once the rows above decline."""

    method: str
    condition: str
    reason_for_place: str
    # If False, it is not loaded for the commonest goal, which is about one member of a family.
    takes_one_member: bool = True

    def __call__(self, scope: Scope, goal: Goal) -> Sym:
        if not self.takes_one_member and isinstance(goal.law, Named):
            raise NoMethod
        module, _, function = self.method.partition(".")
        method: Method = getattr(import_module(f"{__package__}.{module}"), function)
        return method(scope, goal)


METHODS = (
    Row("rules.constant", "Nothing is random.", "Every other method needs a variable."),
    Row("rules.linearity", "A sum whose terms have means, or are independent.", "Its terms are easier than it is."),
    Row("moments.known_moment", "A power or an exponential of one variable, in its record.", "A formula beats a sum."),
    Row("rules.independence", "Factors or events that share no law.", "It leaves fewer variables to each part."),
    Row(
        "counting.counting",
        "Statistics of a hand, a sequence or an order.",
        "The methods below need a table.",
        takes_one_member=False,
    ),
    Row("substitution.fixed_count", "X = k, with X in the rest too.", "It often leaves independent events.", False),
    Row("substitution.extreme_of_normals", "The mean of a max of two normals.", "It needs no integral.", False),
    Row("rules.symmetry", "An event about the order of alike continuous variables.", "It needs no density at all."),
    Row(
        "sum_families.closed_sum",
        "Variables that occur only as one sum, of a known law.",
        "It leaves one for many.",
        takes_one_member=False,
    ),
    Row(
        "extremes.by_cdf",
        "A probability about the max or min of copies.",
        "A power of a cdf beats a density.",
        takes_one_member=False,
    ),
    Row(
        "copies.spelled_out",
        "Copies with no table.",
        "The methods below know only tables and formulas.",
        takes_one_member=False,
    ),
    Row("areas.by_cdf", "One member of a family, and a step function of it.", "A cdf beats a sum of its terms."),
    Row("partial_moments.by_parts", "The same, with a polynomial on each range.", "It comes down to that cdf."),
    Row("enumeration.enumeration", "Every variable is finite.", "Exact, but its cost grows with the outcomes."),
    Row(
        "hierarchy.by_moments",
        "A child that occurs as a polynomial of degree 2.",
        "It removes a variable by a formula.",
    ),
    Row(
        "hierarchy.as_mean_plus_noise",
        "A normal child of normal parents, with a linear mean.",
        "Sums of normals follow.",
    ),
    Row("substitution.power_by_sign", "Xⁿ for a letter n, where X may be negative.", "An integral needs one sign."),
    Row("hierarchy.by_pmf", "A child with few values, of continuous parents.", "It often leaves a polynomial."),
    Row("rounding.by_rounding", "floor, ceil or mod of something continuous.", "The integrals need smooth pieces."),
    Row("extremes.as_one_variable", "Variables that occur only in one max or min.", "One integral for several."),
    Row(
        "exact_integrals.exact_integral", "Polynomials and exponentials, on flat-sided regions.", "Exact without SymPy."
    ),
    Row("substitution.polar", "A joint density, and only x² + y².", "One integral for two, with no roots.", False),
    Row("sum_families.squares", "Centred normal variables that occur only squared.", "Their sum then has a known law."),
    Row("conditioning.over_table", "A finite variable with no parent.", "A short sum, of problems that are simpler."),
    Row(
        "conditioning.over_range", "What is left has a formula in the variable.", "It gives a closed form, or a bound."
    ),
    Row("sampled.nested", "Two variables, or a few counts.", "Slow, and nothing is known between its nodes."),
    Row("conditioning.set_up", "Letters, and no closed form.", "The integral itself is the last resort."),
)
