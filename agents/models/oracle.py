"""The ceiling on utility."""

from recloop.agents.base import Model
from recloop.arrays import Array, Ids
from recloop.core.contracts import Truth


class Oracle(Model):
    """Ranks by the audience's true liking, which no real model can know."""

    truth: Truth

    def score(self, users: Ids, items: Ids) -> Array:
        return self.truth.liking_table(users, items)
