"""The most biased recommender."""

import numpy as np

from recloop.agents.base import Model
from recloop.arrays import Array, Ids
from recloop.core.log import Log


class Popular(Model):
    """The items with the most engagement so far, the same for everyone."""

    thread_safe = bounded = True

    def fit(self, log: Log) -> None:
        self._counts = log.item_counts.astype(np.float32)

    def score(self, users: Ids, items: Ids) -> Array:
        return np.tile(self._counts[items], (len(users), 1))

    def item_bound(self, items: Ids) -> Array:
        return self._counts[items]

    def score_bound(self, users: Ids, items: Ids) -> Array:
        return np.full(len(users), self._counts[items].max())
