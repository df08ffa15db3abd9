"""From an arm to the platform that makes its lists."""

import sys
from copy import deepcopy
from typing import Any

from recloop.agents.models.oracle import Oracle
from recloop.contracts import Audience, Platform
from recloop.log import Log
from recloop.luck import Luck
from recloop.platforms import Organic, Recommender, Reranking
from recloop.scenarios.schema.arms import Arm, Part
from recloop.scenarios.studies.keys import digest

# Arms that share a model and a seed start from the same fit. Each process keeps its latest.
_first_fit: dict[str, tuple[Any, Log]] = {}


def build_platform(arm: Arm, k: int, log: Log, audience: Audience, luck: Luck) -> Platform:
    if arm.model is None:
        return Organic(audience, k)
    options = arm.model.options
    model = _fitted(arm.model, log, luck.of(f"model start {options.start}"))
    if isinstance(model, Oracle):
        model.truth = audience
    reranking = None
    if part := arm.reranker:
        rounds = range(part.options.from_round, (part.options.until_round or sys.maxsize - 1) + 1)
        reranking = Reranking(part.build(luck.of("re-ranker")), part.options.candidates, rounds)
    return Recommender(model, reranking, k, options.retrain_every, options.explore)


def _fitted(part: Part, log: Log, luck: Luck) -> Any:
    """The model fitted to the starting log."""
    settings = part.settings | {"retrain_every": None, "explore": None}
    key = digest([settings, log.data.checksum, log.popularity.model_dump(), int(luck.key)])
    if key not in _first_fit:
        _first_fit.clear()
        model, first_log = part.build(luck), Log(log.data, log.popularity)
        model.fit(first_log)
        _first_fit[key] = model, first_log
    model, first_log = _first_fit[key]
    # A model that kept the log gets this run's, and the data is not copied.
    return deepcopy(model, {id(first_log): log, id(first_log.data): log.data})
