"""What the working of every question shares: the problem as read, the model, and the moments."""

from collections.abc import Callable, Sequence

from probcli.core.families.distribution import Distribution
from probcli.core.families.event import Event
from probcli.core.families.functions import LEGENDS
from probcli.core.formula.expr import Call, Expr, Sym, nodes
from probcli.core.formula.notation import text_of
from probcli.core.formula.operators import RELATIONS, sqrt
from probcli.core.numeric.numbers import is_finite
from probcli.core.numeric.real import INF
from probcli.core.solution.blocks import Cell, Remark, Step, say
from probcli.core.solution.work import Work

MEAN, VARIANCE, SD = "E[X]", "Var[X]", "SD[X]"


def chance(event: Event, variable: str = "X") -> str:
    """The symbol of an event's probability."""
    return f"P({event.text(variable)})"


def legends(*formulas: Expr) -> list[str]:
    """What the special functions in these formulas are."""
    names = [node.name for formula in formulas for node in nodes(formula) if isinstance(node, Call)]
    return list(dict.fromkeys(LEGENDS[name] for name in names if name in LEGENDS))


def let(work: Work, symbol: str, formula: Expr, title: str, answer: str = "", remark: Cell = None) -> Sym:
    """`work.let`, with a word on each special function the first time that it appears."""
    return work.let(symbol, formula, title, answer, sentences([remark, *new_legends(work, formula)]))


def new_legends(work: Work, formula: Expr) -> list[str]:
    """What those special functions in a formula are which no step so far has used."""
    earlier = (tree for step in steps_of(work) for tree in step.formula)
    known = legends(*earlier) if legends(formula) else []
    return [legend for legend in legends(formula) if legend not in known]


def steps_of(work: Work) -> list[Step]:
    """The steps that have been written so far."""
    return [entry.item for entry in work.entries if isinstance(entry.item, Step)]


def sentences(remarks: Sequence[Cell]) -> Cell:
    """Those of the remarks that are not None as one, or None if there are none."""
    said = [remark for remark in remarks if remark]
    return say(" ".join(["{}"] * len(said)), *said) if said else None


def read_parameters(work: Work, distribution: Distribution) -> None:
    """Record the family and each parameter, as they were given."""
    family = distribution.family
    work.read("family", family.name, shown=False)
    for parameter, form, value in distribution.forms:
        label = form.meaning.removeprefix("the ").partition(",")[0]
        if parameter.shape == "vector" and not distribution.numbered:
            value = dict(zip(distribution.labels, value, strict=True))
        elif parameter.shape == "matrix":
            value = {f"({i}, {j})": entry for i, row in enumerate(value, 1) for j, entry in enumerate(row, 1)}
        work.read(form.name, value, label, form.symbol)
    if family.counting:
        work.read("counting", family.counting, "X counts")


def state_model(work: Work, distribution: Distribution) -> None:
    """Say what X is, and work out the family's own parameters from any that were given in another form."""
    work.show(lambda: Step("model", "Model", (RELATIONS["~"](Sym("X"), distribution.written),)))
    work.extra(Remark(distribution.family.about))
    for symbol, (parameter, form, value) in zip(distribution.symbols, distribution.forms, strict=True):
        if form.name != parameter.name:
            title = f"The {parameter.meaning.removeprefix('the ')}, from {form.meaning}"
            work.let(symbol.name, form.to_parameter(Sym(form.symbol, value)), title)


def state_density(work: Work, distribution: Distribution) -> None:
    """The formula of the pmf or density, and where it holds."""
    if not distribution.family.outcomes:
        work.show(lambda: (_pmf_step if distribution.family.discrete else _density_step)(distribution))


def _pmf_step(distribution: Distribution) -> Step:
    low, high = distribution.support
    values = [text_of(low), text_of(low + 1), "…"] if high - low > 1 else [text_of(low)]
    if low < high < INF:
        values.append(text_of(high))
    formula = (Sym("P(X = k)"), distribution.formula(distribution.family.density, Sym("k")))
    remark = say("for {}", Sym(f"k = {', '.join(values)}"))
    return Step("probability_of_each_value", "Probability of each value", formula, remark=remark)


def _density_step(distribution: Distribution) -> Step:
    family, (low, high) = distribution.family, distribution.support
    remark = say("for {}", Sym(Event(low, high, low_open=family.low_open).text("x"))) if is_finite(low) else None
    return Step("density", "Density", (Sym("f(x)"), distribution.formula(family.density, Sym("x"))), remark=remark)


def work_out_moments(work: Work, distribution: Distribution) -> tuple[Sym, Sym] | None:
    """Steps for the mean, the variance and the sd. Gives the mean and the sd, if both are finite."""
    found = []
    for name, symbol in (("mean", MEAN), ("variance", VARIANCE)):
        tree = distribution.moment(name)
        if tree is None or not is_finite(tree.value):
            work.answer(name, tree)
            work.explain(f"The {name} is {'undefined' if tree is None else 'infinite'}, as the tail is too heavy.")
        else:
            found.append(let(work, symbol, tree, name.capitalize(), name))
    if len(found) < 2:
        work.answer("sd", distribution.sd())
        return None
    return found[0], work.let(SD, sqrt(found[1]), "Standard deviation", "sd")


def offer_moments(work: Work, distribution: Distribution) -> Callable[[], tuple[Sym, Sym] | None]:
    """The mean, the variance and the sd, as a part that is worked out only if one of them is wanted."""
    return work.part(("mean", "variance", "sd"), lambda: work_out_moments(work, distribution))
