"""Predicting each item's share of future events from its counts so far, by maximum likelihood."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import brentq, minimize

from recloop.agents.audience.constants import (
    FORECAST_BOUNDS,
    FORECAST_PRIOR,
    FORECAST_PULL,
    HELD_OUT,
    NOISE_UNITS,
    RECENT,
    WIDEST_NOISE,
)
from recloop.agents.audience.preferences import VisibilityNoise
from recloop.arrays import Array, Floats, first_ids
from recloop.data.splits import after_a_cut, latest_of_each_user
from recloop.events import Events
from recloop.metrics.counts import CountStatistics
from recloop.random_stream import RandomStream
from recloop.ranking.eligibility import Eligibility


def evidence(events: Events, n_items: int, luck: RandomStream) -> Floats:
    """Items x 4: all events, those late in their user's history, those late in the log, and 1."""
    counts = np.bincount(events.items, minlength=n_items)
    recent = [
        np.bincount(events.items[split(events, RECENT, luck)], minlength=n_items) / RECENT
        if events.times is not None
        else counts
        for split in (latest_of_each_user, after_a_cut)
    ]
    return np.column_stack([counts, *recent, np.ones(n_items)])


@dataclass(frozen=True)
class Forecast:
    """An item weighs (its `evidence` x `mix`)^exponent, times its noise."""

    mix: tuple[float, ...] = (1.0, 0.0, 0.0, 0.5)
    exponent: float = 1.0
    debut: float = 0.5
    """What stands for `evidence` x `mix` in an item that is about to get its first event."""
    debuts: float = np.inf
    """How many of the items with no events will get one."""
    sigma: float = 0.0
    """The standard deviation of log noise for an item with no events."""
    halving: float = 1.0
    """The events that halve that variance."""

    def weights(self, evidence: Floats) -> Floats:
        weights = np.where(evidence[:, 0] > 0, evidence @ np.array(self.mix), self.debut)
        return weights**self.exponent * self.noise(evidence).findable

    def noise(self, evidence: Floats) -> VisibilityNoise:
        """The more events an item has, the less is left to chance."""
        counts = evidence[:, 0]
        findable = np.where(counts > 0, 1, min(1, self.debuts / max((counts == 0).sum(), 1)))
        return VisibilityNoise(self.sigma * (1 + counts / self.halving) ** -0.5, findable)

    @classmethod
    def fit(
        cls, evidence: Floats, eligibility: Eligibility, future: Events, luck: RandomStream
    ) -> "Forecast":
        """The likeliest weights, and the noise that makes the future as unequal as it was."""
        n_users, n_items = eligibility.barred.shape
        arrived = np.bincount(future.items, minlength=n_items)
        activity = np.bincount(future.users, minlength=n_users)[:, None] * 1.0
        known = evidence[:, 0] + arrived > 0
        forecast = cls()
        # An item's openness, the events that may go to it, depends a little on the weights.
        for _ in range(2):
            weights = forecast.weights(evidence)
            rates = eligibility.expected_counts(first_ids(n_users), activity, weights * known)[0][
                :, 0
            ]
            forecast = _likeliest(evidence[known], (rates / weights)[known], arrived[known])
        rates *= forecast.weights(evidence) / weights
        forecast = replace(forecast, halving=float(evidence[known, 0].mean()))
        unit = replace(forecast, sigma=1).noise(evidence[known]).sigma
        # The whole log, to which this is applied, is longer, and so is its future.
        debuts = 1 / (1 - HELD_OUT) * max((known & (evidence[:, 0] == 0)).sum(), 1)
        return replace(
            forecast,
            debuts=debuts,
            sigma=_matching_sigma(rates[known], unit, arrived[known], luck),
        )


def _likeliest(evidence: Floats, openness: Floats, arrived: Array) -> Forecast:
    def forecast(guess: Floats) -> Forecast:
        shares = np.exp([0, *guess[1:3]])
        return Forecast((*(shares / shares.sum()), np.exp(guess[3])), guess[0], np.exp(guess[4]))

    def loss(guess: Floats) -> float:
        weights = forecast(guess).weights(evidence)
        fit = (arrived * np.log(weights)).sum() - arrived.sum() * np.log((openness * weights).sum())
        pull = (guess - plain) ** 2 @ FORECAST_PULL
        return float(pull - fit) / float(arrived.sum())

    plain = np.array(FORECAST_PRIOR)
    return forecast(minimize(loss, plain, bounds=FORECAST_BOUNDS, tol=1e-9).x)


def _matching_sigma(rates: Floats, unit: Floats, arrived: Array, luck: RandomStream) -> float:
    copies = max(1, NOISE_UNITS // len(rates))
    rates, unit, target = (
        np.tile(rates, copies),
        np.tile(unit, copies),
        CountStatistics.of(arrived).gini,
    )

    def excess(sigma: float) -> float:
        noisy = rates * VisibilityNoise(sigma * unit, np.ones(len(rates))).draw(luck)
        return (
            CountStatistics.expected(noisy * (copies * arrived.sum() / noisy.sum())).gini - target
        )

    if excess(0.0) >= 0:
        return 0.0
    if excess(WIDEST_NOISE) <= 0:
        return WIDEST_NOISE
    return float(brentq(excess, 0, WIDEST_NOISE, xtol=1e-3))
