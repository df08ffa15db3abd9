"""All that a platform knows: the starting log and what has happened since."""

import numpy as np
from scipy import sparse

from recloop.arrays import NONE, Counts, Floats, Ids, Mask
from recloop.core.impressions import Impressions
from recloop.data.dataset import Dataset
from recloop.events import Events
from recloop.popularity import TAIL, PopularityOptions, band_weights, profiles


class Log:
    """The growing record that models and re-rankers are trained on. They only read it."""

    def __init__(
        self,
        data: Dataset,
        popularity: PopularityOptions | None = None,
        new_items: Mask | None = None,
        partial: bool = False,
    ) -> None:
        self.data = data
        self.popularity = popularity or PopularityOptions()
        self.partial = partial
        """Whether `data` is only part of the starting log, as `history` sets."""
        self.engaged: list[Events] = [data.events]
        """The engagements of each round; round 0 is the starting log."""
        self.impressions: list[Impressions] = []
        """Those of each round, from round 1."""
        self.follows: list[Events] = [] if data.follows is None else [data.follows]
        """The new follows of each round, where there are follows. Their items are creators."""
        self.item_counts: Counts = data.item_counts
        self.user_counts: Counts = data.user_counts
        self._ignored = [data.events[:0] if data.ignored is None else data.ignored]
        self._new_items = new_items
        self._matrices: dict[tuple[bool, bool], tuple[int, sparse.csr_matrix]] = {}

    @property
    def round(self) -> int:
        """The last round recorded."""
        return len(self.engaged) - 1

    @property
    def events(self) -> Events:
        """Every engagement so far, oldest first."""
        return Events.join(self.engaged)

    @property
    def ignored(self) -> list[Events]:
        """For each round, the slots of followed lists that brought no engagement."""
        self._ignored += [new.ignored() for new in self.impressions[len(self._ignored) - 1 :]]
        return self._ignored

    def append(self, impressions: Impressions, engaged: Events, follows: Events | None) -> None:
        self.impressions.append(impressions)
        self.engaged.append(impressions.stamped(engaged))
        if self.follows:
            self.follows.append(follows or engaged[:0])
        n_users, n_items = self.data.shape
        self.item_counts = self.item_counts + np.bincount(engaged.items, minlength=n_items)
        self.user_counts = self.user_counts + np.bincount(engaged.users, minlength=n_users)

    def matrix(self, *, by_item: bool = False, weighted: bool = False) -> sparse.csr_matrix:
        """Users x items, or items x users, holding counts of events or their `Dataset.weights`."""
        known = self._matrices.get((by_item, weighted))
        merged, matrix = known or (1, self.data.matrix(by_item=by_item, weighted=weighted))
        if merged < len(self.engaged):
            new = Events.join(self.engaged[merged:])
            matrix = new.added_to(matrix, self.data.weights(new) if weighted else None, by_item)
        self._matrices[by_item, weighted] = len(self.engaged), matrix
        return matrix

    def bands(self) -> Ids:
        """Each item's `HEAD`, `MID` or `TAIL`, by the log as it now stands.

        An item that came after the starting log has had less time, so it takes its creator's,
        or with no creator, its band among such items.
        """
        bands = self.popularity.split(self.item_counts)
        if self._new_items is not None and self._new_items.any():
            new, anonymous = self._new_items, self._new_items & (self.data.creator_of == NONE)
            bands[new] = creator_bands(self.data, self.item_counts, self.popularity)[new]
            bands[anonymous] = self.popularity.split(self.item_counts[anonymous])
        return bands

    def profiles(self, bands: Ids) -> Floats:
        """Users x 3: the share of each history in each band, weighted by rating if there is one."""
        n_users = self.data.shape[0]
        sums = [band_weights(new, self.data.weights(new), bands, n_users) for new in self.engaged]
        return profiles(sum(sums[1:], start=sums[0]))


def creator_bands(data: Dataset, item_counts: Counts, popularity: PopularityOptions) -> Ids:
    """The band of each item's creator; `TAIL` if it has none."""
    counts = np.bincount(data.creator_of + 1, item_counts, len(data.creators) + 1)[1:]
    return np.append(popularity.split(counts), np.int32(TAIL))[data.creator_of]
