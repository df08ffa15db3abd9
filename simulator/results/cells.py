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

    @property
    def place(self) -> tuple[str, str, int]:
        return json.dumps(self.point, sort_keys=True), self.arm, self.seed


def merge_cells(older: Iterable[Cell], newer: Iterable[Cell]) -> list[Cell]:
    return list({cell.place: cell for cell in (*older, *newer)}.values())
