"""How much real time a run covers, and how much happens in it."""

from dataclasses import dataclass
from math import ceil

import numpy as np

from recloop.agents.dynamics.constants import (
    DEFAULT_HORIZON,
    MOST_EVENTS,
    MOST_LOGS,
    STEADY_ROUND,
    STRAYS,
    STRETCHES,
)
from recloop.arrays import Floats, Ids
from recloop.data.dataset import Dataset
from recloop.errors import InputError


def period_of(times: Floats) -> tuple[float, float]:
    """When the log begins and ends, but for stray dates such as 1970 or 2099.

    Strays lie beyond a gap that is longer than all the middle of the log.
    """
    times = np.sort(times)
    edge = int(STRAYS * len(times)) + 1
    middle = times[-edge] - times[edge - 1]
    gaps = np.flatnonzero(np.diff(times) > middle) if middle > 0 else np.zeros(0, int)
    first, last = (
        gaps[gaps < edge].max(initial=-1) + 1,
        gaps[gaps >= edge].min(initial=len(times) - 1),
    )
    return float(times[first]), float(times[last])


def default_horizon(times: Floats) -> float:
    """The seconds that the last fifth of the events took, or else a fifth of them all."""
    start, end = period_of(times)
    recent = end - float(np.quantile(times, 1 - DEFAULT_HORIZON))
    return recent or DEFAULT_HORIZON * (end - start)


def events_a_second(times: Floats, horizon: float) -> float:
    """The pace of the log's last `horizon` seconds, or of its last fifth if that took longer."""
    if horizon <= (usual := default_horizon(times)) * (1 + 1e-9):
        return DEFAULT_HORIZON * len(times) / usual
    start, end = period_of(times)
    return np.count_nonzero(times >= end - horizon) / min(horizon, end - start)


@dataclass(frozen=True)
class Timeline:
    """Lives are measured in events, so that the log's own nights, holidays and surges drop out."""

    rounds: int
    round_length: float
    """In stretches, each of which holds a tenth of the log's events."""

    @classmethod
    def of(cls, data: Dataset, rounds: int, seconds: float | None) -> "Timeline":
        """`seconds` is the length of a round, if the log has times."""
        events = STEADY_ROUND * len(data.events)
        if seconds and data.events.times is not None:
            events = seconds * events_a_second(data.events.times, rounds * seconds)
        most = min(MOST_EVENTS, MOST_LOGS * len(data.events))
        if rounds * events > most + 1:
            raise InputError(
                f"the run would bring {rounds * events:,.0f} events; the limit for this log is "
                f"{most:,}. Use a shorter horizon, or fewer rounds."
            )
        return cls(rounds, STRETCHES * events / len(data.events))

    @property
    def growth(self) -> float:
        """The events of the whole run, as a share of the log's."""
        return self.rounds * self.round_length / STRETCHES

    @property
    def stretches(self) -> int:
        """How many the run reaches into."""
        return max(ceil(self.rounds * self.round_length - 1e-6), 1)

    def round_of(self, times: Floats) -> Ids:
        """From stretches since the start. All that is past the horizon is in `rounds + 1`."""
        return (np.floor(times / self.round_length) + 1).clip(0, self.rounds + 1).astype(np.int32)
