"""A platform that goes on as its log was going."""

from dataclasses import dataclass, replace

import numpy as np

from recloop.agents.audience.motives import motives_of
from recloop.agents.dynamics.constants import MOST_NEWCOMERS
from recloop.agents.dynamics.courses import LifeCourses, Lives
from recloop.agents.dynamics.future import Attention, Demand, Future
from recloop.agents.dynamics.roster import with_newcomers
from recloop.agents.dynamics.steady import SteadyPopulation
from recloop.agents.dynamics.timeline import Timeline
from recloop.arrays import Array, Floats, first_ids
from recloop.core.catalogue import Catalogue
from recloop.core.people import lists_people
from recloop.data.dataset import Dataset
from recloop.data.splits import chronological
from recloop.errors import InputError
from recloop.random_stream import RandomStream

_LUCK = RandomStream.of_seed(0).of("dynamics fit")


@dataclass(frozen=True)
class Following:
    """Where people who make items are recommended, users follow in step with their engagement."""

    rates: Floats
    """Each user's follows for each engagement."""
    motives: Array
    """Those of the starting follows."""


@dataclass(frozen=True)
class Dynamics:
    """What is fitted of arrivals, activity and exits. It is shared by every arm and seed."""

    timeline: Timeline
    users: LifeCourses | SteadyPopulation
    items: LifeCourses | None
    """None if the catalogue goes its own way. It is `users` if there are only people."""
    motives: Array
    """Why each event of the log happened, oldest first."""
    following: Following | None

    @classmethod
    def fit(
        cls, data: Dataset, timeline: Timeline, fits_items: bool, follows: Dataset | None = None
    ) -> "Dynamics":
        """`follows` is what is recommended, if that is people and `data` is of their items."""
        events, (n_users, n_items) = data.events[chronological(data.events, _LUCK)], data.shape

        def courses(parties: list[Array], size: int) -> LifeCourses:
            return LifeCourses(np.column_stack(parties), size, timeline.stretches, _LUCK)

        users: LifeCourses | SteadyPopulation
        if not data.span:
            users, items = SteadyPopulation(events.users, n_users, timeline), None
        elif data.people and lists_people(data):
            users = courses([events.users, events.items], n_users)
            items = users if fits_items else None
        else:
            users = courses([events.users], n_users)
            items = courses([events.items], n_items) if fits_items else None
        if max(users.newcomer_count, items.newcomer_count if items else 0) > MOST_NEWCOMERS:
            raise InputError(
                f"the run would need over {MOST_NEWCOMERS:,} new users or items. "
                "Use a shorter horizon, or fewer rounds."
            )
        following = None
        if follows:
            rates = follows.user_counts / data.user_counts.clip(1)
            ordered = follows.events[chronological(follows.events, _LUCK)]
            following = Following(
                np.append(rates, rates[users.newcomers]), motives_of(follows, ordered, _LUCK)
            )
        return cls(timeline, users, items, motives_of(data, events, _LUCK), following)

    @property
    def uses_history(self) -> list[bool]:
        """For each inventory, whether any engagement has a motive that looks to the past."""
        return [bool(own.motives.any()) for own in (self.following, self) if own]

    def extend(self, catalogue: Catalogue) -> Catalogue:
        """With rows for the newcomers."""
        items = self.items.newcomers if self.items else first_ids(0)
        return with_newcomers(catalogue, self.users.newcomers, items)

    def draw(self, catalogue: Catalogue, seed: int) -> tuple[Future, Catalogue]:
        """One seed's future, and the extended catalogue with the rounds that it gives each item."""
        luck = RandomStream.of_seed(seed).of("dynamics")
        users, round_of, attention = self.users.draw(luck.of("users")), self.timeline.round_of, None
        if self.items:
            items = users if self.items is self.users else self.items.draw(luck.of("items"))
            attention = Attention(items, self.items.is_as_item(items.sources), self.timeline)
            first, last = round_of(items.arrives), round_of(items.retires)
            catalogue = replace(catalogue, first_round=first, last_round=last)
        demand = self._demand(users, luck.of("demand"))
        lapse = round(users.lapse / self.timeline.round_length)
        return Future(
            round_of(users.arrives), round_of(users.leaves), lapse, demand, attention
        ), catalogue

    def _demand(self, lives: Lives, luck: RandomStream) -> list[Demand]:
        roles, size, times = self.users.roles, len(lives.leaves), lives.times
        if isinstance(self.users, LifeCourses):
            # Known users would otherwise come when their donors did, in every stretch and seed.
            phases = luck.of("phase").uniform(lives.units) * np.isneginf(lives.arrives[lives.units])
            times = np.floor(times) + (times + phases) % 1
        rounds = self.timeline.round_of(times)
        own = (lives.sources % roles == 0) & (rounds >= 1) & (rounds <= self.timeline.rounds)
        users, rounds = lives.units[own], rounds[own]
        demand = Demand(users, self.motives[lives.sources[own] // roles], rounds, size)
        if not self.following:
            return [demand]
        generator = luck.generator()
        counts = (self.following.rates[users] + generator.random(len(users))).astype(np.int64)
        motives = generator.choice(self.following.motives, counts.sum())
        return [Demand(users.repeat(counts), motives, rounds.repeat(counts), size), demand]
