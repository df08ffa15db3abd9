"""Flags for the attributes of users, items and creators."""

import numpy as np
import pandas as pd

from recloop.agents.features.feature_set import Columns, FeatureSet
from recloop.arrays import Array
from recloop.data.dataset import Dataset

MOST_FLAGS = 20


class Attributes(FeatureSet):
    """The recipe of Elahi et al. (2021), which gives their 46 features on MovieLens."""

    reads_events = False

    def __init__(self, data: Dataset) -> None:
        super().__init__(data)
        self._users, self._items = flags_of(data, "user."), flags_of(data, "item.", "creator.")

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


def flags(attribute: pd.Series) -> Columns:
    """A flag for each of the commonest values, or for each quartile of a number with many values.

    Two values need one flag. Names and titles, which few rows share, get none.

    >>> {label: flag.tolist() for label, flag in flags(pd.Series(["a|b", "a", "c"])).items()}
    {'a': [True, True, False], 'b': [True, False, False], 'c': [False, False, True]}
    """
    text = pd.Series(attribute.array).astype("str")
    labels = text.str.split("|").explode().dropna()
    labels = labels[labels != ""]
    counts = labels.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    if len(counts) > MOST_FLAGS and pd.to_numeric(counts.index, errors="coerce").notna().all():
        numbers = pd.to_numeric(text, errors="coerce")
        if numbers.count() == len(labels):
            return quartiles(numbers.to_numpy(float, na_value=np.nan))
    kept = counts[:MOST_FLAGS]
    if not len(kept) or kept.iloc[0] < 2 or 2 * kept.sum() < counts.sum():
        return {}
    marked = {label: text.index.isin(labels.index[labels == label]) for label in sorted(kept.index)}
    if len(marked) == 2 and np.logical_xor(*marked.values()).all():
        marked.popitem()
    return marked


def quartiles(numbers: Array) -> Columns:
    """Four flags, of which a missing number has none."""
    known = np.isfinite(numbers)
    cuts = np.quantile(numbers[known], [0.25, 0.5, 0.75]) if known.any() else np.zeros(3)
    places = np.searchsorted(cuts, numbers)
    return {f"quartile {place + 1}": known & (places == place) for place in range(4)}
