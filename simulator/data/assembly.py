"""Putting a log and its side tables together, in canonical order."""

from dataclasses import replace

import numpy as np
import pandas as pd

from recloop.arrays import NONE, Array, Ids
from recloop.data.attributes import examples
from recloop.data.dataset import Dataset
from recloop.data.engagement_types import rank_types
from recloop.data.filters import apply_filters, sampled
from recloop.data.ids import Coded, rows_for
from recloop.data.interactions import Interactions
from recloop.data.members import choose_members
from recloop.data.options import DataOptions
from recloop.data.ordering import put_in_order
from recloop.data.parts import Parts
from recloop.data.people import are_people, drop_own, make_people_the_items
from recloop.errors import InputError
from recloop.events import Events

_UNMATCHED = "of follows by or of somebody who is not in the log"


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

    user_ids, item_ids, creator_ids, creator_of = choose_members(parts, options, people, bare)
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
    follows, unmatched = _follow_graph(parts, user_ids, creator_ids, people)
    return Dataset(
        name,
        _in_order(events),
        creators if people else users,
        creators if bare else items,
        creators,
        creator_of,
        synthetic,
        dict(parts.log.left_out) | ({_UNMATCHED: unmatched} if unmatched else {}),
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
) -> tuple[Events | None, int]:
    """The distinct edges, and the number of rows that name somebody unknown."""
    if parts.follows is None:
        return None, 0
    follows = parts.follows.without(parts.follows.to_oneself(), "") if people else parts.follows
    edges = _side_events(follows, user_ids, creator_ids)
    if edges is None and not parts.follows_in_part:
        raise InputError(
            "data.follows has no row in which a user of the log follows one of its creators. "
            f"Those followed are such as {examples(follows.item_ids)}, "
            f"and the creators are {examples(creator_ids)}"
        )
    return edges and edges.distinct(), len(follows.events) - (len(edges) if edges else 0)
