"""Intervals over seeds, and the verdicts that they support."""

from math import nan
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


def verdicts(difference: pd.DataFrame, margin: pd.Series, direction: pd.Series) -> pd.Series:
    """What each `interval` of a difference says of bias. Missing if a metric takes no verdict."""
    mean, low, high = difference["mean"], difference["low"], difference["high"]
    clear = ((low > 0) | (high < 0)) & (mean.abs() > margin)
    words = np.select(
        [clear & (mean * direction > 0), clear, (low >= -margin) & (high <= margin)],
        ["amplified", "reduced", "unchanged"],
        "inconclusive",
    )
    return pd.Series(words, difference.index, "str").where((direction != 0) & mean.notna())


def _half_width(deviation: Any, seeds: Any) -> Any:
    return stdtrit(seeds - 1, 0.975) * deviation / np.sqrt(seeds)
