"""Finding a donor for each unit, by predictive mean matching.

A donor is a unit as it stood at the start of one of the log's last stretches, with what it then
did. A regression predicts that from its past, and a unit draws among the donors predicted alike.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import isotonic_regression

from recloop.agents.dynamics.constants import FADING, NEAREST_DONORS
from recloop.arrays import Array, Counts, Floats, Ids

_MOST_REGRESSED = 200_000
_TIE_BREAK = 1e-3


class Records:
    """What is known of each unit's past."""

    def __init__(self, size: int) -> None:
        self.total, self.recent, self.latest = (np.zeros(size, float) for _ in range(3))
        self.first, self.last = np.full(size, np.inf), np.full(size, -np.inf)

    def extended(self, count: int) -> "Records":
        """A copy, with this many more units that have no past."""
        more = Records(count)
        for name, column in vars(self).items():
            setattr(more, name, np.append(column, getattr(more, name)))
        return more

    def add(self, units: Ids, times: Floats) -> None:
        """Take in the events of one stretch."""
        self.latest = np.bincount(units, minlength=len(self.total)).astype(float)
        self.total += self.latest
        self.recent = FADING * self.recent + self.latest
        np.minimum.at(self.first, units, times)
        np.maximum.at(self.last, units, times)

    def features(self, units: Ids, now: float) -> Floats:
        counts = (np.log1p(own[units]) for own in (self.latest, self.recent, self.total))
        age, silence = now - self.first[units], now - self.last[units]
        return np.column_stack([*counts, np.log(age + 0.1), np.log(silence + 0.02), age * 0 + 1])


class Excerpts(NamedTuple):
    """Each is one unit's events in one stretch: a slice of `LifeCourses.sources`."""

    units: Ids
    starts: Counts
    counts: Counts

    @classmethod
    def join(cls, parts: Sequence["Excerpts"]) -> "Excerpts":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, rows: Array) -> "Excerpts":
        return Excerpts(self.units[rows], self.starts[rows], self.counts[rows])

    def places(self) -> Counts:
        """Those slices, end to end."""
        gaps = self.starts + self.counts - np.cumsum(self.counts)
        return np.arange(self.counts.sum()) + gaps.repeat(self.counts)


class Donors:
    """In the order of their predicted activity."""

    def __init__(
        self, excerpts: Excerpts, features: Floats, received: Counts, generator: np.random.Generator
    ) -> None:
        """`received` counts those of each donor's events in which it was the item."""
        some = slice(None, None, 1 + len(features) // _MOST_REGRESSED)
        activity = np.log1p(excerpts.counts[some])
        self._slopes = np.linalg.lstsq(features[some].astype(np.float64), activity)[0]
        scores = self._score(features, generator)
        order = np.argsort(scores)
        self._scores, self.excerpts = scores[order], excerpts.take(order)
        self.activity = isotonic_regression(self.excerpts.counts).x
        """The events that a donor in each place can expect."""
        means = isotonic_regression(received[order])
        lengths = np.diff(means.blocks)
        self.attention = np.where(means.x > 0, means.x, np.repeat(0.5 / lengths, lengths))
        """Those as an item. Donors who had none share half of one, since a few prove little."""
        variances = isotonic_regression((received[order] - means.x) ** 2).x
        self.signal = np.sqrt(1 - self.attention / np.maximum(variances, self.attention))
        """How much of a count's distance from that is more than Poisson noise, from 0 to 1."""

    def match(self, features: Floats, generator: np.random.Generator) -> Counts:
        """The place of a donor for each unit."""
        nearest = np.searchsorted(self._scores, self._score(features, generator))
        places = (nearest - NEAREST_DONORS // 2).clip(0)
        places += generator.integers(NEAREST_DONORS, size=len(places))
        return places.clip(max=len(self._scores) - 1)

    def _score(self, features: Floats, generator: np.random.Generator) -> Floats:
        return features @ self._slopes + _TIE_BREAK * generator.standard_normal(len(features))
