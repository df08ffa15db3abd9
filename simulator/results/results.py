"""What `recloop.run` and `recloop.sweep` return."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
import pyarrow as pa

from recloop.errors import unknown
from recloop.results import comparison, decomposition, movers, stress, tradeoff
from recloop.results.annex import Annex
from recloop.results.cases import Case, a_few, find_cases
from recloop.results.experiment import Experiment
from recloop.results.folder import REPORT, Folder
from recloop.results.run import Run
from recloop.results.tables import metric_batches, stack
from recloop.results.tradeoff import MAX_COST

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Results:
    """Every run of one experiment, with its tables, sentences and figures."""

    def __init__(
        self,
        experiment: Experiment,
        open_run: Callable[[str], Run],
        folder: Path | None = None,
        annex: Annex | None = None,
    ) -> None:
        self.experiment = experiment
        self.open_run = open_run
        self.folder = folder
        """Where the results are stored, if they are."""
        self.annex = annex or {}

    @classmethod
    def open(cls, folder: str | Path) -> "Results":
        """Read a results folder back. No code is run from it."""
        stored = Folder(Path(folder))
        return cls(stored.read_finished(), stored.open_run, stored.path, stored.annex())

    @property
    def scenario(self) -> Mapping[str, Any]:
        """The settings, fully resolved."""
        return self.experiment.scenario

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
        baseline = self.scenario["baseline"]
        return comparison.summarise(self.outcomes, self.experiment.grid, baseline, self.open_run)

    def compare(self, a: str, b: str) -> pd.DataFrame:
        """Arm `a` less arm `b` on every metric, paired by seed, with its interval and verdict."""
        for arm in (a, b):
            if arm not in self.arms:
                raise unknown("arm", arm, self.arms)
        return comparison.compare(self.outcomes, self.experiment.grid, a, b, self.open_run)

    def decompose(self, metric: str = "gini", basis: str = "exposure") -> pd.DataFrame:
        """Each retrained arm's change from raw, as organic drift, algorithm and feedback loop."""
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
        return Results(self.experiment.at(values), self.open_run, annex=self.annex)

    def trade_off(self, metric: str = "gini", basis: str = "exposure") -> pd.DataFrame:
        """Each case's bias, utility and engagement, and whether it is on the Pareto front."""
        return tradeoff.table(self, metric, basis)

    def best(
        self, max_cost: float = MAX_COST, metric: str = "gini", basis: str = "exposure"
    ) -> pd.DataFrame:
        """The least bias for at most this share of engagement, at each setting of the world.

        It is picked on the first half of the seeds, and its figures come from the others.
        """
        return tradeoff.best(self, max_cost, metric, basis)

    def plot(
        self,
        metric: str = "gini",
        basis: str = "exposure",
        level: str | None = None,
        group: str = "all",
    ) -> "Figure":
        """One metric by round, with its intervals and raw. `level` defaults to the one listed."""
        from recloop.report.curves import by_round

        return by_round(self, [(metric, basis)], level or self.experiment.level, group)

    def plot_lorenz(self, level: str | None = None) -> "Figure":
        """Lorenz curves of the last round's exposure, and of all engagement."""
        from recloop.report.lorenz import lorenz

        return lorenz(self, level or self.experiment.level)

    def plot_trade_off(self, metric: str = "gini", basis: str = "exposure") -> "Figure":
        """Utility and engagement against bias, with the Pareto front."""
        from recloop.report.pareto import pareto

        return pareto(self, metric, basis)

    def plot_grid(
        self, metric: str = "gini", basis: str = "exposure", keys: Sequence[str] | None = None
    ) -> "Figure":
        """One metric along one grid key, or as heat maps over two. The default is the grid's."""
        from recloop.report.grids import over_grid

        return over_grid(self, [(metric, basis)], keys)

    def figure(self, name: str) -> "Figure":
        """Any figure of the results folder, by its name there, such as "lorenz" or "groups-1"."""
        from recloop.report.figures import standard_figures

        drawings = dict(standard_figures(self))
        if name not in drawings:
            raise unknown("figure", name, drawings)
        return drawings[name]()

    def to_latex(self) -> str:
        """The main table, for a paper."""
        from recloop.report.latex import results_table

        return results_table(self)

    def report(self) -> Path:
        """Write `report.html` and the figures afresh, and return the report's path."""
        from recloop.report.publish import rebuild_report

        return rebuild_report(Folder(self.folder)) if self.folder else self.save() / REPORT

    def save(self, folder: str | Path | None = None) -> Path:
        """Write the results folder, by default under `outputs/`, and return its path."""
        from recloop.report.publish import publish

        target = Folder.claim(self.experiment, folder)
        for key in {cell.key for cell in self.experiment.cells}:
            if not target.has_run(key):
                target.store_run(key, self.open_run(key))
        target.store_annex(self.annex, self.experiment)
        publish(self, target)
        self.folder = target.path
        return target.path

    def __str__(self) -> str:
        from recloop.report.terminal import as_text

        return as_text(self)

    __repr__ = __str__

    def _repr_html_(self) -> str:
        from recloop.report.loop_page import loop_summary
        from recloop.report.page import in_notebook

        return in_notebook(loop_summary(self))
