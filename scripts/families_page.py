"""docs/families.md, from the families' records."""

from collections.abc import Iterator

from probcli.commands.options import flag
from probcli.core.families import NAMES, every
from probcli.core.families.family import Family
from probcli.core.families.parameters import Parameter
from probcli.core.formula.expr import Operand, Sym, as_expr
from probcli.core.formula.notation import text_of
from probcli.core.numeric.real import working_digits

_INTRODUCTION = """# Families

<!-- Generated from probcli/core/families/. Edit the records, not this page. -->

Every family works in [`dist`](dist.md), and those of numbers can be written as a value, such as `beta(2,2)`, in
`map --prior` and `calc`. A parameter marked * must be named there, because textbooks disagree about its position.
Names may be in any letter case. The SciPy and R rows show how the same parameters go into those libraries.
"""
# Large enough for every moment to be finite, so that the general formula is the one shown.
_TYPICAL = 20


def page() -> str:
    index = ", ".join(f"[{name}](#{name})" for name in NAMES)
    with working_digits(20):
        return "\n".join([_INTRODUCTION, index + "\n", *("\n".join(_section(family)) for family in every())])


def _section(family: Family) -> Iterator[str]:
    aliases = ", ".join(f"`{alias}`" for alias in NAMES[family.name])
    yield f"## {family.name}\n"
    yield family.about + (f" Also called {aliases}." if aliases else "") + "\n"
    yield f"```sh\nprobcli dist {family.name} {family.example}\n```\n"
    yield "| Option | Symbol | Meaning | Must be | Default |\n|---|---|---|---|---|"
    for parameter in family.parameters:
        yield from _parameter_rows(parameter)
    yield "\n| | |\n|---|---|"
    yield from _facts(family)
    if family.recounted:
        other = family.recounted()
        yield f"\nWith `--counting {other.counting}`: {other.about[0].lower()}{other.about[1:]}\n\n| | |\n|---|---|"
        yield from _facts(other)
    yield ""


def _parameter_rows(parameter: Parameter) -> Iterator[str]:
    for form in parameter.spellings:
        own = form.name == parameter.name
        options = ", ".join(f"`{flag(name)}`" for name in (form.name, *form.aliases)) + " *" * parameter.named
        meaning = form.meaning if own else f"{form.meaning}, in place of `{flag(parameter.name)}`"
        domain = parameter.domain.words if parameter.shape == "number" else f"each {parameter.domain.words}"
        default = text_of(parameter.default) if own and parameter.default is not None else ""
        yield f"| {options} | {form.symbol} | {meaning} | {domain} | {default} |"


def _facts(family: Family) -> Iterator[str]:
    facts: dict[str, str] = {}
    if not family.vector:
        symbols = [Sym(parameter.symbol, _TYPICAL) for parameter in family.parameters]
        low, high = map(_written, family.support(*symbols))
        facts["Values"] = f"{'whole numbers' if family.discrete else 'real numbers'} from {low} to {high}"
        x = Sym("k" if family.discrete else "x")
        facts["P(X = k)" if family.discrete else "Density"] = _written(family.density(x, *symbols))
        facts |= {"Mean": _written(family.mean(*symbols)), "Variance": _written(family.variance(*symbols))}
    plain = str.maketrans("", "", "{}")
    shift = f"x - {family.r_shift}" if family.r_shift else "x"
    facts["SciPy"] = f"`stats.{family.scipy.translate(plain)}`"
    facts["R"] = "`" + family.r.replace("#", "d").replace("(", f"({shift}, ", 1).translate(plain) + "`"
    return (f"| {name} | {text} |" for name, text in facts.items())


def _written(formula: Operand | None) -> str:
    if formula is None:
        return "undefined"
    return f"`{text_of(as_expr(formula))}`".replace("|", r"\|")
