"""A table of lists that some other system made: `user, item`, and perhaps `rank` or `score`."""

from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from recloop.arrays import Array, Floats
from recloop.data.columns import find_pair_columns
from recloop.data.filters import in_sample, sampled
from recloop.data.interactions import Interactions, read_interactions
from recloop.data.io.cells import read_numbers
from recloop.data.io.frames import is_frame
from recloop.data.io.headers import letters
from recloop.data.io.readers import read_table
from recloop.data.notes import describe_columns
from recloop.data.options import DataOptions, as_source
from recloop.errors import InputError
from recloop.events import Events
from recloop.random_stream import RandomStream

_HEADERS = {"rank": ("rank", "position"), "score": ("score", "prediction", "relevance")}


@dataclass(frozen=True)
class Recommendations:
    slots: Interactions
    rows: pd.DataFrame
    """The table's own row for each slot."""
    ranks: Floats | None
    scores: Floats | None
    read_as: str

    @classmethod
    def read(cls, source: Any, options: DataOptions, of_people: bool) -> "Recommendations":
        """The lists of the users in `options.sample`. The log's headers are recognised here too."""
        if not (is_frame(source) or isinstance(source, str | PathLike)):
            raise InputError("the lists should be a path, or a pandas, polars or Arrow table")
        table = read_table(as_source(source), "the lists")
        found = find_pair_columns(table, options.columns, of_people, with_time=False)
        for role, headers in _HEADERS.items():
            named = [
                column for name in headers for column in table.frame if letters(column) == name
            ]
            found |= {role: named[0]} if named else {}
        slots, rows = read_interactions(table, found, options)
        if options.sample < 1:
            rows = rows.rows(in_sample(slots.user_ids, options.sample)[slots.events.users])
            slots = sampled(slots, options.sample)
        if rows.frame.empty:
            raise InputError(f"no list is left with data.sample = {options.sample:g}")
        ranks, scores = (
            read_numbers(rows, found[role]) if role in found else None for role in _HEADERS
        )
        return cls(slots, rows.frame, ranks, scores, describe_columns(table, found))

    def best_first(self, events: Events, luck: RandomStream) -> tuple[Array, Array]:
        """The slots by user and then rank or score, and each one's place in its list, from 0.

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
