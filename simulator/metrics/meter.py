"""Measuring a run, round by round."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from recloop.arrays import NONE, Array, Floats
from recloop.contracts import Visit
from recloop.eligibility import Eligibility
from recloop.events import Events
from recloop.loop import Round
from recloop.metrics.calibration import list_metrics
from recloop.metrics.ledger import Ledger, mean_or_nan
from recloop.metrics.spread import Spread
from recloop.metrics.views import View


class Meter:
    """Turns each round into readings for every view."""

    def __init__(
        self,
        views: Sequence[View],
        reading_views: Sequence[View],
        rounds: int,
        tracked: Mapping[str, Any],
        reading_tracked: Mapping[str, Any],
        engagement_types: Sequence[str],
    ) -> None:
        """`reading_views` count the items that follows bring, and `tracked` are further metrics."""
        of_counts = {
            name: metric for name, metric in tracked.items() if hasattr(metric, "of_counts")
        }
        self._of_users = {name: metric for name, metric in tracked.items() if name not in of_counts}
        self._listed = [Ledger(view, rounds, of_counts) for view in views]
        self._read = [Ledger(view, rounds, reading_tracked) for view in reading_views]
        self.ledgers = self._listed + self._read
        self._types = dict.fromkeys(engagement_types, 0)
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
        self._remarks["were short: the catalogue ran out, or the model had no more"] += int(
            (~filled[:, -1]).sum()
        )
        followed, taken = (feedback.followed[:, None] & filled)[filled], feedback.taken[filled]
        of_users = {name: metric.per_user(done) for name, metric in self._of_users.items()}
        mix = self._mix(feedback.with_items.engaged if feedback.with_items else feedback.engaged)

        for ledger, spreads, used_up in _spreads(self._listed, done.visit, slots, feedback.engaged):
            counted = ledger.view.includes(slots)
            of_lists = list_metrics(slots[counted], ledger.view) | {
                "utility": mean_or_nan(done.liking[counted]),
                "engagement_rate": mean_or_nan(taken[counted & followed]),
                "used_up": used_up,
            }
            ledger.record(
                spreads[1],
                spreads[0],
                of_lists,
                self._means(of_users, ledger.view) | mix(ledger.view),
            )
        if reading := feedback.with_items:
            for ledger, spreads, _ in _spreads(self._read, reading.visit, reading.engaged):
                ledger.record(spreads[0], of_total=mix(ledger.view))

    def _mix(self, engaged: Events) -> Callable[[View], dict[str, float]]:
        """Each type's share of the engagements simulated so far, for the view of all items."""
        for name, count in zip(self._types, engaged.type_counts(len(self._types)), strict=True):
            self._types[name] += count
        total = sum(self._types.values()) or np.nan
        shares = {f"{name}_share": count / total for name, count in self._types.items()}
        return lambda view: shares if (view.level, view.group) == ("item", "all") else {}

    def _means(self, of_users: Mapping[str, Floats], view: View) -> dict[str, float]:
        """A user's value has no level and no item group, so it stands once for each user group."""
        if view.level != self._listed[0].view.level or (
            view.members is None and view.group != "all"
        ):
            return {}
        members = True if view.members is None else view.members
        return {
            name: mean_or_nan(values[members & ~np.isnan(values)])
            for name, values in of_users.items()
        }


def _spreads(
    ledgers: Sequence[Ledger], visit: Visit, *batches: Events
) -> Iterator[tuple[Ledger, list[Spread], float]]:
    """For each ledger, how each batch is spread, and how far the catalogue is used up."""
    shared: dict[str, tuple[list[Floats], Floats, float]] = {}
    live = visit.eligibility.columns != NONE
    for ledger in ledgers:
        view = ledger.view
        # Views of the same users share one pass over the log.
        who = "all" if view.members is None else view.group
        if who not in shared:
            shared[who] = _expect(view, visit.users, visit.eligibility, *batches)
        counts, rates, used_up = shared[who]
        yield (
            ledger,
            [Spread.of(view, *pair, live) for pair in zip(counts, rates.T, strict=True)],
            used_up,
        )


def spread_of(view: View, users: Array, eligibility: Eligibility, events: Events) -> Spread:
    """One batch of events, outside the loop, over a catalogue that is all live."""
    (counts,), rates, _ = _expect(view, users, eligibility, events)
    return Spread.of(view, counts, rates[:, 0], np.ones(len(counts), bool))


def _expect(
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
