"""From a data set back to tables of ids."""

from typing import TYPE_CHECKING

import pandas as pd

from recloop.arrays import NONE
from recloop.data.engagement_types import spell_types
from recloop.events import Events

if TYPE_CHECKING:
    from recloop.data.dataset import Dataset


def log_frame(data: "Dataset") -> pd.DataFrame:
    frame = with_ids(data, data.events, "item")
    if len(data.creators) and not data.bare:
        creators = data.creator_of[data.events.items]
        frame["creator"] = data.creators.index.array.take(creators, allow_fill=True)
    return frame


def all_tables(data: "Dataset") -> dict[str, pd.DataFrame]:
    tables = {
        "source": with_ids(data, data.events, "item"),
        "users": _keyed(data.users, "user"),
    }
    if not data.bare:
        tables["items"] = _keyed(data.items, "item")
    if len(data.creators) and not data.bare:
        known = data.creator_of != NONE
        described = data.creators[[]] if data.people else data.creators
        made_by = described.iloc[data.creator_of[known]].reset_index(names="creator")
        tables["creators"] = _keyed(made_by.set_axis(data.items.index[known]), "item")
    if data.ignored is not None:
        tables["ignored"] = with_ids(data, data.ignored, "item")
    if data.follows is not None:
        tables["follows"] = with_ids(data, data.follows, "creator")
    target = "creator" if data.answers_of_people else "item"
    if data.likes is not None:
        tables["likes"] = with_ids(data, data.likes, target)
    if data.trial is not None:
        shown = with_ids(data, data.trial.shown, target)
        tables["trial"] = shown.assign(engaged=data.trial.engaged)
    return tables


def with_ids(data: "Dataset", events: Events, target: str) -> pd.DataFrame:
    types = events.types
    columns = {
        "user": data.users.index[events.users],
        target: (data.items if target == "item" else data.creators).index[events.items],
        "rating": events.ratings,
        "weight": events.weights,
        "time": events.times,
        "type": None if types is None else spell_types(types, data.engagement_types),
        "value": events.values,
        "rank": events.ranks,
        "propensity": events.propensities,
    }
    return pd.DataFrame({name: cells for name, cells in columns.items() if cells is not None})


def _keyed(table: pd.DataFrame, noun: str) -> pd.DataFrame:
    key = next(name for name in (f"{noun}_id", noun, "id") if name not in table)
    return table.reset_index(names=key)
