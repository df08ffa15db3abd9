"""Putting a log and its side tables together, in canonical order."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from recloop.arrays import NONE, Ids
from recloop.data.attributes import read_attributes, read_creators
from recloop.data.dataset import Dataset
from recloop.data.interactions import Interactions, read_interactions
from recloop.data.options import DataOptions
from recloop.data.table import Table
from recloop.errors import InputError
from recloop.events import Events


def assemble(
    name: str,
    tables: Mapping[str, Table],
    options: DataOptions,
    synthetic: bool = False,
    of_people: bool = False,
) -> Dataset:
    """The data set made of a `source` table and any side tables.

    With `of_people` and no creators, the log is read as who engaged with whom.
    """
    names_creators = "creators" in tables or tables["source"].find(
        "creator", options.columns.creator
    )
    bare = of_people and not names_creators
    log = read_interactions(tables["source"], options, bare)
    sides = {
        role: read_interactions(tables[role], DataOptions())
        for role in ("ignored", "follows")
        if role in tables
    }
    logs = [log, sides["ignored"]] if "ignored" in sides else [log]
    user_ids = _union([_used(part.user_ids, part.events.users) for part in logs])
    item_ids = _union([_used(part.item_ids, part.events.items) for part in logs])

    items = pd.DataFrame()
    if "items" in tables:
        items = read_attributes(tables["items"], "item", options.columns.item, log.item_ids)
    elif options.catalogue == "table":
        raise InputError('data.catalogue = "table" needs an item table: set data.items')
    if options.catalogue == "table":
        item_ids = _union([item_ids, items.index])
    made_by = pd.DataFrame({"creator": pd.Series(dtype="str")})
    if bare:
        if "items" in tables or not user_ids.isin(item_ids).any():
            raise InputError(
                f"{name} is a log of users and items. To recommend people, set data.creators"
            )
        item_ids = _union([user_ids, item_ids])
        made_by = pd.DataFrame({"creator": item_ids}, item_ids)
    elif table := tables.get("creators", log.creators):
        made_by = read_creators(table, options.columns.item, log.item_ids)
    made_by, items = made_by.reindex(item_ids), items.reindex(item_ids)
    creators = made_by.groupby("creator").first().rename_axis(None)

    follows = sides.get("follows")
    people = bare or (
        _share_ids(user_ids, creators.index, follows) if options.people is None else options.people
    )
    if people:
        user_ids = _union(
            [
                user_ids,
                creators.index,
                *([follows.user_ids, follows.item_ids] if follows and not bare else []),
            ]
        )
    users = pd.DataFrame(index=user_ids)
    if "users" in tables:
        users = read_attributes(tables["users"], "user", options.columns.user, user_ids).reindex(
            user_ids
        )
    creators = creators.reindex(user_ids if people else _in_order(creators.index))
    if people:
        creators = users.join(creators[creators.columns.difference(users.columns)])
    creators = _with_language(creators, items, made_by["creator"])
    creator_of = _positions(creators.index, made_by["creator"])

    events, left_out = _placed(log, user_ids, item_ids), dict(log.left_out)
    if people and (own := creator_of[events.items] == events.users).any():
        events, left_out["to oneself"] = events[~own], int(own.sum())
    return Dataset(
        name,
        events,
        creators if people else users,
        creators if bare else items,
        creators,
        creator_of,
        synthetic,
        left_out,
        log.engagement_types,
        ignored=_placed(sides["ignored"], user_ids, item_ids) if "ignored" in sides else None,
        follows=follows and _follow_graph(follows, user_ids, creators.index, people),
        people=people,
        bare=bare,
    )


def _share_ids(users: pd.Index, creators: pd.Index, follows: Interactions | None) -> bool:
    """Numbers may coincide by chance, so they count only if creators are seen to follow too."""
    shared = creators[creators.isin(users)]
    return len(shared) > 0 and (follows is not None or not shared.str.isdigit().all())


def _with_language(creators: pd.DataFrame, items: pd.DataFrame, made_by: pd.Series) -> pd.DataFrame:
    """A person's language is that of most of their posts."""
    if "language" not in items:
        return creators
    usual = most_common(made_by, items["language"]).reindex(creators.index)
    return creators.assign(
        language=usual.fillna(creators["language"]) if "language" in creators else usual
    )


def most_common(owners: pd.Series, values: pd.Series) -> pd.Series:
    """Each owner's most common value; of several, the first in the alphabet."""
    counts = (
        pd.DataFrame({"owner": owners.array, "value": values.array}).value_counts().reset_index()
    )
    best = counts.sort_values(["count", "value"], ascending=[False, True]).drop_duplicates("owner")
    return best.set_index("owner")["value"]


def _placed(log: Interactions, user_ids: pd.Index, item_ids: pd.Index) -> Events:
    """The events in canonical order and positions, less those of unknown users or items."""
    users = _positions(user_ids, log.user_ids)[log.events.users]
    items = _positions(item_ids, log.item_ids)[log.events.items]
    events, known = replace(log.events, users=users, items=items), (users != NONE) & (items != NONE)
    return _chronological(events if known.all() else events[known])


def _follow_graph(
    follows: Interactions, user_ids: pd.Index, creator_ids: pd.Index, people: bool
) -> Events:
    edges = _placed(follows, user_ids, creator_ids).distinct()
    edges = Events(edges.users, edges.items, times=edges.times)
    if len(edges) == 0:
        raise InputError(
            "data.follows has no row in which a user of the log follows one of its creators"
        )
    return edges[edges.users != edges.items] if people else edges


def _union(ids: list[pd.Index]) -> pd.Index:
    return _in_order(ids[0].append(ids[1:]).unique())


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
    keys = [
        key
        for key in (events.types, events.ratings, events.pairs(), events.times)
        if key is not None
    ]
    return events[np.lexsort(keys)]
