"""Side tables: what is known about each user, item or creator."""

import pandas as pd

from recloop.data.cells import read_ids
from recloop.data.table import Table
from recloop.errors import InputError


def read_attributes(
    table: Table, role: str, log_column: str | None, known: pd.Index
) -> pd.DataFrame:
    """The table's other columns as text, indexed by the user or item that each row is about."""
    key = log_column if log_column in table.frame.columns else table.find(role)
    key = key or table.frame.columns[0]
    text = pd.DataFrame({column: read_ids(table, column) for column in table.frame}).astype("str")
    text = text[text[key].notna()].drop_duplicates()
    repeated = text[key].duplicated()
    if repeated.any():
        problem = f"is listed again with other values. Keep one row for each {role}."
        raise table.fault(text.index[repeated][0], key, problem)
    if not text[key].isin(known).any():
        raise InputError(
            f"{table.name} matches no {role} in the log: its {key} column has ids such as "
            f"{_examples(text[key])}, and the log has {_examples(known)}"
        )
    return text.set_index(key).rename_axis(None)


def read_creators(table: Table, log_column: str | None, known: pd.Index) -> pd.DataFrame:
    """Indexed by item: a column `creator`, and any others, which describe that creator."""
    attributes = read_attributes(table, "item", log_column, known)
    column = table.find("creator")
    if column is None and len(attributes.columns) != 1:
        raise table.lacks("creator column", 'Give it the header "creator".')
    return attributes.rename(columns={column or attributes.columns[0]: "creator"})


def _examples(ids: pd.Index | pd.Series) -> str:
    return ", ".join(f'"{value}"' for value in list(ids)[:3]) or "none"
