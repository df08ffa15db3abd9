"""Where an arm's bias comes from: organic drift, the algorithm, or the feedback loop."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from recloop.errors import InputError
from recloop.metrics.definitions import COUNT_METRICS
from recloop.results.cases import CONTROL, Cell
from recloop.results.comparison import interval_of
from recloop.results.outcomes import Outcomes

if TYPE_CHECKING:
    from recloop.results.results import Results

PARTS = ("organic drift", "algorithm", "feedback loop")
_OF_ENGAGEMENT = [name for name, metric in COUNT_METRICS.items() if not metric.lists_only]


def frozen_twins(results: "Results") -> dict[str, str]:
    """For each retrained arm that has one, the arm that is the same but never retrained."""

    def settings(arm: str) -> tuple[Mapping[str, Any], str]:
        model, _, reranker = arm.partition("+")
        return results.scenario["models"].get(model.strip(), {}), reranker.strip()

    if results.experiment.data.get("new_items"):  # of which a frozen model knows nothing
        return {}
    twins, arms = {}, [arm for arm in results.arms if arm != CONTROL]
    for arm in arms:
        model, reranker = settings(arm)
        frozen = ({**model, "retrain_every": 0}, reranker)
        named = arm.replace(arm.partition("+")[0], arm.partition("+")[0] + "-frozen", 1)
        for other in arms if model.get("retrain_every") != 0 else []:
            # Over a grid, the twins that `decompose` adds have no settings of their own.
            if settings(other) == frozen or (other == named and not settings(other)[0]):
                twins[arm] = other
    return twins


def decompose(results: "Results", metric: str, basis: str) -> pd.DataFrame:
    """The three parts add up to the arm's change from raw, which is the row `all`.

    Each arm is taken against its own raw. Drift is the control's change, the algorithm is what the
    frozen twin adds to that, and the feedback loop is what retraining adds to the twin.
    Drift is in the control's engagement, since the log does not show what users merely came across.
    """
    twins, outcomes, rows = frozen_twins(results), Outcomes(results), []
    if not twins:
        raise InputError("no arm has a frozen twin. Run with decompose=true.")
    for case in results.cases:
        if case.arm in twins:
            sides: tuple[Sequence[Cell | None], ...] = (
                outcomes.beside(case.cells, CONTROL),
                outcomes.beside(case.cells, twins[case.arm]),
                case.cells,
            )
            bases = (
                "engagement" if basis == "exposure" and metric in _OF_ENGAGEMENT else basis,
                basis,
                basis,
            )
            control, frozen, own = (
                outcomes.of(cells, metric, counted) - outcomes.of(cells, metric, counted, "raw")
                for cells, counted in zip(sides, bases, strict=True)
            )
            parts = zip(
                (*PARTS, "all"), (control, frozen - control, own - frozen, own), strict=True
            )
            rows += [
                (case.label, basis, metric, part, *interval_of(values)) for part, values in parts
            ]
    return pd.DataFrame(rows, columns=["arm", "basis", "metric", "part", "change", "low", "high"])
