"""A sample of users, on which preferences are balanced and scored."""

from dataclasses import replace

import numpy as np
from scipy.special import logit

from recloop.agents.audience.options import AudienceOptions
from recloop.agents.audience.preferences import Preferences, sigmoid
from recloop.agents.audience.taste import LatentTaste
from recloop.arrays import Array, Floats, first_ids
from recloop.eligibility import Eligibility
from recloop.events import Events
from recloop.luck import Luck

_PANEL_CELLS = 3_000_000
_FEWEST_PANELLISTS = 300
_LENIENCY = 0.5  # a long history is put down half to liking more, and half to looking more


class Panel:
    """Tastes learnt from a log, and a sample of users few enough to hold against every item."""

    def __init__(
        self,
        events: Events,
        shape: tuple[int, int],
        options: AudienceOptions,
        pace: Array | None,
        luck: Luck,
    ) -> None:
        self._options = options
        self.counts = np.bincount(events.items, minlength=shape[1])
        self.eligibility = Eligibility.apart_from(events.matrix(shape))
        self._taste = LatentTaste.fit(events, shape, luck.of("taste"))

        busyness = np.log(np.maximum(np.bincount(events.users, minlength=shape[0]), 1))
        self._leniency = (_LENIENCY * (busyness - busyness.mean())).astype(np.float32)
        if pace is None:
            pace = sigmoid(logit(options.like_rate) + self._leniency)

        # A user is drawn in proportion to their pace, and speaks for those who were not.
        size = max(_FEWEST_PANELLISTS, _PANEL_CELLS // shape[1])
        chance = np.minimum(pace * (size / pace.sum()), 1) if size < shape[0] else 1.0 * (pace > 0)
        self._users = first_ids(shape[0])[luck.of("panel").uniform(first_ids(shape[0])) < chance]
        self._voice = np.zeros(shape[0])
        self._voice[self._users] = 1 / chance[self._users]
        self._activity = (self._voice * pace)[self._users].astype(np.float32)

        self._affinity = self._taste.affinity_table(self._users, self.eligibility.live)
        closed = np.zeros_like(self._affinity)
        self.eligibility.strike_out(self._users, closed)
        self._open = (closed == 0).astype(np.float32)

    def settle(self, weights: Floats, strength: float) -> Preferences:
        """Preferences of this strength, under which items get the shares that `weights` give."""
        shares = (weights / weights.sum()).astype(np.float32)
        # Engagement goes with liking squared, so half a log weight in appeal would explain it all.
        appeal = self._options.appeal / 2 * (np.log(shares) - shares @ np.log(shares))
        appeal += logit(self._options.like_rate)
        preferences = Preferences(self._taste, strength, appeal, self._leniency, weights, 0.0)
        wanted = shares * self._inflow(self._open, shares)
        visibility = shares / sigmoid(appeal.copy()) ** 2
        for step in range(3):
            liking = self._open_liking(preferences)
            browsed = liking @ visibility
            liking *= liking
            for _ in range(2):
                inflow = self._inflow(liking, visibility)
                visibility = np.where(inflow > 0, wanted / np.maximum(inflow, 1e-30), visibility)
            if step < 2 and browsed.any():
                some = browsed > 0
                liked = np.average(
                    (liking @ visibility)[some] / browsed[some],
                    weights=self._voice[self._users][some],
                )
                appeal += logit(self._options.like_rate) - logit(np.clip(liked, 1e-3, 1 - 1e-3))
        return replace(preferences, visibility=visibility.astype(np.float64))

    def likelihood(self, preferences: Preferences, future: Events) -> float:
        """The log-likelihood of the panel's part in `future`."""
        future = future[self._voice[future.users] > 0]
        rates = self._open_liking(preferences) ** 2 * preferences.visibility.astype(np.float32)
        rows = np.searchsorted(self._users, future.users)
        chances = rates[rows, future.items] / rates.sum(axis=1)[rows]
        return float(self._voice[future.users] @ np.log(np.maximum(chances, 1e-30)))

    def _open_liking(self, preferences: Preferences) -> Array:
        liking = preferences.given(self._affinity, self._users[:, None])
        liking *= self._open
        return liking

    def _inflow(self, table: Array, weights: Array) -> Array:
        """Each item's events for a unit of weight, if users choose by `table` x `weights`."""
        totals = table @ weights
        return (
            np.divide(self._activity, totals, out=np.zeros_like(totals), where=totals > 0) @ table
        )
