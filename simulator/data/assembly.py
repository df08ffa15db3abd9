"""Putting a log and its side tables together, in canonical order."""

from dataclasses import replace

import numpy as np
import pandas as pd

from recloop.arrays import NONE, Array, Ids
from recloop.data.attributes import examples
from recloop.data.dataset import Dataset
from recloop.data.engagement_types import rank_types
from recloop.data.filters import apply_filters, sampled
from recloop.data.ids import Coded, all_of, recode, rows_for, unite
from recloop.data.interactions import Interactions
from recloop.data.options import DataOptions
from recloop.data.ordering import put_in_order
from recloop.data.parts import Parts
from recloop.data.people import are_people, drop_own, make_people_the_items
from recloop.errors import InputError
from recloop.events import Events


def assemble(
    name: str, parts: Parts, options: DataOptions, synthetic: bool = False, of_people: bool = False
) -> Dataset:
    """The data set made of `parts`, which are used up.

    With `of_people` and no creators, the log is read as who engaged with whom.
    """
    bare = of_people and parts.made_by is None
    if bare:
        make_people_the_items(name, parts, options)
    people = bare or are_people(parts, options)
    if people:
        drop_own(parts)
    parts.log = apply_filters(name, parts.log, options)
    parts.ignored = parts.ignored and sampled(parts.ignored, options.sample)

    item_ids = _item_ids(parts, options, bare)
    made_by = (
        parts.made_by.of(item_ids)
        if parts.made_by
        else Coded(np.full(len(item_ids), NONE, np.int32), item_ids[:0])
    )
    user_ids = _user_ids(parts, options, made_by if people else None, bare)
    if bare:
        item_ids, made_by = user_ids, all_of(user_ids)
    creator_ids = user_ids if people else unite([made_by])
    creator_of = recode(made_by, creator_ids)

    items, creators = _described(parts, "item", item_ids), _described(parts, "creator", creator_ids)
    users = _described(parts, "user", user_ids)
    if people:
        creators = users.assign(**creators[creators.columns.difference(users.columns)])
    creators = _with_language(creators, items, creator_of)

    events, types = parts.log.placed(user_ids, item_ids), parts.log.engagement_types
    if events.times is not None and np.ptp(events.times) == 0:
        events = replace(events, times=None)
    if events.types is not None:
        events.types[:], types = rank_types(events.types, types)
    ignored = _side_events(parts.ignored, user_ids, item_ids)
    follows = _follow_graph(parts, user_ids, creator_ids, people)
    return Dataset(
        name,
        _in_order(events),
        creators if people else users,
        creators if bare else items,
        creators,
        creator_of,
        synthetic,
        dict(parts.log.left_out),
        types,
        ignored,
        follows,
        follows_in_part=follows is not None and (parts.follows_in_part or options.follows_in_part),
        people=people,
        bare=bare,
        confidence=options.confidence,
        columns=parts.columns,
    )


def most_common(owners: pd.Series, values: pd.Series) -> pd.Series:
    """Each owner's most common value; of several, the first in the alphabet."""
    whose, names = pd.factorize(owners)
    codes, labels = pd.factorize(values, sort=True)
    usual = _most_common(whose, codes, len(names))
    return pd.Series(labels[usual[usual != NONE]], names[usual != NONE])


def _most_common(owners: Array, codes: Array, n_owners: int) -> Ids:
    usual = np.full(n_owners, NONE, np.int32)
    pairs = Events(owners, codes)[(owners != NONE) & (codes != NONE)]
    if len(pairs):
        counts = pairs.matrix((n_owners, int(codes.max()) + 1)).tocoo()
        best = np.zeros(n_owners, np.float32)
        np.maximum.at(best, counts.row, counts.data)
        tops = np.flatnonzero(counts.data == best[counts.row])[::-1]
        usual[counts.row[tops]] = counts.col[tops]
    return usual


def _logs(parts: Parts, options: DataOptions) -> list[Interactions]:
    """Those whose users and items are kept. What is outside the core stays out."""
    return [parts.log, parts.ignored] if parts.ignored and options.core == 1 else [parts.log]


def _item_ids(parts: Parts, options: DataOptions, bare: bool) -> pd.Index:
    columns = [log.items for log in _logs(parts, options)]
    if options.catalogue == "table":
        owner = "user" if bare else "item"
        if owner not in parts.attributes:
            raise InputError(
                f'data.catalogue = "table" needs a table of {owner}s: set data.{owner}s'
            )
        if not bare:
            columns.append(all_of(parts.attributes["item"].index))
    return unite(columns)


def _user_ids(parts: Parts, options: DataOptions, creators: Coded | None, bare: bool) -> pd.Index:
    """Given `creators` who share the users' ids, every person."""
    columns = [log.users for log in _logs(parts, options)]
    if creators is not None:
        columns.append(creators)
        if parts.follows and not bare and options.core == 1 and options.sample == 1:
            columns += [parts.follows.users, parts.follows.items]
        if options.catalogue == "table" and "user" in parts.attributes:
            columns.append(all_of(parts.attributes["user"].index))
    return unite(columns)


def _described(parts: Parts, owner: str, ids: pd.Index) -> pd.DataFrame:
    table = parts.attributes.get(owner)
    return pd.DataFrame(index=ids) if table is None else rows_for(ids, table)


def _with_language(creators: pd.DataFrame, items: pd.DataFrame, creator_of: Ids) -> pd.DataFrame:
    """A person's language is that of most of their posts."""
    if "language" not in items or creators.index.empty:
        return creators
    codes, labels = pd.factorize(items["language"], sort=True)
    usual = Coded(_most_common(creator_of, codes, len(creators)), labels).text()
    if "language" in creators:
        usual = usual.fillna(creators["language"].array)
    return creators.assign(language=usual)


def _in_order(events: Events) -> Events:
    put_in_order(events)
    return events


def _side_events(log: Interactions | None, user_ids: pd.Index, item_ids: pd.Index) -> Events | None:
    events = log and log.placed(user_ids, item_ids)
    return _in_order(events) if events else None


def _follow_graph(
    parts: Parts, user_ids: pd.Index, creator_ids: pd.Index, people: bool
) -> Events | None:
    if parts.follows is None:
        return None
    follows = parts.follows.without(parts.follows.to_oneself(), "") if people else parts.follows
    edges = _side_events(follows, user_ids, creator_ids)
    if edges is None and not parts.follows_in_part:
        raise InputError(
            "data.follows has no row in which a user of the log follows one of its creators. "
            f"Those followed are such as {examples(follows.item_ids)}, "
            f"and the creators are {examples(creator_ids)}"
        )
    return edges and edges.distinct()
