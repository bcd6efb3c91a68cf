"""`mle best`: several families fitted to the same data, and ranked by AIC."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

from probcli.core.data import Needs
from probcli.core.data.exact import ExactSample
from probcli.core.errors import InputError, listing
from probcli.core.families import every
from probcli.core.families.family import Family
from probcli.core.formula.expr import Num, Sym
from probcli.core.formula.operators import equals
from probcli.core.mle.charts import show_fit
from probcli.core.mle.fit import Fit, is_level
from probcli.core.mle.goodness import judge_fit
from probcli.core.mle.intervals import Confidence
from probcli.core.mle.likelihood import Likelihood
from probcli.core.mle.model import Model
from probcli.core.mle.question import FitQuestion
from probcli.core.mle.requirements import rule_for
from probcli.core.mle.scalar import fit_scalar
from probcli.core.mle.sums import Sums
from probcli.core.numeric.digits import plain
from probcli.core.numeric.numbers import is_whole
from probcli.core.numeric.real import Imprecise, Number
from probcli.core.solution.blocks import Cell, Table, say
from probcli.core.solution.tables import listed
from probcli.core.solution.work import Work

# Families whose AIC is within this of the least are commonly held to fit about as well.
_CLOSE = 2


def candidates(chosen: Sequence[Family], counts: bool, held: Mapping[str, Number], censored: bool) -> list[Model]:
    """A model for each `chosen` family, or else for all of one kind. One that counts in two ways has two."""
    families = chosen or [family for family in every() if family.estimator and family.discrete == counts]
    recounted = [family.recounted() for family in families if family.recounted]
    return [Model(family, held if "trials" in family.spellings else {}, censored) for family in [*families, *recounted]]


def are_counts(sums: Sums) -> bool:
    """Whether the data suit a discrete family: whole numbers from 0 up, none censored."""
    return sums.observed is None and sums.extremes[0] >= 0 and _is_all_whole(sums)


def _is_all_whole(sums: Sums) -> bool:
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
    """Why the family cannot be fitted to these data, if that is plain without trying."""
    if "trials" in model.family.spellings and "n" not in model.fixed:
        return "It needs the number of trials: give --trials."
    if model.family.discrete and not sums.needs.tally:
        return "The data are not all whole numbers."
    rule = rule_for(model)
    outside = next((value for value in sums.extremes if not rule.holds(value)), None)
    return "" if outside is None else f"{plain(outside)} is not {rule.what.partition(';')[0]}."


class Entrant(NamedTuple):
    """A family that was fitted, and the page that holds its answers."""

    fit: Fit
    page: Work

    @property
    def aic(self) -> Number:
        """Akaike's information criterion."""
        return 2 * len(self.fit.values) - 2 * self.fit.loglik

    @property
    def estimates(self) -> Cell:
        """The fitted parameters in words."""
        shown: list[Cell] = [equals(Sym(name), Num(value)) for name, value in self.fit.values.items()]
        counting = self.fit.likelihood.family.counting
        return listed([*shown, f"counting {counting}"] if counting else shown)


def _entrants(
    work: Work, likelihoods: Iterable[Likelihood], confidence: Confidence
) -> tuple[dict[str, Entrant], dict[str, str]]:
    """Each family that can be fitted, and why the others cannot.

    Where both ways of counting can, the family's usual one has its name, and the other is as in `geometric-failures`.
    """
    fitted: dict[str, Entrant] = {}
    left_out: dict[str, str] = {}
    for likelihood in likelihoods:
        family = likelihood.family
        name = f"{family.name}-{family.counting}" if family.name in fitted else family.name
        page = work.page("families", name)
        try:
            if reason := _obstacle(likelihood.model, likelihood.sums):
                raise InputError(reason)
            fitted[name] = Entrant(fit_scalar(page, likelihood, FitQuestion(confidence), False), page)
            if family.counting:
                page.answer("counting", family.counting)
        except InputError as refusal:
            if isinstance(refusal, Imprecise) and not refusal.rough:
                raise
            left_out.setdefault(family.name, str(refusal))
    return fitted, {name: reason for name, reason in left_out.items() if name not in fitted}


def rank(work: Work, sums: Sums, models: Sequence[Model], question: FitQuestion, worked: bool) -> None:
    """Fit the `models`, all discrete or all continuous, and name the best. Unless `worked`, nobody reads the page."""
    if models[0].family.discrete and _is_all_whole(sums):
        sums = _counted(sums)
    work.main = "best"
    work.ask(*question.asked)
    only_the_name = not (worked or work.request)
    likelihoods = (Likelihood(model, sums, roughly=only_the_name) for model in models)
    fitted, left_out = _entrants(work, likelihoods, question.confidence)
    if not fitted:
        reasons = "".join(f"\n  {name}: {reason}" for name, reason in left_out.items())
        raise InputError(f"No family fits these data.{reasons}")
    ranked = dict(sorted(fitted.items(), key=lambda pair: pair[1].aic))
    best, winner = next(iter(ranked.items()))
    work.answer("best", best)
    work.answer("families", {name: entrant.page.answers for name, entrant in ranked.items()})
    work.given("observations", "n", sums.sample.n)
    _show_ranking(work, ranked, winner)
    if left_out:
        work.answer("left_out", dict(left_out))
        work.show(Table("Left out", ("Family", "Why"), tuple(left_out.items())))
    work.notes += [say("{}: {}", best, note) for note in winner.page.notes]
    work.conclude("Best by AIC", best, say("With {}.{}", winner.estimates, _close_rivals(ranked, winner)))
    if evidence := _evidence_against(work, winner.fit, "fit" in question.asked):
        work.note("Even {} fits badly ({}): it is only the least bad of these families.", best, evidence)
    show_fit(work, winner.fit)


def _close_rivals(ranked: Mapping[str, Entrant], winner: Entrant) -> str:
    close = [name for name, other in ranked.items() if other is not winner and other.aic - winner.aic < _CLOSE]
    return f" The data hardly tell it from {listing(close)}, within {_CLOSE} of its AIC." if close else ""


def _show_ranking(work: Work, ranked: Mapping[str, Entrant], winner: Entrant) -> None:
    remark = "ℓ̂ is the log-likelihood at its maximum, and k the number of parameters fitted. The least AIC is best."
    work.state("Akaike's information criterion", "AIC", 2 * Sym("k") - 2 * Sym("ℓ̂"), remark=remark)

    def row(name: str, entrant: Entrant) -> tuple[Cell, ...]:
        behind = entrant.aic - winner.aic
        return name, entrant.estimates, entrant.fit.loglik, entrant.aic, 0 if is_level(behind, 0) else behind

    header = "Family", "Estimates", Sym("ℓ̂"), "AIC", "Behind by"
    work.show(Table("Ranked", header, tuple(row(name, entrant) for name, entrant in ranked.items())))


def _evidence_against(work: Work, fit: Fit, is_asked: bool) -> Cell:
    """What a test of fit has against the winner. Unless the test is asked for, it is worked on scrap paper."""
    if is_asked:
        return judge_fit(work, fit)
    with suppress(InputError):  # Censored data have no test.
        return judge_fit(work.page(), fit)
    return None
