"""What a family of tastes must be able to do."""

from typing import Protocol, Self

from recloop.arrays import Array, Ids
from recloop.events import Events
from recloop.luck import Luck


class Taste(Protocol):
    """Each user's affinity for each item, beyond its popularity, on a scale of about -1 to 1."""

    @classmethod
    def fit(cls, events: Events, shape: tuple[int, int], luck: Luck) -> Self: ...

    def affinity(self, users: Ids, items: Ids) -> Array:
        """For pairs."""

    def affinity_table(self, users: Ids, items: Ids) -> Array:
        """For users x items."""

    def for_items(self, models: Ids) -> Self:
        """The taste for another catalogue, whose item i is like this one's `models[i]`."""

    def drawn_towards(self, engaged: Events, rate: float) -> Self:
        """The taste after each engagement has pulled it `rate` of the way to its item."""
