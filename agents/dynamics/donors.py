"""Finding a donor for each unit, by predictive mean matching.

A donor is a unit as it stood at the start of one of the log's last stretches, with what it then
did. A regression predicts that from its past, and a unit draws among the donors predicted alike.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import isotonic_regression

from recloop.agents.dynamics.constants import FADING, NEAREST_DONORS
from recloop.arrays import Array, Counts, Floats, Ids, Mask

_MOST_REGRESSED = 200_000
_TIE_BREAK = 1e-3
_KINDS, _KINDS_APART = 3, 1e4


class Records:
    """What is known of each unit's past."""

    def __init__(self, size: int) -> None:
        self.total, self.recent, self.latest = (np.zeros(size, float) for _ in range(3))
        self.received = np.zeros(size, float)
        self.first, self.last = np.full(size, np.inf), np.full(size, -np.inf)

    def extended(self, count: int) -> "Records":
        """A copy, with this many more units that have no past."""
        more = Records(count)
        for name, column in vars(self).items():
            setattr(more, name, np.append(column, getattr(more, name)))
        return more

    def add(self, units: Ids, times: Floats, as_item: Mask) -> None:
        """Take in the events of one stretch."""
        self.received += np.bincount(units, as_item, len(self.total))
        self.latest = np.bincount(units, minlength=len(self.total)).astype(float)
        self.total += self.latest
        self.recent = FADING * self.recent + self.latest
        np.minimum.at(self.first, units, times)
        np.maximum.at(self.last, units, times)

    def kinds(self, units: Ids) -> Counts:
        """Of people: those who only give attention, mostly give it, and mostly get it."""
        return np.sign(self.received[units]).astype(np.int64) + (
            2 * self.received[units] > self.total[units]
        )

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
    """In the order of their kind, and then of their predicted activity."""

    def __init__(
        self,
        excerpts: Excerpts,
        features: Floats,
        kinds: Counts,
        received: Counts,
        generator: np.random.Generator,
    ) -> None:
        """`received` counts those of each donor's events in which it was the item."""
        some = slice(None, None, 1 + len(features) // _MOST_REGRESSED)
        activity = np.log1p(excerpts.counts[some])
        self._slopes = np.linalg.lstsq(features[some].astype(np.float64), activity)[0]
        scores = self._score(features, kinds, generator)
        order = np.argsort(scores)
        self._scores, self._kinds, self.excerpts = scores[order], kinds[order], excerpts.take(order)
        self.activity = self._expected(self.excerpts.counts)
        """The events that a donor in each place can expect."""
        means = self._expected(received[order])
        nothing = np.bincount(self._kinds, means == 0)[self._kinds]
        self.attention = np.where(means > 0, means, 0.5 / nothing.clip(1))
        """Those as an item. Donors who had none share half of one, since a few prove little."""
        variances = self._expected((received[order] - means) ** 2)
        self.signal = np.sqrt(1 - self.attention / np.maximum(variances, self.attention))
        """How much of a count's distance from that is more than Poisson noise, from 0 to 1."""

    def match(self, features: Floats, kinds: Counts, generator: np.random.Generator) -> Counts:
        """The place of a donor for each unit: of its own kind, if there is any."""
        nearest = np.searchsorted(self._scores, self._score(features, kinds, generator))
        edges = np.searchsorted(self._kinds, np.arange(_KINDS + 1))
        first, end = edges[kinds], edges[kinds + 1]
        places = np.maximum(nearest - NEAREST_DONORS // 2, first)
        places += generator.integers(NEAREST_DONORS, size=len(places))
        return np.minimum(places, end - 1).clip(0)

    def _score(self, features: Floats, kinds: Counts, generator: np.random.Generator) -> Floats:
        ties = _TIE_BREAK * generator.standard_normal(len(features))
        return _KINDS_APART * kinds + features @ self._slopes + ties

    def _expected(self, values: Array) -> Floats:
        """The values, smoothed so that within each kind they never fall."""
        parts = np.split(values, np.flatnonzero(np.diff(self._kinds)) + 1)
        return np.concatenate([isotonic_regression(part).x for part in parts])
