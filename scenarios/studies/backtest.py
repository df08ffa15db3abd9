"""Cutting a log at one moment, running the control on from there, and comparing the two futures."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from math import ceil
from typing import Any

import numpy as np
import pandas as pd

from recloop.agents.audience.constants import UNSEEN_ITEM_EVENTS
from recloop.agents.audience.motives import are_follow_backs
from recloop.agents.dynamics.constants import STRETCHES
from recloop.agents.dynamics.timeline import Timeline, events_a_second
from recloop.agents.platform import Organic
from recloop.arrays import NONE, Array, Floats, Mask, first_ids
from recloop.core.catalogue import CatalogueOptions
from recloop.core.environment import Environment
from recloop.core.people import by_creator, follow_log, lists_people
from recloop.data.dataset import Dataset
from recloop.data.splits import after_a_cut, describe_split
from recloop.errors import InputError
from recloop.events import Events
from recloop.metrics.counts import CountStatistics
from recloop.metrics.exposure import mean_or_nan
from recloop.metrics.facts import sizes_of
from recloop.metrics.segments import levels_of
from recloop.random_stream import RandomStream
from recloop.ranking.eligibility import starting_eligibility
from recloop.results.validation import Spread, Validation, compare_spreads, validation_table
from recloop.scenarios.config.scenario import Scenario
from recloop.scenarios.runner.loop import SharedFit, start
from recloop.scenarios.runner.prepare import prepare
from recloop.scenarios.studies.likelihood import held_out_likelihoods

_ROUNDS = 20
"""In as many events as were held out."""
_SHORTEST, _LONGEST = 1.5, 3.0
"""It may go on for this many times those events, to get them all and cover their time."""
_MOST_FIXED_ROUNDS = 1000
_DAY = 86_400.0
_PERIODS = {"year": 365 * _DAY, "week": 7 * _DAY, "day": _DAY, "hour": 3600.0, "minute": 60.0}


@dataclass(frozen=True)
class Continuation:
    """A log, and what followed it: in reality, in a simulation, or one stretch earlier."""

    data: Dataset
    """Its events are the past, and its tables hold all who came."""
    future: Events
    """Oldest first."""

    def first(self, count: int) -> "Continuation":
        return replace(self, future=self.future[:count])

    def shares(self, repeats: bool) -> dict[str, float]:
        data, future = self.data, self.future
        found = {
            "active_users": float(len(np.unique(future.users))),
            "new_user_share": mean_or_nan(data.user_counts[future.users] == 0),
            "new_item_share": mean_or_nan(data.item_counts[future.items] == 0),
        }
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
    """A table of follows seldom says when each was made, so it would tell the future."""
    return bool(data.span) and not (scenario.of_people and data.follows and not data.bare)


def backtest(scenario: Scenario, loaded: Dataset, runs: int, whole_time: bool) -> Validation:
    """The control is told the length of the future, and nothing else.

    It is compared over as many events as really came. With `whole_time`, it goes on until as much
    time has passed too, for the figure.
    """
    past, real, notes = _cut(scenario, prepare(scenario, loaded, "validate").start)
    count, cut = len(real.future), _times(real.data.events)[-1]
    length = float(_times(real.future)[-1] - cut)
    scenario, fit = _fit(scenario, past, count / len(real.data.events), length)
    seeds = range(scenario.seed, scenario.seed + runs)
    until = cut + length * whole_time
    simulated, volumes = zip(
        *(_simulate(fit, scenario, seed, count, until) for seed in seeds), strict=True
    )
    events, level = real.data.events, scenario.level
    previous = Continuation(replace(real.data, events=events[:-count]), events[-count:])
    sides = {
        "real": [real],
        "simulated": [run.first(count) for run in simulated],
        "previous": [previous] * (count < len(events)),
    }
    values: dict[tuple[str, str], dict[str, Any]] = {
        (level, "events"): {
            "real": count,
            "simulated": np.mean(volumes) * length,
            "previous": events_a_second(_times(events), length) * length,
        }
    }
    repeats = real.data.repeats > 0
    for name, side in sides.items():
        shares = pd.DataFrame([own.shares(repeats) for own in side])
        for metric, mean in shares.mean().items():
            values.setdefault((level, str(metric)), {})[name] = mean
    lorenz, rates = {}, _raw_rates(real)
    for own in levels_of(real.data, scenario.of_people):
        spreads = {
            name: [run.spread(own, scenario) for run in side] for name, side in sides.items()
        }
        found, lorenz[own] = compare_spreads(spreads | {"raw": [real.spread(own, scenario, rates)]})
        values |= {(own, metric): row for metric, row in found.items()}
    values[level, "log_likelihood"] = _likelihoods(fit, scenario, seeds, real, notes)
    notes += [
        f"Simulated values are the mean of {runs} runs of the control.",
        "events is a forecast for the time held out. All else is over the same number of events.",
    ]
    periods = _by_period(real, simulated, cut, length)
    return Validation(validation_table(values), lorenz, sizes_of(loaded), notes, periods)


def _cut(scenario: Scenario, data: Dataset) -> tuple[Dataset, Continuation, list[str]]:
    """The data as it stood at the cut, what really came of what is recommended, and a note."""
    share, repeats = scenario.validation.test_share, scenario.audience.repeats
    if data.bare and scenario.of_people:
        data = replace(data, events=data.events.distinct(), follows=None)
    held = after_a_cut(data.events, share, RandomStream.of_seed(scenario.seed).of("validation"))
    past, future = data.events[~held], data.events[held]
    if not (len(past) and len(future) and _times(past)[0] < _times(past)[-1] < _times(future)[-1]):
        raise InputError(
            f"{data.name} has too few distinct times to cut. Set validation.split=user-time."
        )
    cut = _times(past)[-1]
    notes = [f"Held out: {describe_split('time', share)}, {len(future):,} events."]
    ignored, follows = (_until(own, cut) for own in (data.ignored, data.follows))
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
    return events if events is None or events.times is None else events[events.times <= time]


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
    undated = data.items[items].drop(columns=["available_from", "available_until"], errors="ignore")
    return replace(
        data,
        **tables,
        items=tables["creators"] if data.bare else undated,
        creator_of=places(creators)[data.creator_of[items]],
        events=among(data.events, items),
        follows=data.follows and among(data.follows, creators),
        ignored=None,
    )


def _fit(
    scenario: Scenario, past: Dataset, growth: float, length: float
) -> tuple[Scenario, SharedFit]:
    """The control's scenario, and its fit. The future has `growth` times the past's events."""
    fitted = scenario.dynamics == "fitted"
    own: dict[str, Any] = {
        "audience": scenario.audience.model_copy(update={"visiting": 1.0}),
        "catalogue": CatalogueOptions(lifetime=None if fitted else 0),
        "rounds": _ROUNDS if fitted else _MOST_FIXED_ROUNDS,
        **{"horizon": None, "round": None, "resample": 0, "history": 1.0},
        **{"groups": [], "processes": {}},
    }
    scenario = scenario.model_copy(update=own)
    prepared = prepare(scenario, past, "run")
    if fitted:
        times = _times(prepared.lived(scenario).events)
        seconds = growth * len(times) / _ROUNDS / events_a_second(times, length)
        rounds = ceil(np.clip(length / seconds, _SHORTEST * _ROUNDS, _LONGEST * _ROUNDS))
        timeline = Timeline(rounds, STRETCHES * growth / _ROUNDS)
        prepared = replace(prepared, timeline=timeline, round_seconds=seconds)
        scenario = scenario.model_copy(update={"rounds": rounds})
    return scenario, SharedFit.of(scenario, prepared)


def _simulate(
    fit: SharedFit, scenario: Scenario, seed: int, count: int, until: float
) -> tuple[Continuation, float]:
    """A run of the control to `count` events and the time `until`, and its events a second."""
    environment = Environment(partial(start, fit, scenario), scenario.rounds, scenario.k)
    environment.reset(seed)
    control, rounds = Organic(environment.state.listed.audience, scenario.k), list[Events]()
    assert environment.state.clock
    (now, seconds), generator = environment.state.clock, environment.state.listed.luck.generator()
    while not environment.done and (sum(map(len, rounds)) < count or now < until):
        for batch in environment.batches():
            environment.serve(control.recommend(batch))
        engaged = environment.last_round.feedback.engaged
        times = np.sort(now + seconds * generator.random(len(engaged)))
        rounds.append(Events(engaged.users, engaged.items, times=times))
        now += seconds
    future, data = Events.join(rounds), fit.truth[0].catalogue.data
    return Continuation(data, future), len(future) / (len(rounds) * seconds)


def _raw_rates(real: Continuation) -> Floats:
    """Each item's events if the real users had chosen by past popularity."""
    data = real.data
    wanted = np.bincount(real.future.users, minlength=len(data.users))[:, None] * 1.0
    eligibility = starting_eligibility(data, repeats=data.repeats > 0)
    return eligibility.expected_counts(first_ids(len(wanted)), wanted, data.item_counts)[0][:, 0]


def _likelihoods(
    fit: SharedFit, scenario: Scenario, seeds: range, real: Continuation, notes: list[str]
) -> dict[str, float]:
    """Of what known users did with known items, for the first time."""
    state, past = start(fit, scenario, seeds[0])[0], fit.truth[0].catalogue.data
    known, audience = past.item_counts > 0, state.listed.audience
    if fit.dynamics and fit.dynamics.items and not state.reading:
        audience.attend(sum(_expected_attention(fit, seeds), start=0 * known) * known)
    users = past.users.index.get_indexer(real.data.users.index).astype(np.int32)
    items = past.items.index.get_indexer(real.data.items.index).astype(np.int32)
    future = real.future.distinct()
    future = future[
        (real.data.user_counts[future.users] > 0) & (real.data.item_counts[future.items] > 0)
    ]
    recent = np.bincount(past.events.items[-len(real.future) :], minlength=len(known))
    future = Events(users[future.users], items[future.items])
    previous = (recent + UNSEEN_ITEM_EVENTS) * known
    return held_out_likelihoods(scenario, audience, past, future, notes, previous=previous)


def _expected_attention(fit: SharedFit, seeds: range) -> Iterator[Floats]:
    assert fit.dynamics
    for seed in seeds:
        attention = fit.dynamics.draw(fit.truth[0].catalogue, seed)[0].attention
        assert attention
        yield attention.expected(round(_ROUNDS * fit.dynamics.timeline.round_length))


def _by_period(
    real: Continuation, runs: tuple[Continuation, ...], cut: float, length: float
) -> pd.DataFrame:
    """For each whole week, or other period that suits the length: the real side and each run."""
    unit = next((unit for unit, seconds in _PERIODS.items() if length >= 4 * seconds), "minute")
    seconds = _PERIODS[unit]
    rows = []
    for number, side in enumerate([real, *runs]):
        times, data = _times(side.future), side.data
        end = min(length, times.max(initial=cut) - cut)
        edges = np.searchsorted(times, cut + seconds * np.arange(int(end / seconds) + 1))
        for period, (first, last) in enumerate(pairwise(edges), 1):
            own = side.future[first:last]
            rows.append(
                (
                    "simulated" if number else "real",
                    period,
                    len(own),
                    len(np.unique(own.users)),
                    mean_or_nan(data.user_counts[own.users] == 0),
                    mean_or_nan(data.item_counts[own.items] == 0),
                )
            )
    columns = ["side", unit, "events", "active_users", "new_user_share", "new_item_share"]
    return pd.DataFrame(rows, columns=columns)


def _times(events: Events) -> Floats:
    assert events.times is not None
    return events.times
