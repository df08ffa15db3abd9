"""Which figures a results folder gets. Listing them does not import matplotlib."""

from functools import partial
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from recloop.report.drawing import Drawings
from recloop.report.groups import measures_of
from recloop.report.pick import has_a_choice
from recloop.results.cases import varied
from recloop.results.decomposition import frozen_twins
from recloop.results.stress import as_set

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from recloop.results.results import Results

_BASES = ("exposure", "engagement", "total")
_CURVES = {
    "gini": [("gini", basis) for basis in _BASES],
    "entropy": [("entropy", basis) for basis in _BASES],
    "long-tail": [("aplt", "exposure"), ("tail_share", "exposure"), ("coverage", "exposure")],
}
_OVER_GRID = [("gini", "exposure"), ("gini", "total"), ("utility", "exposure")]


def standard_figures(results: "Results") -> Drawings:
    """A sweep's figures are about its grid. `Results.at` has the others for any one point."""
    results = as_set(results)
    level, keys = results.experiment.level, list(varied(results.experiment.cells))
    by = partial(partial, _draw, results)
    yield "gini", by("curves:by_round", _CURVES["gini"], level)
    if len(keys) == 2:
        yield "heat-map", by("grids:heat_maps", _OVER_GRID, *keys)
    for number, key in enumerate(keys, 1):
        yield f"grid-{number}", by("grids:along", _OVER_GRID, key)
    if has_a_choice(results):
        yield "trade-off", by("pareto:pareto")
    if keys:
        return
    for name in ("entropy", "long-tail"):
        yield name, by("curves:by_round", _CURVES[name], level)
    yield "lorenz", by("lorenz:lorenz", level)
    for other, rows in results.outcomes.groupby("level"):
        if other != level:
            measures = [("gini", basis) for basis in _BASES if basis in set(rows["basis"])]
            yield f"gini-{other}", by("curves:by_round", measures, other)
            yield "levels", by("dots:by_level")
    for number, key in enumerate(results.scenario["groups"], 1):
        if measures_of(results, key):
            yield f"groups-{number}", by("dots:by_group", key)
    if frozen_twins(results):
        yield "decomposition", by("bars:decomposition_bars")
    if "engagement_mix" in results.experiment.data:
        yield "engagement-mix", by("bars:engagement_mix")
    if results.experiment.data["words"]:
        yield "words", by("words:word_clouds")


def _draw(results: "Results", function: str, *arguments: Any) -> "Figure":
    return resolve_name(f"recloop.report.{function}")(results, *arguments)
