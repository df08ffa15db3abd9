"""The platform's record of one round."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from recloop.arrays import Array, Ids, Mask, first_ids
from recloop.events import Events
from recloop.ranking.lists import Lists


@dataclass(frozen=True)
class Impressions:
    """A table with a row for each slot of each list, and then for each engagement in browsing.

    What users looked at, and what they passed over in browsing, would give their tastes away, so
    neither is here. The columns are laid out only when they are asked for.
    """

    round: int
    time: float | None
    """Unix seconds at the end of the round, if the starting log has times."""
    lists: Lists
    _adopted: Mask
    _taken: Mask
    engagements: Events

    @property
    def users(self) -> Ids:
        return self._rows.users

    @property
    def items(self) -> Ids:
        return self._rows.items

    @property
    def ranks(self) -> Ids:
        """From 1 on a list, and 0 in browsing."""
        return self._column(first_ids(self.lists.items.shape[1]) + 1, 0)

    @property
    def listed(self) -> Mask:
        """Whether the row is a slot of a list, and not browsing."""
        return self._column(True, False)

    @property
    def adopted(self) -> Mask:
        """Whether it is on a list that the user followed. The other lists were never read."""
        return self._column(self._adopted[:, None], False)

    @property
    def engaged(self) -> Mask:
        return self._column(self._taken, True)

    @cached_property
    def from_lists(self) -> Mask:
        """Which of the `engagements` a list brought."""
        firsts = np.unique(self.engagements.pairs(), return_index=True)[1]
        marks = np.zeros(len(self.engagements), bool)
        marks[firsts[self.engagements[firsts].isin(self.lists.slots(self._taken))]] = True
        return marks

    def ignored(self) -> Events:
        """The slots of followed lists that brought no engagement."""
        return self.stamped(self.lists.slots(self._adopted[:, None] & ~self._taken))

    def unread(self, engagements: Events) -> "Impressions":
        """As if no list had been followed, and users had found these by themselves."""
        nobody, nothing = np.zeros_like(self._adopted), np.zeros_like(self._taken)
        return Impressions(self.round, self.time, self.lists, nobody, nothing, engagements)

    def stamped(self, events: Events) -> Events:
        """The events with this round's time."""
        return replace(events, times=None if self.time is None else np.full(len(events), self.time))

    @cached_property
    def _rows(self) -> Events:
        return Events.join([self.lists.slots(), self.engagements[~self.from_lists]])

    def _column(self, on_lists: Array | bool, in_browsing: int) -> Array:
        slots = np.broadcast_to(on_lists, self.lists.items.shape)[self.lists.filled]
        return np.append(slots, np.full((~self.from_lists).sum(), in_browsing, slots.dtype))
