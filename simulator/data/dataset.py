"""A starting log with its users, items and creators."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import sparse

from recloop.arrays import Counts, Ids, Mask, Singles
from recloop.data.checksum import checksum
from recloop.data.export import all_tables, log_frame, with_ids
from recloop.data.trial import Trial
from recloop.errors import unknown
from recloop.events import Events

Confidence = Literal["log", "linear", "none"]
NAMING_COLUMNS = ("title", "name")
"""The attributes by which an item or a creator is shown, the first before the second."""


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
    confidence: Confidence = "log"
    """How `weights` scales the log's plays or watch times, if it has them."""
    columns: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """For each table that was read, what each of its columns was taken to be."""
    read_as: tuple[str, ...] = ()
    """The same in words, a phrase for each table. See `reading_notes`."""
    ignored_in_part: bool = True
    """Whether `ignored` may lack some of what was shown. See `impressions`."""
    likes: Events | None = None
    """Every liked pair, once, where that is known: any other pair is a real no."""
    trial: Trial | None = None
    """Pairs that were shown at random, or with a propensity, and what came of them."""
    answers_of_people: bool = False
    """Whether the `items` of `likes` and `trial` are positions in `creators`, for user-to-user."""

    def __repr__(self) -> str:
        n_users, n_items = self.shape
        kind = "synthetic, " if self.synthetic else ""
        return (
            f"{self.name} ({kind}{n_users:,} users, {n_items:,} items, {len(self.events):,} events)"
        )

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.users), len(self.items)

    @property
    def impressions(self) -> bool:
        """Whether `events` and `ignored` are all that was shown, and so give a real rate."""
        return self.ignored is not None and not self.ignored_in_part

    @cached_property
    def item_counts(self) -> Counts:
        return np.bincount(self.events.items, minlength=len(self.items))

    @cached_property
    def user_counts(self) -> Counts:
        return np.bincount(self.events.users, minlength=len(self.users))

    @property
    def repeats(self) -> int:
        """How many events are of a pair that had occurred before."""
        return len(self.events) - self.matrix().nnz

    @cached_property
    def span(self) -> float | None:
        """Seconds from the first event to the last, if the log has times."""
        return None if self.events.times is None else float(np.ptp(self.events.times))

    def weights(self, events: Events) -> Singles:
        """How much each event counts in a history: by its weight, or else its rating, or 1.

        A weight w counts (1 + log2(1 + w / median)) / 2, or (1 + w / mean) / 2 if `linear`. So the
        unit does not matter, and a typical event counts 1, as a simulated one does.
        A rating scale that reaches 0 or below is shifted to start at 1, so that no event is lost.
        """
        if self.events.weights is not None:
            if events.weights is None or self.confidence == "none":
                return np.ones(len(events), np.float32)
            relative = events.weights / self._typical_weight
            scaled = np.log2(1 + relative) if self.confidence == "log" else relative
            return ((1 + scaled) / 2).astype(np.float32, copy=False)
        if events.ratings is None:
            return np.ones(len(events), np.float32)
        return events.ratings + self._rating_shift if self._rating_shift else events.ratings

    @cached_property
    def _typical_weight(self) -> np.float32:
        weights = self.events.weights
        if weights is None or not weights.any():
            return np.float32(1)
        positive = weights[weights > 0].astype(np.float64)
        return np.float32(np.median(positive) if self.confidence == "log" else positive.mean())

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
        labels = pd.Series(self.attribute(key).array).str.split("|", regex=False).explode().dropna()
        return dict(labels.groupby(labels).groups)

    def marks(self, key: str, members: pd.Index) -> Mask:
        """One of the attribute's `groups`, as a mask over all users or items."""
        marked = np.zeros(len(self.users if key.startswith("user.") else self.items), bool)
        marked[members] = True
        return marked

    def attribute_names(self) -> set[str]:
        return {*self.users, *self.items, *self.creators}

    def attribute_keys(self) -> list[str]:
        tables = {"user": self.users, "item": self.items, "creator": self.creators}
        return [f"{owner}.{column}" for owner, table in tables.items() for column in table]

    def with_events(
        self, events: Events, ignored: Events | None, follows: Events | None
    ) -> "Dataset":
        """Part of the log, or none of it, in which an event weighs what it does in the whole.

        It has no likes and no trial, which are the answers that a model must not see.
        """
        part = replace(
            self, events=events, ignored=ignored, follows=follows, likes=None, trial=None
        )
        vars(part).update(_typical_weight=self._typical_weight, _rating_shift=self._rating_shift)
        return part

    @cached_property
    def checksum(self) -> str:
        """SHA-256 of the content, whatever file format or row order it came in."""
        shown, outcomes = (self.trial.shown, [self.trial.engaged]) if self.trial else (None, [])
        settings = [self.engagement_types, self.follows_in_part, self.people, self.bare]
        if self.answers_of_people and (self.likes or self.trial):
            settings.append(True)
        return checksum(
            repr([*settings, self.events.weights is not None and self.confidence]),
            [self.creator_of, *outcomes],
            [self.events, self.ignored, self.follows, self.likes, shown],
            [self.users, self.items, self.creators],
        )

    def to_frame(self) -> pd.DataFrame:
        """The log with its original ids, all that is known of each event, and the creator."""
        return log_frame(self)

    def to_tables(self) -> dict[str, pd.DataFrame]:
        """The log and its side tables, by their option in `[data]`. See also `to_options`."""
        return all_tables(self)

    def to_options(self) -> dict[str, Any]:
        """The other `[data]` options with which `to_tables` loads as this data set again.

        Likes and a trial that are of people need `kind="user-to-user"` as well.
        """
        log = with_ids(self, self.events[:0], "item")
        named = {role: role for role in ("value", "rank", "propensity") if role in log}
        lowest = 0 if self.events.ratings is None else float(self.events.ratings.min())
        return ({"min_rating": lowest} if lowest < 0 else {}) | {
            "max_loss": 1,
            "catalogue": "table",
            "people": self.people,
            "follows_in_part": self.follows_in_part,
            "confidence": self.confidence,
            "ignored_types": [],
            "columns": named | ({} if len(self.creators) else {"creator": ""}),
            **({} if self.ignored is None else {"impressions": self.impressions}),
        }
