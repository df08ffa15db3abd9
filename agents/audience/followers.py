"""The audience when people are recommended."""

from dataclasses import replace

from recloop.agents.audience.audience import FittedAudience
from recloop.arrays import Array, Floats, Ids
from recloop.contracts import Audience, Feedback, ItemActivity, Visit
from recloop.lists import Lists
from recloop.luck import Luck
from recloop.people import lessons
from recloop.world import World


class Followers:
    """Users who follow people, and then come across those people's items.

    To engage with a person is to follow, so `choosers` is a plain audience whose items are people.
    """

    def __init__(self, choosers: Audience, readers: FittedAudience, items: World) -> None:
        self._choosers, self._readers, self._items = choosers, readers, items

    def liking(self, users: Ids, items: Ids) -> Floats:
        return self._choosers.liking(users, items)

    def liking_table(self, users: Ids, items: Ids) -> Array:
        return self._choosers.liking_table(users, items)

    def visitors(self, luck: Luck) -> Ids:
        return self._choosers.visitors(luck)

    def browse(self, visit: Visit, k: int) -> Lists:
        return self._choosers.browse(visit, k)

    def respond(self, visit: Visit, lists: Lists) -> Feedback:
        feedback = self._choosers.respond(visit, lists)
        assert self._readers.follow_graph
        self._readers.follow_graph.follow(feedback.engaged)
        reading = replace(self._items.advance(visit.number), users=visit.users)
        read = self._readers.go_alone(reading, lists.items.shape[1])
        self._items.remember(read)
        taught = lessons(self._readers.portrait.catalogue.data, feedback.engaged, read.engaged)
        return replace(
            feedback,
            follows=feedback.engaged,
            with_items=ItemActivity(reading, read.engaged, taught),
        )
