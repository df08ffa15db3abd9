"""What decides whether work can be reused: digests, versions, and the data sets of a study."""

import json
from collections.abc import Collection
from dataclasses import replace
from functools import cache
from hashlib import sha256
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from platform import python_version
from typing import Any

import pandas as pd

from recloop.agents.base import installed
from recloop.data.dataset import Dataset
from recloop.errors import InputError
from recloop.scenarios.config.scenario import Scenario
from recloop.scenarios.runner.load import load_data

_PACKAGES = ("recloop", "recloop.agents", "recloop.scenarios")
_LIBRARIES = ("numpy", "scipy", "pandas", "numba")


def digest(value: Any) -> str:
    return sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:24]


@cache
def versions() -> dict[str, str]:
    """recloop's version ends in a digest of its source, so edited code never meets stored runs."""
    folders = [Path(import_module(name).__path__[0]) for name in _PACKAGES]
    modules = {path.resolve() for folder in folders for path in folder.rglob("*.py")}
    sources = sorted(sha256(path.read_bytes()).hexdigest() for path in modules)
    found = {"recloop": f"{version('recloop')}+{digest(sources)[:8]}", "python": python_version()}
    return found | installed(_LIBRARIES)


class DatasetCache:
    """Holds only one data set at a time."""

    def __init__(self) -> None:
        self._latest: dict[str, Dataset] = {}
        self._checksums: dict[str, str] = {}
        self._partial: dict[tuple[str, frozenset[str]], str] = {}

    def checksum(self, data: Dataset, attributes: frozenset[str]) -> str:
        """Of the log and these columns, so that one which a run does not read cannot change it."""
        if (key := (data.checksum, attributes)) not in self._partial:
            tables = {role: getattr(data, role) for role in ("users", "items", "creators")}
            kept = {role: own[columns_read(role, own, attributes)] for role, own in tables.items()}
            whole = all(kept[role].shape == tables[role].shape for role in tables)
            self._partial[key] = (data if whole else replace(data, **kept)).checksum
        # The same rows mean more to the audience as a whole record than as a sample.
        return digest([self._partial[key], True]) if data.impressions else self._partial[key]

    def load(self, scenario: Scenario) -> Dataset:
        key = data_key(scenario)
        if key not in self._latest:
            self._latest.clear()
            data = load_data(scenario)
            if self._checksums.setdefault(key, data.checksum) != data.checksum:
                raise InputError(f"{data.name} changed while the study ran. Repeat the command.")
            self._latest[key] = data
        return self._latest[key]


def columns_read(role: str, table: pd.DataFrame, attributes: Collection[str]) -> list[str]:
    return [name for name in table if name in attributes or f"{role}.{name}" in attributes]


def data_key(scenario: Scenario) -> str:
    """Scenarios that agree on this load the same data."""
    options = [
        id(value) if isinstance(value, pd.DataFrame | Dataset) else value
        for _, value in scenario.data
    ]
    return repr([scenario.kind, options, scenario.world])
