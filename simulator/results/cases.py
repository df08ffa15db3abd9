"""A study's cells, which runs fill, and its cases: an arm at the grid values that change it."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

CONTROL = "organic"
MOST_CURVES = 16
PLAIN, OFFLINE, TWIN = "plain", "offline", "twin"
"""The roles of diagnostics: a model with no fix, an arm tested offline, and an arm's twin."""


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


def model_of(arm: str) -> str:
    return arm.partition("+")[0].strip()


def canonical(value: Any) -> str:
    """Text that is the same for equal grid values or points, such as 1 and 1.0."""
    if isinstance(value, Mapping):
        return ",".join(f"{key}={canonical(value[key])}" for key in sorted(value))
    return json.dumps(int(value) if isinstance(value, float) and value.is_integer() else value)


@dataclass(frozen=True)
class Case:
    arm: str
    values: Mapping[str, Any]
    """The grid values that set it apart from the arm's other cases."""
    cells: list[Cell]
    """One for each seed, all at one of the points that have those values."""

    @property
    def label(self) -> str:
        return f"{self.arm}, {describe(self.values)}" if self.values else self.arm


def find_cases(cells: Sequence[Cell], beside: str | None = None) -> list[Case]:
    """Points are one case of an arm if they share its runs, and those of the arm `beside` it."""
    seeds: dict[str, dict[str, list[Cell]]] = defaultdict(lambda: defaultdict(list))
    for cell in cells:
        seeds[cell.arm][cell.place[0]].append(cell)
    others = seeds.get(beside or "", {})
    cases = []
    for arm, points in seeds.items():
        alike = defaultdict(list)
        for point, own in points.items():
            alike[_first_key(own), _first_key(others.get(point, []))].append(own)
        fixed = shared_values(own[0].point for own in points.values())
        for group in alike.values():
            values = shared_values(own[0].point for own in group)
            values = {key: value for key, value in values.items() if key not in fixed}
            cases.append(Case(arm, values, max(group, key=len)))
    return cases


def a_few(cases: list[Case], room: int = MOST_CURVES) -> list[Case]:
    """All of them if there is room, and otherwise some of each arm, from first to last."""
    if len(cases) <= room:
        return cases
    arms = defaultdict(list)
    for case in cases:
        arms[case.arm].append(case)
    several = sum(len(own) > 1 for own in arms.values())
    steps = max((room - len(arms)) // max(several, 1), 1)
    return [
        own[place]
        for own in arms.values()
        for place in sorted({round(step * (len(own) - 1) / steps) for step in range(steps + 1)})
    ]


def varied(cells: Iterable[Cell]) -> dict[str, list[Any]]:
    """The values of each grid key that has more than one. Numbers are sorted."""
    found: dict[str, dict[str, Any]] = defaultdict(dict)
    for cell in cells:
        for key, value in cell.point.items():
            found[key].setdefault(canonical(value), value)
    return {
        key: sorted(values.values()) if are_numbers(values.values()) else list(values.values())
        for key, values in found.items()
        if len(values) > 1
    }


def are_numbers(values: Iterable[Any]) -> bool:
    return all(type(value) in (int, float) for value in values)


def shared_values(points: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    first, *rest = points
    return {
        key: value
        for key, value in first.items()
        if all(canonical(point.get(key)) == canonical(value) for point in rest)
    }


def describe(values: Mapping[str, Any]) -> str:
    """
    >>> describe({"rerankers.cp.weight": 0.9, "audience.adoption": 1.0, "k": 5})
    'cp.weight=0.9, adoption=1, k=5'
    """
    return ", ".join(f"{short_key(key)}={short_value(value)}" for key, value in values.items())


def short_key(key: str) -> str:
    section, _, rest = key.partition(".")
    return rest if rest and section in ("models", "rerankers", "audience", "data") else key


def short_value(value: Any) -> str:
    if not isinstance(value, str):
        return format(value, ".10g") if isinstance(value, float) else canonical(value)
    path = PurePath(value)
    return "/".join(path.parts[-2:]) if path.is_absolute() else value


def _first_key(cells: Sequence[Cell]) -> str | None:
    return min(cells, key=lambda cell: cell.seed).key if cells else None


def shared_seeds(cases: Sequence[Case]) -> list[int]:
    return sorted(set.intersection(*({cell.seed for cell in case.cells} for case in cases)))
