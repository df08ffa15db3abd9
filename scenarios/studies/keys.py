"""Digests that name a run or an experiment by all that decides its numbers."""

import json
from contextlib import suppress
from functools import cache
from hashlib import sha256
from importlib import import_module
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from platform import python_version
from typing import Any

_PACKAGES = ("recloop", "recloop.agents", "recloop.scenarios")
_LIBRARIES = ("numpy", "scipy", "pandas", "numba", "implicit")


def digest(value: Any) -> str:
    return sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:24]


@cache
def versions() -> dict[str, str]:
    """recloop's version ends in a digest of its source, so edited code never meets stored runs."""
    folders = [Path(import_module(name).__path__[0]) for name in _PACKAGES]
    modules = {path.resolve() for folder in folders for path in folder.rglob("*.py")}
    sources = sorted(sha256(path.read_bytes()).hexdigest() for path in modules)
    found = {"recloop": f"{version('recloop')}+{digest(sources)[:8]}", "python": python_version()}
    for library in _LIBRARIES:
        with suppress(PackageNotFoundError):
            found[library] = version(library)
    return found
