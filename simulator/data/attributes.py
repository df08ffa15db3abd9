"""Side tables: what is known about each user, item or creator."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from recloop.arrays import NONE, Ids
from recloop.data.ids import Coded, positions
from recloop.data.io.cells import read_ids, read_labels
from recloop.data.io.table import Table, is_known_header, letters
from recloop.errors import InputError


def find_key(
    table: Table, role: str, log_column: str | None, known: Sequence[pd.Index]
) -> tuple[Table, str]:
    """The column that says whom each row is about, and the table with any lost first row."""
    first = table.frame.columns[0]
    named = [first if letters(first) == f"{letters(log_column or role)}id" else None]
    named += [table.named(log_column)] if table.has_header else []
    named += [column for columns in table.candidates(role) for column in columns]
    named += [column for column in table.frame if letters(column) == "id"]
    candidates = [column for column in named if column] or [first]
    for key in candidates:
        if _matches(read_ids(table, key).ids, known):
            if is_first_row(table, key, known):
                return table.without_header(), str(table.frame.columns.get_loc(key) + 1)
            return table, key
    raise InputError(
        f"{table.name} matches no {role} in the log: its {candidates[0]} column has ids such as "
        f"{examples(read_ids(table, candidates[0]).ids)}, and the log has {examples(known[0])}"
    )


def is_first_row(table: Table, column: str, known: Sequence[pd.Index]) -> bool:
    """Whether what was taken for a file's header is a row, since it holds one of the log's ids."""
    guessed = table.has_header and table.row_word == "line" and not column.isdigit()
    recognised = any(map(is_known_header, table.frame))
    return guessed and not recognised and _matches(pd.Index([column]), known)


def _matches(ids: pd.Index, known: Sequence[pd.Index]) -> bool:
    return any((positions(ids, some) != NONE).any() for some in known)


def read_attributes(table: Table, key: str, role: str, rolled_up: bool = False) -> pd.DataFrame:
    """The table's other columns as text, indexed by the id that each row is about.

    If `rolled_up`, an id may have several rows, and columns in which they differ are dropped.
    """
    owners = read_ids(table, key)
    columns = {}
    for column in table.frame.columns.drop(key):
        cells = read_labels(table, column)
        values, clash = value_of_each(owners, cells)
        if clash is None:
            columns[column] = Coded(values, cells.ids).text()
        elif not rolled_up:
            problem = f"is listed again with another {column}. Keep one row for each {role}."
            raise table.fault(clash, key, problem)
    return pd.DataFrame(columns, owners.ids, copy=False)


def value_of_each(owners: Coded, cells: Coded) -> tuple[Ids, int | None]:
    """Each owner's value, blanks apart, and the first row that disagrees with an earlier one."""
    written = (owners.codes != NONE) & (cells.codes != NONE)
    whose, codes = owners.codes[written], cells.codes[written]
    values = np.full(len(owners.ids), NONE, np.int32)
    values[whose[::-1]] = codes[::-1]
    agree = values[whose] == codes
    return values, None if agree.all() else int(np.flatnonzero(written)[agree.argmin()])


def examples(ids: pd.Index) -> str:
    return ", ".join(f'"{value:.40}"' for value in ids[:3]) or "none"
