"""FA*IR's table: the fewest protected items that each prefix of a list may hold."""

from bisect import bisect_right
from functools import lru_cache

import numpy as np
from scipy.special import bdtr

from recloop.arrays import Counts, Floats


@lru_cache
def minimum_table(k: int, p: float, alpha: float, adjusted: bool) -> Counts:
    """For each prefix i, the alpha quantile of Binomial(i, p).

    Adjusted, it is the strictest such table that rejects a fair ranking with chance at most alpha.

    >>> minimum_table(10, 0.5, 0.1, adjusted=True).tolist()
    [0, 0, 0, 0, 1, 1, 1, 2, 2, 3]
    """
    lengths = np.arange(1, k + 1)[:, None]
    cdf: Floats = bdtr(np.minimum(np.arange(k + 1), lengths), lengths, p)

    def table(level: float) -> Counts:
        # In floating point 1 - 0.9 is below 0.1, which must not count.
        return (cdf < level * (1 - 1e-9)).sum(axis=1)

    if not adjusted:
        return table(alpha)
    # The table changes only where the level passes a value of the CDF.
    levels = [*np.unique(cdf[cdf < alpha]), alpha]
    passing = bisect_right(levels, alpha, key=lambda level: rejection_chance(table(level), p))
    return table(levels[passing - 1])


def rejection_chance(minimums: Counts, p: float) -> float:
    """The exact chance that a ranking drawn with a fair coin of bias p fails the table."""
    surviving = np.ones(1)
    for minimum in minimums:
        surviving = np.convolve(surviving, [1 - p, p])
        surviving[:minimum] = 0
    return float(1 - surviving.sum())
