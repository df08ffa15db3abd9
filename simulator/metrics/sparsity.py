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
    gaps = dict.fromkeys(COUNT_METRICS, 0.0)
    for _ in range(_HALVINGS):
        half = generator.binomial(whole, 0.5)
        if 0 < half.sum() < whole.sum():
            raw = _biases(Tally.expected(half * (whole.sum() / half.sum() - 1)), standing)
            for name, real in _biases(Tally.of(whole - half), standing).items():
                gaps[name] += (raw[name] - real) / _HALVINGS
    return gaps


def _biases(tally: Tally, standing: Standing) -> dict[str, float]:
    return {
        name: metric.direction * metric.measure(tally, standing)
        for name, metric in COUNT_METRICS.items()
    }


def split_half_gap(counts: Array) -> float:
    """That of the Gini."""
    nothing: Array = np.broadcast_to(np.int32(0), len(counts))
    return split_half_gaps(counts, Standing(nothing, nothing))["gini"]


def allowances(counts: Array, standing: Standing) -> dict[str, float]:
    """The gaps that verdicts allow for: none, unless the Gini's passes the margin."""
    gaps = split_half_gaps(counts, standing)
    return {name: gap for name, gap in gaps.items() if gap > 0 and gaps["gini"] > MARGIN}
