"""What users come across when nothing is recommended."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from recloop.agents.audience.constants import (
    BROWSE_PASSES,
    ITEMS_A_SLOT,
    LONG_PASS,
    MIX_ATTEMPTS,
    MOST_PAGES,
    PROPOSALS_A_SLOT,
)
from recloop.agents.audience.preferences import Preferences
from recloop.arrays import NONE, Array, Counts, Floats, Ids, Mask
from recloop.compiled import compiled
from recloop.core.contracts import Liking, Visit
from recloop.events import Events
from recloop.random_stream import RandomStream, draw
from recloop.ranking.eligibility import is_barred
from recloop.ranking.lists import Lists
from recloop.ranking.top_k import top_candidates
from recloop.threads import in_pieces

_USERS_AT_ONCE = 2048
Sparse = tuple[Ids, Ids, Floats]


@dataclass(frozen=True)
class Finding:
    """A liking as a share of its ceiling: the chance to stop at an item that is proposed by appeal.

    To propose by visibility alone, and stop by liking, is the same with many more proposals.
    """

    truth: Liking
    preferences: Preferences
    room: float = 1.0
    """A factor on the ceiling."""

    def browse(self, visit: Visit, k: int, visibility: Floats, long: bool = False) -> Lists:
        return browse(visit, k, visibility * self.preferences.plain_odds[1], self, long)

    def liking(self, users: Ids, items: Ids) -> Floats:
        return self._share(self.truth.liking(users, items), users, items)

    def liking_table(self, users: Ids, items: Ids) -> Array:
        return self._share(self.truth.liking_table(users, items), users[:, None], items)

    def _share(self, liking: Array, users: Array, items: Ids) -> Array:
        return np.minimum(liking / (self.room * self.preferences.ceiling(users, items)), 1)


def browse(visit: Visit, k: int, visibility: Floats, truth: Liking, long: bool = False) -> Lists:
    """For each visitor, `k` eligible items drawn one by one in proportion to visibility x liking.

    This is rejection sampling: items are proposed by visibility and accepted by liking.
    `long` says that the items may be many pages' worth.
    """
    live = visit.eligibility.live
    items = np.full((len(visit.users), k), NONE, np.int32)
    if not visibility[live].any():
        return Lists(visit.users, items)
    if long and len(live) < ITEMS_A_SLOT * k:
        return Lists(visit.users, _draw_exactly(visit, visit.users, k, visibility, truth))
    cumulative = np.cumsum(visibility[live]) / visibility[live].sum()
    guide = _guide_table(cumulative)
    # The larger the catalogue, the longer it pays to go on proposing to a user who likes little.
    counts = [PROPOSALS_A_SLOT * k] * BROWSE_PASSES + [LONG_PASS] * (len(live) // (5 * LONG_PASS))

    def fill(piece: slice) -> None:
        rows = np.arange(piece.start, piece.stop)
        for number, count in enumerate(counts):
            luck, users = visit.luck.of(f"browse {number}"), visit.users[rows]
            proposed, bars = _propose(luck.key, users, count, cumulative, guide, live)
            askers = np.repeat(users, count)
            accepted = bars < truth.liking(askers, proposed)
            accepted[accepted] = visit.eligibility.allows(askers[accepted], proposed[accepted])
            _fill(items, rows, proposed, accepted)
            rows = rows[items[rows, -1] == NONE]
            if len(rows) == 0:
                return
        items[rows] = _draw_exactly(visit, visit.users[rows], k, visibility, truth)

    in_pieces(fill, len(items), _USERS_AT_ONCE)
    return Lists(visit.users, items)


def _draw_exactly(visit: Visit, users: Ids, k: int, visibility: Floats, truth: Liking) -> Ids:
    """The same draw by Gumbel top-k over all items, for users who reject most proposals."""
    luck = visit.luck.of("race")

    def perturbed(users: Ids, items: Ids) -> Array:
        rates = visibility[items] * truth.liking_table(users, items)
        with np.errstate(divide="ignore"):
            return np.log(rates) - np.log(1e-30 - np.log1p(-luck.table(users, items)))

    return top_candidates(perturbed, users, visit.eligibility, k, luck).items


@compiled
def _guide_table(cumulative: Floats) -> Counts:
    """For evenly spaced points on 0 to 1, where the search for each would end."""
    guide, column = np.empty(4 * len(cumulative), np.int64), 0
    for point in range(len(guide)):
        while column < len(cumulative) - 1 and cumulative[column] < point / len(guide):
            column += 1
        guide[point] = column
    return guide


@compiled
def _propose(
    key: np.uint64, users: Ids, count: int, cumulative: Floats, guide: Array, live: Ids
) -> tuple[Ids, Floats]:
    """`count` items for each user, and the liking that each needs to be accepted."""
    proposed, bars = np.empty(len(users) * count, np.int32), np.empty(len(users) * count)
    for row, user in enumerate(users):
        for attempt in range(count):
            point = draw(key, user, 2 * attempt)
            column = guide[int(point * len(guide))]
            while column < len(live) - 1 and cumulative[column] <= point:
                column += 1
            proposed[row * count + attempt] = live[column]
            bars[row * count + attempt] = draw(key, user, 2 * attempt + 1)
    return proposed, bars


@compiled
def _fill(items: Ids, rows: Array, proposed: Ids, accepted: Mask) -> None:
    """Append each row's accepted proposals that it does not hold yet."""
    count = len(proposed) // len(rows)
    for index, row in enumerate(rows):
        for attempt in range(index * count, (index + 1) * count):
            if accepted[attempt]:
                for slot in range(items.shape[1]):
                    if items[row, slot] == NONE or items[row, slot] == proposed[attempt]:
                        items[row, slot] = proposed[attempt]
                        break


def browse_until(
    visit: Visit,
    wanted: Counts,
    browse: Callable[[Visit, int], Lists],
    takes: Callable[[Events], Mask],
    repeats: bool = False,
) -> tuple[Events, Events]:
    """What visitors look at and engage with, until each has `wanted` or nothing is left."""
    seen, engaged = [], []
    users, eligibility = visit.users, visit.eligibility
    for page in range(MOST_PAGES):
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


def mix_in_source(
    pages: Lists,
    visit: Visit,
    share: float,
    sources: sparse.csr_matrix,
    offers: sparse.csr_matrix,
    luck: RandomStream,
) -> None:
    """Give about `share` of the slots to items drawn in proportion to `sources` x `offers`.

    `sources` is users x sources, and `offers` is sources x items. A slot for which no eligible
    item turns up keeps the one that it has.
    """
    barred = visit.eligibility.barred
    _mix_in(
        pages.users,
        pages.items,
        share,
        (sources.indptr, sources.indices, sources.data.astype(np.float32, copy=False)),
        (offers.indptr, offers.indices, np.append(0, np.cumsum(offers.data, dtype=np.float64))),
        (barred.indptr, barred.indices),
        luck.key,
    )


@compiled
def _mix_in(
    users: Ids,
    items: Ids,
    share: float,
    sources: Sparse,
    offers: Sparse,
    barred: tuple[Ids, Ids],
    key: np.uint64,
) -> None:
    starts, theirs, weights = sources
    offer_starts, offered, running = offers
    for row, user in enumerate(users):
        own = theirs[starts[user] : starts[user + 1]]
        reached, total = np.empty(len(own)), 0.0
        for place, source in enumerate(own):
            supply = running[offer_starts[source + 1]] - running[offer_starts[source]]
            total += weights[starts[user] + place] * supply
            reached[place] = total
        for slot in range(items.shape[1] if total > 0 else 0):
            step = slot * (2 * MIX_ATTEMPTS + 1)
            if items[row, slot] == NONE or draw(key, user, step) >= share:
                continue
            for attempt in range(MIX_ATTEMPTS):
                point = draw(key, user, step + 2 * attempt + 1) * total
                source = own[np.searchsorted(reached, point, side="right")]
                low, high = offer_starts[source], offer_starts[source + 1]
                point = running[low] + draw(key, user, step + 2 * attempt + 2) * (
                    running[high] - running[low]
                )
                item = offered[low + np.searchsorted(running[low + 1 : high], point, side="right")]
                if item not in items[row] and not is_barred(barred[0], barred[1], user, item):
                    items[row, slot] = item
                    break
