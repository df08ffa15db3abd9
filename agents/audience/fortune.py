"""What the past cannot foretell about an item, and so differs from seed to seed."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from recloop.arrays import Floats, Ids, first_ids
from recloop.luck import Luck


@dataclass(frozen=True)
class Fortune:
    """A factor on each item's visibility, whose mean is 1."""

    spread: Floats
    """The standard deviation of its logarithm."""
    awake: Floats
    """The chance that the item can be come across at all. Below 1 only if nobody has yet."""

    @classmethod
    def none(cls, n_items: int) -> "Fortune":
        return cls(np.zeros(n_items), np.ones(n_items))

    def __getitem__(self, items: Ids) -> "Fortune":
        return Fortune(self.spread[items], self.awake[items])

    def draw(self, luck: Luck) -> Floats:
        items = first_ids(len(self.spread))
        noise = ndtri(luck.uniform(0, items).clip(1e-9))
        awake = (luck.uniform(1, items) < self.awake) / self.awake
        return awake * np.exp(self.spread * noise - self.spread**2 / 2)
