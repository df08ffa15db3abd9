"""How much memory a study will take, and so how many of its runs may go at once."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any

import psutil

from recloop.data.dataset import Dataset
from recloop.errors import InputError
from recloop.scenarios.schema.arms import Arm
from recloop.scenarios.schema.scenario import Scenario
from recloop.scenarios.worlds.options import WorldOptions

_PROCESS = 350e6  # Python, the libraries and the compiled kernels
_OWN_CGROUPS, _CGROUP_ROOT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# By controller, which is also its folder: version 2 names none, and version 1 names "memory".
_LIMIT_FILES = {"": "memory.max", "memory": "memory.limit_in_bytes"}
_OPTIONS = {
    "rounds": "rounds",
    "k": "k",
    "visiting": "audience.visiting",
    "candidates": "the re-ranker's candidates",
    "factors": "the model's factors",
}


@dataclass(frozen=True)
class Size:
    """What the memory of one run depends on. The factors below are bytes for each such thing."""

    users: int
    items: int
    events: int
    rounds: int = 1
    k: int = 1
    visiting: float = 0.0
    candidates: int = 0
    factors: int = 0

    @classmethod
    def of(cls, scenario: Scenario, data: Dataset, arm: Arm) -> "Size":
        return cls(
            *data.shape,
            len(data.events),
            scenario.rounds,
            scenario.k,
            scenario.audience.visiting,
            candidates=arm.reranker.options.candidates_for(scenario.k) if arm.reranker else 0,
            factors=getattr(arm.model.options, "factors", 0) if arm.model else 0,
        )

    @property
    def stage(self) -> float:
        """The log and the fitted audience, which all runs share."""
        return _PROCESS + 40 * self.events + 400 * (self.users + self.items)

    @property
    def run(self) -> float:
        visitors = self.users * self.visiting
        listed = min(visitors * self.k * self.rounds, 2.0 * self.users * self.items)
        log = 50 * self.events + 20 * listed
        one_round = visitors * (24 * max(self.candidates, self.k) + 60 * self.k)
        return log + one_round + 12 * self.factors * (self.users + self.items)

    def needs(self, jobs: int) -> float:
        """One job runs in the process that holds the stage, and more each get their own."""
        fitting = 60 * self.events
        return self.stage + max(fitting, jobs * (self.run + (_PROCESS if jobs > 1 else 0)))


def fit_jobs(sizes: Sequence[Size], wanted: int, insist: bool) -> int:
    """The most jobs, up to `wanted`, that fit. If the user asked for more, say so."""
    size = max(sizes, key=lambda size: size.needs(wanted))
    _check(size, min(wanted, 1))
    limit = memory_limit()
    free = psutil.virtual_memory().available + psutil.Process().memory_info().rss
    room = limit if insist else min(limit, free)
    jobs = next((jobs for jobs in range(wanted, 1, -1) if size.needs(jobs) <= room), 1)
    if insist and jobs < wanted:
        raise InputError(
            f"{wanted} jobs need about {_gigabytes(size.needs(wanted))} of memory, and there is "
            f"{_gigabytes(limit)}. Use --jobs {jobs}."
        )
    return jobs


def check_generation(world: WorldOptions, peak: float) -> None:
    """Refuse a synthetic world that takes `peak` bytes to generate, if that would not fit."""
    needs, limit = _PROCESS + peak, memory_limit()
    if needs > limit:
        sizes = ("users", "items", "events")
        chosen = [size for size in sizes if getattr(world, size)] or sizes
        raise _too_large(needs, limit, " or ".join(f"world.{size}" for size in chosen))


def memory_limit() -> float:
    """The least of the machine's memory and the limits of its cgroups and of this process."""
    limits = [psutil.virtual_memory().total]
    for path in _cgroup_limit_files():
        with suppress(OSError, ValueError):  # no such file, or "max"
            limits.append(int(path.read_text()))
    if sys.platform != "win32":
        import resource

        limits.append(resource.getrlimit(resource.RLIMIT_AS)[0])
    return min(limit for limit in limits if limit > 0)


def _cgroup_limit_files() -> Iterator[Path]:
    """A container or a SLURM job may be limited in this process's own cgroup, or any above it."""
    for line in _OWN_CGROUPS.read_text().splitlines() if _OWN_CGROUPS.exists() else []:
        _, controller, own = line.split(":", 2)
        if controller in _LIMIT_FILES:
            group = PurePosixPath(own.lstrip("/"))
            for folder in (group, *group.parents):
                yield _CGROUP_ROOT / controller / folder / _LIMIT_FILES[controller]


def _check(size: Size, jobs: int) -> None:
    limit = memory_limit()
    if size.needs(jobs) > limit:
        remedies = ", or ".join(_remedies(size, jobs, limit)) or (
            "the size of the log, with data.core, data.min_rating, world.users or world.events"
        )
        raise _too_large(size.needs(jobs), limit, remedies)


def _too_large(needs: float, limit: float, remedies: str) -> InputError:
    return InputError(
        f"this needs about {_gigabytes(needs)} of memory, and there is {_gigabytes(limit)}. "
        f"Lower {remedies}."
    )


def _remedies(size: Size, jobs: int, limit: float) -> Iterator[str]:
    """Each option that would make it fit on its own, halved as often as that takes."""
    for name, option in _OPTIONS.items():
        value: Any = getattr(size, name)
        while (value := value / 2 if name == "visiting" else value // 2) >= 0.001:
            if replace(size, **{name: value}).needs(jobs) <= limit:
                yield f"{option} to {value:.4g}"
                break


def _gigabytes(size: float) -> str:
    return f"{size / 1e9:,.1f} GB"
