"""Where the bias comes from, in words and as a figure."""

from math import isnan
from typing import TYPE_CHECKING

import numpy as np

from recloop.report.sentences import number
from recloop.results.decomposition import PARTS, decompose

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from recloop.results.results import Results

BASES = ("exposure", "total")
_COLOURS = dict(zip(PARTS, ("#999999", "#0072B2", "#D55E00"), strict=True))


def decomposition_sentences(results: "Results") -> list[str]:
    lines = ["Where the change in exposure Gini comes from"]
    for arm, rows in decompose(results, "gini", "exposure").groupby("arm", sort=False):
        *parts, whole = rows.itertuples()
        words = [
            f"{part.part} {number(part.change, '+.3f')}"
            + ("" if isnan(part.low) else f" ({part.low:+.3f} to {part.high:+.3f})")
            for part in parts
        ]
        lines.append(f"{arm}, {number(whole.change, '+.3f')} from raw: {', '.join(words)}.")
    return lines


def decomposition_figure(results: "Results", metric: str = "gini") -> "Figure":
    from recloop.report.style import BASIS_NAMES, METRIC_NAMES, data_label, panels

    with panels(
        len(BASES), f"{data_label(results.experiment.data)}: where the bias comes from"
    ) as (figure, axes):
        for panel, basis in zip(axes, BASES, strict=True):
            table = decompose(results, metric, basis)
            arms = list(table["arm"].unique())
            for place, part in enumerate(PARTS):
                rows = table[table["part"] == part]
                errors = (rows["high"] - rows["change"]).fillna(0)
                bars = panel.barh(
                    np.arange(len(arms)) + (place - 1) * 0.27,
                    rows["change"],
                    0.25,
                    xerr=errors,
                    color=_COLOURS[part],
                    error_kw={"linewidth": 0.8},
                )
                bars[0].set_gid(part)
            panel.axvline(0, color="#000000", linewidth=0.8)
            panel.set_yticks(range(len(arms)), arms)
            panel.invert_yaxis()
            panel.set(
                title=f"{METRIC_NAMES.get(metric, metric)} of {BASIS_NAMES[basis]}",
                xlabel="Change, with its 95% interval",
            )
    return figure
