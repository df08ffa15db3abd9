"""From a table of interactions to events, filtered as the scenario asks."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from recloop.arrays import Array, Mask
from recloop.data.cells import read_ids, read_numbers, read_times
from recloop.data.options import DataOptions
from recloop.data.table import ROLES, Table
from recloop.errors import InputError
from recloop.events import Events

MOST_TYPES = 16


@dataclass(frozen=True)
class Interactions:
    """Events in the order of the file, with the ids that their positions stand for."""

    events: Events
    user_ids: pd.Index
    item_ids: pd.Index
    creators: Table | None
    """The item and creator columns, if the log names creators."""
    left_out: dict[str, int]
    engagement_types: tuple[str, ...]


def read_interactions(table: Table, options: DataOptions, bare: bool = False) -> Interactions:
    """In a `bare` log the items are people, and events to oneself are left out."""
    columns = _find_columns(table, options)
    users, items = read_ids(table, columns["user"]), read_ids(table, columns["item"])
    whole = (users.codes >= 0) & (items.codes >= 0)
    left_out = {"with no user or no item": _count_written(table.frame[~whole])}
    if not whole.any():
        raise InputError(f"{table.name} has no row with both a user and an item")
    table = table if whole.all() else replace(table, frame=table.frame[whole])
    ratings = read_numbers(table, columns["rating"]) if "rating" in columns else None
    times = read_times(table, columns["time"], options.time_format) if "time" in columns else None
    types, type_names = _read_types(table, columns["type"]) if "type" in columns else (None, ())
    events = Events(
        users.codes[whole].astype(np.int32),
        items.codes[whole].astype(np.int32),
        None if ratings is None else ratings.astype(np.float32),
        times,
        types,
    )
    if bare:
        selves = items.categories.get_indexer(users.categories)[events.users] == events.items
        left_out["to oneself"], events = int(selves.sum()), events[~selves]
    for reason, select in (("rated below min_rating", _well_rated), ("outside the core", _in_core)):
        kept = select(events, options)
        if not kept.any():
            raise InputError(f"{table.name}: every event is {reason}, so none is left")
        if not kept.all():
            left_out[reason], events = int((~kept).sum()), events[kept]
    creators = None
    if "creator" in columns:
        pairs = {role: table.frame[columns[role]] for role in ("item", "creator")}
        creators = replace(table, frame=pd.DataFrame(pairs).drop_duplicates(), has_header=True)
    left_out = {reason: count for reason, count in left_out.items() if count}
    return Interactions(events, users.categories, items.categories, creators, left_out, type_names)


def _read_types(table: Table, column: str) -> tuple[Array, tuple[str, ...]]:
    """Bit flags, and the types from the most common to the least. "like|reply" is both."""
    cells = read_ids(table, column).astype("str").fillna("other")
    codes, labels = pd.factorize(cells)
    flags = pd.Series(labels).str.get_dummies("|")
    totals = flags.mul(np.bincount(codes), axis=0).sum()
    names = list(totals.sort_values(ascending=False, kind="stable").index)
    if len(names) > MOST_TYPES:
        raise InputError(
            f'{table.name}: "{column}" has {len(names):,} engagement types; the limit is {MOST_TYPES}. '
            'Set data.columns.type="" to use none'
        )
    bits = flags[names].to_numpy() @ (1 << np.arange(len(names)))
    return bits.astype(np.uint16)[codes], tuple(names)


def _find_columns(table: Table, options: DataOptions) -> dict[str, str]:
    chosen = options.columns.model_dump()
    if not table.has_header:
        chosen = _by_position(table) | options.columns.model_dump(exclude_none=True)
    found = {role: table.find(role, chosen.get(role)) for role in ROLES}
    for role in ("user", "item"):
        if found[role] is None:
            raise table.lacks(f"{role} column", f"Name it with --set data.columns.{role}=NAME")
    if found["user"] == found["item"]:
        raise InputError(f'{table.name}: "{found["user"]}" cannot be both the user and the item')
    return {role: column for role, column in found.items() if column}


def _by_position(table: Table) -> dict[str, str]:
    """With no header: user, item, and then a rating and a time, told apart by their size."""
    roles = dict(zip(("user", "item"), table.frame.columns, strict=False))
    for column in table.frame.columns[2:4]:
        opening = table.frame[column].head(100).str.strip()
        numbers = pd.to_numeric(opening.str.replace(",", "."), errors="coerce").dropna()
        if len(numbers):
            is_time = numbers.min() > 1e7 or "rating" in roles
            roles.setdefault("time" if is_time else "rating", column)
        elif opening.str.match(r"\d+[-/.]\d+[-/.]\d+").any():
            roles.setdefault("time", column)
    return roles


def _count_written(rows: pd.DataFrame) -> int:
    """Rows that are not simply empty."""
    written = rows.astype("str").fillna("").apply(lambda column: column.str.strip() != "")
    return int(written.to_numpy(bool).any(axis=1).sum())


def _well_rated(events: Events, options: DataOptions) -> Mask:
    if options.min_rating is None:
        return np.ones(len(events), bool)
    if events.ratings is None:
        raise InputError(
            "data.min_rating is set, but the log has no ratings. "
            "Name their column with --set data.columns.rating=NAME"
        )
    return events.ratings >= np.float32(options.min_rating)


def _in_core(events: Events, options: DataOptions) -> Mask:
    if options.core == 1:
        return np.ones(len(events), bool)
    shape = int(events.users.max()) + 1, int(events.items.max()) + 1
    users, items = events.matrix(shape).nonzero()
    while True:
        user_stays = np.bincount(users, minlength=shape[0]) >= options.core
        item_stays = np.bincount(items, minlength=shape[1]) >= options.core
        stays = user_stays[users] & item_stays[items]
        if stays.all():
            return user_stays[events.users] & item_stays[events.items]
        users, items = users[stays], items[stays]
