"""Doing runs on this machine's cores, and carrying on when a worker dies."""

import os
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing, suppress
from functools import cache
from tempfile import TemporaryDirectory
from typing import Any, Protocol

from joblib import Parallel, delayed

from recloop.report.drawing import Drawn, in_turn
from recloop.results.run import Run
from recloop.scenarios.studies.failures import Failure
from recloop.scenarios.studies.plan import Task
from recloop.scenarios.studies.replicate import replicate
from recloop.scenarios.studies.stage import Stage
from recloop.scenarios.studies.worker_start import start_worker

Outcome = tuple[str, Run | Failure]
Outcomes = Generator[Outcome, None, None]


class Workers(Protocol):
    count: int

    def attempt(self, stage: Stage, tasks: Sequence[Task]) -> Outcomes:
        """Outcomes as they come. Those that are lost with a worker are left out."""

    def close(self) -> None:
        """Stop whatever is still running."""


def perform(stage: Stage, task: Task, threads: int) -> Outcome:
    try:
        return task.key, replicate(stage, task.scenario, task.arm, task.seed, threads)
    except Exception as error:
        return task.key, Failure.of(error)


def complete(workers: Workers, stage: Stage, tasks: Sequence[Task]) -> Outcomes:
    """An outcome for every task. One that kills its worker even when it runs alone has failed."""
    waiting = {task.key: task for task in tasks}

    def attempt(some: Sequence[Task]) -> Iterator[Outcome]:
        with closing(workers.attempt(stage, some)) as outcomes:
            for key, outcome in outcomes:
                del waiting[key]
                yield key, outcome

    while waiting:
        yield from attempt(list(waiting.values()))
        for suspect in list(waiting.values())[: workers.count]:
            yield from attempt([suspect])
            if waiting.pop(suspect.key, None):
                yield suspect.key, Failure("The worker died: it crashed, or ran out of memory.")


class ThisProcess:
    count = 1

    def __init__(self, threads: int) -> None:
        self._threads = threads

    def attempt(self, stage: Stage, tasks: Sequence[Task]) -> Outcomes:
        return (perform(stage, task, self._threads) for task in tasks)

    def close(self) -> None:
        """Nothing runs unless it is asked for."""


class Processes:
    def __init__(self, count: int, threads: int) -> None:
        self.count, self._threads = count, threads
        # The workers import the libraries while this process fits the audience.
        self._starting = self._parallel(delayed(_ready)() for _ in range(count))
        self._unread = [self._starting]

    def attempt(self, stage: Stage, tasks: Sequence[Task]) -> Outcomes:
        with suppress(BrokenProcessPool):
            list(self._starting)
        with suppress(BrokenProcessPool):
            outcomes = self._parallel(
                delayed(perform)(stage, task, self._threads) for task in tasks
            )
            try:
                for outcome in outcomes:  # noqa: UP028  (`yield from` would close it with a warning)
                    yield outcome
            finally:
                _abandon(outcomes)

    def share(self, calls: Sequence[Callable[[], Drawn]]) -> Iterator[Drawn]:
        """Other work for the workers, once the runs are done. It starts at once."""
        done = self._parallel(delayed(call)() for call in calls)
        self._unread.append(done)

        def collect() -> Iterator[Drawn]:
            try:
                yield from list(done)
            except BrokenProcessPool:
                yield from in_turn(calls)

        return collect()

    def close(self) -> None:
        for outcomes in self._unread:
            _abandon(outcomes)

    def _parallel(self, calls: Iterator[Any]) -> Generator[Any, None, None]:
        return Parallel(
            self.count,
            backend="loky",
            return_as="generator_unordered",
            batch_size=1,
            mmap_mode="c",  # numba would compile every kernel again for read-only arrays
            initializer=start_worker,
            initargs=(os.getpid(), _meeting_place().name),
        )(calls)


def _ready() -> None:
    """To call this, a worker has to import all that a run needs."""


def _abandon(outcomes: Outcomes) -> None:
    with warnings.catch_warnings(action="ignore"):  # of results that were never collected
        outcomes.close()


@cache
def _meeting_place() -> TemporaryDirectory[str]:
    """One for the life of this process, so that joblib keeps its workers from study to study."""
    return TemporaryDirectory(prefix="recloop-", ignore_cleanup_errors=True)
