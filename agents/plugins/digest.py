"""A digest of all that a plug-in's numbers can depend on, so that no edit meets a stored run.

It covers the source of the user's own modules, and the class as it stands in memory, which in a
notebook or after a change to a global is not what any file says. Both take in too much rather
than too little, and code that cannot be followed gets a new digest each time.
"""

import dis
import marshal
import re
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from hashlib import sha256
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from pickle import PicklingError
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple
from uuid import uuid4

import cloudpickle
from joblib.hashing import NumpyHasher
from pydantic import BaseModel

_HEAP_TYPE = 1 << 9  # the flag of a class that was not written in C
_LOADS_BY_PATH = {"spec_from_file_location", "SourceFileLoader", "run_path", "addsitedir"}
_NOWHERE: dict[str, Any] = {"co_filename": "", "co_firstlineno": 1, "co_linetable": b""}


class CodeDigest(NamedTuple):
    value: str
    sources: dict[str, str]
    """The `source_digest` of each of the user's packages in it."""
    modules: list[ModuleType]
    """The user's modules that the class holds."""
    later_imports: list[str]
    """Those that it imports only as it runs."""


def code_digest(plugin: type) -> CodeDigest:
    """The digest of a plug-in's class, and of the packages that count.

    A package counts if the plug-in, or a package that counts, imports it anywhere or has its name
    in a string.
    """
    state, home = _StateHasher(), plugin.__module__.partition(".")[0]
    in_memory = state.hash_or_new(plugin)
    sources, libraries = {}, {}
    waiting, seen = {home, *state.words}, {"__main__", "recloop", *sys.stdlib_module_names}
    while waiting := waiting - seen:
        seen.add(name := waiting.pop())
        files = source_files(name, installed=name == home)
        if files and (name == home or is_users_file(str(files[0]))):
            sources[name] = source_digest(files)
            for file in files:
                with suppress(SyntaxError, ValueError):  # then it cannot be imported either
                    waiting |= set(_packages_named(compile(file.read_bytes(), file, "exec")))
        elif files:  # a library is known by when it was installed
            libraries[name] = files[0].stat().st_mtime_ns
    whole = repr([in_memory, sorted(sources.items()), sorted(libraries.items())])
    later = sorted(name for name in state.imports if name.partition(".")[0] in sources)
    value = sha256(whole.encode()).hexdigest()[:16]
    return CodeDigest(value, sources, list(state.modules.values()), later)


def with_later_imports(digest: CodeDigest) -> str:
    """Its value, with the state of its `later_imports`, which this imports."""
    modules = []
    for name in digest.later_imports:
        with suppress(Exception):  # the plug-in will meet the same fault, and report it
            modules.append(import_module(name))
    return sha256(f"{digest.value} {_StateHasher().hash_or_new(modules)}".encode()).hexdigest()[:16]


def source_files(package: str, installed: bool = False) -> list[Path]:
    """A top-level module's file, and those within it if it is the user's or `installed`."""
    spec = None
    with suppress(ImportError, ValueError):
        spec = find_spec(package)
    if spec is None:
        return []
    files = [Path(spec.origin)] if spec.has_location and spec.origin else []
    for folder in spec.submodule_search_locations or ():
        if installed or is_users_file(folder):
            inside = sorted(Path(folder).rglob("*.py"))
            files += [file for file in inside if installed or is_users_file(str(file))]
    return [file for file in files if file.is_file()]


def source_digest(files: Iterable[Path]) -> str:
    return sha256(b"\0".join(file.read_bytes() for file in files)).hexdigest()


def is_users_file(file: str) -> bool:
    installed = {"site-packages", "dist-packages"} & set(Path(file).parts)
    return not installed and not Path(file).is_relative_to(sysconfig.get_path("stdlib"))


def _imports(code: CodeType) -> set[str]:
    return {step.argval for step in dis.get_instructions(code) if step.opname == "IMPORT_NAME"}


def _packages_named(code: CodeType) -> Iterator[str]:
    """In an import, or in a string that could lead to one. Prose does not count."""
    yield from (name.partition(".")[0] for name in _imports(code))
    constants = list(code.co_consts)
    while constants:
        if isinstance(value := constants.pop(), CodeType):
            yield from _packages_named(value)
        elif isinstance(value, tuple | frozenset):
            constants += value
        elif isinstance(value, str) and (" " not in value or "import " in value):
            yield from re.findall(r"[^\W\d]\w*", value)


class _StateHasher(NumpyHasher):  # type: ignore[misc]
    """joblib's hash of a pickle, in which the user's own definitions stand whole, not by name."""

    dispatch_table = cloudpickle.Pickler.dispatch_table

    def __init__(self) -> None:
        super().__init__(hash_name="sha1")
        self.words: set[str] = set()
        self.imports: set[str] = set()
        self.modules: dict[str, ModuleType] = {}
        self._loads_by_path = False

    def hash_or_new(self, value: Any) -> str:
        with suppress(Exception):  # it holds what cannot be pickled, and so cannot be compared
            digest = self.hash(value)
            if not self._loads_by_path:
                return str(digest)
        return uuid4().hex

    def save(self, value: Any) -> None:
        try:
            super().save(value)
        except TypeError as error:  # joblib would take it for unsortable keys, and carry on
            raise PicklingError from error

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):
            self.words.update(_packages_named(value))
            self.imports |= _imports(value)
            names = set(value.co_names)
            self._loads_by_path |= {"sys", "path"} <= names or bool(names & _LOADS_BY_PATH)
            contents = [marshal.dumps(value.replace(co_consts=(), **_NOWHERE), 2), *value.co_consts]
        elif isinstance(value, type | FunctionType | ModuleType) and value is not object:
            contents = self._definition(value)
        elif isinstance(value, cached_property):
            contents = [value.func]
        elif "__wrapped__" in getattr(value, "__dict__", ()):  # as by numba, or by a cache
            contents = [type(value), value.__wrapped__]
        else:
            return NotImplemented
        return object, (), contents

    def _definition(self, value: type | FunctionType | ModuleType) -> list[Any]:
        home = str(value.__name__ if isinstance(value, ModuleType) else value.__module__)
        self.words.add(home.partition(".")[0])
        # `exec` puts a class of its own in builtins.
        made_by_exec = home == "builtins" and getattr(value, "__flags__", 0) & _HEAP_TYPE
        own = made_by_exec or self._is_users(home)
        if isinstance(value, FunctionType) and (own or value.__closure__):
            names = _global_names(value.__code__) if own else ()
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            used = {name: value.__globals__.get(name) for name in names}
            return [value.__code__, value.__defaults__, value.__kwdefaults__, cells, used]
        if not own:
            return [home, value.__name__]
        members = {
            name: member
            for name, member in vars(value).items()
            if isinstance(member, FunctionType) or not name.startswith(("__", "_abc_"))
        }
        if isinstance(value, type) and issubclass(value, BaseModel):
            members["fields"] = {name: field.default for name, field in value.model_fields.items()}
        return [value.__name__, *getattr(value, "__bases__", ()), members]

    def _is_users(self, name: str) -> bool:
        module = sys.modules.get(name)
        if module is None or name == "__main__":
            return True
        file = getattr(module, "__file__", None)
        if not file or not is_users_file(file) or name.partition(".")[0] == "recloop":
            return False
        self.modules[name] = module
        return True


def _global_names(code: CodeType) -> set[str]:
    inner = [_global_names(value) for value in code.co_consts if isinstance(value, CodeType)]
    return {name for name in code.co_names if not name.startswith("__")}.union(*inner)
