"""The default tastes: two families that err in different ways, and a part that no log shows."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from recloop.agents.audience.constants import HIDDEN_TASTE, LATENT_WEIGHT, WALK_WEIGHT
from recloop.agents.audience.latent import LatentTaste
from recloop.agents.audience.walks import WalkTaste
from recloop.arrays import Array, Ids, first_ids
from recloop.events import Events
from recloop.random_stream import RandomStream

_PAIRS = 20_000


@dataclass(frozen=True)
class BlendedTaste:
    """A weighted sum of latent and random-walk affinity."""

    latent: LatentTaste
    walk: WalkTaste
    hidden: float = 0.0
    """The length of a user's hidden vector, as a multiple of a latent one's."""

    @classmethod
    def fit(cls, events: Events, shape: tuple[int, int], luck: RandomStream) -> Self:
        known = cls(LatentTaste.fit(events, shape, luck), WalkTaste.fit(events, shape, luck))
        generator = luck.of("spread").generator()
        pairs = [generator.choice(ids, _PAIRS) for ids in (events.users, events.items)]
        latent = LATENT_WEIGHT * known.latent.affinity(*pairs).std()
        hidden = HIDDEN_TASTE * known.affinity(*pairs).std() / latent if latent else 0
        return replace(known, hidden=float(hidden))

    def affinity(self, users: Ids, items: Ids) -> Array:
        return _blend(self.latent.affinity(users, items), self.walk.affinity(users, items))

    def affinity_table(self, users: Ids, items: Ids) -> Array:
        return _blend(*(own.affinity_table(users, items) for own in (self.latent, self.walk)))

    def for_items(self, templates: Ids) -> Self:
        latent, walk = self.latent.for_items(templates), self.walk.for_items(templates)
        return replace(self, latent=latent, walk=walk)

    def for_users(self, templates: Ids) -> Self:
        latent, walk = self.latent.for_users(templates), self.walk.for_users(templates)
        return replace(self, latent=latent, walk=walk)

    def drawn_towards(self, engaged: Events, rate: float) -> Self:
        latent = self.latent.drawn_towards(engaged, rate)
        return replace(self, latent=latent, walk=self.walk.drawn_towards(engaged, rate))

    def with_hidden(self, luck: RandomStream) -> Self:
        """Each user also has a stranger's taste, or its opposite, so it is one that people have."""
        vectors = self.latent.user_vectors
        users = first_ids(len(vectors))
        hidden = vectors[(luck.uniform(users, 0) * len(users)).astype(np.int64)]
        hidden *= np.where(luck.uniform(users, 1) < 0.5, self.hidden, -self.hidden)[:, None]
        hidden += vectors
        return replace(self, latent=replace(self.latent, user_vectors=hidden))


def _blend(latent: Array, walk: Array) -> Array:
    latent *= LATENT_WEIGHT
    walk *= WALK_WEIGHT
    latent += walk
    return latent
