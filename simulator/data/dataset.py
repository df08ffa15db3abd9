"""A starting log with its users, items and creators."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256

import numpy as np
import pandas as pd
from scipy import sparse

from recloop.arrays import NONE, Counts, Ids, Mask, Singles
from recloop.errors import unknown
from recloop.events import Events


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Events that refer by position to tables of attributes, which are indexed by id.

    Ids and events are in one canonical order, so the order of a file's rows changes nothing.
    """

    name: str
    events: Events
    users: pd.DataFrame
    items: pd.DataFrame
    creators: pd.DataFrame
    creator_of: Ids
    """Each item's position in `creators`, or `NONE`."""
    synthetic: bool = False
    left_out: Mapping[str, int] = field(default_factory=dict)
    """How many rows of the source were dropped, by reason."""
    engagement_types: tuple[str, ...] = ()
    """Such as like and retweet, in the order of their bits in `Events.types`."""
    ignored: Events | None = None
    """Pairs that were shown and brought no engagement, where the log has them."""
    follows: Events | None = None
    """Who follows whom, where that is known: its `items` are positions in `creators`."""
    follows_in_part: bool = False
    """Whether `follows` holds only the few edges that the log happens to show."""
    people: bool = False
    """Whether users are also the creators. The two tables are then one, of every person."""
    bare: bool = False
    """Whether there are only people, who stand as the items too."""

    def __repr__(self) -> str:
        n_users, n_items = self.shape
        kind = "synthetic, " if self.synthetic else ""
        return (
            f"{self.name} ({kind}{n_users:,} users, {n_items:,} items, {len(self.events):,} events)"
        )

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.users), len(self.items)

    @cached_property
    def item_counts(self) -> Counts:
        return np.bincount(self.events.items, minlength=len(self.items))

    @cached_property
    def user_counts(self) -> Counts:
        return np.bincount(self.events.users, minlength=len(self.users))

    @cached_property
    def span(self) -> float | None:
        """Seconds from the first event to the last, if the log has times."""
        return None if self.events.times is None else float(np.ptp(self.events.times))

    def weights(self, events: Events) -> Singles:
        """How much each event counts in a history: its rating, or 1.

        A scale that reaches 0 or below is shifted to start at 1, so that no event is lost.
        """
        if events.ratings is None:
            return np.ones(len(events), np.float32)
        return events.ratings + self._rating_shift if self._rating_shift else events.ratings

    @cached_property
    def _rating_shift(self) -> np.float32:
        lowest = 1.0 if self.events.ratings is None else self.events.ratings.min()
        return np.float32(0 if lowest > 0 else 1 - lowest)

    def matrix(self, *, by_item: bool = False, weighted: bool = False) -> sparse.csr_matrix:
        """Users x items, or items x users, holding counts of events or their `weights`."""
        if (by_item, weighted) not in self._matrices:
            if by_item:
                matrix = self.matrix(weighted=weighted).T.tocsr()
            else:
                matrix = self.events.matrix(
                    self.shape, self.weights(self.events) if weighted else None
                )
            self._matrices[by_item, weighted] = matrix
        return self._matrices[by_item, weighted]

    @cached_property
    def _matrices(self) -> dict[tuple[bool, bool], sparse.csr_matrix]:
        return {}

    def attribute(self, key: str) -> pd.Series:
        """A column such as `user.gender`: one value for each user, or else for each item."""
        known = self.attribute_keys()
        if key not in known:
            raise unknown("attribute", key, known)
        owner, _, column = key.partition(".")
        if owner != "creator":
            return (self.users if owner == "user" else self.items)[column]
        values = self.creators[column].array.take(self.creator_of, allow_fill=True)
        return pd.Series(values, index=self.items.index)

    def groups(self, key: str) -> dict[str, pd.Index]:
        """The users or items with each value of an attribute. "Comedy|Drama" is two values."""
        labels = pd.Series(self.attribute(key).array).str.split("|").explode().dropna()
        return dict(labels.groupby(labels).groups)

    def marks(self, key: str, members: pd.Index) -> Mask:
        """One of the attribute's `groups`, as a mask over all users or items."""
        marked = np.zeros(len(self.users if key.startswith("user.") else self.items), bool)
        marked[members] = True
        return marked

    def attribute_keys(self) -> list[str]:
        tables = {"user": self.users, "item": self.items, "creator": self.creators}
        return [f"{owner}.{column}" for owner, table in tables.items() for column in table]

    @cached_property
    def checksum(self) -> str:
        """SHA-256 of the content, whatever file format or row order it came in."""
        digest = sha256(self.creator_of.tobytes())
        digest.update(repr((self.engagement_types, self.follows_in_part, self.people)).encode())
        for role, events in enumerate((self.events, self.ignored, self.follows)):
            for name, column in ({} if events is None else events.columns()).items():
                digest.update(f"{role} {name}".encode())
                digest.update(np.ascontiguousarray(column).data)
        for table in (self.users, self.items, self.creators):
            digest.update(table.to_csv(lineterminator="\n").encode())
        return digest.hexdigest()

    def to_frame(self) -> pd.DataFrame:
        """The log with its original ids, and each event's rating, time and creator if known."""
        events = self.events
        columns = {
            "user": self.users.index[events.users],
            "item": self.items.index[events.items],
            "rating": events.ratings,
            "time": events.times,
        }
        if (self.creator_of != NONE).any():
            creators = self.creator_of[events.items]
            columns["creator"] = self.creators.index.array.take(creators, allow_fill=True)
        return pd.DataFrame(
            {name: values for name, values in columns.items() if values is not None}
        )

    def to_tables(self) -> dict[str, pd.DataFrame]:
        """The log and its side tables, from which this data set can be loaded again."""
        tables = {
            "source": self.to_frame().drop(columns="creator", errors="ignore"),
            "users": self.users.reset_index(names="user_id"),
            "items": self.items.reset_index(names="item_id"),
        }
        known = self.creator_of != NONE
        if known.any():
            made_by = self.creators.iloc[self.creator_of[known]].reset_index(names="creator")
            tables["creators"] = made_by.assign(item_id=self.items.index[known])
        return tables
