"""Pairs that a user did not engage with, for a log that does not say what was shown."""

import numpy as np

from recloop.eligibility import Eligibility
from recloop.events import Events
from recloop.log import Log
from recloop.luck import Luck


def sampled_negatives(log: Log, engaged: Events, each: int, luck: Luck) -> Events:
    """For each engagement, up to `each` items that its user has never engaged with.

    They are drawn evenly from the items in `engaged`, which are known to have existed at the
    time. An item that had expired, or was yet to appear, was not turned down by anyone.
    """
    users = np.repeat(engaged.users, each)
    times = None if engaged.times is None else np.repeat(engaged.times, each)
    items = luck.generator().choice(np.unique(engaged.items), len(users))
    unseen = Eligibility.apart_from(log.matrix()).allows(users, items)
    return Events(users, items, times=times)[unseen]
