"""Which figures a results folder gets."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from matplotlib.figure import Figure

from recloop.report.curves import by_round
from recloop.report.lorenz import lorenz

if TYPE_CHECKING:
    from recloop.results.results import Results

_BASES = ("exposure", "engagement", "total")
_CURVES = {
    "gini": [("gini", basis) for basis in _BASES],
    "entropy": [("entropy", basis) for basis in _BASES],
    "long-tail": [("aplt", "exposure"), ("tail_share", "exposure"), ("coverage", "exposure")],
}


def standard_figures(results: "Results") -> Iterator[tuple[str, Figure]]:
    level = results.experiment.level
    for name, measures in _CURVES.items():
        yield name, by_round(results, measures, level)
    yield "lorenz", lorenz(results, level)
    for other in set(results.outcomes["level"]) - {level}:
        yield f"gini-{other}", by_round(results, _CURVES["gini"], other)
