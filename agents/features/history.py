"""What a platform's own log says of a user, an item and the two together."""

import numpy as np
from scipy import sparse

from recloop.agents.features.attributes import flagged, flags_of
from recloop.agents.features.feature_set import Columns, FeatureSet
from recloop.arrays import NONE, Array, Floats, Ids, Singles
from recloop.compiled import compiled
from recloop.data.dataset import Dataset
from recloop.events import Events

_PRIOR_EVENTS = 10  # a short history is pulled towards everyone's


class History(FeatureSet):
    """Engagement so far with the item and its creator, and the user's own with their kind.

    Counts are on a log scale and rounded, which leaves few distinct rows. Popularity is relative
    to the mean, so that it means the same in a short log as in a long one.
    """

    def __init__(self, data: Dataset) -> None:
        super().__init__(data)
        n_users, n_items = data.shape
        found = flags_of(data, "item.", "creator.")
        flags, self.attributes = list(found.values()), flagged(data, found)
        self._tags = sparse.csr_matrix(np.array(flags, np.float32).reshape(-1, n_items).T)
        self._by_tag = np.zeros((n_users, len(flags)), np.float32)
        self._leanings = self._by_tag.copy()
        self._by_creator = sparse.csr_matrix((n_users, len(data.creators)), dtype=np.float32)
        # The first row counts engagements, and the second what was shown and ignored.
        self._users, self._items = np.zeros((2, n_users)), np.zeros((2, n_items))
        self._has_rates = data.ignored is not None and len(data.ignored) > 0

    def observe(self, engaged: Events, ignored: Events) -> None:
        n_users, n_items = self.data.shape
        for row, events in enumerate((engaged, ignored)):
            self._users[row] += np.bincount(events.users, minlength=n_users)
            self._items[row] += np.bincount(events.items, minlength=n_items)
        creators = self.data.creator_of[engaged.items]
        made = Events(engaged.users, creators)[creators != NONE]
        self._by_creator = made.added_to(self._by_creator)
        self._by_tag += (engaged.matrix(self.data.shape) @ self._tags).toarray()
        usual = (self._by_tag.sum(axis=0) + 1) / (self._users[0].sum() + 1)
        shares = (self._by_tag + _PRIOR_EVENTS * usual) / (self._users[0, :, None] + _PRIOR_EVENTS)
        self._leanings = np.log2(shares / usual).astype(np.float32)

    def of_users(self) -> Columns:
        columns = {"user activity": np.round(np.log2(1 + self._users[0]))}
        return columns | ({"user rate": _rate(self._users)} if self._has_rates else {})

    def of_items(self) -> Columns:
        columns = {"item popularity": _rounded(_popularity(self._items[0]), 0.25)}
        if len(self.data.creators):
            creators = self.data.creator_of + 1  # place 0 stands for an unknown creator
            counts: Array = np.bincount(creators, self._items[0])
            counts[0] = 0
            columns["creator popularity"] = np.round(_popularity(counts))[creators]
        return columns | ({"item rate": _rate(self._items)} if self._has_rates else {})

    def of_pairs(self, users: Ids, items: Ids) -> Columns:
        columns: Columns = {}
        tags, made = self._tags, self._by_creator
        if tags.shape[1]:
            leanings = _mean_leanings(self._leanings, tags.indptr, tags.indices, users, items)
            columns["leaning to the attributes"] = _rounded(leanings, 0.25)
        if made.shape[1]:
            columns["history with the creator"] = _doublings(
                made.indptr,
                made.indices,
                made.data,
                made.shape[1],
                users,
                self.data.creator_of[items],
            )
        return columns


def _rounded(values: Array, step: float) -> Array:
    return np.round(values / step) * step


def _popularity(counts: Floats) -> Floats:
    """Doublings above the mean of those that have any engagement."""
    return np.log2((counts + 1) / (counts.sum() / max(np.count_nonzero(counts), 1) + 1))


def _rate(counts: Floats) -> Floats:
    """The log odds of engaging with what is shown, less everyone's."""
    usual = (counts.sum(axis=1, keepdims=True) + 1) / (counts.sum() + 2)
    engaged, ignored = counts / usual + _PRIOR_EVENTS
    return _rounded(np.log2(engaged / ignored), 0.5)


@compiled
def _mean_leanings(leanings: Singles, starts: Ids, tags: Ids, users: Ids, items: Ids) -> Singles:
    means = np.zeros(len(users), np.float32)
    for pair in range(len(users)):
        first, last = starts[items[pair]], starts[items[pair] + 1]
        total = np.float32(0)
        for place in range(first, last):
            total += leanings[users[pair], tags[place]]
        means[pair] = total / np.float32(max(last - first, 1))
    return means


@compiled
def _doublings(
    starts: Ids, columns: Ids, counts: Singles, width: int, users: Ids, wanted: Ids
) -> Singles:
    """0 for no event, 1 for one, 2 for two or three, and so on, from a sparse matrix of counts."""
    found = np.zeros(len(users), np.float32)
    row = np.zeros(width + 1, np.float32)  # the last place answers for `NONE`
    held = NONE
    for pair, user in enumerate(users):
        if user != held:
            if held != NONE:
                for place in range(starts[held], starts[held + 1]):
                    row[columns[place]] = 0
            for place in range(starts[user], starts[user + 1]):
                row[columns[place]] = 1 + np.floor(np.log2(counts[place]))
            held = user
        found[pair] = row[wanted[pair]]
    return found
