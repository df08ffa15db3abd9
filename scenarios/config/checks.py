"""Turning a table of settings into options, or into a message that says what is wrong."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from recloop.errors import InputError, unknown

Declared = TypeVar("Declared", bound=BaseModel)


def checked(declared: type[Declared], settings: Mapping[str, Any], *path: str) -> Declared:
    """`path` is where the settings stand in the scenario."""
    try:
        return declared.model_validate(settings)
    except ValidationError as error:
        problems = [_explain(declared, problem, path) for problem in error.errors()]
        raise InputError("\n".join(dict.fromkeys(problems))) from None


def _explain(declared: type[BaseModel], problem: Mapping[str, Any], path: tuple[str, ...]) -> str:
    steps = [str(step) for step in problem["loc"]]
    if problem["type"] == "extra_forbidden":
        table: Any = declared
        for step in steps[:-1]:
            table = table.model_fields[step].annotation
        prefix = "".join(f"{step}." for step in (*path, *steps[:-1]))
        elsewhere = [key for key in _keys(declared) if key.endswith(f".{steps[-1]}")]
        if elsewhere:
            meant = ".".join([*path, elsewhere[0]])
            return f'unknown key "{prefix}{steps[-1]}". Did you mean "{meant}"?'
        return str(unknown("key", steps[-1], table.model_fields, prefix))
    if isinstance(error := problem.get("ctx", {}).get("error"), InputError):
        return str(error)
    message = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if problem["type"] in ("model_type", "dict_type"):
        message = "should be a table of options"
    return f"{'.'.join([*path, *steps])} = {problem['input']!r:.80}: {message}"


def _keys(declared: type[BaseModel]) -> list[str]:
    keys = []
    for name, field in declared.model_fields.items():
        nested = isinstance(field.default, BaseModel)
        keys += [f"{name}.{key}" for key in _keys(type(field.default))] if nested else [name]
    return keys
