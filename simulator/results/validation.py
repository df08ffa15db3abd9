"""What `recloop.validate` returns."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from recloop.arrays import Array, Floats, Ids
from recloop.metrics.counts import CountStatistics
from recloop.metrics.definitions import COUNT_METRICS, PopularityBands
from recloop.results.stored import Displayed, from_higher_layer

if TYPE_CHECKING:
    from matplotlib.figure import Figure
SHARES = np.linspace(0, 1, 401)
SIDES = ["real", "simulated", "raw", "previous"]
_METRICS = ("gini", "entropy", "tail_share", "coverage")
_LORENZ_POINTS = (50, 80, 95)
_DRAWS = 5


@dataclass(frozen=True, repr=False)
class Validation(Displayed):
    """The simulated audience beside what really happened in the held-out part of a log."""

    overview_module = "report.validation"

    table: pd.DataFrame
    """`level, metric, real, simulated`, and the naive forecasts `raw` and `previous`."""
    lorenz: Mapping[str, Mapping[str, Floats]]
    """By level, each side's Lorenz curve."""
    data: Mapping[str, Any]
    notes: list[str]
    periods: pd.DataFrame = field(default_factory=pd.DataFrame)
    """After a cut in time: the real weeks, or days or years, and those of each simulated run."""

    def rows(self) -> list[dict[str, Any]]:
        """The table as plain values, with None for what is missing."""
        return self.table.astype(object).where(self.table.notna(), None).to_dict("records")

    def to_stored(self) -> dict[str, Any]:
        """As plain values, without the curves."""
        return {"table": self.rows(), "data": self.data, "notes": self.notes}

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> "Validation":
        return cls(_table(stored["table"]), {}, stored["data"], stored["notes"])

    def plot(self) -> "Figure":
        return from_higher_layer("report.validation:figure")(self)


class Spread(NamedTuple):
    """How one side's events fall on its catalogue."""

    statistics: CountStatistics
    bands: Ids
    observed: bool = True
    """If not, the counts are expected ones."""

    @property
    def at_start(self) -> PopularityBands:
        return PopularityBands(self.bands, np.zeros(len(self.bands)))

    def lorenz_curve(self) -> Floats:
        counts = np.nan_to_num(self.statistics.counts)
        if self.observed:
            return lorenz_curve(counts)
        return mean_lorenz_curve(np.random.default_rng(0).poisson(counts, (_DRAWS, len(counts))))


def compare_spreads(
    sides: Mapping[str, Sequence[Spread]],
) -> tuple[dict[str, dict[str, float]], dict[str, Floats]]:
    """By metric, each side's mean over its runs; and each side's Lorenz curve."""
    sides = {name: runs for name, runs in sides.items() if runs}

    def mean(metric: str, runs: Sequence[Spread]) -> float:
        measure = COUNT_METRICS[metric].measure
        return float(np.mean([measure(run.statistics, run.at_start) for run in runs]))

    values = {metric: {name: mean(metric, sides[name]) for name in sides} for metric in _METRICS}
    curves = {name: np.mean([run.lorenz_curve() for run in sides[name]], axis=0) for name in sides}
    for point in _LORENZ_POINTS:
        values[f"lorenz_{point}"] = {
            name: float(np.interp(point / 100, SHARES, curve)) for name, curve in curves.items()
        }
    return values, curves


def validation_table(values: Mapping[tuple[str, str], Mapping[str, float]]) -> pd.DataFrame:
    """From each side's value, by level and metric."""
    return _table(
        [{"level": level, "metric": metric, **own} for (level, metric), own in values.items()]
    )


def _table(rows: Sequence[Mapping[str, Any]]) -> pd.DataFrame:
    table = pd.DataFrame(rows, columns=["level", "metric", *SIDES])
    return table.astype(dict.fromkeys(SIDES, float))


def mean_lorenz_curve(runs: Iterable[Array]) -> Floats:
    return np.mean([lorenz_curve(counts) for counts in runs], axis=0)


def lorenz_curve(counts: Array) -> Floats:
    """The share of events held by the lowest part of the catalogue, at each of `SHARES`."""
    if not counts.sum() > 0:
        return np.full(len(SHARES), np.nan)
    held = np.append(0, np.cumsum(np.sort(counts))) / counts.sum()
    return np.interp(SHARES, np.linspace(0, 1, len(held)), held)
