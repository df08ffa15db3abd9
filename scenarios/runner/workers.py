"""Doing runs on this machine's cores, and carrying on when a worker dies."""

import os
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing, suppress
from functools import cache
from importlib import import_module
from tempfile import TemporaryDirectory
from typing import Any, Protocol

from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from recloop.report.figures import Drawn, in_turn
from recloop.results.run import Run
from recloop.scenarios.runner.failures import Failure
from recloop.scenarios.runner.plan import Task
from recloop.scenarios.runner.worker_start import compile_in_turns, start_worker
from recloop.threads import using_threads

Completion = tuple[str, Run | Failure]
Completions = Generator[Completion, None, None]


class Workers(Protocol):
    count: int

    def dispatch(self, shared: Any, tasks: Sequence[Task]) -> Completions:
        """Outcomes as they come. Those that are lost with a worker are left out."""

    def close(self) -> None:
        """Stop whatever is still running."""


def run_task(shared: Any, task: Task, threads: int) -> Completion:
    try:
        # Libraries get one thread, so that they add in the same order however many there are.
        with threadpool_limits(1), using_threads(threads):
            return task.key, task.one_run(shared, task.scenario, task.arm, task.seed)
    except Exception as error:
        return task.key, Failure.of(error)


def run_with_retries(workers: Workers, shared: Any, tasks: Sequence[Task]) -> Completions:
    """An outcome for every task. One that kills its worker even when it runs alone has failed."""
    if isinstance(shared, Failure):
        yield from ((task.key, shared) for task in tasks)
        return
    waiting, suspects = {task.key: task for task in tasks}, list[Task]()
    while waiting:
        with closing(workers.dispatch(shared, suspects[:1] or list(waiting.values()))) as outcomes:
            for key, outcome in outcomes:
                del waiting[key]
                yield key, outcome
        if not suspects:
            suspects = list(waiting.values())[: workers.count]
        elif died := waiting.pop(suspects.pop(0).key, None):
            yield died.key, Failure("The worker died: it crashed, or ran out of memory.")


class ThisProcess:
    count = 1

    def __init__(self, threads: int) -> None:
        self._threads = threads

    def dispatch(self, shared: Any, tasks: Sequence[Task]) -> Completions:
        for task in tasks:
            yield run_task(shared, task, self._threads)

    def close(self) -> None:
        """Nothing runs unless it is asked for."""


class Processes:
    def __init__(self, count: int, threads: int) -> None:
        self.count, self._threads = count, threads
        # The workers import the libraries while this process fits the audience.
        self._starting = self._parallel(delayed(_ready)() for _ in range(count))
        self._unread = [self._starting]

    def dispatch(self, shared: Any, tasks: Sequence[Task]) -> Completions:
        with suppress(BrokenProcessPool):
            list(self._starting)
        with suppress(BrokenProcessPool):
            outcomes = self._parallel(
                delayed(run_task)(shared, task, self._threads) for task in tasks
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
    """Make a worker import all that a run needs."""
    import_module("recloop.scenarios.runner.loop")


def _abandon(outcomes: Completions) -> None:
    with warnings.catch_warnings(action="ignore"):  # of results that were never collected
        outcomes.close()


@cache
def _meeting_place() -> TemporaryDirectory[str]:
    """One for the life of this process, so that joblib keeps its workers from study to study."""
    folder = TemporaryDirectory(prefix="recloop-", ignore_cleanup_errors=True)
    compile_in_turns(folder.name)  # this process checks the audience while the workers run
    return folder
