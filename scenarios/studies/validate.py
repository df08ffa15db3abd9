"""Checking the simulated audience against the part of a log that it never saw."""

import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from recloop.agents.audience.audience import Audience
from recloop.agents.audience.fitting import log_likelihoods
from recloop.agents.audience.parameters import ActivityModel, AudienceParameters
from recloop.arrays import Floats, first_ids
from recloop.core.catalogue import Catalogue, CatalogueOptions
from recloop.core.contracts import Visit
from recloop.core.log import Log
from recloop.data.dataset import Dataset
from recloop.data.notes import reading_notes
from recloop.data.splits import describe_split, hold_out
from recloop.errors import InputError
from recloop.events import Events
from recloop.metrics.against_raw import ObservedAndExpected
from recloop.metrics.exposure import count_events
from recloop.metrics.facts import sizes_of
from recloop.random_stream import RandomStream
from recloop.ranking.eligibility import starting_eligibility
from recloop.results.validation import SHARES, Validation, mean_lorenz_curve
from recloop.scenarios.config.overrides import DEFAULT, ScenarioSource, build_scenario
from recloop.scenarios.config.scenario import Scenario
from recloop.scenarios.runner.load import DataSource, load_for
from recloop.scenarios.runner.loop import make_state
from recloop.scenarios.runner.prepare import prepare, segments_of

_METRICS = ("gini", "entropy", "tail_share", "coverage")
_SIMULATED_EVENTS = 400_000  # in all, so that a small log gets many runs
_LORENZ_POINTS = (50, 80, 95)
MOST_EVENTS = 5_000_000
FEWEST_EVENTS = 1_000
_RUNS = 2


def validate(
    scenario: ScenarioSource = DEFAULT,
    *,
    data: DataSource | None = None,
    set: Mapping[str, Any] | None = None,
    **settings: Any,
) -> Validation:
    """Fit the audience on the start of the log, let it browse alone, and compare with the rest.

    The arguments are those of `run`.
    """
    built = build_scenario(scenario, {"data.source": data}, settings, set or {})
    log, unused = load_for("validate", built)
    found = validate_on(built, log)
    return replace(found, notes=[*reading_notes(log), *found.notes, *unused])


def validate_on(scenario: Scenario, data: Dataset, most_runs: int = 40) -> Validation:
    repeats = bool(scenario.audience.repeats) and not scenario.of_people
    past, future, notes = divide(scenario, prepare(scenario, data, "validate").listed.data, repeats)
    eligibility = starting_eligibility(past, repeats)
    everyone = first_ids(len(past.users))
    wanted = np.bincount(future.users, minlength=len(everyone))
    count = int(np.clip(_SIMULATED_EVENTS // len(future), 2, most_runs))
    notes.append(f"Simulated values are the mean of {count} runs.")
    with threadpool_limits(1):
        parameters = fit_audience(scenario, past)
        simulated = []
        for seed in range(scenario.seed, scenario.seed + count):
            listed = make_state(
                scenario, [parameters], [parameters.catalogue], Log(past), seed
            ).listed
            audience = listed.audience
            simulated.append(
                audience.browse_until(Visit(1, everyone, eligibility, listed.luck), wanted)[1]
            )
        own = getattr(scenario.audience.type, "builder", Audience)
        truth = parameters.preferences if own is Audience else audience
        fitted, plain = log_likelihoods(parameters.preferences, truth, past, future)
        if own.browse is not Audience.browse:
            fitted = np.nan
            notes.append("This audience browses in its own way, so its likelihood is not known.")

    rows: list[tuple[Any, ...]] = []
    lorenz = {}
    segments = segments_of(scenario.model_copy(update={"groups": []}), past)
    for segment in segments:
        real, *runs = (
            next(count_events([segment], everyone, eligibility, events))[0][0]
            for events in (future, *simulated)
        )
        metrics, run_metrics = real.read(segment), [run.read(segment) for run in runs]
        for name in _METRICS:
            mean = np.mean([run[name].value for run in run_metrics])
            rows.append((segment.level, name, metrics[name].value, mean, metrics[name].raw))
        curves = lorenz[segment.level] = _curves(real, runs)
        for point in _LORENZ_POINTS:
            shares = [np.interp(point / 100, SHARES, curve) for curve in curves.values()]
            rows.append((segment.level, f"lorenz_{point}", *shares))
        if segment is segments[0]:
            rows.append((segment.level, "log_likelihood", np.nan, fitted, plain))
    table = pd.DataFrame(rows, columns=["level", "metric", "real", "simulated", "raw"])
    return Validation(table, lorenz, sizes_of(data), notes)


def divide(
    scenario: Scenario, data: Dataset, repeats: bool = False
) -> tuple[Dataset, Events, list[str]]:
    """The data set without its held-out events, those events, and what to say of the split."""
    split, share = scenario.validation.split, scenario.validation.test_share
    held = hold_out(data.events, split, share, RandomStream.of_seed(scenario.seed).of("validation"))
    past, future = replace(data, events=data.events[~held], follows=None), data.events[held]
    timed = data.events.times is not None
    part = f"Held out: {describe_split(split, share, timed)}, {len(future):,} events."
    notes = [part if timed else f"The log has no usable times. {part}"]
    if (
        (data.people and not data.bare)
        or scenario.catalogue != CatalogueOptions()
        or scenario.round
    ):
        notes.append(
            "This checks browsing in a fixed catalogue: not feeds, turnover or who visits."
        )
    if not repeats:
        new = future[starting_eligibility(past).allows(future.users, future.items)].distinct()
        if len(new) < len(future):
            notes.append(
                f"Of those, {len(future) - len(new):,} repeats were left out. "
                "To keep them, set audience.repeats=true."
            )
        future = new
    if len(future) == 0 or len(past.events) == 0:
        raise InputError(f"{data.name} is too small to hold anything out")
    return past, future, notes


def fit_audience(scenario: Scenario, past: Dataset) -> AudienceParameters:
    """The audience of a run, but with each user going on at the pace of their history."""
    options = scenario.audience.for_people() if scenario.of_people else scenario.audience
    events = past.events if options.repeats else past.events.distinct()
    pace = np.bincount(events.users, minlength=len(past.users))
    return AudienceParameters.fit(
        Catalogue.fixed(past), ActivityModel(np.ones(len(pace))), options, False, pace
    )


def _curves(real: ObservedAndExpected, runs: list[ObservedAndExpected]) -> dict[str, Floats]:
    drawn = np.random.default_rng(0).poisson(np.nan_to_num(real.rates), (5, len(real.rates)))
    sides = {"real": [real.counts], "simulated": [run.counts for run in runs], "raw": list(drawn)}
    return {name: mean_lorenz_curve(side) for name, side in sides.items()}


def fit_check(scenario: Scenario, data: Dataset) -> Callable[[], bytes]:
    """A way to get the content of `validation.json`. It holds on to the data only if it must."""
    if len(data.events) > MOST_EVENTS:
        return partial(_skip, scenario, f"it takes a while on a log of over {MOST_EVENTS:,} events")
    if len(data.events) < FEWEST_EVENTS:
        return partial(_skip, scenario, f"a log of under {FEWEST_EVENTS:,} events is too small")
    return partial(_check, scenario, data)


def _check(scenario: Scenario, data: Dataset) -> bytes:
    try:
        return _stored(scenario, validate_on(scenario, data, _RUNS).to_stored())
    except Exception as error:  # as from a user's own audience: the study's runs matter more
        if isinstance(error.__cause__, KeyboardInterrupt):  # Ctrl-C within compiled code
            raise error.__cause__ from None
        return _skip(scenario, str(error).rstrip(".") or type(error).__name__)


def _skip(scenario: Scenario, reason: str) -> bytes:
    return _stored(scenario, {"skipped": f"The audience was not checked: {reason}"})


def _stored(scenario: Scenario, content: dict[str, Any]) -> bytes:
    return json.dumps(content | {"settings": scenario.validation.model_dump()}, indent=1).encode()
