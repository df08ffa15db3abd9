"""The results of a one-shot study."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zipfile import is_zipfile

import numpy as np
import pandas as pd

from recloop.errors import InputError, unknown
from recloop.report.spreadsheet import to_csv
from recloop.results.experiment import Experiment
from recloop.results.folder import EVALUATION, MANIFEST, REPORT, Folder

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TABLES = ("table", "ranks", "tuning", "published")
_ARRAYS = ("counts", "raw")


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

    @classmethod
    def open(cls, folder: str | Path) -> "Evaluation":
        """Read the folder of `evaluate` back. No code is run from it."""
        stored = Folder(Path(folder))
        experiment = stored.read()
        if not stored.holds_evaluation():
            raise InputError(f"{folder} holds no finished evaluation. Try recloop.Results.open.")
        if not is_zipfile(stored.path / EVALUATION):
            raise InputError(f"{stored.path / EVALUATION} is damaged. Repeat the study's command.")
        with np.load(stored.path / EVALUATION, allow_pickle=False) as arrays:
            plain = json.loads(arrays["plain"].tobytes())
            tables = {name: pd.DataFrame(**plain.pop(name)) for name in _TABLES}
            for column in _ARRAYS:
                rows = range(len(tables["ranks"]))
                tables["ranks"][column] = [arrays[f"{column}-{row}"] for row in rows]
        return cls(experiment, **tables, **plain, folder=stored.path)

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

    def to_latex(self) -> str:
        """A table for each target, for a paper."""
        from recloop.report.latex import evaluation_tables

        return evaluation_tables(self)

    def report(self) -> Path:
        """Write `report.html` and the figures afresh, and return the report's path."""
        if self.folder is None:
            return self.save() / REPORT
        self._write_report(Folder(self.folder))
        return self.folder / REPORT

    def save(self, folder: str | Path | None = None) -> Path:
        """Write the results folder, by default under `outputs/`, and return its path."""
        target = Folder.claim(self.experiment, folder)
        tables = {"table": self.table, "tuning": self.tuning, "published": self.published}
        about = {"study": "evaluate", "design": self.design, "notes": self.notes}
        with target.lock():
            target.write_inputs(self.experiment)
            for name, table in tables.items():
                if len(table):
                    target.write_text(f"{name}.csv", to_csv(table))
            with target.writing(EVALUATION) as file:
                np.savez_compressed(file, allow_pickle=False, **self._arrays())
            self._write_report(target)
            manifest = self.experiment.to_manifest() | about
            target.write_text(MANIFEST, json.dumps(manifest, indent=1) + "\n")
        self.folder = target.path
        return target.path

    def _arrays(self) -> dict[str, Any]:
        """All that `open` needs. The CSV files lose the types of their values."""
        tables = {name: getattr(self, name) for name in _TABLES}
        tables["ranks"] = self.ranks.drop(columns=list(_ARRAYS))
        plain = {name: table.to_dict("split", index=False) for name, table in tables.items()}
        text = json.dumps(plain | {"design": self.design, "notes": self.notes})
        return {"plain": np.frombuffer(text.encode(), np.uint8)} | {
            f"{column}-{row}": values
            for column in _ARRAYS
            for row, values in enumerate(self.ranks[column])
        }

    def _write_report(self, folder: Folder) -> None:
        from recloop.report.drawing import draw, store
        from recloop.report.evaluation import evaluation_content
        from recloop.report.page import page
        from recloop.report.ranks import evaluation_figures

        _, pictures = store(draw(evaluation_figures(self)), folder)
        content = evaluation_content(self)
        folder.write_text(REPORT, page("evaluation.html", self.experiment, pictures, **content))

    def _repr_html_(self) -> str:
        from recloop.report.evaluation import evaluation_summary
        from recloop.report.page import in_notebook

        return in_notebook(evaluation_summary(self))

    def __str__(self) -> str:
        from recloop.report.evaluation import as_text

        return as_text(self)

    __repr__ = __str__
