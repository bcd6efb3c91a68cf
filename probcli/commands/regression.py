"""`linear` and `logistic`, to which `probcli mle` and `probcli map` hand over when `is_regression` says so."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from functools import partial
from numbers import Integral
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypedDict

from probcli.commands.data import File, open_source
from probcli.commands.groups import each_group
from probcli.commands.options import Option, refuse, require, supplied
from probcli.commands.result import Result
from probcli.core.data import BINARY, Needs, Sample
from probcli.core.errors import InputError, listing, shorten, unknown
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import say
from probcli.core.solution.precision import solve
from probcli.core.solution.work import Work
from probcli.inputs.options import values
from probcli.inputs.options.values import Value, Values

if TYPE_CHECKING:
    from probcli.core.regression.design import Design, Penalty
    from probcli.inputs.source import Source

_PANEL = "Regression"
_MOST_CONCLUDED = 6
_FARTHEST_ORIGIN = 30  # As a power of ten.


class RegressionOptions(TypedDict, total=False):
    """In Python, `y` and `x` may also be the values themselves: lists, arrays or data frames."""

    y: Annotated[Any, Option("The column to predict.", "COL", panel=_PANEL)]
    x: Annotated[
        Any,
        Option("Columns of numbers or labels to predict from. Default: all numeric.", "COL", "list", panel=_PANEL),
    ]
    degree: Annotated[Value | None, Option("Use the powers of each column up to this.", "K", panel=_PANEL)]
    no_intercept: Annotated[bool | None, Option("Fit through the origin.", kind="flag", panel=_PANEL)]
    predict: Annotated[
        Values | None, Option("Predict the outcome of a new row: `wt=3,cyl=six`.", "COL=X", "list", panel=_PANEL)
    ]


class PenaltyOptions(TypedDict, total=False):
    """The options that only `map` has for a regression."""

    ridge: Annotated[Value | None, Option("λ in the penalty (λ/2)·Σ w²: a Gaussian prior.", "λ", panel=_PANEL)]
    lasso: Annotated[Value | None, Option("λ in the penalty λ·Σ |w|: a Laplace prior.", "λ", panel=_PANEL)]
    noise_sd: Annotated[Value | None, Option("The sd of a linear model's noise. Default 1.", "SD", panel=_PANEL)]


_OWN = (*RegressionOptions.__annotations__, *PenaltyOptions.__annotations__)


def is_regression(model: str, options: Mapping[str, Any]) -> bool:
    """Whether FAMILY names a regression: `logistic` without any of their options is the distribution."""
    given = supplied(**{name: options.get(name) for name in _OWN})
    return model.lower() == "linear" or (model.lower() == "logistic" and bool(given))


def without_regression(options: Mapping[str, Any]) -> dict[str, Any]:
    """The other options, for a problem that is no regression. Any option of regression is refused."""
    refuse("here, only with linear or logistic", **{name: options.get(name) for name in _OWN})
    return _others(options)


def mle_regression(model: str, file: File, options: Mapping[str, Any], level: Value | None, digits: int) -> Result:
    """`mle linear` or `mle logistic`. `options` holds those of `DataOptions` and `RegressionOptions`, as typed."""
    from probcli.core.regression.linear import least_squares

    refuse("with mle, only with map", **{name: options.get(name) for name in PenaltyOptions.__annotations__})
    if model.lower() == "linear":
        return _run("mle", "linear", least_squares, file, options, level, digits)
    from probcli.core.regression.logistic import logistic

    return _run("mle", "logistic", logistic, file, options, level, digits)


def map_regression(
    model: str, file: File, options: Mapping[str, Any], prior: Any, level: Value | None, digits: int
) -> Result:
    """`map linear` or `map logistic`. `options` holds `PenaltyOptions` too; `prior` is as typed, or None."""
    from probcli.core.regression.penalised import penalised_squares

    penalty, noise_sd = _penalty(prior, options.get("ridge"), options.get("lasso")), options.get("noise_sd")
    if model.lower() == "linear":
        noise = values.positive("--noise-sd", 1 if noise_sd is None else noise_sd)
        solver = partial(penalised_squares, penalty=penalty, noise_sd=noise)
        return _run("map", "linear", solver, file, options, level, digits)
    from probcli.core.regression.logistic import penalised_logistic

    refuse("with logistic, which has no noise term", noise_sd=noise_sd)
    return _run("map", "logistic", partial(penalised_logistic, penalty=penalty), file, options, level, digits)


def _others(options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name not in _OWN}


def _penalty(prior: Any, ridge: Value | None, lasso: Value | None) -> "Penalty":
    from probcli.core.regression.design import Penalty

    if len(supplied(prior=prior, ridge=ridge, lasso=lasso)) != 1:
        raise InputError("Give one of --ridge, --lasso and --prior, as in --ridge 1 or --prior 'laplace(0,2)'.")
    if ridge is not None:
        return Penalty("ridge", "strength", values.positive("--ridge", ridge, zero=True))
    if lasso is not None:
        return Penalty("lasso", "strength", values.positive("--lasso", lasso, zero=True))
    if str(prior).strip().lower() == "flat":
        return Penalty("ridge", "strength", 0)
    from probcli.inputs.options.distributions import read_distribution

    found = read_distribution("--prior", prior)
    if not found.family.penalty or found.mean() != 0:
        raise InputError(
            f"--prior {shorten(str(prior))}: A regression's prior is normal(0,sd=s) for ridge, laplace(0,b) for lasso, "
            "or flat."
        )
    if found.family.penalty == "lasso":
        return Penalty("lasso", "scale", found["scale"])
    name: Literal["variance", "sd"] = "variance" if "variance" in found.given else "sd"
    return Penalty("ridge", name, found.given[name])


def _run(
    command: str,
    model: str,
    fit: Callable[..., None],
    file: File,
    options: Mapping[str, Any],
    level: Value | None,
    digits: int,
) -> Result:
    """Read the data, and `fit` each group of them."""
    from probcli.core.regression.design import Inference

    confidence = values.probability("--level", 0.95 if level is None else level, ends=False)
    others = {name: options.get(name) for name in ("column", "counts")}
    refuse("with a regression, whose columns are --y and --x", **others)
    require(f"{command} {model}", y=options.get("y"))
    if not isinstance(options["y"], str | Integral):
        options = _from_arrays(file, options)
    source = open_source(file, _others(options), [options["y"], options.get("x")], hint="a FILE")
    cases = _read(source, _design(source, options, (command, model) == ("mle", "linear")), binary=model == "logistic")
    row = None if options.get("predict") is None else _new_row(source, options["predict"], cases)

    def one_group(work: Work, case: tuple["Design", Sample]) -> None:
        fit(work, *case, Inference(confidence, row))
        if level is not None:
            work.ask("prediction_interval" if row else "low")

    def solver(work: Work) -> None:
        source.tell(work)
        work.style = "decimals"
        work.read("model", f"{model} regression")
        if source.by is None:
            one_group(work, cases[""])
        else:
            _conclude_groups(work, each_group(work, source.by, cases, one_group))

    return Result(solve(command, solver, digits))


def _from_arrays(file: object, options: Mapping[str, Any]) -> dict[str, Any]:
    """The options of a call in Python whose `x` and `y` are values, with those moved into `data`."""
    x, y = options.get("x"), options["y"]
    if supplied(file=file, data=options.get("data")) or isinstance(x, str | Integral | None):
        raise InputError("With values for y, give values for x too, and no other data. Or name a column of the data.")
    columns, name = _named_columns(x), str(getattr(y, "name", None) or "y")
    if name in columns:
        raise InputError(f"x and y both have a column named '{shorten(name)}'. Rename one, or leave it out of x.")
    return {**options, "data": {**columns, name: y}, "x": list(columns), "y": name}


def _named_columns(x: Any) -> dict[str, Any]:
    """The columns of a frame or a dict, of rows as x1, x2, …, or of a flat list as x."""
    import numpy as np

    if isinstance(x, Mapping) or hasattr(x, "columns"):
        return {str(name): x[name] for name in x}
    table = np.asanyarray(x, None if isinstance(x, np.ndarray) else object)
    if table.ndim == 2:
        return {f"x{place}": column for place, column in enumerate(table.T, 1)}
    return {str(getattr(x, "name", None) or "x"): x}


def _conclude_groups(work: Work, pages: Mapping[str, Work]) -> None:
    for label, page in list(pages.items())[:_MOST_CONCLUDED]:
        equation = page.take_conclusions()[0]
        meaning = say("The prediction is {}.", page.answers["prediction"]) if "prediction" in page.answers else None
        work.conclude(label, say("{} = {}", equation.symbol, equation.value), meaning)


def _predictors(source: "Source", y: str, typed: object) -> list[str]:
    """The columns of --x, or else every other numeric one."""
    if typed is not None:
        columns = source.find_all("--x", typed)
        if y in columns:
            raise InputError(f"--x and --y both name '{shorten(y)}'. A column cannot be predicted from itself.")
        return columns
    spare = source.spare(y)
    columns = [name for name in spare if name in source.numeric]
    if not columns:
        raise InputError(
            f"{source.name} has no column of numbers to predict {y} from; to use labels, name them in --x. "
            f"Its columns are: {listing(source.columns)}."
        )
    if unused := [name for name in spare if name not in columns]:
        source.remark(f"These columns are not numeric data, and are used only if --x names them: {listing(unused)}.")
    return columns


def _design(source: "Source", options: Mapping[str, Any], recentre: bool) -> "Design":
    """What the options ask to fit. With `recentre`, a polynomial in large data is taken about one of its values."""
    from probcli.core.regression.design import Design

    y = source.find("--y", options["y"])
    degree = 1 if options.get("degree") is None else values.whole("--degree", options["degree"], 1)
    design = Design(y, _predictors(source, y, options.get("x")), degree, not options.get("no_intercept"))
    if recentre and degree > 1 and design.intercept and not source.small:
        return replace(design, origins=_origins(source, design.columns))
    return design


def _read(source: "Source", design: "Design", binary: bool) -> dict[str, tuple["Design", Sample]]:
    """The rows of each group, and its design: the levels of a column of labels are those that the group has."""
    from probcli.core.regression.indicators import by_group, levels_of, with_indicators

    labels = [name for name in design.columns if name in source.labels]
    numbers = [name for name in (*design.columns, design.y) if name not in labels]
    rules = {design.y: BINARY} if binary else {}
    if not labels:
        samples = source.samples(numbers, Needs(design.derived, keep=binary), rules)
        design = replace(design, groups=len(samples))
        return {group: (design, sample) for group, sample in samples.items()}
    groups = by_group(source.samples_by(numbers, labels, Needs(keep=True), rules))
    cases = {}
    for group, cells in groups.items():
        own = replace(design, groups=len(groups), levels=levels_of(labels, cells))
        cases[group] = own, with_indicators(own.levels, cells, Needs(own.derived, keep=binary))
    return cases


def _origins(source: "Source", columns: Sequence[str]) -> dict[str, Fraction]:
    """The cells that can serve as a column's origin. They have not yet been checked against any limit."""
    examples = {name: source.example(name) for name in columns if name in source.numeric}
    decimals = {name: x for name, x in examples.items() if isinstance(x, Decimal)}
    return {name: Fraction(x) for name, x in decimals.items() if x and abs(x.adjusted()) < _FARTHEST_ORIGIN}


def _new_row(source: "Source", typed: Values, cases: Mapping[str, tuple["Design", Sample]]) -> dict[str, Number | str]:
    """--predict: a number or a level for each predictor. Where there is just one, its value alone will do."""
    designs = [design for design, _ in cases.values()]
    columns = designs[0].columns
    entries = values.labelled("--predict", typed)
    if values.has_labels(typed):
        names = source.find_all("--predict", entries)
    else:
        names = list(columns) if len(columns) == len(entries) == 1 else []
    if set(names) != set(columns):
        raise InputError(f"--predict takes one value for each predictor: {','.join(f'{name}=…' for name in columns)}.")
    return {name: _new_value(name, value, designs) for name, value in zip(names, entries.values(), strict=True)}


def _new_value(column: str, typed: Value, designs: Sequence["Design"]) -> Number | str:
    if column not in designs[0].levels:
        return values.number(f"--predict {column}", typed)
    for design in designs:
        if str(typed) not in design.levels[column]:
            raise InputError(f"--predict: {unknown(f'{column} level', str(typed), design.levels[column])}")
    return str(typed)
