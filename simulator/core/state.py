"""All that changes in the course of one run, apart from the recommender."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from recloop.arrays import Counts, Ids, Mask
from recloop.core.catalogue import Catalogue
from recloop.core.contracts import Feedback, Round, Visit
from recloop.core.log import Log
from recloop.events import Events
from recloop.random_stream import RandomStream
from recloop.ranking.eligibility import Eligibility, starting_eligibility
from recloop.ranking.lists import Lists


class Inventory:
    """The items, or the people, that users can meet; and each user's past with them."""

    visit: Visit
    feedback: Feedback
    lists: Lists | None = None
    """These three are of the latest round."""
    demand: Counts | None = None
    """With fitted dynamics, users x motives: what each would engage with in this round, alone."""
    keeps_history = False
    """Whether users go back to their past, or follow through the graph, by themselves."""

    def __init__(
        self, catalogue: Catalogue, audience: Any, luck: RandomStream, repeats: bool
    ) -> None:
        self.catalogue, self.audience, self.luck, self.repeats = catalogue, audience, luck, repeats
        self.live: Mask = catalogue.is_live(0)
        """Which can be met now."""
        self.untried = starting_eligibility(catalogue.data)
        """What each user has not engaged with. It is kept up only where the audience needs it."""
        self.offerable = starting_eligibility(catalogue.data, True) if repeats else self.untried

    def open(self, number: int, users: Ids, k: int) -> None:
        live = np.flatnonzero(self.live).astype(np.int32)
        self.visit = Visit(number, users, replace(self.offerable, live=live), self.luck.at(number))
        if self.demand is not None:
            self.visit = replace(self.visit, pages=self.audience.plan(self.visit, k))


@dataclass
class State:
    """One run's own. Processes change it, and nothing in it reaches another arm or seed."""

    listed: Inventory
    """What is recommended."""
    reading: Inventory | None
    """Where people are recommended, their items."""
    log: Log
    active: Mask
    """The users who may visit."""
    followable: Eligibility | None
    """Where users have feeds: the creators whom each user does not yet follow."""
    clock: tuple[float, float] | None = None
    """The time at which round 1 begins and the length of a round, if the log has times."""
    present: Mask | None = None
    """With fitted dynamics, the users who have arrived and not left."""
    new_follows: Events | None = None
    """Those of the latest round. Their items are creators."""
    reposts: Events | None = None
    """What users passed on to their followers in the latest round."""
    last: Round | None = field(default=None, repr=False)

    def active_now(self) -> Mask:
        """The users who are here, and whom no process has switched off."""
        return self.active.copy() if self.present is None else self.active & self.present

    @property
    def inventories(self) -> list[Inventory]:
        return [self.listed, self.reading] if self.reading else [self.listed]

    @property
    def items(self) -> Inventory:
        """The inventory of items, or of people if there is nothing else."""
        return self.reading or self.listed

    def follow(self, follows: Events) -> None:
        self.new_follows = follows
        self.followable = self.followable and self.followable.without(follows)
