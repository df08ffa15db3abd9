"""Bias in a plain sequence of counts, one for each item in the catalogue."""

from numpy.typing import ArrayLike

from recloop.metrics.tally import Tally


def gini(counts: ArrayLike) -> float:
    """Inequality of counts over the whole catalogue: 0 if equal, towards 1 if one item has all.

    The sum of (2j - n - 1) c_j over ascending counts, divided by n times their sum.
    Items with no events belong in `counts`. NaN if there are no events at all.

    >>> gini([5, 5, 0, 0])
    0.5
    """
    return Tally.of(counts).gini


def entropy(counts: ArrayLike) -> float:
    """Shannon entropy divided by log n: 1 if counts are equal, 0 if one item has all.

    n is the whole catalogue. NaN if there are no events, or only one item.

    >>> round(entropy([5, 5, 0, 0]), 9)
    0.5
    """
    return Tally.of(counts).entropy


def entropy_bits(counts: ArrayLike) -> float:
    """Shannon entropy in bits: the sum of -p log2 p over each item's share p. NaN with no events.

    >>> round(entropy_bits([5, 5, 0, 0]), 9)
    1.0
    """
    return Tally.of(counts).entropy_bits


def coverage(counts: ArrayLike) -> float:
    """The share of the catalogue that has any event. NaN with no events.

    >>> coverage([5, 5, 0, 0])
    0.5
    """
    return Tally.of(counts).coverage()
