"""The results of a one-shot study."""

import json
from collections.abc import Iterator
from functools import cached_property
from io import BytesIO
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from recloop.errors import unknown
from recloop.results.attachments import EVALUATION
from recloop.results.cases import Cell
from recloop.results.comparison import interval
from recloop.results.stored import StudyResults, from_higher_layer

if TYPE_CHECKING:
    from matplotlib.figure import Figure

IN_SAMPLE = "in-sample"
_CURVES = ("counts", "raw")


class Evaluation(StudyResults):
    """Each arm's accuracy and bias after one fit, for each seed's split."""

    study, overview_module = "evaluate", "report.evaluation"

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        if not self.experiment.cells:
            vars(self).update(_without_runs(self.attachments[EVALUATION]()))

    @cached_property
    def by_seed(self) -> pd.DataFrame:
        """`arm, target, level, group, metric, value, raw, seed`, and a column for each grid key."""
        return pd.DataFrame(
            labels
            | {
                "group": found["group"],
                "metric": metric,
                "value": value,
                "raw": raw,
                "seed": cell.seed,
            }
            for cell, labels, found in self._measurements()
            for metric, (value, raw) in found["metrics"].items()
        )

    @cached_property
    def table(self) -> pd.DataFrame:
        """Means of `by_seed`. Several seeds add a 95% interval, `low` to `high`, and `seeds`."""
        rows = self.by_seed
        if rows["seed"].nunique() == 1:
            return rows.drop(columns="seed")
        labels = list(rows.columns.drop(["value", "raw", "seed"]))
        groups = rows.groupby(labels, sort=False, dropna=False)
        table = groups.agg(value=("value", "mean"), raw=("raw", "mean"), seeds=("seed", "size"))
        ends = interval(rows["value"], groups.ngroup().to_numpy())[["low", "high"]]
        return table.reset_index().join(ends)[[*labels, "value", "raw", "low", "high", "seeds"]]

    @cached_property
    def ranks(self) -> pd.DataFrame:
        """For each arm, target and level: `counts` from most to least, and the rates of `raw`."""
        rows: dict[str, dict[str, Any]] = {}
        for cell, labels, found in self._measurements():
            if found["group"] == "all" and repr(labels) not in rows:  # of the first seed
                arrays = self.open_run(cell.key).arrays
                curves = {name: arrays[f"{name}-{found['place']}"] for name in _CURVES}
                rows[repr(labels)] = labels | curves
        return pd.DataFrame(rows.values())

    @cached_property
    def tuning(self) -> pd.DataFrame:
        """Each combination that was tried on the validation split, and which were `chosen`."""
        rows = [
            {**cell.point, **row, "seed": cell.seed}
            for cell in self.experiment.cells
            for row in self._notes[cell.key]["tuning"]
        ]
        return pd.DataFrame({repr(row): row for row in rows}.values())

    @cached_property
    def published(self) -> pd.DataFrame:
        """The rows of `table` for which a paper has a figure, with that as `published`."""
        if not self._is_the_papers_data():
            return pd.DataFrame()
        paper = self.scenario["evaluate"]["published"]
        figures = [
            (arm, paper["target"], metric, value)
            for arm, values in paper["rows"].items()
            for metric, value in zip(paper["metrics"], values, strict=True)
        ]
        rows = self.table.query("level == 'item' and group == 'all'").loc[:, :"value"]
        return rows.merge(pd.DataFrame(figures, columns=["arm", "target", "metric", "published"]))

    @cached_property
    def design(self) -> list[str]:
        """The split and the task, in a sentence for each kind."""
        return list(dict.fromkeys(found["design"] for _, _, found in self._measurements()))

    @cached_property
    def notes(self) -> list[str]:
        shares: dict[tuple[str, str], float] = {}
        for cell, _, found in self._measurements():
            for remark, share in found["remarks"].items():
                key = f"{cell.arm}, {found['target']}", remark
                shares[key] = max(share, shares.get(key, 0))
        notes = [f"{who}: {own:.1%} of lists {text}." for (who, text), own in shares.items() if own]
        paper = self.scenario["evaluate"].get("published")
        if paper and not self._is_the_papers_data():
            notes.insert(
                0,
                f"The figures of {paper['source']} are not shown: they are for {paper['data']}, "
                "and this is other data. Give its folder as --data.",
            )
        elif len(self.published):
            notes.insert(0, f"Figures in brackets are from {paper['source']}.")
        return [*notes, *self.experiment.data["advice"], *self.scenario["evaluate"]["notes"]]

    @property
    def grid(self) -> list[str]:
        return list(self.scenario["grid"])

    @property
    def targets(self) -> list[str]:
        return list(self.table["target"].unique())

    def plot(self, target: str | None = None) -> "Figure":
        """The cumulative share of events by rank, for each arm and level, with raw."""
        if target not in (None, *self.targets):
            raise unknown("target", str(target), self.targets)
        return from_higher_layer("report.ranks:by_rank")(self, target or self.targets[0])

    def to_latex(self) -> str:
        """A table for each target, for a paper."""
        return from_higher_layer("report.latex:evaluation_tables")(self)

    @cached_property
    def _notes(self) -> dict[str, dict[str, Any]]:
        return {cell.key: self.open_run(cell.key).notes for cell in self.experiment.cells}

    def _measurements(self) -> Iterator[tuple[Cell, dict[str, Any], dict[str, Any]]]:
        """Each with its cell and the labels of its rows. The in-sample ones come last."""
        for in_sample, cell in product((False, True), self.experiment.cells):
            point = {
                key: value if isinstance(value, int | float) else str(value)
                for key, value in cell.point.items()
            }
            for found in self._notes[cell.key]["measurements"]:
                if (found["target"] == IN_SAMPLE) == in_sample:
                    where = {"target": found["target"], "level": found["level"]}
                    yield cell, {"arm": cell.arm, **point, **where}, found

    def _is_the_papers_data(self) -> bool:
        """On other data, a match would mean nothing."""
        sizes = [self.experiment.data[name] for name in ("users", "items", "interactions")]
        return sizes == self.scenario["evaluate"].get("published", {}).get("sizes")


def _without_runs(content: bytes) -> dict[str, Any]:
    """The tables of an evaluation that was stored whole, with one seed."""
    with np.load(BytesIO(content), allow_pickle=False) as arrays:
        plain = json.loads(arrays["plain"].tobytes())
        tables = {
            name: pd.DataFrame(**plain.pop(name))
            for name in ("table", "ranks", "tuning", "published")
        }
        for name in _CURVES:
            tables["ranks"][name] = [arrays[f"{name}-{row}"] for row in range(len(tables["ranks"]))]
    return plain | tables | {"by_seed": tables["table"]}
