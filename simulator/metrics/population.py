"""Who and what is on the platform, and how much of its engagement is with newcomers."""

import numpy as np

from recloop.arrays import NONE, Floats, Mask
from recloop.core.contracts import Round
from recloop.data.dataset import Dataset
from recloop.events import Events
from recloop.metrics.exposure import mean_or_nan
from recloop.metrics.segments import Segment


def newcomer_shares(start: Dataset, events: Events) -> dict[str, float]:
    """A user or an item is new if it has no event in the starting log."""
    return {
        "new_user_share": mean_or_nan(start.user_counts[events.users] == 0),
        "new_item_share": mean_or_nan(start.item_counts[events.items] == 0),
    }


class Population:
    """Measures who comes and goes in one run."""

    def __init__(self, start: Dataset, active: Mask) -> None:
        """`active` are the users who may visit in round 1."""
        self._start, self._cohort = start, active & (start.user_counts > 0)
        # With no creators, each item stands for its own.
        known = len(start.creators) > 0
        self._creator_of = start.creator_of if known else np.arange(len(start.items))

    def of_round(self, done: Round, segment: Segment) -> dict[str, float]:
        engaged, live = done.feedback.engaged, done.visit.eligibility.live
        engaged, visitors = engaged[segment.includes(engaged)], done.visit.users
        creators = self._creator_of[live[segment.unit_of[live] != NONE]]
        members = True if segment.members is None else segment.members[visitors]
        return {
            "active_users": float(np.broadcast_to(members, len(visitors)).sum()),
            "active_creators": float(np.count_nonzero(np.bincount(creators[creators != NONE]))),
            **newcomer_shares(self._start, engaged),
        }

    def retention(self, done: Round) -> Floats:
        """For each user who was active at the start, 1 if they still are. NaN for the others."""
        return np.where(self._cohort, done.active, np.nan)
