"""One arm under one seed: the unit of parallel work."""

import time
from collections.abc import Iterator
from copy import deepcopy
from typing import Any

from threadpoolctl import threadpool_limits

from recloop.agents.audience.audience import FittedAudience
from recloop.agents.audience.followers import Followers
from recloop.agents.audience.options import AudienceOptions
from recloop.agents.audience.portrait import Portrait
from recloop.agents.plugins.guards import guarded
from recloop.contracts import Audience
from recloop.log import Log
from recloop.loop import Round, simulate
from recloop.luck import Luck
from recloop.metrics.meter import Meter
from recloop.results.run import Run
from recloop.scenarios.schema.arms import Arm, resolve_tracked
from recloop.scenarios.schema.scenario import Scenario
from recloop.scenarios.studies.platforms import build_platform
from recloop.scenarios.studies.stage import Stage
from recloop.threads import using_threads
from recloop.world import World


def replicate(stage: Stage, scenario: Scenario, arm: Arm, seed: int, threads: int = 1) -> Run:
    started = time.perf_counter()
    # Libraries get one thread, so that they add in the same order however many there are.
    with threadpool_limits(1), using_threads(threads):
        meter, rounds = start(stage, scenario, arm, seed)
        for done in rounds:
            meter.record(done)
    return Run.of(meter.ledgers, meter.remarks, time.perf_counter() - started)


def start(stage: Stage, scenario: Scenario, arm: Arm, seed: int) -> tuple[Meter, Iterator[Round]]:
    """The rounds, which run as they are asked for, and the meter to record them with."""
    luck, catalogue = Luck.of_seed(seed), stage.listed.portrait.catalogue
    audience = _audience(stage, scenario, luck)
    repeats = scenario.audience.repeats and scenario.kind == "item-to-user"
    world = World(catalogue, audience, luck, repeats)
    log = Log(stage.data, scenario.popularity, catalogue.new)
    platform = build_platform(arm, scenario.k, log, audience, luck)
    tracked, reading_tracked = {}, {}
    for part in resolve_tracked(scenario):
        tracked[part.name] = part.build(luck.of(f"metric {part.name}"))
        tracked[part.name].fit(Log(catalogue.data, scenario.popularity))
        if stage.read and hasattr(part.builder, "of_counts"):
            reading_tracked[part.name] = part.build(luck.of(f"metric {part.name}"))
            reading_tracked[part.name].fit(
                Log(stage.read.portrait.catalogue.data, scenario.popularity)
            )
    reading_views = stage.read.views if stage.read else []
    meter = Meter(
        stage.listed.views,
        reading_views,
        scenario.rounds,
        tracked,
        reading_tracked,
        (stage.read or stage.listed).portrait.catalogue.data.engagement_types,
    )
    return meter, simulate(world, platform, audience, log, scenario.rounds)


def _audience(stage: Stage, scenario: Scenario, luck: Luck) -> Audience:
    options = scenario.audience
    if scenario.kind == "item-to-user":
        return make_audience(stage.listed.portrait, options, luck)
    choosers = make_audience(stage.listed.portrait, options.for_people(), luck)
    if stage.read is None:
        return choosers
    luck = luck.of("reading")
    readers = FittedAudience(stage.read.portrait, options, luck)
    items = World(stage.read.portrait.catalogue, readers, luck, options.repeats)
    return Followers(choosers, readers, items)


def make_audience(portrait: Portrait, options: AudienceOptions, luck: Luck) -> Any:
    """The fitted audience, or the scenario's own."""
    if options.type is None:
        return FittedAudience(portrait, options, luck)
    options.type.prepare_imports()
    name = f"the audience {options.type}"
    return guarded(
        "audience", name, lambda: options.type.builder(deepcopy(portrait), options, luck)
    )
