"""What users really like, where a trial or known likes say more than the log does."""

from dataclasses import dataclass, replace

import numpy as np

from recloop.agents.audience.preferences import Preferences
from recloop.arrays import Array, Floats, Ids, first_ids
from recloop.data.dataset import Dataset
from recloop.events import Events
from recloop.random_stream import RandomStream
from recloop.ranking.eligibility import Eligibility


@dataclass(frozen=True)
class KnownLikes:
    """Real answers. A newcomer has those of the user or item that it takes after."""

    unliked: Eligibility
    template_user: Ids
    template_item: Ids

    @classmethod
    def of(cls, likes: Events, data: Dataset, users: Ids, items: Ids) -> "KnownLikes":
        """What the log holds is liked, whether or not `likes` repeats it."""
        pairs = Events.join([likes, data.events]).matrix(data.shape)
        # A real item that arrives later has answers of its own.
        own = np.bincount(likes.items, minlength=len(items)) > 0
        return cls(Eligibility.apart_from(pairs), users, np.where(own, first_ids(len(own)), items))

    def liking(self, users: Ids, items: Ids) -> Floats:
        return 1.0 - self.unliked.allows(self.template_user[users], self.template_item[items])

    def liking_table(self, users: Ids, items: Ids) -> Array:
        return 1 - self.unliked.table(self.template_user[users])[:, self.template_item[items]]


def following(calibrated: Preferences, logged: Preferences) -> Preferences:
    """The calibrated liking, at the tastes and the popularity that the log's has come to."""
    slopes = calibrated.belief.slopes
    appeal = float(slopes.level) + float(slopes.popularity) * logged.log_shares
    return replace(
        calibrated,
        taste=logged.taste,
        popularity=logged.popularity,
        appeal=appeal + calibrated.own_appeal,
    )


@dataclass(frozen=True)
class AsLogged:
    """Steers browsing in the place of liking, so that it brings what the log would have it bring.

    Real answers say what people like, not how they come across it. So each pair is weighted by the
    chance of its answer as the log has it, over that as calibrated: importance sampling.
    """

    logged: Preferences
    calibrated: Preferences
    likes: KnownLikes | None
    private: RandomStream

    def liking(self, users: Ids, items: Ids) -> Floats:
        known = (
            self.likes.liking(users, items) if self.likes else self.private.uniform(users, items)
        )
        return self._weights(self.logged.taste.affinity(users, items), users, items, known)

    def liking_table(self, users: Ids, items: Ids) -> Array:
        known = (self.likes.liking_table if self.likes else self.private.table)(users, items)
        affinity = self.logged.taste.affinity_table(users, items)
        return self._weights(affinity, users[:, None], items, known)

    def _weights(self, affinity: Array, users: Array, items: Ids, known: Array) -> Array:
        logged, real = (own.given(affinity, users, items) for own in (self.logged, self.calibrated))
        liked = known > 0 if self.likes else known < real
        ratios = np.where(liked, logged / real, (1 - logged) / (1 - real).clip(1e-6))
        return self.logged.rates(logged, users, items)[0] * ratios
