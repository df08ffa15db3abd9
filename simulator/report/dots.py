"""Figures of each arm's outcome, by group and by level."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from recloop.report.palette import BASIS_NAMES, RAW, dot_styles, measure_name, metric_name
from recloop.report.sections import MOST_GROUPS_SHOWN, group_rows, measures_of
from recloop.report.style import footnote, panels, study_label
from recloop.results.comparison import interval
from recloop.results.outcomes import select
from recloop.results.results import Results

_NOTE = "Bars: 95% intervals of simulation noise."
_THIN_RAW = {"color": RAW["color"], "linewidth": 3, "zorder": 1, "solid_capstyle": "butt"}


def by_group(results: Results, key: str) -> Figure:
    rows, shown = group_rows(results.outcomes, key), measures_of(results, key)
    groups = rows["group"].nunique()
    width = np.clip(0.075 * min(groups, MOST_GROUPS_SHOWN) * (len(results.arms) + 2), 3.8, 7)
    title = f"{study_label(results)}: by {key}"
    with panels(len(shown), title, 2, (width, 3.0)) as (figure, axes):
        for panel, (level, basis, metric) in zip(axes, shown, strict=True):
            _dots(panel, select(rows, level=level, basis=basis, metric=metric), results.arms)
            of_items = f"{measure_name(metric, basis)}, {level} level"
            panel.set_title(metric_name(metric) if key.startswith("user.") else of_items)
        more = f" The first {MOST_GROUPS_SHOWN} of {groups}." * (groups > MOST_GROUPS_SHOWN)
        footnote(figure, _NOTE + more)
    return figure


def by_level(results: Results) -> Figure:
    """Item level beside creator level."""
    rows = select(results.outcomes, group="all", metric="gini")
    bases = [basis for basis in BASIS_NAMES if rows["level"][rows["basis"] == basis].nunique() > 1]
    with panels(len(bases), f"{study_label(results)}: items beside creators") as (figure, axes):
        for panel, basis in zip(axes, bases, strict=True):
            own = select(rows, basis=basis).sort_values("level", ascending=False, kind="stable")
            changes = own.assign(group=own["level"] + "s", value=own["value"] - own["raw"], raw=0.0)
            _dots(panel, changes, results.arms)
            panel.set_title(measure_name("gini", basis))
        axes[0].set_ylabel("Change from raw")
        footnote(figure, _NOTE)
    return figure


def _dots(panel: Axes, rows: pd.DataFrame, arms: Sequence[str]) -> None:
    """For each group, every arm's mean and interval, over that arm's own raw."""
    groups, styles = list(rows["group"].unique()[:MOST_GROUPS_SHOWN]), dot_styles(arms)
    places, step = np.arange(len(groups)), 0.72 / len(arms)
    for place, arm in enumerate(arms):
        own, across = rows[rows["arm"] == arm], places - 0.36 + (place + 0.5) * step
        found = interval(own["value"], [own["group"]]).reindex(groups)
        panel.vlines(across, found["low"], found["high"], color=styles[arm]["color"], linewidth=1)
        panel.plot(across, found["mean"], gid=arm, **styles[arm])
        raw = own.groupby("group")["raw"].mean().reindex(groups)
        if raw.notna().any():
            ends = across[:, None] + [-step / 2, step / 2, np.nan]
            panel.plot(ends.ravel(), raw.repeat(3), gid="raw", **_THIN_RAW)
    for place in places[1::2]:
        panel.axvspan(place - 0.5, place + 0.5, color="#f5f5f5", linewidth=0, zorder=0)
    crowded = max(map(len, groups)) * len(groups) > 44
    panel.set_xticks(places, groups, rotation=45 * crowded, ha="right" if crowded else "center")
    panel.set_xlim(-0.5, len(groups) - 0.5)
    panel.grid(visible=False, axis="x")
