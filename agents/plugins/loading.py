"""From a class, or its name as `module:Class`, to something that a scenario can hold."""

import os
import sys
from contextlib import suppress
from importlib import invalidate_caches
from pathlib import Path
from pkgutil import resolve_name
from typing import Any
from uuid import uuid4

import cloudpickle

from recloop.agents.audience.audience import Audience
from recloop.agents.base import Metric, Model, Process, Reranker
from recloop.agents.plugins.digest import (
    code_digest,
    is_users_file,
    source_digest,
    source_files,
    with_later_imports,
)
from recloop.errors import InputError

_BASES = {
    "models": Model,
    "rerankers": Reranker,
    "metrics": Metric,
    "processes": Process,
    "audience": Audience,
}
_sources: dict[str, str] = {}
"""The digest that each of the user's packages had when this process last used it."""
_folders: set[str] = set()
"""The folder that was put on `sys.path` for plug-ins, if any."""


class Plugin(str):
    """`module:Class` as text, which also carries the class and a digest of its code."""

    builder: Any
    code: str
    load_id: str
    """New for each study, which so never reuses a fit that read a file as it was before."""
    sources: dict[str, str]
    folder: Path
    held: dict[int, set[str]]
    """For the process that loaded it, the packages that the class holds as they stand."""

    def prepare_imports(self) -> None:
        """Make an import inside one of its methods find the source that the digest is of."""
        _look_in(self.folder)
        free = self.sources.keys() - self.held.get(os.getpid(), ())
        if any(_sources.get(name) not in (None, self.sources[name]) for name in free):
            _forget(list(free))
        _sources.update(self.sources | _sources)


def is_plugin(kind: object) -> bool:
    return isinstance(kind, type) or (isinstance(kind, str) and ":" in kind)


def load_plugin(kind: Any, section: str | None, folder: Path) -> Plugin:
    """A module is looked for in `folder` first, and then wherever Python looks.

    `section` is the part of the scenario whose base class the plug-in must extend, if any.
    """
    if isinstance(kind, Plugin):
        return kind
    _look_in(folder)
    builder: Any = kind if isinstance(kind, type) else _import(kind, folder)
    plugin = Plugin(f"{kind.__module__}:{kind.__qualname__}" if builder is kind else kind)
    if section:
        _check_shape(plugin, builder, section)
    plugin.builder, plugin.folder = builder, folder
    digest = code_digest(builder)
    plugin.sources, modules = digest.sources, digest.modules
    plugin.held = {os.getpid(): {module.__name__.partition(".")[0] for module in modules}}
    plugin.prepare_imports()
    plugin.code = with_later_imports(digest)
    plugin.load_id = uuid4().hex
    # The user's own modules travel with each task, so a worker needs no copy of their files.
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    return plugin


def _check_shape(plugin: str, builder: Any, section: str) -> None:
    base: Any = _BASES[section]
    name = base.__name__
    if base not in getattr(builder, "__mro__", ()):
        raise InputError(f"{plugin} should be a subclass of recloop.{name}")
    if base.Options not in getattr(builder.Options, "__mro__", ()):
        raise InputError(f"{plugin}.Options should be a subclass of recloop.{name}.Options")
    if section == "metrics" and hasattr(builder, "of_counts") == hasattr(builder, "per_user"):
        raise InputError(f"{plugin} should have either of_counts(counts) or per_user(round)")


def _import(name: str, folder: Path) -> Any:
    # Python keeps a module once it is imported, and those that import an edited one hold on to it.
    if any(source_digest(source_files(own, True)) != text for own, text in _sources.items()):
        _forget(list(_sources))
    writes = sys.dont_write_bytecode
    sys.path.insert(0, str(folder))
    sys.dont_write_bytecode = True  # compiled files miss an edit made within the second
    try:
        return resolve_name(name)
    except Exception as error:
        raise InputError(
            f"{name} cannot be loaded from {folder}: {type(error).__name__}: {error}"
        ) from error
    finally:
        sys.path.remove(str(folder))
        sys.dont_write_bytecode = writes


def _look_in(folder: Path) -> None:
    """Put the folder on `sys.path`, in the place of the last one and of what came from there."""
    for old in _folders - {str(folder)}:
        homes = {name: source_files(name)[:1] for name in _sources}
        _forget([name for name, home in homes.items() if home and home[0].is_relative_to(old)])
        sys.path[:] = [entry for entry in sys.path if entry != old]
        _folders.remove(old)
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
        _folders.add(str(folder))
    invalidate_caches()


def _forget(packages: list[str]) -> None:
    for name in [name for name in sys.modules if name.partition(".")[0] in packages]:
        if is_users_file(getattr(sys.modules[name], "__file__", None) or ""):
            with suppress(AttributeError, TypeError, OSError):
                Path(sys.modules.pop(name).__cached__).unlink()
    for package in packages:
        _sources.pop(package, None)
