"""The few numbers that answer the question, for each arm."""

from dataclasses import dataclass
from math import isnan, nan
from typing import TYPE_CHECKING

import pandas as pd

from recloop.metrics.definitions import MARGIN
from recloop.results.intervals import verdicts

if TYPE_CHECKING:
    from recloop.results.results import Results


@dataclass(frozen=True)
class Headline:
    """Exposure Gini, beside the measures that may disagree with it."""

    arm: str
    gini: float
    reference: float
    """The Gini of raw, or of the control where the log is too sparse for raw."""
    change: tuple[float, float, float]
    """The difference from that reference, and the ends of its interval."""
    verdict: str
    aplt: float
    tail_share: float
    upd: float
    total_gini: float
    new_events: float
    cost: float
    """The relative change in engagement against the baseline."""


def rests_on_control(results: "Results") -> bool:
    return bool(results.experiment.data["split_half_gap"] > MARGIN)


def overall(table: pd.DataFrame, level: str) -> pd.DataFrame:
    """The rows for everyone at one level."""
    return table[(table["level"] == level) & (table["group"] == "all")]


def starting_value(results: "Results", metric: str) -> float:
    rows = overall(results.metrics, results.experiment.level)
    return float(rows.loc[(rows["round"] == 0) & (rows["metric"] == metric), "value"].iloc[0])


def headlines(results: "Results") -> list[Headline]:
    rows = overall(results.summary, results.experiment.level).set_index(["arm", "basis", "metric"])
    against = "vs_organic" if rests_on_control(results) else "vs_raw"
    ends = [against, f"{against}_low", f"{against}_high"]
    difference = rows[ends].set_axis(["mean", "low", "high"], axis=1)
    words = verdicts(difference, pd.Series(MARGIN, rows.index), pd.Series(1, rows.index))
    start = starting_value(results, "events")

    def headline(arm: str) -> Headline:
        gini, events = rows.loc[arm, "exposure", "gini"], rows.loc[arm, "total", "events"]
        new = events["value"] - start
        baseline_new = new - events["vs_baseline"]
        return Headline(
            arm,
            gini["value"],
            gini["value"] - gini[against],
            tuple(gini[ends]),
            "no lists"
            if isnan(gini["value"])
            else words.fillna("inconclusive")[arm, "exposure", "gini"],
            aplt=rows.loc[(arm, "exposure", "aplt"), "value"],
            tail_share=rows.loc[(arm, "exposure", "tail_share"), "value"],
            upd=rows.loc[(arm, "exposure", "upd"), "value"],
            total_gini=rows.loc[(arm, "total", "gini"), "value"],
            new_events=new,
            cost=events["vs_baseline"] / baseline_new if baseline_new > 0 else nan,
        )

    return [headline(arm) for arm in results.arms]
