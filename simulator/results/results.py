"""What `recloop.run` and `recloop.sweep` return."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import pandas as pd
import pyarrow as pa

from recloop.errors import InputError, unknown
from recloop.results import comparison, decomposition, movers, stress, tradeoff
from recloop.results.cases import Case, a_few, find_cases
from recloop.results.outcomes import metric_batches, select, stack
from recloop.results.stored import StudyResults, from_higher_layer

if TYPE_CHECKING:
    from matplotlib.figure import Figure


Rows = tuple[pd.DataFrame, pd.DataFrame]
"""A run's impressions and its events."""


class Results(StudyResults):
    """Every run of one experiment, with its tables, sentences and figures."""

    study, overview_module = "run", "report.loop_page"
    replay: Callable[[str], Rows] | None = None
    """From a run's key to its rows."""
    _replayed: tuple[str, Rows] | None = None

    @classmethod
    def open(cls, folder: str | Path) -> Self:
        results = super().open(folder)
        results.replay = partial(_replay_from, Path(folder).absolute())
        return results

    @property
    def arms(self) -> list[str]:
        return list(dict.fromkeys(cell.arm for cell in self.experiment.cells))

    @cached_property
    def metrics(self) -> pd.DataFrame:
        """Every metric for every arm, seed and round, beside its `raw`."""
        return pa.concat_tables(metric_batches(self.experiment, self.open_run)).to_pandas()

    @cached_property
    def outcomes(self) -> pd.DataFrame:
        """What the summary takes from each run, before the mean over seeds."""
        return stack(self.experiment.cells, self.open_run, "outcome")

    @cached_property
    def cases(self) -> list[Case]:
        """Each arm, once for each set of grid values that changes it or its baseline."""
        return find_cases(self.experiment.cells, self.scenario["baseline"])

    @cached_property
    def curves(self) -> tuple[list[Case], pd.DataFrame]:
        """As many cases as one figure by round has room for, and their metrics."""
        cases = a_few(find_cases(self.experiment.cells))
        cells = [cell for case in cases for cell in case.cells]
        return cases, stack(cells, self.open_run, "history")

    @cached_property
    def summary(self) -> pd.DataFrame:
        """Means over seeds, with 95% intervals against raw, the control and the baseline."""
        by_control = "dynamics" in self.scenario  # a folder of 0.1.0 keeps the verdicts that it had
        return comparison.summarise(
            self.outcomes,
            self.experiment.grid,
            self.scenario["baseline"],
            self.open_run,
            by_control,
        )

    def compare(self, a: str, b: str) -> pd.DataFrame:
        """Arm `a` less arm `b` on every metric, paired by seed, with its interval and verdict."""
        for arm in (a, b):
            if arm not in self.arms:
                raise unknown("arm", arm, self.arms)
        return comparison.compare(self.outcomes, self.experiment.grid, a, b, self.open_run)

    def impressions(self, arm: str, seed: int | None = None) -> pd.DataFrame:
        """Every slot of one run's lists, and every engagement in browsing, with the log's ids.

        Rows are not stored, so the run is repeated, with its data and any plug-ins.
        """
        return self._rows(arm, seed)[0].copy()

    def events(self, arm: str, seed: int | None = None) -> pd.DataFrame:
        """Every engagement of one run, which is repeated as for `impressions`."""
        return self._rows(arm, seed)[1].copy()

    def _rows(self, arm: str, seed: int | None) -> Rows:
        cells = [cell for cell in self.experiment.cells if cell.arm == arm]
        if not cells:
            raise unknown("arm", arm, self.arms)
        seeds = sorted({cell.seed for cell in cells})
        keys = {cell.key for cell in cells if cell.seed == (seeds[0] if seed is None else seed)}
        if not keys:
            raise unknown("seed", str(seed), map(str, seeds))
        if len(keys) > 1:
            raise InputError(f"{arm} has a run at each of several points. Choose one with .at().")
        if self.replay is None:
            raise InputError("a copy of results cannot repeat its runs. Save them, and open that.")
        if self._replayed is None or self._replayed[0] not in keys:
            self._replayed = (key := keys.pop()), self.replay(key)
        return self._replayed[1]

    def decompose(self, metric: str = "gini", basis: str = "exposure") -> pd.DataFrame:
        """Each arm's change from raw, as organic drift, algorithm and feedback loop."""
        return decomposition.decompose(self, metric, basis)

    def movers(self, level: str | None = None, count: int = 10) -> pd.DataFrame:
        """For each arm, the items or creators whose new events are furthest above and below raw."""
        return movers.movers(self, level or self.experiment.level, count)

    def flips(self) -> pd.DataFrame:
        """Of a stress test: each verdict, whether it holds, and which assumptions flip it."""
        return stress.flips(self)

    @cached_property
    def remarks(self) -> dict[str, dict[str, float]]:
        """For each arm, what was unusual about its lists, and of what share of them it is true."""
        keys: dict[str, dict[str, None]] = defaultdict(dict)
        for cell in self.experiment.cells:
            keys[cell.arm][cell.key] = None
        found = {
            arm: pd.DataFrame(self.open_run(key).notes["remarks"] for key in own)
            for arm, own in keys.items()
        }
        return {
            arm: shares.fillna(0).mean().to_dict() for arm, shares in found.items() if shares.size
        }

    def at(self, values: Mapping[str, Any]) -> "Results":
        """The part of a sweep that has these grid values, as in `{"audience.adoption": 0.5}`."""
        part = Results(self.experiment.at(values), self.open_run, attachments=self.attachments)
        part.replay = self.replay
        return part

    def trade_off(self, metric: str = "gini", basis: str = "exposure") -> pd.DataFrame:
        """Each case's bias, cost, utility and engagement, and whether it is on the Pareto front."""
        return tradeoff.table(self, metric, basis)

    def best(
        self, max_cost: float | None = None, metric: str = "gini", basis: str = "exposure"
    ) -> pd.DataFrame:
        """The least bias that is surely within the budget, at each setting of the world.

        `max_cost` takes the place of the scenario's budget. The bias is picked on the first half
        of the seeds, and its figures come from the others.
        """
        return tradeoff.best(self, tradeoff.budget_of(self, max_cost), metric, basis)

    def plot(
        self,
        metric: str = "gini",
        basis: str | None = None,
        level: str | None = None,
        group: str = "all",
    ) -> "Figure":
        """One metric by round, with its intervals and raw.

        `basis` defaults to the first that the metric has, and `level` to the one listed.
        """
        level = level or self.experiment.level
        basis = basis or select(self.outcomes, level=level, metric=metric)["basis"].iloc[0]
        return from_higher_layer("report.curves:by_round")(self, [(metric, basis)], level, group)

    def plot_lorenz(self, level: str | None = None) -> "Figure":
        """Lorenz curves of exposure at the end, and of all engagement."""
        return from_higher_layer("report.curves:lorenz")(self, level or self.experiment.level)

    def plot_trade_off(self, metric: str = "gini", basis: str = "exposure") -> "Figure":
        """Utility and what the lists bring against bias, with the Pareto front."""
        return from_higher_layer("report.pareto:pareto")(self, metric, basis)

    def plot_grid(
        self, metric: str = "gini", basis: str = "exposure", keys: Sequence[str] | None = None
    ) -> "Figure":
        """One metric along one grid key, or as heat maps over two. The default is the grid's."""
        return from_higher_layer("report.grids:over_grid")(self, [(metric, basis)], keys)

    def figure(self, name: str) -> "Figure":
        """Any figure of the results folder, by its name there, such as "lorenz" or "groups-1"."""
        drawings = dict(from_higher_layer("report.figures:standard_figures")(self))
        if name not in drawings:
            raise unknown("figure", name, drawings)
        return drawings[name]()

    def to_latex(self) -> str:
        """The main table, for a paper."""
        return from_higher_layer("report.latex:results_table")(self)

    def __getstate__(self) -> dict[str, Any]:
        """A copy goes to the workers that draw figures, and `replay` would bring the data along."""
        return {name: value for name, value in vars(self).items() if "replay" not in name}


def _replay_from(folder: Path, key: str) -> Rows:
    return from_higher_layer("scenarios.studies.run:replay_stored")(folder, key)
