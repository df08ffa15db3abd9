"""Calibrating each item's visibility, so that browsing gives it its forecast share of events."""

from dataclasses import replace

import numpy as np
from scipy.special import logit

from recloop.agents.audience.browsing import Finding, browse_until
from recloop.agents.audience.constants import (
    BALANCING_STEPS,
    DEPLETION_TRIALS,
    FEWEST_TRIAL_EVENTS,
    LEAST_SLOPE,
    MOST_TILT,
    SAMPLE_ITEMS,
    SAMPLE_USERS,
    TILT_STEP,
    TRIAL_EVENTS,
)
from recloop.agents.audience.preferences import Preferences, sigmoid
from recloop.arrays import Array, Ids, first_ids
from recloop.core.contracts import Visit
from recloop.events import Events
from recloop.metrics.counts import CountStatistics
from recloop.random_stream import RandomStream
from recloop.ranking.eligibility import Eligibility


class VisibilityCalibration:
    """Fits visibility by iterative proportional fitting, on a sample of users and items.

    Whatever the tastes and the pace, each item then gets its `due`: its share of events if the log
    went on with users choosing by popularity alone.
    """

    def __init__(
        self,
        start: Preferences,
        like_rate: float,
        eligibility: Eligibility,
        activity: Array,
        pace: Array | None,
        luck: RandomStream,
        net: bool = False,
    ) -> None:
        """`activity` is each user's events so far, and `pace` how much they are about to engage.

        Appeal is shifted to give the `like_rate`. A `net` popularity already
        allows for what users have had, and so is the `due` itself.
        """
        self.eligibility, self.net, self._like_rate = eligibility, net, like_rate
        self._start, self._shares = start, start.popularity
        if pace is None:
            pace = sigmoid(float(start.belief.slopes.level) + start.leniency) ** (start.power - 1)
        self.pace = pace

        self._users, self._user_weights = _sample(pace, SAMPLE_USERS, luck.of("users"))
        self._items, multiples = _sample(self._shares, SAMPLE_ITEMS, luck.of("items"))
        self._pace = self._user_weights * pace[self._users].astype(np.float32)
        self.due = self._shares
        if not net:
            everyone = first_ids(len(activity))
            due = eligibility.expected_counts(
                everyone, activity[:, None] * 1.0, self._shares * 1.0
            )[0][:, 0]
            self.due = (due / due.sum()).astype(np.float32) if due.any() else self._shares
        self._sampled_due = multiples * self.due[self._items]
        self._affinity, self._open = self._tables(self._items)

    def preferences(self, strength: float) -> Preferences:
        """Preferences of this strength, with the like rate and the shares that were asked for."""
        preferences, pull, _ = self._balance(strength)
        visibility = np.empty(len(self._shares))
        for items in np.array_split(
            first_ids(len(visibility)), -(-len(visibility) // SAMPLE_ITEMS)
        ):
            visibility[items] = self._visibility(preferences, pull, items)[0]
        return replace(preferences, visibility=visibility)

    def sampled_events(self, future: Events, most: int) -> Events:
        """Up to `most` of the events of the sampled users, evenly spaced."""
        future = future[np.isin(future.users, self._users)]
        return future[:: 1 + len(future) // most]

    def likelihood(self, strength: float, future: Events) -> float:
        """The log-likelihood, at this strength, of events of the sampled users."""
        preferences, pull, totals = self._balance(strength)
        items, columns = np.unique(future.items, return_inverse=True)
        visibility, take_rates = self._visibility(preferences, pull, items)
        rows = np.searchsorted(self._users, future.users)
        chances = take_rates[rows, columns] * visibility[columns] / np.maximum(totals[rows], 1e-30)
        return float(self._user_weights[rows] @ np.log(np.maximum(chances, 1e-30)))

    def _balance(self, strength: float) -> tuple[Preferences, Array, Array]:
        """The fitted preferences, with each sampled user's pull and total rate.

        A user's pull is the share of all events that they give to a unit of rate.
        """
        preferences = replace(self._start, strength=strength)
        pull = self._pace
        for step in range(BALANCING_STEPS):
            liking = preferences.given(self._affinity, self._users[:, None], self._items)
            liking *= self._open
            found, take_rates = preferences.rates(liking, self._users[:, None], self._items)
            for _ in range(2):
                visibility = _share(self._sampled_due, pull @ take_rates)
                totals = take_rates @ visibility
                pull = _share(self._pace, totals) / self._pace.sum()
            browsed = found @ visibility
            if step < BALANCING_STEPS - 1 and browsed.any():
                liked = ((found * liking) @ visibility)[browsed > 0] / browsed[browsed > 0]
                rate = np.clip(
                    np.average(liked, weights=self._user_weights[browsed > 0]), 1e-3, 1 - 1e-3
                )
                shift = float(logit(self._like_rate) - logit(rate))
                preferences = replace(preferences, appeal=preferences.appeal + shift)
        return preferences, pull, totals

    def _visibility(self, preferences: Preferences, pull: Array, items: Ids) -> tuple[Array, Array]:
        """The visibility of any items, and the sampled users' rates of taking them."""
        affinity, is_open = self._tables(items)
        pairs = self._users[:, None], items
        take_rates = preferences.rates(preferences.given(affinity, *pairs), *pairs)[1]
        # An item that the whole sample has seen is judged as if they had not.
        is_open[:, pull @ is_open == 0] = 1
        take_rates *= is_open
        return _share(self.due[items], pull @ take_rates), take_rates

    def _tables(self, items: Ids) -> tuple[Array, Array]:
        """The sampled users' affinity for these items, and 1 where they are eligible."""
        affinity = self._start.taste.affinity_table(self._users, items)
        return affinity, replace(self.eligibility, live=items).table(self._users)


def _share(amounts: Array, among: Array) -> Array:
    return np.divide(amounts, among, out=np.zeros_like(among), where=among > 1e-20)


def _sample(weights: Array, size: int, luck: RandomStream) -> tuple[Ids, Array]:
    """About `size` drawn by weight, and how many each stands for. The heaviest are always drawn."""
    everyone = first_ids(len(weights))
    chances = (
        np.minimum(weights * (size / weights.sum()), 1)
        if size < len(weights)
        else 1.0 * (weights > 0)
    )
    drawn = everyone[luck.uniform(everyone) < chances]
    return drawn, (1 / chances[drawn]).astype(np.float32)


def allow_for_depletion(
    preferences: Preferences,
    calibration: VisibilityCalibration,
    horizon: float,
    luck: RandomStream,
) -> Preferences:
    """Tilt towards the head until `horizon` events are as unequal as was forecast.

    The forecast takes events to be independent. But a hit soon runs out of users who both like it
    and have not seen it, so browsing flattens popularity; trial runs measure by how much.
    With a `net` popularity the trials hold newcomers' binges, in which every hit is seen. Only its
    appeal can then give it more, so that is tilted, and not visibility.
    """
    pace, everyone = calibration.pace, first_ids(len(calibration.pace))
    wanted = (pace * (horizon / pace.sum()) + luck.of("rounding").uniform(everyone)).astype(
        np.int64
    )
    wanted[luck.of("cast").uniform(everyone) >= TRIAL_EVENTS / max(horizon, 1)] = 0
    if wanted.sum() < FEWEST_TRIAL_EVENTS:
        return preferences
    popularity = preferences.popularity.astype(np.float64)

    def forecast(tilt: float) -> float:
        rates = calibration.due * popularity**tilt
        return CountStatistics.expected(rates * (wanted.sum() / rates.sum())).gini

    def tilted(tilt: float) -> Preferences:
        if not calibration.net:
            return replace(preferences, visibility=preferences.visibility * popularity**tilt)
        appeal = preferences.appeal + tilt * preferences.log_shares
        return replace(preferences, appeal=appeal, tilt=tilt)

    def trial(preferences: Preferences, luck: RandomStream) -> float:
        visibility, finding = preferences.visibility, Finding(preferences, preferences)

        def takes(seen: Events) -> Array:
            liking = preferences.liking(seen.users, seen.items) ** (preferences.power - 1)
            return luck.uniform(seen.users, seen.items) < liking

        start = Visit(1, everyone, calibration.eligibility, luck)
        _, engaged = browse_until(
            start, wanted, lambda visit, k: finding.browse(visit, k, visibility), takes
        )
        return CountStatistics.of(np.bincount(engaged.items, minlength=len(visibility))).gini

    target = forecast(0)
    slope, tilt = (forecast(TILT_STEP) - target) / TILT_STEP, 0.0
    for number in range(DEPLETION_TRIALS if slope > LEAST_SLOPE else 0):
        miss = np.nan_to_num(target - trial(tilted(tilt), luck.at(number)))
        tilt += miss / slope
        tilt = float(np.clip(tilt, -MOST_TILT, MOST_TILT))
    return tilted(tilt)
