"""Who visits, and how much they engage when they do."""

from dataclasses import dataclass

import numpy as np

from recloop.arrays import Floats
from recloop.events import Events


@dataclass(frozen=True)
class Routine:
    chance: Floats
    """Each user's chance of visiting in a round."""
    appetite: Floats | None = None
    """Each user's mean engagements in a visit. Without it, a visit is one page."""

    @classmethod
    def fit(cls, events: Events, times: Floats, n_users: int, seconds: float) -> "Routine":
        """Cut the log into rounds of this length, and count each user's visits and events."""
        rounds = ((times - times.min()) // seconds).astype(np.int32)
        visits = np.bincount(Events(events.users, rounds).distinct().users, minlength=n_users)
        # A log's last round is seldom whole, so the count of rounds is a fraction.
        length = max(float(np.ptp(times)) / seconds, 1e-9)
        chance = np.minimum(visits / length, 1)
        pace = np.bincount(events.users, minlength=n_users) / length
        return cls(chance, np.divide(pace, chance, out=np.zeros(n_users), where=chance > 0))

    @property
    def pace(self) -> Floats | None:
        return None if self.appetite is None else self.chance * self.appetite
