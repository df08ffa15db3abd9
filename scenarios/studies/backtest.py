"""Cutting a log at one moment, running the control on from there, and comparing the two futures."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise
from math import ceil
from typing import Any

import numpy as np
import pandas as pd

from recloop.agents.audience.constants import UNSEEN_ITEM_EVENTS
from recloop.agents.dynamics.constants import STRETCHES
from recloop.agents.dynamics.timeline import Timeline, events_a_second, period_of
from recloop.agents.platform import Organic
from recloop.arrays import Floats, first_ids
from recloop.core.catalogue import CatalogueOptions
from recloop.core.environment import Environment
from recloop.data.dataset import Dataset
from recloop.errors import InputError
from recloop.events import Events
from recloop.metrics.facts import sizes_of
from recloop.metrics.segments import levels_of
from recloop.ranking.eligibility import starting_eligibility
from recloop.results.validation import Validation, compare_spreads, validation_table
from recloop.scenarios.config.scenario import Scenario
from recloop.scenarios.runner.loop import SharedFit, start
from recloop.scenarios.runner.prepare import prepare
from recloop.scenarios.studies.cut import Continuation, cut_log, times_of
from recloop.scenarios.studies.likelihood import held_out_likelihoods

_ROUNDS = 20
"""In as many events as were held out."""
_SHORTEST, _LONGEST = 1.5, 3.0
"""It may go on for this many times those events, to get them all and cover their time."""
_MOST_FIXED_ROUNDS = 200
_DAY = 86_400.0
_PERIODS = {"year": 365 * _DAY, "week": 7 * _DAY, "day": _DAY, "hour": 3600.0, "minute": 60.0}


def backtest(scenario: Scenario, loaded: Dataset, runs: int, whole_time: bool) -> Validation:
    """The control is told the length of the future, and nothing else.

    It is compared over as many events as really came. With `whole_time`, it goes on until as much
    time has passed too, for the figure.
    """
    past, real, notes = cut_log(scenario, prepare(scenario, loaded, "validate").start)
    count, cut = len(real.future), times_of(real.data.events)[-1]
    length = period_of(np.append(times_of(real.data.events), times_of(real.future)))[1] - cut
    length = length or float(times_of(real.future)[-1] - cut)
    scenario, fit = _fit(scenario, past, count / len(real.data.events), length)
    seeds = range(scenario.seed, scenario.seed + runs)
    until = cut + length * whole_time
    done = [_simulate(fit, scenario, seed, count, until) for seed in seeds]
    simulated, volumes = zip(*done, strict=True)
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
            "previous": events_a_second(times_of(events), length) * length,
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


def _fit(
    scenario: Scenario, past: Dataset, needed: float, length: float
) -> tuple[Scenario, SharedFit]:
    """The control's scenario, and its fit. It must reach `needed` times the past's events."""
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
        times = times_of(prepared.lived(scenario).events)
        growth = scenario.validation.test_share / (1 - scenario.validation.test_share)
        seconds = growth * len(times) / _ROUNDS / events_a_second(times, length)
        rounds = ceil(np.clip(length / seconds, _SHORTEST * _ROUNDS, _LONGEST * _ROUNDS))
        rounds = max(rounds, ceil(1.25 * _ROUNDS * needed / growth))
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
    total = 0
    while not environment.done and (total < count or (now < until and total < _LONGEST * count)):
        for batch in environment.batches():
            environment.serve(control.recommend(batch))
        engaged = environment.last_round.feedback.engaged
        times = np.sort(now + seconds * generator.random(len(engaged)))
        rounds.append(Events(engaged.users, engaged.items, times=times))
        now, total = now + seconds, total + len(engaged)
        if not fit.dynamics and len(rounds) > 2 and total / len(rounds) < count / scenario.rounds:
            raise InputError(
                f"the fixed world would take over {scenario.rounds} rounds to reach the events "
                "that were held out. Set validation.split=user-time."
            )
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
    shown = replace(fit, truth=[own.as_fitted() for own in fit.truth])
    state, past = start(shown, scenario, seeds[0])[0], fit.truth[0].catalogue.data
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
        times = times_of(side.future)
        end = min(length, times.max(initial=cut) - cut)
        edges = np.searchsorted(times, cut + seconds * np.arange(int(end / seconds) + 1))
        for period, (first, last) in enumerate(pairwise(edges), 1):
            own = replace(side, future=side.future[first:last])
            label = {"side": "simulated" if number else "real", unit: period}
            rows.append(label | {"events": last - first} | own.newcomers())
    return pd.DataFrame(rows)
