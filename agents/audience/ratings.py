"""Ratings for simulated engagements, on the starting log's own scale."""

from dataclasses import dataclass

import numpy as np

from recloop.arrays import Array, Floats, Ids, Singles
from recloop.events import Events

_PRIOR_EVENTS = 5  # a mean of few ratings is pulled towards the overall mean
_QUANTILES = 1000


@dataclass(frozen=True)
class Ratings:
    """A rating is the user's and the item's usual level plus a surprise, ranked onto the scale."""

    user_levels: Floats
    item_levels: Floats
    surprises: Floats
    """Quantiles of what those levels leave unexplained in the log."""
    cuts: Floats
    """Quantiles of level plus surprise."""
    scale: Singles
    """The same quantiles of the log's ratings."""

    @classmethod
    def fit(cls, events: Events, ratings: Singles, shape: tuple[int, int]) -> "Ratings":
        def level(ids: Ids, values: Array, size: int) -> Floats:
            return np.bincount(ids, values, size) / (
                np.bincount(ids, minlength=size) + _PRIOR_EVENTS
            )

        centred = ratings - ratings.mean(dtype=np.float64)
        items = level(events.items, centred, shape[1])
        users = level(events.users, centred - items[events.items], shape[0])
        sample = slice(None, None, max(1, len(events) // 100_000))
        usual = users[events.users[sample]] + items[events.items[sample]]
        surprises = centred[sample] - usual
        simulated = usual + np.random.default_rng(0).permutation(surprises)
        points = (np.arange(_QUANTILES) + 0.5) / _QUANTILES
        scale = np.quantile(ratings[sample], points, method="nearest")
        return cls(
            users, items, np.quantile(surprises, points), np.quantile(simulated, points), scale
        )

    def give(self, events: Events, delight: Floats) -> Singles:
        """`delight` is uniform on 0..1, and higher the more the item was liked."""
        surprise = self.surprises[np.minimum(delight * _QUANTILES, _QUANTILES - 1).astype(int)]
        opinion = self.user_levels[events.users] + self.item_levels[events.items] + surprise
        return self.scale[np.minimum(np.searchsorted(self.cuts, opinion), _QUANTILES - 1)]
