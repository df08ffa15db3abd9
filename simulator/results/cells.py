"""The places in a study that runs fill."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

CONTROL = "organic"


@dataclass(frozen=True)
class Cell:
    """One arm under one seed, at one point of the grid."""

    arm: str
    seed: int
    key: str
    """Names the run by all that decides its numbers. Cells with the same key share one run."""
    point: Mapping[str, Any] = field(default_factory=dict)
    log: str = ""
    """Names the facts about its starting log, which a grid may vary."""

    @property
    def place(self) -> tuple[str, str, int]:
        return canonical(self.point), self.arm, self.seed


def canonical(value: Any) -> str:
    """Text that is the same for equal grid values or points, such as 1 and 1.0."""
    if isinstance(value, Mapping):
        return ",".join(f"{key}={canonical(value[key])}" for key in sorted(value))
    return json.dumps(int(value) if isinstance(value, float) and value.is_integer() else value)


def merge_cells(older: Iterable[Cell], newer: Iterable[Cell]) -> list[Cell]:
    return list({cell.place: cell for cell in (*older, *newer)}.values())
