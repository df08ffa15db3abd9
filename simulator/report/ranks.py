"""Cumulative frequency by rank: what share of events the most popular so many get."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from recloop.arrays import Array
from recloop.report.evaluation import row_labels
from recloop.report.palette import RAW, arm_styles
from recloop.report.style import data_label, panels
from recloop.results.evaluation import Evaluation

_MOST_CURVES = 24  # as many as there are styles


def by_rank(evaluation: Evaluation, target: str) -> Figure:
    rows = evaluation.ranks[evaluation.ranks["target"] == target]
    rows = rows.assign(label=row_labels(rows, evaluation.grid))
    labels = list(rows["label"].unique())
    styles, levels = arm_styles(labels), list(rows["level"].unique())
    title = f"{data_label(evaluation.experiment.data)}: cumulative frequency by rank, {target}"
    if len(labels) > _MOST_CURVES:
        title += f" (the first {_MOST_CURVES} of {len(labels)})"
    with panels(len(levels), title) as (figure, axes):
        for panel, level in zip(axes, levels, strict=True):
            curves = rows[rows["level"] == level][:_MOST_CURVES]
            for label, counts in zip(curves["label"], curves["counts"], strict=True):
                _draw(panel, counts, gid=label, **styles[label])
            # The arm with the most events has the raw curve with the least noise.
            rates = max((np.nan_to_num(raw) for raw in curves["raw"]), key=np.sum)
            _draw(panel, np.sort(np.random.default_rng(0).poisson(rates))[::-1], gid="raw", **RAW)
            panel.set(
                xlabel=f"Rank of {level}, most popular first",
                ylabel="Cumulative share of events",
                ylim=(0, 1.01),
            )
    return figure


def _draw(panel: Axes, ranked: Array, **style: Any) -> None:
    if ranked.any():
        panel.plot(np.append(0, np.cumsum(ranked)) / ranked.sum(), **style)
