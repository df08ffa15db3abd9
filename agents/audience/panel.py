"""A sample of users and items, on which preferences are balanced and scored."""

from dataclasses import replace

import numpy as np
from scipy.special import logit

from recloop.agents.audience.fortune import Fortune
from recloop.agents.audience.options import AudienceOptions
from recloop.agents.audience.preferences import Preferences, sigmoid
from recloop.agents.audience.taste import Taste
from recloop.arrays import Array, Floats, Ids, first_ids
from recloop.eligibility import Eligibility
from recloop.events import Events
from recloop.luck import Luck

_USERS, _ITEMS = 1000, 2000
_LENIENCY = 0.5  # a long history is put down half to liking more, and half to looking more


class Panel:
    """Finds the visibility under which each item gets its `due`, whatever the tastes and the pace.

    That is its share of events if the log went on, with users choosing by `weights` alone.
    """

    def __init__(
        self,
        taste: Taste,
        weights: Floats,
        eligibility: Eligibility,
        activity: Array,
        pace: Array | None,
        options: AudienceOptions,
        luck: Luck,
    ) -> None:
        """`activity` is each user's events so far, and `pace` how much they are about to engage."""
        self.eligibility, self._options = eligibility, options
        self._shares = (weights / weights.sum()).astype(np.float32)
        busyness, fame = np.log(np.maximum(activity, 1)), np.log(self._shares)
        leniency = (_LENIENCY * (busyness - busyness.mean())).astype(np.float32)
        # Engagement goes with liking squared, so half a log share in appeal would explain it all.
        appeal = options.appeal / 2 * (fame - self._shares @ fame) + float(logit(options.like_rate))
        power = 1 if options.choice == "rank" else 2
        self._start = Preferences(
            taste,
            0.0,
            appeal,
            leniency,
            self._shares,
            self._shares,
            power,
            Fortune.none(len(weights)),
        )
        if pace is None:
            pace = sigmoid(logit(options.like_rate) + leniency) ** (power - 1)
        self.pace = pace

        self._users, self._voices = _sample(pace, _USERS, luck.of("users"))
        self._items, multiples = _sample(self._shares, _ITEMS, luck.of("items"))
        self._pace = self._voices * pace[self._users].astype(np.float32)
        due = eligibility.spread(first_ids(len(activity)), activity[:, None] * 1.0, weights)[0][
            :, 0
        ]
        self.due = (due / due.sum() if due.any() else self._shares).astype(np.float32)
        self._sampled_due = multiples * self.due[self._items]
        self._affinity, self._open = self._tables(self._items)

    def settle(self, strength: float) -> Preferences:
        """Preferences of this strength, with the like rate and the shares that were asked for."""
        preferences, pull, _ = self._balance(strength)
        visibility = np.empty(len(self._shares))
        for items in np.array_split(first_ids(len(visibility)), -(-len(visibility) // _ITEMS)):
            visibility[items] = self._visibility(preferences, pull, items)[0]
        return replace(preferences, visibility=visibility)

    def own_part(self, future: Events, most: int) -> Events:
        """Up to `most` of the events that are the panel's, evenly spaced."""
        future = future[np.isin(future.users, self._users)]
        return future[:: 1 + len(future) // most]

    def likelihood(self, strength: float, future: Events) -> float:
        """The log-likelihood, at this strength, of events that are the panel's."""
        preferences, pull, totals = self._balance(strength)
        items, columns = np.unique(future.items, return_inverse=True)
        visibility, keenness = self._visibility(preferences, pull, items)
        rows = np.searchsorted(self._users, future.users)
        chances = keenness[rows, columns] * visibility[columns] / np.maximum(totals[rows], 1e-30)
        return float(self._voices[rows] @ np.log(np.maximum(chances, 1e-30)))

    def _balance(self, strength: float) -> tuple[Preferences, Array, Array]:
        """Iterative proportional fitting. It also returns each user's pull and total rate.

        A user's pull is the share of all events that they give to a unit of rate.
        """
        preferences = replace(self._start, strength=strength, appeal=self._start.appeal.copy())
        pull = self._pace
        for step in range(3):
            liking = preferences.given(self._affinity, self._users[:, None], self._items)
            liking *= self._open
            keenness = liking**preferences.power
            for _ in range(2):
                visibility = _share(self._sampled_due, pull @ keenness)
                totals = keenness @ visibility
                pull = _share(self._pace, totals) / self._pace.sum()
            browsed = liking @ visibility
            if step < 2 and browsed.any():
                liked = ((liking * liking) @ visibility)[browsed > 0] / browsed[browsed > 0]
                rate = np.clip(np.average(liked, weights=self._voices[browsed > 0]), 1e-3, 1 - 1e-3)
                preferences.appeal[:] += logit(self._options.like_rate) - logit(rate)
        return preferences, pull, totals

    def _visibility(self, preferences: Preferences, pull: Array, items: Ids) -> tuple[Array, Array]:
        """The visibility of any items, and the panel's keenness on them."""
        affinity, is_open = self._tables(items)
        keenness = preferences.given(affinity, self._users[:, None], items) ** preferences.power
        # An item that the whole panel has seen is judged as if they had not.
        is_open[:, pull @ is_open == 0] = 1
        keenness *= is_open
        return _share(self.due[items], pull @ keenness), keenness

    def _tables(self, items: Ids) -> tuple[Array, Array]:
        """The panel's affinity for these items, and 1 where they are eligible."""
        affinity = self._start.taste.affinity_table(self._users, items)
        return affinity, replace(self.eligibility, live=items).table(self._users)


def _share(amounts: Array, among: Array) -> Array:
    return np.divide(amounts, among, out=np.zeros_like(among), where=among > 1e-20)


def _sample(weights: Array, size: int, luck: Luck) -> tuple[Ids, Array]:
    """About `size` drawn by weight, and how many each stands for. The heaviest are always drawn."""
    everyone = first_ids(len(weights))
    chances = (
        np.minimum(weights * (size / weights.sum()), 1)
        if size < len(weights)
        else 1.0 * (weights > 0)
    )
    drawn = everyone[luck.uniform(everyone) < chances]
    return drawn, (1 / chances[drawn]).astype(np.float32)
