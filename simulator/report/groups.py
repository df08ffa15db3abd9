"""Results by group and by level, in words and as figures."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from recloop.report.sentences import number
from recloop.results.cells import CONTROL
from recloop.results.intervals import interval
from recloop.results.readings import select

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from recloop.results.results import Results

_WHO_PAYS = ("utility", "upd", "taste_shift", "homogenisation")
_MOST_SHOWN = 24


def group_rows(table: pd.DataFrame, key: str) -> pd.DataFrame:
    """The rows of one attribute's groups, with each group named by its value alone."""
    rows = table[table["group"].astype("str").str.startswith(f"{key}=")]
    return rows.assign(group=rows["group"].astype("str").str.removeprefix(f"{key}="))


def measures_of(results: "Results", key: str) -> list[tuple[str, str, str]]:
    """The (level, basis, metric) to show: who pays among users, or else how biased a group is."""
    rows = group_rows(results.outcomes, key)
    known = list(dict.fromkeys(zip(rows["level"], rows["basis"], rows["metric"], strict=True)))
    if key.startswith("user."):
        level = results.experiment.level
        return [found for metric in _WHO_PAYS for found in known if found[::2] == (level, metric)]
    levels = dict.fromkeys(level for level, _, _ in known)
    bases = {
        level: "exposure" if (level, "exposure", "gini") in known else "engagement"
        for level in levels
    }
    return [(level, bases[level], metric) for metric in ("gini", "entropy") for level in levels]


def group_table(results: "Results", key: str) -> tuple[str, list[str], list[list[str]]]:
    """A heading, headers and rows: a row for each group and measure, and a column for each arm."""
    rows, of_users = group_rows(results.summary, key), key.startswith("user.")
    values = rows.set_index(["level", "basis", "metric", "group", "arm"])[
        "value" if of_users else "vs_raw"
    ]
    shown = [found for found in measures_of(results, key) if of_users or found[2] == "gini"]
    lines = [
        [
            metric if of_users else f"{level} {basis}",
            group,
            *(
                number(
                    values.get((level, basis, metric, group, arm), np.nan),
                    ".3f" if of_users else "+.3f",
                )
                for arm in results.arms
            ),
        ]
        for level, basis, metric in shown
        for group in rows["group"].unique()[:_MOST_SHOWN]
    ]
    heading = (
        f"Who pays, by {key}" if of_users else f"Change in Gini from each group's own raw, by {key}"
    )
    return heading, ["", key.partition(".")[2], *results.arms], lines


def level_sentences(results: "Results") -> list[str]:
    """A heading, and how each arm moves Gini at the level that is not the one recommended."""
    level = "item" if results.experiment.level == "creator" else "creator"
    basis = "engagement" if level == "item" else "exposure"
    rows = select(results.summary, level=level, group="all", metric="gini", basis=basis)
    changes = [f"{row.arm} {number(row.vs_raw, '+.3f')}" for row in rows.itertuples()]
    return [f"Change in {basis} Gini from raw at {level} level", ", ".join(changes) + "."]


def by_group(results: "Results", key: str) -> "Figure":
    from recloop.report.style import BASIS_NAMES, METRIC_NAMES, data_label, panels

    rows, shown = group_rows(results.outcomes, key), measures_of(results, key)
    with panels(len(shown), f"{data_label(results.experiment.data)}: by {key}", columns=2) as (
        figure,
        axes,
    ):
        for panel, (level, basis, metric) in zip(axes, shown, strict=True):
            _dots(
                panel,
                rows[
                    (rows["level"] == level) & (rows["basis"] == basis) & (rows["metric"] == metric)
                ],
                results.arms,
            )
            name = METRIC_NAMES.get(metric, metric)
            panel.set_title(
                name
                if key.startswith("user.")
                else f"{name} of {BASIS_NAMES[basis]}, {level} level"
            )
    return figure


def by_level(results: "Results") -> "Figure":
    """Item level beside creator level."""
    from recloop.report.style import BASIS_NAMES, data_label, panels

    rows = results.outcomes.query("group == 'all' and metric == 'gini'")
    bases = [
        basis for basis in BASIS_NAMES if rows.loc[rows["basis"] == basis, "level"].nunique() > 1
    ]
    with panels(len(bases), f"{data_label(results.experiment.data)}: items beside creators") as (
        figure,
        axes,
    ):
        for panel, basis in zip(axes, bases, strict=True):
            own = rows[rows["basis"] == basis].sort_values("level", ascending=False, kind="stable")
            _dots(
                panel,
                own.assign(
                    group=own["level"].astype("str") + "s", value=own["value"] - own["raw"], raw=0.0
                ),
                results.arms,
            )
            panel.set(title=f"Gini of {BASIS_NAMES[basis]}", ylabel="Change from raw")
    return figure


def engagement_mix(results: "Results") -> "Figure":
    from recloop.report.style import arm_styles, data_label, panels

    start = results.experiment.data["engagement_mix"]
    rows = results.summary.query("level == 'item' and group == 'all'").set_index(["metric", "arm"])[
        "value"
    ]
    labels, left = ["starting log", *results.arms], np.zeros(len(results.arms) + 1)
    with panels(1, f"{data_label(results.experiment.data)}: the engagement mix") as (
        figure,
        [panel],
    ):
        for name, style in zip(
            start, arm_styles([f"_{name}" for name in start]).values(), strict=False
        ):
            shares = (
                np.array([start[name], *(rows[f"{name}_share", arm] for arm in results.arms)]) * 100
            )
            bars = panel.barh(range(len(labels)), shares, left=left, color=style["color"])
            panel.bar_label(
                bars,
                [f"{share:.1f}" if share > 8 else "" for share in shares],
                label_type="center",
                color="white",
            )
            bars[0].set_gid(name)
            left += shares
        panel.set_yticks(range(len(labels)), labels)
        panel.invert_yaxis()
        panel.set(xlabel="Percent of engagement", xlim=(0, 100))
    return figure


def _dots(panel: "Axes", rows: pd.DataFrame, arms: Sequence[str]) -> None:
    """For each group, every arm's mean and interval, over the control's raw."""
    from recloop.report.style import RAW, arm_styles

    groups, styles = list(rows["group"].unique()[:_MOST_SHOWN]), arm_styles(arms)
    places = np.arange(len(groups))
    for shift, arm in zip(np.linspace(-0.35, 0.35, len(arms) + 2)[1:], arms, strict=False):
        own = rows[rows["arm"] == arm]
        found = interval(own["value"], [own["group"]]).reindex(groups)
        panel.vlines(
            places + shift, found["low"], found["high"], color=styles[arm]["color"], linewidth=1
        )
        panel.plot(
            places + shift, found["mean"], "o", markersize=4.5, color=styles[arm]["color"], gid=arm
        )
    raw = rows[rows["arm"] == CONTROL].groupby("group")["raw"].mean().reindex(groups)
    for place in places[raw.notna()]:
        panel.plot([place - 0.38, place + 0.38], [raw.iloc[place]] * 2, gid="raw", **RAW)
    crowded = sum(map(len, groups)) > 36
    panel.set_xticks(places, groups, rotation=60 * crowded, ha="right" if crowded else "center")
    panel.grid(visible=False, axis="x")
