"""Bias in a count of events for each item of a catalogue: as observed, or as expected."""

from dataclasses import dataclass
from math import log, nan, sqrt

import numpy as np
from numpy.typing import ArrayLike

from recloop.arrays import Array, Counts, Floats
from recloop.compiled import compiled
from recloop.errors import InputError


def gini(counts: ArrayLike) -> float:
    """Inequality of counts over the whole catalogue: 0 if equal, towards 1 if one item has all.

    The sum of (2j - n - 1) c_j over ascending counts, divided by n times their sum.
    Items with no events belong in `counts`. NaN if there are no events at all.

    >>> gini([5, 5, 0, 0])
    0.5
    """
    return CountStatistics.of(counts).gini


def entropy(counts: ArrayLike) -> float:
    """Shannon entropy divided by log n: 1 if counts are equal, 0 if one item has all.

    n is the whole catalogue. NaN if there are no events, or only one item.

    >>> round(entropy([5, 5, 0, 0]), 9)
    0.5
    """
    return CountStatistics.of(counts).entropy


def entropy_bits(counts: ArrayLike) -> float:
    """Shannon entropy in bits: the sum of -p log2 p over each item's share p. NaN with no events.

    >>> round(entropy_bits([5, 5, 0, 0]), 9)
    1.0
    """
    return CountStatistics.of(counts).entropy_bits


def coverage(counts: ArrayLike) -> float:
    """The share of the catalogue that has any event. NaN with no events.

    >>> coverage([5, 5, 0, 0])
    0.5
    """
    return CountStatistics.of(counts).coverage()


@dataclass(frozen=True)
class CountStatistics:
    """Sums over a catalogue's counts c, or the expected values of those sums."""

    counts: Floats
    reached: Floats
    """For each item, the chance that it has any event."""
    gaps: float
    """The sum of |c_i - c_j| over all pairs of items."""
    log_mass: float
    """The sum of c ln c."""

    @classmethod
    def of(cls, counts: ArrayLike) -> "CountStatistics":
        """Counts as they were observed."""
        values = np.asarray(counts, np.float64)
        if values.ndim != 1 or not (np.isfinite(values) & (values >= 0)).all():
            raise InputError("counts should be a flat sequence of numbers, none below 0 or missing")
        ranked, size = np.sort(values), len(values)
        positive = ranked[ranked > 0]
        gaps = ((2 * np.arange(1, size + 1) - size - 1) * ranked).sum()
        return cls(
            values, (values > 0) * 1.0, float(gaps), float((positive * np.log(positive)).sum())
        )

    @classmethod
    def expected(
        cls, rates: Floats, start: Array | None = None, squares: Floats | float = 0.0
    ) -> "CountStatistics":
        """What to expect if each item adds a Poisson number of events to its `start`.

        `squares` lower its variance, as for a sum of chances whose squares add up to that.
        """
        base = np.zeros(len(rates), np.int64) if start is None else start.astype(np.int64)
        # A binomial with that variance, as nearly as a whole number of trials allows.
        trials = np.maximum(np.round(rates**2 / np.maximum(squares, 1e-200)), np.ceil(rates / 0.95))
        chances = np.where(np.greater(squares, 0), rates / trials.clip(1), 0.0)
        return cls(base + rates, *_expect(base, rates, chances))

    @classmethod
    def thinned(cls, counts: Array, events: float) -> "CountStatistics":
        """What to expect if events are dropped at random until `events` remain."""
        total = counts.sum()
        if events >= total:
            return cls.of(counts)
        means = counts * (events / total)
        chances = np.full(len(counts), events / total)
        return cls(means, *_expect(np.zeros(len(counts), np.int64), means, chances))

    @property
    def events(self) -> float:
        return float(self.counts.sum())

    @property
    def gini(self) -> float:
        return self.gaps / (len(self.counts) * self.events) if self.events else nan

    @property
    def entropy_bits(self) -> float:
        if not self.events:
            return nan
        return max(0.0, log(self.events) - self.log_mass / self.events) / log(2)

    @property
    def entropy(self) -> float:
        size = len(self.counts)
        return min(self.entropy_bits * log(2) / log(size), 1.0) if size > 1 else nan

    def mean_of(self, values: Array) -> float:
        """The mean, over events, of a value that each item has."""
        return float((self.counts * values).sum()) / self.events if self.events else nan

    def coverage(self, among: Array | slice = slice(None)) -> float:
        reached = self.reached[among]
        return float(reached.mean()) if self.events and len(reached) else nan


@compiled
def _expect(base: Counts, means: Floats, chances: Floats) -> tuple[Floats, float, float]:
    """`reached`, `gaps` and `log_mass` for independent counts, each `base` plus a random part.

    That part has the given mean. It is binomial with its chance, or Poisson if that is 0.
    With N(t) items at t or below, the gaps are the sum over t of N(t) (n - N(t)).
    """
    size, top = len(means), 0
    for item in range(size):
        top = max(top, base[item] + int(means[item] + 6 * sqrt(means[item])) + 6)
    at, variance, mass = np.zeros(top + 1), np.zeros(top + 1), np.empty(top + 1)
    reached = np.ones(size)
    for item in range(size):
        mean, chance = means[item], chances[item]
        low = max(0, int(mean - 6 * sqrt(mean)))
        high = int(mean + 6 * sqrt(mean)) + 6 if mean > 0 else 0
        height, total = 1.0, 0.0
        for count in range(low, high + 1):
            mass[count] = height
            total += height
            height *= max(mean - chance * count, 0.0) / ((1 - chance) * (count + 1))
        below = 0.0
        for count in range(low, high + 1):
            below += mass[count] / total
            at[base[item] + count] += mass[count] / total
            variance[base[item] + count] += below * (1 - below)
        if base[item] == 0 and low == 0:
            reached[item] = 1 - mass[0] / total
    gaps = log_mass = below = 0.0
    for count in range(top):
        below += at[count]
        gaps += below * (size - below) - variance[count]
        log_mass += at[count + 1] * (count + 1) * log(count + 1)
    return reached, max(gaps, 0.0), log_mass
