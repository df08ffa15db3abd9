"""Scoring for models that give each user and item a vector."""

import numpy as np

from recloop.agents.component import Component
from recloop.arrays import Array, Ids, Mask, Singles, first_ids
from recloop.log import Log


class FactorModel(Component):
    """Scores by dot product. A user with no history gets the most popular items."""

    thread_safe = True
    user_factors: Singles
    item_factors: Singles

    def learn(self, log: Log, warm: bool) -> None:
        """Set the factors: from where they stand if `warm`, and otherwise from the random start."""
        raise NotImplementedError

    def without_history(self, log: Log) -> Mask:
        return log.user_counts == 0

    def fit(self, log: Log) -> None:
        self.learn(log, warm=self.options.warm_start and hasattr(self, "user_factors"))
        self._unknown = self.without_history(log)
        self._counts = log.item_counts
        self._lengths = np.sqrt(np.einsum("ij,ij->i", self.item_factors, self.item_factors))
        self._gathered = first_ids(0), self.item_factors[:0].T

    def score(self, users: Ids, items: Ids) -> Array:
        # Every block of users comes with the same items, so their factors are gathered once.
        gathered, table = self._gathered
        if gathered is not items:
            table = np.ascontiguousarray(self.item_factors[items].T)
            self._gathered = items, table
        scores = self.user_factors[users] @ table
        unknown = self._unknown[users]
        if unknown.any():
            scores[unknown] = self._counts[items]
        return scores

    def promise(self, items: Ids) -> Array:
        return self._lengths[items]

    def ceiling(self, users: Ids, items: Ids) -> Array:
        """No dot product exceeds the product of the lengths, but for rounding."""
        lengths = np.linalg.norm(self.user_factors[users], axis=1) * self.promise(items).max()
        return np.where(self._unknown[users], self._counts[items].max(), lengths * 1.0001)
