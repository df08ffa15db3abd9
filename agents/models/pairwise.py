"""An epoch of BPR in which events have weights, which `implicit` has no way to give them."""

from math import exp

import numpy as np
from scipy import sparse

from recloop.arrays import Ids, Singles, first_ids
from recloop.compiled import vectorised
from recloop.eligibility import is_barred


def weighted_epoch(
    matrix: sparse.csr_matrix,
    weights: Singles,
    users: Singles,
    items: Singles,
    rates: tuple[float, float],
    generator: np.random.Generator,
) -> None:
    """Take `implicit`'s steps on pairs drawn by their item's weight, against items by popularity.

    `rates` are the learning rate and the regularisation. An item's last factor is its bias.
    """
    owners = np.repeat(first_ids(matrix.shape[0]), np.diff(matrix.indptr))
    copies = (weights[matrix.indices] + generator.random(matrix.nnz)).astype(np.int64)
    drawn = generator.permutation(np.repeat(np.arange(matrix.nnz), copies))
    others = generator.choice(matrix.indices, len(drawn))
    triples = np.stack([owners[drawn], matrix.indices[drawn], others], axis=1)
    _descend(triples, matrix.indptr, matrix.indices, users, items, *map(np.float32, rates))


@vectorised
def _descend(
    triples: Ids,
    starts: Ids,
    had: Ids,
    users: Singles,
    items: Singles,
    rate: np.float32,
    penalty: np.float32,
) -> None:
    size = users.shape[1]
    for user, liked, other in triples:
        if is_barred(starts, had, user, other):
            continue
        lead = np.float32(0)
        for f in range(size):
            lead += users[user, f] * (items[liked, f] - items[other, f])
        doubt = np.float32(1 / (1 + exp(lead)))
        for f in range(size):
            own, gap = users[user, f], items[liked, f] - items[other, f]
            users[user, f] += rate * (doubt * gap - penalty * own)
            items[liked, f] += rate * (doubt * own - penalty * items[liked, f])
            items[other, f] -= rate * (doubt * own + penalty * items[other, f])
        users[user, size - 1] = 1
