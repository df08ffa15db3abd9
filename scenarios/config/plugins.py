"""Finding the plug-ins that a scenario names."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ConfigDict

from recloop.agents.audience.options import AudienceOptions
from recloop.agents.plugins.loading import is_plugin, load_plugin
from recloop.agents.registry import BUILT_IN, name_of
from recloop.errors import InputError
from recloop.scenarios.config.checks import checked


class _UnloadedAudience(AudienceOptions):
    """The options of an audience whose class, and so whose own options, are not known."""

    model_config = ConfigDict(extra="allow")


def with_process_tables(settings: dict[str, Any]) -> dict[str, Any]:
    """`processes` may be a list of names and classes, as `track` is."""
    if not isinstance(kinds := settings.get("processes"), list):
        return settings
    kinds = [name_of("processes", kind) for kind in kinds]
    tables = {str(getattr(kind, "__name__", kind)): {"type": kind} for kind in kinds}
    return settings | {"processes": tables}


def without_plugins(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings in a form that can be checked with none of the user's code run."""
    audience = settings.get("audience")
    if isinstance(audience, Mapping) and audience.get("type") is not None:
        return {**settings, "audience": checked(_UnloadedAudience, audience, "audience")}
    return dict(settings)


def with_plugins(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings with each plug-in loaded, and a `code_digest` beside its `type`.

    A class in `arms` or `track` gets a table under its own name.
    """
    result = dict(settings)
    folder = Path(str(result.get("plugins") or ".")).expanduser().absolute()

    def loaded(section: str, table: Any) -> Any:
        if isinstance(table, Mapping) and "type" in table and section in BUILT_IN:
            table = {**table, "type": name_of(section, table["type"])}
        for key, base in (("type", section), ("estimator", None)):
            if isinstance(table, Mapping) and is_plugin(table.get(key)):
                plugin = load_plugin(table[key], base, folder)
                return {**table, key: plugin, "code_digest": plugin.code}
        return table

    def named(section: str, kind: Any) -> Any:
        kind = name_of(section, kind)
        if not is_plugin(kind) or not isinstance(result.get(section, {}), Mapping):
            return kind
        name, tables = getattr(kind, "__name__", kind), result.get(section, {})
        if isinstance(tables.get(name, {}), Mapping):
            if isinstance(kind, type) and tables.get(name, {}).get("type", kind) is not kind:
                raise InputError(
                    f"two classes are called {name}. Name each in a table of {section}."
                )
            result[section] = {**tables, name: {"type": kind, **tables.get(name, {})}}
        return name

    def arm(entry: Any) -> Any:
        parts = entry.split("+") if isinstance(entry, str) else entry
        parts = parts if isinstance(parts, list) else [parts]
        names = [
            named("rerankers" if place else "models", part) for place, part in enumerate(parts)
        ]
        return "+".join(names) if all(isinstance(name, str) for name in names) else entry

    if isinstance(result.get("arms"), list):
        result["arms"] = [arm(entry) for entry in result["arms"]]
    if isinstance(result.get("track"), list):
        result["track"] = [named("metrics", entry) for entry in result["track"]]
    for section in BUILT_IN:
        if isinstance(result.get(section), Mapping):
            result[section] = {
                name: loaded(section, table) for name, table in result[section].items()
            }
    audience = loaded("audience", result.get("audience"))
    if isinstance(audience, Mapping) and audience.get("type") is not None:
        if not is_plugin(audience["type"]):
            raise InputError(
                f'audience.type = {audience["type"]!r}: should be a class, as "module:Class"'
            )
        result["audience"] = checked(audience["type"].builder.Options, audience, "audience")
    return result
