"""A count of events over a catalogue, beside what the starting log's popularity would give."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import inf, nan
from typing import Any, NamedTuple

import numpy as np

from recloop.arrays import Floats, Ids, Mask
from recloop.metrics.counts import CountStatistics
from recloop.metrics.definitions import COUNT_METRICS
from recloop.metrics.segments import Segment

_DRAWS = 8


class MetricValue(NamedTuple):
    """A metric's value. Only a function of counts has the rest, and so can take a verdict."""

    value: float
    raw: float = nan
    margin: float = nan
    direction: int = 0
    allowance: float = 0.0
    """By how much `raw` may be too biased, because the log is sparse."""
    room: float = inf
    """How much more bias than `raw` there could possibly be."""


def with_values(
    metrics: dict[str, MetricValue], values: Mapping[str, float]
) -> dict[str, MetricValue]:
    """The metrics with values that were measured otherwise. Each keeps its raw, if it has one."""
    return metrics | {
        name: metrics.get(name, MetricValue(nan))._replace(value=value)
        for name, value in values.items()
    }


@dataclass(frozen=True)
class ObservedAndExpected:
    """The events of each unit of a segment: as observed, and as raw expects them."""

    counts: Floats
    """The new events of each unit."""
    rates: Floats
    """What each unit would expect of as many events, drawn in proportion to the starting counts."""
    squares: Floats
    """By how much the variance of that falls short of a Poisson count's."""
    present: Mask
    """The units that were in the catalogue."""
    start: Floats | None = None
    """Events to which the new ones are added."""

    @classmethod
    def of(
        cls,
        segment: Segment,
        live: Mask,
        counts: Floats,
        rates: Floats,
        squares: Floats | None = None,
    ) -> "ObservedAndExpected":
        """From values for each item. The rates are scaled to the segment's own number of events."""
        counts, rates = segment.add_up(counts), segment.add_up(rates)
        if counts.any():
            rates = rates * (counts.sum() / rates.sum() if rates.any() else nan)
        squares = np.zeros(len(counts)) if squares is None else segment.add_up(squares)
        return cls(counts, rates if counts.any() else counts, squares, segment.add_up(live) > 0)

    def __add__(self, later: "ObservedAndExpected") -> "ObservedAndExpected":
        return replace(
            self,
            counts=self.counts + later.counts,
            rates=self.rates + later.rates,
            squares=self.squares + later.squares,
            present=self.present | later.present,
        )

    @property
    def catalogue(self) -> Ids:
        return np.flatnonzero(self.present).astype(np.int32)

    def read(
        self, segment: Segment, tracked: Mapping[str, Any] | None = None, of_lists: bool = False
    ) -> dict[str, MetricValue]:
        """Every count metric with its raw value. `tracked` are further metrics of counts."""
        units = self.catalogue
        new, rates, at_start = self.counts[units], self.rates[units], segment.at_start[units]
        start = np.zeros(len(units)) if self.start is None else self.start[units]
        real = CountStatistics.of(start + new)
        # The rates are missing if the users had already seen everything that was ever popular.
        raw = (
            None
            if np.isnan(rates).any()
            else CountStatistics.expected(rates, start, self.squares[units])
            if new.any()
            else real
        )
        new_share = new.sum() / real.events if real.events else nan
        metrics = {}
        for name, metric in COUNT_METRICS.items():
            if of_lists or not metric.lists_only:
                expected = nan if raw is None else metric.measure(raw, at_start)
                margin = metric.margin(expected, len(units)) * new_share
                allowance = segment.allowances.get(name, 0.0) * new_share
                room = 1 - expected if name == "gini" else inf
                value = metric.measure(real, at_start)
                metrics[name] = MetricValue(
                    value, expected, margin, metric.direction, allowance, room
                )
        return metrics | {name: self._sample(own, segment) for name, own in (tracked or {}).items()}

    def _sample(self, metric: Any, segment: Segment) -> MetricValue:
        """A user's own metric of counts. Its raw value is the mean of several draws."""
        units = self.catalogue
        new, rates = self.counts[units], self.rates[units]
        start = np.zeros(len(units)) if self.start is None else self.start[units]
        if not (start + new).any():
            return MetricValue(nan)
        metric.level, metric.units = segment.level, segment.units[units]
        value = raw = float(metric.of_counts(start + new))
        if np.isnan(rates).any():
            raw = nan
        elif new.any():
            draws = np.random.default_rng(0).multinomial(new.sum(), rates / rates.sum(), _DRAWS)
            raw = float(np.mean([metric.of_counts(start + drawn) for drawn in draws]))
        margin = metric.margin * new.sum() / (start + new).sum()
        return MetricValue(value, raw, margin, metric.direction)
