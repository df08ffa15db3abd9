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
    """For each pair in `shown`."""

    def rows(self, chosen: Mask) -> "Trial":
        return Trial(self.shown[chosen], self.engaged[chosen])

    def is_in(self, log: Events) -> bool:
        """Whether the log has recorded the trial too: nearly all its engagements are there."""
        return bool(self.shown[self.engaged].isin(log).sum() > 0.9 * self.engaged.sum())
