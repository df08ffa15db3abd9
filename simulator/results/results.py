"""What `recloop.run` returns."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow as pa

from recloop.arrays import Array
from recloop.errors import unknown
from recloop.results import comparison
from recloop.results.cells import Cell
from recloop.results.experiment import Experiment
from recloop.results.folder import Folder
from recloop.results.run import Run

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Results:
    """Every run of one experiment, with its tables, sentences and figures."""

    def __init__(
        self, experiment: Experiment, open_run: Callable[[str], Run], folder: Path | None = None
    ) -> None:
        self.experiment = experiment
        self.open_run = open_run
        self.folder = folder
        """Where the results are stored, if they are."""

    @classmethod
    def open(cls, folder: str | Path) -> "Results":
        """Read a results folder back. No code is run from it."""
        stored = Folder(Path(folder))
        return cls(stored.read_finished(), stored.open_run, stored.path)

    @property
    def scenario(self) -> Mapping[str, Any]:
        """The settings, fully resolved."""
        return self.experiment.scenario

    @property
    def arms(self) -> list[str]:
        return list(dict.fromkeys(cell.arm for cell in self.experiment.cells))

    @cached_property
    def metrics(self) -> pd.DataFrame:
        """Every metric for every arm, seed and round, beside its `raw`."""
        return self._stack(lambda run: run.history).drop(columns=["point", "key"])

    @cached_property
    def outcomes(self) -> pd.DataFrame:
        """What the summary takes from each run, before the mean over seeds."""
        return self._stack(lambda run: run.outcome)

    @cached_property
    def summary(self) -> pd.DataFrame:
        """Means over seeds, with 95% intervals against raw, the control and the baseline."""
        baseline = self.scenario["baseline"]
        return comparison.summarise(self.outcomes, self.experiment.grid, baseline, self.open_run)

    def compare(self, a: str, b: str) -> pd.DataFrame:
        """Arm `a` less arm `b` on every metric, paired by seed, with its interval and verdict."""
        for arm in (a, b):
            if arm not in self.arms:
                raise unknown("arm", arm, self.arms)
        return comparison.compare(self.outcomes, self.experiment.grid, a, b, self.open_run)

    def plot(
        self,
        metric: str = "gini",
        basis: str = "exposure",
        level: str | None = None,
        group: str = "all",
    ) -> "Figure":
        """One metric by round, with its intervals and raw. `level` defaults to the one listed."""
        from recloop.report.curves import by_round

        return by_round(self, [(metric, basis)], level or self.experiment.level, group)

    def plot_lorenz(self, level: str | None = None) -> "Figure":
        """Lorenz curves of the last round's exposure, and of all engagement."""
        from recloop.report.lorenz import lorenz

        return lorenz(self, level or self.experiment.level)

    def save(self, folder: str | Path | None = None) -> Path:
        """Write the results folder, by default under `outputs/`, and return its path."""
        from recloop.report.publish import publish

        target = Folder.claim(self.experiment, folder)
        for key in {cell.key for cell in self.experiment.cells}:
            if not target.has_run(key):
                target.store_run(key, self.open_run(key))
        publish(self, target)
        self.folder = target.path
        return target.path

    def __str__(self) -> str:
        from recloop.report.terminal import as_text

        return as_text(self)

    __repr__ = __str__

    def _stack(self, records_of: Callable[[Run], Array]) -> pd.DataFrame:
        """One table from the records of every cell's run."""
        cells = self.experiment.cells
        tables = [_as_arrow(records_of(self.open_run(cell.key))) for cell in cells]
        rows = np.repeat(np.arange(len(cells)), [len(table) for table in tables])
        labels = _labels(cells, self.experiment.grid).iloc[rows].reset_index(drop=True)
        return pd.concat([labels, pa.concat_tables(tables).to_pandas()], axis=1)


def _as_arrow(records: Array) -> pa.Table:
    return pa.table(
        {name: np.ascontiguousarray(records[name]) for name in records.dtype.names or ()}
    )


def _labels(cells: Sequence[Cell], grid: Sequence[str]) -> pd.DataFrame:
    labels = pd.DataFrame({"arm": [cell.arm for cell in cells]})
    for key in grid:
        values = [cell.point[key] for cell in cells]
        plain = all(isinstance(value, int | float) for value in values)
        labels[key] = values if plain else [str(value) for value in values]
    return labels.assign(
        seed=[cell.seed for cell in cells],
        point=pd.factorize(pd.Series([cell.place[0] for cell in cells]))[0],
        key=pd.Categorical([cell.key for cell in cells]),
    )
