"""What is known of real responses, beyond a log's engagements: likes, a trial, impressions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recloop.agents.audience.choice import attention, chance_of_a_look
from recloop.agents.audience.constants import LIKES_SAMPLED, LOWEST_LIKE_RATE
from recloop.agents.audience.options import AudienceOptions
from recloop.agents.audience.position import fit_position_bias
from recloop.arrays import Array, Floats, Ids, first_ids
from recloop.data.dataset import Dataset
from recloop.data.trial import Trial
from recloop.events import Events
from recloop.random_stream import RandomStream
from recloop.ranking.eligibility import Eligibility


@dataclass(frozen=True)
class Answers:
    """Those that bear on one inventory."""

    likes: Events | None = None
    trial: Trial | None = None
    impressions: Trial | None = None

    @classmethod
    def in_log(cls, data: Dataset, listed: bool = True, logged: bool = True) -> "Answers":
        """Likes and a trial are of what is `listed`, and impressions of what is `logged`."""
        impressions = None
        if logged and data.impressions and data.ignored:
            shown = Events.join([data.events, data.ignored])
            impressions = Trial(shown, np.arange(len(shown)) < len(data.events))
        return cls(data.likes, data.trial, impressions) if listed else cls(None, None, impressions)

    @cached_property
    def position_bias(self) -> float | None:
        """By the trial's ranks, or else the log's. None if neither shows one."""
        fits = (fit_position_bias(own) for own in (self.trial, self.impressions) if own)
        return next((bias for bias in fits if bias is not None), None)

    @property
    def randomised(self) -> Trial | None:
        """The trial. A log of impressions that gives their propensities is one too."""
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
        if self.impressions and settled.like_rate != options.like_rate:
            found.append(
                f"In the log, {self.impressions.engaged.mean():.1%} of impressions brought an "
                f"engagement, so audience.like_rate is {settled.like_rate:.3g}. If the ignored "
                "ones are only a sample, set data.impressions=false."
            )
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
        """With what ranks and impressions say of the options that are not set.

        The like rate gives each slot of the control its logged rate. With `whole_pages` every slot
        is looked at, and otherwise as its rank has it.
        """
        if options.position_bias is None:
            options = options.model_copy(update={"position_bias": self.position_bias})
        if options.like_rate or self.likes or self.trial or not self.impressions:
            return options
        reading = options.model_copy(update={"choice": "clicks"})
        looked = 1 if whole_pages and options.choice == "clicks" else attention(k, reading).mean()
        rate = np.clip(self.impressions.engaged.mean() / looked, LOWEST_LIKE_RATE, 0.9)
        return options.model_copy(update={"like_rate": float(rate)})


@dataclass(frozen=True)
class KnownLikes:
    """Real answers. A newcomer gives those of the user, or gets those of the item, it is like."""

    unliked: Eligibility
    template_user: Ids
    template_item: Ids

    @classmethod
    def of(cls, likes: Events, data: Dataset, users: Ids, items: Ids) -> "KnownLikes":
        """What the log holds is liked, whether or not `likes` repeats it."""
        pairs = Events.join([likes, data.events]).matrix(data.shape)
        # A real item that arrives later has answers of its own.
        own = np.bincount(likes.items, minlength=len(items)) > 0
        return cls(Eligibility.apart_from(pairs), users, np.where(own, first_ids(len(own)), items))

    def liking(self, users: Ids, items: Ids) -> Floats:
        return 1.0 - self.unliked.allows(self.template_user[users], self.template_item[items])

    def liking_table(self, users: Ids, items: Ids) -> Array:
        return 1 - self.unliked.table(self.template_user[users])[:, self.template_item[items]]

    def as_trial(self, users: Ids, items: Ids) -> Trial:
        """Of random pairs of these, by which browsing is fitted to the same people."""
        generator = RandomStream.of_seed(0).of("likes").generator()
        size = len(users) * len(items)
        drawn = generator.choice(size, min(size, LIKES_SAMPLED), replace=False)
        shown = Events(users[drawn // len(items)], items[drawn % len(items)])
        return Trial(shown, self.liking(shown.users, shown.items) > 0)
