"""Life courses, resampled from the end of the log.

A unit is a user, an item or a person. In each stretch of the future, it goes on as a donor did: a
unit that stood where it stands, in one of the log's last stretches. A newcomer begins as a recent
newcomer began.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from recloop.agents.dynamics.constants import (
    ATTENTION_SPAN,
    DONOR_STRETCHES,
    LAPSE,
    LONGEST_SILENCE,
    SPENT,
    STRETCHES,
)
from recloop.agents.dynamics.donors import Donors, Excerpts, Records
from recloop.arrays import Array, Counts, Floats, Ids, Mask, first_ids
from recloop.random_stream import RandomStream


class Outlook(NamedTuple):
    """The attention that the known units could expect in one stretch, before it was drawn."""

    units: Ids
    expected: Floats
    signal: Floats
    """As `Donors.signal`."""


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
    """When it stops being active as a user, unless it visits again."""
    lapse: float
    """How long a visit keeps it active."""
    retires: Floats
    """When it is last on offer as an item."""
    outlooks: list[Outlook]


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
        self._records, as_item = Records(size), self.is_as_item(np.arange(len(units)))
        features, kinds, donors, debuts, sources = [], [], [], [], []
        for now, start, end in zip(range(-STRETCHES, 0), edges, edges[1:], strict=False):
            if now >= -DONOR_STRETCHES:
                known = self._records.total > 0
                counts = np.bincount(units[start:end], minlength=size)
                starts = start - edges[-1 - DONOR_STRETCHES] + np.cumsum(counts) - counts
                excerpts = Excerpts(first_ids(size), starts, counts)
                donors.append(excerpts.take(known))
                debuts.append(excerpts.take(~known & (counts > 0)))
                features.append(self._records.features(donors[-1].units, now).astype(np.float32))
                kinds.append(self._records.kinds(donors[-1].units))
                sources.append(start + np.argsort(units[start:end], kind="stable"))
            self._records.add(units[start:end], times[start:end], as_item[start:end])
        self.sources = np.concatenate(sources)
        self._debuts = Excerpts.join(debuts)
        joined = Excerpts.join(donors)
        running = np.append(0, np.cumsum(as_item[self.sources]))
        received = running[joined.starts + joined.counts] - running[joined.starts]
        self._donors = Donors(
            joined, np.vstack(features), np.concatenate(kinds), received, luck.generator()
        )
        self._known_events = joined.counts.sum() / DONOR_STRETCHES
        # These still hold attention when the run begins.
        lingering = np.flatnonzero(times > -ATTENTION_SPAN)
        self._lingering: tuple[Array, ...] = units[lingering], lingering, times[lingering]
        self._last_visits = np.full(size, -np.inf)
        np.maximum.at(self._last_visits, parties[:, 0], times[:: self.roles])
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
        donors, retires = self._donors, np.full(size + count, -np.inf)
        for now in range(self._stretches + 1):  # one more, since a newcomer's life is shifted
            known = np.flatnonzero(records.last > now - LONGEST_SILENCE).astype(np.int32)
            matches = donors.match(records.features(known, now), records.kinds(known), generator)
            # As the known units grow in number, they keep the share of events that they had.
            kept = min(1, self._known_events / max(donors.activity[matches].sum(), 1e-9))
            outlook = Outlook(known, kept * donors.attention[matches], donors.signal[matches])
            fresh = known[outlook.expected * self.roles > SPENT * records.total[known] / STRETCHES]
            retires[fresh] = now + generator.random(len(fresh))
            going_on = donors.excerpts.take(matches)._replace(units=known)
            parts = going_on.take(generator.random(len(known)) < kept), debuts.take(turns == now)
            lives = Excerpts.join(parts)
            sources = self.sources[lives.places()]
            units, times = lives.units.repeat(lives.counts), now + self._time_of(sources) % 1
            records.add(units, times, self.is_as_item(sources))
            drawn.append((units, sources, times))
            outlooks.append(outlook)
        units, sources, times = (np.concatenate(own) for own in zip(*drawn, strict=True))
        retires = np.maximum(retires, records.last + ATTENTION_SPAN)
        # An item that nobody has tried stays, unless the faintest of those with one event retire.
        if donors.attention.min() * self.roles > SPENT / STRETCHES:
            retires[:size][self._records.total == 0] = np.inf
        # A debut would otherwise come at the same point of its stretch under every seed.
        arrives = np.append(np.full(size, -np.inf), records.first[size:])
        shifts = np.zeros(size + count)
        came = np.flatnonzero(np.isfinite(arrives))
        shifts[came] = generator.random(len(came)) - arrives[came] % 1
        leaves, times = (
            np.append(self._last_visits + LAPSE, np.full(count, -np.inf)),
            times + shifts[units],
        )
        return Lives(
            units, sources, times, arrives + shifts, leaves, LAPSE, retires + shifts, outlooks
        )

    def is_as_item(self, sources: Counts) -> Mask:
        """Whether each is in the last column."""
        last: Mask = sources % self.roles == self.roles - 1
        return last

    def _time_of(self, sources: Counts) -> Floats:
        return (sources // self.roles + 0.5) / self._per_stretch - STRETCHES
