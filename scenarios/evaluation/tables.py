"""From measurements to an evaluation's tables."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from recloop.scenarios.evaluation.plan import Entry
from recloop.scenarios.evaluation.trial import Measurement

Found = list[tuple[Entry, list[Measurement]]]


def tabulate(found: Found) -> pd.DataFrame:
    return pd.DataFrame(
        labels
        | {
            "group": each.view.group,
            "metric": metric,
            "value": float(reading.value),
            "raw": float(reading.raw),
        }
        for labels, each in _labelled(found)
        for metric, reading in each.readings.items()
    )


def ranked_counts(found: Found) -> pd.DataFrame:
    """For everyone together: each item's or creator's events, and what raw expects of them."""
    return pd.DataFrame(
        labels | {"counts": np.sort(each.spread.counts)[::-1], "raw": each.spread.rates}
        for labels, each in _labelled(found)
        if each.view.group == "all"
    )


def remarks(found: Found) -> list[str]:
    """The largest share of an arm's lists to which each remark applies."""
    shares: dict[tuple[str, str], float] = {}
    for labels, each in _labelled(found):
        for remark, share in each.remarks.items():
            key = f"{labels['arm']}, {each.target}", remark
            shares[key] = max(share, shares.get(key, 0))
    return [
        f"{who}: {share:.1%} of lists {remark}." for (who, remark), share in shares.items() if share
    ]


def _labelled(found: Found) -> Iterator[tuple[dict[str, Any], Measurement]]:
    for entry, measurements in found:
        point = {
            key: value if isinstance(value, int | float) else str(value)
            for key, value in entry.point.items()
        }
        for each in measurements:
            labels = {
                "arm": entry.arm.name,
                **point,
                "target": each.target,
                "level": each.view.level,
            }
            yield labels, each
