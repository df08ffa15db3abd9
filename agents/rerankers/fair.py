"""FA*IR (Zehlike et al. 2017)."""

from bisect import bisect_right
from functools import lru_cache

import numpy as np
from pydantic import Field
from scipy.special import bdtr

from recloop.agents.rerankers.balancing import Balancer, BalancingOptions, next_of_group
from recloop.arrays import NONE, Counts, Floats, Ids
from recloop.compiled import compiled
from recloop.core.log import Log
from recloop.data.dataset import Dataset
from recloop.errors import InputError, unknown
from recloop.popularity import HEAD, TAIL
from recloop.ranking.lists import Candidates, Lists


class Fair(Balancer):
    """Guarantees protected items a minimum number of places in every prefix of the list."""

    class Options(BalancingOptions):
        protected: str = Field(
            "mid+tail",
            description='"mid+tail", "tail", or an attribute such as "item.genres=Horror"',
        )
        p: float = Field(0.9, ge=0, le=1, description="Share of protected items that is aimed at")
        alpha: float = Field(0.1, gt=0, lt=1, description="Chance of rejecting a fair ranking")
        adjusted: bool = Field(
            True, description="Hold alpha for the whole list, not for each prefix"
        )

    options: Options

    def check(self, data: Dataset) -> None:
        super().check(data)
        self.fit(Log(data))

    def attributes(self, data: Dataset) -> set[str]:
        return {self.options.protected.partition("=")[0].partition(".")[2]}

    def fit(self, log: Log) -> None:
        protected = self.options.protected
        if protected == "mid+tail":
            chosen = self.bands(log) != HEAD
        elif protected == "tail":
            chosen = self.bands(log) == TAIL
        elif protected.startswith(("item.", "creator.")) and "=" in protected:
            key, _, label = protected.partition("=")
            groups = log.data.groups(key)
            if label not in groups:
                raise unknown(f"value of {key}", label, list(groups)[:50])
            chosen = log.data.marks(key, groups[label])
        else:
            raise InputError(
                f'fair cannot protect "{protected}". Use "mid+tail", "tail", '
                'or an item or creator attribute, as in "item.genres=Horror"'
            )
        self._protected = chosen.astype(np.int32)

    def rerank(self, candidates: Candidates, k: int) -> Lists:
        minimums = minimum_table(k, self.options.p, self.options.alpha, self.options.adjusted)
        places, short = _merge(candidates.items, self._protected, minimums)
        remarks = {"had too few protected candidates to meet FA*IR's minimums": short}
        if not minimums.any():
            remarks["were unchanged, since FA*IR's minimums are all 0 at this k, p and alpha"] = (
                len(places)
            )
        return candidates.pick(places, remarks)


@compiled
def _merge(items: Ids, protected: Ids, minimums: Counts) -> tuple[Ids, int]:
    places = np.full((len(items), len(minimums)), NONE, np.int32)
    shortfalls = 0
    for row in range(len(items)):
        other = next_of_group(items[row], protected, 0, -1)
        favoured = next_of_group(items[row], protected, 1, -1)
        listed, short = 0, False
        for slot in range(len(minimums)):
            due = listed < minimums[slot]
            if favoured != NONE and (due or other == NONE or favoured < other):
                places[row, slot] = favoured
                favoured = next_of_group(items[row], protected, 1, favoured)
                listed += 1
            elif other != NONE:
                places[row, slot] = other
                other = next_of_group(items[row], protected, 0, other)
                short |= due
        shortfalls += short
    return places, shortfalls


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
