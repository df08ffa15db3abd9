"""Whether similar users come to consume the same items (Chaney, Stewart and Engelhardt 2018)."""

import numpy as np
from scipy import sparse

from recloop.agents.base import Metric
from recloop.arrays import Array, Floats, Ids, first_ids
from recloop.core.contracts import Round
from recloop.core.log import Log
from recloop.random_stream import RandomStream
from recloop.ranking.eligibility import Eligibility
from recloop.ranking.top_k import top_candidates

_SAMPLE = 1000


class Homogenisation(Metric):
    """The Jaccard overlap of a user's new engagements with those of their most similar user.

    Similarity is the cosine of starting histories. In a large log, about 1,000 users stand for all.
    """

    def fit(self, log: Log) -> None:
        histories, n_users = log.matrix().sign(), log.data.shape[0]
        by_item, lengths = histories.T.tocsr(), np.sqrt(np.diff(histories.indptr).clip(1))
        luck, everyone = RandomStream.of_seed(0).of("peers"), first_ids(n_users)
        known = log.data.events.users.max() + 1  # invented users come after them
        users = everyone[(luck.uniform(everyone) < _SAMPLE / known) & (log.user_counts > 0)]

        def cosines(users: Ids, _: Ids) -> Array:
            return (histories[users] @ by_item).toarray() / lengths

        others = Eligibility.apart_from(sparse.identity(n_users, format="csr"))
        nearest = top_candidates(cosines, users, others, 1, luck)
        alike = nearest.scores[:, 0] > 0
        self._users, self._peers = users[alike], nearest.items[alike, 0]
        self._new = log.data.events[:0].matrix(log.data.shape)

    def per_user(self, done: Round) -> Floats:
        self._new = done.feedback.engaged.added_to(self._new).sign()
        own, theirs = self._new[self._users], self._new[self._peers]
        both, either = (np.diff(pairs.indptr) for pairs in (own.multiply(theirs), own + theirs))
        overlaps = np.full(self._new.shape[0], np.nan)
        overlaps[self._users[either > 0]] = both[either > 0] / either[either > 0]
        return overlaps
