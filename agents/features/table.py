"""Several sets of features side by side."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pkgutil import resolve_name

import numpy as np

from recloop.agents.features import FEATURE_SETS
from recloop.agents.features.feature_set import Columns, FeatureSet
from recloop.arrays import Array, Ids, Singles
from recloop.compiled import compiled
from recloop.data.dataset import Dataset
from recloop.events import Events
from recloop.random_stream import draw_bits


@dataclass(frozen=True)
class Side:
    """The columns of users, of items or of pairs."""

    names: list[str]
    values: Singles
    """Columns x rows."""
    fingerprints: Array

    @classmethod
    def of(cls, parts: Sequence[Columns], size: int, key: int) -> "Side":
        names = [name for columns in parts for name in columns]
        values = np.empty((len(names), size), np.float32)
        for place, column in enumerate(column for columns in parts for column in columns.values()):
            values[place] = column + np.float32(0)  # which turns -0 into 0
        return cls(names, values, _fingerprints(values.view(np.int32), np.uint64(key)))


@dataclass(frozen=True)
class Rows:
    """The features of some pairs. They are put together only for the pairs that are asked for."""

    users: Ids
    items: Ids
    sides: tuple[Side, Side, Side]

    @property
    def names(self) -> list[str]:
        return [name for side in self.sides for name in side.names]

    @property
    def fingerprints(self) -> Array:
        """64 bits for each row, which are equal for equal rows."""
        of_users, of_items, of_pairs = (side.fingerprints for side in self.sides)
        return of_users.take(self.users) + of_items.take(self.items) + of_pairs

    def __getitem__(self, chosen: Array | slice) -> Singles:
        places = self.users[chosen], self.items[chosen], chosen
        parts = [side.values[:, place] for side, place in zip(self.sides, places, strict=True)]
        return np.ascontiguousarray(np.vstack(parts).T)


class FeatureTable:
    """The named sets of features, as they stand after the events observed so far."""

    def __init__(self, data: Dataset, names: Sequence[str]) -> None:
        self._shape = data.shape
        self._sets: list[FeatureSet] = [
            resolve_name(f"recloop.agents.features.{FEATURE_SETS[name]}")(data) for name in names
        ]
        self.reads_events = any(features.reads_events for features in self._sets)
        self.attributes = {name for features in self._sets for name in features.attributes}

    def observe(self, engaged: Events, ignored: Events) -> None:
        for features in self._sets:
            features.observe(engaged, ignored)
        vars(self).pop("_sides", None)

    def follow(self, follows: Events) -> None:
        for features in self._sets:
            features.follow(follows)
        vars(self).pop("_sides", None)

    def rows(self, users: Ids, items: Ids) -> Rows:
        pairs = Side.of([features.of_pairs(users, items) for features in self._sets], len(users), 2)
        return Rows(users, items, (*self._sides, pairs))

    @cached_property
    def _sides(self) -> tuple[Side, Side]:
        return (
            Side.of([features.of_users() for features in self._sets], self._shape[0], 0),
            Side.of([features.of_items() for features in self._sets], self._shape[1], 1),
        )


@compiled
def _fingerprints(bits: Ids, key: np.uint64) -> Array:
    sums = np.zeros(bits.shape[1], np.uint64)
    for column in range(len(bits)):
        for row in range(len(sums)):
            sums[row] += draw_bits(key, column, bits[column, row])
    return sums
