"""A table of lists that some other system made: `user, item`, and perhaps `rank` or `score`."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from recloop.arrays import Array, Floats
from recloop.data.interactions import Interactions, read_interactions
from recloop.data.io.cells import read_numbers
from recloop.data.io.files import read_table
from recloop.data.io.table import Table, letters
from recloop.data.options import Columns
from recloop.data.sides import find_pair_columns
from recloop.errors import InputError
from recloop.events import Events
from recloop.luck import Luck

_HEADERS = {"rank": ("rank", "position"), "score": ("score", "prediction", "relevance")}


@dataclass(frozen=True)
class Recommendations:
    slots: Interactions
    rows: pd.DataFrame
    """The table's own row for each slot."""
    ranks: Floats | None
    scores: Floats | None

    @classmethod
    def read(
        cls, source: str | Path | pd.DataFrame, named: Columns, of_people: bool
    ) -> "Recommendations":
        """`named` are the log's columns, whose headers are recognised here too."""
        table = read_table(source, "the lists")
        columns = find_pair_columns(table, named, of_people, with_time=False)
        slots, kept = read_interactions(table, columns)
        rows = Table(table.name, table.frame.loc[kept.frame.index], table.row_word)
        return cls(slots, rows.frame, _numbers(rows, "rank"), _numbers(rows, "score"))

    def best_first(self, events: Events, luck: Luck) -> tuple[Array, Array]:
        """The slots by user and then merit, and each one's place in its list, from 0.

        `events` are the slots as positions in a data set. Ties are broken by luck.
        """
        keys = [luck.uniform(events.users, events.items)]
        if self.scores is not None:
            keys.append(-self.scores)
        if self.ranks is not None:
            keys.append(self.ranks)
        if len(keys) == 1:
            raise InputError('the lists have no order. Give them a column "rank" or "score".')
        order = np.lexsort([*keys, events.users])
        users = events.users[order]
        return order, np.arange(len(users)) - np.searchsorted(users, users)


def is_rank(header: str) -> bool:
    return letters(header) in _HEADERS["rank"]


def _numbers(table: Table, role: str) -> Floats | None:
    found = [column for name in _HEADERS[role] for column in table.frame if letters(column) == name]
    return read_numbers(table, found[0]) if found else None
