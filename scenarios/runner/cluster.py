"""Doing runs on a Dask cluster. The data goes out, and the runs come back, over the network."""

import sys
from collections.abc import Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from threading import Lock
from typing import Any

from recloop.errors import InputError
from recloop.scenarios.runner.cache import versions
from recloop.scenarios.runner.failures import Failure
from recloop.scenarios.runner.plan import Task
from recloop.scenarios.runner.workers import Completion, Completions, run_task

_CONNECT_SECONDS = 5
# Limits on threads, and the first fit that is kept, belong to the whole process.
_ONE_RUN_AT_A_TIME = Lock()


class Cluster:
    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError('--cluster needs Dask: pip install ".[cluster]"') from None
        try:
            self._client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"no Dask scheduler answers at {address}: {error}") from None
        self._address, self._version = address, versions()["recloop"]
        try:
            self.count = max(len(self._client.run(_check_version, self._version)), 1)
        except Exception as error:
            self.close()
            raise InputError(f"the workers at {address} cannot do these runs: {error}") from None

    def dispatch(self, shared: Any, tasks: Sequence[Task]) -> Completions:
        from distributed import KilledWorker, as_completed

        client = self._client
        if client.status != "running":
            raise ConnectionError(f"the Dask scheduler at {self._address} has gone")
        if not client.nthreads():
            print(f"Waiting for a worker to join {self._address}", file=sys.stderr)
            client.wait_for_workers(1)
        sent = client.scatter(shared, hash=False, direct=False)
        keys = {
            client.submit(_run_task, sent, task, self._version, pure=False): task.key
            for task in tasks
        }
        for future in as_completed(list(keys), loop=client.loop):
            key = keys.pop(future)
            if future.status == "finished":
                with suppress(CancelledError, KilledWorker):
                    yield future.result()
            elif future.status == "error" and not isinstance(future.exception(), KilledWorker):
                yield key, Failure.of(future.exception())
            future.release()

    def close(self) -> None:
        self._client.close()


def _check_version(wanted: str) -> None:
    if (found := versions()["recloop"]) != wanted:
        raise InputError(f"a worker has recloop {found}, not {wanted}. Install the same on all.")


def _run_task(shared: Any, task: Task, version: str) -> Completion:
    _check_version(version)  # the worker may have joined since the start
    with _ONE_RUN_AT_A_TIME:
        return run_task(shared, task, threads=1)
