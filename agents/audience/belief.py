"""How the signs of liking that a log shows turn into log odds, and how sure that is.

Logs with real answers set a prior, which a trial updates by Bayesian logistic regression. What
doubt is left gives a cost its plausible range.
"""

from dataclasses import replace

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit

from recloop.agents.audience import constants
from recloop.agents.audience.options import AudienceOptions
from recloop.agents.audience.preferences import (
    Belief,
    Preferences,
    Slopes,
    Taste,
    VisibilityNoise,
    centred_logs,
)
from recloop.arrays import Array, Floats, Singles, first_ids
from recloop.events import Events
from recloop.random_stream import RandomStream

_LUCK = RandomStream.of_seed(0).of("belief")
_PAIRS = 20_000
_NEWTON_STEPS = 12
_SETTLED = 1e-4


def from_the_log(
    taste: Taste,
    strength: float,
    events: Events,
    n_users: int,
    weights: Floats,
    options: AudienceOptions,
) -> Preferences:
    """What is believed before any trial. `weights` forecast popularity; visibility is to come."""
    shares = (weights / weights.sum()).astype(np.float32)
    activity = np.log(np.bincount(events.users, minlength=n_users).clip(1))
    appeal = constants.APPEAL if options.appeal is None else options.appeal
    like_rate = options.like_rate or constants.LIKE_RATE
    # Engagement goes with liking squared, so half a log share in appeal would explain it all.
    slopes = Slopes(
        logit(like_rate), appeal / 2, 0, constants.BREADTH, constants.LENIENCY, strength
    )
    doubts = Slopes(
        constants.LEVEL_DOUBT,
        constants.POPULARITY_DOUBT,
        constants.HEAD_DOUBT,
        constants.BREADTH_DOUBT,
        constants.LENIENCY_DOUBT,
        constants.TASTE_DOUBT * strength + constants.LEAST_TASTE_DOUBT,
    )
    nothing = np.zeros(len(shares), np.float32)
    belief = Belief(
        slopes,
        np.diag(np.square(doubts)),
        centred_logs(shares).clip(0),
        _breadth(events, activity, shares),
        (activity - activity.mean()).astype(np.float32),
        nothing + constants.ITEM_DOUBT,
    )
    power, noise = 1 if options.choice == "rank" else 2, VisibilityNoise.none(len(shares))
    blank = Preferences(taste, 0, nothing, nothing, nothing, shares, shares, power, noise, belief)
    return believing(blank, belief, nothing)


def believing(preferences: Preferences, belief: Belief, effects: Array) -> Preferences:
    """`effects` are each item's log odds beyond what its signs give."""
    slopes = Slopes(*map(float, belief.slopes))
    own = (slopes.head * belief.head + slopes.breadth * belief.breadth + effects).astype(np.float32)
    return replace(
        preferences,
        strength=slopes.taste,
        appeal=slopes.level + slopes.popularity * preferences.log_shares + own,
        own_appeal=own,
        leniency=slopes.activity * belief.activity,
        belief=belief,
    )


def with_known_level(preferences: Preferences) -> Preferences:
    """Where impressions have shown the like rate."""
    covariance = preferences.belief.covariance.copy()
    covariance[0, 0] = constants.KNOWN_LEVEL_DOUBT**2
    return replace(preferences, belief=replace(preferences.belief, covariance=covariance))


def _breadth(events: Events, activity: Floats, shares: Singles) -> Singles:
    """How much lighter an item's users are than those of other items as popular.

    Heavy users get round to anything, so what light users also take is liked, and not just seen.
    """
    counts = np.bincount(events.items, minlength=len(shares))
    lightness = activity[events.users].mean() - activity[events.users]
    means = np.bincount(events.items, lightness, len(shares)) / counts.clip(1)
    trust = counts / (counts + constants.BREADTH_PRIOR_EVENTS)
    line = np.column_stack([np.ones(len(shares)), np.log(shares)])
    usual = line @ np.linalg.lstsq(line * trust[:, None] ** 0.5, means * trust**0.5)[0]
    return (trust * (means - usual)).astype(np.float32)


def learn_from(
    preferences: Preferences,
    shown: Events,
    engaged: Array,
    looked: Floats,
    options: AudienceOptions,
) -> tuple[Belief, Floats]:
    """The belief after a trial, and each item's effect. `looked` is each pair's chance of a look.

    An `appeal` that the scenario sets is held as it is.
    """
    prior, items = preferences.belief, shown.items
    signs, weights = preferences.signs(shown.users, items), _weights(shown)
    doubts = np.sqrt(np.diag(prior.covariance))
    doubts[0] = constants.UNKNOWN_LEVEL_DOUBT
    doubts[1] = doubts[1] if options.appeal is None else _SETTLED
    slopes, effects = np.array(prior.slopes), np.zeros(len(prior.doubts))
    slopes[0] = _level_for(signs[:, 1:] @ slopes[1:], engaged, looked, weights)  # only to start

    def by_item(values: Floats) -> Array:
        return np.bincount(items, values, len(effects))

    for _ in range(_NEWTON_STEPS):
        liking = expit(signs @ slopes + effects[items])
        damping = weights * (1 - liking) / (1 - looked * liking).clip(1e-9)
        misses = damping * (engaged - looked * liking)
        information = damping * looked * liking * (1 - liking)
        # Each item's effect meets only its own rows, so it is eliminated first.
        precisions = by_item(information) + prior.doubts**-2.0
        shared = np.column_stack([by_item(information * sign) for sign in signs.T])
        pulls = (by_item(misses) - effects / prior.doubts**2) / precisions
        precision = signs.T * information @ signs + np.diag(doubts**-2)
        covariance = np.linalg.inv(precision - shared.T / precisions @ shared)
        step = covariance @ (misses @ signs - (slopes - prior.slopes) / doubts**2 - pulls @ shared)
        caution = 1 / max(1.0, float(np.abs(signs @ step).mean()))
        slopes += caution * step
        effects += caution * (pulls - shared @ step / precisions).clip(-1, 1)
        if np.abs(step / doubts).max() < _SETTLED:
            break
    left = (precisions**-0.5).astype(np.float32)
    belief = replace(prior, slopes=Slopes(*slopes), covariance=covariance, doubts=left)
    # Hidden tastes spread the log odds, which would raise the mean of a rare event.
    known = believing(preferences, belief, effects)
    drawn = known.with_hidden(_LUCK).liking(shown.users, items).clip(1e-9, 1 - 1e-6)
    slopes[0] += _level_for(
        logit(drawn), looked * known.liking(shown.users, items), looked, weights
    )
    return replace(belief, slopes=Slopes(*slopes)), effects


def _weights(shown: Events) -> Floats:
    """Inverse propensities, capped (Ionides 2008), adding up to the effective number of rows."""
    if shown.propensities is None:
        return np.ones(len(shown))
    weights = 1 / shown.propensities.astype(np.float64)
    weights = weights.clip(max=weights.mean() * len(weights) ** 0.5)
    return weights * (weights.sum() / (weights @ weights))


def _level_for(odds: Floats, engaged: Array, looked: Floats, weights: Floats) -> float:
    """What to add to these log odds for them to give as many engagements as there were."""
    rate = np.clip(max(float(weights @ engaged), 0.5) / (weights @ looked), 1e-6, 1 - 1e-3)

    def excess(level: float) -> float:
        return float(np.average(expit(odds + level), weights=weights * looked) - rate)

    return float(brentq(excess, logit(rate) - odds.max() - 1, logit(rate) - odds.min() + 1))


class Doubt:
    """What is unsure about liking, as independent unknowns of one standard deviation each.

    The first are mixes of the slopes. The rest are random mixes of the items' own effects, which
    keep the length of any difference between two arms (Johnson and Lindenstrauss 1984).
    """

    def __init__(self, preferences: Preferences) -> None:
        belief, generator = preferences.belief, _LUCK.generator()
        sizes = len(belief.activity), len(belief.doubts)
        users, items = (generator.integers(size, size=_PAIRS, dtype=np.int32) for size in sizes)
        liking, root = preferences.liking(users, items), np.linalg.cholesky(belief.covariance)
        variance, signs = liking * (1 - liking) / _PAIRS, preferences.signs(users, items) @ root
        of_slopes, turn = np.linalg.eigh(signs.T * variance @ signs)
        of_items = variance @ belief.doubts[items] ** 2 / sizes[1]
        self._axes = root @ turn
        self.information = np.append(of_slopes, [of_items] * constants.ITEM_MIXES)
        """How much one more random pair of a trial would add to each unknown's precision."""

    def sensitivity(self, preferences: Preferences, taken: Events, slack: Floats) -> Floats:
        """How the worth of these engagements grows with each unknown, to first order.

        `slack` is each one's worth, times the chance that it would not have been liked.
        """
        by_item = np.bincount(taken.items, slack)
        items = np.flatnonzero(by_item).astype(np.int32)
        mixes = _LUCK.table(items, first_ids(constants.ITEM_MIXES)) < 0.5
        of_items = (by_item[items] * preferences.belief.doubts[items]) @ (2.0 * mixes - 1)
        of_slopes = slack @ preferences.signs(taken.users, taken.items) @ self._axes
        return np.append(of_slopes, of_items / constants.ITEM_MIXES**0.5)
