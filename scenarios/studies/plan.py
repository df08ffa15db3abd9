"""From a scenario to the runs that it needs. All that can be refused is refused here."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from recloop.data.dataset import Dataset
from recloop.errors import InputError
from recloop.results.cells import Cell
from recloop.results.experiment import Experiment
from recloop.scenarios.schema.arms import Arm, resolve_arms
from recloop.scenarios.schema.effects import check_effects
from recloop.scenarios.schema.grid import Point, grid_points, labelled
from recloop.scenarios.schema.scenario import Scenario
from recloop.scenarios.studies.keys import checksum_with, digest, installed, versions
from recloop.scenarios.studies.memory import Size
from recloop.scenarios.studies.resolved import resolved
from recloop.scenarios.studies.shelf import Shelf, data_key
from recloop.scenarios.studies.stage import attributes_shown, stage_settings, vet

MOST_CELLS = 100_000

# These choose which runs there are, or reach a run only through its data and its arm.
_NOT_IN_EVERY_RUN = {
    "name",
    "description",
    "arms",
    "baseline",
    "seeds",
    "seed",
    "data",
    "world",
    "models",
    "rerankers",
    "grid",
    "decompose",
    "stress",
    "plugins",
    "evaluate",
    "validation",
}


@dataclass(frozen=True)
class Task:
    key: str
    scenario: Scenario
    arm: Arm
    seed: int
    stage: str
    """Tasks that agree on this share one `Stage`."""
    log: str
    """As `Cell.log`."""
    size: Size


@dataclass(frozen=True)
class Plan:
    experiment: Experiment
    tasks: list[Task]
    """Each run once, with those that share a stage, and then a first fit, next to each other."""
    shelf: Shelf


def make_plan(scenario: Scenario, points: Sequence[Point] | None = None) -> Plan:
    """`points` stand in for the scenario's grid. They may differ in any keys, or in mere labels."""
    points = grid_points(scenario) if points is None else points
    _check_count(points)
    arms = [resolve_arms(local) for _, local in points]
    scenarios = [local for _, local in points]
    unused = check_effects("run", scenario, scenarios)
    keys = list(dict.fromkeys(key for point, _ in points for key in point))
    shelf = Shelf()
    if len(set(map(data_key, scenarios))) == 1:
        unused = check_effects("run", scenario, scenarios, shelf.load(scenarios[0]))
    identity = [_shared(scenario, _base_checksum(scenario, keys, shelf)), scenario.seed]

    cells: list[list[Cell]] = [[] for _ in points]
    tasks: dict[str, Task] = {}
    logs: dict[str, dict[str, Any]] = {}
    stages: dict[str, int] = {}
    checksums: dict[tuple[str, frozenset[str]], str] = {}
    vetted: dict[str, set[str]] = {}

    def checksum(data: Dataset, attributes: set[str]) -> str:
        if (key := (data.checksum, frozenset(attributes))) not in checksums:
            checksums[key] = checksum_with(data, attributes)
        return checksums[key]

    for place in sorted(range(len(points)), key=lambda place: data_key(points[place][1])):
        point, local = points[place]
        data = shelf.load(local)
        shown = attributes_shown(local, data)
        stage, log = (
            digest([own, stage_settings(local)]) for own in (data.checksum, checksum(data, shown))
        )
        stages.setdefault(stage, len(stages))
        shared = digest(_shared(local, None))
        own = {arm.name: digest([stage, shared, _parts(arm)]) for arm in arms[place]}
        if new := [arm for arm in arms[place] if own[arm.name] not in vetted]:
            facts, read = vet(local, data, new)
            logs[log] = facts | {
                "checksum": checksum(data, shown),
                "advice": facts["advice"] + unused,
            }
            vetted |= {own[name]: attributes for name, attributes in read.items()}
        for arm in arms[place]:
            settings = digest([shared, checksum(data, shown | vetted[own[arm.name]]), _parts(arm)])
            size = Size.of(local, data, arm)
            for seed in range(local.seed, local.seed + local.seeds):
                key = digest([settings, seed])
                tasks.setdefault(key, Task(key, local, arm, seed, stage, log, size))
                cells[place].append(Cell(arm.name, seed, key, labelled(point, scenario), log))

    stored, tables = resolved(
        scenario, arms[0], shelf, {name for _, own in checksums for name in own}
    )
    experiment = Experiment(
        digest([*identity, sorted(keys)]),
        stored,
        logs[cells[0][0].log],
        versions(),
        [cell for group in cells for cell in group],
        tables=tables,
        logs=logs,
    )
    order = sorted(tasks.values(), key=lambda task: (stages[task.stage], _first_fit(task)))
    return Plan(experiment, order, shelf)


def _shared(scenario: Scenario, checksum: str | None) -> list[Any]:
    return [versions(), checksum, scenario.model_dump(exclude=_NOT_IN_EVERY_RUN)]


def _parts(arm: Arm) -> list[Any]:
    return [[part.settings, installed(part.builder.libraries)] for part in arm.parts.values()]


def _base_checksum(scenario: Scenario, keys: list[str], shelf: Shelf) -> str | None:
    """Of the data before the grid changes it, which stays the same as grid values are added."""
    if "data.source" in keys:
        return None
    try:
        data = shelf.load(scenario)
    except InputError:
        if any(key.partition(".")[0] in ("data", "world") for key in keys):
            return None  # the data may be readable only with the grid's values
        raise
    return checksum_with(data, attributes_shown(scenario, data))


def _first_fit(task: Task) -> tuple[int, str]:
    return task.seed, str(task.arm.model and task.arm.model.settings)


def _check_count(points: Sequence[Point]) -> None:
    count = sum((len(local.arms) + 1) * local.seeds for _, local in points)
    if count > MOST_CELLS:
        raise InputError(
            f"points x arms x seeds come to {count:,} runs; the limit is {MOST_CELLS:,}. "
            "Use fewer seeds or a coarser grid."
        )
