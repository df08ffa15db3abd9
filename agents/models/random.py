"""The least biased and least useful recommender."""

from recloop.agents.component import Component, ModelOptions
from recloop.arrays import Array, Ids
from recloop.log import Log


class Random(Component):
    """Every eligible item is equally likely. Retraining reshuffles."""

    Options = ModelOptions
    thread_safe = True

    def fit(self, log: Log) -> None:
        self._shuffle = self.luck.at(log.round)

    def score(self, users: Ids, items: Ids) -> Array:
        return self._shuffle.table(users, items)
