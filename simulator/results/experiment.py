"""What was run, on what: the content of a results folder's manifest."""

from collections.abc import Callable, Collection, Mapping
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import reduce
from hashlib import sha256
from pathlib import Path
from typing import Any

import pandas as pd

from recloop.errors import unknown
from recloop.results.cases import TWIN, Cell, canonical, model_of
from recloop.results.paths import shareable

FORMAT_VERSION = 1
_COMPONENTS = ("models", "rerankers")


@dataclass(frozen=True)
class StoredTable:
    """The rows of a user's table that a study read, and which of its columns the study used."""

    rows: pd.DataFrame
    used: Collection[str]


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
    tables: Mapping[str, StoredTable] = field(default_factory=dict)
    """Data that came with no file, by the path in the results folder that the scenario gives it."""
    logs: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """As `data`, which is the first point's, for every point: by `Cell.log`."""
    files: list[str] = field(default_factory=list)
    """The tables and figures in the folder. Empty until all of them describe these cells."""
    checksums: Mapping[str, str] = field(default_factory=dict)
    """Of those files, so that a damaged one is noticed."""
    study: str = "run"
    """The command that repeats it: "run" or "evaluate"."""
    diagnostics: Mapping[str, list[Cell]] = field(default_factory=dict)
    """By role, the runs that explain the arms. They are in no table of arms."""

    @property
    def all_cells(self) -> list[Cell]:
        return [*self.cells, *(cell for own in self.diagnostics.values() for cell in own)]

    def with_cells(self, change: Callable[[list[Cell]], list[Cell]]) -> "Experiment":
        """With the same change to its cells, and to those of each role."""
        diagnostics = {role: change(own) for role, own in self.diagnostics.items()}
        return replace(self, cells=change(self.cells), diagnostics=diagnostics)

    @property
    def grid(self) -> list[str]:
        """The keys whose values label the points."""
        return list(dict.fromkeys(key for cell in self.cells for key in cell.point))

    @property
    def level(self) -> str:
        """The level of what is recommended."""
        return "creator" if self.scenario["kind"] == "user-to-user" else "item"

    def difference_from(self, stored: "Experiment") -> str | None:
        """Why the two are not one experiment, or None if they are."""
        if self.study != stored.study:
            return f"the results of {stored.study}"
        for name, version in self.versions.items():
            if stored.versions.get(name) != version:
                return f"another version of {name}"
        if self.identity != stored.identity:
            other_data = self.data["checksum"] != stored.data["checksum"]
            return "other data" if other_data else "other settings, or other keys in its grid"
        # An arm none of whose runs finished may be corrected.
        ran = {word.strip() for cell in stored.cells for word in cell.arm.split("+")}
        for section in _COMPONENTS:
            for name, settings in shareable(self.scenario[section]).items():
                before = shareable(stored.scenario[section].get(name, settings))
                if before != settings and (name in ran or not ran):
                    edited = before.get("code_digest") != settings.get("code_digest")
                    return f"other {'code' if edited else 'settings'} for {name}"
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
        scenario["decompose"] |= old["decompose"]
        for section in _COMPONENTS:
            scenario[section] = {**old[section], **scenario[section]}
        if scenario.get("grid"):
            scenario["grid"] = {
                key: [
                    *old["grid"][key],
                    *(value for value in values if value not in old["grid"][key]),
                ]
                for key, values in scenario["grid"].items()
            }
        diagnostics = {
            role: _united(stored.diagnostics.get(role, []), self.diagnostics.get(role, []))
            for role in {**stored.diagnostics, **self.diagnostics}
        }
        cells, logs = _united(stored.cells, self.cells), {**stored.logs, **self.logs}
        return replace(self, scenario=scenario, cells=cells, logs=logs, diagnostics=diagnostics)

    def data_of(self, cell: Cell) -> Mapping[str, Any]:
        return self.logs.get(cell.log, self.data)

    @property
    def starting_logs(self) -> list[Mapping[str, Any]]:
        """The facts about each, once."""
        return list({cell.log: self.data_of(cell) for cell in self.cells}.values()) or [self.data]

    def at(self, values: Mapping[str, Any]) -> "Experiment":
        """The part that has these grid values, whose keys become plain settings."""
        cells, scenario = self.cells, deepcopy(dict(self.scenario))
        for key, value in values.items():
            if key not in self.grid:
                raise unknown("grid key", key, self.grid)
            value = self._label(key, value)
            found = [cell for cell in cells if canonical(cell.point.get(key)) == canonical(value)]
            if not found:
                known = dict.fromkeys(str(cell.point.get(key)) for cell in cells)
                raise unknown(f"value of {key}", str(value), known)
            cells = found
            if scenario.get("grid", {}).pop(key, None):
                *path, last = key.split(".")
                reduce(lambda table, step: table.setdefault(step, {}), path, scenario)[last] = value
        points = {cell.place[0] for cell in cells}

        def there(cells: list[Cell]) -> list[Cell]:
            return [
                replace(
                    cell, point={key: own for key, own in cell.point.items() if key not in values}
                )
                for cell in cells
                if cell.place[0] in points
            ]

        identity = sha256(f"{self.identity} {canonical(values)}".encode()).hexdigest()[:24]
        data = self.data_of(cells[0])
        return replace(self.with_cells(there), identity=identity, scenario=scenario, data=data)

    def to_manifest(self) -> dict[str, Any]:
        stored = {name: value for name, value in vars(self).items() if name != "tables"}
        plain = {"scenario": shareable(self.scenario), "cells": list(map(vars, self.cells))}
        plain["diagnostics"] = {
            role: list(map(vars, own)) for role, own in self.diagnostics.items()
        }
        return {"format_version": FORMAT_VERSION, **stored, **plain}

    @classmethod
    def from_manifest(cls, manifest: Mapping[str, Any]) -> "Experiment":
        names = ("identity", "scenario", "data", "versions", "timings", "logs", "files")
        plain = {name: manifest[name] for name in names}
        cells = [Cell(**cell) for cell in manifest["cells"]]
        later = {name: manifest[name] for name in ("checksums", "study") if name in manifest}
        if "diagnostics" in manifest:
            stored = manifest["diagnostics"].items()
            diagnostics = {role: [Cell(**cell) for cell in own] for role, own in stored}
        else:
            diagnostics = {TWIN: _frozen_twins(cells, manifest)}
        return cls(cells=cells, diagnostics=diagnostics, **plain, **later)

    def _label(self, key: str, value: Any) -> Any:
        """The grid value as the cells have it, where it was given as an absolute path."""
        labels = [cell.point.get(key) for cell in self.cells]
        if value in labels or not isinstance(value, str | Path):
            return value
        ends = [str(own) for own in labels if Path(value).as_posix().endswith(f"/{own}")]
        return max(ends, key=len, default=value)


def _united(old: list[Cell], new: list[Cell]) -> list[Cell]:
    return list({cell.place: cell for cell in (*old, *new)}.values())


def _frozen_twins(cells: list[Cell], manifest: Mapping[str, Any]) -> list[Cell]:
    """In a folder of 0.1.0, a twin was another arm: the same, but never retrained."""

    def settings(arm: str) -> tuple[Mapping[str, Any], str]:
        return manifest["scenario"]["models"].get(model_of(arm), {}), arm.partition("+")[2].strip()

    def is_twin(other: str, arm: str) -> bool:
        model, rerankers = settings(arm)
        # Over a grid, the twins that `decompose` added had no settings of their own.
        named = arm.replace(model_of(arm), f"{model_of(arm)}-frozen", 1)
        frozen = settings(other) == ({**model, "retrain_every": 0}, rerankers)
        return model.get("retrain_every") != 0 and (
            frozen or (other == named and not settings(other)[0])
        )

    arms = [] if manifest["data"].get("new_items") else dict.fromkeys(cell.arm for cell in cells)
    owners = {other: arm for arm in arms for other in arms if is_twin(other, arm)}
    return [replace(cell, arm=owners[cell.arm]) for cell in cells if cell.arm in owners]
