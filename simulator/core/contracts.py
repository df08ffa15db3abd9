"""What passes between the environment and those who act in it."""

from dataclasses import dataclass
from typing import Protocol

from recloop.arrays import Array, Floats, Ids, Mask
from recloop.core.impressions import Impressions
from recloop.events import Events
from recloop.random_stream import RandomStream
from recloop.ranking.eligibility import Eligibility
from recloop.ranking.lists import Lists


@dataclass(frozen=True)
class Visit:
    """The start of a round: who has come, and what they may be offered."""

    number: int
    users: Ids
    eligibility: Eligibility
    luck: RandomStream
    """This round's random stream, which is the same in every arm."""


@dataclass(frozen=True)
class Feedback:
    """What the visitors did in one round."""

    adopted: Mask
    """For each visitor, whether they followed their list."""
    taken: Mask
    """For each slot of the lists, whether it brought an engagement."""
    looked: Events
    """Everything that was looked at, on a list or in browsing. No model is told this."""
    engaged: Events
    """Every engagement, on a list or in browsing."""


class Truth(Protocol):
    """What the users would really like. Only metrics, processes and the oracle may ask."""

    def liking(self, users: Ids, items: Ids) -> Floats:
        """For each pair, the chance that the user likes the item."""

    def liking_table(self, users: Ids, items: Ids) -> Array:
        """The same, for users x items."""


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
    reading: tuple[Visit, Feedback] | None = None
    """Where people are recommended: what the visitors then did with those people's items."""
