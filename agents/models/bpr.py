"""Bayesian personalised ranking (Rendle et al. 2009)."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from pydantic import Field, model_validator

from recloop.agents.component import ModelOptions, warm_start_option
from recloop.agents.models.bpr_step import ascend, epoch_triples
from recloop.agents.models.factors import FactorModel
from recloop.agents.models.propensity import debias_option, inverse_propensities
from recloop.arrays import Ids, Singles, first_ids
from recloop.log import Log
from recloop.luck import Luck

# The defaults with negatives by popularity, which rank worse the nearer the fit is to converging.
_WITH_POPULARITY = {
    "iterations": 40,
    "learning_rate": 0.02,
    "end_factor": 1.0,
    "regularization": 0.01,
}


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

    def _debiased(self, log: Log, pairs: Ids, luck: Luck) -> Ids:
        """Each pair as many times as its item's weight, which is rounded up or down by chance."""
        weights = inverse_propensities(log, self.options.debias)[pairs[:, 1]]
        return pairs.repeat((weights + luck.uniform(*pairs.T)).astype(np.int64), axis=0)
