"""One view's readings over a run."""

from collections.abc import Mapping
from math import ceil, nan
from typing import Any

import numpy as np

from recloop.arrays import Array
from recloop.metrics.spread import Reading, Spread, with_values
from recloop.metrics.views import View

AVERAGED = ("utility", "engagement_rate")
"""The metrics whose outcome is their mean over all rounds."""

ByBasis = dict[str, dict[str, Reading]]
"""By basis, and then by metric."""


class Ledger:
    """One view's readings in every round, and the counts that its outcome rests on."""

    def __init__(self, view: View, rounds: int, tracked: Mapping[str, Any]) -> None:
        """`tracked` are further metrics of counts. They cannot be thinned, so skip `engagement`."""
        self.view, self._tracked = view, tracked
        self._pooled_from = rounds - ceil(rounds / 4) + 1
        nothing = np.zeros(len(view.units))
        self.spreads = {"total": Spread(nothing, nothing, view.published, view.start)}
        """The last round's `exposure`, the last quarter's `engagement`, and the `total`."""
        self.history: list[ByBasis] = [{"total": self._read("total")}]

    def record(
        self,
        engagement: Spread,
        exposure: Spread | None = None,
        of_lists: Mapping[str, float] | None = None,
        of_total: Mapping[str, float] | None = None,
    ) -> None:
        readings: ByBasis = {}
        if exposure is not None:
            self.spreads["exposure"] = exposure
            readings["exposure"] = with_values(self._read("exposure"), of_lists or {})
        pooling = len(self.history) > self._pooled_from
        self.spreads["engagement"] = (
            self.spreads["engagement"] + engagement if pooling else engagement
        )
        self.spreads["total"] += engagement
        readings["engagement"] = engagement.read(self.view.standing)
        readings["total"] = self._read("total") | {
            name: Reading(value) for name, value in (of_total or {}).items()
        }
        self.history.append(readings)

    def outcome(self) -> ByBasis:
        """What the summary takes from this run."""
        outcome = self.history[-1] | {"engagement": self._read("engagement")}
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

    def _read(self, basis: str) -> dict[str, Reading]:
        spread = self.spreads[basis]
        readings = spread.read(self.view.standing, basis == "exposure", self.view.allowances)
        if basis != "engagement":
            readings |= {name: spread.sample(own, self.view) for name, own in self._tracked.items()}
        return readings


def mean_or_nan(values: Array) -> float:
    return float(values.mean()) if len(values) else nan
