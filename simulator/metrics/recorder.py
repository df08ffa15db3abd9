"""Measuring a run, round by round."""

from collections import Counter
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from math import ceil
from typing import Any

import numpy as np

from recloop.arrays import Floats, Mask
from recloop.core.contracts import Round, Visit
from recloop.events import Events
from recloop.metrics.against_raw import MetricValue, ObservedAndExpected, with_values
from recloop.metrics.exposure import count_events, mean_or_nan, measure_lists
from recloop.metrics.population import Population
from recloop.metrics.segments import Segment
from recloop.metrics.takings import Takings

_BASES = ("exposure", "engagement", "total")
AVERAGED = ("utility", "engagement_rate")
"""The metrics whose outcome is their mean over all rounds."""
_SHORT = "were short: the catalogue ran out, or the model had no more"

ByBasis = dict[str, dict[str, MetricValue]]
"""By basis, and then by metric."""


class MetricHistory:
    """One segment's metrics in every round, and the counts that its outcome rests on."""

    def __init__(
        self,
        segment: Segment,
        rounds: int,
        tracked: Mapping[str, Any],
        pools_lists: bool = False,
        repeats: bool = False,
    ) -> None:
        """`tracked` are further metrics of counts. They cannot be thinned, so skip `engagement`.

        `pools_lists` is for rounds whose few visitors do not stand for all. With `repeats`, users
        go back by themselves to what they can no longer be offered.
        """
        self.segment, self.tracked, self.repeats = segment, tracked, repeats
        self._pools_lists, self._taken, self._shown = pools_lists, 0, 0
        self._pooled_from = rounds - ceil(rounds / 4) + 1
        nothing = np.zeros(len(segment.units))
        total = ObservedAndExpected(nothing, nothing, nothing, segment.published, segment.start)
        self.counts = {"total": total}
        """The `total`, the last quarter's `engagement`, and its `exposure` or the last round's."""
        self.rounds: list[ByBasis] = [{"total": total.read(segment, tracked)}]

    def record_lists(self, exposure: ObservedAndExpected, taken: Mask) -> None:
        """`taken` has an entry for each slot that was shown."""
        self._pool("exposure", exposure, self._pools_lists)
        self._taken, self._shown = self._taken + int(taken.sum()), self._shown + len(taken)

    def record(self, measured: ByBasis, engagement: ObservedAndExpected) -> None:
        """`measured` is all that does not follow from the counts of engagement."""
        self._pool("engagement", engagement, True)
        self.counts["total"] += engagement
        counted = {
            "engagement": engagement.read(self.segment),
            "total": self.counts["total"].read(self.segment, self.tracked),
        }
        bases = [basis for basis in _BASES if basis in counted | measured]
        self.rounds.append(
            {basis: counted.get(basis, {}) | measured.get(basis, {}) for basis in bases}
        )

    def outcome(self) -> ByBasis:
        """What the summary takes from this run."""
        outcome = dict(self.rounds[-1])
        pooled = self.counts["engagement"].read(self.segment)
        outcome["engagement"] = self._late_means("engagement", pooled) | pooled
        if self._pools_lists and "exposure" in outcome:
            pooled = self.counts["exposure"].read(self.segment, self.tracked, of_lists=True)
            outcome["exposure"] = self._late_means("exposure", pooled) | pooled
        for name in AVERAGED if "exposure" in outcome else ():
            values = np.array([own["exposure"][name].value for own in self.rounds[1:]])
            mean = MetricValue(mean_or_nan(values[~np.isnan(values)]))
            outcome["exposure"] = outcome["exposure"] | {name: mean}
        if self._pools_lists and self._shown:  # a mean of small rounds' ratios reads too high
            outcome["exposure"]["engagement_rate"] = MetricValue(self._taken / self._shown)
        return outcome

    def _pool(self, basis: str, counts: ObservedAndExpected, pools: bool) -> None:
        pooling = pools and len(self.rounds) > self._pooled_from
        self.counts[basis] = self.counts[basis] + counts if pooling else counts

    def _late_means(self, basis: str, pooled: Container[str]) -> dict[str, MetricValue]:
        """The last round's metrics, with the last quarter's mean for any that cannot be pooled."""
        metrics = dict(self.rounds[-1][basis])
        for name in (name for name in metrics if name not in pooled):
            late = [own[basis] for own in self.rounds[self._pooled_from :]]
            values = np.array([own[name].value for own in late])
            # A share is of all the quarter's events.
            weights = np.array([own["events"].value if "_share" in name else 1 for own in late])
            known = ~np.isnan(values)
            mean = np.average(values[known], weights=weights[known]) if known.any() else np.nan
            metrics[name] = MetricValue(float(mean))
        return metrics


class Recorder:
    """Turns each round into metrics for every segment."""

    def __init__(
        self,
        listed: Sequence[MetricHistory],
        reading: Sequence[MetricHistory],
        of_users: Mapping[str, Any],
        population: Population,
        takings: Takings,
        engagement_types: Sequence[str],
    ) -> None:
        """`reading` counts the items that follows bring, and `of_users` are further metrics."""
        self._listed, self._reading, self._of_users = listed, reading, of_users
        self.histories = [*listed, *reading]
        self._types = dict.fromkeys(engagement_types, 0)
        self._population, self.takings, self._lists = population, takings, 0
        self._remarks: Counter[str] = Counter()

    @property
    def remarks(self) -> dict[str, float]:
        """What the user should be told about the lists, and of what share of them it is true."""
        return {remark: count / self._lists for remark, count in self._remarks.items() if count}

    def record(self, done: Round) -> None:
        lists, feedback = done.lists, done.feedback
        filled, slots = lists.filled, lists.slots()
        self._lists += len(lists.users)
        self._remarks.update(
            {**lists.remarks, _SHORT: 0 if lists.organic else int((~filled[:, -1]).sum())}
        )
        adopted, taken = (feedback.adopted[:, None] & done.reached)[filled], feedback.taken[filled]
        of_users = {name: metric.per_user(done) for name, metric in self._of_users.items()}
        if done.visit.pages is not None:  # the tables then hold many who are not there
            of_users = {name: np.where(done.active, own, np.nan) for name, own in of_users.items()}
        of_users["retention"] = self._population.retention(done)
        from_lists = self.takings.record(done)
        with_items = done.reading[1].engaged if done.reading else feedback.engaged
        for name, count in zip(self._types, with_items.type_counts(len(self._types)), strict=True):
            self._types[name] += count

        # A round may have a handful of visitors, so `used_up` is of all the active users.
        active = np.flatnonzero(done.active).astype(np.int32)
        visit = done.visit if done.visit.pages is None else replace(done.visit, users=active)
        counted = _count(self._listed, visit, slots, feedback.engaged)
        for history, ((exposure, engagement), used_up) in counted:
            segment, included = history.segment, history.segment.includes(slots)
            of_lists = measure_lists(segment, exposure, slots, history.tracked) | {
                "utility": MetricValue(mean_or_nan(done.liking[included])),
                "engagement_rate": MetricValue(mean_or_nan(taken[included & adopted])),
                "used_up": MetricValue(used_up),
            }
            history.record_lists(exposure, taken[included & adopted])
            of_round, of_total = {}, self._means(of_users, segment) | self._type_shares(segment)
            if self._is_main(segment):
                brought, so_far = self.takings.add(from_lists, segment)
                of_round = self._population.of_round(done, segment) | brought
                of_total |= so_far
            plain = {"engagement": with_values({}, of_round), "total": with_values({}, of_total)}
            history.record({"exposure": of_lists, **plain}, engagement)
        if done.reading:
            for history, ((engagement,), _) in _count(self._reading, done.reading[0], with_items):
                shares = with_values({}, self._type_shares(history.segment))
                history.record({"total": shares}, engagement)

    def _is_main(self, segment: Segment) -> bool:
        return segment.level == self._listed[0].segment.level

    def _type_shares(self, segment: Segment) -> dict[str, float]:
        """Each type's share of the engagements simulated so far, for the segment of all items."""
        total = sum(self._types.values()) or np.nan
        shares = {f"{name}_share": count / total for name, count in self._types.items()}
        return shares if (segment.level, segment.group) == ("item", "all") else {}

    def _means(self, of_users: Mapping[str, Floats], segment: Segment) -> dict[str, float]:
        """A user's value has no level and no item group, so it stands once for each user group."""
        of_items = segment.members is None and segment.group != "all"
        if of_items or not self._is_main(segment):
            return {}
        members = True if segment.members is None else segment.members
        return {
            name: mean_or_nan(values[members & ~np.isnan(values)])
            for name, values in of_users.items()
        }


def _count(histories: Sequence[MetricHistory], visit: Visit, *batches: Events) -> Any:
    segments = [history.segment for history in histories]
    fitted, eligibility = visit.pages is not None, visit.eligibility
    counted = count_events(segments, visit.users, eligibility, *batches, distinct=fitted)
    if histories[0].repeats:  # so the engagements, which come last, could be with anything live
        anything = eligibility.among(visit.users[:0], batches[-1][:0])
        again = count_events(segments, visit.users, anything, batches[-1])
        counted = (
            ([*counts[:-1], engagement], used_up)
            for (counts, used_up), ([engagement], _) in zip(counted, again, strict=True)
        )
    return zip(histories, counted, strict=True)
