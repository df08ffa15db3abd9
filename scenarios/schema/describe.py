"""Options described from their declarations, for `recloop list` and `recloop init`."""

from collections.abc import Iterator
from typing import Any, Literal, get_args, get_origin

import tomlkit
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from recloop.agents.component import ModelOptions, RerankerOptions
from recloop.agents.plugins.loading import is_plugin
from recloop.options import Options
from recloop.results.cells import CONTROL
from recloop.scenarios.schema.arms import resolve_part
from recloop.scenarios.schema.scenario import Scenario

SHARED: dict[str, type[BaseModel]] = {
    "models": ModelOptions,
    "rerankers": RerankerOptions,
    "metrics": Options,
}
_BOUNDS = {"gt": ">", "ge": ">=", "lt": "<", "le": "<="}


def first_line(documented: Any) -> str:
    return str(documented.__doc__ or "").strip().partition("\n")[0]


def as_toml(value: Any) -> str:
    if isinstance(value, dict):
        entries = (f"{tomlkit.key(key).as_string()} = {as_toml(value[key])}" for key in value)
        return "{" + ", ".join(entries) + "}"
    return "unset" if value is None else str(tomlkit.item(value).as_string())


def plain_options(declared: type[BaseModel]) -> Iterator[tuple[str, Any, str]]:
    """The name, default and description of each option that is not itself a table."""
    for name, field in declared.model_fields.items():
        is_table = isinstance(field.default, BaseModel) or (
            field.default == {} and not field.description
        )
        if not is_table and name != "code_digest":
            allowed = _allowed(field)
            yield (
                name,
                field.default,
                (field.description or name) + (f" ({allowed})" if allowed else ""),
            )


def own_options(declared: type[BaseModel], shared: type[BaseModel]) -> list[tuple[str, Any, str]]:
    """The `plain_options` that differ from those which all of its kind share."""
    return [
        option for option in plain_options(declared) if option not in list(plain_options(shared))
    ]


def tables(options: BaseModel, path: str = "") -> Iterator[tuple[str, BaseModel]]:
    """`options` and every table within it, with their dotted names."""
    yield path, options
    for name, value in options:
        if isinstance(value, BaseModel):
            yield from tables(value, f"{path}.{name}".lstrip("."))


def commented_file(scenario: Scenario) -> str:
    """A scenario file with every option explained. Those at their default are commented out."""
    lines = []
    for path, options in tables(scenario):
        lines += _commented_table(path, options, first_line(options))
    used = [
        ("rerankers" if place else "models", name.strip())
        for arm in scenario.arms
        for place, name in enumerate(arm.split("+"))
        if arm != CONTROL
    ]
    used += [("metrics", name) for name in scenario.track]
    used += [(section, name) for section in SHARED for name in getattr(scenario, section)]
    for section, name in dict.fromkeys(used):
        table = getattr(scenario, section).get(name, {})
        if is_plugin(table.get("type", name)):  # to know its options, its code would have to run
            lines += [tomlkit.dumps({section: {name: table}})] if table else []
            continue
        part = resolve_part(scenario, section, name)
        header, *rest = _commented_table(
            f"{section}.{tomlkit.key(name).as_string()}", part.options, first_line(part.builder)
        )
        lines += [header, *([f"type = {as_toml(part.type)}"] if part.type != name else []), *rest]
    if scenario.grid:
        lines.append("[grid]  # Values to try, in every combination.")
        lines.append(tomlkit.dumps(scenario.grid))
    return "\n".join(lines)


def _commented_table(path: str, options: BaseModel, summary: str) -> list[str]:
    lines = [
        f"[{path}]  # {summary}"
        if path
        else "# A recloop scenario. Paths are relative to this file."
    ]
    for name, default, description in plain_options(type(options)):
        value = getattr(options, name)
        mark = "# " if value == default and name not in ("source", "arms") else ""
        setting = f"{mark}{name} = {'...' if value is None else as_toml(value)}"
        lines.append(f"{setting:<32} # {description}")
    extra = options.model_extra or {}
    return [*lines, *(f"{name} = {as_toml(value)}" for name, value in extra.items()), ""]


def _allowed(field: FieldInfo) -> str:
    if get_origin(field.annotation) is Literal:
        return ", ".join(map(as_toml, get_args(field.annotation)))
    limits = [
        (sign, getattr(rule, name))
        for rule in field.metadata
        for name, sign in _BOUNDS.items()
        if hasattr(rule, name)
    ]
    return ", ".join(f"{sign} {limit:g}" for sign, limit in limits if limit < 1e15)
