"""What a set of features has to provide."""

from collections.abc import Collection
from typing import ClassVar

from recloop.arrays import Array, Ids
from recloop.data.dataset import Dataset
from recloop.events import Events

Columns = dict[str, Array]
"""Equally long arrays of numbers, by name."""


class FeatureSet:
    """Columns that describe users, items and pairs, as things stand.

    A set learns of events only through `observe`, and never reads `data.events`. It is asked
    about a row before it observes that row, so it cannot leak it. Equal rows are learnt and scored
    once, so columns with few distinct values are the fast ones.
    """

    reads_events: ClassVar[bool] = True
    attributes: Collection[str] = ()
    """The names of the columns that it reads, of users, items or creators."""

    def __init__(self, data: Dataset) -> None:
        self.data = data

    def observe(self, engaged: Events, ignored: Events) -> None:
        """Take in what has happened since the last call."""

    def follow(self, follows: Events) -> None:
        """Take in a round's new follows, whose items are creators."""

    def of_users(self) -> Columns:
        """A value for every user."""
        return {}

    def of_items(self) -> Columns:
        """A value for every item, whether or not it is live."""
        return {}

    def of_pairs(self, users: Ids, items: Ids) -> Columns:
        """A value for each pair. The pairs of one user are next to each other."""
        return {}
