"""Personalised long-tail promotion (Abdollahpouri, Burke and Mobasher 2019)."""

from typing import Literal

import numpy as np
from pydantic import Field

from recloop.agents.rerankers.balancing import Balancer, BalancingOptions, beats, next_of_group
from recloop.arrays import NONE, Floats, Ids
from recloop.compiled import compiled
from recloop.core.log import Log
from recloop.popularity import HEAD
from recloop.ranking.lists import Candidates, Lists


class PromotionOptions(BalancingOptions):
    weight: float = Field(0.5, ge=0, le=1, description="w: 0 keeps the model's list")


class Promotion(Balancer):
    """Greedily takes the best (1 - w) x score + w x P(group | user) x need, for head and rest."""

    def need(self, k: int) -> Floats:
        """The need for the head (0) or the rest (1), by slots filled and slots of that group."""
        raise NotImplementedError

    def fit(self, log: Log) -> None:
        bands = self.bands(log)
        self._groups = (bands != HEAD).astype(np.int32)
        head_share = log.profiles(bands)[:, HEAD]
        self._interest = np.stack([head_share, 1 - head_share], axis=1)

    def rerank(self, candidates: Candidates, k: int) -> Lists:
        scores = (1 - self.options.weight) * candidates.scaled_scores()
        interest = self.options.weight * self._interest[candidates.users]
        return candidates.pick(
            _promote(candidates.items, scores, self._groups, interest, self.need(k))
        )


class XQuAD(Promotion):
    """Balances the head against the rest, by the user's interest in each: the published xQuAD."""

    class Options(PromotionOptions):
        variant: Literal["smooth", "binary"] = Field(
            "smooth",
            description="A group's bonus fades with its share of the list, or ends at once",
        )

    def need(self, k: int) -> Floats:
        filled, listed = np.indices((k, k))
        share = listed / np.maximum(filled, 1) if self.options.variant == "smooth" else listed > 0
        return np.stack([1.0 - share, 1.0 - share])


@compiled
def _promote(items: Ids, scores: Floats, groups: Ids, interest: Floats, need: Floats) -> Ids:
    k = need.shape[1]
    places = np.full((len(items), k), NONE, np.int32)
    first, listed = np.empty(2, np.int64), np.empty(2, np.int64)
    for row in range(len(items)):
        for group in range(2):
            first[group], listed[group] = next_of_group(items[row], groups, group, -1), 0
        for slot in range(k):
            best, best_value = NONE, 0.0
            for group in range(2):
                if first[group] != NONE:
                    bonus = interest[row, group] * need[group, slot, listed[group]]
                    value = scores[row, first[group]] + bonus
                    if beats(value, first[group], best_value, best):
                        best, best_value = first[group], value
            if best == NONE:
                break
            places[row, slot], group = best, groups[items[row, best]]
            listed[group] += 1
            first[group] = next_of_group(items[row], groups, group, best)
    return places


class LongTailPromotion(Promotion):
    """A bonus outside the head, inferred from Klimashevskaia et al. (2022); compare `xquad`."""

    Options = PromotionOptions

    def need(self, k: int) -> Floats:
        return np.stack([np.zeros((k, k)), np.ones((k, k))])
