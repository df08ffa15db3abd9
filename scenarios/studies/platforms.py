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
    recommender = build_recommender(arm.model, arm.reranker, k, log, luck)
    if isinstance(recommender.model, Oracle):
        recommender.model.truth = audience
    return recommender


def build_recommender(model: Part, part: Part | None, k: int, log: Log, luck: Luck) -> Recommender:
    """The model fitted to the starting log, under the re-ranker `part` if there is one."""
    options, reranking = model.options, None
    if part:
        rounds = range(part.options.from_round, (part.options.until_round or sys.maxsize - 1) + 1)
        reranking = Reranking(
            part.build(luck.of("re-ranker")), part.options.candidates_for(k), rounds
        )
    fitted = _fitted(model, log, model_luck(model, luck))
    return Recommender(
        fitted, reranking, k, options.retrain_every, options.explore, options.retrieve_above
    )


def model_luck(model: Part, luck: Luck) -> Luck:
    return luck.of(f"model start {model.options.start}")


def _fitted(part: Part, log: Log, luck: Luck) -> Any:
    """The model fitted to the starting log."""
    settings = part.settings | dict.fromkeys(("retrain_every", "explore", "retrieve_above"))
    key = digest([settings, log.data.checksum, log.popularity.model_dump(), int(luck.key)])
    if key not in _first_fit:
        _first_fit.clear()
        model, first_log = part.build(luck), Log(log.data, log.popularity)
        model.fit(first_log)
        _first_fit[key] = model, first_log
    model, first_log = _first_fit[key]
    try:
        # A model that kept the log gets this run's, and the data is not copied.
        return deepcopy(model, {id(first_log): log, id(first_log.data): log.data})
    except (TypeError, RuntimeError):  # it holds a lock, say, so the next arm fits its own
        return _first_fit.pop(key)[0]
