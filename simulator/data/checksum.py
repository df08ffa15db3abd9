"""A digest of a data set's content, whatever way it is laid out in memory."""

from collections.abc import Sequence
from hashlib import sha256

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from recloop.arrays import Array
from recloop.data.ids import as_arrow
from recloop.events import Events

_BLOCK = 2**18


def checksum(
    settings: str,
    arrays: Sequence[Array],
    logs: Sequence[Events | None],
    tables: Sequence[pd.DataFrame],
) -> str:
    digest = sha256(settings.encode())
    for array in arrays:
        digest.update(np.ascontiguousarray(array).data)
    for role, events in enumerate(logs):
        for name, column in ({} if events is None else events.columns()).items():
            digest.update(f"{role} {name}".encode())
            digest.update(np.ascontiguousarray(column).data)
    # One table may stand for users, items and creators at once.
    of_table = {key: _of_table(table) for key, table in {id(t): t for t in tables}.items()}
    for table in tables:
        digest.update(of_table[id(table)])
    return digest.hexdigest()


def _of_table(table: pd.DataFrame) -> bytes:
    names = sorted(table.columns)
    digest = sha256(repr(names).encode())
    for column in (table.index, *(table[name].array for name in names)):
        for start in range(0, len(column), _BLOCK):
            text = as_arrow(pd.Series(column[start : start + _BLOCK])).fill_null("")
            digest.update(np.array(pc.binary_length(text), np.int32).data)
            offsets = np.frombuffer(text.buffers()[1], np.int64)[text.offset :]
            digest.update(memoryview(text.buffers()[2] or b"")[offsets[0] : offsets[len(text)]])
    return digest.digest()
