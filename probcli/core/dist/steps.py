"""What the working of every question shares: the problem as read, the model, and the moments."""

from probcli.core.families.distribution import Distribution
from probcli.core.families.event import Event
from probcli.core.families.functions import LEGENDS
from probcli.core.formula.expr import Call, Expr, Num, Sym, nodes
from probcli.core.formula.notation import text_of
from probcli.core.formula.operators import RELATIONS, sqrt
from probcli.core.numeric.numbers import is_finite
from probcli.core.numeric.real import INF
from probcli.core.solution.blocks import Cell, Step, say
from probcli.core.solution.work import Work

MEAN, VARIANCE, SD = "E[X]", "Var[X]", "SD[X]"


def chance(event: Event, variable: str = "X") -> str:
    return f"P({event.text(variable)})"


def legends(formula: Expr) -> list[str]:
    """What the special functions in a formula are."""
    names = [node.name for node in nodes(formula) if isinstance(node, Call)]
    return list(dict.fromkeys(LEGENDS[name] for name in names if name in LEGENDS))


def let(work: Work, symbol: str, formula: Expr, title: str, answer: str = "") -> Sym:
    """`work.let`, with a word on each special function the first time that it appears."""
    blocks = (entry.item for entry in work.entries)
    said = " ".join(block.remark for block in blocks if isinstance(block, Step) and isinstance(block.remark, str))
    remark = " ".join(legend for legend in legends(formula) if legend not in said)
    return work.let(symbol, formula, title, answer, remark or None)


def read_parameters(work: Work, distribution: Distribution) -> None:
    family = distribution.family
    work.read("family", family.name)
    for parameter, form, value in distribution.forms:
        label = form.meaning.removeprefix("the ").partition(",")[0]
        if parameter.shape == "vector" and not distribution.numbered:
            value = dict(zip(distribution.labels, value, strict=True))
        elif parameter.shape == "matrix":
            value = {f"({i}, {j})": entry for i, row in enumerate(value, 1) for j, entry in enumerate(row, 1)}
        work.read(form.name, value, label, form.symbol)
    if family.counting:
        work.read("counting", family.counting, "X counts")


def state_model(work: Work, distribution: Distribution, formula: bool = True) -> None:
    """Say what X is, and give the pmf or density unless the next step does."""
    family = distribution.family
    work.state("Model", RELATIONS["~"](Sym("X"), distribution.written), remark=family.about)
    for symbol, (parameter, form, value) in zip(distribution.symbols, distribution.forms, strict=True):
        if form.name != parameter.name:
            title = f"The {parameter.meaning.removeprefix('the ')}, from {form.meaning}"
            work.let(symbol.name, form.to_parameter(Sym(form.symbol, value)), title)
    if formula and not family.outcomes:
        low, high = distribution.support
        if family.discrete:
            values = f"{text_of(low)}, {text_of(low + 1)}, …" if high - low > 1 else text_of(low)
            values += f", {text_of(high)}" * (low < high < INF)
            pmf = distribution.formula(family.density, Sym("k"))
            work.state("Probability of each value", "P(X = k)", pmf, remark=say("for {}", Sym(f"k = {values}")))
        else:
            span = Event(low, high, low_open=family.low_open).text("x")
            remark = say("for {}", Sym(span)) if is_finite(low) else None
            work.state("Density", "f(x)", distribution.formula(family.density, Sym("x")), remark=remark)


def work_out_moments(work: Work, distribution: Distribution) -> tuple[Sym, Sym] | None:
    """Steps for the mean, the variance and the sd. Gives the mean and the sd, if both are finite."""
    family, found = distribution.family, []
    for name, symbol, formula in (("mean", MEAN, family.mean), ("variance", VARIANCE, family.variance)):
        tree = distribution.optional(formula)
        if tree is None or not is_finite(tree.value):
            work.answer(name, tree)
            work.explain(f"The {name} is {'undefined' if tree is None else 'infinite'}, as the tail is too heavy.")
        else:
            found.append(let(work, symbol, tree, name.capitalize(), name))
    if len(found) < 2:
        work.answer("sd", distribution.sd())
        return None
    return found[0], work.let(SD, sqrt(found[1]), "Standard deviation", "sd")


def mention_moments(work: Work, distribution: Distribution) -> None:
    """The mean, the variance and the sd in one sentence, for a question that does not use them."""
    parts: list[Cell] = []
    for name, formula in (("mean", distribution.family.mean), ("variance", distribution.family.variance)):
        tree = distribution.optional(formula)
        work.answer(name, tree)
        plain = tree is None or isinstance(tree, Num) or distribution.family.outcomes
        parts.append(work.answers[name] if plain else say("{} = {}", tree, work.answers[name]))
    work.answer("sd", distribution.sd())
    work.explain("Mean {}; variance {}; sd {}.", *parts, work.answers["sd"])
