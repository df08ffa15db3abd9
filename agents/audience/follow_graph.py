"""Who follows whom, and the feed that this gives each user."""

import numpy as np

from recloop.agents.audience.detours import divert
from recloop.agents.audience.preferences import Preferences
from recloop.arrays import NONE, Floats
from recloop.contracts import Visit
from recloop.data.dataset import Dataset
from recloop.eligibility import Eligibility
from recloop.events import Events
from recloop.lists import Lists
from recloop.people import starting_follows

_SHARING = ("retweet", "quote", "repost", "share", "rt")


def prominence(data: Dataset, weights: Floats, preferences: Preferences) -> Floats:
    """How often each item comes up in a feed, so that its engagement there goes with `weights`."""
    followers = np.bincount(starting_follows(data).items, minlength=len(data.creators))
    sample = data.events[:: 1 + len(data.events) // 10_000]
    affinity = np.full(len(weights), preferences.taste.affinity(sample.users, sample.items).mean())
    liking = preferences.given(affinity, sample.users[len(sample) // 2]) ** (preferences.power - 1)
    return np.where(data.creator_of != NONE, weights / (followers[data.creator_of] + 1) / liking, 0)


class FollowGraph:
    """A feed holds the live items of those whom the user follows, and what they last shared."""

    def __init__(self, data: Dataset, prominence: Floats) -> None:
        self._data, self._prominence = data, prominence
        shape = len(data.users), len(data.creators)
        self._strangers = Eligibility.apart_from(starting_follows(data).matrix(shape))
        self._shared = Events(data.events.users[:0], data.events.items[:0])
        bits = [
            1 << bit for bit, name in enumerate(data.engagement_types) if name.lower() in _SHARING
        ]
        self._sharing = sum(bits) if data.people else 0

    def follow(self, follows: Events) -> None:
        self._strangers = self._strangers.without(follows)

    def to_strangers(self, engaged: Events) -> Events:
        """The distinct pairs of a user and a creator whom they engaged with and do not follow."""
        pairs = Events(engaged.users, self._data.creator_of[engaged.items])
        pairs = pairs[pairs.items != NONE].distinct()
        return pairs[self._strangers.allows(pairs.users, pairs.items)]

    def notice(self, engaged: Events) -> None:
        """A retweet puts the post in the next round's feeds of the retweeter's followers."""
        if self._sharing and engaged.types is not None:
            self._shared = Events(engaged.users, engaged.items)[engaged.types & self._sharing > 0]

    def add_feed(self, pages: Lists, visit: Visit, share: float) -> None:
        live = visit.eligibility.live[self._prominence[visit.eligibility.live] > 0]
        shared = self._shared[visit.eligibility.columns[self._shared.items] != NONE]
        posted = Events.join([Events(self._data.creator_of[live], live), shared])
        shape = len(self._data.creators), len(self._data.items)
        offers = posted.matrix(shape, self._prominence[posted.items])
        divert(pages, visit, share, self._strangers.barred, offers, visit.luck.of("feed"))
