"""Names for the kinds of array that pass between the parts."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Ids = NDArray[np.int32]
"""Positions of users, items or creators in a data set's tables."""

Counts = NDArray[np.int64]
Floats = NDArray[np.floating[Any]]
Singles = NDArray[np.float32]
Mask = NDArray[np.bool_]
Array = NDArray[Any]

NONE = -1
"""The id of nothing: the padding of a short list, or an unknown creator."""


def first_ids(count: int) -> Ids:
    """The ids 0 to `count - 1`."""
    return np.arange(count, dtype=np.int32)


def places_in_runs(ids: Array) -> Counts:
    """For sorted ids, how many equal ones come before each.

    >>> places_in_runs(np.array([3, 3, 3, 7, 8, 8])).tolist()
    [0, 1, 2, 0, 0, 1]
    """
    return np.arange(len(ids)) - np.searchsorted(ids, ids)
