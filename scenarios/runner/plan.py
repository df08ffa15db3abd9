"""From a scenario to the runs that it needs. A scenario that cannot run is refused here."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

from recloop.agents.audience.options import FITTED_WITH
from recloop.errors import InputError
from recloop.results.attachments import Attachments
from recloop.results.cases import OFFLINE, Cell
from recloop.results.experiment import Experiment
from recloop.results.run import Run
from recloop.results.stored import StudyResults
from recloop.scenarios.config.arms import Arm
from recloop.scenarios.config.effects import check_effects
from recloop.scenarios.config.grid import Point, grid_points, labelled, stress_points
from recloop.scenarios.config.scenario import Scenario
from recloop.scenarios.runner.cache import DatasetCache, data_key, digest, versions
from recloop.scenarios.runner.memory import Size
from recloop.scenarios.runner.prepare import PreparedData, attributes_shown, prepare
from recloop.scenarios.runner.resolved import resolved

MOST_CELLS = 100_000
# Scenarios that agree on these, on their data and on `FITTED_WITH` share one preparation and fit.
_PREPARED_WITH = {
    "kind",
    "groups",
    "popularity",
    "catalogue",
    "dynamics",
    "horizon",
    "round",
    "rounds",
    "resample",
    "history",
}
# These choose which runs there are, or reach a run only through its data and its arm.
_NOT_IN_A_RUN = {
    *("name", "description", "arms", "baseline", "seeds", "seed", "grid", "decompose", "stress"),
    "budget",
    *("data", "world", "models", "rerankers", "plugins", "validation"),
}

OneRun = Callable[[Any, Scenario, Arm, int], Run]


@dataclass(frozen=True)
class Study:
    """What sets the loop and the one-shot study apart. All else is the same for both."""

    results: type[StudyResults]
    arms: Callable[[Scenario], list[Arm]]
    unread: set[str]
    """The scenario's top-level keys that its runs do not read, beyond those that no run does."""
    check: Callable[[Scenario, PreparedData], dict[str, Any]]
    """Refuses a scenario that does not suit its data, or gives the facts for the manifest."""
    share: Callable[[Scenario, PreparedData], Any]
    """Works out what its runs have in common."""
    one_run: OneRun
    attachments: Callable[["Task", PreparedData], Attachments] | None = None
    diagnostics: Callable[[Scenario, Sequence[Arm]], list[Arm]] = lambda scenario, arms: []
    """From the whole study's scenario and one point's arms, the runs that explain those."""
    in_role: Mapping[str, OneRun] = field(default_factory=dict)
    """What takes the place of `one_run` for a diagnostic."""


@dataclass(frozen=True)
class Task:
    key: str
    scenario: Scenario
    arm: Arm
    seed: int
    one_run: OneRun
    shared: str
    """Tasks that agree on this share one preparation and fit."""
    log: str
    """As `Cell.log`."""
    size: Size


@dataclass(frozen=True)
class Plan:
    study: Study
    experiment: Experiment
    tasks: list[Task]
    """Each run once, ordered so that those which share a fit are next to each other."""
    datasets: DatasetCache

    def prepare(self, task: Task) -> PreparedData:
        return prepare(task.scenario, self.datasets.load(task.scenario), self.experiment.study)


def make_plan(
    study: Study,
    scenario: Scenario,
    points: Sequence[Point] | None = None,
    datasets: DatasetCache | None = None,
) -> Plan:
    """`points` stand in for the scenario's grid. They may differ in any keys, or in mere labels."""
    command, datasets = study.results.study, datasets or DatasetCache()
    if points is None:
        stressed = scenario.stress and command == "run"
        points = stress_points(scenario) if stressed else grid_points(scenario)
    _check_count(points)
    scenarios = [local for _, local in points]
    arms = list(map(study.arms, scenarios))
    check_effects(command, scenario, scenarios)  # what needs no data is refused before it is read
    unused = check_effects(command, scenario, scenarios, datasets.load)
    keys = sorted({key for point, _ in points for key in point})
    checksum = _base_checksum(scenario, keys, datasets)
    identity = digest([_settings(study, scenario), checksum, scenario.seed, keys])

    cells: dict[str, list[list[Cell]]] = defaultdict(lambda: [[] for _ in points])
    tasks: dict[str, Task] = {}
    logs: dict[str, dict[str, Any]] = {}
    read: dict[str, frozenset[str]] = {}
    for place in sorted(range(len(points)), key=lambda place: data_key(scenarios[place])):
        point, local = points[place]
        data, settings = datasets.load(local), _settings(study, local)
        prepared = cache(partial(prepare, local, data, command))  # only if something is new here
        shown = attributes_shown(local, data)
        fitted = [
            local.model_dump(include=_PREPARED_WITH),
            local.audience.model_dump(include=FITTED_WITH),
            data.impressions and [local.k, local.audience.position_bias],
        ]
        shared, log = (
            digest([own, fitted]) for own in (data.checksum, datasets.checksum(data, shown))
        )
        for arm in [*arms[place], *study.diagnostics(scenario, arms[place])]:
            if (asked := digest([shared, settings, arm.key])) not in read:
                read[asked] = shown | prepared().check(local, arm)
                if log not in logs or arm is arms[place][0]:
                    facts = study.check(local, prepared())
                    advice = [*facts.get("advice", []), *unused]
                    logs[log] = facts | {
                        "checksum": datasets.checksum(data, shown),
                        "advice": advice,
                    }
            run = digest([settings, datasets.checksum(data, read[asked]), arm.key])
            one_run = study.in_role.get(arm.role, study.one_run)
            size = Size.of(local, data, arm, logs[log].get("dynamics", {}))
            for seed in range(local.seed, local.seed + (1 if arm.role == OFFLINE else local.seeds)):
                key = digest([run, seed])
                tasks.setdefault(key, Task(key, local, arm, seed, one_run, shared, log, size))
                cells[arm.role][place].append(
                    Cell(arm.name, seed, key, labelled(point, scenario), log)
                )

    stored, tables = resolved(scenario, arms[0], datasets, frozenset().union(*read.values()))
    by_role = {role: [cell for group in own for cell in group] for role, own in cells.items()}
    flat = by_role.pop("")
    experiment = Experiment(
        identity,
        stored,
        logs[flat[0].log],
        versions(),
        flat,
        tables=tables,
        logs=logs,
        study=command,
        diagnostics=by_role,
    )
    turns = {task.shared: turn for turn, task in enumerate(tasks.values())}
    order = sorted(tasks.values(), key=lambda task: (turns[task.shared], _first_fit(task)))
    return Plan(study, experiment, order, datasets)


def _settings(study: Study, scenario: Scenario) -> str:
    """A digest of all that decides a run's numbers, apart from its data, its arm and its seed."""
    return digest(
        [study.results.study, versions(), scenario.model_dump(exclude=_NOT_IN_A_RUN | study.unread)]
    )


def _base_checksum(scenario: Scenario, keys: list[str], datasets: DatasetCache) -> str | None:
    """Of the data before the grid changes it, which stays the same as grid values are added."""
    if "data.source" in keys:
        return None
    try:
        data = datasets.load(scenario)
    except InputError:
        if any(key.partition(".")[0] in ("data", "world") for key in keys):
            return None  # the data may be readable only with the grid's values
        raise
    return datasets.checksum(data, attributes_shown(scenario, data))


def _first_fit(task: Task) -> tuple[int, bool, str]:
    return task.seed, task.arm.role == OFFLINE, str(task.arm.model and task.arm.model.settings)


def _check_count(points: Sequence[Point]) -> None:
    count = sum((len(local.arms) + 1) * local.seeds for _, local in points)
    if count > MOST_CELLS:
        raise InputError(
            f"points x arms x seeds come to {count:,} runs; the limit is {MOST_CELLS:,}. "
            "Use fewer seeds or a coarser grid."
        )
