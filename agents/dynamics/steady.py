"""The users of a log with no times: a population that stays as the log shows it."""

import numpy as np

from recloop.agents.dynamics.constants import STEADY_LIFE, STRETCHES
from recloop.agents.dynamics.courses import Lives
from recloop.arrays import Ids, first_ids
from recloop.random_stream import RandomStream

_LIFE = STRETCHES
"""`STEADY_LIFE` rounds, in stretches."""


class SteadyPopulation:
    """Users leave at a constant rate, and as many newcomers arrive, each like one of the log's.

    In a mean stay, a user engages as often as they, or the one they take after, did in the log. So
    the mean length of a history stays what it was.
    """

    roles = 1

    def __init__(self, users: Ids, size: int, rounds: int) -> None:
        self._counts = np.bincount(users, minlength=size)
        self._sources = np.argsort(users, kind="stable")
        self._horizon = _LIFE * rounds / STEADY_LIFE
        self.newcomer_count = round(np.count_nonzero(self._counts) * rounds / STEADY_LIFE)

    @property
    def newcomers(self) -> Ids:
        """The user whom each takes after, evenly spaced from the lightest to the heaviest."""
        ranked = np.argsort(self._counts, kind="stable")[np.count_nonzero(self._counts == 0) :]
        places = (np.arange(self.newcomer_count) + 0.5) * len(ranked) / max(self.newcomer_count, 1)
        return ranked[places.astype(np.int64)].astype(np.int32)

    def draw(self, luck: RandomStream) -> Lives:
        generator, size = luck.generator(), len(self._counts)
        templates = np.concatenate([first_ids(size), self.newcomers])
        arrives = np.append(
            np.full(size, -np.inf), generator.uniform(0, self._horizon, self.newcomer_count)
        )
        begins, counts = arrives.clip(0), self._counts[templates]
        leaves = np.where(counts > 0, begins + generator.exponential(_LIFE, len(begins)), -np.inf)
        stays = (leaves.clip(max=self._horizon) - begins).clip(0)
        units = first_ids(len(stays)).repeat(generator.poisson(counts * stays / _LIFE))
        starts = (np.cumsum(self._counts) - self._counts)[templates]
        sources = self._sources[starts[units] + generator.integers(counts[units])]
        times = begins[units] + stays[units] * generator.random(len(units))
        return Lives(units, sources, times, arrives, leaves, np.full(len(stays), np.inf), [])
