"""Flags for the attributes of users, items and creators."""

from collections import Counter

import numpy as np
import pandas as pd

from recloop.agents.features.feature_set import Columns, FeatureSet
from recloop.arrays import Array
from recloop.data.dataset import Dataset
from recloop.data.ids import TEXT

MOST_FLAGS = 20
_MOST_CODES = 40  # so few distinct numbers may be codes, as the occupations of MovieLens 1M are


class Attributes(FeatureSet):
    """The recipe of Elahi et al. (2021), which gives their 46 features on MovieLens."""

    reads_events = False

    def __init__(self, data: Dataset) -> None:
        super().__init__(data)
        self._users, self._items = flags_of(data, "user."), flags_of(data, "item.", "creator.")
        self.attributes = flagged(data, self._users | self._items)

    def of_users(self) -> Columns:
        return self._users

    def of_items(self) -> Columns:
        return self._items


def flags_of(data: Dataset, *owners: str) -> Columns:
    """The flags of every attribute whose key begins with one of `owners`."""
    return {
        f"{key}={label}": flag
        for key in data.attribute_keys()
        if key.startswith(owners)
        for label, flag in flags(data.attribute(key)).items()
    }


def flagged(data: Dataset, found: Columns) -> list[str]:
    """The columns that gave these `flags_of`."""
    keys = (key for key in data.attribute_keys() if any(own.startswith(f"{key}=") for own in found))
    return [key.partition(".")[2] for key in keys]


def flags(attribute: pd.Series) -> Columns:
    """A flag for each of the commonest values, or for each quartile of a number with many values.

    Two values need one flag. Names and titles, which few rows share, get none.

    >>> {label: flag.tolist() for label, flag in flags(pd.Series(["a|b", "a", "c"])).items()}
    {'a': [True, True, False], 'b': [True, False, False], 'c': [False, False, True]}
    """
    codes, distinct = pd.factorize(attribute.astype(TEXT))
    holders: dict[str, list[int]] = {}
    for code, text in enumerate(distinct.tolist()):
        for label in set(text.split("|")) - {""}:
            holders.setdefault(label, []).append(code)
    if len(holders) > _MOST_CODES:
        numbers = pd.to_numeric(distinct, errors="coerce").to_numpy(float, na_value=np.nan)
        if not np.isnan(numbers).any():
            return quartiles(np.append(numbers, np.nan)[codes])
    sizes = np.bincount(codes + 1)[1:].tolist()
    counts = {label: sum(sizes[code] for code in holders[label]) for label in sorted(holders)}
    kept = Counter(counts).most_common(MOST_FLAGS)
    if not kept or kept[0][1] < 2 or 2 * sum(count for _, count in kept) < sum(counts.values()):
        return {}
    marked = {label: np.isin(codes, holders[label]) for label, _ in sorted(kept)}
    if len(marked) == 2 and np.logical_xor(*marked.values()).all():
        marked.popitem()
    return marked


def quartiles(numbers: Array) -> Columns:
    """Four flags, of which a missing number has none."""
    known = np.isfinite(numbers)
    cuts = np.quantile(numbers[known], [0.25, 0.5, 0.75]) if known.any() else np.zeros(3)
    places = np.searchsorted(cuts, numbers)
    return {f"quartile {place + 1}": known & (places == place) for place in range(4)}
