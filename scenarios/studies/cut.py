"""A log cut at one moment: what was known by then, and what followed."""

from dataclasses import dataclass, replace

import numpy as np

from recloop.agents.audience.motives import are_follow_backs
from recloop.arrays import NONE, Array, Floats, Mask, first_ids
from recloop.core.catalogue import DATE_COLUMNS
from recloop.core.people import by_creator, follow_log, lists_people
from recloop.data.dataset import Dataset
from recloop.data.splits import after_a_cut, describe_split
from recloop.errors import InputError
from recloop.events import Events
from recloop.metrics.counts import CountStatistics
from recloop.metrics.exposure import mean_or_nan
from recloop.metrics.population import newcomer_shares
from recloop.random_stream import RandomStream
from recloop.results.validation import Spread
from recloop.scenarios.config.scenario import Scenario


@dataclass(frozen=True)
class Continuation:
    """A log, and what followed it: in reality, in a simulation, or one stretch earlier."""

    data: Dataset
    """Its events are the past, and its tables hold all who came."""
    future: Events
    """Oldest first."""

    def first(self, count: int) -> "Continuation":
        return replace(self, future=self.future[:count])

    def newcomers(self) -> dict[str, float]:
        active = {"active_users": float(len(np.unique(self.future.users)))}
        return active | newcomer_shares(self.data, self.future)

    def shares(self, repeats: bool) -> dict[str, float]:
        """Those of newcomers, of any `repeats` and, among people, of follow-backs."""
        data, future, found = self.data, self.future, self.newcomers()
        earlier, pairs = data.events.distinct(), Events.join([data.events, future]).distinct()
        if repeats:
            found["repeat_share"] = 1 - (len(pairs) - len(earlier)) / max(len(future), 1)
        if data.people and lists_people(data):
            found["follow_back_share"] = mean_or_nan(are_follow_backs(pairs)[len(earlier) :])
        return found

    def spread(self, level: str, scenario: Scenario, rates: Floats | None = None) -> Spread:
        """Over the items, or creators, that it has had by its end. `rates` stand in for events."""
        data = self.data
        new = np.bincount(self.future.items, minlength=len(data.items)) if rates is None else rates
        owners = first_ids(len(data.items)) if level == "item" else data.creator_of
        before, after = (np.bincount(owners + 1, own)[1:] for own in (data.item_counts, new))
        had = before + after > 0
        statistics = CountStatistics.of if rates is None else CountStatistics.expected
        return Spread(
            statistics(after[had].astype(float)),
            scenario.popularity.split(before[had]),
            rates is None,
        )


def can_be_cut(scenario: Scenario, data: Dataset) -> bool:
    """Time has to pass on both sides. Listed follows are seldom dated, so tell the future."""
    if not data.span or (scenario.of_people and data.follows and not data.bare):
        return False
    times = times_of(data.events.distinct() if data.bare and scenario.of_people else data.events)
    kept = len(times) - round(scenario.validation.test_share * len(times))
    return bool(times[0] < times[max(kept - 1, 0)] < times[-1])


def cut_log(scenario: Scenario, data: Dataset) -> tuple[Dataset, Continuation, list[str]]:
    """The data as it stood at the cut, what really came of what is recommended, and a note."""
    share, repeats = scenario.validation.test_share, scenario.audience.repeats
    if data.bare and scenario.of_people:
        data = replace(data, events=data.events.distinct(), follows=None)
    held = after_a_cut(data.events, share, RandomStream.of_seed(scenario.seed).of("validation"))
    past, future = data.events[~held], data.events[held]
    if not (
        len(past) and len(future) and times_of(past)[0] < times_of(past)[-1] < times_of(future)[-1]
    ):
        raise InputError(
            f"{data.name} has too few distinct times to cut. Set validation.split=user-time."
        )
    cut = times_of(past)[-1]
    notes = [f"Held out: {describe_split('time', share)}, {len(future):,} events."]
    ignored, follows = (_until(own, cut) for own in (data.ignored, data.follows))
    if data.follows and follows is None:
        notes.append("The follows have no times and would tell the future, so there are no feeds.")
    listed = data = replace(data, events=past, ignored=ignored, follows=follows)
    if scenario.of_people:
        listed, future = follow_log(data), by_creator(data, future)
    if scenario.of_people or not (scenario.dynamics == "fitted" if repeats is None else repeats):
        listed = replace(listed, events=listed.events.distinct())
        new = Events.join([listed.events, future]).distinct()[len(listed.events) :]
        if len(new) < len(future):
            notes.append(
                f"Of those, {len(future) - len(new):,} repeats were left out, as in a run."
            )
        future = new
    if len(future) == 0:
        raise InputError(f"{data.name} is too small to hold anything out")
    return _known_only(data), Continuation(listed, future), notes


def _until(events: Events | None, time: float) -> Events | None:
    return None if events is None or events.times is None else events[events.times <= time]


def _known_only(data: Dataset) -> Dataset:
    """Without the users and items that have no event yet, or any date on which they will come."""
    users, items = data.user_counts > 0, data.item_counts > 0
    creators = np.ones(len(data.creators), bool)
    if data.people:
        users[data.creator_of[items & (data.creator_of != NONE)]] = True
        for ends in (data.follows.users, data.follows.items) if data.follows else ():
            users[ends] = True
        creators, items = users, users if data.bare else items

    def places(kept: Mask) -> Array:
        return np.append(np.where(kept, np.cumsum(kept) - 1, NONE), NONE).astype(np.int32)

    def among(events: Events, targets: Mask) -> Events:
        moved = replace(
            events, users=places(users)[events.users], items=places(targets)[events.items]
        )
        return moved[(moved.users != NONE) & (moved.items != NONE)]

    tables = {"users": data.users[users], "creators": data.creators[creators]}
    undated = data.items[items].drop(columns=list(DATE_COLUMNS), errors="ignore")
    return replace(
        data,
        **tables,
        items=tables["creators"] if data.bare else undated,
        creator_of=places(creators)[data.creator_of[items]],
        events=among(data.events, items),
        follows=data.follows and among(data.follows, creators),
        ignored=None,
    )


def times_of(events: Events) -> Floats:
    assert events.times is not None
    return events.times
