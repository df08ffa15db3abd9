"""From a scenario to the runs that it needs. All that can be refused is refused here."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from recloop.data.dataset import Dataset
from recloop.data.options import TABLES
from recloop.results.cells import Cell
from recloop.results.experiment import Experiment
from recloop.scenarios.schema.arms import Arm, resolve_arms
from recloop.scenarios.schema.files import anchored
from recloop.scenarios.schema.scenario import Scenario
from recloop.scenarios.studies.keys import digest, versions
from recloop.scenarios.studies.load import load_data
from recloop.scenarios.studies.stage import vet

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
}


@dataclass(frozen=True)
class Task:
    scenario: Scenario
    data: Dataset
    arm: Arm
    seed: int


@dataclass(frozen=True)
class Plan:
    experiment: Experiment
    tasks: dict[str, Task]
    """By key, with the arms that share a first fit next to each other."""


def make_plan(scenario: Scenario) -> Plan:
    arms = resolve_arms(scenario)
    data = load_data(scenario)
    found = vet(scenario, data, arms)

    shared = [versions()["recloop"], data.checksum, scenario.model_dump(exclude=_NOT_IN_EVERY_RUN)]
    cells, tasks = [], {}
    for arm in arms:
        for seed in range(scenario.seed, scenario.seed + scenario.seeds):
            key = digest([shared, [part.settings for part in arm.parts.values()], seed])
            cells.append(Cell(arm.name, seed, key))
            tasks[key] = Task(scenario, data, arm, seed)
    settings, tables = _resolved(scenario, arms)
    identity = digest([shared, scenario.seed])
    experiment = Experiment(identity, settings, found, versions(), cells, tables=tables)
    order = sorted(tasks, key=lambda key: (tasks[key].seed, tasks[key].arm.name))
    return Plan(experiment, {key: tasks[key] for key in order})


def _resolved(
    scenario: Scenario, arms: list[Arm]
) -> tuple[dict[str, Any], dict[str, pd.DataFrame]]:
    """Every setting, enough to rerun from the results folder, and the tables to store there."""
    sources = {role: getattr(scenario.data, role) for role in TABLES}
    if isinstance(scenario.data.source, Dataset):
        scenario = scenario.model_copy(
            update={"data": scenario.data.model_copy(update={"catalogue": "table"})}
        )
        sources = sources["source"].to_tables()
    settings = scenario.model_dump(
        exclude_none=True, exclude={"data": set(TABLES), "models": True, "rerankers": True}
    )
    tables, paths = {}, {}
    for role, source in sources.items():
        if isinstance(source, pd.DataFrame):
            paths[role] = f"data/{role}.parquet"
            tables[paths[role]] = source
        elif source is not None:
            paths[role] = anchored(source, Path.cwd())
    settings |= {"data": paths | settings["data"], "models": {}, "rerankers": {}}
    for arm in arms:
        for section, part in arm.parts.items():
            settings[section][part.name] = part.settings
    return settings, tables
