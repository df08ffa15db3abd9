"""Scores divided by a power of popularity (Zhu et al. 2021)."""

from math import inf

import numpy as np
from pydantic import Field

from recloop.agents.rerankers.balancing import Balancer, BalancingOptions, keep_best
from recloop.arrays import NONE, Floats, Ids
from recloop.compiled import compiled
from recloop.core.log import Log
from recloop.ranking.lists import Candidates, Lists


class Discount(Balancer):
    """Divides each score by (popularity + 1)^a."""

    class Options(BalancingOptions):
        exponent: float = Field(0.25, ge=0, le=10, description="a: 0 keeps the model's list")
        rise_over: int = Field(1, ge=1, description="Rounds in which a rises evenly to its value")

    options: Options

    def fit(self, log: Log) -> None:
        owners = self.owners(log.data)
        self._popularity = np.bincount(owners, log.item_counts)[owners]

    def rerank(self, candidates: Candidates, k: int) -> Lists:
        options = self.options
        rounds_on = candidates.round - options.from_round + 1 if candidates.round else inf
        exponent = options.exponent * min(rounds_on / options.rise_over, 1)
        factors = (self._popularity + 1) ** -exponent
        return candidates.pick(_best(candidates.items, candidates.scaled_scores(), factors, k))


@compiled
def _best(items: Ids, scores: Floats, factors: Floats, k: int) -> Ids:
    places = np.full((len(items), k), NONE, np.int32)
    values = np.full((len(items), k), -np.inf)
    for row in range(len(items)):
        for place in range(items.shape[1]):
            item = items[row, place]
            if item != NONE:
                keep_best(values, places, row, scores[row, place] * factors[item], place)
    return places
