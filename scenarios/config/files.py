"""Scenario files: the bundled ones and the user's."""

import os
import tomllib
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any

from recloop.data.downloads import DATA_SETS
from recloop.data.io.files import read_text
from recloop.errors import InputError, unknown
from recloop.results.attachments import EVALUATION
from recloop.results.folder import SCENARIO
from recloop.results.paths import with_paths
from recloop.scenarios.synthetic import WORLDS


def bundled() -> dict[str, Path]:
    entries = sorted(Path(str(files("recloop.scenarios"))).glob("*.toml"))
    return {entry.stem: entry for entry in entries}


def read_scenario(source: str | Path) -> dict[str, Any]:
    """The settings in a bundled scenario or a TOML file, with paths made absolute."""
    path = bundled().get(str(source), Path(source).expanduser())
    if not path.is_file():
        if path.suffix or len(path.parts) > 1:
            raise InputError(f"the scenario file {path} does not exist")
        raise unknown("scenario", str(source), bundled())
    if path.suffix.lower() in (".csv", ".tsv", ".parquet", ".dat", ".data", ".gz"):
        raise InputError(f"{path} is data, not a scenario. Give it as --data {path}")
    try:
        settings = tomllib.loads(read_text(path))
        if settings and str(source) not in bundled():
            settings.setdefault("plugins", ".")
        settings = with_paths(settings, partial(anchored, folder=path.parent))
    except tomllib.TOMLDecodeError as error:
        hint = (
            " Write a Windows path in 'single quotes'."
            if "\\" in str(error) or "hex" in str(error)
            else ""
        )
        raise InputError(f"{path} is not a scenario in TOML: {error}.{hint}") from None
    except RecursionError:
        raise InputError(f"{path} is not a scenario: its values are nested too deeply") from None
    if not settings:
        raise InputError(f"the scenario file {path} is empty. `recloop init` writes one to edit.")
    if (path.parent / EVALUATION).is_file() and path.name == SCENARIO:
        settings.pop("seeds", None)  # such a folder has one seed, whatever its scenario says
    return {"name": path.stem, **settings}


def anchored(source: str, folder: Path) -> str:
    """A path made absolute, from `folder`. The name of a world or a data set stays as it is."""
    if source in WORLDS or not source or (source in DATA_SETS and not (folder / source).exists()):
        return source
    return os.path.normpath(folder.resolve() / Path(source).expanduser())
