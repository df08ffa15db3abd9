"""The record of one arm under one seed."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import IO, Any

import numpy as np

from recloop.arrays import Array
from recloop.metrics.recorder import ByBasis, Recorder

PLACE = ["level", "basis", "group", "metric"]
"""The columns that say what a value measures."""
SCALE = ["margin", "direction", "allowance", "room"]
"""The columns by which a difference is judged, as in `MetricValue`."""


@dataclass(frozen=True)
class Run:
    """Plain arrays, so that storing and opening a run never involves code."""

    arrays: Mapping[str, Array]

    @classmethod
    def of(cls, recorder: Recorder, seconds: float) -> "Run":
        history: list[tuple[Any, ...]] = []
        outcome: list[tuple[Any, ...]] = []
        arrays = {}
        for own in recorder.histories:
            segment = own.segment
            for number, by_basis in enumerate(own.rounds):
                history += [
                    (number, *row[:6]) for row in _rows(segment.level, segment.group, by_basis)
                ]
            outcome += _rows(segment.level, segment.group, own.outcome())
            for basis, counts in own.counts.items():
                if basis == "engagement" or segment.group == "all":
                    units, at_start = counts.catalogue, segment.at_start[counts.catalogue]
                    start = np.zeros(len(units)) if counts.start is None else counts.start[units]
                    arrays[_counts_name(segment.level, basis, segment.group)] = _pack(
                        unit=segment.units[units],
                        band=at_start.bands,
                        start=start,
                        new=counts.counts[units],
                        raw=counts.rates[units],
                    )
        if recorder.takings.doubt:
            arrays["doubt"] = np.array(recorder.takings.doubt)
        notes = json.dumps({"remarks": recorder.remarks, "seconds": seconds})
        return cls(
            arrays
            | {
                "history": _records(history, ["round", *PLACE, "value", "raw"]),
                "outcome": _records(outcome, [*PLACE, "value", "raw", *SCALE]),
                "notes": np.array(notes),
            }
        )

    @classmethod
    def of_notes(cls, **notes: Any) -> "Run":
        return cls({"notes": np.array(json.dumps(notes))})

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

    @property
    def doubt(self) -> tuple[Array, Array] | None:
        """`Truth.doubt_about` of all that its lists brought."""
        return tuple(self.arrays["doubt"]) if "doubt" in self.arrays else None

    def counts(self, level: str, basis: str, group: str = "all") -> Array:
        """For each unit: its band, its starting and new events, and the new events raw expects."""
        return self.arrays[_counts_name(level, basis, group)]


def _counts_name(level: str, basis: str, group: str) -> str:
    # A group's name is the user's text, and this becomes a file name inside the archive.
    return f"{level}-{basis}-{sha256(group.encode()).hexdigest()[:16]}"


def _rows(level: str, group: str, by_basis: ByBasis) -> list[tuple[Any, ...]]:
    return [
        (level, basis, group, metric, float(own.value), float(own.raw), *own[2:])
        for basis, metrics in by_basis.items()
        for metric, own in metrics.items()
    ]


def _records(rows: list[tuple[Any, ...]], names: list[str]) -> Array:
    return _pack(**dict(zip(names, map(np.array, zip(*rows, strict=True)), strict=True)))


def _pack(**columns: Array) -> Array:
    layout = np.dtype([(name, column.dtype) for name, column in columns.items()])
    return np.asarray(np.rec.fromarrays(list(columns.values()), layout))
