"""A scenario with every setting written out, as a results folder keeps it."""

from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from recloop.data.dataset import Dataset
from recloop.data.inputs import UNUSED
from recloop.data.io.cells import read_ids
from recloop.data.io.readers import read_table
from recloop.data.io.table import Table
from recloop.data.options import ANSWERS, TABLES, TRIAL_ROLES, Columns, DataOptions
from recloop.results.experiment import StoredTable
from recloop.results.paths import with_paths
from recloop.scenarios.config.arms import Arm, ComponentSpec
from recloop.scenarios.config.files import anchored
from recloop.scenarios.config.grid import grid_points, point_at
from recloop.scenarios.config.scenario import Scenario
from recloop.scenarios.runner.cache import DatasetCache, columns_read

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
    folder = settings.pop("plugins", ".")
    if any("code_digest" in part for part in parts):
        settings["plugins"] = folder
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
    answered = any(getattr(options, role) is not None for role in ANSWERS)
    moves_likes = answered and "data.min_rating" in varied and options.like_rating is None
    if moves_likes or not varied.keys() <= _LOOSEST.keys():  # each point reads them in its own way
        return options, _as_given(given, scenario, datasets, attributes)
    data = datasets.load(point_at(scenario, {key: _LOOSEST[key](varied[key]) for key in varied})[1])
    tables = {}
    for role, frame in data.to_tables().items():
        if role in given or "source" in given:
            described = set(getattr(data, role)) if role in _DESCRIBING else set()
            used = {*(set(frame) - described), *columns_read(role, frame, attributes)}
            if role == "items" and "source" not in given:  # the log may take its values from here
                used.update(filter(None, [Table(role, frame).named(options.columns.value)]))
            tables[role] = StoredTable(frame, used)
    if "source" not in given:
        columns = _of_the_log(options.columns, data) if "trial" in given else options.columns
        return options.model_copy(update={"max_loss": 1.0, "columns": columns}), tables
    filters = {"catalogue", "core"} if varied else set()
    return DataOptions(**data.to_options() | options.model_dump(include=filters)), tables


def _of_the_log(columns: Columns, data: Dataset) -> Columns:
    """Less the names that only the trial had, since it is stored under the usual headers."""
    log = Table("", pd.DataFrame(columns=list(next(iter(data.columns.values())))))
    names = {role: name for role in TRIAL_ROLES if (name := getattr(columns, role))}
    lacking = [role for role, name in names.items() if not (name.isdecimal() or log.named(name))]
    return columns.model_copy(update=dict.fromkeys(lacking))


def _as_given(
    given: dict[str, Any], scenario: Scenario, datasets: DatasetCache, attributes: Collection[str]
) -> dict[str, StoredTable]:
    """The user's tables, less the columns and the users that no point of the grid has."""
    users, roles = set[str](), set[tuple[str, str]]()
    for _, local in grid_points(scenario):
        data = datasets.load(local)
        users.update(data.users.index)
        roles.update(pair for table in data.columns.values() for pair in table.items())
    read = {name for name, role in roles if role not in (UNUSED, "attribute")}
    tables = {}
    for role, frame in given.items():
        table = read_table(frame, role)
        keys = [name for name in table.frame if (name, "user") in roles]
        if role in ("source", "users", "ignored", *ANSWERS) and len(keys) == 1:
            frame = table.frame[np.asarray(read_ids(table, keys[0]).text().isin(users))]
        # A creator's attributes may come in the table of items.
        owners = {**dict.fromkeys(("source", *ANSWERS), ()), "items": ["items", "creators"]}.get(
            role, [role]
        )
        described = [columns_read(owner, frame, attributes) for owner in owners]
        tables[role] = StoredTable(frame, read.union(*described))
    return tables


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
