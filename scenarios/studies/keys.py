"""Digests that name a run or an experiment by all that decides its numbers."""

import json
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from functools import cache
from hashlib import sha256
from importlib import import_module
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from platform import python_version
from typing import Any

from recloop.data.dataset import Dataset

_PACKAGES = ("recloop", "recloop.agents", "recloop.scenarios")
_LIBRARIES = ("numpy", "scipy", "pandas", "numba")


def digest(value: Any) -> str:
    return sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:24]


def checksum_with(data: Dataset, attributes: Collection[str]) -> str:
    """Of the log and these columns, so that a column which a run does not read cannot change it."""
    tables = {role: getattr(data, role) for role in ("users", "items", "creators")}
    if all(column in attributes for table in tables.values() for column in table):
        return data.checksum
    kept = {role: own[[name for name in own if name in attributes]] for role, own in tables.items()}
    return replace(data, **kept).checksum


@cache
def versions() -> dict[str, str]:
    """recloop's version ends in a digest of its source, so edited code never meets stored runs."""
    folders = [Path(import_module(name).__path__[0]) for name in _PACKAGES]
    modules = {path.resolve() for folder in folders for path in folder.rglob("*.py")}
    sources = sorted(sha256(path.read_bytes()).hexdigest() for path in modules)
    found = {"recloop": f"{version('recloop')}+{digest(sources)[:8]}", "python": python_version()}
    return found | installed(_LIBRARIES)


@cache
def installed(libraries: tuple[str, ...]) -> dict[str, str]:
    found = {}
    for library in libraries:
        with suppress(PackageNotFoundError):
            found[library] = version(library)
    return found
