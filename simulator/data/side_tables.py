"""Adding the tables of users, items, creators, follows and ignored items to a log."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from recloop.arrays import NONE
from recloop.data.columns import find_pair_columns
from recloop.data.ids import Coded, examples, positions, recode, rows_for, union, value_of_each
from recloop.data.inputs import Authorship, Inputs
from recloop.data.interactions import Interactions, read_interactions
from recloop.data.io.cells import read_ids, read_labels, read_numbers_or_blanks
from recloop.data.io.headers import ROLES, SLOT_ROLES, is_known_header, letters
from recloop.data.io.table import Table
from recloop.data.joins import check_join
from recloop.data.negatives import SIGNED, below_zero
from recloop.data.notes import describe_columns
from recloop.data.options import Columns, DataOptions
from recloop.data.slots import recognise_slots, with_slots
from recloop.data.values import with_values
from recloop.errors import InputError

_ATTRIBUTE = "attribute"


def add_side_tables(
    inputs: Inputs, tables: Mapping[str, Table], options: DataOptions, of_people: bool
) -> None:
    if "ignored" in tables:
        if inputs.ignored is not None:
            raise InputError("the log itself says what was ignored, so remove data.ignored")
        inputs.ignored = ignored = _read_pairs(inputs, tables["ignored"], options, "item")
        inputs.impressions = True
        subject, log = f"{tables['ignored'].name} matches", inputs.log
        # It may be of users who never engaged, or of items that nobody chose, but not of both.
        known_users = (positions(log.user_ids, ignored.user_ids) != NONE).mean() >= 0.5
        check_join(
            subject, "user", ignored.user_ids, log.user_ids, options.max_loss, may_be_new=True
        )
        check_join(
            subject,
            "item",
            ignored.item_ids,
            log.item_ids,
            options.max_loss,
            may_be_new=known_users,
        )
    if "follows" in tables:
        inputs.follows = _read_pairs(inputs, tables["follows"], options, "followed")
        inputs.follows_in_part = False
    if "items" in tables:
        _add_items(inputs, tables["items"], options)
    if "creators" in tables:
        _add_creators(inputs, tables["creators"], options)
    if "users" in tables:
        known = [inputs.user_ids()]
        if inputs.made_by or of_people:
            known.append(inputs.made_by.creators.ids if inputs.made_by else inputs.log.item_ids)
        table, key = _join(inputs, tables["users"], "user", known, options)
        _add_attributes(inputs, "user", _read_attributes(table, key, "user"))


def _read_pairs(inputs: Inputs, table: Table, options: DataOptions, target: str) -> Interactions:
    table = with_first_row(table, table.frame.columns[0], [inputs.log.user_ids])
    columns = find_pair_columns(table, options.columns, of_people=target != "item")
    columns = {role: column for role, column in columns.items() if role in ROLES}
    pairs, rows = read_interactions(table, columns, options)
    if target == "item":
        pairs, columns = with_slots(pairs, rows, columns | _slots_as_in(inputs, table, columns))
    roles = {target if role == "item" else role: name for role, name in columns.items()}
    inputs.note(table, roles)
    inputs.read_as.append(describe_columns(table, roles))
    if target == "item":
        return pairs
    signs = (*SIGNED, "rating", "weight")
    signed = [c for c in table.frame if letters(c) in signs or not table.has_header]
    return pairs.without_any(below_zero(rows, [c for c in signed if c not in columns.values()]))


def _slots_as_in(inputs: Inputs, table: Table, columns: Mapping[str, str]) -> dict[str, str]:
    """The ignored items' columns of rank and propensity, where the log has such columns."""
    found = recognise_slots(table, columns, Columns())
    roles = [role for role in SLOT_ROLES if role in inputs.headers]
    named = {role: table.named(inputs.headers[role]) or found.get(role) for role in roles}
    return {role: column for role, column in named.items() if column}


def _add_items(inputs: Inputs, table: Table, options: DataOptions) -> None:
    table, key = _join(inputs, table, "item", [inputs.item_ids()], options)
    inputs.things = True
    # Where the user made series the items, the table may still have a row for each episode.
    items = _read_attributes(table, key, "item", rolled_up=key == options.columns.item)
    _add_attributes(inputs, "item", items)
    described = Table(table.name, items, row_word="item")
    if inputs.log.events.values is None and (column := described.named(options.columns.value)):
        _set_values(inputs, described, column)
    column = _creator_column(described, options)
    if column and not inputs.made_by and options.columns.creator != "" and items[column].count():
        _set_creators(inputs, described, column)


def _add_creators(inputs: Inputs, table: Table, options: DataOptions) -> None:
    """Each item's creator, with more about them; or only more about creators already named."""
    column = _creator_column(table, options)
    has_items = table.named(inputs.headers.get("item")) or table.candidates("item")
    if inputs.made_by and column and not has_items:
        table, key = _join(inputs, table, "creator", [inputs.made_by.creators.ids], options, column)
        _add_attributes(inputs, "creator", _read_attributes(table, key, "creator"))
        return
    if column and table.frame.columns[0] == column:
        table = replace(table, frame=table.frame[[*table.frame.columns[1:], column]])
    table, key = _join(inputs, table, "item", [inputs.item_ids()], options)
    others = table.frame.columns.drop(key)
    if column not in others and len(others) != 1:
        raise table.lacks("creator column", 'Give it the header "creator".')
    column = str(column if column in others else others[0])
    if read_ids(table, column).ids.empty:
        raise InputError(f"{table.name} names no creator: its {column} column is blank")
    items = _read_attributes(table, key, "item")
    _set_creators(inputs, replace(table, frame=items), column)
    if len(others) > 1:
        _add_attributes(inputs, "creator", items.groupby(column).first().rename_axis(None))


def _creator_column(table: Table, options: DataOptions) -> str | None:
    best = [columns[0] for columns in table.candidates("creator")]
    return table.named(options.columns.creator) or (best[0] if best else None)


def _set_values(inputs: Inputs, items: Table, column: str) -> None:
    inputs.note(items, {"value": column})
    inputs.read_as[-1] += f", with {items.label(column)} as value"
    rows = recode(inputs.log.items, items.frame.index)
    used = np.bincount(rows[rows != NONE], minlength=len(items.frame)) > 0
    values = np.append(read_numbers_or_blanks(items, column, used), np.nan)
    inputs.log = with_values(inputs.log, values[rows])


def _set_creators(inputs: Inputs, items: Table, column: str) -> None:
    inputs.note(items, {"creator": column})
    inputs.read_as[-1] += f", with {items.label(column)} as creator"
    inputs.made_by = Authorship(items.frame.index, read_labels(items, column))


def _join(
    inputs: Inputs,
    table: Table,
    role: str,
    known: Sequence[pd.Index],
    options: DataOptions,
    header: str | None = None,
) -> tuple[Table, str]:
    """The table, and its column that holds the log's ids: any of the `known` sets of them."""
    failures = []
    for key in _key_columns(table, role, header or inputs.headers.get(role)):
        whole = with_first_row(table, key, known)
        key = whole.frame.columns[table.frame.columns.get_loc(key)]
        ids = read_ids(whole, key).ids
        for of_log in known:
            try:
                check_join(f"{table.name} matches", role, ids, of_log, options.max_loss)
            except InputError as error:
                failures.append(error)
                continue
            if count := np.count_nonzero(positions(ids, of_log) != NONE):
                share = "all" if count == len(of_log) else f"only {count:,} of the"
                inputs.note(whole, {role: key}, _ATTRIBUTE)
                inputs.read_as.append(
                    f"{table.name} for {share} {len(of_log):,} {role}s, by {whole.label(key)}"
                )
                return whole, key
    nothing = f"{table.name} matches no {role} in the log, which has {examples(known[0])}"
    raise failures[0] if failures else InputError(nothing)


def _key_columns(table: Table, role: str, header: str | None) -> list[str]:
    """The columns that could hold the ids, best first. `header` is that of the log's own."""
    first = table.frame.columns[0]
    own = [first if letters(first) == f"{letters(header or role)}id" else None]
    own += [table.named(header)] if table.has_header else []
    keys = [*filter(None, own), *(c for columns in table.candidates(role) for c in columns)]
    # Where the log's own header fails, a row number could still match by chance.
    keys += [] if any(own) else [column for column in table.frame if letters(column) == "id"]
    if not keys and table.has_header and letters(first) in ("1", "unnamed0", "index"):
        numbers = read_labels(table, first).ids
        if list(numbers[:20]) == [str(row) for row in range(min(len(numbers), 20))]:
            raise table.lacks(f"{role} column, only row numbers", f'Give it the header "{role}".')
    return keys or [first]


def with_first_row(table: Table, column: str, known: Sequence[pd.Index]) -> Table:
    """The table with no header, if what was taken for one holds one of the log's ids."""
    in_doubt = table.header_in_doubt and not any(map(is_known_header, table.frame))
    if in_doubt and not column.isdigit() and any((ids == column).any() for ids in known):
        return table.without_header()
    return table


def _read_attributes(table: Table, key: str, role: str, rolled_up: bool = False) -> pd.DataFrame:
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


def _add_attributes(inputs: Inputs, owner: str, table: pd.DataFrame) -> None:
    if (earlier := inputs.attributes.get(owner)) is not None:
        ids = union([earlier.index, table.index])
        table = rows_for(ids, earlier).assign(**rows_for(ids, table))
    inputs.attributes[owner] = table
