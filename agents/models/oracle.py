"""The ceiling on utility."""

from recloop.agents.component import Component, ModelOptions
from recloop.arrays import Array, Ids
from recloop.contracts import Truth
from recloop.log import Log


class Oracle(Component):
    """Ranks by the audience's true liking, which no real model can know."""

    Options = ModelOptions
    truth: Truth

    def fit(self, log: Log) -> None:
        """There is nothing to learn."""

    def score(self, users: Ids, items: Ids) -> Array:
        return self.truth.liking_table(users, items)
