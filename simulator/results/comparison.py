"""Paired differences over seeds: their intervals, their verdicts, and the summary of a study."""

from collections.abc import Callable, Sequence
from math import inf, nan
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from recloop.arrays import Array
from recloop.metrics.counts import CountStatistics
from recloop.metrics.definitions import COUNT_METRICS, PopularityBands
from recloop.results.cases import CONTROL
from recloop.results.run import PLACE, SCALE, Run

Opener = Callable[[str], Run]

_THINNED = [
    name for name, metric in COUNT_METRICS.items() if metric.direction and not metric.lists_only
]


def interval(values: pd.Series, groups: list[pd.Series] | Array) -> pd.DataFrame:
    """Each group's `mean`, with the `low` and `high` ends of its 95% interval by Student's t."""
    stats = values.groupby(groups, sort=False, observed=True).agg(["mean", "std", "count"])
    half = _half_width(stats["std"], stats["count"].where(stats["count"] > 1))
    return pd.DataFrame(
        {"mean": stats["mean"], "low": stats["mean"] - half, "high": stats["mean"] + half}
    )


def interval_of(values: Array) -> tuple[float, float, float]:
    """The same for one group, as (mean, low, high)."""
    known = values[~np.isnan(values)]
    mean = float(known.mean()) if len(known) else nan
    half = float(_half_width(known.std(ddof=1), len(known))) if len(known) > 1 else nan
    return mean, mean - half, mean + half


def verdicts(
    difference: pd.DataFrame,
    margin: pd.Series,
    direction: pd.Series,
    allowance: pd.Series | float = 0.0,
    room: pd.Series | float = inf,
) -> pd.Series:
    """What each `interval` of a difference says of bias. Missing if a metric takes no verdict.

    Anything from `allowance` below the reference up to the reference counts as no difference.
    """
    mean = difference["mean"] * direction
    half = (difference["high"] - difference["low"]) / 2
    words = np.select(
        [
            (mean - half > 0) & (mean > margin),
            (mean + half < -allowance) & (mean < -allowance - margin),
            # With next to no room above the reference, nothing could have shown.
            (mean - half >= -allowance - margin) & (mean + half <= margin) & (room > 3 * margin),
        ],
        ["amplified", "reduced", "unchanged"],
        "inconclusive",
    )
    return pd.Series(words, difference.index, "str").where((direction != 0) & mean.notna())


def _half_width(deviation: Any, seeds: Any) -> Any:
    return stdtrit(seeds - 1, 0.975) * deviation / np.sqrt(seeds)


def summarise(
    outcomes: pd.DataFrame, grid: Sequence[str], baseline: str, open_run: Opener, by_control: bool
) -> pd.DataFrame:
    """Means over seeds, with their differences from raw, the control and the baseline.

    Engagement includes browsing, which drifts from raw by itself. So `by_control` holds its
    verdicts against the control, and gives none on the control's own lists.
    """
    names = ["point", "arm", *PLACE]
    rows = outcomes.groupby(names, sort=False, observed=True).ngroup().to_numpy()
    summary = outcomes.groupby(rows, sort=False)[["arm", *grid, *PLACE]].first()
    means = outcomes.groupby(rows, sort=False)[["value", "raw", *SCALE]].mean()
    summary[["value", "raw"]] = means[["value", "raw"]]

    def add(column: str, difference: pd.DataFrame) -> None:
        summary[[column, f"{column}_low", f"{column}_high"]] = difference

    vs_raw = interval(outcomes["value"] - outcomes["raw"], rows)
    add("vs_raw", vs_raw)
    summary["verdict"] = verdicts(vs_raw, *(means[column] for column in SCALE))
    against = {
        arm: interval(_differences(outcomes, outcomes, arm, open_run), rows)
        for arm in {CONTROL, baseline}
    }
    if by_control:
        of_lists = summary["basis"] == "exposure"
        beside = verdicts(against[CONTROL], means["margin"], means["direction"], room=means["room"])
        summary["verdict"] = summary["verdict"].where(of_lists, beside)
        summary["verdict"] = summary["verdict"].mask(of_lists & (summary["arm"] == CONTROL))
    add("vs_organic", against[CONTROL])
    add("vs_baseline", against[baseline])
    summary["seeds"] = outcomes.groupby(rows, sort=False).size()
    return summary.reset_index(drop=True)


def compare(
    outcomes: pd.DataFrame, grid: Sequence[str], first: str, second: str, open_run: Opener
) -> pd.DataFrame:
    """`first` less `second` on every metric, paired by seed."""
    own = outcomes[outcomes["arm"] == first].reset_index(drop=True)
    rows = own.groupby(["point", *PLACE], sort=False, observed=True).ngroup().to_numpy()
    table = own.groupby(rows, sort=False)[[*grid, *PLACE]].first()
    difference = interval(_differences(own, outcomes, second, open_run), rows)
    table[["difference", "low", "high"]] = difference
    scale = own.groupby(rows, sort=False)[["margin", "direction"]].mean()
    table["verdict"] = verdicts(difference, scale["margin"], scale["direction"])
    theirs = outcomes.loc[outcomes["arm"] == second, ["point", "seed"]]
    shared = pd.MultiIndex.from_frame(own[["point", "seed"]]).isin(pd.MultiIndex.from_frame(theirs))
    table["seeds"] = np.bincount(rows, shared).astype(int)
    return table.reset_index(drop=True)


def _differences(
    own: pd.DataFrame, outcomes: pd.DataFrame, other: str, open_run: Opener
) -> pd.Series:
    """Each row of `own` less the other arm's value for the same seed, point and metric."""
    pairing = ["point", "seed", *PLACE]
    theirs = outcomes.loc[outcomes["arm"] == other, [*pairing, "key", "value"]]
    pairs = own[[*pairing, "key", "value"]].merge(theirs, "left", pairing, suffixes=("", "_other"))
    differences = np.array(pairs["value"] - pairs["value_other"])
    # Fewer events look more unequal, so engagement is compared at the smaller arm's size.
    thinned = pairs[
        (pairs["basis"] == "engagement") & pairs["metric"].isin(_THINNED) & ~np.isnan(differences)
    ]
    metrics = pairs["metric"].to_numpy()
    groups = thinned.groupby(["key", "key_other", "level", "group"], observed=True).indices
    for (key, other_key, level, group), places in groups.items():
        if key != other_key:
            sides = [open_run(side).counts(level, "engagement", group) for side in (key, other_key)]
            events = min(side["new"].sum() for side in sides)
            first, second = (_at_size(side, events) for side in sides)
            rows = thinned.index.to_numpy()[places]
            differences[rows] = [first[metric] - second[metric] for metric in metrics[rows]]
    return pd.Series(differences, own.index)


def _at_size(counts: Array, events: float) -> dict[str, float]:
    statistics = CountStatistics.thinned(np.ascontiguousarray(counts["new"]), events)
    at_start = PopularityBands(counts["band"], np.zeros(len(counts)))
    return {name: COUNT_METRICS[name].measure(statistics, at_start) for name in _THINNED}
