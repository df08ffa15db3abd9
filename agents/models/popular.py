"""The most biased recommender."""

import numpy as np

from recloop.agents.component import Component, ModelOptions
from recloop.arrays import Array, Ids
from recloop.log import Log


class Popular(Component):
    """The items with the most engagement so far, the same for everyone."""

    Options = ModelOptions
    thread_safe = True

    def fit(self, log: Log) -> None:
        self._counts = log.item_counts.astype(np.float32)

    def score(self, users: Ids, items: Ids) -> Array:
        return np.tile(self._counts[items], (len(users), 1))

    def promise(self, items: Ids) -> Array:
        return self._counts[items]

    def ceiling(self, users: Ids, items: Ids) -> Array:
        return np.full(len(users), self._counts[items].max())
