"""Keeping each item's appeal and visibility in step with the attention that it is due."""

from dataclasses import dataclass, replace

import numpy as np

from recloop.agents.audience.preferences import Preferences, centred_logs, sigmoid
from recloop.arrays import Array, Floats, Ids
from recloop.events import Events

_LEVELS = np.linspace(-16, 8, 97)
_PAIRS = 2000


@dataclass(frozen=True)
class TrendResponse:
    """An item that rises or fades does so in liking and in being seen, as `appeal` divides them."""

    level: float
    """The appeal at the mean log share of engagement, apart from the item's own."""
    log_take_rates: Floats
    """At each of `_LEVELS` of appeal, how often a typical user takes an item that is visible."""
    reach: Floats
    """Each item's visibility for a unit of engagement, if all who saw it took it."""

    @classmethod
    def fit(cls, preferences: Preferences, events: Events, starting: Ids) -> "TrendResponse":
        """`starting` are the items that the preferences were fitted to."""
        generator = np.random.default_rng(0)
        users, items = (generator.choice(ids, _PAIRS) for ids in (events.users, events.items))
        spread = preferences.strength * preferences.taste.affinity(users, items)
        liking = sigmoid(_LEVELS[:, None] + spread + preferences.leniency[users])
        log_take_rates = np.log((liking**preferences.power).mean(axis=1))
        shares = preferences.popularity.astype(np.float64)
        common = preferences.appeal - preferences.own_appeal
        level = float(np.average(common[starting], weights=shares[starting]))
        response = cls(level, log_take_rates, shares)
        log_shares = preferences.log_shares - preferences.log_shares[starting] @ shares[starting]
        take_rates = response._take_rates(response._appeal(preferences, log_shares))
        reach = preferences.visibility * take_rates / shares ** (1 + preferences.tilt)
        return replace(response, reach=reach)

    def applied_to(self, preferences: Preferences, attention: Floats) -> Preferences:
        """With the appeal and visibility that give each item this rate of engagement."""
        shares = attention / (attention.sum() or 1)
        log_shares = centred_logs(shares)
        appeal = self._appeal(preferences, log_shares)
        visibility = self.reach * shares ** (1 + preferences.tilt) / self._take_rates(appeal)
        appeal += preferences.appeal_tilt * log_shares
        return replace(preferences, appeal=appeal, visibility=visibility, popularity=shares)

    def made_up_for(self, changed: Preferences, before: Preferences) -> Preferences:
        """With the visibility that leaves each item its share, although its appeal has changed."""
        factors = self._take_rates(before.appeal) / self._take_rates(changed.appeal)
        return replace(changed, visibility=changed.visibility * factors)

    def _appeal(self, preferences: Preferences, log_shares: Array) -> Array:
        slope = float(preferences.belief.slopes.popularity)
        return (self.level + slope * log_shares + preferences.own_appeal).astype(np.float32)

    def _take_rates(self, appeal: Array) -> Floats:
        return np.exp(np.interp(appeal, _LEVELS, self.log_take_rates))
