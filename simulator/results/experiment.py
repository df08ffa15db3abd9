"""What was run, on what: the content of a results folder's manifest."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import pandas as pd

from recloop.results.cells import Cell, merge_cells

FORMAT_VERSION = 1
_COMPONENTS = ("models", "rerankers")


@dataclass(frozen=True)
class Experiment:
    identity: str
    """A digest of the data, the code and the settings, apart from arms, seeds and grid values."""
    scenario: Mapping[str, Any]
    data: Mapping[str, Any]
    """Facts about the starting log, with its checksum."""
    versions: Mapping[str, str]
    cells: list[Cell]
    timings: Mapping[str, float] = field(default_factory=dict)
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    """Data that came with no file, by the path in the results folder that the scenario gives it."""

    @property
    def grid(self) -> list[str]:
        return list(self.scenario.get("grid", {}))

    @property
    def level(self) -> str:
        """The level of what is recommended."""
        return "creator" if self.scenario["kind"] == "user-to-user" else "item"

    def difference_from(self, stored: "Experiment") -> str | None:
        """Why the two are not one experiment, or None if they are."""
        if self.data["checksum"] != stored.data["checksum"]:
            return "other data"
        if self.versions["recloop"] != stored.versions["recloop"]:
            return "another version of recloop"
        if self.identity != stored.identity:
            return "other settings"
        for section in _COMPONENTS:
            for name, settings in self.scenario[section].items():
                if stored.scenario[section].get(name, settings) != settings:
                    return f"other settings for {name}"
        keys = {cell.place: cell.key for cell in stored.cells}
        for cell in self.cells:
            if keys.get(cell.place, cell.key) != cell.key:
                return f"other data or code for {cell.arm}"
        return None

    def extending(self, stored: "Experiment") -> "Experiment":
        """This experiment, with the arms, seeds and grid values that were stored before it."""
        old, scenario = stored.scenario, dict(self.scenario)
        scenario["arms"] = list(dict.fromkeys([*old["arms"], *scenario["arms"]]))
        scenario["seeds"] = max(old["seeds"], scenario["seeds"])
        for section in _COMPONENTS:
            scenario[section] = {**old[section], **scenario[section]}
        if self.grid:
            scenario["grid"] = {
                key: [
                    *old["grid"][key],
                    *(value for value in values if value not in old["grid"][key]),
                ]
                for key, values in scenario["grid"].items()
            }
        return replace(self, scenario=scenario, cells=merge_cells(stored.cells, self.cells))

    def to_manifest(self) -> dict[str, Any]:
        return {"format_version": FORMAT_VERSION} | {
            name: value
            for name, value in asdict(replace(self, tables={})).items()
            if name != "tables"
        }

    @classmethod
    def from_manifest(cls, manifest: Mapping[str, Any]) -> "Experiment":
        plain = {
            name: manifest[name] for name in ("identity", "scenario", "data", "versions", "timings")
        }
        return cls(cells=[Cell(**cell) for cell in manifest["cells"]], **plain)
