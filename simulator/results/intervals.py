"""Intervals over seeds, and the verdicts that they support."""

from math import inf, nan
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from recloop.arrays import Array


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
