"""Fitting an audience's preferences to a starting log."""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize_scalar

from recloop.agents.audience.forecast import Forecast
from recloop.agents.audience.options import AudienceOptions
from recloop.agents.audience.panel import Panel
from recloop.agents.audience.preferences import Preferences
from recloop.arrays import Array
from recloop.data.splits import latest_of_each_user
from recloop.events import Events
from recloop.luck import Luck

_HELD_OUT = 0.2
_FEWEST_HELD_OUT = 20  # with fewer, plain popularity is the better guess
_STRONGEST = 25.0


def fit_preferences(
    events: Events, shape: tuple[int, int], options: AudienceOptions, pace: Array | None = None
) -> Preferences:
    """Learn how far the past foretells the future within the log, and apply that to all of it.

    `pace` is how much each user will engage; without it, all are taken to visit equally often.
    The fit has luck of its own, so every seed meets the same audience.
    """
    luck = Luck.of_seed(0).of("audience fit")
    events = events.distinct()
    later = latest_of_each_user(events, _HELD_OUT, luck.of("split"))
    forecast, strength = Forecast(), 0.0
    if later.sum() >= _FEWEST_HELD_OUT:
        future = events[later]
        past = Panel(
            events[~later], shape, options, np.bincount(future.users, minlength=shape[0]), luck
        )
        forecast = Forecast.fit(past.counts, past.eligibility, future, luck)
        strength = _likeliest_strength(past, forecast, future)
    return _settle(Panel(events, shape, options, pace, luck), forecast, strength)


def _settle(panel: Panel, forecast: Forecast, strength: float) -> Preferences:
    return replace(panel.settle(forecast.weights(panel.counts), strength), fortune=forecast.fortune)


def _likeliest_strength(past: Panel, forecast: Forecast, future: Events) -> float:
    search = minimize_scalar(
        lambda strength: -past.likelihood(_settle(past, forecast, float(strength)), future),
        bounds=(0, _STRONGEST),
        options={"xatol": 0.5},
    )
    return float(search.x)
