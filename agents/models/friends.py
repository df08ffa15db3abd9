"""Suggestions from the graph alone (Su, Sharma and Goel 2016)."""

from functools import reduce
from operator import matmul

import numpy as np
from scipy import sparse

from recloop.agents.base import Model
from recloop.arrays import Array, Ids, first_ids
from recloop.core.log import Log
from recloop.core.people import lists_people
from recloop.events import Events

_DENSE = 0.05  # past this share of filled cells, a dense product is faster than a sparse one


class FriendsOfFriends(Model):
    """What the people whom you follow have chosen; with no follow graph, a three-step walk.

    On a follow graph, a person scores one for each of your followees who follows them, and a post
    one for each who engaged with it or wrote it. Otherwise an item scores the chance that a walk
    from you, to one of your items, to one of its users, ends on it. What no path reaches comes
    last, the most popular first.
    """

    thread_safe = shortlisting = True

    def fit(self, log: Log) -> None:
        data, history = log.data, log.matrix().sign()
        self._unreached = (-1 / (1 + log.item_counts)).astype(np.float32)
        if not (data.people and log.follows):
            self._steps = [
                _shares(history),
                _shares(log.matrix(by_item=True).sign()),
                _shares(history),
            ]
            return
        follows = Events.join(log.follows).matrix((len(data.users),) * 2).sign()
        if lists_people(data):
            self._steps = [follows, follows]
        else:
            written = np.flatnonzero(data.creator_of >= 0)
            self._steps = [
                follows,
                Events(data.creator_of[written], written.astype(np.int32)).added_to(history),
            ]

    def score(self, users: Ids, items: Ids) -> Array:
        reached = self._steps[0][users]
        for step in self._steps[1:]:
            if sparse.issparse(reached) and reached.nnz > _DENSE * np.prod(reached.shape):
                reached = reached.toarray()
            reached = reached @ step
        scores = reached.toarray() if sparse.issparse(reached) else reached
        scores = scores if len(items) == scores.shape[1] else scores[:, items]
        return np.where(scores > 0, scores, self._unreached[items])

    def shortlist(self, users: Ids, live: Ids, size: int, n_items: int) -> sparse.csr_matrix:
        reached = reduce(matmul, self._steps[1:], self._steps[0][users])
        popular = live[np.argpartition(-self._unreached[live], min(size, len(live) - 1))[:size]]
        fallback = Events(
            np.repeat(first_ids(len(users)), len(popular)), np.tile(popular, len(users))
        )
        last = fallback.matrix(reached.shape, self._unreached[fallback.items])
        return reached + (last - last.multiply(reached.sign()))


def _shares(links: sparse.csr_matrix) -> sparse.csr_matrix:
    return sparse.diags(1 / np.diff(links.indptr).clip(1), dtype=np.float32) @ links
