"""When each item exists."""

from dataclasses import dataclass, replace

import numpy as np

from recloop.arrays import Ids, Mask, first_ids
from recloop.data.dataset import Dataset

FOREVER = np.iinfo(np.int32).max


@dataclass(frozen=True)
class Catalogue:
    """A data set that holds every item there will be, and the rounds in which each is live."""

    data: Dataset
    first_round: Ids
    last_round: Ids
    models: Ids
    """The starting item that each takes after, in taste and popularity: itself, unless new."""
    renewed: bool = False
    """Whether items are soon replaced, as posts are."""

    @classmethod
    def fixed(cls, data: Dataset) -> "Catalogue":
        size = len(data.items)
        return cls(
            data, np.zeros(size, np.int32), np.full(size, FOREVER, np.int32), first_ids(size)
        )

    @property
    def new(self) -> Mask:
        """The items that appear after the starting log."""
        return self.models != first_ids(len(self.models))

    def live(self, number: int) -> Ids:
        return np.flatnonzero((self.first_round <= number) & (number <= self.last_round)).astype(
            np.int32
        )

    def at_start(self) -> Dataset:
        """The data set without the items that are still to come."""
        if not self.new.any():
            return self.data
        data, kept = self.data, ~self.new
        events = replace(
            data.events, items=(np.cumsum(kept) - 1).astype(np.int32)[data.events.items]
        )
        return replace(
            data,
            events=events,
            items=data.items[kept],
            creator_of=data.creator_of[kept],
            ignored=None,
        )
