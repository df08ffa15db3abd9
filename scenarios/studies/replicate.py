"""One arm under one seed: the unit of parallel work."""

import time
from collections.abc import Iterator

import numpy as np
from threadpoolctl import threadpool_limits

from recloop.agents.audience.audience import FittedAudience
from recloop.log import Log
from recloop.loop import Round, simulate
from recloop.luck import Luck
from recloop.metrics.meter import Meter
from recloop.results.run import Run
from recloop.scenarios.schema.arms import Arm
from recloop.scenarios.schema.scenario import Scenario
from recloop.scenarios.studies.platforms import build_platform
from recloop.scenarios.studies.stage import Stage
from recloop.world import World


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
    platform = build_platform(arm, scenario.k, log, audience, luck)
    meter = Meter(stage.views, audience, scenario.rounds, np.ones(len(stage.data.items)))
    return meter, simulate(
        World(stage.data, audience, luck), platform, audience, log, scenario.rounds
    )
