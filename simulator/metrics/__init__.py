"""Measures of popularity bias. The ones here work on any sequence of counts."""

from recloop.metrics.counts import coverage, entropy, entropy_bits, gini

__all__ = ["coverage", "entropy", "entropy_bits", "gini"]
