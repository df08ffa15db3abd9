"""One view's readings over a run."""

from math import ceil, nan

import numpy as np

from recloop.arrays import Array
from recloop.metrics.spread import Reading, Spread
from recloop.metrics.views import View

AVERAGED = ("utility", "engagement_rate")
"""The metrics whose outcome is their mean over all rounds."""

Readings = dict[str, dict[str, Reading]]
"""By basis, and then by metric."""


class Ledger:
    """One view's readings in every round, and the counts that its outcome rests on."""

    def __init__(self, view: View, rounds: int, present: Array) -> None:
        self.view = view
        self._pooled_from = rounds - ceil(rounds / 4) + 1
        nothing = np.zeros(len(view.units))
        catalogue = (view.start > 0) | (view.add_up(present) > 0)
        self.spreads = {"total": Spread(nothing, nothing, catalogue, view.start)}
        """The last round's `exposure`, the last quarter's `engagement`, and the `total`."""
        self.history: list[Readings] = [{"total": self.spreads["total"].read(view.standing)}]

    def record(self, exposure: Spread | None, engagement: Spread, others: dict[str, float]) -> None:
        standing = self.view.standing
        readings: Readings = {}
        if exposure is not None:
            self.spreads["exposure"] = exposure
            listed = readings["exposure"] = exposure.read(standing, of_lists=True)
            for name, value in others.items():
                listed[name] = listed.get(name, Reading(nan))._replace(value=value)
        pooling = len(self.history) > self._pooled_from
        self.spreads["engagement"] = (
            self.spreads["engagement"] + engagement if pooling else engagement
        )
        self.spreads["total"] += engagement
        readings["engagement"] = engagement.read(standing)
        readings["total"] = self.spreads["total"].read(standing)
        self.history.append(readings)

    def outcome(self) -> Readings:
        """What the summary takes from this run."""
        outcome = self.history[-1] | {
            "engagement": self.spreads["engagement"].read(self.view.standing)
        }
        if "exposure" in outcome:
            rounds = [readings["exposure"] for readings in self.history[1:]]
            series = {
                name: np.array([listed[name].value for listed in rounds]) for name in AVERAGED
            }
            means = {
                name: Reading(mean_or_nan(values[~np.isnan(values)]))
                for name, values in series.items()
            }
            outcome["exposure"] = outcome["exposure"] | means
        return outcome


def mean_or_nan(values: Array) -> float:
    return float(values.mean()) if len(values) else nan
