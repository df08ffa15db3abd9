"""The few numbers that answer the question, for each arm or each case of a sweep."""

from dataclasses import dataclass
from math import isnan
from typing import TYPE_CHECKING

import pandas as pd

from recloop.metrics.definitions import MARGIN
from recloop.results.cases import Case
from recloop.results.cells import CONTROL
from recloop.results.intervals import interval_of, verdicts
from recloop.results.readings import Readings, mean, relative

if TYPE_CHECKING:
    from recloop.results.results import Results


@dataclass(frozen=True)
class Headline:
    """Exposure Gini, beside the measures that may disagree with it."""

    case: Case
    gini: float
    reference: float
    """The Gini of raw, or of the control where the log is too sparse for raw."""
    change: tuple[float, float, float]
    """The difference from that reference, and the ends of its interval."""
    verdict: str
    aplt: float
    tail_share: float
    upd: float
    start_gini: float
    total_gini: float
    cost: float
    """The relative change in engagement against the baseline."""

    @property
    def arm(self) -> str:
        return self.case.arm


def split_half_gap(results: "Results") -> float:
    """The widest among the study's logs, so that all its verdicts rest on one reference."""
    experiment = results.experiment
    return float(max(experiment.data_of(cell)["split_half_gap"] for cell in experiment.cells))


def rests_on_control(results: "Results") -> bool:
    return split_half_gap(results) > MARGIN


def headlines(results: "Results") -> list[Headline]:
    readings, sparse = Readings(results), rests_on_control(results)
    changes = [
        interval_of(
            readings.of(case.cells, "gini", "exposure")
            - (
                readings.of(readings.beside(case.cells, CONTROL), "gini", "exposure")
                if sparse
                else readings.of(case.cells, "gini", "exposure", "raw")
            )
        )
        for case in results.cases
    ]
    difference = pd.DataFrame(changes, columns=["mean", "low", "high"])
    words = verdicts(difference, *(pd.Series(value, difference.index) for value in (MARGIN, 1)))

    def headline(case: Case, change: tuple[float, float, float], verdict: str) -> Headline:
        cells = case.cells
        gini, aplt, tail_share, upd = (
            mean(readings.of(cells, metric, "exposure"))
            for metric in ("gini", "aplt", "tail_share", "upd")
        )
        baseline = readings.engagement(readings.beside(cells, results.scenario["baseline"]))
        return Headline(
            case,
            gini,
            gini - change[0],
            change,
            "no lists" if isnan(gini) else verdict,
            aplt,
            tail_share,
            upd,
            start_gini=readings.at_start(cells[0], "gini"),
            total_gini=mean(readings.of(cells, "gini", "total")),
            cost=mean(relative(readings.engagement(cells), baseline)),
        )

    return list(map(headline, results.cases, changes, words.fillna("inconclusive")))
