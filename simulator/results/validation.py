"""What `recloop.validate` returns."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from recloop.arrays import Array, Floats
from recloop.results.stored import Displayed, from_higher_layer

if TYPE_CHECKING:
    from matplotlib.figure import Figure
SHARES = np.linspace(0, 1, 401)


@dataclass(frozen=True, repr=False)
class Validation(Displayed):
    """The simulated audience beside what really happened in the held-out part of a log."""

    overview_module = "report.validation"

    table: pd.DataFrame
    """`level, metric, real, simulated, raw`. `raw` assumes that past popularity holds."""
    lorenz: Mapping[str, Mapping[str, Floats]]
    """By level, the `real`, `simulated` and `raw` Lorenz curves."""
    data: Mapping[str, Any]
    notes: list[str]

    def rows(self) -> list[dict[str, Any]]:
        """The table as plain values, with None for what is missing."""
        return self.table.astype(object).where(self.table.notna(), None).to_dict("records")

    def to_stored(self) -> dict[str, Any]:
        """As plain values, without the curves."""
        return {"table": self.rows(), "data": self.data, "notes": self.notes}

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> "Validation":
        table = pd.DataFrame(stored["table"]).astype(
            dict.fromkeys(("real", "simulated", "raw"), float)
        )
        return cls(table, {}, stored["data"], stored["notes"])

    def plot(self) -> "Figure":
        return from_higher_layer("report.validation:lorenz_figure")(self)


def mean_lorenz_curve(runs: Iterable[Array]) -> Floats:
    return np.mean([lorenz_curve(counts) for counts in runs], axis=0)


def lorenz_curve(counts: Array) -> Floats:
    """The share of events held by the lowest part of the catalogue, at each of `SHARES`."""
    if not counts.sum() > 0:
        return np.full(len(SHARES), np.nan)
    held = np.append(0, np.cumsum(np.sort(counts))) / counts.sum()
    return np.interp(SHARES, np.linspace(0, 1, len(held)), held)
