"""From a loaded log to the catalogues that a scenario's loop runs on."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from recloop.agents.audience.routine import Routine
from recloop.arrays import Mask, first_ids
from recloop.catalogue import Catalogue
from recloop.data.dataset import Dataset
from recloop.errors import InputError
from recloop.events import Events
from recloop.luck import Luck
from recloop.metrics.views import with_taste_groups
from recloop.people import follow_log, training_log
from recloop.scenarios.schema.scenario import Scenario
from recloop.turnover import catalogue_of_people, make_catalogue

RESAMPLED_SHARE = 0.8


@dataclass(frozen=True)
class Setting:
    start: Dataset
    """The starting log, with only the items that exist by then."""
    items: Catalogue | None
    """None where there are only people."""
    people: Catalogue | None
    """None where items are recommended."""
    routine: Routine

    @classmethod
    def of(cls, scenario: Scenario, data: Dataset) -> "Setting":
        present = np.ones(len(data.users), bool)
        if scenario.resample:
            luck = Luck.of_seed(scenario.resample).of("resample")
            present = luck.uniform(first_ids(len(present))) < RESAMPLED_SHARE
            data = _among(data, present)
        if data.bare and scenario.catalogue.lifetime:
            raise InputError("catalogue.lifetime is for items, and this log has only people")
        items = make_catalogue(data, scenario.catalogue, scenario.rounds, scenario.round_seconds)
        if "user.taste" in scenario.groups:
            items = replace(items, data=with_taste_groups(items.data, scenario.popularity))
            data = replace(data, users=items.data.users)
        routine, times = Routine(present * 1.0), items.data.events.times
        if scenario.round_seconds:
            if times is None:
                raise InputError(
                    f'round = "{scenario.round}" needs times, and {data.name} has none'
                )
            routine = Routine.fit(items.data.events, times, len(present), scenario.round_seconds)
        start = data if items.renewed else items.data
        if scenario.kind == "item-to-user":
            return cls(start, items, None, routine)
        people = catalogue_of_people(follow_log(start), items)
        return cls(start, None if data.bare else items, people, routine)

    @property
    def listed(self) -> Catalogue:
        listed = self.people or self.items
        assert listed
        return listed

    @cached_property
    def training(self) -> Dataset:
        return training_log(self.start, self.people.data) if self.people else self.listed.data

    def routine_with(self, catalogue: Catalogue) -> Routine:
        """Users follow at the pace of their starting follows, and engage at their own."""
        if self.routine.appetite is None or catalogue is self.items:
            return self.routine
        share = catalogue.data.user_counts / self.start.user_counts.clip(1)
        return replace(self.routine, appetite=self.routine.appetite * share)


def _among(data: Dataset, present: Mask) -> Dataset:
    def theirs(events: Events | None) -> Events | None:
        return None if events is None else events[present[events.users]]

    events = data.events[present[data.events.users]]
    if len(events) == 0:
        raise InputError(f"{data.name} has too few users to resample")
    return replace(data, events=events, ignored=theirs(data.ignored), follows=theirs(data.follows))
