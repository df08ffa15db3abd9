"""How much memory a study will take, and so how many of its runs may go at once."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import psutil

from recloop.data.dataset import Dataset
from recloop.errors import InputError
from recloop.memory import PROCESS_BYTES, gigabytes, memory_limit, too_large
from recloop.results.cases import TWIN
from recloop.scenarios.config.arms import Arm
from recloop.scenarios.config.scenario import Scenario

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
    added: int | None = None
    """With fitted dynamics, the events that the horizon holds."""
    like_rate: float = 1.0
    """And the share of slots that bring one."""
    worlds: int = 1
    """A twin has its own, and the control's."""

    @classmethod
    def of(cls, scenario: Scenario, data: Dataset, arm: Arm, dynamics: Mapping[str, Any]) -> "Size":
        return cls(
            *data.shape,
            len(data.events),
            scenario.rounds,
            scenario.k,
            scenario.audience.visiting,
            candidates=max(
                (own.options.candidates_for(scenario.k) for own in arm.rerankers), default=0
            ),
            factors=getattr(arm.model.options, "factors", 0) if arm.model else 0,
            added=dynamics.get("events"),
            like_rate=dynamics.get("like_rate", 1.0),
            worlds=2 if arm.role == TWIN else 1,
        )

    @property
    def shared(self) -> float:
        """The log and the fitted audience, which all runs share."""
        return PROCESS_BYTES + 40 * self.events + 400 * (self.users + self.items)

    @property
    def run(self) -> float:
        lists = self.users * self.visiting
        listed = min(lists * self.k * self.rounds, 2.0 * self.users * self.items)
        if self.added is not None:
            each_round = self.added * self.visiting / self.rounds
            pages = each_round / self.like_rate / self.k
            lists = min(lists, each_round) + pages
            listed = lists * self.k * self.rounds
        log = 50 * self.events + 20 * listed + 150 * (self.added or 0)
        one_round = lists * (24 * max(self.candidates, self.k) + 60 * self.k)
        return self.worlds * (log + one_round) + 12 * self.factors * (self.users + self.items)

    def needs(self, jobs: int) -> float:
        """One job runs in the process that holds the fit, and more each get their own."""
        fitting = 60 * self.events
        return self.shared + max(fitting, jobs * (self.run + (PROCESS_BYTES if jobs > 1 else 0)))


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
            f"{wanted} jobs need about {gigabytes(size.needs(wanted))} of memory, and there is "
            f"{gigabytes(limit)}. Use --jobs {jobs}."
        )
    return jobs


def _check(size: Size, jobs: int) -> None:
    limit = memory_limit()
    if size.needs(jobs) > limit:
        remedies = ", or ".join(_remedies(size, jobs, limit)) or (
            "the size of the log, with data.core, data.min_rating, world.users or world.events"
        )
        raise too_large(size.needs(jobs), limit, remedies)


def _remedies(size: Size, jobs: int, limit: float) -> Iterator[str]:
    """Each option that would make it fit on its own, halved as often as that takes."""
    if size.added and replace(size, added=0).needs(jobs) <= limit:
        yield "the length of the run"
    for name, option in _OPTIONS.items():
        value: Any = getattr(size, name)
        while (value := value / 2 if name == "visiting" else value // 2) >= 0.001:
            if replace(size, **{name: value}).needs(jobs) <= limit:
                yield f"{option} to {value:.4g}"
                break
