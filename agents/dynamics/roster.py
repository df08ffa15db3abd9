"""Adding to a data set's tables the users and items that a run may invent."""

from dataclasses import replace

import numpy as np
import pandas as pd

from recloop.arrays import Ids, first_ids
from recloop.core.catalogue import FOREVER, Catalogue
from recloop.core.people import lists_people
from recloop.data.dataset import NAMING_COLUMNS, Dataset


def with_newcomers(catalogue: Catalogue, users: Ids, items: Ids) -> Catalogue:
    """With a row for each newcomer, which copies that of the user or item that it takes after.

    No new item is live until a seed gives it its rounds.
    """
    data = with_new_users(catalogue.data, users)
    if lists_people(data):
        items = users if data.people else items[:0]
    else:
        creators = np.append(data.creator_of, data.creator_of[items])
        data = replace(data, items=_extended(data.items, items, "item"), creator_of=creators)
    never = np.full(len(items), FOREVER, np.int32)
    return replace(
        catalogue,
        data=data,
        first_round=np.append(catalogue.first_round, never),
        last_round=np.append(catalogue.last_round, never),
        template_item=np.append(catalogue.template_item, catalogue.template_item[items]),
        template_user=np.append(first_ids(len(catalogue.data.users)), users),
    )


def with_new_users(data: Dataset, users: Ids) -> Dataset:
    """Where users are people, they are new creators too."""
    grown = replace(data, users=_extended(data.users, users, "user"))
    if data.people:
        grown = replace(grown, creators=_extended(data.creators, users, "user"))
    if data.people and lists_people(data):
        grown = replace(grown, items=grown.creators, creator_of=first_ids(len(grown.creators)))
    return grown


def _extended(table: pd.DataFrame, templates: Ids, noun: str) -> pd.DataFrame:
    if len(templates) == 0:
        return table
    names = f"new {noun} " + pd.RangeIndex(1, len(templates) + 1).astype("str")
    while names.isin(table.index).any():  # as in a log that an earlier run has added to
        names = "new " + names
    copies = table.iloc[templates].set_axis(names)
    named = {column: names for column in NAMING_COLUMNS if column in table}
    return pd.concat([table, copies.assign(**named)])
