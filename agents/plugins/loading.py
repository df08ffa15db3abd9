"""From a class, or its name as `module:Class`, to something that a scenario can hold."""

import sys
from importlib import invalidate_caches
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import cloudpickle

from recloop.agents.plugins.fingerprint import fingerprint, is_users_file
from recloop.errors import InputError

_BASE_NAMES = {
    "models": "Model",
    "rerankers": "Reranker",
    "metrics": "Metric",
    "audience": "Audience",
}
_loaded: dict[str, tuple[Path, bytes]] = {}
"""The modules imported from beside a scenario, with the text that they had then."""


class Plugin(str):
    """`module:Class` as text, which also carries the class and a digest of its code."""

    builder: Any
    code: str


def is_plugin(kind: object) -> bool:
    return isinstance(kind, type) or (isinstance(kind, str) and ":" in kind)


def load_plugin(kind: Any, section: str | None, folder: Path) -> Plugin:
    """A module is looked for in `folder` first, and then wherever Python looks.

    `section` is the part of the scenario whose base class the plug-in must extend, if any.
    """
    if isinstance(kind, Plugin):
        return kind
    builder: Any = kind if isinstance(kind, type) else _import(kind, folder)
    plugin = Plugin(f"{kind.__module__}:{kind.__qualname__}" if builder is kind else kind)
    if section:
        _check_shape(plugin, builder, section)
    plugin.builder = builder
    plugin.code, modules = fingerprint(builder)
    # The user's own modules travel with each task, so a worker needs no copy of their files.
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    return plugin


def _check_shape(plugin: str, builder: Any, section: str) -> None:
    name = _BASE_NAMES[section]
    base = resolve_name(f"recloop.agents.plugins.bases:{name}")
    if base not in getattr(builder, "__mro__", ()):
        raise InputError(f"{plugin} should be a subclass of recloop.{name}")
    if base.Options not in getattr(builder.Options, "__mro__", ()):
        raise InputError(f"{plugin}.Options should be a subclass of recloop.{name}.Options")
    if section == "metrics" and hasattr(builder, "of_counts") == hasattr(builder, "per_user"):
        raise InputError(f"{plugin} should have either of_counts(counts) or per_user(round)")


def _import(name: str, folder: Path) -> Any:
    _forget_stale_modules(folder)
    before, writes = set(sys.modules), sys.dont_write_bytecode
    sys.path.insert(0, str(folder))
    sys.dont_write_bytecode = True  # compiled files miss an edit made within the second
    invalidate_caches()
    try:
        return resolve_name(name)
    except Exception as error:
        raise InputError(
            f"{name} cannot be loaded from {folder}: {type(error).__name__}: {error}"
        ) from error
    finally:
        sys.path.remove(str(folder))
        sys.dont_write_bytecode = writes
        if str(folder) not in sys.path:
            sys.path.append(str(folder))  # for what the plug-in imports later
        for module in set(sys.modules) - before:
            file = getattr(sys.modules[module], "__file__", None)
            if file and is_users_file(file) and Path(file).is_relative_to(folder):
                _loaded[module] = Path(file), Path(file).read_bytes()


def _forget_stale_modules(folder: Path) -> None:
    """Python keeps a module once imported, even if it was edited, or came from another folder."""
    if not all(
        path.is_relative_to(folder) and path.is_file() and path.read_bytes() == text
        for path, text in _loaded.values()
    ):
        for module in _loaded:
            sys.modules.pop(module, None)
        _loaded.clear()
