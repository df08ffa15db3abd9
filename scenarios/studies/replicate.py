"""One arm under one seed: the unit of parallel work."""

import time
from collections.abc import Iterator
from copy import deepcopy
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from recloop.agents.audience.audience import FittedAudience
from recloop.agents.models.oracle import Oracle
from recloop.contracts import Audience, Platform
from recloop.log import Log
from recloop.loop import Round, simulate
from recloop.luck import Luck
from recloop.metrics.meter import Meter
from recloop.platforms import Organic, Recommender
from recloop.results.run import Run
from recloop.scenarios.schema.arms import Arm, Part
from recloop.scenarios.schema.scenario import Scenario
from recloop.scenarios.studies.keys import digest
from recloop.scenarios.studies.stage import Stage
from recloop.world import World

# Arms that share a model and a seed start from the same fit. Each process keeps its latest.
_first_fit: dict[str, tuple[Any, Log]] = {}


def replicate(stage: Stage, scenario: Scenario, arm: Arm, seed: int) -> Run:
    started = time.perf_counter()
    # One thread, so that sums are added in the same order however many jobs there are.
    with threadpool_limits(1):
        meter, rounds = start(stage, scenario, arm, seed)
        for done in rounds:
            meter.record(done)
    return Run.of(meter.ledgers, meter.remarks, time.perf_counter() - started)


def start(stage: Stage, scenario: Scenario, arm: Arm, seed: int) -> tuple[Meter, Iterator[Round]]:
    """The rounds, which run as they are asked for, and the meter to record them with."""
    luck = Luck.of_seed(seed)
    audience = FittedAudience(stage.preferences, stage.ratings, scenario.audience, luck)
    log = Log(stage.data, scenario.popularity)
    platform = _platform(arm, scenario, log, audience, luck)
    meter = Meter(stage.views, audience, scenario.rounds, np.ones(len(stage.data.items)))
    return meter, simulate(
        World(stage.data, audience, luck), platform, audience, log, scenario.rounds
    )


def _platform(arm: Arm, scenario: Scenario, log: Log, audience: Audience, luck: Luck) -> Platform:
    if arm.model is None:
        return Organic(audience, scenario.k)
    model = _fitted(arm.model, log, luck.of(f"model start {arm.model.options.start}"))
    if isinstance(model, Oracle):
        model.truth = audience
    return Recommender(
        model,
        arm.reranker and arm.reranker.build(luck.of("re-ranker")),
        scenario.k,
        arm.reranker.options.candidates if arm.reranker else scenario.k,
        arm.model.options.retrain_every,
    )


def _fitted(part: Part, log: Log, luck: Luck) -> Any:
    """The model fitted to the starting log."""
    settings = part.settings | {"retrain_every": None}
    key = digest([settings, log.data.checksum, log.popularity.model_dump(), int(luck.key)])
    if key not in _first_fit:
        _first_fit.clear()
        model, first_log = part.build(luck), Log(log.data, log.popularity)
        model.fit(first_log)
        _first_fit[key] = model, first_log
    model, first_log = _first_fit[key]
    # A model that kept the log gets this run's, and the data is not copied.
    return deepcopy(model, {id(first_log): log, id(first_log.data): log.data})
