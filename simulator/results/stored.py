"""What the results of the loop and of `evaluate` have in common: runs, and a folder for them."""

from collections.abc import Callable, Mapping
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, ClassVar, Self

from recloop.errors import InputError
from recloop.results.attachments import EVALUATION, Attachments
from recloop.results.experiment import Experiment
from recloop.results.folder import REPORT, Folder
from recloop.results.run import Run


def from_higher_layer(function: str) -> Any:
    """A function of a package that builds on this one, imported on first use."""
    return resolve_name(f"recloop.{function}")


class Displayed:
    """Prints as text, and shows in a notebook, from one list of sections."""

    overview_module: ClassVar[str]

    def overview(self) -> Any:
        return from_higher_layer(f"{self.overview_module}:overview")(self)

    def __repr__(self) -> str:
        return from_higher_layer("report.terminal:as_text")(self.overview())

    def _repr_html_(self) -> str:
        return from_higher_layer("report.page:in_notebook")(self.overview())


class StudyResults(Displayed):
    study: ClassVar[str]

    def __init__(
        self,
        experiment: Experiment,
        open_run: Callable[[str], Run],
        folder: Path | None = None,
        attachments: Attachments | None = None,
    ) -> None:
        self.experiment = experiment
        self.open_run = open_run
        self.folder = folder
        """Where the results are stored, if they are."""
        self.attachments = attachments or {}

    @classmethod
    def open(cls, folder: str | Path) -> Self:
        """Read a results folder back. No code is run from it."""
        stored = Folder(Path(folder))
        experiment, attachments = stored.read(), stored.attachments()
        if experiment.study != cls.study:
            held, opener = ("a loop", "Results")
            if experiment.study == "evaluate":
                held, opener = "an evaluation, which has no rounds", "Evaluation"
            raise InputError(f"{folder} holds {held}. Open it with recloop.{opener}.open.")
        if not experiment.cells and EVALUATION not in attachments:
            raise InputError(f"{folder} holds a study that did not finish. Repeat its command.")
        return cls(experiment, stored.open_run, stored.path, attachments)

    @property
    def scenario(self) -> Mapping[str, Any]:
        """The settings, fully resolved."""
        return self.experiment.scenario

    def report(self) -> Path:
        """Write `report.html` and the figures afresh, and return the report's path."""
        if self.folder is None:
            return self.save() / REPORT
        return from_higher_layer("report.publish:rebuild_report")(self.open(self.folder))

    def save(self, folder: str | Path | None = None) -> Path:
        """Write the results folder, by default under `outputs/`, and return its path."""
        target = Folder.claim(self.experiment, folder)
        for key in {cell.key for cell in self.experiment.all_cells}:
            if not target.has_run(key):
                target.store_run(key, self.open_run(key))
        target.store_attachments(self.attachments, self.experiment)
        from_higher_layer("report.publish:publish")(self, target)
        self.folder = target.path
        return target.path
