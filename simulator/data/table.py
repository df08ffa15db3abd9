"""A table as the user gave it, and the search for its columns."""

import re
from dataclasses import dataclass

import pandas as pd

from recloop.errors import InputError

ROLES = {
    "user": (
        "user",
        "uid",
        "customer",
        "viewer",
        "visitor",
        "member",
        "reader",
        "source",
        "follower",
    ),
    "item": (
        *("item", "iid", "movie", "film", "product", "video", "track", "song", "book"),
        *("article", "post", "tweet", "content", "target", "artist", "followee"),
    ),
    "rating": ("rating", "stars"),
    "time": ("timestamp", "time", "datetime", "date", "ts", "createdat", "eventtime"),
    "type": ("type", "eventtype", "engagementtype", "engagement", "action", "event"),
    "creator": ("creator", "director", "author"),
}
"""The headers that each role is recognised by, in order of preference."""


@dataclass(frozen=True)
class Table:
    """Cells not yet interpreted. The index says where each row is, for messages."""

    name: str
    frame: pd.DataFrame
    row_word: str = "line"
    has_header: bool = True

    def find(self, role: str, chosen: str | None = None) -> str | None:
        """The column that plays `role`: the one that the user chose, or else a recognised one."""
        columns = list(self.frame.columns)
        if chosen is not None:
            if chosen and chosen not in columns:
                raise self.lacks(f'column "{chosen}"', f"Correct data.columns.{role}.")
            return chosen or None
        for name in ROLES[role]:
            matches = [column for column in columns if _stem(column) == name]
            # Of `movie_id` and `movie`, the first is the id and the second a title.
            matches = [column for column in matches if _letters(column) != name] or matches
            if len(matches) > 1:
                raise InputError(
                    f"{self.name}: the {role} could be any of {', '.join(matches)}. "
                    f"Choose with --set data.columns.{role}=NAME"
                )
            if matches:
                return str(matches[0])
        return None

    def lacks(self, what: str, remedy: str) -> InputError:
        found = ", ".join(f'"{column}"' for column in self.frame.columns[:30])
        return InputError(f"{self.name} has no {what}. Its columns are {found}. {remedy}")

    def fault(self, position: int, column: str, problem: str) -> InputError:
        """The error for one cell."""
        place = f"{self.name}, {self.row_word} {self.frame.index[position]}"
        value = self.frame[column].iloc[position]
        return InputError(f'{place}: {column} "{"" if pd.isna(value) else value}" {problem}')


def is_known_header(cell: str) -> bool:
    return _stem(cell) in ("", *(name for names in ROLES.values() for name in names)) and bool(
        _letters(cell)
    )


def _letters(header: str) -> str:
    """`User ID`, `userId` and `user_id:token` are all `userid`."""
    return re.sub(r"[\W_]", "", header.partition(":")[0]).lower()


def _stem(header: str) -> str:
    letters = _letters(header)
    return letters if letters in ("uid", "iid") else letters.removesuffix("id")
