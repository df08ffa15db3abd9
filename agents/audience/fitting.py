"""Fitting an audience's preferences to a starting log."""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize_scalar

from recloop.agents.audience.depletion import allow_for_depletion
from recloop.agents.audience.forecast import Forecast, evidence
from recloop.agents.audience.latent import LatentTaste
from recloop.agents.audience.neighbourhood import NeighbourhoodTaste
from recloop.agents.audience.options import AudienceOptions
from recloop.agents.audience.panel import Panel
from recloop.agents.audience.preferences import Preferences
from recloop.agents.audience.taste import Taste
from recloop.arrays import Array, Ids
from recloop.data.splits import latest_of_each_user
from recloop.eligibility import Eligibility
from recloop.events import Events
from recloop.luck import Luck

LUCK = Luck.of_seed(0).of("audience fit")
"""The fit has luck of its own, so every seed meets the same audience."""

_FAMILIES: dict[str, type[Taste]] = {"factors": LatentTaste, "neighbours": NeighbourhoodTaste}
_HELD_OUT = 0.2
_FEWEST_HELD_OUT = 20  # with fewer, plain popularity is the better guess
_MOST_SCORED = 10_000
_STRONGEST = 30.0


def fit_preferences(
    events: Events, shape: tuple[int, int], options: AudienceOptions, pace: Array | None = None
) -> Preferences:
    """Learn how far the past foretells the future within the log, and apply that to all of it.

    `pace` is how much each user will engage; without it, all are taken to visit equally often.
    """
    forecast, strength = _rehearse(events, shape, options)
    events = events.distinct()
    known = evidence(events, shape[1], LUCK)
    panel = _panel(events, shape, forecast.weights(known), pace, options)
    preferences = panel.settle(strength)
    if not options.repeats:
        horizon = len(events) * _HELD_OUT / (1 - _HELD_OUT)
        preferences = allow_for_depletion(preferences, panel, horizon, LUCK)
    return replace(preferences, fortune=forecast.fortune(known))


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
    _, strength = _rehearse(by_creator, creator_shape, options)
    taste = _FAMILIES[options.truth].fit(by_creator, creator_shape, LUCK).for_items(owners)
    weights = np.bincount(events.items, minlength=shape[1]).clip(0.5)
    # Every post will be new to everyone.
    unseen = Eligibility.apart_from(events[:0].matrix(shape))
    activity = np.bincount(events.users, minlength=shape[0])
    return Panel(taste, weights, unseen, activity, pace, options, LUCK).settle(strength)


def _rehearse(
    events: Events, shape: tuple[int, int], options: AudienceOptions
) -> tuple[Forecast, float]:
    """The forecast and the strength of taste that best foretell the end of each history."""
    later = latest_of_each_user(events, _HELD_OUT, LUCK.of("split"))
    past, future = events[~later].distinct(), events[later]
    eligibility = Eligibility.apart_from(past.matrix(shape))
    future = future[eligibility.allows(future.users, future.items)].distinct()
    if len(future) < _FEWEST_HELD_OUT:
        return Forecast(), 0.0
    known = evidence(past, shape[1], LUCK)
    forecast = Forecast.fit(known, eligibility, future, LUCK)
    panel = _panel(
        past, shape, forecast.weights(known), np.bincount(future.users, minlength=shape[0]), options
    )
    scored = panel.own_part(future, _MOST_SCORED)
    search = minimize_scalar(
        lambda strength: -panel.likelihood(float(strength), scored),
        bounds=(0, _STRONGEST),
        options={"xatol": 0.5},
    )
    return forecast, float(search.x)


def _panel(
    events: Events,
    shape: tuple[int, int],
    weights: Array,
    pace: Array | None,
    options: AudienceOptions,
) -> Panel:
    taste = _FAMILIES[options.truth].fit(events, shape, LUCK)
    eligibility = Eligibility.apart_from(events.matrix(shape))
    activity = np.bincount(events.users, minlength=shape[0])
    return Panel(taste, weights, eligibility, activity, pace, options, LUCK)
