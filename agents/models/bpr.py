"""Bayesian personalised ranking (Rendle et al. 2009)."""

from pydantic import Field

from recloop.agents.component import ModelOptions, warm_start_option
from recloop.agents.models.factors import FactorModel
from recloop.agents.models.pairwise import weighted_epoch
from recloop.agents.models.propensity import debias_option, inverse_propensities
from recloop.log import Log


class BPR(FactorModel):
    """Factors that rank engaged items above sampled others, fitted by the `implicit` library."""

    class Options(ModelOptions):
        factors: int = Field(32, ge=1, le=1024, description="Length of each vector")
        iterations: int = Field(40, ge=1, le=1000, description="Epochs in a fit from scratch")
        learning_rate: float = Field(0.02, gt=0, le=1, description="Size of each step")
        regularization: float = Field(0.01, ge=0, description="L2 penalty on the factors")
        debias: float = debias_option()
        warm_start: bool = warm_start_option()
        warm_iterations: int = Field(2, ge=1, le=1000, description="Epochs in a warm retraining")

    options: Options

    def learn(self, log: Log, warm: bool) -> None:
        from implicit.cpu.bpr import BayesianPersonalizedRanking

        options, generator = self.options, self.luck.at(log.round if warm else 0).generator()
        epochs = options.warm_iterations if warm else options.iterations
        model = BayesianPersonalizedRanking(
            factors=options.factors,
            learning_rate=options.learning_rate,
            regularization=options.regularization,
            iterations=0 if options.debias else epochs,  # with 0, it only makes the random start
            num_threads=1,  # with more, the result changes from run to run
            random_state=generator,
        )
        if warm:
            model.user_factors, model.item_factors = self.user_factors, self.item_factors
        model.fit(log.matrix(), show_progress=False)
        self.user_factors, self.item_factors = model.user_factors, model.item_factors
        if options.debias:
            weights = inverse_propensities(log, options.debias)
            rates = options.learning_rate, options.regularization
            for _ in range(epochs):
                weighted_epoch(
                    log.matrix(), weights, self.user_factors, self.item_factors, rates, generator
                )
