"""The figure of what users gain against bias, with the cases that no other beats."""

from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from recloop.report.costs import UNITS
from recloop.report.palette import dot_styles, measure_name
from recloop.report.sentences import number
from recloop.report.style import footnote, panels, study_label
from recloop.results import tradeoff
from recloop.results.cases import CONTROL, short_value
from recloop.results.costs import unit_of
from recloop.results.results import Results

_MOST_ROWS = 3
_MOST_LABELS = 6


def pareto(results: Results, metric: str = "gini", basis: str = "exposure") -> Figure:
    """Two panels for each setting of the data and the audience."""
    table = tradeoff.table(results, metric, basis, one_scale=True)
    # As changes, so that up is better on both sides.
    table[["cost", "cost_low", "cost_high"]] = 0 - table[["cost", "cost_worst", "cost_best"]]
    everywhere = list(table.groupby("where", sort=False))
    places = np.linspace(0, len(everywhere) - 1, min(len(everywhere), _MOST_ROWS))
    shown = [everywhere[round(place)] for place in places]
    title = f"{study_label(results)}: what less bias costs"
    with panels(2 * len(shown), title, columns=2, size=(4.6, 3.8)) as (figure, axes):
        for place, (where, rows) in enumerate(shown):
            left, right = axes[2 * place : 2 * place + 2]
            # The control lies so far off that it would squeeze the others into a corner.
            control, leader = rows["arm"] == CONTROL, rows["against"].iloc[0] or "nothing"
            for panel, gain, pattern in ((left, "utility", ".3f"), (right, "cost", "+.1%")):
                _draw(panel, results, rows[~control], gain)
                panel.set_xlabel(measure_name(metric, basis))
                panel.set_title(where, loc="left")
                for _, row in rows[control].iterrows():
                    text = f"{CONTROL} is at {row['value']:.3f}, {number(row[gain], pattern)}"
                    panel.set_title(text, loc="right", fontsize=8, color="#666666")
            left.set_ylabel("Utility: mean liking of the listed items")
            right.set_ylabel(fill(f"{UNITS[unit_of(results)].capitalize()}, against {leader}", 40))
            right.yaxis.set_major_formatter(PercentFormatter(1))
        more = f" {len(shown)} of {len(everywhere)} settings." if everywhere[_MOST_ROWS:] else ""
        values = " Labels: grid values on the front." if results.experiment.grid else ""
        footnote(
            figure, f"Bars: 95% intervals; upright on the right, the plausible range.{values}{more}"
        )
    return figure


def _draw(panel: Axes, results: Results, rows: pd.DataFrame, gain: str) -> None:
    styles = dot_styles(results.arms)
    front = rows[rows[f"{gain}_front"]].sort_values("value")
    panel.plot(front["value"], front[gain], gid="Pareto front", color="#c8c8c8", linewidth=4)
    for arm, own in rows.groupby("arm", sort=False):
        bars: dict[str, Any] = {
            "color": styles[arm]["color"],
            "lw": 0.7,
            "alpha": min(1, 5 / len(own)),
        }
        panel.hlines(own[gain], own["value_low"], own["value_high"], **bars)
        panel.vlines(own["value"], own[f"{gain}_low"], own[f"{gain}_high"], **bars)
        panel.plot(own["value"], own[gain], gid=arm, **styles[arm])
    keys = [key for key in results.experiment.grid if key in rows and rows[key].nunique() > 1]
    step = -(-len(front) // _MOST_LABELS) or 1
    for _, row in front[::step].iterrows():
        text = ", ".join(short_value(row[key]) for key in keys if row[[key]].notna().all())
        panel.annotate(
            text,
            (row["value"], row[gain]),
            (-4, 4),
            textcoords="offset points",
            ha="right",
            fontsize=7,
            color=styles[row["arm"]]["color"],
        )
    panel.margins(0.1)
