"""Tastes by item-based nearest neighbours (Sarwar et al. 2001), with cosine similarity."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from recloop.agents.audience.constants import CLOSENESS_SCALE, NEIGHBOURS, SHRINKAGE
from recloop.arrays import Array, Floats, Ids, Singles, first_ids
from recloop.compiled import compiled
from recloop.events import Events
from recloop.random_stream import RandomStream
from recloop.ranking.eligibility import Eligibility
from recloop.ranking.top_k import top_candidates


@dataclass(frozen=True)
class NeighbourhoodTaste:
    """Affinity grows with an item's mean closeness to a history, against that to everyone's."""

    histories: sparse.csr_matrix
    """Users x items, each row adding up to 1."""
    closeness: sparse.csr_matrix
    """For each item, its cosine with each of its nearest."""
    usual: Singles
    """Each item's mean closeness to all histories."""
    templates: Ids
    """For each item of the catalogue, its place in those matrices."""

    @classmethod
    def fit(cls, events: Events, shape: tuple[int, int], luck: RandomStream) -> Self:
        by_user = events.matrix(shape)
        by_item, everything = by_user.T.tocsr(), first_ids(shape[1])
        scale = (np.diff(by_item.indptr) + SHRINKAGE).astype(np.float32) ** -0.5

        def cosines(items: Ids, _: Ids) -> Array:
            return (by_item[items] @ by_user).toarray() * scale * scale[items, None]

        others = Eligibility.apart_from(sparse.identity(shape[1], format="csr"))
        active = everything[np.diff(by_item.indptr) > 0]
        nearest = top_candidates(cosines, active, others, NEIGHBOURS, luck)
        close = nearest.scores > 0
        links = Events(np.repeat(active, close.sum(axis=1)), nearest.items[close])
        shares = (1 / np.bincount(events.users)[events.users]).astype(np.float32)
        histories = events.matrix(shape, shares)
        closeness = links.matrix((shape[1], shape[1]), nearest.scores[close])
        usual = np.asarray(histories.mean(axis=0)).ravel() @ closeness
        return cls(
            histories, closeness, (usual + 0.1 * usual.mean() + 1e-9).astype(np.float32), everything
        )

    def affinity(self, users: Ids, items: Ids) -> Array:
        mine, near = self.histories, self.closeness
        arrays = (mine.indptr, mine.indices, mine.data), (near.indptr, near.indices, near.data)
        return self._against_usual(_closeness(*arrays, users, self.templates[items]), items)

    def affinity_table(self, users: Ids, items: Ids) -> Array:
        return self._against_usual(
            (self.histories[users] @ self.closeness).toarray()[:, self.templates[items]], items
        )

    def for_items(self, templates: Ids) -> Self:
        return replace(self, templates=self.templates[templates])

    def for_users(self, templates: Ids) -> Self:
        return replace(self, histories=self.histories[templates])

    def drawn_towards(self, engaged: Events, rate: float) -> Self:
        counts = np.bincount(engaged.users, minlength=self.histories.shape[0])
        kept: Floats = (1 - rate) ** counts
        weights = (1 - kept[engaged.users]) / counts[engaged.users]
        faded = sparse.diags(kept) @ self.histories
        histories = Events(engaged.users, self.templates[engaged.items]).added_to(faded, weights)
        return replace(self, histories=histories.astype(np.float32))

    def with_hidden(self, luck: RandomStream) -> Self:
        return self

    def _against_usual(self, closeness: Array, items: Ids) -> Array:
        return CLOSENESS_SCALE * np.log(0.5 + 0.5 * closeness / self.usual[self.templates[items]])


Sparse = tuple[Ids, Ids, Singles]


@compiled
def _closeness(histories: Sparse, closeness: Sparse, users: Ids, items: Ids) -> Singles:
    """Pairs come grouped by user, so a user's whole row is worked out once and then read."""
    starts, owned, shares = histories
    link_starts, neighbours, cosines = closeness
    row, owner = np.zeros(len(link_starts), np.float32), np.full(len(link_starts), -1)
    found, first = np.zeros(len(users), np.float32), -1
    for pair, user in enumerate(users):
        if pair == 0 or user != users[pair - 1]:
            first = pair
            for entry in range(starts[user], starts[user + 1]):
                for link in range(link_starts[owned[entry]], link_starts[owned[entry] + 1]):
                    item = neighbours[link]
                    row[item] = row[item] * (owner[item] == first) + shares[entry] * cosines[link]
                    owner[item] = first
        if owner[items[pair]] == first:
            found[pair] = row[items[pair]]
    return found
