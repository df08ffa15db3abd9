"""How much memory this process may use."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

import psutil
import pyarrow as pa

from recloop.errors import InputError

PROCESS_BYTES = 350e6  # Python, the libraries and the compiled kernels
_OWN_CGROUPS, _CGROUP_ROOT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# By controller, which is also its folder: version 2 names none, and version 1 names "memory".
_LIMIT_FILES = {"": "memory.max", "memory": "memory.limit_in_bytes"}


def memory_limit() -> float:
    """The least of the machine's memory and the limits of its cgroups and of this process."""
    return min(limit for limit in _limits() if limit > 0)


def _limits() -> list[float]:
    limits = [psutil.virtual_memory().total]
    for path in _cgroup_limit_files():
        with suppress(OSError, ValueError):  # no such file, or "max"
            limits.append(int(path.read_text()))
    if sys.platform != "win32":
        import resource

        limits.append(resource.getrlimit(resource.RLIMIT_AS)[0])
    return limits


def _cgroup_limit_files() -> Iterator[Path]:
    """A container or a SLURM job may be limited in this process's own cgroup, or any above it."""
    for line in _OWN_CGROUPS.read_text().splitlines() if _OWN_CGROUPS.exists() else []:
        _, controller, own = line.split(":", 2)
        if controller in _LIMIT_FILES:
            group = PurePosixPath(own.lstrip("/"))
            for folder in (group, *group.parents):
                yield _CGROUP_ROOT / controller / folder / _LIMIT_FILES[controller]


def too_large(needs: float, limit: float, remedies: str) -> InputError:
    return InputError(
        f"this needs about {gigabytes(needs)} of memory, and there is {gigabytes(limit)}. "
        f"Lower {remedies}."
    )


def gigabytes(size: float) -> str:
    return f"{size / 1e9:,.1f} GB"


def release_memory() -> None:
    """Return freed memory to the system: Arrow and malloc each hold some back from the other."""
    pa.default_memory_pool().release_unused()
    pa.system_memory_pool().release_unused()
