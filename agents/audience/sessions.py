"""A visit of several pages: as many as the user would browse alone to have their fill."""

from collections.abc import Callable
from dataclasses import replace
from math import ceil, log2

import numpy as np

from recloop.agents.audience.choice import attention
from recloop.agents.audience.constants import (
    FILLED_AT_ONCE,
    MOST_PAGES_A_VISIT,
    PATIENCE,
    PICKS_A_PAGE,
    SPARE_PAGES,
)
from recloop.agents.audience.options import AudienceOptions
from recloop.arrays import NONE, Counts, Floats, Mask, first_ids, places_in_runs
from recloop.core.contracts import MOST_PAGES_AT_ONCE, Pages, Visit, page_keys
from recloop.events import Events
from recloop.random_stream import RandomStream
from recloop.ranking.lists import Lists

Reader = Callable[[Lists, Counts], tuple[Mask, Mask]]
"""From pages and their keys, to the slots that would be looked at, and those then taken."""


def plan_pages(
    visit: Visit,
    wanted: Counts,
    k: int,
    browse: Callable[[Visit, int], Lists],
    read: Reader,
    options: AudienceOptions,
    like_rate: float,
) -> Pages:
    """Browse for each visitor until they have `wanted` engagements, or give up.

    A page is read in a random order that favours its top, and the last is left off at the last
    engagement. A list that replaces a page gets the same looks, so one as good brings as much.
    """
    users, eligibility, wanted = visit.users[wanted > 0], visit.eligibility, wanted[wanted > 0]
    parts = [(users[:0], first_ids(0), np.empty((0, k), np.int32), np.empty((0, k), bool))]
    per_page = k * like_rate if options.choice == "clicks" else PICKS_A_PAGE
    patience, first = np.minimum(PATIENCE * wanted / per_page + SPARE_PAGES, MOST_PAGES_A_VISIT), 0
    while len(users):
        needed = np.sort(wanted)[int(FILLED_AT_ONCE * len(users))] / per_page
        whole = ceil(len(eligibility.live) / k) or 1
        depth = min(2 ** max(ceil(log2(2 * needed)), 0), whole, MOST_PAGES_AT_ONCE)
        browsing = Visit(visit.number, users, eligibility, visit.luck.of(f"pages {len(parts)}"))
        pages = Lists(users.repeat(depth), browse(browsing, depth * k).items.reshape(-1, k))
        numbers = np.tile(first + first_ids(depth), len(users))
        keys = page_keys(pages.users, numbers)
        looked, taken = read(pages, keys)
        gains = taken.sum(axis=1).reshape(-1, depth)
        left = (wanted[:, None] - np.cumsum(gains, axis=1) + gains).ravel()
        opened = (left > 0) & pages.filled[:, 0] & (numbers < patience.repeat(depth))
        last = opened & (left <= gains.ravel())
        looked[last] &= _until(
            taken[last], left[last], keys[last], attention(k, options), visit.luck
        )
        parts.append((pages.users[opened], numbers[opened], pages.items[opened], looked[opened]))

        wanted = wanted - gains.sum(axis=1)
        going_on = (wanted > 0) & pages.filled[depth - 1 :: depth, -1] & (first + depth < patience)
        users, wanted, patience = users[going_on], wanted[going_on], patience[going_on]
        if len(users):
            eligibility = eligibility.among(users, pages.slots(going_on.repeat(depth)[:, None]))
            first += depth
    users, numbers, items, looked = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(users, kind="stable")
    users, numbers = users[order], numbers[order]
    followed = visit.luck.of("adopt").uniform(page_keys(users, numbers)) < options.adoption
    return Pages(users, numbers, items[order], looked[order], followed)


def _until(taken: Mask, left: Counts, keys: Counts, weights: Floats, luck: RandomStream) -> Mask:
    """The slots that are reached before `left` have been taken, in an order drawn by `weights`."""
    turns = -np.log1p(-luck.of("order").table(keys, first_ids(len(weights)))) / (weights + 1e-300)
    ends = np.sort(np.where(taken, turns, np.inf), axis=1)[np.arange(len(left)), left - 1]
    reached: Mask = turns <= ends[:, None]
    return reached


def without_seen(pages: Pages, replaced: Pages, seen: Events) -> Pages:
    """An item that was just `seen` on a list gives way to one from the `replaced` pages."""
    items = pages.items.copy()
    slots = Events(pages.users.repeat(items.shape[1]), items.ravel())
    clashes = np.flatnonzero(slots.isin(seen))
    if len(clashes):
        spare, users = Lists(replaced.users, replaced.items).slots(), slots.users[clashes]
        spare = spare[~spare.isin(seen)]
        places = np.searchsorted(spare.users, users) + places_in_runs(users)
        found = places < np.searchsorted(spare.users, users, side="right")
        items.flat[clashes] = NONE
        items.flat[clashes[found]] = spare.items[places[found]]
    return replace(pages, items=items)
