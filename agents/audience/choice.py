"""Choice models: what a user looks at on a page, and what they take.

`clicks` is the position-based model (Craswell et al. 2008), `logit` a multinomial logit with an
outside option, and `rank` the acceptance by rank of Mansoury et al. (2020).
"""

from dataclasses import dataclass

import numpy as np

from recloop.agents.audience.constants import POSITION_BIAS
from recloop.agents.audience.options import AudienceOptions
from recloop.arrays import Array, Floats, Mask, first_ids
from recloop.random_stream import RandomStream
from recloop.ranking.lists import Lists


def attention(k: int, options: AudienceOptions) -> Floats:
    """The chance that each rank is looked at."""
    if options.choice == "rank":
        weights = np.exp(-options.rank_decay * np.arange(k))
        return weights / weights.sum()
    bias = POSITION_BIAS if options.position_bias is None else options.position_bias
    return chance_of_a_look(1 + np.arange(k), bias)


def chance_of_a_look(ranks: Array, bias: float) -> Floats:
    return np.log2(1.0 + ranks) ** -bias


def look(
    pages: Lists, keys: Array, care: Floats, options: AudienceOptions, luck: RandomStream
) -> Mask:
    """Which slots are looked at. A page's draws go by its key, and `care` scales attention."""
    k = pages.items.shape[1]
    chances = attention(k, options) * care[:, None]
    if options.choice != "rank":
        return pages.filled & (luck.of("look").table(keys, first_ids(k)) < chances)
    point, reached = luck.of("look").uniform(keys)[:, None], np.cumsum(chances, axis=1)
    return pages.filled & (np.diff(point < reached, axis=1, prepend=False))


@dataclass(frozen=True)
class Opinions:
    """For each item looked at: the chance of liking it, and the pair's private draw on 0..1."""

    liking: Floats
    private: Floats

    @property
    def liked(self) -> Mask:
        return self.private < self.liking

    @property
    def delight(self) -> Floats:
        """Uniform on 0..1, among the liked and among the rest, and higher for the better liked."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(
                self.liked, 1 - self.private / self.liking, (1 - self.private) / (1 - self.liking)
            )


def take(
    keys: Array, looked: Mask, opinions: Opinions, options: AudienceOptions, luck: RandomStream
) -> Mask:
    """Which of the slots that were looked at bring an engagement."""
    if options.choice == "rank":
        return looked
    taken = np.zeros_like(looked)
    if options.choice == "clicks":
        taken[looked] = opinions.liked
        return taken
    # The least of exponential times is a logit draw: rates are the odds of liking, and 1 for none.
    times = np.full(looked.shape, np.inf)
    with np.errstate(divide="ignore"):
        times[looked] = -np.log1p(-opinions.private) * (1 - opinions.liking) / opinions.liking
    nothing = -np.log1p(-luck.of("nothing").uniform(keys))
    taken[np.arange(len(times)), times.argmin(axis=1)] = times.min(axis=1) < nothing
    return taken
