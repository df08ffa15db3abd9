"""Every metric that is a function of counts, with its direction and margin."""

from collections.abc import Callable
from dataclasses import dataclass
from math import log2

import numpy as np

from recloop.arrays import Array, Floats, Ids
from recloop.metrics.counts import CountStatistics
from recloop.popularity import HEAD, TAIL
from recloop.random_stream import RandomStream

MARGIN = 0.01
"""The smallest difference that matters on a scale of 0 to 1."""
_HALVINGS = 5


@dataclass(frozen=True)
class PopularityBands:
    """Each item's head, mid or tail in the starting log, and its reach there."""

    bands: Ids
    reach: Floats
    """The share of users who had the item."""

    def __getitem__(self, items: Array) -> "PopularityBands":
        return PopularityBands(self.bands[items], self.reach[items])


@dataclass(frozen=True)
class CountMetric:
    measure: Callable[[CountStatistics, PopularityBands], float]
    direction: int
    """+1 if more of it is more bias, -1 if less of it is, and 0 if it takes no verdict."""
    margin: Callable[[float, int], float] = lambda raw, size: MARGIN
    """From the raw value and the catalogue's size."""
    lists_only: bool = False


COUNT_METRICS = {
    "events": CountMetric(lambda statistics, _: round(statistics.events), 0),
    "gini": CountMetric(lambda statistics, _: statistics.gini, +1),
    "entropy": CountMetric(lambda statistics, _: statistics.entropy, -1),
    "entropy_bits": CountMetric(
        lambda statistics, _: statistics.entropy_bits,
        -1,
        lambda raw, size: MARGIN * log2(max(size, 1)),
    ),
    "tail_share": CountMetric(
        lambda statistics, items: statistics.mean_of(items.bands == TAIL), -1
    ),
    "coverage": CountMetric(lambda statistics, _: statistics.coverage(), -1),
    "aplt": CountMetric(
        lambda statistics, items: statistics.mean_of(items.bands != HEAD), -1, lists_only=True
    ),
    "aclt": CountMetric(
        lambda statistics, items: statistics.coverage(items.bands != HEAD), -1, lists_only=True
    ),
    "arp": CountMetric(
        lambda statistics, items: statistics.mean_of(items.reach),
        +1,
        lambda raw, size: 0.05 * raw,
        True,
    ),
}

BUILT_IN_METRICS = {
    *COUNT_METRICS,
    *("upd", "upd_distance", "utility", "engagement_rate", "used_up"),
    *("active_users", "active_creators", "new_user_share", "new_item_share", "retention"),
    *("list_events", "value"),
    *("precision", "recall", "ndcg", "pr_auc", "rce", "threshold"),
}
"""The names that a user's own metric may not take."""


def split_half_gaps(counts: Array, at_start: PopularityBands) -> dict[str, float]:
    """For each metric, how much more bias one random half predicts than the other half has.

    Counts are noisy, and `raw` draws from them as if they were exact, so it has the noise twice.
    """
    generator, whole = RandomStream.of_seed(0).of("halves").generator(), counts.astype(np.int64)
    gaps = dict.fromkeys(COUNT_METRICS, 0.0)
    for _ in range(_HALVINGS):
        half = generator.binomial(whole, 0.5)
        if 0 < half.sum() < whole.sum():
            raw = _biases(CountStatistics.expected(half * (whole.sum() / half.sum() - 1)), at_start)
            for name, real in _biases(CountStatistics.of(whole - half), at_start).items():
                gaps[name] += (raw[name] - real) / _HALVINGS
    return gaps


def _biases(statistics: CountStatistics, at_start: PopularityBands) -> dict[str, float]:
    return {
        name: metric.direction * metric.measure(statistics, at_start)
        for name, metric in COUNT_METRICS.items()
    }


def split_half_gap(counts: Array) -> float:
    """The split-half gap of the Gini alone."""
    nothing: Array = np.broadcast_to(np.int32(0), len(counts))
    return split_half_gaps(counts, PopularityBands(nothing, nothing))["gini"]


def allowances(counts: Array, at_start: PopularityBands) -> dict[str, float]:
    """The gaps that verdicts allow for: none, unless the Gini's passes the margin."""
    gaps = split_half_gaps(counts, at_start)
    return {name: gap for name, gap in gaps.items() if gap > 0 and gaps["gini"] > MARGIN}
