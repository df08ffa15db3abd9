"""Tastes by a random walk from a user's items, through their other users, to further items."""

from typing import Self

import numpy as np
from scipy.linalg import eigh, qr

from recloop.agents.audience.constants import (
    FACTORS,
    UNWALKED,
    WALK_ITEM_PRIOR,
    WALK_PASSES,
    WALK_SPARE_FACTORS,
    WALK_USER_PRIOR,
)
from recloop.agents.audience.latent import LatentTaste
from recloop.arrays import Array, Ids
from recloop.events import Events
from recloop.random_stream import RandomStream


class WalkTaste(LatentTaste):
    """Affinity is the log of how much likelier a user's walk ends on an item than anyone's does.

    The table of steps between items is kept as its leading eigenvectors, which drops most of its
    noise, and makes a pair as cheap to look up as with latent factors.
    """

    @classmethod
    def fit(cls, events: Events, shape: tuple[int, int], luck: RandomStream) -> Self:
        by_user = events.matrix(shape)
        by_item, lengths = by_user.T.tocsr(), np.diff(by_user.indptr).astype(np.float32)[:, None]
        chances = 1 / lengths.clip(1)
        returning = by_item @ chances
        leaving = by_item @ np.ones_like(chances) - returning
        scale, total = (leaving + WALK_ITEM_PRIOR) ** -0.5, max(float(leaving.sum()), 1)

        def beyond_chance(vectors: Array) -> Array:
            """Steps to another item, less what popularity explains, applied to these vectors."""
            vectors = scale * vectors
            steps = by_item @ (chances * (by_user @ vectors)) - returning * vectors
            return scale * (steps - leaving * (leaving.T @ vectors / total))

        # Subspace iteration (Halko et al. 2011), which needs no more than products with the log.
        size = shape[1], min(FACTORS + WALK_SPARE_FACTORS, shape[1])
        stepped = luck.of("walk").generator().standard_normal(size, np.float32)
        for _ in range(WALK_PASSES):
            basis = qr(stepped, mode="economic", check_finite=False)[0]
            stepped = beyond_chance(basis)
        values, turn = (own[..., -FACTORS:] for own in eigh(basis.T @ stepped))
        items = np.ascontiguousarray(scale * (basis @ turn) * np.sqrt(total * values.clip(0)))
        return cls(by_user @ items / (lengths + WALK_USER_PRIOR), items)

    def affinity(self, users: Ids, items: Ids) -> Array:
        return _log_lift(super().affinity(users, items))

    def affinity_table(self, users: Ids, items: Ids) -> Array:
        return _log_lift(super().affinity_table(users, items))


def _log_lift(excess: Array) -> Array:
    """Of how far the chance exceeds the usual, as a share of it. This overwrites `excess`."""
    excess *= 1 - UNWALKED
    excess += 1
    np.log(np.maximum(excess, UNWALKED, out=excess), out=excess)
    return excess
