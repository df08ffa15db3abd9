"""Figures of a metric by round, and Lorenz curves."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from recloop.report.palette import RAW, case_styles, measure_name
from recloop.report.sentences import duration, round_seconds
from recloop.report.style import band_style, footnote, panels, study_label
from recloop.results.cases import CONTROL, Case, find_cases
from recloop.results.comparison import interval
from recloop.results.outcomes import select
from recloop.results.results import Results
from recloop.results.validation import SHARES, mean_lorenz_curve

_THIN_RAW: dict[str, Any] = RAW | {"linewidth": 0.7}

_TITLES = {"exposure": "Exposure at the end", "total": "The whole log at the end"}


def by_round(
    results: Results, measures: Sequence[tuple[str, str]], level: str, group: str = "all"
) -> Figure:
    """A panel for each (metric, basis)."""
    among = "" if group == "all" else f", {group}"
    cases, history = results.curves
    title = f"{study_label(results)}: {level} level{among}"
    with panels(len(measures), title, 2 if len(measures) == 4 else 3) as (figure, axes):
        for panel, (metric, basis) in zip(axes, measures, strict=True):
            rows = select(history, level=level, group=group, metric=metric, basis=basis)
            draw_curves(panel, rows, cases, results.arms)
            panel.set_title(measure_name(metric, basis))
            if seconds := round_seconds(results):
                last = int(history["round"].max())
                panel.set_xlabel(f"Round ({last} make {duration(last * seconds)})")
        note = "Bands: 95% intervals of simulation noise."
        note += " Each arm has its own size-matched raw." * bool(rows["raw"].notna().any())
        footnote(figure, note + left_out(results))
    return figure


def left_out(results: Results) -> str:
    """A sentence on the cases for which a figure has no room, if there are any."""
    shown, count = len(results.curves[0]), len(find_cases(results.experiment.cells))
    return f" Shown: {shown} of {count:,} cases." if shown < count else ""


def draw_curves(
    panel: Axes, rows: pd.DataFrame, cases: Sequence[Case], arms: Sequence[str]
) -> None:
    styles = case_styles(cases, arms)
    for case in cases:
        arm, style = case.arm, styles[case.label]
        own = rows[(rows["arm"] == arm) & rows["key"].isin([cell.key for cell in case.cells])]
        curve = interval(own["value"], [own["round"]])
        marker = "o" if len(curve) == 1 else ""
        panel.plot(curve.index, curve["mean"], gid=case.label, marker=marker, **style)
        band = band_style(style["color"], len(cases))
        panel.fill_between(curve.index, curve["low"], curve["high"], **band)
        raw = own.groupby("round")["raw"].mean()
        if arm == CONTROL and raw.notna().any():
            panel.plot(raw.index, raw, gid="raw", marker=marker, **RAW)
        elif raw.notna().any():
            panel.plot(raw.index, raw, gid="raw of other arms", marker=marker, **_THIN_RAW)
    panel.set_xlabel("Round")
    panel.xaxis.set_major_locator(
        MaxNLocator(integer=True, steps=[1, 2, 5, 10], nbins=6, min_n_ticks=1)
    )


def label_lorenz(panel: Axes, level: str) -> None:
    panel.plot([0, 1], [0, 1], color="#d0d0d0", linewidth=0.8, linestyle=":")
    panel.set(
        xlabel=f"Share of {level}s, least popular first",
        ylabel="Share of events",
        xlim=(0, 1.01),
        ylim=(-0.01, 1),
    )


def lorenz(results: Results, level: str) -> Figure:
    measured = set(select(results.outcomes, level=level)["basis"])
    bases = [basis for basis in _TITLES if basis in measured]
    cases, poisson = results.curves[0], np.random.default_rng(0).poisson
    styles = case_styles(cases, results.arms)
    title = f"{study_label(results)}: Lorenz curves, {level} level"
    with panels(len(bases), title) as (figure, axes):
        for panel, basis in zip(axes, bases, strict=True):
            for case in cases:
                tables = [results.open_run(cell.key).counts(level, basis) for cell in case.cells]
                curve = mean_lorenz_curve(own["start"] + own["new"] for own in tables)
                panel.plot(SHARES, curve, gid=case.label, **styles[case.label])
                if case.arm == CONTROL:
                    drawn = (own["start"] + poisson(np.nan_to_num(own["raw"])) for own in tables)
                    panel.plot(SHARES, mean_lorenz_curve(drawn), gid="raw", **RAW)
            label_lorenz(panel, level)
            panel.set_title(_TITLES[basis])
        if note := left_out(results):
            footnote(figure, note)
    return figure
