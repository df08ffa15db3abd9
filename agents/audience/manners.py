"""Which type of engagement a user gives: a like, a retweet, a reply."""

from dataclasses import dataclass

import numpy as np

from recloop.arrays import Array, Floats, Ids
from recloop.events import Events

_PRIOR_EVENTS = 10


@dataclass(frozen=True)
class Manners:
    """A type's chance is the user's own share of it, times how far the item invites it."""

    user_shares: Floats
    item_lifts: Floats

    @classmethod
    def fit(cls, events: Events, types: Array, n_types: int, shape: tuple[int, int]) -> "Manners":
        given = [(types >> bit) & 1 for bit in range(n_types)]
        overall = np.array([column.sum() for column in given]) / np.sum(given)

        def shares(ids: Ids, size: int) -> Floats:
            counts = np.column_stack([np.bincount(ids, column, size) for column in given])
            counts += _PRIOR_EVENTS * overall
            return counts / counts.sum(axis=1, keepdims=True)

        return cls(
            shares(events.users, shape[0]), shares(events.items, shape[1]) / overall.clip(1e-12)
        )

    def give(self, events: Events, draws: Floats) -> Array:
        reached = np.cumsum(self.user_shares[events.users] * self.item_lifts[events.items], axis=1)
        chosen = (reached[:, :-1] <= draws[:, None] * reached[:, -1:]).sum(axis=1)
        return (1 << chosen).astype(np.uint16)
