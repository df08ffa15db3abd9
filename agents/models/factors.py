"""Scoring for models that give each user and item a vector."""

from typing import Any

import numpy as np
from pydantic import Field
from scipy import sparse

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
    _folded: tuple[Ids, Singles] | None = None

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
            self._folded = None

    def _user_vectors(self, users: Ids) -> tuple[Singles, Mask]:
        """And a mark on the users who have none."""
        vectors, unknown = self.user_factors[users], self._unknown[users]
        if len(self._since_fit) and unknown.any():
            folded, found = self._folded = self._folded or self._solve_newcomers()
            places = np.searchsorted(folded, users).clip(max=len(folded) - 1)
            # Items that the fit had not met say nothing of a taste.
            own = (folded[places] == users) & found[places].any(axis=1)
            vectors[own], unknown[own] = found[places[own]], False
        return vectors, unknown

    def _solve_newcomers(self) -> tuple[Ids, Singles]:
        """Those who have engaged since the fit, and their vectors."""
        confidence, penalty = self.least_squares_terms()
        gram = self._gram = (
            gram_of(self.item_factors, penalty) if self._gram is None else self._gram
        )
        events = self._since_fit[np.argsort(self._since_fit.users, kind="stable")]
        starts = np.flatnonzero(np.diff(events.users, prepend=-1))
        rows = np.ones(len(events), np.float32), events.items, np.append(starts, len(events))
        weights = sparse.csr_matrix(rows, (len(starts), len(self._counts)))
        vectors = np.zeros((len(starts), self.item_factors.shape[1]), np.float32)
        improve_factors(weights, confidence, vectors, self.item_factors, gram)
        return events.users[starts], vectors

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
