"""Keeping each item's appeal and visibility in step with the attention that it is due."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logit

from recloop.agents.audience.constants import MOST_LIFT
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
    log_moments: Floats
    """At each of `_LEVELS` of appeal, the log of the rates of finding an item, and of liking it."""
    like_odds: float
    """The log odds that what is come across is liked, as `_like_odds` has them at the start."""
    reach: Floats
    """Each item's visibility for a unit of engagement, if all who saw it took it."""

    @classmethod
    def fit(cls, preferences: Preferences, events: Events, starting: Ids) -> "TrendResponse":
        """`starting` are the items that the preferences were fitted to."""
        generator = np.random.default_rng(0)
        users, items = (generator.choice(ids, _PAIRS) for ids in (events.users, events.items))
        spread = preferences.strength * preferences.taste.affinity(users, items)
        plain = _LEVELS[:, None] + preferences.leniency[users]
        liking = sigmoid(plain + spread)
        found = np.minimum(liking, MOST_LIFT * np.exp(plain))
        log_moments = np.log([found.mean(axis=1), (found * liking).mean(axis=1)])
        shares = preferences.popularity.astype(np.float64)
        common = preferences.appeal - preferences.own_appeal
        level = float(np.average(common[starting], weights=shares[starting]))
        response = cls(level, log_moments, 0.0, shares)
        log_shares = preferences.log_shares - preferences.log_shares[starting] @ shares[starting]
        appeal = response._appeal(preferences, log_shares)
        take_rates = response._moment(appeal, preferences.power)
        reach = preferences.visibility * take_rates / shares
        like_odds = response._like_odds(appeal[starting], (shares / take_rates)[starting])
        return replace(response, like_odds=like_odds, reach=reach)

    def applied_to(self, preferences: Preferences, attention: Floats) -> Preferences:
        """With the appeal and visibility that give each item this rate of engagement."""
        shares = attention / (attention.sum() or 1)
        log_shares = centred_logs(shares)
        appeal = self._appeal(preferences, log_shares)
        due = self.reach * shares
        steepening = preferences.tilt * log_shares
        if shares.any():  # attention that is more spread out would lower the like rate
            visibility = due / self._moment(appeal, preferences.power)
            appeal += self.like_odds - self._like_odds(appeal + steepening, visibility)
        visibility = due / self._moment(appeal, preferences.power)
        return replace(
            preferences, appeal=appeal + steepening, visibility=visibility, popularity=shares
        )

    def made_up_for(self, changed: Preferences, before: Preferences) -> Preferences:
        """With the visibility that leaves each item its share, although its appeal has changed."""
        old, new = (self._moment(own.appeal, own.power) for own in (before, changed))
        return replace(changed, visibility=changed.visibility * old / new)

    def _appeal(self, preferences: Preferences, log_shares: Array) -> Array:
        slope = float(preferences.belief.slopes.popularity)
        return (self.level + slope * log_shares + preferences.own_appeal).astype(np.float32)

    def _moment(self, appeal: Array, power: int) -> Floats:
        return np.exp(np.interp(appeal, _LEVELS, self.log_moments[power - 1]))

    def _like_odds(self, appeal: Array, visibility: Floats) -> float:
        found, liked = (visibility @ self._moment(appeal, power) for power in (1, 2))
        return float(logit(np.clip(liked / (found or 1), 1e-6, 0.999)))
