"""The results of a one-shot study."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd
import tomlkit

from recloop.errors import unknown
from recloop.report.spreadsheet import to_csv
from recloop.results.experiment import Experiment
from recloop.results.folder import MANIFEST, Folder

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(eq=False, repr=False)
class Evaluation:
    experiment: Experiment
    table: pd.DataFrame
    """`arm, target, level, group, metric, value, raw`, and a column for each key of the grid."""
    ranks: pd.DataFrame
    """For each arm, target and level: `counts` from most to least, and the rates of `raw`."""
    tuning: pd.DataFrame
    """Each combination that was tried on the validation split, and which were `chosen`."""
    published: pd.DataFrame
    """The rows of `table` for which a paper has a figure, with that as `published`."""
    design: list[str]
    notes: list[str]
    folder: Path | None = None

    @property
    def grid(self) -> list[str]:
        return list(self.experiment.scenario["grid"])

    @property
    def targets(self) -> list[str]:
        return list(self.table["target"].unique())

    def plot(self, target: str | None = None) -> "Figure":
        """The cumulative share of events by rank, for each arm and level, with raw."""
        from recloop.report.ranks import by_rank

        if target not in (None, *self.targets):
            raise unknown("target", str(target), self.targets)
        return by_rank(self, target or self.targets[0])

    def save(self, folder: str | Path | None = None) -> Path:
        """Write the results folder, by default under `outputs/`, and return its path."""
        from recloop.report.ranks import evaluation_figures

        target = Folder.claim(self.experiment, folder)
        tables = {"table": self.table, "tuning": self.tuning, "published": self.published}
        about = {"study": "evaluate", "design": self.design, "notes": self.notes}
        with target.lock():
            for name, table in self.experiment.tables.items():
                with target.writing(name) as file:
                    table.to_parquet(file)
            for name, table in tables.items():
                if len(table):
                    target.write_text(f"{name}.csv", to_csv(table))
            target.write_text("scenario.toml", tomlkit.dumps(self.experiment.scenario))
            for name, figure in evaluation_figures(self):
                with target.writing(f"figures/{name}.png") as file:
                    figure.savefig(file, format="png", dpi=150)
            manifest = self.experiment.to_manifest() | about
            target.write_text(MANIFEST, json.dumps(manifest, indent=1) + "\n")
        self.folder = target.path
        return target.path

    def __str__(self) -> str:
        from recloop.report.one_shot import as_text

        return as_text(self)

    __repr__ = __str__
