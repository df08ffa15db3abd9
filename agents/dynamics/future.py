"""One seed's future, round by round: what each user comes for, and the attention on each item."""

from dataclasses import dataclass

import numpy as np

from recloop.agents.audience.motives import MOTIVES
from recloop.agents.dynamics.constants import ATTENTION_SPAN
from recloop.agents.dynamics.courses import Lives
from recloop.agents.dynamics.timeline import Timeline
from recloop.arrays import Array, Counts, Floats, Ids, Mask


class Demand:
    """The engagements that each user would have in each round, with no recommender."""

    def __init__(self, users: Ids, motives: Array, rounds: Ids, n_users: int) -> None:
        order = np.argsort(rounds, kind="stable")
        self._cells = (users.astype(np.int64) * MOTIVES + motives)[order]
        self._rounds, self._n_users = rounds[order], n_users

    def at(self, round: int) -> Counts:
        """Users x motives."""
        counts = np.bincount(self._cells_at(round), minlength=self._n_users * MOTIVES)
        return counts.reshape(-1, MOTIVES)

    def users_at(self, round: int) -> Counts:
        """The user of each engagement."""
        return self._cells_at(round) // MOTIVES

    def _cells_at(self, round: int) -> Counts:
        start, end = np.searchsorted(self._rounds, np.array([round, round + 1], np.int32))
        return self._cells[start:end]


class Attention:
    """Each item's rate of engagement over time.

    A drawn life is a noisy count, and the audience will add that noise again. So the rate lies
    between what the item could expect and what was drawn for it.
    """

    def __init__(self, lives: Lives, as_item: Mask, timeline: Timeline) -> None:
        received = np.flatnonzero(as_item)
        order = received[np.argsort(lives.times[received], kind="stable")]
        self._items, self._times = lives.units[order], lives.times[order]
        self._outlooks, self._timeline = lives.outlooks, timeline
        self._untried = np.isposinf(lives.retires)

    def at(self, round: int) -> Floats:
        length = self._timeline.round_length
        start, end = np.searchsorted(
            self._times, [(round - 1) * length - ATTENTION_SPAN, round * length]
        )
        rates = np.bincount(self._items[start:end], minlength=len(self._untried)) / (
            ATTENTION_SPAN + length
        )
        units, expected, signal = self._outlooks[int((round - 0.5) * length)]
        rates[units] = expected + signal * (rates[units] - expected)
        rates[self._untried] = expected.min(initial=1)
        return rates

    def expected(self, stretches: int) -> Floats:
        """Over the first `stretches`, without the luck of the last draw in each stretch."""
        total = np.zeros(len(self._untried))
        for units, expected, _ in self._outlooks[: max(stretches, 1)]:
            total[units] += expected
        return total


@dataclass(frozen=True)
class Future:
    """It depends on the seed alone, so every arm meets the same."""

    first_round: Ids
    last_round: Ids
    """Between these, each user is active."""
    lapse: int
    """And so they are for this many rounds after each visit."""
    demand: list[Demand]
    """For each inventory."""
    attention: Attention | None
    """On the items, or on people if there is nothing else. None if it stays as it was."""
