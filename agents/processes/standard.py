"""The processes that every run has where they apply, and the order of all processes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from recloop.agents.audience.constants import REPOST_TYPES
from recloop.agents.audience.options import AudienceOptions
from recloop.agents.base import Process
from recloop.agents.dynamics.future import Future
from recloop.arrays import NONE
from recloop.core.environment import Schedule
from recloop.core.state import Inventory, State
from recloop.events import Events


def schedule(
    state: State,
    options: AudienceOptions,
    k: int,
    recommends_people: bool,
    chosen: Sequence[Process],
    future: Future | None,
) -> Schedule:
    """`chosen`, from `[processes]`, precede the visit. The steps below follow the response."""
    steps: list[tuple[object, Process]] = [
        (recommends_people, AcceptSuggestions(options)),
        (state.reading, ReadFeeds(k)),
        (state.followable and not recommends_people, FollowStrangers(options)),
        (state.followable, Repost(options)),
        (options.drift, TasteDrift(options)),
        (True, UpdateEligibility(options)),
    ]
    first = [Turnover(options), *([Visits(future), Trends(future)] if future else [])]
    return Schedule([*first, *chosen], [step for applies, step in steps if applies])


class Turnover(Process):
    """Items, and people, arrive and leave in the rounds that the catalogue gives them."""

    def update(self, state: State, round: int) -> None:
        for inventory in state.inventories:
            inventory.live[inventory.catalogue.first_round == round] = True
            inventory.live[inventory.catalogue.last_round < round] = False


class Visits(Process):
    """Users arrive, come for as much as their life course holds, and leave."""

    def __init__(self, future: Future) -> None:
        self._future, self._last_round = future, future.last_round.astype(np.int64)

    def update(self, state: State, round: int) -> None:
        future = self._future
        for inventory, demand in zip(state.inventories, future.demand, strict=True):
            inventory.demand = demand.at(round)
        visitors = future.demand[-1].users_at(round)
        self._last_round[visitors] = np.maximum(self._last_round[visitors], round + future.lapse)
        state.present = (future.first_round <= round) & (round <= self._last_round)


class Trends(Process):
    """Attention on each item rises and fades."""

    def __init__(self, future: Future) -> None:
        self._attention = future.attention

    def update(self, state: State, round: int) -> None:
        if self._attention:
            state.items.audience.attend(self._attention.at(round) * state.items.live)


class AcceptSuggestions(Process):
    """To engage with a recommended person is to follow them."""

    def update(self, state: State, round: int) -> None:
        state.follow(state.listed.feedback.engaged)


class ReadFeeds(Process):
    """After choosing people, the visitors browse a page of `k` items, partly from their feeds."""

    def __init__(self, k: int) -> None:
        self._k = k

    def update(self, state: State, round: int) -> None:
        items = state.items
        items.open(round, state.listed.visit.users, self._k)
        items.feedback = items.audience.go_alone(items.visit, self._k)


class FollowStrangers(Process):
    """Engaging with a stranger's item brings a follow, with the chance `follow_rate`."""

    def update(self, state: State, round: int) -> None:
        assert state.followable
        engaged, luck = state.items.feedback.engaged, state.items.visit.luck.of("follow")
        met = Events(engaged.users, state.items.catalogue.data.creator_of[engaged.items])
        met = met[met.items != NONE].distinct()
        met = met[state.followable.allows(met.users, met.items)]
        state.follow(met[luck.uniform(met.users, met.items) < self.options.follow_rate])


class Repost(Process):
    """A retweet puts the post in the next round's feeds of the retweeter's followers."""

    def update(self, state: State, round: int) -> None:
        data, engaged = state.items.catalogue.data, state.items.feedback.engaged
        sharing = np.isin(list(map(str.lower, data.engagement_types)), REPOST_TYPES)
        if data.people and engaged.types is not None:
            bits = sum(1 << int(bit) for bit in np.flatnonzero(sharing))
            state.reposts = Events(engaged.users, engaged.items)[engaged.types & bits > 0]


class TasteDrift(Process):
    """Each engagement pulls the user's taste `drift` of the way towards the item."""

    def update(self, state: State, round: int) -> None:
        for inventory in state.inventories:
            preferences = inventory.audience.preferences
            taste = preferences.taste.drawn_towards(inventory.feedback.engaged, self.options.drift)
            inventory.audience.preferences = replace(preferences, taste=taste)


class UpdateEligibility(Process):
    """With `repeats`, an engagement makes a favourite. Without, what was looked at is used up.

    Liked or not: if rejected items stayed eligible, they would soon fill every list.
    """

    def update(self, state: State, round: int) -> None:
        for inventory in state.inventories:
            feedback, fitted = inventory.feedback, inventory.demand is not None
            if inventory.repeats or inventory.keeps_history:
                inventory.untried = inventory.untried.without(feedback.engaged)
            if not inventory.repeats:
                used = _known_to_the_platform(inventory) if fitted else feedback.looked
                inventory.offerable = inventory.offerable.without(used)


def _known_to_the_platform(inventory: Inventory) -> Events:
    """Engagements, and what was passed over on a recommender's list.

    The starting log holds nothing that was passed over in browsing. If that were used up, a
    newcomer would run out of items sooner than the user whom they take after.
    """
    feedback, lists = inventory.feedback, inventory.lists
    if lists is None or lists.organic:
        return feedback.engaged
    listed = feedback.looked.isin(lists.slots(feedback.adopted[:, None]))
    return Events.join([feedback.engaged, feedback.looked[listed]])
