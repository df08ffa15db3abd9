"""Keeping the peak of memory low while a large log is read."""

import pyarrow as pa


def release_memory() -> None:
    """Arrow and the C library each keep freed memory, which the other cannot use."""
    pa.default_memory_pool().release_unused()
    pa.system_memory_pool().release_unused()
