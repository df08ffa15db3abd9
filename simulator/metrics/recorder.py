"""Measuring a run, round by round."""

from collections import Counter
from collections.abc import Mapping, Sequence
from math import ceil
from typing import Any

import numpy as np

from recloop.arrays import Floats
from recloop.core.contracts import Round, Visit
from recloop.events import Events
from recloop.metrics.against_raw import MetricValue, ObservedAndExpected, with_values
from recloop.metrics.exposure import count_events, mean_or_nan, measure_lists
from recloop.metrics.segments import Segment

AVERAGED = ("utility", "engagement_rate")
"""The metrics whose outcome is their mean over all rounds."""
_SHORT = "were short: the catalogue ran out, or the model had no more"

ByBasis = dict[str, dict[str, MetricValue]]
"""By basis, and then by metric."""


class MetricHistory:
    """One segment's metrics in every round, and the counts that its outcome rests on."""

    def __init__(self, segment: Segment, rounds: int, tracked: Mapping[str, Any]) -> None:
        """`tracked` are further metrics of counts. They cannot be thinned, so skip `engagement`."""
        self.segment, self.tracked = segment, tracked
        self._pooled_from = rounds - ceil(rounds / 4) + 1
        nothing = np.zeros(len(segment.units))
        total = ObservedAndExpected(nothing, nothing, segment.published, segment.start)
        self.counts = {"total": total}
        """The last round's `exposure`, the last quarter's `engagement`, and the `total`."""
        self.rounds: list[ByBasis] = [{"total": total.read(segment, tracked)}]

    def record(
        self, of_lists: ByBasis, engagement: ObservedAndExpected, of_total: Mapping[str, float]
    ) -> None:
        pooling = len(self.rounds) > self._pooled_from
        self.counts["engagement"] = (
            self.counts["engagement"] + engagement if pooling else engagement
        )
        self.counts["total"] += engagement
        total = with_values(self.counts["total"].read(self.segment, self.tracked), of_total)
        self.rounds.append(of_lists | {"engagement": engagement.read(self.segment), "total": total})

    def outcome(self) -> ByBasis:
        """What the summary takes from this run."""
        outcome = self.rounds[-1] | {"engagement": self.counts["engagement"].read(self.segment)}
        for name in AVERAGED if "exposure" in outcome else ():
            values = np.array([own["exposure"][name].value for own in self.rounds[1:]])
            mean = MetricValue(mean_or_nan(values[~np.isnan(values)]))
            outcome["exposure"] = outcome["exposure"] | {name: mean}
        return outcome


class Recorder:
    """Turns each round into metrics for every segment."""

    def __init__(
        self,
        listed: Sequence[MetricHistory],
        reading: Sequence[MetricHistory],
        of_users: Mapping[str, Any],
        engagement_types: Sequence[str],
    ) -> None:
        """`reading` counts the items that follows bring, and `of_users` are further metrics."""
        self._listed, self._reading, self._of_users = listed, reading, of_users
        self.histories = [*listed, *reading]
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
        self._remarks.update({**lists.remarks, _SHORT: int((~filled[:, -1]).sum())})
        adopted, taken = (feedback.adopted[:, None] & filled)[filled], feedback.taken[filled]
        of_users = {name: metric.per_user(done) for name, metric in self._of_users.items()}
        with_items = done.reading[1].engaged if done.reading else feedback.engaged
        for name, count in zip(self._types, with_items.type_counts(len(self._types)), strict=True):
            self._types[name] += count

        counted = _count(self._listed, done.visit, slots, feedback.engaged)
        for history, ((exposure, engagement), used_up) in counted:
            segment, included = history.segment, history.segment.includes(slots)
            of_lists = measure_lists(segment, exposure, slots, history.tracked) | {
                "utility": MetricValue(mean_or_nan(done.liking[included])),
                "engagement_rate": MetricValue(mean_or_nan(taken[included & adopted])),
                "used_up": MetricValue(used_up),
            }
            history.counts["exposure"] = exposure
            of_total = self._means(of_users, segment) | self._type_shares(segment)
            history.record({"exposure": of_lists}, engagement, of_total)
        if done.reading:
            for history, ((engagement,), _) in _count(self._reading, done.reading[0], with_items):
                history.record({}, engagement, self._type_shares(history.segment))

    def _type_shares(self, segment: Segment) -> dict[str, float]:
        """Each type's share of the engagements simulated so far, for the segment of all items."""
        total = sum(self._types.values()) or np.nan
        shares = {f"{name}_share": count / total for name, count in self._types.items()}
        return shares if (segment.level, segment.group) == ("item", "all") else {}

    def _means(self, of_users: Mapping[str, Floats], segment: Segment) -> dict[str, float]:
        """A user's value has no level and no item group, so it stands once for each user group."""
        of_items = segment.members is None and segment.group != "all"
        if of_items or segment.level != self._listed[0].segment.level:
            return {}
        members = True if segment.members is None else segment.members
        return {
            name: mean_or_nan(values[members & ~np.isnan(values)])
            for name, values in of_users.items()
        }


def _count(histories: Sequence[MetricHistory], visit: Visit, *batches: Events) -> Any:
    segments = [history.segment for history in histories]
    counted = count_events(segments, visit.users, visit.eligibility, *batches)
    return zip(histories, counted, strict=True)
