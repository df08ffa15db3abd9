"""Browsing that starts from the user: the people whom they follow, or their own history."""

import numpy as np
from scipy import sparse

from recloop.arrays import NONE, Floats, Ids
from recloop.compiled import compiled
from recloop.contracts import Visit
from recloop.eligibility import is_barred
from recloop.lists import Lists
from recloop.luck import Luck, draw

_ATTEMPTS = 12


def divert(
    pages: Lists,
    visit: Visit,
    share: float,
    sources: sparse.csr_matrix,
    offers: sparse.csr_matrix,
    luck: Luck,
) -> None:
    """Give about `share` of the slots to items drawn in proportion to `sources` x `offers`.

    `sources` is users x sources, and `offers` is sources x items. A slot for which no eligible
    item turns up keeps the one that it has.
    """
    barred = visit.eligibility.barred
    _divert(
        pages.users,
        pages.items,
        share,
        (sources.indptr, sources.indices, sources.data.astype(np.float32, copy=False)),
        (offers.indptr, offers.indices, np.append(0, np.cumsum(offers.data, dtype=np.float64))),
        (barred.indptr, barred.indices),
        luck.key,
    )


Sparse = tuple[Ids, Ids, Floats]


@compiled
def _divert(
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
            step = slot * (2 * _ATTEMPTS + 1)
            if items[row, slot] == NONE or draw(key, user, step) >= share:
                continue
            for attempt in range(_ATTEMPTS):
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
