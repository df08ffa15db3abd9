"""The baseline that knows the user and nothing of the item."""

import numpy as np
from scipy import sparse

from recloop.agents.base import Model
from recloop.arrays import Array, Ids, Singles
from recloop.core.log import Log
from recloop.ranking.retrieval import drawn_at_random


class PersonalAverage(Model):
    """Each user's own engagement rate. All items tie, so its lists are left to chance."""

    thread_safe = shortlisting = gives_chances = True

    def fit(self, log: Log) -> None:
        self._shuffle = self.luck.at(log.round)
        engaged = log.user_counts
        shown = engaged + sum(np.bincount(new.users, minlength=len(engaged)) for new in log.ignored)
        everyone = engaged.sum() / max(shown.sum(), 1)
        rates = np.where(shown > 0, engaged / np.maximum(shown, 1), everyone)
        self._rates = rates.astype(np.float32)

    def predict(self, users: Ids, items: Ids) -> Singles:
        return self._rates[users]

    def score(self, users: Ids, items: Ids) -> Array:
        return np.repeat(self._rates[users, None], len(items), axis=1)

    def shortlist(self, users: Ids, live: Ids, size: int, n_items: int) -> sparse.csr_matrix:
        return drawn_at_random(users, live, size, n_items, self._shuffle)
