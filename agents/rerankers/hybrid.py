"""Calibration for each user, and a price on exposure for the platform as a whole."""

import numpy as np
from pydantic import Field

from recloop.agents.rerankers.balancing import Balancer, BalancingOptions, beats, keep_best
from recloop.agents.rerankers.cp import added_divergence
from recloop.arrays import NONE, Floats, Ids, first_ids
from recloop.compiled import compiled
from recloop.core.log import Log
from recloop.ranking.lists import Candidates, Lists
from recloop.threads import in_pieces

_LEAST_STAKE, _MOST_STAKE = 0.25, 4.0
_PIECE = 4096


class Hybrid(Balancer):
    """CP on scores less b x log(1 + the item's slots in all this round's lists).

    CP keeps each user's mix of head, mid and tail, while the price spreads exposure within each.
    Prices start from the model's own lists, and are averaged over passes, so that they settle.
    """

    class Options(BalancingOptions):
        weight: float = Field(0.85, ge=0, le=1, description="w, as in cp")
        price: float = Field(0.06, ge=0, le=100, description="b: the price of exposure")
        passes: int = Field(4, ge=1, le=100, description="Times that the lists are made and priced")
        stakes: bool = Field(True, description="Change least the lists that the model is surest of")

    options: Options
    _earlier: tuple[int | None, Ids] = None, first_ids(0)
    """A round, and the items of the lists that have been made in it so far."""

    @property
    def weighs_all_lists(self) -> bool:
        return self.options.price > 0

    def fit(self, log: Log) -> None:
        self._bands, self._owners = self.bands(log), self.owners(log.data)
        self._profiles = log.profiles(self._bands)

    def rerank(self, candidates: Candidates, k: int) -> Lists:
        scores, profiles = candidates.scaled_scores(), self._profiles[candidates.users]
        if self.options.stakes:
            scores *= stakes(candidates)[:, None]
        listed, prices = candidates.items[:, :k], np.zeros(len(self._owners))
        places = np.empty((len(scores), k), np.int32)

        def make_lists(rows: slice) -> None:
            items, weight = candidates.items[rows], self.options.weight
            places[rows] = _calibrate(
                items, scores[rows], prices, self._bands, profiles[rows], weight, k
            )

        round, earlier = self._earlier
        earlier = earlier if round and round == candidates.round else earlier[:0]
        for number in range(1, self.options.passes + 1):
            prices += (self._prices(np.append(earlier, listed)) - prices) / number
            in_pieces(make_lists, len(scores), _PIECE)
            listed = candidates.pick(places).items
        self._earlier = candidates.round, np.append(earlier, listed)
        return Lists(candidates.users, listed)

    def _prices(self, listed: Ids) -> Floats:
        owners = self._owners
        slots = np.bincount(owners[listed[listed != NONE]], minlength=owners.max() + 1)
        return self.options.price * np.log1p(slots[owners])


def stakes(candidates: Candidates) -> Floats:
    """How much each user has to lose from a change of list, where the median user has 1.

    Scaling to 0..1 hides that. Engagement rises faster than the score, so the stake is the range
    of a user's squared scores, counted from the lowest of anyone's.
    """
    lengths = (candidates.items != NONE).sum(axis=1)
    tops = candidates.scores[:, 0].astype(np.float64)
    ends = candidates.scores[np.arange(len(tops)), lengths - 1].astype(np.float64)
    ranked = (lengths > 0) & (tops > ends)
    if not ranked.any():
        return np.ones(len(tops))
    floor = ends[ranked].min()
    ranges = (tops - ends) * (tops + ends - 2 * floor)
    return np.clip(ranges / np.median(ranges[ranked]), _LEAST_STAKE, _MOST_STAKE)


@compiled
def _calibrate(
    items: Ids, scores: Floats, prices: Floats, bands: Ids, profiles: Floats, weight: float, k: int
) -> Ids:
    """CP's greedy step, for candidates that prices have put out of order. CP's own is faster."""
    places = np.full((len(items), k), NONE, np.int32)
    values, origins = np.empty((3, k)), np.empty((3, k), np.int32)
    listed = np.empty(3, np.int64)
    for row in range(len(items)):
        values[:], origins[:], listed[:] = -np.inf, NONE, 0
        for place in range(items.shape[1]):
            item = items[row, place]
            if item != NONE:
                keep_best(values, origins, bands[item], scores[row, place] - prices[item], place)
        for slot in range(k):
            best, best_band, best_value = NONE, 0, 0.0
            for band in range(3):
                place = origins[band, listed[band]]
                if place != NONE:
                    added = added_divergence(profiles[row, band], listed[band], slot)
                    value = (1 - weight) * values[band, listed[band]] - weight * added
                    if beats(value, place, best_value, best):
                        best, best_band, best_value = place, band, value
            places[row, slot] = best
            listed[best_band] += best != NONE
    return places
