"""The head, mid and tail of a catalogue, and how each user's history divides among them."""

from math import log2
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from recloop.arrays import NONE, Array, Floats, Ids, Singles
from recloop.compiled import compiled
from recloop.events import Events
from recloop.options import Options

HEAD, MID, TAIL = 0, 1, 2
BANDS = ("head", "mid", "tail")


class PopularityOptions(Options):
    """Where the head ends and the tail begins."""

    head: float = Field(0.2, gt=0, lt=1, description="The head's share")
    tail: float = Field(0.2, gt=0, lt=1, description="The tail's share")
    share_of: Literal["events", "items"] = Field(
        "events", description="What those are shares of: all events, or the items that have any"
    )

    @model_validator(mode="after")
    def _fit_in_one_log(self) -> Self:
        if self.head + self.tail > 1:
            raise ValueError("head and tail add up to more than 1")
        return self

    def split(self, counts: Array) -> Ids:
        """Each item's `HEAD`, `MID` or `TAIL`.

        The head is taken from the top until its share is reached, and the tail from the bottom.
        Ties go by id. An item that both would take is head; one with no events is tail.

        >>> PopularityOptions().split(np.array([50, 30, 15, 5, 0])).tolist()
        [0, 1, 2, 2, 2]
        >>> halves = PopularityOptions(head=0.5, tail=0.5, share_of="items")
        >>> halves.split(np.array([50, 30, 15, 5, 0])).tolist()
        [0, 0, 2, 2, 2]
        """
        order = np.argsort(-counts, kind="stable")
        ranked = counts[order] if self.share_of == "events" else (counts[order] > 0) * 1
        total = max(ranked.sum(), 1)
        above = np.cumsum(ranked) - ranked
        below = total - above - ranked
        bands = np.full(len(counts), MID, np.int32)
        bands[order[below / total < self.tail]] = TAIL
        bands[order[above / total < self.head]] = HEAD
        bands[counts == 0] = TAIL
        return bands


def band_weights(events: Events, weights: Singles, bands: Ids, n_users: int) -> Floats:
    """Users x 3: the weight of each user's events on the head, mid and tail."""
    return _add_up(events.users, events.items, weights, bands, n_users)


def profiles(weights: Floats) -> Floats:
    """Rows of `band_weights` as shares. A user with no history gets the profile of everyone."""
    known = weights.sum(axis=1, keepdims=True) > 0
    filled = np.where(known, weights, weights.sum(axis=0) if known.any() else 1.0)
    shares: Floats = filled / filled.sum(axis=1, keepdims=True)
    return shares


@compiled
def divergence_term(p: float, q: float) -> float:
    """One band's part of the Jensen-Shannon divergence, in bits, between two profiles."""
    mean = (p + q) / 2
    term = p * log2(p / mean) if p > 0 else 0.0
    return (term + (q * log2(q / mean) if q > 0 else 0.0)) / 2


@compiled
def divergences(firsts: Floats, seconds: Floats) -> Floats:
    """The Jensen-Shannon divergence, in bits, between the two profiles in each row."""
    sums = np.zeros(len(firsts))
    for row in range(len(firsts)):
        for band in range(firsts.shape[1]):
            sums[row] += divergence_term(firsts[row, band], seconds[row, band])
        sums[row] = max(sums[row], 0.0)
    return sums


@compiled
def _add_up(users: Ids, items: Ids, weights: Singles, bands: Ids, n_users: int) -> Floats:
    sums = np.zeros((n_users, 3))
    for event in range(len(users)):
        band = bands[items[event]]
        if band != NONE:
            sums[users[event], band] += weights[event]
    return sums
