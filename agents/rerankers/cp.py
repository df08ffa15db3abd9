"""Calibrated Popularity (Abdollahpouri et al. 2021)."""

import numpy as np
from pydantic import Field

from recloop.agents.rerankers.balancing import Balancer, BalancingOptions, beats, next_of_group
from recloop.arrays import NONE, Floats, Ids
from recloop.compiled import compiled
from recloop.core.log import Log
from recloop.popularity import divergence_term
from recloop.ranking.lists import Candidates, Lists


class CalibratedPopularity(Balancer):
    """Gives each list the mix of head, mid and tail that the user's own history has.

    Greedily maximises (1 - w) x the sum of scores - w x JSD(profile, list).
    """

    class Options(BalancingOptions):
        weight: float = Field(0.9, ge=0, le=1, description="w: 0 keeps the model's list")

    options: Options

    def fit(self, log: Log) -> None:
        self._bands = self.bands(log)
        self._profiles = log.profiles(self._bands)

    def rerank(self, candidates: Candidates, k: int) -> Lists:
        scores, profiles = candidates.scaled_scores(), self._profiles[candidates.users]
        return candidates.pick(
            _calibrate(candidates.items, scores, self._bands, profiles, self.options.weight, k)
        )


@compiled
def added_divergence(wanted: float, listed: int, slot: int) -> float:
    """What giving this slot to a band adds. The other terms are the same whichever band gets it."""
    taken, left = (listed + 1) / (slot + 1), listed / (slot + 1)
    return divergence_term(wanted, taken) - divergence_term(wanted, left)


@compiled
def _calibrate(
    items: Ids, scores: Floats, bands: Ids, profiles: Floats, weight: float, k: int
) -> Ids:
    places = np.full((len(items), k), NONE, np.int32)
    first, listed = np.empty(3, np.int64), np.empty(3, np.int64)
    for row in range(len(items)):
        for band in range(3):
            first[band], listed[band] = next_of_group(items[row], bands, band, -1), 0
        for slot in range(k):
            best, best_value = NONE, 0.0
            for band in range(3):
                if first[band] == NONE:
                    continue
                added = added_divergence(profiles[row, band], listed[band], slot)
                value = (1 - weight) * scores[row, first[band]] - weight * added
                if beats(value, first[band], best_value, best):
                    best, best_value = first[band], value
            if best == NONE:
                break
            places[row, slot], band = best, bands[items[row, best]]
            listed[band] += 1
            first[band] = next_of_group(items[row], bands, band, best)
    return places
