"""The classes that a plug-in extends."""

from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from recloop.agents.audience.audience import FittedAudience
from recloop.agents.audience.options import AudienceOptions
from recloop.agents.component import Component, ModelOptions, RerankerOptions
from recloop.arrays import Array, Ids
from recloop.lists import Candidates, Lists
from recloop.log import Log
from recloop.luck import Luck
from recloop.metrics.definitions import MARGIN
from recloop.options import Options as NoOptions


class Seeded:
    luck: Luck

    @cached_property
    def rng(self) -> np.random.Generator:
        """A generator that depends on the run's seed alone."""
        return self.luck.of("plug-in").generator()


class Model(Component, Seeded):
    """A recommender of your own. It has `self.options` and `self.rng`, and may keep any state."""

    Options: ClassVar[type[Any]] = ModelOptions

    def fit(self, log: Log) -> None:
        """Learn from the log. Called before round 1 and at each retraining."""

    def score(self, users: Ids, items: Ids) -> Array:
        """A users x items array, higher for better. Eligibility and ties are seen to later."""
        raise NotImplementedError("a model needs score(users, items)")


class Reranker(Component, Seeded):
    """A re-ranker of your own. It has `self.options` and `self.rng`, and may keep any state."""

    Options: ClassVar[type[Any]] = RerankerOptions

    def fit(self, log: Log) -> None:
        """Learn from the log, whenever the model does."""

    def rerank(self, candidates: Candidates, k: int) -> Lists | Array:
        """Users x k: items from each row of `candidates.items`, with -1 to pad a short list."""
        raise NotImplementedError("a re-ranker needs rerank(candidates, k)")


class Metric(Component, Seeded):
    """A metric of your own, with one of two methods.

    `of_counts(counts)` gives a number for a count of events on each item; it gets a raw value and
    a verdict. `per_user(round)` gives a number, or NaN, for every user; they are averaged.
    """

    Options: ClassVar[type[Any]] = NoOptions
    direction = 1
    """For `of_counts`: 1 if more of it is more bias, and -1 if less of it is."""
    margin = MARGIN
    """For `of_counts`: the smallest difference that matters."""
    level: str
    """During `of_counts`: "item" or "creator"."""
    units: Ids
    """During `of_counts`: the position of each count in `log.data.items` or `.creators`."""

    def fit(self, log: Log) -> None:
        """Called once, with the starting log. Its tables hold all that there will be."""


class Audience(FittedAudience, Seeded):
    """The fitted audience, of which you may replace `liking`, `visitors`, `browse` or `respond`."""

    Options: ClassVar[type[Any]] = AudienceOptions

    def liking_table(self, users: Ids, items: Ids) -> Array:
        pairs = np.repeat(users, len(items)), np.tile(items, len(users))
        return self.liking(*pairs).reshape(len(users), len(items))
