"""How the simulated users behave in a round."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from recloop.agents.audience.browsing import browse
from recloop.agents.audience.options import AudienceOptions
from recloop.agents.audience.preferences import Preferences
from recloop.agents.audience.ratings import Ratings
from recloop.arrays import Array, Counts, Floats, Ids, Mask, first_ids
from recloop.contracts import Feedback, Visit
from recloop.eligibility import Eligibility
from recloop.events import Events
from recloop.lists import Lists
from recloop.luck import Luck


class FittedAudience:
    """Users who engage with an item if they look at it and like it."""

    def __init__(
        self,
        preferences: Preferences,
        ratings: Ratings | None,
        options: AudienceOptions,
        luck: Luck,
    ) -> None:
        self._preferences, self._ratings, self._options = preferences, ratings, options
        self._private = luck.of("private liking")
        items = first_ids(len(preferences.visibility))
        fortunes = ndtri(luck.of("fortune").uniform(0, items).clip(1e-9))
        self._visibility = preferences.visibility * np.exp(preferences.fortune * fortunes)

    def liking(self, users: Ids, items: Ids) -> Floats:
        return self._preferences.liking(users, items)

    def liking_table(self, users: Ids, items: Ids) -> Array:
        return self._preferences.liking_table(users, items)

    def visitors(self, luck: Luck) -> Ids:
        everyone = first_ids(len(self._preferences.leniency))
        return everyone[luck.of("visit").uniform(everyone) < self._options.visiting]

    def browse(self, visit: Visit, k: int) -> Lists:
        return browse(visit, k, self._visibility, self)

    def respond(self, visit: Visit, lists: Lists) -> Feedback:
        k = lists.items.shape[1]
        followed = visit.luck.of("adopt").uniform(visit.users) < self._options.adoption
        pages = Lists(visit.users, lists.items.copy())
        pages.items[~followed] = self.browse(replace(visit, users=visit.users[~followed]), k).items

        attention = np.log2(2 + np.arange(k)) ** -self._options.position_bias
        looked = pages.filled & (visit.luck.of("look").table(visit.users, first_ids(k)) < attention)
        seen = pages.slots(looked)
        engaged, liked = self._engage(seen)
        taken = np.zeros_like(looked)
        taken[looked] = liked
        return Feedback(followed, taken & followed[:, None], seen, engaged)

    def wander(self, eligibility: Eligibility, wanted: Counts, luck: Luck) -> Events:
        """Let each user browse alone until they have `wanted` engagements, or nothing is left."""
        found, wanted = [Events(first_ids(0), first_ids(0))], wanted.copy()
        while wanted.any():
            users = np.flatnonzero(wanted).astype(np.int32)
            k = int(np.clip(3 * np.median(wanted[users]), 5, 100))
            pages = self.browse(Visit(len(found), users, eligibility, luck.at(len(found))), k)
            engaged, _ = self._engage(pages.slots())
            earlier = np.arange(len(engaged)) - np.searchsorted(engaged.users, engaged.users)
            found.append(engaged[earlier < wanted[engaged.users]])
            wanted -= np.bincount(found[-1].users, minlength=len(wanted))
            wanted[users[~pages.filled[:, -1]]] = 0
            eligibility = eligibility.without(pages.slots())
        return Events.join(found)

    def _engage(self, seen: Events) -> tuple[Events, Mask]:
        # The private part of liking is fixed for the pair: asking again gets the same answer.
        margin = 1 - self._private.uniform(seen.users, seen.items) / self.liking(
            seen.users, seen.items
        )
        liked = margin > 0
        engaged = seen[liked]
        if self._ratings:
            engaged = replace(engaged, ratings=self._ratings.give(engaged, margin[liked]))
        return engaged, liked
