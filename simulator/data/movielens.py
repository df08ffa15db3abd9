"""The MovieLens data sets, in the folders that GroupLens distributes."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from recloop.data.cells import read_numbers
from recloop.data.files import parse_fields, read_table, read_text
from recloop.data.table import Table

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

_LOG = ["user", "item", "rating", "time"]


def read_movielens(folder: Path) -> dict[str, Table] | None:
    """The `source`, `users` and `items` tables that the folder has; None if it is not MovieLens."""

    def fields(name: str, separator: str, columns: list[str]) -> Table | None:
        path = folder / name
        return parse_fields(read_text(path), name, separator, columns) if path.is_file() else None

    if log := fields("u.data", "\t", _LOG):
        users = fields("u.user", "|", ["user", "age", "gender", "occupation", "zip"])
        items = fields("u.item", "|", ["item", "title", "date", "video", "url", "unknown", *GENRES])
        items = items and _join_genres(items)
    elif log := fields("ratings.dat", "::", _LOG):
        users = fields("users.dat", "::", ["user", "gender", "age", "occupation", "zip"])
        items = fields("movies.dat", "::", ["item", "title", "genres"])
    elif (folder / "ratings.csv").is_file():
        log, users, films = read_table(folder / "ratings.csv"), None, folder / "movies.csv"
        items = read_table(films) if films.is_file() else None
    else:
        return None
    tables = {"source": log, "users": users and _group_ages(users), "items": items}
    return {role: table for role, table in tables.items() if table}


def _join_genres(items: Table) -> Table:
    flags = (items.frame[list(GENRES)] == "1").to_numpy()
    genres = ["|".join(np.array(GENRES)[row]) for row in flags]
    return replace(items, frame=items.frame[["item", "title"]].assign(genres=genres))


def _group_ages(users: Table) -> Table:
    users = replace(users, frame=users.frame[users.frame["user"] != ""])
    years = read_numbers(users, "age")
    ages = (
        None
        if years is None
        else pd.cut(years, [*AGE_GROUPS, np.inf], right=False, labels=list(AGE_GROUPS.values()))
    )
    return replace(
        users, frame=users.frame.assign(age=ages)[["user", "gender", "age", "occupation"]]
    )
