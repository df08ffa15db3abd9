"""Fitting an audience's preferences to a starting log."""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize_scalar

from recloop.agents.audience.calibration import VisibilityCalibration, allow_for_depletion
from recloop.agents.audience.constants import (
    FEWEST_HELD_OUT,
    HELD_OUT,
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
"""The fit has a stream of its own, so every seed meets the same audience."""

_FAMILIES: dict[str, type[Taste]] = {"factors": LatentTaste, "neighbours": NeighbourhoodTaste}


def fit_preferences(
    events: Events, shape: tuple[int, int], options: AudienceOptions, pace: Array | None = None
) -> Preferences:
    """Learn to predict the end of each history from the rest, and apply that to the whole log.

    `pace` is how much each user will engage; without it, all are taken to visit equally often.
    """
    forecast, strength = _tune_on_held_out(events, shape, options)
    events = events.distinct()
    known = evidence(events, shape[1], LUCK)
    calibration = _calibration(events, shape, forecast.weights(known), pace, options)
    preferences = calibration.preferences(strength)
    if not options.repeats:
        horizon = len(events) * HELD_OUT / (1 - HELD_OUT)
        preferences = allow_for_depletion(preferences, calibration, horizon, LUCK)
    return replace(preferences, noise=forecast.noise(known))


def fit_over_time(events: Events, shape: tuple[int, int], options: AudienceOptions) -> Preferences:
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
    known = evidence(events, shape[1], LUCK)
    calibration = VisibilityCalibration(
        _FAMILIES[options.truth].fit(events, shape, LUCK),
        forecast.weights(known),
        Eligibility.apart_from(past.matrix(shape)),
        np.bincount(events.users, minlength=shape[0]),
        np.bincount((future or events).users, minlength=shape[0]),
        options,
        LUCK,
        net=True,
    )
    preferences = allow_for_depletion(
        calibration.preferences(strength), calibration, len(future), LUCK
    )
    return replace(preferences, noise=forecast.noise(known))


def fit_through_creators(
    events: Events,
    shape: tuple[int, int],
    creator_of: Ids,
    options: AudienceOptions,
    pace: Array | None,
) -> Preferences:
    """For items that soon expire, where what lasts is a taste for their creators."""
    # An item with no creator stands for itself.
    owners = np.where(creator_of < 0, np.arange(-shape[1], 0), creator_of)
    owners = np.unique(owners, return_inverse=True)[1].astype(np.int32)
    by_creator = replace(events, items=owners[events.items]).distinct()
    creator_shape = shape[0], int(owners.max()) + 1
    _, strength = _tune_on_held_out(by_creator, creator_shape, options)
    taste = _FAMILIES[options.truth].fit(by_creator, creator_shape, LUCK).for_items(owners)
    weights = np.bincount(events.items, minlength=shape[1]).clip(UNSEEN_ITEM_EVENTS)
    # Every post will be new to everyone.
    unseen = Eligibility.apart_from(events[:0].matrix(shape))
    activity = np.bincount(events.users, minlength=shape[0])
    return VisibilityCalibration(taste, weights, unseen, activity, pace, options, LUCK).preferences(
        strength
    )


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
    known = evidence(past, shape[1], LUCK)
    forecast = Forecast.fit(known, eligibility, future, LUCK)
    calibration = _calibration(
        past, shape, forecast.weights(known), np.bincount(future.users, minlength=shape[0]), options
    )
    scored = calibration.sampled_events(future, MOST_SCORED)
    search = minimize_scalar(
        lambda strength: -calibration.likelihood(float(strength), scored),
        bounds=(0, STRONGEST_TASTE),
        options={"xatol": 0.5},
    )
    return forecast, float(search.x)


def _calibration(
    events: Events,
    shape: tuple[int, int],
    weights: Array,
    pace: Array | None,
    options: AudienceOptions,
) -> VisibilityCalibration:
    taste = _FAMILIES[options.truth].fit(events, shape, LUCK)
    eligibility = Eligibility.apart_from(events.matrix(shape))
    activity = np.bincount(events.users, minlength=shape[0])
    return VisibilityCalibration(taste, weights, eligibility, activity, pace, options, LUCK)
