"""Keeping the peak of memory low while a large log is read."""

import pyarrow as pa


def release_memory() -> None:
    """Return freed memory to the system: Arrow and malloc each hold some back from the other."""
    pa.default_memory_pool().release_unused()
    pa.system_memory_pool().release_unused()
