"""The data sets of a study, of which only one is in memory at a time."""

import pandas as pd

from recloop.data.dataset import Dataset
from recloop.errors import InputError
from recloop.scenarios.schema.scenario import Scenario
from recloop.scenarios.studies.load import load_data


class Shelf:
    def __init__(self) -> None:
        self._latest: dict[str, Dataset] = {}
        self._checksums: dict[str, str] = {}

    def load(self, scenario: Scenario) -> Dataset:
        key = data_key(scenario)
        if key not in self._latest:
            self._latest.clear()
            data = load_data(scenario)
            if self._checksums.setdefault(key, data.checksum) != data.checksum:
                raise InputError(f"{data.name} changed while the study ran. Repeat the command.")
            self._latest[key] = data
        return self._latest[key]


def data_key(scenario: Scenario) -> str:
    """Scenarios that agree on this load the same data."""
    options = [
        id(value) if isinstance(value, pd.DataFrame | Dataset) else value
        for _, value in scenario.data
    ]
    return repr([scenario.kind, options, scenario.world])
