"""How inner loops are compiled, and when their stored machine code may be used again."""

import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile

Kernel = TypeVar("Kernel", bound=Callable[..., Any])

# The linter allows no relative import, and one module to an `import` statement.
_IMPORT = re.compile(r"^ *(?:from|import) (recloop[\w.]*)(?: import (\([^)]*\)|.*))?", re.MULTILINE)


def compiled(function: Kernel) -> Kernel:
    """Compile with numba on first call, and keep the machine code for later processes."""
    return _compile(function)


def vectorised(function: Kernel) -> Kernel:
    """As `compiled`, but sums may be reordered, which lets the CPU add many terms at once."""
    return _compile(function, fastmath={"reassoc", "contract", "nsz"})


def _compile(function: Kernel, **flags: Any) -> Kernel:
    kernel = numba.njit(function, nogil=True, error_model="numpy", **flags)
    # numba raises where no cache folder is writable; the kernel works all the same.
    with suppress(RuntimeError):
        kernel._cache = _KernelCache(function)
    return cast(Kernel, kernel)


class _KernelCache(FunctionCache):  # type: ignore[misc]
    """numba watches only a kernel's own file, though it builds in what other files define."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp(), _source_digest(function.__module__)
        # With no line number in the name, new code overwrites old code and none piles up.
        name = f"{function.__module__}.{function.__name__}.{sys.implementation.cache_tag}"
        self._cache_file = _LabelledFiles(self.cache_path, name, stamp)


class _LabelledFiles(IndexDataCacheFile):  # type: ignore[misc]
    """Code is stored with what it was compiled for, since the index alone can be wrong.

    numba writes the index first, so after a kill or beside another process it may name old code.
    """

    def save(self, key: Any, data: Any) -> None:
        super().save(key, ((self._source_stamp, key), data))

    def load(self, key: Any) -> Any:
        label, data = super().load(key) or (None, None)
        return data if label == (self._source_stamp, key) else None


@cache
def _source_digest(module: str) -> str:
    """A digest of the module, and of all of recloop that it imports, directly or not."""
    digests: dict[str, str] = {}
    waiting = [module]
    while waiting:
        if (name := waiting.pop()) not in digests:
            digests[name], imported = _read_module(name)
            waiting += imported
    return sha256(repr(sorted(digests.items())).encode()).hexdigest()


@cache
def _read_module(module: str) -> tuple[str, list[str]]:
    """A digest of the module's source, and the modules of recloop that it imports."""
    spec = find_spec(module)
    assert spec is not None
    assert spec.origin is not None
    source = Path(spec.origin).read_text("utf-8")
    imported = []
    for parent, names in _IMPORT.findall(source):
        imported.append(parent)
        if (found := find_spec(parent)) and found.submodule_search_locations:
            members = [f"{parent}.{name}" for name in re.findall(r"\w+", names)]
            imported += filter(find_spec, members)
    return sha256(source.encode()).hexdigest(), imported
