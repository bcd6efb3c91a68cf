"""Two numeric variables: their moments and the law of total expectation, worked by calc."""

from itertools import product

from probcli.core.calc.language.trees import CORR, COV, VAR, E, ask, compiled, literal
from probcli.core.calc.methods.scope import NoValue
from probcli.core.calc.questions import Questions
from probcli.core.formula.expr import Call, Operator, Sym
from probcli.core.joint.table import Joint
from probcli.core.solution.work import Work


def moments(work: Work, joint: Joint) -> None:
    """Answer `mean`, `variance`, `cov` and `corr`."""
    questions = Questions(joint.problem(work).scope)
    work.heading("Covariance")
    for name in joint.names:
        work.answer(("mean", name), questions.answer(E(Sym(name))))
        work.answer(("variance", name), questions.answer(VAR(Sym(name))))
    _matrix(work, joint, questions, "cov", COV)
    _matrix(work, joint, questions, "corr", CORR)


def _matrix(work: Work, joint: Joint, questions: Questions, key: str, question: Operator) -> None:
    """Answer `question` for every pair of the variables, and show the working for the first with the second."""
    quiet = Questions(questions.scope.quiet)
    first, second = joint.names
    for a, b in product(joint.names, repeat=2):
        source = questions if (a, b) == (first, second) else quiet
        try:
            work.answer((key, a, b), source.answer(question(Sym(a), Sym(b))).value)
        except NoValue as reason:
            work.answer((key, a, b), None)
            work.note("{}", str(reason))
    work.conclude(question(Sym(first), Sym(second)), work.answers[key][first][second])


def conditional_means(work: Work, joint: Joint) -> None:
    """Answer `conditional_mean`: that of the first variable at each level of the second."""
    questions = Questions(joint.problem(work).scope)
    x, y = map(Sym, joint.names)
    work.heading("The law of total expectation")
    inner = ask(E, x, given=y)
    function = questions.random_variable(inner)
    assert isinstance(function, Call)  # A finite variable's is a look-up by level.
    for level, p in joint.marginals[y.name].items():
        mean = compiled(function.operator(literal(joint.value(y.name, level))))(()) if p else None
        work.answer(("conditional_mean", x.name, y.name, level), mean)
    questions.answer(E(inner))
    work.explain("This is {}, as it must be.", E(x))
