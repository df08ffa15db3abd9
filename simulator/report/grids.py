"""Figures of a sweep's outcomes along one grid key, and as heat maps over two."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from recloop.errors import InputError, unknown
from recloop.report.palette import case_styles, measure_name
from recloop.report.style import band_style, footnote, panels, study_label
from recloop.results.cases import (
    Case,
    a_few,
    are_numbers,
    canonical,
    describe,
    find_cases,
    short_key,
    short_value,
    varied,
)
from recloop.results.comparison import interval_of
from recloop.results.outcomes import Outcomes, mean
from recloop.results.results import Results

Measures = Sequence[tuple[str, str]]

_MOST_MAPS = 6
_MOST_TICKS = 8
_MOST_DOTS = 25


def over_grid(results: Results, measures: Measures, keys: Sequence[str] | None = None) -> Figure:
    """Each measure is a (metric, basis)."""
    known = varied(results.experiment.cells)
    keys = [keys] if isinstance(keys, str) else keys or list(known)
    for key in keys:
        if key not in known:
            raise unknown("grid key with several values", key, known)
    if len(keys) not in (1, 2):
        raise InputError(f"name one or two keys to plot. The grid varies: {', '.join(known)}")
    return (
        along(results, measures, *keys) if len(keys) == 1 else heat_maps(results, measures, *keys)
    )


def along(results: Results, measures: Measures, key: str) -> Figure:
    """A line for each arm that the key changes, and a level one for each that no key does."""
    outcomes, values = Outcomes(results), varied(results.experiment.cells)[key]
    names = [canonical(value) for value in values]
    steps: dict[str, dict[str, Case]] = defaultdict(dict)
    lines = {}
    for case in find_cases(results.experiment.cells):
        if key in case.values or not case.values:
            line = Case(case.arm, {k: v for k, v in case.values.items() if k != key}, [])
            lines[line.label] = line
            steps[line.label] |= dict.fromkeys(
                [canonical(case.values[key])] if case.values else names, case
            )
    shown = a_few(list(lines.values()))
    styles = case_styles(shown, results.arms)
    places = np.array(values if are_numbers(values) else range(len(values)), float)
    with panels(len(measures), f"{study_label(results)}: by {key}") as (figure, axes):
        for panel, (metric, basis) in zip(axes, measures, strict=True):
            for line in shown:
                own, style = steps[line.label], styles[line.label]
                known = [name in own for name in names]
                cells = [own[name].cells for name in names if name in own]
                means, low, high = np.transpose(
                    [interval_of(outcomes.of(seeds, metric, basis)) for seeds in cells]
                )
                dotted = key in next(iter(own.values())).values and len(values) <= _MOST_DOTS
                marker = "o" if dotted else ""
                panel.plot(places[known], means, gid=line.label, marker=marker, ms=3.5, **style)
                panel.fill_between(
                    places[known], low, high, **band_style(style["color"], len(shown))
                )
            panel.set(title=measure_name(metric, basis), xlabel=short_key(key))
            if not are_numbers(values):
                panel.set_xticks(*_ticks(values))
        footnote(figure, "Bands: 95% intervals of simulation noise.")
    return figure


def heat_maps(results: Results, measures: Measures, across: str, up: str) -> Figure:
    """A row of maps for each arm that the keys change. Any other key is at its first value."""
    values = varied(results.experiment.cells)
    held = {key: own[0] for key, own in values.items() if key not in (across, up)}
    results = results.at(held)
    outcomes, cells = Outcomes(results), defaultdict(list)
    for cell in results.experiment.cells:
        cells[cell.arm, *(canonical(cell.point.get(key)) for key in (across, up))].append(cell)
    moved: dict[str, int] = defaultdict(int)
    for case in find_cases(results.experiment.cells):
        moved[case.arm] = max(moved[case.arm], len(case.values))
    arms = [arm for arm, keys in moved.items() if keys == max(moved.values())][:_MOST_MAPS]
    title = f"{study_label(results)}: means over seeds{f' at {describe(held)}' if held else ''}"
    with panels(len(arms) * len(measures), title, len(measures), (4.0, 3.1)) as (figure, axes):
        for column, (metric, basis) in enumerate(measures):
            maps = np.array(
                [
                    mean(outcomes.of(cells[arm, canonical(x), canonical(y)], metric, basis))
                    for arm in arms
                    for y in values[up]
                    for x in values[across]
                ]
            ).reshape(len(arms), len(values[up]), -1)
            for arm, own, panel in zip(arms, maps, axes[column :: len(measures)], strict=True):
                _draw_map(panel, own, maps[~np.isnan(maps)])
                panel.set_xticks(*_ticks(values[across]))
                panel.set_yticks(*_ticks(values[up]))
                panel.set(xlabel=short_key(across), ylabel=short_key(up))
                panel.set_title(f"{arm}: {measure_name(metric, basis)}")
    return figure


def _draw_map(panel: Axes, means: Any, scale: Any) -> None:
    """Coloured from the lowest to the highest in `scale`, so that arms can be compared."""
    low, high = (scale.min(), scale.max()) if len(scale) else (0, 1)
    image = panel.imshow(means, origin="lower", aspect="auto", cmap="cividis", vmin=low, vmax=high)
    panel.figure.colorbar(image, ax=panel)
    panel.grid(visible=False)
    if max(means.shape) <= 7:
        for (y, x), value in np.ndenumerate(means):
            colour = "white" if value <= (low + high) / 2 else "black"
            text = "" if np.isnan(value) else f"{value:,.{3 if high < 100 else 0}f}"
            panel.text(x, y, text, ha="center", va="center", fontsize=7.5, color=colour)


def _ticks(values: list[Any]) -> tuple[range, list[str]]:
    places = range(0, len(values), -(-len(values) // _MOST_TICKS))
    return places, [short_value(values[place]) for place in places]
