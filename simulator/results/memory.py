"""Where a study with no folder keeps what a folder would."""

from recloop.results.annex import Annex
from recloop.results.experiment import Experiment
from recloop.results.run import Run


class InMemory:
    def __init__(self) -> None:
        self._runs: dict[str, Run] = {}
        self._annex: Annex = {}

    def store_run(self, key: str, run: Run) -> None:
        self._runs[key] = run

    def open_run(self, key: str) -> Run:
        return self._runs[key]

    def store_annex(self, annex: Annex, experiment: Experiment) -> None:
        """Its files are made only if they are asked for."""
        self._annex = annex | self._annex

    def annex(self) -> Annex:
        return self._annex
