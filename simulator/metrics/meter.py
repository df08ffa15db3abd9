"""Measuring a run, round by round."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from recloop.arrays import NONE, Array, Floats
from recloop.contracts import Truth
from recloop.eligibility import Eligibility
from recloop.events import Events
from recloop.loop import Round
from recloop.metrics.calibration import list_metrics
from recloop.metrics.ledger import Ledger, mean_or_nan
from recloop.metrics.spread import Spread
from recloop.metrics.views import View


class Meter:
    """Turns each round into readings for every view."""

    def __init__(self, views: Sequence[View], truth: Truth, rounds: int, present: Array) -> None:
        self.ledgers = [Ledger(view, rounds, present) for view in views]
        self._truth = truth
        self._lists = 0
        self._remarks: Counter[str] = Counter()

    @property
    def remarks(self) -> dict[str, float]:
        """What the user should be told about the lists, and of what share of them it is true."""
        return {remark: count / self._lists for remark, count in self._remarks.items() if count}

    def record(self, done: Round) -> None:
        lists, feedback = done.lists, done.feedback
        filled, slots = lists.filled, lists.slots()
        self._lists += len(lists.users)
        self._remarks.update(lists.remarks)
        self._remarks["were short, because the catalogue ran out"] += int((~filled[:, -1]).sum())
        liking = self._truth.liking(slots.users, slots.items)
        followed, taken = (feedback.followed[:, None] & filled)[filled], feedback.taken[filled]

        shared: dict[str, tuple[list[Floats], Floats, float]] = {}
        live = done.visit.eligibility.columns != NONE
        for ledger in self.ledgers:
            view = ledger.view
            # Views of the same users share one pass over the log.
            who = "all" if view.members is None else view.group
            if who not in shared:
                shared[who] = expect(
                    view, done.visit.users, done.visit.eligibility, slots, feedback.engaged
                )
            counts, rates, used_up = shared[who]
            exposure, engagement = (
                Spread.of(view, counts[basis], rates[:, basis], live) for basis in (0, 1)
            )
            counted = view.includes(slots)
            others = list_metrics(slots[counted], view) | {
                "utility": mean_or_nan(liking[counted]),
                "engagement_rate": mean_or_nan(taken[counted & followed]),
                "used_up": used_up,
            }
            ledger.record(exposure, engagement, others)


def expect(
    view: View, users: Array, eligibility: Eligibility, *batches: Events
) -> tuple[list[Floats], Floats, float]:
    """For each batch, the items' counts and raw rates; and how far the catalogue is used up."""
    n_users, n_items = eligibility.barred.shape
    if view.members is not None:
        users = users[view.members[users]]
        batches = tuple(batch[view.members[batch.users]] for batch in batches)
    events = np.stack(
        [np.bincount(batch.users, minlength=n_users)[users] for batch in batches], axis=1
    )
    rates, open_share = eligibility.spread(users, events * 1.0, view.weights)
    counts = [np.bincount(batch.items, minlength=n_items) * 1.0 for batch in batches]
    return counts, rates, 1 - mean_or_nan(open_share)
