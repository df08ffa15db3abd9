"""Whether a log is too sparse for `raw` to be trusted."""

import numpy as np

from recloop.data.dataset import Dataset
from recloop.luck import Luck
from recloop.metrics.tally import Tally

_HALVINGS = 5


def split_half_gap(data: Dataset) -> float:
    """By how much the Gini that one random half predicts for the other exceeds the other's own.

    Counts are noisy, and `raw` draws from them as if they were exact, so it has the noise twice.
    """
    generator = Luck.of_seed(0).of("halves").generator()
    gaps = []
    for _ in range(_HALVINGS):
        half = generator.binomial(data.item_counts, 0.5)
        other = data.item_counts - half
        if half.any() and other.any():
            gaps.append(
                Tally.expected(half * (other.sum() / half.sum())).gini - Tally.of(other).gini
            )
    return float(np.mean(gaps)) if gaps else 0.0
