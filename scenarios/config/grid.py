"""The points of a study: those of its `[grid]`, or the assumptions that a stress test changes."""

from collections.abc import Mapping, Sized
from itertools import product
from math import prod
from typing import Any

from pydantic import BaseModel

from recloop.errors import InputError
from recloop.results.cases import canonical
from recloop.results.paths import path_label
from recloop.results.stress import AS_SET, ASSUMPTION
from recloop.scenarios.config.checks import checked
from recloop.scenarios.config.overrides import merged
from recloop.scenarios.config.plugins import with_plugins
from recloop.scenarios.config.scenario import Scenario

MOST_POINTS = 10_000
_SAME_AT_EVERY_POINT = (
    "name",
    "description",
    "kind",
    "arms",
    "baseline",
    "budget",
    "seeds",
    "seed",
    "grid",
)

Point = tuple[dict[str, Any], Scenario]
"""The values that label a point, by key, and the scenario there."""
_ALTERNATIVES = {
    "truth": ("blend", "factors", "neighbours"),
    "choice": ("clicks", "logit", "rank"),
    "adoption": (0.2, 0.5, 1.0),
    "appeal": (0.5, 2.0),
}
_RESAMPLES = 3


def grid_points(scenario: Scenario) -> list[Point]:
    """Every combination of the grid's values, with its scenario. With no grid there is one."""
    check_size(scenario.grid)
    for key, values in scenario.grid.items():
        if key.partition(".")[0] in _SAME_AT_EVERY_POINT:
            raise InputError(f"grid: {key} is the same at every point. Set it outside the grid.")
        if not all(map(_is_plain, values)):
            raise InputError(
                f"grid: the values of {key} should be numbers, text, booleans or lists"
            )
        if not values or len(set(map(canonical, values))) < len(values):
            raise InputError(f"grid: {key} needs at least one value, and none twice")
    return [
        point_at(scenario, dict(zip(scenario.grid, values, strict=True)))
        for values in product(*scenario.grid.values())
    ]


def point_at(scenario: Scenario, values: dict[str, Any]) -> Point:
    """The scenario with these values, by dotted key, in place of its grid."""
    return values, checked(
        Scenario, with_plugins(merged(_settings(scenario) | {"grid": {}}, values))
    )


def labelled(values: dict[str, Any], scenario: Scenario) -> dict[str, Any]:
    """A point's values as tables show them."""
    return {key: path_label(value, scenario.grid.get(key, [])) for key, value in values.items()}


def check_size(grid: Mapping[str, Any]) -> None:
    size = prod(len(values) for values in grid.values() if isinstance(values, Sized))
    if size > MOST_POINTS:
        raise InputError(f"the grid has {size:,} points; the limit is {MOST_POINTS:,}")


def _is_plain(value: Any) -> bool:
    """Whether it can stand in a table's column and in a scenario file."""
    if isinstance(value, list):
        return all(map(_is_plain, value))
    return isinstance(value, int | float | str)


def _settings(options: BaseModel) -> dict[str, Any]:
    """As `model_dump`, but a DataFrame or a class is kept as the object that it is."""
    return {
        name: _settings(value) if isinstance(value, BaseModel) else value for name, value in options
    }


def stress_points(scenario: Scenario) -> list[Point]:
    if scenario.grid:
        raise InputError("a stress test takes no grid. Fix its keys with --set, or use sweep.")
    changes: dict[str, dict[str, Any]] = {AS_SET: {}} | {
        f"{option}={value}": {f"audience.{option}": value}
        for option, values in _ALTERNATIVES.items()
        for value in values
        if value != getattr(scenario.audience, option)
    }
    for number in range(scenario.resample + 1, scenario.resample + 1 + _RESAMPLES):
        changes[f"resample={number}"] = {"resample": number}
    return [
        ({ASSUMPTION: label}, point_at(scenario, change)[1]) for label, change in changes.items()
    ]
