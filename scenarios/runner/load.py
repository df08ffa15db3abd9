"""Loading the data that a scenario names."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, TypeAlias

import pandas as pd

from recloop.data.dataset import Dataset
from recloop.data.downloads import DATA_SETS, fetched
from recloop.data.inputs import ListedIds
from recloop.data.interactions import Interactions
from recloop.data.options import DataOptions
from recloop.data.sources import read_sources
from recloop.errors import InputError, unknown
from recloop.scenarios.config.effects import check_effects
from recloop.scenarios.config.overrides import build_scenario
from recloop.scenarios.config.scenario import Scenario
from recloop.scenarios.synthetic import WORLDS, WORLDS_OF_PEOPLE, WorldOptions

DataSource: TypeAlias = str | Path | pd.DataFrame | Dataset


def load(
    source: DataSource = "movies",
    *,
    kind: str | None = None,
    set: Mapping[str, Any] | None = None,
    **options: Any,
) -> Dataset:
    """Read a file, a folder, a table in memory or a named data set, or generate a synthetic world.

    With `kind="user-to-user"`, a log that names no creators is read as who engaged with whom.
    `options` are those of the `[data]` table, such as `creators` or `min_rating`. `set` takes any
    dotted key of a scenario, such as `{"world.users": 5000}`.
    """
    data = {key: value for key, value in options.items() if value is not None} | {"source": source}
    scenario = build_scenario({}, {"kind": kind, "data": data}, set or {}, plugins=False)
    return load_for("load", scenario)[0]


def load_for(command: str, scenario: Scenario) -> tuple[Dataset, list[str]]:
    """For a command that needs no plan: the data, and a note on any settings that go unused."""
    check_effects(command, scenario)
    data = load_data(scenario)
    return data, check_effects(command, scenario, load=lambda _: data)


def load_data(scenario: Scenario, listed: Interactions | None = None) -> Dataset:
    """With `listed`, the data set also holds the users and items that only those lists name."""
    options, source = scenario.data, scenario.data.source
    synthetic = isinstance(source, str) and source in WORLDS
    if not synthetic and scenario.world != WorldOptions():
        raise InputError("[world] sizes a synthetic world, and the data is not one. Remove it.")
    of_people = scenario.of_people
    lists = None if listed is None else ListedIds(listed, of_people, options.max_loss)
    read = partial(read_sources, of_people=of_people, listed=lists)
    if isinstance(source, Dataset):
        of_lists = DataOptions(max_loss=options.max_loss)
        if options.model_copy(update={"source": of_lists.source}) != of_lists:
            raise InputError(
                "the data is already loaded, so give its options to recloop.load instead"
            )
        answered = (source.likes or source.trial) and not source.bare
        if answered and source.answers_of_people != of_people:
            raise InputError(
                f"the likes or the trial of {source.name} were read for another kind. "
                f'Give kind="{scenario.kind}" to recloop.load too'
            )
        if listed is None:
            return source
        stored = DataOptions(**source.to_options())
        data = read(source.name, source.to_tables(), stored, source.synthetic)
        return replace(data, left_out=source.left_out, read_as=source.read_as)
    if synthetic:
        if options.people is None:
            options = options.model_copy(update={"people": source in WORLDS_OF_PEOPLE})
        if options.ignored is None and options.impressions is None:
            options = options.model_copy(update={"impressions": False})  # a world only samples them
        return read(source, resolve_name(WORLDS[source])(scenario.world), options, synthetic)
    if isinstance(source, pd.DataFrame):
        return read("DataFrame", {"source": source}, options)
    path = Path(source).expanduser()
    if source in DATA_SETS and not path.exists():
        with fetched(source, with_directors=options.creators is None) as sources:
            return read(source, sources, options)
    if source == path.stem and not path.exists():
        raise InputError(f"no such file, and {unknown('data set', source, [*WORLDS, *DATA_SETS])}")
    return read(path.resolve().name, {"source": path}, options)
