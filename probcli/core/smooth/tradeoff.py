"""What add-ε smoothing gains in variance and pays in bias, for a category whose true probability is known."""

from collections.abc import Callable, Mapping
from fractions import Fraction

from probcli.core.formula.expr import Expr, Num, Sym, evaluate
from probcli.core.formula.operators import RELATIONS, equals
from probcli.core.numeric.numbers import divide, sign, to_float
from probcli.core.numeric.real import INF, Number
from probcli.core.smooth.additive import add_epsilon
from probcli.core.solution.blocks import Cell, Chart, Series, say
from probcli.core.solution.tables import table
from probcli.core.solution.work import Work

_POINTS = 120
_MOST_CONCLUSIONS = 6

# The bias, variance and mse at one ε.
Errors = Mapping[str, Number]


def tradeoff(work: Work, chance: Number, trials: int, categories: int, epsilons: Mapping[str, Number]) -> None:
    """Answer `bias`, `variance` and `mse` for each of `epsilons`, by its name as typed, and the best ε of all."""
    work.main = "mse"
    p = work.given("p", "p", chance, "true probability")
    n = work.given("n", "n", trials, "observations")
    k = work.given("k", "k", categories, "categories")
    work.read("epsilon", list(epsilons.values()), "added to each count", "ε")

    worked = next((name for name, value in epsilons.items() if value), next(iter(epsilons)))
    epsilon = Sym("ε", epsilons[worked])
    law = RELATIONS["~"](Sym("X"), Sym("Binomial(n, p)"))
    remark = say("The count {} has mean {} and variance {}.", law, n * p, n * p * (1 - p))
    work.state("The estimator", "p̃", add_epsilon(Sym("X"), n, k, epsilon), remark=remark)
    bias = epsilon * (1 - k * p) / (n + k * epsilon)
    variance = n * p * (1 - p) / (n + k * epsilon) ** 2
    gap = equals(Sym("E[p̃]") - p, add_epsilon(n * p, n, k, epsilon) - p)
    remark = say("This is {}, at ε = {}. Smoothing pulls the estimate towards 1/k.", gap, worked)
    parts = work.let("Bias", bias, "Bias", remark=remark), work.let("Var", variance, "Variance")
    work.let("MSE", _mse(*parts), "Mean squared error")

    def at(value: Number) -> Errors:
        offset, spread = (evaluate(formula, {"ε": value}) for formula in (bias, variance))
        return {"bias": offset, "variance": spread, "mse": _mse(Num(offset), Num(spread)).value}

    errors = {name: at(value) for name, value in epsilons.items()}
    for measure in errors[worked]:
        work.answer(measure, {name: found[measure] for name, found in errors.items()})

    if sign((1 - k * p).value):
        slope = 2 * n * (epsilon * (1 - k * p) ** 2 - k * p * (1 - p)) / (n + k * epsilon) ** 3
        remark = say("The MSE's derivative in ε is {}: negative below ε*, and positive above it.", slope)
        best = work.let("ε*", k * p * (1 - p) / (1 - k * p) ** 2, "The best ε", remark=remark).value
        least = at(best)
    else:
        work.explain("p is 1/k, which is where smoothing pulls: it adds no bias, so the more of it the better.")
        best, least = INF, dict.fromkeys(errors[worked], Fraction(0))
    work.answers |= {"best_epsilon": best, "best_mse": least["mse"]}

    header: list[Cell] = [Sym("ε"), "Bias", "Bias²", "Variance", "MSE"]
    work.show(lambda: table(None, header, [*errors.items()], _row, _row((say("best, {}", best), least))))
    work.extra(lambda: _chart(at, best, Fraction(trials, categories)))
    for name in list(errors)[:_MOST_CONCLUSIONS]:
        work.conclude(Sym(f"MSE(ε = {name})"), errors[name]["mse"])
    meaning = say("the best of all ε: its MSE is {}, against {} for the MLE", least["mse"], at(0)["mse"])
    work.conclude(Sym("ε*"), best, meaning)


def _mse(bias: Expr, variance: Expr) -> Expr:
    return variance + bias**2


def _row(entry: tuple[Cell, Errors]) -> list[Cell]:
    """A name, and then the bias, its square, the variance and the MSE."""
    name, found = entry
    return [name, found["bias"], found["bias"] * found["bias"], found["variance"], found["mse"]]


def _chart(at: Callable[[Number], Errors], best: Number, balance: Number) -> Chart | None:
    """At ε = `balance` the prior weighs as much as the data, which sets the scale where there is no minimum to show."""
    end = min(4 * best, 20 * balance) if best else balance
    grid = [divide(end * step, _POINTS) for step in range(_POINTS + 1)]
    _, _, *curves = zip(*(_row(("", at(value))) for value in grid), strict=True)
    series = tuple(
        Series(name, "curve", [*map(to_float, grid)], [*map(to_float, curve)])
        for name, curve in zip(("bias²", "variance", "MSE"), curves, strict=True)
    )
    title = "As ε grows, variance falls and bias rises"
    return Chart(title, "ε", "squared error", series) if any(series[-1].y) else None
