"""Every metric that is a function of counts, with its direction and margin."""

from collections.abc import Callable
from dataclasses import dataclass
from math import log2

from recloop.arrays import Array, Floats, Ids
from recloop.metrics.tally import Tally
from recloop.popularity import HEAD, TAIL

MARGIN = 0.01
"""The smallest difference that matters on a scale of 0 to 1."""


@dataclass(frozen=True)
class Standing:
    """Where each item of a catalogue stood in the starting log."""

    bands: Ids
    reach: Floats
    """The share of users who had the item."""

    def __getitem__(self, items: Array) -> "Standing":
        return Standing(self.bands[items], self.reach[items])


@dataclass(frozen=True)
class CountMetric:
    measure: Callable[[Tally, Standing], float]
    direction: int
    """+1 if more of it is more bias, -1 if less of it is, and 0 if it takes no verdict."""
    margin: Callable[[float, int], float] = lambda raw, size: MARGIN
    """From the raw value and the catalogue's size."""
    lists_only: bool = False


COUNT_METRICS = {
    "events": CountMetric(lambda tally, _: round(tally.events), 0),
    "gini": CountMetric(lambda tally, _: tally.gini, +1),
    "entropy": CountMetric(lambda tally, _: tally.entropy, -1),
    "entropy_bits": CountMetric(
        lambda tally, _: tally.entropy_bits, -1, lambda raw, size: MARGIN * log2(max(size, 1))
    ),
    "tail_share": CountMetric(lambda tally, items: tally.mean_of(items.bands == TAIL), -1),
    "coverage": CountMetric(lambda tally, _: tally.coverage(), -1),
    "aplt": CountMetric(
        lambda tally, items: tally.mean_of(items.bands != HEAD), -1, lists_only=True
    ),
    "aclt": CountMetric(
        lambda tally, items: tally.coverage(items.bands != HEAD), -1, lists_only=True
    ),
    "arp": CountMetric(
        lambda tally, items: tally.mean_of(items.reach), +1, lambda raw, size: 0.05 * raw, True
    ),
}

BUILT_IN_METRICS = {
    *COUNT_METRICS,
    *("upd", "upd_distance", "utility", "engagement_rate", "used_up"),
    *("precision", "recall", "ndcg", "pr_auc", "rce", "threshold"),
}
"""The names that a user's own metric may not take."""
