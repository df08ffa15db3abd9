"""From a log to the labelled rows that a feature model learns from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from recloop.agents.features.table import FeatureTable
from recloop.arrays import Array, Floats, Singles
from recloop.core.log import Log
from recloop.events import Events
from recloop.random_stream import RandomStream
from recloop.ranking.eligibility import Eligibility

MOST_ROWS = 2_000_000  # of one round, or of the starting log; a sample stands for more


@dataclass(frozen=True)
class Examples:
    """Distinct rows of features, with how often each occurred and how often it was engaged with."""

    fingerprints: Array
    rows: Singles
    totals: Floats
    positives: Floats

    @property
    def rates(self) -> Floats:
        return self.positives / self.totals

    @property
    def base_rate(self) -> float:
        return float(self.positives.sum() / self.totals.sum()) if len(self.rows) else 0.0

    @classmethod
    def join(cls, batches: Sequence["Examples"]) -> "Examples":
        columns = zip(*(vars(batch).values() for batch in batches), strict=True)
        return _distinct(*map(np.concatenate, columns))

    def labelled(self) -> tuple[Singles, Array, Floats]:
        """Each row once for each label that it had: the rows, their labels and their weights."""
        weights = np.append(self.totals - self.positives, self.positives)
        labels, places = np.divmod(np.flatnonzero(weights > 0), len(self.rows))
        return self.rows[places], labels, weights[weights > 0]

    def standard_form(self) -> tuple[Singles, Singles]:
        """What to take from each column and then divide it by. Flags are left as they are."""
        mean = np.average(self.rows, axis=0, weights=self.totals)
        spread = np.sqrt(np.average((self.rows - mean) ** 2, axis=0, weights=self.totals))
        flags = ((self.rows == 0) | (self.rows == 1)).all(axis=0)
        scale = np.where(flags | (spread < 1e-6), 1, spread)
        return np.where(flags, 0, mean).astype(np.float32), scale.astype(np.float32)


def examples_of_round(
    log: Log,
    number: int,
    table: FeatureTable,
    negatives: int,
    target: int | None,
    luck: RandomStream,
) -> Iterator[Examples]:
    """Describe a round's rows by what came before them, and then let the table observe them.

    `target` is the engagement type that counts as a positive, or None for any.
    """
    engaged, ignored = log.engaged[number], log.ignored[number]
    size = len(engaged) + (len(ignored) or negatives * len(engaged))
    share = min(1.0, MOST_ROWS / max(size, 1))
    # A round's events happen at once. The starting log is replayed in spells.
    spells = int(np.clip(len(engaged) // 1000, 8, 32)) if number == 0 and table.reads_events else 1
    generator = luck.generator()
    for spell, (taken, passed) in enumerate(_in_spells(engaged, ignored, spells, generator)):
        some, others = (events[generator.random(len(events)) < share] for events in (taken, passed))
        if not len(ignored):
            others = sampled_negatives(log, some, negatives, luck.at(spell))
        labels = np.zeros(len(some) + len(others))
        labels[: len(some)] = (
            1 if target is None or some.types is None else some.types >> target & 1
        )
        pairs = Events.join([some, others])
        order = np.argsort(pairs.users)
        rows = table.rows(pairs.users[order], pairs.items[order])
        weights = np.full(len(pairs), 1 / share)
        yield _distinct(rows.fingerprints, rows, weights, weights * labels[order])
        table.observe(taken, passed)
    if number > 0 and log.follows:
        table.follow(log.follows[number])


def _in_spells(
    engaged: Events, ignored: Events, spells: int, generator: np.random.Generator
) -> Iterator[tuple[Events, Events]]:
    """Equal parts in order of time. Equal or missing times are ordered by luck, never by id."""
    if spells == 1:
        yield engaged, ignored
        return
    order = generator.permutation(len(engaged) + len(ignored))
    if engaged.times is not None:
        times = ignored.times
        if times is None:
            times = generator.choice(engaged.times, len(ignored))
        order = order[np.argsort(np.append(engaged.times, times)[order], kind="stable")]
    for part in np.array_split(order, spells):
        yield engaged[part[part < len(engaged)]], ignored[part[part >= len(engaged)] - len(engaged)]


def _distinct(fingerprints: Array, rows: Any, totals: Floats, positives: Floats) -> Examples:
    unique, firsts, places = np.unique(fingerprints, return_index=True, return_inverse=True)
    sums = (np.bincount(places, counts).astype(np.float64) for counts in (totals, positives))
    return Examples(unique, rows[firsts], *sums)


def sampled_negatives(log: Log, engaged: Events, each: int, luck: RandomStream) -> Events:
    """For each engagement, up to `each` items that its user has never engaged with.

    They are drawn evenly from the items in `engaged`, which are known to have existed at the
    time. An item that had expired, or was yet to appear, was not turned down by anyone.
    """
    users = np.repeat(engaged.users, each)
    times = None if engaged.times is None else np.repeat(engaged.times, each)
    items = luck.generator().choice(np.unique(engaged.items), len(users))
    unseen = Eligibility.apart_from(log.matrix()).allows(users, items)
    return Events(users, items, times=times)[unseen]
