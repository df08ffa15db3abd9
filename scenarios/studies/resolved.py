"""A scenario with every setting written out, as a results folder keeps it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from recloop.data.dataset import Dataset
from recloop.data.options import TABLES, DataOptions
from recloop.results.experiment import StoredTable
from recloop.results.paths import with_paths
from recloop.scenarios.schema.arms import Arm, Part
from recloop.scenarios.schema.files import anchored
from recloop.scenarios.schema.scenario import Scenario


@dataclass
class Usage:
    """What a study used of its data, at any point of its grid."""

    attributes: set[str] = field(default_factory=set)

    def add(self, data: Dataset, attributes: set[str]) -> None:
        self.attributes |= attributes


def resolved(
    scenario: Scenario, arms: Sequence[Arm], usage: Usage
) -> tuple[dict[str, Any], dict[str, StoredTable]]:
    """Every setting, enough to rerun from the results folder, and the tables to store there."""
    sources = {role: getattr(scenario.data, role) for role in TABLES}
    if isinstance(scenario.data.source, Dataset):
        scenario = scenario.model_copy(
            update={"data": DataOptions(**sources["source"].to_options())}
        )
        sources = sources["source"].to_tables()
    settings = scenario.model_dump(
        exclude_none=True, exclude={"data": set(TABLES), "models": True, "rerankers": True}
    )
    parts = [
        *scenario.models.values(),
        *scenario.rerankers.values(),
        *scenario.metrics.values(),
        settings["audience"],
    ]
    if not any("code_digest" in part for part in parts):
        settings.pop("plugins", None)
    tables, paths, here = {}, {}, partial(anchored, folder=Path.cwd())
    for role, source in sources.items():
        if isinstance(source, pd.DataFrame):
            paths[role] = f"data/{role}.parquet"
            tables[paths[role]] = StoredTable(source, list(source))
        elif source is not None:
            paths[role] = here(source)
    settings |= {
        "data": settings["data"],
        "models": {},
        "rerankers": {},
        "grid": scenario.grid,
    }
    settings = with_paths(settings, here)
    settings["data"] = paths | settings["data"]
    # Over a grid, the twins that `decompose` adds are made afresh at each point.
    for arm in (arm for arm in arms if arm.name in scenario.arms or not scenario.grid):
        for section, part in arm.parts.items():
            settings[section][part.name] = _outside_the_grid(scenario, section, part)
    return settings, tables


def _outside_the_grid(scenario: Scenario, section: str, part: Part) -> dict[str, Any]:
    """The part's settings, less those that the grid gives it, directly or through its type."""
    own = getattr(scenario, section).get(part.name, {})
    if f"{section}.{part.name}.type" in scenario.grid:
        return dict(own)
    return {
        option: value
        for option, value in part.settings.items()
        if f"{section}.{part.name}.{option}" not in scenario.grid
        and (option in own or f"{section}.{part.type}.{option}" not in scenario.grid)
    }
