"""Checking the simulated audience against the part of a log that it never saw."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from recloop.agents.audience.audience import FittedAudience
from recloop.agents.audience.likelihood import log_likelihoods
from recloop.agents.audience.portrait import Portrait
from recloop.agents.audience.routine import Routine
from recloop.arrays import Floats, first_ids
from recloop.catalogue import Catalogue
from recloop.contracts import Visit
from recloop.data.dataset import Dataset
from recloop.data.notes import reading_notes
from recloop.data.splits import after_a_cut, latest_of_each_user
from recloop.errors import InputError
from recloop.events import Events
from recloop.luck import Luck
from recloop.metrics.meter import spread_of
from recloop.metrics.spread import Spread
from recloop.metrics.views import levels_of, make_views
from recloop.people import follow_log
from recloop.results.lorenz import SHARES, lorenz_curve
from recloop.results.validation import Validation
from recloop.scenarios.schema.effects import check_effects
from recloop.scenarios.schema.overrides import DEFAULT, ScenarioSource, build_scenario
from recloop.scenarios.schema.scenario import Scenario
from recloop.scenarios.studies.load import DataSource, load_data
from recloop.scenarios.studies.replicate import make_audience
from recloop.turnover import CatalogueOptions
from recloop.world import starting_eligibility

_METRICS = ("gini", "entropy", "tail_share", "coverage")
_SIMULATED_EVENTS = 400_000  # in all, so that a small log gets many runs
_LORENZ_POINTS = (50, 80, 95)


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
    check_effects("validate", built)
    log = load_data(built)
    unused = check_effects("validate", built, data=log)
    found = validate_on(built, log)
    return replace(found, notes=[*reading_notes(log), *found.notes, *unused])


def validate_on(scenario: Scenario, data: Dataset, most_runs: int = 40) -> Validation:
    about = {
        "name": data.name,
        "synthetic": data.synthetic,
        "users": len(data.users),
        "items": len(data.items),
        "interactions": len(data.events),
    }
    levels = levels_of(data, scenario.kind == "user-to-user")
    if scenario.kind == "user-to-user":
        data = follow_log(data)
        scenario = scenario.model_copy(update={"audience": scenario.audience.for_people()})
    past, future, notes = hold_out(scenario, data)
    eligibility = starting_eligibility(past, scenario.audience.repeats)
    everyone, wanted = (
        first_ids(len(past.users)),
        np.bincount(future.users, minlength=len(past.users)),
    )
    count = int(np.clip(_SIMULATED_EVENTS // len(future), 2, most_runs))
    notes.append(f"Simulated values are the mean of {count} runs.")
    with threadpool_limits(1):
        portrait = fit_audience(scenario, past)
        simulated = []
        for luck in map(Luck.of_seed, range(scenario.seed, scenario.seed + count)):
            audience = make_audience(portrait, scenario.audience, luck)
            simulated.append(audience.wander(Visit(1, everyone, eligibility, luck), wanted)[1])
        own = getattr(scenario.audience.type, "builder", FittedAudience)
        truth = portrait.preferences if own is FittedAudience else audience
        fitted, plain = log_likelihoods(portrait.preferences, truth, past, future)
        if own.browse is not FittedAudience.browse:
            fitted = np.nan
            notes.append("This audience browses in its own way, so its likelihood is not known.")

    rows: list[tuple[Any, ...]] = []
    lorenz = {}
    for view in make_views(past, scenario.popularity, levels=levels):
        real, *runs = (
            spread_of(view, everyone, eligibility, events) for events in (future, *simulated)
        )
        readings, run_readings = real.read(view.standing), [run.read(view.standing) for run in runs]
        for name in _METRICS:
            mean = np.mean([run[name].value for run in run_readings])
            rows.append((view.level, name, readings[name].value, mean, readings[name].raw))
        curves = lorenz[view.level] = _curves(real, runs)
        for point in _LORENZ_POINTS:
            rows.append(
                (
                    view.level,
                    f"lorenz_{point}",
                    *(np.interp(point / 100, SHARES, curve) for curve in curves.values()),
                )
            )
        if view.level == levels[0]:
            rows.append((view.level, "log_likelihood", np.nan, fitted, plain))
    table = pd.DataFrame(rows, columns=["level", "metric", "real", "simulated", "raw"])
    return Validation(table, lorenz, about, notes)


def hold_out(scenario: Scenario, data: Dataset) -> tuple[Dataset, Events, list[str]]:
    """The data set without its held-out events, those events, and what to say of the split."""
    share, by_history = scenario.validation.test_share, scenario.validation.split == "user-time"
    split = latest_of_each_user if by_history else after_a_cut
    held = split(data.events, share, Luck.of_seed(scenario.seed).of("validation"))
    past, future = replace(data, events=data.events[~held], follows=None), data.events[held]
    part = f"{share:.0%} of " + ("each user's history" if by_history else "the log")
    timed = data.events.times is not None
    opening = "Held out: the last" if timed else "The log has no usable times. Held out: a random"
    notes = [f"{opening} {part}, {len(future):,} events."]
    if (
        (data.people and not data.bare)
        or scenario.catalogue != CatalogueOptions()
        or scenario.round
    ):
        notes.append(
            "This checks browsing in a fixed catalogue: not feeds, turnover or who visits."
        )
    if not scenario.audience.repeats:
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


def fit_audience(scenario: Scenario, past: Dataset) -> Portrait:
    """The audience of a run, but with each user going on at the pace of their history."""
    events = past.events if scenario.audience.repeats else past.events.distinct()
    pace = np.bincount(events.users, minlength=len(past.users))
    return Portrait.fit(
        Catalogue.fixed(past), Routine(np.ones(len(pace))), scenario.audience, False, pace
    )


def _curves(real: Spread, runs: list[Spread]) -> dict[str, Floats]:
    drawn = np.random.default_rng(0).poisson(np.nan_to_num(real.rates), (5, len(real.rates)))
    sides = {"real": [real.counts], "simulated": [run.counts for run in runs], "raw": list(drawn)}
    return {
        name: np.mean([lorenz_curve(counts) for counts in side], axis=0)
        for name, side in sides.items()
    }
