"""What one case costs against another: the loss in what its lists bring, and how sure that is."""

from collections.abc import Sequence
from math import inf, isnan, nan
from typing import TYPE_CHECKING, Any

import numpy as np

from recloop.arrays import Floats
from recloop.results.cases import OFFLINE, PLAIN, Cell
from recloop.results.comparison import interval_of
from recloop.results.outcomes import Outcomes, mean, relative

if TYPE_CHECKING:
    from recloop.results.results import Results

WITHIN, UNSURE, OVER, UNKNOWN = "within", "unsure", "over", "unknown"
PLAUSIBLE = 1.645
"""Standard deviations to each side, which hold nine in ten of the audiences thought possible."""
LASTING_DOUBT = 0.25
"""A share of the cost, for the audience's form: about how far off it is after a large trial."""
_POWERFUL = 2.8
"""Standard errors at which a two-sided test at 5% finds a difference four times in five."""
_FINEST = 0.005
"""No trial is sized to tell a cost from the budget by less than this."""
_SIZES = np.append(0, np.outer(10.0 ** np.arange(3, 15), [1, 2, 5]))
_LARGEST_TRIAL = 1e8


class Costs:
    def __init__(self, results: "Results") -> None:
        self._results, diagnostics = results, results.experiment.diagnostics
        self.outcomes = Outcomes(results, diagnostics.get(PLAIN, ()))
        self._offline = {cell.place[:2]: cell for cell in diagnostics.get(OFFLINE, ())}
        self._doubts: dict[str, tuple[Floats, Floats] | None] = {}
        self.unit = unit_of(results)

    def brought(self, cells: Sequence[Cell | None], unit: str | None = None) -> Floats:
        if (unit := unit or self.unit) == "events":
            return self.outcomes.engagement(cells)
        return self.outcomes.of(cells, unit, "total")

    def of(
        self, cells: Sequence[Cell], paired: Sequence[Cell | None], budget: float
    ) -> dict[str, Any]:
        """The cost, its interval and its plausible range, and what they say of the budget."""
        cost, noise = self._estimate(cells, paired)
        spread, information = self._doubt(cells, paired, cost)
        # The audience's doubt is a factor on what the lists bring, and independent of the noise.
        reach = PLAUSIBLE * np.linalg.norm(spread)
        gain, loss = np.hypot((1 - cost) * np.expm1([reach, -reach]), np.nan_to_num(noise))
        high, worst = np.minimum([cost + noise, cost + loss], 1)  # no more than all can be lost
        found = {"cost": cost, "cost_low": cost - noise, "cost_high": float(high)}
        found |= {"cost_best": float(cost - gain), "cost_worst": float(worst)}

        verdict, trial, test = UNKNOWN if isnan(cost) else UNSURE, nan, nan
        if not isnan(noise):
            verdict = WITHIN if worst <= budget else OVER if cost - gain > budget else UNSURE
        if verdict == UNSURE:
            gap = max(abs(cost - budget), _FINEST)
            rate = mean(self.outcomes.of(paired, "engagement_rate", "exposure"))
            test = _rounded_up(2 * (_POWERFUL / gap) ** 2 * (1 - rate) / (rate or nan))
            trial = _trial_size(spread, information, gap / (1 - cost)) if reach else nan
        offline = 1 - self._precision(cells) / (self._precision(paired) or nan)
        more = {"budget": verdict, "trial_pairs": trial, "test_slots": test}
        return {**found, **more, "offline_loss": offline}

    def _estimate(
        self, cells: Sequence[Cell], paired: Sequence[Cell | None]
    ) -> tuple[float, float]:
        """The cost, and how far from it a repeat of the study might land."""
        if not cells or takes_anything(self._results, cells[0]):
            return nan, nan
        cost, _, high = interval_of(0.0 - relative(self.brought(cells), self.brought(paired)))
        if [cell.key for cell in cells] == [cell and cell.key for cell in paired]:
            return cost, 0 * cost
        # A few seeds may agree by chance, but a count is never surer than its square root.
        unit = "events" if self.unit == "events" else "list_events"
        own, other = (np.nansum(self.brought(side, unit)) for side in (cells, paired))
        least = 1.96 * (abs(own - other) + 1) ** 0.5 / (other or nan)
        # The repeat has an error as large as this study's.
        return cost, float(2**0.5 * np.maximum(high - cost, least))

    def _doubt(
        self, cells: Sequence[Cell], paired: Sequence[Cell | None], cost: float
    ) -> tuple[Floats, Floats]:
        """How the log of the two sides' ratio moves with each unknown; and what a trial tells.

        Both are empty if the audience has no doubt to state.
        """
        pairs = [(own, other) for own, other in zip(cells, paired, strict=True) if other]
        for key in {cell.key for pair in pairs for cell in pair} - self._doubts.keys():
            self._doubts[key] = self._results.open_run(key).doubt
        doubts = [[self._doubts[cell.key] for cell in pair] for pair in pairs]
        if not cost < 1 or not all(map(all, doubts)):
            return np.zeros(0), np.zeros(0)
        sensitivities, information = np.moveaxis(np.array(doubts), 2, 0)
        brought = np.array([self.brought(side).sum() for side in zip(*pairs, strict=True)])
        own, other = sensitivities.sum(axis=0) / brought[:, None]
        spread = np.append(own - other, LASTING_DOUBT * np.log1p(-cost))
        return spread, np.append(information[0, 0], 0)

    def _precision(self, cells: Sequence[Cell | None]) -> float:
        offline = next((self._offline.get(cell.place[:2]) for cell in cells if cell), None)
        return float(self._results.open_run(offline.key).notes["precision"]) if offline else nan


def unit_of(results: "Results") -> str:
    """The metric that costs are in. A folder of 0.1.0 has only `events`, lists' and browsing's."""
    measured = set(results.outcomes["metric"].unique())
    if "list_events" not in measured:
        return "events"
    return "value" if "value" in measured else "list_events"


def takes_anything(results: "Results", cell: Cell) -> bool:
    """Whether users take one item of any list, so that no list can bring less than another."""
    choice = results.scenario["audience"]["choice"]
    return bool(results.experiment.data_of(cell).get("choice", choice) == "rank")


def _trial_size(spread: Floats, information: Floats, gap: float) -> float:
    """The random pairs after which the doubt would be less than the gap. 0 if it already is."""
    sizes = _SIZES[_SIZES <= _LARGEST_TRIAL]
    reaches = PLAUSIBLE * np.sqrt((spread**2 / (1 + np.outer(sizes, information))).sum(axis=1))
    return float(sizes[reaches < gap].min(initial=inf))


def _rounded_up(size: float) -> float:
    return nan if isnan(size) else float(_SIZES[size <= _SIZES].min(initial=inf))
