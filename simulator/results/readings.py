"""Single numbers from a study's runs, for everyone and at the level that is recommended."""

from collections.abc import Sequence
from math import nan
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from recloop.arrays import Floats
from recloop.errors import unknown
from recloop.results.cells import Cell

if TYPE_CHECKING:
    from recloop.results.results import Results


def select(table: pd.DataFrame, **wanted: str) -> pd.DataFrame:
    for column, value in wanted.items():
        chosen = table[table[column] == value]
        if chosen.empty:
            raise unknown(column, value, table[column].unique())
        table = chosen
    return table


class Readings:
    """Looks up outcomes by cell, with NaN for a run that is missing."""

    def __init__(self, results: "Results") -> None:
        self._results = results
        self._rows = select(results.outcomes, level=results.experiment.level, group="all")
        self._cells = {cell.place: cell for cell in results.experiment.cells}
        self._columns: dict[tuple[str, str, str], dict[str, float]] = {}
        self._starts: dict[tuple[str, str], float] = {}

    def of(
        self, cells: Sequence[Cell | None], metric: str, basis: str, column: str = "value"
    ) -> Floats:
        if (metric, basis, column) not in self._columns:
            rows = select(self._rows, metric=metric, basis=basis)
            self._columns[metric, basis, column] = dict(zip(rows["key"], rows[column], strict=True))
        by_key = self._columns[metric, basis, column]
        return np.array([by_key.get(cell.key, nan) if cell else nan for cell in cells])

    def beside(self, cells: Sequence[Cell], arm: str) -> list[Cell | None]:
        """Another arm's cells at the same points and seeds."""
        return [self._cells.get((cell.place[0], arm, cell.seed)) for cell in cells]

    def at_start(self, cell: Cell, metric: str) -> float:
        """In the first round that has the metric: 0, the starting log, for one of counts."""
        if (cell.log, metric) not in self._starts:
            rows = self._results.open_run(cell.key).history
            overall = (rows["level"] == self._results.experiment.level) & (rows["group"] == "all")
            values = rows["value"][overall & (rows["metric"] == metric)]
            self._starts[cell.log, metric] = float(values[0])
        return self._starts[cell.log, metric]

    def engagement(self, cells: Sequence[Cell | None]) -> Floats:
        """The events that each run added."""
        starts = [self.at_start(cell, "events") if cell else nan for cell in cells]
        return self.of(cells, "events", "total") - np.array(starts)


def mean(values: Floats) -> float:
    """Over the seeds that have a value."""
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else nan


def relative(values: Floats, references: Floats) -> Floats:
    """Each seed's difference, as a share of the mean reference."""
    scale = mean(references[~np.isnan(values)])
    return (values - references) / (scale if scale > 0 else nan)
