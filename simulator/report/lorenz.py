"""Lorenz curves: what share of events the least popular part of the catalogue gets."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from recloop.report.curves import left_out
from recloop.report.palette import RAW, case_styles
from recloop.report.style import footnote, panels, study_label
from recloop.results.cells import CONTROL
from recloop.results.lorenz import SHARES, lorenz_curve
from recloop.results.readings import select

if TYPE_CHECKING:
    from recloop.results.results import Results

_TITLES = {"exposure": "Exposure in the last round", "total": "The whole log at the end"}


def label_lorenz(panel: Axes, level: str) -> None:
    panel.plot([0, 1], [0, 1], color="#d0d0d0", linewidth=0.8, linestyle=":")
    panel.set(
        xlabel=f"Share of {level}s, least popular first",
        ylabel="Share of events",
        xlim=(0, 1.01),
        ylim=(-0.01, 1),
    )


def lorenz(results: "Results", level: str) -> Figure:
    measured = set(select(results.outcomes, level=level)["basis"])
    bases = [basis for basis in _TITLES if basis in measured]
    cases, generator = results.curves[0], np.random.default_rng(0)
    styles = case_styles(cases, results.arms)
    title = f"{study_label(results)}: Lorenz curves, {level} level"
    with panels(len(bases), title) as (figure, axes):
        for panel, basis in zip(axes, bases, strict=True):
            for case in cases:
                tables = [results.open_run(cell.key).counts(level, basis) for cell in case.cells]
                curves = [lorenz_curve(table["start"] + table["new"]) for table in tables]
                panel.plot(SHARES, np.mean(curves, axis=0), gid=case.label, **styles[case.label])
                if case.arm == CONTROL:
                    drawn = [
                        table["start"] + generator.poisson(np.nan_to_num(table["raw"]))
                        for table in tables
                    ]
                    panel.plot(
                        SHARES,
                        np.mean([lorenz_curve(counts) for counts in drawn], axis=0),
                        gid="raw",
                        **RAW,
                    )
            label_lorenz(panel, level)
            panel.set_title(_TITLES[basis])
        if note := left_out(results):
            footnote(figure, note)
    return figure
