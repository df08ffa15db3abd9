"""Exact ranking that passes over the items which cannot reach a user's list."""

from dataclasses import replace
from typing import Any, Protocol, runtime_checkable

import numpy as np

from recloop.arrays import NONE, Array, Ids
from recloop.eligibility import Eligibility
from recloop.lists import Candidates
from recloop.luck import Luck
from recloop.ranking import top_candidates

_FEWEST_ITEMS = 2000  # a shorter stage saves too little
_GROWTH = 3


@runtime_checkable
class Bounded(Protocol):
    """A model that can say how high a score might be without working it out."""

    def promise(self, items: Ids) -> Array:
        """Higher for the items that may score higher."""

    def ceiling(self, users: Ids, items: Ids) -> Array:
        """For each user, a score that none of these items exceeds."""


def exact_candidates(
    model: Any, users: Ids, eligibility: Eligibility, count: int, luck: Luck
) -> tuple[Candidates, int]:
    """What `top_candidates` finds, and how many pairs had to be scored to find it.

    A bounded model is asked about its most promising items first, and then about more, but only
    for the users whose last candidate could still be beaten.
    """
    live = eligibility.live
    sizes = [len(live)]
    while isinstance(model, Bounded) and sizes[0] // _GROWTH >= max(_FEWEST_ITEMS, 4 * count):
        sizes.insert(0, sizes[0] // _GROWTH)
    if len(sizes) == 1:
        return top_candidates(model.score, users, eligibility, count, luck), len(users) * len(live)
    order = live[np.argsort(-model.promise(live), kind="stable")]
    best, rows, scored = Candidates.none(users, count), np.arange(len(users)), 0
    for size in sizes:
        rank_among(model, best, rows, replace(eligibility, live=np.sort(order[:size])), luck)
        scored += len(rows) * size
        if size < len(live):
            beatable = best.scores[rows, -1] <= model.ceiling(users[rows], order[size:])
            rows = rows[beatable | (best.items[rows, -1] == NONE)]
    return best, scored


def rank_among(model: Any, best: Candidates, rows: Array, among: Eligibility, luck: Luck) -> None:
    """Fill these rows of `best` from the items that are live in `among`."""
    found = top_candidates(model.score, best.users[rows], among, best.items.shape[1], luck)
    best.items[rows], best.scores[rows] = found.items, found.scores
