"""Turning the attention that each item is due into its appeal and its visibility."""

from dataclasses import dataclass, replace

import numpy as np

from recloop.agents.audience.constants import FAINTEST
from recloop.agents.audience.preferences import Preferences, sigmoid
from recloop.arrays import Floats, Ids
from recloop.events import Events

_LEVELS = np.linspace(-12, 8, 81)
_PAIRS = 2000


@dataclass(frozen=True)
class TrendResponse:
    """An item that rises or fades does so in liking and in being seen, as `appeal` divides them."""

    slope: float
    level: float
    """Appeal is `level` at the mean log share of engagement, and has this `slope` in it."""
    log_take_rates: Floats
    """At each of `_LEVELS` of appeal, how often a typical user takes an item that is visible."""
    reach: Floats
    """Each item's visibility for a unit of engagement, if all who saw it took it."""

    @classmethod
    def fit(
        cls, preferences: Preferences, events: Events, appeal: float, starting: Ids
    ) -> "TrendResponse":
        """`starting` are the items that the preferences were fitted to."""
        generator = np.random.default_rng(0)
        users, items = (generator.choice(ids, _PAIRS) for ids in (events.users, events.items))
        spread = preferences.strength * preferences.taste.affinity(users, items)
        liking = sigmoid(_LEVELS[:, None] + spread + preferences.leniency[users])
        log_take_rates = np.log((liking**preferences.power).mean(axis=1))
        shares = preferences.popularity.astype(np.float64)
        level = float(np.average(preferences.appeal[starting], weights=shares[starting]))
        untilted = level + appeal / 2 * (
            np.log(shares) - shares[starting] @ np.log(shares[starting])
        )
        take_rates = np.exp(np.interp(untilted, _LEVELS, log_take_rates))
        reach = preferences.visibility * take_rates / shares ** (1 + preferences.tilt)
        return cls(appeal / 2, level, log_take_rates, reach)

    def applied_to(self, preferences: Preferences, attention: Floats) -> Preferences:
        """With the appeal and visibility that give each item this rate of engagement."""
        shares = attention / (attention.sum() or 1)
        log_shares = np.log(shares.clip(FAINTEST / (np.count_nonzero(shares) or 1)))
        log_shares -= shares @ log_shares
        appeal = self.level + self.slope * log_shares
        take_rates = np.exp(np.interp(appeal, _LEVELS, self.log_take_rates))
        appeal += preferences.tilt * log_shares
        visibility = self.reach * shares ** (1 + preferences.tilt) / take_rates
        return replace(
            preferences, appeal=appeal.astype(np.float32), visibility=visibility, popularity=shares
        )
