"""Shaping a generated world to a stated level of raw bias."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
from scipy.special import ndtri

from recloop.arrays import Counts, Floats

FIRST_DAY = 946_684_800
"""When a generated log begins: 1 January 2000."""

Made = TypeVar("Made")


def tune(
    make: Callable[[float], tuple[float, Made]],
    target: float,
    guess: float,
    low: float,
    high: float,
) -> Made:
    """What `make` gives at the setting whose measure, which rises with it, is nearest `target`."""
    best: tuple[float, Made] | None = None
    tried: list[tuple[float, float]] = []
    for _ in range(12):
        measure, made = make(guess)
        if best is None or abs(measure - target) < best[0]:
            best = abs(measure - target), made
        if best[0] < 0.004:
            break
        # The secant method, falling back on bisection.
        slope = (measure - tried[-1][1]) / (guess - tried[-1][0]) if tried else 1 / (high - low)
        tried.append((guess, measure))
        low, high = (guess, high) if measure < target else (low, guess)
        guess += (target - measure) / slope if slope > 0 else np.inf
        guess = guess if low < guess < high else (low + high) / 2
    assert best is not None
    return best[1]


def normal_quantiles(count: int, generator: np.random.Generator) -> Floats:
    """A normal sample in random order, with none of the luck of a small sample's extremes."""
    quantiles: Floats = generator.permutation(ndtri((np.arange(count) + 0.5) / count))
    return quantiles


def share_out(total: int, weights: Floats, most: float = np.inf) -> Counts:
    """Whole numbers that add up to `total`, in proportion to `weights` but not far over `most`."""
    for _ in range(20):
        weights = np.minimum(weights * (total / weights.sum()), most) + 1e-9
    edges = np.round(np.cumsum(weights) * (total / weights.sum())).astype(np.int64)
    return np.diff(edges, prepend=0)
