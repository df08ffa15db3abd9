"""Putting a log and its side tables together, in canonical order."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from recloop.arrays import Ids
from recloop.data.attributes import read_attributes, read_creators
from recloop.data.dataset import Dataset
from recloop.data.interactions import read_interactions
from recloop.data.options import DataOptions
from recloop.data.table import Table
from recloop.errors import InputError
from recloop.events import Events


def assemble(
    name: str, tables: Mapping[str, Table], options: DataOptions, synthetic: bool = False
) -> Dataset:
    """The data set made of a `source` table and any of `users`, `items` and `creators`."""
    log = read_interactions(tables["source"], options)
    users, items = pd.DataFrame(), pd.DataFrame()
    if "users" in tables:
        users = read_attributes(tables["users"], "user", options.columns.user, log.user_ids)
    if "items" in tables:
        items = read_attributes(tables["items"], "item", options.columns.item, log.item_ids)
    elif options.catalogue == "table":
        raise InputError('data.catalogue = "table" needs an item table: set data.items')

    user_ids = _in_order(_used(log.user_ids, log.events.users))
    item_ids = _used(log.item_ids, log.events.items)
    item_ids = _in_order(item_ids.union(items.index) if options.catalogue == "table" else item_ids)
    events = replace(
        log.events,
        users=_positions(user_ids, log.user_ids)[log.events.users],
        items=_positions(item_ids, log.item_ids)[log.events.items],
    )

    made_by = pd.DataFrame({"creator": pd.Series(dtype="str")})
    if table := tables.get("creators", log.creators):
        made_by = read_creators(table, options.columns.item, log.item_ids)
    made_by = made_by.reindex(item_ids)
    creators = made_by.groupby("creator").first().rename_axis(None)
    creators = creators.reindex(_in_order(creators.index))
    return Dataset(
        name,
        _chronological(events),
        users.reindex(user_ids),
        items.reindex(item_ids),
        creators,
        _positions(creators.index, made_by["creator"]),
        synthetic,
        log.left_out,
    )


def _used(ids: pd.Index, positions: Ids) -> pd.Index:
    return ids[np.bincount(positions, minlength=len(ids)) > 0]


def _positions(ids: pd.Index, wanted: pd.Index | pd.Series) -> Ids:
    return np.array(ids.get_indexer(wanted), np.int32)


def _in_order(ids: pd.Index) -> pd.Index:
    """Whole numbers by value, and then all other ids by their text."""
    text = ids.astype("str")
    digits = np.where(text.str.isdigit(), text.str.len(), np.inf)
    return pd.Index(
        pd.DataFrame({"digits": digits, "id": text}).sort_values(["digits", "id"])["id"].array
    )


def _chronological(events: Events) -> Events:
    """By time, then user, item and rating."""
    keys = [key for key in (events.ratings, events.pairs(), events.times) if key is not None]
    return events[np.lexsort(keys)]
