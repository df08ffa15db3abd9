"""A digest of a plug-in's code, and of all of the user's own that it refers to."""

import inspect
import site
import sys
import sysconfig
from contextlib import suppress
from functools import cache, cached_property
from hashlib import sha256
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import joblib
from pydantic import BaseModel


def fingerprint(builder: type) -> tuple[str, list[ModuleType]]:
    """The digest, and the user's modules that were met. It works where there is no source file."""
    walk = _Walk()
    walk.add(builder)
    return walk.digest.hexdigest()[:16], list(walk.modules.values())


def is_users_file(file: str) -> bool:
    return not any(Path(file).is_relative_to(folder) for folder in _library_folders())


@cache
def _library_folders() -> list[str]:
    return [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]


class _Walk:
    def __init__(self) -> None:
        self.digest = sha256()
        self.modules: dict[str, ModuleType] = {}
        self._seen: dict[int, Any] = {}

    def add(self, value: Any) -> None:
        if isinstance(value, type | FunctionType | ModuleType):
            if id(value) not in self._seen:
                self._seen[id(value)] = value
                self._add_definition(value)
        elif isinstance(value, staticmethod | classmethod):
            self.add(value.__func__)
        elif isinstance(value, property | cached_property):
            self.add(value.fget if isinstance(value, property) else value.func)
        elif isinstance(value, list | tuple | dict) and len(value) < 1000:
            for element in value.items() if isinstance(value, dict) else value:
                self.add(element)
        elif wrapped := getattr(value, "__dict__", {}).get("__wrapped__"):
            self.add(wrapped)
        else:
            # What cannot be pickled cannot be data that the plug-in computes from, either.
            with suppress(Exception):
                self._note(joblib.hash(value))

    def _add_definition(self, value: type | FunctionType | ModuleType) -> None:
        home = value.__name__ if isinstance(value, ModuleType) else value.__module__
        self._note(value.__name__)
        if not self._is_users(home):
            package = sys.modules.get(str(home).partition(".")[0])
            self._note(str(vars(package).get("__version__") if package else ""))
        elif isinstance(value, ModuleType):
            self._add_file(Path(value.__file__ or ""))
            self.add([member for name, member in vars(value).items() if not name.startswith("__")])
        elif isinstance(value, FunctionType):
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            self.add([value.__defaults__, value.__kwdefaults__, cells])
            self._add_code(value.__code__, value.__globals__)
        else:
            self.add(value.__bases__)
            if issubclass(value, BaseModel):
                self._note(
                    repr({name: field.default for name, field in value.model_fields.items()})
                )
            for name, member in vars(value).items():
                if inspect.isfunction(member) or not (
                    name.startswith(("__", "_abc_")) or issubclass(value, BaseModel)
                ):
                    self.add([name, member])

    def _add_code(self, code: CodeType, scope: dict[str, Any]) -> None:
        self._note(f"{code.co_code.hex()} {code.co_names}")
        for constant in code.co_consts:
            if isinstance(constant, CodeType):
                self._add_code(constant, scope)
            else:
                self.add(
                    sorted(map(repr, constant)) if isinstance(constant, frozenset) else constant
                )
        for name in code.co_names:
            if name in scope:
                self.add(scope[name])
            elif "__file__" in scope:
                # A module that is imported inside the function.
                self._add_file(Path(scope["__file__"]).with_name(f"{name}.py"))

    def _is_users(self, name: str | None) -> bool:
        module = sys.modules.get(name or "")
        if module is None or name == "__main__":
            return True
        file = getattr(module, "__file__", None)
        if not file or not is_users_file(file) or module.__name__.partition(".")[0] == "recloop":
            return False
        self.modules[module.__name__] = module
        return True

    def _add_file(self, path: Path) -> None:
        if path.is_file():
            self.digest.update(path.read_bytes())

    def _note(self, text: str) -> None:
        self.digest.update(text.encode() + b"\0")
