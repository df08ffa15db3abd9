"""Which column of a log plays which role."""

from dataclasses import replace

import numpy as np
import pandas as pd

from recloop.data.engagement_types import MOST_TYPES, code_types
from recloop.data.io.cells import read_labels
from recloop.data.io.notation import to_numbers
from recloop.data.io.table import RECEIVERS, ROLES, SENDERS, Table, is_known_header, stem
from recloop.data.options import Columns
from recloop.errors import InputError

YES, NO = ("1", "1.0", "true", "yes"), ("0", "0.0", "false", "no")
_LARGEST_RATING = 100
_SMALLEST_TIME = 1e7


def with_right_header(table: Table, chosen: Columns) -> Table:
    """A first row of text ids looks like a header, until the user names columns by place."""
    by_place = all((name or "").isdigit() for name in (chosen.user, chosen.item))
    if (
        by_place
        and table.has_header
        and table.row_word == "line"
        and chosen.user not in table.frame
    ):
        if any(map(is_known_header, table.frame)):
            return table
        return table.without_header()
    return table


def find_columns(table: Table, chosen: Columns, of_people: bool = False) -> dict[str, str]:
    """By role. With `of_people`, a column of creators or of other users may stand as the item."""
    named = chosen.model_dump(exclude_none=True)
    found = {role: table.find(role, name) for role, name in named.items()}
    if not table.has_header:
        found = _by_place(table, found)
    for role in ROLES:
        if role not in found:
            free = Table(
                table.name, table.frame[[c for c in table.frame if c not in found.values()]]
            )
            column = free.find(role)
            if role == "item" and stem(found["user"] or "") in SENDERS:
                # Beside `sender` and `receiver`, `content` is the message.
                column = next((name for name in free.frame if stem(name) in RECEIVERS), column)
            if role == "item" and of_people:
                column = column or _other_person(free)
            found[role] = column if column and _suits(table, column, role) else None
    for role in ("user", "item"):
        if found[role] is None:
            remedy = f"Name it with --set data.columns.{role}=NAME"
            if table.row_word == "line" and not any(map(is_known_header, table.frame)):
                remedy += ", or by its place (1, 2, ...) if the file has no header"
            raise table.lacks(f"{role} column", remedy)
    if found["user"] == found["item"]:
        raise InputError(f'{table.name}: "{found["user"]}" cannot be both the user and the item')
    return {role: column for role in ROLES if (column := found[role])}


def with_whole_times(table: Table, columns: dict[str, str]) -> Table:
    """Where the time is only the hour of the day, it gets the date from its own column."""
    clock, day = columns.get("time"), table.named("date")
    if not clock or not day or clock == day:
        return table
    written = table.frame[clock].dropna().head(100).astype("str")
    if not written.str.match(r"\s*(\d\d?:\d\d|$)").all():
        return table
    whole = table.frame[day].astype("str") + " " + table.frame[clock].astype("str")
    return replace(
        table, frame=table.frame.assign(**{clock: whole.fillna(table.frame[day].astype("str"))})
    )


def _other_person(table: Table) -> str | None:
    only = table.frame.columns[0] if table.frame.shape[1] == 1 else None
    return table.find("creator") or table.find("user") or only


def _suits(table: Table, column: str, role: str) -> bool:
    """Headers such as `type` and `label` have other meanings too, so their values decide."""
    if role == "type":
        return code_types(read_labels(table, column)) is not None
    if role == "engaged":
        return bool(read_labels(table, column).ids.str.lower().isin([*YES, *NO]).all())
    return True


def _by_place(table: Table, named: dict[str, str | None]) -> dict[str, str | None]:
    """With no header: user, item, and then the next two columns by the look of their values."""
    found, free = dict(named), [column for column in table.frame if column not in named.values()]
    for role in ("user", "item"):
        if role not in found:
            found[role] = free.pop(0) if free else None
    looks = {column: _look(table.frame[column]) for column in free[:2]}
    for column, look in looks.items():
        if look in ("rating", "amount") and found.get("rating") in looks:
            look = "time"
        if look == "amount":
            if not {"time", "weight", "rating"} & {*looks.values(), *found}:
                raise InputError(
                    f"{table.name} has no header, and column {column} could hold weights or times. "
                    f"Set data.columns.weight={column} or data.columns.time={column}"
                )
            look = None if "weight" in found or "rating" in found else "weight"
        if look:
            found.setdefault(look, column)
    return found


def _look(cells: pd.Series) -> str | None:
    written = cells.dropna()
    if written.empty:
        return None
    if pd.api.types.is_numeric_dtype(written):
        largest = float(written.max())
    else:
        values = pd.Index(written.unique()).astype("str").str.strip()
        numbers = to_numbers(values)
        if values.str.match(r"\d+[-/.]\w+[-/.]\d+").mean() > 0.5:
            return "time"
        if not np.isfinite(numbers).any():
            return "type" if len(values) <= MOST_TYPES else None
        largest = float(np.nanmax(numbers))
    return (
        "time" if largest > _SMALLEST_TIME else "amount" if largest > _LARGEST_RATING else "rating"
    )
