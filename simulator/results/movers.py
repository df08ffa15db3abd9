"""The items and creators who gained and lost most."""

from functools import cache
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from recloop.results.attachments import read_names
from recloop.results.outcomes import select

if TYPE_CHECKING:
    from recloop.results.results import Results

_COLUMNS = ["case", "name", "start", "new", "raw", "gain"]


def movers(results: "Results", level: str, count: int) -> pd.DataFrame:
    select(results.outcomes, level=level)
    names_in = cache(lambda log: read_names(results.attachments, log, level))
    rows = []
    for case in results.curves[0]:
        names = names_in(case.cells[0].log)
        if names is None or names.empty:
            continue
        # What is published when is the same under every seed, so the runs count the same units.
        runs = [results.open_run(cell.key).counts(level, "total") for cell in case.cells]
        new, raw = (np.mean([run[column] for run in runs], axis=0) for column in ("new", "raw"))
        gain = np.nan_to_num(new - raw)
        order = np.argsort(-gain, kind="stable")
        for place in (*order[gain[order] > 0][:count], *order[gain[order] < 0][-count:]):
            unit, start = runs[0][["unit", "start"]][place]
            rows.append((case.label, names.iloc[unit], start, new[place], raw[place], gain[place]))
    return pd.DataFrame(rows, columns=_COLUMNS)
