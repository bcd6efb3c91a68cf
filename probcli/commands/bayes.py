"""`probcli bayes`: which kind of problem the options describe."""

import re
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import partial
from os import PathLike
from typing import Annotated, Any, Unpack

from probcli.commands.data import FileOptions
from probcli.commands.options import LEVEL, Each, Option, Solve, Sweep, Target, refuse, require, supplied
from probcli.commands.result import Result
from probcli.commands.vary import VariedProblem, vary
from probcli.core.bayes import hypotheses, screening, theorem
from probcli.core.errors import InputError, Limit, shorten
from probcli.core.numeric.inverse import Range
from probcli.core.numeric.real import Number
from probcli.core.solution.precision import solve as solve_to
from probcli.core.solution.work import Solver
from probcli.inputs.options import values
from probcli.inputs.options.values import Value, Values

EVIDENCE = Limit(1_000, "results or pieces of evidence")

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
    each: Each = None,
    level: Annotated[Value | None, LEVEL] = None,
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
    confidence = None if level is None else values.probability("--level", level, ends=False)
    if file is not None or not supplied(**options, sweep=sweep, solve=solve, each=each):
        refuse(f"with a FILE ('{file}')", **options, sweep=sweep, solve=solve, target=target, each=each)
        from probcli.commands.hypothesis_file import from_file

        return Result(solve_to("bayes", from_file(file, reading), digits))
    solver, same = partial(_problem, level=confidence), _ALIASES | {"fpr": "spec"}
    problem = VariedProblem("bayes", solver, options, _RANGES, ("result", "level", "lr"), same)
    return vary(problem, digits, sweep=sweep, solve=solve, target=target, each=each, reading=reading)


def _problem(typed: Mapping[str, Any], level: Number | None) -> Solver:
    """The solver for whichever kind of problem these options describe."""
    options = {_ALIASES.get(name, name): value for name, value in typed.items() if value is not None}
    if "level" in options:  # From a column of --each.
        level = values.probability("--level", options.pop("level"), ends=False)
    if options.keys() & _CELLS:
        return _study(options, level)
    if "lr" in options:
        _only(options, "the odds form (--lr)", ("prior", "lr"))
        ratios = [values.positive("--lr", item, zero=True) for item in values.items("--lr", options["lr"])]
        EVIDENCE.check(len(ratios))
        return partial(theorem.with_odds, prior=_probability(options, "prior"), ratios=ratios)
    if "likelihood" in options:
        require("--likelihood", prior=options.get("prior"))
        return _hypotheses(options) if len(values.items("--prior", options["prior"])) > 1 else _theorem(options)
    if not options.keys() & {"sens", "spec", "fpr"}:
        raise InputError("Give the evidence too: --sens and --spec for a test, or --likelihood, or --lr.")
    return _test(options)


def _only(options: Mapping[str, Any], kind: str, needed: Sequence[str], *optional: str) -> None:
    """Insist on the options that this kind of problem needs, and refuse those that it has no use for."""
    refuse(f"with {kind}", **{name: value for name, value in options.items() if name not in (*needed, *optional)})
    require(kind[0].upper() + kind[1:], **{name: options.get(name) for name in needed})


def _probability(options: Mapping[str, Any], name: str) -> Number:
    return values.probability(f"--{name}", options[name])


def _study(options: Mapping[str, Any], level: Number | None) -> Solver:
    from probcli.core.bayes.study import study

    _only(options, "a 2×2 study", _CELLS, "prior", "result")
    counts: dict[str, Number] = {cell: Fraction(values.whole(f"--{cell}", options[cell])) for cell in _CELLS}
    positive, *more = _results(options.get("result"), 1)
    if more:
        raise InputError("A 2×2 study takes one --result. For several, give its --sens and --spec.")
    prior = _probability(options, "prior") if "prior" in options else None
    return partial(study, counts=counts, prior=prior, positive=positive, level=level)


def _hypotheses(options: Mapping[str, Any]) -> Solver:
    pieces = _pieces(options["likelihood"], several=True)
    _only(options, "several hypotheses", ("prior", "likelihood"))
    priors = values.distribution("--prior", options["prior"])
    columns = [values.matched("--likelihood", piece, list(priors), "--prior") for piece in pieces]
    likelihoods = [{name: values.probability("--likelihood", p) for name, p in each.items()} for each in columns]
    return partial(hypotheses.among, priors=priors, likelihoods=likelihoods)


def _theorem(options: Mapping[str, Any]) -> Solver:
    pieces = _pieces(options["likelihood"], several=False)
    if len(pieces) > 1 or len(values.items("--likelihood", pieces[0])) > 1:
        raise InputError(
            "One --prior takes one --likelihood, so the lists differ in length. Give a prior for each hypothesis, "
            "or use --sens and --fpr with lists for several pieces of evidence."
        )
    prior, hit = _probability(options, "prior"), values.probability("--likelihood", pieces[0])
    if "fpr" in options:
        _only(options, "the theorem with --fpr", ("prior", "likelihood", "fpr"))
        return partial(theorem.with_false_alarm, prior=prior, likelihood=hit, false_alarm=_probability(options, "fpr"))
    if "evidence" not in options:
        raise InputError("--likelihood needs --evidence for P(E), or --fpr for P(E | not H).")
    _only(options, "the theorem with --evidence", ("prior", "likelihood", "evidence"))
    return partial(theorem.with_evidence, prior=prior, likelihood=hit, evidence=_probability(options, "evidence"))


def _pieces(likelihood: Any, several: bool) -> list[Any]:
    """A list of likelihoods for each piece of evidence. A plain list of numbers from Python is one piece."""
    if isinstance(likelihood, str) or values.has_labels(likelihood) or not isinstance(likelihood, Iterable):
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


def _in_order(results: Any, tests: list[str]) -> Any:
    """Results that name their tests, in the order of those."""
    if len(tests) == 1 or not values.has_labels(results):
        return results
    return list(values.matched("--result", results, tests, "--sens").values())


def _test(options: Mapping[str, Any]) -> Solver:
    second = "fpr" if "fpr" in options else "spec"
    _only(options, f"a test given by --sens and --{second}", ("prior", "sens", second), "result", "population")
    prior, population = _probability(options, "prior"), options.get("population")
    hits = values.labelled("--sens", options["sens"])
    others = values.matched(f"--{second}", options[second], list(hits), "--sens")
    EVIDENCE.check(len(hits))
    tests = [
        screening.Test(values.probability("--sens", hit), values.probability(f"--{second}", other), second == "fpr")
        for hit, other in zip(hits.values(), others.values(), strict=True)
    ]
    results = _results(_in_order(options.get("result"), list(hits)), len(tests))
    if len(tests) > 1:
        refuse("with several tests", population=population)
        if len(results) != len(tests):
            raise InputError(
                f"--sens has {len(tests)} tests and --result has {len(results)}: the lists must have the same length."
            )
    people = None if population is None else values.whole("--population", population, 1)
    return partial(screening.in_turn, prior=prior, tests=tests, results=results, population=people)
