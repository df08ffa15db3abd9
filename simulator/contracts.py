"""What the loop asks of those who act in it, and what passes between them."""

from dataclasses import dataclass
from typing import Protocol

from recloop.arrays import Array, Floats, Ids, Mask
from recloop.eligibility import Eligibility
from recloop.events import Events
from recloop.lists import Candidates, Lists
from recloop.log import Log
from recloop.luck import Luck


@dataclass(frozen=True)
class Visit:
    """The start of a round: who has come, and what they may be offered."""

    number: int
    users: Ids
    eligibility: Eligibility
    luck: Luck


@dataclass(frozen=True)
class ItemActivity:
    """Where people are recommended: what the visitors then did with items."""

    visit: Visit
    engaged: Events
    lessons: Events
    """The round's follows and engagements, as events on people, for the model to learn from."""


@dataclass(frozen=True)
class Feedback:
    """What the visitors did in one round."""

    followed: Mask
    """For each visitor, whether they followed their list."""
    taken: Mask
    """For each slot of the lists, whether it brought an engagement."""
    looked: Events
    """Everything that was looked at, on a list or in browsing."""
    engaged: Events
    """Every engagement, on a list or in browsing."""
    follows: Events | None = None
    """New pairs of a user and a creator whom they follow, where there are follows."""
    with_items: ItemActivity | None = None

    @property
    def lessons(self) -> Events:
        """What joins the log."""
        return self.with_items.lessons if self.with_items else self.engaged


class Model(Protocol):
    """A recommender. It is built as `Model(options, luck)`, and may keep state between rounds."""

    def fit(self, log: Log) -> None:
        """Learn from the log. Called before round 1 and at each retraining."""

    def score(self, users: Ids, items: Ids) -> Array:
        """A new users x items array, higher for better. Eligibility and ties are seen to later."""


class Reranker(Protocol):
    """Cuts a model's candidates to a list. It is built as `Reranker(options, luck)`."""

    def fit(self, log: Log) -> None:
        """Learn from the log, whenever the model does."""

    def rerank(self, candidates: Candidates, k: int) -> Lists:
        """At most `k` of each user's candidates."""


class Truth(Protocol):
    """What the users would really like. Only metrics and the oracle may ask."""

    def liking(self, users: Ids, items: Ids) -> Floats:
        """For each pair, the chance that the user likes the item."""

    def liking_table(self, users: Ids, items: Ids) -> Array:
        """The same, for users x items."""


class Audience(Truth, Protocol):
    """The simulated users."""

    def visitors(self, luck: Luck) -> Ids:
        """Who comes in the round that has this luck, in ascending order."""

    def browse(self, visit: Visit, k: int) -> Lists:
        """The items that each visitor would come across alone."""

    def respond(self, visit: Visit, lists: Lists) -> Feedback:
        """Follow the lists or browse, look, and engage."""


class Platform(Protocol):
    """Whatever makes the lists in one arm."""

    def retrain(self, log: Log) -> None:
        """Learn from the log, if it is time to."""

    def recommend(self, visit: Visit) -> Lists:
        """A list for each visitor."""
