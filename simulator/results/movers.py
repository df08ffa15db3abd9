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
    tables = []
    for case in results.curves[0]:
        names = names_in(case.cells[0].log)
        if names is None or names.empty:
            continue
        # Items that came later have no name, since their lives are invented.
        runs = [results.open_run(cell.key).counts(level, "total") for cell in case.cells]
        table = pd.DataFrame(np.concatenate(runs)).groupby("unit").mean()
        table = table.assign(name=names, gain=table["new"] - table["raw"]).dropna(subset="name")
        table = table.sort_values("gain", ascending=False, kind="stable").assign(case=case.label)
        tables += [table[table["gain"] > 0][:count], table[table["gain"] < 0][-count:]]
    return (
        pd.concat(tables, ignore_index=True)[_COLUMNS] if tables else pd.DataFrame(columns=_COLUMNS)
    )
