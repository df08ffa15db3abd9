"""How well lists and predictions match what users really did."""

from math import nan

import numpy as np

from recloop.arrays import Array, Mask
from recloop.events import Events
from recloop.ranking.lists import Lists

_SUREST = 1e-7  # no chance counts as nearer to 0 or 1 than this


def list_accuracy(lists: Lists, wanted: Events) -> dict[str, float]:
    """`precision`, `recall` and `ndcg` at k, as means over the listed users who want anything.

    An empty slot is a miss.

    >>> lists = Lists(np.int32([0]), np.int32([[7, 8]]))
    >>> found = list_accuracy(lists, Events(np.int32([0]), np.int32([8])))
    >>> {name: round(value, 2) for name, value in found.items()}
    {'precision': 0.5, 'recall': 1.0, 'ndcg': 0.63}
    """
    wanted = wanted.distinct()
    sizes = np.bincount(wanted.users, minlength=lists.users.max(initial=0) + 1)[lists.users]
    if not sizes.any():
        return dict.fromkeys(("precision", "recall", "ndcg"), nan)
    hits = np.zeros(lists.items.shape)
    hits[lists.filled] = lists.slots().isin(wanted)
    hits, sizes, k = hits[sizes > 0], sizes[sizes > 0], lists.items.shape[1]
    gains = 1 / np.log2(2 + np.arange(k))
    return {
        "precision": float(hits.mean()),
        "recall": float((hits.sum(axis=1) / sizes).mean()),
        "ndcg": float((hits @ gains / np.cumsum(gains)[np.minimum(sizes, k) - 1]).mean()),
    }


def pr_auc(labels: Mask, scores: Array) -> float:
    """Average precision: the mean, over positives, of the precision at that score and above.

    Equal scores are one threshold. NaN with no positives.

    >>> pr_auc(np.array([True, False, False, True]), np.array([4, 3, 2, 1]))
    0.75
    """
    if not labels.any():
        return nan
    _, places, sizes = np.unique(-scores, return_inverse=True, return_counts=True)
    positives = np.bincount(places, labels)
    return float((positives * np.cumsum(positives) / np.cumsum(sizes)).sum() / positives.sum())


def rce(labels: Mask, chances: Array, rate: float) -> float:
    """Relative cross-entropy: 100 (naive - CE) / naive, where naive always predicts `rate`.

    0 is no better than the rate, and 100 is perfect. NaN with no rows.

    >>> rce(np.array([True, False]), np.array([0.5, 0.5]), 0.5)
    0.0
    """
    if not len(labels):
        return nan
    naive = _cross_entropy(labels, np.full(len(labels), rate))
    return 100 * (naive - _cross_entropy(labels, chances)) / naive


def _cross_entropy(labels: Mask, chances: Array) -> float:
    chances = chances.astype(np.float64).clip(_SUREST, 1 - _SUREST)
    return float(-np.log(np.where(labels, chances, 1 - chances)).mean())
