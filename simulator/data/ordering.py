"""The canonical order of events, so that the order of a file's rows changes nothing."""

import numpy as np

from recloop.arrays import Mask
from recloop.events import Events

_BLOCK = 2**15


def put_in_order(events: Events) -> Events:
    """Sort in place by time, then user, item and the other columns.

    One sort by all keys takes minutes on a large log. So this sorts by the first key, and settles
    ties in blocks that fit the processor's cache.
    """
    first = events.pairs() if events.times is None else events.times
    order = np.argsort(first)
    for column in events.columns().values():
        column[:] = column[order]
    del order
    if events.times is None:
        first = events.pairs()
    start = 0
    while start < len(events):
        end = int(np.searchsorted(first, first[min(start + _BLOCK, len(events)) - 1], "right"))
        _settle_ties(events[start:end], np.diff(first[start:end]) == 0)
        start = end
    return events


def _settle_ties(block: Events, same_as_next: Mask) -> None:
    rows = np.flatnonzero(np.append(same_as_next, False) | np.append(False, same_as_next))
    tied = block[rows]
    keys = [tied.propensities, tied.ranks, tied.values, tied.weights, tied.types, tied.ratings]
    order = rows[np.lexsort([key for key in (*keys, tied.pairs(), tied.times) if key is not None])]
    for column in block.columns().values():
        column[rows] = column[order]
