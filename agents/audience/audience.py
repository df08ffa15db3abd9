"""How the simulated users behave in a round."""

from dataclasses import replace

import numpy as np

from recloop.agents.audience.browsing import browse
from recloop.agents.audience.choice import Opinions, attention, look, take
from recloop.agents.audience.follow_graph import FollowGraph
from recloop.agents.audience.habit import Habit
from recloop.agents.audience.options import AudienceOptions
from recloop.agents.audience.portrait import Portrait
from recloop.agents.audience.wandering import wander
from recloop.arrays import NONE, Array, Counts, Floats, Ids, Mask, first_ids
from recloop.contracts import Feedback, Visit
from recloop.events import Events
from recloop.lists import Lists
from recloop.luck import Luck


class FittedAudience:
    """Users who engage with an item if they look at it and like it."""

    def __init__(self, portrait: Portrait, options: AudienceOptions, luck: Luck) -> None:
        self.portrait, self.options, self.luck = portrait, options, luck
        self.preferences = preferences = portrait.preferences
        data = portrait.catalogue.data
        self._visibility = preferences.visibility * preferences.fortune.draw(luck.of("fortune"))
        self.follow_graph = (
            None if portrait.prominence is None else FollowGraph(data, portrait.prominence)
        )
        self._habit = Habit(data, options.like_rate) if options.repeats else None

    def liking(self, users: Ids, items: Ids) -> Floats:
        liking = self.preferences.liking(users, items)
        return np.maximum(liking, self._habit.favourites(users, items)) if self._habit else liking

    def liking_table(self, users: Ids, items: Ids) -> Array:
        liking = self.preferences.liking_table(users, items)
        return (
            np.maximum(liking, self._habit.favourites_table(users, items))
            if self._habit
            else liking
        )

    def visitors(self, luck: Luck) -> Ids:
        chances = self.portrait.routine.chance * self.options.visiting
        everyone = first_ids(len(chances))
        return everyone[luck.of("visit").uniform(everyone) < chances]

    def browse(self, visit: Visit, k: int) -> Lists:
        pages = browse(
            self._habit.exploring(visit) if self._habit else visit, k, self._visibility, self
        )
        if self._habit and (spent := ~pages.filled[:, -1]).any():  # who have tried everything
            pages.items[spent] = browse(
                replace(visit, users=visit.users[spent]), k, self._visibility, self
            ).items
        if self.follow_graph:
            self.follow_graph.add_feed(pages, visit, self.options.feed)
        if self._habit:
            self._habit.add_returns(pages, visit)
        return pages

    def respond(self, visit: Visit, lists: Lists) -> Feedback:
        followed = visit.luck.of("adopt").uniform(visit.users) < self.options.adoption
        feedback = self._visit(visit, lists, followed)
        if self.follow_graph is None:
            return feedback
        met = self.follow_graph.to_strangers(feedback.engaged)
        follows = met[
            visit.luck.of("follow").uniform(met.users, met.items) < self.options.follow_rate
        ]
        self.follow_graph.follow(follows)
        return replace(feedback, follows=follows)

    def go_alone(self, visit: Visit, k: int) -> Feedback:
        """A round in which no items are recommended."""
        nothing = Lists(visit.users, np.full((len(visit.users), k), NONE, np.int32))
        return self._visit(visit, nothing, np.zeros(len(visit.users), bool))

    def wander(self, visit: Visit, wanted: Counts) -> tuple[Events, Events]:
        """What visitors look at and engage with, browsing alone until each has `wanted`."""

        def takes(seen: Events) -> Mask:
            return self._opinions(seen).liked | (self.options.choice == "rank")

        return wander(visit, wanted, self.browse, takes, self.options.repeats)

    def _visit(self, visit: Visit, lists: Lists, followed: Mask) -> Feedback:
        k = lists.items.shape[1]
        pages = Lists(visit.users, lists.items.copy())
        pages.items[~followed] = self.browse(replace(visit, users=visit.users[~followed]), k).items
        care, more = self._appetite(visit, k)
        looked = look(pages, care, self.options, visit.luck)
        seen = pages.slots(looked)
        taken = take(pages, looked, self._opinions(seen), self.options, visit.luck)
        engaged = pages.slots(taken)
        if more.any():
            unseen = visit.eligibility if self._habit else visit.eligibility.without(seen)
            also_seen, also_engaged = self.wander(replace(visit, eligibility=unseen), more)
            seen, engaged = Events.join([seen, also_seen]), Events.join([engaged, also_engaged])
        engaged = self._in_detail(engaged)
        self._notice(engaged)
        return Feedback(followed, taken & followed[:, None], seen, engaged)

    def _appetite(self, visit: Visit, k: int) -> tuple[Floats, Counts]:
        """How closely each visitor reads their page, and how many engagements they seek after."""
        if self.portrait.routine.appetite is None:
            return np.ones(len(visit.users)), np.zeros(len(visit.users), np.int64)
        own = self.browse(visit, k)
        liked = np.ones(own.items.shape)
        if self.options.choice != "rank":
            liked[own.filled] = self._opinions(own.slots()).liking
        from_page = (liked * own.filled) @ attention(k, self.options) + 1e-9
        if self.options.choice == "logit":
            from_page = from_page / (1 - liked.mean(axis=1) + from_page)
        appetite = self.portrait.routine.appetite[visit.users]
        more = np.maximum(appetite - from_page, 0) + visit.luck.of("more").uniform(visit.users)
        return np.minimum(appetite / from_page, 1), more.astype(np.int64)

    def _opinions(self, seen: Events) -> Opinions:
        # The private part of liking is fixed for the pair: asking again gets the same answer.
        private = self.luck.of("private liking").uniform(seen.users, seen.items)
        return Opinions(self.liking(seen.users, seen.items), private)

    def _in_detail(self, engaged: Events) -> Events:
        """With the rating and the type of each, where the log has those."""
        if ratings := self.portrait.ratings:
            engaged = replace(
                engaged, ratings=ratings.give(engaged, self._opinions(engaged).delight)
            )
        if manners := self.portrait.manners:
            draws = self.luck.of("type").uniform(engaged.users, engaged.items)
            engaged = replace(engaged, types=manners.give(engaged, draws))
        return engaged

    def _notice(self, engaged: Events) -> None:
        for memory in (self.follow_graph, self._habit):
            if memory:
                memory.notice(engaged)
        if self.options.drift:
            taste = self.preferences.taste.drawn_towards(engaged, self.options.drift)
            self.preferences = replace(self.preferences, taste=taste)
