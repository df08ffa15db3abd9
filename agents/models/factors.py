"""Scoring for models that give each user and item a vector."""

from typing import Any

import numpy as np
from pydantic import Field

from recloop.agents.base import Model
from recloop.agents.models.least_squares import gram_of, improve_factors
from recloop.arrays import Array, Ids, Mask, Singles, first_ids
from recloop.core.log import Log
from recloop.events import Events


class FactorModel(Model):
    """Scores by dot product. A user with no history gets the most popular items.

    From their first engagement until the next fit, their vector is fitted by least squares.
    """

    thread_safe = bounded = True
    user_factors: Singles
    item_factors: Singles
    _gram: Singles | None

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
        self._since_fit, self._gram = Events(first_ids(0), first_ids(0)), None

    def least_squares_terms(self) -> tuple[float, float]:
        """The confidence and the penalty with which a newcomer is folded in: by default, ALS's."""
        return 4.0, 20.0

    def fold_in(self, engaged: Events) -> None:
        if self._unknown[engaged.users].any():
            self._since_fit = Events.join([self._since_fit, engaged[self._unknown[engaged.users]]])

    def _user_vectors(self, users: Ids) -> tuple[Singles, Mask]:
        """And a mark on the users who have none."""
        vectors, unknown = self.user_factors[users], self._unknown[users]
        if len(self._since_fit) and unknown.any():
            confidence, penalty = self.least_squares_terms()
            if self._gram is None:
                self._gram = gram_of(self.item_factors, penalty)
            theirs = self._since_fit[np.isin(self._since_fit.users, users)]
            folded, rows = np.unique(theirs.users, return_inverse=True)
            weights = Events(rows.astype(np.int32), theirs.items).matrix(
                (len(folded), len(self._counts))
            )
            found = np.zeros((len(folded), vectors.shape[1]), np.float32)
            improve_factors(weights, confidence, found, self.item_factors, self._gram)
            # Items that the fit had not met say nothing of a taste.
            folded, found = folded[found.any(axis=1)], found[found.any(axis=1)]
            own = np.isin(users, folded)
            vectors[own], unknown[own] = found[np.searchsorted(folded, users[own])], False
        return vectors, unknown

    def score(self, users: Ids, items: Ids) -> Array:
        # Every block of users comes with the same items, so their factors are gathered once.
        gathered, table = self._gathered
        if gathered is not items:
            table = np.ascontiguousarray(self.item_factors[items].T)
            self._gathered = items, table
        vectors, unknown = self._user_vectors(users)
        scores = vectors @ table
        if unknown.any():
            scores[unknown] = self._counts[items]
        return scores

    def item_bound(self, items: Ids) -> Array:
        # Not kept from the fit, after which a subclass may change the factors.
        return np.sqrt(np.einsum("ij,ij->i", self.item_factors, self.item_factors))[items]

    def score_bound(self, users: Ids, items: Ids) -> Array:
        """By the Cauchy-Schwarz inequality, with a margin for rounding."""
        vectors, unknown = self._user_vectors(users)
        lengths = np.linalg.norm(vectors, axis=1) * self.item_bound(items).max()
        return np.where(unknown, self._counts[items].max(), lengths * 1.0001)


def debias_option() -> Any:
    return Field(0.0, ge=0, le=1, description="d: weigh each event by its item's popularity^-d")


def inverse_propensities(log: Log, debias: float) -> Singles:
    """Inverse propensity weights (Schnabel et al. 2016), scaled to keep the log's total weight."""
    counts = log.item_counts
    weights = counts.clip(1) ** -debias
    return (weights * counts.sum() / max(weights @ counts, 1e-12)).astype("float32")
