"""Slots that are given to chance, so that the platform learns about what it would never list."""

from dataclasses import replace

from recloop.arrays import NONE
from recloop.contracts import Visit
from recloop.lists import Lists
from recloop.ranking import top_candidates


def explore(lists: Lists, visit: Visit, slots: int) -> Lists:
    """The lists with their last `slots` places given to eligible items drawn at random."""
    items = lists.items.copy()
    items[:, -slots:] = NONE
    unlisted = visit.eligibility.without(Lists(lists.users, items).slots())
    luck = visit.luck.of("explore")
    count = min(slots, items.shape[1])
    items[:, -slots:] = top_candidates(luck.table, lists.users, unlisted, count, luck).items
    return replace(lists, items=items)
