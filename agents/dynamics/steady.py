"""The users of a log with no times: a population that stays as the log shows it."""

import numpy as np

from recloop.agents.dynamics.constants import STRETCHES
from recloop.agents.dynamics.courses import Lives
from recloop.agents.dynamics.timeline import Timeline
from recloop.arrays import Ids, first_ids
from recloop.random_stream import RandomStream


class SteadyPopulation:
    """All engage at one pace until they have had their fill, and newcomers take their places.

    A fill is exponential, with the length of the user's history for its mean, or of the history of
    the user whom they take after. Each kind of user arrives as often as it leaves. So the number of
    each kind, and the mean length of its histories, stay as they were.
    """

    roles = 1

    def __init__(self, users: Ids, size: int, timeline: Timeline) -> None:
        self._counts = np.bincount(users, minlength=size)
        self._sources = np.argsort(users, kind="stable")
        self._horizon = timeline.rounds * timeline.round_length
        self._pace = len(users) / np.count_nonzero(self._counts) / STRETCHES
        self._ranked = np.argsort(self._counts, kind="stable")[
            np.count_nonzero(self._counts == 0) :
        ]
        self._leavers = np.cumsum(self._horizon * self._pace / self._counts[self._ranked])
        self.newcomer_count = round(self._leavers[-1])

    @property
    def newcomers(self) -> Ids:
        """The user whom each takes after, sampled evenly from the lightest to the heaviest."""
        points = np.linspace(0, self._leavers[-1], 2 * self.newcomer_count + 1)[1::2]
        return self._ranked[np.searchsorted(self._leavers, points)].astype(np.int32)

    def draw(self, luck: RandomStream) -> Lives:
        generator, size = luck.generator(), len(self._counts)
        templates = np.concatenate([first_ids(size), self.newcomers])
        arrives = np.append(
            np.full(size, -np.inf), generator.uniform(0, self._horizon, self.newcomer_count)
        )
        begins, counts = arrives.clip(0), self._counts[templates]
        leaves = np.where(counts > 0, begins + generator.exponential(counts) / self._pace, -np.inf)
        stays = (leaves.clip(max=self._horizon) - begins).clip(0)
        units = first_ids(len(stays)).repeat(generator.poisson(self._pace * stays))
        starts = (np.cumsum(self._counts) - self._counts)[templates]
        sources = self._sources[starts[units] + generator.integers(counts[units])]
        times = begins[units] + stays[units] * generator.random(len(units))
        return Lives(units, sources, times, arrives, leaves, 0, np.full(len(stays), np.inf), [])
