"""A count of events over a catalogue, beside what the starting log's popularity would give."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from math import inf, nan
from typing import Any, NamedTuple

import numpy as np

from recloop.arrays import Floats, Ids, Mask
from recloop.metrics.definitions import COUNT_METRICS, Standing
from recloop.metrics.tally import Tally
from recloop.metrics.views import View

_DRAWS = 8


class Reading(NamedTuple):
    """A metric's value. Only a function of counts has the rest, and so can take a verdict."""

    value: float
    raw: float = nan
    margin: float = nan
    direction: int = 0
    allowance: float = 0.0
    """By how much `raw` may be too biased, because the log is sparse."""
    room: float = inf
    """How much more bias than `raw` there could possibly be."""


def with_values(readings: dict[str, Reading], values: Mapping[str, float]) -> dict[str, Reading]:
    """The readings with values that were measured otherwise. Each keeps its raw, if it has one."""
    return readings | {
        name: readings.get(name, Reading(nan))._replace(value=value)
        for name, value in values.items()
    }


@dataclass(frozen=True)
class Spread:
    """How events fell on the units of a view."""

    counts: Floats
    """The new events of each unit."""
    rates: Floats
    """What each unit would expect of as many events, drawn in proportion to the starting counts."""
    present: Mask
    """The units that were in the catalogue."""
    start: Floats | None = None
    """Events to which the new ones are added."""

    @classmethod
    def of(cls, view: View, counts: Floats, rates: Floats, live: Mask) -> "Spread":
        """From values for each item. The rates are scaled to the view's own number of events."""
        counts, rates = view.add_up(counts), view.add_up(rates)
        if counts.any():
            rates = rates * (counts.sum() / rates.sum() if rates.any() else nan)
        return cls(counts, rates if counts.any() else counts, view.add_up(live) > 0)

    def __add__(self, later: "Spread") -> "Spread":
        return replace(
            self,
            counts=self.counts + later.counts,
            rates=self.rates + later.rates,
            present=self.present | later.present,
        )

    @property
    def catalogue(self) -> Ids:
        return np.flatnonzero(self.present).astype(np.int32)

    def read(
        self,
        standing: Standing,
        of_lists: bool = False,
        allowances: Mapping[str, float] | None = None,
    ) -> dict[str, Reading]:
        """Every count metric with its raw value."""
        units = self.catalogue
        new, rates, standing = self.counts[units], self.rates[units], standing[units]
        start = np.zeros(len(units)) if self.start is None else self.start[units]
        real = Tally.of(start + new)
        # The rates are missing if the users had already seen everything that was ever popular.
        raw = None if np.isnan(rates).any() else Tally.expected(rates, start) if new.any() else real
        new_share = new.sum() / real.events if real.events else nan
        readings = {}
        for name, metric in COUNT_METRICS.items():
            if of_lists or not metric.lists_only:
                expected = nan if raw is None else metric.measure(raw, standing)
                margin = metric.margin(expected, len(units)) * new_share
                allowance = (allowances or {}).get(name, 0.0) * new_share
                room = 1 - expected if name == "gini" else inf
                value = metric.measure(real, standing)
                readings[name] = Reading(value, expected, margin, metric.direction, allowance, room)
        return readings

    def sample(self, metric: Any, view: View) -> Reading:
        """A user's own metric of counts. Its raw value is the mean of several draws."""
        units = self.catalogue
        new, rates = self.counts[units], self.rates[units]
        start = np.zeros(len(units)) if self.start is None else self.start[units]
        if not (start + new).any():
            return Reading(nan)
        measure = partial(metric.of_counts, level=view.level, units=view.units[units])
        value = raw = float(measure(start + new))
        if np.isnan(rates).any():
            raw = nan
        elif new.any():
            draws = np.random.default_rng(0).multinomial(new.sum(), rates / rates.sum(), _DRAWS)
            raw = float(np.mean([measure(start + drawn) for drawn in draws]))
        margin = metric.margin * new.sum() / (start + new).sum()
        return Reading(value, raw, margin, metric.direction)
