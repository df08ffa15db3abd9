"""The numbers behind the report's curves, which its script draws."""

from typing import Any

import numpy as np
import pandas as pd

from recloop.arrays import Array
from recloop.report.palette import METRIC_NAMES, case_styles, metric_name
from recloop.results.cases import CONTROL
from recloop.results.comparison import interval
from recloop.results.results import Results
from recloop.results.run import PLACE

# These keep the page to about 2 MB of numbers, however long the run and however many its groups.
_MOST_ROUNDS = 60
_MOST_POINTS = 75_000


def chart(results: Results) -> dict[str, Any]:
    """Each view is a level, basis, group and metric, with a curve for each case."""
    cases, history = results.curves
    last = int(history["round"].max())
    rounds = np.unique(np.linspace(0, last, min(last, _MOST_ROUNDS) + 1).round().astype(int))
    members = pd.DataFrame(
        [(place, case.arm, cell.key) for place, case in enumerate(cases) for cell in case.cells],
        columns=["case", "arm", "key"],
    )
    rows = history[history["round"].isin(rounds)].merge(members, on=["arm", "key"])
    views = rows[PLACE].drop_duplicates()
    sizes = views.groupby("group", sort=False).size().cumsum() * len(cases) * len(rounds)
    groups = ["all", *sizes.index[sizes <= _MOST_POINTS]]
    views = views[views["group"].isin(groups)]
    rows = rows.merge(views.assign(view=range(len(views))), on=PLACE)

    shape = len(views), len(cases), len(rounds)
    places = np.ravel_multi_index(
        (rows["view"], rows["case"], np.searchsorted(rounds, rows["round"])), shape
    )
    found = interval(rows["value"], places)
    columns = {"mean": found["mean"], "half": found["high"] - found["mean"]}
    columns["raw"] = rows["raw"].groupby(places).mean()
    values = {
        name: _short(column.reindex(range(int(np.prod(shape)))).to_numpy()).reshape(shape)
        for name, column in columns.items()
    }
    styles, known = case_styles(cases, results.arms), set(views["metric"])
    metrics = [metric for metric in (*METRIC_NAMES, *views["metric"]) if metric in known]
    return {
        "rounds": rounds.tolist(),
        "level": results.experiment.level,
        "metrics": [[metric, metric_name(metric)] for metric in dict.fromkeys(metrics)],
        "cases": [
            {"arm": case.arm, "label": case.label, "control": case.arm == CONTROL}
            | styles[case.label]
            for case in cases
        ],
        "views": [
            view | {name: own[place].tolist() for name, own in values.items()}
            for place, view in enumerate(views.to_dict("records"))
        ],
        "groups_left_out": len(sizes) - len(set(groups)),
    }


def _short(values: Array) -> Array:
    """Rounded, with None for what is missing."""
    short = np.round(values, 6).astype(object)
    short[~np.isfinite(values)] = None
    return short
