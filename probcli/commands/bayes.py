"""`probcli bayes`: which kind of problem the options describe."""

import re
from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import partial
from os import PathLike
from typing import TYPE_CHECKING, Annotated, Any, Unpack

from probcli.commands.data import FileOptions, open_source, refuse_data
from probcli.commands.options import Level, Option, Solve, Sweep, Target, refuse, require, supplied
from probcli.commands.result import Result
from probcli.commands.vary import vary
from probcli.core.bayes import hypotheses, screening, study, theorem
from probcli.core.errors import InputError, Limit, listing, shorten
from probcli.core.numeric.digits import plain
from probcli.core.numeric.inverse import Range
from probcli.core.numeric.real import Number
from probcli.core.solution.precision import solve as solve_to
from probcli.core.solution.work import Solver, Work
from probcli.inputs.options import values
from probcli.inputs.options.values import Value, Values

if TYPE_CHECKING:
    from probcli.inputs.source import Source

EVIDENCE = Limit(1_000, "results or pieces of evidence")
LIKELIHOODS = Limit(50_000, "likelihoods in a file of hypotheses")

_TEST, _STUDY = "A test", "A 2×2 study"
_CELLS = ("tp", "fp", "fn", "tn")
_RANGES = dict.fromkeys(("prior", "sens", "spec", "fpr", "likelihood", "evidence"), Range(0, 1))
_RANGES |= {"lr": Range(0)} | dict.fromkeys((*_CELLS, "population"), Range(0, whole=True))
_ALIASES = {"prevalence": "prior", "sensitivity": "sens", "specificity": "spec"}
_RANGES |= dict.fromkeys(_ALIASES, Range(0, 1))
_RESULTS = dict.fromkeys(("+", "pos", "positive", "true"), True)
_RESULTS |= dict.fromkeys(("-", "−", "neg", "negative", "false"), False)


def bayes(
    file: Annotated[
        str | PathLike[str] | None,
        Option("Columns of hypothesis, prior and likelihood; `-` for standard input.", "FILE", "argument"),
    ] = None,
    *,
    prior: Annotated[
        Values | None, Option("P(H), the prevalence; or a list for several hypotheses.", "P", "list", ("--prevalence",))
    ] = None,
    likelihood: Annotated[
        Values | Iterable[Values] | None, Option("P(E | H), for each hypothesis. Again for more evidence.", "P", "each")
    ] = None,
    evidence: Annotated[Value | None, Option("P(E), where it is known.", "P")] = None,
    lr: Annotated[Values | None, Option("A likelihood ratio, or several in turn.", "X", "list")] = None,
    sens: Annotated[
        Values | None,
        Option("Sensitivity, P(+ | H); a list for tests in turn.", "P", "list", ("--sensitivity",), _TEST),
    ] = None,
    spec: Annotated[Values | None, Option("Specificity, P(− | not H).", "P", "list", ("--specificity",), _TEST)] = None,
    fpr: Annotated[Values | None, Option("False-positive rate, P(+ | not H).", "P", "list", panel=_TEST)] = None,
    result: Annotated[
        str | Iterable[str | bool] | None,
        Option("The results, as in `+,+,-`. Default `+`.", "+|-", "list", panel=_TEST),
    ] = None,
    population: Annotated[Value | None, Option("How many people the head count has.", "N", panel=_TEST)] = None,
    tp: Annotated[Value | None, Option("True positives.", "N", panel=_STUDY)] = None,
    fp: Annotated[Value | None, Option("False positives.", "N", panel=_STUDY)] = None,
    fn: Annotated[Value | None, Option("False negatives.", "N", panel=_STUDY)] = None,
    tn: Annotated[Value | None, Option("True negatives.", "N", panel=_STUDY)] = None,
    sweep: Sweep = None,
    solve: Solve = None,
    target: Target = None,
    level: Level = 0.95,
    digits: int = 17,
    **reading: Unpack[FileOptions],
) -> Result:
    """Bayes' theorem: a test result, several hypotheses, or a 2×2 study.

    ```
    probcli bayes --prior 1% --sens 99% --spec 95%
    probcli bayes --prior 1% --sens 99% --spec 95% --result +,+,-
    probcli bayes --prior 0.01 --likelihood 0.9 --evidence 0.1
    probcli bayes --prior 0.3 --lr 8.2
    probcli bayes --prior fair=0.9,bent=0.1 --likelihood 0.5,0.8
    probcli bayes --tp 731 --fp 270 --fn 78 --tn 1500 --prior 2%
    probcli bayes --sens 99% --spec 95% --solve prior --target 0.5
    ```

    The main answer is `posterior`.
    """
    options = {"prior": prior, "likelihood": likelihood, "evidence": evidence, "lr": lr, "sens": sens, "spec": spec}
    options |= {"fpr": fpr, "result": result, "population": population, "tp": tp, "fp": fp, "fn": fn, "tn": tn}
    confidence = values.probability("--level", level, ends=False)
    if file is not None or not supplied(**options, sweep=sweep, solve=solve):
        refuse(f"with a FILE ('{file}')", **options, sweep=sweep, solve=solve, target=target)
        return Result(solve_to("bayes", _from_file(file, reading), digits))
    refuse_data("without a FILE", None, reading)
    solver = vary(
        partial(_problem, level=confidence), options, _RANGES, _ALIASES | {"fpr": "spec"}, sweep, solve, target
    )
    return Result(solve_to("bayes", solver, digits))


def _problem(typed: Mapping[str, Any], level: Number) -> Solver:
    options = {_ALIASES.get(name, name): value for name, value in typed.items()}

    def only(kind: str, needed: Iterable[str], *optional: str) -> None:
        refuse(f"with {kind}", **{name: value for name, value in options.items() if name not in (*needed, *optional)})
        require(kind[0].upper() + kind[1:], **{name: options[name] for name in needed})

    def probability(name: str) -> Number:
        return values.probability(f"--{name}", options[name])

    if any(options[cell] is not None for cell in _CELLS):
        only("a 2×2 study", _CELLS, "prior", "result")
        counts: dict[str, Number] = {cell: Fraction(values.whole(f"--{cell}", options[cell])) for cell in _CELLS}
        positive, *more = _results(options["result"], 1)
        if more:
            raise InputError("A 2×2 study takes one --result. For several, give its --sens and --spec.")
        prior = None if options["prior"] is None else probability("prior")
        return partial(study.study, counts=counts, prior=prior, positive=positive, level=level)
    if options["lr"] is not None:
        only("the odds form (--lr)", ("prior", "lr"))
        ratios = [values.positive("--lr", item, zero=True) for item in values.items("--lr", options["lr"])]
        EVIDENCE.check(len(ratios))
        return partial(theorem.with_odds, prior=probability("prior"), ratios=ratios)
    if options["likelihood"] is None:
        if not supplied(sens=options["sens"], spec=options["spec"], fpr=options["fpr"]):
            raise InputError("Give the evidence too: --sens and --spec for a test, or --likelihood, or --lr.")
        second = "spec" if options["fpr"] is None else "fpr"
        only(f"a test given by --sens and --{second}", ("prior", "sens", second), "result", "population")
        return _test(probability("prior"), second, options)

    require("--likelihood", prior=options["prior"])
    several = len(values.items("--prior", options["prior"])) > 1
    pieces = _pieces(options["likelihood"], several)
    if several:
        only("several hypotheses", ("prior", "likelihood"))
        priors = values.distribution("--prior", options["prior"])
        columns = [values.matched("--likelihood", piece, list(priors), "--prior") for piece in pieces]
        likelihoods = [{name: values.probability("--likelihood", p) for name, p in each.items()} for each in columns]
        return partial(hypotheses.among, priors=priors, likelihoods=likelihoods)
    if len(pieces) > 1 or len(values.items("--likelihood", pieces[0])) > 1:
        raise InputError(
            "One --prior takes one --likelihood, so the lists differ in length. Give a prior for each hypothesis, "
            "or use --sens and --fpr with lists for several pieces of evidence."
        )
    prior, likelihood = probability("prior"), values.probability("--likelihood", pieces[0])
    if options["fpr"] is not None:
        only("the theorem with --fpr", ("prior", "likelihood", "fpr"))
        return partial(theorem.with_false_alarm, prior=prior, likelihood=likelihood, false_alarm=probability("fpr"))
    if options["evidence"] is None:
        raise InputError("--likelihood needs --evidence for P(E), or --fpr for P(E | not H).")
    only("the theorem with --evidence", ("prior", "likelihood", "evidence"))
    return partial(theorem.with_evidence, prior=prior, likelihood=likelihood, evidence=probability("evidence"))


def _pieces(likelihood: Any, several: bool) -> list[Any]:
    """A list of likelihoods for each piece of evidence. A plain list of numbers from Python is one piece."""
    if isinstance(likelihood, str | Mapping) or not isinstance(likelihood, Iterable):
        return [likelihood]
    entries = values.items("--likelihood", likelihood)
    EVIDENCE.check(len(entries))
    if several and all(len(values.items("--likelihood", entry)) == 1 for entry in entries):
        return [",".join(map(str, entries)) if all(isinstance(entry, str) for entry in entries) else entries]
    return entries


def _results(typed: Any, default: int) -> list[bool]:
    if typed is None:
        return [True] * default
    words = [str(item).lower() for item in values.items("--result", typed)]
    words = [sign for word in words for sign in (word if re.fullmatch("[-−+]+", word) else [word])]
    EVIDENCE.check(len(words))
    if strange := [word for word in words if word not in _RESULTS]:
        raise InputError(f"--result takes + and -, as in +,+,-, not '{shorten(strange[0])}'.")
    return [_RESULTS[word] for word in words]


def _test(prior: Number, second: str, options: Mapping[str, Any]) -> Solver:
    hits = values.labelled("--sens", options["sens"])
    others = values.matched(f"--{second}", options[second], list(hits), "--sens")
    EVIDENCE.check(len(hits))
    tests = [
        screening.Test(values.probability("--sens", hit), values.probability(f"--{second}", other), second == "fpr")
        for hit, other in zip(hits.values(), others.values(), strict=True)
    ]
    results = _results(options["result"], len(tests))
    if len(tests) > 1:
        refuse("with several tests", population=options["population"])
        if len(results) != len(tests):
            raise InputError(
                f"--sens has {len(tests)} tests and --result has {len(results)}: the lists must have the same length."
            )
    population = None if options["population"] is None else values.whole("--population", options["population"], 1)
    return partial(screening.in_turn, prior=prior, tests=tests, results=results, population=population)


def _file_columns(source: "Source") -> tuple[str | None, list[str]]:
    """The column of hypotheses, if any; and that of priors, then those of likelihoods. Names go before order."""
    labels, priors, likelihoods = (
        [column for column in source.columns if column.lower().startswith(word)]
        for word in ("hypothes", "prior", "likelihood")
    )
    others = [column for column in source.columns if column not in labels + priors + likelihoods]
    labels += [column for column in others if column not in source.numeric]
    if not labels and len(source.columns) > 2 and source.columns[0] in others:
        labels = source.columns[:1]
    columns = priors + [column for column in source.columns if column not in labels + priors]
    if len(columns) < 2 or len(priors) > 1 or columns[0] in likelihoods:
        raise InputError(
            f"{source.name} needs the columns hypothesis, prior and likelihood, but has: {listing(source.columns)}."
        )
    return next(iter(labels), None), columns


def _from_file(file: str | PathLike[str] | None, reading: Mapping[str, Any]) -> Solver:
    source = open_source(file, reading, hint="--prior with --sens and --spec")
    label, columns = _file_columns(source)
    found: list[dict[str, Number]] = [{} for _ in columns]
    for position, row in enumerate(source.rows(), 1):
        LIKELIHOODS.check(position * len(columns[1:]))
        name = str(position) if label is None else source.cell(row, label)
        if name in found[0]:
            raise source.error(row, label, f"The hypothesis '{shorten(name)}' is there twice.")
        for column, numbers in zip(columns, found, strict=True):
            numbers[name] = source.number(row, column)
            if not 0 <= numbers[name] <= 1:
                raise source.error(row, column, f"{plain(numbers[name])} is not a probability, from 0 to 1.")
    values.check_total(f"The priors in {source.name}", found[0].values())

    def solver(work: Work) -> None:
        source.tell(work)
        work.read("columns", columns[1:], "likelihoods from")
        if source.header and not columns[0].lower().startswith("prior"):
            work.note("The column {} is taken as the priors, and {} as likelihoods.", columns[0], listing(columns[1:]))
        hypotheses.among(work, found[0], found[1:])

    return solver
