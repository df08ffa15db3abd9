"""The assumptions that a stress test changes, one at a time."""

from typing import Any

from recloop.errors import InputError
from recloop.results.stress import AS_SET, ASSUMPTION
from recloop.scenarios.schema.grid import Point, point_at
from recloop.scenarios.schema.scenario import Scenario

_ALTERNATIVES = {
    "truth": ("factors", "neighbours"),
    "choice": ("clicks", "logit", "rank"),
    "adoption": (0.2, 0.5, 1.0),
    "appeal": (0.4, 0.8),
}
_RESAMPLES = 3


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
