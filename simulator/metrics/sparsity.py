"""How far `raw` is off on a sparse log."""

import numpy as np

from recloop.arrays import Array
from recloop.luck import Luck
from recloop.metrics.definitions import COUNT_METRICS, MARGIN, Standing
from recloop.metrics.tally import Tally

_HALVINGS = 5


def split_half_gaps(counts: Array, standing: Standing) -> dict[str, float]:
    """For each metric, how much more bias one random half predicts than the other half has.

    Counts are noisy, and `raw` draws from them as if they were exact, so it has the noise twice.
    """
    generator, whole = Luck.of_seed(0).of("halves").generator(), counts.astype(np.int64)
    halves = [generator.binomial(whole, 0.5) for _ in range(_HALVINGS)]
    pairs = [
        (Tally.expected(half * (whole.sum() / half.sum() - 1)), Tally.of(whole - half))
        for half in halves
        if 0 < half.sum() < whole.sum()
    ]
    return {
        name: sum(
            metric.measure(raw, standing) - metric.measure(real, standing) for raw, real in pairs
        )
        * metric.direction
        / max(len(pairs), 1)
        for name, metric in COUNT_METRICS.items()
    }


def split_half_gap(counts: Array) -> float:
    """That of the Gini."""
    nothing = np.zeros(len(counts), np.int32)
    return split_half_gaps(counts, Standing(nothing, nothing * 1.0))["gini"]


def allowances(counts: Array, standing: Standing) -> dict[str, float]:
    """The gaps that verdicts allow for: none, unless the Gini's passes the margin."""
    gaps = split_half_gaps(counts, standing)
    return {name: gap for name, gap in gaps.items() if gap > 0 and gaps["gini"] > MARGIN}
