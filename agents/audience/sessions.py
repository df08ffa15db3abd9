"""A visit of several pages: as many as the user would browse alone to have their fill."""

from collections.abc import Callable

import numpy as np

from recloop.agents.audience.choice import attention
from recloop.agents.audience.constants import DEEPER, MOST_PAGES_A_VISIT
from recloop.agents.audience.options import AudienceOptions
from recloop.arrays import NONE, Counts, Floats, Ids, Mask, first_ids, places_in_runs
from recloop.core.contracts import Pages, Visit, page_keys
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
) -> Pages:
    """Browse for each visitor until they have `wanted` engagements, or nothing is left.

    A page is read in a random order that favours its top, and the last is left off at the last
    engagement. A list that replaces a page gets the same looks, so one as good brings as much.
    """
    users, eligibility, wanted = visit.users[wanted > 0], visit.eligibility, wanted[wanted > 0]
    parts = [(users[:0], first_ids(0), np.empty((0, k), np.int32), np.empty((0, k), bool))]
    first, depth = 0, 1
    while len(users) and first < MOST_PAGES_A_VISIT:
        browsing = Visit(visit.number, users, eligibility, visit.luck.of(f"page {first}"))
        pages = Lists(users.repeat(depth), browse(browsing, depth * k).items.reshape(-1, k))
        numbers = np.tile(first + first_ids(depth), len(users))
        keys = page_keys(pages.users, numbers)
        looked, taken = read(pages, keys)
        gains = taken.sum(axis=1).reshape(-1, depth)
        left = (wanted[:, None] - np.cumsum(gains, axis=1) + gains).ravel()
        opened = (left > 0) & pages.filled[:, 0]
        last = opened & (left <= gains.ravel())
        looked[last] &= _until(
            taken[last], left[last], keys[last], attention(k, options), visit.luck
        )
        parts.append((pages.users[opened], numbers[opened], pages.items[opened], looked[opened]))

        wanted = wanted - gains.sum(axis=1)
        going_on = (wanted > 0) & pages.filled[depth - 1 :: depth, -1]
        users, wanted = users[going_on], wanted[going_on]
        if len(users):
            eligibility = eligibility.among(users, pages.slots(going_on.repeat(depth)[:, None]))
            first += depth
            depth = int(min(DEEPER * depth, np.ceil(wanted.max() / (k * options.like_rate)) + 1))
    users, numbers, items, looked = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(users, kind="stable")
    users, numbers = users[order], numbers[order]
    followed = visit.luck.of("adopt").uniform(page_keys(users, numbers)) < options.adoption
    return Pages(users, numbers, items[order], looked[order], followed, followed)


def _until(taken: Mask, left: Counts, keys: Counts, weights: Floats, luck: RandomStream) -> Mask:
    """The slots that are reached before `left` have been taken, in an order drawn by `weights`."""
    turns = -np.log1p(-luck.of("order").table(keys, first_ids(len(weights)))) / (weights + 1e-300)
    ends = np.sort(np.where(taken, turns, np.inf), axis=1)[np.arange(len(left)), left - 1]
    reached: Mask = turns <= ends[:, None]
    return reached


def without_seen(pages: Pages, spare: Events, seen: Events) -> Ids:
    """The pages' items. One that was just `seen` on a list gives way to a `spare` one.

    The spares are those of the pages that the lists replaced, so there are always enough.
    """
    items, pairs = pages.items.copy(), seen.pairs()
    slots = Events(pages.users.repeat(items.shape[1]), items.ravel())
    clashes = np.flatnonzero(np.isin(slots.pairs(), pairs))
    if len(clashes):
        spare, users = spare[~np.isin(spare.pairs(), pairs)], slots.users[clashes]
        places = np.searchsorted(spare.users, users) + places_in_runs(users)
        owners = np.append(spare.users, NONE)[places.clip(max=len(spare))]
        items.flat[clashes] = np.where(
            owners == users, np.append(spare.items, NONE)[places.clip(max=len(spare))], NONE
        )
    return items
