"""People as the thing recommended: the same log, with creators in the place of items."""

from dataclasses import replace

import numpy as np
import pandas as pd

from recloop.arrays import NONE, Array, Floats, first_ids
from recloop.data.assembly import most_common
from recloop.data.dataset import Dataset
from recloop.errors import InputError
from recloop.events import Events

_MOST_VALUES = 1000


def lists_people(data: Dataset) -> bool:
    """Whether the data set's items are its creators."""
    return data.items is data.creators


def by_creator(data: Dataset, events: Events) -> Events:
    """Events with each item replaced by its creator, less those that have none."""
    creators = data.creator_of[events.items]
    return replace(events, items=creators)[creators != NONE]


def starting_follows(data: Dataset) -> Events:
    """The distinct pairs of a user and a creator. With no follow table, any engagement counts."""
    if data.follows is not None and not data.follows_in_part:
        return data.follows
    engaged = replace(by_creator(data, data.events), types=None)
    return (engaged if data.follows is None else Events.join([data.follows, engaged])).distinct()


def follow_log(data: Dataset) -> Dataset:
    """The follows so far, as a data set whose items are all people, or all creators."""
    if len(data.creators) == 0:
        raise InputError("recommending people needs each item's creator: set data.creators")
    people = data.creators
    if not data.bare:
        # A creator is described by their typical item, such as a director by their usual genres.
        owners = pd.Series(data.creator_of)
        for column in data.items.columns.difference(people.columns):
            if data.items[column].nunique() <= min(_MOST_VALUES, len(data.items) // 3):
                typical = most_common(owners, data.items[column]).reindex(range(len(people)))
                people = people.assign(**{column: typical.array})
    follows, users = starting_follows(data), data.users
    # The follows are about to be the events, and a stated count would give held-out ones away.
    if data.people:
        for column, ends in (("followers", follows.items), ("following", follows.users)):
            if column in people:
                rest = beyond(people, column, np.bincount(ends, minlength=len(people))).clip(0)
                people, users = (
                    table.assign(**{column: rest.astype(int).astype(str)})
                    for table in (people, users)
                )
    return replace(
        data,
        users=users,
        events=follows,
        items=people,
        creators=people,
        creator_of=first_ids(len(people)),
        engagement_types=(),
        ignored=None,
        follows=follows,
        follows_in_part=False,
    )


def beyond(table: pd.DataFrame, column: str, seen: Array) -> Floats:
    """How many more followers, or followees, a table states than are `seen` in the graph."""
    if column not in table:
        return np.zeros(len(table))
    stated = pd.to_numeric(table[column], errors="coerce").to_numpy(float, na_value=np.nan)
    return np.nan_to_num(stated - seen)


def training_log(data: Dataset, follows: Dataset) -> Dataset:
    """What a recommender of people learns from: follows, and engagement with people's items."""
    if data.bare:
        return replace(follows, events=replace(data.events, types=None))
    listed = follows.events if data.follows is not None else follows.events[:0]
    ignored = None if data.ignored is None else by_creator(data, data.ignored)
    events = training_events(data, listed, data.events)
    return replace(
        follows,
        events=events,
        engagement_types=(*data.engagement_types, "follow") if data.engagement_types else (),
        ignored=None if ignored is None else ignored[~ignored.isin(events)],
    )


def training_events(data: Dataset, follows: Events, engaged: Events) -> Events:
    """Follows and engagements with items, as one batch of events on people."""
    if engaged.types is not None:
        follows = replace(
            follows, types=np.full(len(follows), 1 << len(data.engagement_types), np.uint32)
        )
    return Events.join([follows, by_creator(data, engaged)])
