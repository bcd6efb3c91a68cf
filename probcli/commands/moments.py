"""`probcli moments`: whether the problem is data or a random variable, and of which columns or formulas."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any, Unpack

from probcli.commands.data import DataOptions, File, open_source, refuse_data
from probcli.commands.groups import each_group
from probcli.commands.options import Option, refuse
from probcli.commands.result import Result
from probcli.core.data import Needs, ValueRule
from probcli.core.errors import InputError, Limit, listing, shorten, unknown
from probcli.core.formula.expr import Call, Expr, Operator, Sym, nodes, rewrite, symbols
from probcli.core.formula.parser import parse
from probcli.core.moments import observed, total, variable
from probcli.core.moments.summary import MomentsQuestion, summarise
from probcli.core.numeric.real import Number
from probcli.core.solution.precision import solve
from probcli.core.solution.work import Solver, Work
from probcli.inputs.options import values as read
from probcli.inputs.options.values import Value, Values

if TYPE_CHECKING:
    from probcli.inputs.source import Source

FORMULAS = Limit(20, "formulas in --of")
QUANTILES = Limit(1_001, "quantiles")
GROUPED = Limit(30_000, "for groups × pairs of columns in moments", "Choose fewer columns with -c.")

_VARIABLE = "A random variable"
_PROBABILITY = ValueRule("a probability, from 0 to 1", low=0, high=1)


def moments(
    file: File = None,
    *,
    of: Annotated[
        str | Iterable[str] | None, Option("The moments of a formula, such as `2*x+3`. Repeatable.", "FORMULA", "each")
    ] = None,
    quantiles: Annotated[Values | None, Option("Quantiles, such as `0.5,0.99`.", "LIST", "list")] = None,
    median: Annotated[bool, Option("The median too.", kind="flag")] = False,
    pca: Annotated[bool, Option("Principal components of the covariance matrix.", kind="flag")] = False,
    ddof: Annotated[Value | None, Option("Divide variances by n − 1 (`1`, the default) or by n (`0`).", "0|1")] = None,
    values: Annotated[Values | None, Option("The values that X takes.", "LIST", "list", panel=_VARIABLE)] = None,
    probs: Annotated[
        Values | None,
        Option(
            "Their probabilities; or `value=probability` pairs; or a column of FILE.", "LIST", "list", panel=_VARIABLE
        ),
    ] = None,
    digits: int = 17,
    **reading: Unpack[DataOptions],
) -> Result:
    """Mean, variance, covariance and more, of data or of a random variable.

    ```
    probcli moments --values 1,2,3 --probs 0.2,0.3,0.5
    probcli moments --values 1,2,3 --probs 0.2,0.3,0.5 --of '2*x+3'
    probcli moments --data 2,4,4,5,9 --median
    probcli moments flowers.csv --by species
    probcli moments flowers.csv --pca
    cat latency.txt | probcli moments --quantiles 0.5,0.99 --get quantile
    ```

    It takes every numeric column. The main answer is `mean`. `--explain skewness` or `--full` works the others.
    """
    formulas = _formulas(of)
    typed = [] if quantiles is None else read.items("--quantiles", quantiles)
    QUANTILES.check(len(typed))
    question = MomentsQuestion({}, {str(q): read.probability("--quantiles", q) for q in typed}, median, pca)
    if values is None and probs is None:
        question = replace(question, ddof=_ddof(ddof))
        solver = _of_data(open_source(file, reading, hint="--data, or --values and --probs"), formulas, question)
        return Result(solve("moments", solver, digits))
    refuse("with a random variable, whose variance has no divisor", ddof=ddof)
    if probs is None:
        raise InputError("--values needs --probs. For observations, or values that are equally likely, use --data.")
    if values is None and _names_a_column(probs, has_file=file is not None):
        refuse("with --probs", weights=reading.get("weights"), by=reading.get("by"), counts=reading.get("counts"))
        solver = _of_table(open_source(file, reading, [probs], "--values"), probs, formulas, question)
    else:
        refuse_data("with --values and --probs", file, reading)
        solver = _of_lists(values, probs, formulas, question)
    return Result(solve("moments", solver, digits))


def _ddof(typed: Value | None) -> int:
    if typed is None:
        return 1
    if read.number("--ddof", typed) not in (0, 1):
        raise InputError(f"--ddof must be 1, to divide by n − 1, or 0, to divide by n, not {shorten(str(typed))}.")
    return read.whole("--ddof", typed)


def _names_a_column(probs: Values, has_file: bool) -> bool:
    """Whether --probs is a name, and not a list."""
    return isinstance(probs, str) and not read.has_labels(probs) and (has_file or "," not in probs)


def _formulas(of: str | Iterable[str] | None) -> dict[str, Expr]:
    texts = [] if of is None else [of] if isinstance(of, str) else list(of)
    FORMULAS.check(len(texts))
    found = {}
    for text in texts:
        with read.blaming(f"--of {shorten(text)}"):
            tree = found[text.strip()] = parse(text)
            for node in nodes(tree):
                if isinstance(node, Call) and node.operator.apply is None:
                    advice = "Repeat --of for each formula." if node.name == "list" else "It must give a number."
                    raise InputError(f"'{node.name.replace('list', ',')}' cannot be used in this formula. {advice}")
    return found


def _resolved(formulas: Mapping[str, Expr], columns: Sequence[str], find: Callable[[str], str]) -> dict[str, Expr]:
    """With each name as its column has it. π and e stand for themselves, unless a column is so called."""

    def rule(node: Expr) -> Expr | None:
        if not isinstance(node, Sym):
            return None
        if node.name not in columns:
            with suppress(InputError):
                value = read.constant(node)
                return Operator(node.name, lambda: value, node.name)()
        return Sym(find(node.name))

    return {name: rewrite(tree, rule) for name, tree in formulas.items()}


def _terms(
    source: "Source", formulas: Mapping[str, Expr], reserved: Sequence[str] = ()
) -> tuple[dict[str, Expr], list[str]]:
    """What to take the moments of, and the columns to read for that."""

    def find(name: str) -> str:
        """Where there is only one column to choose from, x stands for it."""
        is_alias = name.lower() == "x" and "x" not in map(str.lower, source.columns)
        chosen = source.choose_all(reserved) if is_alias else []
        return chosen[0] if len(chosen) == 1 else source.find("--of", name)

    if not formulas:
        columns = source.choose_all(reserved)
        return {name: Sym(name) for name in columns}, columns
    terms = _resolved(formulas, source.columns, find)
    used = list(dict.fromkeys(name for tree in terms.values() for name in symbols(tree)))
    if used and (idle := [name for name in source.chosen if name not in used]):
        raise InputError(f"-c names {listing(idle)}, which --of does not use. Leave out -c, or add --of for each.")
    return terms, used or source.choose_all(reserved)


def _of_data(source: "Source", formulas: Mapping[str, Expr], asked: MomentsQuestion) -> Solver:
    terms, columns = _terms(source, formulas)
    question = replace(asked, terms=terms)
    derived = [term for term in terms.values() if not isinstance(term, Sym)]
    samples = source.samples(columns, Needs(derived, higher=True, keep=bool(asked.quantiles) or asked.median))
    if source.by is not None:
        GROUPED.check(len(samples) * len(terms) * (len(terms) + 1) // 2)

    def solver(work: Work) -> None:
        source.tell(work)
        work.style = "fractions" if source.has_fractions else ""
        work.read("columns", columns, "columns" if len(columns) > 1 else "column")
        if formulas:
            work.read("of", list(formulas), "moments of")
        summaries = {label: summarise(sample, terms) for label, sample in samples.items()}

        def describe(page: Work, label: str) -> None:
            observed.describe(page, summaries[label], question, samples[label])

        if source.by is None:
            describe(work, "")
        else:
            each_group(work, source.by, {label: label for label in samples}, describe, worked=1)
            total.across_groups(work, source.by, summaries, question)

    return solver


def _outcomes(values: Values | None, probs: Values, terms: int) -> tuple[list[Number], list[Number]]:
    """The values and their probabilities: two lists in order or by the same labels, or value=probability pairs."""
    if values is None and not read.has_labels(probs):
        raise InputError("--probs needs --values, or write it as value=probability: --probs 1=0.2,2=0.8.")
    if values is None:
        values = list(read.labelled("--probs", probs))
    else:
        refuse("with --probs as value=probability", values=read.has_labels(probs) and not read.has_labels(values))
        probs = read.matched("--probs", probs, list(read.labelled("--values", values)), "--values")
    entries = read.labelled("--values", values).values()
    variable.PRODUCTS.check(len(entries) * terms**2)
    return [read.number("--values", entry) for entry in entries], list(read.distribution("--probs", probs).values())


def _of_lists(values: Values | None, probs: Values, formulas: Mapping[str, Expr], asked: MomentsQuestion) -> Solver:
    outcomes, probabilities = _outcomes(values, probs, max(1, len(formulas)))

    def find(name: str) -> str:
        if name.lower() != "x":
            raise InputError(f"--of: {unknown('variable', name, ['x'])}")
        return "x"

    question = replace(asked, terms=_resolved(formulas, ["x"], find) or {"x": Sym("x")})

    def solver(work: Work) -> None:
        work.read("values", outcomes, "values", "x")
        work.read("probs", probabilities, "probabilities", "p")
        variable.random_variable(work, {"x": outcomes}, probabilities, question)

    return solver


def _of_table(source: "Source", probs: Any, formulas: Mapping[str, Expr], asked: MomentsQuestion) -> Solver:
    """A joint distribution, with a row for each outcome."""
    column = source.find("--probs", probs)
    terms, columns = _terms(source, formulas, [column])
    variables: dict[str, list[Number]] = {name: [] for name in columns}
    probabilities: list[Number] = []
    for count, row in enumerate(source.rows(), 1):
        variable.PRODUCTS.check(count * max(len(terms), len(columns)) ** 2)
        probabilities.append(source.number(row, column, _PROBABILITY))
        for name, outcomes in variables.items():
            outcomes.append(source.number(row, name))
    probabilities = source.probabilities(f"--probs {column}", probabilities)

    def solver(work: Work) -> None:
        source.tell(work)
        work.style = "fractions" if source.has_fractions else "decimals"
        work.read("columns", columns, "variables")
        work.read("probs", column, "probabilities from")
        variable.random_variable(work, variables, probabilities, replace(asked, terms=terms))

    return solver
