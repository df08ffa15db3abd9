"""Gradient-boosted trees (Chen and Guestrin 2016)."""

from typing import Any

from pydantic import Field

from recloop.agents.base import require, warm_start_option
from recloop.agents.features.examples import Examples
from recloop.agents.models.classifier import FeatureModel, FeatureOptions
from recloop.arrays import Array, Singles
from recloop.data.dataset import Dataset


class XGBoost(FeatureModel):
    """Boosted trees on features, fitted by the `xgboost` library."""

    class Options(FeatureOptions):
        PAPER = {**FeatureOptions.PAPER, "trees": 150, "depth": 15, "learning_rate": 0.01}

        trees: int = Field(40, ge=1, le=10_000, description="Trees in a fit from scratch")
        depth: int = Field(5, ge=1, le=30, description="Most levels in a tree")
        learning_rate: float = Field(0.2, gt=0, le=1, description="Weight of each tree")
        warm_start: bool = warm_start_option()
        warm_trees: int = Field(4, ge=1, le=10_000, description="Trees that a warm retraining adds")

    libraries = ("xgboost", "xgboost-cpu")
    options: Options
    _booster: Any

    def check(self, data: Dataset) -> None:
        require("xgboost", "this model", ".[xgboost]")

    def learn(self, examples: Examples, warm: bool) -> None:
        import xgboost

        options = self.options
        # Starting again at twice the size keeps a late round as quick as an early one.
        warm = warm and self._booster.num_boosted_rounds() < 2 * options.trees
        settings = {
            "objective": "binary:logistic",
            "max_depth": options.depth,
            "eta": options.learning_rate,
            "nthread": 1,
        }
        rows, labels, weights = examples.labelled()
        self._booster = xgboost.train(
            settings if warm else settings | {"base_score": examples.base_rate},
            xgboost.DMatrix(rows, labels, weight=weights, nthread=1),
            options.warm_trees if warm else options.trees,
            xgb_model=self._booster if warm else None,
        )

    def chances(self, rows: Singles) -> Array:
        return self._booster.inplace_predict(rows)
