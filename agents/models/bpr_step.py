"""An epoch of LearnBPR (Rendle et al. 2009): stochastic gradient ascent on sampled triples."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from recloop.arrays import Ids, Singles
from recloop.compiled import compiled, vectorised
from recloop.luck import Luck, draw_bits

_BLOCK = 1024  # triples drawn at a time, so that they stay in the cache


def epoch_triples(
    luck: Luck, positives: Ids, negatives: Ids, matrix: sparse.csr_matrix
) -> Iterator[Ids]:
    """Blocks of (user, engaged item, other item) rows: as many draws as there are `positives`.

    Each takes a (user, item) row of `positives` and one of the `negatives`, with replacement. If
    the user has that item in `matrix` the draw is dropped, so no valid triple gains on another.
    """
    for first in range(0, len(positives), _BLOCK):
        count = min(_BLOCK, len(positives) - first)
        drawn = _draw(luck.key, first, count, positives, negatives)
        yield _valid(drawn, matrix.indptr, matrix.indices)


@compiled
def _draw(key: np.uint64, first: int, count: int, positives: Ids, negatives: Ids) -> Ids:
    triples = np.empty((count, 3), np.int32)
    for row in range(count):
        bits = draw_bits(key, first, row)
        pair = _below(bits >> np.uint64(32), len(positives))
        triples[row, 0], triples[row, 1] = positives[pair, 0], positives[pair, 1]
        triples[row, 2] = negatives[_below(bits & np.uint64(0xFFFFFFFF), len(negatives))]
    return triples


@compiled
def _valid(triples: Ids, starts: Ids, had: Ids) -> Ids:
    # Binary searches in lockstep: one at a time, each would wait on its own cache misses.
    lows, lengths = np.empty((2, len(triples)), np.uint64)
    for row in range(len(triples)):
        user = triples[row, 0]
        lows[row], lengths[row] = starts[user], starts[user + 1] - starts[user]
    for _ in range(int(np.ceil(np.log2(lengths.max())))):
        for row in range(len(triples)):
            half = lengths[row] >> np.uint64(1)
            lows[row] += half * np.uint64(had[lows[row] + half] <= triples[row, 2])
            lengths[row] -= half
    kept = 0
    for row in range(len(triples)):
        for column in range(3):
            triples[kept, column] = triples[row, column]
        kept += had[lows[row]] != triples[row, 2]
    return triples[:kept]


@compiled
def _below(bits: np.uint64, limit: int) -> np.uint64:
    """32 random bits as a number below `limit`, without a division (Lemire 2019)."""
    return (bits * np.uint64(limit)) >> np.uint64(32)


@vectorised
def ascend(
    triples: Ids, users: Singles, items: Singles, rate: np.float32, penalty: np.float32
) -> None:
    """A step up ln sigmoid(score of the engaged item - score of the other) for each triple in turn.

    An item's last factor is its bias, and a user's stays 1.
    """
    last, kept, one = users.shape[1] - 1, np.float32(1) - rate * penalty, np.float32(1)
    for row in range(len(triples)):
        user, liked, other = users[triples[row, 0]], items[triples[row, 1]], items[triples[row, 2]]
        lead = liked[last] - other[last]
        for f in range(last):
            lead += user[f] * (liked[f] - other[f])
        step = rate / (one + np.exp(lead))
        for f in range(last):
            own, up, down = user[f], liked[f], other[f]
            user[f] = kept * own + step * (up - down)
            liked[f] = kept * up + step * own
            other[f] = kept * down - step * own
        liked[last] = kept * liked[last] + step
        other[last] = kept * other[last] - step
