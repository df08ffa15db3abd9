"""Putting a scenario together from its file and from what the caller changes."""

import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from recloop.errors import InputError
from recloop.scenarios.schema.checks import checked
from recloop.scenarios.schema.files import read_scenario
from recloop.scenarios.schema.scenario import Scenario

ScenarioSource = str | Path | Mapping[str, Any]
DEFAULT = "item-to-user"


def build_scenario(source: ScenarioSource, *changes: Mapping[str, Any]) -> Scenario:
    """Each change maps dotted keys to values. A table is merged in, and None changes nothing."""
    settings = merged({}, source if isinstance(source, Mapping) else read_scenario(source))
    asked: dict[str, Any] = {}
    for change in changes:
        asked = merged(asked, change)
    for key in ("arms", "groups"):
        if isinstance(asked.get(key), str):
            asked[key] = [word.strip() for word in asked[key].split(",")]
    if isinstance(asked.get("arms"), list) and settings.get("baseline") not in asked["arms"]:
        settings.pop("baseline", None)
    return checked(Scenario, _overlay(settings, asked))


def merged(settings: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`settings` with `changes`, whose keys may be dotted."""
    for key, value in changes.items():
        if value is not None:
            nested = _plain(value)
            for step in reversed(str(key).split(".")):
                nested = {step: nested}
            settings = _overlay(settings, nested)
    return dict(settings)


def parse_assignments(assignments: Sequence[str]) -> dict[str, Any]:
    """`KEY=VALUE` from the command line."""
    changes = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals or not key.strip():
            raise InputError(
                f'--set "{assignment}" should be KEY=VALUE, as in audience.adoption=0.8'
            )
        changes[key.strip()] = parse_value(text)
    return changes


def parse_value(text: str) -> Any:
    """A TOML value, or else the text itself, which spares the shell a layer of quotes."""
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        if text.startswith("[") and text.endswith("]"):
            return [parse_value(part.strip()) for part in text[1:-1].split(",")]
        return text
    return (
        value
        if isinstance(value, bool | int | float | list | dict | str) and "#" not in text
        else text
    )


def _overlay(settings: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    result = dict(settings)
    for key, value in changes.items():
        both_tables = isinstance(value, Mapping) and isinstance(result.get(key), Mapping)
        result[key] = _overlay(result[key], value) if both_tables else value
    return result


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, list | tuple | range):
        return [_plain(element) for element in value]
    if isinstance(value, Mapping):
        return {key: _plain(element) for key, element in value.items()}
    return value
