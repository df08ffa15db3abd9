"""The paths in a scenario's settings: made absolute to run, and kept private in what is shared."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path, PurePath
from typing import Any

from recloop.data.options import TABLES

PATH_KEYS = ("plugins", "data.vocabulary", *(f"data.{table}" for table in TABLES))


def with_paths(settings: Any, change: Callable[[str], str], key: str = "") -> Any:
    """The settings with `change` applied to each path, in the grid too."""
    if isinstance(settings, Mapping):
        prefix = f"{key}." if key not in ("", "grid") else ""
        return {name: with_paths(value, change, prefix + name) for name, value in settings.items()}
    if key in PATH_KEYS and isinstance(settings, list):
        return [with_paths(value, change, key) for value in settings]
    return change(settings) if key in PATH_KEYS and isinstance(settings, str) else settings


def relative_to(folder: Path, path: str) -> str:
    """An absolute path as seen from `folder`. It has a slash, which tells it from a mere name."""
    with suppress(ValueError):  # on Windows, no relative path leads to another drive
        if PurePath(path).is_absolute():
            way = PurePath(os.path.relpath(path, folder)).as_posix()
            return way if "/" in way else f"./{way}"
    return path


def absolute_from(folder: Path, path: str) -> str:
    """The reverse of `relative_to`."""
    return os.path.normpath(folder / path) if "/" in path else path


def shareable(settings: Any) -> Any:
    """The settings with each absolute path, a plug-in's own too, cut to its last part."""
    if isinstance(settings, Mapping):
        return {name: shareable(value) for name, value in settings.items()}
    if isinstance(settings, list):
        return list(map(shareable, settings))
    is_path = isinstance(settings, str) and PurePath(settings).is_absolute()
    return PurePath(settings).name if is_path else settings


def restored(shared: Any, full: Any) -> Any:
    """`shareable` settings, with their paths back from `full` wherever the two still agree."""
    if isinstance(shared, Mapping) and isinstance(full, Mapping):
        return {name: restored(value, full.get(name)) for name, value in shared.items()}
    return full if shareable(full) == shared and full != shared else shared


def path_label(value: Any, others: Sequence[Any]) -> Any:
    """What stands for a grid value in tables: of an absolute path, only enough to tell it by."""
    if not isinstance(value, str) or not (path := PurePath(value)).is_absolute():
        return value
    if path.is_relative_to(Path.cwd()) and Path.cwd().parent != Path.cwd():
        return path.relative_to(Path.cwd()).as_posix()
    rivals = [PurePath(str(other)).parts for other in others if other != value]
    length = 1
    while any(rival[-length:] == path.parts[-length:] for rival in rivals):
        length += 1
        if length >= len(path.parts):
            break
    return "/".join(path.parts[1:][-length:])
