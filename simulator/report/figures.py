"""Which figures a results folder gets."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from matplotlib.figure import Figure

from recloop.report.advice import has_a_choice
from recloop.report.curves import by_round
from recloop.report.decomposition import decomposition_figure
from recloop.report.grids import along, heat_maps, varied
from recloop.report.groups import by_group, by_level, engagement_mix, measures_of
from recloop.report.lorenz import lorenz
from recloop.report.pareto import pareto
from recloop.results.decomposition import frozen_twins
from recloop.results.stress import as_set

if TYPE_CHECKING:
    from recloop.results.results import Results

_BASES = ("exposure", "engagement", "total")
_CURVES = {
    "gini": [("gini", basis) for basis in _BASES],
    "entropy": [("entropy", basis) for basis in _BASES],
    "long-tail": [("aplt", "exposure"), ("tail_share", "exposure"), ("coverage", "exposure")],
}
_OVER_GRID = [("gini", "exposure"), ("gini", "total"), ("utility", "exposure")]


def standard_figures(results: "Results") -> Iterator[tuple[str, Figure]]:
    """A sweep's figures are about its grid. `Results.at` has the others for any one point."""
    results = as_set(results)
    level, keys = results.experiment.level, list(varied(results))
    if has_a_choice(results):
        yield "trade-off", pareto(results)
    for number, key in enumerate(keys, 1):
        yield f"grid-{number}", along(results, _OVER_GRID, key)
    if len(keys) == 2:
        yield "heat-map", heat_maps(results, _OVER_GRID, *keys)
    yield "gini", by_round(results, _CURVES["gini"], level)
    if keys:
        return
    for name in ("entropy", "long-tail"):
        yield name, by_round(results, _CURVES[name], level)
    yield "lorenz", lorenz(results, level)
    for other, rows in results.outcomes.groupby("level"):
        if other != level:
            measures = [("gini", basis) for basis in _BASES if basis in set(rows["basis"])]
            yield f"gini-{other}", by_round(results, measures, other)
            yield "levels", by_level(results)
    for number, key in enumerate(results.scenario["groups"], 1):
        if measures_of(results, key):
            yield f"groups-{number}", by_group(results, key)
    if frozen_twins(results):
        yield "decomposition", decomposition_figure(results)
    if "engagement_mix" in results.experiment.data:
        yield "engagement-mix", engagement_mix(results)
    if results.experiment.data["words"]:
        from recloop.report.words import word_clouds

        yield "words", word_clouds(results.experiment.data)
