"""Putting a scenario together from its file and from what the caller changes."""

import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from recloop.errors import InputError
from recloop.results.folder import MANIFEST, SCENARIO
from recloop.scenarios.config.checks import checked
from recloop.scenarios.config.files import bundled, read_scenario
from recloop.scenarios.config.plugins import with_plugins, with_process_tables, without_plugins
from recloop.scenarios.config.scenario import Origin, Scenario

ScenarioSource = str | Path | Mapping[str, Any]
DEFAULT = "item-to-user"
_DEEPEST = 20


def build_scenario(
    source: ScenarioSource, *changes: Mapping[str, Any], plugins: bool = True
) -> Scenario:
    """Each change maps dotted keys to values. A table is merged in, and None changes nothing.

    Without `plugins`, none of the user's code is run, and the scenario cannot be run either.
    """
    if not isinstance(source, str | Path | Mapping):
        raise InputError("the first argument is a scenario. Give the log as data=...")
    if not all(isinstance(change, Mapping) for change in changes):
        raise InputError('set should map keys to values, as in {"audience.adoption": 0.8}')
    settings = merged({}, source if isinstance(source, Mapping) else read_scenario(source))
    asked: dict[str, Any] = {}
    for change in changes:
        asked = merged(asked, change)
    for key in ("arms", "groups", "track", "processes"):
        if isinstance(asked.get(key), str):
            asked[key] = [word.strip() for word in asked[key].split(",")]
    if isinstance(asked.get("arms"), list) and settings.get("baseline") not in asked["arms"]:
        settings.pop("baseline", None)
    own, added = (_grid_of(table) for table in (settings, asked))
    settings, asked = map(with_process_tables, (settings, asked))
    name = "" if isinstance(source, Mapping) else str(source)
    path = Path(name).expanduser()
    origin = Origin(
        frozenset(_dotted_keys(asked)),
        bundled=name in bundled(),
        stored=path.name == SCENARIO and path.with_name(MANIFEST).is_file(),
    )
    if origin.stored:
        settings = {"dynamics": "fixed", **settings}  # one of format 1 had no other
    if clash := list(filter(origin.sets, added)):
        raise InputError(f"{clash[0]} is given both one value and a grid of them. Drop either.")
    load = with_plugins if plugins else without_plugins
    scenario = checked(Scenario, load(_overlay(settings, asked) | {"grid": {}}))
    # What the caller fixes, or leaves with no arm to act on, drops out of the scenario's grid.
    kept = {
        key: values
        for key, values in own.items()
        if not origin.sets(key) and ("arms" not in asked or _acts_on_an_arm(key, scenario))
    }
    return scenario.model_copy(update={"grid": kept | added}).coming_from(origin)


def component_of(key: str) -> tuple[str, str] | None:
    """The section and the name of the model or re-ranker that a dotted key belongs to."""
    section, *rest = key.split(".")
    return (section, rest[0]) if rest and section in ("models", "rerankers") else None


def merged(settings: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`settings` with `changes`, whose keys may be dotted."""
    for key, value in changes.items():
        if value is not None:
            for step in reversed(str(key).split(".")):
                value = {step: value}
            settings = _overlay(settings, _plain(value))
    return dict(settings)


def parse_assignments(assignments: Sequence[str]) -> dict[str, Any]:
    """`KEY=VALUE` from the command line."""
    form = "KEY=VALUE, as in audience.adoption=0.8"
    return {key: parse_value(text) for key, text in _split(assignments, "--set", form)}


def parse_grid(assignments: Sequence[str], flag: str = "--grid") -> dict[str, list[Any]]:
    """`KEY=V1,V2` from the command line. A key that comes again gets more values.

    >>> parse_grid(["k=5,10", "data.source=a.csv,b.csv", "k=[20]"])
    {'k': [5, 10, 20], 'data.source': ['a.csv', 'b.csv']}
    """
    grid: dict[str, list[Any]] = {}
    for key, text in _split(assignments, flag, "KEY=V1,V2, as in audience.adoption=0.2,0.8"):
        values = parse_value(f"[{text}]")
        if not isinstance(values, list):
            values = text.split(",")
        elif len(values) == 1 and isinstance(values[0], list):
            values = values[0]
        grid.setdefault(key, []).extend(values)
    return grid


def parse_value(text: str) -> Any:
    """A TOML value, or else the text itself, which spares the shell a layer of quotes."""
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except RecursionError:
        raise InputError(f"{text:.20}... is nested too deeply") from None
    except tomllib.TOMLDecodeError:
        if text.startswith("[") and text.endswith("]") and text.count("[") <= _DEEPEST:
            return [parse_value(part.strip()) for part in text[1:-1].split(",")]
        return float(text) if re.fullmatch(r"-?\.\d+|-?\d+\.", text) else text
    return (
        value
        if isinstance(value, bool | int | float | list | dict | str) and "#" not in text
        else text
    )


def _split(assignments: Sequence[str], flag: str, form: str) -> Iterator[tuple[str, str]]:
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals or not key.strip():
            raise InputError(f'{flag} "{assignment}" should be {form}')
        yield key.strip(), text


def _grid_of(settings: Mapping[str, Any]) -> dict[str, list[Any]]:
    return checked(Scenario, {"grid": settings.get("grid", {})}).grid


def _dotted_keys(settings: Mapping[str, Any]) -> Iterator[str]:
    for name, value in settings.items():
        if isinstance(value, Mapping):
            yield from (f"{name}.{key}" for key in _dotted_keys(value))
        else:
            yield str(name)


def _acts_on_an_arm(key: str, scenario: Scenario) -> bool:
    if not (component := component_of(key)):
        return True
    section, name = component
    tables = getattr(scenario, section)
    words = [word.strip() for arm in scenario.arms for word in arm.split("+")]
    return any(name in (word, tables.get(word, {}).get("type")) for word in words)


def _overlay(settings: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    result = dict(settings)
    for key, value in changes.items():
        both_tables = isinstance(value, Mapping) and isinstance(result.get(key), Mapping)
        result[key] = _overlay(result[key], value) if both_tables else value
    return result


def _plain(value: Any, depth: int = 0) -> Any:
    if depth > _DEEPEST:
        raise InputError(f"a setting is nested more than {_DEEPEST} deep")
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, list | tuple | range):
        return [_plain(element, depth + 1) for element in value]
    if isinstance(value, Mapping):
        return {key: _plain(element, depth + 1) for key, element in value.items()}
    if isinstance(value, Path):
        return str(value)
    return value
