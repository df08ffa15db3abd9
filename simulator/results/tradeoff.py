"""What less bias costs: the Pareto front, and the least bias that a budget buys."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from recloop.arrays import Floats, Mask
from recloop.errors import InputError
from recloop.results.cases import (
    CONTROL,
    Case,
    Cell,
    describe,
    find_cases,
    shared_seeds,
    shared_values,
)
from recloop.results.comparison import interval_of
from recloop.results.outcomes import Outcomes, mean, relative

if TYPE_CHECKING:
    from recloop.results.results import Results

MAX_COST = 0.02
_FAIRER_IF_LOWER = ("upd", "upd_distance")  # they take no verdict, having no raw


@dataclass(frozen=True)
class Choice:
    """The cases that meet the same data and audience, among which a platform could choose."""

    values: dict[str, Any]
    cases: list[Case]
    references: list[Case]
    """Engagement is held against the most engaging of these."""


def choices(results: "Results") -> list[Choice]:
    """One for each control: a platform can choose its re-ranker, but not its users' adoption."""
    cells = results.experiment.cells
    first = min(cell.seed for cell in cells)
    controls = {c.place[0]: c.key for c in cells if c.arm == CONTROL and c.seed == first}
    groups: dict[str, list[Cell]] = defaultdict(list)
    for cell in cells:
        groups[controls.get(cell.place[0], cell.place[0])].append(cell)
    fixed, found = shared_values(cell.point for cell in cells), []
    for group in groups.values():
        shared, cases = shared_values(cell.point for cell in group), find_cases(group)
        named = [case for case in cases if case.arm == results.scenario["baseline"] != CONTROL]
        values = {key: value for key, value in shared.items() if key not in fixed}
        found.append(Choice(values, cases, named or _possible(results, cases) or cases))
    return found


def table(results: "Results", metric: str, basis: str) -> pd.DataFrame:
    """A row for each case of each `Choice`, with means and intervals over the seeds they share."""
    outcomes, rows = Outcomes(results), []
    direction = _direction(results, outcomes, metric, basis)
    for choice in choices(results):
        seeds = shared_seeds(choice.cases)
        reference = _most_engaging(outcomes, choice.references, seeds)
        own = pd.DataFrame(
            _row(outcomes, choice, _on(case, seeds), reference, metric, basis)
            for case in choice.cases
        )
        possible = own["case"].isin([case.label for case in _possible(results, choice.cases)])
        bias = np.where(possible, direction * own["value"], np.nan)
        for gain in ("utility", "engagement"):
            own[f"{gain}_front"] = on_front(bias, own[gain].to_numpy())
        rows.append(own.assign(seeds=len(seeds)))
    return _grid_first(results, pd.concat(rows, ignore_index=True))


def best(results: "Results", max_cost: float, metric: str, basis: str) -> pd.DataFrame:
    """A row for each `Choice`. The luckiest of many looks too good on the seeds that picked it."""
    if not 0 <= max_cost <= 1:
        raise InputError(f"max_cost = {max_cost}: should be a share from 0 to 1, such as 0.02")
    outcomes, rows = Outcomes(results), []
    direction = _direction(results, outcomes, metric, basis)
    for choice in choices(results):
        cases = _possible(results, choice.cases)
        seeds = shared_seeds([*cases, *choice.references])
        if not cases or len(seeds) < 2:
            continue
        picking, reporting = seeds[: len(seeds) // 2], seeds[len(seeds) // 2 :]
        reference = _most_engaging(outcomes, choice.references, picking)
        floor = (1 - max_cost) * mean(outcomes.engagement(_on(reference, picking).cells))
        bias = np.full(len(cases), np.nan)
        for place, case in enumerate(cases):
            cells = _on(case, picking).cells
            if mean(outcomes.engagement(cells)) >= floor:
                bias[place] = direction * mean(outcomes.of(cells, metric, basis))
        if not np.isnan(bias).all():
            winner = _on(cases[np.nanargmin(bias)], reporting)
            row = _row(outcomes, choice, winner, reference, metric, basis)
            held = row["engagement"] >= -max_cost
            rows.append(row | {"held": held, "picked_on": picking, "reported_on": reporting})
    return _grid_first(results, pd.DataFrame(rows))


def on_front(bias: Floats, gain: Floats) -> Mask:
    """The points that no other beats on one count while matching them on the other.

    >>> on_front(np.array([0.5, 0.7, 0.8, 0.9]), np.array([1.0, 3.0, 2.0, 4.0])).tolist()
    [True, True, False, True]
    """
    front = ~np.isnan(bias + gain)
    for place in np.flatnonzero(front):
        as_good = (bias <= bias[place]) & (gain >= gain[place])
        front[place] = not (as_good & ((bias < bias[place]) | (gain > gain[place]))).any()
    return front


def _possible(results: "Results", cases: list[Case]) -> list[Case]:
    """No platform can choose the control's lists or an oracle's: both know the users' minds."""
    models = results.scenario["models"]
    return [
        case
        for case in cases
        if case.arm != CONTROL
        and models.get(case.arm.partition("+")[0].strip(), {}).get("type") != "oracle"
    ]


def _direction(results: "Results", outcomes: Outcomes, metric: str, basis: str) -> float:
    direction = outcomes.of(results.experiment.cells[:1], metric, basis, "direction")[0]
    if not direction and metric not in _FAIRER_IF_LOWER:
        raise InputError(f"{metric} is no measure of bias. Use one such as gini, aplt or upd.")
    return float(direction or 1)


def _on(case: Case, seeds: list[int]) -> Case:
    return replace(case, cells=[cell for cell in case.cells if cell.seed in seeds])


def _most_engaging(outcomes: Outcomes, cases: list[Case], seeds: list[int]) -> Case:
    return max(cases, key=lambda case: mean(outcomes.engagement(_on(case, seeds).cells)))


def _row(
    outcomes: Outcomes, choice: Choice, case: Case, reference: Case, metric: str, basis: str
) -> dict[str, Any]:
    by_seed = {cell.seed: cell for cell in reference.cells}
    paired = [by_seed.get(cell.seed) for cell in case.cells]
    values = outcomes.of(case.cells, metric, basis)
    row = {"arm": case.arm, **choice.values, **case.values, "case": case.label}
    row |= {"where": describe(choice.values), "against": reference.label}
    estimates = {
        "value": values,
        "change": values - outcomes.of(paired, metric, basis),
        "engagement": relative(outcomes.engagement(case.cells), outcomes.engagement(paired)),
        "utility": outcomes.of(case.cells, "utility", "exposure"),
    }
    for name, samples in estimates.items():
        row[name], row[f"{name}_low"], row[f"{name}_high"] = interval_of(samples)
    return row


def _grid_first(results: "Results", rows: pd.DataFrame) -> pd.DataFrame:
    first = [column for column in ("arm", *results.experiment.grid) if column in rows]
    return rows[[*first, *(column for column in rows if column not in first)]]
