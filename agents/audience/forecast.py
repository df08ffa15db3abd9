"""How popularity so far foretells popularity to come."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq, minimize

from recloop.arrays import Array, Floats, first_ids
from recloop.eligibility import Eligibility
from recloop.events import Events
from recloop.luck import Luck
from recloop.metrics.tally import Tally

_MOST_FORTUNE = 2.0
_UNITS = 20_000  # a small catalogue is repeated up to this size, so that its draws average out


@dataclass(frozen=True)
class Forecast:
    """An item with c events weighs (c + head_start)^exponent, times a log-normal fortune."""

    exponent: float = 1.0
    head_start: float = 0.5
    fortune: float = 0.0

    def weights(self, counts: Array) -> Floats:
        weights: Floats = (counts + self.head_start) ** self.exponent
        return weights

    @classmethod
    def fit(cls, counts: Array, eligibility: Eligibility, future: Events, luck: Luck) -> "Forecast":
        """The likeliest weights, and the fortune that makes the future as unequal as it was."""
        n_users, n_items = eligibility.barred.shape
        arrived = np.bincount(future.items, minlength=n_items)
        activity = np.bincount(future.users, minlength=n_users)[:, None] * 1.0
        forecast = cls()
        # An item's openness, the events that may go to it, depends a little on the weights.
        for _ in range(2):
            weights = forecast.weights(counts)
            openness = eligibility.spread(first_ids(n_users), activity, weights)[0][:, 0] / weights
            forecast = _likeliest(counts, openness, arrived)
        rates = openness * forecast.weights(counts)
        return cls(forecast.exponent, forecast.head_start, _matching_fortune(rates, arrived, luck))


def _likeliest(counts: Array, openness: Floats, arrived: Array) -> Forecast:
    def loss(guess: Floats) -> float:
        weights = Forecast(guess[0], np.exp(guess[1])).weights(counts)
        fit = (arrived * np.log(weights)).sum() - arrived.sum() * np.log((openness * weights).sum())
        # A weak pull towards plain popularity, which settles a log too small to decide.
        pull = 2 * (guess[0] - 1) ** 2 + 0.1 * guess[1] ** 2
        return float(pull - fit) / float(arrived.sum())

    best = minimize(loss, [1.0, 0.0], bounds=[(0, 2), (-5, 5)], tol=1e-9).x
    return Forecast(float(best[0]), float(np.exp(best[1])))


def _matching_fortune(rates: Floats, arrived: Array, luck: Luck) -> float:
    copies = max(1, _UNITS // len(rates))
    rates, target = np.tile(rates, copies), Tally.of(arrived).gini
    noise = luck.generator().standard_normal(len(rates))

    def excess(fortune: float) -> float:
        lucky = rates * np.exp(fortune * noise)
        return Tally.expected(lucky * (copies * arrived.sum() / lucky.sum())).gini - target

    if excess(0.0) >= 0:
        return 0.0
    return (
        _MOST_FORTUNE
        if excess(_MOST_FORTUNE) <= 0
        else float(brentq(excess, 0, _MOST_FORTUNE, xtol=1e-3))
    )
