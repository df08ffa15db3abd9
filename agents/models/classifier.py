"""What the models that learn from rows of features have in common."""

from typing import ClassVar

import numpy as np
from pydantic import Field, field_validator

from recloop.agents.base import Model, PresetOptions, retrieval_size
from recloop.agents.features import FEATURE_SETS
from recloop.agents.features.examples import Examples, examples_of_round
from recloop.agents.features.memo import BATCH, Memo
from recloop.agents.features.table import FeatureTable
from recloop.arrays import Array, Ids, Singles
from recloop.core.log import Log
from recloop.data.dataset import Dataset
from recloop.errors import unknown


class FeatureOptions(PresetOptions):
    PAPER = {"features": ["paper"]}

    features: list[str] = Field(
        ["history"], min_length=1, description=f"Sets of features: {', '.join(FEATURE_SETS)}"
    )
    negatives: int = Field(
        10, ge=1, le=100, description="Sampled for each engagement, where nothing was ignored"
    )
    retrieve_above: float = retrieval_size(5e7)

    @field_validator("features", mode="before")
    @classmethod
    def _known(cls, names: object) -> object:
        names = [names] if isinstance(names, str) else names
        for name in map(str, names if isinstance(names, list) else []):
            if name not in FEATURE_SETS:
                raise unknown("set of features", name, FEATURE_SETS)
        return names


class FeatureModel(Model):
    """Ranks by the chance of engagement. A subclass supplies `learn` and `chances`."""

    gives_chances = True
    threshold: ClassVar[float | None] = None
    """The chance above which a pair is a yes, if the model has a rule of its own for that."""
    target: int | None = None
    """The engagement type to predict, or None for any. It is set before the first fit."""
    examples: Examples
    _rounds_read = 0
    _learnt = False

    def learn(self, examples: Examples, warm: bool) -> None:
        """Fit to all examples so far. `warm` says that there is a last fit to go on from."""
        raise NotImplementedError

    def chances(self, rows: Singles) -> Array:
        """The chance of engagement for each row of features."""
        raise NotImplementedError

    def attributes(self, data: Dataset) -> set[str]:
        return FeatureTable(data, self.options.features).attributes

    def fit(self, log: Log) -> None:
        self._read(log)
        self._memo: Memo | None = None
        # With no feature, or one kind of label, the base rate is all that there is to know.
        if self.examples.rows.size and 0 < self.examples.base_rate < 1:
            self.learn(self.examples, self.starts_warm(log))
            self._learnt = True

    def predict(self, users: Ids, items: Ids) -> Singles:
        """For each pair, the chance of engagement."""
        chances = np.full(len(users), self.examples.base_rate, np.float32)
        self._memo = self._memo or Memo()
        for start in range(0, len(users) if self._learnt else 0, BATCH):
            batch = slice(start, start + BATCH)
            rows = self._table.rows(users[batch], items[batch])
            chances[batch] = self._memo.answers(rows, self.chances)
        return chances

    def score(self, users: Ids, items: Ids) -> Array:
        chances = self.predict(np.repeat(users, len(items)), np.tile(items, len(users)))
        return chances.reshape(len(users), len(items))

    def _read(self, log: Log) -> None:
        """Add the rounds since the last fit. A row keeps the features that it had at the time."""
        if self._rounds_read == 0:
            self._table = FeatureTable(log.data, self.options.features)
        batches = [self.examples] if self._rounds_read else []
        for number in range(self._rounds_read, log.round + 1):
            luck = self.luck.of("examples").at(number)
            batches += examples_of_round(
                log, number, self._table, self.options.negatives, self.target, luck
            )
        self.examples, self._rounds_read = Examples.join(batches), log.round + 1
