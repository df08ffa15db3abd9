"""Figures that split each arm's outcome into parts. Their shades are none of the arms' colours."""

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from recloop.report.palette import measure_name
from recloop.report.sections import BASES
from recloop.report.style import footnote, panels, study_label
from recloop.results.decomposition import PARTS, decompose
from recloop.results.outcomes import select
from recloop.results.results import Results

_SHADES = colormaps["cividis"]


def decomposition_bars(results: Results, metric: str = "gini") -> Figure:
    tables = {basis: decompose(results, metric, basis) for basis in BASES}
    arms = list(tables[BASES[0]]["arm"].unique())
    title, size = f"{study_label(results)}: where the bias comes from", (4, 1.2 + 0.6 * len(arms))
    with panels(len(BASES), title, size=size) as (figure, axes):
        for panel, (basis, table) in zip(axes, tables.items(), strict=True):
            for place, part in enumerate(PARTS):
                rows = select(table, part=part)
                bars = panel.barh(
                    np.arange(len(arms)) + (place - 1) * 0.27,
                    rows["change"],
                    0.25,
                    xerr=(rows["high"] - rows["change"]).fillna(0),
                    color=_SHADES((0.55, 0.1, 0.92)[place]),
                    error_kw={"linewidth": 0.8},
                )
                labels = [f"{change:+.3f}" for change in rows["change"]]
                panel.bar_label(bars, labels, padding=3, fontsize=7.5)
                bars[0].set_gid(part)
            panel.axvline(0, color="#000000", linewidth=0.8)
            panel.use_sticky_edges = False
            panel.margins(x=0.2)
            panel.set_yticks(range(len(arms)), arms)
            panel.invert_yaxis()
            panel.grid(visible=False, axis="y")
            panel.set(title=measure_name(metric, basis), xlabel="Change")
        footnote(figure, "The parts add up to the change from raw. Lines: 95% intervals.")
    return figure


def engagement_mix(results: Results) -> Figure:
    start = results.experiment.data["engagement_mix"]
    rows = select(results.outcomes, level="item", group="all")
    means = rows.groupby(["metric", "arm"])["value"].mean()
    labels, left = ["starting log", *results.arms], np.zeros(len(results.arms) + 1)
    title, size = f"{study_label(results)}: the engagement mix", (5.5, 0.6 + 0.32 * len(labels))
    with panels(1, title, size=size) as (figure, [panel]):
        for name, shade in zip(start, np.linspace(0.1, 0.95, len(start)), strict=True):
            shares = 100 * np.array([start[name], *means[f"{name}_share"].reindex(results.arms)])
            bars = panel.barh(range(len(labels)), shares, left=left, color=_SHADES(shade), ec="w")
            texts = [f"{share:.1f}" if share > 6 else "" for share in shares]
            panel.bar_label(bars, texts, label_type="center", color="w" if shade < 0.55 else "k")
            bars[0].set_gid(name)
            left += shares
        panel.set_yticks(range(len(labels)), labels)
        panel.invert_yaxis()
        panel.grid(visible=False)
        panel.set(xlabel="Percent of engagement", xlim=(0, 100))
    return figure
