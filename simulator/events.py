"""Pairs of a user and an item, in the order in which they happened."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from recloop.arrays import Array, Counts, Floats, Ids, Mask, Singles


@dataclass(frozen=True)
class Events:
    """One event in each position of equally long arrays."""

    users: Ids
    items: Ids
    ratings: Singles | None = None
    times: Floats | None = None
    """Unix seconds."""
    types: Array | None = None
    """Bit i is set if the event is of the data set's engagement type i. It may be of several."""
    weights: Singles | None = None
    """Plays, seconds watched or the like, as the log gives them. Simulated events have none."""
    values: Singles | None = None
    """What the engagement is worth, such as its revenue: from 0 up."""
    ranks: Ids | None = None
    """The item's place in the list that showed it, from 1."""
    propensities: Singles | None = None
    """The probability with which the item was shown, in (0, 1]."""

    def __len__(self) -> int:
        return len(self.users)

    def __getitem__(self, rows: Array | slice) -> "Events":
        return Events(**{name: column[rows] for name, column in self.columns().items()})

    def columns(self) -> dict[str, Any]:
        """The arrays that these events have, by name."""
        return {name: column for name, column in vars(self).items() if column is not None}

    @classmethod
    def join(cls, batches: Sequence["Events"]) -> "Events":
        """The batches end to end, with the columns that all of them have."""
        tables = [batch.columns() for batch in batches]
        shared = [name for name in tables[0] if all(name in table for table in tables)]
        return cls(**{name: np.concatenate([table[name] for table in tables]) for name in shared})

    def matrix(self, shape: tuple[int, int], weights: Array | None = None) -> sparse.csr_matrix:
        """Users x items, holding each pair's number of events, or the sum of their weights."""
        values = np.ones(len(self), np.float32) if weights is None else weights
        return sparse.csr_matrix((values, (self.users, self.items)), shape=shape)

    def distinct(self) -> "Events":
        """The first event of each pair."""
        pairs = self.pairs()
        # Sorting is several times as fast as finding where each pair came from.
        ranked = np.sort(pairs)
        if (ranked[1:] != ranked[:-1]).all():
            return self
        return self[np.sort(np.unique(pairs, return_index=True)[1])]

    def type_counts(self, n_types: int) -> list[int]:
        """How many events are of each engagement type."""
        types = self.types
        return [0 if types is None else int((types >> bit & 1).sum()) for bit in range(n_types)]

    def pairs(self) -> Counts:
        """One number for each pair, which sorts by user and then item."""
        return (self.users.astype(np.int64) << 32) | self.items

    def isin(self, others: "Events") -> Mask:
        """For each pair, whether the others have it."""
        pairs, known = self.pairs(), np.append(np.sort(others.pairs()), np.iinfo(np.int64).max)
        found: Mask = known[np.searchsorted(known, pairs)] == pairs
        return found

    def added_to(
        self, matrix: sparse.csr_matrix, weights: Array | None = None, by_item: bool = False
    ) -> sparse.csr_matrix:
        """A new matrix that holds these events as well."""
        events = Events(self.items, self.users) if by_item else self
        return matrix + events.matrix(matrix.shape, weights)
