"""Alternating least squares for implicit feedback (Hu, Koren and Volinsky 2008)."""

import numpy as np
from pydantic import Field
from scipy import sparse

from recloop.agents.base import ModelOptions, warm_start_option
from recloop.agents.models.factors import FactorModel, debias_option, inverse_propensities
from recloop.agents.models.least_squares import gram_of, improve_factors
from recloop.core.log import Log


class ALS(FactorModel):
    """Matrix factorisation by alternating least squares, step for step as in `implicit`."""

    class Options(ModelOptions):
        factors: int = Field(32, ge=1, le=1024, description="Length of each vector")
        iterations: int = Field(10, ge=1, le=1000, description="Sweeps in a fit from scratch")
        regularization: float = Field(20.0, gt=0, description="L2 penalty on the factors")
        confidence: float = Field(4.0, gt=0, description="Weight of an event; an absence has 1")
        weighted: bool | None = Field(
            None, description="Scale confidence by weight or rating; if unset, by weight only"
        )
        debias: float = debias_option()
        warm_start: bool = warm_start_option()
        warm_iterations: int = Field(1, ge=1, le=1000, description="Sweeps in a warm retraining")

    options: Options

    def learn(self, log: Log, warm: bool) -> None:
        options = self.options
        if not warm:
            generator = self.luck.generator()
            self.user_factors, self.item_factors = (
                generator.random((size, options.factors), np.float32) * 0.01
                for size in log.data.shape
            )
        sides = (
            (self._weights(log, by_item=False), self.user_factors, self.item_factors),
            (self._weights(log, by_item=True), self.item_factors, self.user_factors),
        )
        for _ in range(options.warm_iterations if warm else options.iterations):
            for weights, own, others in sides:
                gram = gram_of(others, options.regularization)
                improve_factors(weights, options.confidence, own, others, gram)

    def least_squares_terms(self) -> tuple[float, float]:
        return self.options.confidence, self.options.regularization

    def _weights(self, log: Log, by_item: bool) -> sparse.csr_matrix:
        asked, has_weights = self.options.weighted, log.data.events.weights is not None
        counts = log.matrix(by_item=by_item, weighted=has_weights if asked is None else asked)
        if not self.options.debias:
            return counts
        lifts = inverse_propensities(log, self.options.debias)
        lifts = lifts.repeat(np.diff(counts.indptr)) if by_item else lifts[counts.indices]
        weights = sparse.csr_matrix(counts)  # shares the indices, which are not copied
        weights.data = (counts.data * lifts).astype(np.float32)
        return weights
