"""The MovieLens data sets, in the folders that GroupLens distributes."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from recloop.arrays import NONE
from recloop.data.io.cells import read_ids, read_numbers
from recloop.data.io.delimited import read_delimited
from recloop.data.io.files import opening_lines
from recloop.data.io.layout import Layout
from recloop.data.io.table import Table

GENRES = (
    *("Action", "Adventure", "Animation", "Children's", "Comedy", "Crime", "Documentary"),
    *("Drama", "Fantasy", "Film-Noir", "Horror", "Musical", "Mystery", "Romance", "Sci-Fi"),
    *("Thriller", "War", "Western"),
)
AGE_GROUPS = {
    0: "under 18",
    18: "18-24",
    25: "25-34",
    35: "35-44",
    45: "45-49",
    50: "50-55",
    56: "56+",
}
"""ML-1M's groups, by their lowest age."""

_LOG = ("user", "item", "rating", "time")
_LAYOUTS = {
    "u.data": ("\t", _LOG),
    "u.user": ("|", ("user", "age", "gender", "occupation", "zip")),
    "u.item": ("|", ("item", "title", "date", "video", "url", "unknown", *GENRES)),
    "ratings.dat": ("::", _LOG),
    "users.dat": ("::", ("user", "gender", "age", "occupation", "zip")),
    "movies.dat": ("::", ("item", "title", "genres")),
}
FOLDERS = (
    {"source": "u.data", "users": "u.user", "items": "u.item"},
    {"source": "ratings.dat", "users": "users.dat", "items": "movies.dat"},
    {"source": "ratings.csv", "items": "movies.csv"},
)
"""The files of each edition, by their role."""


def read_movielens(path: Path) -> Table | None:
    """One of the files that have no header; None if it is not named and laid out like one."""
    if path.name not in _LAYOUTS:
        return None
    separator, headers = _LAYOUTS[path.name]
    first = next(line for line in opening_lines(path) if line.strip()).split(separator)
    if len(first) != len(headers) or not first[0].strip().isdigit():
        return None
    table = read_delimited(path, Layout(separator, headers, quoted=False))
    if "age" in headers:
        return _group_ages(table)
    return _join_genres(table) if path.name == "u.item" else table


def _join_genres(items: Table) -> Table:
    flags = (items.frame[list(GENRES)].astype(str) == "1").to_numpy(bool)
    genres = ["|".join(np.array(GENRES)[row]) for row in flags]
    return replace(items, frame=items.frame[["item", "title"]].assign(genres=genres))


def _group_ages(users: Table) -> Table:
    users = users.rows(read_ids(users, "user").codes != NONE)
    years = read_numbers(users, "age")
    ages = (
        None
        if years is None
        else pd.cut(years, [*AGE_GROUPS, np.inf], right=False, labels=list(AGE_GROUPS.values()))
    )
    return replace(
        users, frame=users.frame.assign(age=ages)[["user", "gender", "age", "occupation"]]
    )
