"""Scoring for models that give each user and item a vector."""

from typing import Any

import numpy as np
from pydantic import Field

from recloop.agents.base import Model
from recloop.arrays import Array, Ids, Mask, Singles, first_ids
from recloop.core.log import Log


class FactorModel(Model):
    """Scores by dot product. A user with no history gets the most popular items."""

    thread_safe = bounded = True
    user_factors: Singles
    item_factors: Singles

    def learn(self, log: Log, warm: bool) -> None:
        """Set the factors: from where they stand if `warm`, and otherwise from the random start."""
        raise NotImplementedError

    def without_history(self, log: Log) -> Mask:
        return log.user_counts == 0

    def fit(self, log: Log) -> None:
        if log.item_counts.any():
            self.learn(log, self.starts_warm(log))
        else:
            self.user_factors, self.item_factors = (
                np.zeros((n, 1), np.float32) for n in log.data.shape
            )
        self._unknown = self.without_history(log)
        self._counts = log.item_counts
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

    def item_bound(self, items: Ids) -> Array:
        # Not kept from the fit, after which a subclass may change the factors.
        return np.sqrt(np.einsum("ij,ij->i", self.item_factors, self.item_factors))[items]

    def score_bound(self, users: Ids, items: Ids) -> Array:
        """By the Cauchy-Schwarz inequality, with a margin for rounding."""
        lengths = np.linalg.norm(self.user_factors[users], axis=1) * self.item_bound(items).max()
        return np.where(self._unknown[users], self._counts[items].max(), lengths * 1.0001)


def debias_option() -> Any:
    return Field(0.0, ge=0, le=1, description="d: weigh each event by its item's popularity^-d")


def inverse_propensities(log: Log, debias: float) -> Singles:
    """Inverse propensity weights (Schnabel et al. 2016), scaled to keep the log's total weight."""
    counts = log.item_counts
    weights = counts.clip(1) ** -debias
    return (weights * counts.sum() / max(weights @ counts, 1e-12)).astype("float32")
