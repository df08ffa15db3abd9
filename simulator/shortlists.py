"""Ranking for a model that can name each user's few contenders in a large catalogue."""

from typing import Protocol, runtime_checkable

import numpy as np
from scipy import sparse

from recloop.arrays import NONE, Ids, first_ids
from recloop.eligibility import Eligibility
from recloop.events import Events
from recloop.lists import Candidates
from recloop.luck import Luck
from recloop.pruning import rank_among
from recloop.ranking import top_of_shortlists
from recloop.threads import in_pieces

LARGE_CATALOGUE = 10_000
_USERS_AT_ONCE = 1000


@runtime_checkable
class Shortlisting(Protocol):
    def shortlist(self, users: Ids, live: Ids, size: int, n_items: int) -> sparse.csr_matrix:
        """Users x all items: the scores of at least about `size` items that no other beats."""


def from_shortlists(
    model: Shortlisting, users: Ids, eligibility: Eligibility, count: int, luck: Luck
) -> Candidates:
    """A user who is eligible for too little of their shortlist is ranked on the whole catalogue."""
    best = Candidates.none(users, count)

    def rank(rows: slice) -> None:
        scores = model.shortlist(
            users[rows], eligibility.live, 2 * count + 20, len(eligibility.columns)
        )
        found = top_of_shortlists(scores, users[rows], eligibility, count, luck)
        best.items[rows], best.scores[rows] = found.items, found.scores

    in_pieces(rank, len(users), _USERS_AT_ONCE)
    rank_among(model, best, np.flatnonzero(best.items[:, -1] == NONE), eligibility, luck)
    return best


def drawn_at_random(
    users: Ids, live: Ids, size: int, n_items: int, luck: Luck
) -> sparse.csr_matrix:
    """A shortlist of ties, for a model to which any `size` items are as good as any others."""
    draws = (luck.uniform(users[:, None], first_ids(size)) * len(live)).astype(np.int32)
    pairs = Events(np.repeat(first_ids(len(users)), size), live[draws.ravel()])
    return pairs.matrix((len(users), n_items)).sign()
