"""What users come across when nothing is recommended."""

import numpy as np

from recloop.arrays import NONE, Array, Floats, Ids, Mask
from recloop.compiled import compiled
from recloop.contracts import Truth, Visit
from recloop.lists import Lists
from recloop.luck import draw
from recloop.ranking import top_candidates
from recloop.threads import in_pieces

_PASSES = 12
_PROPOSALS_A_SLOT = 3
_LONG_PASS = 1000
_USERS_AT_ONCE = 2048


def browse(visit: Visit, k: int, visibility: Floats, truth: Truth) -> Lists:
    """For each visitor, `k` eligible items drawn one by one in proportion to visibility x liking.

    Items are proposed by visibility and accepted by liking, which costs little in any catalogue.
    """
    live = visit.eligibility.live
    items = np.full((len(visit.users), k), NONE, np.int32)
    if not visibility[live].any():
        return Lists(visit.users, items)
    cumulative = np.cumsum(visibility[live]) / visibility[live].sum()
    guide = np.searchsorted(cumulative, np.arange(4 * len(live)) / (4 * len(live)))
    # The larger the catalogue, the longer it pays to go on proposing to a user who likes little.
    counts = [_PROPOSALS_A_SLOT * k] * _PASSES + [_LONG_PASS] * (len(live) // (5 * _LONG_PASS))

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


def _draw_exactly(visit: Visit, users: Ids, k: int, visibility: Floats, truth: Truth) -> Ids:
    """The same draw as a race among all items, for users who turn down nearly every proposal."""
    luck = visit.luck.of("race")

    def speed(users: Ids, items: Ids) -> Array:
        rates = visibility[items] * truth.liking_table(users, items)
        with np.errstate(divide="ignore"):
            return np.log(rates) - np.log(1e-30 - np.log1p(-luck.table(users, items)))

    return top_candidates(speed, users, visit.eligibility, k, luck).items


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
