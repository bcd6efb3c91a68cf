"""`mle --ask`: questions in the language of `calc`, put to the fitted law X."""

from collections.abc import Callable, Sequence

from probcli.commands.calc import limited
from probcli.core.calc.language.letters import letter_named
from probcli.core.calc.language.statements import Statement, read_statement, read_statements
from probcli.core.calc.laws.kinds import Named
from probcli.core.calc.problem import Problem
from probcli.core.calc.solving import SECONDS, solve_problem
from probcli.core.errors import InputError, listing
from probcli.core.mle.fit import Fit
from probcli.core.numeric.real import Number
from probcli.core.solution.work import Work
from probcli.inputs.options.distributions import call_settings


def asker(texts: Sequence[str]) -> Callable[[Work, Fit], None]:
    """What answers the questions about a fit, as `value`."""
    statements = read_statements(texts)

    def ask(work: Work, fit: Fit) -> None:
        problem, main = Problem(work), work.main
        work.heading("The question")
        law, letters = _define(problem, fit)
        with limited(SECONDS, None):
            solve_problem(work, [*law, *statements], call_settings, problem, letters)
        work.main = main
        work.ask("value")

    return ask


def _define(problem: Problem, fit: Fit) -> tuple[list[Statement], dict[str, Number]]:
    """Give the problem its X. A typed law is returned instead, for calc to read, with the values of its letters."""
    model = fit.likelihood.model
    if not model.is_typed:
        fitted = fit.likelihood.distribution(fit.values)
        problem.add(Named(("X",), fitted), {})
        problem.work.explain("X has the fitted law, {}.", fitted.written)
        return [], {}
    if capitals := [parameter.name for parameter in model.parameters if not letter_named(parameter.name)]:
        raise InputError(f"--ask needs the model's letters in lower case, as calc has them: not {listing(capitals)}.")
    values = {**model.fixed, **fit.values}
    problem.work.explain("X has the model's law, with each letter at its estimate.")
    return [read_statement(f"X ~ {model.family.title}")], {p.symbol: values[p.name] for p in model.parameters}
