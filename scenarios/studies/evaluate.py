"""The one-shot study: fit each arm once, and measure what it would recommend."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from recloop.agents.models.oracle import Oracle
from recloop.data.dataset import Dataset
from recloop.errors import InputError
from recloop.metrics.facts import facts
from recloop.results.evaluation import Evaluation
from recloop.results.run import Run
from recloop.scenarios.config.arms import Arm, ComponentSpec, resolve_arms, resolve_part
from recloop.scenarios.config.grid import grid_points
from recloop.scenarios.config.overrides import DEFAULT, ScenarioSource, build_scenario
from recloop.scenarios.config.scenario import Scenario
from recloop.scenarios.runner.cache import digest
from recloop.scenarios.runner.execute import execute
from recloop.scenarios.runner.load import DataSource
from recloop.scenarios.runner.plan import Study, make_plan
from recloop.scenarios.runner.prepare import PreparedData
from recloop.scenarios.studies.engagement import EngagementSplit
from recloop.scenarios.studies.splits import ListSplit, Split

_FORMS: dict[str, Any] = {"lists": ListSplit, "engagement": EngagementSplit}
_TUNING_METRICS = {"lists": ("precision", "recall", "ndcg"), "engagement": ("pr_auc", "rce")}
# Arms that share a seed share its split, and what was tuned on it. Each process keeps its latest.
_latest: dict[str, tuple[Split, dict[str, Any]]] = {}


def evaluate(
    scenario: ScenarioSource = DEFAULT,
    *,
    data: DataSource | None = None,
    arms: Sequence[str] | None = None,
    grid: Mapping[str, Sequence[Any]] | None = None,
    tune: Mapping[str, Sequence[Any]] | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    set: Mapping[str, Any] | None = None,
    out: str | Path | bool = False,
    progress: bool = True,
    **settings: Any,
) -> Evaluation:
    """Fit each arm once on part of the log, and measure its accuracy and bias on the rest.

    The arguments are those of `run`, but `seeds`, each with its own split, defaults to 1. `grid`
    and `tune` both map dotted keys to values: every point of a grid is tested and reported, while
    tuning picks one on a validation split.
    """
    asked = {"data.source": data, "arms": arms, "grid": grid or None, "evaluate.tune": tune or None}
    built = build_scenario(scenario, asked, settings, set or {})
    for key in built.evaluate.tune.keys() & built.grid.keys():
        raise InputError(f"{key} is both tuned and in the grid. Choose one.")
    for key in built.evaluate.tune.keys() & built.origin.changed:
        raise InputError(f"{key} is both tuned and set. Choose one.")
    if "seeds" not in built.model_fields_set:
        built = built.model_copy(update={"seeds": 1})
    if jobs is None and built.seeds == 1 and not built.grid:
        jobs = 1  # the arms share a split and a fit, so more processes would only repeat them
    try:
        return execute(make_plan(EVALUATE, built), jobs, cluster, out, progress)
    finally:
        _latest.clear()


def _arms(scenario: Scenario) -> list[Arm]:
    """The control is left out: it needs an audience, and here there is none."""
    arms = [arm for arm in resolve_arms(scenario) if arm.model]
    options, metrics = scenario.evaluate, _TUNING_METRICS[scenario.evaluate.form]
    if not arms:
        raise InputError("evaluate needs an arm with a model, as in --arm als")
    if options.tune_by not in (None, *metrics):
        raise InputError(
            f'evaluate.tune_by = "{options.tune_by}" is not measured on {options.form}. '
            f"Choices: {', '.join(metrics)}"
        )
    if options.in_sample and options.form != "lists":
        raise InputError('evaluate.in_sample needs evaluate.form = "lists"')
    for arm in arms:
        if arm.model and issubclass(arm.model.builder, Oracle):
            raise InputError("oracle asks the simulated audience, which evaluate does not have")
        if arm.rerankers and options.form == "engagement":
            raise InputError(
                f'arm "{arm.name}": predicting engagement makes no lists to re-rank. '
                'Leave it out with --arm, or set evaluate.form = "lists"'
            )
    lowest = options.in_sample_min_rating
    arms = [
        replace(arm, tuning=_tuning(scenario, arm), min_rating=lowest.get(arm.name)) for arm in arms
    ]
    tuned = {key for arm in arms for values, _ in arm.tuning for key in values}
    for key in options.tune.keys() - tuned:
        raise InputError(f"evaluate.tune: {key} is not an option of any arm's model")
    return arms


def _tuning(scenario: Scenario, arm: Arm) -> list[tuple[dict[str, Any], ComponentSpec]]:
    """Each combination of values to try, with the model that has them."""
    assert arm.model
    own = f"models.{arm.model.name}.", f"models.{arm.model.type}."
    grid = {key: values for key, values in scenario.evaluate.tune.items() if key.startswith(own)}
    points = grid_points(scenario.model_copy(update={"grid": grid})) if grid else []
    return [(values, resolve_part(local, "models", arm.model.name)) for values, local in points]


def _check(scenario: Scenario, prepared: PreparedData) -> dict[str, Any]:
    data, options = _log(scenario, prepared), scenario.evaluate
    ratings = data.events.ratings
    for lowest in options.in_sample_min_rating.values() if options.in_sample else ():
        if ratings is None or ratings.max() < lowest:
            raise InputError(
                f"evaluate.in_sample_min_rating: the log has no rating of {lowest:g} or more"
            )
    _split(data, scenario, scenario.seed)  # one that cannot be made is refused before any work
    return facts(data, scenario.popularity)


def _log(scenario: Scenario, prepared: PreparedData) -> Dataset:
    """The log of what is recommended. For people, that is the follows, which have no rating."""
    data = prepared.listed.data
    return replace(data, events=replace(data.events, ratings=None)) if prepared.people else data


def _split(data: Dataset, scenario: Scenario, seed: int) -> tuple[Split, dict[str, Any]]:
    key = digest(
        [data.checksum, seed, scenario.model_dump(exclude={"data", "models", "rerankers", "grid"})]
    )
    if key not in _latest:
        _latest.clear()
        _latest[key] = _FORMS[scenario.evaluate.form](scenario, data, seed), {}
    return _latest[key]


def _measure(data: Dataset, scenario: Scenario, arm: Arm, seed: int) -> Run:
    (split, tuned), rows = _split(data, scenario, seed), []
    if tried := [(own.name, own.settings, own.fit_settings) for _, own in arm.tuning]:
        if (key := digest(tried)) not in tuned:
            tuned[key] = _tune(
                scenario, arm, _FORMS[scenario.evaluate.form](scenario, split.training, seed)
            )
        model, rows = tuned[key]
        arm = replace(arm, model=model)
    found = split.measure(arm)
    if scenario.evaluate.in_sample:
        if arm.min_rating is not None and data.events.ratings is not None:
            data = replace(data, events=data.events[data.events.ratings >= arm.min_rating])
        found += ListSplit(scenario, data, seed, in_sample=True).measure(arm)
    arrays, measurements = {}, []
    for place, own in enumerate(found):
        metrics = {
            name: (float(value.value), float(value.raw)) for name, value in own.metrics.items()
        }
        where = {"place": place, "level": own.segment.level, "group": own.segment.group}
        about = {"target": own.target, "design": own.design, "remarks": own.remarks}
        measurements.append(where | about | {"metrics": metrics})
        if own.segment.group == "all":
            arrays[f"counts-{place}"] = np.sort(own.counts.counts)[::-1]
            arrays[f"raw-{place}"] = own.counts.rates
    return Run(
        arrays | {"notes": np.array(json.dumps({"measurements": measurements, "tuning": rows}))}
    )


def _tune(
    scenario: Scenario, arm: Arm, validation: Split
) -> tuple[ComponentSpec, list[dict[str, Any]]]:
    """The best model on a split of the training data, with no re-ranker; and a row for each."""
    metric, values = scenario.evaluate.tune_by or _TUNING_METRICS[scenario.evaluate.form][0], []
    for _, model in arm.tuning:
        found = validation.measure(Arm(model.name, model))
        overall = [own.metrics for own in found if own.segment.group == "all"]
        values.append(float(np.mean([own[metric].value for own in overall if metric in own])))
    best = int(np.argmax(np.nan_to_num(values, nan=-np.inf)))
    return arm.tuning[best][1], [
        {"model": model.name, **point, "metric": metric, "value": value, "chosen": place == best}
        for place, ((point, model), value) in enumerate(zip(arm.tuning, values, strict=True))
    ]


_OF_THE_LOOP = {"rounds", "round", "history", "audience", "catalogue", "processes"}
EVALUATE = Study(Evaluation, _arms, _OF_THE_LOOP, _check, _log, _measure)
