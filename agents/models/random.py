"""The least biased and least useful recommender."""

import numpy as np
from scipy import sparse

from recloop.agents.base import Model
from recloop.arrays import Array, Ids
from recloop.core.log import Log
from recloop.ranking.retrieval import drawn_at_random


class Random(Model):
    """Every eligible item is equally likely. Retraining reshuffles."""

    thread_safe = shortlisting = True

    def fit(self, log: Log) -> None:
        self._shuffle = self.luck.at(log.round)

    def score(self, users: Ids, items: Ids) -> Array:
        return self._shuffle.table(users, items)

    def shortlist(self, users: Ids, live: Ids, size: int, n_items: int) -> sparse.csr_matrix:
        drawn = drawn_at_random(users, live, size, n_items, self._shuffle.of("shortlist"))
        drawn.data = self._shuffle.uniform(np.repeat(users, np.diff(drawn.indptr)), drawn.indices)
        return drawn
