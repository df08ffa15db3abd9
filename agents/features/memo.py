"""Remembering a model's answers, so that equal rows of features are scored once."""

from collections.abc import Callable

import numpy as np

from recloop.agents.features.table import Rows
from recloop.arrays import Array, Counts, Singles
from recloop.compiled import compiled

BATCH = 1 << 18
"""The most rows to ask about at once."""
_SLOTS = 8 * BATCH


class Memo:
    """A hash table from a row's fingerprint to its answer. It starts afresh when half full."""

    def __init__(self) -> None:
        self._keys = np.zeros(_SLOTS, np.uint64)
        self._answers = np.empty(_SLOTS, np.float32)
        self._held = 0

    def answers(self, rows: Rows, answer: Callable[[Singles], Array]) -> Singles:
        if self._held > _SLOTS // 2:
            self._keys[:], self._held = 0, 0
        slots, new = _find_slots(self._keys, rows.fingerprints)
        if len(new):
            self._answers[slots[new]] = answer(rows[new])
            self._held += len(new)
        return self._answers.take(slots)


@compiled
def _find_slots(keys: Array, fingerprints: Array) -> tuple[Counts, Counts]:
    """Each row's slot, and the rows that were the first to take theirs."""
    slots, new = np.empty(len(fingerprints), np.int64), np.empty(len(fingerprints), np.int64)
    found = 0
    for row, fingerprint in enumerate(fingerprints):
        key = fingerprint | np.uint64(1)  # 0 marks a free slot
        slot = np.int64(key >> np.uint64(32)) & (_SLOTS - 1)
        while keys[slot] != key:
            if keys[slot] == 0:
                keys[slot], new[found] = key, row
                found += 1
            else:
                slot = (slot + 1) & (_SLOTS - 1)
        slots[row] = slot
    return slots, new[:found]
