"""Adding the tables of users, items, creators, follows and ignored items to a log."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from recloop.data.attributes import find_key, is_first_row, read_attributes
from recloop.data.columns import find_columns
from recloop.data.ids import all_of, rows_for, unite
from recloop.data.interactions import Interactions, read_interactions
from recloop.data.io.cells import read_ids, read_labels
from recloop.data.io.table import Table
from recloop.data.options import Columns, DataOptions
from recloop.data.parts import Authorship, Parts
from recloop.errors import InputError

_ATTRIBUTE = "attribute"


def add_side_tables(
    parts: Parts, tables: Mapping[str, Table], options: DataOptions, of_people: bool
) -> None:
    if "ignored" in tables:
        if parts.ignored is not None:
            raise InputError("the log itself says what was ignored, so remove data.ignored")
        parts.ignored = _read_pairs(parts, tables["ignored"], options, "item")
    if "follows" in tables:
        parts.follows = _read_pairs(parts, tables["follows"], options, "followed")
        parts.follows_in_part = False
    if "items" in tables:
        _add_items(parts, tables["items"], options)
    if "creators" in tables:
        _add_creators(parts, tables["creators"], options)
    if "users" in tables:
        known = [log.user_ids for log in parts.logs]
        if parts.made_by or of_people:
            known.append(parts.made_by.creators.ids if parts.made_by else parts.log.item_ids)
        table, key = find_key(tables["users"], "user", parts.headers.get("user"), known)
        parts.note(table, {"user": key}, _ATTRIBUTE)
        _add_attributes(parts, "user", read_attributes(table, key, "user"))


def find_pair_columns(
    table: Table, of_log: Columns, of_people: bool, with_time: bool = True
) -> dict[str, str]:
    """Who, what and when. The log's own column names are recognised here too."""
    target = of_log.creator if of_people else of_log.item
    named = {"user": of_log.user, "item": target, "time": of_log.time}
    chosen = {role: table.named(name) for role, name in named.items() if table.has_header}
    unused = ["rating", "weight", "type", "engaged", "creator"]
    unused += [] if with_time and of_log.time != "" else ["time"]
    return find_columns(table, Columns(**chosen | dict.fromkeys(unused, "")), of_people)


def _read_pairs(parts: Parts, table: Table, options: DataOptions, target: str) -> Interactions:
    if is_first_row(table, table.frame.columns[0], [parts.log.user_ids]):
        table = table.without_header()
    columns = find_pair_columns(table, options.columns, of_people=target != "item")
    parts.note(table, {target if role == "item" else role: name for role, name in columns.items()})
    return read_interactions(table, columns, options.time_format)[0]


def _add_items(parts: Parts, table: Table, options: DataOptions) -> None:
    table, key = find_key(
        table, "item", parts.headers.get("item"), [log.item_ids for log in parts.logs]
    )
    parts.note(table, {"item": key}, _ATTRIBUTE)
    parts.things = True
    # Where the user made series the items, the table may still have a row for each episode.
    items = read_attributes(table, key, "item", rolled_up=key == options.columns.item)
    _add_attributes(parts, "item", items)
    column = _creator_column(Table(table.name, items), options)
    if column and not parts.made_by and options.columns.creator != "" and items[column].count():
        parts.note(table, {"creator": column})
        parts.made_by = Authorship(items.index, read_labels(Table(table.name, items), column))


def _add_creators(parts: Parts, table: Table, options: DataOptions) -> None:
    """Each item's creator, with more about them; or only more about creators already named."""
    column = _creator_column(table, options)
    item_column = parts.headers.get("item")
    if parts.made_by and column and not (table.named(item_column) or table.candidates("item")):
        table, key = find_key(table, "creator", column, [parts.made_by.creators.ids])
        parts.note(table, {"creator": key}, _ATTRIBUTE)
        _add_attributes(parts, "creator", read_attributes(table, key, "creator"))
        return
    if column and table.frame.columns[0] == column:
        table = replace(table, frame=table.frame[[*table.frame.columns[1:], column]])
    table, key = find_key(table, "item", item_column, [log.item_ids for log in parts.logs])
    others = table.frame.columns.drop(key)
    if column not in others and len(others) != 1:
        raise table.lacks("creator column", 'Give it the header "creator".')
    column = column if column in others else others[0]
    parts.note(table, {"item": key, "creator": str(column)}, _ATTRIBUTE)
    if read_ids(table, str(column)).ids.empty:
        raise InputError(f"{table.name} names no creator: its {column} column is blank")
    items = read_attributes(table, key, "item")
    parts.made_by = Authorship(items.index, read_labels(Table(table.name, items), str(column)))
    if len(others) > 1:
        _add_attributes(parts, "creator", items.groupby(column).first().rename_axis(None))


def _creator_column(table: Table, options: DataOptions) -> str | None:
    best = [columns[0] for columns in table.candidates("creator")]
    return table.named(options.columns.creator) or (best[0] if best else None)


def _add_attributes(parts: Parts, owner: str, table: pd.DataFrame) -> None:
    if (earlier := parts.attributes.get(owner)) is not None:
        ids = unite([all_of(earlier.index), all_of(table.index)])
        table = rows_for(ids, earlier).assign(**rows_for(ids, table))
    parts.attributes[owner] = table
