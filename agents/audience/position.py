"""Position bias, from how response falls with rank for the same item and the same page."""

import numpy as np
import pandas as pd

from recloop.agents.audience.constants import CLEAR_BIAS, MOST_RANKED, WIDEST_BIAS_ERROR
from recloop.arrays import Array
from recloop.data.trial import Trial
from recloop.events import Events

_STEPS, _SWEEPS = 8, 4


def fit_position_bias(trial: Trial) -> float | None:
    """The exponent b, by Poisson regression with an effect for each page and each item.

    So neither good items at the top, nor a low response on long pages, passes for attention. None
    if ranks cannot tell, as when each item keeps its rank, or show no fall, as when shuffled.
    """
    rows = trial.shown.users % (1 + len(trial.shown) // MOST_RANKED) == 0
    shown, engaged = trial.shown[rows], trial.engaged[rows]
    if shown.ranks is None or not engaged.any():
        return None
    depth, bias, information = np.log(np.log2(1.0 + shown.ranks)), 0.0, 0.0
    groupings = [own for own in (_pages(shown), shown.items) if _repeats(own)]
    groupings = groupings or [np.zeros(len(shown), np.int32)]
    rates = np.ones(len(shown))

    def totals(groups: Array, values: Array) -> Array:
        return np.bincount(groups, values)[groups]

    for _ in range(_STEPS):
        for groups in groupings * _SWEEPS:
            rates *= totals(groups, engaged) / totals(groups, rates).clip(1e-300)
        own = depth.copy()  # what is left of it beside the two effects
        for groups in groupings * _SWEEPS:
            own -= totals(groups, rates * own) / totals(groups, rates).clip(1e-300)
        if (information := float(rates @ own**2)) < 1:
            return None
        step = float(np.clip((rates - engaged) @ own / information, -1, 1))
        bias, rates = bias + step, rates * np.exp(-step * own)
    error = information**-0.5
    return bias if error < WIDEST_BIAS_ERROR and bias > CLEAR_BIAS * error else None


def _pages(shown: Events) -> Array:
    """What one user was shown at one time. Where times do not tell, all that they were shown."""
    if shown.times is not None:
        pages = pd.factorize(Events(shown.users, pd.factorize(shown.times)[0]).pairs())[0]
        if _repeats(pages):
            return np.asarray(pages)
    return shown.users


def _repeats(groups: Array) -> bool:
    """Whether groups are large enough to leave anything to compare within them."""
    return bool(len(groups) >= 2 * np.count_nonzero(np.bincount(groups)))
