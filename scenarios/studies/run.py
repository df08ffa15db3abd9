"""Running a scenario's arms and seeds, at one point or over a grid."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from recloop.errors import InputError
from recloop.metrics.definitions import split_half_gap
from recloop.metrics.facts import facts, telling_words
from recloop.results.attachments import VALIDATION, Attachments, names_path, pack_names, unit_names
from recloop.results.cases import OFFLINE, TWIN
from recloop.results.folder import SCENARIO
from recloop.results.results import Results, Rows
from recloop.scenarios.config.arms import diagnostics, resolve_arms
from recloop.scenarios.config.grid import check_size
from recloop.scenarios.config.overrides import DEFAULT, ScenarioSource, build_scenario
from recloop.scenarios.config.scenario import Scenario
from recloop.scenarios.runner.diagnostics import offline, twin
from recloop.scenarios.runner.execute import execute
from recloop.scenarios.runner.load import DataSource
from recloop.scenarios.runner.loop import SharedFit, replicate
from recloop.scenarios.runner.plan import Study, Task, make_plan
from recloop.scenarios.runner.prepare import PreparedData, advice
from recloop.scenarios.runner.replay import replay
from recloop.scenarios.studies.validate import fit_check


def run(
    scenario: ScenarioSource = DEFAULT,
    *,
    data: DataSource | None = None,
    arms: Sequence[str] | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    set: Mapping[str, Any] | None = None,
    out: str | Path | bool = False,
    progress: bool = True,
    **settings: Any,
) -> Results:
    """Run the feedback loop for every arm and seed of a scenario.

    `scenario` is a bundled name, a TOML file or a dictionary. `set` changes it by dotted key, as
    in `{"audience.adoption": 0.8}`, and other keywords change its top level, as in `rounds=10`.
    `out` is a folder to store the results in, or True for one under `outputs/`; runs that are
    already there are not repeated. `jobs` defaults to as many cores as memory allows, and
    `cluster` is the address of a Dask scheduler to use instead; neither changes a number.

    If runs fail, the others finish, and `RunError` is raised with those as its `results`.
    """
    built = build_scenario(scenario, {"data.source": data, "arms": arms}, settings, set or {})
    return execute(make_plan(LOOP, built), jobs, cluster, out, progress)


def sweep(
    scenario: ScenarioSource = DEFAULT,
    grid: Mapping[str, Iterable[Any]] | None = None,
    *,
    out: str | Path | bool = True,
    **options: Any,
) -> Results:
    """`run` at every combination of the grid's values, as in `{"rerankers.cp.weight": [0.5, 1]}`.

    `grid` adds to the scenario's own `[grid]`, and the other keywords are those of `run`. A sweep
    is stored under `outputs/` unless `out` says otherwise, so that it can be stopped and extended.
    """
    if grid is not None and not isinstance(grid, Mapping):
        raise InputError('grid should map keys to lists of values, as in {"k": [5, 10]}')
    check_size(grid or {})
    if not grid and not build_scenario(scenario, options.get("set") or {}).grid:
        raise InputError(
            "a sweep needs a grid, such as --grid audience.adoption=0.2,0.8 or a [grid] table"
        )
    return run(scenario, grid=grid, out=out, **options)


def replay_stored(folder: Path, key: str) -> Rows:
    """The key may be of another version, so the run is found by its place in the study."""
    results, plan = Results.open(folder), make_plan(LOOP, build_scenario(folder / SCENARIO))
    places = {cell.place for cell in results.experiment.cells if cell.key == key}
    keys = {key, *(cell.key for cell in plan.experiment.cells if cell.place in places)}
    if task := next((task for task in plan.tasks if task.key in keys), None):
        return replay({key: task}, results.open_run, key)
    raise InputError(f"{folder / SCENARIO} does not describe this run, so it cannot be repeated")


def _check(scenario: Scenario, prepared: PreparedData) -> dict[str, Any]:
    data, new_items = prepared.loaded, bool(prepared.listed.new.any() or prepared.timeline)
    found = facts((prepared.items or prepared.listed).at_start(), scenario.popularity)
    if prepared.people:
        follows = prepared.people.at_start()
        gap = split_half_gap(follows.item_counts)
        found |= {"follows": len(follows.events), "split_half_gap": gap, "seconds": follows.span}
    if prepared.items and data.events.types is not None:
        counts = np.array(data.events.type_counts(len(data.engagement_types)))
        shares = (counts / np.sum(counts)).tolist()
        found["engagement_mix"] = dict(zip(data.engagement_types, shares, strict=True))
    if prepared.timeline:
        lived, listed = prepared.lived(scenario), prepared.answers_for(prepared.listed)
        found["dynamics"] = {
            "round_seconds": prepared.round_seconds if lived.span else None,
            "events": round(prepared.timeline.growth * len(lived.events)),
            "like_rate": listed.settle(scenario.audience, scenario.k, True).like_rate,
            "repeat_share": lived.repeats / len(lived.events),
        }
    return found | {
        "new_items": new_items,
        "choice": scenario.audience.choice,
        "words": telling_words(data),
        "advice": advice(scenario, prepared),
        "calibration": [
            note
            for own in filter(None, (prepared.people, prepared.items))
            for note in prepared.answers_for(own).notes(
                scenario.audience, scenario.k, bool(prepared.timeline)
            )
        ],
    }


def _attachments(task: Task, prepared: PreparedData) -> Attachments:
    names = unit_names(prepared.items or prepared.listed, prepared.listed)
    return {
        names_path(task.log): partial(pack_names, names),
        VALIDATION: fit_check(task.scenario, prepared.loaded),
    }


LOOP = Study(
    Results,
    resolve_arms,
    {"evaluate"},
    _check,
    SharedFit.of,
    replicate,
    _attachments,
    diagnostics,
    {TWIN: twin, OFFLINE: offline},
)
