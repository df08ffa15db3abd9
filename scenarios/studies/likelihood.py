"""How well the audience predicts who takes which item, beside popularity alone."""

from math import nan
from typing import Any

import numpy as np

from recloop.agents.audience.audience import Audience
from recloop.arrays import Floats, first_ids
from recloop.data.dataset import Dataset
from recloop.events import Events
from recloop.random_stream import RandomStream
from recloop.ranking.eligibility import starting_eligibility
from recloop.scenarios.config.scenario import Scenario

_LEAST = 1e-300
_MOST_CELLS = 50_000_000
_BLOCK_CELLS = 1_000_000


def held_out_likelihoods(
    scenario: Scenario,
    audience: Any,
    past: Dataset,
    future: Events,
    notes: list[str],
    **rivals: Floats,
) -> dict[str, float]:
    """The mean log chance of each first engagement: `simulated`, `raw` and by each rival's weights.

    Raw is the audience's own forecast of popularity, without tastes. Users are sampled.
    """
    preferences, own = audience.preferences, getattr(scenario.audience.type, "builder", Audience)
    truth = preferences if own is Audience else audience
    eligibility, items = starting_eligibility(past), first_ids(len(past.items))
    future = future[eligibility.allows(future.users, future.items)]
    users = np.unique(future.users)
    users = users[np.argsort(RandomStream.of_seed(0).of("likelihood").uniform(users))]
    users = np.sort(users[: max(1000, _MOST_CELLS // len(items))])
    future = future[np.isin(future.users, users)]
    if len(future) == 0:
        return {}

    plain = np.column_stack([preferences.popularity, *rivals.values()])
    totals = np.empty((len(past.users), 1 + plain.shape[1]))
    blocks = min(len(users), 1 + len(users) * len(items) // _BLOCK_CELLS)
    for block in np.array_split(users, blocks):
        is_open = eligibility.table(block)
        take_rates = preferences.rates(truth.liking_table(block, items), block[:, None], items)[1]
        totals[block, 0] = (is_open * take_rates) @ preferences.visibility
        totals[block, 1:] = is_open @ plain
    pairs = future.users, future.items
    take_rates = preferences.rates(truth.liking(*pairs), *pairs)[1]
    rates = np.column_stack(
        [take_rates * preferences.visibility[future.items], plain[future.items]]
    )
    # An audience of the user's own may hold that a real event could not happen.
    chances = rates / totals[future.users].clip(_LEAST)
    means = np.log(chances.clip(_LEAST)).mean(axis=0).tolist()
    if own.browse is not Audience.browse:
        means[0] = nan
        notes.append("This audience browses in its own way, so its likelihood is not known.")
    return dict(zip(("simulated", "raw", *rivals), means, strict=True))
