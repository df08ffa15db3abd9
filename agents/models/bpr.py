"""Bayesian personalised ranking (Rendle et al. 2009)."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal

import numpy as np
from pydantic import Field, model_validator
from scipy import sparse

from recloop.agents.base import ModelOptions, warm_start_option
from recloop.agents.models.factors import FactorModel, debias_option, inverse_propensities
from recloop.arrays import Ids, Singles, first_ids
from recloop.compiled import compiled, vectorised
from recloop.core.log import Log
from recloop.random_stream import RandomStream, draw_bits

# The defaults with negatives by popularity, which rank worse the nearer the fit is to converging.
_WITH_POPULARITY = {
    "iterations": 40,
    "learning_rate": 0.02,
    "end_factor": 1.0,
    "regularization": 0.01,
}
_BLOCK = 1024  # triples drawn at a time, so that they stay in the cache


class BPR(FactorModel):
    """Factors, and a bias for each item, that rank engaged items above sampled others."""

    class Options(ModelOptions):
        factors: int = Field(32, ge=1, le=1024, description="Length of each vector")
        iterations: int = Field(100, ge=1, le=1000, description="Epochs in a fit from scratch")
        learning_rate: float = Field(0.2, gt=0, le=1, description="Step size in the first epoch")
        end_factor: float = Field(
            0.05, gt=0, le=1, description="Share of that step size in the last epoch, and when warm"
        )
        regularization: float = Field(0.02, ge=0, description="L2 penalty on the factors")
        negatives: Literal["uniform", "popularity"] = Field(
            "uniform", description="As published, or as in `implicit`, with gentler defaults"
        )
        debias: float = debias_option()
        warm_start: bool = warm_start_option()
        warm_iterations: int = Field(2, ge=1, le=1000, description="Epochs in a warm retraining")

        @model_validator(mode="before")
        @classmethod
        def _suit_the_negatives(cls, settings: Any) -> Any:
            chosen = isinstance(settings, Mapping) and settings.get("negatives") == "popularity"
            return {**_WITH_POPULARITY, **settings} if chosen else settings

    options: Options

    def learn(self, log: Log, warm: bool) -> None:
        options, matrix = self.options, log.matrix()
        # Items with no event take no part, since they may not have arrived yet.
        known = np.flatnonzero(log.item_counts).astype(np.int32)
        if not warm:
            self._start(log, known)
        owners = first_ids(matrix.shape[0]).repeat(np.diff(matrix.indptr))
        pairs = np.column_stack([owners, matrix.indices])
        negatives = known if options.negatives == "uniform" else matrix.indices
        penalty = np.float32(options.regularization)
        for epoch, rate in enumerate(self._rates(warm)):
            luck = self.luck.at(log.round if warm else 0).of(f"epoch {epoch}")
            positives = self._debiased(log, pairs, luck.of("debias")) if options.debias else pairs
            for triples in epoch_triples(luck, positives, negatives, matrix):
                ascend(triples, self.user_factors, self.item_factors, rate, penalty)

    def _rates(self, warm: bool) -> Singles:
        """Each epoch's learning rate. It falls linearly, since large last steps leave noise."""
        options = self.options
        first, last = options.learning_rate, options.learning_rate * options.end_factor
        if warm:
            return np.full(options.warm_iterations, last, np.float32)
        return np.linspace(first, last, options.iterations, dtype=np.float32)

    def _start(self, log: Log, known: Ids) -> None:
        """Small random factors. An item with no event scores 0 until it has one."""
        size = self.options.factors

        def noise(side: str, ids: Ids) -> Singles:
            return (self.luck.of(side).table(ids, first_ids(size + 1)) - 0.5) / size

        self.user_factors = noise("users", first_ids(log.data.shape[0]))
        self.user_factors[:, -1] = 1
        self.item_factors = np.zeros((log.data.shape[1], size + 1), np.float32)
        self.item_factors[known] = noise("items", known)

    def _debiased(self, log: Log, pairs: Ids, luck: RandomStream) -> Ids:
        """Each pair as many times as its item's weight, which is rounded up or down by chance."""
        weights = inverse_propensities(log, self.options.debias)[pairs[:, 1]]
        return pairs.repeat((weights + luck.uniform(*pairs.T)).astype(np.int64), axis=0)


def epoch_triples(
    luck: RandomStream, positives: Ids, negatives: Ids, matrix: sparse.csr_matrix
) -> Iterator[Ids]:
    """Blocks of (user, engaged item, other item) rows: as many draws as there are `positives`.

    Each takes a (user, item) row of `positives` and one of the `negatives`, with replacement. If
    the user has that item in `matrix` the draw is dropped, so no valid triple gains on another.
    """
    for first in range(0, len(positives), _BLOCK):
        count = min(_BLOCK, len(positives) - first)
        drawn = _draw(luck.key, first, count, positives, negatives)
        yield _valid(drawn, matrix.indptr, matrix.indices)


@compiled
def _draw(key: np.uint64, first: int, count: int, positives: Ids, negatives: Ids) -> Ids:
    triples = np.empty((count, 3), np.int32)
    for row in range(count):
        bits = draw_bits(key, first, row)
        pair = _below(bits >> np.uint64(32), len(positives))
        triples[row, 0], triples[row, 1] = positives[pair, 0], positives[pair, 1]
        triples[row, 2] = negatives[_below(bits & np.uint64(0xFFFFFFFF), len(negatives))]
    return triples


@compiled
def _valid(triples: Ids, starts: Ids, had: Ids) -> Ids:
    # Binary searches in lockstep: one at a time, each would wait on its own cache misses.
    lows, lengths = np.empty((2, len(triples)), np.uint64)
    for row in range(len(triples)):
        user = triples[row, 0]
        lows[row], lengths[row] = starts[user], starts[user + 1] - starts[user]
    for _ in range(int(np.ceil(np.log2(lengths.max())))):
        for row in range(len(triples)):
            half = lengths[row] >> np.uint64(1)
            lows[row] += half * np.uint64(had[lows[row] + half] <= triples[row, 2])
            lengths[row] -= half
    kept = 0
    for row in range(len(triples)):
        for column in range(3):
            triples[kept, column] = triples[row, column]
        kept += had[lows[row]] != triples[row, 2]
    return triples[:kept]


@compiled
def _below(bits: np.uint64, limit: int) -> np.uint64:
    """32 random bits as a number below `limit`, without a division (Lemire 2019)."""
    return (bits * np.uint64(limit)) >> np.uint64(32)


@vectorised
def ascend(
    triples: Ids, users: Singles, items: Singles, rate: np.float32, penalty: np.float32
) -> None:
    """A step up ln sigmoid(score of the engaged item - score of the other) for each triple in turn.

    An item's last factor is its bias, and a user's stays 1.
    """
    last, kept, one = users.shape[1] - 1, np.float32(1) - rate * penalty, np.float32(1)
    for row in range(len(triples)):
        user, liked, other = users[triples[row, 0]], items[triples[row, 1]], items[triples[row, 2]]
        lead = liked[last] - other[last]
        for f in range(last):
            lead += user[f] * (liked[f] - other[f])
        step = rate / (one + np.exp(lead))
        for f in range(last):
            own, up, down = user[f], liked[f], other[f]
            user[f] = kept * own + step * (up - down)
            liked[f] = kept * up + step * own
            other[f] = kept * down - step * own
        liked[last] = kept * liked[last] + step
        other[last] = kept * other[last] - step
