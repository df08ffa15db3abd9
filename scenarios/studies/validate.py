"""Checking the simulated audience against the part of a log that it never saw."""

import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from recloop.agents.audience.answers import Answers
from recloop.agents.audience.parameters import ActivityModel, AudienceParameters
from recloop.arrays import first_ids
from recloop.core.catalogue import Catalogue
from recloop.core.contracts import Visit
from recloop.core.log import Log
from recloop.data.dataset import Dataset
from recloop.data.notes import reading_notes
from recloop.data.splits import describe_split, latest_of_each_user
from recloop.errors import InputError
from recloop.events import Events
from recloop.metrics.counts import CountStatistics
from recloop.metrics.exposure import count_events
from recloop.metrics.facts import sizes_of
from recloop.random_stream import RandomStream
from recloop.ranking.eligibility import starting_eligibility
from recloop.results.validation import Spread, Validation, compare_spreads, validation_table
from recloop.scenarios.config.overrides import DEFAULT, ScenarioSource, build_scenario
from recloop.scenarios.config.scenario import Scenario
from recloop.scenarios.runner.load import DataSource, load_for
from recloop.scenarios.runner.loop import make_state
from recloop.scenarios.runner.prepare import prepare, segments_of, without_answers
from recloop.scenarios.studies.backtest import backtest
from recloop.scenarios.studies.cut import can_be_cut
from recloop.scenarios.studies.likelihood import held_out_likelihoods
from recloop.scenarios.studies.response import held_out_response

_SIMULATED_EVENTS = 400_000  # in all, so that a small log gets many runs
_MOST_RUNS = 10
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
    """Fit the audience on the start of the log, let it go on alone, and compare with the rest.

    The arguments are those of `run`.
    """
    built = build_scenario(scenario, {"data.source": data}, settings, set or {})
    log, unused = load_for("validate", built)
    found = validate_on(built, log)
    return replace(found, notes=[*reading_notes(log), *found.notes, *unused])


def validate_on(scenario: Scenario, data: Dataset, quick: bool = False) -> Validation:
    """`quick` is for the check that comes with a study."""
    held_out = scenario.validation.test_share * len(data.events)
    runs = _RUNS if quick else int(np.clip(_SIMULATED_EVENTS // held_out, _RUNS, _MOST_RUNS))
    # Browsing goes by the log alone, and by what any real answers settle of the options.
    prepared = prepare(scenario, data, "validate")
    answers, fitted = prepared.answers_for(prepared.listed), scenario.dynamics == "fitted"
    options = scenario.audience
    if answers.impressions or answers.randomised:  # otherwise, the past settles them by itself
        options = answers.settle(options, scenario.k, fitted)
    browsing, log = scenario.model_copy(update={"audience": options}), without_answers(data)
    with threadpool_limits(1):
        if scenario.validation.split == "time" and can_be_cut(scenario, data):
            found = backtest(browsing, log, runs, whole_time=not quick)
        else:
            found = _by_history(browsing, log, runs)
        rates = held_out_response(scenario, data, found.notes)
    if not rates:
        return found
    more = validation_table({(scenario.level, metric): own for metric, own in rates.items()})
    return replace(found, table=pd.concat([found.table, more], ignore_index=True))


def _by_history(scenario: Scenario, data: Dataset, runs: int) -> Validation:
    """Each user browses alone for as many events as were held out of their history."""
    repeats = bool(scenario.audience.repeats) and not scenario.of_people
    past, future, notes = divide(scenario, prepare(scenario, data, "validate").listed.data, repeats)
    notes.append(f"Simulated values are the mean of {runs} runs.")
    eligibility, everyone = starting_eligibility(past, repeats), first_ids(len(past.users))
    wanted = np.bincount(future.users, minlength=len(everyone))
    parameters, simulated = fit_audience(scenario, past), []
    for seed in range(scenario.seed, scenario.seed + runs):
        listed = make_state(scenario, [parameters], [parameters.catalogue], Log(past), seed).listed
        visit = Visit(1, everyone, eligibility, listed.luck)
        simulated.append(listed.audience.browse_until(visit, wanted)[1])

    values: dict[tuple[str, str], dict[str, float]] = {}
    lorenz = {}
    for segment in segments_of(scenario.model_copy(update={"groups": []}), past):
        real, *drawn = (
            next(count_events([segment], everyone, eligibility, events))[0][0]
            for events in (future, *simulated)
        )
        bands = segment.at_start.bands
        sides = {
            "real": [Spread(CountStatistics.of(real.counts), bands)],
            "simulated": [Spread(CountStatistics.of(run.counts), bands) for run in drawn],
            "raw": [Spread(CountStatistics.expected(np.nan_to_num(real.rates)), bands, False)],
        }
        found, lorenz[segment.level] = compare_spreads(sides)
        values |= {(segment.level, metric): row for metric, row in found.items()}
    state = make_state(scenario, [parameters.as_fitted()], [parameters.catalogue], Log(past), seed)
    likelihoods = held_out_likelihoods(scenario, state.listed.audience, past, future, notes)
    values[scenario.level, "log_likelihood"] = likelihoods
    return Validation(validation_table(values), lorenz, sizes_of(data), notes)


def divide(
    scenario: Scenario, data: Dataset, repeats: bool = False
) -> tuple[Dataset, Events, list[str]]:
    """The data set without the end of each history, those events, and what to say of the split."""
    share, luck = scenario.validation.test_share, RandomStream.of_seed(scenario.seed)
    held = latest_of_each_user(data.events, share, luck.of("validation"))
    past, future = replace(data, events=data.events[~held], follows=None), data.events[held]
    timed = data.events.times is not None
    part = f"Held out: {describe_split('user-time', share, timed)}, {len(future):,} events."
    if not timed:
        part = f"The log has no usable times. {part}"
    elif scenario.validation.split == "time":
        part = f"The log cannot be cut at one moment. {part}"
    notes = [
        part,
        "This checks what known users find in a fixed catalogue: not feeds, or who comes and goes.",
    ]
    if not repeats:
        new = future[starting_eligibility(past).allows(future.users, future.items)].distinct()
        if len(new) < len(future):
            notes.append(f"Of those events, {len(future) - len(new):,} repeats were left out.")
        future = new
    if len(future) == 0 or len(past.events) == 0:
        raise InputError(f"{data.name} is too small to hold anything out")
    return past, future, notes


def fit_audience(scenario: Scenario, past: Dataset) -> AudienceParameters:
    """The audience of a run, but with each user going on at the pace of their history."""
    options = scenario.audience.for_people() if scenario.of_people else scenario.audience
    options = Answers.of(past, past).settle(options, scenario.k, False)
    events = past.events if options.repeats else past.events.distinct()
    pace = np.bincount(events.users, minlength=len(past.users))
    return AudienceParameters.fit(
        Catalogue.fixed(past),
        ActivityModel(np.ones(len(pace))),
        options,
        False,
        pace,
    )


def fit_check(scenario: Scenario, data: Dataset) -> Callable[[], bytes]:
    """A way to get the content of `validation.json`. It holds on to the data only if it must."""
    if len(data.events) > MOST_EVENTS:
        return partial(_skip, scenario, f"it takes a while on a log of over {MOST_EVENTS:,} events")
    if len(data.events) < FEWEST_EVENTS:
        return partial(_skip, scenario, f"a log of under {FEWEST_EVENTS:,} events is too small")
    return partial(_check, scenario, data)


def _check(scenario: Scenario, data: Dataset) -> bytes:
    try:
        return _stored(scenario, validate_on(scenario, data, quick=True).to_stored())
    except Exception as error:  # as from a user's own audience: the study's runs matter more
        if isinstance(error.__cause__, KeyboardInterrupt):  # Ctrl-C within compiled code
            raise error.__cause__ from None
        return _skip(scenario, str(error).rstrip(".") or type(error).__name__)


def _skip(scenario: Scenario, reason: str) -> bytes:
    return _stored(scenario, {"skipped": f"The audience was not checked: {reason}"})


def _stored(scenario: Scenario, content: dict[str, Any]) -> bytes:
    return json.dumps(content | {"settings": scenario.validation.model_dump()}, indent=1).encode()
