"""`linear` and `logistic`, to which `probcli mle` and `probcli map` hand over.

class _Options(DataOptions, RegressionOptions, total=False): ...

def mle(family, file=None, *, ..., **options: Unpack[_Options]) -> Result:
    if is_regression(family, options):
        refuse("with a regression", fix=fix, ...)
        return mle_regression(family, file, options, level, digits)
    reading = without_regression(options)
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from functools import partial
from os import PathLike
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypedDict

from probcli.commands.data import open_source
from probcli.commands.groups import each_group
from probcli.commands.options import Option, refuse, require, supplied
from probcli.commands.result import Result
from probcli.core.errors import InputError, listing, shorten
from probcli.core.solution.blocks import say
from probcli.core.solution.precision import solve
from probcli.core.solution.work import Work
from probcli.inputs.options import values
from probcli.inputs.options.values import Value

if TYPE_CHECKING:
    from probcli.core.regression.design import Penalty

_PANEL = "Regression"
_MOST_CONCLUDED = 6
_FARTHEST_ORIGIN = 30  # As a power of ten.


class RegressionOptions(TypedDict, total=False):
    y: Annotated[str | int | None, Option("The column to predict.", "COL", panel=_PANEL)]
    x: Annotated[
        str | int | Iterable[str | int] | None,
        Option("The columns to predict it from. Default: every other numeric one.", "COL", "list", panel=_PANEL),
    ]
    degree: Annotated[Value | None, Option("Use the powers of each column up to this.", "K", panel=_PANEL)]
    no_intercept: Annotated[bool | None, Option("Fit through the origin.", kind="flag", panel=_PANEL)]


class PenaltyOptions(TypedDict, total=False):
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


def mle_regression(
    model: str, file: str | PathLike[str] | None, options: Mapping[str, Any], level: Value, digits: int
) -> Result:
    """`mle linear` or `mle logistic`. `options` holds those of `DataOptions` and `RegressionOptions`, as typed."""
    refuse("with mle, only with map", **{name: options.get(name) for name in PenaltyOptions.__annotations__})
    if model.lower() == "linear":
        from probcli.core.regression.linear import least_squares

        return _run("mle", "linear", least_squares, file, options, level, digits)
    from probcli.core.regression.logistic import logistic

    return _run("mle", "logistic", logistic, file, options, level, digits)


def map_regression(
    model: str, file: str | PathLike[str] | None, options: Mapping[str, Any], prior: Any, level: Value, digits: int
) -> Result:
    """`map linear` or `map logistic`. `options` holds `PenaltyOptions` too; `prior` is as typed, or None."""
    penalty, noise_sd = _penalty(prior, options.get("ridge"), options.get("lasso")), options.get("noise_sd")
    if model.lower() == "linear":
        from probcli.core.regression.penalised import penalised_squares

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
    if prior is None:
        kind: Literal["ridge", "lasso"] = "lasso" if ridge is None else "ridge"
        return Penalty(
            kind, "strength", values.positive(f"--{kind}", next(x for x in (ridge, lasso) if x is not None), zero=True)
        )
    if str(prior).strip().lower() == "flat":
        return Penalty("ridge", "strength", 0)
    from probcli.inputs.options.distributions import read_distribution

    found = read_distribution("--prior", prior)
    if found.family.name not in ("normal", "laplace") or found.mean() != 0:
        raise InputError(
            f"--prior {shorten(str(prior))}: A regression's prior is normal(0,sd=s) for ridge, laplace(0,b) for lasso, "
            "or flat."
        )
    if found.family.name == "laplace":
        return Penalty("lasso", "scale", found["scale"])
    name: Literal["variance", "sd"] = "variance" if "variance" in found.given else "sd"
    return Penalty("ridge", name, found.given[name])


def _origins(examples: Mapping[str, object]) -> dict[str, Fraction]:
    """The cells that can serve as a column's origin. They have not yet been checked against any limit."""
    decimals = {name: x for name, x in examples.items() if isinstance(x, Decimal)}
    return {name: Fraction(x) for name, x in decimals.items() if x and abs(x.adjusted()) < _FARTHEST_ORIGIN}


def _run(
    command: str,
    model: str,
    fit: Callable[..., None],
    file: str | PathLike[str] | None,
    options: Mapping[str, Any],
    level: Value,
    digits: int,
) -> Result:
    from probcli.core.data import BINARY, Needs
    from probcli.core.regression.design import Design

    confidence = values.probability("--level", level, ends=False)
    degree = 1 if options.get("degree") is None else values.whole("--degree", options["degree"], 1)
    refuse(
        "with a regression, whose columns are --y and --x", column=options.get("column"), counts=options.get("counts")
    )
    require(f"{command} {model}", y=options.get("y"))
    source = open_source(file, _others(options), [options["y"], options.get("x")], hint="a FILE")
    y = source.find("--y", options["y"])
    spare = [name for name in source.columns if name not in (y, source.weights, source.by)]
    if options.get("x") is None:
        columns = [name for name in spare if name in source.numeric]
        unused = [name for name in spare if name not in columns]
        if not columns:
            known = listing(source.columns)
            raise InputError(f"{source.name} has no column of numbers to predict {y} from. Its columns are: {known}.")
    else:
        columns, unused = source.find_all("--x", options["x"]), []
        if y in columns:
            raise InputError(f"--x and --y both name '{shorten(y)}'. A column cannot be predicted from itself.")
    design = Design(y, columns, degree, not options.get("no_intercept"))
    terms = list(design.terms.values())
    if (command, model) == ("mle", "linear") and degree > 1 and design.intercept and not source.small:
        design = replace(design, origins=_origins({name: source.example(name) for name in columns}))
        terms += design.terms.values()
    needs = Needs(terms, keep=model == "logistic")
    samples = source.samples([*columns, y], needs, {y: BINARY} if model == "logistic" else {})
    design = replace(design, groups=len(samples))

    def solver(work: Work) -> None:
        source.tell(work)
        work.read("model", f"{model} regression")
        if unused:
            work.note("These columns are not numeric data, and were not used: {}.", listing(unused))
        if source.by is None:
            fit(work, design, samples[""], level=confidence)
        else:
            pages = each_group(work, source.by, samples, lambda page, rows: fit(page, design, rows, level=confidence))
            for label, page in list(pages.items())[:_MOST_CONCLUDED]:
                first = page.take_conclusions()[0]
                work.conclude(label, say("{} = {}", first.symbol, first.value))

    return Result(solve(command, solver, digits))
