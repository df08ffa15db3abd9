"""Exact top-k that skips the items which cannot reach a list, as in LEMP (Teflioudi et al. 2015).

A `bounded` model has `item_bound(items)`, which is higher for the items that may score higher, and
`score_bound(users, items)`, which is for each user a score that none of those items exceeds.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from recloop.arrays import NONE, Array, Ids
from recloop.random_stream import RandomStream
from recloop.ranking.eligibility import Eligibility
from recloop.ranking.lists import Candidates
from recloop.ranking.top_k import top_candidates

_FEWEST_ITEMS = 2000  # a shorter stage saves too little
_GROWTH = 3


def exact_candidates(
    model: Any, users: Ids, eligibility: Eligibility, count: int, luck: RandomStream
) -> tuple[Candidates, int]:
    """What `top_candidates` finds, and how many pairs had to be scored to find it.

    A bounded model is asked about its most promising items first, and then about more, but only
    for the users whose last candidate could still be beaten.
    """
    live = eligibility.live
    sizes = [len(live)]
    while model.bounded and sizes[0] // _GROWTH >= max(_FEWEST_ITEMS, 4 * count):
        sizes.insert(0, sizes[0] // _GROWTH)
    if len(sizes) == 1:
        return top_candidates(model.score, users, eligibility, count, luck), len(users) * len(live)
    order = live[np.argsort(-model.item_bound(live), kind="stable")]
    best, rows, scored = Candidates.none(users, count), np.arange(len(users)), 0
    for size in sizes:
        rank_among(model, best, rows, replace(eligibility, live=np.sort(order[:size])), luck)
        scored += len(rows) * size
        if size < len(live):
            beatable = best.scores[rows, -1] <= model.score_bound(users[rows], order[size:])
            rows = rows[beatable | (best.items[rows, -1] == NONE)]
    return best, scored


def rank_among(
    model: Any, best: Candidates, rows: Array, among: Eligibility, luck: RandomStream
) -> None:
    """Fill these rows of `best` from the items that are live in `among`."""
    found = top_candidates(model.score, best.users[rows], among, best.items.shape[1], luck)
    best.items[rows], best.scores[rows] = found.items, found.scores
