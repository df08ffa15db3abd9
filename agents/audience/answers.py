"""What is known of real responses, beyond a log's engagements: likes, a trial, impressions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recloop.agents.audience.choice import attention, chance_of_a_look
from recloop.agents.audience.constants import (
    FEW_ENGAGEMENTS,
    LIKE_RATE,
    LIKE_RATE_IN_TIME,
    LIKES_SAMPLED,
    LOWEST_LIKE_RATE,
    PRIOR_PAIRS,
)
from recloop.agents.audience.options import AudienceOptions
from recloop.agents.audience.position import fit_position_bias
from recloop.arrays import Floats
from recloop.data.dataset import Dataset
from recloop.data.trial import Trial
from recloop.events import Events
from recloop.random_stream import RandomStream


@dataclass(frozen=True)
class Answers:
    """Those that bear on one inventory."""

    log: Events
    """The inventory's own."""
    likes: Events | None = None
    trial: Trial | None = None
    impressions: Trial | None = None
    had: float = 0.0
    """The share of the log's popularity that a user has engaged with, on average."""

    @classmethod
    def of(cls, data: Dataset, own: Dataset, listed: bool = True, logged: bool = True) -> "Answers":
        """Likes and a trial are of what is `listed`, and impressions of what is `logged`."""
        impressions = None
        if logged and data.impressions and data.ignored:
            shown = Events.join([data.events, data.ignored])
            impressions = Trial(shown, np.arange(len(shown)) < len(data.events))
        pairs = own.matrix()
        counts = np.bincount(pairs.indices).astype(np.float64)
        had = counts @ counts / (pairs.nnz * np.count_nonzero(own.user_counts))
        likes, trial = (data.likes, data.trial) if listed else (None, None)
        return cls(own.events, likes, trial, impressions, float(had))

    @cached_property
    def position_bias(self) -> float | None:
        """By the trial's ranks, or else the log's. None if neither shows one."""
        fits = (fit_position_bias(own) for own in (self.trial, self.impressions) if own)
        return next((bias for bias in fits if bias is not None), None)

    @cached_property
    def randomised(self) -> Trial | None:
        """The trial. Random pairs of the likes are one too, and so are logged propensities."""
        if self.likes:
            shown = _random_pairs(self.log)
            return Trial(shown, shown.isin(self.likes))
        logged = self.impressions and self.impressions.shown.propensities is not None
        return self.trial or (self.impressions if logged else None)

    def notes(self, options: AudienceOptions, k: int, whole_pages: bool) -> list[str]:
        """What these answers settle, in words."""
        found, settled = [], self.settle(options, k, whole_pages)
        if self.likes:
            found.append(f"Users answer by the {len(self.likes):,} known likes.")
        elif trial := self.randomised:
            source = "a trial" if self.trial else "the log's propensities, as a trial"
            found.append(f"Liking is calibrated by {source} of {len(trial.shown):,} pairs.")
            if (count := trial.engaged.sum()) < FEW_ENGAGEMENTS:
                found.append(f"With only {count} engagements in it, the defaults still weigh much.")
        if options.like_rate is None and (self.impressions or self.randomised):
            limit = ", its limit" * (settled.like_rate in (LOWEST_LIKE_RATE, 0.9))
            cause = "By those answers, among items as popular as the log's,"
            if self.impressions:
                cause = f"As {self.impressions.engaged.mean():.1%} of impressions were taken,"
            found.append(f"{cause} audience.like_rate is {settled.like_rate:.3g}{limit}.")
        ranked = any(own and own.shown.ranks is not None for own in (self.trial, self.impressions))
        if ranked and options.position_bias is None:
            found.append(
                "The ranks show no clear fall in response for the same item and page, so "
                "audience.position_bias keeps its default."
                if self.position_bias is None
                else f"By the ranks, audience.position_bias is {self.position_bias:.2f}."
            )
        return found

    def looks(self, shown: Events) -> Floats:
        """The chance that each was looked at: 1, unless ranks show a position bias."""
        if shown.ranks is None or self.position_bias is None:
            return np.ones(len(shown))
        return chance_of_a_look(shown.ranks, self.position_bias)

    def settle(self, options: AudienceOptions, k: int, whole_pages: bool) -> AudienceOptions:
        """With what the log and these answers say of the options that are not set."""
        found = {"position_bias": self.position_bias} if options.position_bias is None else {}
        options = options.model_copy(update=found)
        rate = options.like_rate or self._like_rate(options, k, whole_pages)
        return options.model_copy(update={"like_rate": float(np.clip(rate, LOWEST_LIKE_RATE, 0.9))})

    def _like_rate(self, options: AudienceOptions, k: int, whole_pages: bool) -> float:
        """That which gives each slot of the control the logged rate, if there are impressions.

        With `whole_pages` a slot counts only if it is looked at, and otherwise in any case.
        """
        if self.impressions:
            looks = attention(k, options.model_copy(update={"choice": "clicks"})).mean()
            return float(self.impressions.engaged.mean() / (1 if whole_pages else looks))
        # Newcomers have yet to find what others have had, so that is liked as well.
        rate = self.had + (1 - self.had) * self._rate_beyond_the_log()
        assumed_in_time = whole_pages and self.log.times is not None and not self.randomised
        return max(rate, LIKE_RATE_IN_TIME) if assumed_in_time else rate

    def _rate_beyond_the_log(self) -> float:
        if not (trial := self.randomised) or not len(shown := trial.shown):
            return LIKE_RATE
        # Users come across popular items more, so each pair counts by its item's events.
        weights = np.bincount(self.log.items, minlength=shown.items.max() + 1)[shown.items] + 0.5
        weights /= 1 if shown.propensities is None else shown.propensities
        weights *= trial.is_in(self.log) | ~shown.isin(self.log)
        prior = PRIOR_PAIRS * (weights.mean() or 1)
        liked, looked = weights @ trial.engaged, weights @ self.looks(shown)
        return float((liked + prior * LIKE_RATE) / (looked + prior))


def _random_pairs(log: Events) -> Events:
    """Of the log's users and items, apart from those that it holds."""
    users, items = (np.unique(ids) for ids in (log.users, log.items))
    size, generator = len(users) * len(items), RandomStream.of_seed(0).of("likes").generator()
    drawn = generator.choice(size, min(size, LIKES_SAMPLED), replace=False)
    pairs = Events(users[drawn // len(items)], items[drawn % len(items)])
    return pairs[~pairs.isin(log)]
