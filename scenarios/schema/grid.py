"""The points of a scenario's `[grid]`."""

from itertools import product
from math import prod
from typing import Any

from pydantic import BaseModel

from recloop.errors import InputError
from recloop.scenarios.schema.checks import checked
from recloop.scenarios.schema.overrides import merged
from recloop.scenarios.schema.scenario import Scenario

MOST_POINTS = 10_000
_SAME_AT_EVERY_POINT = ("name", "description", "arms", "baseline", "seeds", "seed", "grid")


def grid_points(scenario: Scenario) -> list[tuple[dict[str, Any], Scenario]]:
    """Every combination of the grid's values, with its scenario. With no grid there is one."""
    for key, values in scenario.grid.items():
        if key.partition(".")[0] in _SAME_AT_EVERY_POINT:
            raise InputError(f"grid: {key} is the same at every point. Set it outside the grid.")
        if not values or len(set(map(repr, values))) < len(values):
            raise InputError(f"grid: {key} needs at least one value, and none twice")
    size = prod(map(len, scenario.grid.values()))
    if size > MOST_POINTS:
        raise InputError(f"the grid has {size:,} points; the limit is {MOST_POINTS:,}")
    points = [
        dict(zip(scenario.grid, values, strict=True)) for values in product(*scenario.grid.values())
    ]
    settings: dict[str, Any] = _settings(scenario) | {"grid": {}}
    return [(point, checked(Scenario, merged(settings, point))) for point in points]


def _settings(options: BaseModel) -> dict[str, Any]:
    """As `model_dump`, but a DataFrame or a class is kept as the object that it is."""
    return {
        name: _settings(value) if isinstance(value, BaseModel) else value for name, value in options
    }
