"""From a model's scores to each user's best eligible items. Every model is ranked here."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from recloop.arrays import NONE, Array, Counts, Ids, Singles
from recloop.compiled import compiled
from recloop.errors import InputError
from recloop.random_stream import RandomStream, draw_bits
from recloop.ranking.eligibility import Eligibility
from recloop.ranking.lists import Candidates
from recloop.threads import in_pieces

_BLOCK_CELLS = 200_000  # scores that stay in the CPU's cache between scoring and selection
_FEWEST_ROWS = 32  # below this, reading the model's item table for each block costs more
_INFINITY = 0x7F800000  # the bits of float32 infinity


def top_candidates(
    score: Callable[[Ids, Ids], Array],
    users: Ids,
    eligibility: Eligibility,
    count: int,
    luck: RandomStream,
) -> Candidates:
    """The `count` best eligible items of each user, best first, with ties broken by `luck`.

    A score of minus infinity keeps an item off the list. If `score` is a method of an object
    whose `thread_safe` is true, several blocks of users may be scored at once.
    """
    live = eligibility.live
    best = Candidates.none(users, count)
    step = max(_FEWEST_ROWS, _BLOCK_CELLS // max(len(live), 1))

    def rank(rows: slice) -> None:
        scores = np.require(score(users[rows], live), np.float32, ["C", "W", "O"])
        expected = len(users[rows]), len(live)
        if scores.shape != expected:
            raise InputError(f"scores have the shape {scores.shape}, not users x items, {expected}")
        eligibility.strike_out(users[rows], scores)
        if not _select(scores, users[rows], live, luck.key, best.items[rows], best.scores[rows]):
            raise InputError("scores hold NaN or infinity")

    together = getattr(getattr(score, "__self__", None), "thread_safe", False)
    in_pieces(rank, len(users) if len(live) else 0, step, together)
    return best


def top_of_shortlists(
    shortlists: sparse.csr_matrix,
    users: Ids,
    eligibility: Eligibility,
    count: int,
    luck: RandomStream,
) -> Candidates:
    """As `top_candidates`, among only the items that have a score in each user's row."""
    best = Candidates.none(users, count)
    allowed = eligibility.allows(np.repeat(users, np.diff(shortlists.indptr)), shortlists.indices)
    scores = np.where(allowed, shortlists.data, -np.inf).astype(np.float32)
    _select_rows(
        shortlists.indptr, shortlists.indices, scores, users, luck.key, best.items, best.scores
    )
    return best


@compiled
def _select_rows(
    starts: Ids, listed: Ids, scores: Singles, users: Ids, key: np.uint64, items: Ids, best: Singles
) -> None:
    for row in range(len(users)):
        own, one = slice(starts[row], starts[row + 1]), slice(row, row + 1)
        _select(scores[own].reshape(1, -1), users[one], listed[own], key, items[one], best[one])


@compiled
def _select(
    scores: Singles, users: Ids, live: Ids, key: np.uint64, items: Ids, best: Singles
) -> bool:
    """Fill `items` and `best` row by row. False if a score is NaN or plus infinity."""
    width, count = scores.shape[1], items.shape[1]
    all_bits = scores.view(np.int32)
    peaks = np.empty(max(64, count * 3 // 16 * 16), np.int32)
    lanes = np.empty(len(peaks) + 1, np.int32)
    columns = np.empty(width + 1, np.int32)
    keys = np.empty(width, np.int64)
    for row, user in enumerate(users):
        bits = all_bits[row]
        if not _find_peaks(bits, peaks):
            return False
        found = _gather(bits, peaks, count, lanes, columns)
        for index in range(found):
            column = columns[index]
            tie_break = np.int64(draw_bits(key, user, live[column]) >> np.uint64(32))
            keys[index] = (np.int64(_ordered(bits[column])) << 32) | tie_break
        if found > 2 * count:
            found = _keep_largest(keys[:found], columns, count)
        for index in range(found):
            place = _count_from(keys[:found], keys[index] + 1)
            while place < count and items[row, place] != NONE:  # equal keys
                place += 1
            if place < count:
                items[row, place] = live[columns[index]]
                best[row, place] = scores[row, columns[index]]
    return True


@compiled
def _ordered(bits: np.int32) -> np.int32:
    """An integer that sorts as the float32 with these bits does; integers compare faster."""
    size = np.int32(bits & 0x7FFFFFFF)
    return np.int32(size if bits >= 0 or size > _INFINITY else -size)


@compiled
def _find_peaks(bits: Ids, peaks: Ids) -> bool:
    """Split the row into interleaved lanes, so that their maxima bound the top k."""
    for lane in range(len(peaks)):
        peaks[lane] = -_INFINITY
    for start in range(0, len(bits), len(peaks)):
        block = bits[start : start + len(peaks)]
        for lane in range(len(block)):
            peaks[lane] = max(peaks[lane], _ordered(block[lane]))
    return _count_from(peaks, _INFINITY) == 0


@compiled
def _gather(bits: Ids, peaks: Ids, count: int, lanes: Ids, columns: Ids) -> int:
    """Collect a few more columns than `count`, among which are the best `count`.

    If `count` lanes peak at a bar or higher, so do that many scores, and all in those lanes.
    """
    bar = _bar(peaks, count, 1 - _INFINITY)
    passed = 0
    for lane in range(len(peaks)):
        lanes[passed] = lane
        passed += peaks[lane] >= bar
    found = 0
    for start in range(0, len(bits), len(peaks)):
        for lane in lanes[:passed]:
            column = start + lane
            if column >= len(bits):
                break
            columns[np.uint64(found)] = column
            found += int(_ordered(bits[np.uint64(column)]) >= bar)
    return found


@compiled
def _keep_largest(keys: Counts, columns: Ids, count: int) -> int:
    """Drop most of the keys that are not among the largest `count`, as after a wide tie."""
    bar = _bar(keys, count, -(2**63) + 1)
    kept = 0
    for index in range(len(keys)):
        if keys[index] >= bar:
            keys[kept], columns[kept] = keys[index], columns[index]
            kept += 1
    return kept


@compiled
def _bar(values: Array, count: int, floor: int) -> int:
    """A bar, at least `floor`, that `count` of the values reach, and not many more."""
    low, high = values[0], values[0]
    for index in range(len(values)):
        low, high = min(low, values[index]), max(high, values[index])
    low, high = max(low, floor), max(high, floor)
    while low < high:
        middle = (low >> 1) + (high >> 1) + ((low | high) & 1)
        reached = _count_from(values, middle)
        if reached < count:
            high = middle - 1
        elif reached > count + count // 16:
            low = middle
        else:
            return int(middle)
    return int(low)


@compiled
def _count_from(values: Array, bar: int) -> int:
    reached = 0
    for index in range(len(values)):
        reached += values[index] >= bar
    return reached
