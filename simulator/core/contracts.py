"""What passes between the environment and those who act in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from recloop.arrays import Array, Counts, Floats, Ids, Mask
from recloop.core.impressions import Impressions
from recloop.events import Events
from recloop.random_stream import RandomStream
from recloop.ranking.eligibility import Eligibility
from recloop.ranking.lists import Lists

MOST_PAGES_AT_ONCE = 256
"""Of one visitor. Ranking takes longer for each item, the more are asked for."""


def page_keys(users: Ids, numbers: Ids) -> Counts:
    """What random draws are keyed by, so that each page of a visit has its own."""
    return (numbers.astype(np.int64) << 32) | users


@dataclass(frozen=True)
class Pages:
    """What visitors would do with no recommender: a row for each page, grouped by user.

    This is part of the truth, which no model may read.
    """

    users: Ids
    numbers: Ids
    """From 0 in each visit."""
    items: Ids
    """Pages x k: what they would come across alone."""
    looked: Mask
    """The slots that they look at, whatever those hold."""
    followed: Mask
    """Whether they take this page from the recommender."""

    def __len__(self) -> int:
        return len(self.users)

    def __getitem__(self, rows: Array) -> "Pages":
        return Pages(*(column[rows] for column in vars(self).values()))


@dataclass(frozen=True)
class Visit:
    """Who has come, and what they may be offered."""

    number: int
    users: Ids
    eligibility: Eligibility
    luck: RandomStream
    """This round's random stream, which is the same in every arm."""
    pages: Pages | None = None
    """None where a visit is one page. In a batch, it has a row for each of `users`."""


@dataclass(frozen=True)
class Feedback:
    """What the visitors did in one round."""

    adopted: Mask
    """For each list, whether its user followed it."""
    taken: Mask
    """For each slot of the lists, whether it brought an engagement."""
    looked: Events
    """Everything that was looked at, on a list or in browsing. No model is told this."""
    engaged: Events
    """Every engagement, on a list or in browsing."""

    @classmethod
    def join(cls, parts: Sequence["Feedback"]) -> "Feedback":
        if len(parts) == 1:
            return parts[0]
        adopted, taken, looked, engaged = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(
            np.concatenate(adopted),
            np.concatenate(taken),
            Events.join(looked),
            Events.join(engaged),
        )


class Liking(Protocol):
    def liking(self, users: Ids, items: Ids) -> Floats:
        """For each pair, the chance that the user likes the item."""

    def liking_table(self, users: Ids, items: Ids) -> Array:
        """The same, for users x items."""


class Truth(Liking, Protocol):
    """What the users would really like. Only metrics, processes and the oracle may ask."""

    def doubt_about(self, taken: Events, worth: Floats) -> tuple[Floats, Floats] | None:
        """How these engagements' worth grows with each unknown, and what a trial tells of each."""


@dataclass(frozen=True)
class Round:
    """All that happened in one round."""

    visit: Visit
    lists: Lists
    feedback: Feedback
    impressions: Impressions
    liking: Floats
    """The true liking of each filled slot, before the round changed any tastes."""
    truth: Truth
    active: Mask
    """The users who were there, whether or not they visited."""
    reached: Mask
    """The slots of the lists that count as shown: in a visit of several pages, those looked at."""
    reading: tuple[Visit, Feedback] | None = None
    """Where people are recommended: what the visitors then did with those people's items."""
