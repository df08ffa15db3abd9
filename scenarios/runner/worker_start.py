"""What a worker process does before its first run. It imports little, so that this comes early."""

import os
import shutil
import signal
import time
from pathlib import Path
from threading import Thread


def start_worker(parent: int, folder: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    Thread(target=_end_with, args=(parent, folder), daemon=True).start()
    compile_in_turns(folder)


def _end_with(parent: int, folder: str) -> None:
    """A command that is killed outright cannot stop its workers, so they stop themselves."""
    import psutil

    # An orphan gets a new parent at once, except on Windows.
    while psutil.pid_exists(parent) if os.name == "nt" else os.getppid() == parent:
        time.sleep(0.2)
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(1)


def compile_in_turns(folder: str) -> None:
    """Widen numba's compiler lock to all workers: one compiles a kernel, and the rest load it."""
    from filelock import FileLock
    from numba.core import event

    from recloop.locks import can_lock

    if not can_lock(Path(folder)):
        return
    lock = FileLock(Path(folder, "compiling"))

    class Turns(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            lock.acquire(poll_interval=0.005)

        def on_end(self, _: object) -> None:
            lock.release()

    event.register("numba:compiler_lock", Turns())
