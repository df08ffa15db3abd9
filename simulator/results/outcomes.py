"""From the records of runs to tables, and to single numbers from those."""

from collections.abc import Iterator, Sequence
from math import nan
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import pyarrow as pa

from recloop.arrays import Array, Floats
from recloop.errors import unknown
from recloop.results.cases import Cell
from recloop.results.comparison import Opener
from recloop.results.experiment import Experiment

if TYPE_CHECKING:
    from recloop.results.results import Results
_BATCH_ROWS = 100_000


def select(table: pd.DataFrame, **wanted: str) -> pd.DataFrame:
    for column, value in wanted.items():
        chosen = table[table[column] == value]
        if chosen.empty:
            raise unknown(column, value, table[column].unique())
        table = chosen
    return table


class Outcomes:
    """Looks up outcomes by cell, for everyone at the level recommended. A missing run is NaN."""

    def __init__(self, results: "Results", diagnostics: Sequence[Cell] = ()) -> None:
        self._results, rows = results, results.outcomes
        if diagnostics:
            rows = pd.concat([rows, stack(diagnostics, results.open_run, "outcome")])
        self._rows = select(rows, level=results.experiment.level, group="all")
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


def stack(cells: Sequence[Cell], open_run: Opener, records: str) -> pd.DataFrame:
    """Every cell's `history` or `outcome`, with a number for its `point` and its run's `key`."""
    labels = _labels(cells).assign(
        point=pd.factorize(pd.Series([cell.place[0] for cell in cells]))[0],
        key=pd.Categorical([cell.key for cell in cells]),
    )
    tables = {key: _as_arrow(open_run(key).arrays[records]) for key in labels["key"].cat.categories}
    return _labelled(labels, [tables[cell.key] for cell in cells]).to_pandas()


def metric_batches(experiment: Experiment, open_run: Opener) -> Iterator[pa.Table]:
    """The table of metrics in parts, so that writing it takes the same memory at any length."""
    labels, first, rows = _labels(experiment.cells), 0, 0
    tables: list[pa.Table] = []
    known: dict[str, pa.Table] = {}
    for end, cell in enumerate(experiment.cells, 1):
        if cell.key not in known:
            known[cell.key] = _as_arrow(open_run(cell.key).history)
        tables.append(known[cell.key])
        rows += len(tables[-1])
        if rows >= _BATCH_ROWS or end == len(labels):
            yield _labelled(labels[first:end], tables)
            first, rows, tables, known = end, 0, [], {}


def _labelled(labels: pd.DataFrame, tables: Sequence[pa.Table]) -> pa.Table:
    """The tables end to end, each with its row of labels in front."""
    rows = np.repeat(np.arange(len(tables)), [len(table) for table in tables])
    left = pa.Table.from_pandas(labels, preserve_index=False).take(rows)
    right = pa.concat_tables(tables)
    # The scenario's key `round` is a length of time, and the column `round` a number.
    names = [f"{name}_length" if name in right.column_names else name for name in left.column_names]
    return pa.table([*left.columns, *right.columns], [*names, *right.column_names])


def _as_arrow(records: Array) -> pa.Table:
    return pa.table(
        {name: np.ascontiguousarray(records[name]) for name in records.dtype.names or ()}
    )


def _labels(cells: Sequence[Cell]) -> pd.DataFrame:
    labels = pd.DataFrame({"arm": [cell.arm for cell in cells]})
    for key in dict.fromkeys(key for cell in cells for key in cell.point):
        values = [cell.point.get(key) for cell in cells]
        plain = all(isinstance(value, int | float | None) for value in values)
        labels[key] = [value if plain or value is None else str(value) for value in values]
    return labels.assign(seed=[cell.seed for cell in cells])
