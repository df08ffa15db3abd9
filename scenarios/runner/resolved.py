"""A scenario with every setting written out, as a results folder keeps it."""

from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from recloop.data.dataset import Dataset
from recloop.data.inputs import UNUSED
from recloop.data.options import TABLES, DataOptions
from recloop.results.experiment import StoredTable
from recloop.results.paths import with_paths
from recloop.scenarios.config.arms import Arm, ComponentSpec
from recloop.scenarios.config.files import anchored
from recloop.scenarios.config.grid import grid_points, point_at
from recloop.scenarios.config.scenario import Scenario
from recloop.scenarios.runner.cache import DatasetCache

_DESCRIBING = ("users", "items", "creators")
# Of a grid's values, the one that keeps all the rows that the others do.
_LOOSEST: dict[str, Any] = {
    "data.sample": max,
    "data.core": min,
    "data.min_rating": min,
    "data.min_weight": min,
    "data.confidence": min,
}


def resolved(
    scenario: Scenario, arms: Sequence[Arm], datasets: DatasetCache, attributes: Collection[str]
) -> tuple[dict[str, Any], dict[str, StoredTable]]:
    """Every setting, enough to rerun from the results folder, and the tables to store there."""
    options, tables = _stored_data(scenario, datasets, attributes)
    settings = scenario.model_dump(exclude_none=True, exclude={"data", "models", "rerankers"})
    parts = [
        *scenario.models.values(),
        *scenario.rerankers.values(),
        *scenario.metrics.values(),
        *scenario.processes.values(),
        settings["audience"],
    ]
    if not any("code_digest" in part for part in parts):
        settings.pop("plugins", None)
    files = {role: own for role in TABLES if isinstance(own := getattr(options, role), str)}
    settings["data"] = files | options.model_dump(exclude_none=True, exclude=set(TABLES))
    settings = with_paths(settings, partial(anchored, folder=Path.cwd()))
    settings["data"] |= {role: f"data/{role}.parquet" for role in tables}
    settings |= {"models": {}, "rerankers": {}}
    # Over a grid, the twins that `decompose` adds are made afresh at each point.
    for arm in (arm for arm in arms if arm.name in scenario.arms or not scenario.grid):
        for part in arm.parts:
            settings[part.section][part.name] = _outside_the_grid(scenario, part)
    return settings, {settings["data"][role]: table for role, table in tables.items()}


def _stored_data(
    scenario: Scenario, datasets: DatasetCache, attributes: Collection[str]
) -> tuple[DataOptions, dict[str, StoredTable]]:
    """Tables that came with no file are stored as they were loaded, so with no unused row."""
    options = scenario.data
    given = {role: getattr(options, role) for role in TABLES}
    given = {role: own for role, own in given.items() if isinstance(own, pd.DataFrame | Dataset)}
    if not given:
        return options, {}
    varied = {key: own for key, own in scenario.grid.items() if key.startswith("data.")}
    if not varied.keys() <= _LOOSEST.keys():  # each point reads them in its own way
        read = [datasets.load(local).columns.values() for _, local in grid_points(scenario)]
        roles = [pair for tables in read for table in tables for pair in table.items()]
        used = {*attributes, *(name for name, role in roles if role not in (UNUSED, "attribute"))}
        return options, {role: StoredTable(frame, used) for role, frame in given.items()}
    data = datasets.load(point_at(scenario, {key: _LOOSEST[key](varied[key]) for key in varied})[1])
    unused = {key.partition(".")[2] for key in data.attribute_keys()} - set(attributes)
    tables = {
        role: StoredTable(frame, set(frame) - (unused if role in _DESCRIBING else set()))
        for role, frame in data.to_tables().items()
        if role in given or "source" in given
    }
    if "source" not in given:
        return options.model_copy(update={"max_loss": 1.0}), tables
    filters = {"catalogue", "core"} if varied else set()
    return DataOptions(**data.to_options() | options.model_dump(include=filters)), tables


def _outside_the_grid(scenario: Scenario, part: ComponentSpec) -> dict[str, Any]:
    """The part's settings, less those that the grid gives it, directly or through its type."""
    section = part.section
    own = getattr(scenario, section).get(part.name, {})
    if f"{section}.{part.name}.type" in scenario.grid:
        return dict(own)
    return {
        option: value
        for option, value in part.settings.items()
        if f"{section}.{part.name}.{option}" not in scenario.grid
        and (option in own or f"{section}.{part.type}.{option}" not in scenario.grid)
    }
