"""The few numbers that answer the question, for each arm or each case of a sweep."""

from dataclasses import dataclass
from math import isnan

import pandas as pd

from recloop.arrays import Floats
from recloop.results.cases import CONTROL, Case, Cell, shared_seeds
from recloop.results.comparison import interval_of, verdicts
from recloop.results.outcomes import Outcomes, mean, relative
from recloop.results.results import Results
from recloop.results.run import SCALE


@dataclass(frozen=True)
class Headline:
    """Exposure Gini, beside the measures that may disagree with it."""

    case: Case
    gini: float
    raw: float
    change: tuple[float, float, float]
    """The difference from raw, and the ends of its interval."""
    verdict: str
    aplt: float
    tail_share: float
    upd: float
    start_gini: float
    total_gini: float
    engagement_change: float
    """The relative change in engagement against the baseline."""

    @property
    def arm(self) -> str:
        return self.case.arm


def headlines(results: Results) -> list[Headline]:
    outcomes = Outcomes(results)

    seeds = shared_seeds(results.cases)

    def compared(case: Case) -> list[Cell]:
        """Rows stand side by side, so they are on the same seeds, if that leaves an interval."""
        return [cell for cell in case.cells if cell.seed in seeds or len(seeds) < 2]

    def of_gini(case: Case, column: str) -> Floats:
        return outcomes.of(compared(case), "gini", "exposure", column)

    changes = [interval_of(of_gini(case, "value") - of_gini(case, "raw")) for case in results.cases]
    scale = (pd.Series([mean(of_gini(case, column)) for case in results.cases]) for column in SCALE)
    words = verdicts(pd.DataFrame(changes, columns=["mean", "low", "high"]), *scale)

    def headline(case: Case, change: tuple[float, float, float], verdict: str) -> Headline:
        cells = compared(case)
        gini, aplt, tail_share, upd = (
            mean(outcomes.of(cells, metric, "exposure"))
            for metric in ("gini", "aplt", "tail_share", "upd")
        )
        baseline = outcomes.engagement(outcomes.beside(cells, results.scenario["baseline"]))
        return Headline(
            case,
            gini,
            gini - change[0],
            change,
            "no lists" if isnan(gini) else "control" if case.arm == CONTROL else verdict,
            aplt,
            tail_share,
            upd,
            start_gini=outcomes.at_start(cells[0], "gini"),
            total_gini=mean(outcomes.of(cells, "gini", "total")),
            engagement_change=mean(relative(outcomes.engagement(cells), baseline)),
        )

    return list(map(headline, results.cases, changes, words.fillna("inconclusive")))
