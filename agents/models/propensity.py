"""Debiasing in training: an event counts for less, the more popular its item is."""

from typing import Any

from pydantic import Field

from recloop.arrays import Singles
from recloop.log import Log


def debias_option() -> Any:
    return Field(0.0, ge=0, le=1, description="d: weigh each event by its item's popularity^-d")


def inverse_propensities(log: Log, debias: float) -> Singles:
    """Each item's weight, scaled so that the log as a whole weighs what it did."""
    counts = log.item_counts
    weights = counts.clip(1) ** -debias
    return (weights * counts.sum() / max(weights @ counts, 1e-12)).astype("float32")
