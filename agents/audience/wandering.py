"""Browsing alone, page after page, until enough has been found."""

from collections.abc import Callable

import numpy as np

from recloop.arrays import Counts, Mask
from recloop.contracts import Visit
from recloop.events import Events
from recloop.lists import Lists

_MOST_PAGES = 500


def wander(
    visit: Visit,
    wanted: Counts,
    browse: Callable[[Visit, int], Lists],
    takes: Callable[[Events], Mask],
    repeats: bool = False,
) -> tuple[Events, Events]:
    """What visitors look at and engage with, until each has `wanted` or nothing is left."""
    seen, engaged = [], []
    users, eligibility = visit.users, visit.eligibility
    for page in range(_MOST_PAGES):
        users, wanted = users[wanted > 0], wanted[wanted > 0]
        k = int(np.clip(3 * np.median(wanted), 5, 100)) if len(users) else 1
        pages = browse(Visit(visit.number, users, eligibility, visit.luck.of(f"page {page}")), k)
        taken = pages.filled
        taken[pages.filled] = takes(pages.slots())
        looked = np.cumsum(taken, axis=1) - taken < wanted[:, None]
        seen.append(pages.slots(looked))
        engaged.append(pages.slots(taken & looked))
        wanted = np.where(pages.filled[:, -1], wanted - (taken & looked).sum(axis=1), 0)
        if not wanted.any():
            break
        eligibility = eligibility if repeats else eligibility.without(seen[-1])
    return Events.join(seen), Events.join(engaged)
