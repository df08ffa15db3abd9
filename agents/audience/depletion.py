"""Allowing for users who use up what they like."""

from dataclasses import replace

import numpy as np

from recloop.agents.audience.browsing import browse
from recloop.agents.audience.panel import Panel
from recloop.agents.audience.preferences import Preferences
from recloop.agents.audience.wandering import wander
from recloop.arrays import Array, Floats, first_ids
from recloop.contracts import Visit
from recloop.events import Events
from recloop.luck import Luck
from recloop.metrics.tally import Tally

_TRIALS = 3
_TRIAL_EVENTS = 40_000
_FEWEST_EVENTS = 1000  # with fewer, a trial's Gini is mostly noise
_MOST_TILT = 0.3


def allow_for_depletion(
    preferences: Preferences, panel: Panel, horizon: float, luck: Luck
) -> Preferences:
    """Tilt visibility towards the head until `horizon` events are as unequal as was forecast.

    The forecast takes events to be independent. But a hit soon runs out of users who both like it
    and have not seen it, so browsing flattens popularity; trial runs measure by how much.
    """
    pace, everyone = panel.pace, first_ids(len(panel.pace))
    wanted = (pace * (horizon / pace.sum()) + luck.of("rounding").uniform(everyone)).astype(
        np.int64
    )
    wanted[luck.of("cast").uniform(everyone) >= _TRIAL_EVENTS / horizon] = 0
    if wanted.sum() < _FEWEST_EVENTS:
        return preferences
    popularity = preferences.popularity.astype(np.float64)

    def forecast(tilt: float) -> float:
        rates = panel.due * popularity**tilt
        return Tally.expected(rates * (wanted.sum() / rates.sum())).gini

    def trial(visibility: Floats, luck: Luck) -> float:
        def takes(seen: Events) -> Array:
            liking = preferences.liking(seen.users, seen.items) ** (preferences.power - 1)
            return luck.uniform(seen.users, seen.items) < liking

        start = Visit(1, everyone, panel.eligibility, luck)
        _, engaged = wander(
            start, wanted, lambda visit, k: browse(visit, k, visibility, preferences), takes
        )
        return Tally.of(np.bincount(engaged.items, minlength=len(visibility))).gini

    target = forecast(0)
    slope, tilt = (forecast(0.1) - target) / 0.1, 0.0
    for number in range(_TRIALS if slope > 0.01 else 0):
        tilt += (
            np.nan_to_num(
                target - trial(preferences.visibility * popularity**tilt, luck.at(number))
            )
            / slope
        )
        tilt = float(np.clip(tilt, -_MOST_TILT, _MOST_TILT))
    return replace(preferences, visibility=preferences.visibility * popularity**tilt)
