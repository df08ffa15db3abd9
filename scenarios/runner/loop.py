"""The feedback loop for one arm under one seed, and what it is built from."""

import time
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, cast

import numpy as np
from scipy.special import logit

from recloop.agents.audience.audience import Audience
from recloop.agents.audience.choice import attention
from recloop.agents.audience.constants import FEW_ENGAGEMENTS, RATE_EVENTS, RATE_RUNS
from recloop.agents.audience.options import FITTED_WITH, AudienceOptions
from recloop.agents.audience.parameters import AudienceParameters
from recloop.agents.dynamics.constants import DEFAULT_HORIZON
from recloop.agents.dynamics.dynamics import Dynamics
from recloop.agents.dynamics.timeline import period_of
from recloop.agents.models.oracle import Oracle
from recloop.agents.platform import Organic, Recommender
from recloop.agents.plugins.guards import guarded
from recloop.agents.processes.standard import schedule
from recloop.arrays import Counts
from recloop.core.catalogue import Catalogue
from recloop.core.contracts import Round, Truth
from recloop.core.environment import Environment, Schedule
from recloop.core.log import Log
from recloop.core.people import starting_follows
from recloop.core.state import Inventory, State
from recloop.data.dataset import Dataset
from recloop.metrics.population import Population
from recloop.metrics.recorder import MetricHistory, Recorder
from recloop.metrics.segments import Segment, levels_of, make_segments
from recloop.metrics.takings import Takings
from recloop.random_stream import RandomStream
from recloop.ranking.eligibility import Eligibility
from recloop.results.run import Run
from recloop.scenarios.config.arms import Arm, ComponentSpec, resolve_part, resolve_tracked
from recloop.scenarios.config.scenario import Scenario
from recloop.scenarios.runner.cache import digest
from recloop.scenarios.runner.prepare import PreparedData, latest_share

# Arms that share a model and a seed start from the same fit. Each process keeps its latest.
_first_fit: dict[str, tuple[Any, Log]] = {}


@dataclass(frozen=True)
class SharedFit:
    """The three inputs of a run, worked out once for all arms and seeds.

    The lists have an entry for what is recommended and then, if that is people, for their items.
    """

    truth: list[AudienceParameters]
    """The audience's fitted parameters."""
    history: Dataset
    """What the models start with."""
    reference: list[list[Segment]]
    """What raw is computed from."""
    period: tuple[float, float] | None
    """The first and the last time in the starting log."""
    round_seconds: float | None
    dynamics: Dynamics | None
    """None if nobody comes or goes."""

    @classmethod
    def of(cls, scenario: Scenario, prepared: PreparedData) -> "SharedFit":
        n_users = len(prepared.start.users)
        prepared, dynamics = prepared.with_dynamics(scenario)
        options, people, items = scenario.audience, prepared.people, prepared.items
        truth, reference = [], []

        def add(
            catalogue: Catalogue, options: AudienceOptions, groups: list[str], levels: list[str]
        ) -> None:
            feeds = catalogue is items and (people or catalogue.data.follows) is not None
            activity = prepared.activity_with(catalogue)
            pace = _recent_pace(catalogue.data)[:n_users] if dynamics else None
            timed = bool(dynamics and catalogue.data.span)
            answers = prepared.answers_for(catalogue)
            options = answers.settle(options, scenario.k, bool(dynamics))
            truth.append(
                AudienceParameters.fit(catalogue, activity, options, feeds, pace, timed, answers)
            )
            reference.append(
                make_segments(catalogue.data, scenario.popularity, groups, levels, catalogue)
            )

        if people:
            groups = [key for key in scenario.groups if not key.startswith("item.")]
            add(people, options.for_people(), groups, ["creator"])
        if items:
            add(
                items,
                options,
                scenario.groups,
                ["item"] if people else levels_of(items.data, False),
            )
        history = latest_share(prepared.training, scenario.history)
        times = prepared.start.events.times
        # Worked out here, these travel to each worker and are not worked out again.
        _ = history.checksum, history.matrix(by_item=True)
        period = None
        if times is not None:
            period = period_of(times) if dynamics else (times.min(), times.max())
        fit = cls(truth, history, reference, period, prepared.round_seconds, dynamics)
        shown = prepared.answers_for(prepared.listed).impressions
        if shown and dynamics and options.like_rate is None and options.choice == "clicks":
            return _at_logged_rate(fit, scenario, truth[0].settled["like_rate"])
        return fit


def _at_logged_rate(fit: SharedFit, scenario: Scenario, rate: float) -> SharedFit:
    """A logged rate is for each slot, and who takes how many slots shows only in a trial run."""
    options = AudienceOptions(adoption=1, **scenario.audience.model_dump(include=FITTED_WITH))
    control = scenario.model_copy(update={"audience": options, "processes": {}})
    environment = Environment(partial(start, fit, control), control.rounds, control.k)
    taken = reached = 0
    for seed in range(RATE_RUNS):
        if taken >= RATE_EVENTS:
            break
        environment.reset(seed)
        browsing = Organic(environment.state.listed.audience, control.k)
        while not environment.done:
            outcome = environment.serve(browsing.recommend(environment.batch))
            taken += outcome.feedback.taken.sum()
            reached += (outcome.reached & outcome.lists.filled).sum()
    if not FEW_ENGAGEMENTS <= taken < reached:
        return fit
    shift = float(logit(rate) - logit(taken / reached))
    return replace(fit, truth=[fit.truth[0].liking_more(shift), *fit.truth[1:]])


def _recent_pace(data: Dataset) -> Counts:
    """Each user's events of late, who stand for those to come. With no times, all have one pace."""
    recent = latest_share(data, DEFAULT_HORIZON).user_counts if data.span else 0 * data.user_counts
    return recent if recent.any() else data.user_counts.clip(max=1)


def replicate(
    fit: SharedFit, scenario: Scenario, arm: Arm, seed: int, watch: Callable[[Round], object] = id
) -> Run:
    """`watch` is shown each round."""
    started = time.perf_counter()
    environment = Environment(partial(start, fit, scenario), scenario.rounds, scenario.k)
    environment.reset(seed)
    platform = make_platform(arm, scenario.k, environment.state)
    recorder = make_recorder(fit, scenario, environment.state)
    while not environment.done:
        platform.retrain(environment.log)
        for batch in environment.batches():
            platform.fold_in(environment.serve(platform.recommend(batch)).feedback.engaged)
        platform.observe(environment.last_round.impressions)
        recorder.record(environment.last_round)
        watch(environment.last_round)
    return Run.of(recorder, time.perf_counter() - started)


def start(fit: SharedFit, scenario: Scenario, seed: int) -> tuple[State, Schedule]:
    """A run as it stands before round 1."""
    log = Log(fit.history, scenario.popularity, fit.truth[0].catalogue.new, scenario.history < 1)
    catalogues, future = [own.catalogue for own in fit.truth], None
    if fit.dynamics:
        future, catalogues[-1] = fit.dynamics.draw(catalogues[-1], seed)
    state = make_state(scenario, fit.truth, catalogues, log, seed)
    if fit.dynamics:
        for inventory, goes_back in zip(state.inventories, fit.dynamics.uses_history, strict=True):
            inventory.keeps_history = goes_back
    if fit.period:
        state.clock = fit.period[1], fit.round_seconds or _round_seconds(fit, scenario)
    parts = [resolve_part(scenario, "processes", name) for name in scenario.processes]
    chosen = [part.build(state.listed.luck.of(f"process {part.name}")) for part in parts]
    return state, schedule(state, scenario.audience, scenario.k, scenario.of_people, chosen, future)


def make_state(
    scenario: Scenario,
    truth: Sequence[AudienceParameters],
    catalogues: Sequence[Catalogue],
    log: Log,
    seed: int,
) -> State:
    luck, options = RandomStream.of_seed(seed), scenario.audience
    own = truth[0].settle(options.for_people() if scenario.of_people else options)
    if own.type is None:
        audience: Any = Audience(own, luck)
    else:
        own.type.prepare_imports()
        audience = guarded(
            "audience", f"the audience {own.type}", partial(own.type.builder, own, luck)
        )
        truth = [deepcopy(truth[0]), *truth[1:]]
    listed, reading = Inventory(catalogues[0], audience, luck, bool(own.repeats)), None
    if truth[1:]:
        luck, options = luck.of("reading"), truth[1].settle(options)
        reading = Inventory(catalogues[1], Audience(options, luck), luck, bool(options.repeats))
    data, followable = truth[-1].catalogue.data, None
    if truth[-1].prominence is not None:
        follows = starting_follows(data).matrix((len(data.users), len(data.creators)))
        followable = Eligibility.apart_from(follows)
    state = State(listed, reading, log, np.ones(len(data.users), bool), followable)
    for parameters, inventory in zip(truth, state.inventories, strict=True):
        inventory.audience.join(parameters, state, inventory)
    return state


def make_platform(arm: Arm, k: int, state: State) -> Recommender | Organic:
    if arm.model is None:
        return Organic(state.listed.audience, k)
    recommender = make_recommender(arm, k, state.log, state.listed.luck)
    if issubclass(arm.model.builder, Oracle):
        cast(Oracle, recommender.model).truth = state.listed.audience
    return recommender


def make_recommender(arm: Arm, k: int, log: Log, luck: RandomStream) -> Recommender:
    """With its model fitted to the log."""
    assert arm.model
    rerankers = [
        part.build(luck.of(f"re-ranker {place}" if place else "re-ranker"))
        for place, part in enumerate(arm.rerankers)
    ]
    return Recommender(_fitted(arm.model, log, model_luck(arm.model, luck)), rerankers, k)


def model_luck(model: ComponentSpec, luck: RandomStream) -> RandomStream:
    return luck.of(f"model start {model.options.start}")


def make_recorder(fit: SharedFit, scenario: Scenario, state: State) -> Recorder:
    histories, luck, truth = [], state.listed.luck, state.listed.audience
    for inventory, segments in zip(state.inventories, fit.reference, strict=True):
        tracked = make_metrics(
            scenario, "of_counts", inventory.catalogue.data, luck, inventory.audience
        )
        repeats = inventory.keeps_history and inventory.catalogue.data.repeats > 0
        histories.append(
            [
                MetricHistory(own, scenario.rounds, tracked, bool(fit.dynamics), repeats)
                for own in segments
            ]
        )
    of_users = make_metrics(scenario, "per_user", state.listed.catalogue.data, luck, truth)
    reading = histories[1] if state.reading else []
    population = Population(state.listed.catalogue.data, state.active_now())
    types = state.items.catalogue.data.engagement_types
    return Recorder(
        histories[0], reading, of_users, population, Takings(fit.truth[0].catalogue), types
    )


def make_metrics(
    scenario: Scenario, method: str, data: Dataset, luck: RandomStream, truth: Truth | None = None
) -> dict[str, Any]:
    """Those of the scenario's further metrics that have this method, fitted to the data."""
    metrics = {}
    for part in resolve_tracked(scenario):
        if hasattr(part.builder, method):
            metric = metrics[part.name] = part.build(luck.of(f"metric {part.name}"))
            metric.truth = truth
            metric.fit(Log(data, scenario.popularity))
    return metrics


def _round_seconds(fit: SharedFit, scenario: Scenario) -> float:
    """The time in which the starting log had as many events as a round of browsing brings."""
    assert fit.period
    parameters = fit.truth[0]
    options: Any = parameters.settle(scenario.audience)
    each = options.like_rate * attention(scenario.k, options).sum()
    each = {"clicks": each, "logit": each / (1 - options.like_rate + each), "rank": 1}[
        options.choice
    ]
    events = each * parameters.activity.chance.sum() * options.visiting
    return float(events / len(parameters.catalogue.data.events) * np.ptp(fit.period))


def _fitted(part: ComponentSpec, log: Log, luck: RandomStream) -> Any:
    start = [log.data.checksum, log.popularity.model_dump(), log.partial, int(luck.key)]
    key = digest([part.fit_settings, start])
    if key not in _first_fit:
        _first_fit.clear()
        model, first_log = part.build(luck), Log(log.data, log.popularity, partial=log.partial)
        model.fit(first_log)
        _first_fit[key] = model, first_log
    model, first_log = _first_fit[key]
    try:
        # A model that kept the log gets this run's, and the data is not copied.
        model = deepcopy(model, {id(first_log): log, id(first_log.data): log.data})
    except (TypeError, RuntimeError):  # it holds a lock, say, so the next arm fits its own
        del _first_fit[key]
    model.options = part.options  # those that are not in the key may differ
    return model
