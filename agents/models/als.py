"""Alternating least squares for implicit feedback (Hu, Koren and Volinsky 2008)."""

import numpy as np
from pydantic import Field
from scipy import sparse

from recloop.agents.component import ModelOptions
from recloop.agents.models.factors import FactorModel
from recloop.agents.models.propensity import debias_option, inverse_propensities
from recloop.agents.models.sweep import improve_factors
from recloop.log import Log
from recloop.threads import thread_count


class ALS(FactorModel):
    """Matrix factorisation by alternating least squares, fitted by the `implicit` library."""

    class Options(ModelOptions):
        factors: int = Field(32, ge=1, le=1024, description="Length of each vector")
        iterations: int = Field(10, ge=1, le=1000, description="Sweeps in a fit from scratch")
        regularization: float = Field(20.0, gt=0, description="L2 penalty on the factors")
        confidence: float = Field(4.0, gt=0, description="Weight of an event; an absence has 1")
        weighted: bool | None = Field(
            None, description="Scale confidence by weight or rating; if unset, by weight only"
        )
        debias: float = debias_option()
        warm_start: bool = Field(
            True, description="Retrain from the last factors, not from scratch"
        )
        warm_iterations: int = Field(1, ge=1, le=1000, description="Sweeps in a warm retraining")

    options: Options

    def learn(self, log: Log, warm: bool) -> None:
        by_user = self._confidence(log, by_item=False)
        if not warm:
            self._fit_from_scratch(by_user)
            return
        by_item = self._confidence(log, by_item=True)
        for _ in range(self.options.warm_iterations):
            improve_factors(
                by_user, self.user_factors, self.item_factors, self.options.regularization
            )
            improve_factors(
                by_item, self.item_factors, self.user_factors, self.options.regularization
            )

    def _confidence(self, log: Log, by_item: bool) -> sparse.csr_matrix:
        asked, has_weights = self.options.weighted, log.data.events.weights is not None
        counts = log.matrix(by_item=by_item, weighted=has_weights if asked is None else asked)
        confidence = sparse.csr_matrix(counts)  # shares the indices, which are not copied
        confidence.data = counts.data * self.options.confidence
        if self.options.debias:
            weights = inverse_propensities(log, self.options.debias)
            confidence.data *= (
                weights.repeat(np.diff(counts.indptr)) if by_item else weights[counts.indices]
            )
        return confidence

    def _fit_from_scratch(self, confidence: sparse.csr_matrix) -> None:
        from implicit.cpu.als import AlternatingLeastSquares

        model = AlternatingLeastSquares(
            factors=self.options.factors,
            regularization=self.options.regularization,
            iterations=self.options.iterations,
            num_threads=thread_count(),  # which changes no number here
            random_state=self.luck.generator(),
        )
        model.fit(confidence, show_progress=False)
        self.user_factors, self.item_factors = model.user_factors, model.item_factors
