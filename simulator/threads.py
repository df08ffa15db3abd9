"""Sharing one run's work among threads. The pieces never depend on how many threads there are."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar

# A pool's own threads see the default, so work within a piece is not divided again.
_POOL: ContextVar[ThreadPoolExecutor | None] = ContextVar("pool", default=None)


@contextmanager
def using_threads(count: int) -> Iterator[None]:
    with ThreadPoolExecutor(count) as pool:
        token = _POOL.set(pool if count > 1 else None)
        try:
            yield
        finally:
            _POOL.reset(token)
            pool.shutdown(cancel_futures=True)


def in_pieces(
    work: Callable[[slice], object], length: int, step: int, together: bool = True
) -> None:
    """Call `work` on each slice of `step` rows, out of `length`, and wait for all."""
    pieces = [slice(start, min(start + step, length)) for start in range(0, length, step)]
    pool = _POOL.get() if together and len(pieces) > 1 else None
    for _ in pool.map(work, pieces) if pool else map(work, pieces):
        pass
