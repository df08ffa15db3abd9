"""Which users, items and creators a data set holds."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from recloop.arrays import NONE, Ids, first_ids
from recloop.data.ids import Coded, all_of, recode, unite
from recloop.data.options import DataOptions
from recloop.data.parts import Parts
from recloop.errors import InputError


class Members(NamedTuple):
    user_ids: pd.Index
    item_ids: pd.Index
    creator_ids: pd.Index
    creator_of: Ids


def choose_members(parts: Parts, options: DataOptions, people: bool, bare: bool) -> Members:
    # What is outside the core, or the sample, must not come back through a side table.
    logs = parts.logs if options.core == 1 else [parts.log]
    users, items = [log.users for log in logs], [log.items for log in logs]
    creators: list[Coded] = []
    if people and parts.follows and not bare and options.core == 1 and options.sample == 1:
        users += [parts.follows.users, parts.follows.items]
    if parts.listed:
        users.append(parts.listed.users)
        (creators if parts.lists_people else items).append(parts.listed.items)
    if options.catalogue == "table":
        items.append(_whole_table(parts, "user" if bare else "item"))
        users += [_whole_table(parts, "user")] if people and "user" in parts.attributes else []
    if bare:
        everyone = unite(users + items + creators)
        return Members(everyone, everyone, everyone, first_ids(len(everyone)))

    item_ids = unite(items)
    nobody = Coded(np.full(len(item_ids), NONE, np.int32), item_ids[:0])
    made_by = parts.made_by.of(item_ids) if parts.made_by else nobody
    creator_ids = unite([made_by, *creators, *(users if people else [])])
    user_ids = creator_ids if people else unite(users)
    return Members(user_ids, item_ids, creator_ids, recode(made_by, creator_ids))


def _whole_table(parts: Parts, owner: str) -> Coded:
    if owner not in parts.attributes:
        raise InputError(f'data.catalogue = "table" needs a table of {owner}s: set data.{owner}s')
    return all_of(parts.attributes[owner].index)
