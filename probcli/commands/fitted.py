"""`mle --ask`: questions in the language of `calc`, put to the fitted law X."""

from collections.abc import Callable, Sequence

from probcli.core.calc.language.statements import read_statement, read_statements
from probcli.core.calc.laws.kinds import Named
from probcli.core.calc.problem import Problem
from probcli.core.calc.solving import solve_problem
from probcli.core.formula.expr import Num
from probcli.core.mle.fit import Fit
from probcli.core.solution.work import Work
from probcli.inputs.options.distributions import call_settings


def asker(texts: Sequence[str]) -> Callable[[Work, Fit], None]:
    """What answers the questions about a fit, as `value`."""
    statements = read_statements(texts)

    def ask(work: Work, fit: Fit) -> None:
        model, problem, main = fit.likelihood.model, Problem(work), work.main
        work.heading("The question")
        if model.is_typed:
            # calc reads the law itself, with each letter defined as its estimate.
            values = {**model.fixed, **fit.values}
            for parameter in model.parameters:
                problem.vocabulary.definitions |= dict.fromkeys(
                    (parameter.name, parameter.symbol), Num(values[parameter.name])
                )
            work.explain("X has the model's law, with each letter at its estimate.")
            solve_problem(work, [read_statement(f"X ~ {model.family.title}"), *statements], call_settings, problem)
        else:
            fitted = fit.likelihood.distribution(fit.values)
            problem.add(Named(("X",), fitted), {})
            work.explain("X has the fitted law, {}.", fitted.written)
            solve_problem(work, statements, call_settings, problem)
        work.main = main
        work.ask("value")

    return ask
