"""A results folder: whose it is, and how its files are written so that none is ever half there."""

import json
import os
import re
import tomllib
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from functools import partial
from hashlib import file_digest
from itertools import count
from pathlib import Path
from typing import IO, Any
from uuid import uuid4
from zipfile import BadZipFile, ZipFile

import pandas as pd
import tomlkit

from recloop.errors import InputError
from recloop.locks import can_lock, file_lock
from recloop.results.attachments import EVALUATION, VALIDATION, Attachments, is_sound, names_path
from recloop.results.experiment import FORMAT_VERSION, Experiment, StoredTable
from recloop.results.paths import absolute_from, relative_to, restored, with_paths
from recloop.results.run import Run

SCENARIO = "scenario.toml"
_DAMAGE = OSError, BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError
MANIFEST, REPORT = "manifest.json", "report.html"
_SCRATCH = ".recloop-"  # begins the name of the lock, and of each file while it is being written
_LOCK, _PARTIAL = f"{_SCRATCH}lock", f"{_SCRATCH}partial-"


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._root = path.resolve()  # runs are read late, perhaps from another working folder
        self._named = False
        self._sound: set[str] = set()

    @classmethod
    def find(cls, experiment: Experiment, path: str | Path | None = None) -> "Folder":
        """The folder for this experiment: new, empty, or already holding part of it."""
        if path is not None:
            folder = cls(Path(path).expanduser())
            folder._named = True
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
                stored = Experiment.from_manifest(manifest)
                return replace(stored, scenario=restored(stored.scenario, self._full_settings()))
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{path} is damaged, or was not written by recloop") from error
        raise InputError(f"{self.path} was written by a newer recloop. Upgrade to open it.")

    def attachments(self) -> Attachments:
        """Without what is damaged, which only the study's own command can make again."""
        paths = [
            path
            for own in (VALIDATION, EVALUATION, names_path("*"))
            for path in self._root.glob(own)
        ]
        names = [path.relative_to(self._root).as_posix() for path in paths]
        return {name: (self._root / name).read_bytes for name in names if self.has_attachment(name)}

    def has_attachment(self, name: str, experiment: Experiment | None = None) -> bool:
        path = self._root / name
        settings = experiment.scenario["validation"] if experiment else None
        return path.is_file() and is_sound(name, path.read_bytes(), settings)

    def store_attachments(self, attachments: Attachments, experiment: Experiment) -> None:
        """What is already there is not made again."""
        for name, content in attachments.items():
            if not self.has_attachment(name, experiment):
                self.write_bytes(name, content())

    def write_manifest(self, experiment: Experiment, **more: Any) -> None:
        self.write_text(MANIFEST, json.dumps(experiment.to_manifest() | more, indent=1) + "\n")

    def write_inputs(self, experiment: Experiment) -> None:
        """Write all that it takes to repeat the study: the scenario, and data that had no file."""
        for name, table in experiment.tables.items():
            self._write_table(name, table)
        document, path = tomlkit.document(), self.path / SCENARIO
        with suppress(OSError, ValueError):
            document = tomlkit.parse(path.read_text(encoding="utf-8-sig"))
        _update(document, with_paths(experiment.scenario, partial(relative_to, self._root)))
        self.write_text(SCENARIO, tomlkit.dumps(document))

    def checksums(self, names: Iterable[str]) -> dict[str, str]:
        """Of those of the files that are there."""
        found = {}
        for name in names:
            with suppress(OSError), (self.path / name).open("rb") as file:
                found[name] = file_digest(file, "sha256").hexdigest()[:16]
        return found

    def has_run(self, key: str) -> bool:
        """A file that is damaged, as by a copy that was broken off, does not count."""
        if key not in self._sound:
            with suppress(*_DAMAGE), ZipFile(self._root / _run_name(key)) as archive:
                self._sound |= set() if archive.testzip() else {key}
        return key in self._sound

    def open_run(self, key: str) -> Run:
        if not self.has_run(key):
            raise InputError(
                f"{self.path / _run_name(key)} is missing or damaged. "
                f"To do that run again: recloop {self.read().study} {self.path / SCENARIO} "
                f"--out {self.path}"
            )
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
        scratch = path.with_name(f"{_PARTIAL}{uuid4().hex}")
        with self.lock():
            try:
                path.parent.mkdir(exist_ok=True)
                with scratch.open("wb") as file:
                    yield file
                    file.flush()
                    os.fsync(file.fileno())
                scratch.replace(path)
            except OSError as error:
                error.filename = error.filename or str(path)
                raise
            finally:
                scratch.unlink(missing_ok=True)

    def lock(self) -> AbstractContextManager[object]:
        """Held for every write, and across the writes that belong together. It may be nested."""
        return file_lock(self._root / _LOCK)

    def _full_settings(self) -> Any:
        """The manifest has only the last part of each path, and scenario.toml has the way to it."""
        with suppress(OSError, ValueError):
            settings = tomllib.loads((self._root / SCENARIO).read_text(encoding="utf-8-sig"))
            return with_paths(settings, partial(absolute_from, self._root))

    def _write_table(self, name: str, table: StoredTable) -> None:
        """An earlier command's arms may have used other columns, or more of the users."""
        used, rows = set(table.used), table.rows
        with suppress(OSError, ValueError):
            before = pd.read_parquet(self.path / name)
            used, rows = used | set(before), max(rows, before, key=len)
        with self.writing(name) as file:
            rows[[column for column in rows if column in used]].to_parquet(file, index=False)

    def _try_to_claim(self, experiment: Experiment) -> bool:
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            with self.lock():
                if self._obstacle(experiment):
                    return False
                if not self._holds_results():
                    for name in self.attachments():
                        (self.path / name).unlink()
                    self.write_manifest(replace(experiment, cells=[], diagnostics={}, files=[]))
                # With the lock held nobody else is writing, so these are a killed command's.
                for pattern in (f"{_PARTIAL}*", f"*/{_PARTIAL}*") if can_lock(self.path) else ():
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
            ours = all((self.path / name).exists() for name in (MANIFEST, "runs"))
            return f"has a {MANIFEST} that cannot be read" if ours else "holds other files"
        # A command that got nothing done must not stand in the way of its correction.
        if difference and (self._holds_results() or not self._named):
            return f"holds an experiment with {difference}"
        return None

    def _holds_results(self) -> bool:
        return any(self.path.glob("runs/*.npz")) or (self.path / SCENARIO).exists()


class _MadeOnce:
    """An attachment that keeps its content. Unlike `functools.cache`, it can be pickled."""

    def __init__(self, make: Callable[[], bytes]) -> None:
        self._make, self._content = make, b""

    def __call__(self) -> bytes:
        self._content = self._content or self._make()
        return self._content


class InMemory:
    """Where a study with no folder keeps what a folder would."""

    def __init__(self) -> None:
        self._runs: dict[str, Run] = {}
        self._attachments: Attachments = {}

    def store_run(self, key: str, run: Run) -> None:
        self._runs[key] = run

    def open_run(self, key: str) -> Run:
        return self._runs[key]

    def store_attachments(self, attachments: Attachments, experiment: Experiment) -> None:
        """Their content is made only when it is first asked for."""
        made_once: Attachments = {name: _MadeOnce(make) for name, make in attachments.items()}
        self._attachments = made_once | self._attachments

    def attachments(self) -> Attachments:
        return self._attachments


def _update(table: Any, settings: Mapping[str, Any]) -> None:
    """Make a TOML table hold these settings, and keep the comments that the user put in it."""
    for name in set(table) - set(settings):
        del table[name]
    for name, value in settings.items():
        if isinstance(value, Mapping) and isinstance(table.get(name), Mapping):
            _update(table[name], value)
        elif table.get(name) != value:
            table[name] = value


def _run_name(key: str) -> str:
    if not key.isalnum():
        raise InputError(f'{MANIFEST} is damaged: "{key}" is not the key of a run')
    return f"runs/{key}.npz"
