"""Figures of a metric by round."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from recloop.errors import unknown
from recloop.report.style import BASIS_NAMES, METRIC_NAMES, RAW, arm_styles, data_label, panels
from recloop.results.cells import CONTROL
from recloop.results.intervals import interval

if TYPE_CHECKING:
    from recloop.results.results import Results

_THIN_RAW: dict[str, Any] = RAW | {"linewidth": 0.7}


def by_round(
    results: "Results", measures: Sequence[tuple[str, str]], level: str, group: str = "all"
) -> Figure:
    """A panel for each (metric, basis)."""
    among = "" if group == "all" else f", {group}"
    title = f"{data_label(results.experiment.data)}: {level} level{among}"
    with panels(len(measures), title) as (figure, axes):
        for panel, (metric, basis) in zip(axes, measures, strict=True):
            rows = select(results.metrics, level=level, group=group, metric=metric, basis=basis)
            draw_curves(panel, rows, results.arms)
            panel.set_title(f"{METRIC_NAMES.get(metric, metric)} of {BASIS_NAMES[basis]}")
        figure.supxlabel(
            "Bands: 95% intervals of simulation noise. Each arm has its own size-matched raw.",
            fontsize=8,
            color="#666666",
        )
    return figure


def select(table: pd.DataFrame, **wanted: str) -> pd.DataFrame:
    for column, value in wanted.items():
        chosen = table[table[column] == value]
        if chosen.empty:
            raise unknown(column, value, table[column].unique())
        table = chosen
    return table


def draw_curves(panel: Axes, rows: pd.DataFrame, arms: Sequence[str]) -> None:
    styles = arm_styles(arms)
    for arm in arms:
        own = rows[rows["arm"] == arm]
        curve = interval(own["value"], [own["round"]])
        marker = "o" if len(curve) == 1 else ""
        panel.plot(curve.index, curve["mean"], gid=arm, marker=marker, **styles[arm])
        panel.fill_between(
            curve.index,
            curve["low"],
            curve["high"],
            color=styles[arm]["color"],
            alpha=0.18,
            linewidth=0,
        )
        raw = own.groupby("round")["raw"].mean()
        if arm == CONTROL and raw.notna().any():
            panel.plot(raw.index, raw, gid="raw", marker=marker, **RAW)
        elif raw.notna().any():
            panel.plot(raw.index, raw, gid="raw of other arms", marker=marker, **_THIN_RAW)
    panel.set_xlabel("Round")
    panel.xaxis.set_major_locator(
        MaxNLocator(integer=True, steps=[1, 2, 5, 10], nbins=6, min_n_ticks=1)
    )
