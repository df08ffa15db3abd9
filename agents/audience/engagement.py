"""The rating and the type of a simulated engagement, in the starting log's own proportions."""

from dataclasses import dataclass

import numpy as np

from recloop.agents.audience.constants import (
    RATING_PRIOR_EVENTS,
    RATING_QUANTILES,
    TYPE_PRIOR_EVENTS,
)
from recloop.arrays import Array, Floats, Ids, Singles
from recloop.events import Events


@dataclass(frozen=True)
class RatingModel:
    """A rating is a user bias, an item bias and a residual, mapped by quantile onto the scale."""

    user_levels: Floats
    item_levels: Floats
    residuals: Floats
    """Quantiles of what those levels leave unexplained in the log."""
    cuts: Floats
    """Quantiles of level plus residual."""
    scale: Singles
    """The same quantiles of the log's ratings."""

    @classmethod
    def fit(cls, events: Events, ratings: Singles, shape: tuple[int, int]) -> "RatingModel":
        def level(ids: Ids, values: Array, size: int) -> Floats:
            return np.bincount(ids, values, size) / (
                np.bincount(ids, minlength=size) + RATING_PRIOR_EVENTS
            )

        centred = ratings - ratings.mean(dtype=np.float64)
        items = level(events.items, centred, shape[1])
        users = level(events.users, centred - items[events.items], shape[0])
        sample = slice(None, None, max(1, len(events) // 100_000))
        usual = users[events.users[sample]] + items[events.items[sample]]
        residuals = centred[sample] - usual
        simulated = usual + np.random.default_rng(0).permutation(residuals)
        points = (np.arange(RATING_QUANTILES) + 0.5) / RATING_QUANTILES
        scale = np.quantile(ratings[sample], points, method="nearest")
        return cls(
            users, items, np.quantile(residuals, points), np.quantile(simulated, points), scale
        )

    def give(self, events: Events, delight: Floats) -> Singles:
        """`delight` is uniform on 0..1, and higher the more the item was liked."""
        residual = self.residuals[
            np.minimum(delight * RATING_QUANTILES, RATING_QUANTILES - 1).astype(int)
        ]
        opinion = self.user_levels[events.users] + self.item_levels[events.items] + residual
        return self.scale[np.minimum(np.searchsorted(self.cuts, opinion), RATING_QUANTILES - 1)]


@dataclass(frozen=True)
class EngagementTypeModel:
    """A type's chance is the user's own share of it, times how far the item invites it."""

    user_shares: Floats
    item_lifts: Floats

    @classmethod
    def fit(
        cls, events: Events, types: Array, n_types: int, shape: tuple[int, int]
    ) -> "EngagementTypeModel":
        given = [(types >> bit) & 1 for bit in range(n_types)]
        overall = np.array([column.sum() for column in given]) / np.sum(given)

        def shares(ids: Ids, size: int) -> Floats:
            counts = np.column_stack([np.bincount(ids, column, size) for column in given])
            counts += TYPE_PRIOR_EVENTS * overall
            return counts / counts.sum(axis=1, keepdims=True)

        return cls(
            shares(events.users, shape[0]), shares(events.items, shape[1]) / overall.clip(1e-12)
        )

    def give(self, events: Events, draws: Floats) -> Array:
        reached = np.cumsum(self.user_shares[events.users] * self.item_lifts[events.items], axis=1)
        chosen = (reached[:, :-1] <= draws[:, None] * reached[:, -1:]).sum(axis=1)
        return (1 << chosen).astype(np.uint16)
