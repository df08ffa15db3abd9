"""Where an arm's bias comes from: organic drift, the algorithm, or the feedback loop."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import pandas as pd

from recloop.errors import InputError
from recloop.metrics.definitions import COUNT_METRICS
from recloop.results.cases import CONTROL, TWIN, Cell
from recloop.results.comparison import interval_of
from recloop.results.outcomes import Outcomes

if TYPE_CHECKING:
    from recloop.results.results import Results

PARTS = ("organic drift", "algorithm", "feedback loop")
_OF_ENGAGEMENT = [name for name, metric in COUNT_METRICS.items() if not metric.lists_only]


def has_twins(results: "Results") -> bool:
    return bool(results.experiment.diagnostics.get(TWIN))


def decompose(results: "Results", metric: str, basis: str) -> pd.DataFrame:
    """The three parts add up to the arm's change from raw, which is the row `all`.

    Each arm is taken against its own raw. Drift is the control's change, the algorithm is what the
    twin adds to that, and the feedback loop is what learning from its own lists adds to the twin.
    Drift is in the control's engagement, since the log does not show what users merely came across.
    """
    if not has_twins(results):
        raise InputError("no arm has a twin. Run with decompose=true.")
    twins = {cell.place: cell for cell in results.experiment.diagnostics[TWIN]}
    outcomes, rows = Outcomes(results, list(twins.values())), []
    drift = "engagement" if basis == "exposure" and metric in _OF_ENGAGEMENT else basis
    for case in results.cases:
        if cells := [cell for cell in case.cells if cell.place in twins]:
            sides: tuple[Sequence[Cell | None], ...] = (
                outcomes.beside(cells, CONTROL),
                [twins[cell.place] for cell in cells],
                cells,
            )
            control, twin, own = (
                outcomes.of(side, metric, counted) - outcomes.of(side, metric, counted, "raw")
                for side, counted in zip(sides, (drift, basis, basis), strict=True)
            )
            parts = zip((*PARTS, "all"), (control, twin - control, own - twin, own), strict=True)
            rows += [
                (case.label, basis, metric, part, *interval_of(values)) for part, values in parts
            ]
    return pd.DataFrame(rows, columns=["arm", "basis", "metric", "part", "change", "low", "high"])
