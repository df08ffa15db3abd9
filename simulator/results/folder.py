"""A results folder: whose it is, and how its files are written so that none is ever half there."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import IO
from uuid import uuid4
from zipfile import is_zipfile

from filelock import FileLock

from recloop.errors import InputError
from recloop.results.annex import VALIDATION, Annex, names_path
from recloop.results.experiment import FORMAT_VERSION, Experiment
from recloop.results.run import Run

MANIFEST, REPORT, EVALUATION = "manifest.json", "report.html", "evaluation.npz"
_SCRATCH = ".recloop-"  # begins the name of the lock, and of each file while it is being written
_LOCK, _PARTIAL = f"{_SCRATCH}lock", f"{_SCRATCH}partial-"


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._root = path.resolve()  # runs are read late, perhaps from another working folder

    @classmethod
    def find(cls, experiment: Experiment, path: str | Path | None = None) -> "Folder":
        """The folder for this experiment: new, empty, or already holding part of it."""
        if path is not None:
            folder = cls(Path(path).expanduser())
            if obstacle := folder._obstacle(experiment):
                raise InputError(f"{path} {obstacle}, and is left as it is. Choose another folder.")
            return folder
        name = re.sub(r"[^\w-]+", "-", experiment.scenario["name"]).strip("-")[:60] or "results"
        stem = f"outputs/{name}-{experiment.identity[:8]}"
        folders = (cls(Path(stem if number == 1 else f"{stem}-{number}")) for number in count(1))
        return next(folder for folder in folders if not folder._obstacle(experiment))

    @classmethod
    def claim(cls, experiment: Experiment, path: str | Path | None = None) -> "Folder":
        """`find` the folder, and make it this experiment's."""
        while not (folder := cls.find(experiment, path))._try_to_claim(experiment):
            pass  # another command took it in the meantime
        return folder

    def read(self) -> Experiment:
        path = self.path / MANIFEST
        if not path.is_file():
            raise InputError(f"{self.path} is not a results folder: it has no {MANIFEST}")
        try:
            manifest = json.loads(path.read_bytes())
            if manifest["format_version"] <= FORMAT_VERSION:
                return Experiment.from_manifest(manifest)
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{path} is damaged, or was not written by recloop") from error
        raise InputError(f"{self.path} was written by a newer recloop. Upgrade to open it.")

    def read_finished(self) -> Experiment:
        experiment = self.read()
        if self.holds_evaluation():
            raise InputError(
                f"{self.path} holds an evaluation, which has no rounds. "
                "Open it with recloop.Evaluation.open."
            )
        if not experiment.cells:
            raise InputError(
                f"{self.path} holds a study that did not finish. Repeat its command to go on."
            )
        return experiment

    def holds_evaluation(self) -> bool:
        return (self.path / EVALUATION).is_file()

    def annex(self) -> Annex:
        paths = [*self._root.glob(VALIDATION), *self._root.glob(names_path("*"))]
        return {path.relative_to(self._root).as_posix(): path.read_bytes for path in paths}

    def store_annex(self, annex: Annex) -> None:
        """What is already there is not made again."""
        for name, content in annex.items():
            if not (self.path / name).is_file():
                self.write_bytes(name, content())

    def write_manifest(self, experiment: Experiment) -> None:
        self.write_text(MANIFEST, json.dumps(experiment.to_manifest(), indent=1) + "\n")

    def has_run(self, key: str) -> bool:
        """A file that was cut short, as by a copy that was broken off, does not count."""
        return is_zipfile(self.path / _run_name(key))

    def open_run(self, key: str) -> Run:
        return Run.open(self._root / _run_name(key))

    def store_run(self, key: str, run: Run) -> None:
        with self.writing(_run_name(key)) as file:
            run.write(file)

    def write_text(self, name: str, text: str) -> None:
        self.write_bytes(name, text.encode())

    def write_bytes(self, name: str, content: bytes) -> None:
        with self.writing(name) as file:
            file.write(content)

    @contextmanager
    def writing(self, name: str) -> Iterator[IO[bytes]]:
        """A file that takes this name only once it is complete."""
        path = self.path / name
        partial = path.with_name(f"{_PARTIAL}{uuid4().hex}")
        with self.lock():
            try:
                path.parent.mkdir(exist_ok=True)
                with partial.open("wb") as file:
                    yield file
                    file.flush()
                    os.fsync(file.fileno())
                partial.replace(path)
            except OSError as error:
                error.filename = error.filename or str(path)
                raise
            finally:
                partial.unlink(missing_ok=True)

    def lock(self) -> FileLock:
        """Held for every write, and across the writes that belong together. It may be nested."""
        return FileLock(self._root / _LOCK, is_singleton=True)

    def _try_to_claim(self, experiment: Experiment) -> bool:
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            with self.lock():
                if self._obstacle(experiment):
                    return False
                if not (self.path / MANIFEST).exists():
                    self.write_manifest(replace(experiment, cells=[], files=[]))
                # Nobody else is writing, so these are what a killed command left.
                for pattern in (f"{_PARTIAL}*", f"*/{_PARTIAL}*"):
                    for leftover in self.path.glob(pattern):
                        leftover.unlink()
        except OSError as error:
            raise InputError(f"cannot write to {self.path}: {error.strerror}") from error
        return True

    def _obstacle(self, experiment: Experiment) -> str | None:
        if not self.path.is_dir():
            return "is a file" if self.path.exists() else None
        if all(entry.name.startswith(_SCRATCH) for entry in self.path.iterdir()):
            return None
        try:
            difference = experiment.difference_from(self.read())
        except InputError:
            return "holds other files"
        return difference and f"holds an experiment with {difference}"


def _run_name(key: str) -> str:
    if not key.isalnum():
        raise InputError(f'{MANIFEST} is damaged: "{key}" is not the key of a run')
    return f"runs/{key}.npz"
