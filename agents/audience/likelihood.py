"""How well preferences foretell who engages with which item."""

import numpy as np

from recloop.agents.audience.preferences import Preferences
from recloop.arrays import first_ids
from recloop.contracts import Truth
from recloop.data.dataset import Dataset
from recloop.events import Events
from recloop.luck import Luck
from recloop.world import starting_eligibility

_LEAST = 1e-300
_MOST_CELLS = 50_000_000
_BLOCK_CELLS = 1_000_000


def log_likelihoods(
    preferences: Preferences, truth: Truth, past: Dataset, future: Events
) -> tuple[float, float]:
    """The mean log chance of each first engagement: for the audience, and for popularity alone.

    Popularity alone is the audience's own forecast, without tastes. A large log is sampled by user.
    """
    eligibility = starting_eligibility(past)
    future = future[eligibility.allows(future.users, future.items)]
    users, items = np.unique(future.users), first_ids(len(past.items))
    users = users[np.argsort(Luck.of_seed(0).of("likelihood").uniform(users))]
    users = np.sort(users[: max(1000, _MOST_CELLS // len(items))])
    future = future[np.isin(future.users, users)]
    if len(future) == 0:
        return np.nan, np.nan

    totals = np.empty((len(past.users), 2))
    for block in np.array_split(
        users, min(len(users), 1 + len(users) * len(items) // _BLOCK_CELLS)
    ):
        is_open = eligibility.table(block)
        keenness = truth.liking_table(block, items) ** preferences.power
        totals[block, 0] = (is_open * keenness) @ preferences.visibility
        totals[block, 1] = is_open @ preferences.popularity
    keenness = truth.liking(future.users, future.items) ** preferences.power
    rates = [keenness * preferences.visibility[future.items], preferences.popularity[future.items]]
    # An audience of the user's own may hold that a real event could not happen.
    chances = np.column_stack(rates) / totals[future.users].clip(_LEAST)
    fitted, plain = np.log(chances.clip(_LEAST)).mean(axis=0)
    return float(fitted), float(plain)
