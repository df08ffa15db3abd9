"""Life courses, resampled by predictive mean matching (Little 1988).

A unit is a user, an item or a person. In each stretch of the future, it goes on as a donor did: a
unit that stood where it stands, in one of the log's last stretches. A newcomer begins as a recent
newcomer began.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import isotonic_regression

from recloop.agents.dynamics.constants import (
    ATTENTION_SPAN,
    DONOR_STRETCHES,
    FADING,
    LONGEST_SILENCE,
    LOOKAHEAD,
    NEAREST_DONORS,
    SPENT,
    STRETCHES,
)
from recloop.arrays import Array, Counts, Floats, Ids, first_ids
from recloop.random_stream import RandomStream

_MOST_REGRESSED = 200_000
_TIE_BREAK = 1e-3


class Outlook(NamedTuple):
    """The attention that the known units could expect in one stretch, before it was drawn."""

    units: Ids
    expected: Floats
    signal: Floats
    """How much of a drawn count's distance from that is more than Poisson noise, from 0 to 1."""


@dataclass(frozen=True)
class Lives:
    """One drawn future. Times are in stretches since the end of the log."""

    units: Ids
    sources: Counts
    times: Floats
    """An entry for each event in a life: whose it is, which of the log's it copies, and when."""
    arrives: Floats
    """For each unit. Minus infinity if it is in the log, and infinity if it never comes."""
    leaves: Floats
    """When it is last active as a user."""
    retires: Floats
    """When it is last on offer as an item."""
    outlooks: list[Outlook]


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
        ends = np.cumsum(self.counts)
        return np.arange(self.counts.sum()) + np.repeat(
            self.starts + self.counts - ends, self.counts
        )


class LifeCourses:
    """Fitted to `parties`: events x their users or items, oldest first.

    For people it has both columns, so that a person gives and gets attention in one life. An event
    is known by its place in the flattened table.
    """

    def __init__(self, parties: Ids, size: int, stretches: int, luck: RandomStream) -> None:
        """There will be newcomers for as many `stretches` of the future."""
        self.roles, self._stretches = parties.shape[1], stretches
        self._per_stretch = len(parties) / STRETCHES
        units = parties.ravel()
        times = self._time_of(np.arange(len(units)))
        edges = np.searchsorted(times, np.arange(-STRETCHES, 1))
        self._records, features, donors, debuts, sources = Records(size), [], [], [], []
        for now, start, end in zip(range(-STRETCHES, 0), edges, edges[1:], strict=False):
            if now >= -DONOR_STRETCHES:
                counts, known = (
                    np.bincount(units[start:end], minlength=size),
                    self._records.total > 0,
                )
                starts = start - edges[-1 - DONOR_STRETCHES] + np.cumsum(counts) - counts
                excerpts = Excerpts(first_ids(size), starts, counts)
                donors.append(excerpts.take(known))
                debuts.append(excerpts.take(~known & (counts > 0)))
                features.append(self._records.features(donors[-1].units, now).astype(np.float32))
                sources.append(start + np.argsort(units[start:end], kind="stable"))
            self._records.add(units[start:end], times[start:end])
        self.sources = np.concatenate(sources)
        self._debuts = Excerpts.join(debuts)
        joined = Excerpts.join(donors)
        self._rank(joined, np.vstack(features), luck)
        lingering = np.flatnonzero(times > -ATTENTION_SPAN)
        self._lingering: tuple[Array, ...] = units[lingering], lingering, times[lingering]
        self._copies = -(-stretches // DONOR_STRETCHES)

    @property
    def newcomer_count(self) -> int:
        return len(self._debuts.units) * self._copies

    @property
    def newcomers(self) -> Ids:
        """The unit that each takes after. A seed decides when they come, if they do."""
        return np.tile(self._debuts.units, self._copies)

    def draw(self, luck: RandomStream) -> Lives:
        generator, size, count = luck.generator(), len(self._records.total), self.newcomer_count
        records, drawn, outlooks = self._records.extended(count), [self._lingering], []
        debuts = self._debuts.take(np.arange(count) % max(len(self._debuts.units), 1))
        debuts = debuts._replace(units=size + first_ids(count))
        turns = generator.permutation(count) % (self._copies * DONOR_STRETCHES)
        retires = np.full(size + count, -np.inf)
        for now in range(self._stretches + LOOKAHEAD):
            known = np.flatnonzero(records.last > now - LONGEST_SILENCE).astype(np.int32)
            donors = self._match(records.features(known, now), generator)
            # As the known units grow in number, they keep the share of events that they had.
            kept = min(1, self._known_events / max(self._expected_events[donors].sum(), 1e-9))
            outlook = Outlook(known, kept * self._expected[donors], self._signal[donors])
            fresh = known[outlook.expected * self.roles > SPENT * records.total[known] / STRETCHES]
            retires[fresh] = now + generator.random(len(fresh))
            going_on = self._donors.take(donors)._replace(units=known)
            parts = going_on.take(generator.random(len(known)) < kept), debuts.take(turns == now)
            lives = Excerpts.join(parts)
            sources = self.sources[lives.places()]
            drawn.append(
                (lives.units.repeat(lives.counts), sources, now + self._time_of(sources) % 1)
            )
            records.add(drawn[-1][0], drawn[-1][2])
            outlooks.append(outlook)
        units, sources, times = (np.concatenate(own) for own in zip(*drawn, strict=True))
        retires = np.maximum(retires, records.last + ATTENTION_SPAN)
        retires[:size][self._records.total == 0] = np.inf  # listed, but never tried
        # A debut would otherwise come at the same point of its stretch under every seed.
        arrives, shifts = (
            np.append(np.full(size, -np.inf), records.first[size:]),
            np.zeros(size + count),
        )
        came = np.flatnonzero(np.isfinite(arrives))
        shifts[came] = generator.random(len(came)) - arrives[came] % 1
        arrives, leaves, retires = (own + shifts for own in (arrives, records.last, retires))
        return Lives(units, sources, times + shifts[units], arrives, leaves, retires, outlooks)

    def _time_of(self, sources: Counts) -> Floats:
        return (sources // self.roles + 0.5) / self._per_stretch - STRETCHES

    def _rank(self, donors: Excerpts, features: Floats, luck: RandomStream) -> None:
        """Order the donors by the activity that a regression predicts from their past."""
        some = slice(None, None, 1 + len(features) // _MOST_REGRESSED)
        self._slopes = np.linalg.lstsq(
            features[some] * np.float64(1), np.log1p(donors.counts[some])
        )[0]
        scores = self._score(features, luck.generator())
        order = np.argsort(scores)
        self._scores, self._donors = scores[order], donors.take(order)
        starts, counts = self._donors.starts, self._donors.counts
        self._known_events = counts.sum() / DONOR_STRETCHES
        self._expected_events = isotonic_regression(counts).x
        as_item = np.append(0, np.cumsum(self.sources % self.roles == self.roles - 1))
        received = as_item[starts + counts] - as_item[starts]
        means = isotonic_regression(received)
        # Half an event in each block of equal means, since a few donors with none prove little.
        lengths = np.diff(means.blocks)
        self._expected = means.x + np.repeat(0.5 / lengths, lengths) * (means.x == 0)
        variances = isotonic_regression((received - means.x) ** 2).x
        self._signal = np.sqrt(1 - self._expected / np.maximum(variances, self._expected))

    def _score(self, features: Floats, generator: np.random.Generator) -> Floats:
        return features @ self._slopes + _TIE_BREAK * generator.standard_normal(len(features))

    def _match(self, features: Floats, generator: np.random.Generator) -> Counts:
        places = np.searchsorted(self._scores, self._score(features, generator))
        lowest = (places - NEAREST_DONORS // 2).clip(0)
        return (lowest + generator.integers(NEAREST_DONORS, size=len(places))).clip(
            max=len(self._scores) - 1
        )
