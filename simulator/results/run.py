"""The record of one arm under one seed."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import IO, Any

import numpy as np

from recloop.arrays import Array
from recloop.metrics.ledger import ByBasis, Ledger

PLACE = ["level", "basis", "group", "metric"]
"""The columns that say what a value measures."""
SCALE = ["margin", "direction", "allowance", "room"]
"""The columns by which a difference is judged, as in `Reading`."""


@dataclass(frozen=True)
class Run:
    """Plain arrays, so that storing and opening a run never involves code."""

    arrays: Mapping[str, Array]

    @classmethod
    def of(cls, ledgers: Iterable[Ledger], remarks: Mapping[str, float], seconds: float) -> "Run":
        history: list[tuple[Any, ...]] = []
        outcome: list[tuple[Any, ...]] = []
        arrays = {}
        for ledger in ledgers:
            view = ledger.view
            for number, readings in enumerate(ledger.history):
                history += [(number, *row[:6]) for row in _rows(view.level, view.group, readings)]
            outcome += _rows(view.level, view.group, ledger.outcome())
            for basis, spread in ledger.spreads.items():
                if basis == "engagement" or view.group == "all":
                    units, standing = spread.catalogue, view.standing[spread.catalogue]
                    start = np.zeros(len(units)) if spread.start is None else spread.start[units]
                    arrays[_counts_name(view.level, basis, view.group)] = _pack(
                        unit=view.units[units],
                        band=standing.bands,
                        start=start,
                        new=spread.counts[units],
                        raw=spread.rates[units],
                    )
        notes = json.dumps({"remarks": remarks, "seconds": seconds})
        return cls(
            arrays
            | {
                "history": _records(history, ["round", *PLACE, "value", "raw"]),
                "outcome": _records(outcome, [*PLACE, "value", "raw", *SCALE]),
                "notes": np.array(notes),
            }
        )

    @classmethod
    def open(cls, path: Path) -> "Run":
        """Each array is read when it is asked for."""
        return cls(np.load(path, allow_pickle=False))

    def write(self, file: IO[bytes]) -> None:
        np.savez_compressed(file, allow_pickle=False, **self.arrays)

    @property
    def history(self) -> Array:
        """A record for every metric in every round."""
        return self.arrays["history"]

    @property
    def outcome(self) -> Array:
        """A record for every metric, over the rounds that the summary takes."""
        return self.arrays["outcome"]

    @property
    def notes(self) -> dict[str, Any]:
        return dict(json.loads(str(self.arrays["notes"])))

    def counts(self, level: str, basis: str, group: str = "all") -> Array:
        """For each unit: its band, its starting and new events, and the new events raw expects."""
        return self.arrays[_counts_name(level, basis, group)]


def _counts_name(level: str, basis: str, group: str) -> str:
    # A group's name is the user's text, and this becomes a file name inside the archive.
    return f"{level}-{basis}-{sha256(group.encode()).hexdigest()[:16]}"


def _rows(level: str, group: str, readings: ByBasis) -> list[tuple[Any, ...]]:
    return [
        (level, basis, group, metric, float(reading.value), float(reading.raw), *reading[2:])
        for basis, metrics in readings.items()
        for metric, reading in metrics.items()
    ]


def _records(rows: list[tuple[Any, ...]], names: list[str]) -> Array:
    return _pack(**dict(zip(names, map(np.array, zip(*rows, strict=True)), strict=True)))


def _pack(**columns: Array) -> Array:
    layout = np.dtype([(name, column.dtype) for name, column in columns.items()])
    return np.asarray(np.rec.fromarrays(list(columns.values()), layout))
