"""Fitting an audience's preferences to a starting log."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar

from recloop.agents.audience.answers import Answers
from recloop.agents.audience.belief import believing, from_the_log, learn_from, with_known_level
from recloop.agents.audience.blend import BlendedTaste
from recloop.agents.audience.calibration import VisibilityCalibration, allow_for_depletion
from recloop.agents.audience.constants import (
    FEWEST_HELD_OUT,
    HELD_OUT,
    LIKE_RATE,
    MOST_SCORED,
    STRONGEST_TASTE,
    UNSEEN_ITEM_EVENTS,
)
from recloop.agents.audience.forecast import Forecast, evidence
from recloop.agents.audience.latent import LatentTaste
from recloop.agents.audience.neighbourhood import NeighbourhoodTaste
from recloop.agents.audience.options import AudienceOptions
from recloop.agents.audience.preferences import Preferences, Taste
from recloop.arrays import Array, Ids
from recloop.data.splits import after_a_cut, latest_of_each_user
from recloop.events import Events
from recloop.random_stream import RandomStream
from recloop.ranking.eligibility import Eligibility

LUCK = RandomStream.of_seed(0).of("audience fit")
"""The fit has a stream of its own, so that all seeds can share it."""

_FAMILIES: dict[str, type[Taste]] = {
    "blend": BlendedTaste,
    "factors": LatentTaste,
    "neighbours": NeighbourhoodTaste,
}

Reading = Callable[[Events], Preferences]
"""From a log to what it alone suggests of liking."""


class Fit(NamedTuple):
    logged: Preferences
    """As the log has them. They steer browsing, and with no trial they are the truth."""
    calibrated: Preferences | None


def fit_preferences(
    events: Events,
    shape: tuple[int, int],
    options: AudienceOptions,
    pace: Array | None = None,
    answers: Answers | None = None,
) -> Fit:
    """Learn to predict the end of each history from the rest, and apply that to the whole log.

    `pace` is how much each user will engage; without it, all are taken to visit equally often.
    """
    read = _reading(*_tune_on_held_out(events, shape, options), shape, options)
    events = events.distinct()
    horizon = 0 if options.repeats else len(events) * HELD_OUT / (1 - HELD_OUT)
    return _finish(read, events, events, pace, horizon, options, answers)


def fit_over_time(
    events: Events, shape: tuple[int, int], options: AudienceOptions, answers: Answers
) -> Fit:
    """Learn to predict the end of the whole log, whose users stand for those who are to come.

    Tastes come out weaker than by the end of each history, which is often in the same sitting.
    """
    events = events.distinct()
    recent = after_a_cut(events, HELD_OUT, LUCK.of("split"))
    past, future = events[~recent], events[recent]
    returning = future[np.isin(future.users, past.users) & np.isin(future.items, past.items)]
    if len(returning) < FEWEST_HELD_OUT:
        forecast, strength = _tune_on_held_out(events, shape, options)
    else:
        forecast, strength = _tune(past, returning, shape, options)
    read = _reading(forecast, strength, shape, options)
    pace = np.bincount((future or events).users, minlength=shape[0])
    return _finish(read, events, past, pace, len(future), options, answers, net=True)


def fit_through_creators(
    events: Events,
    shape: tuple[int, int],
    creator_of: Ids,
    options: AudienceOptions,
    pace: Array | None,
    answers: Answers,
) -> Fit:
    """For items that soon expire, where what lasts is a taste for their creators."""
    # An item with no creator stands for itself.
    owners = np.where(creator_of < 0, np.arange(-shape[1], 0), creator_of)
    owners = np.unique(owners, return_inverse=True)[1].astype(np.int32)
    creator_shape = shape[0], int(owners.max()) + 1

    def by_creator(events: Events) -> Events:
        return replace(events, items=owners[events.items]).distinct()

    _, strength = _tune_on_held_out(by_creator(events), creator_shape, options)

    def read(events: Events) -> Preferences:
        taste = _FAMILIES[options.truth].fit(by_creator(events), creator_shape, LUCK)
        weights = np.bincount(events.items, minlength=shape[1]).clip(UNSEEN_ITEM_EVENTS)
        return from_the_log(taste.for_items(owners), strength, events, shape[0], weights, options)

    # Every post will be new to everyone.
    return _finish(read, events, events[:0], pace, 0, options, answers)


def _reading(
    forecast: Forecast, strength: float, shape: tuple[int, int], options: AudienceOptions
) -> Reading:
    def read(events: Events) -> Preferences:
        taste = _FAMILIES[options.truth].fit(events, shape, LUCK)
        known = evidence(events, shape[1], LUCK)
        found = from_the_log(taste, strength, events, shape[0], forecast.weights(known), options)
        return replace(found, noise=forecast.noise(known))

    return read


def _finish(
    read: Reading,
    events: Events,
    had: Events,
    pace: Array | None,
    horizon: float,
    options: AudienceOptions,
    answers: Answers | None,
    net: bool = False,
) -> Fit:
    """Learn from any trial, and balance visibility for `horizon` events, none of them `had`."""
    known, like_rate = read(events), options.like_rate or LIKE_RATE
    known = with_known_level(known) if answers and answers.impressions else known
    shape = len(known.leniency), len(known.appeal)
    # Each seed draws its own hidden tastes, for which any one draw can stand here.
    start = replace(known, taste=known.taste.with_hidden(LUCK))
    eligibility = Eligibility.apart_from(had.matrix(shape))
    activity = np.bincount(events.users, minlength=shape[0])
    calibration = VisibilityCalibration(start, like_rate, eligibility, activity, pace, LUCK, net)
    preferences = calibration.preferences(known.strength)
    preferences = allow_for_depletion(preferences, calibration, horizon, LUCK)
    level = known.belief.slopes.level + float(
        known.popularity @ (preferences.appeal - known.appeal)
    )
    calibrated = _after_a_trial(known, level, read, events, options, answers) if answers else None
    return Fit(replace(preferences, taste=known.taste), calibrated)


def _after_a_trial(
    known: Preferences,
    level: float,
    read: Reading,
    events: Events,
    options: AudienceOptions,
    answers: Answers,
) -> Preferences | None:
    """Tastes know the log's own pairs by heart, so a trial can only test them on others.

    It starts from the `level` at which browsing has the like rate.
    """
    if not (trial := answers.randomised):
        return None
    tested, logged = known, trial.shown.isin(events)
    rows = ~logged
    if trial.is_in(events):  # so part of it is held out of a second reading
        share = HELD_OUT * len(events) / logged.sum()
        rows = LUCK.of("trial").uniform(trial.shown.users, trial.shown.items) < share
        tested = read(events[~events.isin(trial.shown[rows])] or events)
    shown, engaged = trial.shown[rows], trial.engaged[rows]
    if not len(shown):
        return None
    prior = replace(tested.belief, slopes=tested.belief.slopes._replace(level=level))
    tested = replace(tested, belief=prior)
    belief, effects = learn_from(tested, shown, engaged, answers.looks(shown), options)
    learnt = {name: getattr(belief, name) for name in ("slopes", "covariance", "doubts")}
    return believing(known, replace(known.belief, **learnt), effects)


def _tune_on_held_out(
    events: Events, shape: tuple[int, int], options: AudienceOptions
) -> tuple[Forecast, float]:
    """The forecast and the strength of taste that best predict the end of each history."""
    later = latest_of_each_user(events, HELD_OUT, LUCK.of("split"))
    return _tune(events[~later].distinct(), events[later], shape, options)


def _tune(
    past: Events, future: Events, shape: tuple[int, int], options: AudienceOptions
) -> tuple[Forecast, float]:
    eligibility = Eligibility.apart_from(past.matrix(shape))
    future = future[eligibility.allows(future.users, future.items)].distinct()
    if len(future) < FEWEST_HELD_OUT:
        return Forecast(), 0.0
    forecast = Forecast.fit(evidence(past, shape[1], LUCK), eligibility, future, LUCK)
    activity, pace = (np.bincount(own.users, minlength=shape[0]) for own in (past, future))
    start, like_rate = _reading(forecast, 0, shape, options)(past), options.like_rate or LIKE_RATE
    calibration = VisibilityCalibration(start, like_rate, eligibility, activity, pace, LUCK)
    scored = calibration.sampled_events(future, MOST_SCORED)
    search = minimize_scalar(
        lambda strength: -calibration.likelihood(float(strength), scored),
        bounds=(0, STRONGEST_TASTE),
        options={"xatol": 0.5},
    )
    return forecast, float(search.x)
