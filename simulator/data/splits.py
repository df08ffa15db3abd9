"""Dividing a log into a part to learn from and a part to check against."""

from dataclasses import replace

import numpy as np

from recloop.arrays import Array, Counts, Ids, Mask
from recloop.compiled import compiled
from recloop.events import Events
from recloop.random_stream import RandomStream


def latest_of_each_user(events: Events, share: float, luck: RandomStream) -> Mask:
    """Mark the last `share` of each history. Equal or missing times are ordered by luck.

    A fraction of an event is rounded up or down by luck, and everyone keeps at least one event.
    """
    lengths = np.bincount(events.users)
    rounding = luck.of("rounding").uniform(np.arange(len(lengths)))
    kept = np.maximum(lengths - (share * lengths + rounding).astype(np.int64), 1)
    return _after_the_first(chronological(events, luck), events.users, kept)


def after_a_cut(events: Events, share: float, luck: RandomStream) -> Mask:
    """Mark the last `share` of the whole log. Equal or missing times are ordered by luck."""
    held = np.zeros(len(events), bool)
    held[chronological(events, luck)[len(events) - round(share * len(events)) :]] = True
    return held


def hold_out(events: Events, split: str, share: float, luck: RandomStream) -> Mask:
    """Mark the events to test on: by `"random"`, `"time"` or `"user-time"`."""
    method = latest_of_each_user if split == "user-time" else after_a_cut
    return method(replace(events, times=None) if split == "random" else events, share, luck)


def describe_split(split: str, share: float, timed: bool = True) -> str:
    which = "the last" if timed and split != "random" else "a random"
    return f"{which} {100 * share:g}% of {'each history' if split == 'user-time' else 'the log'}"


def chronological(events: Events, luck: RandomStream) -> Array:
    """The order of the events in time. Equal or missing times are ordered by luck."""
    generator = luck.generator()
    if events.times is None:
        return generator.permutation(len(events))
    # A log is usually in order already, and then both sorts have next to nothing to do.
    order = np.argsort(events.times, kind="stable")
    moments = np.cumsum(np.diff(events.times[order], prepend=0) != 0)
    return order[
        np.argsort(moments << 32 | generator.integers(2**32, size=len(order)), kind="stable")
    ]


@compiled
def _after_the_first(order: Array, users: Ids, kept: Counts) -> Mask:
    """Mark the events that come, in this order, after each user's first `kept`."""
    held, seen = np.empty(len(users), np.bool_), np.zeros(len(kept), np.int64)
    for event in order:
        held[event] = seen[users[event]] >= kept[users[event]]
        seen[users[event]] += 1
    return held
