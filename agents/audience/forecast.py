"""How popularity so far foretells popularity to come."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import brentq, minimize

from recloop.agents.audience.fortune import Fortune
from recloop.arrays import Array, Floats, first_ids
from recloop.data.splits import after_a_cut, latest_of_each_user
from recloop.eligibility import Eligibility
from recloop.events import Events
from recloop.luck import Luck
from recloop.metrics.tally import Tally

_RECENT = 0.25
_WIDEST = 2.0
_UNITS = 20_000  # a small catalogue is repeated up to this size, so that its draws average out


def evidence(events: Events, n_items: int, luck: Luck) -> Floats:
    """Items x 4: all events, those late in their user's history, those late in the log, and 1."""
    counts = np.bincount(events.items, minlength=n_items)
    recent = [
        np.bincount(events.items[split(events, _RECENT, luck)], minlength=n_items) / _RECENT
        if events.times is not None
        else counts
        for split in (latest_of_each_user, after_a_cut)
    ]
    return np.column_stack([counts, *recent, np.ones(n_items)])


@dataclass(frozen=True)
class Forecast:
    """An item weighs (its `evidence` x `mix`)^exponent, times its fortune."""

    mix: tuple[float, ...] = (1.0, 0.0, 0.0, 0.5)
    exponent: float = 1.0
    debut: float = 0.5
    """What stands for `evidence` x `mix` in an item that is about to get its first event."""
    debuts: float = np.inf
    """How many of the items with no events will get one."""
    spread: float = 0.0
    """The standard deviation of log fortune for an item with no events."""
    halving: float = 1.0
    """The events that halve that variance."""

    def weights(self, evidence: Floats) -> Floats:
        weights = np.where(evidence[:, 0] > 0, evidence @ np.array(self.mix), self.debut)
        return weights**self.exponent * self.fortune(evidence).awake

    def fortune(self, evidence: Floats) -> Fortune:
        """The more events an item has, the less is left to chance."""
        counts = evidence[:, 0]
        awake = np.where(counts > 0, 1, min(1, self.debuts / max((counts == 0).sum(), 1)))
        return Fortune(self.spread * (1 + counts / self.halving) ** -0.5, awake)

    @classmethod
    def fit(
        cls, evidence: Floats, eligibility: Eligibility, future: Events, luck: Luck
    ) -> "Forecast":
        """The likeliest weights, and the fortune that makes the future as unequal as it was."""
        n_users, n_items = eligibility.barred.shape
        arrived = np.bincount(future.items, minlength=n_items)
        activity = np.bincount(future.users, minlength=n_users)[:, None] * 1.0
        known = evidence[:, 0] + arrived > 0
        forecast = cls()
        # An item's openness, the events that may go to it, depends a little on the weights.
        for _ in range(2):
            weights = forecast.weights(evidence)
            rates = eligibility.spread(first_ids(n_users), activity, weights * known)[0][:, 0]
            forecast = _likeliest(evidence[known], (rates / weights)[known], arrived[known])
        rates *= forecast.weights(evidence) / weights
        forecast = replace(forecast, halving=float(evidence[known, 0].mean()))
        unit = replace(forecast, spread=1).fortune(evidence[known]).spread
        # The log that this is applied to is a quarter longer, and so is its future.
        debuts = 1.25 * max((known & (evidence[:, 0] == 0)).sum(), 1)
        return replace(
            forecast,
            debuts=debuts,
            spread=_matching_spread(rates[known], unit, arrived[known], luck),
        )


def _likeliest(evidence: Floats, openness: Floats, arrived: Array) -> Forecast:
    def forecast(guess: Floats) -> Forecast:
        shares = np.exp([0, *guess[1:3]])
        return Forecast((*(shares / shares.sum()), np.exp(guess[3])), guess[0], np.exp(guess[4]))

    def loss(guess: Floats) -> float:
        weights = forecast(guess).weights(evidence)
        fit = (arrived * np.log(weights)).sum() - arrived.sum() * np.log((openness * weights).sum())
        # A weak pull towards plain popularity, which settles a log too small to decide.
        pull = (guess - plain) ** 2 @ [2, 0.1, 0.1, 0.1, 0.1]
        return float(pull - fit) / float(arrived.sum())

    plain = np.array([1.0, -2.0, -2.0, 0.0, 0.0])
    bounds = [(0, 2), (-5, 3), (-5, 3), (-5, 5), (-5, 5)]
    return forecast(minimize(loss, plain, bounds=bounds, tol=1e-9).x)


def _matching_spread(rates: Floats, unit: Floats, arrived: Array, luck: Luck) -> float:
    copies = max(1, _UNITS // len(rates))
    rates, unit, target = np.tile(rates, copies), np.tile(unit, copies), Tally.of(arrived).gini

    def excess(spread: float) -> float:
        lucky = rates * Fortune(spread * unit, np.ones(len(rates))).draw(luck)
        return Tally.expected(lucky * (copies * arrived.sum() / lucky.sum())).gini - target

    if excess(0.0) >= 0:
        return 0.0
    if excess(_WIDEST) <= 0:
        return _WIDEST
    return float(brentq(excess, 0, _WIDEST, xtol=1e-3))
