"""Moments of blocks of floats, by group, which merge without cancelling (Chan's and Pébay's formulas)."""

from __future__ import annotations

from typing import Any

import numpy as np

from probcli.core.data.bounds import LARGEST_WHOLE
from probcli.core.data.sample import Needs

# Means and merges use extended precision where the machine has it; the error bounds ask what it has.
WIDE = np.longdouble


class RunningMoments:
    """Arrays by group, then by term. `cross`, `third` and `fourth` are sums of products of deviations.

    `squares` has each term with itself, and `cross` with each later term, if that is needed.
    `noise` is Σ w·error² of the values themselves and `worst` their largest error; both are 0 for plain columns.
    `fractional` says whether a term has any value that is not an exact whole number.
    """

    def __init__(self, groups: int, terms: int, cross: bool) -> None:
        """Of no rows yet."""
        self.rows, self.n = np.zeros((2, groups), WIDE)
        self.mean, self.squares, self.third, self.fourth = np.zeros((4, groups, terms), WIDE)
        self.cross = np.zeros((groups, terms, terms if cross else 0), WIDE)
        self.least, self.greatest = (np.full((groups, terms), end, WIDE) for end in (np.inf, -np.inf))
        self.noise, self.worst = np.zeros((2, groups, terms), WIDE)
        self.fractional = np.zeros((groups, terms), bool)

    @classmethod
    def of(cls, values: Any, errors: Any, weights: Any, starts: Any, needs: Needs) -> RunningMoments:
        """`values` has a row for each term, and `errors` for each of the last few. Groups begin at `starts`."""
        terms, length = values.shape
        found = cls(len(starts), terms, needs.cross)
        rows = np.diff(starts, append=length)

        def sums(array: Any, dtype: Any = None) -> Any:
            weighted = array if weights is None else np.multiply(array, weights, dtype=dtype)
            return np.add.reduceat(weighted, starts, axis=-1, dtype=dtype).T

        with np.errstate(all="ignore"):
            found.rows[:] = rows
            found.n[:] = rows if weights is None else np.add.reduceat(weights, starts)
            found.mean[:] = sums(values, WIDE) / found.n[:, None]
            centres = found.mean.astype(float).T
            deviations = values - (centres if len(starts) == 1 else np.repeat(centres, rows, axis=1))
            squares = deviations * deviations
            found.squares[:] = sums(squares)
            for term in range(terms - 1 if needs.cross else 0):
                found.cross[:, term, term + 1 :] = sums(deviations[term] * deviations[term + 1 :])
            if needs.higher:
                found.third[:], found.fourth[:] = sums(squares * deviations), sums(squares * squares)
            found.least[:] = np.minimum.reduceat(values, starts, axis=1).T
            found.greatest[:] = np.maximum.reduceat(values, starts, axis=1).T
            found.fractional[:] = np.logical_or.reduceat(values != np.rint(values), starts, axis=1).T
            found.fractional |= np.maximum(-found.least, found.greatest) >= LARGEST_WHOLE
            if len(errors):
                found.noise[:, -len(errors) :] = sums(np.square(errors, dtype=WIDE))
                found.worst[:, -len(errors) :] = np.maximum.reduceat(errors, starts, axis=1).T
        return found

    def widened(self, groups: int) -> RunningMoments:
        """With room for so many groups."""
        wider = RunningMoments(groups, self.mean.shape[1], self.cross.size > 0)
        for name, array in vars(self).items():
            getattr(wider, name)[: len(array)] = array
        return wider

    def merge(self, at: Any, new: RunningMoments, higher: bool) -> None:
        """Add each group of `new` to the group here whose place is in `at`."""
        a, b = self.n[at][:, None], new.n[:, None]
        n = a + b
        with np.errstate(all="ignore"):
            step = (new.mean - self.mean[at]) / n
            if higher:
                old2, new2 = self.squares[at], new.squares
                self.fourth[at] += (
                    new.fourth
                    + a * b * n * (a * a - a * b + b * b) * step**4
                    + 6 * step**2 * (a * a * new2 + b * b * old2)
                    + 4 * step * (a * new.third - b * self.third[at])
                )
                self.third[at] += new.third + a * b * n * (a - b) * step**3 + 3 * step * (a * new2 - b * old2)
            self.squares[at] += new.squares + a * b * n * step * step
            if self.cross.size:
                self.cross[at] += new.cross + (a * b * n * step)[:, :, None] * step[:, None, :]
            self.mean[at] += b * step
        self.n[at] += new.n
        self.rows[at] += new.rows
        self.noise[at] += new.noise
        self.fractional[at] |= new.fractional
        self.least[at] = np.minimum(self.least[at], new.least)
        self.greatest[at] = np.maximum(self.greatest[at], new.greatest)
        self.worst[at] = np.maximum(self.worst[at], new.worst)
