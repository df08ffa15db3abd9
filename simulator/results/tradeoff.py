"""What less bias costs: the Pareto front, and the least bias that a budget buys."""

from collections import defaultdict
from collections.abc import Container
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from recloop.arrays import Floats, Mask
from recloop.errors import InputError
from recloop.results.cases import (
    CONTROL,
    PLAIN,
    Case,
    Cell,
    describe,
    find_cases,
    model_of,
    shared_seeds,
    shared_values,
)
from recloop.results.comparison import interval_of
from recloop.results.costs import UNSURE, WITHIN, Costs
from recloop.results.outcomes import Outcomes, mean, relative

if TYPE_CHECKING:
    from recloop.results.results import Results

BUDGET = 0.02
_FAIRER_IF_LOWER = ("upd", "upd_distance")  # they take no verdict, having no raw


@dataclass(frozen=True)
class Choice:
    """The cases that meet the same data and audience, among which a platform could choose."""

    values: dict[str, Any]
    cases: list[Case]
    plain: list[Case]
    """Each model with no re-ranker, whether or not it is one of the `cases`."""
    unfixed: dict[tuple[str, str, int], Case]
    """The same, by the place of each of its cells."""
    baseline: list[Case]
    """Those of the arm that the scenario names as its baseline, if it is not the control."""


def choices(results: "Results") -> list[Choice]:
    """One for each control: a platform can choose its re-ranker, but not its users' adoption."""
    cells, plain = results.experiment.cells, results.experiment.diagnostics.get(PLAIN, [])
    first = min(cell.seed for cell in cells)
    controls = {c.place[0]: c.key for c in cells if c.arm == CONTROL and c.seed == first}
    groups: dict[str, list[Cell]] = defaultdict(list)
    unseen: dict[str, list[Cell]] = defaultdict(list)
    for cell in cells:
        groups[controls.get(cell.place[0], cell.place[0])].append(cell)
    arms = {cell.arm for cell in cells}
    for cell in (cell for cell in plain if cell.arm not in arms):
        unseen[controls.get(cell.place[0], cell.place[0])].append(cell)
    fixed, found = shared_values(cell.point for cell in cells), []
    for control, group in groups.items():
        shared, cases = shared_values(cell.point for cell in group), find_cases(group)
        named = [case for case in cases if case.arm == results.scenario["baseline"] != CONTROL]
        models = [case for case in _possible(results, cases) if "+" not in case.arm]
        models += find_cases(unseen[control])
        by_key = {cell.key: case for case in models for cell in case.cells}
        unfixed = {c.place: by_key[c.key] for c in (*group, *unseen[control]) if c.key in by_key}
        values = {key: value for key, value in shared.items() if key not in fixed}
        found.append(Choice(values, cases, models, unfixed, named))
    return found


def budget_of(results: "Results", max_cost: float | None = None) -> float:
    budget = results.scenario.get("budget", BUDGET) if max_cost is None else max_cost
    if not 0 <= budget <= 1:
        raise InputError(f"max_cost = {budget}: should be a share from 0 to 1, such as 0.02")
    return float(budget)


class _Judge:
    """Holds each case of one `Choice` against another, on the seeds that all of them share."""

    def __init__(
        self,
        results: "Results",
        costs: Costs,
        choice: Choice,
        measure: tuple[str, str],
        budget: float,
    ) -> None:
        self._results, self._costs, self._choice = results, costs, choice
        self._measure, self._budget = measure, budget
        self.possible = _possible(results, choice.cases)
        self.seeds = shared_seeds([*choice.cases, *choice.plain])
        self.picking, self.reporting = (
            self.seeds[: len(self.seeds) // 2],
            self.seeds[len(self.seeds) // 2 :],
        )
        # A folder of 0.1.0 has no runs of unseen models, and held a fix against any other.
        stand_ins = (self.possible or choice.cases) if costs.unit == "events" else []
        references = choice.baseline or choice.plain or stand_ins
        self.leader = self._brings_most(references) if references else None
        """What a platform would run if it did not care about bias."""
        kinds = defaultdict(list)
        for case in choice.plain:
            kinds[_type_of(results, case)].append(case)
        self._best_of_kind = {kind: self._brings_most(own) for kind, own in kinds.items()}

    def reference(self, case: Case) -> Case | None:
        """The baseline, or else the same model with no fix: no re-ranker, and its best options."""
        if self._choice.baseline or not _possible(self._results, [case]):
            return self.leader
        if "+" in case.arm:
            point, _, seed = case.cells[0].place
            stand_in = self.leader if self._costs.unit == "events" else None
            return self._choice.unfixed.get((point, model_of(case.arm), seed), stand_in)
        return self._best_of_kind[_type_of(self._results, case)]

    def row(
        self, case: Case, reference: Case | None, seeds: list[int] | None = None
    ) -> dict[str, Any]:
        """The cost is on all seeds, and the other figures on `seeds` if those are given."""
        outcomes, choice = self._costs.outcomes, self._choice
        cells, paired = _paired(case, reference, seeds or self.seeds)
        values = outcomes.of(cells, *self._measure)
        row = {"arm": case.arm, **choice.values, **case.values, "case": case.label}
        row |= {"where": describe(choice.values), "against": reference.label if reference else ""}
        estimates = {
            "value": values,
            "change": values - outcomes.of(paired, *self._measure),
            "engagement": relative(outcomes.engagement(cells), outcomes.engagement(paired)),
            "utility": outcomes.of(cells, "utility", "exposure"),
        }
        for name, samples in estimates.items():
            row[name], row[f"{name}_low"], row[f"{name}_high"] = interval_of(samples)
        cost = self._costs.of(*_paired(case, reference, self.seeds), self._budget)
        return row | cost | {"brought": mean(self._costs.brought(cells))}

    def pick(self, verdicts: Container[str]) -> dict[str, Any] | None:
        """The least biased of those that get one of these verdicts against the leader."""
        if not (self.leader and self.picking):
            return None
        # It may be a model that was run only to measure costs from.
        unseen = all(self.leader is not case for case in self._choice.cases)
        cases = [*self.possible, self.leader] if unseen else self.possible
        outcomes, bias = self._costs.outcomes, np.full(len(cases), np.nan)
        for place, case in enumerate(cases):
            if self._cost(case, self.seeds)["budget"] in verdicts:
                bias[place] = mean(outcomes.of(_on(case, self.picking), *self._measure))
        bias *= _direction(self._results, outcomes, *self._measure)
        if np.isnan(bias).all():
            return None
        winner = cases[np.nanargmin(bias)]
        held = self._cost(winner, self.reporting)["cost"] <= self._budget
        seeds = {"picked_on": self.picking, "reported_on": self.reporting}
        return self.row(winner, self.leader, self.reporting) | {"held": held} | seeds

    def _cost(self, case: Case, seeds: list[int]) -> dict[str, Any]:
        return self._costs.of(*_paired(case, self.leader, seeds), self._budget)

    def _brings_most(self, cases: list[Case]) -> Case:
        return max(cases, key=lambda case: mean(self._costs.brought(_on(case, self.seeds))))


def table(results: "Results", metric: str, basis: str, one_scale: bool = False) -> pd.DataFrame:
    """A row for each case of each `Choice`, with means and intervals over the seeds they share.

    On `one_scale`, all are held against the same case, as for the pick.
    """
    costs, rows = Costs(results), []
    direction = _direction(results, costs.outcomes, metric, basis)
    for choice in choices(results):
        judge = _Judge(results, costs, choice, (metric, basis), budget_of(results))
        own = pd.DataFrame(
            judge.row(case, judge.leader if one_scale else judge.reference(case))
            for case in choice.cases
        )
        own["possible"] = own["case"].isin([case.label for case in judge.possible])
        bias = np.where(own["possible"], direction * own["value"], np.nan)
        events = [mean(costs.outcomes.engagement(_on(case, judge.seeds))) for case in choice.cases]
        for name, gain in (
            ("utility", own["utility"]),
            ("engagement", events),
            ("cost", own["brought"]),
        ):
            own[f"{name}_front"] = on_front(bias, np.array(gain))
        rows.append(own.assign(seeds=len(judge.seeds)))
    return _grid_first(results, pd.concat(rows, ignore_index=True))


def best(
    results: "Results", budget: float, metric: str, basis: str, or_unsure: bool = False
) -> pd.DataFrame:
    """A row for each `Choice`. The luckiest of many looks too good on the seeds that picked it."""
    costs, verdicts = Costs(results), [WITHIN, *[UNSURE] * or_unsure]
    _direction(results, costs.outcomes, metric, basis)
    judges = [_Judge(results, costs, own, (metric, basis), budget) for own in choices(results)]
    rows = [row for judge in judges if (row := judge.pick(verdicts))]
    if not rows:
        columns = judges[0].row(choices(results)[0].cases[0], None)
        return pd.DataFrame(columns=[*columns, "held", "picked_on", "reported_on"])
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
    return [case for case in cases if case.arm != CONTROL and _type_of(results, case) != "oracle"]


def _type_of(results: "Results", case: Case) -> str:
    name = model_of(case.arm)
    return str(results.scenario["models"].get(name, {}).get("type", name))


def _direction(results: "Results", outcomes: Outcomes, metric: str, basis: str) -> float:
    direction = outcomes.of(results.experiment.cells[:1], metric, basis, "direction")[0]
    if not direction and metric not in _FAIRER_IF_LOWER:
        raise InputError(f"{metric} is no measure of bias. Use one such as gini, aplt or upd.")
    return float(direction or 1)


def _on(case: Case, seeds: list[int]) -> list[Cell]:
    return [cell for cell in case.cells if cell.seed in seeds]


def _paired(
    case: Case, reference: Case | None, seeds: list[int]
) -> tuple[list[Cell], list[Cell | None]]:
    by_seed = {cell.seed: cell for cell in reference.cells} if reference else {}
    cells = _on(case, seeds)
    return cells, [by_seed.get(cell.seed) for cell in cells]


def _grid_first(results: "Results", rows: pd.DataFrame) -> pd.DataFrame:
    first = [column for column in ("arm", *results.experiment.grid) if column in rows]
    return rows[[*first, *(column for column in rows if column not in first)]]
