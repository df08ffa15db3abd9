"""Which figures a results folder gets."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from matplotlib.figure import Figure

from recloop.report.advice import has_a_choice
from recloop.report.curves import by_round
from recloop.report.grids import along, heat_maps, varied
from recloop.report.lorenz import lorenz
from recloop.report.pareto import pareto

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
