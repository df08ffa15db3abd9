"""Loading the data that a scenario names."""

from collections.abc import Mapping
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, TypeAlias

import pandas as pd

from recloop.data.assembly import assemble
from recloop.data.dataset import Dataset
from recloop.data.files import read_table
from recloop.data.movielens import read_movielens
from recloop.data.options import TABLES, DataOptions
from recloop.data.table import Table
from recloop.errors import InputError, unknown
from recloop.scenarios.schema.overrides import build_scenario
from recloop.scenarios.schema.scenario import Scenario
from recloop.scenarios.worlds.options import WorldOptions
from recloop.scenarios.worlds.registry import WORLDS

DataSource: TypeAlias = str | Path | pd.DataFrame | Dataset


def load(
    source: DataSource = "movies", *, set: Mapping[str, Any] | None = None, **options: Any
) -> Dataset:
    """Read a file, a folder or a DataFrame, or generate a synthetic world.

    `options` are those of the `[data]` table, such as `creators` or `min_rating`. `set` takes any
    dotted key of a scenario, such as `{"world.users": 5000}`.
    """
    return load_data(build_scenario({}, {"data": {"source": source, **options}}, set or {}))


def load_data(scenario: Scenario) -> Dataset:
    options, source = scenario.data, scenario.data.source
    synthetic = isinstance(source, str) and source in WORLDS
    if not synthetic and scenario.world != WorldOptions():
        raise InputError("[world] sizes a synthetic world, and the data is not one. Remove it.")
    if isinstance(source, Dataset):
        if options.model_copy(update={"source": ""}) != DataOptions().model_copy(
            update={"source": ""}
        ):
            raise InputError(
                "the data is already loaded, so give its options to recloop.load instead"
            )
        return source
    if synthetic:
        frames = resolve_name(WORLDS[source])(scenario.world)
        name, tables = source, {role: read_table(frame, source) for role, frame in frames.items()}
    elif isinstance(source, pd.DataFrame):
        name, tables = "DataFrame", {"source": read_table(source)}
    else:
        path = Path(source).expanduser()
        name, tables = path.resolve().name, _read_path(path)
    for role in TABLES[1:]:
        if (side := getattr(options, role)) is not None:
            tables[role] = read_table(side, f"data.{role}")
    return assemble(name, tables, options, synthetic, of_people=scenario.kind == "user-to-user")


def _read_path(path: Path) -> dict[str, Table]:
    if path.is_dir():
        tables = read_movielens(path)
        if tables is None:
            raise InputError(
                f"{path} holds no u.data, ratings.dat or ratings.csv. Name the log's file instead."
            )
        return tables
    if not path.exists() and str(path) == path.stem:
        raise InputError(f"no such file, and {unknown('world', str(path), WORLDS)}")
    return {"source": read_table(path)}
