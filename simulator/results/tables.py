"""From the records of runs to tables with a row for each cell's readings."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from recloop.arrays import Array
from recloop.results.cells import Cell
from recloop.results.comparison import Opener
from recloop.results.experiment import Experiment

_BATCH_ROWS = 100_000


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
