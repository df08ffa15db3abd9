"""Which verdicts survive a change of assumptions."""

from collections import defaultdict
from itertools import combinations
from math import isnan
from typing import TYPE_CHECKING

import pandas as pd

from recloop.errors import InputError
from recloop.metrics.definitions import MARGIN
from recloop.results.cases import CONTROL, Cell
from recloop.results.comparison import interval_of
from recloop.results.outcomes import Outcomes, mean
from recloop.results.run import PLACE

if TYPE_CHECKING:
    from recloop.results.results import Results

ASSUMPTION, AS_SET = "assumption", "as set"


def is_stress_test(results: "Results") -> bool:
    return len({cell.point.get(ASSUMPTION) for cell in results.experiment.cells}) > 1


def as_set(results: "Results") -> "Results":
    """The study itself, without the repeats of a stress test."""
    return results.at({ASSUMPTION: AS_SET}) if ASSUMPTION in results.experiment.grid else results


def flips(results: "Results") -> pd.DataFrame:
    """Each verdict as the scenario is set, and the assumptions that give another."""
    if not is_stress_test(results):
        raise InputError("these results are not a stress test. Run it with stress=True.")
    verdicts = results.summary.dropna(subset="verdict").set_index(["arm", *PLACE])
    table = verdicts.loc[verdicts[ASSUMPTION] == AS_SET, ["verdict"]]
    others = verdicts.join(table.add_suffix("_as_set"), how="inner")
    others = others[others["verdict"] != others["verdict_as_set"]]
    reasons = (
        (others[ASSUMPTION] + ": " + others["verdict"])
        .groupby(level=["arm", *PLACE])
        .agg("; ".join)
    )
    table["holds"] = ~table.index.isin(reasons.index)
    table["flipped_by"] = reasons
    return table.reset_index()


def reversals(results: "Results") -> tuple[list[str], dict[str, list[tuple[str, str]]]]:
    """The arms from least to most biased as set, and the pairs that each assumption turns round.

    A pair is turned round if its difference in exposure Gini clearly has the other sign.
    """
    outcomes = Outcomes(results)
    cells: dict[str, dict[str, list[Cell]]] = defaultdict(lambda: defaultdict(list))
    for cell in results.experiment.cells:
        if cell.arm != CONTROL:
            cells[cell.point[ASSUMPTION]][cell.arm].append(cell)
    as_set = cells[AS_SET]
    order = sorted(as_set, key=lambda arm: mean(outcomes.of(as_set[arm], "gini", "exposure")))

    def is_above(own: list[Cell], other: str) -> bool:
        theirs = outcomes.of(outcomes.beside(own, other), "gini", "exposure")
        difference, low, _ = interval_of(outcomes.of(own, "gini", "exposure") - theirs)
        return low > 0 or (isnan(low) and difference > MARGIN)

    turned = {
        assumption: [
            (low, high) for low, high in combinations(order, 2) if is_above(arms[low], high)
        ]
        for assumption, arms in cells.items()
    }
    return order, {assumption: pairs for assumption, pairs in turned.items() if pairs}
