"""`mle best`: several families fitted to the same data, and ranked by AIC."""

from collections.abc import Sequence
from fractions import Fraction

from probcli.core.data import Needs
from probcli.core.data.exact import ExactSample
from probcli.core.errors import InputError, listing
from probcli.core.formula.expr import Num, Sym
from probcli.core.formula.operators import equals
from probcli.core.mle.charts import show_fit
from probcli.core.mle.estimate import Fit
from probcli.core.mle.intervals import Confidence
from probcli.core.mle.likelihood import Likelihood
from probcli.core.mle.model import Model
from probcli.core.mle.scalar import fit_scalar
from probcli.core.mle.sums import Sums
from probcli.core.numeric.digits import plain
from probcli.core.numeric.numbers import is_whole
from probcli.core.numeric.real import Imprecise, real
from probcli.core.solution.blocks import Cell, Table, say
from probcli.core.solution.tables import listed
from probcli.core.solution.work import Work

# Families whose AIC is within this of the least are commonly held to fit about as well.
_CLOSE = 2


def is_all_whole(sums: Sums) -> bool:
    if sums.rows:
        return all(is_whole(x) for x, _ in sums.rows)
    return bool((sums.floats.x == sums.floats.x.round()).all())


def _counted(sums: Sums) -> Sums:
    """The same whole numbers, as the tally that a discrete family takes."""
    sample = sums.sample
    if not sample.exact:
        import numpy as np

        values, places = np.unique(sums.floats.x, return_inverse=True)
        counts = np.bincount(places, sample.float_weights())
        sample = ExactSample({sums.column: [Fraction(x) for x in values]}, [int(count) for count in counts])
    return Sums(sample, sums.column, None, Needs(tally=True))


def _obstacle(model: Model, sums: Sums) -> str:
    if any(parameter.domain.whole and parameter not in model.edges for parameter in model.free):
        return "It needs the number of trials: give --trials."
    if model.family.discrete and not sums.needs.tally:
        return "The data are not all whole numbers."
    outside = next((value for value in sums.extremes if not model.rule.holds(value)), None)
    return "" if outside is None else f"{plain(outside)} is not {model.rule.what.partition(';')[0]}."


def rank(work: Work, sums: Sums, models: Sequence[Model], confidence: Confidence) -> None:
    """`models` are all discrete or all continuous."""
    if models[0].family.discrete and is_all_whole(sums):
        sums = _counted(sums)
    fits: dict[str, tuple[Likelihood, Fit, Work]] = {}
    left_out: dict[str, str] = {}
    for model in models:
        name, likelihood, page = model.family.name, Likelihood(model, sums), Work()
        try:
            if reason := _obstacle(model, sums):
                raise InputError(reason)
            fits[name] = likelihood, fit_scalar(page, likelihood, confidence), page
        except InputError as refusal:
            if isinstance(refusal, Imprecise) and not refusal.rough:
                raise
            left_out[name] = str(refusal)
    if not fits:
        reasons = "".join(f"\n  {name}: {reason}" for name, reason in left_out.items())
        raise InputError(f"No family fits these data.{reasons}")
    aic = {name: page.answers["aic"] for name, (_, _, page) in fits.items()}
    order = sorted(fits, key=aic.__getitem__)
    best, *rest = order
    work.main = "best"
    work.answer("best", best)
    work.answer("families", {name: fits[name][2].answers for name in order})
    work.given("observations", "n", sums.sample.n)
    remark = "ℓ̂ is the log-likelihood at its maximum, and k the number of parameters fitted. The least AIC is best."
    work.state("Akaike's information criterion", "AIC", 2 * Sym("k") - 2 * Sym("ℓ̂"), remark=remark)

    def estimates(name: str) -> Cell:
        return listed([equals(Sym(key), Num(value)) for key, value in fits[name][1].values.items()])

    def behind(name: str) -> Cell:
        return 0 if real(gap := aic[name] - aic[best]).may_be_zero else gap

    rows = tuple((name, estimates(name), fits[name][1].loglik, aic[name], behind(name)) for name in order)
    work.show(Table("Ranked", ("Family", "Estimates", Sym("ℓ̂"), "AIC", "Behind by"), rows))
    if left_out:
        work.answer("left_out", dict(left_out))
        work.show(Table("Left out", ("Family", "Why"), tuple(left_out.items())))
    work.notes += [say("{}: {}", best, note) for note in fits[best][2].notes]
    show_fit(work, *fits[best][:2])
    close = [name for name in rest if aic[name] - aic[best] < _CLOSE]
    rivals = f" The data hardly tell it from {listing(close)}, within {_CLOSE} of its AIC." * bool(close)
    work.conclude("Best by AIC", best, say("With {}.{}", estimates(best), rivals))
