"""Dividing a log into a part to learn from and a part to check against."""

import numpy as np

from recloop.arrays import Array, Mask
from recloop.events import Events
from recloop.luck import Luck


def latest_of_each_user(events: Events, share: float, luck: Luck) -> Mask:
    """Mark the last `share` of each history. Equal or missing times are ordered by luck.

    A fraction of an event is rounded up or down by luck, and everyone keeps at least one event.
    """
    shuffled = _chronological(events, luck)
    order = shuffled[np.argsort(events.users[shuffled], kind="stable")]
    lengths = np.bincount(events.users)
    rounding = luck.of("rounding").uniform(np.arange(len(lengths)))
    kept = np.maximum(lengths - (share * lengths + rounding).astype(np.int64), 1)
    held = np.empty(len(events), bool)
    held[order] = np.arange(len(events)) >= np.repeat(np.cumsum(lengths) - lengths + kept, lengths)
    return held


def after_a_cut(events: Events, share: float, luck: Luck) -> Mask:
    """Mark the last `share` of the whole log. Equal or missing times are ordered by luck."""
    held = np.zeros(len(events), bool)
    held[_chronological(events, luck)[len(events) - round(share * len(events)) :]] = True
    return held


def _chronological(events: Events, luck: Luck) -> Array:
    shuffled = luck.generator().permutation(len(events))
    if events.times is None:
        return shuffled
    return shuffled[np.argsort(events.times[shuffled], kind="stable")]
