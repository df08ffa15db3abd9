"""A scikit-learn classifier as a feature model."""

from pkgutil import resolve_name
from typing import Any

import numpy as np
from pydantic import Field
from scipy.special import expit

from recloop.agents.base import require
from recloop.agents.features.examples import Examples
from recloop.agents.models.classifier import FeatureModel, FeatureOptions
from recloop.arrays import Array, Singles
from recloop.data.dataset import Dataset
from recloop.errors import InputError


class Estimator(FeatureModel):
    """Any scikit-learn classifier on features, refitted from scratch each time."""

    class Options(FeatureOptions):
        estimator: Any = Field(
            "sklearn.linear_model:LogisticRegression", description="The classifier, as module:Class"
        )
        parameters: dict[str, Any] = Field({}, description="What the classifier is built with")

    libraries = ("scikit-learn",)
    options: Options

    def check(self, data: Dataset) -> None:
        require("sklearn", "this model", "scikit-learn")
        self._build()

    def learn(self, examples: Examples, warm: bool) -> None:
        from sklearn.utils.validation import has_fit_parameter

        rows, labels, weights = examples.labelled()
        self._estimator, weighting = self._build(), {"sample_weight": weights}
        if not has_fit_parameter(self._estimator, "sample_weight"):
            copies = np.repeat(np.arange(len(rows)), np.round(weights).astype(int))
            self.luck.generator().shuffle(copies)
            rows, labels, weighting = rows[copies], labels[copies], {}
        try:
            self._estimator.fit(rows, labels, **weighting)
        except ValueError as error:
            raise InputError(f"{self.options.estimator} could not be fitted: {error}") from error

    def chances(self, rows: Singles) -> Array:
        if hasattr(self._estimator, "predict_proba"):
            return self._estimator.predict_proba(rows)[:, 1]
        if hasattr(self._estimator, "decision_function"):
            return expit(self._estimator.decision_function(rows))
        return self._estimator.predict(rows)

    def _build(self) -> Any:
        from sklearn.base import BaseEstimator, is_classifier

        name = self.options.estimator
        try:
            builder = getattr(name, "builder", None) or resolve_name(name)
            if not (isinstance(builder, type) and issubclass(builder, BaseEstimator)):
                raise TypeError("it is not a scikit-learn class")
            estimator = builder(**self.options.parameters)
            if not is_classifier(estimator):
                raise TypeError("it is not a classifier")
        except (ImportError, AttributeError, TypeError, ValueError) as error:
            raise InputError(f'estimator = "{name}" cannot be used: {error}') from error
        if estimator.get_params().get("random_state", 0) is None:
            estimator.set_params(random_state=int(self.luck.key) % 2**32)
        return estimator
