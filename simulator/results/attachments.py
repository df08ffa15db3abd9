"""The files of a results folder that are made from the data, so that a report needs no data."""

import json
from collections.abc import Callable, Mapping
from io import BytesIO
from typing import Any
from zipfile import is_zipfile

import pandas as pd

from recloop.core.catalogue import Catalogue
from recloop.data.dataset import NAMING_COLUMNS
from recloop.data.ids import TEXT

Attachments = dict[str, Callable[[], bytes]]
"""By its path in the folder, a way to get each file's content."""

VALIDATION = "validation.json"
EVALUATION = "evaluation.npz"
"""The tables of an evaluation that was stored without its runs."""


def is_sound(name: str, content: bytes, validation: Mapping[str, Any] | None = None) -> bool:
    """Whether the file is whole and, if it is the check, was made with these settings."""
    try:
        if name == EVALUATION:
            return is_zipfile(BytesIO(content))
        if name != VALIDATION:
            pd.read_parquet(BytesIO(content))
            return True
        stored = json.loads(content)
    except (ValueError, OSError):
        return False
    return isinstance(stored, dict) and validation in (None, stored.get("settings"))


def names_path(log: str) -> str:
    return f"names/{log}.parquet"


def unit_names(items: Catalogue, creators: Catalogue) -> dict[str, pd.Series]:
    """By level, each unit's title or name, or else its id. An item that comes later has none."""
    titles = _names(items.data.items).mask(items.new)
    return {"item": titles, "creator": _names(creators.data.creators)}


def pack_names(names: dict[str, pd.Series]) -> bytes:
    tables = [pd.DataFrame({"level": level, "name": own}) for level, own in names.items()]
    return bytes(pd.concat(tables).to_parquet(index=False))


def read_names(attachments: Attachments, log: str, level: str) -> pd.Series | None:
    """In the order of the units that runs count."""
    if names_path(log) not in attachments:
        return None
    content = BytesIO(attachments[names_path(log)]())
    return pd.read_parquet(content, filters=[("level", "==", level)])["name"]


def _names(table: pd.DataFrame) -> pd.Series:
    names = pd.Series(table.index.astype("str"))
    for column in (column for column in reversed(NAMING_COLUMNS) if column in table):
        names = pd.Series(table[column].array).astype(TEXT).fillna(names)
    return names
