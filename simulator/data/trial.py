"""What people did with items that they did not choose."""

from dataclasses import dataclass

from recloop.arrays import Mask
from recloop.events import Events


@dataclass(frozen=True)
class Trial:
    """Pairs that were shown at random, or with a known propensity, and what came of them."""

    shown: Events
    """In canonical order, with `ranks` and `propensities` where the table has them."""
    engaged: Mask
    """For each pair in `shown`. Both outcomes occur."""
